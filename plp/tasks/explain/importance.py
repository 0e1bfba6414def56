"""How much each fact matters to a goal, by the measures of reliability engineering."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from plp.arrays import ints_of
from plp.circuit.scaled import Scaled
from plp.errors import EvidenceError, PlpError
from plp.grounding.planning import Fidelity
from plp.grounding.program import Program
from plp.inference.conflict import impossible
from plp.inference.context import Context
from plp.inference.goals import blaming_evidence, grounded
from plp.results.keys import Tabular, TermMap
from plp.results.names import OutcomeNames
from plp.syntax.goals import Given, Goal
from plp.syntax.operators import Operators
from plp.tasks.explain.sensitivity import Event, Sensitivity, sensitivities
from plp.terms import Value

_LARGEST_LOG = 700.0


class Importance(NamedTuple):
    """Four measures of how much a fact, which has this `probability`, matters to a goal.

    Let the goal have the probability P, which becomes P1 if the fact is true and P0 if it is false.
    Then `birnbaum` is P1 - P0, `fussell_vesely` is (P - P0) / P, `risk_achievement` is P1 / P, and
    `risk_reduction` is P / P0.
    """

    probability: float
    birnbaum: float
    fussell_vesely: float
    risk_achievement: float
    risk_reduction: float


MEASURES = Importance._fields[1:]


class Importances(TermMap[Importance], Tabular):
    """A mapping from each fact of a goal to its `Importance`, the most important first."""

    def __init__(
        self,
        exact: Scaled,
        facts: list[Value],
        measures: Sequence[Importance],
        operators: Operators,
    ) -> None:
        super().__init__(len(facts), facts.__getitem__, measures.__getitem__, operators)
        self.exact = exact
        self._arguments = exact, facts, measures, operators

    def __reduce__(self) -> tuple[object, ...]:
        return Importances, self._arguments

    @property
    def probability(self) -> float:
        """The probability of the goal."""
        return float(self.exact)

    def columns(self) -> dict[str, list[Any]]:
        """Return a dict of columns: `fact`, and one for each field of `Importance`."""
        figures = {name: [getattr(it, name) for it in self.values()] for name in Importance._fields}
        return {"fact": [*map(self.text_at, range(len(self)))], **figures}


def importance(
    program: Program, goal: Goal, given: Given, by: str, top: int | None, context: Context
) -> Importances:
    if by not in MEASURES:
        raise PlpError(f"there is no measure {by!r:.40}", hint=f"try {', '.join(MEASURES)}")
    budget, observed = context.budget, program.conditions(given)
    grounding = grounded(program, [goal], observed, True, budget, None, Fidelity.PROBABILITIES)
    lineage, required = grounding.lineage, grounding.evidence
    evidence = Event(lineage, required, context)
    if evidence.probability.is_zero():
        with blaming_evidence(grounding, observed):
            raise impossible(lineage, required, context)
    joint = Event(lineage, ints_of([*required, grounding.answers[0]]), context)
    exact = joint.probability.over(evidence.probability).at_most_one()
    if exact.is_zero():
        message = f"{grounding.answer_text(0)} has probability 0, so no fact has a share in it"
        raise EvidenceError(message, hint="`plp explain` says why")
    found = {
        each.outcome: _measures(each, lineage.choices.weight[each.outcome], exact, evidence)
        for each in sensitivities(lineage, joint, evidence, budget)
    }
    # Rounded, so that facts which matter equally stay in the order in which they were met.
    ranked = sorted(found, key=lambda at: -float(f"{getattr(found[at], by):.9g}"))[:top]
    facts = [*map(OutcomeNames(lineage).name, ranked)]
    return Importances(exact, facts, [found[at] for at in ranked], program.operators)


def _measures(
    effect: Sensitivity, probability: float, exact: Scaled, evidence: Event
) -> Importance:
    if effect.log_size() == -math.inf:
        return Importance(probability, 0.0, 0.0, 1.0, 1.0)
    outcome, if_true, if_false = effect
    birnbaum = float(if_true) - float(if_false)
    # P - P0 is the fact's probability times P1 - P0, which cancels far fewer digits.
    chance = evidence.with_outcome(outcome).over(evidence.probability)
    share = _ratio(if_true.times(chance), exact) - _ratio(if_false.times(chance), exact)
    return Importance(probability, birnbaum, share, _ratio(if_true, exact), _ratio(exact, if_false))


def _ratio(above: Scaled, below: Scaled) -> float:
    return math.inf if above.log() - below.log() > _LARGEST_LOG else float(above.over(below))
