"""The satisfying assignments of a Boolean circuit, as disjoint cubes and as a truth table."""

import math
from collections.abc import Iterator, Mapping
from itertools import product
from random import Random

from plp.arrays import Ints
from plp.circuit.integers import Integers
from plp.circuit.rings import values_and_derivatives, values_of
from plp.circuit.smooth import SmoothCircuit
from plp.limits import Budget

MOST_IN_A_TABLE = 20
_ROWS_SHOWN = 64


def disjoint_cubes(smooth: SmoothCircuit, budget: Budget) -> Iterator[list[int]]:
    """Split on the first variable that still matters, false before true. Variables count from 1.

    Under positive weights, a cube is all models just if it has its whole weight. A variable
    matters if its two derivatives differ; random weights make them differ whenever it does, all
    but surely. A miss changes the order of the splits, and the cubes are still right.
    """
    circuit, random = smooth.circuit, Random(0)
    nodes, variables = circuit.node_count(), range(smooth.variable_count())
    drawn = [random.getrandbits(20) + 1 for _ in range(smooth.input_count())]
    leaves = list(zip(circuit.leaf_outcome.to_list(), circuit.leaf_node.to_list(), strict=True))
    waiting: list[list[int]] = [[]]
    while waiting:
        cube, weights = waiting.pop(), drawn.copy()
        for literal in cube:
            weights[2 * abs(literal) - 2 : 2 * abs(literal)] = literal > 0, literal < 0
        values = values_and_derivatives(circuit, Integers(), weights, Ints(1, smooth.root), budget)
        total = values[smooth.root]
        budget.spend(16 * len(weights))
        if total == math.prod(weights[2 * each] + weights[2 * each + 1] for each in variables):
            yield sorted(cube, key=abs)
        elif total:
            slope = {value: values[nodes + leaf] for value, leaf in leaves}
            undecided = [each for each in variables if weights[2 * each] and weights[2 * each + 1]]
            mattering = (v for v in undecided if slope.get(2 * v, 0) != slope.get(2 * v + 1, 0))
            variable = next(mattering, undecided[0])
            for literal, value in (variable + 1, 2 * variable), (-variable - 1, 2 * variable + 1):
                if slope.get(value):
                    waiting.append([*cube, literal])


class _Rows:
    """Sets of rows, as the bits of an integer."""

    def __init__(self, count: int) -> None:
        self.zero = 0
        self.one = (1 << count) - 1

    def add(self, a: int, b: int) -> int:
        return a | b

    def mul(self, a: int, b: int) -> int:
        return a & b


class TruthTable(Mapping[tuple[bool, ...], bool]):
    """The formula's value for each tuple of values of the `variables`."""

    def __init__(self, variables: list[str], smooth: SmoothCircuit, budget: Budget) -> None:
        self.variables = variables
        ring, columns = _Rows(len(self)), []
        for variable in range(len(variables)):
            run = len(self) >> (variable + 1)
            true_rows = int(("1" * run + "0" * run) * (1 << variable), 2)
            columns += [true_rows, true_rows ^ ring.one]
        [rows] = values_of(smooth.circuit, ring, columns, Ints(1, smooth.root), budget)
        self._column = format(rows, f"0{len(self)}b")[::-1]

    def __len__(self) -> int:
        return 1 << len(self.variables)

    def __iter__(self) -> Iterator[tuple[bool, ...]]:
        return product((False, True), repeat=len(self.variables))

    def __getitem__(self, row: tuple[bool, ...]) -> bool:
        if not isinstance(row, tuple) or len(row) != len(self.variables) or set(row) - {0, 1}:
            raise KeyError(row)
        return self._column[sum(bool(bit) << at for at, bit in enumerate(reversed(row)))] == "1"

    def __str__(self) -> str:
        return "\n".join(self._lines(len(self)))

    def __repr__(self) -> str:
        more = [f"... {len(self) - _ROWS_SHOWN:,} more rows"] if len(self) > _ROWS_SHOWN else []
        return "\n".join([*self._lines(_ROWS_SHOWN), *more])

    def _lines(self, count: int) -> Iterator[str]:
        yield " ".join([*self.variables, "|"])
        for row, value in zip(self, self._column[:count], strict=False):
            cells = (f"{bit:{len(name)}d}" for bit, name in zip(row, self.variables, strict=True))
            yield " ".join([*cells, "|", value])
