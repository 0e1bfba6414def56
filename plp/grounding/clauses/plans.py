"""What the planner and the machine tell each other."""

from enum import IntEnum
from typing import NamedTuple, Protocol, TypeAlias

from plp.grounding.clauses.database import Predicate
from plp.syntax.shapes import Indicator
from plp.terms import Value

# The kinds that each argument of a call may have (`storage/kinds.py`).
Mode: TypeAlias = tuple[int, ...]


class Fidelity(IntEnum):
    """What a plan must keep of the lineage that the clauses give as they are written."""

    PROBABILITIES = 0  # The worlds of each answer.
    CHOICES = 1  # And the choices that it depends on before any simplification, which MPE counts.
    RULES = 2  # And its atoms, each with a rule for each of its clauses, which explanations show.


# A turned recursion must ground so many times less. Where its calls share contexts, what they
# repeat makes the lineage wider, and would take a pedigree of 30 people out of reach.
LEAST_TURNING_GAIN = 8

# The name of each predicate that the planner makes ends in this mark and a number.
AUXILIARY_MARK = "#"


class Auxiliary(NamedTuple):
    """A predicate of the planner's: some `clauses`, or else the `stated` rows of a user's.

    The offset of a goal in the clauses is its position, less one.
    """

    clauses: list[Value]
    stated: Predicate | None
    # Whether it must have tables, and whether it is to be run as it stands.
    tabled: bool
    final: bool
    # Whether the lineage has its answers without their names.
    hidden: bool


class QueryPlan(NamedTuple):
    """The auxiliary predicate whose clauses run in place of a predicate's, in one mode.

    If it is a turned recursion, `contexts` is the predicate that has the calls that it leads to.
    """

    name: str
    contexts: Indicator | None


class Planning(Protocol):
    """Gives plans as calls need them. It knows no machine, and so outlasts a restart."""

    def may_gain(self, indicator: Indicator) -> bool:
        """Whether there may be a plan for some mode."""

    def plan(self, indicator: Indicator, mode: Mode) -> QueryPlan | None:
        """The plan for a call that takes its answers in any order, if it has one."""

    def turn_back(self, indicator: Indicator, mode: Mode) -> None:
        """Plan it anew without turning, because its calls repeat each other's contexts."""

    def forgo(self, indicator: Indicator, mode: Mode, position: int) -> None:
        """Note that a call at the position sees the order of proofs, and so runs as written."""

    def abandon(self, cause: str, position: int) -> None:
        """Note that all plans are given up, because of what the goal at the position does."""

    def generalises(
        self, indicator: Indicator, mode: Mode, varieties: list[int], count: int
    ) -> bool:
        """Whether the plan for the mode is from now on a lookup in a more general call's table.

        There have been so many calls, and each argument has had so many different values.
        """

    def question(self, goal: Value, variables: list[Value]) -> str:
        """The name of a predicate of these variables that holds where the goal does, if any."""

    def auxiliary(self, indicator: Indicator) -> Auxiliary | None:
        """The planner's own predicate of this name, if it has one."""

    def speculates(self) -> bool:
        """Whether some plan may meet an error that the clauses as written would not."""

    def invents_proofs(self) -> bool:
        """Whether some plan may prove, in no world, what the clauses as written would not."""
