"""Time `plp query` as a whole process, and check its answers.

    python -m tests.benchmarks race     beside ProbLog's faster back end (pip install problog pysdd)
    python -m tests.benchmarks reach    sizes far past ProbLog

Answers are checked against those that the program states, or else against ProbLog's.
"""

import argparse
import math
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import NamedTuple

from tests.benchmarks.programs import SIZES, program


class Run(NamedTuple):
    seconds: float
    answers: dict | None  # None: it failed, or ran out of time.


def run(command, path, limit):
    start = time.perf_counter()
    with subprocess.Popen(
        [*shlex.split(command), path],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        start_new_session=True,  # ProbLog starts compilers of its own, which must be stopped too.
    ) as process:
        timer = threading.Timer(limit, os.killpg, (process.pid, signal.SIGKILL))
        timer.start()
        output = process.communicate()[0]
        timer.cancel()
    seconds = time.perf_counter() - start
    lines = re.findall(r"^(.*):\t(\S+) *$", output, re.M)
    answers = {"".join(atom.split()): float(p) for atom, p in lines}
    return Run(seconds, None if process.returncode else answers)


def agree(one, other, tolerance):
    return all(
        math.isclose(one.get(atom, 0), other.get(atom, 0), rel_tol=tolerance, abs_tol=1e-12)
        for atom in one | other
    )


def fastest_peer(command, path, limit):
    best = Run(limit, None)
    for back_end in ("ddnnf", "sdd"):
        attempt = run(f"{command} -k {back_end}", path, best.seconds)
        best = attempt if attempt.answers is not None else best
    return best


def measure(family, options, folder):
    """A row of the table, and whether all is well."""
    size = options.size or SIZES[family][1 if options.level == "race" else 2]
    text, expected = program(family, size, options.seed, options.shuffle)
    path = Path(folder, f"{family}.pl")
    path.write_text(text)
    runs = [run(options.plp, path, options.limit) for _ in range(options.runs)]
    ours = min(runs, key=lambda each: each.seconds)
    cells = [family, f"{size:,}", f"{ours.seconds:.2f}"]
    if options.level == "race":
        peer = fastest_peer(options.problog, path, options.limit)
        over = "> " if peer.answers is None else ""
        cells += [f"{over}{peer.seconds:.1f}", f"{over}{peer.seconds / ours.seconds:.0f}"]
        expected = expected or peer.answers
    right = ours.answers is not None and (not expected or agree(ours.answers, expected, 1e-6))
    return [*cells, "FAILS" if not right else "right" if expected else "unchecked"], right


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("level", choices=["race", "reach"])
    parser.add_argument("families", nargs="*", metavar="FAMILY", help=", ".join(SIZES))
    parser.add_argument("--plp", default=f"{sys.executable} -m plp")
    parser.add_argument("--problog", default="problog")
    parser.add_argument("--size", type=int)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--shuffle", action="store_true", help="shuffle the clauses")
    parser.add_argument("--runs", type=int, default=1, help="report the fastest of so many")
    parser.add_argument("--limit", type=float, default=20, help="seconds for one process")
    options = parser.parse_args()
    peer = ["ProbLog (s)", "ratio"] if options.level == "race" else []
    print("|", " | ".join(["family", "size", "plp (s)", *peer, "answers"]), "|")
    all_right = True
    with tempfile.TemporaryDirectory() as folder:
        for family in options.families or SIZES:
            if family == "readings" and peer:  # ProbLog cannot observe a number.
                continue
            cells, right = measure(family, options, folder)
            print("|", " | ".join(cells), "|", flush=True)
            all_right = all_right and right
    return not all_right


if __name__ == "__main__":
    sys.exit(main())
