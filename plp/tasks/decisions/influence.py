"""How the literals of a formula depend on its decisions, as far as the rules show."""

from collections import defaultdict
from itertools import filterfalse
from typing import NamedTuple

from plp.arrays import Ints
from plp.limits import Budget
from plp.lineage.cone import cone_of
from plp.lineage.formula import LogicFormula
from plp.lineage.literals import index_of, is_negated, is_outcome
from plp.lineage.uses import ChoiceUses

NO_DECISION = -1
SEVERAL = -2


class Influence(NamedTuple):
    """What a literal depends on. `decision` is its only one, or NO_DECISION, or SEVERAL.

    A literal is *covered* if no proof of it needs more than one decision, and none needs that a
    decision is not taken. In each world it then holds if any of some decisions is taken.
    """

    decision: int = NO_DECISION
    by_chance: bool = False
    is_covered: bool = True

    def beside(self, other: "Influence", in_one_proof: bool) -> "Influence":
        decisions = {self.decision, other.decision} - {NO_DECISION}
        needs_both = in_one_proof and NO_DECISION not in (self.decision, other.decision)
        return Influence(
            SEVERAL if len(decisions) > 1 else max(decisions, default=NO_DECISION),
            self.by_chance or other.by_chance,
            self.is_covered and other.is_covered and not needs_both,
        )


class Influences:
    """The influence on each literal, as a least fixpoint. `decisions` are choices of a lineage."""

    def __init__(self, formula: LogicFormula, decisions: set[int], budget: Budget) -> None:
        self._formula = formula
        self._decisions = decisions
        self._of_atom = [Influence()] * formula.atom_count()
        rules, readers = formula.rules, defaultdict(list)
        for rule in range(rules.count()):
            for literal in filterfalse(is_outcome, rules.body(rule)):
                readers[index_of(literal)].append(rule)
        pending = dict.fromkeys(reversed(range(rules.count())))
        while pending:
            rule, _ = pending.popitem()
            head, proof = rules.head[rule], Influence()
            for literal in rules.body(rule):
                proof = proof.beside(self.of(literal), in_one_proof=True)
            grown = self._of_atom[head].beside(proof, in_one_proof=False)
            if grown != self._of_atom[head]:
                self._of_atom[head] = grown
                pending.update(dict.fromkeys(readers[head]))
            budget.spend(64 * rules.length(rule))

    def of(self, literal: int) -> Influence:
        formula = self._formula
        if is_outcome(literal):
            choice = formula.choice_origin(formula.choice_of[index_of(literal)])
            is_decision = choice in self._decisions
            influence = Influence(choice) if is_decision else Influence(by_chance=True)
        else:
            influence = self._of_atom[index_of(literal)]
        if is_negated(literal) and influence.decision != NO_DECISION:
            return influence._replace(is_covered=False)
        return influence


def coins_of(formula: LogicFormula, literals: Ints, heads: list[int]) -> list[list[list[int]]]:
    """For each head, and each of its rules that helps to prove the literals, that rule's *coins*:
    the outcomes that it needs, of choices that nothing else uses.
    """
    rules, uses, cone = formula.rules, ChoiceUses(formula), cone_of(formula, literals)
    coins: dict[int, list[list[int]]] = {head: [] for head in heads}

    def is_private(choice: int) -> bool:
        return uses.count[choice] == 1 and not uses.is_root(choice)

    for rule in range(rules.count()):
        if cone.has(rules.head[rule]):
            body = rules.body(rule)
            plain = [index_of(each) for each in body if is_outcome(each) and not is_negated(each)]
            origins = {formula.outcome_origin[each]: formula.choice_of[each] for each in plain}
            for head in origins.keys() & coins.keys():
                own = [at for at, choice in origins.items() if at != head and is_private(choice)]
                coins[head].append(own)
    return [coins[head] for head in heads]
