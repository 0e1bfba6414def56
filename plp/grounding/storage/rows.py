"""Rows of frozen cells with hash indexes: the form of clause heads, calls and answers alike."""

from typing import Final, final

from mypy_extensions import i32, i64

from plp.arrays import Ints, append, extend, mix, vec
from plp.grounding.storage.cells import ABSENT, Cells, is_frozen, is_frozen_ground, name_of
from plp.grounding.storage.store import Store

# Up to this many rows are searched one by one.
FEW_ROWS: Final = 8
# A set of columns is a bit mask, so only the first so many can be in one.
MASK_WIDTH: Final = 60

_NO_TABLE: Final = vec[i32]()


@final
class Rows:
    """Tuples of one width in the order they came, each with a note: any integer."""

    def __init__(self, width: i64) -> None:
        self.width: Final = width
        self.count: i64 = 0
        self.cells = vec[i64]()
        # One more than the rows' numbers, by their hash. Only `intern` keeps it.
        self._table = _NO_TABLE
        self._indexes: list[Index] | None = None

    def start(self, row: i64) -> i64:
        """Where the row begins in `cells`."""
        return row * (self.width + 1)

    def at(self, row: i64, column: i64) -> i64:
        place = self.start(row) + column
        return self.cells[place]

    def note(self, row: i64) -> i64:
        return self.at(row, self.width)

    def set_note(self, row: i64, note: i64) -> None:
        self.cells[self.start(row) + self.width] = note

    def read(self, row: i64, cells: Cells) -> None:
        cells.clear()
        for column in range(self.width):
            cells.push(self.at(row, column))

    def term(self, row: i64, functor: i64, store: Store, scratch: Cells) -> i64:
        """The frozen term that has the functor, and the row as its arguments."""
        if self.width == 0:
            return name_of(functor)
        scratch.push(functor)
        for column in range(self.width):
            scratch.push(self.at(row, column))
        return store.compound(scratch, 0)

    def add(self, cells: Cells, note: i64) -> None:
        assert cells.size == self.width and all(map(is_frozen, cells))
        grown = self.cells
        for column in range(self.width):
            grown = append(grown, cells[column])
        self.cells = append(grown, note)
        self.count += 1

    def add_run(self, other: "Rows", start: i64, end: i64) -> None:
        self.cells = extend(self.cells, other.cells[other.start(start) : other.start(end)])
        self.count += end - start

    def find(self, cells: Cells) -> i64:
        """The number of an interned row, or ABSENT."""
        if self.count > FEW_ROWS:
            at = self._place(cells)
            return i64(self._table[at]) - 1
        for row in range(self.count):
            if self._holds(row, cells):
                return row
        return ABSENT

    def intern(self, cells: Cells, note: i64) -> i64:
        """The number of the row, which is added with the note unless it is there already."""
        if self.count > FEW_ROWS:
            at = self._place(cells)
            row = i64(self._table[at]) - 1
            if row == ABSENT:
                self._table[at] = i32(self.count + 1)
        else:
            row = self.find(cells)
        if row != ABSENT:
            return row
        self.add(cells, note)
        if self.count > FEW_ROWS and 2 * self.count > len(self._table):
            self._rebuild_table()
        return self.count - 1

    def _holds(self, row: i64, cells: Cells) -> bool:
        for column in range(self.width):
            if self.at(row, column) != cells[column]:
                return False
        return True

    def _place(self, cells: Cells) -> i64:
        mask = len(self._table) - 1
        at = cells.hash_from(0) & mask
        while True:
            entry = i64(self._table[at])
            if entry == 0 or self._holds(entry - 1, cells):
                return at
            at = (at + 1) & mask

    def _rebuild_table(self) -> None:
        size: i64 = 64
        while size < 3 * self.count:
            size *= 2
        table = vec[i32]([0] * size)
        for row in range(self.count):
            code: i64 = 0
            for column in range(self.width):
                code = mix(code, self.at(row, column))
            while table[code & (size - 1)] != 0:
                code += 1
            table[code & (size - 1)] = i32(row + 1)
        self._table = table

    def index(self, columns: i64) -> "Index":
        """The index on a set of columns. It is built at first use, and shared only when whole."""
        if self._indexes is None:
            self._indexes = []
        for index in self._indexes:
            if index.columns == columns:
                index.catch_up(self)
                return index
        index = Index(columns)
        index.catch_up(self)
        self._indexes.append(index)
        return index


@final
class Index:
    """A hash index on some columns, which keeps rows in order. A variable matches any key.

    The rows of one key form a ring that is entered at its last row, so that it can grow at the end.
    """

    def __init__(self, columns: i64) -> None:
        self.columns: Final = columns
        self.first_wild: i64 = ABSENT
        self._last_wild: i64 = ABSENT
        self._last = Ints(16, ABSENT)
        self._chains: i64 = 0
        self._next: Final = Ints()

    def first(self, rows: Rows, key: Cells) -> i64:
        """The first row that agrees with `key` on the columns, or ABSENT."""
        last = self._last[self._place(rows, key)]
        return ABSENT if last == ABSENT else self._next[last]

    def after(self, row: i64) -> i64:
        following = self._next[row]
        return following if following > row else ABSENT

    def catch_up(self, rows: Rows) -> None:
        if self._next.size == rows.count:
            return
        key = Cells()
        for row in range(self._next.size, rows.count):
            rows.read(row, key)
            if self._is_wild(key):
                self._link(row, self._last_wild)
                self._last_wild = row
                self.first_wild = self._next[row]
                continue
            at = self._place(rows, key)
            self._link(row, self._last[at])
            if self._last[at] == ABSENT:
                self._chains += 1
            self._last[at] = row
            if 2 * self._chains > self._last.size:
                self._grow(rows, key)

    def _link(self, row: i64, last: i64) -> None:
        self._next.push(row if last == ABSENT else self._next[last])
        if last != ABSENT:
            self._next[last] = row

    def _is_wild(self, key: Cells) -> bool:
        for column in range(min(key.size, MASK_WIDTH)):
            if self.columns >> column & 1 != 0 and not is_frozen_ground(key[column]):
                return True
        return False

    def _place(self, rows: Rows, key: Cells) -> i64:
        width = min(key.size, MASK_WIDTH)
        code: i64 = 0
        for column in range(width):
            if self.columns >> column & 1 != 0:
                code = mix(code, key[column])
        while True:
            at = code & (self._last.size - 1)
            row = self._last[at]
            if row == ABSENT:
                return at
            for column in range(width):
                if self.columns >> column & 1 != 0 and rows.at(row, column) != key[column]:
                    break
            else:
                return at
            code += 1

    def _grow(self, rows: Rows, key: Cells) -> None:
        old = self._last
        self._last = Ints(4 * old.size, ABSENT)
        for at in range(old.size):
            if old[at] != ABSENT:
                rows.read(old[at], key)
                self._last[self._place(rows, key)] = old[at]
