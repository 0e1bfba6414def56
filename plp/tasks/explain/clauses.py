"""Running the program's clauses again, one at a time, to see what the lineage does not keep."""

from collections.abc import Callable, Iterator
from itertools import count
from typing import NamedTuple

from plp.errors import LimitError, Place, ProgramError
from plp.grounding.inspection import Inspector, Solutions
from plp.grounding.program import Program
from plp.grounding.question import Grounding
from plp.inference.marginals import solve
from plp.inference.step_budgets import StepBudgetSpent, StepLimit
from plp.limits import Budget
from plp.syntax.shapes import as_goal, conjunction, name_anonymous, operands, shaped, variable_names
from plp.syntax.writer import write
from plp.terms import Term, Value, Var, flatten, unflatten

# The step budget of one run is so many steps, and so many times what grounding took.
_LEAST_STEPS, _GROUNDINGS = 2_000_000, 20
_DEEPEST_BRANCH = 50
_ANONYMOUS = "_Anonymous"


class MatchedClause(NamedTuple):
    """A clause for some goal. `match` unifies the two, and no variable is anonymous."""

    position: int
    place: Place | None
    head: Value
    match: Value
    body: Value
    has_label: bool
    # In the order in which they tell the clause's choices apart.
    variables: list[Value]


class ClauseRunner:
    """Finds the clauses for a goal, and runs parts of them under a step budget."""

    def __init__(
        self, program: Program, grounding: Grounding, budget: Budget, depth: int | None = None
    ) -> None:
        readings = grounding.valuation and grounding.valuation.readings()
        steps = _LEAST_STEPS + _GROUNDINGS * budget.spent
        self.budget = budget
        self.depth = depth
        below = None if depth is None else max(depth - 1, 0)  # What is run is a clause's body.
        self.inspector = Inspector(
            program, lambda: StepLimit(budget.watch, steps).budget, solve, below, readings
        )
        self.place = program.place
        self._operators = program.operators
        self._numbers = count()

    def text(self, value: Value) -> str:
        return write(value, self._operators)

    def fresh(self) -> Var:
        return Var(f"{_ANONYMOUS}{next(self._numbers)}")

    def solutions(self, template: Value, goal: Value) -> Solutions | None:
        """Run a goal. None if it goes wrong or takes too long, as it may away from its caller."""
        self.budget.spend(2000)
        try:
            return self.inspector.solutions(template, goal)
        except (ProgramError, LimitError, StepBudgetSpent):
            self.budget.watch.look()
            return None

    def of(self, goal: Value) -> Iterator[MatchedClause]:
        """The clauses whose heads may match the goal."""
        term = as_goal(goal)
        apart = renamed(goal, lambda name: name if name == "_" else f"{_ANONYMOUS}_{name}")
        for position, statement, head in self.inspector.candidates(term) if term else ():
            self.budget.spend(500)
            if isinstance(head, Term) and head.args and shaped(head.args[-1], "<>", 2):
                head = Term(head.name, *head.args[:-1], Var())
            whole = [head, statement.heads, statement.labels, statement.body]
            number = next((at for at, each in enumerate(statement.heads) if each is head), None)
            named = name_anonymous(whole, self.fresh)
            assert isinstance(named, list) and isinstance(named[1], list)
            head = named[0] if number is None else named[1][number]
            match, variables = Term("=", head, apart), _variables(named[1:])
            place, has_label = self.place(position), bool(statement.labels)
            yield MatchedClause(position, place, head, match, named[3], has_label, variables)

    def asking(self, goal: Value) -> MatchedClause:
        """A question, as the body of a clause."""
        body = name_anonymous(goal, self.fresh)
        return MatchedClause(0, None, body, "true", body, False, _variables(body))

    def traced(self, body: Value, depth: int = 0) -> tuple[Value, Value]:
        """The body, made to bind a *trail*: nested lists of the goals in the branches it takes."""
        goals: list[Value] = []
        trail: list[Value] = []
        for goal in operands(body, ","):
            if depth < _DEEPEST_BRANCH and (shaped(goal, ";", 2) or shaped(goal, "->", 2)):
                trail.append(self.fresh())
                goals.append(self._branches(goal, trail[-1], depth + 1))
            else:
                trail.append(goal)
                goals.append(goal)
        return conjunction(goals), trail

    def _branches(self, goal: Value, mark: Value, depth: int) -> Value:
        def marked(part: Value, before: list[Value]) -> Value:
            body, trail = self.traced(part, depth)
            return Term(",", body, Term("=", mark, [*before, trail]))

        either = shaped(goal, ";", 2)
        first, second = either.args if either else (goal, "fail")
        guarded = shaped(first, "->", 2) or shaped(first, "*->", 2)
        if guarded is None:
            return Term(";", marked(first, []), marked(second, []))
        condition, then = guarded.args
        then = Term(guarded.name, condition, marked(then, operands(condition, ",")))
        return Term(";", then, marked(second, [Term("\\+", condition)]))


def _variables(value: Value) -> list[Value]:
    return [Var(name) for name in dict.fromkeys(variable_names(value))]


def goals_in(trail: Value) -> list[Value]:
    """The goals of a trail, in order, with their variables anonymous."""
    goals, pending = [], [trail]
    while pending:
        part = pending.pop()
        if isinstance(part, list):
            pending += reversed(part)
        elif part not in ("true", "!"):
            goals.append(renamed(part, lambda _: "_"))
    return goals


def renamed(value: Value, rename: Callable[[str], str]) -> Value:
    parts = flatten(value)
    return unflatten(tuple(Var(rename(p.name)) if isinstance(p, Var) else p for p in parts))


def in_own_names(value: Value, clause: MatchedClause, bindings: Value) -> Value:
    """Part of a solution, with the clause's own names for the variables that are still unbound."""
    assert isinstance(bindings, list)
    pairs = zip(map(str, clause.variables), bindings, strict=True)
    names = {left.name: name for name, left in list(pairs)[::-1] if isinstance(left, Var)}
    names = {left: name for left, name in names.items() if not name.startswith(_ANONYMOUS)}
    return renamed(value, lambda name: names.get(name, "_"))
