"""The race between the engines, which picks one for a connected formula.

The race runs in rounds, each with a step budget half as large again as the last, and the first
contender to finish wins. Steps are counted, not timed, so runs repeat. A round spends a little on
better plans, resumes elimination along the best one, and then resumes its two rivals: search, and
forward chaining or, on cycles and on plain clauses, forward elimination. Elimination *leads* if its
estimate is within reach and the formula does not suit search. It then gets the whole budget, while
the rivals get a fraction of it, and stop once they have cost a twentieth of the estimate. Otherwise
search gets the whole budget, or chaining does if its states are sparse, and elimination gets an
eighth, because its estimate can be far too high, on cycles and under hidden determinism. An
elimination that costs little more than its planning gets sixteen budgets at once. Contraction
cannot pause, but its cost is known: where that is below elimination's estimate, it runs as soon as
the others would pass a quarter of it.
"""

from typing import Final, final

from mypy_extensions import i64

from plp.arrays import ints_below
from plp.circuit.builder import Builder
from plp.compiler.chaining.engine import Chaining
from plp.compiler.chaining.schedule import scheduled_steps
from plp.compiler.contender import FOREVER, UNFINISHED, Contender
from plp.compiler.elimination.engine import Elimination
from plp.compiler.elimination.plan import INFEASIBLE
from plp.compiler.elimination.portfolio import PlanPortfolio
from plp.compiler.search.engine import Search
from plp.errors import LimitError
from plp.limits import Budget
from plp.lineage.formula import LogicFormula
from plp.lineage.literals import TRUE, index_of, is_outcome

FORWARD: Final = "forward elimination"
CHAINING: Final = "forward chaining"

_FIRST_PLANS: Final = 3
_MOST_FORCED_PLANS: Final = 500  # With no race to stop it, a false estimate would pay for too many.
_IN_REACH: Final = 2e9  # Products.
_GROWTH: Final = 1.5
# Multiples of the set-up, which is the cost of reading the formula and making one plan.
_FIRST_ROUND: Final = 4
_CHEAP: Final = 8.0
# Shares of a round's step budget, where a contender does not get exactly all of it.
_PLANNING: Final = 1 / 4
_PLANNING_IF_SEARCH_SUITS: Final = 1 / 16
_CHEAP_ELIMINATION: Final = 16.0
_TRAILING_ELIMINATION: Final = 1 / 8
_TRAILING_SEARCH: Final = 1 / 4
# One rival's share of what the other gets.
_SECOND_RIVAL: Final = 1 / 2
_SECOND_RIVAL_IF_SEARCH_SUITS: Final = 1 / 8
_SEARCH_IF_SPARSE: Final = 1 / 6
# Steps in all, for each product of an estimate.
_SPECULATION: Final = 1 / 20
_BEFORE_CONTRACTING: Final = 1 / 4
# A formula suits search if it has fewer choices or atoms than these multiples of its width.
_DENSE: Final = 3
_DENSE_ON_CYCLES: Final = 2
_STATES_PER_ATOM: Final = 4.0  # How search's residuals multiply on a dense cycle, as in `clique`.


@final
class Race:
    """Plans the elimination of a formula as it is made, and compiles the formula when it is run."""

    def __init__(self, formula: LogicFormula, builder: Builder, budget: Budget) -> None:
        self.formula: Final = formula
        self.plans: Final = PlanPortfolio(formula, builder, budget)
        self.turns: Final[dict[str, int]] = {}  # By contender, since it was started.
        self.winner = ""
        self._chaining: Chaining | None = None
        self._builder: Final = builder
        self._budget: Final = budget
        self._planner: Final = self.plans.planner
        self._setup: i64 = self._planner.steps_per_plan + formula.size()
        self.first_step_budget: i64 = _FIRST_ROUND * self._setup
        self.plans.improve(_FIRST_PLANS * self._planner.steps_per_plan)

    def estimate(self) -> float:
        return self.plans.estimate()

    def width(self) -> i64:
        return self._planner.best.width

    def engine(self) -> str:
        """The winner's engine, as the user knows it."""
        return "elimination" if self.winner == FORWARD else self.winner

    def is_cheap(self) -> bool:
        """Whether elimination costs little more than it took to get this far."""
        return self.estimate() < _CHEAP * float(self._setup)

    def describe(self) -> str:
        formula = self.formula
        atoms = [each for each in formula.roots.literal.to_list() if not is_outcome(each)]
        top = index_of(max(atoms, default=TRUE))
        while top and not formula.name(top):
            top -= 1
        name = formula.name(top) or "the query"
        return (
            f"the wide part below {name}, with {formula.atom_count() - 1:,} atoms and "
            f"{formula.choice_count():,} choices"
            + (f", of width {self.width()}" if self._planner.best.is_runnable() else "")
        )

    def run(self, engine: str) -> i64:
        """Compile the formula, by a race if the engine is "auto", and return the root node."""
        self._budget.watch.subject = self.describe
        plans, planner = self.plans, self._planner
        if engine == "auto":
            return self._race()
        if engine == "contraction" and self._builder.dense:
            plans.improve_densely(_FIRST_PLANS * planner.steps_per_plan, 0.0)
            if plans.dense_cost() < INFEASIBLE:
                return self._turn("contraction", plans.contraction(), FOREVER)
        if self.estimate() < _IN_REACH:
            plans.improve(_MOST_FORCED_PLANS * planner.steps_per_plan)
            plans.anneal(FOREVER)
        plan = planner.best if planner.best.is_runnable() else planner.forward()
        if not plan.is_runnable():
            raise LimitError(f"elimination cannot run: {self.describe()}")
        return self._turn("elimination", Elimination(planner.cases, plan), FOREVER)

    def _race(self) -> i64:
        plans, started, step_budget = self.plans, self._budget.spent, self.first_step_budget
        assert step_budget >= 2, "a smaller one would never grow"
        elimination: Elimination | None = None
        rivals: dict[str, Contender] = {}
        speculated: i64 = 0
        while True:
            if plans.dense_cost() < min(plans.sparse_cost(), INFEASIBLE):
                after_this_round = float(self._budget.spent - started + step_budget)
                if after_this_round > _BEFORE_CONTRACTING * plans.dense_cost():
                    return self._turn("contraction", plans.contraction(), FOREVER)
            planning = _PLANNING_IF_SEARCH_SUITS if self._suits_search() else _PLANNING
            plans.improve(_share(step_budget, planning))
            if plans.is_worth_a_start(elimination):
                elimination = Elimination(self._planner.cases, self._planner.best)
                plans.spent = 0
                self.turns["elimination"] = 0
            leads = self.estimate() < _IN_REACH and not self._suits_search()
            if elimination is not None:
                share = 1.0 if leads else _TRAILING_ELIMINATION
                steps = _share(step_budget, _CHEAP_ELIMINATION if self.is_cheap() else share)
                node = self._turn("elimination", elimination, steps)
                if node != UNFINISHED:
                    return node
                plans.spent += steps
            if not leads or float(speculated) < _SPECULATION * self.estimate():
                rivals = rivals or self._rivals()
                steps = _share(step_budget, _TRAILING_SEARCH if leads else 1.0)
                speculated += steps
                for name, rival in rivals.items():
                    node = self._turn(name, rival, _share(steps, self._rival_share(name)))
                    if node != UNFINISHED:
                        return node
            step_budget = _share(step_budget, _GROWTH)
            plans.anneal(_share(step_budget, planning))

    def _suits_search(self) -> bool:
        """Whether search should beat elimination: trying every world costs less than the estimate,
        or the formula is not much larger than its width, and is all clauses or has cycles. If no
        link runs one way, the estimate can be trusted, and must exceed the cost of the residuals.
        """
        formula, width = self.formula, self.width()
        if formula.world_count() * float(formula.size()) < self.estimate() < _IN_REACH:
            return True
        if formula.choice_count() < _DENSE * width:
            if all(formula.is_constraint(root) for root in range(formula.roots.count())):
                return True
        on_cycles = formula.cyclic_atom_count()
        if not 0 < on_cycles < _DENSE_ON_CYCLES * width or formula.atom_count() >= _DENSE * width:
            return False
        if self.estimate() >= _IN_REACH or self._planner.cases.factors.has_one_way_link():
            return True
        residuals: float = _STATES_PER_ATOM ** float(min(on_cycles, i64(64)))
        return residuals * float(formula.size()) < self.estimate()

    def _rival_share(self, name: str) -> float:
        if self._suits_search():
            return 1.0 if name == "search" else _SECOND_RIVAL_IF_SEARCH_SUITS
        if self._chaining is not None and self._chaining.is_sparse():
            return _SEARCH_IF_SPARSE if name == "search" else 1.0
        return 1.0 if name == "search" else _SECOND_RIVAL

    def _rivals(self) -> dict[str, Contender]:
        if self._planner.maximises_exactly():
            return {}  # Their circuits would leave the maximum to a search.
        rivals: dict[str, Contender] = {"search": Search(self.formula, self._builder, self._budget)}
        only_choices = all(map(is_outcome, self.formula.rules.literals.to_list()))
        if not only_choices and not self.formula.cyclic_atom_count():
            shaped = self._planner.cases.factors.formula
            steps = scheduled_steps(shaped, ints_below(shaped.rules.count()), self._budget)
            rivals[CHAINING] = self._chaining = Chaining(shaped, steps, self._builder, self._budget)
        elif (forward := self._planner.forward()).is_runnable():
            rivals[FORWARD] = Elimination(self._planner.cases, forward)
        return rivals

    def _turn(self, name: str, contender: Contender, steps: i64) -> i64:
        self.winner = name
        self.turns[name] = self.turns.get(name, 0) + 1
        return contender.advance(steps)


def _share(steps: i64, share: float) -> i64:
    return i64(float(steps) * share)
