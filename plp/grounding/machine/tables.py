"""Tables of answers, and their completion, as in SLG resolution.

There is a table for each variant of a call. A call that meets an open table is suspended as a
*consumer*, and is resumed with each answer. Tables that wait on each other form a strongly
connected component, found by Gabow's path-based method. Its oldest table, the *leader*, resumes
consumers until none has an answer left; then all are complete.
"""

from typing import Final, final

from mypy_extensions import i64

from plp.arrays import Ints
from plp.errors import LimitError
from plp.grounding.clauses.code import Goal
from plp.grounding.machine.procedures import Procedure
from plp.grounding.runtime.symbol_table import AnswerTerms
from plp.grounding.storage.cells import (
    SLOT,
    STRUCT,
    CellMap,
    Cells,
    name_of,
    payload,
    tag_of,
    tagged,
)
from plp.grounding.storage.copying import Snapshot
from plp.grounding.storage.faults import Thrown
from plp.grounding.storage.rows import Rows
from plp.grounding.storage.store import Store
from plp.lineage.literals import FALSE, TRUE

MAX_TABLES: Final = 1 << 23
MAX_DERIVATION: Final = 1 << 21
MAX_ANSWERS: Final = 1 << 24
_ROW_BITS: Final = 25


@final
class Table:
    """The answers to one call: a row has a value for each of its variables.

    A row's note is its literal, doubled, plus 1 if another table writes that atom's rules.
    """

    def __init__(
        self, procedure: Procedure, call: i64, width: i64, number: i64, generation: i64
    ) -> None:
        self.procedure: Final = procedure
        self.call: Final = call
        self.rows: Final = Rows(width)
        self.number: Final = number
        self.generation: Final = generation
        # The most variables that an answer has.
        self.slot_count: i64 = 0
        self.depth: i64 = 0
        self.first_ready: i64 = 0
        self.complete = False
        self.cyclic = False
        # Whether some answer may have several proofs.
        self.ambiguous = False
        # Whether the order of its answers rests on that of a cycle, and whether some proof of
        # one needs a choice.
        self.unordered = False
        self.uncertain = False
        # Whether its clauses threw an exception after its last answer.
        self.throws = False
        # Whether it is filled by the clauses as written, for a caller that sees their order.
        self.in_order = False
        # Whether a plan had a part in its answers, and the count of plans when it started.
        self.rearranged = False
        self.rearrangements_before: i64 = 0
        # The consumers that have read all its answers so far.
        self.suspended: list[Consumer] | None = None
        # Under a limit on depth: the literal of the worlds in which it may lack proofs.
        self.cut_off: i64 = FALSE
        # The height of the choice point that finishes it, while it is open.
        self.height: i64 = 0


def answer_reference(table: Table, row: i64) -> i64:
    """What stands for an answer's term in the lineage. Few of them are ever spelt out."""
    return tagged(STRUCT, table.number << _ROW_BITS | row)


@final
class Consumer:
    """A suspended call: its variables and frames, its goal, and the literals of its proof."""

    def __init__(
        self, table: Table, owner: Table, snapshot: Snapshot, site: Goal, literals: list[int]
    ) -> None:
        self.table: Final = table
        # The newest open table when it was suspended. If an exception abandons that, it goes too.
        self.owner: Final = owner
        self.snapshot: Final = snapshot
        self.site: Final = site
        self.literals: Final = literals
        self.next_row: i64 = 0
        # A round reads the answers that the last one left. Their number is the derivation's depth.
        self._rounds: i64 = 0
        self._round_end: i64 = 0

    def take_row(self) -> i64:
        if self.next_row == self._round_end:
            self._round_end = self.table.rows.count
            self._rounds += 1
            if self._rounds > MAX_DERIVATION:
                raise LimitError(f"an answer takes more than {MAX_DERIVATION:,} steps to derive")
        self.next_row += 1
        return self.next_row - 1


@final
class Tables(AnswerTerms):
    """All the tables of a machine. `open` is the completion stack, with the oldest first."""

    def __init__(self) -> None:
        self.all: Final[list[Table]] = []
        self.open: Final[list[Table]] = []
        self._leaders: Final = Ints()
        self._ready: Final[list[Consumer]] = []
        self.has_cycles = False
        # How often a plan has run, or a rearranged table has been read.
        self.rearrangements: i64 = 0
        # By table: what its clauses threw, and the literal of the worlds where they did.
        self.exceptions: Final[dict[int, tuple[Thrown, int]]] = {}
        # A complete table of an earlier generation is out of date.
        self.generation: i64 = 0
        # The literal of each ground atom whose rules do not depend on how it was called.
        self.shared_atoms = CellMap()

    def start(self, procedure: Procedure, key: Cells, width: i64) -> Table:
        if len(self.open) >= MAX_DERIVATION:
            raise LimitError(f"tabled calls are nested more than {MAX_DERIVATION:,} deep")
        if len(self.all) >= MAX_TABLES:
            raise LimitError(f"there are more than {MAX_TABLES:,} different tabled calls")
        call = procedure.calls.intern(key, 0)
        table = Table(procedure, call, width, len(self.all), self.generation)
        procedure.calls.set_note(call, table.number)
        table.depth, table.first_ready = len(self.open), len(self._ready)
        table.rearrangements_before = self.rearrangements
        assert not self._leaders or self._leaders.last() < table.depth
        self._leaders.push(table.depth)
        self.open.append(table)
        self.all.append(table)
        return table

    def is_current(self, table: Table) -> bool:
        return table.generation == self.generation or not table.complete

    def forget(self) -> None:
        self.generation += 1
        if self.shared_atoms.count > 0:
            self.shared_atoms = CellMap()

    def abandon_from(self, depth: i64) -> None:
        """Give up the tables that an exception leaves unfinished."""
        if len(self.open) > depth:
            self._close_from(depth)
            self.forget()

    def stop_at(self, table: Table, error: Thrown, literal: i64) -> None:
        """Complete the innermost table with the answers that came before an exception."""
        table.throws, self.exceptions[table.number] = True, (error, literal)
        self.complete(table)
        if table.uncertain:  # Its atoms lack the rules that would have followed.
            self.forget()

    # The terms of answers

    def functor(self, reference: i64) -> i64:
        return self.all[payload(reference) >> _ROW_BITS].procedure.functor

    def term(self, reference: i64, store: Store) -> i64:
        table = self.all[payload(reference) >> _ROW_BITS]
        row = payload(reference) & ((1 << _ROW_BITS) - 1)
        calls, parts = table.procedure.calls, Cells()
        if calls.width == 0:
            return name_of(table.procedure.functor)
        parts.push(table.procedure.functor)
        for column in range(calls.width):
            arg = calls.at(table.call, column)
            parts.push(table.rows.at(row, payload(arg)) if tag_of(arg) == SLOT else arg)
        return store.compound(parts, 0)

    def share_atoms_of(self, procedure: Procedure, store: Store) -> None:
        for call in range(procedure.calls.count):
            table = self.all[procedure.calls.note(call)]
            for row in range(table.rows.count if self.is_current(table) else i64(0)):
                if table.rows.note(row) != TRUE:
                    term = self.term(answer_reference(table, row), store)
                    self.shared_atoms.put(term, table.rows.note(row) >> 1)

    # Components

    def depend_on(self, table: Table) -> None:
        """Note that the running call needs an open table, which puts both on a cycle."""
        assert not table.complete and self.open[table.depth] is table
        table.cyclic = self.has_cycles = True
        while self._leaders.last() > table.depth:
            self._leaders.pop()

    def note_use(self, table: Table) -> None:
        """Note that the running call reads a complete table."""
        assert table.complete
        if table.rearranged:
            self.rearrangements += 1
        if self.open and (table.cyclic or table.ambiguous):
            reader = self.open[-1]
            if table.cyclic and reader.procedure.component == table.procedure.component:
                reader.cyclic = True
            else:
                reader.ambiguous = True
                reader.unordered = reader.unordered or table.cyclic or table.unordered

    def leads(self, table: Table) -> bool:
        return self._leaders.last() == table.depth

    def complete(self, leader: Table) -> None:
        assert self.open[leader.depth] is leader and self.leads(leader)
        self._close_from(leader.depth)

    def _close_from(self, depth: i64) -> None:
        has_met_a_plan = self.open[depth].rearrangements_before != self.rearrangements
        while len(self.open) > depth:
            table = self.open.pop()
            table.rearranged = has_met_a_plan and not table.in_order
            table.complete, table.suspended = True, None
        while self._leaders.size > 0 and self._leaders.last() >= depth:
            self._leaders.pop()

    # Consumers

    def schedule(self, consumer: Consumer) -> None:
        table = consumer.table
        assert not table.complete
        if consumer.next_row < table.rows.count:
            self._ready.append(consumer)
        elif table.suspended is None:
            table.suspended = [consumer]
        else:
            table.suspended.append(consumer)

    def announce_answer(self, table: Table) -> None:
        if table.rows.count > MAX_ANSWERS:
            raise LimitError(f"one call has more than {MAX_ANSWERS:,} answers")
        if table.suspended is not None:
            self._ready.extend(table.suspended)
            table.suspended = None

    def next_ready(self, leader: Table) -> Consumer | None:
        while len(self._ready) > leader.first_ready:
            consumer = self._ready.pop()
            if not consumer.owner.complete:
                return consumer
        return None
