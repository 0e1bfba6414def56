"""Tables as streams of rows, from CSV and TSV files and from SQLite databases."""

import csv
import io
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count, islice
from typing import TYPE_CHECKING, Any, NamedTuple

from plp.errors import PlpError, ProgramError, Source, Span
from plp.sources.columns import CellError, Column, is_number
from plp.sources.totals import ends_with_totals
from plp.syntax.reader import read_source
from plp.terms import Value

if TYPE_CHECKING:
    from _csv import Reader

Row = tuple[Value, ...]

DELIMITERS = "\t;,|"
_QUOTE_HINT = "look for a quote that is not closed"
_SAMPLE_ROWS = 100
_ROWS_AT_A_TIME = 2000


class Columns:
    """Rows that are held a column at a time, so that one column can be taken out at no cost."""

    def __init__(self, cells: Sequence[Iterable[Value]]) -> None:
        self.cells = cells

    def __iter__(self) -> Iterator[Row]:
        return zip(*self.cells, strict=True)


class Table(NamedTuple):
    """The rows of a `checked` table are known to be tuples of values, one for each column.

    `place` finds a row in a file, by its number among the rows from 1.
    """

    name: str
    columns: list[str]
    rows: Iterable[Row]
    checked: bool = False
    place: Callable[[int], Span] | None = None

    def position(self, column: str) -> int | None:
        """Where a column is, in whatever case it is spelled."""
        if column in self.columns:
            return self.columns.index(column)
        folded = [name.casefold() for name in self.columns]
        return folded.index(column.casefold()) if column.casefold() in folded else None


def table_names(path: str) -> list[str]:
    """The tables of a database. A CSV or TSV file has one, which is named after it."""
    if _is_database(path):
        return _database_tables(path)
    return [os.path.splitext(os.path.basename(path))[0]]


def read_table(path: str, name: str) -> Table:
    if _is_database(path):
        return _database_table(path, name)
    return _Sheet(read_source(path)).table(name)


def read_csv(path: str) -> Iterable[Row]:
    return _Sheet(read_source(path)).table(path).rows


def read_sqlite(path: str) -> Iterator[tuple[str, Iterable[Row]]]:
    return ((name, _database_table(path, name).rows) for name in _database_tables(path))


def _is_database(path: str) -> bool:
    return path.lower().endswith((".sqlite", ".sqlite3", ".db"))


class Delimited:
    """Text with some delimiter between its cells."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._encoded = source.text.encode()

    def numbered(self, delimiter: str) -> Iterator[tuple[int, list[str]]]:
        """Each row, with the number of its last line."""
        reader = self._rows(delimiter)
        try:
            yield from ((reader.line_num, cells) for cells in reader)
        except csv.Error as fault:
            raise self.error(str(fault), reader.line_num, _QUOTE_HINT) from None

    def error(self, message: str, line: int, hint: str) -> PlpError:
        return ProgramError(message, self.span(line), hint)

    def span(self, line: int) -> Span:
        return Span(self.source, sum(map(len, islice(self._lines(), line - 1))))

    def _lines(self) -> Iterator[str]:
        return io.TextIOWrapper(io.BytesIO(self._encoded), "utf-8", newline="")

    def _rows(self, delimiter: str, skipped: int = 0) -> "Reader":
        lines = islice(self._lines(), skipped, None)
        return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


class _Sheet(Delimited):
    """Delimited text as a spreadsheet saves it: perhaps a title, a header, and the data."""

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.delimiter = max(DELIMITERS, key=lambda delimiter: self._shape(delimiter)[1])
        usual_width = self._shape(self.delimiter)[0]
        full_rows = (row for row in self._filled(self.delimiter) if len(row[1]) >= usual_width)
        self.header_line, self.header = next(full_rows, (0, []))
        self.width = len(self.header)
        self._repeats_header = False
        if not self.header:
            raise ProgramError(f"{source.name} is empty", hint="a table starts with a row of names")

    def table(self, name: str) -> Table:
        columns = [Column() for _ in self.header]
        for run in self._runs():
            for column, cells in zip(columns, run, strict=True):
                column.add(cells)
        self._require_header(columns)
        if ends_with_totals(columns):
            line = max(line for line, _ in self._filled(self.delimiter))
            message = "the last row looks like the totals of the others"
            raise self.error(message, line, "remove it or, if it is a fact, move it up")
        return Table(name, self.header, Columns(self._values(columns)), True, self._place)

    def _filled(self, delimiter: str) -> Iterator[tuple[int, list[str]]]:
        """Each row that is not empty, trimmed, with the number of its last line."""
        rows = ((line, trimmed(cells)) for line, cells in self.numbered(delimiter))
        return (row for row in rows if row[1])

    def _shape(self, delimiter: str) -> tuple[int, int]:
        """The usual number of cells in a row, and how many of the first rows it splits so."""
        sample = [len(cells) for _, cells in islice(self._filled(delimiter), _SAMPLE_ROWS)]
        widths = Counter(width for width in sample if width > 1)
        return widths.most_common(1)[0] if 3 * widths.total() > len(sample) else (1, 0)

    def _runs(self) -> Iterator[list[list[str]]]:
        """The data as columns. Only a run with an irregular row is tidied row by row."""
        reader = self._rows(self.delimiter, self.header_line)
        try:
            while rows := list(islice(reader, _ROWS_AT_A_TIME)):
                run = _transposed(rows) if set(map(len, rows)) == {self.width} else []
                if not run or not all(run[-1]) or self.header[0] in run[0]:
                    self._repeats_header |= self.header in map(trimmed, rows)
                    data = (row for row in map(trimmed, rows) if row and row != self.header)
                    run = _transposed(list(map(self._padded, data)))
                if run:
                    yield run
        except csv.Error as fault:
            raise self.error(str(fault), self.header_line + reader.line_num, _QUOTE_HINT) from None

    def _padded(self, cells: list[str]) -> list[str]:
        if len(cells) > self.width or (len(cells) == 1 and self.width > 2):
            message = f"the header has {self.width} cells, and this row has {len(cells)}"
            hint = f"remove notes from the table, and quote cells that hold {self.delimiter!r}"
            raise self.error(message, self._line_of(lambda row: row == cells), hint)
        return cells + [""] * (self.width - len(cells))

    def _line_of(self, is_wanted: Callable[[list[str]], bool]) -> int:
        rows = self._filled(self.delimiter)
        return next(line for line, cells in rows if line > self.header_line and is_wanted(cells))

    def _require_header(self, columns: list[Column]) -> None:
        """Refuse to drop the first row where it has numbers just where the data has."""
        above_numbers = [
            name
            for name, column in zip(self.header, columns, strict=True)
            if column.examples and all(map(is_number, column.examples.values()))
        ]
        numbered = self.header == [str(index) for index in range(self.width)]
        if above_numbers and all(map(is_number, above_numbers)) and not numbered:
            message = "the first row looks like data, but it must name the columns"
            raise self.error(message, self.header_line, "add a row of names above it")
        if self._repeats_header and all(column.is_text() for column in columns):
            hint = "remove it or, if it is a fact, give the columns other names"
            line = self._line_of(lambda cells: cells == self.header)
            raise self.error("this row repeats the names of the columns", line, hint)

    def _values(self, columns: list[Column]) -> list[Iterable[Value]]:
        marks = set[str]().union(*(column.decimal_marks() for column in columns))
        # Spreadsheets put semicolons between cells where the comma is the decimal mark.
        if not marks and self.delimiter != ";":
            marks = {"."}
        values: list[Iterable[Value]] = []
        try:
            for column in columns:
                values.append(column.values(marks))
            return values
        except CellError as fault:
            index, cell = len(values), fault.cell
            line = self._line_of(lambda cells: self._padded(cells)[index] == cell)
            message = f"{cell!r} in the column {self.header[index]} {fault.cause}"
            raise self.error(message, line, fault.hint) from None

    def _place(self, number: int) -> Span:
        numbers = count(1)
        return self.span(self._line_of(lambda row: row != self.header and next(numbers) == number))


def trimmed(row: list[str]) -> list[str]:
    cells = list(map(str.strip, row))
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _transposed(rows: list[list[str]]) -> list[list[str]]:
    return [list(map(str.strip, cells)) for cells in zip(*rows, strict=True)]


def _database_tables(path: str) -> list[str]:
    listing = "select name from sqlite_master where type = 'table' and name not glob 'sqlite_*'"
    return [name for (name,) in islice(_select(path, listing), 1, None)]


def _database_table(path: str, name: str) -> Table:
    selected = _select(path, 'select * from "{}"'.format(name.replace('"', '""')))
    columns = list(next(selected))

    def rows() -> Iterator[Row]:
        for number, row in enumerate(selected, 1):
            if None in row or bytes in map(type, row):
                raise _unusable(f"{path}, row {number} of {name}", columns, row)
            yield row

    return Table(name, columns, rows(), checked=True)


def _select(path: str, statement: str) -> Iterator[tuple[Any, ...]]:
    """The names of the columns, and then the rows. The database is opened read-only."""
    import sqlite3
    from contextlib import closing
    from pathlib import Path

    try:
        with closing(sqlite3.connect(Path(path).resolve().as_uri() + "?mode=ro", uri=True)) as base:
            cursor = base.execute(statement)
            yield tuple(description[0] for description in cursor.description)
            yield from cursor
    except sqlite3.Error as fault:
        raise PlpError(f"cannot read the database {path}: {fault}") from None


def _unusable(place: str, columns: list[str], row: tuple[Any, ...]) -> PlpError:
    index = next(index for index, cell in enumerate(row) if cell is None or type(cell) is bytes)
    kind = "NULL" if row[index] is None else "a blob"
    hint = "a fact's arguments are numbers and text"
    return ProgramError(f"{place}: the column {columns[index]} holds {kind}", hint=hint)
