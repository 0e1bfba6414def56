"""The command as a real process."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
ACADEMIC = str(ROOT / "programs" / "academic.pl")
COMMAND = [sys.executable, "-m", "plp"]
ENVIRONMENT = {**os.environ, "PYTHONPATH": str(ROOT), "PYTHONIOENCODING": "utf-8"}
ENVIRONMENT.pop("NO_COLOR", None)

# Far more work than any test waits for, in little memory.
ENDLESS = "slow :- between(1, 100000000000, N), N < 0.\n"


def run(*words, stdin="", cwd=None) -> subprocess.CompletedProcess[str]:
    finished = subprocess.run(
        [*COMMAND, *map(str, words)],
        input=stdin,
        cwd=cwd,
        env=ENVIRONMENT,
        capture_output=True,
        encoding="utf-8",
        timeout=120,
    )
    assert "Traceback" not in finished.stderr
    return finished


def output(*words, **keywords) -> str:
    finished = run(*words, **keywords)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout
