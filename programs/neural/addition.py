"""Learn to read handwritten digits from the sums of pairs of numbers.

python programs/neural/addition.py [--places 15] [--steps N] [--plot FILE]
"""

import torch
from torch import nn
from training import accuracy, descend, digits, is_time_to_test, program, run, written

from plp.torch import NeuralModel

IMAGES_A_STEP = 240


def goal(places):
    left, right = (", ".join(f"{name}({at})" for at in range(places)) for name in "ab")
    return f"addition([{left}], [{right}], Sum)"


def additions(images, places):
    """Pairs of numbers in images, and their sums. The digits themselves go no further."""
    shown = torch.randint(10, (2, max(1, IMAGES_A_STEP // 2 // places), places))
    sums = [int("".join(map(str, each))) for each in shown.flatten(0, 1).tolist()]
    a, b = written(shown, images)
    return {"a": a, "b": b, "target": list(map(int.__add__, sums, sums[len(a) :]))}


def train(steps, places):
    training, held_out = digits()
    reader = nn.Sequential(nn.Flatten(), nn.Linear(64, 128), nn.ReLU(), nn.Linear(128, 10))
    addition = NeuralModel(program("addition"), {"reader": reader}, logits=True).query(goal(places))
    optimiser = torch.optim.Adam(addition.parameters(), lr=0.01)
    for step in range(1, steps + 1):
        loss = descend(optimiser, -addition(**additions(training, places)).mean() / places)
        if is_time_to_test(step, steps):
            yield step, loss, {"digits": accuracy(reader, held_out)}


def main(arguments=None):
    return run(train, __doc__, 1000, arguments, places=1)


if __name__ == "__main__":
    main()
