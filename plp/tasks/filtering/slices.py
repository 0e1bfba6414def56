"""A program cut into time slices: one for the first step, and one for any later step.

The first is the program itself. In the other, a clause holds only now, and the state stands in for
all that is earlier, and for the uncertain facts that have no time.
"""

from contextlib import suppress
from hashlib import sha256

from plp.errors import Note, PlpError, ProgramError
from plp.grounding.editing import edited
from plp.grounding.networks import refuse_markov_network
from plp.grounding.program import Program, add_clauses
from plp.inference.marginals import solve
from plp.limits import Budget
from plp.syntax.goals import Asked
from plp.syntax.shapes import (
    as_goal,
    conjunction,
    name_anonymous,
    shaped,
    variable_names,
)
from plp.syntax.writer import shown, write
from plp.tasks.filtering import offsets
from plp.tasks.filtering.listing import ListingCheck, Unlistable
from plp.tasks.filtering.lookback import CarriedRead, Lookback, refusal
from plp.tasks.filtering.timing import ASKED, ClauseParts, Timing, parts_of
from plp.terms import Term, Value, Var, compound, indicator, is_ground, is_instance, subterms

NOW, CARRIED, CARRIED_VALUE = "$now", "$carried", "$carried_value"
_NOWHERE = -1


class Slices:
    """Both programs have `'$asked'(Number, Variables, Time)` for each of the `goals`, and
    `'$carried'(Atom)` for what the next step may read. They lack only `'$now'(Time)`.

    `inputs` are the predicates that hold only where a step states them.
    """

    def __init__(
        self, program: Program, goals: list[Asked], variable: str, start: int, budget: Budget
    ) -> None:
        refuse_markov_network(program, "a filter")
        self.timing = timing = Timing(program, variable, budget)
        timing.spread_from([goal.term for goal in goals])
        if not timing.places:
            hint = f"mark it with {variable} in a goal, as in worn({variable})"
            raise ProgramError("no predicate is seen to have a time argument", hint=hint)
        self.start = start
        self.goals = [timing.completed(goal.term) for goal in goals] or self._queries()
        self.inputs = [each for each in timing.places if each not in timing.definitions]
        asked = self._asked()
        self._lookback = Lookback(
            timing, [it._replace(body=timing.unfolded(it.body)) for it in asked]
        )
        self.calendar = self._lookback.calendar
        # Until the steps before the first are forgotten, `_if_read` makes each step differ.
        lag = max((read.lag for read in self._lookback.reads), default=0)
        self.calendar.breakpoints.update(range(start, start + lag))
        self._shared = {indicator(read.atom) for read in self._lookback.reads if not read.lag}
        self._refuse_timed_evidence()
        self._warn(budget)
        carried = {write(it): it for read in self._lookback.reads for it in self._carrying(read)}
        self.interface = sorted(carried)
        added: list[Value] = [*carried.values(), *(each.written for each in asked)]
        for called in [*self.inputs, *self._shared, (CARRIED, 1), (CARRIED_VALUE, 1)]:
            added.append(Term(":-", Term("dynamic", Term("/", *called))))
        self.first, self.later = (
            add_clauses(self._edited(edits), added, budget, solve)
            for edits in (self._first_edits(), self._later_edits())
        )

    def fingerprint(self) -> str:
        """The same for two programs only if they differ in no more than layout and queries."""
        timing = self.timing
        clauses = [it for it in timing.clauses + timing.questions if it.heads[0].name != "query"]
        settings = list(timing.program.settings.arguments), timing.program.settings.normalize
        text = "\n".join([repr(settings), *(write(each.written) for each in clauses)])
        return sha256(text.encode("utf-8", "backslashreplace")).hexdigest()

    def is_shared(self, atom: Value) -> bool:
        """Whether it has no time, and the state has it wherever it holds."""
        reads = [each for each in self._lookback.reads if not each.lag]
        return any(
            is_instance(atom, it.atom) and len(self._listing(it.atom, it)) == 1 for it in reads
        )

    def _queries(self) -> list[Value]:
        """The program's queries, each about now whatever time it names."""
        timing = self.timing
        queries = [it.heads[0].args[0] for it in timing.questions if it.heads[0].name == "query"]
        goals = [timing.at(each, timing.variable) for each in queries if not isinstance(each, Var)]
        if not goals:
            raise PlpError(
                "a filter needs a goal", hint="name one, or add query(Goal) to the program"
            )
        return list({write(goal): goal for goal in goals}.values())

    def _asked(self) -> list[ClauseParts]:
        timing, clauses = self.timing, []
        timing.places[ASKED, 3] = 2
        for number, goal in enumerate(self.goals):
            self.goals[number] = goal = _with_names(goal)
            head = Term(ASKED, number, self.variables_of(goal), timing.variable)
            clauses.append(parts_of(_NOWHERE, Term(":-", head, goal)))
        return clauses

    def variables_of(self, goal: Value) -> list[Value]:
        """Those that tell its answers apart: all of an atom's, and none of any other goal's."""
        names = variable_names(goal) if self.timing.is_own(indicator(goal)) else []
        return [Var(name) for name in dict.fromkeys(names) if name != self.timing.variable.name]

    def _carrying(self, read: CarriedRead) -> list[Value]:
        """The clauses of `'$carried'` for one read."""
        timing, now, time = self.timing, Var("Now$"), Var("Time$")
        atom = _with_names(timing.at(read.atom, time))
        goals = self._listing(atom, read)
        clauses: list[Value] = []
        for lag in range(max(read.lag, 1)):
            when: list[Value] = [Term(NOW, now), Term("is", time, Term("-", now, lag))]
            when += [self._if_read(read, now, time)] if lag else []
            body = conjunction([*when, *goals] if read.lag else goals)
            for name in [CARRIED, CARRIED_VALUE] if timing.program.is_measured(atom) else [CARRIED]:
                clauses.append(Term(":-", Term(name, atom), body))
        return clauses

    def _if_read(self, read: CarriedRead, now: Var, time: Var) -> Term:
        """Before the first step, a program may loop or fail at times that its tests rule out."""
        timing, ahead, goals = self.timing, Var("Ahead$"), list[Value]()
        if isinstance(later := timing.time_of(read.clause.heads[0]), Var):
            known = {later.name: offsets.NOW}
            goals += [Term("between", 1, read.lag, ahead), Term("plus", now, ahead, later)]
            for goal in read.before:
                is_test = indicator(goal) in offsets.TESTS and not timing.measured_in(goal)
                if is_test and offsets.can_run(goal, known):
                    offsets.link(goal, known)
                    goals.append(goal)
        goals.append(Term("=", time, timing.time_of(read.atom) or 0))
        is_read = Term("\\+", Term("\\+", conjunction(goals)))
        return Term(";", Term("->", Term(">=", time, self.start), "true"), is_read)

    def _listing(self, atom: Value, read: CarriedRead) -> list[Value]:
        """The atom, after those of the clause's certain goals that it needs for its variables."""
        timing, names = self.timing, set(variable_names(atom)) - {"Time$"}
        with suppress(Unlistable):
            ListingCheck(timing).unbound_after(atom, names, read.clause)
            return [atom]
        goals: list[Value] = []
        unbound = names | set(variable_names([*read.before]))
        for goal in read.before:
            called = indicator(goal)
            is_certain = called not in timing.places and called not in self._lookback.uncertain
            is_relation = timing.is_own(called) or called in (("between", 3), ("member", 2))
            if is_certain and is_relation and names.intersection(variable_names(goal)):
                with suppress(Unlistable):
                    unbound = ListingCheck(timing).unbound_after(goal, unbound, read.clause)
                    goals.append(goal)
        try:
            ListingCheck(timing).unbound_after(atom, unbound, read.clause)
        except Unlistable as fault:
            cause = f"it cannot list the instances of {shown(read.atom)}, which it must carry"
            hint = "bind the head's variables first, as machine(M) would, and use no cut"
            raise refusal(timing, fault.args[0], cause, hint) from None
        return [*goals, atom]

    def _refuse_timed_evidence(self) -> None:
        timing = self.timing
        for clause in timing.questions:
            times = [
                time for it in subterms(clause.written) if (time := timing.time_of(it)) is not None
            ]
            is_past = all(isinstance(time, int) and time <= self.start for time in times)
            if (
                times
                and clause.heads[0].name != "query"
                and not (is_past and is_ground(clause.written))
            ):
                cause = f"it may be about a time after the first step, which is {self.start}"
                raise refusal(timing, clause, cause, "give it in a step, or start later")

    def _warn(self, budget: Budget) -> None:
        program = self.timing.program
        for name, arity in self.inputs:
            if name != ASKED and not program.defines((name, arity)):
                message = f"{name}/{arity} has no clauses, so it holds only where a step states it"
                budget.watch.warn(Note(message, None, f"if so, add :- dynamic {name}/{arity}."))
        if (position := self.calendar.irregular) is not None:
            message = "a clause uses the time itself, so each step is compiled anew, which is slow"
            hint = "comparisons with constants, and T mod 24, cost nothing"
            budget.watch.warn(Note(message, program.span(position), hint))

    def _first_edits(self) -> dict[int, "Value | None"]:
        """A clause that runs forward in time must stop at the first step."""
        edits: dict[int, Value | None] = {}
        for clause in self.timing.clauses:
            if clause.position in self._lookback.forward:
                time = self.timing.time_of(clause.heads[0]) or 0
                edits[clause.position] = _guarded(clause, [], [Term("=<", time, self.start)])
        return edits

    def _later_edits(self) -> dict[int, "Value | None"]:
        timing = self.timing
        edits: dict[int, Value | None] = {each.position: None for each in timing.questions}
        for clause in timing.clauses:
            if timing.time_of(clause.heads[0]) is not None:
                named = parts_of(clause.position, _with_names(clause.written))
                guard = Term(NOW, timing.time_of(named.heads[0]) or 0)
                edits[clause.position] = _guarded(named, [guard], [])
            elif self._shared.intersection(map(indicator, clause.heads)):
                edits[clause.position] = None
        return edits

    def _edited(self, edits: dict[int, "Value | None"]) -> Program:
        heads = [head for head in self.timing.heads if head.position in edits]
        return edited(self.timing.program, heads, edits)


def _with_names(value: Value) -> Value:
    numbers = iter(range(len(variable_names(value))))
    return name_anonymous(value, lambda: Var(f"_${next(numbers)}"))


def _guarded(clause: ClauseParts, before: list[Value], after: list[Value]) -> Value:
    written = as_goal(clause.written)
    assert written is not None
    rule = shaped(written, ":-", 2)
    body = conjunction([*before, *(rule.args[1:] if rule else []), *after])
    return compound(":-", (rule.args[0] if rule else written, body), written.offset)
