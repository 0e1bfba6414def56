"""A filter's speed and memory on a long stream, through the library and through the command.

    python -m tests.benchmarks.streams [--steps 1000000] [--particles 1000]

Four faults interact, and a fifth fact is shared by all steps. Each step has an alarm, a fact, and
two real readings that never repeat, of which one is sometimes missing. Times are of the CPU.
"""

import argparse
import itertools
import json
import os
import random
import subprocess
import tempfile
import time
from pathlib import Path

import psutil

import plp
from plp.watch.memory import resident_bytes
from tests.processes import COMMAND, ENVIRONMENT

PLANT = """
:- dynamic busy/1.
0.3::cheap.
0.01::worn(T) :- T > 0.
0.02::worn(T) :- T > 0, cheap, busy(T).
0.95::worn(T) :- T > 1, S is T-1, worn(S).
0.02::clogged(T) :- T > 0.
0.9::clogged(T) :- T > 1, S is T-1, clogged(S).
0.4::hot(T) :- worn(T) ; clogged(T), busy(T).
0.7::hot(T) :- T > 1, S is T-1, hot(S).
0.1::leak(T) :- T > 1, S is T-1, hot(S), worn(T).
0.8::leak(T) :- T > 1, S is T-1, leak(S).
gauge(T) ~ normal(55, 3) :- worn(T).
gauge(T) ~ normal(50, 3) :- \\+worn(T).
heat(T) ~ normal(80, 5) :- hot(T).
heat(T) ~ normal(70, 5) :- \\+hot(T).
0.9::alarm(T) :- leak(T) ; clogged(T).
0.02::alarm(T).
query(worn(T)). query(clogged(T)). query(hot(T)). query(leak(T)).
"""
TANK = """
level(0) ~ normal(50, 5).
level(T) ~ normal(10 + 0.8*level(S), 2) :- T > 0, S is T-1.
gauge(T) ~ normal(level(T), 3).
"""


def steps(count):
    rng = random.Random(1)
    for _ in range(count):
        heat = rng.gauss(73, 6) if rng.random() < 0.9 else None
        yield {
            "gauge": rng.gauss(51, 4),
            "heat": heat,
            "alarm": rng.random() < 0.2,
            "busy": rng.random() < 0.5,
        }


def report(name, count, seconds, early, late):
    megabytes = f"{early / 2**20:.1f} MB after a tenth, {late / 2**20:.1f} MB near the end"
    print(
        f"| {name} | {count:,} steps | {count / seconds:,.0f} a second | {megabytes} |", flush=True
    )


def library(name, step, count):
    start, early = time.process_time(), 0
    for number, given in enumerate(steps(count)):
        step(given)
        early = resident_bytes() if number == count // 10 else early
    report(name, count, time.process_time() - start, early, resident_bytes())


def command(folder, count, reads, writes):

    with (folder / "steps").open("w") as file:
        file.write("gauge,heat,alarm,busy\n" * (reads == "CSV"))
        for each in steps(count):
            row = ",".join("" if it is None else str(it) for it in each.values())
            terms = ", ".join(f"{k} = {str(v).lower()}" for k, v in each.items() if v is not None)
            print({"CSV": row, "JSON": json.dumps(each), "terms": terms + "."}[reads], file=file)
    words = [*COMMAND, "filter", folder / "plant.pl", "--format", writes]
    with (folder / "steps").open() as file:
        process = subprocess.Popen(words, stdin=file, stdout=subprocess.PIPE, env=ENVIRONMENT)
    sizes = []
    for size in count // 10, count * 8 // 10:
        assert sum(1 for _ in itertools.islice(process.stdout, size)) == size
        sizes.append(psutil.Process(process.pid).memory_info().rss)
    process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    report(f"{reads} to {writes}", count, usage.ru_utime + usage.ru_stime, *sizes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1_000_000)
    parser.add_argument("--particles", type=int, default=1000)
    options = parser.parse_args()
    plant = plp.parse(PLANT).filter()
    library("library", lambda given: [*plant.step(given).values()], options.steps)
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "plant.pl").write_text(PLANT)
        for reads, writes in ("CSV", "text"), ("CSV", "csv"), ("JSON", "json"), ("terms", "text"):
            command(Path(folder), options.steps, reads, writes)
    tank = plp.parse(TANK).filter("level(T)", particles=options.particles, seed=1)

    def mean(given):
        return tank.step({"gauge": given["gauge"]}).distribution("level").mean

    library(f"{options.particles:,} particles", mean, options.steps // 50)


if __name__ == "__main__":
    main()
