"""Lists of visited nodes, which Prolog needs on a cycle and tables do not.

With such a list each simple path is a call of its own. But a walk leads just where a simple path
does, so the list may stay as it was given. It then only bars the nodes that the caller put on it.
"""

from itertools import permutations
from typing import NamedTuple

from plp.grounding.clauses.plans import Mode
from plp.grounding.planner.catalogue import Catalogue
from plp.grounding.planner.modes import IMPURE, Modes, is_ground
from plp.grounding.planner.rules import (
    DIFFERENCES,
    NOT,
    Rule,
    is_plain,
    key,
    leaves,
    list_parts,
    names,
    parts,
    variant_key,
    with_argument,
)
from plp.syntax.shapes import Indicator, shaped, variable_names
from plp.terms import CONS, Term, Value, Var, prepend


class _Move(NamedTuple):
    """`p(X,V) :- Step, \\+ member(Z,V), p(Z,[Z|V])`, or the same that adds X to the list."""

    node_place: int
    adds_the_next: bool
    step: object


def without_visited(rules: list[Rule], mode: Mode, modes: Modes) -> list[Rule]:
    own, catalogue = key(rules[0].head), modes.catalogue
    recursive = [rule for rule in rules if own in catalogue.reach_of(rule.body)]
    for place in [at for at, kind in enumerate(mode) if is_ground(kind)] if recursive else []:
        moves = [*filter(None, (_move(rule, place, mode, catalogue) for rule in recursive))]
        if len(moves) < len(recursive) or len({move[:2] for move in moves}) > 1:
            continue
        is_over = all(_is_exit(rule, place, moves) for rule in rules if rule not in recursive)
        if is_over and not modes.summary(own, mode).hazards & IMPURE:
            return [_not_adding(rule, place) if rule in recursive else rule for rule in rules]
    return rules


def _move(rule: Rule, place: int, mode: Mode, catalogue: Catalogue) -> _Move | None:
    head, (*step, call) = rule.head, rule.body
    cell = shaped(call.args[place], CONS, 2) if key(call) == key(head) else None
    if cell is None or not is_plain(head) or key(head) in catalogue.reach_of(step):
        return None
    moved = [at for at, arg in enumerate(call.args) if at != place and arg != head.args[at]]
    if len(moved) != 1:
        return None
    node, following, visited = head.args[moved[0]], call.args[moved[0]], head.args[place]
    outputs = names([arg for arg, kind in zip(head.args, mode, strict=True) if not is_ground(kind)])
    if cell.args not in ((node, visited), (following, visited)) or outputs & names(step, node):
        return None
    checks = [goal for goal in step if names(visited) & names(goal)]
    if len(checks) != 1 or _absence(checks[0], catalogue) != (following, visited):
        return None
    shape = variant_key([node, following, visited, [*step]])
    return _Move(moved[0], cell.args[0] == following, shape) if isinstance(following, Var) else None


def _absence(goal: Term, catalogue: Catalogue) -> tuple[Value, ...]:
    """The item and the list, if the goal holds just where the one is not in the other."""
    is_negated = key(goal) == NOT and len(parts(goal)[0]) == 1
    test = parts(goal)[0][0] if is_negated else goal
    if test.name in ("member", "memberchk") and catalogue.is_given(key(test)):
        return test.args if is_negated else ()
    return test.args if _scans(key(test), is_negated, catalogue) else ()


def _scans(indicator: Indicator, to_find: bool, catalogue: Catalogue) -> bool:
    """Whether it walks a list to find an item, or else past different items to its end."""
    item, first, rest, name = Var("Item"), Var("First"), Var("Rest"), indicator[0]
    end = Term(name, item, prepend([item], rest) if to_find else [])
    head, call = Term(name, item, prepend([first], rest)), Term(name, item, rest)
    guards = [
        [Term(test, *pair)] for test, _ in DIFFERENCES for pair in permutations([item, first])
    ]
    own = {variant_key([rule.head, *rule.body]) for rule in catalogue.rules(indicator) or []}
    return any(
        own == {variant_key([end]), variant_key([head, *guard, call])}
        for guard in ([[], *guards] if to_find else guards)
    )


def _is_exit(rule: Rule, place: int, moves: list[_Move]) -> bool:
    """Whether the rule ignores the list, or is one more move, whose node is the answer."""
    head, visited = rule.head, rule.head.args[place]
    if isinstance(visited, Var) and variable_names([head, *rule.body]).count(visited.name) == 1:
        return True
    if len(head.args) != 3 or not is_plain(head) or len(moves) > 1 or not moves[0].adds_the_next:
        return False
    node = head.args[moves[0].node_place]
    (answer,) = (arg for arg in head.args if arg not in (node, visited))
    return variant_key([node, answer, visited, [*rule.body]]) == moves[0].step


def _not_adding(rule: Rule, place: int) -> Rule:
    *step, call = rule.body
    return rule._replace(body=[*step, with_argument(call, place, rule.head.args[place])])


def gathers_a_list(rule: Rule, mode: Mode, catalogue: Catalogue) -> bool:
    """Whether the rule makes choices, and then recurs with more items on a list that it got."""
    for call in leaves(rule.body):
        if key(call) == key(rule.head):
            for given, passed, kind in zip(rule.head.args, call.args, mode, strict=True):
                items, end = list_parts(passed)
                if items and end == given and is_ground(kind):
                    return catalogue.is_uncertain([goal for goal in rule.body if goal is not call])
    return False
