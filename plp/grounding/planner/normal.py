"""From a clause as it is written to the planner's form."""

from collections.abc import Callable

from plp.grounding.clauses.bodies import CONSTRUCTS
from plp.grounding.clauses.code import NOWHERE, Clause
from plp.grounding.clauses.statements import lower_aggregate
from plp.grounding.planner.rules import (
    EITHER,
    FAIL,
    IF,
    NOT,
    Goals,
    Rule,
    any_of,
    control,
    equations,
    fresh,
    goals_of,
    is_test,
    key,
    names,
    parts,
    renamed_apart,
    rewritten,
)
from plp.syntax.shapes import GATHERERS, Indicator, as_goal, name_anonymous, shaped
from plp.syntax.statements import Statement, negated_head
from plp.terms import Term, Value, compound, subterms

GATHERING = {(name, 3) for name in (*GATHERERS, "aggregate_all")}
_HIDING = [("findall", 3), ("all", 3), ("all_or_none", 3), ("aggregate_all", 3)]
_CUT = Term("!")
_DEEPEST = 24


class Opaque(Exception):
    """The clauses cannot be put in the planner's form."""


def statement_of(clause: Clause, position: int) -> Statement:
    """A copy with a name for each `_`. The offset of each part is its position, less one."""
    written = clause.statement
    origin = position - written.offset if isinstance(written, Term) and written.offset >= 0 else 0
    copy = name_anonymous(written, lambda: fresh("_"))
    for part in subterms(copy):
        if isinstance(part, Term):
            is_placed = position != NOWHERE and origin > 0 and part.offset >= 0
            part.offset = origin + part.offset - 1 if is_placed else -1
    statement = Statement(copy)
    lower_aggregate(statement)
    if lowered := shaped(statement.body, "$aggregate", 5):
        (function, value, group, goal, result), items = lowered.args, fresh("Items")
        if statement.labels or not isinstance(function, str):
            raise Opaque
        gathering = compound("$grouped", (Term("-", group, value), goal, items), position - 1)
        statement.body = Term(",", gathering, Term(function, items, result))
    if any(negated_head(head) is not None for head in statement.heads):
        raise Opaque
    return statement


def normal_goals(body: Value, is_given: Callable[[Indicator], bool], depth: int = 0) -> Goals:
    """The body with only the planner's control constructs. A cut may stand at its top level."""

    def inner(*values: Value) -> Goals:
        return [goal for value in values for goal in normal_goals(value, is_given, depth + 1)]

    if depth > _DEEPEST:
        raise Opaque
    goals: Goals = []
    for goal in goals_of(body):
        args, conditional = goal.args, shaped(goal.args[0], "->", 2) if goal.args else None
        if key(goal) in (NOT, ("not", 1)):
            goals.append(control(NOT, inner(args[0])))
        elif key(goal) == ("forall", 2):
            goals.append(control(NOT, [*inner(args[0]), control(NOT, inner(args[1]))]))
        elif key(goal) == ("->", 2):
            goals.append(control(IF, inner(args[0]), inner(args[1]), [FAIL]))
        elif key(goal) == ("ignore", 1) and is_given(key(goal)):
            goals.append(control(IF, inner(args[0]), [], []))
        elif key(goal) == EITHER and conditional is not None:
            goals.append(control(IF, *map(inner, conditional.args), inner(args[1])))
        elif key(goal) == EITHER and not shaped(args[0], "*->", 2):
            goals.append(control(EITHER, inner(args[0]), inner(args[1])))
        elif (
            key(goal) in (EITHER, IF, ("*->", 2))
            or (depth and goal == _CUT)
            or (key(goal) != ("!", 0) and key(goal) in CONSTRUCTS and _has_a_cut(goal))
        ):
            raise Opaque
        else:
            goals += with_known_calls([goal])
    return goals


def _has_a_cut(goal: Term) -> bool:
    return any(part == "!" for part in subterms(goal) if not isinstance(part, list))


def with_known_calls(goals: Goals) -> Goals:
    """`call(p(A), B)` as `p(A, B)`."""
    result = []
    for goal in goals:
        closure = as_goal(goal.args[0]) if goal.name == "call" and goal.args else None
        if inside := parts(goal):
            goal = control(key(goal), *map(with_known_calls, inside))
        elif closure is not None:
            direct = compound(closure.name, (*closure.args, *goal.args[1:]), goal.offset)
            is_control = key(direct) in CONSTRUCTS and not is_test(direct)
            goal = goal if is_control or direct.name.startswith("$") else direct
        result.append(goal)
    return result


def without_quantifiers(goal: Value) -> tuple[set[str], Value]:
    """The variables before each `^`, and the goal after them."""
    quantified: set[str] = set()
    while pair := shaped(goal, "^", 2):
        quantified |= names(pair.args[0])
        goal = pair.args[1]
    return quantified, goal


def with_private_variables(
    goals: Goals, statement: Statement, is_given: Callable[[Indicator], bool]
) -> Goals:
    """Rename apart the variables that only negations and `findall`s have, and so never bind."""
    hiders = {NOT, *filter(is_given, _HIDING)}
    hiding = [at for at, goal in enumerate(goals) if key(goal) in hiders]
    seen: list[Value] = [goal for at, goal in enumerate(goals) if at not in hiding]
    seen += [goals[at].args[2] for at in hiding if key(goals[at]) != NOT]
    public = names(statement.heads, statement.labels, seen)
    return [
        rewritten(goal, {name: fresh(name) for name in names(goal) - public})
        if at in hiding
        else goal
        for at, goal in enumerate(goals)
    ]


def without_cuts(rules: list[Rule], is_certain: Callable[[Goals], bool]) -> list[Rule]:
    """The rules from the first cut on as one, with the goals before each cut as a condition."""
    first = next((at for at, rule in enumerate(rules) if _CUT in rule.body), len(rules))
    if first == len(rules):
        return rules
    head = compound(rules[0].head.name, tuple(fresh() for _ in rules[0].head.args))
    later: list[Goals] = []
    for rule in map(renamed_apart, reversed(rules[first:])):
        goals = equations(head.args, rule.head.args) + rule.body
        if _CUT not in goals:
            later.insert(0, goals)
            continue
        guard, rest = goals[: goals.index(_CUT)], goals[goals.index(_CUT) + 1 :]
        if _CUT in rest or not is_certain(guard):
            raise Opaque
        later = [[control(IF, guard, rest, any_of(later))]]
    return rules[:first] + [Rule(head, body, rules[first].position) for body in later]
