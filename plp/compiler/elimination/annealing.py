"""Improve a plan by simulated annealing on its tree of joins (Kalachev, Panteleev and Yung, 2021).

An order of variables decides which tables meet, but not how large both are when they do, and a
join costs up to the product. A move turns `(a b) c` into `(a c) b`, which changes only one table.
"""

import math
from typing import Final, final

from mypy_extensions import i64

from plp.arrays import Ints, Random, ints_below
from plp.compiler.elimination.plan import Plan, Scope
from plp.limits import Budget

# Fitted to power grids and to smokers. A move that multiplies the cost of its two joins by g is
# taken with probability g ** (-1 / temperature).
_HOT: Final = 0.35
_COLD: Final = 0.03
_NEGLIGIBLE: Final = 1e-7  # A subtree that costs less than this share of the plan is left alone.
_SLACK: Final = 0.02  # Joins far below this share of the average cost move freely.
_WORTH_KEEPING: Final = 0.95
_STEPS_PER_MOVE: Final = 24  # And two for each variable of its table.


@final
class JoinTree:
    """The joins that a plan adds to `start`, numbered as its tables are."""

    def __init__(self, start: Plan, plan: Plan, budget: Budget) -> None:
        self._start: Final = start
        self._plan: Final = plan
        self._budget: Final = budget
        self._random: Final = Random(len(plan.scopes) + budget.spent)
        self._scopes: Final = plan.scopes.copy()
        self._left: Final = Ints(len(plan.scopes) - plan.left.size)
        self._right: Final = Ints(self._left.size)
        self._left.push_all(plan.left)
        self._right.push_all(plan.right)
        self._is_join: Final = Ints(len(plan.scopes))
        self._is_movable: Final = Ints(len(plan.scopes))
        self._costs: Final = [0.0] * len(plan.scopes)
        below = self._costs.copy()
        for table in range(i64(len(start.scopes)), len(plan.scopes)):
            budget.spend(_STEPS_PER_MOVE)
            self._update(table)
            below[table] = self._costs[table] + below[self._left[table]] + below[self._right[table]]
            self._is_join[table] = 1
            self._is_movable[table] = 1 if below[table] > _NEGLIGIBLE * plan.cost else 0

    def annealed(self, steps: i64) -> Plan:
        """The best plan that is met while cooling for about so many steps."""
        best, least, began = self._plan, math.inf, self._budget.spent
        while self._budget.spent - began < steps:
            progress = float(self._budget.spent - began) / float(steps)
            temperature = _HOT * math.pow(_COLD / _HOT, progress)
            joins = self._upwards(self._is_movable)
            slack = _SLACK * best.cost / float(1 + len(joins))
            self._budget.spend(_STEPS_PER_MOVE)
            for table in joins:
                self._budget.spend(_STEPS_PER_MOVE + 2 * self._scopes[table].size)
                self._update(table)
                self._try_move(table, temperature, slack)
            cost = sum([self._costs[table] for table in joins])
            if cost < _WORTH_KEEPING * least:
                plan, least = self._as_plan(), cost
                best = plan if plan.cost < best.cost else best
        return best

    def _update(self, table: i64) -> None:
        self._scopes[table], self._costs[table] = self._joined(
            self._left[table], self._right[table]
        )

    def _joined(self, left: i64, right: i64) -> tuple[Scope, float]:
        one, other = self._scopes[left], self._scopes[right]
        pairs, steps = self._plan.products(one, other)
        return one.union(other).boundary(self._plan.variables, pairs), pairs * steps

    def _try_move(self, table: i64, temperature: float, slack: float) -> None:
        left, right, is_movable = self._left, self._right, self._is_movable
        if is_movable[right[table]] and (not is_movable[left[table]] or self._toss()):
            self._mirror(table)
        inner, outer = left[table], right[table]
        if not is_movable[inner]:
            return
        if self._toss():
            self._mirror(inner)
        scope, cost = self._joined(left[inner], outer)
        pairs, steps = self._plan.products(scope, self._scopes[right[inner]])
        growth = (slack + cost + pairs * steps) / (slack + self._costs[inner] + self._costs[table])
        if growth <= 1.0 or self._random.random() < math.pow(growth, -1.0 / temperature):
            right[table], right[inner] = right[inner], outer
            self._scopes[inner], self._costs[inner] = scope, cost
            self._update(table)

    def _toss(self) -> bool:
        return self._random.random() < 0.5

    def _mirror(self, table: i64) -> None:
        self._left[table], self._right[table] = self._right[table], self._left[table]

    def _upwards(self, is_wanted: Ints) -> list[int]:
        """These joins, each after its two tables, and in an order that keeps few tables at once."""
        joins: list[int] = []
        waiting = Ints(1, len(self._scopes) - 1)
        while waiting.size:
            table = waiting.pop()
            if is_wanted[table]:
                joins.append(table)
                waiting.push(self._left[table])
                waiting.push(self._right[table])
        return joins[::-1]

    def _as_plan(self) -> Plan:
        plan, number = self._start.copy(), ints_below(len(self._scopes))
        for table in self._upwards(self._is_join):
            self._budget.spend(_STEPS_PER_MOVE)
            number[table] = plan.join(number[self._left[table]], number[self._right[table]])
        return plan
