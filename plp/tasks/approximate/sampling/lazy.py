"""Deciding the goals in one drawn world by as little of the program as will do.

A table finds all the answers of its call, which in a knowledge graph may be all that the rules
derive. So where that takes long, it takes turns with runs of growing depth, which end at the first
proof. They all share the world's draws, so the sample is the same whichever decides it.
"""

import math
from collections.abc import Callable
from functools import partial

from plp.errors import LimitError
from plp.grounding.simulation import SampledWorld
from plp.inference.step_budgets import within
from plp.limits import Budget

# Runs a world, as far as a depth if there is one.
Run = Callable[[int | None, Budget], SampledWorld]

_HEAD_START = 1 << 20
_FIRST_STEPS, _TRIAL_STEPS, _MOST_STEPS = 1 << 13, 1 << 15, 1 << 19
_GROWTH = 4


class LazyRuns:
    """It `is_lazy` once some world has been decided sooner by deepening than by a whole run.

    In a trial, the worlds after one whose whole run is slow are used only to find that out.
    """

    def __init__(self, is_lazy: bool, may_give_up: bool, is_trial: bool) -> None:
        self.is_lazy = is_lazy
        self._is_trial = is_trial
        self._is_slow = False
        self._most_steps = _MOST_STEPS if may_give_up else math.inf

    def decide(self, run: Run, budget: Budget) -> SampledWorld:
        """The world, which is undecided only if that is allowed."""
        deepening = _WorldDeepening(run, budget)
        if not (self.is_lazy or self._is_slow):
            turn = partial(self._keep_up, deepening)
            if world := within(_HEAD_START, budget, partial(run, None), turn):
                return world
            self._is_slow = True
        else:
            steps, most = _FIRST_STEPS, _TRIAL_STEPS if self._is_trial else self._most_steps
            while not deepening.advance(steps) and (steps < most or deepening.latest is None):
                if world := _attempt(run, None, steps // _GROWTH, budget):
                    return world
                steps *= _GROWTH
        assert deepening.latest is not None
        self.is_lazy = self.is_lazy or deepening.latest.is_decided
        return deepening.latest

    def _keep_up(self, deepening: "_WorldDeepening", spent: int) -> bool:
        if spent < _GROWTH * deepening.steps:
            return False
        return deepening.advance(spent // _GROWTH) or (self._is_trial and bool(deepening.latest))


class _WorldDeepening:
    def __init__(self, run: Run, budget: Budget) -> None:
        self.latest: SampledWorld | None = None
        self.steps = 0
        self._run, self._budget = run, budget
        self._depth = 1

    def advance(self, steps: int) -> bool:
        """Go deeper for about so many steps, and say whether that has decided the world."""
        end, self.steps = self._budget.spent + steps, _GROWTH * steps
        while self._budget.spent < end:
            if (world := _attempt(self._run, self._depth, steps, self._budget)) is None:
                return False
            self.latest, self._depth = world, self._depth + 1 + self._depth // 8
            if world.is_decided:
                return True
        return False


def _attempt(run: Run, depth: int | None, steps: int, budget: Budget) -> SampledWorld | None:
    try:
        return within(steps, budget, partial(run, depth))
    except LimitError:  # Such as that on the answers of a call, which another run may stay within.
        budget.watch.look()
        return None
