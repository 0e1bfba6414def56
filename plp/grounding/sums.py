"""Goals that only add up what networks read, such as the sum of two numbers of many digits.

As written, such a goal has a proof for each combination of digits. Unfolding it with the digits
left unknown shows that its value is linear in them. They can then be added column by column, as at
school, and each digit of the total checked as soon as it is known. That takes few states.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, count, islice
from math import gcd, prod
from operator import mul
from typing import Any, NamedTuple

import numpy as np

from plp.grounding.builtins.catalogue import builtin_indicators
from plp.grounding.clauses.code import INHIBITORS, key_of
from plp.grounding.clauses.library import AUTOLOADED, definitions
from plp.grounding.clauses.listing import statement_at
from plp.grounding.planner.rules import fresh, top_of
from plp.grounding.program import Program
from plp.grounding.runtime.arithmetic import FUNCTIONS
from plp.syntax.shapes import (
    as_goal,
    conjunction,
    name_anonymous,
    operands,
    shaped,
    substituted,
    variable_names,
)
from plp.syntax.statements import Statement
from plp.terms import Term, Value, Var, compound, is_ground, prepend, subterms

LABEL_DIGIT = "$label"
_FEWEST_COMBINATIONS = 1001  # Fewer are grounded sooner as they are written.
_MOST_STATES = 10_000
_TRIES, _TRIES_A_READING, _MOST_TRIES = 50, 30, 5000  # Of clauses, before unfolding gives up.
_MOST_ROWS = 1000
_TOP_RADIX = 10
_FORM = "$form"
_CONSTANT = -1
_COMPARISONS = {"<": (-1,), ">": (1,), "=<": (-1, 0), ">=": (0, 1), "=:=": (0,), "=\\=": (-1, 1)}

_Form = dict[int, int]  # The coefficient of each reading by its number, and the constant.


class Summand(NamedTuple):
    """A goal that gives `Value` one of some integers. `gain` is what each adds above the least."""

    goal: Value
    factor: int
    least: int
    gains: list[int]


class LinearSum:
    """A goal's value, as `least` and what each summand gains. `total` is its variable, or a number.

    The `radices` cut what is gained into digits, the lowest first.
    """

    def __init__(self, summands: list[Summand], least: int, total: Var | int) -> None:
        self.least, self.total = least, total
        self._most = sum(max(each.gains) for each in summands)
        self._steps: list[tuple[Summand, int] | int] = []  # Add in some unit, or take off a digit.
        self._steps += [(each, 1) for each in summands if not any(each.gains)]
        summands = sorted((x for x in summands if any(x.gains)), key=lambda each: gcd(*each.gains))
        units = [*accumulate((gcd(*each.gains) for each in summands[::-1]), gcd)][::-1]
        unit = held = self.states = 1
        for summand, next_unit in zip(summands, units, strict=True):
            if next_unit > unit:
                self._steps.append(next_unit // unit)
                self.states = max(self.states, next_unit // unit)
                unit = next_unit
            self._steps.append((summand, unit))
            held += max(summand.gains)
            self.states = max(self.states, held // unit)
        while unit <= self._most:
            self._steps.append(_TOP_RADIX)
            unit *= _TOP_RADIX
        self.radices = [step for step in self._steps if isinstance(step, int)]
        self.width = max(self.radices) + 1  # No sum has a digit of the last value.

    def digits(self, labels: Sequence[Any]) -> np.ndarray:
        """A row for each label. One that is out of range gets digits that no sum has."""
        gains = [each - self.least if type(each) is int else -1 for each in labels]
        kind = np.int64 if self._most < 1 << 59 else object
        column = np.array([each if 0 <= each <= self._most else -1 for each in gains], kind)[
            :, None
        ]
        units = np.array([*accumulate([1, *self.radices[:-1]], mul)], kind)
        return np.where(column < 0, self.width - 1, column // units % self.radices).astype(np.int64)

    def value(self, digits: list[int]) -> int:
        return self.least + sum(digit * prod(self.radices[:at]) for at, digit in enumerate(digits))

    def checked(self) -> tuple[list[Value], Value]:
        """Clauses and a goal for the sum being the total or, if that is a variable, the label.

        Digit i of the label is then the one that `LABEL_DIGIT(i, Digit)` gives.
        """
        [known] = self.digits([self.total]).tolist()
        old, new, places, bodies = Var("Old"), Var("New"), count(), list[list[Value]]()
        for step in self._steps:
            if isinstance(step, int):
                place, digit = next(places), Var("Digit")
                is_label = isinstance(self.total, Var)
                check = (
                    Term(LABEL_DIGIT, place, digit) if is_label else Term("=", digit, known[place])
                )
                parts = [
                    Term("is", digit, Term("mod", old, step)),
                    Term("is", new, Term("//", old, step)),
                ]
                bodies.append([*parts, check])
            else:
                bodies.append(_adding(*step))
        return _chain(0, bodies, 0)

    def open(self) -> tuple[list[Value], Value]:
        """Clauses and a goal that give the total each value that it can have."""
        summands = [step[0] for step in self._steps if not isinstance(step, int)]
        return _chain(self.least, [_adding(each, 1) for each in summands], self.total)


def _adding(summand: Summand, unit: int) -> list[Value]:
    gain = Term("-", Term("*", summand.factor, Var("Value")), summand.least)
    return [summand.goal, Term("is", Var("New"), Term("+", Var("Old"), Term("//", gain, unit)))]


def _chain(first: int, bodies: list[list[Value]], last: Value) -> tuple[list[Value], Value]:
    """A predicate for each running total, whose body turns the `Old` one into the `New`."""
    clauses: list[Value] = [Term("$sum0", first)]
    for at, body in enumerate(bodies):
        goals = conjunction([Term(f"$sum{at}", Var("Old")), *body])
        clauses.append(Term(":-", Term(f"$sum{at + 1}", Var("New")), goals))
    return clauses, Term(f"$sum{len(bodies)}", last)


def linear_sum(program: Program, goal: Value) -> LinearSum | None:
    """The goal as a sum, if it has a single way to run whatever is read, and many combinations."""
    names = set(variable_names(goal))
    if len(names) > 1 or any(name.startswith("_") for name in names):
        return None
    try:
        ends = [*islice(_Unfolder(program).ends(goal), 2)]
    except (_NoSum, RecursionError):
        return None
    if len(ends) != 1 or prod(len(values) for _, values in ends[0].readings) < _FEWEST_COMBINATIONS:
        return None
    [end] = ends
    totals = [*end.equations, *((Var(name), end.walk(Var(name))) for name in names)]
    if len(totals) != 1 or (form := _form_in(totals[0][1])) is None:
        return None
    summands, least = [], form.get(_CONSTANT, 0)
    for number, (reading, values) in enumerate(end.readings):
        factor = form.get(number, 0)
        lowest = min(factor * value for value in values)
        summands.append(Summand(reading, factor, lowest, [factor * x - lowest for x in values]))
        least += lowest
    varies = any(any(each.gains) for each in summands)
    found = LinearSum(summands, least, totals[0][0]) if varies else None
    return found if found and found.states <= _MOST_STATES else None


class _NoSum(Exception):
    """The goal does something that unfolding cannot follow."""


def _as_term(form: _Form) -> Value:
    pairs: list[Value] = [[key, factor] for key, factor in sorted(form.items()) if factor]
    return form.get(_CONSTANT, 0) if _is_constant(form) else Term(_FORM, pairs)


def _form_in(value: Value) -> _Form | None:
    term = shaped(value, _FORM, 1)
    return dict(term.args[0]) if term else None  # type: ignore[arg-type]


def _is_constant(form: _Form) -> bool:
    return not any(factor for key, factor in form.items() if key != _CONSTANT)


class _Derivation:
    """The bindings so far, the readings with their values, and what some forms must equal."""

    def __init__(self, before: "_Derivation | None" = None) -> None:
        self.bindings: dict[str, Value] = dict(before.bindings) if before else {}
        self.readings: list[tuple[Value, list[int]]] = [*before.readings] if before else []
        self.equations: list[tuple[Var | int, Value]] = [*before.equations] if before else []

    def walk(self, value: Value) -> Value:
        while isinstance(value, Var) and value.name in self.bindings:
            value = self.bindings[value.name]
        return value

    def resolved(self, value: Value) -> Value:
        value = self.walk(value)
        if isinstance(value, list):
            return [*map(self.resolved, value)]
        if isinstance(value, Term) and value.args:
            args = [*map(self.resolved, value.args)]
            is_cons = shaped(value, ".", 2)
            return prepend(args[:1], args[1]) if is_cons else compound(value.name, tuple(args))
        return value

    def unify(self, one: Value, other: Value) -> bool:
        pending = [(one, other)]
        while pending:
            one, other = map(self.walk, pending.pop())
            if isinstance(other, Var) or (_form_in(other) and not isinstance(one, Var)):
                one, other = other, one
            if isinstance(one, Var):
                if one != other:
                    self.bindings[one.name] = other
            elif _form_in(one) and one != other:
                if type(other) is not int:
                    raise _NoSum
                self.equations.append((other, one))
            elif top_of(one)[0] != top_of(other)[0]:
                return False
            else:
                pending += zip(top_of(one)[1], top_of(other)[1], strict=True)
        return True

    def form(self, expression: Value) -> _Form:
        value = self.walk(expression)
        if (known := {_CONSTANT: value} if type(value) is int else _form_in(value)) is not None:
            return known
        if not isinstance(value, Term) or len(value.args) != 2:
            raise _NoSum
        left, right = map(self.form, value.args)
        if value.name in ("+", "-"):
            sign = 1 if value.name == "+" else -1
            return {key: left.get(key, 0) + sign * right.get(key, 0) for key in left | right}
        if value.name == "*" and (_is_constant(left) or _is_constant(right)):
            factor, other = (left, right) if _is_constant(left) else (right, left)
            return {key: factor.get(_CONSTANT, 0) * each for key, each in other.items()}
        numbers = [_as_term(left), _as_term(right)]
        if value.name in ("^", "**") and all(type(n) is int and 0 <= n < 1000 for n in numbers):
            if type(power := FUNCTIONS[value.name, 2](*numbers)) is int:
                return {_CONSTANT: power}
        raise _NoSum


class _Unfolder:
    """Runs a pure goal depth-first. A goal is paired with whether a library's clause calls it."""

    def __init__(self, program: Program) -> None:
        self._database = program.database
        self._tried = 0

    def ends(self, goal: Value) -> Iterator[_Derivation]:
        branches = [(_Derivation(), [(goal, False)])]
        while branches:
            derivation, goals = branches.pop()
            if not goals:
                yield derivation
                continue
            term = as_goal(derivation.walk(goals[0][0]))
            if term is None:
                raise _NoSum
            for after, first in self._steps(term, goals[0][1], derivation):
                branches.append((after, first + goals[1:]))

    def _steps(
        self, goal: Term, in_library: bool, state: _Derivation
    ) -> Iterator[tuple[_Derivation, list[tuple[Value, bool]]]]:
        name, args = goal.name, goal.args
        if (name, len(args)) in ((",", 2), ("true", 0)):
            yield state, [(arg, in_library) for arg in args]
        elif name == "call" and args and (called := as_goal(state.walk(args[0]))):
            yield state, [(Term(called.name, *called.args, *args[1:]), False)]
        elif name in ("=", "is") and len(args) == 2:
            if state.unify(args[0], args[1] if name == "=" else _as_term(state.form(args[1]))):
                yield state, []
        elif name in _COMPARISONS and len(args) == 2:
            difference = _as_term(state.form(Term("-", *args)))
            if not isinstance(difference, int):
                raise _NoSum
            if (difference > 0) - (difference < 0) in _COMPARISONS[name]:
                yield state, []
        else:
            clauses, is_library = self._clauses(name, len(args), in_library)
            for clause in clauses:
                self._tried += 1
                if self._tried > min(_TRIES + _TRIES_A_READING * len(state.readings), _MOST_TRIES):
                    raise _NoSum
                clause, after = name_anonymous(clause, fresh), _Derivation(state)
                clause = substituted(clause, {each: fresh(each) for each in variable_names(clause)})
                if shaped(clause, "::", 2) and len(clauses) == 1:
                    yield _read(clause, goal, after), []
                elif (statement := Statement(clause)).labels:
                    raise _NoSum
                elif after.unify(statement.heads[0], goal):
                    yield after, [(each, is_library) for each in operands(statement.body, ",")]

    def _clauses(self, name: str, arity: int, in_library: bool) -> tuple[list[Value], bool]:
        database = self._database
        own = None if in_library else database.named(name, arity)
        if database.predicate(key_of(database.store.functor_named(name, arity), INHIBITORS)):
            raise _NoSum
        if own and own.size <= _MOST_ROWS:
            rows = [(block, row) for block in own.blocks for row in range(block.rows.count)]
            # A disjunction has a row for each head.
            distinct = {block.position(row): (block, row) for block, row in rows}.values()
            return [statement_at(database.store, own, *each) for each in distinct], False
        if not own and (name, arity) not in [*builtin_indicators(), *database.settings.predicates]:
            for library in AUTOLOADED:
                if clauses := definitions(library, name).get(arity):
                    return [*clauses], True
        raise _NoSum


def _read(clause: Value, goal: Term, state: _Derivation) -> _Derivation:
    """Give a form to the output of a network that chooses among integers."""
    assert isinstance(clause, Term)
    label, head = shaped(clause.args[0], "nn", 4), clause.args[1]
    if label is None or not state.unify(head, goal):
        raise _NoSum
    output, values = state.walk(label.args[2]), label.args[3]
    if not isinstance(output, Var) or not isinstance(values, list):
        raise _NoSum
    integers = [value for value in values if type(value) is int]
    reading = substituted(state.resolved(goal), {output.name: "$value"})
    has_forms = any(map(_form_in, subterms(reading)))
    if len(integers) < len(values) or has_forms or not is_ground(reading):
        raise _NoSum
    reading = substituted(state.resolved(goal), {output.name: Var("Value")})
    state.bindings[output.name] = _as_term({len(state.readings): 1})
    state.readings.append((reading, integers))
    return state
