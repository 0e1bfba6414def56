"""Goals and conditions as callers give them: as text, as terms, or in a mapping."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

from plp.errors import EvidenceError, PlpError, Source, Span
from plp.syntax.operators import Operators
from plp.syntax.reader import read_term
from plp.syntax.shapes import conjunction, operands, shaped
from plp.terms import Term, Value, as_value


class Asked(NamedTuple):
    """A goal, and the text that it was read from, if any."""

    term: Value
    source: Source | None = None

    def span(self, offset: int = 0) -> Span | None:
        return None if self.source is None else Span(self.source, max(offset, 0))


Goal: TypeAlias = str | Term | Asked


Given: TypeAlias = Goal | Iterable[Goal] | Mapping[Any, Any] | None


def asked(goal: object, operators: Operators) -> Asked:
    """Read a caller's goal if it is text, and otherwise check that it is a term."""
    if isinstance(goal, Asked):
        return goal
    if isinstance(goal, str):
        source = Source("<goal>", goal)
        return Asked(read_term(source, operators), source)
    if isinstance(goal, (list, tuple)):
        hint = "give goals one by one, and truth values as given={goal: False}"
        raise PlpError(f"a {type(goal).__name__} is not a goal", hint=hint)
    if hasattr(goal, "as_term"):  # A literal of `plp.formulas`.
        return Asked(goal.as_term())
    return Asked(as_value(goal))


def conditions(
    given: Given, operators: Operators, is_measured: Callable[[Value], bool] = lambda _: False
) -> list[Asked]:
    """Turn a caller's `given` into goals that must each have an answer, or into observations."""
    if given is None:
        return []
    if isinstance(given, Mapping):
        goals = [_observed(asked(goal, operators), it, is_measured) for goal, it in given.items()]
    elif isinstance(given, Iterable) and not isinstance(given, (str, bytes, Asked)):
        goals = [asked(goal, operators) for goal in given]
    else:
        goals = [asked(given, operators)]
    return [part for goal in goals for part in _with_readings_apart(goal, is_measured)]


def as_likelihood(goal: Value, is_measured: Callable[[Value], bool]) -> Term | None:
    """The goal if it is soft evidence or a reading, which may also be written `Atom = Value`."""
    if (soft := shaped(goal, "evidence", 2)) and shaped(soft.args[1], "likelihood", 2):
        return soft
    reading = shaped(goal, "observation", 2) or shaped(goal, "=", 2)
    return Term("observation", *reading.args) if reading and is_measured(reading.args[0]) else None


def _with_readings_apart(goal: Asked, is_measured: Callable[[Value], bool]) -> list[Asked]:
    parts = [(part, as_likelihood(part, is_measured)) for part in operands(goal.term, ",")]
    found: list[Value] = [likelihood for _, likelihood in parts if likelihood]
    rest = [part for part, likelihood in parts if not likelihood]
    if not found:
        return [goal]
    return [Asked(each, goal.source) for each in found + ([conjunction(rest)] if rest else [])]


def _observed(goal: Asked, holds: object, is_measured: Callable[[Value], bool]) -> Asked:
    if is_measured(goal.term) and "bool" not in type(holds).__name__:  # NumPy has its own.
        return Asked(Term("observation", goal.term, as_value(holds)), goal.source)
    if hasattr(holds, "__len__") or holds not in (True, False):
        raise EvidenceError(f"the evidence on {goal.term} is {holds!r}, not True or False")
    return goal if holds else Asked(Term("\\+", goal.term), goal.source)
