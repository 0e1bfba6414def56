"""Which true atom or picked outcome makes each step worth trying, so that states skip the rest."""

from typing import Final, final

from mypy_extensions import i64

from plp.arrays import CsrRows, Ints
from plp.limits import Budget
from plp.lineage.formula import LogicFormula
from plp.lineage.graph import Rules
from plp.lineage.literals import (
    TRUE,
    atom_literal,
    is_negated,
    is_outcome,
    is_positive_atom,
    outcome_literal,
)


@final
class Triggers:
    """For each atom and outcome, a run of *cursors*: the steps that it triggers, and then the end.

    So one number says both that something holds, and where it matters next.
    """

    def __init__(self, formula: LogicFormula, steps: Rules, budget: Budget) -> None:
        self.end = steps.count()
        self.last_read: Final = Ints(formula.vertex_count())  # A step, by vertex.
        self._formula: Final = formula
        self._steps: Final = steps
        self._met: Final[set[tuple[int, tuple[int, ...]]]] = set()
        self._finished: Final = Ints(formula.atom_count())  # The step of an atom's last rule.
        literals, triggered = Ints(), Ints()
        for step in range(steps.count()):
            budget.spend(8 * steps.length(step))
            for index in range(steps.start(step), steps.end(step)):
                self.last_read[formula.vertex(steps.literals[index])] = step
            literals.push(i64(TRUE) if steps.head[step] < 0 else self._trigger(step))
            triggered.push(step)
            if steps.head[step] >= 0:
                self._finished[steps.head[step]] = step
        self.last_read[TRUE] = self.end
        for atom in range(formula.atom_count()):
            literals.push(atom_literal(atom))
            triggered.push(self.end)
        for outcome in range(formula.choice_of.size):
            literals.push(outcome_literal(outcome))
            triggered.push(self.end)
        self._runs: Final = CsrRows(2 * formula.subject_count(), literals)
        # By cursor: its step, its literal, and the last step to read that.
        self.step, self.literal, self.expiry = Ints(), Ints(), Ints()
        for cursor in range(literals.size):
            self.step.push(triggered[self._runs[cursor]])
            self.literal.push(literals[self._runs[cursor]])
            self.expiry.push(self.last_read[formula.vertex(self.literal.last())])

    def cursor(self, literal: i64, step: i64) -> i64:
        """The first cursor of a positive literal from this step on."""
        cursor = self._runs.start(literal)
        while self.step[cursor] < step:
            cursor += 1
        return cursor

    def _trigger(self, step: i64) -> i64:
        """An outcome, where an earlier rule has the same body but for another outcome of its
        choice, and so has decided that. Otherwise the rule's newest atom.
        """
        formula, steps = self._formula, self._steps
        atom: i64 = TRUE
        outcome: i64 = TRUE
        for index in range(steps.start(step), steps.end(step)):
            literal = steps.literals[index]
            if is_outcome(literal) and not is_negated(literal):
                outcome = literal
            elif is_positive_atom(literal):
                finished = self._finished[formula.vertex(literal)]
                if finished >= self._finished[formula.vertex(atom)]:
                    atom = literal
        if outcome != TRUE:
            rest = [literal for literal in steps.body(step) if literal != outcome]
            key = (int(formula.vertex(outcome)), tuple(rest))
            if key in self._met:
                return outcome
            self._met.add(key)
        return atom
