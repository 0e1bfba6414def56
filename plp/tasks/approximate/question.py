"""A question's lineage, made ready for drawing worlds and for relaxing."""

from functools import cached_property, partial

from plp.arrays import Ints, ints_of
from plp.circuit.scaled import Scaled
from plp.errors import ProgramError
from plp.inference.conflict import Impossible, impossible
from plp.inference.context import Context
from plp.inference.marginals import marginals_if_possible
from plp.limits import Budget
from plp.lineage.cone import Cone
from plp.lineage.formula import ALONE, LogicFormula, Roots, formula_of, requiring
from plp.lineage.graph import Lineage
from plp.lineage.literals import FALSE, TRUE
from plp.lineage.rare import refuse_far_tails
from plp.lineage.rewrite import Rewriter, rewritten
from plp.lineage.simplify import independent_parts, weight_assumptions
from plp.lineage.unroll import Unrolled
from plp.lineage.worlds import Picks, Worlds
from plp.tasks.approximate.relaxation import Relaxation

_STEPS_A_LITERAL = 200
_LEAST_STEPS = 100_000
_TINY = 48
_MOST_NAMED = 6


class Question:
    """A lineage's queries and evidence, which in that order are the roots of `formula`."""

    def __init__(self, lineage: Lineage, queries: Ints, evidence: Ints, context: Context) -> None:
        refuse_far_tails(lineage, "samples and bounds")
        self.lineage = lineage
        self.queries = queries
        self.evidence = evidence
        self.budget = context.budget
        # No memo: counted steps choose the methods, and must not depend on earlier questions.
        self.context = Context.of(context.budget, context.engine)
        self.picks = Picks(lineage.choices.bounds, list(lineage.choices.weight))
        whole = formula_of(lineage)
        whole.family = Ints(whole.atom_count(), ALONE)  # So that atoms that only rename go.
        roots = requiring(ints_of([*queries, *evidence]))
        self.formula = Rewriter(whole, self.budget, weight_assumptions(whole)).rewrite(roots)

    def evaluated(self, budget: Budget) -> list[int]:
        """For each root, a word whose bits say in which of the worlds of `picks` it holds."""
        worlds = self._worlds
        worlds.evaluate(self.picks, budget)
        if self.formula.has_negative_cycle and (undecided := worlds.undefined_atoms()):
            raise self._undefined_error([self.formula.origin[atom] for atom in undecided])
        return worlds.root_values()

    @cached_property
    def _worlds(self) -> Worlds:
        return Worlds(self.formula)

    def _undefined_error(self, atoms: list[int]) -> ProgramError:
        whole = formula_of(self.lineage)
        named = [atom for atom in atoms if whole.name(atom)]
        names = sorted(map(whole.name, named[:_MOST_NAMED]))
        names += ["..."] if len(named) > _MOST_NAMED else []
        rule = whole.by_head[whole.by_head.start((named or atoms)[0])]
        return ProgramError(
            f"a loop through negation is undecided in a drawn world: {', '.join(names)}",
            self.lineage.clause_span(self.lineage.rule_clause[rule]),
            hint="add a condition that breaks the loop in every world",
        )

    @cached_property
    def stratified(self) -> LogicFormula:
        """The formula with each cycle through negation unrolled."""
        if not self.formula.has_negative_cycle:
            return self.formula
        return rewritten(Unrolled(self.formula, self.budget).formula, self.budget)

    @cached_property
    def evidence_parts(self) -> list[tuple[list[int], bool]]:
        """The independent parts of the evidence in `stratified`, and whether each compiles fast."""
        formula = self.stratified
        observed = [each for each in self._observed(formula) if each != TRUE]
        rewriter = Rewriter(formula, self.budget)
        parts = independent_parts(formula, requiring(ints_of(observed)), Cone(formula))
        return [(roots.literal.to_list(), self._is_easy(rewriter, roots)) for roots in parts]

    def refuse_false_evidence(self) -> None:
        if FALSE in self._observed(self.formula):
            raise self.contradiction()

    def contradiction(self) -> Impossible:
        return impossible(self.lineage, self.evidence, self.context)

    def _observed(self, formula: LogicFormula) -> list[int]:
        return formula.roots.literal.to_list()[self.queries.size :]

    def _is_easy(self, rewriter: Rewriter, roots: Roots) -> bool:
        part = rewriter.rewrite(roots)
        if part.size() <= _TINY:
            return True
        copy = Relaxation(part, Ints(2 * part.subject_count(), 1), part.roots.literal, self.budget)
        weigh = partial(weight, copy, copy.sure)
        return self.context.within(first_step_budget(part), weigh) is not None


def easy_and_hard(parts: list[tuple[list[int], bool]]) -> tuple[list[int], list[int]]:
    """The literals of the `evidence_parts` that compile fast, and those of the others."""
    easy = [literal for part, is_easy in parts if is_easy for literal in part]
    return easy, [literal for part, is_easy in parts if not is_easy for literal in part]


def weight(relaxation: Relaxation, required: list[int], context: Context) -> Scaled:
    """The probability that some literals of a relaxation all hold."""
    if FALSE in required:
        return Scaled()
    found = marginals_if_possible(relaxation.lineage, Ints(), ints_of(required), context)
    return Scaled() if found is None else found.evidence


def first_step_budget(formula: LogicFormula) -> int:
    """Enough steps to compile the formula, if it is narrow."""
    return _LEAST_STEPS + _STEPS_A_LITERAL * formula.size()
