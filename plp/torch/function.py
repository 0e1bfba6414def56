"""A tape as a differentiable function of tensors. Its backward pass is another such function.

A small circuit takes less time than a dozen operations of PyTorch. So all that is to be done
around it is done here, in one node of the graph.
"""

from collections.abc import Sequence
from copy import copy
from itertools import accumulate, compress, pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from plp.batch import cpu
from plp.batch.schedule import scheduled
from plp.batch.tape import Slots, Tape, slots_of
from plp.errors import PlpError
from plp.limits import Budget
from plp.torch import device

SLACK = 1e-4  # Enough for finite differences at probabilities of 0 and 1.
# The slope of a logarithm at a tiny probability can be too large for a float, and a softmax would
# turn an infinite one into NaN. This leaves room for it to add many of them up.
_LARGEST = {each: torch.finfo(each).max / 2**16 for each in (torch.float32, torch.float64)}

Shape = Sequence[int]


class Guard(NamedTuple):
    """Slots that only bad inputs take above SLACK."""

    slots: Slots
    message: str
    hint: str = ""
    error: type[PlpError] = PlpError


class TapeFunction:
    """Takes a tensor for each run of the tape's inputs, and gives one for each run of `outputs`.

    A tensor may have any shape that holds its run for the first row, then for the second, and so
    on. No output is above `most`, which rounding alone could make it.
    """

    def __init__(
        self,
        tape: Tape,
        widths: Sequence[int],
        outputs: Sequence[Slots],
        log: bool,
        budget: Budget,
        most: float | None = None,
        guards: Sequence[Guard] = (),
    ) -> None:
        self._tape, self._widths, self._outputs = tape, widths, outputs
        self._log, self._most = log, most
        self._guards = [guard for guard in guards for _ in range(guard.slots.size)]
        self._bounds = [0, *accumulate(map(len, outputs))]
        slots = np.concatenate([*outputs, *(guard.slots.ravel() for guard in guards)])
        is_log = log & (np.arange(len(slots)) < self._bounds[-1])
        self.schedule = scheduled(tape, slots, is_log, budget)
        self._pullbacks: dict[tuple[bool, ...], TapeFunction] = {}

    def __call__(self, rows: int, shapes: Sequence[Shape], *inputs: Tensor) -> Sequence[Tensor]:
        if not torch.is_grad_enabled():
            return self.values(rows, shapes, inputs)
        found: Sequence[Tensor] = _Node.apply(self, rows, shapes, *inputs)  # type: ignore[no-untyped-call]
        return found

    def values(self, rows: int, shapes: Sequence[Shape], inputs: Sequence[Tensor]) -> list[Tensor]:
        is_double = any(each.dtype == torch.float64 for each in inputs)
        dtype = torch.float64 if is_double else torch.float32
        runs = zip(inputs, self._widths, strict=True)
        if not inputs[0].is_cpu:
            parts = [each.reshape(rows, width) for each, width in runs]
            matrix = (torch.cat(parts, dim=1) if len(parts) > 1 else parts[0]).to(dtype)
            return self._finished(device.evaluate(self.schedule, matrix), shapes, dtype)
        arrays = [_array(each).reshape(rows, width) for each, width in runs]
        joined = np.concatenate(arrays, axis=1, dtype=np.float64)
        outputs = cpu.evaluate(self.schedule, joined, Budget(), torch.get_num_threads())
        kind = np.float64 if is_double else np.float32
        parts = self._finished(outputs, shapes, dtype)
        return [torch.from_numpy(np.asarray(each, kind)) for each in parts]

    def pullback(self, wanted: tuple[bool, ...]) -> "TapeFunction":
        """From the inputs and the outputs' gradients, to the gradients of the wanted inputs.

        The values are worked out again, which keeps a pass within the cache, and nothing in
        memory between passes.
        """
        if wanted not in self._pullbacks:
            tape, outputs = copy(self._tape), np.concatenate(self._outputs)
            inputs, is_log = tape.input_slots, tape.input_is_log
            seeds = tape.inputs(len(outputs))
            seeds = tape.quotients(seeds, outputs) if self._log else seeds
            slopes = tape.derivatives(outputs, seeds)[inputs]
            slopes[is_log] = tape.products(slopes[is_log], inputs[is_log])
            runs = compress(np.split(slopes, slots_of(self._widths).cumsum()), wanted)
            widths = [*self._widths, *map(len, self._outputs)]
            self._pullbacks[wanted] = TapeFunction(tape, widths, list(runs), False, Budget())
        return self._pullbacks[wanted]

    def _finished(self, outputs: Any, shapes: Sequence[Shape], dtype: torch.dtype) -> list[Any]:
        """Check the guards, and cut a matrix of NumPy or of PyTorch into the outputs."""
        if self._guards and len(excess := outputs[:, self._bounds[-1] :]):
            if not excess.max().item() <= SLACK:
                example, column = torch.as_tensor(~(excess <= SLACK)).nonzero()[0].tolist()
                _, message, hint, error = self._guards[column]
                raise error(f"in example {example}, {message}", hint=hint)
        largest = _LARGEST[dtype]
        limits = (-largest, largest) if self._most is None else (None, self._most)
        runs = zip(pairwise(self._bounds), shapes, strict=True)
        return [outputs[:, start:end].reshape(shape).clip(*limits) for (start, end), shape in runs]


def _array(tensor: Tensor) -> np.ndarray:
    return (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy()


class _Node(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, function: TapeFunction, rows: int, shapes: Sequence[Shape], *inputs: Tensor
    ) -> tuple[Tensor, ...]:
        context.function, context.rows = function, rows
        context.save_for_backward(*inputs)
        return tuple(function.values(rows, shapes, inputs))

    @staticmethod
    def backward(context: Any, *upstream: Tensor) -> tuple[Tensor | None, ...]:
        inputs, wanted = context.saved_tensors, context.needs_input_grad[3:]
        shapes = [each.shape for each in compress(inputs, wanted)]
        slopes = iter(context.function.pullback(wanted)(context.rows, shapes, *inputs, *upstream))
        return tuple(next(slopes) if want else None for want in context.needs_input_grad)
