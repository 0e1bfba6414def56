"""Semantic loss: a network ranks some numbers, and its prediction ought to be a permutation.

    python programs/neural/ranking.py [--steps N] [--plot FILE]

Each output says whether item i has rank j. Few examples are labelled. The constraint needs no
labels, so it also learns from the others. It needs torch and matplotlib.
"""

import argparse

import torch
from matplotlib.figure import Figure
from torch import nn

from plp.formulas import all_of, exactly, variables
from plp.torch import semantic_loss

ITEMS = 5
LABELLED = 200

has_rank = variables(ITEMS * ITEMS)
is_permutation = all_of(
    exactly(1, line)
    for each in range(ITEMS)
    for line in (has_rank[each * ITEMS : (each + 1) * ITEMS], has_rank[each::ITEMS])
)


def examples(count):
    items = torch.randn(count, ITEMS)
    return items, nn.functional.one_hot(items.argsort().argsort()).flatten(1).float()


def train(weight, steps, seed=0):
    """Yield the step, and the shares of new predictions that are permutations, and are right."""
    torch.manual_seed(seed)
    (items, ranks), (test_items, test_ranks) = examples(LABELLED), examples(2000)
    layers = [nn.Linear(ITEMS, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU()]
    network = nn.Sequential(*layers, nn.Linear(64, ITEMS * ITEMS))
    optimiser = torch.optim.Adam(network.parameters(), lr=0.01)
    for step in range(1, steps + 1):
        loss = nn.functional.binary_cross_entropy_with_logits(network(items), ranks)
        if weight:
            unlabelled = network(torch.randn(128, ITEMS))
            loss = loss + weight * semantic_loss(is_permutation, unlabelled, logits=True)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        if step % 20 == 0:
            predicted = network(test_items) > 0
            violation = semantic_loss(is_permutation, predicted, reduction="none")
            right = (predicted == test_ranks).all(1)
            yield step, violation.isfinite().float().mean().item(), right.float().mean().item()


def plot(runs, path):
    figure = Figure(figsize=(8, 3), layout="constrained")
    figure.suptitle(f"Ranking {ITEMS} numbers from {LABELLED} labelled examples")
    left, right = figure.subplots(1, 2)
    for name, curves in runs.items():
        steps, valid, correct = zip(*curves, strict=True)
        left.plot(steps, valid, label=name)
        right.plot(steps, correct)
    left.set(xlabel="step", ylabel="share that are permutations", ylim=(0, 1))
    right.set(xlabel="step", ylabel="share that are right", ylim=(0, 1))
    left.legend(loc="upper left")
    figure.savefig(path)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--plot", default="ranking.png")
    options = parser.parse_args(arguments)
    if options.steps < 20:
        parser.error("it takes at least 20 steps")
    weights = {"labels alone": 0.0, "with semantic loss": 0.02}
    runs = {name: list(train(weight, options.steps)) for name, weight in weights.items()}
    plot(runs, options.plot)
    for name, curves in runs.items():
        print(f"{name}: {curves[-1][1]:.1%} are permutations, and {curves[-1][2]:.1%} are right")
    return [curves[-1][1] for curves in runs.values()]


if __name__ == "__main__":
    main()
