"""Projecting variables away as soon as they are dead (Yannakakis, 1981).

The goals from a variable's first use to its last become a tabled predicate that lacks it. Proofs
that differ only there then merge into one atom, and what follows runs once. Independent parts of a
body become separate atoms, so a safe query gets a read-once lineage (Dalvi and Suciu, 2007).
"""

from collections.abc import Iterator
from math import prod
from typing import NamedTuple

from plp.grounding.planner.costs import Walk
from plp.grounding.planner.modes import HAZARDS, number_kind
from plp.grounding.planner.rules import (
    COMPARISONS,
    Goals,
    fresh,
    is_test,
    key,
    leaves,
    names,
    variables,
)
from plp.grounding.storage.kinds import INTEGER
from plp.terms import Term, Value, Var, compound

_LEAST_MERGING = 1.2
_ASSOCIATIVE = ("+", "*", "max", "min")


class _Step(NamedTuple):
    goal: Term
    before: Walk
    fanout: float


def projected(goals: Goals, walk: Walk, live: set[str], stem: str) -> Goals:
    start = walk = walk.entering(goals, live)
    catalogue, steps = walk.costs.catalogue, list[_Step]()
    expands = [after.fanout > 1.0 for after in walk.over(goals, live)[1:]]
    is_heavy = [
        many or catalogue.is_uncertain([goal]) for many, goal in zip(expands, goals, strict=True)
    ]
    # An uncertain list must stay with its readers, or it would be spelt out.
    gathering = [goal for goal in leaves(goals) if catalogue.gathered(goal) is not None]
    lists = names([goal.args[2] for goal in gathering if goal.name != "aggregate_all"])
    for at, goal in enumerate(goals):
        before, walk = walk, walk.after(goal)
        steps.append(_Step(goal, before, walk.fanout))
        needed = live | names(goals[at + 1 :])
        for first in _starts(steps, needed, start):
            inside, entry = [step.goal for step in steps[first:]], steps[first].before
            earlier = [step.goal for step in steps[:first]]
            if all(map(is_test, earlier)) and not any(is_heavy[at + 1 :]):
                continue
            if all(is_test(each) or catalogue.is_pinned(key(each)) for each in inside):
                continue
            inputs = entry.ground(names(inside))
            outputs = (names(inside) - inputs) & (needed | names(earlier))
            if (inputs | outputs) & lists or walk.ground(outputs) != outputs:
                continue
            if not all(entry.bindings.is_free(Var(name)) for name in names(inside) - inputs):
                continue
            fanouts = [max(step.fanout, 1.0) for step in steps[first:]]
            rows = min(prod(fanouts), walk.size(outputs))
            # Paths through a grid merge long before their number shows it.
            may_merge = sum(each > 1.0 for each in fanouts) > 1 and any(expands[at + 1 :])
            if prod(fanouts) >= _LEAST_MERGING * rows or may_merge:
                call = catalogue.define(stem, variables(inside, inputs | outputs), inside)
                steps[first:] = [_Step(call, entry, rows)]
    return goals if len(steps) == len(goals) and _is_same(steps, goals) else [s.goal for s in steps]


def _is_same(steps: list[_Step], goals: Goals) -> bool:
    return all(step.goal is goal for step, goal in zip(steps, goals, strict=True))


def _starts(steps: list[_Step], needed: set[str], start: Walk) -> list[int]:
    """Where each variable that has just died was first used, the latest first."""
    dead = names(steps[-1].goal) - needed
    dead -= start.ground(dead)
    used = [names(step.goal) for step in steps]
    firsts = {next(at for at, own in enumerate(used) if name in own) for name in dead}
    return sorted(firsts, reverse=True)


# Long sums


def with_running_totals(goals: Goals, walk: Walk, live: set[str]) -> Goals:
    """Add up a long sum of integers as its terms arrive, so that each can be projected away."""
    walks = walk.over(goals, live)
    for at, goal in enumerate(goals):
        if key(goal) != ("is", 2) and key(goal) not in COMPARISONS:
            continue
        for operation in _chains(goal, walks[at]):
            arrivals: dict[int, list[Value]] = {}
            for term in _terms(operation):
                own = names(term)
                arrival = next(n for n, each in enumerate(walks) if each.ground(own) == own)
                arrivals.setdefault(arrival, []).append(term)
            varying = [n for n in sorted(arrivals) if n and walks[n].rows > walks[0].rows]
            if len(varying) > 2 and not any(
                each.hazards & HAZARDS for each in walks[at + 1 : at + 2]
            ):
                name = "+" if operation.name == "-" else operation.name
                totals, rest = _totals(name, arrivals, varying[1:-1])
                changed = [*goals[:at], _replaced(goal, operation, rest), *goals[at + 1 :]]
                for place, total in reversed(totals):
                    changed.insert(place, total)
                return with_running_totals(changed, walk, live)
    return goals


def _chains(goal: Term, before: Walk) -> Iterator[Term]:
    """The largest parts of the goal's expressions that combine integers by one operation."""
    pending = list(goal.args)
    while pending:
        part = pending.pop()
        if isinstance(part, Term):
            is_associative = len(part.args) == 2 and part.name in (*_ASSOCIATIVE, "-")
            if is_associative and number_kind(part, before.bindings) == (INTEGER, 0):
                yield part
                pending += _terms(part, signed=False)
            else:
                pending += part.args


def _terms(operation: Term, signed: bool = True) -> list[Value]:
    """The operands of a chain. Those that are subtracted are negated."""
    chained = ("+", "-") if operation.name in ("+", "-") else (operation.name,)
    terms, pending = list[Value](), list[tuple[Value, bool]]([(operation, False)])
    while pending:
        part, is_negated = pending.pop()
        if isinstance(part, Term) and len(part.args) == 2 and part.name in chained:
            pending += [
                (part.args[1], is_negated != (part.name == "-")),
                (part.args[0], is_negated),
            ]
        else:
            terms.append(Term("-", part) if is_negated and signed else part)
    return terms


def _totals(
    name: str, arrivals: dict[int, list[Value]], places: list[int]
) -> tuple[list[tuple[int, Term]], Value]:
    """A goal for the total so far at each of the places, and the expression that is left."""
    totals: list[tuple[int, Term]] = []
    total: Value | None = None
    for arrival in sorted(arrivals):
        for term in arrivals[arrival]:
            total = term if total is None else Term(name, total, term)
        assert total is not None
        if arrival in places:
            totals.append((arrival, Term("is", fresh("Total"), total)))
            total = totals[-1][1].args[0]
    assert total is not None
    return totals, total


def _replaced(whole: Term, old: Term, new: Value) -> Term:
    args = [
        new if arg is old else _replaced(arg, old, new) if isinstance(arg, Term) else arg
        for arg in whole.args
    ]
    return compound(whole.name, tuple(args), whole.offset)
