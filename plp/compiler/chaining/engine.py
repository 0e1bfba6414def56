"""The forward chaining engine, for formulas without cycles.

It runs the steps as a simulation would, and branches on a choice only where the rest of a body
holds. A state lists the true atoms and picked outcomes that later steps still read, and each state
is compiled once: a frontier-based search (Kawahara et al., 2017) whose states are sparse. So the
cost is the number of states that occur, whatever the width.
"""

from typing import Final, final

from mypy_extensions import i64

from plp.arrays import CsrRows, Ints, Marks, ints_below
from plp.circuit.builder import Builder
from plp.circuit.circuit import ONE, ZERO
from plp.circuit.padding import Padding
from plp.compiler.chaining.nodes import NodeTable, UniqueNodes
from plp.compiler.chaining.timeline import EXPIRY, Timeline
from plp.compiler.contender import UNFINISHED, Contender
from plp.limits import Budget
from plp.lineage.formula import LogicFormula
from plp.lineage.graph import Rules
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
_FEW: Final = 10  # Events in a state, on average. Counterfactual walks on graphs have about eight.
_FAIR_SAMPLE: Final = 1000  # States. The first to be met are the smallest.
_STEPS_A_BRANCH: Final = 6


@final
class _Skipped:
    """Smoothing nodes for the choices that a run leaves behind undecided."""

    def __init__(
        self, formula: LogicFormula, timeline: Timeline, builder: Builder, budget: Budget
    ) -> None:
        vertices, steps = ints_below(formula.vertex_count()), Ints(formula.atom_count(), -1)
        for vertex in range(formula.atom_count(), formula.vertex_count()):
            steps.push(timeline.last_use[vertex])
        self._by_last_use: Final = CsrRows(timeline.last_use[TRUE], steps, vertices)
        choices = [vertex - formula.atom_count() for vertex in self._by_last_use.members]
        origins = [int(formula.choice_origin(choice)) for choice in choices]
        self._padding: Final = Padding(builder, origins, budget)
        self._budget: Final = budget

    def between(self, first: i64, end: i64, decided: Marks) -> i64:
        rows, bits = self._by_last_use, 0
        self._budget.spend(16 + 4 * (rows.start(end) - rows.start(first)))
        for position in range(rows.start(first), rows.start(end)):
            if not decided.has(rows[position]):
                bits |= 1 << int(position - rows.start(first))
        return self._padding.anything_in(bits, rows.start(first))


@final
class Chaining(Contender):
    """Compiles an acyclic formula depth first. Each state's node sums over the choice it needs.

    A step is a rule, which follows all those of the other atoms that it reads. One with the head
    `~i` gives root i its verdict. Where a body needs several choices, the first is decided first.
    """

    def __init__(
        self, formula: LogicFormula, steps: Rules, builder: Builder, budget: Budget
    ) -> None:
        assert not formula.cyclic_atom_count()
        self._formula: Final = formula
        self._steps: Final = steps
        self._builder: Final = builder
        self._budget: Final = budget
        self._timeline: Final = Timeline(formula, steps, budget)
        self._skipped: Final = (
            _Skipped(formula, self._timeline, builder, budget) if builder.smooth else None
        )
        self._states: Final = NodeTable()
        self._nodes: Final = UniqueNodes(formula, builder)
        # Triples: a state, the outcome in hand, and how many factors lie on the way to the state.
        self._stack: Final = Ints()
        self._factors: Final = Ints()  # Verdicts and smoothing nodes.
        self._branches: Final = Ints()  # The nodes of the outcomes before those in hand.
        # The run in hand. Its agenda has the next event of all that holds, the earliest last.
        self._agenda: Final = Ints()
        self._holds: Final = Marks(formula.subject_count())
        self._decided: Final = Marks(formula.vertex_count())
        self._assume(TRUE, 0)
        self._node = self._run(0)  # Of the state that the last run reached, or UNFINISHED.

    def is_sparse(self) -> bool:
        """Whether few atoms hold at once, in the states met so far."""
        count = self._states.node.size
        return count > _FAIR_SAMPLE and self._states.keys.size < _FEW * count

    def advance(self, steps: i64) -> i64:
        formula, stack = self._formula, self._stack
        deadline = self._budget.spent + steps
        while stack.size:
            if self._budget.spent >= deadline:
                return UNFINISHED
            top = stack.size - 3
            state, outcome = stack[top], stack[top + 1]
            if self._node != UNFINISHED:
                self._branches.push(self._with_factors(stack[top + 2]))
                choice = formula.choice_of[outcome]
                outcome += 1
                if outcome == formula.end_outcome(choice):
                    self._node = self._nodes.decision(choice, self._branches)
                    self._states.node[state] = self._node
                    stack.size = top
                    continue
                stack[top + 1] = outcome
            self._node = self._branch(state, outcome)
        return self._with_factors(0)

    def _with_factors(self, kept: i64) -> i64:
        """Multiply the node in hand by the last run's factors, so that equal ends share nodes."""
        while self._factors.size > kept:
            self._budget.spend(2)
            self._node = self._nodes.product(self._factors.pop(), self._node)
        return self._node

    def _branch(self, state: i64, outcome: i64) -> i64:
        if not self._builder.is_possible(self._formula.outcome_origin[outcome]):
            return ZERO
        states, agenda = self._states, self._agenda
        agenda.clear()
        self._holds.clear()
        self._decided.clear()
        for position in range(states.bounds[state], states.bounds[state + 1]):
            agenda.push(states.keys[position])
            self._mark(states.keys[position])
        self._budget.spend(_STEPS_A_BRANCH + agenda.size // 4)
        now = agenda.last()
        self._assume(outcome_literal(outcome), now)
        return self._run(self._timeline.step[now])

    def _run(self, first: i64) -> i64:
        """Try steps until one needs a choice, and return the node of that state."""
        steps, timeline, agenda = self._steps, self._timeline, self._agenda
        while agenda.size:
            now = agenda.pop()
            step = timeline.step[now]
            if step == EXPIRY:
                continue
            self._budget.spend(1 + steps.length(step) // 8)
            head, result = steps.head[step], self._try(step)
            if result >= 0:
                agenda.push(now)
                self._smooth(first, step)
                return self._visit(result)
            self._put_on_agenda(timeline.later[now])
            if head < 0:
                verdict = self._builder.verdict(self._formula.roots.tag[~head], result == _HOLDS)
                if verdict == ZERO:
                    return ZERO
                if verdict != ONE:
                    self._factors.push(verdict)
            elif result == _HOLDS and not self._holds.has(subject_of(atom_literal(head))):
                self._assume(atom_literal(head), now)
        self._smooth(first, steps.count())
        return ONE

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

    def _smooth(self, first: i64, end: i64) -> None:
        if self._skipped is not None:
            self._factors.push(self._skipped.between(first, end, self._decided))

    def _visit(self, choice: i64) -> i64:
        """The node of the state in hand. If that is new, put it on the stack instead."""
        state = self._states.number(self._agenda)
        if self._states.node[state] >= 0:
            return self._states.node[state]
        self._stack.push(state)
        self._stack.push(self._formula.first_outcome(choice))
        self._stack.push(self._factors.size)
        return UNFINISHED

    def _assume(self, literal: i64, now: i64) -> None:
        event = self._timeline.next_event(literal, now)
        self._mark(event)
        self._put_on_agenda(event)

    def _mark(self, event: i64) -> None:
        self._holds.add(self._timeline.subject[event])
        self._decided.add(self._timeline.vertex[event])

    def _put_on_agenda(self, event: i64) -> None:
        agenda, position = self._agenda, self._agenda.size
        agenda.push(event)
        while position and agenda[position - 1] < event:
            agenda[position] = agenda[position - 1]
            position -= 1
        agenda[position] = event
