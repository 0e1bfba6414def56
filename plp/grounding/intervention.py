"""A program in which some atoms are set, whatever their rules say.

A call for an atom that is set never reaches its rules. A more general call does, and an inhibitor
takes the atom out of its answers. One that is set true gets a fact that no inhibitor reaches.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from plp.errors import ProgramError, Span
from plp.grounding.builtins.catalogue import builtin_indicators
from plp.grounding.clauses.bodies import CONSTRUCTS
from plp.grounding.clauses.code import INHIBITED, LIBRARY, key_of
from plp.grounding.clauses.database import Database
from plp.grounding.clauses.statements import ClauseWriter
from plp.grounding.machine.diagnosis import unknown_predicate
from plp.grounding.program import Program, layer_over
from plp.grounding.storage.faults import Thrown
from plp.syntax.shapes import conjunction, shaped
from plp.syntax.writer import shown
from plp.terms import Term, Value, Var, flatten

# What is thrown, with the answer, where an answer has both instances that are set and others.
TOO_GENERAL = "$too_general"


class Setting(NamedTuple):
    """An atom that is set false may have variables, and stands for all its instances."""

    atom: Term
    holds: bool
    span: Span | None
    value: "Value | None" = None


def twin_programs(program: Program, settings: list[Setting]) -> tuple[Program, Program]:
    """The two worlds of a counterfactual: the actual, and one with atoms set and no evidence."""
    actual, imagined = layer_over(program), layer_over(program)
    by_predicate = defaultdict(list)
    for setting in settings:
        by_predicate[_functor(imagined, setting)].append(setting)
    for functor, its_settings in by_predicate.items():
        _set(imagined, functor, its_settings)
    imagined.is_actual = False
    imagined.settled_values = {
        flatten(it.atom): it.value for it in settings if it.value is not None
    }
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
    args, copy = _variables("Answer", first), _variables("Copy", first)
    goal = Term(first.name, *args)
    # The atoms become facts that the program does not see, so that an index finds one among many.
    name, facts = f"$set {first.name}", ClauseWriter(database, LIBRARY)
    for setting in settings:
        facts.add(Term(name, *setting.atom.args))
    overlaps = Term("\\+", Term("\\+", Term("$library", Term(name, *args))))
    matching = [Term("copy_term", args, copy), Term(name, *copy), Term("subsumes_term", copy, args)]
    covered = conjunction([Term("$library", each) for each in matching])
    wholly = Term(";", Term("->", covered, "true"), Term("throw", Term(TOO_GENERAL, goal)))
    ClauseWriter(database).add(Term(":-", Term("\\+", goal), conjunction([overlaps, wholly])))
    database.replace(key_of(functor, INHIBITED))
    writer, uninhibited = ClauseWriter(database, INHIBITED), Term("\\+", Term("$inhibitors", goal))
    body = conjunction([Term("\\+", covered), Term("$causes", goal), uninhibited])
    writer.add(Term(":-", goal, body))
    for setting in settings:
        if setting.holds:
            writer.add(setting.atom)


def _variables(prefix: str, atom: Term) -> list[Value]:
    """One for each argument."""
    return [Var(f"{prefix}${index}") for index in range(len(atom.args))]


@contextmanager
def explaining_partial_settings() -> Iterator[None]:
    """Turn TOO_GENERAL, when it is thrown, into an error for the user."""
    try:
        yield
    except Thrown as error:
        refused = shaped(error.ball, TOO_GENERAL, 1)
        if refused is None:
            raise
        raise ProgramError(
            f"the answer {shown(refused.args[0])} is not ground, and only part of it is set",
            error.span,
            "bind its variables before the call",
        ) from None
