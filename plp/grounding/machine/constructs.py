"""Goals such as `(A, B)`, `\\+ G` or `X < Y` that are only put together at run time.

Such a goal runs as a clause. Its data is first replaced by variables, so that one clause is
compiled for all goals of a shape.
"""

from typing import Final, final

from mypy_extensions import i64

from plp.grounding.clauses import code
from plp.grounding.clauses.bodies import CONSTRUCTS, BodyCompiler
from plp.grounding.clauses.code import NOWHERE, USER, Clause
from plp.grounding.clauses.database import Database
from plp.grounding.storage.cells import ATOM, Cells, is_compound, payload, tag_of
from plp.grounding.storage.faults import cyclic_term
from plp.grounding.storage.heap import MAX_WALK, Heap
from plp.grounding.storage.values import Slots, decode, variable_name
from plp.syntax.shapes import DATA, argument_roles
from plp.terms import Term, Value, Var


@final
class Constructs:
    """Compiles a clause for each shape of control construct that is called at run time."""

    def __init__(self, database: Database, heap: Heap) -> None:
        self._database: Final = database
        self._heap: Final = heap
        self._clauses: Final[dict[int, Clause]] = {}
        self._roles: Final[dict[int, list[int]]] = {}
        # Pairs of the address of a variable in the shape, and the term that it stands for.
        self._pending: Final = Cells()
        self._data: Final = Cells()

    def clause_for(self, goal: i64) -> Clause:
        """The goal's clause. The heap's `variables` are left as the values of its first slots."""
        heap = self._heap
        shape = heap.freeze(self._shape(goal))
        while self._data.size > 0:
            term = self._data.pop()
            heap[self._data.pop()] = term
        clause = self._clauses.get(shape)
        if clause is None:
            clause = self._clauses[shape] = self._compile(shape, heap.variables.size)
        return clause

    def _shape(self, goal: i64) -> i64:
        heap, pending = self._heap, self._pending
        root = heap.new_slots(1)
        pending.clear()
        self._data.clear()
        _push_pair(pending, root, goal)
        while pending.size > 0:
            term, hole = pending.pop(), pending.pop()
            if heap.top - root > MAX_WALK:
                raise cyclic_term()
            if tag_of(term) == ATOM:
                heap[hole] = term
            elif not is_compound(term):
                _push_pair(self._data, hole, term)
            else:
                shape = heap.new_struct(heap.functor(term))
                heap[hole] = shape
                for index, role in enumerate(self._roles_of(heap.functor(term))):
                    into = pending if role == 0 else self._data
                    _push_pair(into, payload(shape) + 1 + index, heap.arg(term, index))
        return heap[root]

    def _roles_of(self, functor: i64) -> list[int]:
        roles = self._roles.get(functor)
        if roles is None:
            name, arity = self._database.store.indicator(functor)
            roles = argument_roles(name, arity) if (name, arity) in CONSTRUCTS else [DATA] * arity
            if arity == 3 and name in ("aggregate_all", "$aggregate_by"):
                roles[0] = 0  # The kind of aggregate is part of the shape.
            elif name == "$library":
                roles = [0] * arity
            self._roles[functor] = roles
        return roles

    def _compile(self, shape: i64, variable_count: i64) -> Clause:
        database, slots = self._database, Slots()
        body = decode(database.store, shape)
        variables: list[Value] = [Var(variable_name(slot)) for slot in range(variable_count)]
        database.encoder.encode(variables, slots)
        clause = Clause(Term(":-", variables, body), NOWHERE)
        last = database.new_goal(code.PROCEED, clause)
        BodyCompiler(database, clause, slots, NOWHERE, USER).compile(body, last)
        return clause


def _push_pair(cells: Cells, address: i64, term: i64) -> None:
    cells.push(address)
    cells.push(term)
