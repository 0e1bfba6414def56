"""Compile each independent part of a simplified formula with the engine that fits it."""

from typing import Final, final

from mypy_extensions import i64

from plp.arrays import Ints
from plp.circuit.builder import Builder, Sums
from plp.compiler.disjoint import disjoint_sums
from plp.compiler.groups import WORTH_SPLITTING, Group, Grouper, is_tiny, queries_of
from plp.compiler.race import CHAINING, Race
from plp.compiler.search.engine import searched
from plp.limits import Budget
from plp.lineage.formula import REQUIRED, LogicFormula, Roots
from plp.lineage.literals import FALSE, TRUE, index_of, is_negated, is_outcome

_PRODUCTS_PER_LITERAL: Final = 4.0  # What deciding one choice costs in a disjoint sum.


@final
class PartCompiler:
    """Compiles all the roots of a formula as it is made. `finished` has their groups."""

    def __init__(
        self, formula: LogicFormula, builder: Builder, budget: Budget, engine: str
    ) -> None:
        self.finished: list[Group] = []
        self._formula: Final = formula
        self._builder: Final = builder
        self._budget: Final = budget
        self._engine = engine
        self._grouper: Final = Grouper(formula, builder, budget)
        roots = formula.roots
        for index in range(roots.count()):
            literal = roots.literal[index]
            if literal == TRUE or literal == FALSE:
                is_primary = roots.tag[index] == REQUIRED or builder.smooth
                group = Group(roots.select([index]), is_primary)
                group.root_node = builder.verdict(roots.tag[index], literal == TRUE)
                self.finished.append(group)
        waiting = self._grouper.parts(roots.varying(), primary=True)
        while waiting:
            waiting += self._compile(waiting.pop())

    def _compile(self, group: Group) -> list[Group]:
        """Finish a group, or return those that replace it."""
        race = group.race
        formula = race.formula if race else self._grouper.formula_for(group)
        if self._engine == "auto" and group.try_disjoint_sums(formula, self._builder, self._budget):
            self.finished.append(group)
            return []
        if self._engine == "search" or (self._engine == "auto" and is_tiny(formula)):
            group.root_node = searched(formula, self._builder, self._budget)
        else:
            race = race or Race(formula, self._builder, self._budget)
            if self._finish_by_cases(group, race):
                return []
            smaller = self._grouper.split(group, race)
            if smaller:
                return smaller
            group.root_node = race.run(self._engine)
            width = i64(0) if race.engine() in ("search", CHAINING) else race.width()
            self._budget.watch.stage.count_parts(race.engine(), 1, width)
        if formula.roots.tag[0] != group.roots.tag[0]:
            group.direct = Ints(1, group.root_node)
        if self._builder.smooth:
            group.choices = formula.choice_origins()
        group.race = None
        self.finished.append(group)
        return []

    def _finish_by_cases(self, group: Group, race: Race) -> bool:
        """Where the evidence is a disjoint sum and the queries are outcomes, as in asking which
        rule of a grammar made a sentence, decide each queried choice in turn.
        """
        roots, formula, builder = group.roots, self._formula, self._builder
        if builder.smooth:
            return False
        by_choice: dict[int, Roots] = {}
        for query in queries_of(roots):
            if not is_outcome(roots.literal[query]):
                return False
            choice = formula.choice_of[index_of(roots.literal[query])]
            by_choice.setdefault(choice, Roots()).add_from(roots, query)
        cost = _PRODUCTS_PER_LITERAL * float(len(by_choice) * race.formula.size())
        if self._engine != "auto" or race.estimate() < max(cost, WORTH_SPLITTING):
            return False
        evidence = Group(roots.requirements(), group.primary)
        if not by_choice or not evidence.roots.count():
            return False
        observed = self._grouper.formula_for(evidence)
        if not evidence.try_disjoint_sums(observed, builder, self._budget):
            return False
        self.finished.append(evidence)
        for choice, queries in by_choice.items():
            total = Sums(builder, formula.choice_origin(choice), 1)
            for outcome in range(formula.first_outcome(choice), formula.end_outcome(choice)):
                origin = formula.outcome_origin[outcome]
                nodes = disjoint_sums(observed, builder, self._budget, origin)
                assert nodes is not None
                node = nodes[0]
                for index in range(queries.count()):
                    literal = queries.literal[index]
                    holds = (index_of(literal) == outcome) != is_negated(literal)
                    node = builder.product(node, builder.verdict(queries.tag[index], holds))
                total.add(0, builder.outcome(origin), node)
            self.finished.append(Group(queries, primary=False))
            self.finished[-1].root_node = total.node(0)
        return True
