"""Quantities: numbers that grounding does not know, as a graph of operations.

The leaves are numbers, draws from distributions, and inputs that a task supplies later. A
`Calculation` gives some of them for many rows at once, with one call for each kind of operation.
"""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from plp.measures.families import FAMILIES, Family

Numbers: TypeAlias = NDArray[np.float64]
Amount: TypeAlias = "Quantity | int | float"

# Operations that are not arithmetic. The last three are about the family that is the `subject`.
INPUT, LOG, TEST, DRAW, LOG_LIKELIHOOD, LOG_MASS = "input", "ln", "test", "draw", "pdf", "mass"

COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    ">": operator.gt,
    "=:=": operator.eq,
    "=<": operator.le,
    ">=": operator.ge,
    "=\\=": operator.ne,
}
_AS_IN_NUMPY = """sqrt exp log log2 log10 sin cos tan sinh cosh tanh floor abs sign round"""
# The arithmetic that quantities have. Any other needs their values.
ARITHMETIC: dict[tuple[str, int], Callable[..., Any]] = {
    **{(name, 1): getattr(np, name) for name in _AS_IN_NUMPY.split()},
    **{(f"a{name}", 1): getattr(np, f"arc{name}") for name in ("sin", "cos", "tan")},
    **{(name, 1): np.positive for name in ("+", "float")},
    **{(name, 1): np.trunc for name in ("integer", "truncate")},
    **{(name, 2): np.power for name in ("**", "^")},
    **{(name, 2): np.arctan2 for name in ("atan", "atan2")},
    **{(name, 2): np.floor_divide for name in ("//", "div")},
    ("-", 1): np.negative,
    ("ceiling", 1): np.ceil,
    ("+", 2): np.add,
    ("-", 2): np.subtract,
    ("*", 2): np.multiply,
    ("/", 2): np.divide,
    ("mod", 2): np.mod,
    ("min", 2): np.minimum,
    ("max", 2): np.maximum,
}


class Line(NamedTuple):
    """`slope * draw + offset`, whose slope is not 0."""

    draw: "Quantity"
    slope: float
    offset: float


class Quantity:
    """An operation on some `parts`. The `subject` is an input's name, a comparison or a family."""

    __slots__ = ("depth", "line", "number", "operation", "parts", "subject")

    def __init__(
        self, number: int, operation: str, subject: Any, parts: tuple[Amount, ...]
    ) -> None:
        self.number, self.operation, self.subject, self.parts = number, operation, subject, parts
        self.depth: int = max((it.depth + 1 for it in parts if type(it) is Quantity), default=0)
        self.line = Line(self, 1.0, 0.0) if operation == DRAW else _line(operation, parts)

    @property
    def family(self) -> Family:
        return FAMILIES[self.subject]


def _line(operation: str, parts: tuple[Amount, ...]) -> Line | None:
    lines = [it.line if isinstance(it, Quantity) else (None, 0.0, it) for it in parts]
    known = [line for line in lines if line]
    draws = [line[0] for line in known if line[0]]
    if len(known) < len(lines) or len(set(draws)) != 1:
        return None
    _, slopes, offsets = zip(*known, strict=True)
    if operation in ("+", "-", "float"):
        slope, offset = (ARITHMETIC[operation, len(parts)](*each) for each in (slopes, offsets))
    elif operation == "*" and len(draws) == 1:
        slope, offset = slopes[0] * offsets[1] + slopes[1] * offsets[0], offsets[0] * offsets[1]
    elif operation == "/" and slopes[1] == 0 and offsets[1] != 0:
        slope, offset = slopes[0] / offsets[1], offsets[0] / offsets[1]
    else:
        return None
    return Line(draws[0], float(slope), float(offset)) if slope else None


class Quantities:
    """Makes each quantity once, and numbers them so that parts come first."""

    def __init__(self) -> None:
        self.all: list[Quantity] = []
        self._known: dict[object, Quantity] = {}

    def of(
        self, operation: str, *parts: Amount, subject: Any = None, key: object = None
    ) -> Quantity:
        """Draws from one distribution are told apart by their `key`."""
        identity = operation, subject, key, parts
        if identity not in self._known:
            self.all.append(Quantity(len(self.all), operation, subject, parts))
            self._known[identity] = self.all[-1]
        return self._known[identity]


def reached_from(amounts: Iterable[Amount]) -> list[Quantity]:
    """The quantities among these and all their parts, in the order in which they were made."""
    reached, pending = set[Quantity](), list(amounts)
    while pending:
        if isinstance(amount := pending.pop(), Quantity) and amount not in reached:
            reached.add(amount)
            pending += amount.parts
    return sorted(reached, key=lambda each: each.number)


def value_where(line: Quantity, drawn: float) -> float:
    """The value of a quantity that is linear in one draw, rounded as its operations would be."""
    values: dict[Amount, Any] = {}
    for each in reached_from([line]):
        if each.line is not None and line.line is not None and each.line.draw is line.line.draw:
            operands = [values.get(part, part) for part in each.parts]
            is_draw = each.operation == DRAW
            values[each] = (
                drawn if is_draw else ARITHMETIC[each.operation, len(operands)](*operands)
            )
    return float(values[line])


class Undefined(ArithmeticError):
    """In some row, the quantity that is its argument has no value."""


class _Operations(NamedTuple):
    function: Callable[..., Any]
    members: list[Quantity]
    operands: NDArray[np.intp]
    targets: slice
    may_be_impossible: bool  # Its results are logarithms.


class Calculation:
    """Computes the `outputs`. `inputs` has the names of the columns that it must be given."""

    def __init__(self, outputs: Sequence[Amount]) -> None:
        groups: defaultdict[tuple[int, str, Any, int], list[Quantity]] = defaultdict(list)
        reached = reached_from(outputs)
        inputs = [each for each in reached if each.operation == INPUT]
        for each in reached:
            if each.operation != INPUT:
                groups[each.depth, each.operation, each.subject, len(each.parts)].append(each)
        parts = [*outputs, *(part for each in reached for part in each.parts)]
        constants = [*dict.fromkeys(part for part in parts if not isinstance(part, Quantity))]
        slots: dict[Amount, int] = {each: at for at, each in enumerate([*constants, *inputs])}
        self.inputs: list[Any] = [each.subject for each in inputs]
        self.draws = [each for each in reached if each.operation == DRAW]
        self._constants = np.array(constants, float)[:, None]
        self._steps: list[_Operations] = []
        for kind, members in sorted(groups.items(), key=lambda group: group[0][0]):
            operands = np.array([[slots[part] for part in each.parts] for each in members]).T
            targets = slice(len(slots), len(slots) + len(members))
            slots.update({each: at for at, each in enumerate(members, len(slots))})
            is_log = kind[1] in (LOG, LOG_LIKELIHOOD, LOG_MASS)
            self._steps.append(
                _Operations(function_of(*kind[1:]), members, operands, targets, is_log)
            )
        self.size = len(slots)
        self._outputs = np.array([slots[each] for each in outputs], np.intp)

    def run(self, inputs: Numbers, random: np.random.Generator | None = None) -> Numbers:
        """A row of outputs for each row of inputs, with new draws in each."""
        values, first = np.empty((self.size, len(inputs))), len(self._constants)
        values[:first], values[first : first + len(self.inputs)] = self._constants, inputs.T
        with np.errstate(all="ignore"):
            for function, members, operands, targets, may_be_impossible in self._steps:
                results = values[targets] = function(random, *values[operands])
                is_defined = results < np.inf if may_be_impossible else np.isfinite(results)
                if not is_defined.all():
                    raise Undefined(members[int(is_defined.all(axis=1).argmin())])
        return values[self._outputs].T


def function_of(operation: str, subject: Any, arity: int) -> Callable[..., Any]:
    """It takes a generator and the operands, and gives NaN where it is undefined."""
    if operation in (DRAW, LOG_LIKELIHOOD, LOG_MASS):
        return partial(_of_family, FAMILIES[subject], operation)
    plain = {LOG: np.log, TEST: COMPARISONS.get(subject)}.get(operation)
    function = plain or ARITHMETIC[operation, arity]
    return lambda _, *operands: function(*operands)


def _of_family(family: Family, operation: str, random: Any, *operands: Numbers) -> Any:
    parameters = operands[{DRAW: 0, LOG_LIKELIHOOD: 1, LOG_MASS: 2}[operation] :]
    is_accepted = family.accepts(*parameters)
    if not is_accepted.all():
        return np.where(is_accepted, 0.0, np.nan)
    if operation == DRAW:
        return family.draw(random, *operands)
    return (family.log_mass if operation == LOG_MASS else family.log_likelihood)(*operands)
