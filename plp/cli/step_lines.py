"""Reading a stream's steps, one a line: CSV under a header, JSON objects, or facts as terms."""

import csv
import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TextIO

from plp.errors import Note, PlpError, Source, Span
from plp.grounding.data.cells import read_cell
from plp.grounding.data.columns import is_grouped, is_number, read_among_numbers
from plp.syntax.reader import split_clauses

_WORDS: dict[str, object] = dict.fromkeys(["", "NA", "NaN", "nan", "null"])
_WORDS |= dict.fromkeys(["true", "True", "TRUE"], True)
_WORDS |= dict.fromkeys(["false", "False", "FALSE"], False)


class StepLines:
    """The first line shows the format. The columns that are `kept` are no observations."""

    def __init__(self, path: str, kept: Sequence[str]) -> None:
        self._path, self._kept = path, kept
        self._number, self._line = 0, ""
        self._header: list[str] = []
        self._delimiter = ","
        self._parse: Callable[[str], Any] | None = None

    def __iter__(self) -> Iterator[str]:
        """Each line that is a step, as soon as it has arrived."""
        with self._opened() as file:
            for line in file:
                self._number, self._line = self._number + 1, line.rstrip("\n")
                text = line.strip()
                if text.startswith("%") or not (text or len(self._header) == 1):
                    continue
                if self._parse is not None or self._choose_format(text):
                    yield self._line

    def read(self, line: str) -> tuple[Any, dict[str, object]]:
        """What the step is given, and its kept columns."""
        assert self._parse is not None
        given = self._parse(line)
        return given, {name: given.pop(name, None) for name in self._kept}

    def placed(self, error: PlpError) -> PlpError:
        """The error, at the line in hand. One about a clause keeps its place."""
        name = "<stdin>" if self._path == "-" else self._path
        source, span = Source(name, "\n" * (self._number - 1) + self._line), error.span
        here = Span(source, self._number - 1)
        if span is None:
            error.span = here
        elif span.source.name == "<goal>":
            within = self._line.find(span.source.text)
            error.span = Span(source, here.offset + (within + span.offset if within >= 0 else 0))
        else:
            error.notes += (Note("this is the step", here),)
        return error

    def _opened(self) -> TextIO:
        path = 0 if self._path == "-" else self._path
        try:
            return open(path, encoding="utf-8-sig", errors="replace", closefd=path != 0)
        except OSError as fault:
            raise PlpError(f"cannot read {path}: {str(fault.strerror).lower()}") from None

    def _choose_format(self, first: str) -> bool:
        """Whether the first line is a step, and no header."""
        if first.startswith("{"):
            self._parse = _json_object
        elif split_clauses(first)[0][0].endswith("."):
            self._parse = lambda line: split_clauses(line)[0]
        else:
            self._parse, self._delimiter = self._row, next((it for it in "\t;" if it in first), ",")
            self._header = self._cells(self._line)
            if len(set(self._header)) < len(self._header) or "" in self._header:
                raise self.placed(PlpError("each column needs a name of its own"))
        absent = [it for it in self._kept if it not in self._header and not first.startswith("{")]
        if absent:
            raise self.placed(PlpError(f"there is no column {absent[0]} to keep"))
        return not self._header

    def _row(self, line: str) -> dict[str, object]:
        cells, header = self._cells(line), self._header
        if len(cells) != len(header):
            raise PlpError(f"the header has {len(header)} columns, but this row has {len(cells)}")
        return {
            name: cell if name in self._kept else _WORDS[cell] if cell in _WORDS else _value(cell)
            for name, cell in zip(header, cells, strict=True)
        }

    def _cells(self, line: str) -> list[str]:
        try:
            rows = csv.reader([line], delimiter=self._delimiter, skipinitialspace=True)
            return [cell.strip() for cell in next(rows) or [""]]
        except csv.Error as fault:
            raise PlpError(f"this is no row of CSV: {fault}") from None


def _value(cell: str) -> object:
    if cell.startswith("likelihood(") and cell.endswith(")"):
        return [read_cell(each.strip()) for each in cell.partition("(")[2][:-1].split(",")]
    value = read_cell(cell)
    if isinstance(value, str) and is_number(cell):  # As a spreadsheet saves it.
        if is_grouped(cell):
            raise PlpError(
                f"the comma in {cell} may mark thousands or decimals", hint="use a point"
            )
        return read_among_numbers(cell)
    return value


def _json_object(line: str) -> dict[str, object]:
    try:
        given = json.loads(line)
    except (ValueError, RecursionError) as fault:
        raise PlpError(f"this is no JSON: {getattr(fault, 'msg', fault)}") from None
    if not isinstance(given, dict):
        raise PlpError('a step is a JSON object, such as {"alarm": true}')
    return given
