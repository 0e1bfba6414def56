"""How promptly limits and Ctrl-C stop `plp query`, and whether a long-lived process stays flat.

    python -m tests.benchmarks.limits [FAMILY...]

Ctrl-C and `--timeout` are noticed wherever the watch takes a look, so the longest time between two
looks is the longest that either can be late.
"""

import argparse
import gc
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

import plp
from tests.benchmarks.programs import program

# Sizes at which some stage runs for seconds, and a few that are out of reach.
LARGE = {
    "chains": 1_000_000,
    "academic": 1_000_000,
    "grid": 30,
    "lattice": 22,
    "clique": 14,
    "smokers": 200,
    "hmm": 20_000,
    "counting": 3000,
    "digitsum": 384,
    "closure": 3000,
    "alignment": 500,
    "ladders": 100,
}
SECONDS = 12
MEGABYTES = [200, 600]
RUN_AND_REPORT = """
import os, subprocess, sys
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(os.wait4(child.pid, 0)[2].ru_maxrss / 1024)
"""


class Stopwatch(plp.Watch):
    def __init__(self):
        super().__init__(timeout=SECONDS)
        self.longest = 0.0, ""
        self._last = time.process_time()

    def look(self):
        now = time.process_time()
        self.longest = max(self.longest, (now - self._last, self.stage.name))
        self._last = now
        super().look()


def longest_wait(path):
    watch = Stopwatch()
    gc.disable()  # As the command does.
    try:
        model = plp.load(path, watch=watch)
        answers = model.query(watch=watch)
        watch.look()
        del answers
    except plp.LimitError:
        pass
    gc.enable()
    return watch.longest


def peak_megabytes(path, limit):
    """Measured from a small process, since a child starts with its parent's peak."""
    command = ["-m", "plp", path, "--memory", str(limit), "--timeout", str(SECONDS)]
    python = sys.executable
    return float(subprocess.check_output([python, "-c", RUN_AND_REPORT, python, *command]))


def growth(work, times):
    """Megabytes gained over the last nine tenths of the repetitions."""
    resident = []
    for part in (range(times // 10), range(times // 10, times)):
        for number in part:
            work(number)
        gc.collect()
        resident.append(psutil.Process().memory_info().rss / 2**20)
    return resident[1] - resident[0]


def report_growth():
    text, _ = program("citations", 40)
    model = plp.parse(text + "0.3::seen(_). asked(N, T) :- atom_concat(n, N, T), seen(T).")
    gain = growth(lambda number: model.query(f"asked({number}, _)"), 100_000)
    print(f"100,000 different questions to one model: {gain:+.1f} MB")
    rules = "0.5::edge(a{0}, b). 0.5::edge(b, a{0}). up(b). up(Y) :- up(X), edge(X, Y)."
    gain = growth(lambda number: plp.parse(rules.format(number)).query("up(_)"), 10_000)
    print(f"10,000 models made, asked and dropped: {gain:+.1f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("families", nargs="*", metavar="FAMILY", help=", ".join(LARGE))
    families = parser.parse_args().families
    if not families:
        report_growth()
    limits = " | ".join(f"peak under {limit} MB" for limit in MEGABYTES)
    print(f"| family | longest wait (s) | while | {limits} |")
    with tempfile.TemporaryDirectory() as folder:
        for family in families or LARGE:
            path = Path(folder, f"{family}.pl")
            path.write_text(program(family, LARGE[family])[0])
            seconds, stage = longest_wait(path)
            peaks = " | ".join(f"{peak_megabytes(path, limit):.0f}" for limit in MEGABYTES)
            print(f"| {family} | {seconds:.2f} | {stage} | {peaks} |", flush=True)


if __name__ == "__main__":
    main()
