"""Nodes that are made only once, as in a reduced decision diagram."""

from typing import Final, final

from mypy_extensions import i64

from plp.arrays import HashIndex, Ints, mix
from plp.circuit.builder import Builder, Sums
from plp.circuit.circuit import DECISIVE, NO_REASON, ONE, ZERO
from plp.lineage.formula import REQUIRED, LogicFormula
from plp.lineage.literals import index_of, is_outcome

_UNBUILT: Final = -1


@final
class NodeTable:
    """A node for each list of integers. List i is `keys[bounds[i]:bounds[i + 1]]`."""

    def __init__(self) -> None:
        self.keys: Final = Ints()
        self.bounds: Final = Ints(1)
        self.node: Final = Ints()
        self._index: Final = HashIndex()

    def number(self, key: Ints) -> i64:
        """The number of a list. If it is new, its node is negative until the caller sets it."""
        code: i64 = 0
        for position in range(key.size):
            code = mix(code, key[position] + 1)
        entry = self._index.first(code)
        while entry >= 0:
            if self._equals(entry, key):
                return entry
            entry = self._index.after(entry)
        self.keys.push_all(key)
        self.bounds.push(self.keys.size)
        self.node.push(_UNBUILT)
        return self._index.add(code)

    def _equals(self, entry: i64, key: Ints) -> bool:
        start = self.bounds[entry]
        if self.bounds[entry + 1] - start != key.size:
            return False
        for position in range(key.size):
            if self.keys[start + position] != key[position]:
                return False
        return True


@final
class UniqueNodes:
    """Makes products, and decisions on a formula's choices."""

    def __init__(self, formula: LogicFormula, builder: Builder) -> None:
        self._formula: Final = formula
        self._builder: Final = builder
        self._made: Final = NodeTable()
        self._key: Final = Ints()  # Two factors; or a choice, and its two or more branches.
        self._named_sum: Final = Sums(builder, DECISIVE)
        self._other_sum: Final = Sums(builder, NO_REASON)
        self._is_named: Final = Ints(formula.choice_of.size)
        for root, literal in enumerate(formula.roots.literal.to_list()):
            if is_outcome(literal) and REQUIRED < formula.roots.tag[root] < builder.maximised:
                self._is_named[index_of(literal)] = 1

    def product(self, left: i64, right: i64) -> i64:
        if left <= ONE or right <= ONE:
            return self._builder.product(left, right)
        self._key.clear()
        self._key.push(left)
        self._key.push(right)
        entry = self._made.number(self._key)
        if self._made.node[entry] < 0:
            self._made.node[entry] = self._builder.product(left, right)
        return self._made.node[entry]

    def decision(self, choice: i64, branches: Ints) -> i64:
        """Pop a node for each outcome, and sum them. If all are the same, leave the choice out."""
        formula, builder, key = self._formula, self._builder, self._key
        first, start = formula.first_outcome(choice), branches.size - formula.outcome_count(choice)
        same, differ = i64(_UNBUILT), False
        key.clear()
        key.push(choice)
        for offset in range(formula.outcome_count(choice)):
            node = branches[start + offset]
            key.push(node)
            if builder.is_possible(formula.outcome_origin[first + offset]):
                differ = differ or (same >= 0 and node != same)
                same = node
        branches.size = start
        if not differ:
            return self.product(builder.anything(formula.choice_origin(choice)), same)
        entry = self._made.number(key)
        if self._made.node[entry] < 0:
            self._made.node[entry] = self._sum(choice)
        return self._made.node[entry]

    def _sum(self, choice: i64) -> i64:
        """The outcomes that no maximised query names are added first, as one more alternative."""
        formula, named, others = self._formula, self._named_sum, self._other_sum
        others.reason = formula.choice_origin(choice)
        named.start(ZERO, ZERO)
        others.start(ZERO, ZERO)
        first = formula.first_outcome(choice)
        for outcome in range(first, formula.end_outcome(choice)):
            leaf = self._builder.outcome(formula.outcome_origin[outcome])
            (named if self._is_named[outcome] else others).add(
                0, leaf, self._key[1 + outcome - first]
            )
        named.add(0, others.node(0), ONE)
        node = named.node(0)
        named.clear()
        others.clear()
        return node
