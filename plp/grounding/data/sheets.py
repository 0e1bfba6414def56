"""A table as a spreadsheet saves it: perhaps a title, then a header, and then the data."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property, partial
from itertools import islice

from plp.errors import Place, ProgramError, Span
from plp.grounding.data.columns import Column, is_number
from plp.grounding.data.delimited import SAMPLE_ROWS, Delimited, trimmed
from plp.grounding.data.tables import DataTable, Positions, RowBatch, in_batches
from plp.grounding.data.totals import ends_with_totals
from plp.syntax.reader import read_source
from plp.terms import normalized

_NAME = re.compile(r"\w*")
_COMMENT = re.compile("#+ ")
_LEAST_SPLIT = 1 / 3  # Unless a delimiter splits more than this share of rows, there is one column.


def read_sheet(path: str, name: str, takes_blanks: bool = False) -> DataTable:
    return _Sheet(Delimited(read_source(path), _score), takes_blanks).table(name)


def _score(sample: list[list[str]], delimiter: str) -> int:
    """How many rows have the usual width. Empty last cells count, if their column is in use."""
    widest = max(map(len, [*sample[:1], *map(trimmed, sample)]), default=0)
    return _shape([row[:widest] for row in sample])[1]


def _shape(sample: list[list[str]]) -> tuple[int, int]:
    """The usual number of cells in a row, and how many of these rows have that many."""
    widths = Counter(width for width in map(len, sample) if width > 1)
    return widths.most_common(1)[0] if widths.total() > _LEAST_SPLIT * len(sample) else (1, 0)


class _Sheet:
    """Finds the header and the data, and refuses a row that it could only guess the role of."""

    def __init__(self, text: Delimited, takes_blanks: bool) -> None:
        self.name = text.source.name
        self._text = text
        self._takes_blanks = takes_blanks
        self._rows = text.rows()
        self._repeats_header = False
        self._above_header: list[str] = []
        usual_width = _shape(list(map(trimmed, text.sample(text.delimiter))))[0]
        for index, cells in enumerate(map(trimmed, self._rows)):
            if len(cells) >= usual_width:
                self._header_index, self._header, self._width = index, cells, len(cells)
                return
            self._above_header = cells
        hint = "a table starts with a row of names"
        raise ProgramError(f"{text.source.name} is empty", hint=hint)

    def table(self, name: str) -> DataTable:
        columns = [Column() for _ in self._header]
        for batch in self._batches():
            for column, cells in zip(columns, batch, strict=True):
                column.add(cells)
        self._check_comments(columns)
        self._check_header(columns)
        if _starts_with_names(columns) and not all(next(each.cells()) for each in columns):
            message = "this row looks like units, or a second row of names"
            raise self._text.error(message, next(self._data())[0], "remove it, or fill it in")
        if ends_with_totals(columns):
            last = max(index for index, _ in self._data())
            message = "the last row looks like the totals of the others"
            raise self._text.error(message, last, "remove it or, if it is a fact, move it up")
        return DataTable(normalized(name), self._header, partial(self._values, columns), self)

    def _batches(self) -> Iterator[list[list[str]]]:
        """The data as columns. Only a batch with an irregular row is tidied row by row."""
        for rows in in_batches(self._rows):
            batch = _transposed(rows) if set(map(len, rows)) == {self._width} else []
            if not batch or not all(batch[-1]) or self._header[0] in batch[0]:
                self._repeats_header |= self._header in map(trimmed, rows)
                data = (row for row in map(trimmed, rows) if row and row != self._header)
                batch = _transposed(list(map(self._padded, data)))
            if batch:
                yield batch

    def _padded(self, cells: list[str]) -> list[str]:
        is_note = len(cells) == 1 and self._width > 2 and not self._takes_blanks
        if len(cells) > self._width or is_note:
            message = f"the header has {self._width} cells, and this row has {len(cells)}"
            delimiter = self._text.delimiter
            hint = f"name every column, remove notes, and quote cells that hold {delimiter!r}"
            raise self._text.error(message, self._index_of(cells), hint)
        return cells + [""] * (self._width - len(cells))

    def _check_comments(self, columns: list[Column]) -> None:
        """Refuse a line that could be a comment, and would be taken for the header or a fact."""
        text, header, at = self._text, self._header, self._header_index
        if not header[0].startswith("#") and "# " not in text.source.text:
            return
        lines, message = text.first_lines(), "this line looks like a comment"
        below, first = next(self._data(), (at, header))
        if lines[at].startswith("#") and not any(map(is_number, first)):
            spaced = text.delimiter + " "
            has_phrase = any(" " in name.lstrip("# ") for name in header)
            is_prose = has_phrase or (spaced in lines[at] and spaced not in lines[below])
            if is_prose or _starts_with_names(columns):
                raise text.error(message, at, "remove it or, if it names the columns, remove the #")
        for index, row in self._data():
            if _COMMENT.match(lines[index]) and row != header:
                hint = "remove it or, if it is a fact, put its first cell in double quotes"
                raise text.error(message, index, hint)

    def _check_header(self, columns: list[Column]) -> None:
        """Refuse to drop a row, as the header or a repeat of it, that could be a fact."""
        header, above, at = self._header, self._above_header, self._header_index
        numeric = [name for name, each in zip(header, columns, strict=True) if each.is_numeric()]
        names_numbers = not all(map(is_number, numeric))
        # Two of these three signs make the row above a header that is too short, and not a title.
        signs = [len(above) > 1, all(map(_NAME.fullmatch, above)), not names_numbers]
        if above and sum(signs) >= 2:
            message = f"this row names {len(above)} of the {self._width} columns below it"
            hint = "name every column or, if this is a title, leave an empty line after it"
            raise self._text.error(message, at - 1, hint)
        # pandas calls columns 0, 1, 2... but over nothing but numbers those could be data.
        is_numbered = header == list(map(str, range(self._width))) and numeric != header
        if any(map(is_number, header)) and not names_numbers and not is_numbered:
            message = "the first row looks like data, but it must name the columns"
            hint = "if it is a fact, add a row of names above it; if not, use words as names"
            raise self._text.error(message, at, hint)
        if self._repeats_header and not numeric:
            hint = "remove it or, if it is a fact, give the columns other names"
            message = "this row repeats the names of the columns"
            raise self._text.error(message, self._index_of(header), hint)

    def _values(self, columns: list[Column], positions: Positions) -> Iterator[RowBatch]:
        marks = set[str]().union(*(column.decimal_marks() for column in columns))
        # Spreadsheets put semicolons between cells where the comma is the decimal mark.
        if not marks and self._text.delimiter != ";":
            marks = {"."}
        chosen = range(len(columns)) if positions is None else positions
        for at in chosen:
            if ambiguity := columns[at].ambiguity(marks, self._takes_blanks):
                cell, cause, hint = ambiguity
                index = next(index for index, row in self._data() if self._padded(row)[at] == cell)
                message = f"{cell!r} in the column {self._header[at]} {cause}"
                raise self._text.error(message, index, hint)
        values = [columns[at].values(marks) for at in chosen]
        return (RowBatch(len(batch[0]), batch) for batch in zip(*values, strict=True))

    def _data(self) -> Iterator[tuple[int, list[str]]]:
        """The rows below the header that are not empty, each with its index in the file."""
        rows = islice(enumerate(map(trimmed, self._text.rows())), self._header_index + 1, None)
        return (row for row in rows if row[1])

    def _index_of(self, wanted: list[str]) -> int:
        return next(index for index, row in self._data() if row == wanted)

    @cached_property
    def _indices(self) -> list[int]:
        return [index for index, row in self._data() if row != self._header]

    def span(self, number: int) -> Span:
        return self._text.span(self._indices[number - 1])

    def place(self, number: int) -> Place:
        return Place(self.name, self._text.line_numbers[self._indices[number - 1]])


def _starts_with_names(columns: list[Column]) -> bool:
    """Whether the first row has no number, and a word where numbers follow."""
    first = [next(column.cells(), "") for column in columns]
    if any(map(is_number, first)):
        return False
    below = (list(islice(column.cells(), 1, SAMPLE_ROWS)) for column in columns)
    return any(
        word and cells and all(map(is_number, cells))
        for word, cells in zip(first, below, strict=True)
    )


def _transposed(rows: list[list[str]]) -> list[list[str]]:
    return [list(map(str.strip, cells)) for cells in zip(*rows, strict=True)]
