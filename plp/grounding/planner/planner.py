"""The planner as the machine sees it: a plan for each predicate and mode that it asks about."""

from functools import cache
from operator import eq

from plp.grounding.clauses.code import NOWHERE
from plp.grounding.clauses.database import Database
from plp.grounding.clauses.plans import Auxiliary, Fidelity, Mode, Plan
from plp.grounding.planner.catalogue import Catalogue
from plp.grounding.planner.costs import Costs
from plp.grounding.planner.drafts import Draft, Tools
from plp.grounding.planner.fusion import Fusion
from plp.grounding.planner.joins import ordered
from plp.grounding.planner.modes import Modes
from plp.grounding.planner.normal import Opaque
from plp.grounding.planner.projection import more_general
from plp.grounding.planner.record import Record
from plp.grounding.planner.rules import Rule, clause_of, fresh, is_test, key, leaves, names, parts
from plp.grounding.planner.turning import Turning, copies_answers
from plp.grounding.storage.kinds import FREE, UNKNOWN
from plp.limits import Budget
from plp.syntax.shapes import Indicator
from plp.terms import Value, compound

_MOST_DEFINITIONS = 2000


class Planner:
    """Plans the calls of one question. `clauses/plans.py` says what each method is for."""

    def __init__(
        self, database: Database, budget: Budget, fidelity: Fidelity, has_weight_function: bool
    ) -> None:
        self._catalogue = catalogue = Catalogue(database, budget, has_weight_function)
        self._modes = modes = Modes(catalogue)
        self._tools = Tools(Costs(modes, ordered), Fusion(modes), Record(catalogue), fidelity)
        self._planned = cache(self._plan)
        self._shown: set[Plan] = set()

    def may_gain(self, indicator: Indicator) -> bool:
        catalogue = self._catalogue
        rules = catalogue.rules(indicator) if len(catalogue.definitions) < _MOST_DEFINITIONS else []
        try:
            return any(map(_has_open_calls, rules or [])) and self._modes.is_relational(indicator)
        except RecursionError:
            return False

    def plan(self, indicator: Indicator, mode: Mode) -> Plan | None:
        plan, gains = self._planned(indicator, mode)
        if plan is not None and plan not in self._shown:
            self._shown.add(plan)
            rules = self._catalogue.definitions[plan.turned or plan.plain, len(mode)].rules
            self._tools.record.plan(indicator[0], mode, rules, gains)
        return plan

    def forgo(self, indicator: Indicator, mode: Mode, position: int) -> None:
        is_own = indicator in self._catalogue.definitions
        if position != NOWHERE and not is_own and self.may_gain(indicator):
            plan, gains = self._planned(indicator, mode)
            if plan is not None:
                self._tools.record.seen_order(indicator, gains, position)

    def abandon(self, cause: str, position: int) -> None:
        if self._shown:
            self._tools.record.abandoned(cause, position)

    def output_among(
        self, indicator: Indicator, mode: Mode, varieties: list[int], count: int
    ) -> int:
        goal = compound(indicator[0], tuple(fresh() for _ in mode))
        sizes = {str(arg): float(size) for arg, size in zip(goal.args, varieties, strict=True)}
        walk = self._tools.costs.start(goal, mode)._replace(sizes=sizes, rows=float(count))
        general = more_general(goal, walk) if self.may_gain(indicator) else None
        return -1 if general is None else [*map(eq, general.args, goal.args)].index(False)

    def question(self, goal: Value, variables: list[Value]) -> str:
        catalogue = self._catalogue
        try:
            body = catalogue.question(goal)
        except Opaque:
            return ""
        if len(body) == 1 and names(body) <= names(variables) and not parts(body[0]):
            if catalogue.gathered(body[0]) is None and key(body[0]) not in catalogue.specialised:
                return ""
        name = catalogue.named("goal", [Rule(compound("goal", tuple(variables)), body)])
        indicator, mode = (name, len(variables)), (FREE,) * len(variables)
        if not self.may_gain(indicator) or UNKNOWN in self._modes.summary(indicator, mode).kinds:
            return ""
        return name if self._planned(indicator, mode)[0] else ""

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

    def _plan(self, indicator: Indicator, mode: Mode) -> tuple[Plan | None, list[str]]:
        try:
            draft = Draft(self._tools, indicator, mode)
            rules = [draft.finished(rule, mode) for rule in draft.rules]
            plain = self._final(indicator, rules) if draft.gains and rules else ""
            return self._turned(indicator, mode, draft, plain), draft.gains
        except RecursionError:
            return None, []

    def _turned(self, indicator: Indicator, mode: Mode, draft: Draft, plain: str) -> Plan | None:
        catalogue, tools = self._catalogue, self._tools

        def rules_for(called: Indicator, its_mode: Mode) -> list[Rule]:
            if tools.fidelity == Fidelity.RULES and called not in catalogue.definitions:
                return []
            if (called, its_mode) == (indicator, mode):
                return draft.rules
            return Draft(tools, called, its_mode, recurs_last=called != indicator).rules

        turned = Turning(self._modes, rules_for).turned(indicator, mode)
        if turned is None:
            for rule in filter(lambda each: copies_answers(each, mode, self._modes), draft.rules):
                tools.record.unturned(rule)
            return Plan(plain, "", ()) if plain else None
        draft.gains.append("turned recursion")
        seed = tuple(kind for kind in mode if kind != FREE)
        for context in turned.contexts:
            definition, own = (
                catalogue.definitions[context],
                seed + (FREE,) * (context[1] - len(seed)),
            )
            definition.code = [draft.finished(rule, own) for rule in definition.rules]
        exits = [draft.finished(rule, mode) for rule in turned.rules]
        return Plan(plain, self._final(indicator, exits), tuple(turned.contexts))

    def _final(self, indicator: Indicator, rules: list[Rule]) -> str:
        return self._catalogue.named(indicator[0], rules, final=True)


def _has_open_calls(rule: Rule) -> bool:
    """Whether it has a call with variables, without which no rewrite applies."""
    calls = [goal for goal in leaves(rule.body) if not is_test(goal) and goal.name != "$choose"]
    return bool(names(calls))
