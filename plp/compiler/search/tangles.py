"""What a branch leaves of a tangle of nogoods, and which of its choices to decide next."""

from typing import Final, final

from mypy_extensions import i64

from plp.arrays import Ints, Partition
from plp.compiler.search.assignment import FAILS, OPEN, Assignment
from plp.compiler.search.nogoods import Nogoods
from plp.compiler.search.residue import Draft, Tangle

_SHOWN: Final = 1e30  # A projection decides the choices that it shows before the others.


@final
class Untangler:
    """The choices of a tangle are members of the partition that finds the components."""

    def __init__(self, nogoods: Nogoods, assignment: Assignment, is_hidden: Ints) -> None:
        self._nogoods: Final = nogoods
        self._formula: Final = nogoods.rest
        self._outcomes: Final = nogoods.outcomes
        self._truth: Final = assignment.truth
        self._is_hidden: Final = is_hidden
        # Per outcome: its choice's member, and how near picking it comes to breaking nogoods.
        self._member: Final = Ints(assignment.truth.size)
        self._pressure: Final = Ints(assignment.truth.size)
        self._live: Final = Ints()  # Triples: a nogood, one of its members, its open outcomes.

    def whole(self) -> Tangle:
        choices, nogoods = Ints(), Ints()
        for choice in range(self._formula.choice_count()):
            if self._formula.end_outcome(choice) - self._formula.first_outcome(choice) == 2:
                choices.push(choice)
        for nogood in range(self._outcomes.count()):
            nogoods.push(nogood)
        return Tangle(choices, nogoods, 0)

    def link(self, tangle: Tangle, linked: Partition, first_member: i64) -> None:
        """Find the nogoods that could still be broken, and unite the choices of each."""
        outcomes, truth, live = self._outcomes, self._truth, self._live
        for position in range(tangle.choice_count()):
            first = self._formula.first_outcome(tangle.choice(position))
            self._member[first] = first_member + position
            self._member[first + 1] = first_member + position
            self._pressure[first] = 0
            self._pressure[first + 1] = 0
        live.clear()
        for position in range(tangle.nogood_count()):
            nogood = tangle.nogood(position)
            open_count = self._open_count(nogood)
            if open_count:
                pressure = 1 + 1024 // (open_count * open_count)
                member: i64 = -1
                for index in range(outcomes.start(nogood), outcomes.end(nogood)):
                    outcome = outcomes.literals[index]
                    if truth[outcome] == OPEN:
                        self._pressure[outcome] += pressure
                        if member >= 0:
                            linked.union(member, self._member[outcome])
                        member = self._member[outcome]
                live.push(nogood)
                live.push(member)
                live.push(open_count)

    def is_constrained(self, choice: i64) -> bool:
        first = self._formula.first_outcome(choice)
        return self._pressure[first] + self._pressure[first + 1] > 0

    def urgency(self, choice: i64) -> float:
        first = self._formula.first_outcome(choice)
        one, other = float(self._pressure[first]), float(self._pressure[first + 1])
        score = one * other + 64.0 * (one + other)
        return score if self._is_hidden[choice] else score * _SHOWN

    def hand_out(self, drafts: list[Draft], component_of: Ints) -> None:
        """Give each live nogood to its component. The key needs only those that have lost some
        outcome: the component's choices imply the rest (Thurley, 2006).
        """
        live, first_number = self._live, self._formula.choice_count()
        for position in range(0, live.size, 3):
            nogood, draft = live[position], drafts[component_of[live[position + 1]]]
            draft.nogoods.push(nogood)
            if live[position + 2] < self._outcomes.length(nogood):
                draft.note(first_number + nogood)

    def _open_count(self, nogood: i64) -> i64:
        """How many of its outcomes are open, or 0 if it has been avoided."""
        outcomes = self._outcomes
        count: i64 = 0
        for index in range(outcomes.start(nogood), outcomes.end(nogood)):
            truth = self._truth[outcomes.literals[index]]
            if truth == FAILS:
                return 0
            count += truth & OPEN
        return count
