"""Work that is given up after a number of counted steps. No clock decides, so runs repeat."""

from collections.abc import Callable
from typing import TypeVar

from plp.inference.allowance import Spent, allowance
from plp.limits import Budget

T = TypeVar("T")


def within(steps: float, budget: Budget, work: Callable[[Budget], T]) -> T | None:
    """The result of the work, or None if it needs more steps. They are charged either way."""
    stage, inner = budget.watch.stage, allowance(budget.watch, int(steps))
    try:
        return work(inner)
    except Spent:
        return None
    finally:
        inner.watch.subject = str  # It would keep the abandoned work alive.
        budget.watch.begin(stage.name)
        budget.spent += inner.spent
