"""Expectation-maximisation, with extrapolation (SQUAREM: Varadhan and Roland, 2008).

Two steps of EM show where it is heading and how fast it slows down. A leap along that path is kept
only if it does better than they did, so the objective never falls.

EM keeps any symmetry of its start, and keeps a weight of 0. So from written starts it can converge
to a saddle, or to a boundary from which the likelihood rises. A run from slightly perturbed weights
tells these from a maximum: it ends higher. Otherwise the first result stands, unchanged.
"""

from collections.abc import Callable, Iterator
from random import Random
from typing import NamedTuple, TypeAlias

import numpy as np

from plp.circuit.batch.tape import Floats
from plp.limits import Budget
from plp.tasks.learning.parameters import Parameters

_LEAP_GROWTH = 4.0
# A leap leaves a weight at least this share: EM cannot raise one from 0, and is slow from near it.
_LEAST_SHARE = 0.01
# A weight this small hardly shows in the likelihood, so its growth is tested instead.
_SMALL, _GROWING = 1e-6, 1.001
_ROUNDING = 1e-14
_STEPS_A_PARAMETER = 4
_JITTER = 0.2  # The share of itself by which a weight is perturbed, at most.
_LIFT = 1e-3  # What a weight of 0 becomes, at most, as a share of its distribution's mass.
_SAME_POINT = 1e-4  # A run that comes back this close shows that no direction is flat.
# Two runs to the same maximum may end this far apart: in the objective, relatively, and in
# multiples of the tolerance.
_NOISE, _RELATIVE_NOISE, _TOLERANCES = 1e-6, 1e-12, 10

Expectation: TypeAlias = Callable[[Floats], tuple[float, Floats, Floats]]


class Simplices:
    """The weights of each distribution add up to its mass. Some `free` coordinates follow them."""

    def __init__(self, parameters: Parameters, free: int) -> None:
        self.count = parameters.count
        sizes = [len(each.parameters) for each in parameters.distributions] + [1] * free
        self._owner = np.repeat(np.arange(len(sizes)), sizes)
        masses = [each.labels.mass for each in parameters.distributions] + [0.0] * free
        self.mass: Floats = np.repeat(masses, sizes)

    def totals(self, values: Floats) -> Floats:
        """For each parameter, the sum of the values over its distribution."""
        return np.bincount(self._owner, values)[self._owner].astype(float, copy=False)

    def scaled(self, shares: Floats, otherwise: Floats) -> Floats:
        """Weights in proportion to the shares; `otherwise`, where a distribution has none.

        The free coordinates are those of `otherwise` too.
        """
        totals = self.totals(shares)
        weights: Floats = np.divide(self.mass * shares, totals, otherwise.copy(), where=totals > 0)
        weights[self.count :] = otherwise[self.count :]
        return weights


class Iterate(NamedTuple):
    """Weights, how well they fit, their counts, and where a step of EM leads."""

    weights: Floats
    log_likelihood: float
    objective: float
    counts: Floats
    following: Floats


class EmRun(NamedTuple):
    """Where a run ended. `history` has the log-likelihood at the start and after each step."""

    best: Iterate
    history: list[float]
    converged: bool


class EmOptimiser(NamedTuple):
    """Runs EM. `expect` gives the log-likelihood, the counts, and the next free coordinates.

    The `prior` is added to each count, and its logarithm to the objective.
    """

    expect: Expectation
    simplices: Simplices
    prior: float
    budget: Budget

    def run(self, start: Floats, most_steps: int, tolerance: float) -> EmRun:
        point = self._at(start)
        history, longest = [point.log_likelihood], 1.0

        def advance(candidate: Iterate) -> bool:
            nonlocal point
            if len(history) > most_steps or not candidate.objective >= point.objective:
                return False
            point = candidate
            history.append(point.log_likelihood)
            return True

        while len(history) <= most_steps:
            first = point
            if _is_fixed(first) or not advance(self._at(first.following)):
                return EmRun(point, history, True)  # Only rounding makes a step of EM fall.
            if not _is_fixed(point):
                length, leap = self._leap(first, point, longest)
                if advance(self._at(leap)):
                    longest *= _LEAP_GROWTH if length == longest else 1.0
                else:
                    longest = max(1.0, length / _LEAP_GROWTH)
                advance(self._at(point.following))
            if point.objective - first.objective < tolerance and not _has_growing_weight(
                point, self.simplices.count
            ):
                return EmRun(point, history, True)
        return EmRun(point, history, _is_fixed(point))

    def _at(self, weights: Floats) -> Iterate:
        self.budget.spend(_STEPS_A_PARAMETER * len(weights) + 1000)
        objective = 0.0
        log_likelihood, counts, free = self.expect(weights)
        if self.prior:
            with np.errstate(divide="ignore"):
                objective = self.prior * float(np.log(weights[self.simplices.mass > 0]).sum())
        following = self.simplices.scaled(counts + self.prior, weights)
        following[self.simplices.count :] = free
        return Iterate(weights, log_likelihood, objective + log_likelihood, counts, following)

    def _leap(self, first: Iterate, second: Iterate, longest: float) -> tuple[float, Floats]:
        """Extrapolate from two steps. Give the leap's length, where they are 1, and its end."""
        step = second.weights - first.weights
        bend = second.following - second.weights - step
        speed, braking = float(np.linalg.norm(step)), float(np.linalg.norm(bend))
        length = longest if speed >= longest * braking else max(1.0, speed / braking)
        end = first.weights + 2 * length * step + length**2 * bend
        kept = np.where(second.following > 0, np.maximum(end, _LEAST_SHARE * second.following), 0)
        end[: self.simplices.count] = second.following[: self.simplices.count]
        return length, self.simplices.scaled(kept, end)


def past_saddles(
    run: EmRun, em: EmOptimiser, random: Random, most_steps: int, tolerance: float
) -> EmRun:
    """Continue a run until no perturbation improves it, or it has taken `most_steps` in all."""
    simplices = em.simplices
    while run.converged and (steps := most_steps - len(run.history)) > 0:
        weights, objective = run.best.weights, run.best.objective
        to_beat = objective + _NOISE + _RELATIVE_NOISE * abs(objective) + _TOLERANCES * tolerance
        for start in _perturbations(weights, simplices, random):
            better = em.run(start, steps, tolerance)
            moves = simplices.totals(abs(better.best.weights - weights))
            moves[simplices.totals(better.best.counts) == 0] = 0  # No example uses these.
            if better.best.objective > to_beat:
                break
            if moves.max() < _SAME_POINT:
                return run
        else:
            return run
        # The perturbation also moved weights that the data leaves free. So run once more, with
        # only the distributions that moved furthest in their new places.
        start = np.where(moves >= moves.max() / 2, better.best.weights, weights)
        tidier = em.run(start, steps, tolerance)
        better = tidier if tidier.best.objective > to_beat else better
        rise = [each for each in better.history[:-1] if each >= run.history[-1]]
        run = better._replace(history=[*run.history, *rise, better.history[-1]])
    return run


def _perturbations(weights: Floats, simplices: Simplices, random: Random) -> Iterator[Floats]:
    """A random one, then its opposite.

    The second serves where the likelihood is flat to second order, as in a hidden Markov model
    whose weights are all equal: if it falls in one direction, it rises in the other.
    """
    lifted = np.maximum(weights, _LIFT * simplices.mass)
    shares = np.array([random.uniform(-_JITTER, _JITTER) for _ in weights])
    for sign in (1, -1):
        moved = np.append(weights[: simplices.count], (weights + sign * shares)[simplices.count :])
        yield simplices.scaled(lifted * (1 + sign * shares), moved)


def _is_fixed(point: Iterate) -> bool:
    return bool((abs(point.following - point.weights) <= _ROUNDING * abs(point.weights)).all())


def _has_growing_weight(point: Iterate, count: int) -> bool:
    weights, following = point.weights[:count], point.following[:count]
    return bool(((weights < _SMALL) & (following > _GROWING * weights)).any())
