"""The steps of simplification that need no compiler, and the split into independent parts."""

from mypy_extensions import i64

from plp.arrays import Ints, Partition
from plp.limits import Budget
from plp.lineage.absorb import without_absorbed_rules
from plp.lineage.cone import Cone
from plp.lineage.equivalent import with_equivalent_atoms_merged
from plp.lineage.evidence import with_evidence_spread
from plp.lineage.formula import LogicFormula, Roots
from plp.lineage.inline import with_single_uses_inlined
from plp.lineage.literals import negate, outcome_literal
from plp.lineage.negations import without_implied_negations
from plp.lineage.rewrite import Assumptions
from plp.lineage.variables import recover_variables


def weight_assumptions(formula: LogicFormula) -> Assumptions:
    """Assume that outcomes of weight 0 are false, and that an only possible outcome is true."""
    assumed = Assumptions(formula)
    weights = formula.lineage.choices.weight
    for choice in range(formula.choice_count()):
        possible: i64 = 0
        last: i64 = 0
        for outcome in range(formula.first_outcome(choice), formula.end_outcome(choice)):
            if weights[formula.outcome_origin[outcome]] > 0.0:
                possible += 1
                last = outcome
            else:
                assumed.assume(negate(outcome_literal(outcome)))
        if possible == 1:
            assumed.assume(outcome_literal(last))
    return assumed


def simplified(formula: LogicFormula, budget: Budget) -> LogicFormula:
    """Simplify a rewritten formula that has no cycle through negation."""
    formula = with_equivalent_atoms_merged(without_absorbed_rules(formula, budget), budget)
    recover_variables(formula, budget)
    formula = without_implied_negations(with_evidence_spread(formula, budget), budget)
    return with_single_uses_inlined(formula, budget)


def independent_parts(formula: LogicFormula, roots: Roots, cone: Cone) -> list[Roots]:
    """The roots in groups that share no atom and no choice. `cone` is only scratch space."""
    rules = formula.rules
    cone.reset_to(roots.literal)
    linked = Partition(cone.vertices.size)
    for position in range(cone.vertices.size):
        atom = cone.vertices[position]
        if atom < formula.atom_count():
            first, end = formula.by_head.start(atom), formula.by_head.end(atom)
            for index in range(rules.start(first), rules.start(end)):
                linked.union(position, cone.position(rules.literals[index]))
    parts: list[Roots] = []
    part_of = Ints(cone.vertices.size, -1)
    for index in range(roots.count()):
        leader = linked.find(cone.position(roots.literal[index]))
        if part_of[leader] < 0:
            part_of[leader] = len(parts)
            parts.append(Roots())
        parts[part_of[leader]].add_from(roots, index)
    return parts
