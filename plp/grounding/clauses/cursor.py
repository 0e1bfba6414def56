"""Finding, in order, the clauses whose heads may match a call."""

from typing import Final, final

from mypy_extensions import i64

from plp.grounding.clauses.database import Block, Database, Predicate
from plp.grounding.storage.cells import (
    ABSENT,
    REF,
    SLOT,
    STRUCT,
    Cells,
    is_atomic,
    is_frozen_ground,
    tag_of,
)
from plp.grounding.storage.heap import Heap
from plp.grounding.storage.rows import FEW_ROWS, MASK_WIDTH, Index, Rows
from plp.terms import Value

_NO_BLOCK: Final = Block(0)
_NO_BLOCKS: Final[list[Block]] = []


@final
class Cursor:
    """Stands at `row` of `block`. It sees the clauses as they were when it started.

    A large block is searched by an index on the arguments that the call binds, merging the rows
    of that key with those that have variables there.
    """

    def __init__(self) -> None:
        self.block = _NO_BLOCK
        self.row: i64 = ABSENT
        self._blocks = _NO_BLOCKS
        self._block_number: i64 = 0
        self._index: Index | None = None
        self._is_indexed = False
        self._keyed: i64 = ABSENT
        self._wild: i64 = ABSENT
        self._started: i64 = 0

    def start(self, predicate: Predicate, now: i64) -> None:
        self._blocks = predicate.blocks
        self._block_number = 0
        self._keyed = self._wild = ABSENT
        self._started = now

    def advance(self, heap: Heap, args: i64, database: Database, key: Cells) -> bool:
        """Move to the next candidate for the dereferenced arguments at `args`. `key` is scratch."""
        while True:
            while self._keyed != ABSENT or self._wild != ABSENT:
                rows = self.block.rows
                row = self._next_row(rows)
                if _may_match(rows, row, heap, args) and self._is_visible(row, database):
                    self.row = row
                    return True
            if self._block_number == len(self._blocks):
                return False
            self._enter_block(heap, args, key)

    def _next_row(self, rows: Rows) -> i64:
        row = self._keyed
        if not self._is_indexed or self._index is None:
            self._keyed = row + 1 if row + 1 < rows.count else ABSENT
        elif self._wild != ABSENT and (row == ABSENT or self._wild < row):
            row = self._wild
            self._wild = self._index.after(row)
        else:
            self._keyed = self._index.after(row)
        return row

    def _enter_block(self, heap: Heap, args: i64, key: Cells) -> None:
        self.block = self._blocks[self._block_number]
        self._block_number += 1
        self._is_indexed = False
        count = self.block.rows.count
        if count > 0:
            self._keyed = 0
        if count > FEW_ROWS:
            self._use_index(heap, args, key)

    def _use_index(self, heap: Heap, args: i64, key: Cells) -> None:
        columns = self._bound_columns(heap, args, key)
        if columns != 0:
            self._index = index = self.block.rows.index(columns)
            self._is_indexed = True
            self._keyed = index.first(self.block.rows, key)
            self._wild = index.first_wild

    def _bound_columns(self, heap: Heap, args: i64, key: Cells) -> i64:
        columns: i64 = 0
        key.clear()
        for column in range(min(self.block.rows.width, MASK_WIDTH)):
            arg = heap[args + column]
            if self.block.indexable >> column & 1 != 0:
                if tag_of(arg) == STRUCT and self.block.structured >> column & 1 != 0:
                    arg = heap.freeze(arg)
                if is_frozen_ground(arg):
                    columns |= 1 << column
            key.push(arg)
        return columns

    def _is_visible(self, row: i64, database: Database) -> bool:
        if database.next_position == self._started and not database.has_erased:
            return True
        position = self.block.position(row)
        erased = database.erased.get(position)
        return position < self._started and (erased == ABSENT or erased >= self._started)


def candidate_rows(
    database: Database, predicate: Predicate, head: Value
) -> list[tuple[Block, int]]:
    """The clauses that agree with a head at the top of each argument. Its terms are interned."""
    heap, cursor, key = Heap(database.store), Cursor(), Cells()
    call, args = heap.thaw(database.encode(head)), heap.allocate(predicate.arity)
    for index in range(predicate.arity):
        heap[args + index] = heap.arg(call, index)
    cursor.start(predicate, database.next_position)
    found: list[tuple[Block, int]] = []
    while cursor.advance(heap, args, database, key):
        found.append((cursor.block, cursor.row))
    return found


def _may_match(rows: Rows, row: i64, heap: Heap, args: i64) -> bool:
    """Whether the head and the call agree at the top of each argument."""
    start = rows.start(row)
    for column in range(rows.width):
        arg_at, wanted_at = args + column, start + column
        arg, wanted = heap.cells[arg_at], rows.cells[wanted_at]
        if arg == wanted or tag_of(arg) == REF or tag_of(wanted) == SLOT:
            continue
        if is_frozen_ground(arg & wanted) or is_atomic(arg) or is_atomic(wanted):
            return False
        if heap.functor(arg) != heap.functor(wanted):
            return False
    return True
