"""A smooth circuit on a matrix of weights, with a column for each of its inputs."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from plp.batch.cpu import evaluate
from plp.batch.schedule import Schedule, scheduled
from plp.batch.tape import Floats, Tape, slots_of
from plp.circuit.circuit import ONE
from plp.circuit.smooth import SmoothCircuit
from plp.errors import PlpError
from plp.limits import Budget

_Wanted = Literal["values", "gradients", "counts"]


class Batch:
    """Keep one for as long as its circuit: each kind of pass is scheduled at its first use.

    Where a row's value is 0, the gradient of its logarithm and its counts are 0.
    """

    def __init__(self, smooth: SmoothCircuit) -> None:
        self._smooth = smooth
        self._schedules: dict[tuple[_Wanted, bool], Schedule] = {}

    def values(self, weights: ArrayLike, budget: Budget, log: bool = False) -> Floats:
        """The value of each row, or its logarithm."""
        return self._evaluate("values", log, weights, budget)[0]

    def gradients(
        self, weights: ArrayLike, budget: Budget, log: bool = False
    ) -> tuple[Floats, Floats]:
        """The same, and its derivative by each weight with all the others held."""
        return self._evaluate("gradients", log, weights, budget)

    def counts(self, weights: ArrayLike, budget: Budget) -> tuple[Floats, Floats]:
        """The logarithm of each row's value, and the share of it that has each input."""
        return self._evaluate("counts", True, weights, budget)

    def _evaluate(
        self, wanted: _Wanted, log: bool, weights: ArrayLike, budget: Budget
    ) -> tuple[Floats, Floats]:
        matrix, columns = np.asarray(weights, np.float64), int(self._smooth.input_count())
        if matrix.shape[1:] != (columns,):
            raise PlpError(f"the weights have the shape {matrix.shape}, not (rows, {columns})")
        if (wanted, log) not in self._schedules:
            self._schedules[wanted, log] = self._schedule(wanted, log, budget)
        outputs = evaluate(self._schedules[wanted, log], matrix, budget)
        return outputs[:, 0], outputs[:, 1:]

    def _schedule(self, wanted: _Wanted, log: bool, budget: Budget) -> Schedule:
        tape, circuit = Tape(), self._smooth.circuit
        weights = tape.inputs(self._smooth.input_count())
        root = tape.include(circuit, weights[slots_of(circuit.leaf_outcome)])[self._smooth.root]
        if wanted == "values":
            return scheduled(tape, [root], log, budget)
        slopes = tape.derivatives(root, tape.quotients(ONE, root) if log else ONE)[weights]
        outputs = np.append(root, tape.products(slopes, weights) if wanted == "counts" else slopes)
        return scheduled(tape, outputs, [log] + [False] * len(weights), budget)
