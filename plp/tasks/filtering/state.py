"""What a filter knows after a step: a product of distributions over the atoms that it carries.

A hidden number makes it a set of particles. Each has its own numbers, and exact distributions given
those (Doucet, de Freitas, Murphy and Russell, 2000).
"""

import json
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from plp.circuit.batch.tape import Floats

# A factor with more states than this drops those that are ruled out, once they are most of it.
_MOST_IDLE_STATES, _LEAST_LIVE_SHARE = 256, 0.25


class StateSpace:
    """Each factor lists its joint states, and each state its facts, as text.

    A fact's time is counted from the last step. One that is `fixed('$input'(Name))::Atom` has its
    value in the column of that name, among the `values`.
    """

    def __init__(self, factors: list[list[list[str]]], values: list[str]) -> None:
        self.factors, self.values = factors, values
        self.key = json.dumps([factors, values])
        self.bounds = list(accumulate(map(len, factors), initial=0))
        self.is_large = any(len(states) > _MOST_IDLE_STATES for states in factors)


class FilterState(NamedTuple):
    """`logs` has a column for each state of each factor. It and `values` have a row for each
    particle, or a single one if there are no `log_weights`.
    """

    time: int
    space: StateSpace
    logs: Floats
    values: Floats
    log_weights: Floats | None
    log_likelihood: float
    # Whether a point mass has ever outweighed a density.
    has_infinitesimals: bool = False

    def pruned(self) -> "FilterState":
        is_kept, factors = self.logs.max(axis=0) > -np.inf, []
        for states, (low, high) in zip(
            self.space.factors, pairwise(self.space.bounds), strict=True
        ):
            if len(states) <= _MOST_IDLE_STATES or is_kept[low:high].mean() > _LEAST_LIVE_SHARE:
                is_kept[low:high] = True
            factors.append(
                [it for it, keeps in zip(states, is_kept[low:high], strict=True) if keeps]
            )
        if is_kept.all():
            return self
        return self._replace(
            space=StateSpace(factors, self.space.values), logs=self.logs[:, is_kept]
        )

    def as_particles(self, count: int, random: np.random.Generator) -> "FilterState":
        """Resampled systematically, if half the particles' worth is lost or some are ruled out."""
        if self.log_weights is None:
            rows = np.zeros(count, np.intp)
        else:
            weights = np.exp(self.log_weights)
            is_healthy = effective_size(weights) > count / 2 and self.log_weights.min() > -np.inf
            if len(weights) == count and is_healthy:
                return self
            ends = weights.cumsum()
            points = (np.arange(1, count + 1) - random.random()) / count
            rows = ends.searchsorted(points * ends[-1])
        even = np.full(count, -np.log(count))
        return self._replace(logs=self.logs[rows], values=self.values[rows], log_weights=even)


def effective_size(weights: Floats) -> float:
    """Of weights that add up to 1."""
    return float(1 / (weights @ weights))


def before(start: int) -> FilterState:
    return FilterState(start - 1, StateSpace([], []), np.empty((1, 0)), np.empty((1, 0)), None, 0.0)
