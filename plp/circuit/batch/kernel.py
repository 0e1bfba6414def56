"""The loops of a batch. Cython compiles this module, because mypyc cannot vectorise.

A number is `mantissa * UNIT ** exponent`, as in `Scaled`, but it may be negative. The memory holds
a run of mantissas and a run of exponents for each slot, with one *lane* for each row in hand. The
loops over lanes have no branches, so they become vector instructions.
"""

# mypy: always-false=compiled

from typing import TYPE_CHECKING, TypeAlias

import cython
import numpy as np
from cython.cimports.libc.math import exp, fabs, floor, log

from plp.circuit import circuit, scaled

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from plp.circuit.batch.layers import Schedule

if cython.compiled:
    Index = cython.typedef(cython.Py_ssize_t)
    Slots = cython.typedef(cython.int[::1])
    Triples = cython.typedef(cython.int[:, ::1])
    Flags = cython.typedef(cython.uchar[::1])
    Floats = cython.typedef(cython.double[::1])
    Matrix = cython.typedef(cython.double[:, ::1])
    ReadSlots = cython.typedef(cython.const[cython.int][::1])
    ReadFlags = cython.typedef(cython.const[cython.uchar][::1])
    ReadFloats = cython.typedef(cython.const[cython.double][:])
    ReadMatrix = cython.typedef(cython.const[cython.double][:, :])
else:
    Index: TypeAlias = int
    Slots: TypeAlias = "NDArray[np.int32]"
    Triples: TypeAlias = Slots
    Flags: TypeAlias = "NDArray[np.uint8]"
    Floats: TypeAlias = "NDArray[np.float64]"
    Matrix: TypeAlias = Floats
    ReadSlots: TypeAlias = Slots
    ReadFlags: TypeAlias = Flags
    ReadFloats: TypeAlias = Floats
    ReadMatrix: TypeAlias = Floats

WIDE = 16 if cython.compiled else 1  # Rows that run at once, unless they run singly.
LARGEST_LOG = 1e15  # A logarithm beyond this, but for that of 0, is taken as this.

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


def trace(products: Triples, may_be_copy: ReadFlags, original: Slots, depth: Slots) -> None:
    """Redirect each product's operands past any copies, and find the depth of each sum.

    The original of a sum starts as ZERO, and that of a copy ends as what it copies.
    """
    at: Index
    for at in range(products.shape[0]):
        target: cython.int = products[at, 0]
        left: cython.int = original[products[at, 1]]
        right: cython.int = original[products[at, 2]]
        products[at, 1], products[at, 2] = left, right
        if left == _ZERO or right == _ZERO:
            continue
        if may_be_copy[target] and (left == _ONE or right == _ONE):
            original[target] = right if left == _ONE else left
        else:
            original[target] = target
            depth[target] = max(depth[target], depth[left] + 1, depth[right] + 1)


def mark_operands(products: Triples, needed: Flags) -> None:
    """Mark every slot that a `needed` slot depends on as needed too."""
    at: Index
    for at in range(products.shape[0] - 1, -1, -1):
        if needed[products[at, 0]]:
            needed[products[at, 1]] = needed[products[at, 2]] = 1


@cython.final
@cython.cclass
class LaneMemory:
    """One thread's working memory for a schedule, which runs `lanes` (1 or WIDE) rows at once."""

    _numbers: Floats
    _lanes: Index
    _first_input: Index
    _first_sum: Index
    _input_is_log: ReadFlags
    _layers: ReadSlots
    _inverts: ReadFlags
    _bounds: ReadSlots
    _left: ReadSlots
    _right: ReadSlots
    _outputs: ReadSlots
    _output_is_log: ReadFlags

    def __init__(self, schedule: "Schedule", lanes: Index) -> None:
        # Vectors that straddle cache lines cost double, and NumPy aligns to less than a line.
        numbers = np.empty(2 * lanes * schedule.slot_count + 8)
        self._numbers, self._lanes = numbers[(64 - numbers.ctypes.data % 64) // 8 :], lanes
        self._first_input, self._first_sum = len(schedule.constants), schedule.first_sum
        self._input_is_log = schedule.input_is_log.view(np.uint8)
        self._layers, self._inverts = schedule.layers, schedule.inverts.view(np.uint8)
        self._bounds, self._left, self._right = schedule.bounds, schedule.left, schedule.right
        self._outputs = schedule.outputs
        self._output_is_log = schedule.output_is_log.view(np.uint8)
        constants: ReadFloats = schedule.constants
        slot: Index
        lane: Index
        for slot in range(self._first_input):
            for lane in range(lanes):
                self._load(slot, lane, constants[slot], False)

    def run(self, inputs: ReadMatrix, outputs: Matrix) -> None:
        """Fill in a row of outputs for each row of inputs."""
        block: Index
        column: Index
        lane: Index
        with cython.nogil:
            for block in range((inputs.shape[0] + self._lanes - 1) // self._lanes):
                first: Index = block * self._lanes
                rows: Index = min(self._lanes, inputs.shape[0] - first)
                for column in range(inputs.shape[1]):
                    for lane in range(self._lanes):  # Spare lanes repeat the last row.
                        given: cython.double = inputs[first + min(lane, rows - 1), column]
                        self._load(
                            self._first_input + column, lane, given, self._input_is_log[column]
                        )
                _run_layers(self)
                for column in range(outputs.shape[1]):
                    for lane in range(rows):
                        outputs[first + lane, column] = self._read(column, lane)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _load(
        self, slot: Index, lane: Index, value: cython.double, is_log: cython.int
    ) -> cython.void:
        exponent: cython.double = 0.0
        if is_log and value == -_INFINITY:
            value = 0.0
        elif is_log and value == value:
            value = max(-_LARGEST_LOG, min(_LARGEST_LOG, value))
            exponent = floor(value / _LOG_UNIT + 0.5)
            value = exp(value - exponent * _LOG_UNIT)
        while 0.0 < fabs(value) < _LOW:
            value, exponent = value * _UNIT, exponent - 1.0
        while _HIGH < fabs(value) < _INFINITY:
            value, exponent = value * _STEP, exponent + 1.0
        at: Index = 2 * self._lanes * slot + lane
        self._numbers[at] = value
        self._numbers[at + self._lanes] = _EXPONENT_OF_ZERO if value == 0.0 else exponent

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _read(self, column: Index, lane: Index) -> cython.double:
        at: Index = 2 * self._lanes * self._outputs[column] + lane
        value: cython.double = self._numbers[at]
        exponent: cython.double = self._numbers[at + self._lanes]
        if self._output_is_log[column]:
            return -_INFINITY if value <= 0.0 else log(value) + exponent * _LOG_UNIT
        while exponent < 0.0 and fabs(value) > 0.0:
            value, exponent = value * _STEP, exponent + 1.0
        while exponent > 0.0 and fabs(value) < _INFINITY:
            value, exponent = value * _UNIT, exponent - 1.0
        return value

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _sum(self, each: Index, lanes: Index) -> cython.void:
        """Compute one sum in every lane, and bring its mantissas back between LOW and HIGH."""
        top = cython.declare(cython.double[16])  # type: ignore[misc, valid-type]
        total = cython.declare(cython.double[16])  # type: ignore[misc, valid-type]
        index: Index
        lane: Index
        one: Index = 2 * lanes * self._left[self._bounds[each]]
        other: Index = 2 * lanes * self._right[self._bounds[each]]
        for lane in range(lanes):
            total[lane] = self._numbers[one + lane] * self._numbers[other + lane]
            top[lane] = self._numbers[one + lanes + lane] + self._numbers[other + lanes + lane]
        for index in range(self._bounds[each] + 1, self._bounds[each + 1]):
            one, other = 2 * lanes * self._left[index], 2 * lanes * self._right[index]
            for lane in range(lanes):
                product: cython.double = self._numbers[one + lane] * self._numbers[other + lane]
                exponent: cython.double = (
                    self._numbers[one + lanes + lane] + self._numbers[other + lanes + lane]
                )
                gap: cython.double = exponent - top[lane]
                higher: cython.double = product if gap > 0.0 else total[lane]
                lower: cython.double = total[lane] if gap > 0.0 else product
                total[lane] = higher + lower * _steps_down(fabs(gap))
                top[lane] = max(top[lane], exponent)
        at: Index = 2 * lanes * (self._first_sum + each)
        for lane in range(lanes):
            size: cython.double = fabs(total[lane])
            is_small: cython.double = 1.0 if size < _LOW else 0.0
            is_large: cython.double = 1.0 if size > _HIGH else 0.0
            scale: cython.double = is_small * _UNIT + is_large * _STEP + (1.0 - is_small - is_large)
            self._numbers[at + lane] = total[lane] * scale
            top[lane] += is_large - is_small
        for lane in range(lanes):
            self._numbers[at + lanes + lane] = (
                _EXPONENT_OF_ZERO if total[lane] == 0.0 else top[lane]
            )

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _invert(self, each: Index) -> cython.void:
        first: Index = 2 * self._lanes * (self._first_sum + each)
        at: Index
        for at in range(first, first + self._lanes):
            if self._numbers[at] != 0.0:
                self._numbers[at] = 1.0 / self._numbers[at]
                self._numbers[at + self._lanes] *= -1.0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
@cython.callspec("PLP_VECTORISED")
def _run_layers(memory: LaneMemory) -> cython.void:
    layer: Index
    each: Index
    for layer in range(memory._inverts.shape[0]):
        for each in range(memory._layers[layer], memory._layers[layer + 1]):
            # Constants for the lanes let the C compiler unroll their loops.
            if memory._lanes == 1:
                memory._sum(each, 1)
            else:
                memory._sum(each, 16)
            if memory._inverts[layer]:
                memory._invert(each)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _steps_down(gap: cython.double) -> cython.double:
    """`UNIT ** -gap`, or 0 from 3 on: products span two units, so what is lower cannot matter."""
    return max(max(1.0 - gap, _STEP * (2.0 - gap)), _STEP * _STEP * max(3.0 - gap, 0.0))
