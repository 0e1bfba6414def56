"""Rules that only say "and so on": symmetry, transitivity, and a list of visited nodes.

A predicate with a transitive rule is the closure of its other rules, its *steps*. That has a linear
form, which walks from whichever end is bound and so needs one table (Naughton et al., 1989). With
a symmetric rule, each step may also be taken backwards.
"""

from typing import NamedTuple

from plp.grounding.clauses.plans import Fidelity, Mode
from plp.grounding.planner.modes import HAZARDS, IMPURE, Modes, at_head, is_ground
from plp.grounding.planner.rules import (
    NOT,
    Goals,
    Rule,
    fresh,
    key,
    names,
    parts,
    rewritten,
    top_of,
    variant_key,
)
from plp.grounding.storage.kinds import ANY_GROUND, FREE
from plp.syntax.shapes import shaped, variable_names
from plp.terms import CONS, Term, Value, Var, compound

_DIFFERENT = (("\\=", 2), ("\\==", 2))


class _Shape(NamedTuple):
    """How a rule joins its head's two `ends`. It is *guarded* if it keeps some nodes apart."""

    ends: tuple[int, int]
    is_symmetric: bool = False
    is_guarded: bool = False
    keeps_ends_apart: bool = False
    # Of a linear rule: the goal that is its step, and the end that it adds to.
    step: Term | None = None
    grows_at: int = -1


def as_closure(
    rules: list[Rule], mode: Mode, modes: Modes, fidelity: Fidelity, recurs_last: bool
) -> list[Rule]:
    """The rules in linear form, or the same list if they are no closure or gain nothing.

    With `recurs_last` it takes a step and then recurs, which suits a walk from many sources.
    """
    shapes = [_shape(rule) for rule in rules]
    found = [shape for shape in shapes if shape is not None]
    steps = [rule for rule, shape in zip(rules, shapes, strict=True) if shape is None]
    if not found or not steps or len({shape.ends for shape in found}) > 1:
        return rules
    if any(shape.is_guarded for shape in found) and fidelity > Fidelity.PROBABILITIES:
        return rules  # The guards rule out some cycles, whose choices are then not relevant.
    source, target = found[0].ends
    if is_ground(mode[target]) and not is_ground(mode[source]):
        source, target = target, source
    joins = [shape for shape in found if not shape.is_symmetric]
    is_symmetric = len(joins) < len(found)
    if linear := [shape for shape in joins if shape.step is not None]:
        if is_symmetric or not all(_is_only_step(shape, rules, steps) for shape in linear):
            return rules
        walks_already = all(
            shape.grows_at == (source if recurs_last else target) for shape in joins
        )
        if len(linear) == len(joins) and (walks_already or is_ground(mode[target])):
            return rules

    catalogue, name = modes.catalogue, rules[0].head.name
    head = compound(name, tuple(fresh("XYZ"[min(at, 2)]) for at in range(len(mode))))
    step = compound(catalogue.named(name, steps), head.args)
    if len(steps) == 1 and len(steps[0].body) == 1 and _is_plain(steps[0].head):
        if names(steps[0].body) <= names(steps[0].head):
            step = rewritten(
                steps[0].body[0], dict(zip(map(str, steps[0].head.args), head.args, strict=True))
            )
    swapped: dict[str, Value] = {
        str(head.args[source]): head.args[target],
        str(head.args[target]): head.args[source],
    }
    ways = [step, rewritten(step, swapped)] if is_symmetric else [step]
    onward = tuple(ANY_GROUND if at == source else kind for at, kind in enumerate(mode))
    unbound = tuple(FREE if at == target else kind for at, kind in enumerate(mode))
    calls = [mode, unbound, onward, (*onward[:target], FREE, *onward[target + 1 :])]
    # Walking on from a bound source, the steps meet the values that they would have met anyway.
    is_same_walk = not is_symmetric and is_ground(mode[source]) and source == found[0].ends[0]
    for call in calls if joins else [mode]:
        bindings = at_head(head, call)
        for way in ways:
            after = bindings.entering([way], names(head))
            hazards = modes.run(way, after) & (IMPURE if is_same_walk else HAZARDS)
            if hazards or not after.are_ground(names(head)):
                return rules
    position = next(rule.position for rule, shape in zip(rules, shapes, strict=True) if shape)
    if not joins:
        return [Rule(head, [way], position) for way in ways]
    if is_symmetric:
        step = compound(catalogue.named(name, [Rule(head, [way]) for way in ways]), head.args)
    middle = fresh("Z")
    body = [
        rewritten(head, {str(head.args[target]): middle}),
        rewritten(step, {str(head.args[source]): middle}),
    ]
    if recurs_last and not all(shape.keeps_ends_apart for shape in joins):
        body = [
            rewritten(step, {str(head.args[target]): middle}),
            rewritten(head, {str(head.args[source]): middle}),
        ]
    elif all(shape.keeps_ends_apart for shape in joins):
        body.append(Term("\\==", head.args[source], head.args[target]))
    return [Rule(head, [step], steps[0].position), Rule(head, body, position)]


def _is_plain(head: Term) -> bool:
    return all(isinstance(arg, Var) for arg in head.args) and len(names(head)) == len(head.args)


def _shape(rule: Rule) -> _Shape | None:
    """The shape of `p(X,Y) :- p(Y,X)`, or of `p(X,Y) :- p(X,Z), p(Z,Y)` with a step for either."""
    head, body = rule.head, rule.body
    count = next((at for at, goal in enumerate(body) if key(goal) in _DIFFERENT), len(body))
    calls, guards = body[:count], body[count:]
    if not _is_plain(head) or not all(
        key(goal) in _DIFFERENT and _is_plain(goal) for goal in guards
    ):
        return None
    own = [goal for goal in calls if key(goal) == key(head) and _is_plain(goal)]
    if not own or len(calls) > 2:
        return None
    changed = [[at for at, arg in enumerate(goal.args) if arg != head.args[at]] for goal in own]
    if len(calls) == 1:
        if len(changed[0]) != 2 or names(own) != names(head):
            return None
        ends = (changed[0][0], changed[0][1])
        is_void = names(guards) <= names([head.args[at] for at in ends])
        return _Shape(ends, is_symmetric=True) if is_void else None
    middle = names(calls) - names(head)
    if len(middle) != 1 or any(
        len(each) != 1 or not middle <= names(goal) for each, goal in zip(changed, own, strict=True)
    ):
        return None
    step = next((goal for goal in calls if not any(goal is each for each in own)), None)
    if step is None:
        (one,), (other,) = changed
    else:
        # The step has the end that the call lacks, and not the one that stays.
        (one,), absent = (
            changed[0],
            [at for at, arg in enumerate(head.args) if str(arg) not in names(step)],
        )
        if len(absent) != 1:
            return None
        other = absent[0]
        step = rewritten(step, {middle.copy().pop(): head.args[other]})
    nodes = names(head.args[one], head.args[other])
    if one == other or not names(guards) <= nodes | middle:
        return None
    apart = any(names(guard) == nodes for guard in guards)
    step = step and Term(":-", head, step)
    return _Shape(
        (min(one, other), max(one, other)), False, bool(guards), apart, step, one if step else -1
    )


def _is_only_step(shape: _Shape, rules: list[Rule], steps: list[Rule]) -> bool:
    """Whether a linear rule's step is what the predicate's only other rule has."""
    if len(steps) != 1 or len(steps[0].body) != 1 or shape.step is None:
        return False
    return variant_key([Term(":-", steps[0].head, steps[0].body[0])]) == variant_key([shape.step])


# Visited nodes


def without_visited(rules: list[Rule], mode: Mode, modes: Modes) -> list[Rule]:
    """Stop adding to a list of visited nodes: a walk exists just where a simple path does."""
    own = key(rules[0].head)
    recursive = [rule for rule in rules if own in modes.catalogue.reach_of(rule.body)]
    for place in [at for at, kind in enumerate(mode) if is_ground(kind)] if recursive else []:
        if modes.summary(own, mode).hazards & IMPURE:
            break
        walks = [_walk(rule, place, mode, modes) for rule in recursive]
        if None in walks or len({walk and walk[:2] for walk in walks}) > 1:
            continue
        steps = {walk[2] for walk in walks if walk and walk[1]} if len(walks) == 1 else set()
        if all(_is_exit(rule, place, steps) for rule in rules if rule not in recursive):
            return [_not_adding(rule, place) if rule in recursive else rule for rule in rules]
    return rules


def _walk(rule: Rule, place: int, mode: Mode, modes: Modes) -> tuple[int, bool, object] | None:
    """For `p(X,V) :- Step, \\+ member(Z,V), p(Z,[Z|V])`: the node's place, whether it is `Z` that is
    added and not `X`, and the step.
    """
    head, (*step, call) = rule.head, rule.body
    visited, catalogue = head.args[place], modes.catalogue
    cell = shaped(call.args[place], CONS, 2) if key(call) == key(head) else None
    moved = [
        at for at, arg in enumerate(call.args) if cell and at != place and arg != head.args[at]
    ]
    if cell is None or len(moved) != 1 or not _is_plain(head) or cell.args[1] != visited:
        return None
    node, following = head.args[moved[0]], call.args[moved[0]]
    tests = [goal for goal in step if str(visited) in names(goal)]
    outputs = names([arg for arg, kind in zip(head.args, mode, strict=True) if not is_ground(kind)])
    if cell.args[0] not in (node, following) or len(tests) != 1 or outputs & names(step, node):
        return None
    inside = parts(tests[0])[0] if key(tests[0]) == NOT else []
    if (
        len(inside) != 1
        or inside[0].args != (following, visited)
        or names(visited) & names(following)
    ):
        return None
    if inside[0].name not in ("member", "memberchk") or not catalogue.is_given(key(inside[0])):
        return None
    if key(head) in catalogue.reach_of(step):
        return None
    return moved[0], cell.args[0] == following, variant_key([node, following, visited, [*step]])


def _is_exit(rule: Rule, place: int, steps: set[object]) -> bool:
    """Whether the rule ignores the list, or is one more step to a node that is not on it."""
    head, visited = rule.head, rule.head.args[place]
    if isinstance(visited, Var) and variable_names([head, *rule.body]).count(visited.name) == 1:
        return True
    nodes = [arg for at, arg in enumerate(head.args) if at != place]
    keys = {variant_key([*ends, visited, [*rule.body]]) for ends in (nodes, nodes[::-1])}
    return len(nodes) == 2 and _is_plain(head) and bool(keys & steps)


def _not_adding(rule: Rule, place: int) -> Rule:
    *step, call = rule.body
    args = (*call.args[:place], top_of(call.args[place])[1][1], *call.args[place + 1 :])
    return rule._replace(body=[*step, compound(call.name, args, call.offset)])
