"""Examples that observe only truths, of a program that has only weights to learn."""

import math
from functools import partial

import numpy as np
from numpy.typing import NDArray

from plp.circuit.batch.tape import Flags, Floats
from plp.errors import ProgramError
from plp.grounding.program import Program
from plp.grounding.question import Grounding
from plp.inference.conflict import impossible
from plp.inference.context import Context, Engine
from plp.inference.goals import blaming_evidence, grounded
from plp.inference.parallel.shipping import Shipped
from plp.limits import Budget
from plp.lineage.weights import WeightFunction
from plp.results.observations import Examples
from plp.syntax.goals import Asked
from plp.syntax.writer import shown
from plp.tasks.learning.complaints import ImpossibleExamples, place_in_examples, together
from plp.tasks.learning.likelihood import Case, Likelihood, Problem
from plp.tasks.learning.objective import Objective
from plp.tasks.learning.parameters import Parameters
from plp.tasks.learning.tapes import FIXED
from plp.terms import Term, flatten


class DiscreteObjective(Objective):
    def __init__(
        self,
        program: Program,
        examples: Examples,
        weights: WeightFunction,
        normalize: bool,
        context: Context,
    ) -> None:
        budget = self._budget = context.budget
        cases, self._case_of = _merged(examples, budget)
        try:
            grounding = grounded(
                program, [*map(Asked, examples.atoms)], None, True, budget, weights
            )
        except ProgramError as error:
            place_in_examples(error, examples)
            raise
        self.parameters = Parameters(program, grounding.lineage, budget, normalize)
        problem = _problem(grounding, examples, self.parameters, context.engine)
        conflict = partial(_conflict, examples, problem, grounding, context)
        self.impossible = ImpossibleExamples(examples, conflict)
        self._likelihood = Likelihood(problem, cases, context)
        self._copies = np.array([case.copies for case in cases], float)
        self._is_kept = np.ones(len(cases), bool)
        self._log_scale = grounding.lineage.choices.log_scale

    def are_possible(self, point: Floats) -> Flags:
        return self._likelihood.expect(point)[0][self._case_of] > -math.inf

    def keep(self, is_kept: Flags) -> None:
        self._is_kept[self._case_of] = is_kept

    def expect(self, point: Floats) -> tuple[float, Floats, Floats]:
        self._budget.watch.stage.count("passes", 1)
        logs, counts = self._likelihood.expect(point)
        totals = (logs[self._is_kept] + self._log_scale) * self._copies[self._is_kept]
        return math.fsum(totals.tolist()), counts, point[:0]


def _conflict(
    examples: Examples, problem: Problem, grounding: Grounding, context: Context, position: int
) -> str:
    """Name the observations to blame. Raise if the program's evidence alone is impossible."""
    observed, stated = examples.observed(position), grounding.evidence.size
    conflict = impossible(grounding.lineage, problem.literals(Case(observed, 1)), context)
    if max(conflict.culprits) < stated:
        with blaming_evidence(grounding, []):
            raise conflict
    return together(
        [
            grounding.evidence_text(at) if at < stated else _text(examples, observed[at - stated])
            for at in conflict.culprits
        ]
    )


def _text(examples: Examples, observation: int) -> str:
    atom = examples.atoms[observation >> 1]
    return shown(atom if observation & 1 else Term("\\+", atom))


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
