"""The forward chaining engine, for formulas without cycles in which few atoms hold at once.

It runs the steps as a simulation would, and branches on a choice only where the rest of a body
holds. A state lists the true atoms and picked outcomes that later steps still read, and each state
is compiled once: a frontier-based search (Kawahara et al., 2017) whose states are sparse. So the
cost is the number of states that occur, whatever the width.
"""

from typing import Final, final

from mypy_extensions import i64

from plp.arrays import CsrRows, HashIndex, Ints, Marks, ints_below, mix
from plp.circuit.builder import Builder, Sums
from plp.circuit.circuit import NO_REASON, ONE, ZERO
from plp.circuit.padding import Padding
from plp.compiler.chaining.schedule import scheduled_steps
from plp.compiler.chaining.triggers import Triggers
from plp.compiler.contender import UNFINISHED, Contender
from plp.limits import Budget
from plp.lineage.formula import LogicFormula
from plp.lineage.literals import (
    TRUE,
    atom_literal,
    index_of,
    is_negated,
    is_outcome,
    outcome_literal,
    subject_of,
)

# What trying a step gives, unless it is the number of a choice that must be decided first.
_FAILS: Final = -1
_HOLDS: Final = -2
_FEW: Final = 10  # Cursors in a state, on average. Counterfactual walks on graphs have about eight.
_FAIR_SAMPLE: Final = 1000  # States. The first to be met are the smallest.


@final
class _States:
    """Interned lists of cursors."""

    def __init__(self) -> None:
        self.cursors: Final = Ints()
        self.bounds: Final = Ints(1)
        self._index: Final = HashIndex()

    def count(self) -> i64:
        return self._index.count()

    def number(self, cursors: Ints) -> i64:
        code: i64 = 0
        for position in range(cursors.size):
            code = mix(code, cursors[position] + 1)
        state = self._index.first(code)
        while state >= 0:
            if self._equals(state, cursors):
                return state
            state = self._index.after(state)
        self.cursors.push_all(cursors)
        self.bounds.push(self.cursors.size)
        return self._index.add(code)

    def _equals(self, state: i64, cursors: Ints) -> bool:
        start = self.bounds[state]
        if self.bounds[state + 1] - start != cursors.size:
            return False
        for position in range(cursors.size):
            if self.cursors[start + position] != cursors[position]:
                return False
        return True


@final
class _Skipped:
    """Smoothing nodes for the choices that a run leaves behind undecided."""

    def __init__(
        self, formula: LogicFormula, triggers: Triggers, builder: Builder, budget: Budget
    ) -> None:
        vertices, steps = ints_below(formula.vertex_count()), Ints(formula.atom_count(), -1)
        for vertex in range(formula.atom_count(), formula.vertex_count()):
            steps.push(triggers.last_read[vertex])
        self._by_last_read: Final = CsrRows(triggers.end, steps, vertices)
        choices = [vertex - formula.atom_count() for vertex in self._by_last_read.members]
        origins = [int(formula.choice_origin(choice)) for choice in choices]
        self._padding: Final = Padding(builder, origins, budget)
        self._budget: Final = budget

    def between(self, first: i64, end: i64, decided: Marks) -> i64:
        rows, bits = self._by_last_read, 0
        self._budget.spend(16 + 4 * (rows.start(end) - rows.start(first)))
        for position in range(rows.start(first), rows.start(end)):
            if not decided.has(rows[position]):
                bits |= 1 << int(position - rows.start(first))
        return self._padding.anything_in(bits, rows.start(first))


@final
class Chaining(Contender):
    """Compiles an acyclic formula depth first. Each state's node sums over the choice it needs."""

    def __init__(self, formula: LogicFormula, builder: Builder, budget: Budget) -> None:
        assert not formula.cyclic_atom_count()
        self._formula: Final = formula
        self._builder: Final = builder
        self._budget: Final = budget
        self._steps: Final = scheduled_steps(formula, budget)
        self._triggers: Final = Triggers(formula, self._steps, budget)
        self._skipped: Final = (
            _Skipped(formula, self._triggers, builder, budget) if builder.smooth else None
        )
        self._states: Final = _States()
        self._sums: Final = Sums(builder, NO_REASON)  # By state.
        # Triples: a state, the outcome in hand, and the weight of the run that follows it.
        self._stack: Final = Ints()
        # The run in hand, and where in its cursors the trigger of its next step is.
        self._cursors: Final = Ints()
        self._trigger: i64 = 0
        self._holds: Final = Marks(formula.subject_count())
        self._decided: Final = Marks(formula.vertex_count())
        self._weight: i64 = ONE
        self._assume(self._triggers.cursor(TRUE, 0))
        self._node = self._run(0)  # Of the state that the last run reached, or UNFINISHED.
        self._first_weight = self._weight

    def is_sparse(self) -> bool:
        """Whether few atoms hold at once, in the states met so far."""
        count = self._states.count()
        return count > _FAIR_SAMPLE and self._states.cursors.size < _FEW * count

    def advance(self, steps: i64) -> i64:
        formula, builder, stack = self._formula, self._builder, self._stack
        deadline = self._budget.spent + steps
        while stack.size:
            if self._budget.spent >= deadline:
                return UNFINISHED
            top = stack.size - 3
            state, outcome = stack[top], stack[top + 1]
            if self._node != UNFINISHED:
                choice = formula.choice_of[outcome]
                self._sums.reason = formula.choice_origin(choice)
                leaf = builder.outcome(formula.outcome_origin[outcome])
                self._sums.add(state, leaf, builder.product(stack[top + 2], self._node))
                outcome += 1
                if outcome == formula.end_outcome(choice):
                    self._node = self._sums.node(state)
                    stack.size = top
                    continue
            self._node = self._branch(state, outcome)
            stack[top + 1] = outcome
            stack[top + 2] = self._weight
        return builder.product(self._first_weight, self._node)

    def _branch(self, state: i64, outcome: i64) -> i64:
        if not self._builder.is_possible(self._formula.outcome_origin[outcome]):
            return ZERO
        self._weight = ONE
        self._cursors.clear()
        self._holds.clear()
        self._decided.clear()
        for position in range(self._states.bounds[state], self._states.bounds[state + 1]):
            self._assume(self._states.cursors[position])
        step = self._next_step()
        self._assume(self._triggers.cursor(outcome_literal(outcome), step))
        return self._run(step)

    def _run(self, first: i64) -> i64:
        """Try steps until one needs a choice, and return the node of that state."""
        steps, builder, skipped = self._steps, self._builder, self._skipped
        step, result = self._next_step(), i64(_FAILS)
        while step < steps.count():
            self._budget.spend(1 + self._cursors.size // 4)
            head, result = steps.head[step], self._try(step)
            if result >= 0:
                break
            self._cursors[self._trigger] += 1
            if head < 0:
                verdict = builder.verdict(self._formula.roots.tag[~head], result == _HOLDS)
                self._weight = builder.product(self._weight, verdict)
                if verdict == ZERO:
                    return ZERO
            elif result == _HOLDS and not self._holds.has(subject_of(atom_literal(head))):
                self._assume(self._triggers.cursor(atom_literal(head), step))
            step = self._next_step()
        if skipped is not None:
            padding = skipped.between(first, step, self._decided)
            self._weight = builder.product(self._weight, padding)
        return self._visit(result) if result >= 0 else i64(ONE)

    def _try(self, step: i64) -> i64:
        formula, steps = self._formula, self._steps
        result: i64 = _HOLDS
        for index in range(steps.start(step), steps.end(step)):
            literal = steps.literals[index]
            if is_outcome(literal) and not self._decided.has(formula.vertex(literal)):
                if result == _HOLDS:
                    result = formula.choice_of[index_of(literal)]
            elif self._holds.has(subject_of(literal)) == is_negated(literal):
                return _FAILS
        return result

    def _visit(self, choice: i64) -> i64:
        """The node of the state in hand. If that is new, put it on the stack instead."""
        self._budget.spend(4 + self._cursors.size // 2)
        known = self._states.count()
        state = self._states.number(self._cursors)
        if state < known:
            return self._sums.node(state)
        self._sums.start(ZERO, ZERO)
        self._stack.push(state)
        self._stack.push(self._formula.first_outcome(choice))
        self._stack.push(ONE)
        return UNFINISHED

    def _assume(self, cursor: i64) -> None:
        cursors, literal = self._cursors, self._triggers.literal[cursor]
        self._holds.add(subject_of(literal))
        self._decided.add(self._formula.vertex(literal))
        position = cursors.size
        cursors.push(cursor)
        while position and cursors[position - 1] > cursor:
            cursors.swap(position - 1, position)
            position -= 1

    def _next_step(self) -> i64:
        """Find the first step that anything triggers, and forget what is not read from there on."""
        cursors, triggers = self._cursors, self._triggers
        step = triggers.end
        for position in range(cursors.size):
            step = min(step, triggers.step[cursors[position]])
        kept: i64 = 0
        for position in range(cursors.size):
            cursor = cursors[position]
            if triggers.step[cursor] == step:
                self._trigger = kept
            if triggers.expiry[cursor] >= step:
                cursors[kept] = cursor
                kept += 1
        cursors.size = kept
        return step
