"""*Emissions*: all the places in the batches where one case of one kind of reading is weighed."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from plp.circuit.batch.tape import Floats
from plp.measures.quantities import LOG_LIKELIHOOD, LOG_MASS
from plp.tasks.learning.measured.batches import Occurrences, ReadingBatch
from plp.tasks.learning.measured.cells import Indexes
from plp.tasks.learning.measured.expressions import COEFFICIENT, DATUM, Expression

_RANK_BITS = 24


class Emission(NamedTuple):
    """An expression and its data, each of which is an array of the `size`, or one number."""

    expression: Expression
    data: list[Any]
    size: int

    @property
    def coefficients(self) -> frozenset[int]:
        return self.expression.coefficients[-1]

    @property
    def family(self) -> str:
        """Its name, if this is the likelihood of a value or of an interval."""
        operation, subject, _ = self.expression.root
        return str(subject) if operation in (LOG_LIKELIHOOD, LOG_MASS) else ""

    @property
    def is_interval(self) -> bool:
        return self.expression.root.operation == LOG_MASS

    def parameter_nodes(self) -> tuple[int, ...]:
        return self.expression.root.parts[1 + self.is_interval :] if self.family else ()

    def bare(self) -> dict[int, int]:
        """The coefficients that are parameters all by themselves, with their places."""
        nodes = [self.expression.nodes[at] for at in self.parameter_nodes()]
        return {it.subject: at for at, it in enumerate(nodes) if it.operation == COEFFICIENT}

    def logs(self, numbers: Floats) -> Floats:
        return self._whole(self.expression.values(numbers, self.data)[-1])

    def points(self) -> Floats:
        """The values that were observed. An interval stands for its middle, or its finite end."""
        nodes, parts = self.expression.nodes, self.expression.root.parts
        ends = [self._whole(self.data[nodes[it].subject]) for it in parts[: 1 + self.is_interval]]
        if not self.is_interval:
            return ends[0]
        low, high = ends
        ends = [np.where(low > -np.inf, low, high), np.where(high < np.inf, high, low)]
        return (ends[0] + ends[1]) / 2

    def taken(self, at: Any) -> "Emission":
        data = [each[at] if np.ndim(each) else each for each in self.data]
        return Emission(self.expression, data, len(np.broadcast_to(0, self.size)[at]))

    def _whole(self, values: Any) -> Floats:
        return values if np.ndim(values) else np.full(self.size, values)


class _Region(NamedTuple):
    """Where some readings are in a batch: their first lines, the inputs that those add to, and the
    rows if some are missing.
    """

    batch: int
    lines: Indexes
    inputs: Indexes
    rows: Indexes | None
    span: slice

    def of_case(self, firsts: Indexes, case: int) -> Any:
        if self.rows is not None:
            return firsts + case, self.rows
        return firsts[0] + case if len(firsts) == 1 else firsts + case


class Feature:
    """Readings whose cases have the same expressions. There is an emission for each case.

    `identities` are alike for readings of the same rank in the same example, whatever the feature.
    """

    def __init__(
        self, key: tuple[Any, ...], batches: Sequence[ReadingBatch], at: list[int]
    ) -> None:
        *expressions, self.are_outweighed = key
        self._regions: list[_Region] = []
        self.size = 0
        found = [
            self._add(number, batches[number], batches[number].occurrences[key]) for number in at
        ]
        sizes = [each.span.stop - each.span.start for each in self._regions]
        self.identities, *data = (_joined(each, sizes) for each in zip(*found, strict=True))
        self.emissions: list[Emission] = []
        for expression in expressions:
            count = sum(node.operation == DATUM for node in expression.nodes)
            self.emissions.append(Emission(expression, data[:count], self.size))
            del data[:count]

    def example(self, at: int) -> int:
        return int(self.identities[at]) >> _RANK_BITS

    def put(self, case: int, logs: Floats, batches: Sequence[ReadingBatch]) -> None:
        for region in self._regions:
            target, own = batches[region.batch].logs, logs[region.span]
            is_flat = region.rows is not None or len(region.lines) == 1
            places = region.of_case(region.lines, case)
            target[places] = own if is_flat else own.reshape(len(region.lines), -1)

    def shares(self, case: int, counts: Sequence[Floats]) -> Floats:
        """How much of each reading the case accounts for, from the outputs of each batch."""
        found = [counts[it.batch][it.of_case(it.inputs, case)].ravel() for it in self._regions]
        return found[0] if len(found) == 1 else np.concatenate(found)

    def _add(self, number: int, batch: ReadingBatch, found: Occurrences) -> list[Any]:
        roots, lines = np.array(found.roots), np.array(found.firsts)
        shape = len(lines), batch.values.shape[1]
        known: dict[object, Any] = {}

        def gathered(origins: Sequence[int | float]) -> Any:
            key = (*origins,), (*map(type, origins),)
            if key not in known:
                known[key] = _gathered(origins, batch.values)
            return known[key]

        is_missing = np.broadcast_to(np.isnan(gathered(found.owns)), shape)
        kept = np.nonzero(~is_missing) if is_missing.any() else None
        size = is_missing.size if kept is None else len(kept[0])
        firsts, rows = (lines, None) if kept is None else (lines[kept[0]], kept[1])
        span = slice(self.size, self.size + size)
        self._regions.append(_Region(number, firsts, batch.input_of[firsts], rows, span))
        self.size += size
        ranks = np.arange(len(roots)) - np.searchsorted(roots, roots)
        identities = (batch.examples[roots] << _RANK_BITS) + ranks[:, None]
        columns = [identities, *map(gathered, zip(*found.origins, strict=True))]
        flat = {id(it): np.broadcast_to(it, shape) for it in columns if np.ndim(it)}
        flat = {key: each.ravel() if kept is None else each[kept] for key, each in flat.items()}
        return [flat.get(id(each), each) for each in columns]


def features_of(batches: Sequence[ReadingBatch]) -> list[Feature]:
    users: dict[tuple[Any, ...], list[int]] = {}
    for number, batch in enumerate(batches):
        for key in batch.occurrences:
            users.setdefault(key, []).append(number)
    return [Feature(key, batches, at) for key, at in users.items()]


def _gathered(origins: Sequence[int | float], values: Floats) -> Any:
    """A line for each origin, or one number if they are all that constant."""
    is_line, numbers = np.array([type(each) is int for each in origins]), np.array(origins)
    if is_line.all():
        return values[numbers]
    if not is_line.any():
        return numbers[0] if (numbers == numbers[0]).all() else numbers[:, None]
    lines = values[np.where(is_line, numbers, 0).astype(int)]
    return np.where(is_line[:, None], lines, numbers[:, None])


def _joined(parts: Sequence[Any], sizes: list[int]) -> Any:
    if len(parts) == 1 or all(np.ndim(each) == 0 and each == parts[0] for each in parts):
        return parts[0]
    return np.concatenate([*map(np.broadcast_to, parts, sizes)])
