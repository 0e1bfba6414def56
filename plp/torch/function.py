"""A tape as a differentiable function of tensors. Its backward pass is another such function.

A small circuit takes less time than a dozen operations of PyTorch. So all that is to be done
around it is done here, in one node of the graph.
"""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from itertools import accumulate, compress, pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

from plp.circuit.batch import cpu
from plp.circuit.batch.schedule import Schedule, scheduled
from plp.circuit.batch.tape import Floats, Slots, Tape, slots_of
from plp.circuit.circuit import ONE
from plp.errors import PlpError
from plp.limits import Budget
from plp.torch import device

SLACK = 1e-4  # Enough for finite differences at probabilities of 0 and 1.
# The derivative of a logarithm at a tiny probability can be too large for a float, and a softmax
# would turn an infinite one into NaN. This leaves room for it to add many of them up.
_HEADROOM = {torch.float16: 2**4, torch.bfloat16: 2**16, torch.float32: 2**16, torch.float64: 2**16}
_LARGEST = {dtype: torch.finfo(dtype).max / headroom for dtype, headroom in _HEADROOM.items()}
_SATURATED = 2**-6  # Further from 0 and 1, only a scaled loss has gradients too large for float16.
_LARGEST_DERIVATIVE = 1e200  # Times any float32 but 0, it is finite, and too large for a float32.
_KINDS = {torch.float32: np.float32, torch.float64: np.float64}

Shapes = Sequence[Sequence[int]]
Rows = Sequence[int]
Tensors = Sequence[Tensor]
Wanted = tuple[bool, ...]  # For each run of inputs, whether it needs a gradient.
Function = TypeVar("Function", bound=Callable[..., Any])


def uncompiled(function: Function) -> Function:
    """Keep `torch.compile` out of a function: it can trace neither grounding nor the kernels."""
    disabled: Function = torch.compiler.disable(function)  # type: ignore[no-untyped-call]
    return disabled


class Guard(NamedTuple):
    """Slots that only bad inputs take above `SLACK`, and the error to raise if they do."""

    slots: Slots
    message: str
    hint: str = ""
    error: type[PlpError] = PlpError


class TapeFunction:
    """A tape as a function from tensors to tensors, which PyTorch can differentiate.

    The tape's inputs are cut into runs of these `widths`. It takes a tensor for each run, and gives
    one for each run of `outputs`, clipped to `most`. A tensor may have any shape that holds its run
    for the first row, then for the second, and so on. `rows` numbers the rows for errors.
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
        runs = np.split(tape.input_is_log, slots_of(widths).cumsum()[:-1])
        self.takes_logs = [bool(run.any()) for run in runs]
        self._sizes = list(map(len, outputs))
        self._columns = np.concatenate([*outputs, *(guard.slots.ravel() for guard in guards)])
        self.schedule = self._scheduled(tape, [], budget)
        self._pullbacks: dict[Wanted, TapeFunction] = {}
        self._with_gradients: dict[Wanted, Schedule] = {}

    def __call__(self, rows: Rows, shapes: Shapes, *inputs: Tensor) -> Tensors:
        if not torch.is_grad_enabled():
            return self.values(rows, shapes, inputs)
        found: Tensors = _TapeNode.apply(self, rows, shapes, *inputs)  # type: ignore[no-untyped-call]
        return found

    def values(self, rows: Rows, shapes: Shapes, inputs: Tensors) -> list[Tensor]:
        return self._run(self.schedule, rows, shapes, inputs)[0]

    def pullback(self, wanted: Wanted) -> "TapeFunction":
        """The function from the inputs and the outputs' gradients to the wanted inputs' gradients.

        It works the values out again, which keeps a pass within the cache, and no node in memory
        between passes.
        """
        if wanted not in self._pullbacks:
            tape = copy(self._tape)
            runs = self._add_gradients(tape, tape.inputs(sum(self._sizes)), wanted)
            widths = [*self._widths, *self._sizes]
            self._pullbacks[wanted] = TapeFunction(tape, widths, runs, False, Budget())
        return self._pullbacks[wanted]

    def can_precompute_gradients(self, inputs: Tensors) -> bool:
        """Whether the forward pass can find the gradients too, for `chain_rule` to scale.

        That takes a single output, and a wider type than the inputs' in which they cannot overflow.
        """
        return self._sizes == [1] and inputs[0].is_cpu and precision(inputs) == torch.float32

    def values_and_gradients(
        self, rows: Rows, shapes: Shapes, inputs: Tensors, wanted: Wanted
    ) -> tuple[list[Tensor], Floats]:
        if wanted not in self._with_gradients:
            tape = copy(self._tape)
            runs = self._add_gradients(tape, slots_of([ONE]), wanted)
            self._with_gradients[wanted] = self._scheduled(tape, runs, Budget())
        values, found = self._run(self._with_gradients[wanted], rows, shapes, inputs)
        return values, found[:, len(self._columns) :].clip(
            -_LARGEST_DERIVATIVE, _LARGEST_DERIVATIVE
        )

    def chain_rule(
        self, gradients: Floats, upstream: Tensor, shapes: Shapes, wanted: Wanted
    ) -> list[Tensor]:
        scaled = gradients * upstream.numpy().astype(np.float64).reshape(-1, 1)
        return _cut(scaled, compress(self._widths, wanted), shapes, torch.float32, None)

    def _add_gradients(self, tape: Tape, seeds: Slots, wanted: Wanted) -> list[Slots]:
        """Add to a copy of the tape the derivatives of `seeds * outputs`, by the wanted runs."""
        inputs, is_log = self._tape.input_slots, self._tape.input_is_log
        outputs = np.concatenate(self._outputs)
        seeds = tape.quotients(seeds, outputs) if self._log else seeds
        gradients = tape.derivatives(outputs, seeds)[inputs]
        gradients[is_log] = tape.products(gradients[is_log], inputs[is_log])
        return list(compress(np.split(gradients, slots_of(self._widths).cumsum()), wanted))

    def _scheduled(self, tape: Tape, more: list[Slots], budget: Budget) -> Schedule:
        """Schedule the outputs, then the guards, then any more slots."""
        slots = np.concatenate([self._columns, *more])
        is_log = self._log & (np.arange(len(slots)) < sum(self._sizes))
        return scheduled(tape, slots, is_log, budget)

    def _run(
        self, schedule: Schedule, rows: Rows, shapes: Shapes, inputs: Tensors
    ) -> tuple[list[Tensor], Any]:
        """Run a schedule, and check the guards. Return the outputs, and the schedule's matrix."""
        runs, dtype = zip(inputs, self._widths, strict=True), precision(inputs)
        found: Any  # Of NumPy on the CPU, and of PyTorch elsewhere.
        if inputs[0].is_cpu:
            arrays = [_array(each).reshape(len(rows), width) for each, width in runs]
            joined = np.concatenate(arrays, axis=1, dtype=np.float64)
            found = cpu.evaluate(schedule, joined, Budget(), torch.get_num_threads())
        else:
            parts = [each.reshape(len(rows), width) for each, width in runs]
            matrix = torch.cat(parts, dim=1) if len(parts) > 1 else parts[0]
            found = device.evaluate(schedule, matrix.to(dtype))
        end = len(self._columns) - len(self._guards)
        if self._guards and len(excess := found[:, end : len(self._columns)]):
            if not excess.max().item() <= SLACK:
                row, column = torch.as_tensor(~(excess <= SLACK)).nonzero()[0].tolist()
                _, message, hint, error = self._guards[column]
                raise error(f"in example {rows[row]}, {message}", hint=hint)
        return _cut(found[:, :end], self._sizes, shapes, dtype, self._most), found


def precision(inputs: Tensors) -> torch.dtype:
    return torch.float64 if torch.float64 in [each.dtype for each in inputs] else torch.float32


def _cut(
    matrix: Any, sizes: Iterable[int], shapes: Shapes, dtype: torch.dtype, most: float | None
) -> list[Tensor]:
    """Cut a matrix into a tensor for each run of columns, clipped to `most` or as gradients."""
    limits = (-_LARGEST[dtype], _LARGEST[dtype]) if most is None else (None, most)
    runs = zip(pairwise([0, *accumulate(sizes)]), shapes, strict=True)
    if isinstance(matrix, Tensor):
        return [matrix[:, start:end].reshape(shape).clip(*limits) for (start, end), shape in runs]
    matrix, kind = matrix.clip(*limits), _KINDS[dtype]
    return [
        torch.from_numpy(matrix[:, start:end].astype(kind).reshape(shape))
        for (start, end), shape in runs
    ]


def _clipped(gradient: Tensor, given: Tensor, is_log: bool) -> Tensor:
    """Clip the gradient of an input to what the input's own type holds, if that is narrower.

    In float16, only that of a saturated probability is clipped. Any other overflow comes from
    scaling the loss, and `GradScaler` has to see it.
    """
    if gradient.dtype == given.dtype or (given.dtype == torch.float16 and is_log):
        return gradient
    clipped = gradient.clip(-_LARGEST[given.dtype], _LARGEST[given.dtype])
    if given.dtype != torch.float16:
        return clipped
    return torch.where(torch.minimum(given, 1 - given) < _SATURATED, clipped, gradient)


def _array(tensor: Tensor) -> np.ndarray:
    return (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy()


class _TapeNode(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, function: TapeFunction, rows: Rows, shapes: Shapes, *inputs: Tensor
    ) -> tuple[Tensor, ...]:
        context.function, context.rows, context.gradients = function, rows, None
        context.save_for_backward(*inputs)
        wanted = context.needs_input_grad[3:]
        if not (any(wanted) and function.can_precompute_gradients(inputs)):
            return tuple(function.values(rows, shapes, inputs))
        values, context.gradients = function.values_and_gradients(rows, shapes, inputs, wanted)
        return tuple(values)

    @staticmethod
    @uncompiled
    def backward(context: Any, *upstream: Tensor) -> tuple[Tensor | None, ...]:
        function, inputs = context.function, context.saved_tensors
        wanted = context.needs_input_grad[3:]
        shapes = [each.shape for each in compress(inputs, wanted)]
        if context.gradients is None or torch.is_grad_enabled():
            found = function.pullback(wanted)(context.rows, shapes, *inputs, *upstream)
        else:
            found = function.chain_rule(context.gradients, *upstream, shapes, wanted)
        are_logs = compress(function.takes_logs, wanted)
        gradients = map(_clipped, found, compress(inputs, wanted), are_logs)
        return tuple([next(gradients) if want else None for want in context.needs_input_grad])
