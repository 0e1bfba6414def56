"""Saying where an error arose, and what was probably meant."""

from typing import Final

from mypy_extensions import i64

from plp.errors import LimitError, Note, PlpError
from plp.grounding.builtins.catalogue import builtin_indicators
from plp.grounding.clauses import code
from plp.grounding.clauses.bodies import CONSTRUCTS
from plp.grounding.clauses.code import FROM_QUESTION, FROM_TABLE, Goal, functor_in, space_of
from plp.grounding.clauses.database import Database
from plp.grounding.clauses.library import (
    AUTOLOADED,
    ON_REQUEST,
    WHILE_SAMPLING,
    definitions,
    exported_names,
)
from plp.grounding.clauses.spelling import nearest_name
from plp.grounding.machine.frames import FIRST_SLOT, PARENT, SITE
from plp.grounding.machine.procedures import CLAUSES, Procedure
from plp.grounding.machine.stack import FINISH_TABLE
from plp.grounding.machine.tabling import Tabler
from plp.grounding.storage.cells import payload
from plp.grounding.storage.faults import Thrown, iso_error
from plp.syntax.shapes import Indicator
from plp.syntax.writer import shown
from plp.terms import Term

_MOST_CALLERS: Final = 8
_MOST_FRAMES: Final = 1000
_MOST_TABLES: Final = 100


def locate(error: PlpError, machine: Tabler, goal: Goal, asked_at: i64) -> None:
    """Give an error the place of the goal that raised it, and the chain of calls that led there."""
    if error.span is not None:
        return
    notes: list[Note] = []
    for site, frame in _callers(machine, goal):
        span = machine.database.span(site.position)
        if span is not None and error.span is None:
            error.span = span
        elif span is not None and _is_written_call(machine, site) and len(notes) < _MOST_CALLERS:
            notes.append(Note(f"in the call {_call_text(machine, site, frame)}", span))
    asked = machine.database.span(asked_at)
    if error.span is None:
        error.span = asked
    elif asked is not None:
        notes.append(Note("asked here", asked))
    error.notes = (*error.notes, *notes)


def _is_written_call(machine: Tabler, site: Goal) -> bool:
    if site.op != code.CALL or machine.database.indicator(site.key)[0].startswith("$"):
        return False
    return not machine.linker.get(site.key).auxiliary


def _callers(machine: Tabler, site: Goal) -> list[tuple[Goal, int]]:
    """The goals in progress, innermost first, each with its frame."""
    heap, stack, frame = machine.heap, machine.stack, machine.frame
    chain: list[tuple[Goal, int]] = []
    height = stack.size - 1
    while len(chain) < _MOST_FRAMES and site is not FROM_QUESTION:
        if site.clause is not None:
            chain.append((site, frame))
            site = machine.database.goal(payload(heap[frame + SITE]))
            frame = payload(heap[frame + PARENT])
        elif site is FROM_TABLE or site is FROM_TABLE.next:
            while height > 0 and stack[height].kind != FINISH_TABLE:
                height -= 1
            if height == 0:
                break
            site, frame = stack[height].goal, stack[height].frame
            height -= 1
        else:
            break
    return chain


def _call_text(machine: Tabler, site: Goal, frame: i64) -> str:
    try:
        return shown(machine.value(machine.heap.build(site.term, frame + FIRST_SLOT)))
    except Thrown:
        return "of " + machine.indicator(functor_in(site.key))


def _busiest(machine: Tabler) -> Procedure | None:
    """The recursive predicate that the machine is in, or failing that any."""
    innermost = [table.procedure for table in machine.tables.open[:-_MOST_TABLES:-1]]
    candidates = [each for each in [machine.last_seen, *innermost] if each.kind == CLAUSES]
    candidates = [each for each in candidates if not each.auxiliary]
    return max(candidates, key=lambda each: each.recursive, default=None)


def busiest_predicate(machine: Tabler) -> str:
    procedure = _busiest(machine)
    return "" if procedure is None else machine.indicator(procedure.functor)


def placed_limit(error: LimitError, machine: Tabler, goal: Goal) -> LimitError:
    """The error, with the predicate that met the limit."""
    if error.span is not None:  # A subquery has placed it already.
        return error
    procedure, span = _busiest(machine), machine.database.span(goal.position)
    where, hint = "" if procedure is None else f" in {machine.indicator(procedure.functor)}", ""
    if procedure is not None and procedure.recursive:
        where += ", which keeps growing"
        span = machine.database.span(procedure.predicate.rules[-1].position) or span
        hint = "if it is meant to end, give its recursion a base case or a bound"
    return LimitError(f"grounding stopped{where}: {error.message}", span, hint, error.notes)


def known_indicators(database: Database) -> list[Indicator]:
    keys = [predicate.key for predicate in database.predicates()]
    own = [database.indicator(key) for key in keys if space_of(key) in (code.USER, code.INHIBITED)]
    return own + list(database.settings.predicates)


def unknown_predicate(database: Database, functor: i64) -> Thrown:
    name, arity = database.store.indicator(functor)
    return iso_error(
        Term("existence_error", "procedure", Term("/", name, arity)),
        f"unknown predicate {name}/{arity}",
        _advice(database, name, arity),
    )


def _advice(database: Database, name: str, arity: int) -> str:
    from plp.grounding.cplint.tools import missing_tool

    if advice := missing_tool(database, name, arity):
        return f"it is cplint's, and has no meaning here: {advice}"
    for library in ON_REQUEST:
        if name in exported_names(library) and arity in definitions(library, name):
            return f"add :- use_module(library({library}))."
    own = known_indicators(database)
    if name not in dict(own) and arity in definitions(WHILE_SAMPLING, name):
        return "define it, or ask with plp sample, where it is built in"
    given = [each for each in [*builtin_indicators(), *CONSTRUCTS] if not each[0].startswith("$")]
    nearest = name if name in dict(own) else nearest_name(name, [each[0] for each in own])
    if nearest is None:
        offered = [each for library in AUTOLOADED for each in exported_names(library)]
        nearest = nearest_name(name, [each[0] for each in given] + offered, strictly=True)
        for library in AUTOLOADED:
            given += [(nearest or "", count) for count in definitions(library, nearest or "")]
    arities = sorted({count for other, count in own + given if other == nearest})
    if arities:
        return f"did you mean {nearest}/{arity if arity in arities else arities[0]}?"
    return f"define it, or declare it empty with :- dynamic {name}/{arity}."
