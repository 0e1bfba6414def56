"""The forget step, which a row takes before it enters a table.

Guesses that can be checked are checked, and variables that no other table mentions are erased.
"""

from typing import Final, final

from mypy_extensions import i64

from plp.arrays import Ints
from plp.compiler.elimination.layout import RowLayout
from plp.compiler.elimination.plan import Scope
from plp.compiler.elimination.supports import FOUNDED, Supports
from plp.compiler.elimination.table import Row
from plp.compiler.elimination.variables import GUESSED, INTERNAL, TARGET


@final
class _CycleTarget:
    def __init__(self, variable: i64, cycle: i64, is_read: bool) -> None:
        self.variable = variable
        self.cycle = cycle
        self.is_read = is_read


@final
class ForgetStep:
    """Reduces rows over `bag`. The variables in `checked` were completed by earlier tables."""

    def __init__(
        self, layout: RowLayout, supports: Supports, bag: Scope, checked: set[int], pivots: i64
    ) -> None:
        variables = layout.variables
        self._layout: Final = layout
        self._supports: Final = supports
        self._pivots: Final = Ints()
        self._kept_values: Final = Row(layout.words)
        self._must_have_fired: Final = Ints()
        self._must_have_support: Final = Ints()
        self._targets: list[_CycleTarget] = []
        self._on_cycles = layout.stride(bag) > layout.words
        self._open_slots: i64 = 0
        self._kept_slots: i64 = 0
        for position in range(bag.size):
            variable = bag.variable(position)
            kind, word = variables.kind[variable], layout.word[variable]
            complete = bag.is_complete(position, variables)
            finished = bag.is_finished(position, variables)
            if pivots & layout.slot_mask(variable):
                self._pivots.push(layout.slot[variable])
            if not finished:
                self._kept_values[word] |= layout.value_mask(variable)
            if not complete:
                self._kept_values[word] |= layout.fired_mask(variable)
                self._open_slots |= layout.slot_mask(variable)
            elif kind == GUESSED:
                self._must_have_support.push(variable)
            elif layout.fired_mask(variable) and variable not in checked:
                self._must_have_fired.push(variable)
            if kind == TARGET and bag.defined(position) and variable not in checked:
                cycle = self._cycle(bag, variable)
                self._targets.append(_CycleTarget(variable, cycle, bag.read(position) > 0))
            # An internal atom's supports have reached all its readers once they are in.
            all_read = bag.read(position) == variables.readers[variable]
            if not (finished or (kind == INTERNAL and all_read) or (kind == TARGET and complete)):
                self._kept_slots |= layout.slot_mask(variable)

    def _cycle(self, bag: Scope, target: i64) -> i64:
        variables = self._layout.variables
        slots: i64 = 0
        for position in range(bag.size):
            variable = bag.variable(position)
            if self._layout.slot[variable] and variables.target[variable] == target:
                slots |= self._layout.slot_mask(variable)
        return slots

    def apply(self, row: Row) -> bool:
        """Reduce the row to its state, or say that it has none."""
        layout = self._layout
        if self._on_cycles and not self._check_cycles(row):
            return False
        for position in range(self._must_have_fired.size):
            variable = self._must_have_fired[position]
            word = row[layout.word[variable]]
            if word & layout.value_mask(variable) and not word & layout.fired_mask(variable):
                return False
        for index in range(self._kept_values.size):
            row[index] &= self._kept_values[index]
        return True

    def _check_cycles(self, row: Row) -> bool:
        layout, supports = self._layout, self._supports
        supports.close(row, self._pivots, self._open_slots)
        for position in range(self._must_have_support.size):
            variable = self._must_have_support[position]
            is_true = row[layout.word[variable]] & layout.value_mask(variable)
            if is_true and not supports.is_supported(row, layout.slot[variable]):
                return False
        for target in self._targets:
            if not self._check_target(row, target):
                return False
        supports.keep(row, self._kept_slots)
        return True

    def _check_target(self, row: Row, target: _CycleTarget) -> bool:
        """A target fires once it is founded, and then nothing else on its cycle matters."""
        layout, variable = self._layout, target.variable
        word, slot = layout.word[variable], layout.slot[variable]
        if row[word] & layout.fired_mask(variable) or self._supports.of(row, slot) == FOUNDED:
            if target.is_read and not row[word] & layout.value_mask(variable):
                return False
            row[word] |= layout.value_mask(variable) | layout.fired_mask(variable)
            self._supports.keep(row, ~target.cycle)
        else:
            self._supports.reduce_towards(row, slot)
        return True
