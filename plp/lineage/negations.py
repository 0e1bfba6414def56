"""Drop the negations that the rest of their bodies implies.

A first solution among the values of a variable is `c, \\+ (a ; b)`, which is just `c`. Left as it
is, each such disjunction is one more atom beside the variable in every table.
"""

from typing import Final

from mypy_extensions import i64

from plp.arrays import Ints
from plp.limits import Budget
from plp.lineage.edits import RuleEdits
from plp.lineage.exclusion import MOST_LITERALS, Exclusion
from plp.lineage.formula import ALONE, LogicFormula
from plp.lineage.literals import index_of, is_negated, is_outcome, negate

_MOST_CASES: Final = 1024  # Of one negated atom. Passing it only leaves the negation.


def without_implied_negations(formula: LogicFormula, budget: Budget) -> LogicFormula:
    """The formula has its variables. It is changed in place, if anything is dropped."""
    rules, edits = formula.rules, RuleEdits(formula)
    exclusion, pending = Exclusion(formula, formula.leaders()), Ints()
    for rule in range(rules.count()):
        if not 1 < rules.length(rule) <= MOST_LITERALS:
            continue
        for index in range(rules.start(rule), rules.end(rule)):
            literal = rules.literals[index]
            if is_negated(literal):
                pending.clear()
                pending.push(negate(literal))
                if _are_ruled_out(pending, rule, formula, exclusion, budget):
                    body = edits.bodies.get(rule) or rules.body(rule)
                    edits.bodies[rule] = [each for each in body if each != literal]
    if edits.bodies:
        _release_renamings(formula, edits)
    return edits.applied(budget)


def _are_ruled_out(
    pending: Ints, rule: i64, formula: LogicFormula, exclusion: Exclusion, budget: Budget
) -> bool:
    """Whether the rule's positive literals contradict each pending one, or each of its cases."""
    rules, by_head = formula.rules, formula.by_head
    for _ in range(_MOST_CASES):
        if not pending.size:
            return True
        budget.spend(1)
        literal = pending.pop()
        if exclusion.rules_out(rule, literal):
            continue
        atom = index_of(literal)
        if is_outcome(literal) or is_negated(literal) or formula.on_cycle(atom):
            return False
        if by_head.count(atom) > _MOST_CASES:
            return False
        for case in range(by_head.start(atom), by_head.end(atom)):
            if rules.length(case) == 1:
                pending.push(rules.literals[rules.start(case)])
            elif not _has_ruled_out_literal(case, rule, formula, exclusion):
                return False
    return False


def _has_ruled_out_literal(
    case: i64, rule: i64, formula: LogicFormula, exclusion: Exclusion
) -> bool:
    start, end = formula.rules.start(case), formula.rules.end(case)
    for index in range(max(start, end - MOST_LITERALS), end):
        if exclusion.rules_out(rule, formula.rules.literals[index]):
            return True
    return False


def _release_renamings(formula: LogicFormula, edits: RuleEdits) -> None:
    """Take out of their variables the auxiliary atoms that only rename a literal, so they go."""
    for atom in range(1, formula.atom_count()):
        if formula.by_head.count(atom) == 1 and formula.is_auxiliary(atom):
            rule = formula.by_head.start(atom)
            if len(edits.bodies.get(rule) or formula.rules.body(rule)) == 1:
                formula.family[atom] = ALONE
