"""The order of a contraction's joins: making it cheap, and making it fit in memory.

A *sliced* variable is given one value at a time, and the results are added up. That trades time
for memory (Gray and Kourtis, 2021).
"""

import math
from collections import Counter
from typing import NamedTuple

from plp.circuit.annealing import STEPS_A_ROTATION, Annealer
from plp.limits import Budget
from plp.watch import MEGABYTE

# Fitted to the pedigrees, grids and cliques of the UAI competitions, for a pass up and one down.
_PAIR_COST = 0.05  # That of a cell being 1.
_STEPS_A_CELL = 0.4
_FEWEST_SWEEPS, _MOST_SWEEPS = 8, 1 << 14
_HOPELESS = 2.0**80

BYTES_A_CELL = 8
_MOST_MEGABYTES = 2048
_SHARE_OF_LIMIT = 0.5
_LARGEST_TABLE = 1 << 26  # Limits and Ctrl-C are noticed only between two joins.
_WORKING_COPIES = 5  # Of the largest table: operands, their transposes, and the result.
_LEAST_SAVING = 0.01


class ContractionTree(NamedTuple):
    """Tables by number, and the `operands` of those that are joins, each after what it reads.

    A join sums out the shared variables that it does not keep. The last one keeps none.
    """

    sizes: list[int]  # How many values each variable has.
    variables: list[list[int]]
    operands: dict[int, tuple[int, int]]

    def shape(self, table: int) -> list[int]:
        return [self.sizes[variable] for variable in self.variables[table]]


def annealed(
    tree: ContractionTree, budget: Budget, step_budget: float = math.inf
) -> tuple[ContractionTree, float]:
    """A tree over the same leaves, improved for as long as that pays, and its cost in steps.

    Each round is twice as long as the last, and none exceeds half the step budget.
    """
    annealer = Annealer(*tree, _PAIR_COST)
    steps, sweeps = _STEPS_A_CELL * annealer.cost(), _FEWEST_SWEEPS
    while sweeps <= _MOST_SWEEPS and steps < _HOPELESS:
        if STEPS_A_ROTATION * len(tree.operands) * sweeps >= min(steps, step_budget) / 2:
            break
        annealer.anneal(sweeps, budget)
        if (found := _STEPS_A_CELL * annealer.cost()) < steps:
            tree = ContractionTree(tree.sizes, annealer.variables(), annealer.operands())
            steps = found
        sweeps *= 2
    return tree, steps


def sliced(tree: ContractionTree, keeps: bool, budget: Budget) -> tuple[ContractionTree, list[int]]:
    """The variables to slice so that a pass fits in memory, and a tree to suit.

    With `keeps`, the pass holds all its tables at once.
    """
    megabytes = min(_MOST_MEGABYTES, _SHARE_OF_LIMIT * (budget.watch.memory or math.inf))
    sizes, chosen = tree.sizes, list[int]()
    while True:
        cells = {join: math.prod(tree.shape(join)) for join in tree.operands}
        largest = max(cells.values(), default=0)
        held = _WORKING_COPIES * largest + (sum(cells.values()) if keeps else 0)
        if largest <= _LARGEST_TABLE and BYTES_A_CELL * held <= megabytes * MEGABYTE:
            break
        savings: Counter[int] = Counter()
        for join, count in cells.items():
            budget.spend(10 * len(tree.variables[join]))
            weight = (count if keeps else 0) + (_WORKING_COPIES * count if count == largest else 0)
            savings.update({v: weight - weight // tree.sizes[v] for v in tree.variables[join]})
        best = savings.most_common(1)
        if not best or (best[0][1] < _LEAST_SAVING * held and largest <= _LARGEST_TABLE):
            break  # There are many small tables, and the limit itself decides.
        chosen.append(best[0][0])
        narrower = [1 if variable in chosen else size for variable, size in enumerate(sizes)]
        tree, _ = annealed(tree._replace(sizes=narrower), budget)
    return tree._replace(sizes=sizes), chosen
