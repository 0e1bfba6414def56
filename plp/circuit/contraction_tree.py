"""The order of a contraction's joins, and how much effort goes into making it cheap."""

import math
from typing import NamedTuple

from plp.circuit.annealing import STEPS_A_ROTATION, Annealer
from plp.limits import Budget

# Fitted to the pedigrees, grids and cliques of the UAI competitions, for a pass up and one down.
_PAIR_COST = 0.05  # That of a cell being 1.
_PAIR_COST_OF_MAXIMA = 0.25  # BLAS has none.
_STEPS_A_CELL = 0.4
_ROUND_SHARE = 1 / 8  # What a round of annealing may cost, relative to the contraction.
_FEWEST_SWEEPS, _MOST_SWEEPS = 8, 1 << 14
_HOPELESS = 2.0**80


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
    tree: ContractionTree, maximise: bool, budget: Budget, step_budget: float = math.inf
) -> tuple[ContractionTree, float]:
    """A tree over the same leaves, improved for as long as that pays, and its cost in steps.

    Each round is twice as long as the last, and none exceeds half the step budget.
    """
    annealer = Annealer(*tree, _PAIR_COST_OF_MAXIMA if maximise else _PAIR_COST)
    steps, sweeps = _STEPS_A_CELL * annealer.cost(), _FEWEST_SWEEPS
    while sweeps <= _MOST_SWEEPS and steps < _HOPELESS:
        cost = STEPS_A_ROTATION * len(tree.operands) * sweeps
        if cost >= _ROUND_SHARE * steps or 2 * cost > step_budget:
            break
        annealer.anneal(sweeps, budget)
        if (found := _STEPS_A_CELL * annealer.cost()) < steps:
            tree = ContractionTree(tree.sizes, annealer.variables(), annealer.operands())
            steps = found
        sweeps *= 2
    return tree, steps
