"""A schedule as a straight line of conditional steps on a state, which is a set of bits.

A live atom has a bit that says whether a rule has proved it. A live choice has one that says that
it is drawn, and one for each outcome. A choice is drawn only in the states where a rule needs it,
and a rule is skipped in the states where its head makes no difference.
"""

from typing import Final, final

from mypy_extensions import i64

from plp.arrays import CsrRows, Ints
from plp.compiler.causal.schedule import Mentions
from plp.limits import Budget
from plp.lineage.formula import LogicFormula
from plp.lineage.literals import index_of, is_negated, is_outcome, subject_of

PROVE: Final = 0  # Set the bits of `effects[0]`.
DRAW: Final = 1  # Branch on the choice `subject`, and set `effects[i]` for its outcome i.
REPORT: Final = 2  # Give the root `subject` its verdict, which is whether the condition holds.
_MOST_GUARDS: Final = 16
_NEVER: Final = 1  # The value of a condition whose mask is 0, and that no state meets.


@final
class RuleStep:
    """It applies if `state & mask == value`. Either way, only the bits of `keep` outlive it."""

    def __init__(self, kind: i64, subject: i64, mask: int, value: int, effects: list[int]) -> None:
        self.kind: Final = kind
        self.subject: Final = subject
        self.mask: Final = mask
        self.value: Final = value
        self.effects: Final = effects
        self.keep = -1  # Every bit.


@final
class StepWriter:
    """Writes the `steps`. The roots on an `optional` choice get no verdicts."""

    def __init__(self, mentions: Mentions, order: Ints, optional: set[int], budget: Budget) -> None:
        self.steps: Final[list[RuleStep]] = []
        self._formula: Final = mentions.formula
        self._optional: Final = optional
        formula, roots = mentions.formula, mentions.formula.roots
        rooted = Ints()
        for root in range(roots.count()):
            rooted.push(formula.vertex(roots.literal[root]))
        self._roots: Final = CsrRows(formula.vertex_count(), rooted)
        self._own_bit: Final = [0] * formula.vertex_count()  # Proved, or drawn.
        self._bit: Final = [0] * formula.subject_count()
        self._all_bits: Final = [0] * formula.vertex_count()
        self._taken = 0
        self._undefined: Final = Ints(formula.atom_count())
        for rule in range(formula.rules.count()):
            self._undefined[formula.rules.head[rule]] += 1
        guards, mentioned = _guards(formula, self._roots, budget), Ints(formula.vertex_count())
        for rule in order.to_list():
            budget.spend(64)
            vertices = mentions.vertices
            for index in range(vertices.start(rule), vertices.end(rule)):
                if not mentioned[vertices[index]]:
                    self._open(vertices[index])
                mentioned[vertices[index]] += 1
            self._write_rule(rule, guards[formula.rules.head[rule]])
            for index in range(vertices.start(rule), vertices.end(rule)):
                if mentioned[vertices[index]] == mentions.rules.count(vertices[index]):
                    self._close(vertices[index])
        for vertex in dict.fromkeys(rooted.to_list()):
            if not mentioned[vertex]:  # A choice that no rule reads.
                self._open(vertex)

    def _open(self, vertex: i64) -> None:
        formula = self._formula
        own = self._own_bit[vertex] = self._take_bit(vertex)
        choice = vertex - formula.atom_count()
        if choice < 0:
            self._bit[2 * vertex] = own
            return
        for outcome in range(formula.first_outcome(choice), formula.end_outcome(choice)):
            self._bit[2 * outcome + 1] = self._take_bit(vertex)
        if self._roots.count(vertex) and choice not in self._optional:
            self._draw(choice, 0, 0)
            self._report(vertex)

    def _take_bit(self, vertex: i64) -> int:
        bit = ~self._taken & (self._taken + 1)
        self._taken |= bit
        self._all_bits[vertex] |= bit
        return bit

    def _close(self, vertex: i64) -> None:
        self._taken &= ~self._all_bits[vertex]
        self.steps[-1].keep &= ~self._all_bits[vertex]

    def _write_rule(self, rule: i64, guard: set[int]) -> None:
        formula, head = self._formula, self._formula.rules.head[rule]
        known = [each for each in guard if not self._undefined[index_of(each)]]
        body = sorted(formula.rules.body(rule), key=self._urgency)
        mask, value = self._own_bit[head], 0
        for literal in known + body:
            if is_outcome(literal):
                self._draw(formula.choice_of[index_of(literal)], mask, value)
            bit = self._bit[subject_of(literal)]
            wanted = 0 if is_negated(literal) else bit
            if mask & bit and value & bit != wanted:
                mask, value = 0, _NEVER
                break
            mask, value = mask | bit, value | wanted
        self.steps.append(RuleStep(PROVE, head, mask, value, [self._own_bit[head]]))
        self._undefined[head] -= 1
        if not self._undefined[head]:
            self._report(head)

    def _urgency(self, literal: int) -> int:
        """Atoms are tested first, and what is maximised over is settled before chance is."""
        if not is_outcome(literal):
            return 0
        return 1 if self._formula.choice_of[index_of(literal)] in self._optional else 2

    def _draw(self, choice: i64, mask: int, value: int) -> None:
        formula = self._formula
        drawn = self._own_bit[formula.atom_count() + choice]
        outcomes = range(int(formula.first_outcome(choice)), int(formula.end_outcome(choice)))
        effects = [drawn | self._bit[2 * outcome + 1] for outcome in outcomes]
        self.steps.append(RuleStep(DRAW, choice, mask | drawn, value, effects))

    def _report(self, vertex: i64) -> None:
        for position in range(self._roots.start(vertex), self._roots.end(vertex)):
            literal = self._formula.roots.literal[self._roots[position]]
            bit = self._bit[subject_of(literal)]
            value = 0 if is_negated(literal) else bit
            self.steps.append(RuleStep(REPORT, self._roots[position], bit, value, []))


def _guards(formula: LogicFormula, roots: CsrRows, budget: Budget) -> list[set[int]]:
    """For each atom, a few literals of atoms without which it makes no difference to any root."""
    rules = formula.rules
    guards: list[set[int]] = [set()] * formula.atom_count()
    is_read = Ints(formula.atom_count())
    for rule in range(rules.count() - 1, -1, -1):
        atoms = [literal for literal in rules.body(rule) if not is_outcome(literal)]
        beside = set([*atoms, *guards[rules.head[rule]]][:_MOST_GUARDS])
        budget.spend(_MOST_GUARDS * len(atoms))
        for literal in atoms:
            atom = index_of(literal)
            if not roots.count(atom):
                guards[atom] = guards[atom] & beside if is_read[atom] else beside
            is_read[atom] = 1
    return guards
