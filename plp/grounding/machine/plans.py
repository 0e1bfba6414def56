"""Running a plan in place of the clauses that it was made from.

A plan has the same answers, but in another order and by other proofs. So it serves only a caller
that can see neither, and a table that it has had a part in is *rearranged*. A caller that sees the
order gets a table of its own, whose callees all run as they are written.
"""

from typing import Final, final

from mypy_extensions import i64

from plp.arrays import mix
from plp.grounding.clauses.code import USER, key_of
from plp.grounding.clauses.database import Predicate
from plp.grounding.clauses.plans import LEAST_TURNING_GAIN, Mode, Planning
from plp.grounding.machine.policy import Restart
from plp.grounding.machine.procedures import Linker, Procedure
from plp.grounding.machine.tables import Table, Tables
from plp.grounding.storage import kinds
from plp.grounding.storage.cells import (
    ABSENT,
    SLOT,
    CellMap,
    Cells,
    is_frozen_ground,
    tagged,
)
from plp.grounding.storage.store import Store

_MODE_KINDS: Final = (kinds.FREE, kinds.UNKNOWN, kinds.INTEGER, kinds.NUMBER, kinds.ANY_GROUND)
_BITS_PER_ARGUMENT: Final = 3
_WIDEST_MODE: Final = 20
# The planner hears of the calls in a mode when they first number so many, and so many times more.
_FIRST_REVIEW: Final = 8
_REVIEW_GROWTH: Final = 4
_LAST_REVIEW: Final = 1 << 17


@final
class _Overlap:
    """How much the calls of a turned plan repeat each other.

    Each call walks its own contexts, where the plain clauses share one table for each context but
    copy every answer into it. So they win as the visits of a context near the number of answers.
    """

    def __init__(self, contexts: Procedure) -> None:
        self._contexts: Final = contexts
        self._tables_read: i64 = 0
        self._distinct: Final = CellMap()
        self._visits: i64 = 0
        self._most_answers: i64 = 0
        self._latest: Table | None = None

    def is_excessive(self, tables: Tables, table: Table | None) -> bool:
        """Take in the calls so far, just before another, which is to fill the table."""
        if self._latest is not None:
            self._most_answers = max(self._most_answers, self._latest.rows.count)
        self._latest, calls = table, self._contexts.calls
        for call in range(self._tables_read, calls.count):
            rows = tables.all[calls.note(call)].rows
            self._visits += rows.count
            for row in range(rows.count):
                code: i64 = 1
                for column in range(rows.width):
                    code = mix(code, rows.at(row, column))
                self._distinct.put(code | 1, 0)
        self._tables_read = calls.count
        unturned = self._distinct.count * self._most_answers
        return self._visits > max(self._distinct.count, unturned // LEAST_TURNING_GAIN)


@final
class _Demand:
    """The calls in one mode from outside the predicate's recursion, and their arguments' values."""

    def __init__(self, arity: i64) -> None:
        self.count: i64 = 0
        self._values: Final = [CellMap() for _ in range(arity)]
        self._next_review: i64 = _FIRST_REVIEW
        self._latest: Table | None = None

    def is_due(self, args: Cells, table: Table) -> bool:
        """Take in a call. Say whether they have grown so many that the planner should hear."""
        if self._latest is not None and not self._latest.complete:
            return False
        self._latest, self.count = table, self.count + 1
        for column in range(args.size):
            self._values[column].put(args[column], 0)
        if self.count < self._next_review:
            return False
        self._next_review *= _REVIEW_GROWTH
        return True

    def varieties(self) -> list[int]:
        return [int(values.count) for values in self._values]


@final
class _Linked:
    """The plan for one mode, with its predicates as this machine has them."""

    def __init__(self, written: Predicate) -> None:
        self.clauses = written
        self.overlap: _Overlap | None = None
        self.demand: Final = _Demand(written.arity)


@final
class PlanBook:
    """The plans that one machine has asked for, by procedure and mode."""

    def __init__(self, planner: Planning, linker: Linker, tables: Tables, store: Store) -> None:
        self.planner: Final = planner
        self._linker: Final = linker
        self._tables: Final = tables
        self._store: Final = store
        self._plans: Final[dict[int, _Linked]] = {}
        self._promising: Final = CellMap()
        self._forgone: Final[set[int]] = set()

    def may_gain(self, procedure: Procedure) -> bool:
        if self._promising.get(procedure.number) == ABSENT:
            name, arity = self._store.indicator(procedure.functor)
            has_variables = any(rule.has_variables() for rule in procedure.predicate.rules)
            is_promising = arity <= _WIDEST_MODE and (has_variables or procedure.auxiliary)
            is_promising = is_promising and self.planner.may_gain((name, arity))
            self._promising.put(procedure.number, int(is_promising))
        return self._promising.get(procedure.number) != 0

    def clauses_for(self, procedure: Procedure, args: Cells, table: Table | None) -> Predicate:
        """The clauses to run for a call with these frozen arguments, which takes any order."""
        procedure.plannable = self.may_gain(procedure)
        if not procedure.plannable:
            return procedure.predicate
        code = self._code(procedure, args)
        linked = self._plans.get(code)
        if linked is None or (table is not None and self._generalises(linked, args, table)):
            linked = self._plans[code] = self._link(procedure, self._mode(args))
        if linked.overlap is not None and linked.overlap.is_excessive(self._tables, table):
            self.planner.turn_back(self._store.indicator(procedure.functor), self._mode(args))
            raise Restart
        if linked.clauses is not procedure.predicate:
            self._tables.rearrangements += 1
        return linked.clauses

    def _generalises(self, linked: _Linked, args: Cells, table: Table) -> bool:
        procedure, demand = table.procedure, linked.demand
        if not procedure.steadfast or demand.count > _LAST_REVIEW or not demand.is_due(args, table):
            return False
        if procedure.subsumed_calls > demand.count:  # Most of its calls are lookups already.
            return False
        indicator, mode = self._store.indicator(procedure.functor), self._mode(args)
        if not self.planner.generalises(indicator, mode, demand.varieties(), demand.count):
            return False
        if self._tables.has_cycles:  # The tables so far would add their own cycles to the lineage.
            raise Restart
        return True

    def forgo(self, procedure: Procedure, args: Cells, position: i64) -> None:
        code = self._code(procedure, args)
        if code not in self._forgone:
            self._forgone.add(code)
            self.planner.forgo(self._store.indicator(procedure.functor), self._mode(args), position)

    def _link(self, procedure: Procedure, mode: Mode) -> _Linked:
        linked = _Linked(procedure.predicate)
        plan = self.planner.plan(self._store.indicator(procedure.functor), mode)
        if plan is not None:
            linked.clauses = self._procedure(plan.name, len(mode)).predicate
        if plan is not None and plan.contexts is not None:
            linked.overlap = _Overlap(self._procedure(*plan.contexts))
        return linked

    def _procedure(self, name: str, arity: int) -> Procedure:
        return self._linker.get(key_of(self._store.functor_named(name, arity), USER))

    def _code(self, procedure: Procedure, args: Cells) -> int:
        """One number for the procedure and the mode."""
        code: i64 = 0
        are_free = _are_free(args)
        for column in range(min(args.size, i64(_WIDEST_MODE))):
            code = code << _BITS_PER_ARGUMENT | self._place(args[column], are_free)
        return int(code) << 32 | int(procedure.number)

    def _mode(self, args: Cells) -> Mode:
        are_free = _are_free(args)
        return tuple([_MODE_KINDS[self._place(arg, are_free)] for arg in args])

    def _place(self, arg: i64, are_free: bool) -> i64:
        """The place in `_MODE_KINDS` of the first that the argument has."""
        kind = kinds.kind_of_cell(self._store, arg)
        if kind == kinds.UNKNOWN:
            return 0 if are_free else 1
        return 2 if kind & kinds.INTEGER else 3 if kind & kinds.NUMBER else 4


def _are_free(args: Cells) -> bool:
    """Whether the frozen arguments that are not ground are distinct variables."""
    variables: i64 = 0
    for column in range(args.size):
        if not is_frozen_ground(args[column]):
            if args[column] != tagged(SLOT, variables):
                return False
            variables += 1
    return True
