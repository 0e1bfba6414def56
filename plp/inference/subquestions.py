"""Some of a question's queries, with the evidence that they touch, as a question of their own."""

from collections.abc import Sequence
from functools import cached_property

from plp.arrays import Ints, ints_of
from plp.limits import Budget
from plp.lineage.cone import Cone
from plp.lineage.formula import REQUIRED, LogicFormula, formula_of, lineage_of, requiring
from plp.lineage.graph import Lineage
from plp.lineage.literals import FALSE
from plp.lineage.rewrite import Rewriter
from plp.lineage.simplify import independent_parts, weight_assumptions


def rewritten_question(
    lineage: Lineage, queries: Ints, evidence: Ints, budget: Budget
) -> LogicFormula:
    """The formula whose roots are the queries, and then the evidence."""
    whole, roots = formula_of(lineage), requiring(queries)
    for literal in evidence:
        roots.add(literal, REQUIRED)
    return Rewriter(whole, budget, weight_assumptions(whole)).rewrite(roots)


class Subquestions:
    """Copies out parts of a `rewritten_question`, each at the cost of its own size."""

    def __init__(self, formula: LogicFormula, query_count: int, budget: Budget) -> None:
        self.formula = formula
        literals = formula.roots.literal
        self._evidence = [literals[at] for at in range(query_count, literals.size)]
        self._rewriter = Rewriter(formula, budget)
        self._cone = Cone(formula)
        self._budget = budget

    def below(self, queries: Sequence[int], with_evidence: bool) -> set[int]:
        """The atoms and choices that the queries depend on."""
        literals = self._literals(queries) + (self._evidence if with_evidence else [])
        self._budget.spend(self._cone.reset_to(ints_of(literals)).size)
        return set(self._cone.vertices)

    def of(self, queries: Sequence[int], whole_evidence: bool) -> tuple[Lineage, Ints, Ints]:
        """A lineage, with the literals of the queries and those of the evidence."""
        evidence = self._evidence
        if evidence and not whole_evidence:
            below, parts = self.below(queries, False), self._evidence_parts
            touched = {self._part_of[vertex] for vertex in below & self._part_of.keys()}
            evidence = [literal for at in sorted(touched) for literal in parts[at]]
        part = self._rewriter.rewrite(requiring(ints_of(self._literals(queries) + evidence)))
        roots = part.roots.literal.to_list()
        return lineage_of(part), ints_of(roots[: len(queries)]), ints_of(roots[len(queries) :])

    def _literals(self, queries: Sequence[int]) -> list[int]:
        return [self.formula.roots.literal[query] for query in queries]

    @cached_property
    def _evidence_parts(self) -> list[list[int]]:
        roots = requiring(ints_of([literal for literal in self._evidence if literal > FALSE]))
        parts = independent_parts(self.formula, roots, self._cone)
        return [part.literal.to_list() for part in parts]

    @cached_property
    def _part_of(self) -> dict[int, int]:
        parts = enumerate(self._evidence_parts)
        return {v: at for at, part in parts for v in self._cone.reset_to(ints_of(part)).vertices}
