"""Running a schedule in PyTorch's own operations, a layer at a time.

A number is a mantissa of the tensors' own type, from about 1/2 up to 1 in size, times 2 to a 32-bit
exponent. So nothing underflows, in single precision too.
"""

import math
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from plp.circuit.batch.schedule import Schedule

LARGEST_LOG = 1e8  # A logarithm beyond this is taken as this, since exponents are integers.
LARGEST_EXPONENT = 1 << 28
EXPONENT_OF_ZERO = -2 * LARGEST_EXPONENT


class DeviceSchedule:
    """The arrays of a schedule on a device, with its constants in some precision."""

    def __init__(self, schedule: Schedule, like: Tensor) -> None:
        def placed(array: np.ndarray) -> Tensor:
            return torch.tensor(array, device=like.device)

        mantissas, exponents = np.frexp(schedule.constants)
        self.constant_mantissas = torch.from_numpy(mantissas).to(like.dtype).to(like.device)
        self.constant_exponents = placed(np.where(mantissas, exponents, EXPONENT_OF_ZERO))
        self.layers, self.inverts = placed(schedule.layers), placed(schedule.inverts)
        self.starts, self.outputs = placed(schedule.bounds), placed(schedule.outputs)
        self.left, self.right = placed(schedule.left), placed(schedule.right)
        self.input_is_log = placed(schedule.input_is_log)
        self.output_is_log = placed(schedule.output_is_log)


def in_layers(schedule: Schedule, placed: DeviceSchedule, inputs: Tensor) -> Tensor:
    """Run a schedule on rows of inputs with PyTorch's own operations, which every device has."""
    mantissas = inputs.new_empty((schedule.slot_count, len(inputs)))
    exponents = torch.empty_like(mantissas, dtype=torch.int32)
    constants, first = len(schedule.constants), schedule.first_sum
    mantissas[:constants] = placed.constant_mantissas[:, None]
    exponents[:constants] = placed.constant_exponents[:, None]
    loaded = _loaded(inputs, placed.input_is_log)
    mantissas[constants:first], exponents[constants:first] = (part.T for part in loaded)

    for (start, end), inverts in zip(pairwise(schedule.layers), schedule.inverts, strict=True):
        own = slice(schedule.bounds[start], schedule.bounds[end])
        left, right = placed.left[own], placed.right[own]
        lengths = placed.starts[start : end + 1].diff().long()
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
    logs = mantissa.clamp(min=0).log() + exponent * math.log(2)
    return torch.where(placed.output_is_log, logs, _scaled(mantissa, exponent))


def _scaled(values: Tensor, exponents: Tensor) -> Tensor:
    half = (exponents / 2).floor()  # A power of 2 may overflow where the product does not.
    return values * half.exp2() * (exponents - half).exp2()


def _loaded(inputs: Tensor, is_log: Tensor) -> tuple[Tensor, Tensor]:
    """Split inputs, of which some are logarithms, into mantissas and exponents."""
    logs = inputs.clamp(-LARGEST_LOG, LARGEST_LOG)
    exponent = torch.where(is_log, (logs / math.log(2)).floor().nan_to_num(), 0)
    rest = torch.where(inputs.isneginf(), 0, (logs - exponent * math.log(2)).exp())
    return _normalised(torch.where(is_log, rest, inputs), exponent.int())


def _normalised(values: Tensor, exponents: Tensor) -> tuple[Tensor, Tensor]:
    """Move each value's power of 2 into its exponent. Apple's GPUs have no `frexp` for this."""
    shifts = (values.abs().log2().floor() + 1).nan_to_num(0, 0, 0)
    mantissas = _scaled(values, -shifts)
    exponents = (exponents + shifts.int()).clamp(-LARGEST_EXPONENT, LARGEST_EXPONENT)
    return mantissas, torch.where(mantissas == 0, EXPONENT_OF_ZERO, exponents)
