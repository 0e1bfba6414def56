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
    """One world. For each answer: whether it holds or, if a distribution gave it one, its value.

    Unless it `fits` the evidence, it has no answers. Unless it `is_decided`, a limit on depth has
    left open whether it fits, or whether more of its answers hold.
    """

    grounding: Grounding
    values: list[Value]
    picked: list[int]
    fits: bool
    is_decided: bool

    def true_atoms(self) -> list[Value]:
        held = [at for at, value in enumerate(self.values) if value is not False]
        return [*map(self.grounding.answer_value, held)]


class PreviousSampleNeeded(BaseException):
    """The program asks for the sample before, which has not been drawn here."""


class Lessons:
    """What runs hand on to later ones: which predicates need tables, and their plans."""

    def __init__(self) -> None:
        self._policies: dict[tuple[Program, bool], TablingPolicy] = {}
        # Plans last longer than the step budget of the run that makes them.
        self._budget = Budget()

    def policy(self, program: Program, depth: int | None) -> TablingPolicy:
        key = program, depth is None
        if key not in self._policies:
            policy = planning_policy(program, self._budget, Fidelity.CHOICES, True, depth)
            self._policies[key] = policy
        self._policies[key].depth = depth
        return self._policies[key]


class Simulation:
    """The draws of one world. They outlast its machines, which may start afresh or nest."""

    def __init__(
        self,
        programs: list[Program],
        lessons: Lessons,
        random: Random,
        before: SampledWorld | bool,
        solver: Solver,
    ) -> None:
        """The programs are `prepared`. `before` is the last sample, or whether there is one."""
        self._programs = programs
        self._lessons = lessons
        self.random = random
        self.before = before
        self.solver = solver
        self.store = Store(programs[0].database.store)
        self.offsets: dict[int, int] = {}
        # What distributions have given, by choice and parameters; and to each program's atoms.
        self.draws: dict[tuple[int, tuple[object, ...]], Value] = {}
        self._values: list[dict[int, Value]] = [{} for _ in programs]

    def run(
        self,
        number: int,
        goals: list[Value] | None,
        given: list[Value],
        merge: bool,
        depth: int | None,
        is_final: bool,
        budget: Budget,
    ) -> SampledWorld:
        """Answer the goals by one of the programs. If the depth `is_final`, deeper proofs fail."""
        run = _Run(self, self._programs[number], self._values[number], budget)

        def new_machine(policy: TablingPolicy) -> Machine:
            machine = run.machine(policy)
            budget.watch.subject = lambda: busiest_predicate(machine)
            return machine

        def ground(machine: Machine) -> SampledWorld:
            """The queries need only make sense where the evidence holds."""
            observed = Grounding(machine, [], given, merge)
            cut = None if is_final else observed.truncation
            sure = possible = all(run.truths(machine, observed.evidence))
            if cut is not None and cut.evidence:
                sure, possible = run.truths(machine, cut.evidence)
            if not sure:
                return SampledWorld(observed, [], [], False, not possible)
            return run.answered(machine, Grounding(machine, goals, given, merge), is_final)

        world = run_with_restarts(new_machine, ground, self._lessons.policy(run.program, depth))
        budget.watch.subject = str
        return world


class _Run:
    """One program in a world, under one budget."""

    def __init__(
        self, world: Simulation, program: Program, values: dict[int, Value], budget: Budget
    ) -> None:
        self.world = world
        self.program = program
        self.values = values
        self.budget = budget
        self.nesting = 0

    def answered(self, machine: Machine, grounding: Grounding, is_final: bool) -> SampledWorld:
        cut, is_decided = None if is_final else grounding.truncation, True
        values: list[Value] = [*self.truths(machine, cut.sure if cut else grounding.answers)]
        if cut is not None:
            has_all = not any(self.truths(machine, Ints(1, cut.more)))
            is_decided = has_all and values == self.truths(machine, cut.possible)
        for index in range(len(values)) if self.values else ():
            if values[index]:
                term = machine.database.encode(grounding.answer_value(index))
                values[index] = self.values.get(term, True)
        sampler = machine.chooser.sampler
        assert isinstance(sampler, _WorldDraws)
        return SampledWorld(grounding, values, sampler.picked, True, is_decided)

    def truths(self, machine: Machine, literals: Ints) -> list[bool]:
        """The truth of each literal. Only a cycle through a negation or condition leaves rules."""
        if all(literal == FALSE or machine.proof.is_certain(literal) for literal in literals):
            return [literal != FALSE for literal in literals]
        probabilities = self.world.solver(machine.proof.lineage, literals, Ints(), self.budget)
        return [probability > 0.5 for probability in probabilities]

    def machine(self, policy: TablingPolicy) -> Machine:
        database = self.program.database.layer(self.world.store)
        machine = Machine(database, self.budget, self.world.solver, policy)
        sampler = machine.chooser.sampler = _WorldDraws(self, machine)
        machine.chooser.weight_function = _always_if_drawn
        machine.calculator.drawn = sampler.number_of
        self.budget.spend(_STEPS_TO_START)
        return machine


class _WorldDraws:
    def __init__(self, run: _Run, machine: Machine) -> None:
        self.picked: list[int] = []
        self._run = run
        self._world = run.world
        self._machine = machine

    def pick(self, key: int, choice: int) -> int:
        world, symbols = self._world, self._machine.symbols
        choices, labels = symbols.choices, symbols.written_labels.get(choice)
        first = choices.start(choice)
        if labels and _always_if_drawn(labels):
            atom = choices.term[first]
            if atom not in self._run.values:
                self._run.values[atom] = self._draw(key, labels[0])
            return first
        if key not in world.offsets:
            ends = [*accumulate(choices.weight[first : choices.end(choice)])]
            world.offsets[key] = bisect(ends, world.random.random() * ends[-1])
        self._run.budget.spend(_STEPS_PER_DRAW)
        self.picked.append(first + world.offsets[key])
        return self.picked[-1]

    def value_of(self, atom: int) -> "Value | None":
        return self._run.values.get(atom)

    def previous(self) -> list[Value] | None:
        before = self._world.before
        if before is True:
            raise PreviousSampleNeeded
        return before.true_atoms() if before else None

    def number_of(self, atom: int) -> int | float | None:
        """An atom in arithmetic stands for its value. It is called first, if it has not been."""
        run, store, machine = self._run, self._world.store, self._machine
        if not is_frozen_ground(atom):
            return None
        functor = store.functor(atom)
        is_function = store.indicator(functor) in FUNCTIONS
        if is_function or not machine.database.defines(functor):
            return None
        if atom not in run.values:
            if run.nesting == MAX_NESTED_SUBQUERIES:
                hint = "read them in the clause's body, with value/2"
                raise LimitError(f"values are nested more than {run.nesting} deep", hint=hint)
            run.nesting += 1
            try:
                run_with_restarts(run.machine, lambda inner: inner.solve(atom), TablingPolicy())
            finally:
                run.nesting -= 1
        value = run.values.get(atom)
        if not isinstance(value, (int, float)):
            raise ProgramError(
                f"in arithmetic, {shown(decode(store, atom))} has no number in this world",
                hint="read it with value/2, which fails where the atom does not hold",
            )
        return value

    def _draw(self, choice: int, label: Value) -> Value:
        assert isinstance(label, Term)
        if label.name == "fixed":
            return label.args[0]
        term, evaluate = self._machine.term, self._machine.calculator.number
        numbers = [
            arg if isinstance(arg, (int, float)) else evaluate(term(arg), 0) for arg in label.args
        ]
        draws, key = self._world.draws, (choice, tuple(numbers))
        if key not in draws:
            draws[key] = drawn(label, numbers, self._world.random)
        return draws[key]


def _always_if_drawn(labels: list[Value]) -> list[float] | None:
    """The head of a distribution holds wherever its body does."""
    return [1.0] if len(labels) == 1 and indicator(labels[0]) in DISTRIBUTIONS else None


def prepared(programs: list[Program], budget: Budget, solver: Solver) -> list[Program]:
    """The programs with the libraries that they call read once, and not again in every world.

    They share the store of the last, which must have all the terms of the others.
    """
    store, result = Store(programs[-1].database.store), []
    for program in programs:
        database = program.database.layer(store)
        database.libraries += (WHILE_SAMPLING,)
        machine = Machine(database, budget, solver, TablingPolicy())
        for predicate in program.database.predicates():
            machine.procedure(predicate.key)
        result.append(Program(database, []))
    return result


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
