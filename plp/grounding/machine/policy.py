"""What the earlier runs of a question have learned about how to run it.

*Certain* code, which reaches no probabilistic clause, starts depth-first and gets tables where it
repeats itself. No answer may show which way it ran. So a run that finds its way to be wrong notes
why in the policy and raises `Restart`, and the question starts afresh on a new machine.
"""

from collections.abc import Callable
from typing import Final, final

from mypy_extensions import i64, mypyc_attr

from plp.errors import ProgramError
from plp.grounding.clauses.plans import Planning

# The steps that tables and depth-first search get at first, where it is open which of them ends.
_FIRST_STEP_BUDGET: Final = 1 << 17
_STEP_BUDGET_GROWTH: Final = 8
# The steps that depth-first search gets where tables end, but perhaps not as Prolog would.
_LONG_TURN: Final = 1 << 24


@mypyc_attr(native_class=False)
class Restart(Exception):
    """The policy has changed, so the question must start afresh."""


@final
class TablingPolicy:
    """What outlasts a restart. A predicate is known by its key, a call by its position and key."""

    def __init__(self) -> None:
        self.tables_everything = False
        # Predicates that were seen to repeat their work, and so get tables.
        self.repeating: Final[set[int]] = set()
        # Predicates that run depth-first where a cut or a condition may stop them early. A table
        # finds all its answers before it returns one, and there may be no end to them.
        self.lazy: Final[set[int]] = set()
        self.step_budget: i64 = _FIRST_STEP_BUDGET
        # Whether the question changes clauses or counts with `seq`.
        self.has_effects = False
        # Predicates that did so while they filled a table.
        self.with_effects: Final[set[int]] = set()
        # Calls after which an effect ran, once for each proof; and those whose data it changed.
        self.counted_calls: Final[set[tuple[int, int]]] = set()
        self.changing_calls: Final[set[tuple[int, int]]] = set()
        # Heads of probability 0 are grounded as others are, so that their answers print. But where
        # they may have caused an error or set an order, they are taken for false.
        self.may_drop_impossible_heads = True
        self.drops_impossible_heads = False
        # The planner, from when the question has proved large until its plans could show; and what
        # makes one, until then.
        self.planner: Planning | None = None
        self.new_planner: Callable[[], Planning] | None = None
        # Whether the caller will ask again if the lineage proves hard; and whether it then should.
        self.may_defer = self.has_deferred = False
        # How many uses of recursive, uncertain rules may nest, if there is a limit.
        self.depth: int | None = None
        # What a plan threw. The clauses as written get a turn to say which error comes first.
        self.planned_error: ProgramError | None = None

    def start_planning(self) -> None:
        if self.new_planner is not None:
            self.planner, self.new_planner, self.has_deferred = self.new_planner(), None, False

    def stop_planning(self) -> None:
        self.planner = self.new_planner = None

    def is_repeating(self, key: i64) -> bool:
        return self.tables_everything or key in self.repeating

    def give_up_laziness(self) -> None:
        """Go back to tables, with a larger step budget for the turns that follow."""
        self.lazy.clear()
        self.step_budget *= _STEP_BUDGET_GROWTH

    def may_try_laziness(self) -> bool:
        """Give depth-first search one long turn, unless it has had that."""
        self.step_budget = max(self.step_budget, _LONG_TURN)
        return self.step_budget == _LONG_TURN
