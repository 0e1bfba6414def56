"""A circuit whose weights vary with numbers that are drawn or supplied, for many rows at once.

The discrete part of each row is exact (Zuidberg Dos Martires, De Raedt and Kimmig, 2024).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from plp.circuit.batch.cpu import evaluate
from plp.circuit.batch.kernel import LARGEST_LOG
from plp.circuit.batch.schedule import scheduled
from plp.circuit.batch.tape import Floats, Slots, Tape, slots_of
from plp.circuit.circuit import ONE, ZERO
from plp.compiler.compiler import QueryNodes
from plp.errors import EvidenceError, Span
from plp.grounding.question import Grounding
from plp.inference.conflict import impossible
from plp.inference.context import Context
from plp.inference.marginals import compile_queries
from plp.limits import Budget
from plp.lineage.graph import Choices
from plp.measures.quantities import Amount, Calculation

# Below this, the kernel's limit on logarithms may have made unequal likelihoods equal.
LEAST_LOG_LIKELIHOOD = -LARGEST_LOG / 2
_NUMBERS_OF_A_STEP = 8


class WeighedRows(NamedTuple):
    """For each row: the evidence's likelihood, each answer's probability, and the other amounts."""

    log_likelihoods: Floats
    probabilities: Floats
    amounts: Floats


class VaryingWeights:
    """Turns a calculation's logarithms into the weights of the `outcomes` that vary.

    An unsmoothed circuit needs each choice to add up to 1. What it is divided by is a factor of the
    row's likelihood.
    """

    def __init__(self, grounding: Grounding) -> None:
        choices, valuation = grounding.lineage.choices, grounding.valuation
        varying: dict[int, Amount] = valuation.choices.varying if valuation else {}
        self.outcomes = slots_of(sorted(varying))
        self.logs = [varying[outcome] for outcome in sorted(varying)]
        self.logs += valuation.choices.factors if valuation else []
        owners = slots_of(choices.choice_of)[self.outcomes]
        _, self._starts, self._owners = np.unique(owners, return_index=True, return_inverse=True)
        self._log_scale = choices.log_scale

    def normalised(self, logs: Floats) -> tuple[Floats, Floats]:
        """From rows of the values of `logs`: the outcomes' log-weights, and each row's factor."""
        weights, factors = logs[:, : len(self.outcomes)], logs[:, len(self.outcomes) :]
        totals = np.logaddexp.reduceat(weights, self._starts, axis=1) if weights.size else weights
        divisors = np.where(totals > -np.inf, totals, 0.0)[:, self._owners]
        return weights - divisors, totals.sum(axis=1) + factors.sum(axis=1) + self._log_scale

    def leaves(self, tape: Tape, choices: Choices, leaf_outcomes: Slots) -> Slots:
        """A slot for each leaf. Those that vary are the tape's next inputs."""
        slots = constant_leaves(tape, choices, leaf_outcomes)
        slots[self.outcomes] = tape.inputs(len(self.outcomes), log=True)
        return slots_of(slots[leaf_outcomes])


def too_far(where: str, span: Span | None = None) -> EvidenceError:
    """For a likelihood whose logarithm is below `LEAST_LOG_LIKELIHOOD`."""
    message = f"{where}, a reading is too far from what the program expects to be weighed"
    return EvidenceError(message, span, "if it stands for a missing value, leave it out")


def constant_leaves(tape: Tape, choices: Choices, leaf_outcomes: Slots) -> Slots:
    """A slot with the weight of each outcome, and one with 1 for each indicator."""
    indicators = max(0, leaf_outcomes.max(initial=0) + 1 - choices.outcome_count())
    return tape.constants(np.append(np.asarray(choices.weight), np.ones(indicators)))


def answer_slots(tape: Tape, image: Slots, answers: QueryNodes) -> Slots:
    """The probability of each query, from the slots of a circuit's nodes."""
    nodes, roots = image[slots_of(answers.node)], image[slots_of(answers.root_node)]
    if not answers.query_roots.size:
        return nodes
    derivatives = tape.derivatives(image[slots_of(answers.query_roots)], ONE)
    return np.where(roots == ONE, nodes, tape.quotients(derivatives[nodes], roots))


class VaryingCircuit:
    """Answers a batched grounding. `calculation.inputs` names the columns that a row must have."""

    def __init__(self, grounding: Grounding, amounts: Sequence[Amount], context: Context) -> None:
        lineage, evidence, budget = grounding.lineage, grounding.evidence, context.budget
        question = lineage, grounding.answers, evidence
        circuit, answers = compile_queries(*question, budget, context.engine)
        if ZERO in answers.evidence_roots:
            raise impossible(lineage, evidence, context)
        self._weights, tape = VaryingWeights(grounding), Tape()
        self.calculation = Calculation([*self._weights.logs, *amounts])
        leaves = self._weights.leaves(tape, lineage.choices, slots_of(circuit.leaf_outcome))
        image = tape.include(circuit, leaves)
        chances = answer_slots(tape, image, answers)
        outputs = np.append(image[slots_of(answers.evidence_roots)], chances)
        self._root_count = answers.evidence_roots.size
        is_log = np.arange(len(outputs)) < self._root_count
        self._schedule = scheduled(tape, outputs, is_log, budget)
        # How many numbers a row holds while it is worked on.
        self.width = self.calculation.size + len(outputs)

    def run(
        self, inputs: Floats, random: np.random.Generator | None, budget: Budget
    ) -> WeighedRows:
        """Raises `Undefined` if some quantity has no value in some row."""
        count, roots = len(self._weights.logs), self._root_count
        calculated = self.calculation.run(inputs, random)
        budget.spend(len(inputs) * self.calculation.size // _NUMBERS_OF_A_STEP)
        weights, log_factors = self._weights.normalised(calculated[:, :count])
        outputs = evaluate(self._schedule, weights if weights.size else weights[:1], budget)
        outputs = np.broadcast_to(outputs, (len(inputs), outputs.shape[1]))
        logs = log_factors + outputs[:, :roots].sum(axis=1)
        return WeighedRows(logs, np.minimum(outputs[:, roots:], 1.0), calculated[:, count:])
