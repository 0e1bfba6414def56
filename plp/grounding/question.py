"""Grounding a question: its answers and its evidence, as literals of one lineage."""

from typing import Any, Final, final

from mypy_extensions import i64

from plp.arrays import Ints
from plp.errors import Place, ProgramError, Span
from plp.grounding.clauses.bodies import CONSTRUCTS
from plp.grounding.clauses.code import NOWHERE
from plp.grounding.clauses.database import Database
from plp.grounding.evidence import declared, observe
from plp.grounding.garbage import CollectorPaused
from plp.grounding.machine.diagnosis import busiest_predicate
from plp.grounding.machine.machine import (
    INSTANCES,
    SOME_INSTANCE,
    Machine,
    run_with_restarts,
)
from plp.grounding.machine.policy import TablingPolicy
from plp.grounding.planning import Fidelity, OutcomeTest, planning_policy
from plp.grounding.program import Program
from plp.grounding.runtime.bags import distinct_instances
from plp.grounding.runtime.runtime import Solver
from plp.grounding.storage.cells import (
    ABSENT,
    PATTERN,
    SLOT,
    CellMap,
    Cells,
    is_frozen_ground,
    payload,
    tag_of,
)
from plp.grounding.storage.store import NEGATION
from plp.grounding.storage.values import Slots, decode
from plp.grounding.truncation import Truncator
from plp.limits import Budget
from plp.lineage.weights import WeightFunction
from plp.lineage.wellfounded import drop_dead_rules
from plp.syntax.shapes import DATA, as_goal, library_roles
from plp.syntax.statements import Statement
from plp.syntax.writer import shown, write
from plp.terms import Term, Value


def ground(
    program: Program,
    goals: list[Value] | None,
    given: list[Value],
    merge: bool,
    budget: Budget,
    solver: Solver,
    weight_function: WeightFunction | None = None,
    fidelity: Fidelity = Fidelity.CHOICES,
    is_ruled_out: OutcomeTest | None = None,
    may_defer: bool = False,
    depth: int | None = None,
    is_batched: bool = False,
) -> "Grounding":
    """Ground the goals, or else the program's queries, with its evidence and the given goals.

    With `merge`, each goal has one answer: itself, which holds if the goal has some answer. The
    outcomes that `is_ruled_out` tells are taken for false. With `may_defer`, a question that
    grounds sooner than it would be planned is not planned, whatever the size of its lineage.
    With a `depth`, proofs that nest more uses of recursive, uncertain rules are left out.
    If it `is_batched`, weights may vary with numbers that are drawn or supplied later.
    """

    def new_machine(policy: TablingPolicy) -> Machine:
        machine = Machine(program.database.layer(), budget, solver, policy)
        machine.chooser.weight_function = weight_function
        machine.chooser.is_ruled_out = is_ruled_out
        machine.is_batched = is_batched
        budget.watch.subject = lambda: busiest_predicate(machine)
        return machine

    stage = budget.watch.begin("grounding")
    policy = planning_policy(program, budget, fidelity, weight_function is not None, depth)
    policy.may_defer = may_defer
    try:
        with CollectorPaused():
            grounding = run_with_restarts(
                new_machine, lambda machine: Grounding(machine, goals, given, merge), policy
            )
    finally:
        budget.watch.subject = str
    lineage = grounding.lineage
    stage.figures["choices"] = lineage.choices.count()
    stage.figures["atoms"] = lineage.atom_count() - 1
    stage.figures["rules"] = lineage.rules.count() - 1
    return grounding


def queries_in(program: Program, budget: Budget, solver: Solver) -> list[Value]:
    """The goals of the program's queries, in the standard order."""

    def listed(machine: Machine) -> list[Value]:
        store, queries = machine.store, declared(machine, "query", 1).distinct().items
        return [decode(store, store.arg(queries[at], 0)) for at in machine.order.ranking(queries)]

    def new_machine(policy: TablingPolicy) -> Machine:
        return Machine(program.database.layer(), budget, solver, policy)

    return run_with_restarts(new_machine, listed, TablingPolicy())


@final
class Grounding:
    """The lineage of a question, with the literals of its answers and of its evidence.

    The answers are in the standard order of their terms.
    """

    def __init__(
        self, machine: Machine, goals: list[Value] | None, given: list[Value], merge: bool
    ) -> None:
        self.lineage: Final = machine.proof.lineage
        self.answers: Final = Ints()
        self.database: Final = machine.database
        self._merged = merge
        self._asked = goals
        # Each goal frozen, with the names of its variables where they are known.
        self._goals: Final = Cells()
        self._names: dict[int, list[str]] = {}
        self._terms: Final = Cells()
        # For each answer: the goal that it belongs to, and the one that gave its literal.
        self._goal_numbers: Final = Ints()
        self._solved_by: Final = Ints()
        machine.questions = [*(goals or []), *given]
        observed = observe(machine, given)
        self._truncator: Final = Truncator(machine)
        self._truncator.observe(observed)
        self.evidence: Final = observed.literals
        self._evidence_terms, self._evidence_positions = observed.terms, observed.positions
        self._goal_positions: Final = self._freeze_goals(machine)
        self._truncator.close_declarations()
        self._solution_counts: Final = Ints()
        self._answer(machine, self._goal_positions)
        # The `Valuation`, if anything has needed one.
        self.valuation: Final[Any] = machine.valuation
        if self.valuation is not None:
            self.valuation.finish(self._terms)
        self.truncation: Final = self._truncator.finish(self.answers, self._solved_by)
        # Whether some rules come from a plan, and not from the clauses as they are written.
        self.is_planned = machine.tables.rearrangements > 0
        self.has_deferred_planning = machine.policy.has_deferred
        if machine.tables.has_cycles:
            drop_dead_rules(self.lineage, machine.budget)

    @property
    def goals(self) -> list[Value]:
        if self._asked is None:
            self._asked = [decode(self.database.store, goal) for goal in self._goals]
        return self._asked

    def goal_count(self) -> i64:
        return self._goals.size

    def goal_value(self, number: i64) -> Value:
        return decode(self.database.store, self._goals[number])

    def goal_span(self, number: i64) -> Span | None:
        return self.database.span(self._goal_positions[number])

    def is_vacuous(self, number: i64) -> bool:
        """Whether the goal has no proof at all."""
        return self._solution_counts[number] == 0

    def answer_text(self, index: i64) -> str:
        if self._merged:
            return write(self.answer_value(index), self.database.operators)
        return self.lineage.symbols.text(self._terms[index])

    def answer_value(self, index: i64) -> Value:
        if self._merged:
            return self.goals[self._goal_numbers[index]]
        return decode(self.database.store, self._terms[index])

    def answer_bindings(self, index: i64) -> dict[str, Value]:
        """The value of each named variable of the answer's goal."""
        store, number = self.database.store, self._goal_numbers[index]
        if self._merged:
            return {}
        names = self._names.get(self._goals[number], [])
        values: dict[int, Value] = {}
        pending: list[tuple[int, int]] = [(self._goals[number], self._terms[index])]
        while pending:
            pattern, term = pending.pop()
            if tag_of(pattern) == SLOT:
                values[payload(pattern)] = decode(store, term)
            elif not is_frozen_ground(pattern):
                pending.extend(zip(store.args(pattern), store.args(term), strict=True))
        return {name: values[slot] for slot, name in enumerate(names) if not name.startswith("_")}

    def evidence_text(self, index: i64) -> str:
        return self.lineage.symbols.text(self._evidence_terms[index])

    def evidence_value(self, index: i64) -> Value:
        return decode(self.database.store, self._evidence_terms[index])

    def evidence_place(self, index: i64) -> Place | None:
        return self.database.place(self._evidence_positions[index])

    def evidence_span(self, index: i64) -> Span | None:
        return self.database.span(self._evidence_positions[index])

    def _freeze_goals(self, machine: Machine) -> Ints:
        """Note the goals, and return the position of each."""
        positions, store = Ints(), machine.store
        for goal in self._asked or []:
            slots = Slots()
            self._goals.push(machine.database.encoder.encode(goal, slots))
            self._names.setdefault(self._goals[self._goals.size - 1], slots.names)
            positions.push(NOWHERE)
        if self._asked is None:
            queries = declared(machine, "query", 1).distinct()
            for index in range(queries.count()):
                query, position = store.arg(queries.items[index], 0), queries.positions[index]
                for frozen in [query] if self._merged else _instances(machine, query, position):
                    self._goals.push(frozen)
                    positions.push(position)
            self._names = _query_variables(machine.database)
        return positions

    def _answer(self, machine: Machine, positions: Ints) -> None:
        """Solve each goal. An answer that several goals share belongs to the first.

        Its literal is that of the ground goal, if it is one: a goal that negates or tests an
        unbound variable may prove less of an instance than asking for it does.
        """
        terms, literals, numbers, solvers, seen = Cells(), Ints(), Ints(), Ints(), CellMap()
        for number in range(self._goals.size):
            goal = self._goals[number]
            bag = machine.solve(
                goal, positions[number], SOME_INSTANCE if self._merged else INSTANCES
            )
            self._solution_counts.push(bag.count())
            is_single = self._merged or is_frozen_ground(goal)
            self._truncator.close_goal(is_single)
            bag = bag if is_single else distinct_instances(bag, machine.store, machine.budget)
            for index in range(1 if is_single else bag.count()):
                term = goal if is_single else bag.items[index]
                if seen.get(term) != ABSENT:
                    if is_single:
                        literals[seen.get(term)], solvers[seen.get(term)] = (
                            bag.any_literal(),
                            number,
                        )
                    continue
                if number + 1 < self._goals.size:
                    seen.put(term, terms.size)
                terms.push(term)
                literals.push(bag.any_literal() if is_single else bag.literal(index))
                numbers.push(number)
                solvers.push(number)
                if not is_single and not is_frozen_ground(term):
                    _check_open_answer(machine, term, literals.last(), positions[number])
        ranking = machine.order.ranking_of_facts(terms)
        for rank in range(ranking.size):
            self._terms.push(terms[ranking[rank]])
            self.answers.push(literals[ranking[rank]])
            self._goal_numbers.push(numbers[ranking[rank]])
            self._solved_by.push(solvers[ranking[rank]])


def _check_open_answer(machine: Machine, term: i64, literal: i64, position: i64) -> None:
    """An uncertain answer may keep variables only inside a negation or the like."""
    answer = as_goal(decode(machine.store, term))
    if answer is None or machine.proof.is_certain(literal):
        return
    called = answer.name, len(answer.args)
    if called not in CONSTRUCTS and max(library_roles(*called), default=DATA) == DATA:
        machine.avoid_impossible_heads()
        raise ProgramError(
            f"the answer {shown(answer)} is uncertain, but not ground",
            machine.database.span(position),
            "bind every argument of the head in the body, or ask for a ground goal",
        )


def _instances(machine: Machine, query: i64, position: i64) -> list[int]:
    """As in ProbLog, `query(\\+p(_))` asks for the negation of each instance that has a proof."""
    store = machine.store
    if tag_of(query) != PATTERN or store.functor(query) != NEGATION:
        return [query]
    found = machine.solve(store.arg(query, 0), position).items
    return [store.wrap(NEGATION, instance) for instance in found]


def _query_variables(database: Database) -> dict[int, list[str]]:
    """For each query that has variables, and is written out in a head, their names."""
    queries = database.named("query", 1)
    names: dict[int, list[str]] = {}
    for rule in queries.rules if queries else []:
        head, slots = Statement(rule.statement).heads[0], Slots()
        if isinstance(head, Term) and head.args:
            names.setdefault(database.encoder.encode(head.args[0], slots), slots.names)
    return names
