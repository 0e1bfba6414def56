"""What learning needs to know of the distributions that have `t(...)` among their parameters."""

from typing import NamedTuple

from plp.grounding.clauses.distributions import (
    SUPPLIED,
    TUNED,
    distribution_clauses,
    is_open,
    key_variables,
    tuned_parts,
    with_tuned,
)
from plp.grounding.program import Program
from plp.syntax.statements import Statement
from plp.terms import Term, Value

__all__ = [
    "SUPPLIED",
    "TUNED",
    "TunedClause",
    "filled",
    "is_open",
    "key_variables",
    "tuned_distributions",
]


class TunedClause(NamedTuple):
    """`parts` has each `t(...)` of the distribution, after the number of its argument."""

    position: int
    statement: Value
    parts: list[tuple[int, Term]]


def tuned_distributions(program: Program) -> dict[int, TunedClause]:
    database, found = program.database, {}
    for clause in distribution_clauses(database) if program.has_distributions() else []:
        label = Statement(clause.statement).labels[0]
        assert isinstance(label, Term)
        arguments = enumerate(label.args)
        if parts := [(at, it) for at, each in arguments for it in tuned_parts(database, each)]:
            found[clause.position] = TunedClause(clause.position, clause.statement, parts)
    return found


def filled(program: Program, label: Value, numbers: list[float]) -> Value:
    """The distribution with a number for each `t(...)`."""
    remaining = iter(numbers)
    return with_tuned(program.database, label, lambda _: next(remaining))
