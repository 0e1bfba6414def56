"""Columns of Python objects, as databases, frames and callers give them, as columns of values."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from plp.errors import PlpError
from plp.grounding.data.cells import JOINT, cell_reader
from plp.grounding.data.tables import BLANK, DataTable, Positions, RowBatch
from plp.terms import as_value, normalized

Cells = Sequence[Any]

PLAIN_TYPES = frozenset({str, int, float})


def converted(
    table: DataTable, convert: Callable[[Cells, str], Cells], takes_blanks: bool
) -> DataTable:
    """The table, which reads all its columns, with `convert` applied to the cells and the name of
    each column that is wanted.

    An error that it raises is given the row of the first cell that fails alone.
    """

    def column(cells: Cells, at: int, first_row: int) -> Cells:
        name = table.columns[at] if table.columns else str(at)
        if takes_blanks and not set(map(type, cells)) <= {int, str}:
            cells = [BLANK if is_missing(cell) else cell for cell in cells]
        try:
            return convert(cells, name)
        except PlpError:
            for number, cell in enumerate(cells, first_row):
                try:
                    convert([cell], name)
                except PlpError as error:
                    raise table.error(number, error.message, error.hint) from None
            raise

    def read(positions: Positions) -> Iterator[RowBatch]:
        for first_row, (size, columns) in table.numbered():
            chosen = range(len(columns)) if positions is None else positions
            for at in chosen:
                if not -len(columns) <= at < len(columns):
                    raise table.error(1, f"there is no column {at}")
            yield RowBatch(size, [column(columns[at], at, first_row) for at in chosen])

    names = list(map(normalized, table.columns))
    return table._replace(name=normalized(table.name), columns=names, read=read)


def is_missing(cell: object) -> bool:
    """Whether a cell is None, or a NaN as NumPy, pandas and Polars have them."""
    if cell is None or type(cell).__name__ in ("NAType", "NaTType"):
        return True
    return not hasattr(cell, "__len__") and cell != cell


def python_values(cells: Cells, types: set[type]) -> Cells:
    """Convert cells, whose types are given, to values. Every `str` is an atom."""
    if not types <= PLAIN_TYPES:
        cells = list(map(as_value, cells))
    elif str not in types:
        return cells
    text = JOINT.join(cells if types == {str} else [cell for cell in cells if type(cell) is str])
    if normalized(text) == text:
        return cells
    return [normalized(cell) if type(cell) is str else cell for cell in cells]


def table_values(cells: Cells, types: set[type]) -> Cells:
    """As `python_values`, but text that spells a number or a quoted atom is read as in a file."""
    cells = python_values(cells, types)
    if types <= {int, float}:
        return cells
    texts = cells if types == {str} else [cell for cell in cells if type(cell) is str]
    reader = cell_reader(JOINT.join(texts), len(texts))
    if reader is str:
        return cells
    return [reader(cell) if type(cell) is str else cell for cell in cells]
