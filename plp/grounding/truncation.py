"""What a grounding to a limited depth tells of the whole program."""

from typing import Final, NamedTuple, final

from mypy_extensions import i64

from plp.arrays import Ints
from plp.grounding.builtins.registry import UNCERTAIN
from plp.grounding.machine.machine import Machine
from plp.grounding.machine.policy import TablingPolicy
from plp.grounding.program import Program
from plp.grounding.runtime.observations import Observations
from plp.grounding.runtime.runtime import Solver
from plp.limits import Budget
from plp.lineage.literals import FALSE, TRUE, negate


class Truncation(NamedTuple):
    """Literals between which the truth lies: where each answer is `sure`, and where `possible`.

    `evidence` is empty if none of it was cut off, and otherwise has such pairs for all of it.
    `more` holds where a goal with variables may have further answers.
    """

    sure: Ints
    possible: Ints
    evidence: Ints
    more: int


@final
class Truncator:
    """Follows a machine from goal to goal, and collects the worlds in which each was cut off."""

    def __init__(self, machine: Machine) -> None:
        self._limit: Final = machine.depth_limit
        self._proof: Final = machine.proof
        self._cut_offs: Final = Ints()
        self._evidence: Final = Ints()
        self._more: i64 = FALSE

    def observe(self, observed: Observations) -> None:
        if self._limit is None:
            return
        cut_off, whole = self._limit.take(), i64(TRUE)
        if cut_off != FALSE:
            for literal in observed.literals:
                whole = self._both(whole, literal)
            is_monotone = self._limit.is_monotone and not observed.has_denials
            is_sure = is_monotone and not observed.may_lack_some
            self._evidence.push(whole if is_sure else self._both(whole, negate(cut_off)))
            self._evidence.push(self._either(whole, cut_off))

    def close_declarations(self) -> None:
        if self._limit is not None:
            self._more = self._limit.take()

    def close_goal(self, is_single: bool) -> None:
        if self._limit is not None:
            self._cut_offs.push(self._limit.take())
            self._more = (
                self._more if is_single else self._either(self._more, self._cut_offs.last())
            )

    def finish(self, answers: Ints, goals: Ints) -> Truncation | None:
        """For the answers of these goals. None if nothing was cut off that could matter."""
        if self._limit is None:
            return None
        if not self._evidence and all(each == FALSE for each in [self._more, *self._cut_offs]):
            return None
        sure, possible = Ints(), Ints()
        for at in range(answers.size):
            literal, doubt = answers[at], self._cut_offs[goals[at]]
            sure.push(literal if self._limit.is_monotone else self._both(literal, negate(doubt)))
            possible.push(self._either(literal, doubt))
        return Truncation(sure, possible, self._evidence, self._more)

    # A drawn world has only constants, which must stay so.

    def _both(self, one: i64, other: i64) -> i64:
        return i64(FALSE) if one == FALSE or other == FALSE else self._proof.both(one, other)

    def _either(self, one: i64, other: i64) -> i64:
        if one == TRUE or other == FALSE:
            return one
        return other if other == TRUE else self._proof.disjunction(one, other)


def has_uncertain_recursion(program: Program, budget: Budget, solver: Solver) -> bool:
    """Whether the program has rules that a limit on depth would cut short."""
    if program.has_depth_bound():
        return False
    machine = Machine(program.database.layer(), budget, solver, TablingPolicy())
    procedures = [machine.procedure(each.key) for each in program.database.predicates()]
    return any(each.recursive and each.has_any(UNCERTAIN) for each in procedures)
