"""Dense tables in NumPy, and the product of two of them in each arithmetic.

A table is an array and one binary exponent. Plain floats are the fast arithmetic, but hold only
entries within some 300 decimal orders of each other; logarithms hold any.
"""

import math
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from plp.circuit.wide import Array, WideArray

_FLOAT_BITS = 980
_JOINS_BETWEEN_SHIFTS = 32
_SMALL_MATRIX = 128  # Below this many products, a call of BLAS costs more than it computes.
_CHUNK = 1 << 18  # Cells that the processor's cache holds.


class Tensor(NamedTuple):
    """The table `cells * 2 ** exponent`. Plain cells are 0 or within `2 ** spread` times of 1."""

    variables: Sequence[int]
    cells: Array
    exponent: int
    spread: float = 0.0

    def arranged(self, *groups: Sequence[int]) -> Array:
        """Return the cells with one axis for each group of variables."""
        shape, axis = self.cells.shape, self.variables.index
        axes = [[axis(variable) for variable in group] for group in groups]
        moved = self.cells.transpose([each for group in axes for each in group])
        return moved.reshape([math.prod([shape[each] for each in group]) for group in axes])

    def at(self, values: Mapping[int, int]) -> "Tensor":
        """The view where these variables have these values, and so no axes."""
        cells = self.cells[(*[values.get(each, slice(None)) for each in self.variables], ...)]
        rest = [each for each in self.variables if each not in values]
        return Tensor(rest, cells, self.exponent, self.spread)


class Underflow(Exception):
    """Plain floats might lose an entry."""


class Arithmetic(Protocol):
    """A representation of cells, with the matrix products from which a join is made."""

    zero: float
    one: float
    add: np.ufunc

    def encode(self, numbers: WideArray) -> Array:
        """Make cells from numbers up to 1."""

    def spreads(self, lowest: Array) -> Array:
        """The spreads of such tables, given the lowest exponent of each."""

    def decode(self, cells: Array, exponents: Array | int) -> WideArray:
        """The numbers `cells * 2 ** exponents`."""

    def product(self, one: Tensor, other: Tensor, kept: Sequence[int]) -> Tensor:
        """Multiply, and sum out the shared variables that are not kept."""
        small, large = (one, other) if one.cells.size < other.cells.size else (other, one)
        shared = [each for each in large.variables if each in small.variables]
        batch = [each for each in shared if each in kept]
        summed = [each for each in shared if each not in kept]
        rows = [each for each in small.variables if each not in shared]
        columns = [each for each in large.variables if each not in shared]
        size = dict(zip(small.variables, small.cells.shape, strict=True))
        size.update(zip(large.variables, large.cells.shape, strict=True))
        # NumPy is fast along the last axis, so that must be a long one.
        if math.prod([size[each] for each in rows + summed + columns]) < _SMALL_MATRIX:
            variables = rows + columns + batch
            left = small.arranged(rows, summed, batch)
            cells = self.batch_last(left, large.arranged(summed, columns, batch))
        else:
            variables = batch + rows + columns
            left = small.arranged(batch, rows, summed)
            cells = self.batch_first(left, large.arranged(batch, summed, columns))
        cells = cells.reshape([size[each] for each in variables])
        spread = one.spread + other.spread + sum([math.log2(size[each]) for each in summed])
        return self.rescaled(Tensor(variables, cells, one.exponent + other.exponent, spread))

    def batch_first(self, left: Array, right: Array) -> Array:
        """Matrix products: `bik,bkj->bij`."""

    def batch_last(self, left: Array, right: Array) -> Array:
        """Matrix products: `ikb,kjb->ijb`."""

    def rescaled(self, tensor: Tensor) -> Tensor:
        """Shift scale from the cells to the exponent, so that another product is safe."""

    def shifted(self, tensor: Tensor, exponent: int) -> Tensor:
        """The same table with an exponent that is no lower."""


class Plain(Arithmetic):
    zero, one, add = 0.0, 1.0, np.add

    def encode(self, numbers: WideArray) -> Array:
        cells: Array = np.ldexp(*numbers)
        return cells

    def spreads(self, lowest: Array) -> Array:
        _checked(1.0 - lowest.min())
        return 1.0 - lowest

    def decode(self, cells: Array, exponents: Array | int) -> WideArray:
        return WideArray.of(cells, exponents)

    def batch_first(self, left: Array, right: Array) -> Array:
        cells: Array = left * right if left.shape[2] == 1 else left @ right
        return cells

    def batch_last(self, left: Array, right: Array) -> Array:
        cells: Array = left * right if len(right) == 1 else np.einsum("ikb,kjb->ijb", left, right)
        return cells

    def rescaled(self, tensor: Tensor) -> Tensor:
        """`spread` is only a bound, so measuring can wait until it is no longer good enough."""
        if tensor.spread < _FLOAT_BITS / 2:
            return tensor
        cells = tensor.cells
        high = math.frexp(cells.max())[1]
        low = math.frexp(cells.min(where=cells > 0, initial=math.inf))[1]
        middle, spread = (high + low) // 2, _checked((high - low) / 2 + 2)
        return Tensor(tensor.variables, cells * 2.0**-middle, tensor.exponent + middle, spread)

    def shifted(self, tensor: Tensor, exponent: int) -> Tensor:
        if (shift := exponent - tensor.exponent) == 0:
            return tensor
        spread = tensor.spread + shift
        _checked(spread / 2)  # It is rescaled before any product.
        return Tensor(tensor.variables, tensor.cells * 2.0**-shift, exponent, spread)


def _checked(spread: float) -> float:
    """Raise `Underflow` unless two tables of this spread can be multiplied and summed."""
    if spread >= _FLOAT_BITS / 2 - 16:
        raise Underflow
    return spread


class Logarithms(Arithmetic):
    """Cells are logarithms to base 2."""

    zero, one = -math.inf, 0.0

    def encode(self, numbers: WideArray) -> Array:
        cells: Array = _log2(numbers.mantissas) + numbers.exponents
        return cells

    def spreads(self, lowest: Array) -> Array:
        return np.zeros(len(lowest))

    def decode(self, cells: Array, exponents: Array | int) -> WideArray:
        whole = np.where(cells == self.zero, 0.0, np.floor(cells))
        return WideArray.of(np.exp2(cells - whole), whole.astype(np.int64) + exponents)

    def batch_first(self, left: Array, right: Array) -> Array:
        return self._summed(left[:, :, :, None], right[:, None], axis=2)

    def batch_last(self, left: Array, right: Array) -> Array:
        return self._summed(left[:, :, None], right[None], axis=1)

    def _summed(self, left: Array, right: Array, axis: int) -> Array:
        """Sum a broadcast product along an axis, a cache-sized chunk at a time."""
        left, right = np.moveaxis(left, axis, 0), np.moveaxis(right, axis, 0)
        total: Array = left[0] + right[0]
        step = max(1, _CHUNK // total.size)
        for start in range(1, len(left), step):
            products = left[start : start + step] + right[start : start + step]
            self.add(total, products[0] if step == 1 else self.add.reduce(products), out=total)
        return total

    def rescaled(self, tensor: Tensor) -> Tensor:
        """Shift the greatest cell to 0 at intervals, since small logarithms are more precise."""
        if tensor.spread < _JOINS_BETWEEN_SHIFTS:
            return tensor._replace(spread=tensor.spread + 1)
        high = tensor.cells.max()
        shift = 0 if high == self.zero else round(high)
        return Tensor(tensor.variables, tensor.cells - shift, tensor.exponent + shift)

    def shifted(self, tensor: Tensor, exponent: int) -> Tensor:
        return tensor._replace(cells=tensor.cells + (tensor.exponent - exponent), exponent=exponent)


class LogMaxima(Logarithms):
    add = np.maximum


class LogSums(Logarithms):
    """Sums are left to plain floats where they can be, with each row and column scaled alone."""

    add = np.logaddexp2

    def batch_first(self, left: Array, right: Array) -> Array:
        cells = _in_floats(Plain().batch_first, left, right, axis=2)
        return super().batch_first(left, right) if cells is None else cells

    def batch_last(self, left: Array, right: Array) -> Array:
        cells = _in_floats(Plain().batch_last, left, right, axis=1)
        return super().batch_last(left, right) if cells is None else cells


def _in_floats(
    multiply: Callable[[Array, Array], Array], left: Array, right: Array, axis: int
) -> Array | None:
    """The product of logarithms over this axis of `left`, unless a cell might have underflowed."""
    if left.shape[axis] == 1:
        return None
    left_top = left.max(axis, keepdims=True, initial=-sys.float_info.max / 4)
    right_top = right.max(axis - 1, keepdims=True, initial=-sys.float_info.max / 4)
    left, right = left - left_top, right - right_top
    cells = multiply(np.exp2(left), np.exp2(right))
    # What underflows adds nothing to a sum that is well within the range.
    if cells.min() < 2.0 ** -(_FLOAT_BITS - 80):
        lowest = sum(each.min(where=each > -math.inf, initial=0) for each in (left, right))
        if lowest < -_FLOAT_BITS:
            return None
    cells = _log2(cells)
    cells += left_top
    cells += right_top
    return cells


def _log2(cells: Array) -> Array:
    with np.errstate(divide="ignore"):
        logarithms: Array = np.log2(cells)
    return logarithms
