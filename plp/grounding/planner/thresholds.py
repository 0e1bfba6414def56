"""Counts that stop at their threshold.

A total that is only compared with bounds up to k need not pass k + 1: min(min(a, K) + c, K) is
min(a + c, K) for any c from 0 up. So a recursion that only adds to its counters gets a copy in
which they saturate, with k + 1 states for each step in place of one for each possible count.
"""

from functools import reduce
from typing import NamedTuple

from plp.grounding.clauses.plans import Mode
from plp.grounding.planner.catalogue import Definition
from plp.grounding.planner.costs import Prefix
from plp.grounding.planner.modes import Bindings, Modes, at_head, is_ground, number_kind
from plp.grounding.planner.offsets import with_offset
from plp.grounding.planner.rules import (
    COMPARISONS,
    IF,
    NOT,
    Goals,
    Rule,
    control,
    fresh,
    key,
    leaves,
    names,
    parts,
)
from plp.grounding.planner.simplify import simplified
from plp.grounding.storage.kinds import ANY_GROUND, BIT, FREE, INTEGER
from plp.syntax.shapes import Indicator, operands, variable_names
from plp.terms import Term, Value, Var, compound

_GREATER_SIDE = {">": [0], ">=": [0], "=:=": [0, 1], "<": [1], "=<": [1], "=\\=": []}
_MOST_PREDICATES = 24


class Threshold(NamedTuple):
    """No total below `low` passes the later goals, and they cannot tell apart those above `top`."""

    low: "Value | None"
    top: "Value | None"


def window(total: Value, later: Goals, bindings: Bindings, live: set[str]) -> Threshold:
    """The window of a total that is about to be found, from the bounds that are known by then."""
    if not bindings.is_free(total):
        return Threshold(None, None) if bindings.kind(total) & ~INTEGER else Threshold(total, total)

    def bound(goal: Term) -> "Value | None":
        if key(goal) not in COMPARISONS or total not in goal.args:
            return None
        other = goal.args[goal.args[0] == total]
        return None if number_kind(other, bindings)[1] else other

    lows: list[Value | None] = []
    for goal in later:
        if bound(goal) is None:
            break
        lows += [bound(goal)] if goal.args.index(total) in _GREATER_SIDE[goal.name] else []
    bounds = [bound(goal) for goal in leaves(later) if str(total) in names(goal)]
    return Threshold(_greatest(lows), None if str(total) in live else _greatest(bounds))


def _greatest(values: "list[Value | None]") -> "Value | None":
    known = [value for value in values if value is not None]
    if not known or len(known) < len(values):
        return None
    return reduce(lambda one, other: Term("max", one, other), known)


class _NotCounting(Exception):
    """Some goal does more with a counter than add to it or pass it on."""


def with_saturated_counters(goals: Goals, walk: Prefix, live: set[str]) -> Goals:
    modes, catalogue = walk.costs.modes, walk.costs.catalogue
    for at, (goal, before) in enumerate(zip(goals, walk.over(goals, live), strict=False)):
        mode = before.bindings.mode(goal)
        for place in [place for place, kind in enumerate(mode) if kind == FREE]:
            top = window(goal.args[place], goals[at + 1 :], before.bindings, live).top
            if top is None or not any(map(catalogue.is_recursive, catalogue.reach_of([goal]))):
                continue
            if (
                not catalogue.is_uncertain([goal])
                or variable_names(goal).count(str(goal.args[place])) > 1
            ):
                continue
            cap = fresh("Cap")
            try:
                call = _Counters(modes).saturated(goal, mode, place, cap)
            except _NotCounting:
                continue
            limit = Term("is", cap, Term("+", Term("floor", top), 1))
            return [*goals[:at], limit, call, *goals[at + 1 :]]
    return goals


class _Counters:
    """Finds the arguments that a count flows through, and copies the predicates that have them."""

    def __init__(self, modes: Modes) -> None:
        self._modes, self._catalogue = modes, modes.catalogue
        self._places: dict[tuple[Indicator, Mode], set[int]] = {}
        self._names: dict[tuple[Indicator, Mode], str] = {}
        self._cap = fresh("Cap")

    def saturated(self, goal: Term, mode: Mode, place: int, cap: Var) -> Term:
        """A call in which the output at the place goes no higher than the cap."""
        first, copies = (key(goal), _widened(mode)), dict[tuple[Indicator, Mode], list[Rule]]()
        self._places[first] = {place}
        known: dict[tuple[Indicator, Mode], set[int]] = {}
        while known != self._places:
            known = {call: places.copy() for call, places in self._places.items()}
            copies = {call: self._copies(call) for call in known}
        if sum(mode[at] == FREE for at in self._places[first]) > 1:
            raise _NotCounting
        for call, rules in copies.items():
            self._catalogue.definitions[self._name(call), len(call[1]) + 1].rules = rules
        return compound(self._name(first), (*goal.args, cap), goal.offset)

    def _name(self, call: tuple[Indicator, Mode]) -> str:
        if call not in self._names:
            self._names[call] = self._catalogue.declare(call[0][0], call[0][1] + 1, Definition())
        return self._names[call]

    def _copies(self, call: tuple[Indicator, Mode]) -> list[Rule]:
        indicator, mode = call
        written = self._catalogue.rules(indicator)
        if (
            not written
            or self._catalogue.is_final(indicator)
            or len(self._places) > _MOST_PREDICATES
        ):
            raise _NotCounting
        rules, simple = (
            [],
            [*filter(None, (simplified(each, mode, self._modes) for each in written))],
        )
        for rule in (
            simple
            if indicator in self._catalogue.definitions
            else with_offset(simple, mode, self._modes)
        ):
            args, places = rule.head.args, self._places[call]
            counters, size = names([args[at] for at in places]), -1
            while size < len(counters):
                size = len(counters)
                body = self._body(rule.body, at_head(rule.head, mode), counters)
            places |= {at for at, arg in enumerate(args) if names(arg) & counters}
            inputs = [args[at] for at in places if mode[at] != FREE]
            if len(names(inputs)) < len(inputs) or not all(_is_count(args[at]) for at in places):
                raise _NotCounting
            if any(mode[at] != FREE and mode[at] & ~INTEGER for at in places):
                raise _NotCounting
            rules.append(Rule(compound(self._name(call), (*args, self._cap)), body, rule.position))
        if not rules:
            raise _NotCounting
        return rules

    def _body(self, goals: Goals, bindings: Bindings, counters: set[str]) -> Goals:
        """The goals with their sums capped. The `counters` grow by the variables that feed them."""
        result = []
        for goal in goals:
            result.append(self._goal(goal, bindings, counters) if names(goal) & counters else goal)
            self._modes.run(goal, bindings)
        return result

    def _goal(self, goal: Term, bindings: Bindings, counters: set[str]) -> Term:
        if inside := parts(goal):
            points = [bindings.copy() for _ in inside]
            if key(goal) in (NOT, IF) and names(inside[0]) & counters:
                raise _NotCounting
            if key(goal) == IF:
                self._modes.run_all(inside[0], points[1], set())
            return control(key(goal), *map(self._body, inside, points, [counters] * 3))
        if key(goal) == ("=", 2) and all(map(_is_count, goal.args)):
            if any(map(bindings.is_free, goal.args)):
                counters |= names(goal)
                return goal
        if key(goal) == ("is", 2) and bindings.is_free(goal.args[0]):
            total, terms = goal.args[0], operands(goal.args[1], "+")
            added = [term for term in terms if not _is_increment(term, bindings, counters)]
            if len(added) < 2 and all(map(_is_count, added)):
                if number_kind(goal.args[1], bindings) == (INTEGER, 0):
                    counters |= names(total, added)
                    return compound(
                        "is", (total, Term("min", goal.args[1], self._cap)), goal.offset
                    )
        mode = _widened(bindings.mode(goal))
        places = self._places.setdefault((key(goal), mode), set())
        places |= {at for at, arg in enumerate(goal.args) if names(arg) & counters}
        if not all(_is_count(goal.args[at]) for at in places):
            raise _NotCounting
        counters |= names([goal.args[at] for at in places])
        return compound(self._name((key(goal), mode)), (*goal.args, self._cap), goal.offset)


def _widened(mode: Mode) -> Mode:
    """Only integers matter here, so one copy serves for all other ground terms."""
    wide = [ANY_GROUND if is_ground(kind) else kind for kind in mode]
    return tuple(
        other if kind & ~INTEGER else INTEGER for kind, other in zip(mode, wide, strict=True)
    )


def _is_count(value: Value) -> bool:
    return isinstance(value, (Var, int))


def _is_increment(term: Value, bindings: Bindings, counters: set[str]) -> bool:
    """Whether it is sure to be 0 or more, and is no counter itself."""
    return (
        term >= 0
        if isinstance(term, int)
        else bindings.kind(term) == BIT and str(term) not in counters
    )
