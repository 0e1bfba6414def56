"""The planner as the machine sees it: a plan for each predicate and mode that it asks about."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from plp.grounding.clauses.code import NOWHERE
from plp.grounding.clauses.database import Database
from plp.grounding.clauses.plans import Auxiliary, Fidelity, Mode, QueryPlan
from plp.grounding.planner.catalogue import Catalogue
from plp.grounding.planner.costs import Costs
from plp.grounding.planner.drafts import Draft, Tools
from plp.grounding.planner.fusion import Fusion
from plp.grounding.planner.joins import ordered
from plp.grounding.planner.modes import Modes
from plp.grounding.planner.normal import Opaque
from plp.grounding.planner.offsets import with_offset
from plp.grounding.planner.record import Record
from plp.grounding.planner.rules import Rule, clause_of, is_test, key, leaves, names, parts
from plp.grounding.planner.subsumption import by_lookup
from plp.grounding.planner.turning import Turning, copies_answers, has_many_answers
from plp.grounding.storage.kinds import FREE, UNKNOWN
from plp.limits import Budget
from plp.syntax.shapes import Indicator
from plp.terms import Value, compound

T = TypeVar("T")

_MOST_DEFINITIONS = 2000
_LOOKUPS = ["lookups in a more general call"]


class _Planned(NamedTuple):
    """A plan, if there is one, and the rewrites that have made it."""

    plan: QueryPlan | None
    gains: list[str]


class QueryPlanner:
    """Plans the calls of one question. `clauses/plans.py` says what each method is for."""

    def __init__(
        self, database: Database, budget: Budget, fidelity: Fidelity, has_weight_function: bool
    ) -> None:
        self._catalogue = catalogue = Catalogue(database, budget, has_weight_function)
        self._modes = modes = Modes(catalogue)
        self._tools = Tools(Costs(modes, ordered), Fusion(modes), Record(catalogue), fidelity)
        self._plans: dict[tuple[Indicator, Mode], _Planned] = {}
        self._used: set[QueryPlan] = set()
        self._turned_back: set[Indicator] = set()
        self._is_sound = True

    def may_gain(self, indicator: Indicator) -> bool:
        def is_promising() -> bool:
            rules = self._catalogue.rules(indicator) or []
            if not rules:
                self._tools.record.effect(self._catalogue.effect_position(indicator))
            return any(map(_has_open_calls, rules)) and self._modes.is_relational(indicator)

        return bool(self._attempt(is_promising))

    def plan(self, indicator: Indicator, mode: Mode) -> QueryPlan | None:
        plan, gains = self._planned(indicator, mode)
        if plan is not None and plan not in self._used:
            self._used.add(plan)
            rules = self._catalogue.definitions[plan.name, len(mode)].rules
            self._tools.record.plan(indicator[0], mode, rules, gains)
        return plan

    def turn_back(self, indicator: Indicator, mode: Mode) -> None:
        self._turned_back.add(indicator)
        del self._plans[indicator, mode]
        self._tools.record.turned_back(indicator[0], mode)

    def forgo(self, indicator: Indicator, mode: Mode, position: int) -> None:
        is_own = indicator in self._catalogue.definitions
        if position != NOWHERE and not is_own and self.may_gain(indicator):
            plan, gains = self._planned(indicator, mode)
            if plan is not None:
                self._tools.record.seen_order(indicator, gains, position)

    def abandon(self, cause: str, position: int) -> None:
        if self._used:
            self._tools.record.abandoned(cause, position)

    def generalises(
        self, indicator: Indicator, mode: Mode, varieties: list[int], count: int
    ) -> bool:
        if self._planned(indicator, mode).gains is _LOOKUPS:
            return False
        rule = self._attempt(
            lambda: by_lookup(indicator, mode, varieties, count, self._tools.costs)
        )
        if rule is not None:
            plan = QueryPlan(self._final(indicator, [rule]), None)
            self._plans[indicator, mode] = _Planned(plan, _LOOKUPS)
        return rule is not None

    def question(self, goal: Value, variables: list[Value]) -> str:
        return self._attempt(lambda: self._question(goal, variables)) or ""

    def auxiliary(self, indicator: Indicator) -> Auxiliary | None:
        definition = self._catalogue.definitions.get(indicator)
        if definition is None:
            return None
        clauses: list[Value] = [*map(clause_of, definition.code or definition.rules)]
        stated = definition.stored.predicate if definition.stored else None
        hidden = stated is not None or self._tools.fidelity == Fidelity.RULES
        return Auxiliary(clauses, stated, definition.tabled, definition.final, hidden)

    def speculates(self) -> bool:
        return self._tools.fusion.speculates

    def invents_proofs(self) -> bool:
        return self._tools.fusion.invents_proofs

    def _attempt(self, work: Callable[[], T]) -> T | None:
        """Work that is cut short may leave a predicate half defined, so none is done after it."""
        if not self._is_sound or len(self._catalogue.definitions) > _MOST_DEFINITIONS:
            return None
        self._is_sound = False
        try:
            result = work()
        except RecursionError:
            return None
        self._is_sound = True
        return result

    def _planned(self, indicator: Indicator, mode: Mode) -> _Planned:
        if (indicator, mode) not in self._plans:
            found = self._attempt(lambda: self._plan(indicator, mode))
            self._plans[indicator, mode] = found or _Planned(None, [])
        return self._plans[indicator, mode]

    def _plan(self, indicator: Indicator, mode: Mode) -> _Planned:
        tools, draft = self._tools, Draft(self._tools, indicator, mode)

        def rules_for(called: Indicator, its_mode: Mode) -> list[Rule]:
            if tools.fidelity == Fidelity.RULES and called not in self._catalogue.definitions:
                return []
            if called in self._turned_back:
                return []
            if (called, its_mode) == (indicator, mode):
                return with_offset(draft.rules, mode, self._modes)
            return Draft(tools, called, its_mode, recurs_last=called != indicator).rules

        is_worthwhile = has_many_answers(indicator, mode, tools.costs)
        is_worthwhile = is_worthwhile and indicator not in self._turned_back
        turned = Turning(tools.costs, rules_for).turned(indicator, mode) if is_worthwhile else None
        if turned is None:
            for rule in draft.rules if is_worthwhile else []:
                if copies_answers(rule, mode, self._modes):
                    tools.record.unturned(rule)
            rules = [draft.finished(rule, mode) for rule in draft.rules]
            plan = QueryPlan(self._final(indicator, rules), None) if draft.gains and rules else None
            return _Planned(plan, draft.gains)
        contexts = turned.contexts
        contexts.code = [draft.finished(rule, turned.mode) for rule in contexts.rules]
        exits = self._final(indicator, [draft.finished(rule, mode) for rule in turned.rules])
        plan = QueryPlan(exits, key(contexts.rules[0].head))
        return _Planned(plan, [*draft.gains, "turned recursion"])

    def _question(self, goal: Value, variables: list[Value]) -> str:
        catalogue = self._catalogue
        try:
            body = catalogue.question(goal)
        except Opaque:
            return ""
        if len(body) == 1 and names(body) <= names(variables) and not parts(body[0]):
            if catalogue.gathered(body[0]) is None and key(body[0]) not in catalogue.specialised:
                return ""
        rule = Rule(compound("goal", tuple(variables)), body)
        indicator, mode = (
            (catalogue.named("goal", [rule]), len(variables)),
            (FREE,) * len(variables),
        )
        if not self._modes.is_relational(indicator):
            return ""
        if UNKNOWN in self._modes.summary(indicator, mode).kinds:
            return ""
        planned = self._plans[indicator, mode] = self._plan(indicator, mode)
        return indicator[0] if planned.plan else ""

    def _final(self, indicator: Indicator, rules: list[Rule]) -> str:
        return self._catalogue.named(indicator[0], rules, final=True)


def _has_open_calls(rule: Rule) -> bool:
    """Whether it has a call with variables, without which no rewrite applies."""
    calls = [goal for goal in leaves(rule.body) if not is_test(goal) and goal.name != "$choose"]
    return bool(names(calls))
