"""What a clause's arithmetic says about time: how far each variable is from now, and at which
times the arithmetic comes out differently.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from plp.syntax.shapes import shaped, variable_names
from plp.terms import Term, Value, Var, indicator

ARITHMETIC_TESTS = {(name, 2) for name in ("is", "=:=", "=\\=", "<", ">", "=<", ">=")}
_TERM_TESTS = {(name, 2) for name in ("=", "\\=", "==", "\\==")}
_TYPE_TESTS = {(name, 1) for name in ("integer", "number", "nonvar", "ground")}
_RELATIONS = {("succ", 2), ("plus", 3), ("between", 3)}
TESTS = ARITHMETIC_TESTS | _TERM_TESTS | _TYPE_TESTS | _RELATIONS
_EQUATIONS = ("is", "=:=", "=", "==", "succ", "plus")
_MOST_OFFSETS = 1000


class Affine(NamedTuple):
    """`slope * now + offset`, for one of the offsets."""

    slope: int
    offsets: frozenset[float]

    def plus(self, other: "Affine", sign: int = 1) -> "Affine":
        sums = frozenset(one + sign * two for one in self.offsets for two in other.offsets)
        return Affine(self.slope + sign * other.slope, sums)


NOW = Affine(1, frozenset([0]))
Known: TypeAlias = dict[str, Affine]


def affine(expression: Value, known: Known) -> Affine | None:
    if isinstance(expression, Var):
        return known.get(expression.name)
    if isinstance(expression, (int, float)):
        return Affine(0, frozenset([expression]))
    if expression in ("inf", "infinite"):
        return affine(math.inf, known)
    if not isinstance(expression, Term) or indicator(expression) not in (("+", 2), ("-", 2)):
        return None
    left, right = (affine(each, known) for each in expression.args)
    return left and right and left.plus(right, 1 if expression.name == "+" else -1)


def link(goal: Term, known: Known) -> None:
    """Note the variable that the goal gives an offset, whichever way round it is written."""
    if indicator(goal) == ("between", 3):
        low, high = (affine(each, known) for each in goal.args[:2])
        if low and high and low.slope == high.slope:
            least, most = min(low.offsets), max(high.offsets)
            if 0 <= most - least < _MOST_OFFSETS:
                offsets = frozenset(range(int(least), int(most) + 1))
                _solve(goal.args[2], Affine(low.slope, offsets), known)
    elif goal.name in _EQUATIONS:
        for left, right in _sides(goal)[:1]:
            for unknown, other in (left, right), (right, left):
                if value := affine(other, known):
                    _solve(unknown, value, known)


def can_run(test: Term, known: Known) -> bool:
    """Whether the variables that are known are all that it needs, and it leaves none unknown."""
    linked = dict(known)
    if indicator(test) in _RELATIONS or (test.name == "is" and affine(test.args[1], known)):
        link(test, linked)
    return linked.keys() >= set(variable_names(test))


def _solve(expression: Value, value: Affine, known: Known) -> None:
    if isinstance(expression, Var) and expression.name != "_":
        known.setdefault(expression.name, value)
    elif isinstance(expression, Term) and indicator(expression) in (("+", 2), ("-", 2)):
        (left, right), is_sum = expression.args, expression.name == "+"
        if second := affine(right, known):
            _solve(left, value.plus(second, -1 if is_sum else 1), known)
        elif first := affine(left, known):
            _solve(right, value.plus(first, -1) if is_sum else first.plus(value, -1), known)


def _sides(goal: Term) -> list[tuple[Value, Value]]:
    """The pairs of expressions that the goal compares."""
    called, args = indicator(goal), goal.args
    if called == ("succ", 2):
        return [(Term("+", args[0], 1), args[1]), (args[0], 0), (args[1], 0)]
    if called == ("plus", 3):
        return [(Term("+", *args[:2]), args[2])]
    if called == ("between", 3):
        return [(args[0], args[2]), (args[2], args[1])]
    is_plain = called in _TERM_TESTS and all(isinstance(each, (Var, int)) for each in args)
    return [(args[0], args[1])] if is_plain or called in ARITHMETIC_TESTS else []


class Calendar:
    """Sorts times into *regimes*, within each of which all steps have the same ground program."""

    def __init__(self) -> None:
        self.breakpoints: set[float] = set()
        self.period = 1
        # The position of a clause for which no two steps are alike, if there is one.
        self.irregular: int | None = None
        self._sorted: Sequence[float] = ()

    def regime(self, time: int) -> tuple[int, int]:
        if len(self._sorted) != len(self.breakpoints):
            self._sorted = sorted(self.breakpoints)
        place = bisect_left(self._sorted, time) + bisect_right(self._sorted, time)
        return place, time % self.period

    def note_test(self, goal: Term, known: Known, position: int) -> None:
        if indicator(goal) not in _TYPE_TESTS and not _sides(goal):
            self.note_data(list(goal.args), known, position)
        for sides in _sides(goal):
            if (gap := affine(Term("-", *sides), known)) is None:
                self.note_arithmetic(list(sides), known, position)
            elif gap.slope:
                self.breakpoints.update(-each / gap.slope for each in gap.offsets if each == each)

    def note_arithmetic(self, expressions: Sequence[Value], known: Known, position: int) -> None:
        """`T mod 24` and `T // 24 mod 7` repeat."""
        for expression in expressions:
            dividend, modulus = _by_constant(expression, "mod")
            dividend, divisor = _by_constant(dividend, "//")
            if modulus and (time := affine(dividend, known)) and time.slope:
                self.period = math.lcm(self.period, modulus * (divisor or 1))
                if divisor:  # It rounds towards 0.
                    self.breakpoints.update(-each / time.slope for each in time.offsets)
            elif isinstance(expression, Term):
                self.note_arithmetic(expression.args, known, position)
            else:
                self.note_data(expression, known, position)

    def note_data(self, data: Value, known: Known, position: int) -> None:
        is_timed = any(name in known and known[name].slope for name in variable_names(data))
        if is_timed and self.irregular is None:
            self.irregular = position


def _by_constant(expression: Value, operator: str) -> tuple[Value, int]:
    """The operands, if the second is a positive integer, or else the expression and 0."""
    found = shaped(expression, operator, 2)
    if found and isinstance(found.args[1], int) and found.args[1] > 0:
        return found.args[0], found.args[1]
    return expression, 0
