"""Calling a predicate depth-first: trying its clauses, or running its builtin.

Each method returns the goal to run next, which is FAILURE if the machine must backtrack.
"""

from collections.abc import Iterator
from typing import Final, TypeAlias

from mypy_extensions import i64

from plp.errors import LimitError
from plp.grounding.builtins.registry import Builtin
from plp.grounding.clauses import code
from plp.grounding.clauses.code import FAILURE, NOWHERE, WEIGHTED_FACT, Clause, Goal
from plp.grounding.clauses.database import Block, Database, Predicate
from plp.grounding.machine import frames
from plp.grounding.machine.analysis import Analyser
from plp.grounding.machine.frames import FIRST_SLOT, PARENT, SITE, STATUS, new_frame
from plp.grounding.machine.policy import TablingPolicy
from plp.grounding.machine.procedures import GENERAL_FAMILY, NO_FAMILY, Linker, Procedure
from plp.grounding.machine.stack import (
    FINISH_CONDITION,
    NEXT_CLAUSE,
    NEXT_SOLUTION,
    ChoicePoint,
    Stack,
)
from plp.grounding.runtime.runtime import Runtime, Solver
from plp.grounding.storage.cells import ABSENT, INT, STRUCT, Cells, arity_of, tagged
from plp.limits import Budget
from plp.lineage.literals import TRUE

# Up to this depth a last call keeps its caller's frame, for the chain of calls in an error.
_TRACED_DEPTH: Final = 64
# What each layer of a machine hands down to the one below.
MachineSetup: TypeAlias = tuple[Database, Budget, Solver, TablingPolicy]


class Resolver(Runtime):
    """The layer of the machine that does SLD resolution, with the registers of a Prolog."""

    def __init__(self, setup: MachineSetup) -> None:
        database, budget, solver, policy = setup
        super().__init__(database, budget, solver)
        self.policy: Final = policy
        self.linker: Final = Linker(database, policy.planner)
        self.analyser: Final = Analyser(self.linker, self.store, budget, policy)
        self.stack: Final = Stack(self.heap, self.linker.all[0])
        self.key: Final = Cells()
        self.frame: i64 = 0
        # The heights of the innermost table, condition or bag, and of the innermost catch.
        self.scope: i64 = 0
        self.handler: i64 = ABSENT
        # The position of the clause that last succeeded.
        self.origin: i64 = NOWHERE
        # The procedure that was running at the last pause.
        self.last_seen = self.linker.all[0]
        # Whether an `aggregate_all` has run that wants each probabilistic atom once.
        self.counts_atoms = False
        self._activations: i64 = 0

    def procedure(self, key: i64) -> Procedure:
        return self.analysed(self.linker.get(key))

    def analysed(self, procedure: Procedure) -> Procedure:
        if procedure.component == ABSENT:
            self.analyser.analyse(procedure)
        return procedure

    def running_procedure(self) -> Procedure:
        return self.linker.all[frames.procedure_number(self.heap, self.frame)]

    def proof_start(self) -> i64:
        """Where the literals of the innermost scope's proof begin."""
        return self.stack[self.scope].literal_count

    def may_be_pruned(self, site: Goal, frame: i64) -> bool:
        """Whether a cut or a `catch` may drop the later solutions of a call from this frame."""
        return _is_prunable(site, self.heap[frame + STATUS])

    def may_stop_early(self, site: Goal, frame: i64, scope: i64) -> bool:
        """Whether a call may be pruned, or stands in a condition or a negation."""
        return self.may_be_pruned(site, frame) or self.stack[scope].kind == FINISH_CONDITION

    # Choice points

    def push(self, kind: i64, goal: Goal) -> ChoicePoint:
        point = self.stack.push()
        assert self.scope < self.stack.size and self.handler < self.stack.size
        point.kind = kind
        point.goal = goal
        point.frame = self.frame
        point.literal_count = self.proof.literals.size
        point.scope = self.scope
        point.handler = self.handler
        return point

    def restore(self, point: ChoicePoint) -> None:
        assert point is self.stack.top() and self.heap.floor == point.heap_top <= self.heap.top
        self.heap.undo(point.trail_size)
        self.heap.top = point.heap_top
        self.frame = point.frame
        self.proof.literals.size = point.literal_count
        self.scope = point.scope
        self.handler = point.handler

    def mark(self, slot: i64, height: i64) -> None:
        address = self.frame + FIRST_SLOT + slot
        self.heap.bind(address, self.stack.stamp(height))
        self.heap.bind(address + 1, tagged(INT, self.proof.literals.size))

    # Clauses

    def resolve(self, procedure: Procedure, call: i64, site: Goal) -> Goal:
        return self.resolve_with(procedure.predicate, procedure, call, site)

    def resolve_with(self, clauses: Predicate, procedure: Procedure, call: i64, site: Goal) -> Goal:
        """Try the clauses for the heap structure at `call`. The last one leaves no choice point."""
        below = self.stack.size - 1
        point = self.stack.spare()
        point.cursor.start(clauses, self.database.next_position)
        if not point.cursor.advance(self.heap, call + 1, self.database, self.key):
            return FAILURE
        block, row = point.cursor.block, point.cursor.row
        if point.cursor.advance(self.heap, call + 1, self.database, self.key):
            self.push(NEXT_CLAUSE, site)
            point.procedure, point.address = procedure, call
        return self._enter(procedure, block, row, call, site, below)

    def next_clause(self, point: ChoicePoint) -> Goal:
        below = self.stack.size - 2
        cursor = point.cursor
        block, row = cursor.block, cursor.row
        if not cursor.advance(self.heap, point.address + 1, self.database, self.key):
            self.stack.pop()
        return self._enter(point.procedure, block, row, point.address, point.goal, below)

    def _enter(
        self, procedure: Procedure, block: Block, row: i64, call: i64, site: Goal, below: i64
    ) -> Goal:
        clause = block.clauses[row]
        frame = self.frame_for(procedure, clause, site) if clause.needs_frame else self.frame
        if not self.heap.match_row(block.rows, row, call + 1, frame + FIRST_SLOT):
            return FAILURE
        if clause.needs_frame:
            if procedure.is_cut_off and clause.has_body:
                self.meet_cut_off(TRUE, site, clause.cut_slot >= 0)
                return FAILURE
            if clause.annotation is not None:
                address = frame + FIRST_SLOT + clause.annotation.head_slot
                self.heap[address] = tagged(INT, block.head_number(row))
            return self.begin(clause, frame, below)
        annotation = clause.annotation
        if annotation is not None:
            literal = self.chooser.head(clause, annotation, block.head_number(row), 0)
            if not self.proof.admits(literal):
                return FAILURE
        elif clause is WEIGHTED_FACT:
            if not self.proof.admits(self.chooser.fact(procedure.functor, block, row)):
                return FAILURE
        self.origin = block.position(row)
        return site.next

    def meet_cut_off(self, literal: i64, site: Goal, may_cut: bool) -> None:
        """Note that where the literal holds, the call at the site has proofs past the limit."""
        raise NotImplementedError

    def begin(self, clause: Clause, frame: i64, below: i64) -> Goal:
        """Start a body. A cut in it goes back to the choice point at the height `below`."""
        self.frame = frame
        if clause.cut_slot >= 0:
            self.mark(clause.cut_slot, below)
        return clause.body

    def frame_for(self, procedure: Procedure, clause: Clause, site: Goal) -> i64:
        caller, family = self.frame, procedure.family
        status = self.heap[caller + STATUS]
        depth = frames.depth_in(status) + 1
        if depth > frames.MAX_DEPTH:
            raise LimitError(f"calls are nested more than {frames.MAX_DEPTH:,} deep")
        related = family != NO_FAMILY and (
            frames.procedure_number(self.heap, caller) == procedure.number
            or self.running_procedure().family == family
        )
        self._activations += 1
        activation = frames.activation_in(status) if related else self._activations
        is_prunable = _is_prunable(site, status)
        status = frames.status_of(activation, depth)
        if is_prunable:
            status = frames.as_prunable(status)
        parent, called_from = tagged(STRUCT, caller), tagged(INT, site.number)
        recurs = related and family != GENERAL_FAMILY
        if (recurs or depth > _TRACED_DEPTH) and site.next.op == code.PROCEED:
            parent, called_from = self.heap[caller + PARENT], self.heap[caller + SITE]
        return new_frame(self.heap, procedure.number, clause.size, parent, called_from, status)

    # Builtins

    def run_builtin(self, builtin: Builtin, call: i64, site: Goal) -> Goal:
        heap = self.heap
        self.site, self.running = site, heap[call]
        arity = arity_of(heap[call])
        if arity == 1:
            result = builtin.function(self, heap[call + 1])
        elif arity == 2:
            result = builtin.function(self, heap[call + 1], heap[call + 2])
        else:
            result = builtin.function(self, *[heap[call + 1 + index] for index in range(arity)])
        if isinstance(result, bool):
            return site.next if result else FAILURE
        point = self.push(NEXT_SOLUTION, site)
        point.solutions, point.address = result, call
        return FAILURE

    def next_solution(self, point: ChoicePoint) -> Goal:
        solutions: Iterator[bool] | None = point.solutions
        assert solutions is not None
        self.running = self.heap[point.address]
        for succeeded in solutions:
            return point.goal.next if succeeded else FAILURE
        point.solutions = None
        self.stack.pop()
        return FAILURE


def _is_prunable(site: Goal, status: i64) -> bool:
    return site.prunable or (frames.is_prunable(status) and not site.enclosed)
