"""Many small questions to one program, which share their tables, and look-ups of its clauses."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from plp.errors import ProgramError
from plp.grounding.clauses.cursor import candidate_rows
from plp.grounding.clauses.distributions import UNKNOWN
from plp.grounding.clauses.listing import statement_at
from plp.grounding.machine.machine import Machine, run_with_restarts
from plp.grounding.planning import Fidelity, planning_policy
from plp.grounding.program import Program
from plp.grounding.runtime.bags import Bag
from plp.grounding.runtime.runtime import Solver
from plp.grounding.storage.values import decode
from plp.limits import Budget
from plp.lineage.graph import Lineage
from plp.syntax.shapes import shaped
from plp.syntax.statements import Statement
from plp.terms import Term, Value, Var, subterms


class Written(NamedTuple):
    """A clause, seen from one of its heads."""

    position: int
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

    def __init__(
        self,
        program: Program,
        new_budget: Callable[[], Budget],
        solver: Solver,
        depth: int | None = None,
        readings: dict[tuple[object, ...], Value] | None = None,
    ) -> None:
        self._readings = readings
        self._parent = program.database
        self._new_budget = new_budget
        self._solver = solver
        self._policy = planning_policy(program, new_budget(), Fidelity.RULES, False, depth)
        self._spare: Machine | None = None
        self._reader = program.database.layer()

    def solutions(self, template: Value, goal: Value) -> Solutions:
        question = Term(",", Term("=", Var(), template), goal)
        if any(shaped(part, UNKNOWN, 1) for part in subterms(question)):
            raise ProgramError("a hidden value has a meaning only in the grounding that made it")

        def solve(machine: Machine) -> Solutions:
            bag = machine.solve(machine.database.encode(question))
            if machine.valuation is None or not machine.valuation.quantities.all:
                self._spare = machine
            else:  # Another question may cut the lines elsewhere.
                machine.valuation.finish([])
            return Solutions(machine, bag)

        return run_with_restarts(lambda _: self._machine(), solve, self._policy)

    def clause_count(self, goal: Term) -> int | None:
        """How many clauses the goal's predicate has, or None if the program does not define it."""
        predicate = self._reader.named(goal.name, len(goal.args))
        return None if predicate is None else predicate.size

    def candidates(self, goal: Term) -> Iterator[Written]:
        """The clauses whose heads agree with the goal at the top of each argument."""
        database = self._reader
        predicate = database.named(goal.name, len(goal.args))
        if predicate is None:
            return
        for block, row in candidate_rows(database, predicate, goal):
            statement = Statement(statement_at(database.store, predicate, block, row))
            yield Written(block.position(row), statement, statement.heads[block.head_number(row)])

    def _machine(self) -> Machine:
        """The spare machine, or a new one if the last was stopped in the middle of a question."""
        spare, self._spare = self._spare, None
        if spare is not None:
            return spare
        database = self._parent.layer(settings=self._parent.settings._replace(output=len))
        database.settled_values = self._readings or database.settled_values
        return Machine(database, self._new_budget(), self._solver, self._policy)
