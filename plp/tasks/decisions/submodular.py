"""Bounds for a set of decisions to take, where each gains less the more others are taken.

The bounds are planes that lie above the score. Where each decision works only if a
coin of its own allows, the chance that all of them fail is the exponential of a linear function. So
the score extends to a concave one of fractional decisions, and its tangents are close planes.
Otherwise the planes are those of any submodular function (Nemhauser and Wolsey, 1981).
"""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import compress, repeat
from operator import add, mul, sub
from typing import NamedTuple

from plp.circuit.scaled import Scaled
from plp.inference.optimiser.search import TIE, Optimum

# Beyond this chance of working, the tangents are too steep to be of use.
_SUREST_COIN = 0.9
# The climb to a tangent ends this close to the top, in decisions' worth. Fitted to `decisions`.
_CLOSE = 0.01
_MOST_STEPS = 30


class Plane(NamedTuple):
    """A linear function of the decisions: its value at a point, and its gradients."""

    point: Sequence[float]
    value: float
    gradients: Sequence[float]

    def rise(self, at: int) -> float:
        """How much the plane rises if one decision moves to its better end."""
        return self.gradients[at] * ((1.0 if self.gradients[at] > 0.0 else 0.0) - self.point[at])

    def peak(self, undecided: list[int]) -> float:
        return self.value + sum(map(self.rise, undecided))


# The expected rewards and their derivatives, if each decision is taken with some probability.
RewardFunction = Callable[[Sequence[float]], Plane]
# A branch: a point to climb from, and the decisions that it leaves undecided.
Face = tuple[list[float], list[int]]


class PlaneBounding:
    """Maximises the rewards plus a `linear` function of the decisions, whose `heads` they are.

    `coins` bound the chance that each decision works.
    """

    def __init__(
        self, rewards_at: RewardFunction, linear: Plane, heads: list[int], coins: list[float]
    ) -> None:
        self.whole: Face = [0.0] * len(heads), list(range(len(heads)))
        self._rewards_at, self._heads, self._coins = rewards_at, heads, coins
        self._constant, self._bonus = linear.value, linear.gradients
        self._best, self._to_beat = Plane([], 0.0, []), 0.0
        self._tried: set[tuple[float, ...]] = set()

    def examine(self, face: Face, optimum: Optimum) -> tuple[Scaled, list[Face]]:
        point, undecided = face
        has_coins = all(self._coins[at] <= _SUREST_COIN for at in undecided)
        plane = (self._tangent if has_coins else self._secant)(point, undecided)
        self._try([float(round(each)) for each in plane.point])
        optimum.offer(Scaled(self._best.value), list(compress(self._heads, self._best.point)))
        bound = Scaled(max(plane.peak(undecided), 0.0))
        return bound, self._branches(plane, undecided) if undecided else []

    def _branches(self, plane: Plane, undecided: list[int]) -> list[Face]:
        """Settle what the plane settles, and split on one more decision. The likelier is last."""
        margin = plane.peak(undecided) - self._to_beat
        point, gradients = list(plane.point), plane.gradients
        for at in undecided:
            if abs(gradients[at]) >= margin:
                point[at] = float(gradients[at] > 0.0)
        undecided = [at for at in undecided if abs(gradients[at]) < margin]
        if not undecided:
            return [(point, [])]
        pivot = max(undecided, key=lambda at: self._urgency(plane, at))
        undecided.remove(pivot)
        ends = [0.0, 1.0] if point[pivot] > 0.5 else [1.0, 0.0]
        return [(_with(point, [pivot], [end]), undecided) for end in ends]

    def _urgency(self, plane: Plane, at: int) -> tuple[bool, float, float]:
        """First what stands in the way of tangents, then what is least whole, or gains most."""
        level = plane.point[at]
        return self._coins[at] > _SUREST_COIN, level * (1.0 - level), plane.rise(at)

    def _try(self, point: list[float]) -> None:
        """Score a strategy and, for as long as that gives a new best, its best neighbour."""
        while tuple(point) not in self._tried:
            self._tried.add(tuple(point))
            _, value, gains = self._scored(point)
            rises = [-gain if taken else gain for taken, gain in zip(point, gains, strict=True)]
            if value + max(rises) > self._to_beat:
                flipped = rises.index(max(rises))
                point = _with(point, [flipped], [1.0 - point[flipped]])

    def _scored(self, point: Sequence[float]) -> Plane:
        """At a strategy: its score, and the gain of each decision."""
        plane = self._with_bonus(point, self._rewards_at(point))
        if plane.value > self._to_beat:
            self._best, self._to_beat = plane, plane.value * (1.0 + TIE)
        return plane

    def _with_bonus(self, point: Sequence[float], rewards: Plane) -> Plane:
        value = rewards.value + self._constant + _dot(self._bonus, point)
        return Plane(point, value, list(map(add, self._bonus, rewards.gradients)))

    def _secant(self, point: list[float], undecided: list[int]) -> Plane:
        """A decision gains at most what it does with no open one taken, and at least what it does
        with all of them.
        """
        most, least = (
            self._scored(_with(point, undecided, repeat(end))).gradients for end in (0, 1)
        )
        guess = _with(point, undecided, (most[at] > -least[at] for at in undecided))
        _, value, gains = self._scored(guess)
        adding = [least[at] if guess[at] else gains[at] for at in range(len(guess))]
        dropping = [gains[at] if guess[at] else most[at] for at in range(len(guess))]
        planes = [Plane(guess, value, gradients) for gradients in (adding, dropping)]
        return min(planes, key=lambda plane: plane.peak(undecided))

    def _tangent(self, point: list[float], undecided: list[int]) -> Plane:
        """Climb the concave extension by projected gradients, with the steps of Barzilai and
        Borwein (1988), until the branch is either closed or sure to stay open.
        """
        best = here = self._extension(point, undecided)
        sizes = [abs(here.gradients[at]) + abs(self._bonus[at]) for at in undecided]
        scale = max(sizes, default=0.0)
        step = 1.0 / (scale or 1.0)
        for _ in range(_MOST_STEPS):
            peak = best.peak(undecided)
            enough = min(0.5 * (here.value - self._to_beat), _CLOSE * scale)
            if peak <= self._to_beat or peak - here.value <= enough:
                break
            last = here
            climbed = [last.point[at] + step * last.gradients[at] for at in undecided]
            here = self._extension(_with(point, undecided, climbed), undecided)
            move = list(map(sub, here.point, last.point))
            bend = _dot(move, map(sub, last.gradients, here.gradients))
            step = _dot(move, move) / bend if bend > 0.0 else 2.0 * step
            best = min(best, here, key=lambda plane: plane.peak(undecided))
        return best

    def _extension(self, point: list[float], undecided: list[int]) -> Plane:
        """A decision at level x fails as x coins would: it is taken with (1 - (1 - p)^x) / p."""
        taken, stretch = list(point), [1.0] * len(point)
        for at in undecided:
            coin = self._coins[at]
            rate = math.log1p(-coin)
            if coin:
                taken[at] = -math.expm1(rate * point[at]) / coin
                stretch[at] = -rate * math.exp(rate * point[at]) / coin
        _, value, gradients = self._rewards_at(taken)
        return self._with_bonus(point, Plane(point, value, list(map(mul, gradients, stretch))))


def _dot(one: Iterable[float], other: Iterable[float]) -> float:
    return math.fsum(map(mul, one, other))


def _with(point: Sequence[float], places: list[int], levels: Iterable[float]) -> list[float]:
    moved = list(point)
    for at, level in zip(places, levels, strict=False):
        moved[at] = min(1.0, max(0.0, float(level)))
    return moved
