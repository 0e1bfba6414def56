"""Bags that are kept for later goals, which walk them item by item or ask about a range of them.

A *cursor* is a place in the one array that holds them all. A bag runs from its first cursor to the
next place without an item.
"""

from typing import Final, TypeAlias, final

from mypy_extensions import i64

from plp.arrays import Ints
from plp.grounding.runtime.arithmetic import Calculator
from plp.grounding.runtime.bags import Bag
from plp.grounding.runtime.proofs import ProofStack
from plp.grounding.storage.cells import NOTHING, Cells
from plp.lineage.literals import FALSE, negate

# The first cursor, and the one after the last.
Range: TypeAlias = tuple[int, int]


@final
class KeptBags:
    """At each cursor: the item, the literal of the worlds that have it, and the end of its bag."""

    def __init__(self, proof: ProofStack) -> None:
        self._proof: Final = proof
        self.items: Final = Cells()
        self.literals: Final = Ints()
        self.ends: Final = Ints()
        # The literals for "some item" in ever longer ranges, by the cursor that they all have.
        self._from: Final[dict[int, list[int]]] = {}
        self._up_to: Final[dict[int, list[int]]] = {}
        self._since: Final[dict[tuple[int, int, int], int]] = {}

    def keep(self, bag: Bag, as_lists: bool) -> i64:
        """The first cursor of a bag that stands for its lists, or else for a goal's solutions."""
        first = self.items.size
        for index in range(bag.count()):
            literal = bag.presence(index) if as_lists else bag.literal(index)
            self._push(bag.items[index], literal, first + bag.count())
        self._push(NOTHING, FALSE, first + bag.count())
        return first

    def _push(self, item: i64, literal: i64, end: i64) -> None:
        self.items.push(item)
        self.literals.push(literal)
        self.ends.push(end)

    def some(self, start: i64, end: i64) -> i64:
        """The literal for "some item from `start` up to `end`".

        Ranges with one start share a chain of disjunctions, and so do a bag's suffixes (Olteanu
        and Huang, 2009).
        """
        if start >= end:
            return FALSE
        is_suffix = end == self.ends[start]
        chain = self._up_to.setdefault(end, []) if is_suffix else self._from.setdefault(start, [])
        for length in range(i64(len(chain)), end - start):
            literal = self.literals[end - 1 - length if is_suffix else start + length]
            chain.append(self._either(chain[-1], literal) if chain else literal)
        return chain[end - start - 1]

    def since(self, events: Range, blockers: Range, order: int, calculator: Calculator) -> i64:
        """The literal for "some event, with no blocker after it", from two sorted prefixes.

        A blocker is after an event if they compare in one of these orders. Whichever of the two
        comes last decides, or passes the question on to shorter prefixes.
        """
        steps: list[tuple[int, int, bool]] = []
        event, blocker = events[1], blockers[1]
        while event > events[0] and (event, blocker, order) not in self._since:
            is_blocked = blocker > blockers[0] and (
                calculator.compare(self.items[blocker - 1], self.items[event - 1], 0) & order != 0
            )
            steps.append((event, blocker, is_blocked))
            event, blocker = (event, blocker - 1) if is_blocked else (event - 1, blocker)
        literal: i64 = self._since.get((event, blocker, order), FALSE)
        for event, blocker, is_blocked in reversed(steps):
            if not is_blocked:
                literal = self._either(literal, self.literals[event - 1])
            elif self._proof.is_certain(self.literals[blocker - 1]):
                literal = FALSE
            elif literal != FALSE:
                literal = self._proof.both(literal, negate(self.literals[blocker - 1]))
            self._since[event, blocker, order] = literal
        return literal

    def _either(self, one: i64, other: i64) -> i64:
        """Even a certain literal leaves the other in the rules, since its choices stay relevant."""
        if one == FALSE:
            return other
        atom = self._proof.new_atom()
        self._proof.derive_from(atom, one)
        self._proof.derive_from(atom, other)
        return atom
