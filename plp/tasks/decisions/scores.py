"""The score of a strategy as a node of a circuit.

A cost counts as a reward for avoiding it, which shifts all scores alike and keeps them positive.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial

from plp.arrays import Ints, extend, vec
from plp.circuit.circuit import trimmed
from plp.compiler.joint import JointCircuit
from plp.inference.choices import outcomes_of
from plp.inference.marginals import both_passes
from plp.limits import Budget
from plp.lineage.graph import Choices
from plp.tasks.decisions.expectation import add_expectation


class ScoreInputs:
    """The circuit's weights: of outcomes, of indicators, and each tag's reward, twice over."""

    def __init__(self, choices: Choices, rewards: list[float]) -> None:
        self.choices, self.rewards = choices, rewards
        self.outcomes = partial(outcomes_of, choices)
        self.first_indicator = choices.outcome_count()
        self.first_reward = self.first_indicator + 2 * len(rewards)
        added = [1.0] * (2 * len(rewards)) + 2 * rewards + [1.0]
        self.weights = extend(choices.weight[:], vec[float](added))

    def base_of(self, tags: list[int]) -> int:
        """The input of a part's base reward: the copy of its greatest reward, or else 1."""
        greatest = max(tags, key=self.rewards.__getitem__, default=len(self.rewards))
        return self.first_reward + len(self.rewards) + greatest

    def pick(self, outcome: int) -> None:
        for each in self.outcomes(self.choices.choice_of[outcome]):
            self.weights[each] = float(each == outcome)

    @contextmanager
    def picking(self, outcomes: list[int]) -> Iterator[None]:
        """Make these outcomes certain within the block."""
        for outcome in outcomes:
            self.pick(outcome)
        yield
        for outcome in outcomes:
            for each in self.outcomes(self.choices.choice_of[outcome]):
                self.weights[each] = self.choices.weight[each]


class Scores:
    """The node `evidence` is the evidence's probability, and `total` is that times the score.

    The score includes a base reward, which keeps it above 0. `tags` are those of the rewards.
    """

    def __init__(
        self, joint: JointCircuit, tags: list[int], inputs: ScoreInputs, budget: Budget
    ) -> None:
        self.inputs, self.budget = inputs, budget
        self.circuit, self.evidence = circuit, root = trimmed(joint.circuit, joint.root)
        worth = {inputs.first_indicator + 2 * tag + 1: inputs.first_reward + tag for tag in tags}
        self.total = add_expectation(circuit, root, worth, inputs.base_of(tags), budget)
        self.leaves = dict(zip(circuit.leaf_outcome, circuit.leaf_node, strict=True))

    def evaluate(self, outcomes: Iterable[int]) -> tuple[float, dict[int, float]] | None:
        """The score under the inputs' present weights, and its derivative by each outcome's.

        None if the weights rule out the evidence.
        """
        circuit, budget, nodes = self.circuit, self.budget, self.circuit.node_count()
        budget.watch.begin("maximising").count("passes", 1)
        values = both_passes(circuit, self.inputs.weights, Ints(1, self.total), budget)
        likelihood = values.get(self.evidence)
        if likelihood.is_zero():
            return None
        gradients = dict.fromkeys(outcomes, 0.0)
        for outcome in gradients.keys() & self.leaves.keys():
            gradients[outcome] = float(values.get(nodes + self.leaves[outcome]).over(likelihood))
        budget.spend(64 * len(gradients))
        return float(values.get(self.total).over(likelihood)), gradients
