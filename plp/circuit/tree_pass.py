"""The passes over a contraction tree, in floats or else in logarithms.

The backward pass is reverse-mode differentiation: a join's derivative times one operand is the
derivative by the other.
"""

import math
from collections.abc import Callable, Collection, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from plp.circuit.contraction_tree import ContractionTree
from plp.circuit.slicing import BYTES_A_CELL, SlicedJoins, Steps, steps_within_memory
from plp.circuit.tensors import Arithmetic, LogMaxima, LogSums, Plain, Tensor, Underflow
from plp.circuit.wide import Array, WideArray
from plp.limits import Budget

T = TypeVar("T")
_Tables = dict[int, Tensor]

_CELLS_A_STEP = 8
_STEPS_A_JOIN = 256


class LeafEntries(NamedTuple):
    """The entries of a tree's leaves, end to end. A leaf has at least one, and its others are 0."""

    bounds: list[int]  # Table t has those from `bounds[t]` to `bounds[t + 1]`.
    places: Array  # In their tables, row-major.
    numbers: WideArray


class TreePass:
    """Sums, or maximises, the product of a tree's leaves over all values of its variables.

    With `keeps`, `value` keeps its tables for one call of `derivatives` or `best_values`.
    """

    def __init__(
        self,
        tree: ContractionTree,
        entries: LeafEntries,
        maximise: bool,
        keeps: bool,
        budget: Budget,
    ) -> None:
        self._tree = tree
        self._entries = entries
        self._keeps = keeps
        self._budget = budget
        self._arithmetic: Arithmetic = LogMaxima() if maximise else Plain()
        self._steps = steps_within_memory(tree, budget)
        self._root = next(reversed(tree.operands), 0)
        self._tables: _Tables = {}
        if sliced := sum(isinstance(step, SlicedJoins) for step in self._steps.values()):
            budget.watch.stage.count("sliced variables", sliced)

    def value(self) -> WideArray:
        root = self._without_underflow(lambda: self._tables[self._root])
        return self._arithmetic.decode(root.cells, root.exponent)

    def derivatives(self, leaves: Collection[int]) -> WideArray:
        """The derivative of the sum by each entry of these leaves, end to end."""
        tree, (bounds, places, _), needed = self._tree, self._entries, set(leaves)
        for join, (left, right) in tree.operands.items():
            if left in needed or right in needed:
                needed.add(join)

        def backward() -> _Tables:
            one = Tensor([], np.array(self._arithmetic.one), 0)
            return self._backward(self._steps, self._tables, {self._root: one}, needed)

        found = self._without_underflow(backward)
        cells = [
            found[leaf].arranged(tree.variables[leaf])[places[bounds[leaf] : bounds[leaf + 1]]]
            for leaf in leaves
        ]
        exponents = np.repeat([found[leaf].exponent for leaf in leaves], [*map(len, cells)])
        return self._arithmetic.decode(np.concatenate(cells), exponents)

    def best_values(self) -> dict[int, int]:
        """In a pass that maximises, a value for each variable with which it attains its own."""
        chosen: dict[int, int] = {}
        self._without_underflow(lambda: self._choose(self._steps, self._tables, chosen))
        return chosen

    def _without_underflow(self, work: Callable[[], T]) -> T:
        """Do some work after the forward pass."""
        while True:
            try:
                if not self._tables:
                    self._tables = self._forward(self._steps, self._leaves(), self._keeps)
                return work()
            except Underflow:
                self._arithmetic, self._tables = LogSums(), {}

    def _forward(self, steps: Steps, tables: _Tables, keeps: bool) -> _Tables:
        take = tables.__getitem__ if keeps else tables.pop
        for table, step in steps.items():
            if isinstance(step, SlicedJoins):
                inputs, whole = (
                    {each: take(each) for each in step.inputs},
                    self._pieces(step, table),
                )
                for value in range(self._tree.sizes[step.variable]):
                    whole.add(self._slice(step, inputs, value, keeps=False)[table])
                tables[table] = whole.joined()
            else:
                tables[table] = self._product(take(step[0]), take(step[1]), table)
        return tables

    def _backward(
        self, steps: Steps, tables: _Tables, gradients: _Tables, needed: set[int]
    ) -> _Tables:
        """Turn the derivative by the last table into those by the needed inputs."""
        for table, step in reversed(steps.items()):
            if table not in needed:
                continue
            gradient = gradients.pop(table)
            if isinstance(step, SlicedJoins):
                inputs = {each: tables.pop(each) for each in step.inputs}
                wholes = {each: self._pieces(step, each) for each in needed.intersection(inputs)}
                for value in range(self._tree.sizes[step.variable]):
                    inner = self._slice(step, inputs, value, keeps=True)
                    last = {table: gradient.at({step.variable: value})}
                    for each, piece in self._backward(step.steps, inner, last, needed).items():
                        wholes[each].add(piece)
                gradients.update({each: whole.joined() for each, whole in wholes.items()})
            else:
                left, right = step
                for operand, other in (left, tables.pop(right)), (right, tables.pop(left)):
                    if operand in needed:
                        gradients[operand] = self._product(gradient, other, operand)
        return gradients

    def _choose(self, steps: Steps, tables: _Tables, chosen: dict[int, int]) -> None:
        """Choose the best values of the variables that each step eliminated, given the others."""
        for table, step in reversed(steps.items()):
            if isinstance(step, SlicedJoins):
                if step.variable not in chosen:
                    values = range(self._tree.sizes[step.variable])
                    slices = (self._slice(step, tables, v, keeps=False)[table] for v in values)
                    scores = [each.at(chosen).cells + each.exponent for each in slices]
                    chosen[step.variable] = int(np.argmax(scores))
                inner = self._slice(step, tables, chosen[step.variable], keeps=True)
                self._choose(step.steps, inner, chosen)
            else:
                one, other = (tables[operand].at(chosen) for operand in step)
                total = one.arranged(one.variables) + other.arranged(one.variables)
                best = np.unravel_index(total.argmax(), one.cells.shape)
                chosen.update(zip(one.variables, map(int, best), strict=True))

    def _slice(self, step: SlicedJoins, tables: _Tables, value: int, keeps: bool) -> _Tables:
        inputs = {each: tables[each].at({step.variable: value}) for each in step.inputs}
        return self._forward(step.steps, inputs, keeps)

    def _pieces(self, step: SlicedJoins, table: int) -> "_Pieces":
        axis = step.variable if step.variable in self._tree.variables[table] else None
        return _Pieces(axis, self._arithmetic, self._budget)

    def _product(self, one: Tensor, other: Tensor, table: int) -> Tensor:
        sizes, present = self._tree.sizes, {*one.variables, *other.variables}
        kept = [variable for variable in self._tree.variables[table] if variable in present]
        cells = (
            math.prod([sizes[variable] for variable in kept]) + one.cells.size + other.cells.size
        )
        self._budget.reserve(BYTES_A_CELL * cells)
        self._budget.spend(_STEPS_A_JOIN + cells // _CELLS_A_STEP)
        return self._arithmetic.product(one, other, kept)

    def _leaves(self) -> _Tables:
        """Each leaf as a dense table, scaled to its greatest entry. All share one array."""
        tree, (bounds, places, numbers) = self._tree, self._entries
        leaves = [table for table in range(len(tree.variables)) if table not in tree.operands]
        starts, shapes = [bounds[leaf] for leaf in leaves], [tree.shape(leaf) for leaf in leaves]
        counts, ends = np.diff([*starts, len(places)]), np.cumsum([0, *map(math.prod, shapes)])
        self._budget.reserve(BYTES_A_CELL * int(ends[-1]))
        scales, relative = numbers.relative_to_greatest(starts)
        spreads = self._arithmetic.spreads(np.minimum.reduceat(relative.exponents, starts))
        cells = np.full(ends[-1], self._arithmetic.zero)
        cells[places + ends[:-1].repeat(counts)] = self._arithmetic.encode(relative)
        runs = [cells[start:end] for start, end in pairwise(ends.tolist())]
        parts = zip(leaves, runs, shapes, scales.tolist(), spreads.tolist(), strict=True)
        return {
            leaf: Tensor(tree.variables[leaf], run.reshape(shape), scale, spread)
            for leaf, run, shape, scale, spread in parts
        }


class _Pieces:
    """A table's slices as they come. They are added up, unless it has an axis for the variable."""

    def __init__(self, variable: int | None, arithmetic: Arithmetic, budget: Budget) -> None:
        self._variable = variable
        self._arithmetic = arithmetic
        self._budget = budget
        self._pieces: list[Tensor] = []

    def add(self, piece: Tensor) -> None:
        self._pieces.append(piece)
        if self._variable is None and len(self._pieces) == 2:
            self._pieces = [self._merged(piece.variables, lambda two: self._arithmetic.add(*two))]

    def joined(self) -> Tensor:
        if self._variable is None:
            return self._pieces.pop()
        return self._merged([self._variable, *self._pieces[-1].variables], np.stack)

    def _merged(self, variables: Sequence[int], merge: Callable[[list[Array]], Array]) -> Tensor:
        pieces, self._pieces = self._pieces, []
        self._budget.reserve(sum(piece.cells.nbytes for piece in pieces))
        exponent = max(piece.exponent for piece in pieces)
        pieces = [self._arithmetic.shifted(piece, exponent) for piece in pieces]
        cells = np.asarray(merge([piece.cells for piece in pieces]))
        spread = 1 + max(piece.spread for piece in pieces)
        return self._arithmetic.rescaled(Tensor(variables, cells, exponent, spread))
