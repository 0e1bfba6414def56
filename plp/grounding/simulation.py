"""Sampling forward: run the program, and decide each choice when it is reached.

It needs no grounding, so it serves programs that have none: those without a bound, and those with
continuous values. Evidence rejects a world, and a likelihood weighs it.
"""

from bisect import bisect
from functools import cached_property
from itertools import accumulate
from math import isfinite, log
from random import Random
from typing import TYPE_CHECKING, NamedTuple

from plp.arrays import Ints
from plp.errors import EvidenceError, ProgramError
from plp.grounding.clauses.code import LIBRARY, USER, key_of
from plp.grounding.clauses.library import WHILE_SAMPLING
from plp.grounding.machine.diagnosis import busiest_predicate
from plp.grounding.machine.machine import Machine, run_with_restarts
from plp.grounding.machine.policy import TablingPolicy
from plp.grounding.planning import DEEPEST, Fidelity, planning_policy
from plp.grounding.program import Program
from plp.grounding.question import Grounding
from plp.grounding.runtime.runtime import Solver
from plp.grounding.storage.cells import cells_of
from plp.grounding.storage.heap import Heap
from plp.grounding.storage.order import StandardOrder
from plp.grounding.storage.store import Store
from plp.grounding.storage.values import decode
from plp.limits import Budget
from plp.lineage.literals import FALSE
from plp.syntax.writer import shown
from plp.terms import Term, Value, Var, is_ground

if TYPE_CHECKING:
    from numpy.random import Generator

    from plp.grounding.runtime.thresholds import DrawOrigin

_STEPS_TO_START = 2000
_STEPS_PER_DRAW = 50
# How often a draw takes the number that the evidence matches it with. It must sometimes not, since
# the proof that does the matching may go on to fail.
_MATCHED_SHARE = 0.9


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
    # The likelihood of its observations, and how many of them were densities.
    log_weight: float = 0.0
    densities: int = 0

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
        self._policies[key].depth = depth and min(depth, DEEPEST)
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
        # What distributions have given, by their clauses, atoms and parameters.
        self.draws: dict[tuple[object, ...], Value] = {}
        # For each program, the logarithm of each proposal's weight, and whether it has a density.
        self.proposals: dict[Program, list[tuple[float, bool]]] = {it: [] for it in programs}

    @cached_property
    def generator(self) -> "Generator":
        from numpy.random import default_rng

        return default_rng(self.random.getrandbits(128))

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
        run = _Run(self, self._programs[number], budget)

        def new_machine(policy: TablingPolicy) -> Machine:
            machine = run.machine(policy)
            budget.watch.subject = lambda: busiest_predicate(machine)
            return machine

        def ground(machine: Machine) -> SampledWorld:
            """The queries need only make sense where the evidence holds."""
            run.is_observing = True
            observed = Grounding(machine, [], given, merge)
            run.is_observing, proposals = False, self.proposals[run.program]
            weight = (
                machine.proof.lineage.choices.log_scale + sum(it[0] for it in proposals),
                int(machine.densities) + sum(it[1] for it in proposals),
            )
            cut = None if is_final else observed.truncation
            sure = possible = all(run.truths(machine, observed.evidence))
            if cut is not None and cut.evidence:
                sure, possible = run.truths(machine, cut.evidence)
            if not sure:
                return SampledWorld(observed, [], [], False, not possible)
            world = run.answered(machine, Grounding(machine, goals, given, merge), is_final)
            return SampledWorld(*world[:5], *weight)

        world = run_with_restarts(new_machine, ground, self._lessons.policy(run.program, depth))
        budget.watch.subject = str
        return world


class _Run:
    """One program in a world, under one budget."""

    def __init__(self, world: Simulation, program: Program, budget: Budget) -> None:
        self.world = world
        self.program = program
        self.budget = budget
        self.is_observing = False

    def answered(self, machine: Machine, grounding: Grounding, is_final: bool) -> SampledWorld:
        cut, is_decided = None if is_final else grounding.truncation, True
        values: list[Value] = [*self.truths(machine, cut.sure if cut else grounding.answers)]
        if cut is not None:
            has_all = not any(self.truths(machine, Ints(1, cut.more)))
            is_decided = has_all and values == self.truths(machine, cut.possible)
        for index in range(len(values)) if self.program.has_distributions() else ():
            if values[index] and self.program.is_measured(atom := grounding.answer_value(index)):
                values[index] = self._value_of(machine, atom)
        sampler = machine.chooser.sampler
        assert isinstance(sampler, _WorldDraws)
        return SampledWorld(grounding, values, sampler.picked, True, is_decided)

    def _value_of(self, machine: Machine, atom: Value) -> Value:
        goal = Term("$library", Term("value", atom, Var()))
        found = machine.solve(machine.database.encode(goal)) if is_ground(atom) else None
        for index in range(found.count() if found else 0):
            if found and self.truths(machine, Ints(1, found.literal(index)))[0]:
                store = machine.store
                return decode(store, store.arg(store.arg(found.items[index], 0), 1))
        return True

    def truths(self, machine: Machine, literals: Ints) -> list[bool]:
        """The truth of each literal. Only a cycle through a negation or condition leaves rules."""
        if all(literal == FALSE or machine.proof.is_certain(literal) for literal in literals):
            return [literal != FALSE for literal in literals]
        probabilities = self.world.solver(machine.proof.lineage, literals, Ints(), self.budget)
        return [probability > 0.5 for probability in probabilities]

    def machine(self, policy: TablingPolicy) -> Machine:
        database = self.program.database.layer(self.world.store)
        machine = Machine(database, self.budget, self.world.solver, policy)
        machine.chooser.sampler = _WorldDraws(self, machine)
        machine.chooser.weight_function = lambda _: None  # No head of probability 0 is dropped.
        self.budget.spend(_STEPS_TO_START)
        return machine


class _WorldDraws:
    def __init__(self, run: _Run, machine: Machine) -> None:
        self.picked: list[int] = []
        self._run = run
        self._world = run.world
        self._machine = machine

    def pick(self, key: int, choice: int) -> int:
        world, choices = self._world, self._machine.symbols.choices
        first = choices.start(choice)
        if key not in world.offsets:
            ends = [*accumulate(choices.weight[first : choices.end(choice)])]
            world.offsets[key] = bisect(ends, world.random.random() * ends[-1])
        self._run.budget.spend(_STEPS_PER_DRAW)
        self.picked.append(first + world.offsets[key])
        return self.picked[-1]

    def previous(self) -> list[Value] | None:
        before = self._world.before
        if before is True:
            raise PreviousSampleNeeded
        return before.true_atoms() if before else None

    def draw(self, origin: "DrawOrigin", parameters: list[float]) -> Value:
        from plp.measures.families import FAMILIES

        world, family = self._world, FAMILIES[origin.label.name]
        if origin.key not in world.draws:
            number = float(family.draw(world.generator, *map(float, parameters)))
            if not isfinite(number):
                raise ProgramError(f"a value of {shown(origin.label)} is too large for a float")
            world.draws[origin.key] = int(number) if family.is_whole else number
        self._run.budget.spend(_STEPS_PER_DRAW)
        return world.draws[origin.key]

    def propose(
        self, origin: "DrawOrigin", parameters: list[float], value: Value, log_density: float
    ) -> None:
        """Importance sampling, for evidence that matches a value not yet drawn with a number."""
        world = self._world
        if self._run.is_observing and origin.key not in world.draws:
            if world.random.random() < _MATCHED_SHARE:
                world.draws[origin.key], weight = value, (log_density - log(_MATCHED_SHARE), True)
            else:
                self.draw(origin, parameters)
                weight = -log(1 - _MATCHED_SHARE), False
            world.proposals[self._run.program].append(weight)

    def pin(self, origin: "DrawOrigin", value: Value) -> None:
        """An observed draw keeps its value after an intervention."""
        if self._world.draws.setdefault(origin.key, value) != value:
            hint = "observe it in the actual world, with given"
            raise EvidenceError(
                f"{shown(origin.atom)} has its value from before the intervention", hint=hint
            )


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
        if program.has_distributions():
            machine.procedure(key_of(store.functor_named("$arithmetic", 2), LIBRARY))
        result.append(Program(database, []))
    return result


def standard_order(program: Program, terms: list[Value]) -> list[int]:
    """The positions of the terms, sorted in the standard order."""
    database = program.database.layer()
    cells = cells_of([database.encode(term) for term in terms])
    return list(StandardOrder(Heap(database.store), Budget()).ranking_of_facts(cells))


def reads_previous_sample(program: Program) -> bool:
    """Whether it calls `previous/2` without defining it."""
    database = program.database
    previous = Store(database.store).functor_named("previous", 2)
    is_called = any(key_of(previous, USER) in each.callees for each in database.predicates())
    return is_called and not database.defines(previous)
