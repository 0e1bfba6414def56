"""What a step is told, sorted into a *shape* that decides its circuit, and numbers to run it on."""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

import numpy as np

from plp.errors import EvidenceError
from plp.syntax.goals import Given, asked, conditions
from plp.syntax.shapes import as_goal, operands, shaped
from plp.syntax.writer import shown
from plp.tasks.filtering.slices import Slices
from plp.terms import Term, Value, as_probability, as_value, indicator, is_ground, subterms

T = TypeVar("T")

# A goal with a likelihood; a measured atom with a number, or with a value that is part of the
# shape; a fact with a probability, or without one; and an atom whose last argument is to come.
WEIGHED, READ, READ_AS_WRITTEN, CHANCE, FACT, OPEN = range(6)
_TRUTHS = {True: (0.0, -math.inf), False: (-math.inf, 0.0)}
_MOST_REMEMBERED = 4096


class Subject:
    """One thing that steps tell of. It is compared by identity, which is fast."""

    def __init__(self, kind: int, atom: Value, value: Value = 0) -> None:
        self.kind, self.atom, self.value = kind, atom, value


class Report(NamedTuple):
    """Each subject that is `WEIGHED` has two `logs`, and each `READ` or `CHANCE` a number."""

    shape: tuple[Subject, ...]
    logs: list[float]
    numbers: list[float]

    def items(self) -> Iterator["Report"]:
        logs, numbers = iter(self.logs), iter(self.numbers)
        for each in self.shape:
            own = [next(logs), next(logs)] if each.kind == WEIGHED else []
            yield Report((each,), own, [next(numbers)] if each.kind in (READ, CHANCE) else [])

    def split(self) -> tuple[list["Report"], list["Report"]]:
        """The facts, and the observations."""
        items = list(self.items())
        facts = [each for each in items if each.shape[0].kind in (FACT, CHANCE)]
        return facts, [each for each in items if each.shape[0].kind not in (FACT, CHANCE)]

    def text(self) -> str:
        """Of a single observation."""
        (subject,) = self.shape
        if subject.kind != WEIGHED:
            return f"{shown(subject.atom)} = {shown([*self.numbers, subject.value][0])}"
        if -math.inf not in self.logs or max(self.logs) == -math.inf:
            return f"the likelihood of {shown(subject.atom)}"
        return shown(subject.atom if self.logs[1] == -math.inf else Term("\\+", subject.atom))


def merged(reports: list[Report]) -> Report:
    shape = tuple(each for report in reports for each in report.shape)
    logs = [each for report in reports for each in report.logs]
    return Report(shape, logs, [each for report in reports for each in report.numbers])


class ReportReader:
    def __init__(self, slices: Slices) -> None:
        self._slices, self._timing = slices, slices.timing
        self._operators = slices.timing.program.operators
        self._subject, self._named = _remembered(Subject), _remembered(self._look_up)
        self._filled, self._pairs = _remembered(self._fill), _remembered(self._pairs_in)

    def read(self, given: Given, facts: Given) -> Report:
        shape: list[Subject] = []
        logs: list[float] = []
        numbers: list[float] = []
        for told, is_stated in (given, False), (facts, True):
            for key, value in () if told is None else self._items(told):
                subject = self._named(key, is_stated)
                if value is None or _is_nan(value):
                    # A likelihood of 1 keeps the shape, and so the circuit.
                    if subject.kind == WEIGHED:
                        shape.append(subject)
                        logs += (0.0, 0.0)
                    continue
                if subject.kind == OPEN:
                    subject, value = self._filled(key, _hashable(value), is_stated), True
                if subject.kind == READ and type(value) in (float, int) and abs(value) < 1e308:
                    shape.append(subject)
                    numbers.append(value)
                elif subject.kind == WEIGHED and type(value) in (bool, int) and value in _TRUTHS:
                    shape.append(subject)
                    logs += _TRUTHS[value]
                else:
                    more = self._other(subject, as_value(value))
                    shape += more.shape
                    logs += more.logs
                    numbers += more.numbers
        return Report(tuple(shape), logs, numbers)

    def as_written(self, report: Report) -> Report:
        """The same, with the readings in its shape, for a program that looks them up."""
        return merged(
            [
                Report((self._subject(READ_AS_WRITTEN, it.shape[0].atom, it.numbers[0]),), [], [])
                if it.shape[0].kind == READ
                else it
                for it in report.items()
            ]
        )

    def _other(self, subject: Subject, value: Value) -> Report:
        atom, kind = subject.atom, subject.kind
        is_number = isinstance(value, (int, float))
        if kind == READ and value not in ("true", "false"):
            if isinstance(value, (int, float)) and abs(value) < 1e308:
                return Report((subject,), [], [value])
            if is_number or not is_ground(value) or isinstance(value, list):
                raise EvidenceError(f"{shown(atom)} is read as {shown(value)}, which is no value")
            return Report((self._subject(READ_AS_WRITTEN, atom, value),), [], [])
        holds = {"true": True, "false": False, 1: True, 0: False}.get(_hashable(value))
        if kind == FACT and holds is not None:
            return Report((subject,) if holds else (), [], [])
        if kind == FACT:
            return Report((self._subject(CHANCE, atom),), [], [as_probability(value)])
        weighed = (self._subject(WEIGHED, atom),)
        if holds is not None:
            return Report(weighed, list(_TRUTHS[holds]), [])
        soft = shaped(value, "likelihood", 2)
        pair: Any = soft.args if soft else value if isinstance(value, list) else ()
        if len(pair) != 2 or not all(
            isinstance(it, (int, float)) and 0 <= it < 1e308 for it in pair
        ):
            hint = "give true, false, nothing, or two likelihoods from 0 up: likelihood(0.9, 0.2)"
            raise EvidenceError(f"the evidence on {shown(atom)} is {shown(value)}", hint=hint)
        return Report(weighed, [math.log(each) if each else -math.inf for each in pair], [])

    def _items(self, told: Any) -> Any:
        if hasattr(told, "items"):  # A row of a frame, too.
            return told.items()
        if isinstance(told, str):
            return self._pairs(told)
        return [it for goal in conditions(told, self._operators) for it in self._pairs_in(goal)]

    def _pairs_in(self, goals: Any) -> list[tuple[Value, object]]:
        pairs: list[tuple[Value, object]] = []
        for goal in operands(asked(goals, self._operators).term, ","):
            term = as_goal(goal)
            if term is None:
                raise EvidenceError(f"{shown(goal)} is neither a fact nor an observation")
            called, args = indicator(term), term.args
            is_reading = called == ("observation", 2) and called not in self._timing.places
            if called in (("=", 2), ("evidence", 2)) or is_reading:
                pairs.append((as_goal(args[0]) or args[0], args[1]))
            elif called == ("::", 2):
                pairs.append((Term("::", args[1]), args[0]))
            elif called in (("\\+", 1), ("not", 1), ("evidence", 1)):
                inner = self._pairs_in(as_goal(args[0]) or args[0])
                is_kept = term.name == "evidence"
                pairs += inner if is_kept else [(as_goal(args[0]) or args[0], False)]
            elif term != "true":
                pairs.append((term, True))
        return pairs

    def _look_up(self, key: Any, is_stated: bool) -> Subject:
        timing, term = self._timing, asked(key, self._operators).term
        if labelled := shaped(term, "::", 1):
            term, is_stated = labelled.args[0], True
        atom = timing.completed(term)
        called = name, arity = indicator(atom)
        if called in timing.places:
            if timing.time_of(atom) != timing.variable or timing.variable in subterms(
                timing.at(atom, 0)
            ):
                hint = f"leave the time out, or write {timing.variable} for it"
                raise EvidenceError(f"{shown(atom)} is not about this step alone", hint=hint)
        elif called not in timing.definitions and (name, arity + 2) in timing.places:
            return self._subject(OPEN, as_goal(atom))
        elif is_stated or not self._slices.is_shared(atom):
            raise self._unknown(atom)
        is_fact = is_stated or called in self._slices.inputs
        kind = FACT if is_fact else READ if timing.program.is_measured(atom) else WEIGHED
        if kind != WEIGHED and not is_ground(timing.at(atom, 0)):
            raise EvidenceError(f"{shown(atom)} is not ground")
        return self._subject(kind, atom)

    def _fill(self, key: Any, value: Any, is_stated: bool) -> Subject:
        atom = as_goal(self._named(key, is_stated).atom)
        assert atom is not None
        filled = Term(atom.name, *atom.args, as_value(value))
        return self._named(self._timing.completed(filled), is_stated)

    def _unknown(self, atom: Value) -> EvidenceError:
        timing = self._timing
        if indicator(atom) in timing.definitions:
            hint = "a step can observe it if it is one of the filter's goals"
            return EvidenceError(f"{shown(atom)} has no time argument", hint=hint)
        names = sorted(f"{name}/{arity}" for name, arity in timing.places if name[0] != "$")
        hint = f"those with a time are {', '.join(names)}; --keep copies any other column"
        return EvidenceError(f"{shown(atom)} is of no predicate of the program", hint=hint)


def _remembered(function: Callable[..., T]) -> Callable[..., T]:
    return lru_cache(_MOST_REMEMBERED, typed=True)(function)


def _is_nan(value: Any) -> Any:
    """A blank in a frame."""
    return (
        value != value
        if isinstance(value, (float, np.floating))
        else type(value).__name__ == "NAType"
    )


def _hashable(value: Any) -> Any:
    return tuple(map(_hashable, value)) if isinstance(value, list) else value
