"""Inequalities that share ranges (Olteanu and Huang, 2009).

In `f(X), g(Y), X < Y`, where nothing else has `Y`, each `X` asks only whether some `g` lies above
it. So the values of `Y` are gathered and sorted once, and each `X` reads one suffix of them. "With
nothing in between", as the event calculus has it, is a sweep over two such bags.
"""

from itertools import combinations, pairwise
from typing import NamedTuple

from plp.grounding.clauses.bodies import COMPARISONS
from plp.grounding.clauses.code import EQUAL, GREATER, LESS
from plp.grounding.planner.costs import Prefix
from plp.grounding.planner.modes import HAZARDS
from plp.grounding.planner.rules import (
    DIFFERENCES,
    NOT,
    Goals,
    any_of,
    body_of,
    fresh,
    is_plain,
    key,
    names,
    parts,
    rewritten,
    variables,
)
from plp.grounding.planner.simplify import is_view, simplified_goals, unfolded
from plp.terms import Term, Value, Var

_FEWEST_ROWS = 8.0
_MOST_WORK_A_VALUE = 200.0
_APART = LESS | GREATER
_TERM_ORDERS = {"@<": LESS, "@>": GREATER, "@=<": LESS | EQUAL, "@>=": GREATER | EQUAL}
_TERM_ORDERS |= {"\\=": _APART, "\\==": _APART}


class _Limit(NamedTuple):
    """A variable passes if it compares with the `bound` in one of the `orders`."""

    compares: str
    orders: int
    bound: Value

    def as_term(self) -> Term:
        return Term(self.compares, self.orders, self.bound)


class _Range(NamedTuple):
    """A variable, the goals that give its values, and the tests that hold it to other variables."""

    variable: Var
    sources: Goals
    limits: list[_Limit]


def with_shared_ranges(
    goals: Goals, walk: Prefix, live: set[str], own: tuple[str, int], may_unfold: bool
) -> Goals:
    goals = _without_symmetry(goals, walk, live)
    walks = walk.over(goals, live)
    for variable in reversed(variables(goals, names(goals) - live - walk.ground(names(goals)))):
        assert isinstance(variable, Var)
        if not any(_limit(goal, variable) for goal in goals):
            continue
        for group in _groups(goals, variable, live | walk.ground(names(goals))):
            if any(after.hazards & HAZARDS for after in walks[group[0] + 1 : group[-1] + 2]):
                continue
            rest = [goal for at, goal in enumerate(goals[: group[-1]]) if at not in group]
            later, inside = goals[group[-1] + 1 :], [goals[at] for at in group]
            before = walk.over(rest, live | names(inside, later))
            was_safe = [
                not walks[at + 1].hazards & HAZARDS for at in range(group[-1]) if at not in group
            ]
            if any(
                safe and after.hazards & HAZARDS
                for safe, after in zip(was_safe, before[1:], strict=True)
            ):
                continue
            seen = live | names(rest, later)
            if shared := _Sharing(before[-1], seen, own, may_unfold).of(variable, inside):
                return with_shared_ranges([*rest, *shared, *later], walk, live, own, may_unfold)
    return goals


def _without_symmetry(goals: Goals, walk: Prefix, live: set[str]) -> Goals:
    """Three or more different values that the body treats alike may as well be ascending."""
    apart = [goal for goal in goals if key(goal) in DIFFERENCES and is_plain(goal)]
    alike, pairs = variables(apart), {frozenset(names(goal)) for goal in apart}
    if len(alike) < 3 or pairs != {frozenset(names(*pair)) for pair in combinations(alike, 2)}:
        return goals
    rest = [goal for goal in goals if goal not in apart]
    if names(alike) & (live | walk.ground(names(alike))):
        return goals
    if any(after.hazards & HAZARDS for after in walk.over(goals, live)[1:]):
        return goals
    for one, other in pairwise(alike):
        swapped = {rewritten(goal, {str(one): other, str(other): one}) for goal in rest}
        if swapped != set(rest):
            return goals
    return rest + [Term("@<", *pair) for pair in pairwise(alike)]


def _groups(goals: Goals, variable: Var, kept: set[str]) -> list[list[int]]:
    """The places of the goals that have the variable: with all that hang on them, and alone."""
    direct = [at for at, goal in enumerate(goals) if variable.name in names(goal)]
    spreads = [not _limit(goal, variable) and key(goal) != NOT for goal in goals]
    group, size = set(direct), 0
    while len(group) > size:
        size, local = len(group), names([goals[at] for at in group if spreads[at]]) - kept
        group |= {at for at, goal in enumerate(goals) if names(goal) & local}
    return [sorted(group), direct]


def _limit(test: Term, variable: Var) -> _Limit | None:
    """The test as a limit on the variable, if it compares that with other variables."""
    orders = COMPARISONS.get(test.name) or _TERM_ORDERS.get(test.name)
    if orders is None or len(test.args) != 2 or variable not in test.args or orders == EQUAL:
        return None
    is_left = test.args[0] == variable
    bound, orders = test.args[is_left], orders & (_APART | EQUAL)
    if variable.name in names(bound) or not names(bound):
        return None
    orders ^= 0 if is_left or orders == _APART else _APART
    return _Limit("numbers" if test.name in COMPARISONS else "terms", orders, bound)


class _Sharing:
    """Turns goals about one dead variable into goals on kept bags, for one point of a body."""

    def __init__(
        self, walk: Prefix, seen: set[str], own: tuple[str, int], may_unfold: bool
    ) -> None:
        self._walk, self._seen, self._own, self._may_unfold = walk, seen, own, may_unfold
        self._catalogue = walk.costs.catalogue

    def of(self, variable: Var, goals: Goals) -> Goals:
        walks = self._walk.over(goals, set())
        if any(after.hazards & HAZARDS for after in walks[1:]):
            return []
        if not self._walk.bindings.are_plain(names(goals)):
            return []
        if found := self._range(variable, goals, self._walk):
            return self._some(found)
        for at, goal in enumerate(goals):
            if key(goal) == NOT and variable.name in names(goal):
                others = goals[:at] + goals[at + 1 :]
                common = names(others) & names(goal) - {variable.name}
                if self._walk.ground(common) != common:  # The blockers would depend on the event.
                    return []
                events = self._range(variable, others, self._walk)
                return self._since(events, parts(goal)[0], walks[at]) if events else []
        return []

    def _range(self, variable: Var, goals: Goals, walk: Prefix) -> _Range | None:
        """The goals as a range, if its values do not depend on its bounds, and are many."""
        limits = [*filter(None, (_limit(goal, variable) for goal in goals))]
        sources = [goal for goal in goals if not _limit(goal, variable)]
        bounds, inputs = names([each.bound for each in limits]), walk.ground(names(sources))
        if not limits or walk.ground(bounds) != bounds or bounds & names(sources):
            return None
        if (names(sources) - inputs) & self._seen or self._own in self._catalogue.reach_of(sources):
            return None
        walks = walk._replace(rows=1.0, cost=0.0).over(sources, {variable.name})
        if any(after.hazards & HAZARDS for after in walks[1:]):
            return None
        # Without the limits, the goals after them run for values that they were spared.
        spared = walks[next(at for at, goal in enumerate(goals) if _limit(goal, variable))]
        work, values = walks[-1].cost - spared.cost, max(each.rows for each in walks)
        if work > _MOST_WORK_A_VALUE * values * max(walk.rows, 1.0):
            return None
        is_many = any(after.fanout >= _FEWEST_ROWS for after in walks[1:])
        is_bound = walks[-1].bindings.are_ground({variable.name})
        return _Range(variable, sources, limits) if is_many and is_bound else None

    def _kept(self, found: _Range) -> Term:
        """The goal that gives the cursor of the range's sorted values, as its last argument."""
        inputs, cursor = (
            variables(found.sources, self._walk.ground(names(found.sources))),
            fresh("Bag"),
        )
        stem, source = self._own[0], body_of(found.sources)
        if len(found.sources) > 1:
            source = self._catalogue.define(stem, [*inputs, found.variable], found.sources)
        steps = [Term("$collect", "answers", found.variable, source), Term("$sorted")]
        meaning = [Term("findall", found.variable, source, fresh()), Term("=", cursor, 0)]
        return self._catalogue.define(
            stem, [*inputs, cursor], meaning, [[*steps, Term("$keep_solutions", cursor)]]
        )

    def _some(self, found: _Range) -> Goals:
        apart = [each for each in found.limits if each.orders == _APART]
        others: list[Value] = [each.as_term() for each in found.limits if each.orders != _APART]
        if len(apart) > 1:
            return []
        sides = [
            [each._replace(orders=side).as_term()] for each in apart for side in (LESS, GREATER)
        ]
        bag = self._kept(found)
        return [
            bag,
            *any_of([[Term("$some", bag.args[-1], [*others, *side])] for side in sides or [[]]]),
        ]

    def _since(self, events: _Range, negated: Goals, walk: Prefix) -> Goals:
        """Events that no blocker follows: `\\+ (Blocker, Event < Blocker, Blocker < Now)`."""
        if len(negated) == 1 and self._may_unfold and is_view(negated[0], self._catalogue):
            negated = any_of(unfolded(negated[0], self._catalogue))
            negated = simplified_goals(negated, walk.bindings, set(), walk.costs.modes)
        links = [goal for goal in negated if events.variable.name in names(goal)]
        link = _limit(links[0], events.variable) if len(links) == 1 else None
        if (
            link is None
            or not isinstance(link.bound, Var)
            or not self._walk.bindings.is_free(link.bound)
        ):
            return []
        blockers = self._range(
            link.bound, [goal for goal in negated if goal is not links[0]], self._walk
        )
        limits = [link, *events.limits, *(blockers.limits if blockers else [])]
        if not blockers or any(
            each.orders & GREATER or each.compares != "numbers" for each in limits
        ):
            return []
        goals, args = [], list[Value]()
        for found in (events, blockers):
            goals.append(self._kept(found))
            args += [goals[-1].args[-1], [each.as_term() for each in found.limits]]
        return [*goals, Term("$since", *args, link.orders ^ _APART)]
