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
# The most that one depth gets, once the whole grounding has been given up.
_STEPS_FOR_A_DEPTH, _TIME_FOR_DEPTHS = 1 << 25, 0.8
_SHARE = 4  # The whole grounding has so many steps for each that deepening has.
_CHEAP = 1 << 20
_EXPLOSION = 4  # A depth that costs so many times the last bodes ill for the whole grounding.


def grounding_with_a_proof(
    program: Program, ground: Callable[[int | None, Budget], Grounding], budget: Budget
) -> tuple[Grounding, int | None]:
    """The grounding, and its depth if it has one. If none has a proof, the deepest in reach."""
    search, watch = _ProofDeepening(ground, budget), budget.watch
    is_recursive = cache(partial(has_uncertain_recursion, program, budget, solve))

    def gives_up(spent: int) -> bool:
        if is_recursive() and not search.has_proof and spent > 2 * _SHARE * search.steps:
            search.advance(spent // _SHARE)
        is_late = spent > _PATIENCE if watch.timeout is None else watch.has_used(_PATIENCE_IN_TIME)
        return is_late and (search.has_proof or search.explodes or is_too_late(0))

    def is_too_late(spent: int) -> bool:
        if watch.timeout is None:
            return search.deepest is not None and spent > _STEPS_FOR_A_DEPTH
        return search.deepest is not None and watch.has_used(_TIME_FOR_DEPTHS)

    try:
        if (whole := within(_HEAD_START, budget, partial(ground, None), gives_up)) is not None:
            return whole, None
    except LimitError:
        if watch.is_out_of_time or not is_recursive():
            raise
    gc.collect()
    try:
        while not search.has_proof and search.deepen(0, is_too_late):
            pass
    except LimitError:
        if watch.is_out_of_time or search.deepest is None:
            raise
    gc.collect()
    assert search.deepest is not None
    return search.deepest, search.depth


class _ProofDeepening:
    """After the first proof it seeks others, to about twice the depth, while that is cheap."""

    def __init__(self, ground: Callable[[int | None, Budget], Grounding], budget: Budget) -> None:
        self.deepest: Grounding | None = None
        self.has_proof = self.explodes = False
        self.depth = self.steps = self._cost = 0
        self._ground, self._budget = ground, budget

    def advance(self, steps: int) -> None:
        end, self.steps = self._budget.spent + steps, steps
        while not self.has_proof and self._budget.spent < end and self.deepen(steps, _always):
            pass

    def deepen(self, steps: int, gives_up: Callable[[int], bool]) -> bool:
        """Go to the next depth, or say that it was given up."""
        if not self._next(steps, gives_up):
            return False
        last = 2 * self.depth + 1
        while self.has_proof and self.depth < last and self._is_cut():
            if not self._next(_CHEAP, _always):
                break
        return True

    def _is_cut(self) -> bool:
        return self.deepest is not None and self.deepest.truncation is not None

    def _next(self, steps: int, gives_up: Callable[[int], bool]) -> bool:
        budget, start, depth = self._budget, self._budget.spent, self.depth + 1 + self.depth // 4
        if grounding := within(steps, budget, partial(self._ground, depth), gives_up):
            self.deepest, self.depth, self._cost = grounding, depth, int(budget.spent - start)
            self.has_proof = not self._is_cut() or grounding.answers[0] != FALSE
        self.explodes = grounding is None and 0 < _EXPLOSION * self._cost < steps
        return grounding is not None


def _always(_spent: int) -> bool:
    return True
