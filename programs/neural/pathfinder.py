"""Learn to see dots and dashes from whether a dashed line joins two dots.

    python programs/neural/pathfinder.py [--side 8] [--steps N] [--plot FILE]

Each picture has several dashed lines. Its two dots are at the ends of one line, or of two.
"""

import random
from itertools import pairwise

import torch
from torch import nn
from training import descend, is_time_to_test, program, run

from plp.torch import NeuralModel

ROW, COLUMN = torch.meshgrid(*[torch.linspace(-1, 1, 6)] * 2, indexing="ij")
NOISE = 0.15


def gaps(side):
    """The pairs of neighbouring cells: those side by side, then those above one another."""
    cells = torch.arange(side * side).reshape(side, side)
    pairs = [(cells[:, :-1], cells[:, 1:]), (cells[:-1], cells[1:])]
    return [tuple(pair) for each in pairs for pair in torch.stack(each, -1).flatten(0, 1).tolist()]


def lines(neighbours, side):
    """Some random walks that share no cell. Each has at least one step."""
    free, found = set(neighbours), []
    while len(found) < max(2, side // 2):
        line = [random.choice(sorted(free))]
        for _ in range(random.randint(1, max(1, side * side // 5))):
            if options := [each for each in neighbours[line[-1]] if each in free - {*line}]:
                line.append(random.choice(options))
        if len(line) > 1:
            free -= {*line}
            found.append(line)
    return found


def pictures(count, side):
    """The noisy 6 x 6 patches of the cells and of the gaps, and whether the dots are joined."""
    numbers = {pair: at for at, each in enumerate(gaps(side)) for pair in (each, each[::-1])}
    neighbours = {cell: [b for a, b in numbers if a == cell] for cell in range(side * side)}
    dots, dashes = (
        torch.zeros(count, side * side, 1, 1),
        torch.zeros(count, len(numbers) // 2, 1, 1),
    )
    joined = torch.arange(count) % 2
    for at in range(count):
        drawn = lines(neighbours, side)
        dots[at, [drawn[0][0], drawn[0 if joined[at] else 1][-1]]] = 1
        dashes[at, [numbers[pair] for line in drawn for pair in pairwise(line)]] = 1
    x, y, offset = (0.2 * torch.randn_like(each) for each in (dots, dots, dashes))
    across = torch.stack([ROW, COLUMN]).repeat_interleave(len(numbers) // 4, 0)
    cell = dots * (-((ROW - y) ** 2 + (COLUMN - x) ** 2) / 0.4).exp()
    gap = dashes * (-((across - offset) ** 2) / 0.15).exp()
    return cell + NOISE * torch.randn_like(cell), gap + NOISE * torch.randn_like(gap), joined


def network():
    """It starts out sure that there is little to see, or it might take blank cells for dots."""
    layers = nn.Sequential(nn.Flatten(), nn.Linear(36, 16), nn.ReLU(), nn.Linear(16, 1))
    nn.init.constant_(layers[-1].bias, -4)
    return layers


def train(steps, side):
    if side < 2:
        raise SystemExit("a grid has a side of at least 2")
    random.seed(torch.initial_seed())
    (cell, gap, joined), (test_cell, test_gap, truth) = pictures(4000, side), pictures(400, side)
    between = [(at, *each) for at, each in enumerate(gaps(side))]
    grid = program("pathfinder").with_facts("gap", between)
    model = NeuralModel(grid, {"dots": network(), "dashes": network()}, logits=True, top_k=3)
    optimiser = torch.optim.Adam(model.parameters(), lr=0.01)
    for step in range(1, steps + 1):
        some = torch.randint(len(joined), (32,))
        loss = model.semantic_loss("joined", cell=cell[some], gap=gap[some], target=joined[some])
        loss = descend(optimiser, loss)
        if is_time_to_test(step, steps):
            found = model.predict("joined", cell=test_cell, gap=test_gap).labels
            yield step, loss, {"pictures": (torch.tensor(found) == truth).float().mean().item()}


def main(arguments=None):
    return run(train, __doc__, 300, arguments, side=8)


if __name__ == "__main__":
    main()
