"""Rows of any origin as facts: checked, and each with its probability."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from functools import partial
from itertools import repeat, zip_longest
from typing import Any

from plp.errors import PlpError, ProgramError
from plp.sources.tables import Columns, Row, Table, read_table
from plp.terms import as_probability, as_value

_Weigh = Callable[[int, object], float]  # From a row's number and its cell.

_PLAIN = frozenset({str, int, float})
_EXHAUSTED = object()
_LARGEST_EXACT = 2.0**53


def table_of(name: str, rows: Any) -> Table:
    """A file's table, a pandas or Polars frame, a NumPy array, or any iterable of tuples."""
    if isinstance(rows, Table):
        return rows
    if isinstance(rows, (str, os.PathLike)):
        return read_table(os.fspath(rows), name)
    if hasattr(type(rows), "collect"):
        rows = rows.collect()
    if hasattr(rows, "columns"):
        return _frame_table(name, rows)
    if getattr(rows, "ndim", None) == 2:
        return Table(name, [], Columns([_array_column(column) for column in rows.T]))
    listed = rows.tolist() if hasattr(rows, "tolist") else rows
    if not isinstance(listed, Iterable) or isinstance(listed, (Mapping, bytes)):
        hint = "give a tuple for each fact, such as the items() of a dict"
        raise ProgramError(f"the facts of {name} are a {type(rows).__name__}, not rows", hint=hint)
    return Table(name, [], listed)


def facts_of(
    table: Table, probability: str | int | Iterable[float] | None, any_labels: bool = False
) -> Iterator[tuple[float | None, Row]]:
    """`probability` is a column, by name or position, or has a number for each row."""
    rows = table.rows if table.checked else _checked(table)
    weigh = partial(_weight, table, any_labels)
    if probability is None:
        return zip(repeat(None), rows)
    if isinstance(probability, (str, int)) and not isinstance(probability, bool):
        at = _column(table, probability)
        if isinstance(rows, Columns) and 0 <= at < len(rows.cells) and len(rows.cells) > 1:
            others = Columns([*rows.cells[:at], *rows.cells[at + 1 :]])
            return zip(_weights(list(rows.cells[at]), weigh), others, strict=True)
        return _weighted_by_column(table, rows, at, weigh)
    if isinstance(probability, Iterable) and not isinstance(probability, (Mapping, Set)):
        return _weighted_in_turn(table, rows, probability, weigh)
    raise ProgramError(f"{probability!r:.40} is neither a column nor a probability for each row")


def _weighted_by_column(
    table: Table, rows: Iterable[Row], at: int, weigh: _Weigh
) -> Iterator[tuple[float, Row]]:
    for number, row in enumerate(rows, 1):
        if number == 1:
            if not -len(row) <= at < len(row):
                raise _refusal(table, number, f"there is no column {at}")
            at %= len(row)
        weight = row[at]
        if type(weight) is not float or not 0.0 <= weight <= 1.0:
            weight = weigh(number, weight)
        yield weight, row[:at] + row[at + 1 :]


def _weights(cells: list[Any], weigh: _Weigh) -> list[float]:
    if set(map(type, cells)) == {float} and min(cells) >= 0 and max(cells) <= 1:
        return cells
    return [weigh(number, cell) for number, cell in enumerate(cells, 1)]


def _weighted_in_turn(
    table: Table, rows: Iterable[Row], weights: Iterable[float], weigh: _Weigh
) -> Iterator[tuple[float, Row]]:
    pairs: Iterator[tuple[Any, Any]] = zip_longest(weights, rows, fillvalue=_EXHAUSTED)
    for number, (weight, row) in enumerate(pairs, 1):
        if weight is _EXHAUSTED or row is _EXHAUSTED:
            raise _refusal(table, number, "the rows and the probabilities differ in number")
        yield weigh(number, weight), row


def _frame_table(name: str, frame: Any) -> Table:
    names = [str(column) for column in frame.columns]
    if len(set(names)) < len(names):
        raise ProgramError(f"two columns of {name} have the same name", hint="rename one")
    columns = [frame[column].to_list() for column in frame.columns]
    for column, cells in zip(names, columns, strict=True):
        for number, cell in enumerate(cells, 1):
            if cell is None or (type(cell) is float and cell != cell):
                message = f"{name}, row {number}: the column {column} has no value"
                raise ProgramError(message, hint="fill it in, or drop the row")
    plain = all(_PLAIN.issuperset(map(type, cells)) for cells in columns)
    return Table(name, names, Columns(columns), checked=plain)


def _array_column(column: Any) -> list[Any]:
    """An array has one type, so a column of probabilities makes floats of the integers by it."""
    if (
        column.dtype.kind == "f"
        and ((abs(column) < _LARGEST_EXACT) & (column == column.round())).all()
    ):
        column = column.astype("int64")
    cells: list[Any] = column.tolist()
    return cells


def _checked(table: Table) -> Iterator[Row]:
    arity = None
    for number, given in enumerate(table.rows, 1):
        if hasattr(given, "tolist"):
            given = given.tolist()
        row = tuple(given) if isinstance(given, (tuple, list)) else (given,)
        if not _PLAIN.issuperset(map(type, row)):
            try:
                row = tuple(map(as_value, row))
            except PlpError as error:
                raise _refusal(table, number, error.message, error.hint) from None
        if len(row) != arity:
            if arity is not None:
                raise _refusal(table, number, f"it has {len(row)} values, and row 1 has {arity}")
            arity = len(row)
        yield row


def _column(table: Table, column: str | int) -> int:
    if isinstance(column, int):
        return column
    position = table.position(column)
    if position is None:
        hint = f"its columns are {', '.join(table.columns)}" if table.columns else "give a position"
        raise ProgramError(f"{table.name} has no column {column}", hint=hint)
    return position


def _weight(table: Table, any_labels: bool, number: int, given: object) -> float:
    try:
        label = as_value(given) if any_labels else None
        if isinstance(label, (int, float)) and abs(label) < 1e308:
            return float(label)
        return as_probability(given)
    except PlpError as error:
        raise _refusal(table, number, error.message) from None


def _refusal(table: Table, number: int, cause: str, hint: str = "") -> PlpError:
    if table.place:
        return ProgramError(cause, table.place(number), hint)
    return ProgramError(f"{table.name}, row {number}: {cause}", hint=hint)
