"""The probability of each example, and how often each parameter is expected to have been used."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from plp.batch.cpu import evaluate
from plp.batch.schedule import Schedule
from plp.batch.tape import MINUS_ONE, Floats
from plp.limits import Budget
from plp.workers import Workers

# Below either, sending a batch to a worker takes longer than running it.
_ROWS_WORTH_SENDING = 128
_PRODUCTS_WORTH_SENDING = 1 << 24


class Batch(NamedTuple):
    """The parameters are the first constants of a tape, and its inputs are one of the `rows`.

    Its outputs are the log-probability of each example of the row, then each parameter's count.
    """

    schedule: Schedule
    rows: np.ndarray

    def is_worth_sending(self) -> bool:
        products = len(self.rows) * len(self.schedule.left)
        return len(self.rows) >= _ROWS_WORTH_SENDING and products >= _PRODUCTS_WORTH_SENDING


class Likelihood:
    def __init__(self, batches: Sequence[Batch], workers: Workers, budget: Budget) -> None:
        self._batches = batches
        self._budget = budget
        sends = workers.is_parallel and len(batches) > 1 and batches[0].is_worth_sending()
        self._workers = workers if sends else Workers(budget)

    def expect(self, weights: Floats) -> tuple[Floats, Floats]:
        """The log-probability of each distinct example, and the counts of the possible ones."""
        shared = weights, 1 if self._workers.is_parallel else 0  # Threads: 0 is one a core.
        logs, counts = zip(*self._workers.map(_run, shared, self._batches), strict=True)
        return np.concatenate(logs), np.sum(counts, axis=0)


def _run(shared: tuple[Floats, int], batch: Batch, budget: Budget) -> tuple[Floats, Floats]:
    (weights, threads), (schedule, rows) = shared, batch
    constants = schedule.constants.copy()
    constants[MINUS_ONE + 1 :][: len(weights)] = weights
    outputs = evaluate(replace(schedule, constants=constants), rows.astype(float), budget, threads)
    return outputs[:, : -len(weights)].ravel(), outputs[:, -len(weights) :].sum(axis=0)
