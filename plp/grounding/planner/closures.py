"""Transitive and symmetric rules, in linear form.

A predicate with a transitive rule is the closure of its other rules, its *steps*. So is one whose
linear rule has the step that its other rule has. A closure can be walked from whichever end is
bound, which takes one table (Naughton et al., 1989). With a symmetric rule, each step may also be
taken backwards.
"""

from typing import NamedTuple

from plp.grounding.clauses.plans import Fidelity, Mode
from plp.grounding.planner.modes import HAZARDS, IMPURE, Modes, at_head, is_ground
from plp.grounding.planner.rules import (
    DIFFERENCES,
    Goals,
    Rule,
    fresh,
    is_plain,
    key,
    names,
    rewritten,
    variant_key,
)
from plp.grounding.storage.kinds import ANY_GROUND, FREE
from plp.terms import Term, Value, compound


class _Composition(NamedTuple):
    """A rule that joins its head's two `ends` through a middle node, from the end `first` on.

    It may have guards that keep the nodes apart. A linear one has a `step`, with the head that this
    would have, and adds to the end that it `grows_at`.
    """

    ends: frozenset[int]
    first: int
    is_guarded: bool
    keeps_ends_apart: bool
    step: Rule | None
    grows_at: int


def as_closure(
    rules: list[Rule], mode: Mode, modes: Modes, fidelity: Fidelity, recurs_last: bool
) -> list[Rule]:
    """The rules in linear form, or the same list if they are no closure or gain nothing.

    With `recurs_last` it takes a step and then recurs, which suits a walk from many sources.
    """
    joins = [*filter(None, map(_join, rules))]
    swaps = [*filter(None, map(_swapped_ends, rules))]
    steps = [rule for rule in rules if not _join(rule) and not _swapped_ends(rule)]
    ends = {*swaps, *(join.ends for join in joins)}
    if len(ends) != 1 or not steps:
        return rules
    if any(join.is_guarded for join in joins) and fidelity > Fidelity.PROBABILITIES:
        return rules  # The guards rule out some cycles, whose choices are then not relevant.
    source, target = sorted(ends.pop(), key=lambda at: (not is_ground(mode[at]), at))
    linear = [join.step for join in joins if join.step]
    if linear and (swaps or {_key(rule) for rule in linear} != {_key(steps[0])} or steps[1:]):
        return rules
    if linear and len(linear) == len(joins):
        wanted = source if recurs_last else target
        if is_ground(mode[target]) or all(join.grows_at == wanted for join in joins):
            return rules

    head = compound(rules[0].head.name, tuple(fresh("XYZ"[min(at, 2)]) for at in range(len(mode))))
    start, end, middle = head.args[source], head.args[target], fresh("Z")
    step = _as_one_goal(head, steps, modes)
    ways = [step, rewritten(step, {str(start): end, str(end): start})] if swaps else [step]
    # Walking on from a bound source, the steps meet the values that they would have met anyway.
    is_same_walk = not swaps and is_ground(mode[source]) and {j.first for j in joins} == {source}
    calls = _modes_of_a_walk(mode, source, target) if joins else [mode]
    if not _are_relations(head, ways, calls, IMPURE if is_same_walk else HAZARDS, modes):
        return rules
    position = next(rule.position for rule in rules if rule not in steps)
    if not joins:
        return [Rule(head, [way], position) for way in ways]
    step = _as_one_goal(head, [Rule(head, [way]) for way in ways], modes)
    guards = [Term("\\==", start, end)] if all(join.keeps_ends_apart for join in joins) else []
    first, second = (step, head) if recurs_last and not guards else (head, step)
    body = [rewritten(first, {str(end): middle}), rewritten(second, {str(start): middle}), *guards]
    return [Rule(head, [step], steps[0].position), Rule(head, body, position)]


def _key(rule: Rule) -> object:
    return variant_key([rule.head, *rule.body])


def _as_one_goal(head: Term, rules: list[Rule], modes: Modes) -> Term:
    """A goal with the head's variables that holds where one of the rules does."""
    own, body, _ = rules[0]
    if len(rules) == len(body) == 1 and is_plain(own) and names(body) <= names(own):
        return rewritten(body[0], dict(zip(map(str, own.args), head.args, strict=True)))
    return compound(modes.catalogue.named(head.name, rules), head.args)


def _modes_of_a_walk(mode: Mode, source: int, target: int) -> list[Mode]:
    """The modes of a step from the first node or a later one, to the last or an earlier one."""
    return [
        tuple(
            start if at == source else end if at == target else own for at, own in enumerate(mode)
        )
        for start in (mode[source], ANY_GROUND)
        for end in (mode[target], FREE)
    ]


def _are_relations(head: Term, goals: Goals, calls: list[Mode], hazards: int, modes: Modes) -> bool:
    for mode in calls:
        for goal in goals:
            bindings = at_head(head, mode).entering([goal], names(head))
            if modes.run(goal, bindings) & hazards or not bindings.are_ground(names(head)):
                return False
    return True


def _calls_and_guards(rule: Rule) -> tuple[Goals, list[set[str]]]:
    """The goals before the differences that end the body, and the variables of each of those."""
    calls = rule.body.copy() if is_plain(rule.head) else []
    guards: list[set[str]] = []
    while calls and key(calls[-1]) in DIFFERENCES and is_plain(calls[-1]):
        guards.append(names(calls.pop()))
    return calls, guards


def _changed(call: Term, head: Term) -> list[int]:
    """Where a recursive call has another variable than the head."""
    if key(call) != key(head) or not is_plain(call):
        return []
    return [at for at, arg in enumerate(call.args) if arg != head.args[at]]


def _swapped_ends(rule: Rule) -> frozenset[int] | None:
    """The places of X and Y in `p(X,Y) :- p(Y,X)`."""
    calls, guards = _calls_and_guards(rule)
    ends = _changed(calls[0], rule.head) if len(calls) == 1 else []
    if len(ends) != 2 or names(calls) != names(rule.head):
        return None
    nodes = names([rule.head.args[at] for at in ends])
    return frozenset(ends) if all(guard == nodes for guard in guards) else None


def _join(rule: Rule) -> _Composition | None:
    """The shape of `p(X,Y) :- p(X,Z), p(Z,Y)`, in either order, or with a step for either call."""
    head, (calls, guards) = rule.head, _calls_and_guards(rule)
    middle = names(calls) - names(head)
    if len(calls) != 2 or len(middle) != 1:
        return None
    # The middle node stands in for one end in each goal.
    lacking = [[at for at, arg in enumerate(head.args) if str(arg) not in names(g)] for g in calls]
    if not all(len(each) == 1 for each in lacking) or lacking[0] == lacking[1]:
        return None
    (last,), (first,) = lacking
    own = [at for at, goal in enumerate(calls) if _changed(goal, head) == lacking[at]]
    nodes = names(head.args[first], head.args[last])
    if not own or not all(guard <= nodes | middle for guard in guards):
        return None
    step, grows_at = None, -1
    if len(own) == 1:
        stand_in: dict[str, Value] = {middle.pop(): head.args[lacking[1 - own[0]][0]]}
        step, grows_at = Rule(head, [rewritten(calls[1 - own[0]], stand_in)]), lacking[own[0]][0]
    return _Composition(
        frozenset([first, last]), first, bool(guards), nodes in guards, step, grows_at
    )
