"""Learn to rank five numbers, with and without the rule that a ranking is a permutation.

    python programs/neural/ranking.py [--steps N] [--plot FILE]

Each output says whether item i has rank j. Few examples are labelled. The constraint is a Boolean
formula and needs no labels, so it also learns from the others.
"""

from copy import deepcopy

import torch
from torch import nn
from training import descend, is_time_to_test, run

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


def train(steps):
    (items, ranks), (test_items, test_ranks) = examples(LABELLED), examples(2000)
    layers = [nn.Linear(ITEMS, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU()]
    ruled = nn.Sequential(*layers, nn.Linear(64, ITEMS * ITEMS))
    networks = {"with the rule": ruled, "labels alone": deepcopy(ruled)}
    optimiser = torch.optim.Adam(nn.ModuleList(networks.values()).parameters(), lr=0.01)
    cross_entropy = nn.functional.binary_cross_entropy_with_logits
    for step in range(1, steps + 1):
        known = sum(cross_entropy(each(items), ranks) for each in networks.values())
        rule = semantic_loss(is_permutation, ruled(torch.randn(128, ITEMS)), logits=True)
        loss = descend(optimiser, known + 0.02 * rule)
        if is_time_to_test(step, steps):
            right = {name: (each(test_items) > 0) == test_ranks for name, each in networks.items()}
            yield step, loss, {name: x.all(1).float().mean().item() for name, x in right.items()}


def main(arguments=None):
    return run(train, __doc__, 1000, arguments)


if __name__ == "__main__":
    main()
