"""A grounding to explain by: the whole one or, if that is out of reach, the first with a proof."""

import gc
from collections.abc import Callable
from functools import cache, partial

from plp.errors import LimitError
from plp.grounding.program import Program
from plp.grounding.question import Grounding
from plp.grounding.truncation import has_uncertain_recursion
from plp.inference.marginals import solve
from plp.inference.step_budgets import within
from plp.limits import Budget
from plp.lineage.literals import FALSE

_HEAD_START, _PATIENCE, _PATIENCE_IN_TIME = 1 << 20, 1 << 23, 0.3
_SHARE = 4  # The whole grounding has so many steps for each that deepening has.
_CHEAP = 1 << 20


def grounding_with_a_proof(
    program: Program, ground: Callable[[int | None, Budget], Grounding], budget: Budget
) -> tuple[Grounding, int | None]:
    """The grounding, and its depth if it has one."""
    search, watch = _ProofDeepening(ground, budget), budget.watch
    is_recursive = cache(partial(has_uncertain_recursion, program, budget, solve))

    def gives_up(spent: int) -> bool:
        if is_recursive() and search.found is None and spent > 2 * _SHARE * search.steps:
            search.advance(spent // _SHARE)
        is_late = spent > _PATIENCE if watch.timeout is None else watch.has_used(_PATIENCE_IN_TIME)
        return search.found is not None and is_late

    try:
        if (whole := within(_HEAD_START, budget, partial(ground, None), gives_up)) is not None:
            return whole, None
    except LimitError:
        if watch.is_out_of_time or not is_recursive():
            raise
    gc.collect()
    while search.found is None:
        search.advance(2 * search.steps + _HEAD_START)
    return search.found, search.depth


class _ProofDeepening:
    """After the first proof it seeks others, to about twice the depth, while that is cheap."""

    def __init__(self, ground: Callable[[int | None, Budget], Grounding], budget: Budget) -> None:
        self.found: Grounding | None = None
        self.depth = self.steps = 0
        self._ground, self._budget = ground, budget

    def advance(self, steps: int) -> None:
        end, last, self.steps = self._budget.spent + steps, 0, steps
        while self.depth < last if self.found else self._budget.spent < end:
            depth, allowed = self.depth + 1 + self.depth // 4, _CHEAP if self.found else steps
            grounding = within(allowed, self._budget, partial(self._ground, depth))
            if grounding is None:
                return
            self.depth, cut = depth, grounding.truncation
            if cut is None or grounding.answers[0] != FALSE:
                self.found, last = grounding, 0 if cut is None else last or 2 * depth + 1
