"""Sampling forward: run the program, and decide each choice when it is reached.

It needs no grounding, so it serves programs that have none: those without a bound, and those with
continuous values. Evidence can only reject.
"""

from bisect import bisect
from itertools import accumulate
from random import Random
from typing import NamedTuple

from plp.arrays import Ints
from plp.errors import LimitError, ProgramError
from plp.grounding.clauses.code import USER, key_of
from plp.grounding.clauses.library import WHILE_SAMPLING
from plp.grounding.machine.diagnosis import busiest_predicate
from plp.grounding.machine.machine import MAX_NESTED_SUBQUERIES, Machine, run_with_restarts
from plp.grounding.machine.policy import TablingPolicy
from plp.grounding.planning import Fidelity, planning_policy
from plp.grounding.program import Program
from plp.grounding.question import Grounding
from plp.grounding.runtime.arithmetic import FUNCTIONS
from plp.grounding.runtime.choices import DISTRIBUTIONS
from plp.grounding.runtime.distributions import drawn
from plp.grounding.runtime.runtime import Solver
from plp.grounding.storage.cells import cells_of, is_frozen_ground
from plp.grounding.storage.heap import Heap
from plp.grounding.storage.order import StandardOrder
from plp.grounding.storage.store import Store
from plp.grounding.storage.values import decode
from plp.limits import Budget
from plp.lineage.literals import FALSE
from plp.syntax.writer import shown
from plp.terms import Term, Value, indicator

_STEPS_TO_START = 2000
_STEPS_PER_DRAW = 50


class SampledWorld(NamedTuple):
    """One world. For each answer: whether it holds or, if a distribution gave it one, its value."""

    grounding: Grounding
    values: list[Value]
    picked: list[int]

    def true_atoms(self) -> list[Value]:
        held = [at for at, value in enumerate(self.values) if value is not False]
        return [*map(self.grounding.answer_value, held)]


class PreviousSampleNeeded(BaseException):
    """The program asks for the sample before, which has not been drawn here."""


class Simulation:
    """The draws of one run. They outlast its machines, which may start afresh or nest."""

    def __init__(
        self,
        program: Program,
        random: Random,
        before: SampledWorld | bool,
        budget: Budget,
        solver: Solver,
    ) -> None:
        """The program is `prepared`. `before` is the last sample, or whether there is one."""
        self.program = program
        self.random = random
        self.before = before
        self.budget = budget
        self.solver = solver
        # What a run learns about which predicates need tables may be handed on to the next.
        self.policy = planning_policy(program, budget, Fidelity.CHOICES, True)
        self.store = Store(program.database.store)
        self.offsets: dict[int, int] = {}
        self.values: dict[int, Value] = {}
        self.nesting = 0

    def run(
        self, goals: list[Value] | None, given: list[Value], merge: bool
    ) -> SampledWorld | None:
        """Draw one world and answer the goals in it. Return None if the evidence fails there."""

        def new_machine(policy: TablingPolicy) -> Machine:
            machine = self.machine(policy)
            self.budget.watch.subject = lambda: busiest_predicate(machine)
            return machine

        def ground(machine: Machine) -> tuple[Machine, Grounding] | None:
            """The queries need only make sense where the evidence holds."""
            observed = Grounding(machine, [], given, merge)
            if not all(self._truths(machine, observed.evidence)):
                return None
            return machine, Grounding(machine, goals, given, merge)

        found = run_with_restarts(new_machine, ground, self.policy)
        self.budget.watch.subject = str
        if found is None:
            return None
        machine, grounding = found
        values: list[Value] = [*self._truths(machine, grounding.answers)]
        for index in range(len(values)) if self.values else ():
            if values[index]:
                term = machine.database.encode(grounding.answer_value(index))
                values[index] = self.values.get(term, True)
        sampler = machine.chooser.sampler
        assert isinstance(sampler, _WorldDraws)
        return SampledWorld(grounding, values, sampler.picked)

    def _truths(self, machine: Machine, literals: Ints) -> list[bool]:
        """The truth of each literal. Only a cycle through a negation or condition leaves rules."""
        if all(literal == FALSE or machine.proof.is_certain(literal) for literal in literals):
            return [literal != FALSE for literal in literals]
        probabilities = self.solver(machine.proof.lineage, literals, Ints(), self.budget)
        return [probability > 0.5 for probability in probabilities]

    def machine(self, policy: TablingPolicy) -> Machine:
        machine = Machine(self.program.database.layer(self.store), self.budget, self.solver, policy)
        sampler = machine.chooser.sampler = _WorldDraws(self, machine)
        machine.chooser.weight_function = _always_if_drawn
        machine.calculator.drawn = sampler.number_of
        self.budget.spend(_STEPS_TO_START)
        return machine


class _WorldDraws:
    def __init__(self, world: Simulation, machine: Machine) -> None:
        self.picked: list[int] = []
        self._world = world
        self._machine = machine

    def pick(self, key: int, choice: int) -> int:
        world, symbols = self._world, self._machine.symbols
        choices, labels = symbols.choices, symbols.written_labels.get(choice)
        first = choices.start(choice)
        if labels and _always_if_drawn(labels):
            atom = choices.term[first]
            if atom not in world.values:
                world.values[atom] = self._draw(labels[0])
            return first
        if key not in world.offsets:
            ends = [*accumulate(choices.weight[first : choices.end(choice)])]
            world.offsets[key] = bisect(ends, world.random.random() * ends[-1])
        world.budget.spend(_STEPS_PER_DRAW)
        self.picked.append(first + world.offsets[key])
        return self.picked[-1]

    def value_of(self, atom: int) -> "Value | None":
        return self._world.values.get(atom)

    def previous(self) -> list[Value] | None:
        before = self._world.before
        if before is True:
            raise PreviousSampleNeeded
        return before.true_atoms() if before else None

    def number_of(self, atom: int) -> int | float | None:
        """An atom in arithmetic stands for its value. It is called first, if it has not been."""
        world, machine = self._world, self._machine
        if not is_frozen_ground(atom):
            return None
        functor = world.store.functor(atom)
        is_function = world.store.indicator(functor) in FUNCTIONS
        if is_function or not machine.database.defines(functor):
            return None
        if atom not in world.values:
            if world.nesting == MAX_NESTED_SUBQUERIES:
                hint = "read them in the clause's body, with value/2"
                raise LimitError(f"values are nested more than {world.nesting} deep", hint=hint)
            world.nesting += 1
            try:
                run_with_restarts(world.machine, lambda inner: inner.solve(atom), TablingPolicy())
            finally:
                world.nesting -= 1
        value = world.values.get(atom)
        if not isinstance(value, (int, float)):
            raise ProgramError(
                f"in arithmetic, {shown(decode(world.store, atom))} has no number in this world",
                hint="read it with value/2, which fails where the atom does not hold",
            )
        return value

    def _draw(self, label: Value) -> Value:
        assert isinstance(label, Term)
        if label.name == "fixed":
            return label.args[0]
        term, evaluate = self._machine.term, self._machine.calculator.number
        numbers = [
            arg if isinstance(arg, (int, float)) else evaluate(term(arg), 0) for arg in label.args
        ]
        return drawn(label, numbers, self._world.random)


def _always_if_drawn(labels: list[Value]) -> list[float] | None:
    """The head of a distribution holds wherever its body does."""
    return [1.0] if len(labels) == 1 and indicator(labels[0]) in DISTRIBUTIONS else None


def prepared(program: Program, budget: Budget, solver: Solver) -> Program:
    """The program with the libraries that it calls read once, and not again in every world."""
    database = program.database.layer()
    database.libraries += (WHILE_SAMPLING,)
    machine = Machine(database, budget, solver, TablingPolicy())
    for predicate in program.database.predicates():
        machine.procedure(predicate.key)
    return Program(database, [])


def standard_order(program: Program, terms: list[Value]) -> list[int]:
    """The positions of the terms, sorted in the standard order."""
    database = program.database.layer()
    cells = cells_of([database.encode(term) for term in terms])
    return list(StandardOrder(Heap(database.store), Budget()).ranking_of_facts(cells))


def has_no_grounding(program: Program) -> bool:
    """Whether it has a distribution, or calls `previous/2` without defining it."""
    database = program.database
    previous = Store(database.store).functor_named("previous", 2)
    for predicate in database.predicates():
        if key_of(previous, USER) in predicate.callees and not database.defines(previous):
            return True
        if any(
            rule.annotation and _always_if_drawn(rule.annotation.labels) for rule in predicate.rules
        ):
            return True
    return False
