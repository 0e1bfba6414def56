"""Many small questions to one program, which share their tables, and look-ups of its clauses."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from plp.errors import Span
from plp.grounding.clauses.cursor import Cursor
from plp.grounding.clauses.listing import statement_at
from plp.grounding.machine.machine import Machine, run_with_restarts
from plp.grounding.planning import Fidelity, planning_policy
from plp.grounding.program import Program
from plp.grounding.runtime.bags import Bag
from plp.grounding.runtime.runtime import Solver
from plp.grounding.storage.cells import Cells
from plp.grounding.storage.values import decode
from plp.limits import Budget
from plp.lineage.graph import Lineage
from plp.syntax.statements import Statement
from plp.terms import Term, Value, Var


class Written(NamedTuple):
    """A clause, seen from one of its heads."""

    position: int
    span: Span | None
    statement: Statement
    head: Value


class Solutions:
    """The instances of a template, each with the literals of `lineage` that it needs."""

    def __init__(self, machine: Machine, bag: Bag) -> None:
        self.lineage: Lineage = machine.proof.lineage
        self.bag = bag
        self._store = machine.store

    def __len__(self) -> int:
        return self.bag.count()

    def instance(self, index: int) -> Value:
        store = self._store
        return decode(store, store.arg(store.arg(self.bag.items[index], 0), 1))


class Inspector:
    """Asks a program many small questions. Its output is dropped, having been written once."""

    def __init__(self, program: Program, new_budget: Callable[[], Budget], solver: Solver) -> None:
        self._parent = program.database
        self._new_budget = new_budget
        self._solver = solver
        self._policy = planning_policy(program, new_budget(), Fidelity.RULES, False)
        self._spare: Machine | None = None
        self._reader = self._machine()

    def solutions(self, template: Value, goal: Value) -> Solutions:
        question = Term(",", Term("=", Var(), template), goal)

        def solve(machine: Machine) -> Solutions:
            bag = machine.solve(machine.database.encode(question))
            self._spare = machine
            return Solutions(machine, bag)

        return run_with_restarts(lambda _: self._machine(), solve, self._policy)

    def clause_count(self, goal: Term) -> int | None:
        """How many clauses the goal's predicate has, or None if the program does not define it."""
        predicate = self._reader.database.named(goal.name, len(goal.args))
        return None if predicate is None else predicate.size

    def candidates(self, goal: Term) -> Iterator[Written]:
        """The clauses whose heads agree with the goal at the top of each argument."""
        machine = self._reader
        predicate = machine.database.named(goal.name, len(goal.args))
        if predicate is None:
            return
        heap, database, cursor = machine.heap, machine.database, Cursor()
        call, args = machine.term(goal), heap.allocate(predicate.arity)
        for index in range(predicate.arity):
            heap[args + index] = heap.arg(call, index)
        cursor.start(predicate, database.next_position)
        while cursor.advance(heap, args, database, Cells()):
            block, row = cursor.block, cursor.row
            statement = Statement(statement_at(machine.store, predicate, block, row))
            head, position = statement.heads[block.head_number(row)], block.position(row)
            yield Written(position, database.span(position), statement, head)

    def _machine(self) -> Machine:
        """The spare machine, or a new one if the last was stopped in the middle of a question."""
        spare, self._spare = self._spare, None
        if spare is not None:
            return spare
        database = self._parent.layer(settings=self._parent.settings._replace(output=len))
        return Machine(database, self._new_budget(), self._solver, self._policy)
