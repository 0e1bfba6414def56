"""From what a circuit computes to what is reported, where observations have weighed the worlds.

Their likelihoods were scaled to be weights, and `plp.lineage.rare` has what a float cannot hold.
"""

import math
from collections.abc import Iterable

from plp.circuit.scaled import UNIT, UNIT_BITS, Scaled
from plp.lineage.graph import Choices
from plp.lineage.rare import INFINITESIMAL_BITS, has_infinitesimals

_LOG_UNIT = math.log(UNIT)
_INFINITESIMAL_UNITS = INFINITESIMAL_BITS // UNIT_BITS


def exponential(log: float) -> Scaled:
    units = round(log / _LOG_UNIT)
    return Scaled(math.exp(log - units * _LOG_UNIT), float(units))


def probability_of_outcomes(choices: Choices, outcomes: Iterable[int]) -> Scaled:
    """That of outcomes of different choices together."""
    product = Scaled(1.0)
    for outcome in outcomes:
        weight = Scaled(choices.weight[outcome])
        for _ in range(choices.squarings.get(outcome, 0)):
            weight = weight.times(weight)
        product = product.times(weight)
    return product


class ObservationScale:
    def __init__(self, choices: Choices) -> None:
        self._factor = exponential(choices.log_scale)
        self._has_infinitesimals = has_infinitesimals(choices)
        self.changes_nothing = not (choices.log_scale or self._has_infinitesimals)

    def joint(self, value: Scaled) -> Scaled:
        """Something's probability with the evidence, which is a density if readings are part."""
        exponent = value.exponent - self._order(value) * _INFINITESIMAL_UNITS
        return Scaled(value.mantissa, exponent).times(self._factor)

    def conditional(self, value: Scaled) -> Scaled:
        """A probability given the evidence, which is 0 if a point mass has outweighed it."""
        return Scaled() if self._order(value) else value

    def _order(self, value: Scaled) -> int:
        return round(value.exponent / _INFINITESIMAL_UNITS) if self._has_infinitesimals else 0
