"""The passes over a circuit. Each is one loop over its terms, whatever the semiring.

The backward pass is reverse-mode differentiation (Darwiche, 2003). It never divides, so it is
right where a weight is 0.
"""

from librt.vecs import vec
from mypy_extensions import i64

from plp.arrays import Ints
from plp.circuit.circuit import ONE, Circuit
from plp.circuit.scaled import Scaled
from plp.circuit.values import ScaledValues, Values
from plp.limits import Budget


def forward(circuit: Circuit, values: Values, budget: Budget) -> None:
    """Give every node its value, from those of the leaves."""
    for block in circuit.blocks:
        for term in range(0, block.size, 3):
            values.multiply_add(block[term], block[term + 1], block[term + 2])
        budget.spend(block.size // 3)


def backward(circuit: Circuit, values: Values, roots: Ints, budget: Budget) -> None:
    """After `forward`, put the derivative of the roots' sum by node n at `node_count() + n`."""
    offset = circuit.node_count()
    for position in range(roots.size):
        values.multiply_add(offset + roots[position], ONE, ONE)
    for block in reversed(circuit.blocks):
        for term in range(block.size - 3, -1, -3):
            derivative, left, right = offset + block[term], block[term + 1], block[term + 2]
            values.multiply_add(offset + left, derivative, right)
            values.multiply_add(offset + right, derivative, left)
        budget.spend(block.size // 3)


def weigh(circuit: Circuit, values: ScaledValues, weights: vec[float], budget: Budget) -> None:
    """Evaluate with these weights for the outcomes, and 1 for the indicators beyond them."""
    for leaf in range(circuit.leaf_node.size):
        outcome = circuit.leaf_outcome[leaf]
        weight = weights[outcome] if outcome < len(weights) else 1.0
        values.put(circuit.leaf_node[leaf], Scaled(weight))
    forward(circuit, values, budget)


def best_model(circuit: Circuit, root: i64, weights: vec[float], budget: Budget) -> Ints:
    """The outcomes in a model of the greatest weight, or none if all weigh 0."""
    values = ScaledValues(circuit.node_count(), maximise=True)
    weigh(circuit, values, weights, budget)
    wanted = Ints(circuit.node_count())
    wanted[root] = 1
    for block in reversed(circuit.blocks):
        for term in range(block.size - 3, -1, -3):
            target, left, right = block[term], block[term + 1], block[term + 2]
            if wanted[target] and values.attains(target, left, right):
                wanted[target] = 0
                wanted[left] = 1
                wanted[right] = 1
    outcomes = Ints()
    for leaf in range(circuit.leaf_node.size):
        if wanted[circuit.leaf_node[leaf]] and circuit.leaf_outcome[leaf] < len(weights):
            outcomes.push(circuit.leaf_outcome[leaf])
    return outcomes
