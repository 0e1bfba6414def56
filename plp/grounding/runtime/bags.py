"""Bags: the solutions of a goal, each with the literals that its proof assumed."""

from typing import Final, final

from mypy_extensions import i64

from plp.arrays import CsrRows, Ints
from plp.grounding.runtime.proofs import ProofStack
from plp.grounding.storage.cells import CellMap, Cells, is_frozen_ground
from plp.grounding.storage.store import Store
from plp.grounding.storage.values import decode
from plp.limits import Budget
from plp.lineage.literals import FALSE
from plp.terms import is_instance

_STEPS_PER_SUBSUMPTION: Final = 100


@final
class Bag:
    """Items in the order they came: frozen terms, or rows. `positions` has the clause of each."""

    def __init__(self, proof: ProofStack) -> None:
        self._proof: Final = proof
        self.items: Final = Cells()
        self.positions: Final = Ints()
        self._literals: Final = Ints()
        self._bounds: Final = Ints(1)
        # How many more certain items are wanted, if that is limited.
        self.room: i64 = 0

    def count(self) -> i64:
        return self.items.size

    def add(self, item: i64, start: i64, position: i64) -> None:
        """Add an item that holds with the proof's literals since `start`, and leave those."""
        literals = self._proof.literals
        assert start <= literals.size
        for at in range(start, literals.size):
            self._literals.push(literals[at])
        self._bounds.push(self._literals.size)
        self.items.push(item)
        self.positions.push(position)

    def add_from(self, other: "Bag", index: i64, item: i64) -> None:
        start = other.assume(index)
        self.add(item, start, other.positions[index])
        self._proof.literals.size = start

    def assume(self, index: i64) -> i64:
        """Push an item's literals on the proof, and return where they start."""
        start = self._proof.literals.size
        for at in range(self._bounds[index], self._bounds[index + 1]):
            self._proof.literals.push(self._literals[at])
        return start

    def uncertain_literals(self, index: i64) -> list[int]:
        """The literals of an item that are not certain."""
        start, end = self._bounds[index], self._bounds[index + 1]
        literals = [self._literals[at] for at in range(start, end)]
        return [literal for literal in literals if not self._proof.is_certain(literal)]

    def is_certain(self) -> bool:
        return all(self._proof.is_certain(self._literals[at]) for at in range(self._literals.size))

    def literal(self, index: i64) -> i64:
        start = self.assume(index)
        literal = self._proof.conjunction(start)
        self._proof.literals.size = start
        return literal

    def presence(self, index: i64) -> i64:
        """The literal of the worlds whose list has the item. What is certain is left out."""
        start = self._proof.literals.size
        for at in range(self._bounds[index], self._bounds[index + 1]):
            if not self._proof.is_certain(self._literals[at]):
                self._proof.literals.push(self._literals[at])
        literal = self._proof.conjunction(start)
        self._proof.literals.size = start
        return literal

    def distinct(self) -> "Bag":
        """Each item once, where it first came, holding if any of its proofs does."""
        numbers, number_of = Ints(), CellMap()
        for index in range(self.count()):
            numbers.push(number_of.setdefault(self.items[index], number_of.count))
        if number_of.count == self.count():
            return self
        proof, merged, groups = self._proof, Bag(self._proof), CsrRows(number_of.count, numbers)
        for number in range(number_of.count):
            first = groups[groups.start(number)]
            if groups.count(number) == 1 or self._literals.size == 0:
                merged.add_from(self, first, self.items[first])
                continue
            atom, start = proof.new_atom(), proof.literals.size
            for member in range(groups.start(number), groups.end(number)):
                proof.derive(atom, self.assume(groups[member]))
                proof.literals.size = start
            proof.assume(atom)
            merged.add(self.items[first], start, self.positions[first])
            proof.literals.size = start
        return merged

    def arranged(self, order: Ints) -> "Bag":
        bag = Bag(self._proof)
        for rank in range(order.size):
            bag.add_from(self, order[rank], self.items[order[rank]])
        return bag

    def any_literal(self) -> i64:
        """The literal for "the bag is not empty"."""
        if self.count() <= 1:
            return self.literal(0) if self.count() == 1 else FALSE
        proof = self._proof
        atom, start = proof.new_atom(), proof.literals.size
        for index in range(self.count()):
            proof.derive(atom, self.assume(index))
            proof.literals.size = start
        return atom


def distinct_instances(solutions: Bag, store: Store, budget: Budget) -> Bag:
    """Each instance of a goal once, with the proofs of every answer that subsumes it.

    With `p(X, X)` among the solutions, `p(a, a)` holds wherever that does.
    """
    bag = solutions.distinct()
    # The answers that have variables, by which of their arguments are ground, and by those.
    general: dict[tuple[int, ...], dict[tuple[int, ...], list[int]]] = {}
    for index in range(bag.count()):
        if not is_frozen_ground(bag.items[index]):
            args = store.args(bag.items[index])
            columns = tuple([column for column, arg in enumerate(args) if is_frozen_ground(arg)])
            general.setdefault(columns, {}).setdefault(_picked(args, columns), []).append(index)
    for index in range(bag.count() if general else i64(0)):
        instance = bag.items[index]
        args = store.args(instance)
        for columns, by_arguments in general.items():
            for other in by_arguments.get(_picked(args, columns), []):
                budget.spend(_STEPS_PER_SUBSUMPTION)
                pattern = bag.items[other]
                if other != index and is_instance(decode(store, instance), decode(store, pattern)):
                    bag.add_from(bag, other, instance)
    return bag.distinct() if general else bag


def _picked(args: list[int], columns: tuple[int, ...]) -> tuple[int, ...]:
    return tuple([args[column] for column in columns])
