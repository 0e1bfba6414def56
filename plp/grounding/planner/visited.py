"""Lists of visited nodes, which Prolog needs on a cycle and tables do not.

With such a list each simple path is a call of its own. But a walk leads just where a simple path
does, so the list may stay as it was given. It then only bars the nodes that the caller put on it.
"""

from typing import NamedTuple

from plp.grounding.clauses.plans import Mode
from plp.grounding.planner.catalogue import Catalogue
from plp.grounding.planner.modes import IMPURE, Modes, is_ground
from plp.grounding.planner.rules import (
    NOT,
    Rule,
    control,
    is_plain,
    key,
    names,
    variant_key,
    with_argument,
)
from plp.syntax.shapes import shaped, variable_names
from plp.terms import CONS, Term, Var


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
    members = [name for name in ("member", "memberchk") if catalogue.is_given((name, 2))]
    checks = [[control(NOT, [Term(name, following, visited)])] for name in members]
    if [goal for goal in step if names(visited) & names(goal)] not in checks:
        return None
    shape = variant_key([node, following, visited, [*step]])
    return _Move(moved[0], cell.args[0] == following, shape) if isinstance(following, Var) else None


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
