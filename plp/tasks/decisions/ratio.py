"""Bounds for any decisions: those of marginal MAP, on the score times the evidence's probability.

Once the decisions that affect that probability are made, it is the same for all strategies that
allow the evidence, and can be divided out.
"""

import math

from plp.circuit.maximum import MaxSum
from plp.circuit.scaled import Scaled
from plp.inference.optimiser.max_sum import Fixing, MaxSumBounding
from plp.inference.optimiser.search import Optimum
from plp.tasks.decisions.scores import Scores


class RatioBounding(MaxSumBounding):
    """Maximises the score over the heads that have `inputs`, the `affecting` ones first."""

    def __init__(
        self,
        scores: Scores,
        inputs: dict[int, tuple[int, int]],
        affecting: list[int],
        ceiling: Scaled,
    ) -> None:
        passes = MaxSum(scores.circuit, scores.inputs.weights, inputs, scores.budget)
        super().__init__(passes, scores.total)
        self._scores, self._affecting, self._ceiling = scores, affecting, ceiling
        self._likelihoods: dict[tuple[bool, ...], Scaled] = {}

    def examine(self, branch: Fixing, optimum: Optimum) -> tuple[Scaled, list[Fixing]]:
        fixed = branch.fixed
        if len(fixed) < len(self._affecting):
            if self._passes.bound(self._scores.evidence, fixed).is_zero():
                return Scaled(), []
            head = self._affecting[len(fixed)]
            return self._ceiling, [Fixing(fixed | {head: chosen}) for chosen in (True, False)]
        likelihood = self._likelihood({head: fixed[head] for head in self._affecting})
        if likelihood.is_zero():
            return Scaled(), []
        return self.examine_ratio(branch, likelihood, optimum)

    def _likelihood(self, fixed: dict[int, bool]) -> Scaled:
        key = tuple(fixed.values())
        if key not in self._likelihoods:
            bounding = MaxSumBounding(self._passes, self._scores.evidence, fixed)
            allowed = Optimum([(bounding, math.inf)], Scaled(1.0), self._scores.budget)
            allowed.find_any()
            self._likelihoods[key] = allowed.value
        return self._likelihoods[key]
