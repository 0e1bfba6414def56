"""The circuits of a group of examples, with an input for each log-weight that is not a constant.

An observed atom is a choice that guesses which of its cases holds, weighted by their likelihoods.
Where the atom is missing, they all weigh 1. So examples about the same atoms are the rows of one
circuit. Each of the others has a root of its own. Readings that have the same cases, as the columns
of a mixture do, share one guess, whose log-weights are the sums of theirs.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from plp.arrays import ints_of
from plp.circuit.batch.cpu import evaluate
from plp.circuit.batch.tape import Floats, Tape, slots_of
from plp.circuit.circuit import ZERO, FlatCircuit
from plp.errors import EvidenceError
from plp.inference.context import Context
from plp.limits import Budget
from plp.lineage.literals import FALSE, TRUE, negate
from plp.results.observations import Examples
from plp.syntax.writer import shown
from plp.tasks.learning.measured.cells import ExampleCells, Indexes
from plp.tasks.learning.measured.groups import ExampleGroup, LogWeight, Reading
from plp.tasks.learning.tapes import FIXED, agreement, counting, include, with_weights

# Compiling an observation costs about as much as a whole run does on it for so many rows.
_ROWS_OF_COMPILING = 200
_MOST_WORK, _STEPS_TO_START = 48, 4000


class Occurrences(NamedTuple):
    """Readings whose cases have the same expressions.

    Each has its root, the line of its first case, the line of its value, and for each datum of each
    case an origin: a line of values, or a float.
    """

    roots: list[int]
    firsts: list[int]
    owns: list[int | float]
    origins: list[list[int | float]]


class ReadingBatch:
    """`examples` has a line for each root, and a column for each row, as `values` has for each
    observation, and `logs` for each log-weight. `input_of` has the input that each adds to.

    The outputs are each root's log-likelihood, the weights' counts, and those of the inputs.
    """

    def __init__(self, group: ExampleGroup, cells: ExampleCells, examples: Examples) -> None:
        self.group = group
        self.occurrences: dict[tuple[Any, ...], Occurrences] = {}
        # Each reading of each root, and the line of its first case.
        self.readings: list[tuple[int, Reading, int]] = []
        self._lineage = group.grounding.lineage
        self._line_of: dict[int, int] = {}  # By outcome.
        self._settings: list[tuple[int, Floats]] = []
        self._required: list[list[int]] = []
        self._factors: list[int] = []
        self._line_count = 0
        self._guesses: dict[tuple[int, ...], int] = {}  # The root's first lines, by their cases.
        self._added_to: dict[int, int] = {}  # By line.
        self._cells, self._examples = cells, examples

    def together(self) -> "ReadingBatch":
        cells = self._cells
        columns = cells.distinct_columns()
        lines = np.zeros(columns.max(initial=0) + 1, np.int64)
        lines[columns] = np.arange(len(columns))
        self._lay_out(cells.examples[None, :], len(columns), lines[cells.columns], cells.rows)
        self._add_root({column: line for line, column in enumerate(columns.tolist())})
        return self

    def separately(self) -> "ReadingBatch":
        cells, size = self._cells, 2 * len(self._examples.atoms) + 1
        keys, lines = np.unique(cells.rows * size + cells.columns, return_inverse=True)
        self._lay_out(cells.examples[:, None], len(keys), lines, np.zeros_like(lines))
        roots: list[dict[int, int]] = [{} for _ in cells.examples]
        for line, key in enumerate(keys.tolist()):
            roots[key // size][key % size] = line
        for lines_of_root in roots:
            self._add_root(lines_of_root)
        return self

    def compiled(self, context: Context) -> tuple[FlatCircuit, list[int]]:
        compiler = context.compiler(self._lineage)
        roots = [int(compiler.conjunction(ints_of(each))) for each in self._required]
        return compiler.finish(), roots

    def schedule(
        self,
        compiled: tuple[FlatCircuit, list[int]],
        of_outcome: dict[int, int],
        weight_count: int,
        budget: Budget,
    ) -> None:
        tape, (circuit, roots) = Tape(), compiled
        weights = tape.constants(np.zeros(weight_count))
        is_own = np.ones(self._line_count, bool)
        is_own[[*self._added_to]] = False
        self.input_of = is_own.cumsum() - 1
        self.input_of[~is_own] = self.input_of[[*self._added_to.values()]]
        copies, lines = tape.inputs(len(roots)), tape.inputs(int(is_own.sum()), log=True)
        sources = np.full(self._lineage.choices.outcome_count(), FIXED)
        sources[[*of_outcome]] = [*of_outcome.values()]
        sources[[*self._line_of]] = weight_count + self.input_of[[*self._line_of.values()]]
        slots = slots_of(np.concatenate([weights, lines, [ZERO]]))
        totals = include(tape, circuit, self._lineage, sources, slots, slots_of([]))[roots]
        for line in self._factors:
            totals = tape.products(totals, lines[self.input_of[line]])
        self._schedule = counting(tape, totals, copies, slots[:-1], budget)
        budget.reserve(24 * (len(roots) + self._line_count) * self.examples.shape[1])
        self._inputs = np.zeros((len(roots) + len(lines), self.examples.shape[1]))
        self.copies, self.logs = self._inputs[: len(roots)], self._inputs[len(roots) :]
        if self._added_to:
            self.logs = np.zeros((self._line_count, self.examples.shape[1]))
            self._layers = _layers(self.input_of)
        for line, logs in self._settings:
            self.logs[line] = logs
        self._settings.clear()

    def run(self, weights: Floats, budget: Budget) -> tuple[Floats, Floats, Floats]:
        """The outputs, a line for each. The counts of the weights are added up."""
        roots, lines = len(self.copies), len(self.copies) + len(weights)
        if self._added_to:
            sums = self._inputs[roots:]
            sums[:] = 0.0
            for targets, sources in self._layers:
                sums[targets] += self.logs[sources]
        outputs = evaluate(with_weights(self._schedule, weights), self._inputs.T, budget).T
        logs = outputs[:roots] + self._lineage.choices.log_scale
        return logs, np.einsum("ij->i", outputs[roots:lines]), outputs[lines:].copy()

    def _lay_out(self, examples: Indexes, count: int, lines: Indexes, rows: Indexes) -> None:
        """Put the cells in their places. Several likelihoods of one truth multiply."""
        cells, self.examples = self._cells, examples
        self.values = values = np.full((count, examples.shape[1]), np.nan)
        values[lines, rows] = cells.numbers
        if np.count_nonzero(values == values) == len(lines):
            return
        is_truth = np.isin(cells.columns & ~1, [*self.group.literals])
        values[lines[is_truth], rows[is_truth]] = 1.0
        np.multiply.at(values, (lines[is_truth], rows[is_truth]), cells.numbers[is_truth])
        for at in np.flatnonzero(~is_truth & (values[lines, rows] != cells.numbers))[:1]:
            atom: Any = self._examples.atoms[cells.columns[at] >> 1]
            example = cells.examples[cells.rows[at]]
            message = f"{self._examples.name(example)} has two values for {shown(atom.args[0])}"
            raise EvidenceError(message, self._examples.span(example))

    def _add_root(self, lines: dict[int, int]) -> None:
        group, self._guesses = self.group, {}
        if not self._required:
            for outcome, weight in group.varying.items():
                self._line_of[outcome] = self._add_lines([weight], (False,), 0.0, lines)
            self._factors = [self._add_lines([it], (False,), 0.0, lines) for it in group.factors]
        required = group.grounding.evidence.to_list()
        has_gaps = np.isnan(self.values).any(axis=1) if self.values.shape[1] > 1 else None
        for reading in group.shared:
            required.append(self._weighed(reading, lines, False))
        for column, line in lines.items():
            if column in group.readings:
                is_gappy = has_gaps is not None and has_gaps[line]
                required.append(self._weighed(group.readings[column], lines, is_gappy))
            elif column & ~1 in group.literals and (column & 1 == 0 or column - 1 not in lines):
                required.append(self._observed(column & ~1, lines))
        self._required.append(required)

    def _observed(self, column: int, lines: dict[int, int]) -> int:
        """What must hold for the likelihoods of a goal's being false and true to count."""
        literal, weights = self.group.literals[column], np.ones((2, self.values.shape[1]))
        for holds in (0, 1):
            if column + holds in lines:
                weights[holds] = np.nan_to_num(self.values[lines[column + holds]], nan=1.0)
        for holds in (0, 1):
            if (weights[holds] == 1).all() and not weights[1 - holds].any():
                return literal if holds else negate(literal)
        first = self._lineage.choices.outcome_count()
        for holds in (0, 1):
            self._line_of[first + holds] = self._add_setting(np.log(weights[holds]))
        return agreement(self._lineage, [[negate(literal)], [literal]])

    def _weighed(self, reading: Reading, lines: dict[int, int], has_gaps: bool) -> int:
        """The same for the cases of a reading. Where it is missing, none of them need hold."""
        own = lines[reading.origin] if type(reading.origin) is int else reading.origin
        first, count = self._lineage.choices.outcome_count(), len(reading.literals)
        line = self._add_lines(reading.weights, reading.are_outweighed, own, lines)
        self.readings.append((len(self._required), reading, line))
        if (cases := (*reading.literals,)) in self._guesses:
            self._added_to.update({line + at: self._guesses[cases] + at for at in range(count)})
            return TRUE
        self._line_of.update({first + at: line + at for at in range(count)})
        bodies = [[literal] for literal in reading.literals]
        if has_gaps:
            is_missing = np.isnan(self.values[int(own)])
            self._line_of[first + count] = self._add_setting(np.where(is_missing, 0.0, -np.inf))
            bodies.append([*map(negate, reading.literals)])
        else:
            self._guesses[cases] = line
        return agreement(self._lineage, bodies + [[FALSE]] * (2 - len(bodies)))

    def _add_lines(
        self,
        weights: list[LogWeight],
        are_outweighed: tuple[bool, ...],
        own: int | float,
        lines: dict[int, int],
    ) -> int:
        key = (*[each.expression for each in weights], are_outweighed)
        found = self.occurrences.get(key)
        if found is None:
            found = self.occurrences[key] = Occurrences([], [], [], [])
        found.roots.append(len(self._required))
        found.firsts.append(self._line_count)
        found.owns.append(own)
        origins = [origin for each in weights for origin in each.origins]
        found.origins.append(
            [own if it is None else lines[it] if type(it) is int else it for it in origins]
        )
        self._line_count += len(weights)
        return found.firsts[-1]

    def _add_setting(self, logs: Floats) -> int:
        self._settings.append((self._line_count, logs))
        self._line_count += 1
        return self._line_count - 1


def _layers(input_of: Indexes) -> list[tuple[Any, Any]]:
    """Inputs and the lines that add to them, with no input twice in a layer."""
    order = input_of.argsort(kind="stable")
    ranks = np.arange(len(order)) - np.searchsorted(input_of[order], input_of[order])
    layers = np.split(order[ranks.argsort(kind="stable")], np.bincount(ranks).cumsum()[:-1])
    return [(_as_slice(input_of[lines]), _as_slice(lines)) for lines in layers]


def _as_slice(places: Indexes) -> Any:
    """If they are consecutive: to index by a slice copies nothing."""
    return slice(places[0], places[-1] + 1) if (np.diff(places) == 1).all() else places


def compiled_batches(
    group: ExampleGroup, examples: Examples, context: Context
) -> Iterator[tuple[ReadingBatch, tuple[FlatCircuit, list[int]]]]:
    is_alone = np.zeros(len(examples), bool)
    for cells, is_together in _parts(group.cells):
        found = _together(group, cells, examples, context) if is_together else None
        if found:
            yield found
        else:
            is_alone[cells.examples] = True
    if not is_alone.any():
        return
    cells = group.cells.where(is_alone[group.cells.examples])
    blocks = [cells]
    if group.columns_read_by_all():  # Then the lineage's own outcomes differ between examples.
        bounds = cells.bounds()
        blocks = [cells.taken(np.array([row]), bounds) for row in range(len(cells.examples))]
    for block in blocks:
        batch = ReadingBatch(group, block, examples).separately()
        yield batch, batch.compiled(context)


def _together(
    group: ExampleGroup, cells: ExampleCells, examples: Examples, context: Context
) -> tuple[ReadingBatch, tuple[FlatCircuit, list[int]]] | None:
    """Unless it is far more work than an example is, whose truths may cut the lineage apart."""
    batch = ReadingBatch(group, cells, examples).together()
    if not group.literals:
        return batch, batch.compiled(context)
    before, bounds = context.budget.spent, cells.bounds()
    largest = cells.taken(np.array([np.diff(bounds).argmax()]), bounds)
    ReadingBatch(group, largest, examples).separately().compiled(context)
    steps = int(context.budget.spent - before) + _STEPS_TO_START
    most = max(_MOST_WORK, len(cells.examples) // _MOST_WORK)
    compiled = context.within(steps * min(len(cells.examples), most), batch.compiled)
    return None if compiled is None else (batch, compiled)


def _parts(whole: ExampleCells) -> Iterator[tuple[ExampleCells, bool]]:
    """Halve the examples while that saves work, and say which parts are worth a circuit."""

    def cost(cells: ExampleCells) -> int:
        return (len(cells.examples) + _ROWS_OF_COMPILING) * len(cells.distinct_columns())

    pending = [whole]
    while pending:
        cells = pending.pop()
        count, width = len(cells.examples), len(cells.distinct_columns())
        if count == 1 or _ROWS_OF_COMPILING * len(cells.rows) < cost(cells):
            yield cells, False
            continue
        if 2 * len(cells.rows) < count * width:
            middles = np.bincount(cells.rows, cells.columns, count) / np.diff(cells.bounds()).clip(
                1
            )
            is_first = middles.argsort(kind="stable").argsort() < count // 2
            halves = [cells.where(is_first), cells.where(~is_first)]
            if sum(map(cost, halves)) < cost(cells):
                pending += halves
                continue
        yield cells, True
