"""The M step: the coefficients that give the highest sum of log-weights times their shares.

Coefficients that no emission has together are estimated apart, each part in closed form if it has
one. An answer that is only better than the last is enough for EM (Dempster et al., 1977).
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from plp.circuit.batch.tape import Floats
from plp.limits import Budget
from plp.lineage.components import strongly_connected
from plp.tasks.learning.measured.domains import LEAST_SHARE, Domains, spread_of
from plp.tasks.learning.measured.emissions import Emission
from plp.tasks.learning.measured.whitening import whitened

_BY_MOMENTS = ("poisson", "exponential", "uniform", "in_range")
WITH_ENDS = ("uniform", "in_range", "triangular")
_MOST_STEPS, _FIRST_SIMPLEX = 50, 0.05
_NEGLIGIBLE = 1e-100  # A total share below this says nothing.


class Estimator:
    def __init__(self, emissions: Sequence[Emission], domains: Domains, budget: Budget) -> None:
        self._emissions, self._domains, self._budget = emissions, domains, budget
        self._parts: list[tuple[list[int], Callable[[Floats, list[Floats]], None]]] = []
        for members in _connected(emissions):
            own = [emissions[at] for at in members]
            if _is_regression(own):
                self._parts.append((members, _LeastSquares(own, len(domains.units)).improve))
            else:
                improve = _by_moments if _are_plain(own) else self._by_search
                self._parts.append((members, partial(improve, own)))

    def improved(self, numbers: Floats, shares: Sequence[Floats]) -> Floats:
        numbers = numbers.copy()
        for members, improve in self._parts:
            improve(numbers, [shares[at] for at in members])
        return numbers

    def _by_search(self, emissions: list[Emission], numbers: Floats, shares: list[Floats]) -> None:
        from scipy.optimize import minimize

        total, domains = sum(each.sum() for each in shares), self._domains
        if total < _NEGLIGIBLE:
            return
        kept = [
            (it.taken(w > 0), w[w > 0] / total) for it, w in zip(emissions, shares, strict=True)
        ]
        own = sorted(frozenset[int]().union(*(each.coefficients for each in emissions)))
        coordinates = domains.coordinates(numbers)

        start, weights = coordinates[own], np.concatenate([each for _, each in kept])

        def logs(move: Floats) -> Floats:
            coordinates[own] = start + move
            trial = domains.numbers(coordinates)
            self._budget.spend(1000 + len(weights))
            return np.concatenate([each.logs(trial) for each, _ in kept])

        def loss(point: Floats) -> float:
            found = -float(weights @ logs(axes @ point))
            return found if math.isfinite(found) else math.inf

        is_smooth = not any(each.family in WITH_ENDS for each in emissions)
        axes = whitened(logs, weights, len(own)) if is_smooth else np.eye(len(own))
        origin = np.zeros(len(own))
        first, best = loss(origin), None
        if is_smooth:
            options: dict[str, Any] = {"gtol": 1e-9, "maxiter": _MOST_STEPS}
            best = minimize(loss, origin, method="BFGS", jac="3-point", options=options)
        if best is None or not (best.fun <= first and np.isfinite(best.jac).all()):
            sides = np.ones(len(own)) if is_smooth else np.where(start == 0, 0.005, start)
            simplex = np.vstack([origin, np.diag(_FIRST_SIMPLEX * sides)])
            options = {"xatol": 1e-10, "fatol": 1e-13, "initial_simplex": simplex}
            best = minimize(loss, origin, method="Nelder-Mead", options=options)  # No derivative.
        if loss(best.x) < first:
            numbers[own] = domains.numbers(coordinates)[own]


class _LeastSquares:
    """Normal emissions whose means are affine in their coefficients: first those, then deviations.

    It solves for a change, so each step of EM also mends the rounding of the step before.
    """

    def __init__(self, emissions: list[Emission], count: int) -> None:
        self._emissions = emissions
        self._nodes = [each.parameter_nodes() for each in emissions]
        self._points = [each.points() for each in emissions]
        means = [it.expression.coefficients[it.parameter_nodes()[0]] for it in emissions]
        self._means = sorted(frozenset[int]().union(*means))
        # For each emission, the derivative of its mean by each of its coefficients.
        self._slopes: list[dict[int, Any]] = []
        for each, (mean, _), own in zip(emissions, self._nodes, means, strict=True):
            units = [np.arange(count) == number for number in [-1, *own]]
            base, *ends = (each.expression.values(it * 1.0, each.data, -1)[mean] for it in units)
            places = map(self._means.index, own)
            slopes = (_one_if_alike(end - base) for end in ends)
            self._slopes.append(dict(zip(places, slopes, strict=True)))
        self._shifts = _centre(self._slopes)

    def improve(self, numbers: Floats, shares: list[Floats]) -> None:
        size, residuals = len(self._means), []
        gram, wanted = np.zeros((size, size)), np.zeros(size)
        totals = [float(each.sum()) for each in shares]
        for at, each in enumerate(self._emissions):
            values = each.expression.values(numbers, each.data, -1)
            mean, deviation = (values[node] for node in self._nodes[at])
            residuals.append(self._points[at] - mean)
            for row, slope in self._slopes[at].items():
                weights, factor = _times(shares[at], slope / deviation**2)
                wanted[row] += factor * (weights @ residuals[at])
                for column, other in self._slopes[at].items():
                    total = weights @ other if np.ndim(other) else weights.sum() * other
                    gram[row, column] += factor * total
        change = _solved(gram, wanted) if sum(totals) > _NEGLIGIBLE else np.zeros(size)
        numbers[self._means] += change
        for (intercept, at), factor in self._shifts.items():
            numbers[self._means[intercept]] += factor * change[at]
        squares: dict[int, Floats] = {}
        for at, each in enumerate(self._emissions):
            for number in each.expression.coefficients[self._nodes[at][1]]:
                for row, slope in self._slopes[at].items():
                    residuals[at] -= change[row] * slope
                own = shares[at] @ np.square(residuals[at], residuals[at]), totals[at]
                squares[number] = squares.get(number, 0.0) + np.array(own)
        for number, (square, total) in squares.items():
            if total > _NEGLIGIBLE:
                numbers[number] = math.sqrt(square / total)


def _one_if_alike(numbers: Any) -> Any:
    return numbers[0] if np.ndim(numbers) and len(numbers) and not np.ptp(numbers) else numbers


def _centre(slopes: list[dict[int, Any]]) -> dict[tuple[int, int], float]:
    """Centre the slopes that vary, since an input such as a timestamp is nearly an intercept.

    A step in such a coefficient then moves an intercept too, by the factor that is returned.
    """
    varying = {at for each in slopes for at, slope in each.items() if np.ndim(slope)}
    shifts: dict[tuple[int, int], float] = {}
    for each in slopes:
        for intercept in [at for at in each if at not in varying and each[at]][:1]:
            for at in varying.intersection(each):
                shifts.setdefault((intercept, at), -float(np.mean(each[at]) / each[intercept]))
    for each in slopes:
        for (intercept, at), factor in shifts.items():
            if intercept in each:
                each[at] = each.get(at, 0.0) + factor * each[intercept]
    return shifts


def _times(weights: Floats, factor: Any) -> tuple[Floats, Any]:
    """Their product, as an array and a number that is yet to multiply it."""
    return (weights * factor, 1.0) if np.ndim(factor) else (weights, factor)


def _solved(gram: Floats, wanted: Floats) -> Floats:
    scales = np.sqrt(gram.diagonal())
    if not np.isfinite(scales).all():
        return np.zeros(len(wanted))
    scales[scales == 0] = 1.0
    if len(wanted) < 2:
        return wanted / scales**2  # type: ignore[no-any-return]
    return np.linalg.lstsq(gram / scales / scales[:, None], wanted / scales)[0] / scales  # type: ignore[no-any-return]


def from_moments(family: str, points: Floats, shares: Floats) -> tuple[Any, ...]:
    """Parameters that suit weighted values. For some families they are the best."""
    if family in WITH_ENDS:
        low, high = points[shares > 0].min(), points[shares > 0].max()
        if family == "in_range":
            return low, high
        if family == "uniform":
            return low, high if high > low else low + LEAST_SHARE * spread_of(points)
        margin = spread_of(points) / 4
        return low - margin, high + margin, np.average(points, weights=shares)
    if family == "vonmises":
        pull = np.average(np.exp(1j * points), weights=shares)
        return np.angle(pull) % math.tau, abs(pull) * (2 - abs(pull) ** 2) / (1 - abs(pull) ** 2)
    mean = shares @ points / shares.sum()
    if family in ("poisson", "exponential"):
        return (mean if family == "poisson" else 1 / mean,)
    variance = shares @ (points - mean) ** 2 / shares.sum() or np.float64(spread_of(points)) ** 2
    size = max(mean * (1 - mean) / variance - 1, 1.0)
    return {
        "gamma": (mean**2 / variance, variance / mean),
        "weibull": (mean, abs(mean) / np.sqrt(variance)),
        "beta": (mean * size, (1 - mean) * size),
    }.get(family, (mean, np.sqrt(variance)))


def _by_moments(emissions: list[Emission], numbers: Floats, shares: list[Floats]) -> None:
    users: dict[tuple[int, int], list[int]] = {}
    for at, each in enumerate(emissions):
        for use in each.bare().items():
            users.setdefault(use, []).append(at)
    for (number, place), members in users.items():
        weights = np.concatenate([shares[at] for at in members])
        if weights.sum() > _NEGLIGIBLE:
            points = np.concatenate([emissions[at].points() for at in members])
            numbers[number] = from_moments(emissions[0].family, points, weights)[place]


def _are_plain(emissions: list[Emission]) -> bool:
    """Whether they are of one family that `from_moments` is best for, and have no arithmetic."""
    return emissions[0].family in _BY_MOMENTS and all(
        each.family == emissions[0].family
        and not each.is_interval
        and all(_is_bare_or_fixed(each, node) for node in each.parameter_nodes())
        for each in emissions
    )


def _is_regression(emissions: list[Emission]) -> bool:
    means, deviations = set[int](), set[int]()
    for each in emissions:
        if each.family not in ("normal", "gaussian") or each.is_interval:
            return False
        mean, deviation = each.parameter_nodes()
        if not (each.expression.is_affine[mean] and _is_bare_or_fixed(each, deviation)):
            return False
        means |= each.expression.coefficients[mean]
        deviations |= each.expression.coefficients[deviation]
    return means.isdisjoint(deviations)


def _is_bare_or_fixed(emission: Emission, node: int) -> bool:
    return not (emission.expression.nodes[node].parts and emission.expression.coefficients[node])


def _connected(emissions: Sequence[Emission]) -> list[list[int]]:
    """The sets of emissions that coefficients link. A coefficient is a node after all of those."""
    links: dict[int, list[int]] = {}
    for at, each in enumerate(emissions):
        for number in each.coefficients:
            links.setdefault(at, []).append(len(emissions) + number)
            links.setdefault(len(emissions) + number, []).append(at)
    components = strongly_connected(links, links.__getitem__)
    return [sorted(at for at in each if at < len(emissions)) for each in components]
