"""The best plans found so far for one formula, sparse and dense, and what they should cost."""

from typing import Final, final

from mypy_extensions import i64

from plp.circuit.builder import Builder
from plp.compiler.elimination.bodies import with_short_bodies
from plp.compiler.elimination.dense import DENSE_SETUP, FEW_ROWS, DensePlan
from plp.compiler.elimination.engine import Elimination
from plp.compiler.elimination.factors import Factors
from plp.compiler.elimination.plan import INFEASIBLE
from plp.compiler.elimination.planner import Planner
from plp.compiler.elimination.readers import with_sole_readers_on_their_cycles
from plp.limits import Budget
from plp.lineage.formula import LogicFormula

_PLANNING_SHARE: Final = 0.25  # Of the estimate: what better plans may cost.
_STEPS_PER_PRODUCT: Final = 6.0  # More than this, and the estimate was wrong.
_OVERRUN_WEIGHT: Final = 8.0  # What each step beyond that adds to the estimate.
_RESTART_GAIN: Final = 0.7  # A new plan must cost less than this share of what is left to run.
_WORTH_DENSE: Final = 2.0 * DENSE_SETUP
# Annealing, fitted to power grids and to smokers.
_FIRST_RUN: Final = 1e6  # Steps.
_PLANS_IN_A_RUN: Final = 4.0  # At least. A shorter one would move each join only a few times.
_RUN_GROWTH: Final = 3.0
_LONGEST_RUN: Final = 0.5  # Steps for each product of the estimate.
_BEYOND_ANNEALING: Final = 1e12
_ANNEALING_GAIN: Final = 0.85  # A run that leaves more of the cost than this has failed.
_MOST_ANNEALING: Final = 4.0  # Its steps, for each that orders get.


@final
class PlanPortfolio:
    """Plans for elimination (sparse) and for contraction (dense). Costs are in products of rows."""

    def __init__(self, formula: LogicFormula, builder: Builder, budget: Budget) -> None:
        shaped = with_short_bodies(with_sole_readers_on_their_cycles(formula, budget), budget)
        self._factors: Final = Factors(shaped, builder, budget)
        self.planner: Final = Planner(self._factors)
        self.dense: DensePlan | None = None
        self._dense_planner: Planner | None = None
        self.spent: i64 = 0  # The steps that the sparse plan in hand has run for.
        self._next_run = max(_FIRST_RUN, _PLANS_IN_A_RUN * float(self.planner.steps_per_plan))
        self._annealing_share = _MOST_ANNEALING / 2.0
        self._annealing_credit = 0.0

    def estimate(self) -> float:
        return min(self.sparse_cost(), self.dense_cost())

    def sparse_cost(self) -> float:
        """The best plan's cost; or, once it has overrun that, a multiple of what it has spent."""
        cost = self.planner.best.cost
        return cost + _OVERRUN_WEIGHT * max(0.0, float(self.spent) - _STEPS_PER_PRODUCT * cost)

    def dense_cost(self) -> float:
        return INFEASIBLE if self.dense is None else self.dense.cost

    def is_worth_a_start(self, running: Elimination | None) -> bool:
        """Whether the best plan would finish well before the one that is running."""
        best = self.planner.best
        if running is None:
            return best.is_runnable()
        to_go = running.plan.cost - float(self.spent) / _STEPS_PER_PRODUCT
        return best.cost < _RESTART_GAIN * (to_go if to_go > 0.0 else running.plan.cost)

    def contraction(self) -> Elimination:
        assert self._dense_planner is not None and self.dense is not None
        return Elimination(self._dense_planner.cases, self.dense.plan, self.dense)

    def improve(self, steps: i64) -> None:
        """Try more plans, for at most so many steps, while planning is a small part of the cost."""
        self._try_orders(self.planner, steps)
        if self._factors.builder.dense and self.sparse_cost() > _WORTH_DENSE:
            self.improve_densely(steps, FEW_ROWS)

    def improve_densely(self, steps: i64, few_rows: float) -> None:
        """Try more dense plans. They cannot hold half a variable, so may need other factors."""
        planner, factors = self._dense_planner or self.planner, self._factors
        if self._dense_planner is None and factors.has_split_variable():
            if factors.formula.cyclic_atom_count():
                return
            planner = Planner(Factors(factors.formula, factors.builder, factors.budget, whole=True))
        self._dense_planner = planner
        if planner is not self.planner:
            self._try_orders(planner, steps)
        if self.dense is None or self.dense.plan is not planner.best:
            dense = DensePlan(planner.best, few_rows)
            if dense.cost < self.dense_cost():
                self.dense = dense

    def anneal(self, steps: i64) -> None:
        """Save up steps for ever longer runs of annealing, faster while they succeed."""
        if self.planner.best.maxima is not None or self.dense_cost() <= self.sparse_cost():
            return
        self._annealing_credit += self._annealing_share * float(steps)
        while self._next_run <= self._annealing_credit:
            cost = self.planner.best.cost
            if cost > _BEYOND_ANNEALING or self._next_run > _LONGEST_RUN * cost:
                return
            self.planner.anneal(i64(self._next_run))
            self._annealing_credit -= self._next_run
            self._next_run *= _RUN_GROWTH
            if self.planner.best.cost > _ANNEALING_GAIN * cost:
                self._annealing_share /= 2.0
                self._annealing_credit = 0.0
            else:
                self._annealing_share = min(2.0 * self._annealing_share, _MOST_ANNEALING)

    def _try_orders(self, planner: Planner, steps: i64) -> None:
        while steps >= planner.steps_per_plan and planner.can_improve():
            planning = float((planner.attempts + 1) * planner.steps_per_plan)
            if planning > _PLANNING_SHARE * self.estimate():
                return
            planner.try_order()
            steps -= planner.steps_per_plan
