"""Examples as a sparse table of numbers.

A column is an observation. That of a reading holds its value. The two of a truth hold the
likelihoods of false and of true, so that to observe a truth is to give the other a likelihood of 0.
"""

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from plp.circuit.batch.tape import Flags, Floats
from plp.results.observations import Examples

Indexes: TypeAlias = NDArray[np.int64]

_FEW = 1 << 10


class ExampleCells(NamedTuple):
    """Some `examples`, by their positions. Each cell has a row among those, in rising order."""

    examples: Indexes
    rows: Indexes
    columns: Indexes
    numbers: Floats

    def distinct_columns(self) -> Indexes:
        if len(self.columns) < _FEW:
            return np.unique(self.columns)
        return np.flatnonzero(np.bincount(self.columns))

    def where(self, is_kept: Flags) -> "ExampleCells":
        """The examples that are kept."""
        kept = is_kept[self.rows]
        rows = (np.cumsum(is_kept) - 1)[self.rows[kept]]
        return ExampleCells(self.examples[is_kept], rows, self.columns[kept], self.numbers[kept])

    def bounds(self) -> Indexes:
        """Where each example's cells start, and where the last one's end."""
        return np.searchsorted(self.rows, np.arange(len(self.examples) + 1))

    def alike(self, is_telling: Flags, by_value: bool = False) -> Iterator["ExampleCells"]:
        """The groups of examples that agree on the telling cells: in columns, or in values too."""
        if not is_telling.any():
            yield self
            return
        keys: list[set[object]] = [set() for _ in self.examples]
        rows, columns, numbers = (each[is_telling].tolist() for each in self[1:])
        for row, column, number in zip(rows, columns, numbers, strict=True):
            keys[row].add((column, number) if by_value else column)
        groups: dict[frozenset[object], list[int]] = {}
        for row, key in enumerate(keys):
            groups.setdefault(frozenset(key), []).append(row)
        bounds = self.bounds()
        for members in map(np.array, groups.values()):
            yield self.taken(members, bounds)

    def taken(self, members: Indexes, bounds: Indexes) -> "ExampleCells":
        """The examples in these rows, in a time that depends on them alone."""
        sizes = bounds[members + 1] - bounds[members]
        rows = np.repeat(np.arange(len(members)), sizes)
        at = np.arange(len(rows)) + (bounds[members] - (np.cumsum(sizes) - sizes))[rows]
        return ExampleCells(self.examples[members], rows, self.columns[at], self.numbers[at])


def cells_of(examples: Examples) -> ExampleCells:
    positions, columns, numbers = np.arange(len(examples)), examples.observations, examples.numbers
    numbers = np.full(len(columns), np.nan) if numbers is None else numbers
    if (is_plain := np.isnan(numbers)).any():
        columns, numbers = columns ^ is_plain, np.where(is_plain, 0.0, numbers)
    return ExampleCells(positions, np.repeat(positions, np.diff(examples.bounds)), columns, numbers)
