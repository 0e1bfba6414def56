"""The flat containers, as compiled objects among Python's own."""

import subprocess
import sys

NESTED = """
from plp.arrays import Ints
chain = None
for _ in range(500):
    chain = [chain, Ints(3)]
del chain
"""


def test_arrays_are_freed_soundly_deep_inside_a_structure():
    # Development mode guards each allocation, and aborts if a guard has been overwritten.
    assert subprocess.run([sys.executable, "-X", "dev", "-c", NESTED]).returncode == 0
