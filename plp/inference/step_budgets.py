"""Giving work a budget of counted steps, not of time, so that every run has the same outcome."""

from collections.abc import Callable
from typing import TypeVar

from plp.limits import Budget
from plp.watch import Stage, Watch

T = TypeVar("T")

_BYTES_A_STEP = 64


def within(
    steps: float,
    budget: Budget,
    work: Callable[[Budget], T],
    gives_up: Callable[[int], bool] = lambda spent: True,
) -> T | None:
    """Run the work under a step budget; None if that runs out. Its steps count either way.

    Past its budget, the work goes on for as long as `gives_up` says no. That is told the steps so
    far, and may do other work meanwhile: so two methods take turns, and neither starts again.
    """
    stage, limit = budget.watch.stage, StepLimit(budget.watch, int(steps), gives_up, budget)
    try:
        return work(limit.budget)
    except StepBudgetSpent as spent:
        if spent.args[0] is not limit:
            raise
        return None
    finally:
        limit.subject = str  # It would keep the abandoned work alive.
        budget.watch.begin(stage.name)
        limit.pass_steps_on()


class StepBudgetSpent(Exception):
    """The work needs more steps than the `StepLimit` allows that is its argument."""


class StepLimit(Watch):
    """Its `budget` keeps the watch's limits, and raises `StepBudgetSpent` after so many steps."""

    def __init__(
        self,
        watch: Watch,
        steps: int,
        gives_up: Callable[[int], bool] = lambda spent: True,
        outer: Budget | None = None,
    ) -> None:
        super().__init__()
        self.memory, self.on_warning = watch.memory, watch.warn
        self.budget = Budget(self)
        self.stage, self.plan, self.advice = watch.stage, watch.plan, watch.advice
        self._watch = watch
        self._steps = steps
        self._gives_up = gives_up
        self._outer, self._passed_on = outer, 0

    def begin(self, name: str) -> Stage:
        self.stage, self.subject = self._watch.begin(name), str
        return self.stage

    def pass_steps_on(self) -> None:
        """Count them in the outer budget as they are spent, since that may have a limit too."""
        if self._outer is not None:
            self._outer.spent += self.budget.spent - self._passed_on
            self._passed_on = self.budget.spent

    def has_used(self, share: float) -> bool:
        return self._watch.has_used(share)

    def look(self) -> None:
        self.pass_steps_on()
        self._watch.subject = self.subject
        self._watch.look()
        if self.budget.spent > self._steps and self._gives_up(self.budget.spent):
            raise StepBudgetSpent(self)

    def reserve(self, size: int) -> None:
        if size > _BYTES_A_STEP * self._steps and self._gives_up(self.budget.spent):
            raise StepBudgetSpent(self)
        self._watch.reserve(size)
