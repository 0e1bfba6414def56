"""Merge the atoms of a cycle that only rename each other.

`friend(X,Y) :- friend(Y,X)` puts two atoms on a cycle where one would do, and on none. Rewriting
sees through such renamings only off cycles.
"""

from mypy_extensions import i64

from plp.arrays import Partition
from plp.limits import Budget
from plp.lineage.components import strongly_connected
from plp.lineage.formula import LogicFormula, Roots
from plp.lineage.literals import atom_literal, index_of, is_outcome, with_sign_of
from plp.lineage.rewrite import rewritten


def with_equivalent_atoms_merged(formula: LogicFormula, budget: Budget) -> LogicFormula:
    """Merge atoms that imply each other by rules of one literal, or have only such a rule."""
    rules, classes = formula.rules, Partition(formula.atom_count())
    implied_by: dict[int, list[int]] = {}
    pairs: list[tuple[int, int]] = []
    for rule in range(rules.count()):
        head, literal = rules.head[rule], rules.literals[rules.start(rule)]
        if rules.length(rule) == 1 and formula.is_recursive(literal, head):
            budget.spend(16)
            implied_by.setdefault(head, []).append(index_of(literal))
            if formula.by_head.count(head) == 1:
                pairs.append((head, index_of(literal)))
    for component in strongly_connected(implied_by, lambda atom: implied_by.get(atom, [])):
        pairs += [(component[0], atom) for atom in component[1:]]
    if not pairs:
        return formula
    for one, other in pairs:
        classes.union(one, other)

    result = formula.without_rules()
    result.roots = Roots()
    for root in range(formula.roots.count()):
        result.roots.add(_image(formula.roots.literal[root], classes), formula.roots.tag[root])
    for rule in range(rules.count()):
        budget.spend(4 * rules.length(rule))
        head = classes.find(rules.head[rule])
        body = [int(_image(literal, classes)) for literal in rules.body(rule)]
        if int(atom_literal(head)) not in body:
            result.rules.add(head, body)
    result.index_rules()
    return rewritten(result, budget)


def _image(literal: i64, classes: Partition) -> i64:
    if is_outcome(literal):
        return literal
    return with_sign_of(literal, atom_literal(classes.find(index_of(literal))))
