"""Batches give what the worlds give, on any number of rows and threads, and never underflow."""

import math
from random import Random

import numpy as np
import pytest

from plp.arrays import Ints
from plp.batch import cpu
from plp.batch.schedule import MOST_TERMS, scheduled
from plp.batch.smooth import Batch
from plp.batch.tape import Tape
from plp.circuit.circuit import ONE, ZERO, Circuit
from plp.circuit.smooth import SmoothCircuit
from plp.errors import LimitError, PlpError
from plp.inference.smooth import compile_smooth
from plp.limits import Budget
from plp.watch import Watch
from tests.batch.tapes import random_case
from tests.compiler.ground_programs import Built, Meaning, spreading, tables


@pytest.mark.parametrize("seed", range(40))
def test_any_tape_gives_its_values_and_derivatives(seed):
    case = random_case(seed, rows=[1, 5][seed % 2], spread=[2, 120, 600][seed % 3])
    with np.errstate(over="ignore"):
        case.assert_close(cpu.evaluate(case.schedule, case.inputs, Budget()), 1e-12, 1e-300)
    assert np.diff(case.schedule.terms).max(initial=0) <= MOST_TERMS


@pytest.mark.parametrize("seed", range(16))
def test_rows_of_weights_match_the_worlds(seed):
    rng = Random(seed)
    program = [spreading, tables][seed % 2](rng)
    program.evidence = program.queries[:1]
    built, meaning = Built(program), Meaning(program)
    compiled = compile_smooth(built.lineage, built.evidence, Ints(), Budget())
    names = [(c, v) for c in compiled.choices for v in range(len(program.choices[c]))]

    def certain(weights, choice, value):
        sure = [int(each == value) for each in range(len(weights[choice]))]
        return [*weights[:choice], sure, *weights[choice + 1 :]]

    rows = [program.choices, *(certain(program.choices, *name) for name in names[:4])]
    weights = np.array([[float(row[c][v]) for c, v in names] for row in rows])
    values = np.array([float(meaning.probability(program.evidence, row)) for row in rows])
    slopes = np.array(
        [
            [float(meaning.probability(program.evidence, certain(row, *name))) for name in names]
            for row in rows
        ]
    )
    with np.errstate(divide="ignore"):
        logs, relative = np.log(values), slopes * np.where(values, 1 / values, 0)[:, None]

    batch = Batch(compiled.smooth)
    for found, expected in [
        ([batch.values(weights, Budget())], [values]),
        ([batch.values(weights, Budget(), log=True)], [logs]),
        (batch.gradients(weights, Budget()), [values, slopes]),
        (batch.gradients(weights, Budget(), log=True), [logs, relative]),
        (batch.counts(weights, Budget()), [logs, relative * weights]),
    ]:
        for one, other in zip(found, expected, strict=True):
            np.testing.assert_allclose(one, other, rtol=1e-12, atol=1e-14)


def conjunction(size):
    """All of so many variables have their first value."""
    circuit, root, bounds = Circuit(), ONE, Ints(1)
    for variable in range(size):
        leaf, product = circuit.new_leaf(variable, 2 * variable), circuit.new_node(-1)
        circuit.add_term(product, root, leaf)
        root = product
        bounds.push(2 * variable + 2)
    return SmoothCircuit(circuit, root, bounds)


def test_a_long_chain_does_not_underflow():
    weights = np.repeat([[1e-10], [5e-324], [1e300], [0.5]], 1000, axis=1)
    logs, counts = Batch(conjunction(500)).counts(weights, Budget())
    np.testing.assert_allclose(logs, 500 * np.log(weights[:, 0]), rtol=1e-13)
    np.testing.assert_allclose(counts, np.tile([1.0, 0.0], (4, 500)), rtol=1e-12)


def test_a_sum_of_thousands_becomes_a_tree_and_logarithms_go_in_and_out():
    tape, logs = Tape(), np.linspace(-9000.0, -8990.0, 5000)
    total = tape.sums(tape.inputs(5001, log=True)[None])
    schedule = scheduled(tape, total[0], True, Budget())
    assert len(schedule.inverts) == 4
    found = cpu.evaluate(schedule, np.append(logs, -math.inf)[None], Budget())
    assert found.item() == pytest.approx(np.logaddexp.reduce(logs), rel=1e-14)


@pytest.mark.parametrize("rows", [0, 3, 16, 53])
@pytest.mark.parametrize("threads", [1, 3])
def test_threads_and_spare_lanes_change_nothing(rows, threads, monkeypatch):
    monkeypatch.setattr(cpu, "_WORK_OF_A_RUN", 1)
    case = random_case(3, 53, spread=2)
    alone = [cpu.evaluate(case.schedule, row[None], Budget())[0] for row in case.inputs[:rows]]
    together = cpu.evaluate(case.schedule, case.inputs[:rows], Budget(), threads)
    assert together.tolist() == [row.tolist() for row in alone]


@pytest.mark.parametrize(("root", "value"), [(ZERO, 0.0), (ONE, 1.0)])
def test_a_constant_circuit(root, value):
    batch = Batch(SmoothCircuit(Circuit(), root, Ints(1)))
    values, slopes = batch.gradients(np.empty((2, 0)), Budget())
    assert (values.tolist(), slopes.shape) == ([value, value], (2, 0))


def test_a_batch_stops_at_its_limit_and_serves_again():
    batch, weights = Batch(conjunction(100)), np.broadcast_to(0.5, (1 << 20, 200))
    with pytest.raises(LimitError, match="time limit"):
        batch.values(weights, Budget(Watch(timeout=1e-9)))
    assert batch.values(weights[:1], Budget()) == 0.5**100


def test_a_wrong_shape_is_refused():
    with pytest.raises(PlpError, match=r"shape \(4,\), not \(rows, 4\)"):
        Batch(conjunction(2)).values(np.ones(4), Budget())
