"""A pump's hourly log: 30 days at scale 1, in which it wears, clogs and is serviced.

python -m tests.benchmarks.jobs.monitoring docs/guides/monitoring.svg    draws the guide's plot
"""

import random
import sys
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

import plp
from tests.benchmarks.jobs import write_programs, write_table

GUIDE_SCALE = 1
COLUMNS = ["clock", "load", "serviced", "vibration", "heat"]


def hours(count):
    """Each hour's row of the log, and whether the pump was worn and clogged."""
    rng, is_worn, is_clogged = random.Random(6), False, False
    for hour in range(1, count + 1):
        is_high, is_serviced = 8 <= hour % 24 < 18, hour % 240 == 0
        is_worn, is_clogged = is_worn and not is_serviced, is_clogged and not is_serviced
        is_worn |= rng.random() < 0.002 or (is_clogged and is_high and rng.random() < 0.03)
        is_clogged |= rng.random() < 0.005
        vibration = round(rng.gauss(5.5 if is_worn else 4.0, 1.2), 1)
        heat = round(rng.gauss(60 + 8 * is_high + 4 * is_clogged, 4), 1)
        clock = f"{datetime(2025, 3, 1) + timedelta(hours=hour):%Y-%m-%dT%H:%M}"
        load, vibration = "high" if is_high else "low", "" if rng.random() < 0.1 else vibration
        yield [clock, load, int(is_serviced), vibration, heat], is_worn, is_clogged


def write(folder, scale):
    write_table(folder / "log.csv", COLUMNS, [row for row, *_ in hours(int(720 * scale))])


JOB = ["filter", "pump.pl", "log.csv", "--keep", "clock"]
STEPS = {"now": JOB, "now and a day ahead": [*JOB, "--ahead", "24"]}


def plot(path):
    import matplotlib.pyplot as plt

    with tempfile.TemporaryDirectory() as folder:
        write_programs("monitoring", Path(folder))
        stream = plp.load(Path(folder) / "pump.pl").filter()
    rows, *truths = zip(*hours(720), strict=True)
    steps = [
        {k: None if v == "" else v for k, v in zip(COLUMNS[1:], row[1:], strict=True)}
        for row in rows
    ]
    beliefs, days = [*map(stream.step, steps)], [hour / 24 for hour in range(1, 721)]
    plt.rcParams.update(
        {"svg.fonttype": "none", "svg.hashsalt": "plp", "font.family": "sans-serif"}
    )
    figure, axes = plt.subplots(4, sharex=True, figsize=(8, 6), layout="constrained")
    pairs = [("vibration", "worn"), ("heat", "clogged")]
    for (sensor, fault), truth, top, low in zip(pairs, truths, axes[::2], axes[1::2], strict=True):
        top.plot(days, [step[sensor] for step in steps], color="0.45", linewidth=0.6)
        turns = [at for at in range(720) if at in (0, 719) or truth[at] != truth[at - 1]]
        spells = [days[at] for at in turns], [truth[at] for at in turns]
        low.fill_between(*spells, step="post", color="#f2d0a9", label=f"really {fault}")
        low.plot(days, [belief[fault] for belief in beliefs], color="#1f5fa8", label="the filter")
        top.set_ylabel(sensor), low.set_ylabel(f"P({fault})")
        low.legend(loc="upper center", frameon=False, fontsize="small")
    for each in axes:
        each.spines[["top", "right"]].set_visible(False)
    axes[-1].set(xlabel="day", xlim=(0, 30))
    figure.savefig(path, metadata={"Date": None} if path.endswith(".svg") else None)


if __name__ == "__main__":
    plot(sys.argv[1])
