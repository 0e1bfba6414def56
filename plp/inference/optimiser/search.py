"""Branch and bound that can be stopped, and then has a best setting and a proved bound.

It dives along the likeliest branches, which finds good settings early, and after each dive turns to
the open branch with the highest bound, which lowers the bound on the whole.
"""

import heapq
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any, Protocol, TypeVar

from plp.circuit.scaled import Scaled
from plp.limits import Budget

B = TypeVar("B")

# Values that come this close count as tied. Rounding would otherwise keep every tie open.
TIE = 1e-13
_STEPS_A_BRANCH = 256


class Bounding(Protocol[B]):
    """One way to bound a problem, and to cut it into branches. `whole` is the first branch."""

    whole: B

    def examine(self, branch: B, optimum: "Optimum") -> tuple[Scaled, Sequence[B]]:
        """Bound the branch's values, and offer the optimum any settings met on the way.

        Return also the smaller branches that may hold a better setting, the likeliest last.
        """


class Optimum:
    """The search for the greatest value of one problem, which is at most `ceiling`.

    Each of the `attempts` is a way to bound it, and the steps after which the next is tried. The
    last must have no such limit. `value` is that of the best `setting` so far, or 0.
    """

    def __init__(
        self, attempts: Iterable[tuple[Bounding[Any], float]], ceiling: Scaled, budget: Budget
    ) -> None:
        self.value = Scaled()
        self.setting: list[int] = []
        self._attempts = iter(attempts)
        self._budget = budget
        self._bounding: Bounding[Any] | None = None
        self._patience = 0.0
        # Each branch has its bound. The one in hand stays here until it has been examined.
        self._dive: tuple[Scaled, Any] | None = (ceiling, None)
        self._open: list[tuple[tuple[float, float, int], Scaled, Any]] = []
        self._serial = count()

    def offer(self, value: Scaled, setting: list[int]) -> None:
        if self.is_beaten_by(value):
            self.value, self.setting = value, setting

    def is_beaten_by(self, value: Scaled) -> bool:
        return not value.is_zero() and self.value.over(value).log() < -TIE

    def is_proved(self) -> bool:
        return self._dive is None

    def bound(self) -> Scaled:
        """No setting has a higher value."""
        bounds = [self.value, *(bound for _, bound, _ in self._open[:1])]
        return max(bounds if self._dive is None else [*bounds, self._dive[0]], key=_magnitude)

    def find_any(self) -> bool:
        """Search until there is a setting, and say whether there is one."""
        while self.value.is_zero() and not self.is_proved():
            self._examine_next()
        return not self.value.is_zero()

    def prove(self) -> None:
        while not self.is_proved():
            self._examine_next()

    def _examine_next(self) -> None:
        budget = self._budget
        if self._bounding is None or self._patience <= 0.0:
            self._bounding, self._patience = next(self._attempts)
            self._dive, self._open = (self.bound(), self._bounding.whole), []
        assert self._dive is not None
        inherited, branch = self._dive
        spent = budget.spent
        budget.watch.begin("maximising").count("branches", 1)
        budget.spend(_STEPS_A_BRANCH)
        bound, branches = self._bounding.examine(branch, self)
        self._patience -= float(budget.spent - spent)
        bound = min(bound, inherited, key=_magnitude)
        if branches and self.is_beaten_by(bound):
            self._dive = bound, branches[-1]
            for other in branches[:-1]:
                rank = -bound.exponent, -bound.mantissa, -next(self._serial)
                heapq.heappush(self._open, (rank, bound, other))
        elif self._open and self.is_beaten_by(self._open[0][1]):
            self._dive = heapq.heappop(self._open)[1:]
        else:
            self._dive, self._open, self._bounding = None, [], None
            self._attempts = iter(())  # They hold the circuits.


def _magnitude(value: Scaled) -> tuple[bool, float, float]:
    """A key that orders values exactly, where their logarithms would round."""
    return not value.is_zero(), value.exponent, value.mantissa
