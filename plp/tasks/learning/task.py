"""`Model.fit`: read the examples, ground and compile them once, and run EM on the circuits."""

import math
import warnings
from collections.abc import Callable
from functools import partial
from itertools import compress
from numbers import Real
from random import Random
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plp.circuit.batch.tape import Floats
from plp.errors import EvidenceError, Note, PlpError, ProgramError
from plp.grounding.program import Program, add_clauses
from plp.grounding.question import Grounding
from plp.inference.context import Context, Engine
from plp.inference.goals import grounded
from plp.inference.marginals import solve
from plp.inference.parallel.shipping import Shipped
from plp.limits import Budget
from plp.results.keys import term_map
from plp.results.observations import ExampleLayout, Examples, Vocabulary, read_examples
from plp.syntax.goals import Asked
from plp.syntax.writer import write_clause
from plp.tasks.learning import complaints
from plp.tasks.learning.em import EmOptimiser, EmRun, Expectation, Iterate, Simplices, past_saddles
from plp.tasks.learning.labels import stand_ins
from plp.tasks.learning.likelihood import FIXED, Case, Likelihood, Problem
from plp.tasks.learning.parameters import ParameterGroup, Parameters, rounded, tunable_clauses
from plp.tasks.learning.result import Fit, Learned
from plp.terms import Term, Value, flatten

_NUDGE = 1e-6
_OBSERVATIONS_WORTH_WORKERS = 1 << 17


class Learning(NamedTuple):
    """The keywords of `Model.fit`."""

    layout: ExampleLayout
    prior: float
    restarts: int
    seed: int
    max_iterations: int
    tolerance: float
    leak: float | None
    normalize: bool

    def check(self) -> None:
        for name in ("restarts", "seed", "max_iterations"):
            value = getattr(self, name)
            if not hasattr(value, "__index__") or isinstance(value, bool) or value < 0:
                raise PlpError(f"{name} is a whole number from 0 up, not {value!r:.40}")
        for name, most in [("prior", 1e15), ("tolerance", math.inf), ("leak", 1.0)]:
            value = 0.0 if name == "leak" and self.leak is None else getattr(self, name)
            if not isinstance(value, Real) or not 0 <= float(value) <= most:
                raise PlpError(f"{name} is a number from 0 to {most:g}, not {value!r:.40}")


def fit(
    program: Program,
    data: Any,
    learning: Learning,
    empty: Program,
    as_model: Callable[[Program], Learned],
    context: Context,
) -> Fit[Learned]:
    """Learn the weights. The learned clauses are added to the `empty` program."""
    learning.check()
    budget = context.budget
    if not tunable_clauses(program):
        raise ProgramError("the program has no weight to learn", hint="mark one, as in t(_)::rain")
    budget.watch.begin("reading")
    with context.workers as workers:
        examples = _read(program, data, learning.layout, budget)
        if len(examples.observations) >= _OBSERVATIONS_WORTH_WORKERS:
            workers.prepare(Likelihood)
        cases, case_of = _merged(examples, budget)
        if learning.leak:
            program = add_clauses(program, _leaks(examples, learning.leak), budget, solve)
        grounding = _grounded(program, examples, learning.normalize, budget)
        parameters = Parameters(program, grounding.lineage, budget, learning.normalize)
        problem = _problem(grounding, examples, parameters, context.engine)
        impossible = complaints.ImpossibleExamples(examples, problem, grounding, context)
        likelihood = Likelihood(problem, cases, context)
        budget.watch.begin("learning")
        random = Random(int(learning.seed))
        start, is_possible = _start(likelihood, parameters, learning.prior, random)
        left_out: list[int] = np.flatnonzero(~is_possible[case_of]).tolist()
        is_informed = any(len(case.observations) for case in compress(cases, is_possible))
        # As in ProbLog, examples that reach no weight at all leave the program as it is.
        if parameters.of_outcome and not is_informed:
            raise impossible.error(left_out[0])
        expect = _expectation(likelihood, cases, is_possible, budget)
        em = EmOptimiser(expect, Simplices(parameters), float(learning.prior), budget)
        runs = _runs(em, start, parameters, learning, random)
    best = max(runs, key=lambda run: run.best.objective)
    notes = [*impossible.notes(left_out)]
    if not best.converged:
        message = f"the likelihood was still rising after {learning.max_iterations} steps"
        notes.append(Note(message, None, "allow more"))
    weights, names = best.best.weights.tolist(), parameters.names()
    idle = [each for each in parameters.distributions if _is_idle(each, best.best)]
    notes += complaints.idle_clauses(idle, parameters)
    for each in [] if learning.prior else idle:  # A random start would pass for a finding.
        weights[each.first : each.parameters.stop] = each.start(None)

    budget.watch.begin("reading")
    learned = add_clauses(empty, list(parameters.learned_clauses(weights)), budget, solve)
    rules = parameters.learned_clauses(weights, with_data=False)
    for note in notes:
        warnings.warn(str(PlpError(*note)), stacklevel=3)
    return Fit(
        as_model(learned),
        term_map([*names.values()], [rounded(weights[at]) for at in names], program.operators),
        parameters.labelled(),
        best.history,
        best.converged,
        [run.history[-1] for run in runs],
        left_out,
        notes,
        "".join(write_clause(clause, program.operators) + "\n" for clause in rules),
    )


def _read(program: Program, data: Any, layout: ExampleLayout, budget: Budget) -> Examples:
    vocabulary = Vocabulary(program.operators, set(program.indicators()), program.clauses)
    examples = read_examples(data, vocabulary, budget, layout)
    if not len(examples.observations):
        raise EvidenceError("the examples observe nothing")
    return examples


def _is_idle(distribution: ParameterGroup, point: Iterate) -> bool:
    """Whether the likelihood is the same whatever its weights."""
    span = slice(distribution.first, distribution.parameters.stop)
    return bool(point.weights[span].all() and not point.counts[span].any())


def _merged(examples: Examples, budget: Budget) -> tuple[list[Case], NDArray[np.int64]]:
    """The distinct examples, and which of them each example is."""
    numbers: dict[bytes, int] = {}
    case_of = np.empty(len(examples), np.int64)
    for position in range(len(examples)):
        key = np.sort(examples.observed(position)).tobytes()
        case_of[position] = numbers.setdefault(key, len(numbers))
        budget.spend(50 + len(key) // 8)
    observed = [np.frombuffer(key, np.int64) for key in numbers]
    return list(map(Case, observed, np.bincount(case_of, examples.weights).tolist())), case_of


def _leaks(examples: Examples, leak: float) -> list[Value]:
    seen = np.unique(examples.observations[examples.observations & 1 == 1]) >> 1
    return [Term("::", float(leak), examples.atoms[atom]) for atom in seen]


def _grounded(program: Program, examples: Examples, normalize: bool, budget: Budget) -> Grounding:
    goals, weight_function = (
        list(map(Asked, examples.atoms)),
        partial(stand_ins, normalize=normalize),
    )
    try:
        return grounded(program, goals, None, True, budget, weight_function)
    except ProgramError as error:
        complaints.place_in_examples(error, examples)
        raise


def _problem(
    grounding: Grounding, examples: Examples, parameters: Parameters, engine: Engine
) -> Problem:
    lineage, answers = grounding.lineage, grounding.answers.to_list()
    literal_of = {flatten(grounding.answer_value(at)): each for at, each in enumerate(answers)}
    atoms = np.array([literal_of[flatten(atom)] for atom in examples.atoms])
    parameter_of = np.full(lineage.choices.outcome_count(), FIXED)
    parameter_of[list(parameters.of_outcome)] = list(parameters.of_outcome.values())
    evidence = grounding.evidence.to_list()
    return Problem(Shipped(lineage), atoms, evidence, parameter_of, parameters.count, engine)


def _start(
    likelihood: Likelihood, parameters: Parameters, prior: float, random: Random
) -> tuple[Floats, NDArray[np.bool_]]:
    """The first weights, and which cases are possible under any weights.

    Starts of 0 are raised a little if a prior or some example rules them out.
    """
    written = np.array(parameters.start(random))
    if written.all():
        return written, likelihood.expect(written)[0] > -math.inf
    raised = Simplices(parameters).scaled(np.maximum(written, _NUDGE), written)
    is_possible = likelihood.expect(raised)[0] > -math.inf
    is_ruled_out = prior or np.isneginf(likelihood.expect(written)[0][is_possible]).any()
    return raised if is_ruled_out else written, is_possible


def _expectation(
    likelihood: Likelihood, cases: list[Case], is_possible: NDArray[np.bool_], budget: Budget
) -> Expectation:
    """The E step over all the possible examples."""
    copies = np.array([case.copies for case in cases], float)[is_possible]
    stage = budget.watch.stage

    def expect(weights: Floats) -> tuple[float, Floats]:
        stage.count("passes", 1)
        logs, counts = likelihood.expect(weights)
        return math.fsum((logs[is_possible] * copies).tolist()), counts

    return expect


def _runs(
    em: EmOptimiser, start: Floats, parameters: Parameters, learning: Learning, random: Random
) -> list[EmRun]:
    """The first run and each restart."""
    limits = learning.max_iterations, learning.tolerance
    runs = [em.run(start, *limits)]
    for _ in range(learning.restarts):
        draws = np.array([random.expovariate(1.0) + _NUDGE for _ in start])
        runs.append(em.run(em.simplices.scaled(draws, start), *limits))
    if parameters.has_written_starts():  # A random start almost never leads to a saddle.
        runs[0] = past_saddles(runs[0], em, Random(int(learning.seed)), *limits)
    return runs
