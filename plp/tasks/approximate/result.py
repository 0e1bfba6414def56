"""Samples, the estimates that they give, and bounds."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from plp.circuit.scaled import Scaled
from plp.errors import LimitError, PlpError
from plp.inference.brackets import Brackets, Ranking
from plp.results.answers import AnswerList, AnswerTable, ByAnswer
from plp.results.figures import Figure
from plp.terms import Value

if TYPE_CHECKING:
    from plp.tasks.values import Mixtures

_HALVINGS = 60


def why_stopped(cause: LimitError | KeyboardInterrupt) -> str:
    """The text for a result's `stopped`."""
    if isinstance(cause, LimitError):
        return cause.message.partition(", while")[0]
    return "interrupted"


class SampledFacts(NamedTuple):
    """Whether each head of each choice was picked, and the probability of all that."""

    heads: AnswerList
    truths: list[bool]
    exact: Scaled


class Sample(ByAnswer[Value]):
    """One random world, as a mapping from each query to True, False, or the value it drew."""

    def __init__(
        self, listing: AnswerList, values: Sequence[Value], facts: SampledFacts | None = None
    ) -> None:
        super().__init__(listing, values.__getitem__, False)
        self.listed = values
        self._facts = facts

    def __reduce__(self) -> tuple[object, ...]:
        return Sample, (self.listing, self.listed, self._facts)

    def with_answers(self, listing: AnswerList, values: Sequence[Value]) -> "Sample":
        return Sample(listing, values, self._facts)

    @property
    def facts(self) -> "Sample":
        """Whether each head of each choice was picked, as a mapping. It needs `facts=True`."""
        return Sample(self._kept().heads, self._kept().truths)

    @property
    def exact(self) -> Scaled:
        return self._kept().exact

    @property
    def probability(self) -> float:
        """The probability of the `facts` together, without regard to the evidence."""
        return float(self.exact)

    def _kept(self) -> SampledFacts:
        if self._facts is None:
            raise PlpError("this sample has not kept its facts", hint="ask for facts=True")
        return self._facts


class Tally(NamedTuple):
    """In how many of the samples each answer held. In the `undecided` ones, any other may have.

    Weighted samples count by their weights, whose mean is 1. They are then worth an
    `effective_size` of plain ones, and for each answer its entry of `worths`.
    """

    listing: AnswerList
    hits: Sequence[float]
    size: int
    undecided: float = 0
    effective_size: float | None = None
    worths: Sequence[float] = ()
    values: "Mixtures | None" = None

    def ranked(self, ranking: Ranking) -> "Tally":
        positions = range(len(self.hits))
        return self.at(ranking.applied(positions, lambda at: Scaled(self.hits[at] / self.size)))

    def at(self, kept: Sequence[int]) -> "Tally":
        hits, worths = ([each[at] for at in kept if each] for each in (self.hits, self.worths))
        return self._replace(listing=self.listing.at(kept), hits=hits, worths=worths)


class Estimate(NamedTuple):
    """A frequency, and its confidence interval."""

    probability: float
    low: float
    high: float


class Estimates(AnswerTable[Estimate]):
    """A mapping from each answer to its `Estimate`, from `count` independent samples.

    If there are fewer samples than were asked for, `stopped` says why. `undecided` counts those in
    which the search for a proof gave up; they count as true for the top of each interval. If
    observations weigh the samples, `effective_size` is how many plain samples they are worth.
    """

    figure_columns = ("probability", "low", "high")

    def __init__(self, tally: Tally, confidence: float, stopped: str) -> None:
        estimate = cache(_estimator(tally, confidence))
        size, worths = tally.effective_size or tally.size, tally.worths

        def estimate_at(position: int) -> Estimate:
            return estimate(tally.hits[position], worths[position] if worths else size)

        super().__init__(tally.listing, estimate_at, estimate(0, size))
        self.count = tally.size
        self.effective_size = size
        self.is_weighted = tally.effective_size is not None
        self.undecided = math.ceil(tally.undecided)
        if tally.values is not None:
            self.distributions = tally.values.distributions(is_estimate=True)
        self.confidence = confidence
        self.stopped = stopped
        self._tally = tally

    def __reduce__(self) -> tuple[object, ...]:
        return Estimates, (self._tally, self.confidence, self.stopped)

    def at(self, positions: Sequence[int]) -> "Estimates":
        return Estimates(self._tally.at(positions), self.confidence, self.stopped)

    def figure_at(self, position: int) -> Figure:
        return Figure("estimate", *map(Scaled, self.value_at(position)))

    def _repr_html_(self) -> str:
        caption = f"From {self.count:,} samples, at {100 * self.confidence:g}% confidence"
        return self.to_html(caption)


class Interval(NamedTuple):
    """A lower and an upper bound on a probability."""

    low: float
    high: float


class Bounds(AnswerTable[Interval]):
    """A mapping from each answer to an `Interval` that is sure to hold its probability.

    `stopped` names what ended the work before the bounds met, and is empty if they did meet. If
    proofs were sought only to some `depth`, a goal with variables may have further answers.
    """

    figure_columns = ("low", "high")

    def __init__(
        self,
        listing: AnswerList,
        exact: list[tuple[Scaled, Scaled]],
        stopped: str,
        depth: int | None,
    ) -> None:
        absent = Interval(0.0, 0.0 if depth is None else 1.0)
        super().__init__(listing, lambda at: _interval(*exact[at]), absent)
        self.exact = exact
        self.stopped = stopped
        self.depth = depth

    def __reduce__(self) -> tuple[object, ...]:
        return Bounds, (self.listing, self.exact, self.stopped, self.depth)

    def figure_at(self, position: int) -> Figure:
        return Figure("bounds", None, *self.exact[position])


def bounds_from(
    listing: AnswerList,
    brackets: Brackets,
    kept: Sequence[int],
    stopped: str,
    depth: int | None = None,
) -> Bounds:
    """Those at some positions. Sorted, they go by their lower bounds.

    Past the top come those that may belong in it, unless deeper proofs could put any answer there.
    """
    kept = Ranking(brackets.ranking.sort).applied(kept, brackets.low.__getitem__)
    if depth is not None or all(map(brackets.is_settled, kept)):
        kept = kept[: brackets.ranking.top]
    exact = [(brackets.low[at], brackets.high[at]) for at in kept]
    return Bounds(listing.at(kept), exact, stopped, depth)


def _interval(low: Scaled, high: Scaled) -> Interval:
    return Interval(float(low), float(Figure("bounds", high=high).cell("high") or 0.0))


def _estimator(tally: Tally, confidence: float) -> Callable[[float, float], Estimate]:
    """It takes an answer's hits, and how many plain samples would be as precise.

    That number comes from a variance, which few effective samples give only roughly. Student's t
    allows for that (Korn and Graubard, 1998).
    """
    from statistics import NormalDist

    tail, doubt = (1 - confidence) / 2, 1.0
    score = -NormalDist().inv_cdf(tail)
    if tally.effective_size is not None:
        from scipy.special import stdtrit

        doubt = float(stdtrit(max(tally.effective_size - 1, 0.1), tail) / score) ** 2

    def estimate(hits: float, worth: float) -> Estimate:
        scale = worth / doubt / tally.size
        ends = _ends(hits * scale, tally.undecided * scale, tally.size * scale, score)
        return Estimate(min(hits / tally.size, 1.0), *ends)

    return estimate


def _ends(hits: float, undecided: float, count: float, score: float) -> tuple[float, float]:
    """An interval for a frequency, whose coverage is guaranteed (Zubkov and Serov, 2013)."""

    def end(near: float, outside: float) -> float:
        if not 0 < near < count:
            return outside
        inside = seen = near / count
        for _ in range(_HALVINGS):
            p = (inside + outside) / 2
            if p == outside:
                break
            gap = seen - p
            surprise = near * math.log1p(gap / p) + (count - near) * math.log1p(-gap / (1 - p))
            inside, outside = (p, outside) if 2 * surprise < score**2 else (inside, p)
        return outside

    return end(hits - 1, 0.0), end(hits + undecided + 1, 1.0)
