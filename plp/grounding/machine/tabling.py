"""Calling a predicate by its tables.

A new call runs all its clauses before it returns any answer (local scheduling). Each answer
that is not certain is an atom of the lineage, and each proof of it is a rule.
"""

from typing import Final

from mypy_extensions import i64

from plp.errors import ProgramError
from plp.grounding.builtins.registry import CHANGES, PRINTS, UNCERTAIN
from plp.grounding.clauses import code
from plp.grounding.clauses.code import FAILURE, FROM_TABLE, Goal
from plp.grounding.machine import stack
from plp.grounding.machine.conditions import SuspendedCondition
from plp.grounding.machine.depths import DepthLimit, depth_limit_of
from plp.grounding.machine.frames import FIRST_SLOT, PARENT, SITE, new_record, procedure_number
from plp.grounding.machine.plans import PlanBook
from plp.grounding.machine.policy import Restart
from plp.grounding.machine.procedures import Procedure
from plp.grounding.machine.resolver import MachineSetup, Resolver
from plp.grounding.machine.stack import ChoicePoint
from plp.grounding.machine.tables import Consumer, Table, Tables, answer_reference
from plp.grounding.storage.cells import (
    ABSENT,
    SLOT,
    STRUCT,
    Cells,
    is_frozen_ground,
    name_of,
    payload,
    tagged,
)
from plp.grounding.storage.copying import Copier
from plp.grounding.storage.rows import FEW_ROWS, MASK_WIDTH, Index
from plp.lineage.graph import NO_TERM
from plp.lineage.literals import FALSE, TRUE

_BORROWED: Final = 1
_WIDEST_MODE: Final = 30


class Tabler(Resolver):
    """The layer of the machine that fills tables, suspends consumers and reads answers."""

    def __init__(self, setup: MachineSetup) -> None:
        super().__init__(setup)
        self.tables: Final = Tables()
        self.symbols.answer_terms = self.tables
        self.copier: Final = Copier(self.heap)
        # By the stamp of a negation that met an open table, the atom for its goal's solutions.
        self.suspended_negations: Final[dict[int, int]] = {}
        self.suspended_conditions: Final[dict[int, SuspendedCondition]] = {}
        self._general_key: Final = Cells()
        self.plans: PlanBook | None = None
        if self.policy.planner is not None:
            self.plans = PlanBook(self.policy.planner, self.linker, self.tables, self.store)
        self.depth_limit: DepthLimit | None = depth_limit_of(self, self.tables)

    def call_tabled(self, procedure: Procedure, call: i64, site: Goal) -> Goal:
        heap, key, calls = self.heap, self.key, procedure.calls
        heap.freeze_all(call + 1, calls.width, key)
        row = calls.find(key)
        if row != ABSENT:
            table = self.tables.all[calls.note(row)]
            if self.tables.is_current(table) and self._serves(table, call, site):
                return self.use(table, self._record(table, call), site)
        in_order = self.plans is not None and self.sees_order(procedure, call, site)
        if procedure.steadfast and self.takes_any_order(procedure, site):
            served = self._answer_by_subsumption(procedure, call, site, in_order)
            if served is not None:
                procedure.subsumed_calls += 1
                return served
        if procedure.steadfast:
            self._note_mode(procedure, key)
        table = self.tables.start(procedure, key, heap.variables.size)
        table.in_order = in_order
        for column in range(calls.width):
            # The clauses get the frozen arguments, so that their own calls need not freeze them.
            if is_frozen_ground(key[column]):
                heap[call + 1 + column] = key[column]
        record = self._record(table, call)
        point = self.push(stack.FINISH_TABLE, site)
        point.table, point.address = table, record
        self.scope = table.height = self.stack.size - 1
        self.frame = record
        clauses = procedure.predicate
        if self.plans is not None and procedure.plannable:
            if in_order:
                self.plans.forgo(procedure, key, site.position)
            else:
                clauses = self.plans.clauses_for(procedure, key, table)
        return self.resolve_with(clauses, procedure, call, FROM_TABLE)

    def _serves(self, table: Table, call: i64, site: Goal) -> bool:
        """Whether the call may have the table, whatever plans have done or will do to its order."""
        if self.plans is None or table.in_order or (table.complete and not table.rearranged):
            return True
        if not self.sees_order(table.procedure, call, site):
            return True
        if not table.complete:
            self.policy.stop_planning()
            raise Restart
        return False

    def _record(self, table: Table, call: i64) -> i64:
        """The record of a call that has just been frozen, which holds the call's variables."""
        heap = self.heap
        assert heap.variables.size == table.rows.width
        record = new_record(heap, table.rows.width, tagged(STRUCT, call), table.number)
        for index in range(table.rows.width):
            heap[record + FIRST_SLOT + index] = heap.variables[index]
        return record

    def takes_any_order(self, procedure: Procedure, site: Goal) -> bool:
        """Whether the caller is content with each answer once, in any order."""
        raise NotImplementedError

    def sees_order(self, procedure: Procedure, call: i64, site: Goal) -> bool:
        """Whether the caller of a call that has just been frozen could tell a plan from it."""
        raise NotImplementedError

    def use_complete(self, table: Table, record: i64, site: Goal) -> Goal:
        """Hand the caller the table's answers, as often and in the order that it must see them."""
        raise NotImplementedError

    def use(self, table: Table, record: i64, site: Goal) -> Goal:
        if table.complete:
            if table.cut_off != FALSE:
                self.meet_cut_off(table.cut_off, site, False)
            return self.use_complete(table, record, site)
        if self.depth_limit is not None and table.procedure.depth != ABSENT:
            self.depth_limit.has_cycles = True
        return self._wait_for(table, record, site)

    def meet_cut_off(self, literal: i64, site: Goal, may_cut: bool) -> None:
        assert self.depth_limit is not None
        scope = self.stack[self.scope]
        is_enclosed = scope.kind != stack.FINISH_TABLE and scope.goal is not code.FROM_QUESTION
        if is_enclosed or may_cut or self.may_be_pruned(site, self.frame):
            self.depth_limit.is_monotone = False
        self.depth_limit.note(literal)

    # Filling a table

    def add_answer(self) -> Goal:
        heap, proof, record = self.heap, self.proof, self.frame
        table = self.tables.all[payload(heap[record + SITE])]
        assert procedure_number(heap, record) == 0
        assert not table.complete
        rows, start = table.rows, self.proof_start()
        heap.freeze_all(record + FIRST_SLOT, rows.width, self.key)
        count = rows.count
        row = rows.intern(self.key, TRUE)
        is_new = row == count
        if not table.uncertain and not proof.is_certain_since(start):
            table.uncertain = True
        if is_new:
            table.slot_count = max(table.slot_count, heap.variables.size)
            self.tables.announce_answer(table)
        else:
            table.ambiguous = True
        note = rows.note(row)
        if note == TRUE:
            # On a cycle, the answer may be read before its uncertain proofs are found.
            may_gain_rules = table.procedure.recursive and table.procedure.has_any(UNCERTAIN)
            if proof.literals.size == start and not may_gain_rules:
                if rows.width == 0 and table.procedure.depth != ABSENT:
                    self._complete_early(table)
                return FAILURE
            note = self._atom_for(table, row, record)
            rows.set_note(row, note)
            if not is_new and note & _BORROWED == 0:
                proof.derive_from(note >> 1, TRUE)
        if note & _BORROWED == 0:
            proof.derive(note >> 1, start, self.origin)
        return FAILURE

    def _complete_early(self, table: Table) -> None:
        """Under a limit on depth, a ground call with a certain proof needs no others."""
        limit = self.depth_limit
        if limit is not None and limit.is_monotone and not limit.has_cycles:
            if not table.procedure.has_any(CHANGES | PRINTS):
                table.cut_off, table.ambiguous = FALSE, True
                self.stack.cut_to(table.height + 1)

    def _atom_for(self, table: Table, row: i64, record: i64) -> i64:
        """The note of the answer in the row, which the record holds."""
        procedure = table.procedure
        if procedure.has_disjoint_tables():
            return self.proof.new_atom(answer_reference(table, row)) << 1
        term = name_of(procedure.functor)
        if procedure.predicate.arity > 0:
            term = self.heap.freeze(self.heap[record + PARENT])
        if not is_frozen_ground(term) or not procedure.has_own_atoms():
            return self.proof.new_atom(NO_TERM) << 1
        if not procedure.steadfast:
            return self.proof.new_atom(term) << 1
        atom = self.tables.shared_atoms.get(term)
        if atom != ABSENT:
            return atom << 1 | _BORROWED
        atom = self.proof.new_atom(term)
        self.tables.shared_atoms.put(term, atom)
        return atom << 1

    def _note_mode(self, procedure: Procedure, key: Cells) -> None:
        """Note how a new table is called. From a second mode on, tables must share their atoms."""
        mode = _ground_columns(key)
        if key.size > _WIDEST_MODE or not self._is_plain(key, mode):
            mode = ABSENT
        for at in range(procedure.modes.size):
            if procedure.modes[at] == mode:
                return
        if procedure.has_disjoint_tables():
            self.tables.share_atoms_of(procedure, self.store)
        procedure.modes.push(mode)

    def _is_plain(self, key: Cells, mode: i64) -> bool:
        _generalize(key, mode, self._general_key)
        for column in range(key.size):
            if key[column] != self._general_key[column]:
                return False
        return True

    def finish_table(self, point: ChoicePoint) -> Goal:
        """With its clauses exhausted, a leader resumes a consumer or completes its component."""
        table = point.table
        assert table is not None and not table.complete and point is self.stack[table.height]
        if self.tables.leads(table):
            consumer = self.tables.next_ready(table)
            if consumer is not None:
                self.stack.renew(point)
                self.scope = self.stack.size - 1
                return self._resume(consumer)
            self.tables.complete(table)
        self.stack.pop()
        return self.use(table, point.address, point.goal)

    # Reading a complete table

    def read(self, table: Table, record: i64, site: Goal) -> Goal:
        """Each answer once, in the order they were found, and then any exception."""
        if table.throws:
            self.push(stack.RETHROW, site).table = table
        return self._read(table, _row_after(table, ABSENT, None), None, record + FIRST_SLOT, site)

    def _read(self, table: Table, row: i64, index: Index | None, terms: i64, site: Goal) -> Goal:
        """Match the terms at an address with `row`, and later with the rows that follow it."""
        self.tables.note_use(table)
        if row == ABSENT:
            return FAILURE
        following = _row_after(table, row, index)
        if following != ABSENT:
            point = self.push(stack.NEXT_ANSWER, site)
            point.table, point.index, point.row, point.address = table, index, following, terms
        return self._take(table, row, terms, site)

    def next_answer(self, point: ChoicePoint) -> Goal:
        table, row = point.table, point.row
        assert table is not None
        point.row = _row_after(table, row, point.index)
        if point.row == ABSENT:
            self.stack.pop()
        return self._take(table, row, point.address, point.goal)

    def _take(self, table: Table, row: i64, terms: i64, site: Goal) -> Goal:
        if not self.matches(table, row, terms):
            return FAILURE
        self.proof.assume(table.rows.note(row) >> 1)
        return site.next

    def matches(self, table: Table, row: i64, terms: i64) -> bool:
        return self.heap.match_row(table.rows, row, terms, self.heap.new_slots(table.slot_count))

    def _answer_by_subsumption(
        self, procedure: Procedure, call: i64, site: Goal, in_order: bool
    ) -> Goal | None:
        """Answer the call in `key` from the complete table of a call that subsumes it, if any."""
        key, general = self.key, self._general_key
        bound = _ground_columns(key)
        for at in range(procedure.modes.size):
            mode = procedure.modes[at]
            if mode == ABSENT or mode == bound or mode & ~bound != 0:
                continue
            _generalize(key, mode, general)
            row = procedure.calls.find(general)
            if row != ABSENT:
                table = self.tables.all[procedure.calls.note(row)]
                is_whole = table.complete and not table.throws and self.tables.is_current(table)
                if is_whole and not (in_order and table.rearranged):
                    return self._select(table, mode, call, site)
        return None

    def _select(self, table: Table, mode: i64, call: i64, site: Goal) -> Goal:
        heap, rows, wanted = self.heap, table.rows, self._general_key
        terms = heap.allocate(rows.width)
        wanted.clear()
        for column in range(self.key.size):
            if mode >> column & 1 == 0:
                heap[terms + wanted.size] = heap[call + 1 + column]
                wanted.push(self.key[column])
        columns = _ground_columns(wanted)
        if columns == (1 << rows.width) - 1:
            self.tables.note_use(table)
            row = rows.find(wanted)
            return FAILURE if row == ABSENT else self._take(table, row, terms, site)
        if columns == 0 or rows.count <= FEW_ROWS:
            return self._read(table, _row_after(table, ABSENT, None), None, terms, site)
        index = rows.index(columns)
        return self._read(table, index.first(rows, wanted), index, terms, site)

    # Waiting for an open table

    def _wait_for(self, table: Table, record: i64, site: Goal) -> Goal:
        """Suspend a call of an open table as a consumer, unless it is ground and has its answer."""
        self.tables.depend_on(table)
        scope = self.stack[self.scope]
        if table.rows.width == 0 and table.rows.count == 1 and scope.kind != stack.FINISH_BAG:
            if not self.proof.is_certain(table.rows.note(0) >> 1):
                self._suspend_conditions()
            return self._take(table, 0, record, site)
        height = self._suspend_conditions()
        scope = self.stack[height]
        if scope.kind == stack.FINISH_CONDITION:
            self.suspended_negations[self.stack.stamp(height)] = self.own_solved(scope)
        elif scope.kind != stack.FINISH_TABLE:
            name = self.indicator(table.procedure.functor)
            raise ProgramError(
                f"{name} depends on itself through findall or an aggregate",
                hint="its solutions can only be gathered once they are all known",
            )
        literals = self.proof.literals
        proof = [int(literals[at]) for at in range(scope.literal_count, literals.size)]
        # The call is about to fail, so its record is free to carry the caller's frame instead.
        self.heap[record + PARENT] = tagged(STRUCT, self.frame)
        snapshot = self.copier.snapshot(record)
        self.tables.schedule(Consumer(table, self.tables.open[-1], snapshot, site, proof))
        return FAILURE

    def own_solved(self, negation: ChoicePoint) -> i64:
        """The atom, open to more rules, for "the negated goal has a solution"."""
        if not negation.solved_is_own:
            atom = self.proof.new_atom()
            if negation.solved != FALSE:
                self.proof.derive_from(atom, negation.solved)
            negation.solved, negation.solved_is_own = atom, True
        return negation.solved

    def _suspend_conditions(self) -> i64:
        """Suspend the innermost if-then-elses. Return the height of the scope around them."""
        points, outer = self.stack, self.scope
        while points[outer].kind == stack.FINISH_CONDITION and points[outer].goal.key == code.THEN:
            outer = points[outer].scope
        height = self.scope
        while height != outer:
            condition = points[height]
            if not condition.solved_is_own:
                earlier = condition.solved
                start = condition.literal_count - points[outer].literal_count
                suspended = SuspendedCondition(earlier, self.own_solved(condition), start)
                self.suspended_conditions[points.stamp(height)] = suspended
            height = condition.scope
        return outer

    def _resume(self, consumer: Consumer) -> Goal:
        record = consumer.snapshot.restore(self.heap)
        self.frame = payload(self.heap[record + PARENT])
        for literal in consumer.literals:
            self.proof.assume(literal)
        point = self.push(stack.FEED_CONSUMER, consumer.site)
        point.consumer, point.address = consumer, record + FIRST_SLOT
        return FAILURE

    def feed_consumer(self, point: ChoicePoint) -> Goal:
        consumer = point.consumer
        assert consumer is not None
        if consumer.next_row < consumer.table.rows.count:
            return self._take(consumer.table, consumer.take_row(), point.address, point.goal)
        self.tables.schedule(consumer)
        self.stack.pop()
        return FAILURE


def _row_after(table: Table, row: i64, index: Index | None) -> i64:
    if index is not None:
        return index.after(row)
    return row + 1 if row + 1 < table.rows.count else ABSENT


def _ground_columns(key: Cells) -> i64:
    columns: i64 = 0
    for column in range(min(key.size, MASK_WIDTH)):
        if is_frozen_ground(key[column]):
            columns |= 1 << column
    return columns


def _generalize(key: Cells, mode: i64, general: Cells) -> None:
    """The call that keeps the columns of `mode`, and has distinct variables in the others."""
    general.clear()
    variables: i64 = 0
    for column in range(key.size):
        if mode >> column & 1 != 0:
            general.push(key[column])
        else:
            general.push(tagged(SLOT, variables))
            variables += 1
