"""Planes above a function of some decisions, and the faces of the unit cube that they bound.

A point has a *level* for each decision, from 0 for declined to 1 for taken.
"""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import NamedTuple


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


class Face(NamedTuple):
    """The strategies that differ from a point only in its `undecided` decisions, and that take
    from `fewest` to `most` decisions in all.
    """

    point: Sequence[float]
    undecided: list[int]
    fewest: int
    most: int

    def spare(self) -> tuple[int, int]:
        """How few and how many of the undecided decisions may be taken."""
        taken = round(sum(self.point) - sum(self.point[at] for at in self.undecided))
        return max(self.fewest - taken, 0), min(self.most - taken, len(self.undecided))

    def tilted(self, plane: Plane) -> Plane:
        """Put a price on each decision, so that the plane peaks at a number that the face allows.
        It is a Lagrange multiplier, and lowers the plane at no strategy of the face.
        """
        fewest, most = self.spare()
        gains = sorted((plane.gradients[at] for at in self.undecided), reverse=True)
        if most < len(gains) and gains[most] > 0.0:
            marginal, count = gains[max(most - 1, 0) : most + 1], self.most
        elif fewest > 0 and gains[fewest - 1] < 0.0:
            marginal, count = gains[fewest - 1 : fewest + 1], self.fewest
        else:
            return plane
        price = sum(marginal) / len(marginal)
        value = plane.value + price * (count - math.fsum(plane.point))
        return Plane(plane.point, value, [gradient - price for gradient in plane.gradients])

    def nearest(self, levels: list[float]) -> list[float]:
        """Project some levels of the undecided decisions onto the face, by shifting them alike."""

        def total(shift: float) -> float:
            return sum(min(1.0, max(0.0, level - shift)) for level in levels)

        fewest, most = self.spare()
        shift, unshifted = 0.0, total(0.0)
        if not fewest <= unshifted <= most:
            wanted = fewest if unshifted < fewest else most
            knots = sorted([*levels, *(level - 1.0 for level in levels)])
            after = bisect_left(knots, -float(wanted), lo=1, key=lambda knot: -total(knot))
            low, high = knots[after - 1], knots[after]
            drop = total(low) - total(high)
            shift = low + (high - low) * (total(low) - wanted) / drop if drop else low
        return moved(self.point, self.undecided, (level - shift for level in levels))


def moved(point: Sequence[float], places: list[int], levels: Iterable[float]) -> list[float]:
    """The point with other levels at these places, each kept between 0 and 1."""
    result = list(point)
    for at, level in zip(places, levels, strict=False):
        result[at] = min(1.0, max(0.0, float(level)))
    return result
