"""Exact integers as the values of a pass."""

from typing import Final, final

from mypy_extensions import i64

from plp.arrays import Ints
from plp.circuit.circuit import ONE
from plp.circuit.evaluate import forward
from plp.circuit.smooth import SmoothCircuit
from plp.circuit.values import Values
from plp.limits import Budget


@final
class IntegerValues(Values):
    """A value is dropped after its last use, if `uses` counts them. The counts along a chain of n
    variables would otherwise take n * n bits.
    """

    def __init__(self, smooth: SmoothCircuit, weights: list[int], count: i64, budget: Budget):
        self.items: Final = [0] * count
        self.uses: Final = Ints(count)
        self._budget: Final = budget
        self.items[ONE] = 1
        circuit = smooth.circuit
        for leaf in range(circuit.leaf_node.size):
            self.items[circuit.leaf_node[leaf]] = weights[circuit.leaf_outcome[leaf]]

    def multiply_add(self, target: i64, left: i64, right: i64) -> None:
        one, other, old = self._take(left), self._take(right), self.items[target]
        product = other if one == 1 else one * other
        self.items[target] = old + product if old else product
        self._budget.spend(2)

    def _take(self, node: i64) -> int:
        value = self.items[node]
        self.uses[node] -= 1
        if self.uses[node] == 0:
            self.items[node] = 0
        return value


def integer_total(smooth: SmoothCircuit, weights: list[int], budget: Budget) -> int:
    """The sum over the models of the product of their inputs' weights."""
    values = IntegerValues(smooth, weights, smooth.circuit.node_count(), budget)
    for block in smooth.circuit.blocks:
        for term in range(0, block.size, 3):
            values.uses[block[term + 1]] += 1
            values.uses[block[term + 2]] += 1
    forward(smooth.circuit, values, budget)
    return values.items[smooth.root]
