"""An upper bound on a circuit's greatest value over some Boolean variables, all else summed out.

A pass takes the greatest product of each DECISIVE node (Huang, Chavira and Darwiche, 2006). The
products behind the bound may use both values of a variable, which is then *split*. If none is, the
bound is attained, as it is at once where the compiler has put every sum below every maximum.
"""

from typing import Final, final

from mypy_extensions import i64

from plp.arrays import Boxed, floats_in, vec
from plp.circuit.circuit import DECISIVE, ZERO, FlatCircuit
from plp.circuit.evaluate import contract
from plp.circuit.scaled import Scaled
from plp.circuit.values import ScaledValues
from plp.limits import Budget


@final
class _Maximised:
    """The leaves and the weights of a variable's values, false first."""

    def __init__(self, leaves: list[int], weights: list[float]) -> None:
        self.leaves: Final = leaves
        self.weights: Final = weights
        self.likelier: Final = 1 if weights[1] > weights[0] else 0


@final
class MaxSum:
    """Passes over a circuit, given the weight of each input and the two inputs of each variable.

    A variable's weight counts also in the products that have neither of its leaves.
    """

    def __init__(
        self,
        circuit: FlatCircuit,
        boxed_weights: Boxed,
        inputs: dict[int, tuple[int, int]],
        budget: Budget,
    ) -> None:
        weights = floats_in(boxed_weights)
        self._circuit: Final = circuit
        self._budget: Final = budget
        leaves = dict(zip(circuit.leaf_outcome.to_list(), circuit.leaf_node.to_list(), strict=True))
        self._leaf_weights: Final = [weights[each] for each in circuit.leaf_outcome.to_list()]
        self._variables: Final[dict[int, _Maximised]] = {}
        for name, (false, true) in inputs.items():
            nodes = [leaves.get(false, ZERO), leaves.get(true, ZERO)]
            self._variables[name] = _Maximised(nodes, [weights[false], weights[true]])
        self._values = ScaledValues(2)
        self._root: i64 = ZERO
        self._sums = True

    def bound(self, root: i64, fixed: dict[int, bool], sums: bool = True) -> Scaled:
        """Bound the root node's value in the settings that agree with `fixed`.

        Without `sums`, find instead the weight of its best model, which splits no variable.
        """
        circuit, budget = self._circuit, self._budget
        budget.watch.stage.count("passes", 1)
        budget.reserve(24 * circuit.node_count())
        values = self._values = ScaledValues(circuit.node_count())
        self._root, self._sums = root, sums
        for leaf in range(circuit.leaf_node.size):
            values.put_float(circuit.leaf_node[leaf], self._leaf_weights[leaf])
        prior = self._weigh_variables(fixed)
        for number, block in enumerate(circuit.blocks):
            for at in range(0, block.size, 3):
                values.maximise = self._is_maximum(block[at])
                values.multiply_add(block[at], block[at + 1], block[at + 2])
            budget.spend(64 + block.size // 9)
            if number in circuit.contractions:
                values.maximise = self._is_maximum(circuit.contractions[number].root)
                contract(circuit, circuit.contractions[number], values, budget)
        return prior.times(values.get(root))

    def _is_maximum(self, node: i64) -> bool:
        return self._circuit.reason[node] == DECISIVE or not self._sums

    def _weigh_variables(self, fixed: dict[int, bool]) -> Scaled:
        """Take each variable's greatest weight out of its leaves, and return their product."""
        prior = Scaled(1.0)
        for name, variable in self._variables.items():
            setting = fixed.get(name)
            kept = variable.likelier if setting is None else int(setting)
            other = variable.weights[1 - kept] / variable.weights[kept] if setting is None else 0.0
            self._values.put_float(variable.leaves[kept], 1.0)
            self._values.put_float(variable.leaves[1 - kept], other)
            prior = prior.times(Scaled(variable.weights[kept]))
        self._values.put(ZERO, Scaled())
        self._budget.spend(4 * len(self._variables))
        return prior

    def leanings(self, fixed: dict[int, bool]) -> tuple[dict[int, bool], dict[int, float]]:
        """After a bound that is not 0: for each variable the value that has more of it, and for
        each that is split the share of its other value.
        """
        shares = self._shares()
        setting, splits = fixed.copy(), dict[int, float]()
        for name, variable in self._variables.items():
            if name not in fixed:
                kept = variable.likelier
                likelier, other = shares[variable.leaves[kept]], shares[variable.leaves[1 - kept]]
                if variable.weights[0] != variable.weights[1]:
                    likelier = max(likelier, 1.0 - other)
                setting[name] = bool(1 - kept if other > likelier else kept)
                if min(likelier, other) > 0.0:
                    splits[name] = min(likelier, other)
        return setting, splits

    def _shares(self) -> vec[float]:
        """Find the share of the root node's bound that passes through each node."""
        circuit, values = self._circuit, self._values
        shares = vec[float]([0.0] * circuit.node_count())
        shares[self._root] = 1.0
        for number in range(len(circuit.blocks) - 1, -1, -1):
            contraction = circuit.contractions.get(number)
            if contraction is not None and self._is_maximum(contraction.root):
                if shares[contraction.root] > 0.0:
                    for node in values.dense_passes[contraction.root].best_entries():
                        shares[node] += shares[contraction.root]
            block = circuit.blocks[number]
            for at in range(block.size - 3, -1, -3):
                target, left, right = block[at], block[at + 1], block[at + 2]
                share = shares[target]
                if share == 0.0:
                    continue
                if not self._is_maximum(target):
                    share *= values.fraction(target, left, right)
                elif values.attains(target, left, right):
                    shares[target] = 0.0
                else:
                    continue
                shares[left] += share
                shares[right] += share
            self._budget.spend(64 + block.size // 9)
        return shares
