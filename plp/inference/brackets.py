"""What is known so far of each answer's probability, and which answers are still wanted."""

from collections.abc import Callable, Iterable, Sequence
from heapq import nlargest
from typing import NamedTuple

from plp.circuit.scaled import Scaled
from plp.errors import PlpError

# Probabilities that differ by less than this share count as equal.
_DIGITS = 12
_ABOUT_ONE = 1 - 10.0**-_DIGITS


class Ranking(NamedTuple):
    """Whether answers come likeliest first; only the `top` so many; only those `above` a level."""

    sort: bool = False
    top: int | None = None
    above: float | None = None

    def checked(self) -> "Ranking":
        if self.top is not None and not (hasattr(self.top, "__index__") and self.top > 0):
            raise PlpError(f"top is a positive whole number, not {self.top!r:.40}")
        if self.above is not None and not (hasattr(self.above, "imag") and 0 <= self.above <= 1):
            raise PlpError(f"above is a probability, not {self.above!r:.40}")
        return self._replace(sort=bool(self.sort) or self.top is not None)

    def selects(self) -> bool:
        return self.top is not None or self.above is not None

    def passes(self, probability: Scaled) -> bool:
        return self.above is None or Scaled(float(self.above) / _ABOUT_ONE).is_below(probability)

    def applied(self, positions: Iterable[int], value_at: Callable[[int], Scaled]) -> list[int]:
        """Those of the positions that are wanted, in their order. Ties keep the one they have."""
        if self.above is not None:
            positions = [at for at in positions if self.passes(value_at(at))]
        if not self.sort:
            return list(positions)
        return sorted(positions, key=lambda at: -rank_of(value_at(at)))[: self.top]


def rank_of(probability: Scaled) -> float:
    return round(probability.log(), _DIGITS)


class Brackets:
    """Bounds on each answer. They are right at every moment, so the work may be cut off at any.

    An answer is a *contender* unless the bounds show that the ranking leaves it out.
    """

    def __init__(self, count: int, ranking: Ranking) -> None:
        self.low = [Scaled()] * count
        self.high = [Scaled(1.0)] * count
        self.ranking = ranking
        self.has_settled_some = False
        self._floor = Scaled()

    def open(self) -> Sequence[int]:
        if not self.has_settled_some and not self.ranking.selects():
            return range(len(self.low))
        return [query for query in self.contenders() if not self.is_settled(query)]

    def contenders(self) -> list[int]:
        if not self.ranking.selects():
            return list(range(len(self.low)))
        self.review()
        return [query for query in range(len(self.low)) if self.is_contender(query)]

    def review(self) -> None:
        """Find again what it takes to reach the top."""
        top = self.ranking.top
        if top is not None and top <= len(self.low):
            last = nlargest(top, self.low, key=Scaled.log)[-1]
            self._floor = last.times(Scaled(_ABOUT_ONE))

    def is_contender(self, query: int) -> bool:
        return not self.high[query].is_below(self._floor) and self.ranking.passes(self.high[query])

    def is_settled(self, query: int) -> bool:
        return not self.low[query].is_below(self.high[query])

    def is_open(self, query: int) -> bool:
        return not self.is_settled(query) and self.is_contender(query)

    def raise_low(self, query: int, low: Scaled) -> None:
        if not low.is_below(self.high[query]):
            self.settle(query, self.high[query])
        elif self.low[query].is_below(low):
            self.low[query] = low

    def lower_high(self, query: int, high: Scaled) -> None:
        if not self.low[query].is_below(high):
            self.settle(query, self.low[query])
        elif high.is_below(self.high[query]):
            self.high[query] = high

    def settle(self, query: int, exact: Scaled) -> None:
        self.low[query] = self.high[query] = exact
        self.has_settled_some = True
