"""The distribution of a measured value: a mixture of parts of distributions, and of points."""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from plp.errors import PlpError
from plp.measures.families import FAMILIES
from plp.measures.quantities import Numbers
from plp.results.pictures.densities import DensityPlot, Silhouette
from plp.results.pictures.picture import Picture

SHOWN_QUANTILES = (0.05, 0.5, 0.95)
_DRAWN_SHARES = np.array([0.0005, 0.9995])
_MOST_STEMS, _BINS, _PLACES = 200, 60, 500
_SIGN_BIT, _LARGEST_RANK = np.int64(-(1 << 63)), np.finfo(float).max.view(np.int64)
_CUTS_A_CALL = 384
_ROUNDING = 1e-12


class Portion(NamedTuple):
    """`slope * x + offset`, for an x of some distribution that is above `low` and up to `high`."""

    family: str
    parameters: tuple[float, ...]
    low: float
    high: float
    slope: float
    offset: float

    @property
    def is_whole(self) -> bool:
        return FAMILIES[self.family].is_whole

    def tails(self, values: Numbers) -> Any:
        """The masses up to each value, and those above it."""
        cuts = (values - self.offset) / self.slope
        if self.is_whole:
            nearest = np.round(cuts)
            is_below = (self.slope * nearest + self.offset <= values) == (self.slope > 0)
            cuts = np.where(is_below, nearest, nearest - 1)
        cuts = np.clip(cuts, self.low, self.high)
        whole, refines = _whole_mass(self)
        ends = np.array([np.full_like(cuts, self.low), cuts, np.full_like(cuts, self.high)])
        mass = FAMILIES[self.family].log_mass
        logs = mass(ends[:2], ends[1:], *self.parameters, refines=refines)
        return np.exp((logs if self.slope > 0 else logs[::-1]) - whole)

    def density(self, values: Numbers) -> Any:
        drawn = (values - self.offset) / self.slope
        logs = FAMILIES[self.family].log_likelihood(drawn, *self.parameters) - _whole_mass(self)[0]
        is_inside = (self.low < drawn) & (drawn <= self.high)
        return np.where(is_inside, np.exp(logs) / abs(self.slope), 0.0)

    def point_masses(self, low: float, high: float) -> Any:
        """Some of a whole portion's values in a range, and the masses up to each from the last."""
        ends = (np.array([low, high]) - self.offset) / self.slope
        drawn = np.linspace(ends[0], ends[1], 20 * _BINS).round()
        values = np.unique(self.slope * drawn + self.offset)
        edges = np.append(values[0] - abs(self.slope) / 2, values)
        return np.array([values, np.diff(self.tails(edges)[0])])

    def draws(self, count: int, random: np.random.Generator) -> Any:
        if (self.low, self.high) == (-math.inf, math.inf):
            parameters = (np.full(count, each) for each in self.parameters)
            return self.slope * FAMILIES[self.family].draw(random, *parameters) + self.offset
        shares = random.random(count)
        with np.errstate(all="ignore"):
            return quantiles(self.tails, shares, 1 - shares)

    def moments(self) -> tuple[float, float]:
        family = FAMILIES[self.family]
        if family.moments and (self.low, self.high) == (-math.inf, math.inf):
            mean, deviation = family.moments(*self.parameters)
            return self.slope * mean + self.offset, abs(self.slope) * deviation
        # By the quantile function, which is bounded work wherever in a tail the portion lies.
        nodes = np.linspace(-3.1, 3.1, 161)
        turns = np.sinh(nodes) * math.pi
        shares, rests = 1 / (1 + np.exp(-turns)), 1 / (1 + np.exp(turns))
        values, weights = quantiles(self.tails, shares, rests), np.cosh(nodes) * shares * rests
        if self.is_whole and abs(steps := round((values[-1] - values[0]) / self.slope)) < 1 << 22:
            first = round((values[0 if self.slope > 0 else -1] - self.offset) / self.slope)
            values = self.slope * np.arange(first, first + abs(steps) + 1) + self.offset
            drawn = np.arange(first, first + abs(steps) + 1.0)
            weights = np.exp(family.log_likelihood(drawn, *self.parameters) - _whole_mass(self)[0])
        mean = np.average(values, weights=weights)
        return mean, math.sqrt(np.average((values - mean) ** 2, weights=weights))


@lru_cache(maxsize=64)
def _whole_mass(portion: Portion) -> tuple[float, bool]:
    """Its logarithm, and whether that takes more than the distribution function."""
    mass = partial(
        FAMILIES[portion.family].log_mass, portion.low, portion.high, *portion.parameters
    )
    return mass()[0], mass()[0] != mass(refines=False)[0]


_moments_of = lru_cache(maxsize=256)(Portion.moments)


def quantiles(tails: Any, shares: Numbers, rests: Numbers) -> Numbers:
    """The least floats up to which there is so much mass, or above which there is at most the rest.

    It finds their ranks among all floats digit by digit, so a point mass is found exactly, whatever
    the scale. A call of `tails` costs little more for many cuts, so few shares get wide digits.
    """
    width = max(1, (_CUTS_A_CALL // max(1, len(shares))).bit_length() - 1)
    ranks = np.zeros(len(shares), np.uint64)
    for end in range(64, 0, -width):
        shift = np.uint64(max(0, end - width))
        digits = np.arange(1, 1 << min(end, width), dtype=np.uint64)[:, None]
        cuts = _floats_ranked(ranks + (digits << shift) - np.uint64(1))
        is_enough = _is_enough(tails(cuts.ravel()).reshape(2, *cuts.shape), shares, rests)
        ranks += (~np.logical_or.accumulate(is_enough)).sum(axis=0, dtype=np.uint64) << shift
    return _floats_ranked(ranks)


def _floats_ranked(ranks: Any) -> Numbers:
    signed = (ranks.view(np.int64) ^ _SIGN_BIT).clip(-_LARGEST_RANK, _LARGEST_RANK)
    found: Numbers = np.where(signed < 0, -signed | _SIGN_BIT, signed).view(np.float64)
    return found


def _is_enough(tails: Numbers, shares: Numbers, rests: Numbers) -> Any:
    """By the nearer tail, which has the digits."""
    below, above = tails
    has_share = (below >= shares * (1 - _ROUNDING)) & (below > 0)
    return np.where(shares <= rests, has_share, above <= rests * (1 + _ROUNDING))


class Distribution:
    """The distribution of an atom's value, given the evidence and that the atom has a value.

    `is_estimate` is true if it comes from weighted random draws.
    """

    def __init__(
        self,
        name: str,
        portions: Sequence[tuple[float, Portion]],
        points: Numbers,
        weights: Numbers,
        is_estimate: bool,
    ) -> None:
        total = weights.sum() + sum(weight for weight, _ in portions)
        self.name, self.is_estimate = name, is_estimate
        self.portions = [(weight / total, portion) for weight, portion in portions if weight]
        self.points, places = np.unique(points[weights > 0], return_inverse=True)
        self.weights = np.bincount(places, weights[weights > 0], len(self.points)) / total

    @property
    def mean(self) -> float:
        """The expected value."""
        return self._moments[0]

    @property
    def deviation(self) -> float:
        """The standard deviation."""
        return self._moments[1]

    def quantile(self, share: float) -> float:
        """Return the least number at which `cdf` reaches `share`, so 0.5 gives the median."""
        if not (isinstance(share, (int, float)) and 0 < share < 1):
            raise PlpError(f"a quantile is of a share between 0 and 1, not {share!r:.40}")
        return float(self.quantiles(np.array([share]))[0])

    def quantiles(self, shares: Numbers) -> Numbers:
        if not self.portions:
            is_enough = _is_enough(self._point_tails[:, 1:, None], shares, 1 - shares)
            return self.points[is_enough.argmax(axis=0)]  # type: ignore[no-any-return]
        with np.errstate(all="ignore"):
            return quantiles(self.tails, shares, 1 - shares)

    def cdf(self, value: float) -> float:
        """Return the probability that the atom's value is at most this one."""
        with np.errstate(all="ignore"):
            return min(1.0, float(self.tails(np.array([value], float))[0, 0]))

    def tails(self, values: Numbers) -> Numbers:
        places = self.points.searchsorted(values, "right")
        found: Numbers = self._point_tails[:, places]
        return found + sum(weight * portion.tails(values) for weight, portion in self.portions)

    @cached_property
    def summary(self) -> dict[str, float]:
        """The mean, the deviation and some quantiles, by the names of their columns."""
        found = self.quantiles(np.array(SHOWN_QUANTILES)).tolist()
        names = [f"quantile_{100 * share:02g}" for share in SHOWN_QUANTILES]
        return {
            "mean": self.mean,
            "deviation": self.deviation,
            **dict(zip(names, found, strict=True)),
        }

    def text(self) -> str:
        digits, (mean, deviation, *found) = 5 if self.is_estimate else 8, self.summary.values()
        # What is only the rounding of a wider number is 0.
        found = [0.0 if abs(each) < 1e-11 * deviation else each for each in [mean, *found]]
        names = ["mean", "deviation", *(f"{share:.0%}" for share in SHOWN_QUANTILES)]
        figures = zip(names, [found[0], deviation, *found[1:]], strict=True)
        return ", ".join(f"{name} {figure:.{digits}g}" for name, figure in figures)

    def draw(self) -> Picture:
        """Return a `Picture` of the density, with a stem for each single value of some mass."""
        return DensityPlot([self.silhouette], 1)

    @np.errstate(all="ignore")
    def silhouette(self) -> Silhouette:
        """Many point masses are drawn as a histogram."""
        low, high = self.quantiles(_DRAWN_SHARES)
        margin = 0.05 * (high - low) or 1.0
        places = np.linspace(low - margin, high + margin, _PLACES)
        density, parts = np.zeros(_PLACES), [np.array([self.points, self.weights])]
        for weight, portion in self.portions:
            if portion.is_whole:
                parts.append(portion.point_masses(low, high) * [[1], [weight]])
            else:
                density += weight * portion.density(places)
        points, weights = np.concatenate(parts, axis=1)
        stems, at = np.unique(points, return_inverse=True)
        masses = np.bincount(at, weights, len(stems))
        if len(stems) > _MOST_STEMS:
            counts, edges = np.histogram(stems, _BINS, (places[0], places[-1]), weights=masses)
            density += (counts / np.diff(edges))[edges[1:-1].searchsorted(places)]
            stems, masses = stems[:0], masses[:0]
        remark = f"mean {self.mean:.4g}, deviation {self.deviation:.3g}"
        return Silhouette(self.name, remark, places, density, stems, masses)

    def __repr__(self) -> str:
        return f"<Distribution of {self.name}: {self.text()}>"

    @cached_property
    def _point_tails(self) -> Numbers:
        below, above = np.append(0.0, self.weights), np.append(self.weights, 0.0)
        return np.array([below.cumsum(), above[::-1].cumsum()[::-1]])

    @cached_property
    def _moments(self) -> tuple[float, float]:
        with np.errstate(all="ignore"):
            parts = np.array([(it[0], *_moments_of(it[1])) for it in self.portions]).reshape(-1, 3)
        weights, means = np.append(self.weights, parts[:, 0]), np.append(self.points, parts[:, 1])
        mean = float(weights @ means)
        return mean, math.sqrt(weights @ (means - mean) ** 2 + parts[:, 0] @ parts[:, 2] ** 2)
