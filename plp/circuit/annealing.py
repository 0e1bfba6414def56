"""Simulated annealing of a contraction tree (Kalachev, Panteleev and Yung, 2021).

A rotation turns `(A B) C` into `(A C) B`, which changes only one table. It is judged by the ratio
of its two joins' costs before and after, so that small joins improve as readily as large ones.
"""

import math
from typing import Final, final

from mypy_extensions import i64

from plp.arrays import Ints, Random, ints_of, vec
from plp.limits import Budget

STEPS_A_ROTATION: Final = 4
_HOTTEST: Final = 0.5  # Fitted to pedigrees, of which cooler runs keep the first tree's shape.


@final
class _Subtree:
    """A table, and the two that it is joined from. A leaf is its own `left` and `right`."""

    def __init__(self, number: int, variables: list[int]) -> None:
        self.number: Final = number
        self.variables: Final = ints_of(variables)
        self.cells = 1.0
        self.pairs = 0.0  # The joint states of the operands' variables.
        self.left = self
        self.right = self

    def is_leaf(self) -> bool:
        return self.left is self


@final
class Annealer:
    """A tree that is being improved. A join costs its cells, and `pair_cost` for each product."""

    def __init__(
        self,
        sizes: list[int],
        variables: list[list[int]],
        operands: dict[int, tuple[int, int]],
        pair_cost: float,
    ) -> None:
        self._sizes: Final = vec[float]([float(size) for size in sizes])
        self._pair_cost: Final = pair_cost
        self._tables: Final = [_Subtree(number, each) for number, each in enumerate(variables)]
        self._joins: Final = [self._tables[number] for number in operands]  # The root is last.
        self._marks: Final = vec[i64]([0] * len(sizes))
        self._stamp: i64 = 0
        self._kept: Final = Ints()
        self._random: Final = Random(len(variables))
        for table in self._tables:
            table.cells = self._states(variables[table.number])
        for join in self._joins:
            left, right = operands[join.number]
            join.left, join.right = self._tables[left], self._tables[right]
            join.pairs = self._states(list({*variables[left], *variables[right]}))

    def cost(self) -> float:
        total = 0.0
        for join in self._joins:
            total += join.cells + self._pair_cost * join.pairs
        return total

    def variables(self) -> list[list[int]]:
        return [table.variables.to_list() for table in self._tables]

    def operands(self) -> dict[int, tuple[int, int]]:
        """The joins depth first, each after those that it reads."""
        pending, downwards = self._joins[-1:], []
        while pending:
            table = pending.pop()
            if not table.is_leaf():
                downwards.append(table)
                pending += [table.left, table.right]
        return {join.number: (join.left.number, join.right.number) for join in downwards[::-1]}

    def anneal(self, sweeps: i64, budget: Budget) -> None:
        """Offer each join a rotation so many times, while the temperature falls towards 0."""
        for sweep in range(sweeps):
            budget.spend(STEPS_A_ROTATION * len(self._joins))
            coldness = float(sweeps) / (_HOTTEST * float(sweeps - sweep))
            for join in self._joins:
                coins: i64 = self._random.randint(0, 3)
                if join.left.is_leaf() or (coins & 1 and not join.right.is_leaf()):
                    join.left, join.right = join.right, join.left
                inner = join.left
                if not inner.is_leaf():
                    if coins & 2:
                        inner.left, inner.right = inner.right, inner.left
                    self._offer_rotation(join, coldness)

    def _offer_rotation(self, join: _Subtree, coldness: float) -> None:
        """Let the join's right operand change places with that of its left operand."""
        inner, sinking, rising = join.left, join.right, join.left.right
        marks, sizes, kept = self._marks, self._sizes, self._kept
        self._stamp += 3
        above, beside, counted = self._stamp, self._stamp + 1, self._stamp + 2
        for position in range(join.variables.size):
            marks[join.variables[position]] = above
        for position in range(rising.variables.size):
            marks[rising.variables[position]] = beside
        kept.clear()
        cells, inner_pairs, outer_pairs = 1.0, 1.0, rising.cells
        for side in range(2):
            variables = sinking.variables if side else inner.left.variables
            for position in range(variables.size):
                variable = variables[position]
                mark = marks[variable]
                marks[variable] = counted
                if mark != counted:
                    inner_pairs *= sizes[variable]
                if mark == above or mark == beside:
                    kept.push(variable)
                    cells *= sizes[variable]
                if mark == above:
                    outer_pairs *= sizes[variable]
        before = inner.cells + self._pair_cost * (inner.pairs + join.pairs)
        after = cells + self._pair_cost * (inner_pairs + outer_pairs)
        if after <= before or self._random.random() < math.pow(before / after, coldness):
            inner.variables.clear()
            inner.variables.push_all(kept)
            inner.cells, inner.pairs, join.pairs = cells, inner_pairs, outer_pairs
            inner.right, join.right = sinking, rising

    def _states(self, variables: list[int]) -> float:
        states = 1.0
        for variable in variables:
            states *= self._sizes[variable]
        return states
