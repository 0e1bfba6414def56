"""Samples a second beside ProbLog, and estimates and bounds where exact inference is out of reach.

    python -m tests.benchmarks.approximate [--problog COMMAND]

Every figure is of a whole process. An estimate must lie within the bounds, but for its interval.
"""

import argparse
import json
import re
import shlex
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

import plp
from tests.benchmarks.programs import program
from tests.processes import COMMAND, ENVIRONMENT

OUT_OF_REACH = [("grid", 30), ("smokers", 200)]


def timed(*words):
    start = time.perf_counter()
    finished = subprocess.run(
        [*map(str, words)], env=ENVIRONMENT, capture_output=True, text=True, check=True
    )
    return finished.stdout, time.perf_counter() - start


def samples_a_second(command, path, count, exact):
    printed, seconds = timed(*command, "sample", path, "-N", count, "-s", 1)
    hits = Counter(re.findall(r"^(smokes\(\w+\))\.$", printed, re.M))
    for atom, chance in exact.items():
        assert abs(hits[str(atom)] / count - chance) < 2.5 / count**0.5, atom
    return count / seconds


def compare_sampling(problog, folder):
    print(f"{'samples a second':<28}{'plp':>10}{'ProbLog':>10}{'ratio':>8}")
    text = program("smokers", 15)[0]
    for name, source, count in [
        ("smokers 15", text, 10),
        ("smokers 15, no evidence", re.sub(r"evidence.*\n", "", text), 200),
    ]:
        path, exact = folder / "smokers.pl", plp.parse(source).query()
        path.write_text(source)
        ours = samples_a_second(COMMAND, path, 200_000, exact)
        theirs = samples_a_second(shlex.split(problog), path, count, exact)
        print(f"{name:<28}{ours:>10,.0f}{theirs:>10,.1f}{ours / theirs:>7,.0f}x", flush=True)


def approximate(family, size, folder):
    path = folder / f"{family}.pl"
    path.write_text(program(family, size)[0])
    printed, seconds = timed(*COMMAND, "sample", path, "--estimate", "-s", 1, "-t", 10, "--json")
    found = json.loads(printed)
    reach = max(each["high"] - each["low"] for each in found["estimates"]) / 2
    print(f"\n{family} {size}")
    print(f"  estimate: {found['samples']:,} samples in {seconds:.1f} s, within {reach:.4f} at 95%")
    for limit in (1, 10):
        printed, _ = timed(*COMMAND, "query", path, "--bounds", "-t", limit, "--json")
        bounds = json.loads(printed)["bounds"]
        for bound, estimate in zip(bounds, found["estimates"], strict=True):
            assert bound["low"] - 2 * reach <= estimate["probability"] <= bound["high"] + 2 * reach
        widths = [each["high"] - each["low"] for each in bounds]
        mean, most = statistics.fmean(widths), max(widths)
        print(f"  bounds at {limit:>2} s: mean width {mean:.3f}, greatest {most:.3f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problog", default="problog", metavar="COMMAND")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        compare_sampling(options.problog, Path(folder))
        for family, size in OUT_OF_REACH:
            approximate(family, size, Path(folder))


if __name__ == "__main__":
    main()
