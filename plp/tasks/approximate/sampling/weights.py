"""The running sums of self-normalised importance sampling (Owen, 2013, chapter 9)."""

import math
from copy import deepcopy

import numpy as np
from numpy.typing import NDArray

from plp.errors import EvidenceError
from plp.measures.quantities import Numbers
from plp.results.answers import AnswerList
from plp.syntax.operators import Operators
from plp.tasks.approximate.result import Tally
from plp.tasks.values import Mixtures

_ROUNDING = 1e-12


class WeightedSums:
    """Weights are relative to the greatest so far."""

    def __init__(self, operators: Operators) -> None:
        self.size = 0
        self.values = Mixtures(operators)
        self._top = -math.inf
        self._is_even = True
        # The sums of w and of w w; and for each answer those of w p, of w w p and of w w p p.
        self._totals = np.zeros(2)
        self._sums = np.zeros((3, 0))

    def add(self, log_weights: Numbers, chances: Numbers, answers: NDArray[np.intp]) -> Numbers:
        """Count each sample's row, of the probabilities of some answers. Return the weights."""
        self._widen(answers.max(initial=-1) + 1)
        self._is_even = self._is_even and not log_weights.any()
        if (top := log_weights.max()) > self._top:
            shrinking, self._top = math.exp(self._top - top), top
            self._totals *= [shrinking, shrinking**2]
            self._sums *= [[shrinking], [shrinking**2], [shrinking**2]]
            self.values.scale(shrinking)
        weights = np.exp(log_weights - self._top) if top > -math.inf else np.zeros(len(chances))
        squares = weights**2
        sums = np.array([weights @ chances, squares @ chances, squares @ chances**2])
        self._totals += [weights.sum(), squares.sum()]
        self._sums[:, answers] += sums
        self.size += len(chances)
        return weights

    def _widen(self, count: int) -> None:
        if count > self._sums.shape[1]:
            self._sums = np.pad(self._sums, [(0, 0), (0, count)])

    def tally(self, listing: AnswerList) -> Tally:
        self._widen(listing.size)
        (total, squares), (firsts, seconds, thirds) = self._totals, self._sums[:, : listing.size]
        if self._is_even:
            return Tally(listing, firsts.tolist(), self.size, values=deepcopy(self.values))
        if not total:
            raise EvidenceError(
                f"the evidence was impossible in all of {self.size:,} samples",
                hint="check it, or draw more",
            )
        shares, effective_size = firsts / total, total**2 / squares
        variances = (thirds - 2 * shares * seconds + shares**2 * squares) / total**2
        # Samples that all agree say no more than plain ones would: others may be rare.
        is_seen = variances > _ROUNDING * shares**2 / effective_size
        worths = np.full(len(shares), effective_size)
        np.divide(shares * (1 - shares), variances, worths, where=is_seen & (shares < 1))
        values = deepcopy(self.values)
        values.scale(self.size / total)
        hits = (shares * self.size).tolist()
        return Tally(listing, hits, self.size, 0, float(effective_size), worths.tolist(), values)
