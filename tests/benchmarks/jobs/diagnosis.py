"""A clinic's charts: 1,000 patients at scale 1, and as many past cases with their diagnoses.

python -m tests.benchmarks.jobs.diagnosis docs/guides/diagnosis.svg    draws the guide's plot
"""

import random
import sys
import tempfile
from pathlib import Path

import plp
from tests.benchmarks.jobs import write_programs, write_table

GUIDE_SCALE = 1
# Each cause's share, and the mean and deviation of the temperature and of the white cells.
CAUSES = {
    "none": (0.7, 36.8, 0.4, 7, 1.5),
    "virus": (0.2, 38.2, 0.6, 6, 1.8),
    "bacteria": (0.1, 38.9, 0.7, 14, 3),
}


def patients(count, rng):
    for cause in rng.choices([*CAUSES], [each[0] for each in CAUSES.values()], k=count):
        _, *spreads = CAUSES[cause]
        temp, cells = (round(rng.gauss(*spreads[at : at + 2]), 1) for at in (0, 2))
        yield cause, temp, "" if rng.random() < 0.4 else cells


def write(folder, scale):
    rng, count = random.Random(3), int(1000 * scale)
    charts = [(f"p{at}", *row[1:]) for at, row in enumerate(patients(count, rng))]
    write_table(folder / "charts.csv", ["patient", "temp", "cells"], charts)
    write_table(folder / "cases.csv", ["cause", "temp", "cells"], patients(count, rng))


WARD = ["ward.pl", "--facts", "chart=charts.csv", "--blanks", "keep"]
STEPS = {
    "the top 3": [*WARD, "-g", "worth_a_test(P)", "--top", "3"],
    "each value of cells": [*WARD, "-g", "cells(P)"],
    "learning": ["lfi", "unknown.pl", "cases.csv"],
}


def plot(path):
    import matplotlib.pyplot as plt

    with tempfile.TemporaryDirectory() as folder:
        write_programs("diagnosis", Path(folder))
        model = plp.load(Path(folder) / "illness.pl").extend("patient(ann).")
    plt.rcParams.update(
        {"svg.fonttype": "none", "svg.hashsalt": "plp", "font.family": "sans-serif"}
    )
    figure, axes = plt.subplots(1, 2, sharey=True, figsize=(8, 3), layout="constrained")
    temps = [36 + at / 25 for at in range(126)]
    cases = [("No blood count", {}), ("White cells at 11", {"cells(ann)": 11})]
    for each, (title, more) in zip(axes, cases, strict=True):
        rows = [model.query("cause(ann, _)", given={"temp(ann)": it, **more}) for it in temps]
        for cause, colour in zip(CAUSES, ["0.45", "#1f5fa8", "#c8601a"], strict=True):
            chances = [row[f"cause(ann, {cause})"] for row in rows]
            each.plot(temps, chances, color=colour, label=cause)
        each.set(title=title, xlabel="temperature", xlim=(36, 41))
        each.spines[["top", "right"]].set_visible(False)
    axes[0].set_ylabel("probability"), axes[1].legend(frameon=False)
    figure.savefig(path, metadata={"Date": None} if path.endswith(".svg") else None)


if __name__ == "__main__":
    plot(sys.argv[1])
