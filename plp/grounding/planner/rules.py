"""Clauses as the planner holds them: a head, and a list of goals without cuts or labels.

Every variable has a name. The only control constructs are `\\+ A`, `(A ; B)` and
`'$if'(If, Then, Else)`.
"""

from collections import Counter
from collections.abc import Iterable
from itertools import count
from typing import Any, NamedTuple, TypeAlias

from plp.grounding.clauses.code import NOWHERE
from plp.syntax.shapes import (
    Indicator,
    as_goal,
    conjunction,
    operands,
    shaped,
    substituted,
    variable_names,
)
from plp.terms import CONS, Term, Value, Var, compound, flatten

Goals: TypeAlias = list[Term]

NOT, EITHER, IF = ("\\+", 1), (";", 2), ("$if", 3)
CONTROL = (NOT, EITHER, IF)
FAIL = Term("fail")

_numbers = count(1)


class Rule(NamedTuple):
    """`position` is that of the user's clause that it comes from."""

    head: Term
    body: Goals
    position: int = NOWHERE


def key(goal: Term) -> Indicator:
    return goal.name, len(goal.args)


def names(*values: Any) -> set[str]:
    """The variables of some values, or lists of them."""
    return set(variable_names(list(values)))


def variables(goals: Iterable[Value], among: set[str] | None = None) -> list[Value]:
    """Each variable once, in the order of their first occurrences."""
    found = dict.fromkeys(variable_names(list(goals)))
    return [Var(name) for name in found if among is None or name in among]


def fresh(like: str = "V") -> Var:
    return Var(f"{like.partition('$')[0] or 'V'}${next(_numbers)}")


def rewritten(goal: Term, binding: dict[str, Value]) -> Term:
    result = substituted(goal, binding)
    assert isinstance(result, Term)
    return result


def with_argument(goal: Term, place: int, value: Value) -> Term:
    return compound(goal.name, (*goal.args[:place], value, *goal.args[place + 1 :]), goal.offset)


def is_plain(goal: Term) -> bool:
    """Whether its arguments are distinct variables."""
    return all(isinstance(arg, Var) for arg in goal.args) and len(names(goal)) == len(goal.args)


def renamed_apart(rule: Rule) -> Rule:
    binding: dict[str, Value] = {name: fresh(name) for name in names(rule.head, rule.body)}
    body = [rewritten(goal, binding) for goal in rule.body]
    return Rule(rewritten(rule.head, binding), body, rule.position)


def variant_key(values: list[Value]) -> tuple[object, ...]:
    """What is the same for values that differ only in the names of their variables."""
    numbers: dict[str, int] = {}
    return tuple(
        (Var, numbers.setdefault(part.name, len(numbers))) if isinstance(part, Var) else part
        for part in flatten(values)
    )


def equations(left: Iterable[Value], right: Iterable[Value]) -> Goals:
    return [Term("=", one, other) for one, other in zip(left, right, strict=True)]


def top_of(value: Value) -> tuple[object, tuple[Value, ...]]:
    """What two values that are not variables must agree on to unify, and their arguments."""
    if isinstance(value, list):
        return ((CONS, 2), (value[0], value[1:])) if value else (("[]", 0), ())
    goal = as_goal(value)
    return (key(goal), goal.args) if goal else (flatten(value), ())


def list_parts(value: Value) -> tuple[list[Value], Value]:
    """The first items of a list, and what follows them."""
    items: list[Value] = []
    while cell := shaped(value, CONS, 2):
        items.append(cell.args[0])
        value = cell.args[1]
    return (items + value, []) if isinstance(value, list) else (items, value)


# Control constructs


def goals_of(body: Value) -> Goals:
    goals = [as_goal(goal) or Term("call", goal) for goal in operands(body, ",")]
    return [goal for goal in goals if key(goal) != ("true", 0)]


def body_of(goals: Goals) -> Value:
    return conjunction([*goals]) if goals else "true"


def parts(goal: Term) -> list[Goals]:
    """The bodies that a control construct has inside it."""
    return [goals_of(arg) for arg in goal.args] if key(goal) in CONTROL else []


def control(construct: Indicator, *bodies: Goals) -> Term:
    return compound(construct[0], tuple(map(body_of, bodies)))


def any_of(bodies: list[Goals]) -> Goals:
    whole = bodies[-1] if bodies else [FAIL]
    for body in bodies[-2::-1]:
        whole = [control(EITHER, body, whole)]
    return whole


def branches(goal: Term) -> list[Goals]:
    """The ways through a disjunction or an if-then-else."""
    if key(goal) == EITHER:
        return parts(goal)
    condition, then, otherwise = parts(goal)
    first = condition if all(map(is_test, condition)) else [control(IF, condition, [], [FAIL])]
    return [first + then, [control(NOT, condition), *otherwise]]


def splits(goal: Term) -> bool:
    """Whether `branches` makes the goal simpler."""
    return key(goal) == EITHER or (key(goal) == IF and parts(goal)[1:] != [[], [FAIL]])


def leaves(goals: Goals) -> Goals:
    """The goals, with each control construct replaced by the goals inside it."""
    found: Goals = []
    for goal in goals:
        found += [each for part in parts(goal) for each in leaves(part)] if parts(goal) else [goal]
    return found


COMPARISONS = {(name, 2) for name in ("<", ">", "=<", ">=", "=:=", "=\\=")}
DIFFERENCES = {("\\=", 2), ("\\==", 2)}
TERM_TESTS = DIFFERENCES | {(name, 2) for name in ("==", "@<", "@>", "@=<", "@>=")}
_TYPES = "var nonvar atom atomic number integer float compound callable ground is_list"
TERM_TESTS |= {(name, 1) for name in _TYPES.split()}
_TESTS = COMPARISONS | TERM_TESTS | {("=", 2), ("is", 2), ("fail", 0), ("false", 0)}


def is_test(goal: Term) -> bool:
    """Whether it is a builtin that is cheap and certain, and has at most one solution."""
    return key(goal) in _TESTS


# Back to clauses


def clause_of(rule: Rule) -> Term:
    """The rule in the language, with plain names for its variables and `_` for those used once."""
    whole = compound(":-", (rule.head, _written(rule.body)), rule.position - 1)
    occurrences, taken = Counter(variable_names(whole)), set[str]()
    binding: dict[str, Value] = {}
    for name, times in occurrences.items():
        stem = name.partition("$")[0].strip("_") or "V"
        stem = stem if stem[0].isupper() else "V"
        spellings = (f"{stem}{number if number > 1 else ''}" for number in count(1))
        spelling = next(each for each in spellings if each not in taken) if times > 1 else "_"
        binding[name] = Var(spelling)
        taken.add(spelling)
    return rewritten(whole, binding)


def _written(goals: Goals) -> Value:
    written: Goals = []
    for goal in goals:
        inside = [_written(part) for part in parts(goal)]
        if key(goal) == IF:
            inside = [Term("->", *inside[:2]), inside[2]]
        name = EITHER[0] if key(goal) == IF else goal.name
        written.append(compound(name, tuple(inside), goal.offset) if inside else goal)
    return body_of(written)
