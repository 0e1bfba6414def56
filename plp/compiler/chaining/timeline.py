"""When each true atom or picked outcome matters, so that a state skips all other steps."""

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
    subject_of,
)

EXPIRY: Final = -1


@final
class Timeline:
    """The *events* in their order: an atom or outcome triggers a step, or expires after its last.

    So one number says both that something holds, and where it matters next.
    """

    def __init__(self, formula: LogicFormula, steps: Rules, budget: Budget) -> None:
        self.last_use: Final = Ints(formula.vertex_count())  # A step, by vertex.
        # By event: its step or EXPIRY, its subject and vertex, and that subject's next event.
        self.step: Final = Ints()
        self.subject: Final = Ints()
        self.vertex: Final = Ints()
        self._formula: Final = formula
        self._steps: Final = steps
        self._met: Final[set[tuple[int, tuple[int, ...]]]] = set()
        self._finished: Final = Ints(formula.atom_count())  # The step of an atom's last rule.
        triggers = Ints()
        for step in range(steps.count()):
            budget.spend(8 * steps.length(step))
            for index in range(steps.start(step), steps.end(step)):
                self.last_use[formula.vertex(steps.literals[index])] = step
            head = steps.head[step]
            triggers.push(i64(TRUE) if head < 0 else self._trigger(step))
            if head >= 0:
                self._finished[head] = step
                self.last_use[head] = step
        self.last_use[TRUE] = steps.count()
        expiring = self._by_last_use()
        for step in range(steps.count() + 1):
            if step < steps.count():
                self._add(step, triggers[step])
            for position in range(expiring.start(step), expiring.end(step)):
                self._add(EXPIRY, expiring[position])
        self.later: Final = Ints(self.step.size)
        self._first: Final = Ints(formula.subject_count())
        for event in range(self.step.size - 1, -1, -1):
            self.later[event] = self._first[self.subject[event]]
            self._first[self.subject[event]] = event

    def next_event(self, literal: i64, now: i64) -> i64:
        """The first event of a positive literal from this one on. It must not have expired."""
        event = self._first[subject_of(literal)]
        while event < now:
            event = self.later[event]
        return event

    def _add(self, step: i64, literal: i64) -> None:
        self.step.push(step)
        self.subject.push(subject_of(literal))
        self.vertex.push(self._formula.vertex(literal))

    def _by_last_use(self) -> CsrRows:
        formula, literals, steps = self._formula, Ints(), Ints()
        for atom in range(formula.atom_count()):
            literals.push(atom_literal(atom))
        for outcome in range(formula.choice_of.size):
            literals.push(outcome_literal(outcome))
        for position in range(literals.size):
            steps.push(self.last_use[formula.vertex(literals[position])])
        return CsrRows(self._steps.count() + 1, steps, literals)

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
