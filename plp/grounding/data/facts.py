"""Tables of any origin, and their rows as facts, each with its probability."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from itertools import chain, islice, repeat
from typing import Any

from plp.errors import Place, PlpError, ProgramError
from plp.grounding.data.databases import database_table, database_tables, is_database
from plp.grounding.data.frames import as_python, frame_columns, frame_table, rows_table
from plp.grounding.data.sheets import read_sheet
from plp.grounding.data.tables import BLANK, DataTable, Positions, Row, RowBatch
from plp.grounding.data.typed import Cells, is_missing
from plp.syntax.writer import write
from plp.terms import as_probability, as_value

_LARGEST_LABEL = 1e308  # A float holds no more.
# The number of the first row of a batch, the labels of its rows, and the batch without them.
_SKIP_HINT = 'to leave such rows out, give --blanks skip, or blanks="skip" in Python'
_Labelled = Iterator[tuple[int, Cells | None, RowBatch]]


def tables_in(path: str, name: str, takes_blanks: bool) -> Iterable[DataTable]:
    """The table `name` of a file. Without a name, all of a database, or one named as the file."""
    if is_database(path) and not name:
        return database_tables(path, takes_blanks)
    return [table_of(name or os.path.splitext(os.path.basename(path))[0], path, takes_blanks)]


def table_of(name: str, rows: Any, takes_blanks: bool) -> DataTable:
    """Make a table of a file's name, a frame, a Series, an array, or any iterable of tuples."""
    if isinstance(rows, DataTable):
        return rows
    if isinstance(rows, (str, os.PathLike)):
        path = os.fspath(rows)
        if is_database(path):
            return database_table(path, name, takes_blanks)
        return read_sheet(path, name, takes_blanks)
    if frame := frame_columns(rows):
        is_series = len(frame.columns) == 1 and len(getattr(rows, "shape", ())) == 1
        if is_series and isinstance(next(iter(frame.columns[0]), None), (tuple, list)):
            table = rows_table(name, frame.columns[0], takes_blanks)
        else:
            table = frame_table(name, frame, takes_blanks)
        return table._replace(row_index=_pandas_index(rows))
    rows = as_python(rows)
    if not isinstance(rows, Iterable) or isinstance(rows, (Mapping, bytes)):
        hint = "give a tuple for each fact, such as the items() of a dict"
        raise ProgramError(f"the facts of {name} are a {type(rows).__name__}, not rows", hint=hint)
    return rows_table(name, rows, takes_blanks)


class TableFacts:
    """A table's `rows`, each with its probability, from a column or from an iterable.

    Columns go by name or position. A row that is skipped for a blank has None for its arguments.
    """

    def __init__(
        self,
        table: DataTable,
        probability: str | int | Iterable[float] | None = None,
        columns: Sequence[str | int] | None = None,
        skips_blanks: bool = False,
        any_labels: bool = False,
    ) -> None:
        self.name, self.optional = table.name, table.optional
        self.arity: int | None = len(table.columns) - isinstance(probability, (str, int))
        if columns is not None or not table.columns:
            self.arity = None if columns is None else len(columns)
        self._origin = table.origin or f"<{table.name}>"
        self._lines = table.lines
        self._count = self._skipped = 0
        batches = _labelled(
            table, probability, None if columns is None else _chosen(table, columns)
        )
        self.rows = chain.from_iterable(
            self._facts(table, *batch, skips_blanks, any_labels) for batch in batches
        )

    def place_of_row(self, number: int) -> Place:
        return self._lines.place(number) if self._lines else Place(self._origin, number)

    def summary(self) -> str:
        """What has been read."""
        rows = f"{self._count - self._skipped:,} row{'s' * (self._count - self._skipped != 1)}"
        origin = self._lines.name if self._lines else self._origin
        skipped = f", after skipping {self._skipped:,} with blanks" if self._skipped else ""
        return f"{write(self.name)}/{self.arity or 0}: {rows} of {origin}{skipped}"

    def _facts(
        self,
        table: DataTable,
        first_row: int,
        labels: Cells | None,
        batch: RowBatch,
        skips_blanks: bool,
        any_labels: bool,
    ) -> Iterator[tuple[float | None, Row | None]]:
        self._count, self.arity = self._count + batch.size, len(batch.columns)
        rows: Iterable[Row | None] = batch.rows()
        if skips_blanks:
            pairs = [*zip(labels or repeat(1), batch.rows(), strict=False)]
            kept = [None if BLANK in row or _is_blank(label) else row for label, row in pairs]
            if labels is not None:
                labels = [1 if row is None else at for at, row in zip(labels, kept, strict=True)]
            rows, self._skipped = kept, self._skipped + kept.count(None)
        weights = repeat(None) if labels is None else _weights(table, labels, first_row, any_labels)
        return zip(weights, rows, strict=False)


def _is_blank(label: object) -> bool:
    return is_missing(label) or label == BLANK


def _chosen(table: DataTable, columns: Sequence[str | int]) -> list[int]:
    if isinstance(columns, (str, Set)) or not isinstance(columns, Iterable) or not len(columns):
        raise ProgramError(f"the columns are a list of names or positions, not {columns!r:.40}")
    return [_column(table, column) for column in columns]


def _labelled(
    table: DataTable, probability: str | int | Iterable[float] | None, chosen: list[int] | None
) -> _Labelled:
    if probability is None:
        return ((first_row, None, batch) for first_row, batch in table.numbered(chosen))
    if isinstance(probability, (str, int)) and not isinstance(probability, bool):
        return _labelled_by_column(table, _column(table, probability), chosen)
    if not isinstance(probability, Iterable) or isinstance(probability, (Mapping, Set)):
        message = f"{probability!r:.40} is neither a column nor a probability for each row"
        raise ProgramError(message)
    index = _pandas_index(probability)
    if index is not None and table.row_index is not None and not index.equals(table.row_index):
        message = f"the rows of {table.name} and their probabilities have different indexes"
        hint = "take both from one frame or, to pair them by position, use .to_numpy()"
        raise ProgramError(message, hint=hint)
    return _labelled_in_turn(table, iter(as_python(probability)), chosen)


def _pandas_index(data: Any) -> Any:
    return data.index if hasattr(type(data), "iloc") else None


def _column(table: DataTable, column: str | int) -> int:
    if isinstance(column, int):
        if table.columns and not -len(table.columns) <= column < len(table.columns):
            raise table.error(1, f"there is no column {column}")
        return column
    position = table.position(str(column))
    if position is None:
        hint = f"its columns are {', '.join(table.columns)}" if table.columns else "give a position"
        raise ProgramError(f"{table.name} has no column {column}", hint=hint)
    return position


def _labelled_by_column(table: DataTable, at: int, chosen: list[int] | None) -> _Labelled:
    for first_row, (size, columns) in table.numbered(chosen and [*chosen, at]):
        if not chosen and not -len(columns) <= at < len(columns):
            raise table.error(1, f"there is no column {at}")
        others = list(columns)
        yield first_row, others.pop(-1 if chosen else at), RowBatch(size, others)


def _labelled_in_turn(table: DataTable, labels: Iterator[Any], chosen: Positions) -> _Labelled:
    differ, count = "the rows and the probabilities differ in number", 0
    for first_row, batch in table.numbered(chosen):
        own = list(islice(labels, batch.size))
        count += len(own)
        if len(own) < batch.size:
            raise table.error(count + 1, differ)
        yield first_row, own, batch
    if list(islice(labels, 1)):
        raise ProgramError(f"{table.name} has {count:,} rows: {differ}")


def _weights(table: DataTable, labels: Cells, first_row: int, any_labels: bool) -> list[float]:
    is_plain = set(map(type, labels)) <= {int, float}
    if is_plain and min(labels) >= 0 and max(labels) <= 1 and not math.isnan(sum(labels)):
        return list(map(float, labels))
    weights: list[float] = []
    try:
        for given in map(as_python, labels):
            label = as_value(given) if any_labels else None
            is_label = isinstance(label, (int, float)) and abs(label) < _LARGEST_LABEL
            weights.append(float(given) if is_label else as_probability(given))
    except PlpError as error:
        hint = _SKIP_HINT if _is_blank(labels[len(weights)]) else ""
        raise table.error(first_row + len(weights), error.message, hint) from None
    return weights
