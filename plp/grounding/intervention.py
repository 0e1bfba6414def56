"""A program in which some atoms are set, whatever their rules say.

An atom that is set gets an inhibitor, which cuts it off from its rules. One that is set true also
gets a fact that no inhibitor reaches.
"""

from typing import NamedTuple

from plp.errors import ProgramError, Span
from plp.grounding.clauses.code import INHIBITED, USER, key_of
from plp.grounding.clauses.database import Database
from plp.grounding.clauses.shapes import conjunction
from plp.grounding.clauses.statements import Writer
from plp.grounding.machine.diagnosis import unknown_predicate
from plp.grounding.program import Program, layer_over
from plp.terms import Term, Var

# What is thrown, with the answer, where an answer has both instances that are set and others.
TOO_GENERAL = "$too_general"


class Setting(NamedTuple):
    """An atom that is set false may have variables, and stands for all its instances."""

    atom: Term
    holds: bool
    span: Span | None


def parted(program: Program, settings: list[Setting]) -> tuple[Program, Program]:
    """The program as it is; and with the atoms set, and no evidence."""
    actual, imagined = layer_over(program), layer_over(program)
    for setting in settings:
        _set(imagined, setting)
    for arity in (1, 2):
        imagined.replace(key_of(imagined.store.functor_named("evidence", arity), USER))
    # A choice is known by its clause's position, even if the clause is asserted later.
    actual.next_position = imagined.next_position
    return Program(actual, []), Program(imagined, [])


def _set(database: Database, setting: Setting) -> None:
    atom = setting.atom
    functor = database.store.functor_named(atom.name, len(atom.args))
    if not database.defines(functor):
        raise ProgramError(
            f"{atom} cannot be set: the program does not define {atom.name}/{len(atom.args)}",
            setting.span,
            unknown_predicate(database, functor).hint,
        )
    answer = Term(atom.name, *[Var(f"Answer${index}") for index in range(len(atom.args))])
    overlaps = Term("\\+", Term("\\=", answer, atom))
    covered = Term("->", Term("subsumes_term", atom, answer), "true")
    body = conjunction([overlaps, Term(";", covered, Term("throw", Term(TOO_GENERAL, answer)))])
    Writer(database).add(Term(":-", Term("\\+", answer), body))
    if setting.holds:
        Writer(database, INHIBITED).add(atom)
