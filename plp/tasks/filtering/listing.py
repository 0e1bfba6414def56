"""Whether a call with unbound variables lists all the instances that bound calls would prove.

It does not where a clause tests or negates a variable before any goal has bound it.
"""

from plp.syntax.shapes import (
    Indicator,
    argument_roles,
    as_goal,
    operands,
    shaped,
    subgoals,
    variable_names,
)
from plp.syntax.statements import Statement, negated_head
from plp.tasks.filtering.timing import ClauseParts, Timing
from plp.terms import Term, Value, indicator

# For the builtins that may give a variable its values, the argument that has it.
_RESULTS = {("is", 2): 0, ("between", 3): 2, ("member", 2): 0, ("value", 2): 1, ("length", 2): 1}
_RESULTS |= {(name, 3): 2 for name in ("findall", "setof", "aggregate_all", "aggregate", "plus")}
_RESULTS |= {(name, 3): 2 for name in ("nth0", "nth1")}
_RESULTS |= {("select_uniform", 4): 2, ("select_weighted", 4): 2, ("select_weighted", 5): 3}


class Unlistable(Exception):
    """Its argument is the clause that needs a variable to be bound."""


class ListingCheck:
    def __init__(self, timing: Timing) -> None:
        self._timing = timing
        self._assumed: set[tuple[Indicator, tuple[bool, ...]]] = set()

    def unbound_after(self, body: Value, unbound: set[str], clause: ClauseParts) -> set[str]:
        """Of the variables that a caller may have bound, those that the body leaves unbound."""
        for goal in map(as_goal, operands(body, ",")):
            if goal is not None and (used := unbound.intersection(variable_names(goal))):
                if indicator(goal) in ((";", 2), ("->", 2)):
                    ends = [self._branch(each, unbound, clause) for each in operands(goal, ";")]
                    unbound = set().union(*ends)
                else:
                    self._goal(goal, unbound, clause)
                    unbound = unbound - used
        return unbound

    def _branch(self, branch: Value, unbound: set[str], clause: ClauseParts) -> set[str]:
        if condition := shaped(branch, "->", 2):
            if unbound.intersection(variable_names(condition.args[0])):
                raise Unlistable(clause)
            branch = condition.args[1]
        return self.unbound_after(branch, unbound, clause)

    def _goal(self, goal: Term, unbound: set[str], clause: ClauseParts) -> None:
        called = indicator(goal)
        mode = tuple(not unbound.isdisjoint(variable_names(each)) for each in goal.args)
        if not self._timing.is_own(called):
            is_either_way = called in (("=", 2), ("succ", 2))
            is_result = called in _RESULTS and mode[_RESULTS[called]]
            roles = zip(mode, argument_roles(*called), strict=True)
            if sum(mode) > 1 or not (is_either_way or is_result) or (True, 0) in roles:
                raise Unlistable(clause)
        elif (called, mode) not in self._assumed:
            self._assumed.add((called, mode))
            for each in self._timing.definitions.get(called, []):
                self._clause(each, called, mode)

    def _clause(self, clause: ClauseParts, called: Indicator, mode: tuple[bool, ...]) -> None:
        if any(goal == "!" for goal in subgoals(clause.body)):
            raise Unlistable(clause)
        for head in clause.heads:
            if indicator(head) == called and not self._is_inhibitor(clause):
                args = list(zip(head.args, mode, strict=True))
                unbound = set(variable_names([arg for arg, is_open in args if is_open]))
                unbound -= set(variable_names([arg for arg, it in args if not it])) - {"_"}
                if self.unbound_after(clause.body, unbound, clause):
                    raise Unlistable(clause)

    def _is_inhibitor(self, clause: ClauseParts) -> bool:
        """It runs once the causes have bound the atom."""
        return negated_head(Statement(clause.written).heads[0]) is not None
