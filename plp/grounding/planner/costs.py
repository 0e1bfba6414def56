"""Estimates of how many solutions goals have, and of the work to find them (Selinger et al., 1979).

A variable's *size* is the number of values that it takes in all. Columns count as independent.
"""

from collections.abc import Callable
from math import prod
from typing import NamedTuple

from plp.grounding.clauses.plans import Mode
from plp.grounding.planner.modes import Bindings, Modes, at_head, is_ground
from plp.grounding.planner.rules import (
    COMPARISONS,
    EITHER,
    NOT,
    Goals,
    is_test,
    key,
    names,
    parts,
)
from plp.syntax.shapes import Indicator, as_goal
from plp.terms import Term, Value

_UNKNOWN_SIZE = 10.0
# Columns are seldom as independent as that, so a lookup is taken to pass at least this share.
_LEAST_SHARE = 0.1
_COMPARISON_SHARE = 0.5
_TABLE_COST = 5.0  # In units of reading one row.
_HUGE = 1e100
_DEEPEST = 20
_MOST_PASSES = 2


class CallCost(NamedTuple):
    """For one call: its solutions, the work, and the size of each argument."""

    rows: float
    cost: float
    sizes: tuple[float, ...]


class Prefix(NamedTuple):
    """What is known at some point of a body: the bindings, and the rows and the work so far.

    `fanout` and `hazards` are those of the goal that led here.
    """

    costs: "Costs"
    bindings: Bindings
    sizes: dict[str, float]
    rows: float = 1.0
    cost: float = 0.0
    fanout: float = 1.0
    hazards: int = 0

    def entering(self, goals: Goals, live: set[str]) -> "Prefix":
        return self._replace(bindings=self.bindings.entering(goals, live))

    def after(self, goal: Term, needed: set[str] | None = None) -> "Prefix":
        """The point after the goal. Rows that agree on all the `needed` variables are merged."""
        bindings, sizes = self.bindings.copy(), self.sizes.copy()
        fanout, cost = self.costs.of(goal, self, sizes)
        hazards = self.costs.modes.run(goal, bindings)
        rows = min(self.rows * fanout, _HUGE)
        cost += self.cost + self.rows + rows
        if needed is not None:
            rows = min(rows, _product([sizes[name] for name in needed if name in sizes]))
        return Prefix(self.costs, bindings, sizes, rows, cost, fanout, hazards)

    def over(self, goals: Goals, live: set[str], merges: bool = False) -> list["Prefix"]:
        """The point before each goal, and the one after the last."""
        walks = [self.entering(goals, live)]
        for at, goal in enumerate(goals):
            walks.append(walks[-1].after(goal, live | names(goals[at + 1 :]) if merges else None))
        return walks

    def ground(self, variables: set[str]) -> set[str]:
        return {name for name in variables if self.bindings.are_ground({name})}

    def size(self, variables: set[str]) -> float:
        """How many values the variables take together. One that the call gave takes one."""
        return _product([self.sizes.get(name, 1.0) for name in variables])

    def distinct(self, variables: set[str]) -> float:
        return min(self.rows, self.size(variables))


def _product(factors: list[float]) -> float:
    return min(prod(sorted(factors)), _HUGE)


class Costs:
    """Estimates predicates as they will run, with their goals in the order that `order` gives."""

    def __init__(self, modes: Modes, order: Callable[[Goals, Prefix, set[str]], Goals]) -> None:
        self.modes = modes
        self.catalogue = modes.catalogue
        self._order = order
        self._known: dict[tuple[Indicator, tuple[bool, ...]], CallCost] = {}
        self._depth = 0

    def start(self, head: Term, mode: Mode) -> Prefix:
        return Prefix(self, at_head(head, mode), {})

    def of(self, goal: Term, walk: Prefix, sizes: dict[str, float]) -> tuple[float, float]:
        """The solutions for each row, and the work for all rows. Note the sizes of variables."""
        new = names(goal) - walk.ground(names(goal))
        if parts(goal):
            return self._of_control(goal, walk, sizes)
        if is_test(goal):
            for one, other in (goal.args, goal.args[::-1]) if goal.name in ("=", "is") else ():
                if not names(other) & new:
                    sizes.update(dict.fromkeys(names(one) & new, _spread(other, walk)))
            is_filter = key(goal) in COMPARISONS or (goal.name in ("=", "==", "is") and not new)
            return (_COMPARISON_SHARE if is_filter else 1.0), 0.0
        if (inside := self.catalogue.gathered(goal)) is not None:
            end = walk._replace(rows=1.0, cost=0.0).over(inside, set())[-1]
            is_uncertain = self.catalogue.is_uncertain(inside)
            results = max(end.rows, _UNKNOWN_SIZE) if is_uncertain else 1.0
            sizes.update(dict.fromkeys(names(goal.args[2]) & new, max(end.rows, _UNKNOWN_SIZE)))
            return results, walk.rows * end.cost * results
        rows, cost, arguments = self.estimate(goal, walk.bindings.mode(goal))
        for arg, size in zip(goal.args, arguments, strict=True):
            sizes.update(dict.fromkeys(names(arg) & new, size))
        return rows, walk.distinct(names(goal) - new) * cost

    def _of_control(self, goal: Term, walk: Prefix, sizes: dict[str, float]) -> tuple[float, float]:
        inside, start = parts(goal), walk._replace(cost=0.0)
        ways = inside if key(goal) in (NOT, EITHER) else [inside[0] + inside[1], inside[2]]
        ends = [start.over(way, walk.bindings.shared)[-1] for way in ways]
        cost = sum(end.cost for end in ends)
        if key(goal) == NOT:
            return 1.0, cost
        for name in names(goal) - walk.ground(names(goal)):
            sizes[name] = max(1.0, sum(end.sizes.get(name, 0.0) for end in ends))
        return sum(end.rows for end in ends) / max(walk.rows, 1 / _HUGE), cost

    def estimate(self, goal: Term, mode: Mode) -> CallCost:
        if key(goal) == ("between", 3) and all(isinstance(arg, int) for arg in goal.args[:2]):
            count = max(1.0, float(min(goal.args[1] - goal.args[0] + 1, _HUGE)))  # type: ignore[operator]
            return CallCost(1.0 if is_ground(mode[2]) else count, 0.0, (1.0, 1.0, count))
        call = (key(goal), tuple(map(is_ground, mode)))
        if call not in self._known:
            self._depth += 1
            try:
                self._known[call] = self._estimate(key(goal), mode)
            finally:
                self._depth -= 1
        return self._known[call]

    def variety(self, indicator: Indicator, place: int, *callers: tuple[Indicator, int]) -> float:
        """The most values of an argument that is passed on from constants and data alone."""
        if stored := self.catalogue.stored(indicator):
            return stored.varieties[place]
        if (indicator, place) in callers:
            return 0.0
        rules, total = self.catalogue.rules(indicator), 0.0
        if not rules or len(callers) > _MOST_PASSES:
            return _HUGE
        for head, body, _ in rules:
            sources = (
                self.variety(key(goal), at, (indicator, place), *callers)
                for goal in body
                for at, arg in enumerate(goal.args)
                if arg == head.args[place]
            )
            total += min(sources, default=_HUGE) if names(head.args[place]) else 1.0
        return total if callers else max(total, 1.0)

    def _estimate(self, indicator: Indicator, mode: Mode) -> CallCost:
        catalogue, free = self.catalogue, sum(not is_ground(kind) for kind in mode)
        if stored := catalogue.stored(indicator):
            sizes = stored.varieties
            given = [size for size, kind in zip(sizes, mode, strict=True) if is_ground(kind)]
            least = _LEAST_SHARE if given else 0.0
            return CallCost(max(stored.size / _product(given), least), 0.0, tuple(sizes))
        rules = catalogue.rules(indicator)
        if rules is None or self._depth > _DEEPEST:
            is_function = indicator[0] not in ("between", "$pick") and (
                catalogue.procedure(indicator).builtin is not None
            )
            rows = _UNKNOWN_SIZE if free and not is_function else 1.0
            return CallCost(rows, 1.0, (_UNKNOWN_SIZE,) * len(mode))
        if catalogue.is_recursive(indicator):
            # A recursion is taken to walk all its data once, for each value of all but one output.
            data = filter(None, map(catalogue.stored, catalogue.reach(indicator)))
            size = max([_UNKNOWN_SIZE, *(each.size for each in data)])
            sizes = [min(size, self.variety(indicator, at)) for at in range(len(mode))]
            rows = _product([sizes[at] for at, kind in enumerate(mode) if not is_ground(kind)])
            return CallCost(rows, _TABLE_COST * max(rows, size), tuple(sizes))
        rows, cost, sizes = 0.0, _TABLE_COST, [0.0] * len(mode)
        for group in catalogue.by_shape(rules):
            (head, body, _), count = group[0], len(group)
            start, live = self.start(head, mode), names(head)
            end = start.over(self._order(body, start, live), live, merges=True)[-1]
            rows, cost = rows + count * end.rows, cost + count * end.cost
            pairs = zip(sizes, head.args, strict=True)
            sizes = [size + count * end.size(names(arg)) for size, arg in pairs]
        return CallCost(rows if free else min(rows, 1.0), cost, tuple(sizes))


def _spread(value: Value, walk: Prefix) -> float:
    """The size of a term or an expression. That of a sum is taken to grow by addition."""
    operation = as_goal(value)
    if operation is not None and key(operation) in (("+", 2), ("-", 2), ("max", 2), ("min", 2)):
        return sum(walk.sizes.get(name, 1.0) for name in names(value)) or 1.0
    return walk.size(names(value))
