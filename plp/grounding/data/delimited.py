"""The rows of a CSV or TSV file, none of which a stray quote may swallow."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import chain, islice

from plp.errors import ProgramError, Source, Span
from plp.grounding.data.tables import in_batches
from plp.terms import normalized

_DELIMITERS = "\t;,|"
SAMPLE_ROWS = 100
_QUOTE_HINT = 'close the quote; a cell with a quote in it is written like "5"" disk"'


class Delimited:
    """Text in rows of cells. Its delimiter is the one whose sample gets the highest `score`."""

    def __init__(self, source: Source, score: Callable[[list[list[str]], str], int]) -> None:
        self.source = Source(source.name, normalized(source.text))
        self._encoded = self.source.text.encode()
        self.delimiter = max(_DELIMITERS, key=lambda each: score(self.sample(each), each))

    def sample(self, delimiter: str) -> list[list[str]]:
        """The first rows that are not empty."""
        rows = (cells for _, _, cells in self._numbered(delimiter) if trimmed(cells))
        return list(islice(rows, SAMPLE_ROWS))

    def rows(self) -> Iterator[list[str]]:
        """All the rows, and an empty one after them."""
        return chain.from_iterable(self._batches())

    def first_lines(self) -> list[str]:
        """The line on which each of `rows` starts, as it is written."""
        lines = list(self._lines())
        return [lines[first] for first, _, _ in self._numbered(self.delimiter)]

    @cached_property
    def line_numbers(self) -> list[int]:
        """The line, from 1, on which each of `rows` starts."""
        return [first + 1 for first, _, _ in self._numbered(self.delimiter)]

    def span(self, index: int) -> Span:
        """The start of the row with this index in `rows`."""
        first, _, _ = next(islice(self._numbered(self.delimiter), index, None))
        return self._line_span(first)

    def error(self, message: str, index: int, hint: str) -> ProgramError:
        return ProgramError(message, self.span(index), hint)

    def _batches(self) -> Iterator[list[list[str]]]:
        reader = csv.reader(self._lines(), delimiter=self.delimiter, skipinitialspace=True)
        count, are_quotes_checked = 0, False
        try:
            for rows in in_batches(reader):
                count += len(rows)
                if count != reader.line_num and not are_quotes_checked:
                    self._check_quotes()
                    are_quotes_checked = True
                yield rows
        except csv.Error:
            self._check_quotes()  # It meets the same fault, and knows where its row starts.
            raise

    def _check_quotes(self) -> None:
        """Refuse a row of several lines if it is malformed, or if its lines look like rows."""
        lines, position, delimiter = self._lines(), 0, re.escape(self.delimiter)
        cell = re.compile(f' *"(?:[^"]|"")*+"[^\\S{delimiter}]*+|(?! *")[^{delimiter}]*+')
        well_formed = re.compile(f"(?:{cell.pattern})(?:{delimiter}(?:{cell.pattern}))*+")
        for first, end, cells in self._numbered(self.delimiter):
            if end - first > 1:
                own = list(islice(lines, first - position, end - position))
                position = end
                if not well_formed.fullmatch("".join(own)):
                    message = "a quote in this row is not closed"
                    raise ProgramError(message, self._line_span(first), _QUOTE_HINT)
                if self._look_like_rows(own, len(cells)):
                    message = f"a quote in this row closes on line {end}, and takes in whole rows"
                    hint = f"{_QUOTE_HINT}. If it is one cell, take its line breaks out"
                    raise ProgramError(message, self._line_span(first), hint)

    def _look_like_rows(self, lines: list[str], width: int) -> bool:
        """Whether each line has the delimiters of a row. In prose, a space follows each comma."""
        is_spaced = self.delimiter + " " in lines[0].partition('"')[0]
        separator = re.compile(re.escape(self.delimiter) + ("" if is_spaced else "(?! )"))
        counts = [len(separator.findall(line)) for line in lines if line.strip()]
        return counts[0] >= width - 1 and counts[1:] == [counts[0]] * (len(counts) - 1)

    def _numbered(self, delimiter: str) -> Iterator[tuple[int, int, list[str]]]:
        """Each row, after the index of its first line and that of the line that follows it."""
        reader, first = csv.reader(self._lines(), delimiter=delimiter, skipinitialspace=True), 0
        try:
            for cells in reader:
                yield first, reader.line_num, cells
                first = reader.line_num
        except csv.Error as fault:
            hint = "look for a quote that is not closed"
            raise ProgramError(str(fault), self._line_span(first), hint) from None

    def _lines(self) -> Iterator[str]:
        """The lines and an empty one, so that a quote left open on the last spans two as well."""
        return chain(io.TextIOWrapper(io.BytesIO(self._encoded), "utf-8", newline=""), ["\n"])

    def _line_span(self, index: int) -> Span:
        return Span(self.source, sum(map(len, islice(self._lines(), index))))


def trimmed(row: list[str]) -> list[str]:
    """The row without the spaces around its cells, and without empty cells at its end."""
    cells = list(map(str.strip, row))
    while cells and not cells[-1]:
        cells.pop()
    return cells
