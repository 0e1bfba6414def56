"""Examples, each of which observes some ground atoms and leaves the others unknown."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from plp.errors import EvidenceError, Source
from plp.grounding.data.frames import Frame, as_python, frame_columns
from plp.limits import Budget
from plp.results.observations.collection import (
    READING,
    Collector,
    ExampleLayout,
    Examples,
    Vocabulary,
)
from plp.results.observations.evidence import add_evidence
from plp.results.observations.listed import add_listed
from plp.results.observations.tables import add_columns, add_sheet
from plp.syntax.reader import read_source

__all__ = ["READING", "ExampleLayout", "Examples", "Vocabulary", "read_examples"]


def read_examples(
    data: Any, vocabulary: Vocabulary, budget: Budget, layout: ExampleLayout
) -> Examples:
    """Read a file or several, a frame, a mapping of columns, or an iterable of examples.

    With `layout.columns`, the data is an array or an iterable of rows that have a cell for each.
    Without them, such rows of an atom's arguments have their label last. None is one example
    that observes nothing.
    """
    collector, frame, columns = (
        Collector(vocabulary, budget, layout),
        frame_columns(data, _unless_floats),
        layout.columns,
    )
    if layout.label is not None and layout.atom is None:
        raise EvidenceError("a label needs an atom", hint="say whose it is, as in same(left,right)")
    has_names = (frame and frame.names) or isinstance(data, Mapping) or _is_file(data)
    if layout.atom is not None and columns is None and not has_names:
        data = _cells("", data)
        if data and not _is_file(data[0]):
            columns = [*map(str, range(len(_cells("of row 1", data[0]))))]
    if data is None:
        collector.add([])
    elif frame and frame.names and columns is None:
        add_columns(collector, *frame)
    elif columns is not None:
        add_columns(collector, list(columns), _transposed(data, frame, len(columns)))
    elif isinstance(data, Mapping):
        add_columns(collector, list(data), [_cells(name, data[name]) for name in data])
    elif _is_file(data) or (isinstance(data, (list, tuple)) and data and all(map(_is_file, data))):
        for file in [data] if _is_file(data) else data:
            source = file if isinstance(file, Source) else read_source(file)
            is_sheet = source.name.lower().endswith((".csv", ".tsv")) or layout.atom is not None
            (add_sheet if is_sheet else add_evidence)(collector, source)
    elif frame or hasattr(data, "ndim"):
        raise EvidenceError("an array does not say what it observes", hint="pass its columns too")
    elif isinstance(data, Iterable) and not isinstance(data, bytes):
        add_listed(collector, data)
    else:
        raise EvidenceError(f"{data!r:.40} is not a file, a frame or a list of examples")
    return collector.examples()


def _unless_floats(cells: Any) -> Any:
    """As Python's objects, but for an array of floats: readings would only become one again."""
    dtype = getattr(cells, "dtype", None)
    is_plain = isinstance(dtype, np.dtype) and dtype == np.float64 and not np.ma.isMA(cells)
    return np.asarray(cells) if is_plain else as_python(cells)


def _is_file(data: object) -> bool:
    return isinstance(data, (str, os.PathLike, Source))


def _cells(name: object, cells: Any) -> list[Any]:
    if isinstance(cells, str) or not isinstance(cells, Iterable):
        hint = "a mapping holds whole columns; put a single example in a list"
        raise EvidenceError(f"the column {name} is {cells!r:.40}, not a list of cells", hint=hint)
    return list(as_python(cells))


def _transposed(data: Any, frame: Frame | None, width: int) -> list[list[Any]]:
    if _is_file(data) or hasattr(type(data), "columns") or isinstance(data, Mapping):
        raise EvidenceError("this data names its own columns", hint="leave out `columns`")
    if frame and len(frame.columns) == width:
        return frame.columns
    rows = [_cells(f"of row {number}", row) for number, row in enumerate(_cells("", data), 1)]
    for number, row in enumerate(rows, 1):
        if len(row) != width:
            raise EvidenceError(f"row {number} has {len(row)} cells, for {width} columns")
    return [[row[at] for row in rows] for at in range(width)]
