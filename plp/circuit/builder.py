"""The one builder that every engine writes through.

A *smooth* builder mentions each choice in every model, so its circuit serves any weights in any
semiring. An *unsmoothed* one serves the program's own weights, under which a whole choice is
worth one: it leaves out the choices that do not matter, and the outcomes of weight 0.

No node is made for a sum of nothing, so a node is unsatisfiable only if it is ZERO. The exception
is a `Contraction`, which an engine may make only if the builder is `dense`.
"""

from typing import Final, final

from mypy_extensions import i64

from plp.arrays import Ints
from plp.circuit.circuit import NO_REASON, ONE, ZERO, FlatCircuit
from plp.lineage.formula import REQUIRED
from plp.lineage.graph import Choices

_UNBUILT: Final = -1
_CLOSED: Final = -1


@final
class Builder:
    """Makes the nodes of a circuit over some choices and queries, and simplifies constants."""

    def __init__(
        self, choices: Choices, query_count: i64, smooth: bool, dense: bool = False
    ) -> None:
        self.circuit = FlatCircuit()
        self.choices: Final = choices
        self.smooth = smooth
        self.dense = dense
        self.maximised: i64 = 0  # The queries below this number are to be maximised over.
        self._leaf: Final = Ints(choices.outcome_count(), _UNBUILT)
        self._all_but: Final = Ints(choices.outcome_count(), _UNBUILT)
        self._anything: Final = Ints(choices.count() if smooth else 0, _UNBUILT)
        self._indicator: Final = Ints(2 * query_count, _UNBUILT)
        self._shared: dict[tuple[int, int], int] = {}

    def restart(self) -> None:
        """Begin another circuit, which must share no choice and no query with earlier ones."""
        self.circuit = FlatCircuit()

    def product(self, left: i64, right: i64) -> i64:
        if left <= ONE:
            return right if left == ONE else left
        if right <= ONE:
            return left if right == ONE else right
        node = self.circuit.new_node(NO_REASON)
        self.circuit.add_product(node, left, right)
        return node

    def sum_of_two(self, reason: i64, a: i64, b: i64, c: i64, d: i64) -> i64:
        """Return a node for `a * b + c * d`."""
        if a == ZERO or b == ZERO:
            return self.product(c, d)
        if c == ZERO or d == ZERO:
            return self.product(a, b)
        node = self.circuit.new_node(reason)
        self.circuit.add_product(node, a, b)
        self.circuit.add_product(node, c, d)
        return node

    def is_possible(self, outcome: i64) -> bool:
        return self.smooth or self.choices.weight[outcome] > 0.0

    def outcome(self, outcome: i64) -> i64:
        if self._leaf[outcome] == _UNBUILT:
            leaf: i64 = ZERO
            if self.is_possible(outcome):
                leaf = self.circuit.new_leaf(self.choices.choice_of[outcome], outcome)
            if self.choices.squarings and not self.smooth:
                for _ in range(self.choices.squarings.get(outcome, 0)):
                    leaf = self.product(leaf, leaf)
            self._leaf[outcome] = leaf
        return self._leaf[outcome]

    def all_but(self, outcome: i64) -> i64:
        """Return the sum of the choice's other outcomes, from shared prefix and suffix sums."""
        if self._all_but[outcome] == _UNBUILT:
            choice = self.choices.choice_of[outcome]
            start, end = self.choices.start(choice), self.choices.end(choice)
            before: i64 = ZERO
            for each in range(start, end):
                self._all_but[each] = before
                if each + 1 < end:
                    before = self.sum_of_two(choice, before, ONE, self.outcome(each), ONE)
            after: i64 = ZERO
            for each in range(end - 1, start - 1, -1):
                self._all_but[each] = self.sum_of_two(choice, self._all_but[each], ONE, after, ONE)
                if each > start:
                    after = self.sum_of_two(choice, self.outcome(each), ONE, after, ONE)
        return self._all_but[outcome]

    def literal(self, outcome: i64, negated: bool) -> i64:
        return self.all_but(outcome) if negated else self.outcome(outcome)

    def anything(self, choice: i64) -> i64:
        """Return the sum of all outcomes of a choice, which smooths a product that lacks it."""
        if not self.smooth:
            return ONE
        if self._anything[choice] == _UNBUILT:
            total = Sums(self, choice, 1)
            for outcome in range(self.choices.start(choice), self.choices.end(choice)):
                total.add(0, self.outcome(outcome), ONE)
            self._anything[choice] = total.node(0)
        return self._anything[choice]

    def anything_of(self, choices: Ints) -> i64:
        """Return the product of `anything` over choices. Lists that end alike share nodes."""
        node: i64 = ONE
        for position in range(choices.size - 1, -1, -1):
            key = (int(choices[position]), int(node))
            if key not in self._shared:
                self._shared[key] = self.product(self.anything(choices[position]), node)
            node = self._shared[key]
        return node

    def verdict(self, tag: i64, holds: bool) -> i64:
        """Return the node to multiply in where the root with this tag holds, or fails: a constant
        for evidence, and for a query its indicator, or ONE where none is needed.
        """
        if tag == REQUIRED:
            return ONE if holds else ZERO
        if not holds and not self.smooth and tag >= self.maximised:
            return ONE
        index = 2 * tag + (1 if holds else 0)
        if self._indicator[index] == _UNBUILT:
            variable, value = self.choices.count() + tag, self.choices.outcome_count() + index
            self._indicator[index] = self.circuit.new_leaf(variable, value)
        return self._indicator[index]


@final
class Sums:
    """Sums under construction. A sum with a single product by ONE needs no node of its own."""

    def __init__(self, builder: Builder, reason: i64, count: i64 = 0) -> None:
        self._builder: Final = builder
        self._circuit: Final = builder.circuit
        self.reason = reason
        # The first product's operands; or the sum's node, and _CLOSED.
        self._pairs: Final = Ints(2 * count, ZERO)

    def clear(self) -> None:
        self._pairs.clear()

    def start(self, left: i64, right: i64) -> None:
        """Begin a further sum, with its first product."""
        self._pairs.push(left)
        self._pairs.push(right)

    def add(self, index: i64, left: i64, right: i64) -> None:
        if left == ZERO or right == ZERO:
            return
        pairs = self._pairs
        first, second = pairs[2 * index], pairs[2 * index + 1]
        if second == _CLOSED:
            self._circuit.add_product(first, left, right)
        elif first == ZERO or second == ZERO:
            pairs[2 * index] = left
            pairs[2 * index + 1] = right
        else:
            pairs[2 * index] = self._builder.sum_of_two(self.reason, first, second, left, right)
            pairs[2 * index + 1] = _CLOSED

    def node(self, index: i64) -> i64:
        """Finish a sum and return its node. Nothing may be added to it afterwards."""
        pairs = self._pairs
        if pairs[2 * index + 1] != _CLOSED:
            pairs[2 * index] = self._builder.product(pairs[2 * index], pairs[2 * index + 1])
            pairs[2 * index + 1] = _CLOSED
        return pairs[2 * index]
