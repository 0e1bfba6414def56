"""Following a hidden value through the clauses, to see that only arithmetic reads it.

While it is grounded, such a value is a term that stands for a number. Unifying it, sorting it or
looking it up in a table would see the term, and be wrong in silence.
"""

from collections.abc import Iterator

from plp.grounding.clauses.bodies import COMPARISONS
from plp.grounding.clauses.code import INHIBITORS, NOWHERE, USER, space_of
from plp.grounding.clauses.database import Database
from plp.grounding.cplint.tools import missing_tool
from plp.syntax.shapes import Indicator, argument_roles, as_goal, variable_names
from plp.syntax.statements import QUESTIONS, Statement, negated_head
from plp.terms import Term, Value, Var, indicator, subterms

_READERS = (("value", 2), ("sample", 2))
_ASKED = -1  # The position of a goal that is in no clause.

_Argument = tuple[Indicator, int]


class _Inspected(Exception):
    """Its argument is the position of the clause."""


def inspecting_clause(
    database: Database, questions: list[Value], source: Indicator, late: int
) -> int | None:
    """The position of a clause that may do other than arithmetic with the values of a predicate.

    The clause at the position `late` has been seen to get them from a variable that holds an atom.
    """
    clauses = {
        rule.position: Statement(rule.statement)
        for predicate in database.predicates()
        if space_of(predicate.key) in (USER, INHIBITORS)
        for rule in predicate.rules
    }
    asked = [(_ASKED, Statement(Term(":-", "true", goal))) for goal in questions]
    flow, known = _Flow(database, source, late), -1
    try:
        while known < (known := len(flow.taken) + len(flow.returned)):
            for position, statement in [*clauses.items(), *asked]:
                flow.follow(position, statement)
    except _Inspected as found:
        return int(found.args[0])
    return None


class _Flow:
    """The arguments in which predicates may be called with a hidden value, and may return one."""

    def __init__(self, database: Database, source: Indicator, late: int) -> None:
        self._database, self._source, self._late = database, source, late
        self.taken: set[_Argument] = set()
        self.returned: set[_Argument] = set()
        self._position = NOWHERE
        # The variables that may hold such a value, and those of them that the body may give one.
        self._hidden: set[str] = set()
        self._bound: set[str] = set()

    def follow(self, position: int, statement: Statement) -> None:
        self._position, self._hidden = position, set()
        heads = [head for it in statement.heads if (head := as_goal(negated_head(it) or it))]
        goals = [*_goals(statement.body)]
        if indicator(heads[0]) in QUESTIONS:
            goals += _goals(heads.pop().args[0])
        for head in heads:
            for at, argument in enumerate(head.args):
                if (indicator(head), at) in self.taken:
                    self._hide(argument)
        self._bound = set()
        for goal in goals:
            self._run(goal)
        self._refuse([goal for goal in goals if indicator(goal) == ("=", 2)])
        for head in heads:
            for at, argument in enumerate(head.args):
                if not self._is_hidden(argument):
                    self._refuse(argument)
                elif (indicator(head), at) not in self.taken or str(argument) in self._bound:
                    self.returned.add((indicator(head), at))

    def _run(self, goal: Term) -> None:
        called, args = indicator(goal), goal.args
        predicate = self._database.named(*called)
        if called == ("is", 2):
            is_late = self._position == self._late and variable_names(args[1])
            if is_late or any(map(self._is_source, subterms(args[1]))):
                self._bind(args[0])
        elif called in _READERS and predicate is None:
            self._refuse(args[0])
            if isinstance(args[0], Var) or indicator(args[0]) == self._source:
                self._bind(args[1])
        elif goal.name not in COMPARISONS and not missing_tool(self._database, *called):
            roles = argument_roles(*called)
            for at, argument in enumerate(args):
                if (
                    predicate
                    and predicate.size == len(predicate.rules)
                    and self._is_hidden(argument)
                ):
                    self.taken.add((called, at))
                elif roles[at] != 0:
                    self._refuse(argument)
                    self._refuse_closures(argument)
            for at, argument in enumerate(args):
                if (called, at) in self.returned:
                    self._hide(argument)

    def _is_source(self, part: Value) -> bool:
        return self._is_hidden(part) or indicator(part) == self._source

    def _is_hidden(self, part: Value) -> bool:
        return isinstance(part, Var) and part.name in self._hidden

    def _bind(self, result: Value) -> None:
        """A result that is no variable is compared with the value, as a number."""
        if isinstance(result, Var):
            self._hide(result)

    def _hide(self, argument: Value) -> None:
        if not isinstance(argument, Var):
            raise _Inspected(self._position)
        self._hidden |= {argument.name} - {"_"}
        self._bound.add(argument.name)

    def _refuse(self, data: Value) -> None:
        if self._hidden.intersection(variable_names(data)):
            raise _Inspected(self._position)

    def _refuse_closures(self, data: Value) -> None:
        """What is called later, or with more arguments, is out of sight."""
        names = {name for name, _ in [*_READERS, *(called for called, _ in self.returned)]}
        for part in subterms(data):
            is_sum = indicator(part) == ("is", 2) and any(map(self._is_source, subterms(part)))
            if is_sum or indicator(part)[0] in names:
                raise _Inspected(self._position)


def _goals(body: Value) -> Iterator[Term]:
    """In the order in which they end, so that `findall` comes after the goal that it runs."""
    found, pending = [], [body]
    while pending:
        if (goal := as_goal(pending.pop())) is not None:
            found.append(goal)
            roles = argument_roles(*indicator(goal))
            pending += [each for each, role in zip(goal.args, roles, strict=True) if role == 0]
    return reversed(found)
