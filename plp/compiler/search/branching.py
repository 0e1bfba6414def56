"""Which choice the search decides next.

A rule is *ready* when no undecided atom is left in its body. On a cycle only ready rules count,
so truth grows outwards from what is founded and the cycle needs no unrolling.
"""

from typing import Final, final

from mypy_extensions import i64

from plp.arrays import Ints, Marks
from plp.compiler.search.residual import Residual
from plp.lineage.formula import REQUIRED, LogicFormula
from plp.lineage.literals import index_of, is_outcome
from plp.lineage.uses import ChoiceUses

NO_CHOICE: Final = -1
_NO_TRIGGER: Final = -1
_FORCED: Final = 1 << 29  # One of its outcomes fails at once.
_STARTED: Final = 1 << 28  # Finishing one atom's consequences first keeps the states few.


@final
class Branching:
    """Scores the choices of a residual formula by how often its rules use them."""

    def __init__(self, formula: LogicFormula) -> None:
        self._formula: Final = formula
        self._uses: Final = ChoiceUses(formula)
        # For a choice on a cycle, the atom whose truth makes its rule ready. A link that works both
        # ways has either end as its trigger, so `_ends` keeps the two in one exclusive or.
        self._trigger: Final = Ints(formula.choice_count(), _NO_TRIGGER)
        self._ends: Final = Ints(formula.choice_count())
        rules = formula.rules
        for choice in range(formula.choice_count()):
            rule = self._uses.first_rule[choice]
            if rule >= 0 and formula.on_cycle(rules.head[rule]):
                self._trigger[choice] = 0
                for index in range(rules.start(rule), rules.end(rule)):
                    if formula.is_recursive(rules.literals[index], rules.head[rule]):
                        self._trigger[choice] = index_of(rules.literals[index])
                        self._ends[choice] = self._trigger[choice] ^ rules.head[rule]
        self._score: Final = Ints(formula.choice_count())
        self._scored: Final = Marks(formula.choice_count())
        self._best: i64 = NO_CHOICE
        self._last_trigger: i64 = _NO_TRIGGER

    def pick(self, residual: Residual, last: i64) -> i64:
        """The most used of the choices that may be decided now. `last` was decided before."""
        formula = self._formula
        self._scored.clear()
        self._best = NO_CHOICE
        self._last_trigger = _NO_TRIGGER if last == NO_CHOICE else self._trigger[last]
        rule = residual.first_rule()
        while rule < residual.end:
            head, end = residual[rule], residual.after(rule)
            ready, recursive = True, False
            for index in range(rule + 2, end):
                if not is_outcome(residual[index]):
                    ready = False
                    recursive = recursive or formula.is_recursive(residual[index], head)
            for index in range(rule + 2, rule if recursive else end):
                if is_outcome(residual[index]):
                    choice = formula.choice_of[index_of(residual[index])]
                    if head == self._trigger[choice]:
                        self._trigger[choice] ^= self._ends[choice]
                    if ready or not self._uses.is_selector(choice):
                        self._count(choice, False)
            rule = end
        for root in range(residual.root_count()):
            literal, required = residual.root(root), residual.tag(root) == REQUIRED
            if is_outcome(literal) and (required or self._best == NO_CHOICE):
                self._count(formula.choice_of[index_of(literal)], required)
        return self._best

    def _count(self, choice: i64, forced: bool) -> None:
        score, best = self._score, self._best
        if self._scored.add(choice):
            trigger = self._trigger[choice]
            started = trigger != _NO_TRIGGER and trigger == self._last_trigger
            score[choice] = i64(_STARTED) if started else i64(0)
        score[choice] += 1
        if forced:
            score[choice] |= _FORCED
        if best == NO_CHOICE or score[choice] > score[best]:
            self._best = choice
