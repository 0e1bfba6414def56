"""The loops of a batch. Cython compiles this module, because mypyc cannot vectorise.

A number is `mantissa * UNIT ** exponent`, as in `Scaled`, but it may be negative. The table holds
a run of mantissas and a run of exponents for each slot, with one *lane* for each row in hand. The
loops over lanes have no branches, so they become vector instructions.
"""

# mypy: always-false=compiled

from typing import TYPE_CHECKING, TypeAlias

import cython
from cython.cimports.libc.math import exp, fabs, floor, log

from plp.circuit import circuit, scaled

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

if cython.compiled:
    Index = cython.typedef(cython.Py_ssize_t)
    Slots = cython.typedef(cython.int[::1])
    Terms = cython.typedef(cython.int[:, ::1])
    Flags = cython.typedef(cython.uchar[::1])
    Floats = cython.typedef(cython.double[::1])
    Matrix = cython.typedef(cython.double[:, ::1])
    ReadSlots = cython.typedef(cython.const[cython.int][::1])
    ReadFlags = cython.typedef(cython.const[cython.uchar][::1])
    ReadMatrix = cython.typedef(cython.const[cython.double][:, :])
else:
    Index: TypeAlias = int
    Slots: TypeAlias = "NDArray[np.int32]"
    Terms: TypeAlias = Slots
    Flags: TypeAlias = "NDArray[np.uint8]"
    Floats: TypeAlias = "NDArray[np.float64]"
    Matrix: TypeAlias = Floats
    ReadSlots: TypeAlias = Slots
    ReadFlags: TypeAlias = Flags
    ReadMatrix: TypeAlias = Floats

WIDE = 16 if cython.compiled else 1  # The lanes, unless there is one.
LARGEST_LOG = 1e8  # A logarithm beyond this, but for that of 0, is taken as this.

_ZERO = cython.declare(cython.int, circuit.ZERO)
_ONE = cython.declare(cython.int, circuit.ONE)
_UNIT = cython.declare(cython.double, scaled.UNIT)
_HIGH = cython.declare(cython.double, scaled.HIGH)
_LOW = cython.declare(cython.double, scaled.LOW)
_STEP = cython.declare(cython.double, 1 / scaled.UNIT)
_LOG_UNIT = cython.declare(cython.double, log(scaled.UNIT))
_LARGEST_LOG = cython.declare(cython.double, LARGEST_LOG)
_INFINITY = cython.declare(cython.double, float("inf"))
_EXPONENT_OF_ZERO = cython.declare(cython.double, -1e300)


def trace(terms: Terms, may_be_copy: ReadFlags, original: Slots, depth: Slots) -> None:
    """Let each term read the originals of its operands, and find the depths of the sums.

    The original of a sum starts as ZERO, and that of a copy ends as what it copies.
    """
    term: Index
    for term in range(terms.shape[0]):
        target: cython.int = terms[term, 0]
        left: cython.int = original[terms[term, 1]]
        right: cython.int = original[terms[term, 2]]
        terms[term, 1], terms[term, 2] = left, right
        if left == _ZERO or right == _ZERO:
            continue
        if may_be_copy[target] and (left == _ONE or right == _ONE):
            original[target] = right if left == _ONE else left
        else:
            original[target] = target
            depth[target] = max(depth[target], depth[left] + 1, depth[right] + 1)


def mark_operands(terms: Terms, needed: Flags) -> None:
    term: Index
    for term in range(terms.shape[0] - 1, -1, -1):
        if needed[terms[term, 0]]:
            needed[terms[term, 1]] = needed[terms[term, 2]] = 1


def load(table: Floats, lanes: Index, first: Index, rows: ReadMatrix, is_log: ReadFlags) -> None:
    """Put the columns in the slots from `first` on. Spare lanes repeat the last row."""
    column: Index
    lane: Index
    with cython.nogil:
        for column in range(rows.shape[1]):
            for lane in range(lanes):
                mantissa: cython.double = rows[min(lane, rows.shape[0] - 1), column]
                exponent: cython.double = 0.0
                if is_log[column] and mantissa == -_INFINITY:
                    mantissa = 0.0
                elif is_log[column] and mantissa == mantissa:
                    mantissa = max(-_LARGEST_LOG, min(_LARGEST_LOG, mantissa))
                    exponent = floor(mantissa / _LOG_UNIT + 0.5)
                    mantissa = exp(mantissa - exponent * _LOG_UNIT)
                while 0.0 < fabs(mantissa) < _LOW:
                    mantissa, exponent = mantissa * _UNIT, exponent - 1.0
                while _HIGH < fabs(mantissa) < _INFINITY:
                    mantissa, exponent = mantissa * _STEP, exponent + 1.0
                at: Index = 2 * lanes * (first + column) + lane
                table[at] = mantissa
                table[at + lanes] = _EXPONENT_OF_ZERO if mantissa == 0.0 else exponent


def read(table: Floats, lanes: Index, slots: ReadSlots, is_log: ReadFlags, rows: Matrix) -> None:
    column: Index
    lane: Index
    with cython.nogil:
        for column in range(rows.shape[1]):
            for lane in range(rows.shape[0]):
                at: Index = 2 * lanes * slots[column] + lane
                value: cython.double = table[at]
                exponent: cython.double = table[at + lanes]
                if is_log[column]:
                    value = -_INFINITY if value <= 0.0 else log(value) + exponent * _LOG_UNIT
                else:
                    while exponent < 0.0 and fabs(value) > 0.0:
                        value, exponent = value * _STEP, exponent + 1.0
                    while exponent > 0.0 and fabs(value) < _INFINITY:
                        value, exponent = value * _UNIT, exponent - 1.0
                rows[lane, column] = value


def run(
    table: Floats,
    lanes: Index,
    first: Index,
    layers: ReadSlots,
    inverts: ReadFlags,
    terms: ReadSlots,
    left: ReadSlots,
    right: ReadSlots,
) -> None:
    """Work out the sums of a `Schedule`, whose slots start at `first`."""
    with cython.nogil:
        _run(table, lanes, first, layers, inverts, terms, left, right)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
@cython.callspec("PLP_VECTORISED")
def _run(
    table: Floats,
    lanes: Index,
    first: Index,
    layers: ReadSlots,
    inverts: ReadFlags,
    terms: ReadSlots,
    left: ReadSlots,
    right: ReadSlots,
) -> cython.int:
    layer: Index
    each: Index
    for layer in range(inverts.shape[0]):
        for each in range(layers[layer], layers[layer + 1]):
            # Constants for the lanes let the C compiler unroll their loops.
            if lanes == 1:
                _sum(table, 1, first + each, left, right, terms[each], terms[each + 1])
            else:
                _sum(table, 16, first + each, left, right, terms[each], terms[each + 1])
            if inverts[layer]:
                _invert(table, lanes, first + each)
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _sum(
    table: Floats,
    lanes: Index,
    target: Index,
    left: ReadSlots,
    right: ReadSlots,
    start: Index,
    end: Index,
) -> cython.int:
    top = cython.declare(cython.double[16])  # type: ignore[misc, valid-type]
    total = cython.declare(cython.double[16])  # type: ignore[misc, valid-type]
    term: Index
    lane: Index
    for lane in range(lanes):
        top[lane], total[lane] = _EXPONENT_OF_ZERO, 0.0
    for term in range(start, end):
        one: Index = 2 * lanes * left[term]
        other: Index = 2 * lanes * right[term]
        for lane in range(lanes):
            top[lane] = max(top[lane], table[one + lanes + lane] + table[other + lanes + lane])
    for term in range(start, end):
        one, other = 2 * lanes * left[term], 2 * lanes * right[term]
        for lane in range(lanes):
            gap: cython.double = top[lane] - (
                table[one + lanes + lane] + table[other + lanes + lane]
            )
            # Products span two units, so one that is three below the top cannot matter.
            scale: cython.double = _STEP * _STEP if gap == 2.0 else 0.0
            scale = _STEP if gap == 1.0 else scale
            scale = 1.0 if gap == 0.0 else scale
            total[lane] += table[one + lane] * table[other + lane] * scale
    for lane in range(lanes):
        size: cython.double = fabs(total[lane])
        shift: cython.double = -1.0 if size < _LOW else 0.0
        shift = 1.0 if size > _HIGH else shift
        scale = _UNIT if size < _LOW else 1.0
        scale = _STEP if size > _HIGH else scale
        exponent: cython.double = top[lane] + shift
        table[2 * lanes * target + lane] = total[lane] * scale
        table[2 * lanes * target + lanes + lane] = _EXPONENT_OF_ZERO if size == 0.0 else exponent
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _invert(table: Floats, lanes: Index, slot: Index) -> cython.int:
    at: Index
    for at in range(2 * lanes * slot, 2 * lanes * slot + lanes):
        if table[at] != 0.0:
            table[at], table[at + lanes] = 1.0 / table[at], -table[at + lanes]
    return 0
