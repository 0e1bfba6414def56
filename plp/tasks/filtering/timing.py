"""Which predicates have a time argument, and where.

The goals mark theirs with a variable. It spreads through the clauses: to each argument that holds
that time, or one at a fixed distance from it.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import count
from typing import NamedTuple

from plp.grounding.editing import heads_of, provided_names
from plp.grounding.program import Program
from plp.limits import Budget
from plp.syntax.shapes import (
    Indicator,
    argument_roles,
    as_goal,
    conjunction,
    name_anonymous,
    operands,
    subgoals,
    substituted,
    variable_names,
)
from plp.syntax.statements import QUESTIONS, Statement, negated_head
from plp.tasks.filtering.offsets import NOW, TESTS, Known, link
from plp.terms import Term, Value, Var, compound, indicator, subterms

ASKED = "$asked"


class ClauseParts(NamedTuple):
    position: int
    written: Value
    heads: list[Term]
    labels: list[Value]
    body: Value


def parts_of(position: int, written: Value) -> ClauseParts:
    statement = Statement(written)
    heads = [head for each in statement.heads if (head := as_goal(negated_head(each) or each))]
    return ClauseParts(position, written, heads, statement.labels, statement.body)


class Timing:
    """`places` has the index of the time argument of each predicate that has one.

    `questions` are the clauses of queries and evidence, and `clauses` the others. In the bodies of
    those, helpers such as `previous(T, S) :- S is T-1` are written out.
    """

    def __init__(self, program: Program, variable: str, budget: Budget) -> None:
        self.program, self.variable = program, Var(variable)
        self.heads = list(heads_of(program.database, lambda _: True, budget))
        self.places: dict[Indicator, int] = {}
        self.questions: list[ClauseParts] = []
        self.clauses: list[ClauseParts] = []
        self.definitions: defaultdict[Indicator, list[ClauseParts]] = defaultdict(list)
        for position, written in {head.position: head.statement for head in self.heads}.items():
            clause = parts_of(position, written)
            (self.questions if self._is_question(clause) else self.clauses).append(clause)
        self._provided, self._numbers = provided_names(program), count()
        self._index()
        self.clauses = [each._replace(body=self.unfolded(each.body)) for each in self.clauses]
        self._index()

    def spread_from(self, goals: list[Value]) -> None:
        """A head's variable marks the time as well, in a sensor or if no goal has it."""
        rules = [each for each in self.clauses if variable_names(each.written)]
        for goal in goals:
            self._mark(self.atoms_in(self.unfolded(goal)), {self.variable.name: NOW})
        called = {indicator(it) for each in rules for it in subterms([each.labels, each.body])}
        called = called if self.places else set()
        self._spread(rules)
        heads = [head for each in rules for head in each.heads if indicator(head) not in called]
        self._mark(
            [it for it in heads if not self._helper(indicator(it))], {self.variable.name: NOW}
        )
        self._spread(rules)

    def is_own(self, called: Indicator) -> bool:
        """Whether the program defines it, or else nothing does."""
        return called in self.definitions or called[0] not in self._provided

    def time_of(self, atom: Value) -> "Value | None":
        place = self.places.get(indicator(atom))
        return atom.args[place] if isinstance(atom, Term) and place is not None else None

    def at(self, atom: Value, time: Value) -> Value:
        """The atom with another time, if it has one."""
        place = self.places.get(indicator(atom))
        if place is None or not isinstance(atom, Term):
            return atom
        return Term(atom.name, *atom.args[:place], time, *atom.args[place + 1 :])

    def completed(self, goal: Value) -> Value:
        """The goal, with the time's variable if that argument is left out."""
        atom = as_goal(goal)
        if atom is None or indicator(atom) in self.definitions or self.time_of(atom) is not None:
            return goal
        place = self.places.get((atom.name, len(atom.args) + 1))
        if place is None:
            return goal
        return Term(atom.name, *atom.args[:place], self.variable, *atom.args[place:])

    def atoms_in(self, body: Value) -> list[Term]:
        """The program's own goals, and the atoms that stand for their values."""
        goals = [goal for goal in subgoals(body) if self.is_own(indicator(goal))]
        return goals + self.measured_in(body)

    def measured_in(self, data: Value) -> list[Term]:
        parts = subterms(data) if self.program.has_distributions() else []
        return [atom for it in parts if self.program.is_measured(it) and (atom := as_goal(it))]

    def unfolded(self, body: Value) -> Value:
        goal = as_goal(body)
        if goal is None:
            return body
        if indicator(goal) == (",", 2):
            return conjunction([self.unfolded(each) for each in operands(goal, ",")])
        if (helper := self._helper(indicator(goal))) is not None:
            number = next(self._numbers)
            inner = name_anonymous(helper.body, lambda: Var(f"_${next(self._numbers)}"))
            names: dict[str, Value] = {it: Var(f"{it}${number}") for it in variable_names(inner)}
            names.update(zip(variable_names(helper.heads[0]), goal.args, strict=True))
            return substituted(inner, names)
        roles = zip(goal.args, argument_roles(*indicator(goal)), strict=True)
        args = tuple(self.unfolded(arg) if role == 0 else arg for arg, role in roles)
        return compound(goal.name, args, goal.offset)

    def _helper(self, called: Indicator) -> ClauseParts | None:
        """The one clause of a predicate that only relates some numbers."""
        clauses = self.definitions.get(called, [])
        if len(clauses) != 1 or clauses[0].labels or called[1] < 2:
            return None
        (head,), body = clauses[0].heads, clauses[0].body
        is_general = len({each.name for each in head.args if isinstance(each, Var)}) == called[1]
        is_arithmetic = all(indicator(each) in TESTS for each in operands(body, ","))
        return clauses[0] if is_general and is_arithmetic and not self.measured_in(body) else None

    def _index(self) -> None:
        self.definitions.clear()
        for clause in self.clauses:
            for defined in {indicator(head) for head in clause.heads}:
                self.definitions[defined].append(clause)

    def _is_question(self, clause: ClauseParts) -> bool:
        head = clause.heads[0]
        if indicator(head) != ("observation", 2) or not self.program.has_distributions():
            return indicator(head) in QUESTIONS
        return isinstance(head.args[0], Var) or self.program.is_measured(head.args[0])

    def _spread(self, rules: list[ClauseParts]) -> None:
        marked = -1
        while marked < (marked := len(self.places)):
            for clause in rules:
                atoms = clause.heads + self.atoms_in(clause.body) + self.measured_in(clause.labels)
                times = [time for time in map(self.time_of, atoms) if isinstance(time, Var)]
                known = {time.name: NOW for time in times if time.name != "_"}
                goals = list(subgoals(clause.body))
                for goal in goals + goals[::-1] + goals:
                    link(goal, known)
                self._mark(atoms, known)

    def _mark(self, atoms: Iterable[Term], known: Known) -> None:
        """Of several times, the one with the goals' name is taken, or else the last."""
        for atom in atoms:
            found = [
                (arg == self.variable, place)
                for place, arg in enumerate(atom.args)
                if isinstance(arg, Var) and arg.name in known and known[arg.name].slope == 1
            ]
            if found:
                self.places.setdefault(indicator(atom), max(found)[1])
