"""The outcomes picked on the way to the branch in hand."""

from typing import Final, final

from mypy_extensions import i64

from plp.arrays import Ints
from plp.lineage.formula import Formula

# Truth values, so ordered that *and* is the least and *or* the greatest.
FAILS: Final = 0
OPEN: Final = 1
HOLDS: Final = 2


@final
class Assignment:
    def __init__(self, formula: Formula) -> None:
        self.truth: Final = Ints(formula.choice_of.size, OPEN)  # Of each outcome.
        self.trail: Final = Ints()
        self._formula: Final = formula

    def pick(self, outcome: i64) -> None:
        self._fill(outcome, FAILS)
        self.truth[outcome] = HOLDS
        self.trail.push(outcome)

    def undo(self, kept: i64) -> None:
        """Take back all but the first picks."""
        while self.trail.size > kept:
            self._fill(self.trail.pop(), OPEN)

    def _fill(self, outcome: i64, truth: i64) -> None:
        formula = self._formula
        choice = formula.choice_of[outcome]
        for each in range(formula.first_outcome(choice), formula.end_outcome(choice)):
            self.truth[each] = truth
