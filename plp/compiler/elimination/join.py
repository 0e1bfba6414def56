"""The join of two tables: every pair of rows that agree gives a product."""

from typing import Final, final

from mypy_extensions import i64

from plp.arrays import HashIndex, Ints, mix
from plp.compiler.elimination.drafts import TableMaker
from plp.compiler.elimination.layout import RowLayout
from plp.compiler.elimination.plan import Scope
from plp.compiler.elimination.table import Row, StateTable


@final
class Side:
    """One of the two tables, and the value bits that it has pinned."""

    def __init__(self, table: StateTable, scope: Scope, layout: RowLayout) -> None:
        self.table: Final = table
        self.scope: Final = scope
        self.pinned: Final = Row(layout.words)
        self.slots: i64 = 0
        for position in range(scope.size):
            variable = scope.variable(position)
            if scope.is_pinned(position, layout.variables):
                self.pinned[layout.word[variable]] |= layout.value_mask(variable)
            self.slots |= layout.slot_mask(variable)


@final
class Join:
    """A hash join that can pause. Rows must be equal where both have pinned a variable. Elsewhere a
    row holds only what has fired so far, which the other row must allow.
    """

    def __init__(self, one: Side, other: Side, maker: TableMaker) -> None:
        layout, budget = maker.layout, maker.factors.budget
        variables = layout.variables
        self._large: Final = one if one.table.size > other.table.size else other
        self._small: Final = other if self._large is one else one
        self._layout: Final = layout
        self._supports: Final = maker.supports
        self._budget: Final = budget
        bag = one.scope.union(other.scope)
        checked: set[int] = set()
        self._loose: Final = Ints()  # Multi-valued variables that some side has not pinned.
        for side in (one, other):
            for position in range(side.scope.size):
                variable = side.scope.variable(position)
                if side.scope.is_complete(position, variables):
                    checked.add(variable)
                elif not side.scope.read(position) and variables.size[variable] > 2:
                    self._loose.push(variable)
        self._draft: Final = maker.for_bag(bag, checked, one.slots & other.slots)
        self.result: Final = self._draft.table
        self._row: Final = self._draft.row
        self._key: Final = Row(layout.words)
        for word in range(layout.words):
            self._key[word] = one.pinned[word] & other.pinned[word]
        self._index: Final = HashIndex(self._small.table.size)
        for number in range(self._small.table.size):
            self._index.add(self._hash_key(self._small.table, number))
        self._next: i64 = 0
        budget.spend(self._small.table.size)

    def advance(self, deadline: i64) -> bool:
        """Work until the budget's count reaches the deadline, and say whether all is done."""
        large, small, row = self._large.table, self._small.table, self._row
        steps_per_pair = 1 + row.size // 3 + (row.size - self._key.size) // 2
        while self._next < large.size:
            if self._budget.spent >= deadline:
                return False
            number = self._next
            self._next += 1
            pairs: i64 = 0
            match = self._index.first(self._hash_key(large, number))
            while match >= 0:
                # Asking for a row's node builds it, so that waits until the pair has survived.
                if self._merge(number, match) and self._draft.reduce():
                    self.result.add(row, large.node(number), small.node(match))
                pairs += 1
                match = self._index.after(match)
            self._budget.spend(1 + pairs * steps_per_pair)
        return True

    def _hash_key(self, table: StateTable, number: i64) -> i64:
        code: i64 = 0
        for word in range(self._key.size):
            code = mix(code, table.cell(number, word) & self._key[word])
        return code

    def _merge(self, number: i64, match: i64) -> bool:
        large, small, row, layout = self._large, self._small, self._row, self._layout
        words = self._key.size
        for word in range(words):
            one, other = large.table.cell(number, word), small.table.cell(match, word)
            if (other & ~one & large.pinned[word]) | (one & ~other & small.pinned[word]):
                return False
            row[word] = one | other
        for position in range(self._loose.size):
            variable = self._loose[position]
            word, mask = layout.word[variable], layout.value_mask(variable)
            one, other = large.table.cell(number, word) & mask, small.table.cell(match, word) & mask
            if one and other and one != other:
                return False
        for index in range(words, row.size):
            one = large.table.cell(number, index) if index < large.table.stride else i64(0)
            other = small.table.cell(match, index) if index < small.table.stride else i64(0)
            if index == words and one and other:
                row[index] = self._supports.both_joint(one, other)
            else:
                row[index] = one | other
        return True
