"""A program in which some atoms are set, whatever their rules say.

A call for an atom that is set never reaches its rules. A more general call does, and an inhibitor
takes the atom out of its answers. One that is set true gets a fact that no inhibitor reaches.
"""

from collections import defaultdict
from typing import NamedTuple

from plp.errors import ProgramError, Span
from plp.grounding.builtins.catalogue import builtin_indicators
from plp.grounding.clauses.bodies import CONSTRUCTS
from plp.grounding.clauses.code import INHIBITED, USER, key_of
from plp.grounding.clauses.database import Database
from plp.grounding.clauses.shapes import conjunction
from plp.grounding.clauses.statements import Writer
from plp.grounding.machine.diagnosis import unknown_predicate
from plp.grounding.program import Program, layer_over
from plp.terms import Term, Value, Var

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
    by_predicate = defaultdict(list)
    for setting in settings:
        by_predicate[_functor(imagined, setting)].append(setting)
    for functor, its_settings in by_predicate.items():
        _set(imagined, functor, its_settings)
    for arity in (1, 2):
        imagined.replace(key_of(imagined.store.functor_named("evidence", arity), USER))
    # A choice is known by its clause's position, even if the clause is asserted later.
    actual.next_position = imagined.next_position
    return Program(actual, []), Program(imagined, [])


def _functor(database: Database, setting: Setting) -> int:
    atom = setting.atom
    name, arity = atom.name, len(atom.args)
    functor = database.store.functor_named(name, arity)
    if database.defines(functor):
        return functor
    is_built_in = (name, arity) in [*builtin_indicators(), *CONSTRUCTS]
    hint = "name an atom, its negation, or several of those joined by commas"
    raise ProgramError(
        f"{atom} cannot be set: the program does not define {name}/{arity}",
        setting.span,
        hint if is_built_in else unknown_predicate(database, functor).hint,
    )


def _set(database: Database, functor: int, settings: list[Setting]) -> None:
    first = settings[0].atom
    goal = Term(first.name, *[Var(f"Answer${index}") for index in range(len(first.args))])
    guards: list[Value] = []
    for atom, _, _ in settings:
        overlaps, covered = Term("\\+", Term("\\=", goal, atom)), Term("subsumes_term", atom, goal)
        wholly = Term(";", Term("->", covered, "true"), Term("throw", Term(TOO_GENERAL, goal)))
        Writer(database).add(Term(":-", Term("\\+", goal), conjunction([overlaps, wholly])))
        guards.append(Term("\\+", covered))
    database.replace(key_of(functor, INHIBITED))
    writer, uninhibited = Writer(database, INHIBITED), Term("\\+", Term("$inhibitors", goal))
    writer.add(Term(":-", goal, conjunction([*guards, Term("$causes", goal), uninhibited])))
    for atom, holds, _ in settings:
        if holds:
            writer.add(atom)
