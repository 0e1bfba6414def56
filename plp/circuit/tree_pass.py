"""The passes over a contraction tree, slice by slice, in floats or else in logarithms.

The backward pass is reverse-mode differentiation: a join's derivative times one operand is the
derivative by the other.
"""

import math
from collections.abc import Callable, Collection, Iterator
from itertools import pairwise, product
from typing import NamedTuple, TypeVar

import numpy as np

from plp.circuit.contraction_tree import BYTES_A_CELL, ContractionTree, sliced
from plp.circuit.tensors import Arithmetic, LogMaxima, LogSums, Plain, Tensor, Underflow
from plp.circuit.wide import Array, WideArray
from plp.limits import Budget

T = TypeVar("T")
_Slice = dict[int, int]  # A value for each sliced variable.

_CELLS_A_STEP = 8
_STEPS_A_JOIN = 256


class LeafEntries(NamedTuple):
    """The entries of a tree's leaves, end to end. A leaf has at least one, and its others are 0."""

    bounds: list[int]  # Table t has those from `bounds[t]` to `bounds[t + 1]`.
    places: Array  # In their tables, row-major.
    numbers: WideArray


class TreePass:
    """Sums, or maximises, the product of a tree's leaves over all values of its variables.

    With `keeps`, the forward pass keeps its tables for `derivatives` or `best_values`.
    """

    def __init__(
        self,
        tree: ContractionTree,
        entries: LeafEntries,
        maximise: bool,
        keeps: bool,
        budget: Budget,
    ) -> None:
        self._tree, self.sliced = sliced(tree, keeps, budget)
        self._entries = entries
        self._maximise = maximise
        self._keeps = keeps
        self._budget = budget
        self._arithmetic: Arithmetic = LogMaxima() if maximise else Plain()
        self._root = next(reversed(self._tree.operands), 0)
        self._leaves: dict[int, Tensor] = {}
        self._tensors: dict[int, Tensor] = {}
        self._current: _Slice | None = None  # The slice that the tensors belong to.
        self._best: _Slice = {}

    def value(self) -> WideArray:
        return self._without_underflow(self._best_slice if self._maximise else self._sum_of_slices)

    def derivatives(self, leaves: Collection[int]) -> WideArray:
        """The derivative of the sum by each entry of these leaves, end to end."""
        needed = set(leaves)
        for join, (left, right) in self._tree.operands.items():
            if left in needed or right in needed:
                needed.add(join)

        def summed() -> WideArray:
            return WideArray.sum(self._backward(each, leaves, needed) for each in self._slices())

        return self._without_underflow(summed)

    def best_values(self) -> dict[int, int]:
        """After a `value` that maximised, a value for each variable with which it is attained."""
        self._forward(self._best)
        chosen = dict.fromkeys(self._best, 0)  # A slice has just the one value.
        for left, right in reversed(self._tree.operands.values()):
            _choose(self._tensors[left], self._tensors[right], chosen)
        return chosen | self._best

    def _slices(self) -> Iterator[_Slice]:
        for values in product(*[range(self._tree.sizes[each]) for each in self.sliced]):
            yield dict(zip(self.sliced, values, strict=True))

    def _without_underflow(self, work: Callable[[], T]) -> T:
        try:
            return work()
        except Underflow:
            self._arithmetic = LogSums()
            self._leaves, self._tensors, self._current = {}, {}, None
        return work()

    def _sum_of_slices(self) -> WideArray:
        return WideArray.sum(map(self._forward, self._slices()))

    def _best_slice(self) -> WideArray:
        values = ((self._forward(each), each) for each in self._slices())
        best, self._best = max(values, key=lambda pair: pair[0].rank())
        return best

    def _forward(self, values: _Slice) -> WideArray:
        if values != self._current:
            self._leaves = self._leaves or self._encoded_leaves()
            self._tensors = {table: leaf.at(values) for table, leaf in self._leaves.items()}
            take = self._tensors.__getitem__ if self._keeps else self._tensors.pop
            for join, (left, right) in self._tree.operands.items():
                self._tensors[join] = self._product(take(left), take(right), join)
            self._current = values
        root = self._tensors[self._root]
        return self._arithmetic.decode(root.cells, root.exponent)

    def _backward(self, values: _Slice, leaves: Collection[int], needed: set[int]) -> WideArray:
        self._forward(values)
        tensors, arithmetic, self._current = self._tensors, self._arithmetic, None
        gradients = {self._root: Tensor([], np.array(arithmetic.one), 0)}
        for join, (left, right) in reversed(self._tree.operands.items()):
            if join in needed:
                gradient = gradients.pop(join)
                for operand, other in (left, tensors.pop(right)), (right, tensors.pop(left)):
                    if operand in needed:
                        gradients[operand] = self._product(gradient, other, operand)
        cells = [self._at_entries(gradients[leaf], leaf, values) for leaf in leaves]
        exponents = np.repeat([gradients[leaf].exponent for leaf in leaves], [*map(len, cells)])
        return arithmetic.decode(np.concatenate(cells), exponents)

    def _at_entries(self, gradient: Tensor, leaf: int, values: _Slice) -> Array:
        """The cells of a slice's gradient at the places of a leaf's entries."""
        variables, (bounds, places, _) = self._tree.variables[leaf], self._entries
        cells = gradient.arranged(*[[variable] for variable in variables])
        if any(variable in values for variable in variables):
            whole = Tensor(variables, np.full(self._tree.shape(leaf), self._arithmetic.zero), 0)
            whole.at(values).cells[...] = cells
            cells = whole.cells
        return cells.take(places[bounds[leaf] : bounds[leaf + 1]])

    def _encoded_leaves(self) -> dict[int, Tensor]:
        """Each leaf as a dense table, scaled to its greatest entry. All share one array."""
        tree, (bounds, places, numbers) = self._tree, self._entries
        leaves = [table for table in range(len(tree.variables)) if table not in tree.operands]
        starts, shapes = [bounds[leaf] for leaf in leaves], [tree.shape(leaf) for leaf in leaves]
        counts, ends = np.diff([*starts, len(places)]), np.cumsum([0, *map(math.prod, shapes)])
        self._budget.reserve(BYTES_A_CELL * int(ends[-1]))
        scales, relative = numbers.relative_to_greatest(starts)
        cells = np.full(ends[-1], self._arithmetic.zero)
        cells[places + ends[:-1].repeat(counts)] = self._arithmetic.encode(relative)
        spreads = self._arithmetic.spreads(np.minimum.reduceat(relative.exponents, starts))
        runs = [cells[start:end] for start, end in pairwise(ends.tolist())]
        parts = zip(leaves, runs, shapes, scales.tolist(), spreads.tolist(), strict=True)
        return {
            leaf: Tensor(tree.variables[leaf], run.reshape(shape), scale, spread)
            for leaf, run, shape, scale, spread in parts
        }

    def _product(self, one: Tensor, other: Tensor, table: int) -> Tensor:
        kept, sizes = self._tree.variables[table], self._tree.sizes
        cells = math.prod([sizes[each] for each in kept if each not in self.sliced])
        cells += one.cells.size + other.cells.size
        self._budget.reserve(BYTES_A_CELL * cells)
        self._budget.spend(_STEPS_A_JOIN + cells // _CELLS_A_STEP)
        return self._arithmetic.product(one, other, kept)


def _choose(one: Tensor, other: Tensor, chosen: dict[int, int]) -> None:
    """Choose the best values of the variables that a join eliminated, given the others."""
    free = [[each] for each in one.variables if each not in chosen]
    fixed = [[each for each in tensor.variables if each in chosen] for tensor in (one, other)]
    total = one.at(chosen).arranged(*free, fixed[0]) + other.at(chosen).arranged(*free, fixed[1])
    best = np.unravel_index(total.argmax(), total.shape)
    chosen.update({variable: int(value) for (variable,), value in zip(free, best, strict=False)})
