"""Drawing models of a smooth circuit in proportion to their weights: one walk from the root."""

from typing import Final, final

from librt.random import Random
from librt.vecs import vec
from mypy_extensions import i64

from plp.arrays import Ints, ints_of
from plp.circuit.circuit import ONE
from plp.circuit.evaluate import weigh
from plp.circuit.smooth import SmoothCircuit
from plp.circuit.values import ScaledValues
from plp.limits import Budget


@final
class Sampler:
    """Node n has the terms from `bounds[n]` to `bounds[n + 1]`, but for those of weight 0.

    A term has two `operands`, where a leaf is the complement of its input, and in `sums` its share
    of the node together with the terms before it.
    """

    def __init__(self, root: i64, bounds: Ints, operands: Ints, sums: vec[float]) -> None:
        self._root: Final = root
        self._bounds: Final = bounds
        self._operands: Final = operands
        self._sums: Final = sums
        self._pending: Final = Ints()

    def __reduce__(self) -> tuple[object, ...]:
        lists = self._bounds.to_list(), self._operands.to_list(), list(self._sums)
        return _unpacked, (self._root, *lists)

    def draw(self, random: Random, inputs: Ints) -> None:
        """Fill `inputs` with those of one model. Some model must weigh more than 0."""
        inputs.clear()
        self._walk(random, inputs)

    def draws(self, random: Random, count: i64, budget: Budget) -> Ints:
        """The inputs of so many models, one after another."""
        inputs = Ints()
        for _ in range(count):
            before = inputs.size
            self._walk(random, inputs)
            budget.spend(1 + inputs.size - before)
        return inputs

    def _walk(self, random: Random, inputs: Ints) -> None:
        pending, operands = self._pending, self._operands
        pending.push(self._root)
        while pending.size:
            node = pending.pop()
            if node < 0:
                inputs.push(~node)
            elif node != ONE:
                term = self._pick(node, random)
                pending.push(operands[2 * term])
                pending.push(operands[2 * term + 1])

    def _pick(self, node: i64, random: Random) -> i64:
        low, high = self._bounds[node], self._bounds[node + 1] - 1
        if low == high:
            return low
        point = random.random()
        while low < high:
            middle = (low + high) >> 1
            if point < self._sums[middle]:
                high = middle
            else:
                low = middle + 1
        return low


def sampler_of(smooth: SmoothCircuit, weights: vec[float], budget: Budget) -> Sampler | None:
    """None if every model weighs 0."""
    circuit, count = smooth.circuit, smooth.circuit.node_count()
    budget.reserve(28 * count + 16 * circuit.term_count())
    values = ScaledValues(count)
    weigh(circuit, values, weights, budget)
    if values.get(smooth.root).is_zero():
        return None
    name = Ints(count)
    for node in range(count):
        name[node] = node
    for leaf in range(circuit.leaf_node.size):
        name[circuit.leaf_node[leaf]] = ~circuit.leaf_outcome[leaf]

    bounds = Ints(count + 1)
    for block in circuit.blocks:
        for at in range(0, block.size, 3):
            if not values.get(block[at + 1]).is_zero() and not values.get(block[at + 2]).is_zero():
                bounds[block[at] + 1] += 1
    for node in range(count):
        bounds[node + 1] += bounds[node]
    filled, operands, sums = Ints(count), Ints(2 * bounds.last()), vec[float]([0.0] * bounds.last())
    for block in circuit.blocks:
        for at in range(0, block.size, 3):
            node, left, right = block[at], block[at + 1], block[at + 2]
            product = values.get(left).times(values.get(right))
            if not product.is_zero():
                term = bounds[node] + filled[node]
                operands[2 * term], operands[2 * term + 1] = name[left], name[right]
                sums[term] = float(product.over(values.get(node)))
                sums[term] += sums[term - 1] if filled[node] else 0.0
                filled[node] += 1
        budget.spend(block.size)
    return Sampler(name[smooth.root], bounds, operands, sums)


def _unpacked(root: int, bounds: list[int], operands: list[int], sums: list[float]) -> Sampler:
    return Sampler(root, ints_of(bounds), ints_of(operands), vec[float](sums))
