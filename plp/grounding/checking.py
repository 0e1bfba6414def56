"""What the clauses alone show to be wrong with a program. Nothing is run, so it always ends."""

from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

from plp.errors import Note, ProgramError
from plp.grounding.clauses.code import CALL, USER, Clause, key_of, space_of
from plp.grounding.clauses.database import Database
from plp.grounding.clauses.expansions import REPLACEABLE
from plp.grounding.editing import heads_of
from plp.grounding.machine.diagnosis import unknown_predicate
from plp.grounding.machine.procedures import MISSING, Linker
from plp.grounding.program import Program, add_clauses, empty_program
from plp.grounding.question import ground
from plp.grounding.runtime.arithmetic import is_arithmetic
from plp.grounding.runtime.runtime import Solver
from plp.limits import Budget
from plp.syntax.shapes import Indicator, as_goal, shaped, subgoals, variable_names
from plp.syntax.statements import QUESTIONS, Statement, defined_by
from plp.syntax.writer import shown
from plp.terms import Term, Value, Var, indicator, is_ground, joined

_STEPS_PER_CLAUSE = 200
_ASSERTIONS = {("assert", 1), ("asserta", 1), ("assertz", 1)}


class Findings(NamedTuple):
    """What a check found. A fault is an error if a query or evidence reaches it, else a warning."""

    errors: list[Note]
    warnings: list[Note]


class _Fault(NamedTuple):
    owner: Indicator
    position: int
    message: str
    hint: str = ""


class _CallSite(NamedTuple):
    caller: Indicator
    callee: Indicator
    position: int


def check(program: Program, budget: Budget, solver: Solver) -> Findings:
    """Find calls to unknown predicates, impossible labels and malformed evidence."""
    budget.watch.begin("checking")
    database = program.database.layer()
    clauses = [
        (database.indicator(predicate.key), clause)
        for predicate in database.predicates()
        for clause in predicate.rules
    ]
    calls = [*_calls_in_bodies(database, clauses), *_calls_in_questions(database, budget)]
    faults = [
        *_unknown_calls(database, calls, clauses),
        *_bad_labels(clauses, database.settings.normalize, budget, solver),
        *_bad_evidence(database, budget),
    ]
    reached, findings = _reached(calls), Findings([], list(program.warnings))
    faults.sort(key=lambda fault: (fault.position, fault.owner in reached))
    for fault in {(fault.position, fault.message): fault for fault in faults}.values():
        kind = findings.errors if fault.owner in reached else findings.warnings
        kind.append(Note(fault.message, database.span(fault.position), fault.hint))
    return findings


def _calls_in_bodies(
    database: Database, clauses: list[tuple[Indicator, Clause]]
) -> Iterator[_CallSite]:
    for owner, clause in clauses:
        for goal in clause.goals:
            if goal.op == CALL and space_of(goal.key) == USER:
                yield _CallSite(owner, database.indicator(goal.key), goal.position)


def _calls_in_questions(database: Database, budget: Budget) -> Iterator[_CallSite]:
    for position, statement, number in heads_of(database, QUESTIONS.__contains__, budget):
        head = Statement(statement).heads[number]
        if isinstance(head, Term):
            for goal in subgoals(head.args[0]):
                yield _CallSite(indicator(head), indicator(goal), position)
                if goal.name.startswith(("clause", "assert", "retract")):
                    break  # What these are given is a clause, and is not called.


def _reached(calls: list[_CallSite]) -> set[Indicator]:
    callees: dict[Indicator, list[Indicator]] = {}
    for caller, callee, _ in calls:
        callees.setdefault(caller, []).append(callee)
    reached, frontier = set[Indicator](QUESTIONS), set[Indicator](QUESTIONS)
    while frontier := {each for caller in frontier for each in callees.get(caller, [])} - reached:
        reached |= frontier
    return reached


def _unknown_calls(
    database: Database, calls: list[_CallSite], clauses: list[tuple[Indicator, Clause]]
) -> Iterator[_Fault]:
    if database.unknown_fails:
        return
    linker, excused = Linker(database), REPLACEABLE | set(_asserted(clauses))
    described = cache(partial(unknown_predicate, database))
    for caller, callee, position in calls:
        functor = database.store.functor_named(*callee)
        if callee not in excused and linker.get(key_of(functor, USER)).kind == MISSING:
            error = described(functor)
            yield _Fault(caller, position, error.message, error.hint)


def _asserted(clauses: list[tuple[Indicator, Clause]]) -> Iterator[Indicator]:
    for _, clause in clauses:
        for goal in subgoals(Statement(clause.statement).body):
            if indicator(goal) in _ASSERTIONS and (added := as_goal(goal.args[0])):
                yield from defined_by(added)


def _bad_labels(
    clauses: list[tuple[Indicator, Clause]], normalize: bool, budget: Budget, solver: Solver
) -> Iterator[_Fault]:
    """Labels that are not arithmetic are left alone: other commands give them a meaning."""
    for owner, clause in clauses:
        budget.spend(_STEPS_PER_CLAUSE)
        if clause.annotation is None or clause.annotation.weights is not None:
            continue
        statement = Statement(clause.statement)
        bound = set(variable_names([statement.heads, statement.body])) - {"_"}
        for label in statement.labels:
            if isinstance(label, Var) and label.name not in bound:
                hint = "bind it in the head or the body"
                yield _Fault(owner, clause.position, f"the probability {label} is unbound", hint)
        if is_ground(statement.labels) and all(map(is_arithmetic, statement.labels)):
            try:
                _weigh(statement.labels, normalize, budget, solver)
            except ProgramError as error:
                yield _Fault(owner, clause.position, error.message, error.hint)


def _weigh(labels: list[Value], normalize: bool, budget: Budget, solver: Solver) -> None:
    """Make a choice with these labels, as a question would."""
    choice = joined(";", [Term("::", label, "head") for label in labels])
    program = add_clauses(empty_program(normalize=normalize), [choice], budget, solver)
    ground(program, ["head"], [], False, budget, solver)
    budget.watch.begin("checking")


def _bad_evidence(database: Database, budget: Budget) -> Iterator[_Fault]:
    for position, statement, number in heads_of(database, ("evidence", 2).__eq__, budget):
        head = shaped(Statement(statement).heads[number], "evidence", 2)
        truth = head.args[1] if head else "true"
        if not (
            isinstance(truth, Var) or truth in ("true", "false") or shaped(truth, "likelihood", 2)
        ):
            message = f"evidence is true or false, but this is {shown(truth)}"
            yield _Fault(("evidence", 2), position, message)
