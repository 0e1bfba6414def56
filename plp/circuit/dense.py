"""The passes over a circuit's contraction, in terms of its nodes and their scaled values."""

import numpy as np

from plp.arrays import Boxed, vec
from plp.circuit.contraction import Contraction
from plp.circuit.contraction_tree import ContractionTree, annealed
from plp.circuit.numpy_views import array_of
from plp.circuit.scaled import Scaled
from plp.circuit.tree_pass import LeafEntries, TreePass
from plp.circuit.wide import WideArray
from plp.limits import Budget


class DensePass:
    """Evaluates a contraction, given the mantissa and exponent of each entry in `parts`.

    With `keeps`, the forward pass keeps its tables for `derivatives` or `best_entries`.
    """

    def __init__(
        self, contraction: Contraction, parts: Boxed, maximise: bool, keeps: bool, budget: Budget
    ) -> None:
        tree = ContractionTree(contraction.sizes, contraction.variables, contraction.operands)
        numbers = WideArray.of_scaled(np.asarray(parts, np.float64))
        self._contraction = contraction
        self._leaves = [each for each in range(len(tree.variables)) if each not in tree.operands]
        self._entries = LeafEntries(
            contraction.bounds.to_list(), array_of(contraction.place), numbers
        )
        tree, _ = annealed(tree, maximise, budget)
        self._pass = TreePass(tree, self._entries, maximise, keeps, budget)

    def value(self) -> Scaled:
        return Scaled(*self._pass.value().as_scaled().tolist())

    def derivatives(self) -> vec[float]:
        """After `value`, return its derivative by each entry, as a mantissa and an exponent."""
        return vec[float](self._pass.derivatives(self._leaves).as_scaled().data)

    def best_entries(self) -> list[int]:
        """After a `value` that maximised, return the nodes of the entries that attain it."""
        contraction, (bounds, places, _) = self._contraction, self._entries
        chosen, nodes = self._pass.best_values(), []
        for leaf in self._leaves:
            place = 0
            for variable in contraction.variables[leaf]:
                place = place * contraction.sizes[variable] + chosen[variable]
            start, end = bounds[leaf], bounds[leaf + 1]
            nodes.append(contraction.node[start + int(np.argmax(places[start:end] == place))])
        return nodes
