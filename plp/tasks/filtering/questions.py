"""One step as a question to a slice: its state and report as clauses, and its answers sorted."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from plp.errors import ProgramError, Source
from plp.grounding.planning import Fidelity
from plp.grounding.program import add_clauses
from plp.grounding.question import Grounding, ground
from plp.inference.marginals import solve
from plp.limits import Budget
from plp.lineage.literals import FALSE
from plp.measures.quantities import Amount
from plp.syntax.operators import STANDARD_OPERATORS
from plp.syntax.reader import read_term
from plp.syntax.shapes import shaped, substituted
from plp.syntax.writer import shown, write
from plp.tasks.filtering.reports import CHANCE, FACT, READ, WEIGHED, Subject
from plp.tasks.filtering.slices import CARRIED, CARRIED_VALUE, NOW, Slices
from plp.tasks.filtering.state import StateSpace
from plp.tasks.filtering.successor import CarriedFact
from plp.tasks.filtering.timing import ASKED
from plp.terms import Term, Value, Var, is_ground, joined, unflatten

_STATE, _HOLDS, _WEIGHED = "$state", "$holds_in", "$weighed_goal"


class AnswerColumn(NamedTuple):
    """An answer, or one piece of its value: a constant, a portion, or the number of an amount."""

    atom: Value
    piece: "Value | None" = None
    amount: int | None = None


class StepQuestion:
    """Its lists are filled when it is grounded. `amounts` are the quantities to calculate."""

    def __init__(
        self, slices: Slices, time: int, space: StateSpace, shape: tuple[Subject, ...]
    ) -> None:
        self.space = space
        self.answers: list[AnswerColumn] = []
        self.answer_literals: list[int] = []
        self.carried: list[CarriedFact] = []
        self.carried_literals: list[int] = []
        self.weighed: list[int] = []
        self.amounts: list[Amount] = []
        self._slices, self._timing, self._time, self._shape = slices, slices.timing, time, shape
        self._number_count = sum(each.kind in (READ, CHANCE) for each in shape)

    def grounded(self, budget: Budget) -> Grounding:
        slices = self._slices
        clauses: list[Value] = [Term(NOW, self._time), *self._state_clauses()]
        goals, given = self._goals(), list[Value]()
        numbers = (Term("$input", number) for number in range(self._number_count))
        for subject in self._shape:
            atom = self._timing.at(subject.atom, self._time)
            if subject.kind == WEIGHED:
                goals.append(Term(_WEIGHED, len(self.weighed)))
                clauses.append(Term(":-", goals[-1], atom))
                self.weighed.append(FALSE)
            elif subject.kind in (FACT, CHANCE):
                clauses.append(atom if subject.kind == FACT else Term("::", next(numbers), atom))
            else:
                value = next(numbers) if subject.kind == READ else subject.value
                given.append(Term("observation", atom, value))
        program = slices.first if self._time == slices.start else slices.later
        program = add_clauses(program, clauses, budget, solve)
        with budget.watch.enforced():
            question = program, goals, given, False, budget, solve
            grounding = ground(*question, fidelity=Fidelity.PROBABILITIES, is_batched=True)
        for index, literal in enumerate(grounding.answers.to_list()):
            self._sort(grounding.answer_value(index), literal, grounding.valuation)
        return grounding

    def column(self, flat_name: tuple[object, ...]) -> int:
        """Where an input is, among the report's numbers and then the state's values."""
        name = unflatten(flat_name)
        return (
            name
            if isinstance(name, int)
            else self._number_count + self.space.values.index(str(name))
        )

    def state_outcomes(self, grounding: Grounding) -> Iterator[tuple[int, Any]]:
        """Each outcome that is a state, with its column."""
        lineage = grounding.lineage
        for outcome in range(lineage.choices.outcome_count()):
            if lineage.choices.is_head(outcome):
                if state := shaped(lineage.symbols.value(lineage.choices.term[outcome]), _STATE, 1):
                    yield outcome, state.args[0]

    def _state_clauses(self) -> Iterator[Value]:
        state = Var("State")
        for states, first in zip(self.space.factors, self.space.bounds, strict=False):
            numbers = range(first, first + len(states))
            if len(states) > 1:
                yield joined(";", [Term("::", 1 / len(states), Term(_STATE, it)) for it in numbers])
            holders: defaultdict[str, list[int]] = defaultdict(list)
            for number, facts in zip(numbers, states, strict=True):
                for fact in facts:
                    holders[fact].append(number)
            for fact, where in holders.items():
                written = read_term(Source("<state>", fact), STANDARD_OPERATORS)
                valued = shaped(written, "::", 2)
                atom = self._shifted(valued.args[1] if valued else written, self._time - 1)
                stated = Term("::", valued.args[0], atom) if valued else atom
                if len(where) == len(states):
                    yield stated
                else:
                    yield from (Term(_HOLDS, fact, number) for number in where)
                    body = Term(",", Term(_HOLDS, fact, state), Term(_STATE, state))
                    yield Term(":-", stated, body)

    def _goals(self) -> list[Value]:
        slices, atom, piece = self._slices, Var("Atom"), Var("Piece")
        goals: list[Value] = [Term(CARRIED, atom)]
        if self._timing.program.has_distributions():
            goals.append(_in_library(Term(CARRIED_VALUE, atom), Term("$valued", atom, piece)))
        for number, goal in enumerate(slices.goals):
            goals.append(asked := Term(ASKED, number, slices.variables_of(goal), self._time))
            if self._timing.program.is_measured(goal):
                goals.append(
                    _in_library(asked, Term("$spread", self._timing.at(goal, self._time), piece))
                )
        return goals

    def _sort(self, answer: Any, literal: int, valuation: Any) -> None:
        piece = amount = None
        if answer.name == "$library":
            call, valued = answer.args[0].args
            answer, piece = call.args[0], valued.args[1]
            if quantity := valuation.quantity_of(piece):
                amount = len(self.amounts)
                self.amounts.append(quantity)
        if answer.name == _WEIGHED:
            self.weighed[answer.args[0]] = literal
        elif answer.name == ASKED:
            goal = self._slices.goals[answer.args[0]]
            names = map(str, self._slices.variables_of(goal))
            atom = substituted(goal, dict(zip(names, answer.args[1], strict=True)))
            self.answers.append(AnswerColumn(atom, piece, amount))
            self.answer_literals.append(literal)
        else:
            atom = self._shifted(answer.args[0], -self._time)
            if not is_ground(atom):
                raise ProgramError(
                    f"a filter cannot carry {shown(answer.args[0])}: it is not ground"
                )
            value = piece if amount is None else Term("$input", write(atom))
            fact = atom if value is None else Term("::", Term("fixed", value), atom)
            self.carried.append(CarriedFact(write(fact), write(atom), amount))
            self.carried_literals.append(literal)

    def _shifted(self, atom: Value, steps: int) -> Value:
        time = self._timing.time_of(atom)
        return self._timing.at(atom, time + steps) if isinstance(time, int) else atom


def _in_library(own: Term, library: Term) -> Term:
    """The program's goal, and then one of `library(measures)`."""
    return Term("$library", Term(",", Term("call", own), library))
