"""What the clauses of a step read from earlier steps, and from the facts that all steps share.

A filter has only whether those atoms hold, and their values. A clause that needs more is refused.
"""

from collections.abc import Iterable
from typing import NamedTuple

from plp.errors import ProgramError
from plp.syntax.shapes import (
    GATHERERS,
    Indicator,
    argument_roles,
    as_goal,
    operands,
    shaped,
    subgoals,
    variable_names,
)
from plp.syntax.writer import shown
from plp.tasks.filtering.offsets import (
    ARITHMETIC_TESTS,
    NOW,
    TESTS,
    Affine,
    Calendar,
    Known,
    affine,
    link,
)
from plp.tasks.filtering.timing import ASKED, ClauseParts, Timing
from plp.terms import Term, Value, Var, indicator, subterms

_RECUR = "carry it from step to step, as in ever(T) :- now(T) ; T > 1, S is T-1, ever(S)"
_OPAQUE = {"assert", "asserta", "assertz", "retract", "retractall", "clause", "subquery", "seq"}
_OPAQUE |= {"=..", "functor", "possible"}
_SELECTORS = ("select_uniform", "select_weighted", "sample_uniform", "sample_uniform1")
_TAKING_THE_FIRST = ("once", "ignore", "limit", "distinct", "order_by")
_BY_ANSWERS = ("count", "sum", "max", "min", "set")


class CarriedRead(NamedTuple):
    """An atom up to `lag` steps ago or, with 0, at no time. `before` has the goals to its left."""

    atom: Term
    lag: int
    before: list[Term]
    clause: ClauseParts


class Lookback:
    """Reads each clause that has a time. `forward` has the positions of those that find the earlier
    time first, as in `worn(T) :- worn(S), T is S+1`.
    """

    def __init__(self, timing: Timing, goals: list[ClauseParts]) -> None:
        self.calendar = Calendar()
        self.reads: list[CarriedRead] = []
        self.forward: set[int] = set()
        self._timing = timing
        labelled = [each for each in timing.clauses if each.labels or _calls(each, _SELECTORS)]
        self.uncertain = self._callers_of(labelled)
        self._order_matters: list[tuple[ClauseParts, Term, Value]] = []
        timed = [each for each in timing.clauses if timing.time_of(each.heads[0]) is not None]
        self._has_cuts = any(_calls(each, ["!"]) for each in timed)
        for clause in [*timing.clauses, *goals]:
            self._read(clause)
        self._refuse_orders()
        self._refuse_opaque([*timed, *goals])

    def _read(self, clause: ClauseParts) -> None:
        timing, self._clause = self._timing, clause
        time, *others = map(timing.time_of, clause.heads)
        if any(each != time for each in others):
            raise self._refusal("the heads of this disjunction are not all about one time")
        if time is None:
            for atom in timing.atoms_in(clause.body) + timing.measured_in(clause.labels):
                if timing.time_of(atom) is not None:
                    raise self._unbounded(atom)
            return
        known: Known = {}
        self._fixed = time if isinstance(time, int) else None
        if isinstance(time, int):
            self.calendar.breakpoints.add(time)
        elif not isinstance(time, Var):
            raise self._refusal(f"the time {shown(time)} is neither a variable nor an integer")
        elif time.name != "_":
            known[time.name] = NOW
        self._before: list[Term] = []
        self._conjunction(clause.body, known, set(variable_names(time)), is_top=True)
        for head in clause.heads:
            self._data(list(timing.at(head, 0).args), known)  # type: ignore[union-attr]
            if any(shaped(each, "<>", 2) for each in head.args):
                self._order_matters.append((clause, head, clause.body))
        self.calendar.note_arithmetic(self._values(clause.labels, known), known, clause.position)

    def _conjunction(self, body: Value, known: Known, seen: set[str], is_top: bool = False) -> None:
        """`seen` has the variables that the goals so far may have bound."""
        goals = [goal for goal in map(as_goal, operands(body, ",")) if goal is not None]
        for at, goal in enumerate(goals):
            link(goal, known)
            if 0 not in argument_roles(*indicator(goal)) and not self._has_cuts:
                self._solve_ahead(goal, goals[at + 1 :], known, seen)
            if goal == "!":
                self._order_matters.append((self._clause, goal, Term("call", *goals[:at])))
            self._goal(goal, known, seen)
            if is_top:
                self._before = [*self._before, goal]

    def _solve_ahead(self, goal: Term, later: list[Term], known: Known, seen: set[str]) -> None:
        """A goal may generate times, of which a later goal keeps one."""
        for name in set(variable_names(goal)) - seen:
            if name not in known or not known[name].slope:
                ahead = {each: value for each, value in known.items() if each != name}
                for each in later + later:
                    link(each, ahead)
                if name in ahead and ahead[name].slope:
                    known[name] = ahead[name]
                    self.forward.add(self._clause.position)

    def _goal(self, goal: Term, known: Known, seen: set[str]) -> None:
        called, position = indicator(goal), self._clause.position
        if called in ((";", 2), ("->", 2), ("*->", 2)):
            self._branches(goal, known, seen)
        elif called in TESTS:
            test = Term(goal.name, *self._values(list(goal.args), known))
            self.calendar.note_test(test, known, position)
        elif self._timing.is_own(called):
            self._atom(goal, known)
        else:
            self._built_in(goal, known, seen)
        if goal.name not in ("\\+", "not", "forall"):
            seen.update(variable_names(goal))

    def _branches(self, goal: Term, known: Known, seen: set[str]) -> None:
        """A variable has an offset afterwards if each branch gives it one."""
        ends = []
        for branch in operands(goal, ";"):
            ends.append(end := dict(known))
            inner = set(seen)
            if condition := shaped(branch, "->", 2) or shaped(branch, "*->", 2):
                self._note_first(condition, condition.args[0], seen)
                self._conjunction(condition.args[0], end, inner)
                branch = condition.args[1]
            self._conjunction(branch, end, inner)
        for name in {name for end in ends for name in end} - known.keys():
            found = [end[name] for end in ends if name in end]
            if len(found) == len(ends) and len({each.slope for each in found}) == 1:
                offsets = frozenset(each for value in found for each in value.offsets)
                known[name] = Affine(found[0].slope, offsets)
            else:
                for end in ends:
                    self.calendar.note_data(Var(name), end, self._clause.position)

    def _built_in(self, goal: Term, known: Known, seen: set[str]) -> None:
        roles, inner, local = argument_roles(*indicator(goal)), dict(known), set(seen)
        if goal.name == "aggregate" or goal.name in _TAKING_THE_FIRST:
            roles[1 if goal.name == "aggregate" else -1] = 0
        if goal.name in _SELECTORS:
            times = [known[name] for name in variable_names(goal.args[0]) if name in known]
            if self._fixed is not None or {each for each in times if each.slope} != {NOW}:
                raise self._refusal(f"steps may share the choice of {goal.name}", "name it by T")
        data: list[Value] = []
        for arg, role in zip(goal.args, roles, strict=True):
            if role < 0 or (closure := as_goal(arg)) is None:
                data.append(arg)
                continue
            is_by_answers = goal.name == "setof" or (
                goal.name.startswith("aggregate") and indicator(goal.args[0])[0] in _BY_ANSWERS
            )
            if goal.name in (*GATHERERS, "aggregate_all", "aggregate") and not is_by_answers:
                self._order_matters.append((self._clause, goal, arg))
            elif goal.name in _TAKING_THE_FIRST:
                self._note_first(goal, arg, seen)
            self._conjunction(Term(closure.name, *closure.args, *[Var()] * role), inner, local)
        self._data(data, inner)
        # What the inner goals have bound to a time may come out.
        if goal.name not in ("\\+", "not", "forall"):
            outside = variable_names(self._clause.written)
            for name in inner.keys() - known.keys():
                if outside.count(name) > variable_names(goal).count(name):
                    self._data([Var(name)], inner)

    def _note_first(self, construct: Term, goal: Value, seen: set[str]) -> None:
        """Which solution is the first matters only if one of its new variables is used later."""
        inside, everywhere = variable_names(goal), variable_names(self._clause.written)
        if any(everywhere.count(it) > inside.count(it) for it in set(inside) - seen - {"_"}):
            self._order_matters.append((self._clause, construct, goal))

    def _atom(self, atom: Term, known: Known) -> None:
        timing, time, lag = self._timing, self._timing.time_of(atom), 0
        self._data(list(timing.at(atom, 0).args), known)  # type: ignore[union-attr]
        if time is not None:
            found = affine(time, known) if isinstance(time, (Var, int)) else None
            if found is None or found.slope != (self._fixed is None):
                raise self._unbounded(atom)
            lags = [(self._fixed or 0) - offset for offset in found.offsets]
            if any(not isinstance(each, int) or each < 0 for each in lags):
                raise self._refusal(f"{shown(atom)} is neither now nor some whole steps before")
            lag = int(max(lags))
        if lag or (time is None and indicator(atom) in self.uncertain):
            self.reads.append(CarriedRead(atom, lag, self._before, self._clause))

    def _data(self, data: list[Value], known: Known) -> None:
        self.calendar.note_data(self._values(data, known), known, self._clause.position)

    def _values(self, data: list[Value], known: Known) -> list[Value]:
        """Read the measured atoms in some data, and return it with a name in the place of each."""

        def without(part: Value) -> Value:
            if self._timing.program.is_measured(part) and (atom := as_goal(part)):
                self._atom(atom, known)
                return atom.name
            if isinstance(part, Term):
                return Term(part.name, *map(without, part.args))
            return [*map(without, part)] if isinstance(part, list) else part

        return [*map(without, data)] if self._timing.measured_in(data) else data

    def _callers_of(self, clauses: list[ClauseParts]) -> set[Indicator]:
        """The predicates of these clauses, and those that may call them."""
        found = {indicator(head) for each in clauses for head in each.heads}
        rules = [(it, _mentioned(it.body)) for it in self._timing.clauses if it.body != "true"]
        size = -1
        while size < (size := len(found)):
            names = {name for name, _ in found}
            found.update(indicator(h) for it, used in rules if used & names for h in it.heads)
        return found

    def _refuse_orders(self) -> None:
        reading = {name for name, _ in self._callers_of([each.clause for each in self.reads])}
        for clause, construct, goal in self._order_matters:
            self._clause = clause
            own = [each.atom for each in self.reads if each.clause is self._clause]
            if _mentioned(goal) & reading or any(each in own for each in subterms(goal)):
                raise self._refusal(
                    f"{construct.name} needs the order or the number of proofs in earlier steps",
                    "use setof or aggregate_all, and bind a condition's variables before it",
                )

    def _refuse_opaque(self, pending: list[ClauseParts]) -> None:
        by_name: dict[str, list[ClauseParts]] = {}
        for (name, _), clauses in self._timing.definitions.items():
            by_name.setdefault(name, []).extend(clauses)
        while pending:
            self._clause = clause = pending.pop()
            data = [arg for head in clause.heads for arg in head.args]
            for goal in subgoals(Term("call", clause.body)):
                if self._timing.is_own(called := indicator(goal)):
                    continue
                roles = list(zip(goal.args, argument_roles(*called), strict=True))
                is_hidden = any(role >= 0 and isinstance(arg, Var) for arg, role in roles)
                if is_hidden or goal.name in _OPAQUE:
                    what = "a goal in a variable" if is_hidden else goal.name
                    raise self._refusal(f"there is no telling which steps {what} reads")
                if called not in ARITHMETIC_TESTS and goal.name not in ("value", "sample"):
                    data += [arg for arg, role in roles if role < 0]
            for atom in self._timing.measured_in(data):
                cause = f"there is no telling which steps read the value of {shown(atom)}"
                raise self._refusal(cause, "use it in arithmetic, and pass the number on")
            pending += [it for name in _mentioned(clause.body) for it in by_name.pop(name, [])]

    def _unbounded(self, atom: Term) -> ProgramError:
        cause = f"{shown(atom)} may look back without bound"
        return self._refusal(f"{cause}: it is no fixed number of steps before the head", _RECUR)

    def _refusal(self, cause: str, hint: str = "") -> ProgramError:
        return refusal(self._timing, self._clause, cause, hint)


def refusal(timing: Timing, clause: ClauseParts, cause: str, hint: str) -> ProgramError:
    head = clause.heads[0]
    subject = (
        f"the goal {shown(clause.body)}" if head.name == ASKED else f"the clause for {shown(head)}"
    )
    message = f"a filter cannot follow {subject}, since {cause}"
    return ProgramError(message, timing.program.span(clause.position), hint)


def _mentioned(body: Value) -> set[str]:
    """The names of its goals, and of whatever else it might call or take the value of."""
    return {indicator(part)[0] for part in subterms(body)}


def _calls(clause: ClauseParts, names: Iterable[str]) -> bool:
    return any(goal.name in names for goal in subgoals(clause.body))
