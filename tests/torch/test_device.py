"""The device's arithmetic matches exact fractions, in both precisions.

Without a GPU, TRITON_INTERPRET=1 runs the Triton kernel too, if Triton is installed.
"""

import math
import os

import pytest
import torch

from plp.batch.schedule import scheduled
from plp.batch.tape import Tape
from plp.limits import Budget
from plp.torch import device
from tests.batch.tapes import random_case

PRECISIONS = [(torch.float32, 1e-4, 1e-36, 120), (torch.float64, 1e-12, 1e-300, 600)]


@pytest.fixture(params=["layers", "one launch", "a launch for each step"])
def evaluate(request, monkeypatch):
    where = "cuda" if torch.cuda.is_available() else "cpu"
    run = device.in_layers
    if request.param != "layers":
        if where == "cpu" and "TRITON_INTERPRET" not in os.environ:
            pytest.skip("there is no GPU")
        from plp.torch import fused

        run = fused.fused
        monkeypatch.setattr(fused, "_sharing", lambda *_: 1 if request.param == "one launch" else 3)

    def evaluate(schedule, inputs):
        inputs = inputs.to(where)
        outputs = run(schedule, device.Placed(schedule, inputs), inputs)
        assert (outputs.device, outputs.dtype) == (inputs.device, inputs.dtype)
        return outputs.cpu()

    return evaluate


@pytest.mark.parametrize(("dtype", "tolerance", "smallest", "spread"), PRECISIONS)
def test_any_tape_gives_its_values_and_derivatives(evaluate, dtype, tolerance, smallest, spread):
    for seed in range(12):
        case = random_case(seed, rows=3, spread=[2, spread][seed % 2])
        outputs = evaluate(case.schedule, torch.tensor(case.inputs, dtype=dtype))
        case.assert_close(outputs.tolist(), tolerance, smallest)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_extreme_numbers_go_in_and_come_out(evaluate, dtype):
    tape, limits = Tape(), torch.finfo(dtype)
    plain, log = tape.inputs(1), tape.inputs(1, log=True)
    squares = tape.products([plain, log], [plain, log]).ravel()
    schedule = scheduled(tape, [*plain, *squares], [False, True, True], Budget())
    least = limits.tiny * limits.eps
    rows = [[limits.max, 5000], [least, -5000], [0, -math.inf], [1, 5e7], [math.nan] * 2]
    expected = [
        [limits.max, 2 * math.log(limits.max), 10_000],
        [least, 2 * math.log(least), -10_000],
        [0, -math.inf, -math.inf],
        [1, 0, 1e8],
        [math.nan] * 3,
    ]
    outputs = evaluate(schedule, torch.tensor(rows, dtype=dtype))
    torch.testing.assert_close(outputs, torch.tensor(expected, dtype=dtype), equal_nan=True)


def test_wide_layers_and_many_rows(evaluate):
    tape, logs = Tape(), torch.randn(70, 300, 20, dtype=torch.float64) * 500
    totals = tape.sums(tape.inputs(6000, log=True).reshape(300, 20))
    outputs = evaluate(scheduled(tape, totals.ravel(), True, Budget()), logs.flatten(1))
    torch.testing.assert_close(outputs, logs.logsumexp(2), rtol=1e-12, atol=1e-12)


@pytest.mark.parametrize("rows", [0, 5])
def test_rows_take_turns_in_a_small_table(rows, monkeypatch):
    case = random_case(3, 5, spread=2)
    inputs = torch.tensor(case.inputs[:rows], device="cuda" if torch.cuda.is_available() else "cpu")
    whole = device.evaluate(case.schedule, inputs)
    monkeypatch.setattr(device, "_MOST_NUMBERS", 2 * case.schedule.slot_count)
    torch.testing.assert_close(device.evaluate(case.schedule, inputs), whole)
