"""A tape as a differentiable function of tensors. Its backward pass is another such function."""

from copy import copy
from functools import reduce
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from plp.batch import cpu
from plp.batch.schedule import scheduled
from plp.batch.tape import Tape, slots_of
from plp.limits import Budget
from plp.torch import device

# The slope of a logarithm at a tiny probability can be too large for a float, and a softmax would
# turn an infinite one into NaN. This leaves room for it to add many of them up.
_HEADROOM = 2.0**-16


class TapeFunction:
    """Takes matrices that are the tape's inputs when side by side, and gives a column an output.

    No output is above `most`, which rounding alone could make it.
    """

    def __init__(
        self, tape: Tape, outputs: ArrayLike, log: ArrayLike, budget: Budget, most: float | None
    ) -> None:
        self._tape = tape
        self._outputs = slots_of(outputs)
        self.schedule = scheduled(tape, outputs, log, budget)
        self._most = most
        self._pullbacks: dict[tuple[tuple[int, bool], ...], TapeFunction] = {}

    def __call__(self, *blocks: Tensor) -> Tensor:
        outputs: Tensor = _Autograd.apply(self, *blocks)  # type: ignore[no-untyped-call]
        return outputs

    def values(self, blocks: tuple[Tensor, ...]) -> Tensor:
        dtype = reduce(torch.promote_types, [block.dtype for block in blocks], torch.float32)
        inputs = blocks[0] if len(blocks) == 1 else torch.cat(blocks, dim=1)
        if inputs.is_cpu:
            rows, threads = inputs.detach().double().numpy(), torch.get_num_threads()
            outputs = torch.from_numpy(cpu.evaluate(self.schedule, rows, Budget(), threads))
        else:
            outputs = device.evaluate(self.schedule, inputs.to(dtype))
        largest = torch.finfo(dtype).max * _HEADROOM
        bounds = (-largest, largest) if self._most is None else (None, self._most)
        return outputs.clamp_(*bounds).to(dtype)

    def pullback(self, blocks: tuple[tuple[int, bool], ...]) -> "TapeFunction":
        """From the inputs and the outputs' gradient, to the gradient of the inputs that want it.

        Each block has a width, and wants it or not. The values are worked out again, which keeps
        a pass within the cache, and nothing in memory between passes.
        """
        if blocks not in self._pullbacks:
            tape, is_log = copy(self._tape), self.schedule.output_is_log
            widths, wants = zip(*blocks, strict=True)
            wanted = np.repeat(wants, widths)
            inputs, input_is_log = tape.input_slots[wanted], tape.input_is_log[wanted]
            seeds = tape.inputs(len(self._outputs))
            seeds[is_log] = tape.quotients(seeds[is_log], self._outputs[is_log])
            slopes = tape.derivatives(self._outputs, seeds)[inputs]
            slopes[input_is_log] = tape.products(slopes[input_is_log], inputs[input_is_log])
            self._pullbacks[blocks] = TapeFunction(tape, slopes, False, Budget(), None)
        return self._pullbacks[blocks]


class _Autograd(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, function: TapeFunction, *blocks: Tensor) -> Tensor:
        context.function = function
        context.save_for_backward(*blocks)
        return function.values(blocks)

    @staticmethod
    def backward(context: Any, *upstream: Tensor) -> tuple[Tensor | None, ...]:
        blocks, wants = context.saved_tensors, context.needs_input_grad[1:]
        kinds = tuple((block.shape[1], want) for block, want in zip(blocks, wants, strict=True))
        slopes = context.function.pullback(kinds)(*blocks, *upstream)
        parts = iter(slopes.split([width for width, want in kinds if want], dim=1))
        return None, *(next(parts) if want else None for want in wants)
