"""Learning the `t` weights of a program from examples."""

import math
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from numbers import Real
from random import Random
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plp.batch.tape import Floats
from plp.errors import EvidenceError, Note, PlpError, ProgramError
from plp.examples import Examples, Vocabulary, read_examples
from plp.goals import Asked, grounded
from plp.grounding.machine.diagnosis import known_indicators
from plp.grounding.program import Program, add_clauses
from plp.grounding.question import Grounding
from plp.inference.marginals import solve
from plp.inference.shipping import Shipped
from plp.learning import complaints
from plp.learning.circuits import FIXED, Case, Problem, compile_cases
from plp.learning.em import Climber, Point, Run, Simplices
from plp.learning.labels import stand_ins
from plp.learning.likelihood import Likelihood
from plp.learning.parameters import Distribution, Parameters, rounded, tunable_clauses
from plp.limits import Budget
from plp.options import Options, budget_of, engine_of
from plp.results.fit import Fit, Learned
from plp.results.keys import term_map
from plp.terms import Term, Value, flatten
from plp.workers import Cluster, Workers

_NUDGE = 1e-6
_OBSERVATIONS_WORTH_WORKERS = 1 << 17


class Learning(NamedTuple):
    """The keywords of `Model.fit`."""

    columns: Sequence[Any] | None
    prior: float
    restarts: int
    seed: int
    max_iterations: int
    tolerance: float
    leak: float | None
    normalize: bool
    jobs: int
    cluster: Cluster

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
    options: Options,
) -> Fit[Learned]:
    """The learned clauses are added to the `empty` program."""
    learning.check()
    budget = budget_of(options)
    if not tunable_clauses(program):
        raise ProgramError("the program has no weight to learn", hint="mark one, as in t(_)::rain")
    budget.watch.begin("reading")
    with Workers(budget, learning.jobs, learning.cluster) as workers:
        examples = _read(program, data, learning.columns, budget)
        if len(examples.observations) >= _OBSERVATIONS_WORTH_WORKERS:
            workers.prepare(compile_cases)
        cases, case_of = _merged(examples, budget)
        if learning.leak:
            program = add_clauses(program, _leaks(examples, learning.leak), budget, solve)
        grounding = _grounded(program, examples, learning.normalize, budget)
        parameters = Parameters(program, grounding.lineage, budget, learning.normalize)
        problem = _problem(grounding, examples, parameters, engine_of(options))
        likelihood = Likelihood(compile_cases(problem, cases, workers, budget), workers, budget)
        runs, is_possible = _runs(likelihood, cases, parameters, learning, budget)
    best = max(runs, key=lambda run: run.best.objective)
    left_out: list[int] = np.flatnonzero(~is_possible[case_of]).tolist()
    notes = [*complaints.impossible_examples(left_out, examples, problem, grounding, budget)]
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
    for note in notes:
        warnings.warn(str(PlpError(*note)), stacklevel=3)
    return Fit(
        as_model(learned),
        term_map([*names.values()], [rounded(weights[at]) for at in names], program.operators),
        [each.labelled(head) for _, each, head in parameters.heads()],
        best.history,
        best.converged,
        [run.history[-1] for run in runs],
        left_out,
        notes,
    )


def _read(program: Program, data: Any, columns: Sequence[Any] | None, budget: Budget) -> Examples:
    predicates = set(known_indicators(program.database))
    vocabulary = Vocabulary(program.operators, predicates, program.clauses)
    examples = read_examples(data, vocabulary, budget, columns)
    if not len(examples.observations):
        raise EvidenceError("the examples observe nothing")
    return examples


def _is_idle(distribution: Distribution, point: Point) -> bool:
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
    return list(map(Case, observed, np.bincount(case_of).tolist())), case_of


def _leaks(examples: Examples, leak: float) -> list[Value]:
    seen = np.unique(examples.observations[examples.observations & 1 == 1]) >> 1
    return [Term("::", float(leak), examples.atoms[atom]) for atom in seen]


def _grounded(program: Program, examples: Examples, normalize: bool, budget: Budget) -> Grounding:
    goals, weigher = list(map(Asked, examples.atoms)), partial(stand_ins, normalize=normalize)
    try:
        return grounded(program, goals, None, True, budget, weigher)
    except ProgramError as error:
        complaints.place_in_examples(error, examples)
        raise


def _problem(
    grounding: Grounding, examples: Examples, parameters: Parameters, engine: str
) -> Problem:
    lineage, answers = grounding.lineage, grounding.answers.to_list()
    literal_of = {flatten(grounding.answer_value(at)): each for at, each in enumerate(answers)}
    atoms = np.array([literal_of[flatten(atom)] for atom in examples.atoms])
    parameter_of = np.full(lineage.choices.outcome_count(), FIXED)
    parameter_of[list(parameters.of_outcome)] = list(parameters.of_outcome.values())
    evidence = grounding.evidence.to_list()
    return Problem(Shipped(lineage), atoms, evidence, parameter_of, parameters.count, engine)


def _runs(
    likelihood: Likelihood,
    cases: list[Case],
    parameters: Parameters,
    learning: Learning,
    budget: Budget,
) -> tuple[list[Run], NDArray[np.bool_]]:
    """The first run and each restart, and which cases are possible."""
    stage, random = budget.watch.begin("learning"), Random(int(learning.seed))
    simplices, start = Simplices(parameters), np.array(parameters.start(random))
    if learning.prior:  # The prior rules out a weight of 0.
        start = simplices.scaled(np.maximum(start, _NUDGE), start)
    is_possible = likelihood.expect(start)[0] > -math.inf
    copies = np.array([case.copies for case in cases], float)[is_possible]

    def expect(weights: Floats) -> tuple[float, Floats]:
        stage.count("passes", 1)
        logs, counts = likelihood.expect(weights)
        return math.fsum((logs[is_possible] * copies).tolist()), counts

    climber, runs = Climber(expect, simplices, float(learning.prior), budget), []
    weights = start
    for _ in range(1 + learning.restarts):
        runs.append(climber.run(weights, learning.max_iterations, learning.tolerance))
        draws = np.array([random.expovariate(1.0) + _NUDGE for _ in start])
        weights = simplices.scaled(draws * (start > 0), start)
    return runs, is_possible
