"""Proofs that two rules never fire in the same world: sound and quick, but not complete."""

from typing import Final, final

from mypy_extensions import i64

from plp.arrays import Ints
from plp.lineage.formula import LogicFormula
from plp.lineage.literals import index_of, is_negated, is_outcome, negate, with_sign_of

NO_LITERAL: Final = -1
MOST_LITERALS: Final = 24  # Of a longer body, only so many are compared.
_IMPLICATION_DEPTH: Final = 3
_LONGEST_IMPLIED: Final = 4


@final
class Exclusion:
    """Compares rules by their *sources*: the variables and choices that they read, as vertices. Two
    different positive literals of one source contradict each other.
    """

    def __init__(self, formula: LogicFormula, variable: Ints) -> None:
        self._formula: Final = formula
        self._rules: Final = formula.rules
        self._variable: Final = variable  # For each atom, the first atom of its variable.

    def source(self, literal: i64) -> i64:
        if is_outcome(literal):
            return self._formula.vertex(literal)
        return self._variable[index_of(literal)]

    def value(self, rule: i64, source: i64) -> i64:
        """The positive literal that the rule has for a source."""
        for index in range(self._rules.start(rule), self._rules.end(rule)):
            literal = self._rules.literals[index]
            if not is_negated(literal) and self.source(literal) == source:
                return literal
        return NO_LITERAL

    def between(self, one: i64, other: i64) -> bool:
        """Whether the two rules provably exclude each other."""
        return self._clash(one, other, 0) or self._clash(one, other, _IMPLICATION_DEPTH)

    def rules_out(self, rule: i64, literal: i64) -> bool:
        """Whether one of the rule's positive literals provably contradicts the literal."""
        for index in range(self._rules.start(rule), self._rules.end(rule)):
            own = self._rules.literals[index]
            if not is_negated(own) and self._contradict(own, literal, 1):
                return True
        return False

    def _clash(self, one: i64, other: i64, depth: i64) -> bool:
        rules = self._rules
        my_end, their_end = rules.end(one), rules.end(other)
        for mine in range(max(rules.start(one), my_end - MOST_LITERALS), my_end):
            for theirs in range(max(rules.start(other), their_end - MOST_LITERALS), their_end):
                if self._contradict(rules.literals[mine], rules.literals[theirs], depth):
                    return True
        return False

    def _contradict(self, one: i64, other: i64, depth: i64) -> bool:
        if one == negate(other):
            return True
        if one == other:
            return False
        if not is_negated(one | other) and self.source(one) == self.source(other):
            return True
        return depth > 0 and (
            self._implied_contradict(one, other, depth - 1)
            or self._implied_contradict(other, one, depth - 1)
        )

    def _implied_contradict(self, literal: i64, other: i64, depth: i64) -> bool:
        """Whether something the literal implies through its only rule contradicts the other."""
        formula, rules = self._formula, self._rules
        atom = index_of(literal)
        if is_outcome(literal) or formula.by_head.count(atom) != 1 or formula.on_cycle(atom):
            return False
        rule = formula.by_head.start(atom)
        if rules.length(rule) > (1 if is_negated(literal) else _LONGEST_IMPLIED):
            return False
        for index in range(rules.start(rule), rules.end(rule)):
            if self._contradict(with_sign_of(literal, rules.literals[index]), other, depth):
                return True
        return False
