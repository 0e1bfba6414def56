"""Bounds from a circuit in which some sums are maxima, and branches on the variables they split.

It branches where both values should lower the bound most, by what each has done before for each
share of the bound that it took away: their *pseudo-costs* (Benichou et al., 1971).
"""

from typing import NamedTuple

from plp.circuit.maximum import MaxSum
from plp.circuit.scaled import Scaled
from plp.inference.optimiser.search import Optimum

_BRANCHES_A_GUESS = 8  # So often, a pass is spent on the setting that the bound leans to.
_NEGLIGIBLE = 1e-15


class Fixing(NamedTuple):
    """A branch. The last of the `fixed` variables took this `share` of a `bound` away."""

    fixed: dict[int, bool]
    share: float = 0.0
    bound: Scaled = Scaled()


class MaxSumBounding:
    """Maximises a root node. A setting lists the variables that are true."""

    def __init__(self, passes: MaxSum, root: int, fixed: dict[int, bool] | None = None) -> None:
        self.whole = Fixing(fixed or {})
        self._passes, self._root = passes, root
        self._examined = 0
        self._losses: dict[tuple[int, bool] | None, tuple[float, int]] = {None: (1.0, 1)}

    def examine(self, branch: Fixing, optimum: Optimum) -> tuple[Scaled, list[Fixing]]:
        return self.examine_ratio(branch, Scaled(1.0), optimum)

    def examine_ratio(
        self, branch: Fixing, divisor: Scaled, optimum: Optimum
    ) -> tuple[Scaled, list[Fixing]]:
        """As `examine`, where every value in the branch is to be divided by one number."""
        passes, fixed = self._passes, branch.fixed
        bound = passes.bound(self._root, fixed).over(divisor)
        if branch.share:
            self._learn(branch, bound)
        if not optimum.is_beaten_by(bound):
            return bound, []
        leaning, splits = passes.leanings(fixed)
        if not splits:
            optimum.offer(bound, _true_in(leaning))
            return bound, []
        if self._examined % _BRANCHES_A_GUESS == 0:
            self._guess(leaning, divisor, optimum)
        if optimum.value.is_zero():  # The leanings clash, but those of a single model cannot.
            passes.bound(self._root, fixed, sums=False)
            self._guess(passes.leanings(fixed)[0], divisor, optimum)
        self._examined += 1

        def loss(variable: int) -> float:
            value, share = leaning[variable], splits[variable]
            against = self._pseudo_cost(variable, not value) * (1.0 - share)
            return max(self._pseudo_cost(variable, value) * share, _NEGLIGIBLE) * against

        variable = max(splits, key=loss)
        value, share = leaning[variable], splits[variable]
        against = Fixing(fixed | {variable: not value}, 1.0 - share, bound)
        return bound, [against, Fixing(fixed | {variable: value}, share, bound)]

    def _guess(self, setting: dict[int, bool], divisor: Scaled, optimum: Optimum) -> None:
        optimum.offer(self._passes.bound(self._root, setting).over(divisor), _true_in(setting))

    def _learn(self, branch: Fixing, bound: Scaled) -> None:
        loss = (1.0 - float(bound.over(branch.bound))) / max(branch.share, _NEGLIGIBLE)
        for key in (next(reversed(branch.fixed.items())), None):
            total, count = self._losses.get(key, (0.0, 0))
            self._losses[key] = total + min(loss, 1.0), count + 1

    def _pseudo_cost(self, variable: int, value: bool) -> float:
        """The mean loss of this value or, until it has been tried, of all values."""
        total, count = self._losses.get((variable, value)) or self._losses[None]
        return max(total / count, _NEGLIGIBLE)


def _true_in(setting: dict[int, bool]) -> list[int]:
    return [variable for variable, value in setting.items() if value]
