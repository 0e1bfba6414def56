"""The choice between the engines, for one connected formula.

Elimination has an estimate, which is close for tables of values but can be far too high on cycles
and under hidden determinism. Search has none. So where the estimate is not small, the contenders
take turns under growing allowances of counted steps, and the first to finish wins.

Contraction cannot pause, but its cost is known exactly. Where that is below elimination's estimate,
it runs once the others have had a share of it.
"""

from typing import Final, final

from mypy_extensions import i64

from plp.circuit.builder import Builder
from plp.compiler.contender import FOREVER, UNFINISHED, Contender
from plp.compiler.elimination.bodies import with_short_bodies
from plp.compiler.elimination.cases import CaseBook
from plp.compiler.elimination.dense import FEW_ROWS, START, DensePlan
from plp.compiler.elimination.engine import Elimination
from plp.compiler.elimination.factors import Factors
from plp.compiler.elimination.plan import HOPELESS, Plan
from plp.compiler.elimination.planner import Planner
from plp.compiler.elimination.readers import with_sole_readers_on_their_cycles
from plp.compiler.search.engine import Search
from plp.compiler.search.nogoods import has_only_constraints
from plp.errors import LimitError
from plp.limits import Budget
from plp.lineage.formula import NO_LOOP, Formula
from plp.lineage.literals import TRUE, index_of, is_outcome

ENGINES: Final = ("auto", "search", "elimination", "contraction")
_PLANNING_SHARE: Final = 0.25  # Of the estimate: what better plans may cost.
_SPECULATION_SHARE: Final = 0.05  # Of the estimate: what each other contender may cost.
_BEFORE_CONTRACTING: Final = 0.25  # Steps for the others, for each product of its cost.
_IN_REACH: Final = 2e9
_STEPS_A_PRODUCT: Final = 6.0  # More than this, and the estimate was wrong.
_OVERRUN_WEIGHT: Final = 8.0


@final
class _Tables:
    """One way to sort a formula into factors, and the plans for them."""

    def __init__(self, formula: Formula, builder: Builder, budget: Budget, whole: bool) -> None:
        self._builder: Final = builder
        self._budget: Final = budget
        self.factors: Final = Factors(formula, builder, budget, whole)
        self._cases: Final = CaseBook(self.factors, builder, budget)
        self.planner: Final = Planner(self.factors, budget)

    def elimination(self, plan: Plan, dense: DensePlan | None = None) -> Elimination:
        return Elimination(self.factors, self._cases, plan, self._builder, self._budget, dense)


@final
class Race:
    def __init__(self, formula: Formula, builder: Builder, budget: Budget) -> None:
        self.formula: Final = formula
        self.winner = ""
        self._eliminating: i64 = 0  # The steps spent on the plan in hand.
        self._builder: Final = builder
        self._budget: Final = budget
        shaped = with_short_bodies(with_sole_readers_on_their_cycles(formula, budget), budget)
        self._rows: Final = _Tables(shaped, builder, budget, False)
        self._planner: Final = self._rows.planner
        self._cells: _Tables | None = None
        self._dense: DensePlan | None = None
        self._improve_plan(3 * self._planner.steps_a_draw)

    def estimate(self) -> float:
        return min(self._sparse_estimate(), HOPELESS if self._dense is None else self._dense.cost)

    def _sparse_estimate(self) -> float:
        """The best plan's cost; or, once it has overrun that, a multiple of what it has spent."""
        cost, spent = self._planner.best.cost, float(self._eliminating)
        return cost + _OVERRUN_WEIGHT * max(0.0, spent - _STEPS_A_PRODUCT * cost)

    def width(self) -> i64:
        return self._planner.best.width

    def is_cheap(self) -> bool:
        """Whether elimination costs little more than it took to get this far."""
        return self.estimate() < 8.0 * float(self._planner.steps_a_draw + self.formula.size())

    def describe(self) -> str:
        formula = self.formula
        demanded = [each for each in formula.demands.literal.to_list() if not is_outcome(each)]
        top = index_of(max(demanded, default=TRUE))
        while top and not formula.name(top):
            top -= 1
        name = formula.name(top) or "the query"
        return (
            f"the part below {name} is too wide: {formula.atom_count() - 1:,} atoms and "
            f"{formula.choice_count():,} choices"
            + (f", of width {self.width()}" if self._planner.best.is_runnable() else "")
        )

    def run(self, engine: str) -> i64:
        """The root of the formula's circuit."""
        self._budget.watch.subject = self.describe
        if engine == "contraction" and self._builder.dense:
            self._plan_densely(3 * self._planner.steps_a_draw, 0.0)
            if self._dense is not None:
                return self._contract(self._dense)
        if engine != "auto":
            self._improve_plan(FOREVER if self.estimate() < _IN_REACH else 0)
            best = self._planner.best
            plan = best if best.is_runnable() else self._planner.forward()
            if not plan.is_runnable():
                raise LimitError(f"elimination cannot run: {self.describe()}")
            return self._advance(self._rows.elimination(plan), FOREVER)

        allowance = 4 * (self._planner.steps_a_draw + self.formula.size())
        elimination: Elimination | None = None
        speculating: i64 = 0
        others: list[Contender] = []
        started = self._budget.spent
        while True:
            dense = self._dense
            if dense is not None and dense.cost < self._sparse_estimate():
                left = _BEFORE_CONTRACTING * dense.cost - float(self._budget.spent - started)
                if left < float(allowance):
                    return self._contract(dense)
            self._improve_plan(allowance // (16 if self._is_dense() else 4))
            best = self._planner.best
            if best.is_runnable() and self._is_worth_a_start(best, elimination):
                elimination, self._eliminating = self._rows.elimination(best), 0
            favoured = self.estimate() < _IN_REACH and not self._is_dense()
            if elimination is not None:
                steps = 16 * allowance if self.is_cheap() else allowance // (1 if favoured else 8)
                root = self._advance(elimination, steps)
                if root != UNFINISHED:
                    return root
                self._eliminating += steps
            if not favoured or float(speculating) < _SPECULATION_SHARE * self.estimate():
                others = others or self._other_contenders()
                steps = allowance // (4 if favoured else 1)
                speculating += steps
                for contender in others:
                    root = self._advance(contender, steps)
                    if root != UNFINISHED:
                        return root
                    steps //= 8 if self._is_dense() else 2
            allowance += allowance // 2

    def _is_dense(self) -> bool:
        """Whether decomposing gains nothing: over trying every world, or on a cycle or on clauses
        that are about as wide as they are large.
        """
        formula = self.formula
        if formula.world_count() * float(formula.size()) < self.estimate() < _IN_REACH:
            return True
        if formula.choice_count() < 3 * self.width() and has_only_constraints(formula):
            return True
        on_cycles = formula.atom_count() - formula.loop.to_list().count(NO_LOOP)
        return 0 < on_cycles < 2 * self.width() and formula.atom_count() < 3 * self.width()

    def _is_worth_a_start(self, plan: Plan, running: Elimination | None) -> bool:
        if running is None:
            return True
        to_go = running.plan.cost - float(self._eliminating) / _STEPS_A_PRODUCT
        return plan.cost < 0.7 * (to_go if to_go > 0.0 else running.plan.cost)

    def _improve_plan(self, steps: i64) -> None:
        self._draw(self._planner, steps)
        if self._builder.dense and self._sparse_estimate() > 2.0 * START:
            self._plan_densely(steps, FEW_ROWS)

    def _draw(self, planner: Planner, steps: i64) -> None:
        while steps >= planner.steps_a_draw and planner.can_improve():
            planning = float((planner.draws + 1) * planner.steps_a_draw)
            if planning > _PLANNING_SHARE * self.estimate():
                return
            planner.draw()
            steps -= planner.steps_a_draw

    def _plan_densely(self, steps: i64, few_rows: float) -> None:
        cells, factors = self._cells or self._rows, self._rows.factors
        if self._cells is None and factors.has_split_variable():
            if factors.formula.loop.to_list().count(NO_LOOP) < factors.formula.atom_count():
                return
            cells = _Tables(factors.formula, self._builder, self._budget, True)
        self._cells = cells
        if cells is not self._rows:
            self._draw(cells.planner, steps)
        if self._dense is None or self._dense.plan is not cells.planner.best:
            dense = DensePlan(cells.planner.best, few_rows)
            if dense.cost < (HOPELESS if self._dense is None else self._dense.cost):
                self._dense = dense

    def _contract(self, dense: DensePlan) -> i64:
        assert self._cells is not None
        return self._advance(self._cells.elimination(dense.plan, dense), FOREVER)

    def _other_contenders(self) -> list[Contender]:
        if self._planner.settles_maxima():
            return []  # Their circuits would leave the maximum to a search.
        contenders: list[Contender] = [Search(self.formula, self._builder, self._budget)]
        forward = self._planner.forward()
        if forward.is_runnable():
            contenders.append(self._rows.elimination(forward))
        return contenders

    def _advance(self, contender: Contender, steps: i64) -> i64:
        self.winner = contender.name()
        return contender.advance(steps)
