"""Bounds for a set of decisions to take, where each gains less the more others are taken.

The bounds are planes that lie above the score. Where each decision works only if a coin of its own
allows, the chance that all of them fail is the exponential of a linear function. So the score
extends to a concave one of fractional decisions, and its tangents are close planes. Otherwise the
planes are those of any submodular function (Nemhauser and Wolsey, 1981).
"""

import math
from collections.abc import Iterable, Sequence
from itertools import chain, compress, repeat
from operator import add, mul, sub

from plp.circuit.scaled import Scaled
from plp.inference.optimiser.search import TIE, Optimum
from plp.tasks.decisions.planes import Face, Plane, moved
from plp.tasks.decisions.scores import Scores

# Beyond this chance of working, the tangents are too steep to be of use.
_SUREST_COIN = 0.9
# The climb to a tangent ends this close to the top, in decisions' worth. Fitted to `decisions`.
_CLOSE = 0.03
_MOST_STEPS = 30
_WHOLE = 0.05  # A number of decisions this close to an integer counts as one.


class PlaneBounding:
    """Maximises a score over the `heads` of its decisions, given the `coins` of each head's rules.

    The rewards with `linear` tags hang on one decision each. It takes them out of the scores.
    """

    def __init__(
        self, scores: Scores, linear: list[int], heads: list[int], coins: list[list[list[int]]]
    ) -> None:
        self.whole = Face([0.0] * len(heads), list(range(len(heads))), 0, len(heads))
        self._scores, self._heads = scores, heads
        weights = scores.inputs.weights

        def chance(outcomes: Iterable[int]) -> float:
            return math.prod(weights[outcome] for outcome in outcomes)

        # For each decision, a bound on the chance that it works.
        self._coins = [1.0 - math.prod(1.0 - chance(rule) for rule in rules) for rules in coins]
        whole = self._rewards_at(self.whole.point)
        for tag in linear:
            weights[scores.inputs.first_reward + tag] = 0.0
        point, value, gradients = self._rewards_at(whole.point)
        self._linear = Plane(point, whole.value - value, list(map(sub, whole.gradients, gradients)))
        # A gain that no other decision could bring is linear too, and need not be made concave.
        with scores.inputs.picking([coin for rules in coins for rule in rules for coin in rule]):
            alone = self._rewards_at([1.0] * len(heads)).gradients
        self._own = [gain * chance(chain(*rules)) for gain, rules in zip(alone, coins, strict=True)]
        self._best, self._to_beat = Plane([], 0.0, []), 0.0
        self._step = 0.0  # The last that suited the extension's curvature.
        self._tried: set[tuple[float, ...]] = set()

    def examine(self, face: Face, optimum: Optimum) -> tuple[Scaled, list[Face]]:
        undecided = face.undecided
        fewest, most = face.spare()
        if fewest > most:
            return Scaled(), []
        has_coins = all(self._coins[at] <= _SUREST_COIN for at in undecided)
        plane = self._tangent(face) if has_coins else self._secant(face.point, undecided)
        if plane.peak(undecided) > self._to_beat:
            self._try([float(round(each)) for each in plane.point])
        optimum.offer(Scaled(self._best.value), list(compress(self._heads, self._best.point)))
        bound = Scaled(max(plane.peak(undecided), 0.0))
        return bound, self._branches(plane, face) if undecided else []

    def _branches(self, plane: Plane, face: Face) -> list[Face]:
        """Split on the number of decisions, unless that is whole: where they are much alike, others
        would make up for any one. Else settle what the plane settles, and split on one more.
        """
        whole, fraction = divmod(sum(plane.point), 1.0)
        if _WHOLE < fraction < 1.0 - _WHOLE and face.fewest <= whole < face.most:
            face = face._replace(point=plane.point)
            fewer, more = face._replace(most=int(whole)), face._replace(fewest=int(whole) + 1)
            return [fewer, more] if fraction > 0.5 else [more, fewer]
        margin = plane.peak(face.undecided) - self._to_beat
        point, gradients = list(plane.point), plane.gradients
        for at in face.undecided:
            if abs(gradients[at]) >= margin:
                point[at] = float(gradients[at] > 0.0)
        undecided = [at for at in face.undecided if abs(gradients[at]) < margin]
        face = face._replace(point=point, undecided=undecided)
        if not undecided:
            return [face]
        pivot = max(undecided, key=lambda at: self._urgency(plane, at))
        undecided.remove(pivot)
        ends = [0.0, 1.0] if point[pivot] > 0.5 else [1.0, 0.0]
        return [face._replace(point=moved(point, [pivot], [end])) for end in ends]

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
                point = moved(point, [flipped], [1.0 - point[flipped]])

    def _scored(self, point: Sequence[float]) -> Plane:
        """At a strategy: its score, and the gain of each decision."""
        plane = self._with_linear(self._rewards_at(point))
        if plane.value > self._to_beat:
            self._best, self._to_beat = plane, plane.value * (1.0 + TIE)
        return plane

    def _rewards_at(self, taken: Sequence[float]) -> Plane:
        """The expected rewards and their derivatives, if decisions are taken with these chances."""
        heads, weights = self._heads, self._scores.inputs.weights
        for head, chance in zip(heads, taken, strict=True):
            weights[head], weights[head + 1] = chance, max(0.0, 1.0 - chance)
        found = self._scores.evaluate(head + declined for head in heads for declined in (0, 1))
        assert found is not None
        score, gradients = found
        return Plane(taken, score, [gradients[head] - gradients[head + 1] for head in heads])

    def _with_linear(self, rewards: Plane) -> Plane:
        _, constant, slopes = self._linear
        value = rewards.value + constant + _dot(slopes, rewards.point)
        return Plane(rewards.point, value, list(map(add, slopes, rewards.gradients)))

    def _secant(self, point: Sequence[float], undecided: list[int]) -> Plane:
        """A decision gains at most what it does with no open one taken, and at least what it does
        with all of them.
        """
        most, least = (
            self._scored(moved(point, undecided, repeat(end))).gradients for end in (0, 1)
        )
        guess = moved(point, undecided, (most[at] > -least[at] for at in undecided))
        _, value, gains = self._scored(guess)
        adding = [least[at] if guess[at] else gains[at] for at in range(len(guess))]
        dropping = [gains[at] if guess[at] else most[at] for at in range(len(guess))]
        planes = [Plane(guess, value, gradients) for gradients in (adding, dropping)]
        return min(planes, key=lambda plane: plane.peak(undecided))

    def _tangent(self, face: Face) -> Plane:
        """Climb the concave extension by projected gradients, with the steps of Barzilai and
        Borwein (1988), until the branch is either closed or sure to stay open.
        """
        undecided = face.undecided
        here = self._extension(face.nearest([face.point[at] for at in undecided]), undecided)
        best = face.tilted(here)
        sizes = [abs(here.gradients[at]) + abs(self._linear.gradients[at]) for at in undecided]
        scale = max(sizes, default=0.0)
        step = self._step or 1.0 / (scale or 1.0)
        for _ in range(_MOST_STEPS):
            peak = best.peak(undecided)
            enough = min(0.5 * (here.value - self._to_beat), _CLOSE * scale)
            if peak <= self._to_beat or peak - here.value <= enough:
                break
            last = here
            climbed = [last.point[at] + step * last.gradients[at] for at in undecided]
            here = self._extension(face.nearest(climbed), undecided)
            move = list(map(sub, here.point, last.point))
            bend = _dot(move, map(sub, last.gradients, here.gradients))
            step = _dot(move, move) / bend if bend > 0.0 else 2.0 * step
            self._step = step if bend > 0.0 else self._step
            best = min(best, face.tilted(here), key=lambda plane: plane.peak(undecided))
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
        value -= _dot(self._own, map(sub, taken, point))
        shared = map(mul, map(sub, gradients, self._own), stretch)
        return self._with_linear(Plane(point, value, list(map(add, shared, self._own))))


def _dot(one: Iterable[float], other: Iterable[float]) -> float:
    return math.fsum(map(mul, one, other))
