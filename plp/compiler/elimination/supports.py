"""Cycles without cycle breaking: a row records what each atom on a cycle would follow from.

An atom's *lane* in a row is FOUNDED, or the set of slots any one of which would found it, closed
transitively. Several lanes share a word, and one multiplication updates them all. A rule with
several recursive atoms gives a *joint* support, which needs all of them. Those are rare, so a row
holds only the number of its interned set of them, in the word before the lanes.
"""

from typing import Final, final

from mypy_extensions import i64

from plp.arrays import Ints, append, vec
from plp.compiler.elimination.layout import RowLayout
from plp.compiler.elimination.table import Row
from plp.limits import Budget

FOUNDED: Final = 1


@final
class Supports:
    """Reads and updates the supports in rows."""

    def __init__(self, layout: RowLayout, budget: Budget) -> None:
        self._base = layout.words
        self._lanes = layout.lanes
        self._budget: Final = budget
        self._joint: list[frozenset[tuple[int, int]]] = [frozenset()]
        self._numbers: Final = {self._joint[0]: 0}
        one, width = i64(1), layout.slot_count + 1
        self._full = (one << width) - 1  # The first lane.
        self._ones: i64 = 0  # The lowest bit of each lane.
        self._spread = vec[i64]([0])  # For each set of a word's lanes, all their bits.
        for lane in range(self._lanes):
            self._ones |= one << lane * width
            for lower in range(one << lane):
                bits = self._spread[lower] | self._full << lane * width
                self._spread = append(self._spread, bits)
        self._word: Final = Ints(width)  # By slot.
        self._shift: Final = Ints(width)
        self._own = vec[i64]([0] * (self._base + 1 + width))  # By word: each lane's own slot.
        for slot in range(1, width):
            self._word[slot] = self._base + 1 + (slot - 1) // self._lanes
            self._shift[slot] = (slot - 1) % self._lanes * width
            self._own[self._word[slot]] |= one << (self._shift[slot] + slot)

    def of(self, row: Row, slot: i64) -> i64:
        return row[self._word[slot]] >> self._shift[slot] & self._full

    def has_joint(self, row: Row) -> bool:
        return row[self._base] != 0

    def is_supported(self, row: Row, slot: i64) -> bool:
        if self.of(row, slot):
            return True
        return self.has_joint(row) and slot in [head for head, _ in self._joint[row[self._base]]]

    def add(self, row: Row, slot: i64, needs: i64) -> None:
        """Record a rule that founds `slot` once all the slots in `needs` are founded."""
        if needs >> slot & 1:
            return
        if needs & (needs - 1):
            row[self._base] = self._intern(self._joint[row[self._base]] | {(int(slot), int(needs))})
        else:
            row[self._word[slot]] |= (needs if needs else i64(FOUNDED)) << self._shift[slot]

    def both_joint(self, one: i64, other: i64) -> i64:
        return self._intern(self._joint[one] | self._joint[other])

    def close(self, row: Row, pivots: Ints, open_slots: i64) -> None:
        """Follow supports through the pivots (Warshall, 1962). Then keep only those among the
        open slots: an atom whose rules are all in can bring nothing that its own supports do not.
        """
        if self.has_joint(row):
            self._close_joint(row, open_slots)
            return
        first, end, ones = self._base + 1, row.size, self._ones
        for position in range(pivots.size):
            pivot = pivots[position]
            through = self.of(row, pivot)
            for word in range(first, end):
                row[word] |= (row[word] >> pivot & ones) * through
        for word in range(first, end):
            founded = row[word] & ones
            needless = founded * self._full | self._own[word]
            row[word] = founded | (row[word] & open_slots * ones & ~needless)

    def keep(self, row: Row, slots: i64) -> None:
        """Forget the supports of all other atoms."""
        base, lanes, later = self._base, self._lanes, slots >> 1
        for word in range(base + 1, row.size):
            row[word] &= self._spread[later & (len(self._spread) - 1)]
            later >>= lanes
        if self.has_joint(row):
            joint = self._joint[row[base]]
            row[base] = self._intern(frozenset([pair for pair in joint if slots >> pair[0] & 1]))

    def reduce_towards(self, row: Row, target: i64) -> None:
        """Erase the supports of and by the atoms that would found the target, as one is enough."""
        enough = self.of(row, target)
        if enough:
            later = enough >> 1
            for word in range(self._base + 1, row.size):
                row[word] &= ~(self._spread[later & (len(self._spread) - 1)] | enough * self._ones)
                later >>= self._lanes
            row[self._word[target]] |= enough << self._shift[target]

    def _close_joint(self, row: Row, open_slots: i64) -> None:
        """The same closure over sets of slots, keeping the minimal ones."""
        base = self._base
        slots = range(1, int(min(self._word.size, 1 + (row.size - base - 1) * self._lanes)))
        ways: list[list[int]] = [[]]
        for slot in slots:
            lane = int(self.of(row, slot))
            ways.append([0] if lane & FOUNDED else [1 << s for s in slots if lane >> s & 1])
        for slot, needs in self._joint[row[base]]:
            ways[slot].append(needs)
        for pivot in slots:
            for slot in slots:
                through = [needs & ~(1 << pivot) for needs in ways[slot] if needs >> pivot & 1]
                if through and ways[pivot]:
                    found = [rest | needs for rest in through for needs in ways[pivot]]
                    ways[slot] = _minimal(ways[slot] + [n for n in found if not n >> slot & 1])
                    self._budget.spend(8 * len(found))
        for word in range(base, row.size):
            row[word] = 0
        for slot in slots:
            for needs in _minimal(ways[slot]):
                if not needs & ~int(open_slots):
                    self.add(row, slot, needs)
        self._budget.spend(4 * len(slots) ** 2)

    def _intern(self, joint: frozenset[tuple[int, int]]) -> i64:
        if joint not in self._numbers:
            self._numbers[joint] = len(self._joint)
            self._joint.append(joint)
        return self._numbers[joint]


def _minimal(sets: list[int]) -> list[int]:
    kept: list[int] = []
    for candidate in sorted(sets):
        if not any(candidate & smaller == smaller for smaller in kept):
            kept.append(candidate)
    return kept
