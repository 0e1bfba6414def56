"""The range of each coefficient, and the coordinates in which EM extrapolates.

A distribution that closes in on one value makes the likelihood infinite. So a spread is kept above
a small share of the spread of all the values that it might explain.
"""

import math
from collections.abc import Sequence

import numpy as np

from plp.circuit.batch.tape import Flags, Floats
from plp.tasks.learning.measured.coefficients import PARAMETER_NAMES
from plp.tasks.learning.measured.emissions import Emission

LEAST_SHARE = 1e-6
_TINY, _HUGE, _LARGEST_SHAPE, _LEAST_COUNT = 1e-300, 1e300, 1e9, 1e-12
_SAMPLE = 1 << 12


class Domains:
    """A positive coefficient's coordinate is its logarithm. Any other is divided by its unit."""

    def __init__(self, count: int, emissions: Sequence[Emission]) -> None:
        self.least, self.most = np.full(count, -_HUGE), np.full(count, _HUGE)
        self.units = np.ones(count)
        self.is_end = np.zeros(count, bool)  # Of a support, and so often equal to some value.
        self._narrowest = np.full(count, np.nan)
        for number, uses in bare_uses(emissions).items():
            points = [it.points()[:: 1 + it.size // _SAMPLE] for it, _ in uses]
            spread = spread_of(np.concatenate(points))
            family = uses[0][0].family
            name = PARAMETER_NAMES[family][uses[0][1]]
            # A power of two changes no digit, which an end cannot afford.
            self.units[number] = 2.0 ** round(math.log2(spread))
            self.is_end[number] = name in ("low", "high")
            if name in ("deviation", "scale"):
                self.least[number] = self._narrowest[number] = LEAST_SHARE * spread
            elif name == "rate":
                self.least[number] = _TINY
                self.most[number] = self._narrowest[number] = 1 / (LEAST_SHARE * spread)
            elif name in ("shape", "alpha", "beta", "concentration"):
                self.least[number] = 1 / _LARGEST_SHAPE
                self.most[number] = self._narrowest[number] = _LARGEST_SHAPE
            elif family == "poisson":
                self.least[number] = _LEAST_COUNT
        self.is_positive = self.least > 0

    def coordinates(self, numbers: Floats) -> Floats:
        numbers = numbers.clip(self.least, self.most)
        return np.log(numbers, numbers / self.units, where=self.is_positive)

    def numbers(self, coordinates: Floats) -> Floats:
        numbers = np.exp(coordinates, coordinates * self.units, where=self.is_positive)
        return numbers.clip(self.least, self.most)

    def are_collapsed(self, numbers: Floats) -> Flags:
        flags: Flags = abs(numbers - self._narrowest) < 1e-3 * self._narrowest
        return flags


def bare_uses(emissions: Sequence[Emission]) -> dict[int, list[tuple[Emission, int]]]:
    """For each coefficient, the emissions of which it is a whole parameter, and which that is."""
    uses: dict[int, list[tuple[Emission, int]]] = {}
    for each in emissions:
        for number, place in each.bare().items():
            uses.setdefault(number, []).append((each, place))
    return uses


def spread_of(points: Floats) -> float:
    """Their standard deviation, or some size if they have none."""
    if points.min() == points.max():
        return float(abs(points[0])) or 1.0
    size = float(abs(points).max())
    return size * float((points / size).std())
