"""The arithmetic of `layered.in_layers` as one Triton kernel.

A pass is a series of *steps*: loading the inputs, each layer, and reading the outputs. Rows are
independent, so a block of threads takes some of them (its *lanes*) through all the steps, in a
table of its own, and one launch does the whole pass. Where the rows are too few to fill the
device and the layers are wide, several blocks share each layer, and each step is a launch.
"""

# mypy: ignore-errors
# Triton's language has no types that mypy can read.

import math
from itertools import pairwise

import torch
import triton
import triton.language as tl
from torch import Tensor

from plp.circuit.batch.schedule import Schedule
from plp.torch.layered import EXPONENT_OF_ZERO, LARGEST_EXPONENT, LARGEST_LOG, DeviceSchedule

# First guesses, not yet tuned on a GPU: tests/benchmarks/batches.py times them.
_LANES = 16
_SUMS_AT_ONCE = 64
_WARPS = 16
_UNROLL = 2
_BLOCKS_TO_FILL = 256
_TILES_WORTH_A_LAUNCH = 16

_LARGEST_LOG = tl.constexpr(LARGEST_LOG)
_LARGEST_EXPONENT = tl.constexpr(LARGEST_EXPONENT)
_EXPONENT_OF_ZERO = tl.constexpr(EXPONENT_OF_ZERO)
_LOG_2 = tl.constexpr(math.log(2))
_INFINITY = tl.constexpr(math.inf)


def fused(schedule: Schedule, placed: DeviceSchedule, inputs: Tensor) -> Tensor:
    """Run a schedule on rows of inputs with the Triton kernel."""
    rows, layers = len(inputs), len(schedule.inverts)
    blocks = -(-rows // _LANES)
    mantissas = inputs.new_empty((blocks, schedule.slot_count, _LANES))
    exponents = torch.empty_like(mantissas, dtype=torch.int32)
    outputs = inputs.new_empty((rows, len(schedule.outputs)))
    sharing, steps = _sharing(schedule, blocks), range(layers + 3)
    launches = [(steps[0], steps[-1])] if sharing == 1 else pairwise(steps)
    sizes = rows, len(schedule.constants), inputs.shape[1], layers, outputs.shape[1]
    with torch.cuda.device_of(inputs):
        for launch in launches:
            _steps[blocks, sharing](
                *(inputs.contiguous(), outputs, mantissas, exponents),
                *(placed.constant_mantissas, placed.constant_exponents, placed.input_is_log),
                *(placed.layers, placed.inverts, placed.starts, placed.left, placed.right),
                *(placed.outputs, placed.output_is_log, schedule.slot_count, *sizes, *launch),
                LANES=_LANES,
                TILE=_SUMS_AT_ONCE,
                UNROLL=_UNROLL,
                num_warps=_WARPS,
            )
    return outputs


def _sharing(schedule: Schedule, blocks: int) -> int:
    """How many blocks of threads share the layers of each run of rows."""
    tiles = schedule.slot_count // (len(schedule.inverts) + 2) // _SUMS_AT_ONCE
    idle = _BLOCKS_TO_FILL // max(blocks, 1)
    return max(1, min(tiles, idle)) if tiles >= _TILES_WORTH_A_LAUNCH else 1


@triton.jit(do_not_specialize=range(14, 22))
def _steps(
    inputs,
    outputs,
    mantissas,
    exponents,
    constant_mantissas,
    constant_exponents,
    input_is_log,
    layers,
    inverts,
    starts,
    left,
    right,
    output_slots,
    output_is_log,
    slot_count,
    row_count,
    constant_count,
    input_count,
    layer_count,
    output_count,
    first_step,
    end_step,
    LANES: tl.constexpr,
    TILE: tl.constexpr,
    UNROLL: tl.constexpr,
):
    block, lane = tl.program_id(0).to(tl.int64), tl.arange(0, LANES)[None, :]
    table = block * slot_count * LANES + lane
    mantissas, exponents, row = mantissas + table, exponents + table, block * LANES + lane
    tile = tl.arange(0, TILE)[:, None]
    own, stride = tl.program_id(1) * TILE, tl.num_programs(1) * TILE

    if first_step == 0:
        for start in range(own, constant_count, stride):
            slot = start + tile
            wanted = slot < constant_count
            tl.store(mantissas + slot * LANES, tl.load(constant_mantissas + slot, wanted), wanted)
            tl.store(exponents + slot * LANES, tl.load(constant_exponents + slot, wanted), wanted)
        for start in range(own, input_count, stride):
            column = start + tile
            wanted = column < input_count
            value = tl.load(inputs + row * input_count + column, wanted & (row < row_count), 0.0)
            value, power = _loaded(value, tl.load(input_is_log + column, wanted, 0))
            _put(mantissas, exponents, (constant_count + column) * LANES, wanted, value, power)
        tl.debug_barrier()

    for layer in range(tl.maximum(first_step - 1, 0), tl.minimum(end_step - 1, layer_count)):
        end, is_inverted = tl.load(layers + layer + 1), tl.load(inverts + layer)
        for start in range(tl.load(layers + layer) + own, end, stride):
            each = start + tile
            wanted = each < end
            position = tl.load(starts + each, wanted, 0)
            stop = tl.load(starts + each + 1, wanted, 0)
            last = tl.minimum(start + TILE, end)  # The longest sums of a layer come last.
            longest = tl.load(starts + last) - tl.load(starts + last - 1)
            total = tl.zeros((TILE, LANES), mantissas.dtype.element_ty)
            top = tl.full((TILE, LANES), _EXPONENT_OF_ZERO, tl.int32)
            for _round in range(0, longest, UNROLL):
                for _step in tl.static_range(UNROLL):
                    # A sum that has ended reads slot 0, which is ZERO.
                    one = tl.load(left + position, position < stop, 0) * LANES
                    other = tl.load(right + position, position < stop, 0) * LANES
                    product = tl.load(mantissas + one) * tl.load(mantissas + other)
                    power = tl.load(exponents + one) + tl.load(exponents + other)
                    scale = _power_of_two(-tl.abs(power - top), total)
                    total = tl.where(power > top, total * scale + product, total + product * scale)
                    top = tl.maximum(top, power)
                    position += 1
            if is_inverted:
                total, top = tl.where(total == 0, 0.0, 1 / total), -top
            at = (constant_count + input_count + each) * LANES
            _put(mantissas, exponents, at, wanted, total, top)
        tl.debug_barrier()

    if end_step == layer_count + 2:
        for start in range(own, output_count, stride):
            column = start + tile
            wanted = column < output_count
            at = tl.load(output_slots + column, wanted, 0) * LANES
            is_log = tl.load(output_is_log + column, wanted, 0)
            value = _read(tl.load(mantissas + at), tl.load(exponents + at), is_log)
            tl.store(outputs + row * output_count + column, value, wanted & (row < row_count))


@triton.jit
def _loaded(value, is_log):
    log_2 = tl.full((), _LOG_2, value.dtype)
    log = tl.where(tl.abs(value) > _LARGEST_LOG, tl.where(value < 0, -1, 1) * _LARGEST_LOG, value)
    power = tl.where(is_log & (value == value), tl.floor(log / log_2), 0.0)
    rest = tl.where(value == -_INFINITY, 0.0, tl.exp(log - power * log_2))
    value = tl.where(is_log, rest, value)
    is_tiny = tl.abs(value) < 2.0**-64  # Only normal floats show their exponents in their bits.
    return tl.where(is_tiny, value * 2.0**64, value), power.to(tl.int32) - tl.where(is_tiny, 64, 0)


@triton.jit
def _read(mantissa, exponent, is_log):
    log_2, half = tl.full((), _LOG_2, mantissa.dtype), exponent >> 1
    log = tl.log(tl.where(mantissa < 0, 0.0, mantissa)) + exponent * log_2
    value = mantissa * _power_of_two(half, mantissa) * _power_of_two(exponent - half, mantissa)
    return tl.where(is_log, log, value)


@triton.jit
def _put(mantissas, exponents, at, wanted, value, power):
    """Store `value * 2 ** power`, normalised."""
    if value.dtype == tl.float64:
        shift = tl.minimum((tl.abs(value).to(tl.int64, bitcast=True) >> 52) - 1022, 1022)
    else:
        shift = tl.minimum((tl.abs(value).to(tl.int32, bitcast=True) >> 23) - 126, 126)
    shift = shift.to(tl.int32)
    power = tl.minimum(tl.maximum(power + shift, -_LARGEST_EXPONENT), _LARGEST_EXPONENT)
    tl.store(mantissas + at, value * _power_of_two(-shift, value), wanted)
    tl.store(exponents + at, tl.where(value == 0, _EXPONENT_OF_ZERO, power), wanted)


@triton.jit
def _power_of_two(power, like):
    """In the type of `like`: 0 if it is too small for that, and its largest power if too large.

    The layout of IEEE floats is written out, since older Tritons cannot read it off a type.
    """
    if like.dtype == tl.float64:
        bits = tl.minimum(tl.maximum(power + 1023, 0), 2046).to(tl.int64) << 52
    else:
        bits = tl.minimum(tl.maximum(power + 127, 0), 254) << 23
    return bits.to(like.dtype, bitcast=True)
