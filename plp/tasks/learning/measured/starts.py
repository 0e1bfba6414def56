"""Where the coefficients begin.

Each first suits all the values that it might explain. Cases that compete for the same readings must
then be told apart, so a sample of those is clustered by k-means (Arthur and Vassilvitskii, 2007),
and each case takes a step of EM towards one cluster. An example's readings cluster together.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from plp.circuit.batch.tape import Floats
from plp.errors import ProgramError
from plp.limits import Budget
from plp.syntax.writer import shown
from plp.tasks.learning.measured.cells import Indexes
from plp.tasks.learning.measured.coefficients import Coefficients
from plp.tasks.learning.measured.domains import Domains, bare_uses, spread_of
from plp.tasks.learning.measured.emissions import Emission, Feature
from plp.tasks.learning.measured.estimators import WITH_ENDS, Estimator, from_moments

_SAMPLE, _SAMPLE_A_CLUSTER = 1024, 128
_TRIES, _CANDIDATES, _MOST_STEPS = 3, 4, 20
_STRAY_SHARE = 1e-3  # That of the other clusters' values, which keeps a lone one from collapsing.
_GUESSES = (1.0, 0.5, 0.1, 1e-3, 0.0, -1.0, 1e3)
_UNREACHED = {"mean": 0.0, "low": 0.0, "mode": 0.5, "value": 0.0}
_SCATTER = np.uint64(0x9E3779B97F4A7C15)


class Starts:
    def __init__(
        self,
        coefficients: Coefficients,
        features: Sequence[Feature],
        domains: Domains,
        budget: Budget,
    ) -> None:
        self._coefficients, self._domains, self._budget = coefficients, domains, budget
        starts = [each.start for each in coefficients.all]
        self.written = np.array([np.nan if each is None else each for each in starts])
        for number in np.flatnonzero(domains.is_positive & (self.written <= 0))[:1]:
            raise self._error(number, "must start above 0")
        self._rivals: dict[int, list[tuple[Feature, list[Emission]]]] = {}
        for feature in features:
            rivals = [each for each in feature.emissions if each.coefficients and each.family]
            if len(rivals) > 1:
                self._rivals.setdefault(len(rivals), []).append((feature, rivals))
        self._emissions = [it for each in features for it in each.emissions if it.coefficients]
        self._pooled = self._from_all_values()

    def first(self, random: np.random.Generator) -> Floats:
        """What is written stays. Cases that all have something written are not told apart."""
        is_written = ~np.isnan(self.written)
        numbers = np.where(is_written, self.written, self._pooled)
        numbers = self._defined(numbers, ~is_written)

        def is_open(rivals: list[Emission]) -> bool:
            return not all(is_written[[*each.coefficients]].any() for each in rivals)

        clustered = self._clustered(numbers, random, _TRIES, _MOST_STEPS, is_open)
        return np.where(is_written, self.written, clustered)

    def another(self, first: Floats, random: np.random.Generator) -> Floats:
        """One from rough clusters, as k-means would often end where it did before."""
        return self._clustered(first, random, 1, 0, bool)

    def _from_all_values(self) -> Floats:
        defaults = [_UNREACHED.get(each.parameter, 1.0) for each in self._coefficients.all]
        numbers = np.array(defaults)
        for number, uses in bare_uses(self._emissions).items():
            family, place = uses[0][0].family, uses[0][1]
            steps = [1 if family in WITH_ENDS else 1 + each.size // _SAMPLE for each, _ in uses]
            parts = zip(uses, steps, strict=True)
            points = np.concatenate([each.points()[::step] for (each, _), step in parts])
            if uses[0][0].is_interval:  # Its ends need room around them.
                points = np.append(points - spread_of(points), points + spread_of(points))
                points = points if family in ("normal", "gaussian", *WITH_ENDS) else abs(points)
            found = from_moments(family, points, np.ones(len(points)))[place]
            numbers[number] = found if np.isfinite(found) else numbers[number]
        return numbers.clip(self._domains.least, self._domains.most)

    def _defined(self, numbers: Floats, is_free: np.ndarray) -> Floats:
        """Try plain guesses for the coefficients within arithmetic, until their weights exist."""
        for each in self._emissions:
            inner = [it for it in each.coefficients if is_free[it] and it not in each.bare()]
            each = each if inner else each.taken(slice(1))
            best, most = numbers, self._score(each, numbers)
            for guess in _GUESSES if inner else ():
                trial = numbers.copy()
                trial[inner] = guess
                if most < each.size and (score := self._score(each, trial)) > most:
                    best, most = trial, score
            if most < 0:
                raise self._error(min(each.coefficients), "has no distribution at its start")
            numbers = best
        return numbers

    def _score(self, emission: Emission, numbers: Floats) -> int:
        """How many readings are possible, or -1 if the weight of any is undefined."""
        logs = emission.logs(numbers)
        return int(np.count_nonzero(logs > -np.inf)) if logs.max() < np.inf else -1

    def _clustered(
        self,
        numbers: Floats,
        random: np.random.Generator,
        tries: int,
        steps: int,
        is_open: Callable[[list[Emission]], bool],
    ) -> Floats:
        emissions, shares = [], []
        for count, members in self._rivals.items():
            if members := [each for each in members if is_open(each[1])]:
                for emission, share in _assigned(members, count, random, tries, steps):
                    if emission.family not in WITH_ENDS:  # Their ends must hold every value.
                        emissions.append(emission)
                        shares.append(share)
        found = Estimator(emissions, self._domains, self._budget).improved(numbers, shares)
        return np.where(np.isfinite(found), found, numbers)

    def _error(self, number: int, problem: str) -> ProgramError:
        each = self._coefficients.all[number]
        span, hint = self._coefficients.span(each.clause), "write starts that suit, as in t(0.5)"
        return ProgramError(f"{shown(each.label().head)} {problem}", span, hint)


def _assigned(
    members: list[tuple[Feature, list[Emission]]],
    count: int,
    random: np.random.Generator,
    tries: int,
    steps: int,
) -> Iterator[tuple[Emission, Floats]]:
    """Each rival on a sample of its readings, with the shares that its cluster gives it."""
    wanted, salt = max(_SAMPLE, _SAMPLE_A_CLUSTER * count), np.uint64(random.integers(1 << 62))
    kept = []
    for feature, _ in members:  # A hash picks the same examples for each feature.
        limit = np.uint64(min(wanted * 2**64 // feature.size, 2**64 - 1))
        kept.append(np.flatnonzero((feature.identities.view(np.uint64) + salt) * _SCATTER <= limit))
    identities = [each.identities[at] for (each, _), at in zip(members, kept, strict=True)]
    distinct = np.unique(np.concatenate(identities))
    rows = [np.searchsorted(distinct, each) for each in identities]
    samples = [[it.taken(at) for it in each] for (_, each), at in zip(members, kept, strict=True)]
    table = np.full((len(members), len(distinct)), np.nan)
    for line, own, rivals in zip(table, rows, samples, strict=True):
        if len(own):
            line[own] = _standardised(rivals)
    clusters = min(
        (_k_means(table, count, random, steps) for _ in range(tries)), key=lambda it: it[0]
    )[1]
    for own, rivals in zip(rows, samples, strict=True):
        for cluster, each in enumerate(rivals if len(own) else []):
            yield each, np.where(clusters[own] == cluster, 1.0, _STRAY_SHARE)


def _standardised(rivals: list[Emission]) -> Floats:
    """Their values. Normal ones that share a mean differ only in how far they stray from it."""
    points = rivals[0].points()
    means = {each.expression.coefficients[each.parameter_nodes()[0]] for each in rivals}
    if len(means) == 1 and rivals[0].family in ("normal", "gaussian"):
        points = abs(points - np.median(points))
    return (points - points.mean()) / spread_of(points)  # type: ignore[no-any-return]


def _k_means(
    table: Floats, count: int, random: np.random.Generator, steps: int
) -> tuple[float, Indexes]:
    """The sum of squares and the cluster of each column, which may have gaps.

    The clusters are numbered in rising order of their first line.
    """
    is_known, points = (table == table) * 1.0, np.nan_to_num(table)
    lengths = (points**2).sum(axis=0)

    def distances(centres: Floats) -> Floats:
        return (centres**2 @ is_known - 2 * centres @ points + lengths).clip(0)  # type: ignore[no-any-return]

    centres = points[:, random.integers(len(lengths), size=1)].T
    nearest = distances(centres)[0]
    for _ in range(1, count):
        totals = np.cumsum(nearest + 1e-12)
        candidates = points[:, np.searchsorted(totals, random.random(_CANDIDATES) * totals[-1])].T
        outcomes = np.minimum(nearest, distances(candidates))
        best = outcomes.sum(axis=1).argmin()
        centres, nearest = np.vstack([centres, candidates[best]]), outcomes[best]
    clusters = distances(centres).argmin(axis=0)
    for _ in range(steps):
        members = (clusters == np.arange(count)[:, None]) * 1.0
        sizes = members @ is_known.T
        centres = np.divide(members @ points.T, sizes, centres, where=sizes > 0)
        before, clusters = clusters, distances(centres).argmin(axis=0)
        if np.count_nonzero(before != clusters) <= len(clusters) // 200:
            break
    squares = float(distances(centres).min(axis=0).sum())
    return squares, centres[:, 0].argsort().argsort()[clusters]
