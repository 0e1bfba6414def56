"""The order of a body's goals: tests as early as they can run, and then the fewest rows first.

A goal without hazards may stand wherever it has none. One that may throw keeps its place among the
goals that it depends on, so that it meets the same values. One that may not end goes no earlier,
and an impure one finds its variables as bound as they were.
"""

from collections.abc import Callable, Iterator

from plp.grounding.planner.costs import Prefix
from plp.grounding.planner.modes import ENDLESS, HAZARDS, IMPURE, THROWS, number_kind
from plp.grounding.planner.rules import Goals, is_test, key, names
from plp.grounding.storage.kinds import INTEGER, UNKNOWN
from plp.terms import Term, Var

# What another order must bring the cost down to: by moving only tests or sparing a scan, and by
# moving any goal.
_GAIN_FROM_TESTS, _GAIN = 0.9, 0.5
_MOST_STARTS = 8
_LONGEST_BODY = 64
# The cost from which a body that could be ordered better, but for its hazards, is worth a remark.
_SLOW, _MISSED_GAIN = 1e5, 0.05


def ordered(goals: Goals, walk: Prefix, live: set[str]) -> Goals:
    """The goals in the best order that is safe, or the same list if that gains too little."""
    if not 1 < len(goals) <= _LONGEST_BODY:
        return goals
    return _Orders(goals, walk, live, is_careful=True).best()[0]


def obstacle(goals: Goals, walk: Prefix, live: set[str]) -> Term | None:
    """A goal whose hazards keep the body from a far cheaper order, if there is one."""
    orders = _Orders(goals, walk, live, is_careful=False)
    if not 1 < len(goals) <= _LONGEST_BODY or orders.written[-1].cost < _SLOW:
        return None
    better, cost = orders.best()
    if cost > _MISSED_GAIN * orders.written[-1].cost:
        return None
    risky = [at for at, after in enumerate(orders.written[1:]) if after.hazards & HAZARDS]
    return next((goals[at] for at in risky if better[: at + 1] != goals[: at + 1]), None)


class _Orders:
    def __init__(self, goals: Goals, walk: Prefix, live: set[str], is_careful: bool) -> None:
        self.written = walk.over(goals, live, merges=True)
        self._goals, self._live = goals, live
        self._lookups = [*map(_as_lookup, goals, self.written)]
        self._names = [names(goal) for goal in goals]
        self._hazards = [after.hazards & HAZARDS for after in self.written[1:]]
        places = range(len(goals))
        self._earlier = [
            {other for other in range(at) if is_careful and self._must_precede(other, at)}
            for at in places
        ]

    def _must_precede(self, first: int, second: int) -> bool:
        if self._hazards[first] & THROWS or self._hazards[second] & (THROWS | ENDLESS):
            return True
        if self._goals[second].name == "$choose":
            return True
        for one, other in ((first, second), (second, first)):
            if self._hazards[one] & IMPURE:
                walk = self.written[one]
                loose = self._names[one] - walk.ground(self._names[one])
                if loose & self._names[other]:
                    return True
                if any(walk.bindings.kind(Var(name)) & UNKNOWN for name in loose):
                    return True
                if any(not walk.bindings.is_free(Var(name)) for name in loose):
                    return True
        return False

    def best(self) -> tuple[Goals, float]:
        best, least = self._goals, self.written[-1].cost
        starts = range(len(best)) if len(best) <= _MOST_STARTS else range(0)
        attempts = [(self._order(self._tests_first), _GAIN_FROM_TESTS)]
        if any(after.fanout > 1.0 for after in self.written):
            attempts += [(self._order(self._fewest_rows, at), _GAIN) for at in [None, *starts]]
        threshold, scans = least, self._scans(best)
        for found, gain in attempts:
            if found is not None and scans and self._scans(found[0]) < scans:
                gain = _GAIN_FROM_TESTS
            if found is not None and found[1] < min(least, gain * threshold):
                best, least = found
                threshold = least if gain == _GAIN_FROM_TESTS else threshold
        return best, least

    def _scans(self, order: Goals) -> int:
        """How many goals have many solutions, and none of their variables bound."""
        walks = self.written[0].over(order, self._live)
        steps = zip(order, walks, walks[1:], strict=False)
        return sum(after.fanout > 1.0 and not walk.ground(names(g)) for g, walk, after in steps)

    def _order(
        self, rank: Callable[[int, Prefix, Prefix], tuple[float, ...]], first: int | None = None
    ) -> tuple[Goals, float] | None:
        """Take the goal of the least rank each time. None if that leads to a dead end."""
        walk, left, order = self.written[0], set(range(len(self._goals))), list[Term]()
        while left:
            options = [*self._options(walk, left, left if order or first is None else {first})]
            if not options:
                return None
            at, walk = min(options, key=lambda option: rank(option[0], walk, option[1]))
            left.remove(at)
            order.append(self._lookups[at])
        return order, walk.cost

    def _options(
        self, walk: Prefix, left: set[int], among: set[int]
    ) -> Iterator[tuple[int, Prefix]]:
        for at in sorted(among):
            own, is_impure = self._names[at], self._hazards[at] & IMPURE
            if self._earlier[at] & left:
                continue
            if is_impure and walk.ground(own) != self.written[at].ground(own):
                continue
            needed = self._live.union(*(self._names[other] for other in left if other != at))
            after = walk.after(self._lookups[at], needed)
            binds_as_much = after.ground(own) >= self.written[at + 1].ground(own)
            if binds_as_much and not after.hazards & HAZARDS & ~self._hazards[at]:
                yield at, after

    def _is_filter(self, at: int, before: Prefix) -> bool:
        goal, own = self._goals[at], self._names[at]
        is_stored = before.costs.catalogue.stored(key(goal)) is not None
        return (is_test(goal) and not self._hazards[at]) or (
            is_stored and before.ground(own) == own
        )

    def _tests_first(self, at: int, before: Prefix, _after: Prefix) -> tuple[float, ...]:
        return not self._is_filter(at, before), at

    def _fewest_rows(self, at: int, before: Prefix, after: Prefix) -> tuple[float, ...]:
        """Filters, then the goals that join with those before, so that each part stays in a run."""
        is_joined = any(name in before.sizes for name in self._names[at]) or after.fanout <= 1.0
        return not self._is_filter(at, before), not is_joined, after.cost, at


def _as_lookup(goal: Term, before: Prefix) -> Term:
    """A test for equality as a goal that can also bind, so that an index finds the other side."""
    bindings = before.bindings
    if key(goal) not in (("==", 2), ("=:=", 2)) or not bindings.are_ground(names(goal)):
        return goal
    if goal.name == "==":
        return Term("=", *goal.args)
    if all(number_kind(arg, bindings) == (INTEGER, 0) for arg in goal.args):
        # The variable that is bound later is the one to look up.
        order = [*before.sizes]
        sides = [arg for arg in goal.args if isinstance(arg, Var) and arg.name in order]
        if sides:
            late = max(sides, key=lambda side: order.index(side.name))
            return Term("is", late, goal.args[goal.args[0] is late])
    return goal
