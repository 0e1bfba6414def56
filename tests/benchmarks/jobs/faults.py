"""A fault tree: 500 basic events at scale 1, some of which feed several gates."""

import random

from tests.benchmarks.jobs import write_table

GUIDE_SCALE = 1


def write(folder, scale):
    rng = random.Random(1)
    events = [f"e{at}" for at in range(int(500 * scale))]
    chances = [(event, float(f"{10 ** rng.uniform(-5, -2):.1e}")) for event in events]
    write_table(folder / "events.csv", ["event", "probability"], chances)
    gates, inputs, level = [], [], events
    while len(level) > 1:
        above, start = [], 0
        while start < len(level):
            end = start + rng.randint(2, 5)
            name = f"g{len(gates)}" if end - start < len(level) else "top"
            own = level[start:end]
            if rng.random() < 0.3:  # A supply that neighbouring parts share.
                middle = len(events) * start // len(level)
                own = [
                    *dict.fromkeys([*own, rng.choice(events[max(0, middle - 40) : middle + 40])])
                ]
            is_plain = len(level) < 20 or len(own) < 3
            kind = "or" if is_plain else rng.choice(["or", "or", "or", "and", "vote"])
            gates.append((name, kind, 2 if kind == "vote" else ""))
            inputs += [(name, each) for each in own]
            above.append(name)
            start = end
        level = above
    write_table(folder / "gates.csv", ["gate", "kind", "needs"], gates)
    write_table(folder / "inputs.csv", ["gate", "input"], inputs)


JOB = ["tree.pl", "--facts", "basic=events.csv", "--probability", "probability", "--blanks", "keep"]
JOB += ["--facts", "gate=gates.csv", "--facts", "input=inputs.csv"]
STEPS = {
    "the probability": JOB,
    "all cut sets of one or two events": ["ground", *JOB, "--dnf", "--size", "2"],
    "all cut sets above 1e-9": ["ground", *JOB, "--dnf", "--above", "1e-9"],
    "the importance of each event": ["importance", *JOB],
}
