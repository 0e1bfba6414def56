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
from plp.grounding.clauses.plans import Mode, Plan, Planning
from plp.grounding.machine.procedures import Linker, Procedure
from plp.grounding.machine.tables import Tables
from plp.grounding.storage import kinds
from plp.grounding.storage.cells import (
    ABSENT,
    GROUND,
    SLOT,
    CellMap,
    Cells,
    arity_of,
    cells_of,
    is_frozen_ground,
    tag_of,
    tagged,
)
from plp.grounding.storage.store import Store

_MODE_KINDS: Final = (kinds.FREE, kinds.UNKNOWN, kinds.INTEGER, kinds.NUMBER, kinds.ANY_GROUND)
_BITS_PER_ARGUMENT: Final = 3
_WIDEST_MODE: Final = 20
_MANY_GOALS: Final = 16
# A turned plan stays while a context is visited this often, and once more for each answer.
_FREE_VISITS: Final = 2


@final
class _Overlap:
    """How much the calls of a turned plan repeat each other.

    Each call walks its own contexts, where the plain clauses share one table for each context but
    copy every answer into it. So they win if contexts are visited more often than answers number.
    """

    def __init__(self, contexts: list[Procedure]) -> None:
        self._contexts: Final = contexts
        self._tables_read: Final = [0] * len(contexts)
        self._distinct: Final = CellMap()
        self._visits: i64 = 0
        self._most_answers: i64 = 0
        self._latest_table: i64 = -1

    def is_excessive(self, tables: Tables) -> bool:
        """Take in the calls so far, just before another. Its table, if any, is the newest."""
        if self._latest_table >= 0:
            self._most_answers = max(self._most_answers, tables.all[self._latest_table].rows.count)
        self._latest_table = len(tables.all) - 1
        for number, procedure in enumerate(self._contexts):
            for call in range(i64(self._tables_read[number]), procedure.calls.count):
                rows = tables.all[procedure.calls.note(call)].rows
                self._visits += rows.count
                for row in range(rows.count):
                    code = procedure.number
                    for column in range(rows.width):
                        code = mix(code, rows.at(row, column))
                    self._distinct.put(code | 1, 0)
            self._tables_read[number] = procedure.calls.count
        return self._visits > self._distinct.count * (_FREE_VISITS + self._most_answers)


@final
class _Linked:
    """A plan, with its predicates as this machine has them."""

    def __init__(self, plain: Predicate, turned: Predicate | None, overlap: _Overlap) -> None:
        self.plain: Final = plain
        self.turned = turned
        self.overlap: Final = overlap


@final
class PlanBook:
    """The plans that one machine has asked for, by procedure and mode."""

    def __init__(self, planner: Planning, linker: Linker, tables: Tables, store: Store) -> None:
        self.planner: Final = planner
        self._linker: Final = linker
        self._tables: Final = tables
        self._store: Final = store
        self._plans: Final[dict[int, _Linked | None]] = {}
        self._promising: Final = CellMap()
        self._forgone: Final[set[int]] = set()

    def may_gain(self, procedure: Procedure) -> bool:
        if self._promising.get(procedure.number) == ABSENT:
            name, arity = self._store.indicator(procedure.functor)
            is_promising = arity <= _WIDEST_MODE and self.planner.may_gain((name, arity))
            self._promising.put(procedure.number, int(is_promising))
        return self._promising.get(procedure.number) != 0

    def clauses_for(self, procedure: Procedure, args: Cells) -> Predicate:
        """The clauses to run for a call with these frozen arguments, which takes any order."""
        code = self._code(procedure, args)
        if code not in self._plans:
            indicator = self._store.indicator(procedure.functor)
            procedure.plannable = self.may_gain(procedure)
            plan = self.planner.plan(indicator, self._mode(args)) if procedure.plannable else None
            self._plans[code] = None if plan is None else self._link(procedure, plan)
        linked = self._plans[code]
        if linked is None:
            return procedure.predicate
        self._tables.rearrangements += 1
        if linked.turned is not None and linked.overlap.is_excessive(self._tables):
            linked.turned = None
        return linked.turned or linked.plain

    def forgo(self, procedure: Procedure, args: Cells, position: i64) -> None:
        code = self._code(procedure, args)
        if code not in self._forgone:
            self._forgone.add(code)
            self.planner.forgo(self._store.indicator(procedure.functor), self._mode(args), position)

    def general_goals(self, goals: Cells) -> list[int]:
        """Frozen goals that are worth solving first, since each subsumes many of the ground ones."""
        store, by_functor = self._store, dict[int, list[int]]()
        for goal in goals:
            if tag_of(goal) == GROUND:
                by_functor.setdefault(store.functor(goal), []).append(goal)
        general: dict[int, None] = {}
        for functor, group in by_functor.items():
            if len(group) < _MANY_GOALS or arity_of(functor) > _WIDEST_MODE:
                continue
            columns = [{store.arg(goal, at) for goal in group} for at in range(arity_of(functor))]
            mode = tuple([self._kinds_of(column) for column in columns])
            varieties = [len(column) for column in columns]
            output = self.planner.output_among(
                store.indicator(functor), mode, varieties, len(group)
            )
            for goal in group if output >= 0 else []:
                parts = cells_of([functor, *store.args(goal)])
                parts[1 + output] = tagged(SLOT, 0)
                general[store.compound(parts, 0)] = None
        return list(general)

    def _kinds_of(self, cells: set[int]) -> int:
        found = 0
        for cell in cells:
            found |= kinds.kind_of_cell(self._store, cell)
        return found

    def _link(self, procedure: Procedure, plan: Plan) -> _Linked:
        arity = procedure.predicate.arity
        plain = self._procedure(plan.plain, arity).predicate if plan.plain else procedure.predicate
        turned = self._procedure(plan.turned, arity).predicate if plan.turned else None
        return _Linked(plain, turned, _Overlap([self._procedure(*each) for each in plan.contexts]))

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
