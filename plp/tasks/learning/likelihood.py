"""The likelihood of the examples and the expected counts, from circuits that are compiled once.

One circuit with inputs for the observations serves every example, in batches. But an example
decides the atoms that it observes, which cuts a lineage apart, and may need little of the lineage.
Where the one circuit is far larger than what a few examples take, each gets a root of its own.

The circuits are unsmoothed: they serve any weights that add up to 1 for each choice. A choice is
then not counted in the worlds where it makes no difference. That is still EM, with less missing
data, and it takes far fewer steps: on complete data, one.
"""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plp.arrays import Ints, ints_of
from plp.circuit.batch.cpu import evaluate
from plp.circuit.batch.schedule import Schedule
from plp.circuit.batch.tape import Floats, Tape, slots_of
from plp.circuit.circuit import FlatCircuit
from plp.compiler.compiler import Compiler
from plp.errors import ProgramError
from plp.inference.context import Context, Engine
from plp.inference.parallel.shipping import Shipped
from plp.inference.parallel.workers import Workers
from plp.limits import Budget
from plp.lineage.literals import negate
from plp.tasks.learning.tapes import agreement, counting, include, with_weights

_SAMPLE = 3
# How many examples' worth of work the one circuit may take, and of products it may have. Vector
# instructions and compiling only once pay for about so much.
_MOST_WORK, _MOST_PRODUCTS = 48, 16
_STEPS_TO_START = 4000  # What compiling anything costs, beyond the steps that it counts.
_STEPS_OF_A_BLOCK = 1 << 20
_READINGS_OF_A_BLOCK = 16
_MOST_BLOCKS = 32
_LEAST_ROWS, _ENOUGH_ROWS = 16, 256
_PRODUCTS_OF_A_BATCH = 1 << 26
_NUMBERS_OF_A_BATCH = 1 << 21
# Below either, sending a batch to a worker takes longer than running it.
_ROWS_WORTH_SENDING = 128
_PRODUCTS_WORTH_SENDING = 1 << 24
_PRODUCTS_WORTH_A_THREAD = 1 << 17
_A_THREAD_A_CORE = 0


class Case(NamedTuple):
    """What some equal examples observe: for each atom, twice its number, plus 1 if it holds."""

    observations: NDArray[np.int64]
    copies: float


class Problem(NamedTuple):
    """What a worker needs to compile examples.

    `atoms` has the literal of each atom, and `parameter_of` each outcome's parameter, or FIXED.
    """

    shipped: Shipped
    atoms: NDArray[np.int64]
    evidence: list[int]
    parameter_of: NDArray[np.int64]
    parameter_count: int
    engine: Engine

    def literals(self, case: Case) -> Ints:
        """What must hold in the worlds of an example: the program's evidence comes first."""
        observed = self.atoms[case.observations >> 1] ^ (~case.observations & 1)
        return ints_of(self.evidence + observed.tolist())


class ExampleBatch(NamedTuple):
    """A tape whose first constants are the parameters, and the `rows` of inputs to run it on.

    Its outputs are the log-probability of each example of the row, then each parameter's count.
    """

    schedule: Schedule
    rows: np.ndarray

    def is_worth_sending(self) -> bool:
        products = len(self.rows) * len(self.schedule.left)
        return len(self.rows) >= _ROWS_WORTH_SENDING and products >= _PRODUCTS_WORTH_SENDING

    def is_worth_a_thread(self) -> bool:
        """Many rows are shared among threads anyway."""
        return len(self.rows) == 1 and len(self.schedule.left) >= _PRODUCTS_WORTH_A_THREAD


class Likelihood:
    """Compiles the cases into batches, and evaluates those, in parallel if they are large."""

    def __init__(self, problem: Problem, cases: Sequence[Case], context: Context) -> None:
        self._batches = _compiled(problem, cases, context)
        self._context = context

    def expect(self, weights: Floats) -> tuple[Floats, Floats]:
        """The log-probability of each distinct example, and the counts of the possible ones."""
        batches, context, budget = self._batches, self._context, self._context.budget
        if len(batches) > 1 and context.is_parallel and batches[0].is_worth_sending():
            found = list(context.workers.map(_run, (weights, 1), batches))
        elif len(batches) > 1 and batches[0].is_worth_a_thread():
            with ThreadPoolExecutor(os.cpu_count()) as pool, Workers(budget, 1, pool) as threads:
                found = list(threads.map(_run, (weights, 1), batches))
        else:
            found = [_run((weights, _A_THREAD_A_CORE), batch, budget) for batch in batches]
        logs, counts = zip(*found, strict=True)
        return np.concatenate(logs), np.sum(counts, axis=0)


def _run(shared: tuple[Floats, int], batch: ExampleBatch, budget: Budget) -> tuple[Floats, Floats]:
    (weights, threads), (schedule, rows) = shared, batch
    outputs = evaluate(with_weights(schedule, weights), rows.astype(float), budget, threads)
    return outputs[:, : -len(weights)].ravel(), outputs[:, -len(weights) :].sum(axis=0)


def _compiled(problem: Problem, cases: Sequence[Case], context: Context) -> list[ExampleBatch]:
    """Batches that have the cases between them, in their order."""
    budget, lineage = context.budget, problem.shipped.lineage
    if len(cases) <= _SAMPLE:
        return [_separately(problem, cases, budget)]
    compiler = context.compiler(lineage)
    before = budget.spent
    for case in cases[:: -(-len(cases) // _SAMPLE)]:
        compiler.conjunction(problem.literals(case))
    steps = (budget.spent - before) // _SAMPLE + _STEPS_TO_START
    products = compiler.builder.circuit.product_count() // _SAMPLE + 1
    most_steps = steps * min(len(cases), _MOST_WORK)
    together = _together(problem, cases, most_steps, steps + _MOST_PRODUCTS * products, context)
    if together is not None:
        return together

    # Each block starts by reading the whole lineage, so it should have well more than that to do.
    least = max(_STEPS_OF_A_BLOCK, _READINGS_OF_A_BLOCK * int(lineage.rules.literals.size))
    size = max(least // steps + 1, -(-len(cases) // _MOST_BLOCKS))
    blocks = [cases[start : start + size] for start in range(0, len(cases), size)]
    budget.watch.begin("compiling").figures["circuits"] = len(cases)
    try:
        return list(context.workers.map(_separately, problem, blocks))
    except ProgramError:  # A worker cannot name the undefined atoms of a cycle through negation.
        compiler.refuse_undefined(ints_of(problem.evidence + problem.atoms.tolist()))
        raise


def _separately(problem: Problem, cases: Sequence[Case], budget: Budget) -> ExampleBatch:
    lineage = problem.shipped.lineage
    compiler, tape = Compiler(lineage, budget, problem.engine, smooth=False), Tape()
    roots = [int(compiler.conjunction(problem.literals(case))) for case in cases]
    parameters = tape.constants(np.zeros(problem.parameter_count))
    image = include(
        tape, compiler.finish(), lineage, problem.parameter_of, parameters, slots_of([])
    )
    counts = tape.constants([case.copies for case in cases])
    return ExampleBatch(counting(tape, image[roots], counts, parameters, budget), np.empty((1, 0)))


def _together(
    problem: Problem, cases: Sequence[Case], steps: int, most_products: int, context: Context
) -> list[ExampleBatch] | None:
    """Batches on one circuit for all the cases, or None if it exceeds the steps or products."""
    budget, lineage = context.budget, problem.shipped.lineage
    guesses = [agreement(lineage, [[negate(atom)], [atom]]) for atom in problem.atoms.tolist()]
    required = problem.evidence + guesses

    def compiled(limited: Context) -> tuple[FlatCircuit, int]:
        compiler = limited.compiler(lineage)
        return compiler.builder.circuit, compiler.conjunction(ints_of(required))

    circuit, root = context.within(steps, compiled) or (None, 0)
    if circuit is None or circuit.product_count() > most_products:
        return None
    budget.watch.begin("evaluating").count("products", circuit.product_count())
    tape = Tape()
    parameters = tape.constants(np.zeros(problem.parameter_count))
    copies, observations = tape.inputs(1), tape.inputs(2 * len(problem.atoms))
    image = include(tape, circuit, lineage, problem.parameter_of, parameters, observations)
    schedule = counting(tape, image[[root]], copies, parameters, budget)

    are_counts = all(case.copies % 1 == 0 and case.copies < 1 << 31 for case in cases)
    budget.reserve((4 if are_counts else 8) * len(cases) * len(observations))
    rows = np.ones((len(cases), 1 + len(observations)), np.int32 if are_counts else np.float64)
    for row, case in zip(rows, cases, strict=True):
        row[0], row[1 + (case.observations ^ 1)] = case.copies, 0
        budget.spend(len(row))
    fitting = _NUMBERS_OF_A_BATCH // (len(observations) + len(parameters))
    wanted = max(_ENOUGH_ROWS, _PRODUCTS_OF_A_BATCH // (len(schedule.left) + 1))
    size = max(_LEAST_ROWS, min(fitting, wanted))
    return [ExampleBatch(schedule, rows[at : at + size]) for at in range(0, len(rows), size)]
