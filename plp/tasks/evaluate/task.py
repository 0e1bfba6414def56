"""`Model.evaluate`: the answers of some goals, with their values in a semiring."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from plp.errors import ProgramError
from plp.grounding.program import Program
from plp.inference.context import Context
from plp.inference.goals import grounded
from plp.inference.semirings import semiring_of
from plp.inference.semirings.base import Semiring
from plp.inference.semirings.labels import Choice
from plp.limits import Budget
from plp.lineage.graph import Lineage
from plp.results.circuit.evaluation import Evaluation
from plp.results.circuit.ratios import impossible_evidence
from plp.results.names import OutcomeNames
from plp.syntax.goals import Given, Goal
from plp.tasks.evaluate.smooth import smooth_values
from plp.tasks.evaluate.unsmoothed import unsmoothed_values
from plp.terms import Value, is_ground

_STEPS_A_CHOICE = 500


def evaluate(
    program: Program,
    semiring: object,
    goals: Sequence[Goal],
    given: Given,
    merge: bool,
    context: Context,
) -> Evaluation:
    ring, budget = semiring_of(semiring), context.budget
    weight_function = partial(_stand_ins, normalize=program.settings.normalize)
    grounding = grounded(program, goals, given, merge, budget, weight_function)
    if grounding.valuation is not None:
        raise ProgramError("a semiring has no values for distributions and likelihoods")
    weights = _weights(program, grounding.lineage, ring, budget)
    task = grounding, ring, weights, context
    evidence, *values = unsmoothed_values(*task) or smooth_values(*task)
    if ring.is_zero(evidence):
        raise impossible_evidence()
    return Evaluation(grounding.answer_value, values, ring, program.operators)


def _stand_ins(labels: list[Value], normalize: bool) -> list[float]:
    """Weigh any labels for the grounder, with a remainder: costs may add up to 1 by chance."""
    if not is_ground(labels):
        raise ProgramError("a label is unbound", hint="bind it in the head or the body")
    try:
        return list(map(float, Choice(labels, normalize=normalize).probabilities()))
    except ProgramError:
        return [1 / (len(labels) + 1)] * (len(labels) + 1)


def _weights(program: Program, lineage: Lineage, ring: Semiring[Any], budget: Budget) -> list[Any]:
    """Ask the semiring for the weight of each outcome."""
    budget.watch.begin("evaluating")
    names, choices, weights = OutcomeNames(lineage), lineage.choices, []

    def names_of(choice: int) -> list[str]:
        return [names.text(head, program.operators) for head in names.heads(choice)]

    normalize = program.settings.normalize
    for choice in range(choices.count()):
        budget.spend(_STEPS_A_CHOICE)
        labels, size = lineage.symbols.labels(choice), choices.end(choice) - choices.start(choice)
        seen = Choice(labels, partial(names_of, choice), normalize, closed=size == len(labels))
        try:
            weights += ring.weights(seen)[:size]
        except ProgramError as error:
            error.span = error.span or lineage.clause_span(choices.clause[choice])
            raise
    return weights
