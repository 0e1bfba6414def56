"""Learn to read digits from a few labels, and from the rules of Sudoku.

    python programs/neural/sudoku.py [--labels 2] [--steps N] [--plot FILE]

So many images of each digit have a label. The others are only known to fill solved boards. The
loss adds up those of the 27 rows, columns and boxes, each of which is exact.
"""

from copy import deepcopy

import torch
from torch import nn
from training import accuracy, descend, digits, is_time_to_test, program, run, written

from plp.torch import NeuralModel


def boards(count):
    """Solved boards of the numbers 0 to 8: one pattern, with its lines and numbers shuffled."""

    def lines():
        return torch.cat([3 * band + torch.randperm(3) for band in torch.randperm(3)])

    def board(rows, columns):
        return torch.randperm(9)[(3 * rows[:, None] + rows[:, None] // 3 + columns) % 9]

    return torch.stack([board(lines(), lines()) for _ in range(count)])


def train(steps, labels):
    training, held_out = (each[1:] for each in digits())
    labelled = torch.cat([each[:labels] for each in training])
    truth = torch.cat([torch.full([len(each[:labels])], at) for at, each in enumerate(training)])
    reader = nn.Sequential(nn.Flatten(), nn.Linear(64, 128), nn.ReLU(), nn.Linear(128, 9))
    plain = deepcopy(reader)
    model = NeuralModel(program("sudoku"), {"reader": reader}, logits=True)
    complete = model.query("complete(Unit)")
    optimiser = torch.optim.Adam([*reader.parameters(), *plain.parameters()], lr=0.003)
    for step in range(1, steps + 1):
        known = sum(nn.functional.cross_entropy(each(labelled), truth) for each in (reader, plain))
        rules = -complete(board=written(boards(4), training)).mean()
        loss = descend(optimiser, known + 0.1 * rules)
        if is_time_to_test(step, steps):
            networks = {"with the rules": reader, "labels alone": plain}
            yield step, loss, {name: accuracy(each, held_out) for name, each in networks.items()}


def main(arguments=None):
    return run(train, __doc__, 1000, arguments, labels=2)


if __name__ == "__main__":
    main()
