"""Tables held in memory: frames, Series and arrays, which are read alike, and plain rows."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import Any, NamedTuple

from plp.errors import ProgramError
from plp.grounding.data.tables import BLANKS_HINT, ROWS_AT_A_TIME, DataTable, RowBatch, in_batches
from plp.grounding.data.typed import (
    PLAIN_TYPES,
    Cells,
    converted,
    is_missing,
    python_values,
    table_values,
)

_LARGEST_EXACT = 2.0**53
_NARROW_FLOATS = {"float16": "f2", "float32": "f4", "float[pyarrow]": "f4"}


class Frame(NamedTuple):
    """Columns of Python objects. `names` is empty if they have none."""

    names: list[Any]
    columns: list[list[Any]]


def frame_columns(data: Any, read: Callable[[Any], Any] | None = None) -> Frame | None:
    """The columns of a frame, a Series or an array, or None for other data.

    Each is `read`, by default as Python's objects.
    """
    read = read or as_python
    if hasattr(type(data), "collect"):  # A lazy frame of Polars.
        data = data.collect()
    if hasattr(data, "columns"):
        names = list(data.columns)
        if len(set(map(str, names))) < len(names):
            raise ProgramError("two columns have the same name", hint="rename one")
        return Frame(names, [read(data[name]) for name in names])
    if fields := getattr(getattr(data, "dtype", None), "names", None):
        return Frame(list(fields), [read(data[name]) for name in fields])
    is_array = hasattr(data, "tolist") or hasattr(data, "to_list")
    dimensions = len(getattr(data, "shape", ())) if is_array else 0
    if dimensions == 2:
        return Frame([], list(read(data.T)))
    if dimensions == 1:
        name = getattr(data, "name", None)
        return Frame([name] if name else [], [read(data)])
    return None


def as_python(data: Any) -> Any:
    """A Series, an array or a NumPy scalar as Python's own objects; anything else as it is."""
    if narrow := _NARROW_FLOATS.get(str(getattr(data, "dtype", "")).lower()):
        data = _widened(data, narrow)
    if hasattr(data, "to_list"):
        return data.to_list()
    # NumPy's `tolist` gives bare integers for times that are finer than Python's.
    kind = getattr(getattr(data, "dtype", None), "kind", "")
    if kind == "m":
        data = data.astype("timedelta64[us]")
    elif kind == "M" and data.dtype.name.endswith(("ns]", "ps]", "fs]", "as]")):
        import numpy as np

        return np.vectorize(_iso_text, [object])(data.astype("datetime64[ns]").astype(str)).tolist()
    return data.tolist() if hasattr(data, "tolist") else data


def _widened(data: Any, narrow: str) -> Any:
    """Narrow floats as the doubles that their text spells, so that 0.1 stays 0.1."""
    if hasattr(data, "cast"):  # Polars.
        return data.cast(str).cast(float)
    if hasattr(data, "to_numpy"):  # pandas.
        data = data.to_numpy(narrow, na_value=math.nan)
    import numpy as np

    return np.asanyarray(data).astype(str).astype(float)


def _iso_text(nanoseconds: str) -> str | None:
    """NumPy's text of a time, as `isoformat` would have it."""
    return None if nanoseconds == "NaT" else nanoseconds.removesuffix("000").removesuffix(".000000")


def frame_table(name: str, frame: Frame, takes_blanks: bool) -> DataTable:
    parts = zip(*map(in_batches, frame.columns), strict=True)
    batches = (RowBatch(len(part[0]), part) for part in parts)
    names = list(map(str, frame.names or range(len(frame.columns))))
    return converted(DataTable(name, names, lambda _: batches), _values, takes_blanks)


def _values(cells: Cells, column: str) -> Cells:
    """Convert a column. Whole floats become integers, as one gap makes all cells floats."""
    types = set(map(type, cells))
    if not types <= {int, str} and any(map(math.isnan if types == {float} else is_missing, cells)):
        raise ProgramError(f"the column {column} has no value", hint=BLANKS_HINT)
    if not types <= {int, str} and (types != {float} or any(map(float.is_integer, cells))):
        cells = [int(cell) if _is_whole(cell) else cell for cell in cells]
        types = set(map(type, cells))
    return table_values(cells, types)


def _is_whole(cell: object) -> bool:
    return isinstance(cell, float) and cell.is_integer() and abs(cell) < _LARGEST_EXACT


def rows_table(name: str, rows: Iterable[Any], takes_blanks: bool) -> DataTable:
    """Make a table of rows, each a tuple or a list of a caller's values, or a single value."""

    def batches() -> Iterator[RowBatch]:
        arity = None
        for first_row, batch in zip(count(1, ROWS_AT_A_TIME), in_batches(rows)):
            if not set(map(type, batch)) <= {tuple, list}:
                batch = list(map(_as_row, batch))
            arity = len(batch[0]) if arity is None else arity
            if set(map(len, batch)) != {arity}:
                at = next(at for at, row in enumerate(batch) if len(row) != arity)
                cause = f"it has {len(batch[at])} values, and row 1 has {arity}"
                raise table.error(first_row + at, cause)
            yield RowBatch(len(batch), list(zip(*batch, strict=True)))

    table = DataTable(name, [], lambda _: batches())
    return converted(table, _given_values, takes_blanks)


def _as_row(given: Any) -> Any:
    row = as_python(given)
    return row if isinstance(row, (tuple, list)) else (row,)


def _given_values(cells: Cells, column: str) -> Cells:
    types = set(map(type, cells))
    return python_values(cells if types <= PLAIN_TYPES else list(map(as_python, cells)), types)
