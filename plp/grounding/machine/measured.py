"""Arithmetic and labels that turn out, as they run, to have the values of distributions."""

from typing import Final, final

from mypy_extensions import i64

from plp.grounding.clauses import code
from plp.grounding.clauses.bodies import ARITHMETIC, COMPARISONS
from plp.grounding.clauses.code import LIBRARY, Clause, Goal, key_of
from plp.grounding.clauses.database import Database
from plp.grounding.clauses.distributions import needs_values
from plp.grounding.storage.cells import INT, SLOT, tagged
from plp.grounding.storage.heap import Heap
from plp.grounding.storage.store import CONS, NIL
from plp.grounding.storage.values import decode

_OPERATORS: Final = {0: "is", **{key: name for name, key in COMPARISONS.items()}}


@final
class MeasuredGoals:
    """Gives such a goal a twin that calls `library(measures)`, so plain arithmetic pays nothing."""

    def __init__(self, database: Database, heap: Heap) -> None:
        self._database: Final = database
        self._heap: Final = heap
        self._twins: Final[dict[int, Goal]] = {}

    def in_place_of(self, goal: Goal, slots: i64) -> Goal | None:
        """The twin of a goal that has just raised an error, if that was for want of values."""
        heap, clause = self._heap, goal.clause
        if clause is None or goal.op not in (code.COMPARE, code.EVALUATE, code.CHOOSE):
            return None
        patterns = [goal.second, goal.term] if goal.op == code.COMPARE else [goal.second]
        if goal.op == code.CHOOSE and clause.annotation is not None:
            patterns = [*clause.annotation.label_terms]
        numbers = [decode(heap.store, heap.freeze(heap.build(each, slots))) for each in patterns]
        if not needs_values(self._database, numbers):
            return None
        if goal.number not in self._twins:
            twin = self._twins[goal.number] = self._database.new_goal(code.CALL, clause)
            twin.position, twin.enclosed, twin.next = goal.position, goal.enclosed, goal.next
            twin.term = self._call(goal, clause)
            twin.key = key_of(heap.store.functor(twin.term), LIBRARY)
        return self._twins[goal.number]

    def _call(self, goal: Goal, clause: Clause) -> i64:
        position, annotation = tagged(INT, clause.position), clause.annotation
        if goal.op != code.CHOOSE or annotation is None:
            arithmetic = self._pair(_OPERATORS[goal.key], goal.term, goal.second)
            return self._pair(ARITHMETIC, arithmetic, position)
        variables = self._list([tagged(SLOT, slot) for slot in annotation.instance_slots])
        heads = self._pair(
            "-", self._list(annotation.outcome_terms), tagged(SLOT, annotation.head_slot)
        )
        choice = self._pair("-", self._pair("-", position, variables), heads)
        return self._pair("$labelled", self._list(annotation.label_terms), choice)

    def _pair(self, name: str, left: i64, right: i64) -> i64:
        return self._heap.store.pair(self._heap.store.functor_named(name, 2), left, right)

    def _list(self, items: list[int]) -> i64:
        rest: i64 = NIL
        for item in reversed(items):
            rest = self._heap.store.pair(CONS, item, rest)
        return rest
