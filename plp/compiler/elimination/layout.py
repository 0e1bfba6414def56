"""Where each variable lives in a row.

A variable keeps its bits from the first table that holds it to the last, so two rows are joined
by *or*, and a variable is forgotten by a mask. A row is some words of values, and then the
supports of each atom on a cycle, at that atom's *slot*.
"""

from typing import Final, final

from mypy_extensions import i64

from plp.arrays import Ints, append, vec
from plp.compiler.elimination.factors import Factors
from plp.compiler.elimination.plan import Plan, Scope, bag_of
from plp.compiler.elimination.variables import GUESSED, PLAIN, TARGET

_WORD_BITS: Final = 62
_MOST_LANES: Final = 8
_STEPS_PER_BAG: Final = 32


@final
class RowLayout:
    """The word, bits and slot of each variable. A value that can be guessed before all its rules
    are in has one more bit, which says that some rule has *fired* for it.
    """

    def __init__(self, factors: Factors, plan: Plan) -> None:
        variables, budget = factors.variables, factors.budget
        self.variables: Final = variables
        count = variables.size.size
        self.words: i64 = 1
        self.word: Final = Ints(count)
        self.shift: Final = Ints(count)
        self.slot: Final = Ints(count)  # From 1; 0 off cycles.
        self._bits: Final = Ints(count)
        self._fired_bits: Final = Ints(count)
        self._used = vec[i64]([0])
        for variable in range(count):
            self._bits[variable] = int(variables.size[variable] - 1).bit_length()
            kind = variables.kind[variable]
            if kind == TARGET or (kind == PLAIN and variables.definers[variable] > 1):
                self._fired_bits[variable] = 1
        bags: list[Scope] = []
        for factor in factors.items:
            bag = bag_of(factor)
            bags.append(bag)
            budget.tick(_STEPS_PER_BAG)
            for position in range(bag.size):
                variable = bag.variable(position)
                if bag.read(position) and bag.defined(position):
                    self._fired_bits[variable] = 1 if variables.kind[variable] != GUESSED else 0
        for join in range(plan.left.size - 1, -1, -1):
            budget.tick(_STEPS_PER_BAG)
            self._place(plan.scopes[plan.left[join]].union(plan.scopes[plan.right[join]]))
        for bag in bags:
            budget.tick(_STEPS_PER_BAG)
            self._place(bag)
        self.slot_count: i64 = max(self.slot.to_list())
        self.lanes = min(i64(_MOST_LANES), _WORD_BITS // (self.slot_count + 1))  # Slots in a word.

    def value_mask(self, variable: i64) -> i64:
        one: i64 = 1
        return ((one << self._bits[variable]) - 1) << self.shift[variable]

    def fired_mask(self, variable: i64) -> i64:
        return self._fired_bits[variable] << (self.shift[variable] + self._bits[variable])

    def slot_mask(self, variable: i64) -> i64:
        one: i64 = 1
        return (one << self.slot[variable]) & ~one

    def stride(self, scope: Scope) -> i64:
        """The number of words in a row over this scope."""
        highest: i64 = 0
        for position in range(scope.size):
            highest = max(highest, self.slot[scope.variable(position)])
        return self.words + (2 + (highest - 1) // self.lanes if highest else 0)

    def _place(self, bag: Scope) -> None:
        """Place the variables that this table is the last to hold, around those that stay."""
        for word in range(self.words):
            self._used[word] = 0
        slots: i64 = 1
        for finished in (False, True):
            for position in range(bag.size):
                variable = bag.variable(position)
                if bag.is_finished(position, self.variables) != finished:
                    continue
                if finished:
                    self._find_bits(variable)
                    if self.variables.kind[variable] != PLAIN:
                        self._find_slot(variable, slots)
                assert not self._used[self.word[variable]] & self._mask(variable)
                assert not slots & self.slot_mask(variable)
                self._used[self.word[variable]] |= self._mask(variable)
                slots |= self.slot_mask(variable)

    def _mask(self, variable: i64) -> i64:
        return self.value_mask(variable) | self.fired_mask(variable)

    def _find_slot(self, variable: i64, taken: i64) -> None:
        while taken >> self.slot[variable] & 1 != 0:
            self.slot[variable] += 1

    def _find_bits(self, variable: i64) -> None:
        width = self._bits[variable] + self._fired_bits[variable]
        while self._used[self.word[variable]] & self._mask(variable):
            self.shift[variable] += 1
            if self.shift[variable] + width > _WORD_BITS:
                self.shift[variable] = 0
                self.word[variable] += 1
                if self.word[variable] == self.words:
                    self.words += 1
                    self._used = append(self._used, 0)
