"""Projecting variables away as soon as they are dead (Yannakakis, 1981).

The goals from a variable's first use to its last become a tabled predicate that lacks it. Proofs
that differ only there then merge into one atom, and what follows runs once. Independent parts of a
body become separate atoms, so a safe query gets a read-once lineage (Dalvi and Suciu, 2007).
"""

from collections.abc import Iterator
from math import prod
from operator import is_
from typing import NamedTuple

from plp.grounding.planner.costs import Prefix
from plp.grounding.planner.modes import number_kind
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
from plp.terms import Term, Value, compound

_LEAST_MERGING = 1.2
_FEW_ROWS = 6  # An atom for fewer only makes the lineage wider, as in the benchmark `adder`.
_ASSOCIATIVE = ("+", "*", "max", "min")


class _Conjunct(NamedTuple):
    goal: Term
    before: Prefix
    fanout: float


def projected(goals: Goals, walk: Prefix, live: set[str], stem: str) -> Goals:
    walks, catalogue = walk.over(goals, live), walk.costs.catalogue
    expands = [after.fanout > 1.0 for after in walks[1:]]
    is_heavy = [many or catalogue.is_uncertain([g]) for many, g in zip(expands, goals, strict=True)]
    # An uncertain list must stay with its readers, or it would be spelt out.
    gathering = [goal for goal in leaves(goals) if catalogue.gathered(goal) is not None]
    lists = names([goal.args[2] for goal in gathering if goal.name != "aggregate_all"])
    steps: list[_Conjunct] = []
    for at, goal in enumerate(goals):
        steps.append(_Conjunct(goal, walks[at], walks[at + 1].fanout))
        needed, first = live | names(goals[at + 1 :]), len(steps)
        while (first := _latest_start(steps, needed, first)) >= 0:
            earlier, run = [step.goal for step in steps[:first]], steps[first:]
            if not any(is_heavy[at + 1 :]) and _gains_little(steps, first, walk.ground(live)):
                break
            seen = needed | names(earlier)
            merged = _merged(run, walks[at + 1], seen, any(expands[at + 1 :]))
            if merged is not None and not merged[0] & lists:
                inside = [step.goal for step in run]
                call = catalogue.define(stem, variables(inside, merged[0]), inside)
                steps[first:] = [_Conjunct(call, run[0].before, merged[1])]
    result = [step.goal for step in steps]
    return goals if len(result) == len(goals) and all(map(is_, result, goals)) else result


def _latest_start(steps: list[_Conjunct], needed: set[str], below: int) -> int:
    """The last place below that where a dead variable of the last step is first used, or -1."""
    dead = names(steps[-1].goal) - needed
    dead -= steps[0].before.ground(dead)
    used = [names(step.goal) for step in steps]
    firsts = [next(at for at, own in enumerate(used) if name in own) for name in dead]
    return max((first for first in firsts if first < below), default=-1)


def _gains_little(steps: list[_Conjunct], first: int, inputs: set[str]) -> bool:
    """Whether a table for the last steps would have few rows, or repeat that of the whole body."""
    earlier, run = [step.goal for step in steps[:first]], steps[first:]
    if any(step.fanout >= _LEAST_MERGING for step in steps[:first]):
        return False
    if all(map(is_test, earlier)) or prod(max(step.fanout, 1.0) for step in run) < _FEW_ROWS:
        return True
    is_certain = not run[0].before.costs.catalogue.is_uncertain(earlier)
    return is_certain and inputs <= names([step.goal for step in run])


def _merged(
    run: list[_Conjunct], after: Prefix, seen: set[str], expands_later: bool
) -> tuple[set[str], float] | None:
    """The arguments and the rows of a predicate for a run of goals, if it would merge proofs."""
    before, own = run[0].before, names([step.goal for step in run])
    if all(is_test(goal) or before.costs.catalogue.is_pinned(key(goal)) for goal, *_ in run):
        return None
    inputs = before.ground(own)
    outputs = (own - inputs) & seen
    if not before.bindings.are_plain(own) or after.ground(outputs) != outputs:
        return None
    fanouts = [max(step.fanout, 1.0) for step in run]
    rows = min(prod(fanouts), after.size(outputs))
    # Paths through a grid merge long before their number shows it.
    may_merge = expands_later and sum(each > 1.0 for each in fanouts) > 1
    may_merge = may_merge and not (own == names(run[-1].goal) and _has_key(run[-1], outputs))
    return (inputs | outputs, rows) if may_merge or prod(fanouts) >= _LEAST_MERGING * rows else None


def _has_key(step: _Conjunct, among: set[str]) -> bool:
    """Whether the goal reads data in which one of these variables tells the rows apart."""
    stored = step.before.costs.catalogue.stored(key(step.goal))
    return stored is not None and any(
        str(arg) in among and _LEAST_MERGING * variety > stored.size
        for arg, variety in zip(step.goal.args, stored.varieties, strict=True)
    )


# Long sums


def with_running_totals(goals: Goals, walk: Prefix, live: set[str]) -> Goals:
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
            if len(varying) > 2:
                name = "+" if operation.name == "-" else operation.name
                totals, rest = _totals(name, arrivals, varying[1:-1])
                changed = [*goals[:at], _replaced(goal, operation, rest), *goals[at + 1 :]]
                for place, total in reversed(totals):
                    changed.insert(place, total)
                return with_running_totals(changed, walk, live)
    return goals


def _chains(goal: Term, before: Prefix) -> Iterator[Term]:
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
