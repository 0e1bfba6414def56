"""Running a schedule on the rows of a matrix: a few rows at a time, on all cores."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from plp.batch import kernel
from plp.batch.schedule import Schedule
from plp.batch.tape import Floats
from plp.limits import Budget

_FEWEST_ROWS_FOR_LANES = 4
_LARGEST_WIDE_TABLE = 256 << 20
_WORK_FOR_A_THREAD = 1 << 19  # Terms times rows: about ten times what starting it costs.
_BYTES_OF_A_NUMBER = 16


def evaluate(schedule: Schedule, inputs: Floats, budget: Budget, threads: int = 0) -> Floats:
    """A row of outputs for each row of inputs. By default there is a thread for each core."""
    assert inputs.shape[1:] == schedule.input_is_log.shape
    lane_size = _BYTES_OF_A_NUMBER * schedule.slot_count
    is_wide = len(inputs) >= _FEWEST_ROWS_FOR_LANES
    lanes = kernel.WIDE if is_wide and lane_size * kernel.WIDE <= _LARGEST_WIDE_TABLE else 1
    starts, row_work = range(0, len(inputs), lanes), len(schedule.left) + schedule.first_sum
    useful = min(len(starts), row_work * len(inputs) // _WORK_FOR_A_THREAD)
    threads = max(1, min(threads or os.cpu_count() or 1, useful))
    budget.reserve(threads * lanes * lane_size + 8 * len(inputs) * len(schedule.outputs))
    outputs, pending = np.empty((len(inputs), len(schedule.outputs))), iter(starts)

    def work() -> Iterator[None]:
        table = _Table(schedule, lanes)
        for start in pending:
            table.run(inputs[start : start + lanes], outputs[start : start + lanes])
            yield

    with ThreadPoolExecutor(threads) as pool:
        helpers = [pool.submit(list, work()) for _ in range(threads - 1)]
        try:
            for _ in work():  # Only this thread hears Ctrl-C, and only it keeps the budget.
                budget.spend(row_work)
        finally:
            list(pending)
    for helper in helpers:
        helper.result()
    return outputs


class _Table:
    """One thread's numbers, for as many rows as there are lanes."""

    def __init__(self, schedule: Schedule, lanes: int) -> None:
        self._schedule = schedule
        self._lanes = lanes
        # Vectors that straddle cache lines cost double, and NumPy aligns to less than a line.
        numbers = np.empty(2 * lanes * schedule.slot_count + 8)
        self._numbers = numbers[-numbers.ctypes.data % 64 // 8 :]
        flags = (schedule.input_is_log, schedule.inverts, schedule.output_is_log)
        self._input_is_log, self._inverts, self._output_is_log = (f.view(np.uint8) for f in flags)
        is_log = np.zeros(len(schedule.constants), np.uint8)
        kernel.load(self._numbers, lanes, 0, schedule.constants[None], is_log)

    def run(self, inputs: Floats, outputs: Floats) -> None:
        schedule, numbers, lanes = self._schedule, self._numbers, self._lanes
        sums = (schedule.layers, self._inverts, schedule.terms, schedule.left, schedule.right)
        kernel.load(numbers, lanes, len(schedule.constants), inputs, self._input_is_log)
        kernel.run(numbers, lanes, schedule.first_sum, *sums)
        kernel.read(numbers, lanes, schedule.outputs, self._output_is_log, outputs)
