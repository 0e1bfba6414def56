"""Clauses whose label is a distribution.

Such a clause is stored without its label, since its head holds wherever its body does. For the
values, the linker derives one predicate from all of them, which gives the *cases* of an atom.
"""

from collections.abc import Callable
from itertools import count
from typing import Final, cast

from mypy_extensions import i64

from plp.errors import ProgramError
from plp.grounding.clauses.code import INHIBITORS, USER, Clause, key_of, space_of
from plp.grounding.clauses.database import Database
from plp.grounding.storage.cells import functor_of
from plp.syntax.shapes import Indicator, conjunction, name_anonymous, variable_names
from plp.syntax.statements import Statement
from plp.terms import Term, Value, Var, compound, flatten, indicator, subterms, unflatten

CASES: Final = "$cases"
# The terms that stand for a number that grounding does not know, and for one that a task supplies.
UNKNOWN: Final = "$unknown"
SUPPLIED: Final = "$input"
# The input for a `t(...)` in a distribution: `'$t'(Position, Index, Start, Keys, Variables)`. The
# variables are those in the keys of the whole label.
TUNED: Final = "$t"


def distribution_clauses(database: Database) -> list[Clause]:
    return [
        rule
        for predicate in database.predicates()
        if predicate.has_distribution and space_of(predicate.key) == USER
        for rule in predicate.rules
        if rule.has_distribution
    ]


def refuse_circles(database: Database, clauses: list[Clause]) -> None:
    """Refuse a predicate whose every distribution has a parameter that waits for its own value."""
    waiting: list[tuple[Clause, Indicator, set[Indicator]]] = []
    for clause in clauses:
        statement = Statement(clause.statement)
        parts = subterms(with_parts(statement.labels[0], is_open, lambda _: 0))[1:]
        needs = {indicator(part) for part in parts if is_measured(database, part)}
        waiting.append((clause, indicator(statement.heads[0]), needs))
    while valued := {head for _, head, needs in waiting if not needs}:
        waiting = [(it, head, needs - valued) for it, head, needs in waiting if head not in valued]
    if waiting and not database.settled_values:
        clause, (name, arity), _ = waiting[0]
        message = (
            f"{name}/{arity} never has a value: its parameters depend on each other in a circle"
        )
        hint = "add a clause to start from, whose parameters are known"
        raise ProgramError(message, database.span(clause.position), hint)


def is_measured(database: Database, value: Value) -> bool:
    """Whether some clause of the value's predicate has a distribution."""
    if not isinstance(value, (str, Term)):
        return False
    name, arity = indicator(value)
    atom = database.store.known_constant(name)
    return atom is not None and _has_distribution(database, functor_of(atom, arity))


def _has_distribution(database: Database, functor: i64) -> bool:
    predicate = database.predicate(key_of(functor, USER))
    return predicate is not None and predicate.has_distribution


def needs_values(database: Database, expression: Value) -> bool:
    """Whether arithmetic on it must first look values up, or leave them open."""
    return any(is_open(part) or is_measured(database, part) for part in subterms(expression))


def is_open(value: Value) -> bool:
    return isinstance(value, Term) and value.name in (UNKNOWN, SUPPLIED)


def with_tuned(database: Database, label: Value, replace: Callable[[Term], Value]) -> Value:
    """The distribution with something else for each `t(...)`, from left to right."""

    def is_tuned(part: Value) -> bool:
        return isinstance(part, Term) and part.name == "t" and not is_measured(database, part)

    return with_parts(label, is_tuned, lambda part: replace(cast(Term, part)))


def tuned_parts(database: Database, label: Value) -> list[Term]:
    parts: list[Term] = []

    def noted(part: Term) -> Term:
        parts.append(part)
        return part

    with_tuned(database, label, noted)
    return parts


def key_variables(parts: list[Term]) -> list[str]:
    return [*dict.fromkeys(variable_names([list(part.args[1:]) for part in parts]))]


def with_parts(
    value: Value, is_wanted: Callable[[Value], bool], replace: Callable[[Value], Value]
) -> Value:
    """The value with something else in the place of the wanted parts, but not within an input."""
    parts, flat, at = subterms(value), flatten(value), 0
    kept: list[object] = []
    while at < len(parts):
        part, is_replaced = parts[at], is_wanted(parts[at])
        size = len(subterms(part)) if is_replaced or is_open(part) else 1
        kept += flatten(replace(part)) if is_replaced else flat[at : at + size]
        at += size
    return unflatten(tuple(kept))


def _with_inputs(database: Database, label: Term, position: int, bound: list[str]) -> Term:
    """A start that is a variable counts only if the body has it too."""
    variables: list[Value] = [*map(Var, key_variables(tuned_parts(database, label)))]
    indexes = count()

    def supplied(part: Term) -> Value:
        start, *keys = part.args
        start = "none" if isinstance(start, Var) and start.name not in bound else start
        return Term(SUPPLIED, Term(TUNED, position, next(indexes), start, keys, variables))

    return cast(Term, with_tuned(database, label, supplied))


def case_clause(database: Database, clause: Clause) -> Term:
    """`'$cases'(Head, case(Position, Head, Distribution)) :- Body`, with its parameters known."""
    written = clause.statement
    assert isinstance(written, Term)
    numbers = count()
    statement = Statement(name_anonymous(written, lambda: Var(f"_${next(numbers)}")))
    head, label, goals = statement.heads[0], statement.labels[0], [statement.body]
    assert isinstance(label, Term)
    if database.predicate(key_of(database.store.functor_named(*indicator(head)), INHIBITORS)):
        goals.append(Term("\\+", Term("$inhibitors", head)))
    label = _with_inputs(database, label, clause.position, variable_names(statement.body))
    has_several = not {*variable_names(label)} <= {*variable_names(head)}
    if not all(isinstance(each, (int, float)) or is_open(each) for each in label.args):
        goals.append(Term("$library", Term("$resolved", label, Var(), Var("Label$"))))
        label = Var("Label$")
    if has_several:  # To order them by their first proofs, a chain would be run along every path.
        item = Term("-", "all", label)
        collect = Term("$collect", "ordered_answers", item, conjunction(goals))
        goals = [collect, "$distinct", Term("$firsts", "inf", item)]
    case = Term("case", clause.position, head, label)
    return compound(":-", (Term(CASES, head, case), conjunction(goals)), written.offset)
