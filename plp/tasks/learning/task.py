"""`Model.fit`: read the examples, ground and compile them once, and run EM on the circuits."""

import math
import warnings
from collections.abc import Callable
from functools import partial
from numbers import Real
from random import Random
from typing import Any, NamedTuple

import numpy as np

from plp.circuit.batch.tape import Flags, Floats
from plp.errors import EvidenceError, Note, PlpError, ProgramError
from plp.grounding.garbage import CollectorPaused
from plp.grounding.program import Program, add_clauses
from plp.grounding.tuning import tuned_distributions
from plp.inference.context import Context
from plp.inference.marginals import solve
from plp.limits import Budget
from plp.results.keys import term_map
from plp.results.observations import ExampleLayout, Examples, Vocabulary, read_examples
from plp.syntax.writer import write_clause
from plp.tasks.learning import complaints
from plp.tasks.learning.discrete import DiscreteObjective
from plp.tasks.learning.em import EmOptimiser, EmRun, Iterate, Simplices, past_saddles
from plp.tasks.learning.labels import stand_ins
from plp.tasks.learning.likelihood import Likelihood
from plp.tasks.learning.objective import Objective
from plp.tasks.learning.parameters import (
    ParameterGroup,
    labelled_heads,
    names_of,
    rounded,
    tunable_clauses,
)
from plp.tasks.learning.result import Fit, Learned
from plp.terms import Term, Value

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
    if not (tunable_clauses(program) or tuned_distributions(program)):
        raise ProgramError("the program has no weight to learn", hint="mark one, as in t(_)::rain")
    budget.watch.begin("reading")
    # A leap may well overflow or leave a distribution undefined, and is then not taken.
    with context.workers, np.errstate(all="ignore"):
        with CollectorPaused():
            examples = _read(program, data, learning.layout, budget)
            objective = _objective(program, examples, learning, context)
        parameters, random = objective.parameters, Random(int(learning.seed))
        budget.watch.begin("learning")
        simplices = Simplices(parameters, objective.coordinate_count)
        start, is_possible = _start(objective, simplices, learning.prior, random)
        left_out: list[int] = np.flatnonzero(~is_possible).tolist()
        # As in ProbLog, examples that reach no weight at all leave the program as it is.
        if left_out and not np.diff(examples.bounds)[is_possible].any():
            if parameters.of_outcome or objective.coordinate_count:
                raise objective.impossible.error(left_out[0])
        notes = [*objective.impossible.notes(left_out)]
        objective.keep(is_possible)
        em = EmOptimiser(objective.expect, simplices, float(learning.prior), budget)
        runs = _runs(em, start, objective, learning, random)
    best = max(
        runs, key=lambda it: (not objective.is_degenerate(it.best.weights), it.best.objective)
    )
    if not best.converged:
        message = f"the likelihood was still rising after {learning.max_iterations} steps"
        notes.append(Note(message, None, "allow more"))
    point = best.best.weights
    weights = point.tolist()
    idle = [each for each in parameters.distributions if _is_idle(each, best.best)]
    notes += [*complaints.idle_clauses(idle, parameters), *objective.notes(best.best)]
    for each in [] if learning.prior else idle:  # A random start would pass for a finding.
        weights[each.first : each.parameters.stop] = each.start(None)

    budget.watch.begin("reading")
    clauses = objective.with_numbers(parameters.learned_clauses(weights), point)
    learned = add_clauses(empty, [*clauses], budget, solve)
    rules = objective.with_numbers(parameters.learned_clauses(weights, with_data=False), point)
    found = [(each, rounded(weights[at])) for at, each in parameters.named().items()]
    found += objective.numbers(point)
    named = [each for each, _ in found]
    for note in notes:
        warnings.warn(str(PlpError(*note)), stacklevel=3)
    return Fit(
        as_model(learned),
        term_map(names_of(named), [value for _, value in found], program.operators),
        labelled_heads(named),
        best.history,
        best.converged,
        [run.history[-1] for run in runs],
        left_out,
        notes,
        "".join(write_clause(clause, program.operators) + "\n" for clause in rules),
    )


def _read(program: Program, data: Any, layout: ExampleLayout, budget: Budget) -> Examples:
    predicates = set(program.indicators())
    vocabulary = Vocabulary(program.operators, predicates, program.clauses, program.is_measured)
    examples = read_examples(data, vocabulary, budget, layout)
    if data is not None and not len(examples.observations):
        raise EvidenceError("the examples observe nothing")
    return examples


def _objective(
    program: Program, examples: Examples, learning: Learning, context: Context
) -> Objective:
    has_readings = program.has_distributions() and program.defines(("observation", 2))
    has_truths_only = examples.numbers is None and len(examples.observations) and not has_readings
    kind: Callable[..., Objective] = DiscreteObjective
    if not has_truths_only or tuned_distributions(program):
        from plp.tasks.learning.measured.likelihood import MeasuredObjective

        kind = MeasuredObjective
    elif len(examples.observations) >= _OBSERVATIONS_WORTH_WORKERS:
        context.workers.prepare(Likelihood)
    if learning.leak:
        program = add_clauses(program, _leaks(examples, learning.leak), context.budget, solve)
    weights = partial(stand_ins, normalize=learning.normalize)
    return kind(program, examples, weights, learning.normalize, context)


def _is_idle(distribution: ParameterGroup, point: Iterate) -> bool:
    """Whether the likelihood is the same whatever its weights."""
    span = slice(distribution.first, distribution.parameters.stop)
    return bool(point.weights[span].all() and not point.counts[span].any())


def _leaks(examples: Examples, leak: float) -> list[Value]:
    plain = examples.observations
    plain = plain if examples.numbers is None else plain[np.isnan(examples.numbers)]
    seen = np.unique(plain[plain & 1 == 1]) >> 1
    return [Term("::", float(leak), examples.atoms[atom]) for atom in seen]


def _start(
    objective: Objective, simplices: Simplices, prior: float, random: Random
) -> tuple[Floats, Flags]:
    """The first point, and which examples are possible under any weights.

    Starts of 0 are raised a little if a prior or some example rules them out.
    """
    written = objective.start(random)
    if written[: simplices.count].all():
        return written, objective.are_possible(written)
    raised = simplices.scaled(np.maximum(written, _NUDGE), written)
    is_possible = objective.are_possible(raised)
    is_ruled_out = prior or not objective.are_possible(written)[is_possible].all()
    return raised if is_ruled_out else written, is_possible


def _runs(
    em: EmOptimiser, start: Floats, objective: Objective, learning: Learning, random: Random
) -> list[EmRun]:
    """The first run and each restart."""
    limits = learning.max_iterations, learning.tolerance
    runs = [em.run(start, *limits)]
    for _ in range(learning.restarts):
        draws = np.array([random.expovariate(1.0) + _NUDGE for _ in start])
        runs.append(em.run(objective.restart(em.simplices.scaled(draws, start), random), *limits))
    if objective.has_written_starts():  # A random start almost never leads to a saddle.
        runs[0] = past_saddles(runs[0], em, Random(int(learning.seed)), *limits)
    return runs
