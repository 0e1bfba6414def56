"""A table from any origin, as batches of columns of values."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, repeat
from typing import Any, NamedTuple, Protocol, TypeVar

from plp.errors import Place, ProgramError, Span
from plp.terms import Value, normalized

Row = tuple[Value, ...]
Positions = Sequence[int] | None
_Item = TypeVar("_Item")

# Fewer than the 700 new objects that start the cycle collector (tests/benchmarks/scale.py).
ROWS_AT_A_TIME = 500
BLANK = ""  # The value of a cell that has none, where such cells are taken.
BLANKS_HINT = "to skip such rows or keep them, give --blanks, or blanks= in Python"


class RowBatch(NamedTuple):
    """Consecutive rows, held by column so that each column is checked and converted at once."""

    size: int
    columns: Sequence[Sequence[Any]]

    def rows(self) -> Iterator[Row]:
        return zip(*self.columns, strict=True) if self.columns else repeat((), self.size)


class RowLines(Protocol):
    """Where the rows of a file are, by their numbers from 1."""

    name: str

    def span(self, number: int) -> Span: ...

    def place(self, number: int) -> Place: ...


class DataTable(NamedTuple):
    """The rows of one predicate. `read` gives the columns at some positions, or else all. It can
    be called once, and its batches may raise errors.

    `columns` are the names, if it has any. `lines` finds a row in a file, and `origin` names a
    database. An `optional` table came with a whole database, so the program may never read it.
    `row_index` is the index of a pandas frame or Series.
    """

    name: str
    columns: list[str]
    read: Callable[[Positions], Iterable[RowBatch]]
    lines: "RowLines | None" = None
    origin: str = ""
    optional: bool = False
    row_index: Any = None

    def numbered(self, positions: Positions = None) -> Iterator[tuple[int, RowBatch]]:
        """Each batch, after the number of its first row."""
        first_row = 1
        for batch in self.read(positions):
            yield first_row, batch
            first_row += batch.size

    def position(self, column: str) -> int | None:
        """The position of the column of this name, or failing that, of it in another case."""
        column = normalized(column)
        exact = [at for at, name in enumerate(self.columns) if name == column]
        caseless = column.casefold()
        found = exact or [at for at, name in enumerate(self.columns) if name.casefold() == caseless]
        if len(found) > 1:
            raise ProgramError(f"{self.name} has two columns named {column}", hint="rename one")
        return found[0] if found else None

    def error(self, number: int, cause: str, hint: str = "") -> ProgramError:
        """An error at a row, counted from 1."""
        if self.lines:
            return ProgramError(cause, self.lines.span(number), hint)
        row = f"row {number} of {self.name}" if self.origin else f"row {number}"
        return ProgramError(f"{self.origin or self.name}, {row}: {cause}", hint=hint)


def name_and_columns(text: str) -> tuple[str, list[str] | None]:
    """The parts of `name(column, ...)`, or a bare name."""
    name, bracket, rest = text.strip().partition("(")
    if not bracket or not rest.endswith(")"):
        return text.strip(), None
    return name.strip(), [column.strip(" '\"") for column in rest[:-1].split(",")]


def in_batches(rows: Iterable[_Item]) -> Iterator[list[_Item]]:
    remaining = iter(rows)
    while batch := list(islice(remaining, ROWS_AT_A_TIME)):
        yield batch
