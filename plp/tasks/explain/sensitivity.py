"""What each outcome of each choice does to a goal, from one backward pass.

A smooth circuit is linear in the weights of each choice, so its derivative by an outcome's weight
is its value given that outcome (Darwiche, 2003). Evidence needs the same of its own circuit.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import accumulate
from typing import NamedTuple

from plp.arrays import Ints, vec
from plp.circuit.evaluate import backward, forward
from plp.circuit.scaled import Scaled
from plp.circuit.values import ScaledValues
from plp.inference.choices import outcomes_of
from plp.inference.context import Context
from plp.inference.marginals import BYTES_A_VALUE
from plp.inference.scales import probability_of_outcomes
from plp.inference.smooth import compile_smooth
from plp.limits import Budget
from plp.lineage.graph import Lineage
from plp.tasks.explain.proofs import Proof, ProofChances

_ROUNDING = 1e-13


class Event:
    """The event that some literals all hold: its probability, and that given each outcome."""

    def __init__(self, lineage: Lineage, literals: Ints, context: Context) -> None:
        self._choices = lineage.choices
        self.budget = budget = context.budget
        self._compiled = compile_smooth(lineage, literals, Ints(), budget, context.engine)
        self._input = {outcome: at for at, outcome in enumerate(self._compiled.outcomes)}
        self.choices = self._compiled.choices
        budget.watch.begin("evaluating")
        circuit, root = self._compiled.smooth.circuit, self._compiled.smooth.root
        nodes = circuit.node_count()
        budget.reserve(2 * BYTES_A_VALUE * nodes)
        values = self._weighed(self._compiled.weights(), 2 * nodes)
        backward(circuit, values, Ints(1, root), budget)
        self.probability = values.get(root)
        self._given = [Scaled()] * len(self._input)
        for outcome, node in zip(circuit.leaf_outcome, circuit.leaf_node, strict=True):
            self._given[outcome] = values.get(nodes + node)

    def given(self, outcome: int) -> Scaled:
        return self._given[self._input[outcome]] if outcome in self._input else self.probability

    def with_outcome(self, outcome: int) -> Scaled:
        return self.given(outcome).times(probability_of_outcomes(self._choices, [outcome]))

    def conditional(self, proof: Proof) -> Scaled:
        """The probability of the proof, given this event."""
        inside = {choice: left for choice, left in proof.items() if min(left) in self._input}
        outside = proof.keys() - inside.keys()
        result = reduce(Scaled.times, [self._prior(proof[each]) for each in outside], Scaled(1.0))
        return result.times(self._with(inside).over(self.probability)).at_most_one()

    def belief(self) -> ProofChances:
        """How likely proofs are given this event, which ties the choices that it leaves open."""
        possible = [at for at in self._input if not self.with_outcome(at).is_zero()]
        counts = Counter(map(self._choices.choice_of.__getitem__, possible))
        tied = {choice for choice, count in counts.items() if count > 1}
        return ProofChances(lambda proof: self.conditional(proof).log(), tied)

    def _with(self, proof: Proof) -> Scaled:
        if not proof:
            return self.probability
        if len(proof) == 1:
            return reduce(Scaled.plus, map(self.with_outcome, *proof.values()))
        smooth, weights = self._compiled.smooth, self._compiled.weights()
        for choice, left in proof.items():
            for outcome in outcomes_of(self._choices, choice):
                if outcome not in left:
                    weights[self._input[outcome]] = 0.0
        return self._weighed(weights, smooth.circuit.node_count()).get(smooth.root)

    def _prior(self, outcomes: Iterable[int]) -> Scaled:
        chances = [probability_of_outcomes(self._choices, [each]) for each in outcomes]
        return reduce(Scaled.plus, chances)

    def _weighed(self, weights: vec[float], size: int) -> ScaledValues:
        """A smooth circuit squares no roots, so its leaves get those weights whole."""
        circuit, values = self._compiled.smooth.circuit, ScaledValues(size)
        for at, node in zip(circuit.leaf_outcome, circuit.leaf_node, strict=True):
            outcome = self._compiled.outcomes[at]
            if weights[at] and outcome in self._choices.squarings:
                values.put(node, self._prior([outcome]))
            else:
                values.put_float(node, weights[at])
        forward(circuit, values, self.budget)
        return values


class Sensitivity(NamedTuple):
    """The goal's probability with an outcome chosen, and with it not."""

    outcome: int
    if_true: Scaled
    if_false: Scaled

    def log_size(self) -> float:
        """The logarithm of the difference, or minus infinity where that is only rounding."""
        low, high = sorted([self.if_true, self.if_false], key=Scaled.log)
        gap = 0.0 if high.is_zero() else 1 - float(low.over(high))
        return high.log() + math.log(gap) if gap > _ROUNDING else -math.inf


def sensitivities(
    lineage: Lineage, joint: Event, evidence: Event, budget: Budget
) -> Iterator[Sensitivity]:
    """Yield one for each head that the evidence leaves open. `joint` is goal and evidence."""
    choices = lineage.choices
    for choice in joint.choices:
        outcomes = outcomes_of(choices, choice)
        budget.spend(300 * len(outcomes))
        rests = zip(_without(joint, outcomes), _without(evidence, outcomes), strict=True)
        for outcome, (joint_rest, evidence_rest) in zip(outcomes, rests, strict=True):
            given = evidence.given(outcome)
            is_open = not (given.is_zero() or evidence_rest.is_zero())
            if is_open and choices.is_head(outcome):
                if_true = joint.given(outcome).over(given).at_most_one()
                yield Sensitivity(outcome, if_true, joint_rest.over(evidence_rest).at_most_one())


def _without(event: Event, outcomes: range) -> list[Scaled]:
    """For each outcome, in proportion, the event's probability given any of the others."""
    if len(outcomes) == 2:  # Unweighted, so that a fact of probability 1 can be false.
        return [event.given(outcome) for outcome in outcomes[::-1]]
    parts = [event.with_outcome(outcome) for outcome in outcomes]
    before = accumulate(parts[:-1], Scaled.plus, initial=Scaled())
    after = list(accumulate(parts[:0:-1], Scaled.plus, initial=Scaled()))
    return list(map(Scaled.plus, before, after[::-1]))
