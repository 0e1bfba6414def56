"""Running a schedule where the tensors are, a layer at a time.

A number is a mantissa of the tensors' own type, from 1/2 up to 1 in size, times 2 to a 32-bit
exponent. So nothing underflows, in single precision too.
"""

import math
from functools import cache
from importlib.util import find_spec
from itertools import pairwise
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor

from plp.batch.kernel import LARGEST_LOG
from plp.batch.schedule import Schedule

LARGEST_EXPONENT = 1 << 28
EXPONENT_OF_ZERO = -2 * LARGEST_EXPONENT
_MOST_NUMBERS = 1 << 28  # In the table at once. More rows than that allows take turns.


class Placed:
    """The arrays of a schedule on a device, with its constants in some precision."""

    def __init__(self, schedule: Schedule, like: Tensor) -> None:
        def placed(array: np.ndarray) -> Tensor:
            return torch.tensor(array, device=like.device)

        mantissas, exponents = np.frexp(schedule.constants)
        self.constant_mantissas = torch.tensor(mantissas, dtype=like.dtype, device=like.device)
        self.constant_exponents = placed(np.where(mantissas, exponents, EXPONENT_OF_ZERO))
        self.layers, self.inverts = placed(schedule.layers), placed(schedule.inverts)
        self.terms, self.outputs = placed(schedule.terms), placed(schedule.outputs)
        self.left, self.right = placed(schedule.left), placed(schedule.right)
        self.input_is_log = placed(schedule.input_is_log)
        self.output_is_log = placed(schedule.output_is_log)


_placed: WeakKeyDictionary[Schedule, dict[object, Placed]] = WeakKeyDictionary()


def evaluate(schedule: Schedule, inputs: Tensor) -> Tensor:
    """A row of outputs for each row of inputs, on their device and in their precision."""
    copies, kind = _placed.setdefault(schedule, {}), (inputs.device, inputs.dtype)
    if kind not in copies:
        copies[kind] = Placed(schedule, inputs)
    run = in_layers
    if inputs.is_cuda and _has_triton():
        from plp.torch.fused import fused as run
    rows = 1 << max(1, _MOST_NUMBERS // schedule.slot_count).bit_length() - 1
    if len(inputs) <= rows:
        return run(schedule, copies[kind], inputs)
    return torch.cat([run(schedule, copies[kind], part) for part in torch.split(inputs, rows)])


@cache
def _has_triton() -> bool:
    return find_spec("triton") is not None


def in_layers(schedule: Schedule, placed: Placed, inputs: Tensor) -> Tensor:
    """The arithmetic in PyTorch's own operations, which every device has."""
    mantissas = inputs.new_empty((schedule.slot_count, len(inputs)))
    exponents = torch.empty_like(mantissas, dtype=torch.int32)
    constants, first = len(schedule.constants), schedule.first_sum
    mantissas[:constants] = placed.constant_mantissas[:, None]
    exponents[:constants] = placed.constant_exponents[:, None]
    loaded = _loaded(inputs, placed.input_is_log)
    mantissas[constants:first], exponents[constants:first] = (part.T for part in loaded)

    for (start, end), inverts in zip(pairwise(schedule.layers), schedule.inverts, strict=True):
        terms = slice(schedule.terms[start], schedule.terms[end])
        left, right = placed.left[terms], placed.right[terms]
        lengths = placed.terms[start : end + 1].diff().long()
        owners = torch.repeat_interleave(lengths, output_size=len(left))
        powers = exponents[left] + exponents[right]
        top = exponents.new_full((end - start, len(inputs)), EXPONENT_OF_ZERO)
        top.scatter_reduce_(0, owners[:, None].expand_as(powers), powers, "amax")
        products = mantissas[left] * mantissas[right] * (powers - top[owners]).to(inputs).exp2()
        total = inputs.new_zeros(top.shape).index_add_(0, owners, products)
        if inverts:
            total, top = torch.where(total == 0, 0, 1 / total), -top
        sums = slice(first + start, first + end)
        mantissas[sums], exponents[sums] = _normalised(total, top)

    mantissa, exponent = mantissas[placed.outputs].T, exponents[placed.outputs].T.to(inputs)
    half = (exponent / 2).floor()  # A power of 2 may overflow where the number does not.
    logs = mantissa.clamp(min=0).log() + exponent * math.log(2)
    return torch.where(
        placed.output_is_log, logs, mantissa * half.exp2() * (exponent - half).exp2()
    )


def _loaded(inputs: Tensor, is_log: Tensor) -> tuple[Tensor, Tensor]:
    logs = inputs.clamp(-LARGEST_LOG, LARGEST_LOG)
    exponent = torch.where(is_log, (logs / math.log(2)).floor().nan_to_num(), 0)
    rest = torch.where(inputs.isneginf(), 0, (logs - exponent * math.log(2)).exp())
    return _normalised(torch.where(is_log, rest, inputs), exponent.int())


def _normalised(values: Tensor, exponents: Tensor) -> tuple[Tensor, Tensor]:
    mantissas, shifts = torch.frexp(values)
    exponents = (exponents + shifts).clamp(-LARGEST_EXPONENT, LARGEST_EXPONENT)
    return mantissas, torch.where(mantissas == 0, EXPONENT_OF_ZERO, exponents)
