"""Evaluating arithmetic. The rules are Python's, with integers of any size up to a limit."""

import math
import operator
from collections.abc import Callable
from typing import Any, Final, final

from mypy_extensions import i64

from plp.arrays import vec
from plp.grounding.clauses import code
from plp.grounding.runtime import integers
from plp.grounding.storage.cells import (
    BOXED,
    INT,
    NOTHING,
    PATTERN,
    REF,
    SLOT,
    SMALL_LIMIT,
    Cells,
    arity_of,
    payload,
    tag_of,
    tagged,
)
from plp.grounding.storage.faults import Thrown, cyclic_term, iso_error, unbound, wrong_type
from plp.grounding.storage.heap import MAX_WALK, Heap
from plp.grounding.storage.store import CONS, FLOOR_DIVIDE, MINUS, MODULO, NIL, PLUS, TIMES
from plp.limits import Budget
from plp.syntax.writer import shown
from plp.terms import String, Term, Value, Var, indicator, subterms

_HALF_SMALL: Final = 1 << 29


def _sign(number: Any) -> int:
    return int(number > 0) - int(number < 0)


def _divide(one: Any, other: Any) -> Any:
    is_whole = isinstance(one, int) and isinstance(other, int) and one % other == 0
    return one // other if is_whole else one / other


_FROM_MATH: Final = """sqrt exp log log2 log10 sin cos tan asin acos atan sinh cosh tanh asinh acosh
    atanh gamma lgamma erf erfc floor"""
FUNCTIONS: Final[dict[tuple[str, int], Callable[..., Any]]] = {
    ("pi", 0): lambda: math.pi,
    ("e", 0): lambda: math.e,
    ("inf", 0): lambda: math.inf,
    ("nan", 0): lambda: math.nan,
    ("epsilon", 0): lambda: math.ulp(1.0),
    **{(name, 1): getattr(math, name) for name in _FROM_MATH.split()},
    ("-", 1): operator.neg,
    ("+", 1): operator.pos,
    ("\\", 1): operator.invert,
    ("abs", 1): abs,
    ("sign", 1): _sign,
    ("float", 1): float,
    ("round", 1): round,
    ("ceiling", 1): math.ceil,
    **{(name, 1): math.trunc for name in ("integer", "truncate", "float_integer_part")},
    ("float_fractional_part", 1): lambda number: number - math.trunc(number),
    ("+", 2): operator.add,
    ("-", 2): operator.sub,
    ("*", 2): operator.mul,
    **{(name, 2): operator.truediv for name in ("/", "rdiv")},
    **{(name, 2): operator.floordiv for name in ("//", "div")},
    **{(name, 2): operator.mod for name in ("mod", "rem")},
    **{(name, 2): integers.power for name in ("**", "^")},
    ("exp", 2): math.pow,
    **{(name, 2): operator.xor for name in ("xor", "#", "><")},
    **{(name, 2): math.atan2 for name in ("atan", "atan2")},
    ("min", 2): min,
    ("max", 2): max,
    ("gcd", 2): integers.gcd,
    ("log", 2): lambda base, number: math.log(number, base),
    ("<<", 2): integers.shift_left,
    (">>", 2): operator.rshift,
    ("/\\", 2): operator.and_,
    ("\\/", 2): operator.or_,
    # SWI-Prolog's `/`, `//`, `rem` and `round`, for cplint's dialect.
    ("$divide", 2): _divide,
    ("$quotient", 2): lambda one, other: _sign(one) * _sign(other) * (abs(one) // abs(other)),
    ("$rem", 2): lambda one, other: _sign(one) * (abs(one) % abs(other)),
    ("$round", 1): lambda number: math.trunc(number) + _sign(number) * (abs(number) % 1 >= 0.5),
}


def is_arithmetic(value: Value) -> bool:
    """Whether the value is made only of numbers, variables and arithmetic functions."""
    operations = [part for part in subterms(value) if not isinstance(part, (int, float, Var))]
    return all(indicator(part) in FUNCTIONS for part in operations)


_POWERS_OF_TEN: Final = vec[float]([float(10**exponent) for exponent in range(23)])
# A float holds any decimal of this many digits.
_FLOAT_DIGITS: Final = 15
# Sums and products of decimals are decimals. Any other result is near a short one only by luck,
# so it must be shorter to count.
_DIGITS_OF_SUMS: Final = 12
_DIGITS_OF_OTHERS: Final = 9
# Noise is at most this share of the smallest number that was added or subtracted.
_NOISE: Final = 1e-3


def without_noise(number: float, digits: i64 = _DIGITS_OF_SUMS) -> float:
    """Round to `digits` significant digits, if that changes nothing before the sixteenth."""
    short = _rounded(number, digits)
    return short if short == number or short == _rounded(number, _FLOAT_DIGITS) else number


def _rounded(number: float, digits: i64) -> float:
    size = abs(number)
    if 1e-7 <= size < _POWERS_OF_TEN[digits]:
        # The scale is exact, so only the product is rounded, which matters only near a tie.
        scale = _POWERS_OF_TEN[max(digits + 7 - i64(math.log10(size) + 8.0), 0)]
        scaled = size * scale
        whole = float(i64(scaled + 0.5))
        if _POWERS_OF_TEN[digits - 1] < whole < _POWERS_OF_TEN[digits]:
            if abs(scaled - whole) < 0.4:
                return math.copysign(whole / scale, number)
    return float(format(number, f".{digits}g")) if size < 1e308 else number


@final
class Calculator:
    """Evaluates expressions. A result is a small integer, or NOTHING with its value on `_boxed`."""

    def __init__(self, heap: Heap, budget: Budget) -> None:
        self._heap: Final = heap
        self._budget: Final = budget
        # Terms to evaluate and, with the tag of a REF, functors to apply.
        self._work: Final = Cells()
        self._results: Final = Cells()
        self._boxed: Final[list[Any]] = []
        self._functions: Final[dict[int, Callable[..., Any]]] = {}
        # Of the expression being evaluated: its floats, the smallest number that it has added to
        # a float, and how many digits a result may have that is taken for a decimal.
        self._floats: Final[list[float]] = []
        self._smallest_addend = math.inf
        self._digits: i64 = _DIGITS_OF_SUMS
        self._has_function = False

    def number(self, expression: i64, slots: i64) -> Any:
        return self._unbox(self._evaluate(expression, slots))

    def term(self, expression: i64, slots: i64) -> i64:
        """The result as `is` gives it."""
        result = self._evaluate(expression, slots)
        if result != NOTHING:
            return result
        number = self._boxed.pop()
        return self._heap.store.atomic(self._cleaned(number) if type(number) is float else number)

    def sum(self, left: i64, right: i64) -> i64:
        """What `is` gives for the sum of two frozen numbers."""
        small = _apply_small(PLUS, left, right)
        if small != NOTHING:
            return small
        top = self._heap.top
        total = self.term(self._heap.compound(PLUS, [left, right]), 0)
        self._heap.top = top
        return total

    def _cleaned(self, number: float) -> float:
        """The short decimal that the result is but for binary rounding, as 0.6 - 0.4 is 0.2."""
        short = without_noise(number, self._digits)
        if short == number or number.is_integer():
            return number
        if abs(short) == 1.0 and self._has_function:  # As tanh(18) is, it may truly be this near.
            return number
        if abs(short - number) > _NOISE * self._smallest_addend:
            return number
        are_decimals = all(_rounded(given, _FLOAT_DIGITS) == given for given in self._floats)
        return short if are_decimals else number

    def compare(self, left: i64, right: i64, slots: i64) -> i64:
        one, other = self._evaluate(left, slots), self._evaluate(right, slots)
        if one != NOTHING and other != NOTHING:
            return code.LESS if one < other else code.EQUAL if one == other else code.GREATER
        second = self._unbox(other)
        first = self._unbox(one)
        if first == second:
            return code.EQUAL
        return code.LESS if first < second else code.GREATER if first > second else code.UNORDERED

    def _unbox(self, result: i64) -> Any:
        return self._boxed.pop() if result == NOTHING else payload(result)

    def _resolve(self, cell: i64, slots: i64) -> i64:
        if tag_of(cell) == SLOT:
            cell = self._heap.slot(slots, cell)
        if tag_of(cell) == REF:
            raise unbound("arithmetic", "a number")
        return cell

    def _evaluate(self, expression: i64, slots: i64) -> i64:
        expression = self._resolve(expression, slots)
        if tag_of(expression) == INT:
            return expression
        if tag_of(expression) == PATTERN:
            small = self._evaluate_small_pair(expression, slots)
            if small != NOTHING:
                return small
        work, results = self._work, self._results
        work.clear()
        results.clear()
        if self._floats:
            self._floats.clear()
        self._smallest_addend, self._digits = math.inf, _DIGITS_OF_SUMS
        self._has_function = False
        self._open(expression, slots)
        while work.size > 0:
            self._budget.spend(1)
            cell = work.pop()
            if tag_of(cell) == INT:
                results.push(cell)
            elif tag_of(cell) == REF:
                results.push(self._apply(payload(cell)))
            else:
                self._open(cell, slots)
        return results.pop()

    def _evaluate_small_pair(self, pattern: i64, slots: i64) -> i64:
        """Most expressions are like `N - 1`, and need no stacks."""
        store = self._heap.store
        functor = store.functor(pattern)
        if arity_of(functor) != 2:
            return NOTHING
        left = self._resolve(store.arg(pattern, 0), slots)
        return _apply_small(functor, left, self._resolve(store.arg(pattern, 1), slots))

    def _open(self, cell: i64, slots: i64) -> None:
        heap = self._heap
        if tag_of(cell) == BOXED:
            constant = heap.store.constant(cell)
            if isinstance(constant, String):
                raise wrong_type("arithmetic", "number", constant)
            if isinstance(constant, float):
                self._floats.append(constant)
            self._boxed.append(constant)
            self._results.push(NOTHING)
            return
        if self._work.size > MAX_WALK:
            raise cyclic_term()
        functor = heap.functor(cell)
        if functor == CONS and heap.arg(cell, 1) == NIL:
            self._work.push(self._resolve(heap.arg(cell, 0), slots))
            return
        self._work.push(tagged(REF, functor))
        for index in range(arity_of(functor) - 1, -1, -1):
            self._work.push(self._resolve(heap.arg(cell, index), slots))

    def _apply(self, functor: i64) -> i64:
        results = self._results
        if arity_of(functor) == 2:
            small = _apply_small(functor, results[results.size - 2], results[results.size - 1])
            if small != NOTHING:
                results.size -= 2
                return small
        function = self._functions.get(functor) or self._look_up(functor)
        last: Any = self._unbox(results.pop()) if arity_of(functor) > 0 else None
        first: Any = self._unbox(results.pop()) if arity_of(functor) > 1 else None
        result: Any
        try:
            if integers.is_long_division(function, first, last):
                quotient, remainder = integers.divide(first, last, self._budget)
                result = remainder if function is operator.mod else quotient
            elif first is not None:
                result = function(first, last)
            else:
                result = function() if last is None else function(last)
        except (ArithmeticError, ValueError, TypeError) as error:
            operands = [operand for operand in (first, last) if operand is not None]
            raise _failure(error, self._heap.store.name(functor), operands) from None
        if isinstance(first, int):
            integers.charge(first, self._budget)
        if isinstance(result, int):
            integers.charge(result, self._budget)
        elif functor == PLUS or functor == MINUS:
            for operand in (first, last):
                if operand:
                    self._smallest_addend = min(self._smallest_addend, float(abs(operand)))
        elif functor != TIMES:
            self._digits = _DIGITS_OF_OTHERS
            self._has_function = self._has_function or first is None
        self._boxed.append(result)
        return NOTHING

    def _look_up(self, functor: i64) -> Callable[..., Any]:
        name, arity = self._heap.store.indicator(functor)
        if (name, arity) not in FUNCTIONS:
            what = f"{name}/{arity} is not a function" if arity else f"{name} is not a number"
            formal = Term("type_error", "evaluable", Term("/", name, arity))
            raise iso_error(formal, f"in arithmetic, {what}")
        self._functions[functor] = FUNCTIONS[name, arity]
        return FUNCTIONS[name, arity]


def _apply_small(functor: i64, one: i64, other: i64) -> i64:
    """The result of two cells in machine integers, or NOTHING where those will not do."""
    if tag_of(one) != INT or tag_of(other) != INT:
        return NOTHING
    left, right = payload(one), payload(other)
    if functor == PLUS:
        result = left + right
    elif functor == MINUS:
        result = left - right
    elif functor == TIMES and _is_half_small(left) and _is_half_small(right):
        result = left * right
    elif functor == FLOOR_DIVIDE and right != 0:
        result = left // right
    elif functor == MODULO and right != 0:
        result = left % right
    else:
        return NOTHING
    return tagged(INT, result) if -SMALL_LIMIT <= result < SMALL_LIMIT else NOTHING


def _is_half_small(number: i64) -> bool:
    return -_HALF_SMALL < number < _HALF_SMALL


def _failure(error: Exception, name: str, operands: list[Any]) -> Thrown:
    if isinstance(error, TypeError):
        culprit = next(number for number in operands if isinstance(number, float))
        return wrong_type(f"{name}/{len(operands)}", "integer", culprit)
    kind, what = "undefined", "is undefined"
    if isinstance(error, ZeroDivisionError):
        kind, what = "zero_divisor", "divides by zero"
    elif isinstance(error, OverflowError):
        kind, what = "float_overflow", "is too large for a float"
    return iso_error(Term("evaluation_error", kind), f"{shown(Term(name, *operands))} {what}")
