"""Examples as the rows of a table.

A column is named after a ground atom, and holds its truth value. Or it is named after an atom with
one variable, such as `weather(_)`, and holds the argument for which that atom is true. The
column of an atom that has a distribution holds its value.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from plp.errors import EvidenceError, LimitError, PlpError, Source, Span
from plp.grounding.data.cells import read_cell
from plp.grounding.data.columns import is_number, read_decimal
from plp.grounding.data.delimited import Delimited, trimmed
from plp.grounding.data.frames import as_python
from plp.grounding.data.tables import DataTable, name_and_columns
from plp.grounding.data.typed import is_missing
from plp.results.observations.collection import (
    DISTRIBUTION_HINT,
    UNOBSERVED,
    Collector,
    Observation,
    is_truth,
    truth,
    weight_in,
)
from plp.syntax.goals import asked
from plp.syntax.writer import shown
from plp.terms import Term, Value, Var, as_value, compound, flatten, normalized, unflatten

T = TypeVar("T")

_TRUTHS = {
    **dict.fromkeys(["true", "t", "yes", "y"], True),
    **dict.fromkeys(["false", "f", "no", "n"], False),
    **dict.fromkeys(["none", "null", "-"], None),
}
_MISSING = {"", "?", "na", "n/a", "#n/a", "nan"}
_MOST_EXACT = 1 << 53


def add_columns(
    collector: Collector,
    names: Sequence[object],
    columns: Sequence[Sequence[Any]],
    span: Callable[[int], Span] | None = None,
) -> None:
    """Add an example for each row. `span` finds a row in its file, and the header as row -1."""
    if len({len(column) for column in columns}) > 1:
        raise EvidenceError("the columns differ in length")
    table, layout = _NamedColumns(names, columns, span), collector.layout
    if isinstance(layout.weight, str):
        collector.weights += table.read(table.take(layout.weight), weight_in)
    if layout.atom is not None:
        observations, values = _split(_labelled(collector, table, layout.atom))
        collector.add_rows(observations[:, None], None if values is None else values[:, None])
        return
    rows = np.empty((len(columns[0]) if columns else 0, len(table.left)), np.int64)
    numbers = None
    for place, at in enumerate(table.left):
        with table.blaming(at):
            column = _ObservedColumn(collector, names[at])
        if column.measured is None:
            rows[:, place] = table.read(at, column.observation)
        else:
            numbers = np.full(rows.shape, np.nan) if numbers is None else numbers
            rows[:, place], numbers[:, place] = _readings_in(collector, table, at, column.measured)
        collector.budget.spend(len(rows))
    collector.add_rows(rows, numbers)


class _NamedColumns:
    """Reads each distinct cell once, and places errors. `left` has the columns not yet taken."""

    def __init__(
        self,
        names: Sequence[object],
        columns: Sequence[Sequence[Any]],
        span: Callable[[int], Span] | None,
    ) -> None:
        self.left = list(range(len(names)))
        self._names, self._columns, self._span = names, columns, span
        self._row = -1

    def take(self, name: str) -> int:
        named = DataTable(
            "the table", [normalized(str(it)).strip() for it in self._names], lambda _: []
        )
        at = named.position(str(name).strip())
        if at is None:
            hint = f"its columns are {', '.join(named.columns)}"
            raise EvidenceError(f"the examples have no column {name}", self._place(-1), hint)
        self.left = [each for each in self.left if each != at]
        return at

    def read(self, at: int, reader: Callable[[Any], T]) -> list[T]:
        known: dict[object, T] = {}
        results = []
        with self.blaming(at):
            for row, cell in enumerate(as_python(self._columns[at])):
                self._row = row
                key = cell if isinstance(cell, (str, int)) else repr(cell)
                if key not in known:
                    known[key] = reader(as_python(cell))
                results.append(known[key])
        return results

    def plain_numbers(self, at: int) -> NDArray[np.float64] | None:
        """A column at once, if it has only finite numbers and gaps. Those become NaN."""
        cells = self._columns[at]
        types = {float} if isinstance(cells, np.ndarray) else set(map(type, cells))
        if types == {str}:
            cells = [cell or "nan" for cell in cells]
        if types == {str} or types <= {float, int, type(None)}:
            with suppress(ValueError, OverflowError):
                numbers = np.array(cells, float)
                return None if np.isinf(numbers).any() else numbers
        return None

    @contextmanager
    def blaming(self, at: int) -> Iterator[None]:
        self._row = -1
        try:
            yield
        except LimitError:
            raise
        except PlpError as error:
            row = "" if self._span or self._row < 0 else f"row {self._row + 1}, "
            message = f"{row}column {self._names[at]}: {error.message}"
            raise EvidenceError(message, self._place(self._row), error.hint) from None

    def _place(self, row: int) -> Span | None:
        return self._span(row) if self._span else None


def _labelled(collector: Collector, table: _NamedColumns, atom: str) -> list[Observation]:
    """An observation for each row. A bare name takes all the columns but the label's."""
    name, wanted = name_and_columns(atom)
    arguments, label = [*map(table.take, wanted or [])], collector.layout.label
    if label is None and not table.left:
        raise EvidenceError("the examples have no column for their label")
    label_at = table.left.pop() if label is None else table.take(label)
    cells = [table.read(at, partial(_argument_in, collector)) for at in arguments or table.left]
    if collector.measured(compound(name, (Var(),) * len(cells))):
        values = table.read(label_at, partial(_value_in, collector))
        return [
            UNOBSERVED if None in args else _reading(collector, compound(name, tuple(args)), value)
            for value, *args in zip(values, *cells, strict=True)
        ]
    truths = table.read(label_at, _truth_in)
    return [
        UNOBSERVED if holds is None or None in args else collector.of_term(Term(name, *args), holds)
        for holds, *args in zip(truths, *cells, strict=True)
    ]


def _readings_in(
    collector: Collector, table: _NamedColumns, at: int, atom: Value
) -> tuple[NDArray[np.int64], NDArray[np.float64] | float]:
    numbers = table.plain_numbers(at)
    if numbers is not None:
        is_missing = np.isnan(numbers)
        observation = UNOBSERVED if is_missing.all() else collector.reading(atom, 0)[0]
        return np.where(is_missing, UNOBSERVED, observation), numbers
    found = table.read(at, lambda cell: _reading(collector, atom, _value_in(collector, cell)))
    observations, numbers = _split(found)
    return observations, np.nan if numbers is None else numbers


def _split(found: list[Observation]) -> tuple[NDArray[np.int64], NDArray[np.float64] | None]:
    """The observations, and their numbers if any has one."""
    if tuple not in set(map(type, found)):
        return np.array(found, np.int64), None
    pairs = np.array([each if isinstance(each, tuple) else (each, np.nan) for each in found])
    return pairs[:, 0].astype(np.int64), pairs[:, 1]


def _reading(collector: Collector, atom: Value, value: "Value | None") -> Observation:
    if value is None:
        return UNOBSERVED
    if isinstance(value, bool):
        return collector.of_term(atom, value)
    return collector.reading(atom, value)


def _value_in(collector: Collector, cell: Any) -> "Value | None":
    """A number, a constant of the program, or else whether the atom has a value at all."""
    if is_truth(cell) or (isinstance(cell, str) and cell.strip().lower() in ("true", "false")):
        return _truth_in(cell)
    value = _argument_in(collector, cell)
    if isinstance(value, str) and value not in collector.constants:
        raise EvidenceError(f"{cell!r:.40} is not a number", hint="leave an unknown cell empty")
    return value


def add_sheet(collector: Collector, source: Source) -> None:
    """Add the rows of a CSV file. An empty one observes nothing, and is dropped at the end."""
    text = Delimited(source, _rows_split)
    delimiter, rows = text.delimiter, enumerate(text.rows())
    least = 2 if _rows_split(text.sample(delimiter), delimiter) else 1
    header_index, header = next((row for row in rows if len(trimmed(row[1])) >= least), (0, []))
    if not header:
        raise EvidenceError(f"{source.name} is empty", hint="a table starts with a row of atoms")
    names, indexes, data = _rejoined(trimmed(header), delimiter), [], []
    for index, cells in rows:
        collector.budget.spend(len(cells))
        if len(cells) != len(names) and trimmed(cells) and cells != header:
            if len(cells) < len(names) or len(trimmed(cells)) > len(names):
                message = f"the header has {len(names)} cells, and this row has {len(cells)}"
                raise text.error(message, index, "leave a cell empty where nothing was observed")
        if len(cells) >= len(names) and cells != header:
            indexes.append(index)
            data.append(cells)
    while data and not trimmed(data[-1]):
        data.pop()
    indexes.append(header_index)

    def span(row: int) -> Span:
        return text.span(indexes[row])

    for at, name in enumerate(names[1:], 1):  # pandas saves its index first, without a name.
        if not name and any(cells[at].strip() for cells in data):
            raise text.error(f"column {at + 1} has no name", header_index, "name it, or remove it")
    named = [at for at, name in enumerate(names) if name]
    collector.begin(source.name, span)
    columns = [[cells[at] for cells in data] for at in named]
    add_columns(collector, [names[at] for at in named], columns, span)


class _ObservedColumn:
    """A column that is named after an atom."""

    def __init__(self, collector: Collector, name: object) -> None:
        self._collector = collector
        atom = self._atom(name)
        self._parts = flatten(atom)
        self._holes = [at for at, part in enumerate(self._parts) if isinstance(part, Var)]
        if len(self._holes) > 1 or self._holes == [0]:
            hint = "name it after an atom with at most one variable, or remove it"
            raise EvidenceError("this is not an atom", hint=hint)
        is_measured = collector.vocabulary.is_measured
        self.measured = atom if is_measured and is_measured(atom) else None
        if self.measured is not None and self._holes:
            hint = "name a column after each ground atom, or give its arguments with --atom"
            raise EvidenceError(f"{shown(atom)} has a value for each argument", hint=hint)

    def _atom(self, name: object) -> Value:
        operators, predicates, *_ = self._collector.vocabulary
        name = normalized(name) if isinstance(name, str) else name
        for spelling in (name, name.lower()) if isinstance(name, str) else ():
            if (spelling, 0) in predicates:
                return spelling
            if (spelling, 1) in predicates:
                return Term(spelling, Var())
        return asked(name, operators).term

    def observation(self, cell: Any) -> int:
        parts, collector = self._parts, self._collector
        if not self._holes:
            holds = _truth_in(cell)
            return UNOBSERVED if holds is None else collector.of_term(unflatten(parts), holds)
        argument, [hole] = _argument_in(collector, cell), self._holes
        if argument is None:
            return UNOBSERVED
        filled = (*parts[:hole], *flatten(argument), *parts[hole + 1 :])
        return collector.of_term(unflatten(filled), True)


def _truth_in(cell: Any) -> bool | None:
    if not isinstance(cell, str):
        return truth(cell)
    cell = normalized(cell).strip()
    return None if cell.lower() in _MISSING else _written_truth(cell)


def _argument_in(collector: Collector, cell: Any) -> "Value | None":
    """The cell in the spelling that the program has for it, or None if it is missing."""

    def is_known(value: Value) -> bool:
        return flatten(value)[0] in collector.constants

    if isinstance(cell, str):
        cell = normalized(cell).strip()
        if cell.lower() in _MISSING and not (cell.isalpha() and is_known(cell)):
            return None
    if is_missing(cell):
        return None
    readings = _readings(cell)
    return next(filter(is_known, readings), readings[0])


def _written_truth(cell: str) -> bool | None:
    if is_number(cell) and read_decimal(cell) in (0, 1):
        return bool(read_decimal(cell))
    if cell.lower() not in _TRUTHS:
        hint = "name a column of values as in weather(_), and remove one that observes nothing"
        hint += f"; {DISTRIBUTION_HINT}" if is_number(cell) else ""
        raise EvidenceError(f"{cell!r:.40} is not true, false, 1, 0 or empty", hint=hint)
    return _TRUTHS[cell.lower()]


def _readings(cell: object) -> list[Value]:
    """The values that a cell may stand for, the likeliest first.

    Whole numbers in a column with gaps are held as floats, and spreadsheets save true as TRUE.
    """
    given = value = as_value(cell)
    if isinstance(given, str):
        is_spreadsheet_number = is_number(given) and ("," in given or "%" in given)
        value = read_decimal(given) if is_spreadsheet_number else read_cell(given)
        if isinstance(value, str):
            return [value, value.lower()]
    if isinstance(value, (int, float)) and abs(value) < _MOST_EXACT and value == int(value):
        return [int(value), float(value), given]
    return [value, given]


def _rows_split(rows: list[list[str]], delimiter: str) -> int:
    """How many of the rows have several cells."""
    return sum(len(_rejoined(cells, delimiter)) > 1 for cells in rows)


def _rejoined(cells: list[str], delimiter: str) -> list[str]:
    """Rejoin the cells of a header that was typed without quotes around `edge(a,b)`."""
    names: list[str] = []
    depth = 0
    for cell in cells:
        if depth > 0:
            names[-1] += delimiter + cell
        else:
            names.append(cell)
        depth = max(0, depth + cell.count("(") - cell.count(")"))
    return names
