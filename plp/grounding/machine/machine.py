"""The machine: one loop that runs goals, and backtracks when they fail.

It is built in layers, each a subclass of the one before. `Runtime` has what builtins use,
`Resolver` adds depth-first calls, `Tabler` adds tabled calls, `Replayer` and `EffectGuard` hide the
difference between the two, `Controller` adds the control constructs, and `Machine` adds the loop,
exceptions and subqueries.
"""

from collections.abc import Callable
from typing import Final, TypeVar, final

from mypy_extensions import i64

from plp.arrays import ints_of
from plp.errors import LimitError, ProgramError
from plp.grounding.clauses import code
from plp.grounding.clauses.code import FAILURE, FROM_QUESTION, HALT, NOWHERE, USER, Goal, key_of
from plp.grounding.clauses.database import Database
from plp.grounding.machine import procedures, stack
from plp.grounding.machine.constructs import Constructs
from plp.grounding.machine.control import Controller
from plp.grounding.machine.diagnosis import locate, placed_limit, unknown_predicate
from plp.grounding.machine.frames import FIRST_SLOT, PARENT, SITE, new_record
from plp.grounding.machine.measured import MeasuredGoals
from plp.grounding.machine.policy import Restart, TablingPolicy
from plp.grounding.machine.procedures import OPEN, Procedure
from plp.grounding.machine.repeats import STEPS_BETWEEN_SAMPLES
from plp.grounding.machine.switch import Switch
from plp.grounding.machine.tables import Table
from plp.grounding.runtime.arithmetic import without_noise
from plp.grounding.runtime.bags import Bag, distinct_instances
from plp.grounding.runtime.observations import Observations
from plp.grounding.runtime.runtime import PythonAnswers, Solver
from plp.grounding.storage.cells import (
    ABSENT,
    ATOM,
    NOTHING,
    STRUCT,
    Cells,
    arity_of,
    is_frozen_ground,
    name_of,
    payload,
    tag_of,
    tagged,
)
from plp.grounding.storage.faults import Thrown
from plp.grounding.storage.store import NIL
from plp.grounding.storage.values import decode, variable_name
from plp.limits import Budget
from plp.lineage.literals import negate
from plp.terms import Value, Var

T = TypeVar("T")

MAX_NESTED_SUBQUERIES: Final = 32
_STEPS_A_GOAL: Final = 32
# Garbage is collected when this many cells are new, few enough to stay in the processor's cache.
_NURSERY: Final = 1 << 16
# The nursery grows by this many cells for each that survived, so that copying stays linear.
_ROOM_PER_SURVIVOR: Final = 3
_STEPS_BEFORE_OUTPUT: Final = 1 << 20
# A lineage below the first is quick to compile, and the second takes less time than planning.
_SMALL_LINEAGE: Final = 100
_STEPS_BEFORE_PLANNING: Final = 1 << 15
# After a plan has met an error, the clauses as written have so many steps to meet their own.
_STEPS_TO_CONFIRM: Final = 1 << 23

# What is asked of a goal
AS_WRITTEN: Final = 0  # Its instances, with their proofs through the goal's own atoms.
BY_CLAUSE: Final = 1  # The same, and which of its clauses gave each.
INSTANCES: Final = 2  # Its instances, however they are found.
SOME_INSTANCE: Final = 3  # Only the worlds where it has one.


def run_with_restarts(
    new_machine: Callable[[TablingPolicy], "Machine"],
    task: Callable[["Machine"], T],
    policy: TablingPolicy,
) -> T:
    """Run the task on a new machine, and again on another whenever the policy changes."""
    python_answers: PythonAnswers = {}
    texts_shown = 0
    while True:
        machine = new_machine(policy)
        machine.python_answers, machine.output.shown = python_answers, texts_shown
        try:
            result = task(machine)
        except Restart:
            texts_shown = machine.output.shown
            continue
        except BaseException:
            machine.output.flush()
            raise
        machine.output.flush()
        return result


@final
class Machine(Controller):
    """Solves goals against one database, and records the lineage of their answers."""

    def __init__(
        self, database: Database, budget: Budget, solver: Solver, policy: TablingPolicy
    ) -> None:
        super().__init__((database, budget, solver, policy))
        policy.tables_everything = database.settings.switching == "always"
        self.chooser.drops_impossible_heads = policy.drops_impossible_heads
        self.nesting: i64 = 0
        self._switch: Final = Switch(self)
        self._steps: i64 = 0
        self._unplanned_steps: i64 = 0
        self._rearrangements_before: i64 = 0
        self._survivors: i64 = 0
        self._goal = HALT
        self._asked_at: i64 = NOWHERE
        self._constructs: Final = Constructs(database, self.heap)
        self._measured: Final = MeasuredGoals(database, self.heap)
        self._subqueries: Final[dict[tuple[int, int], list[tuple[int, float]]]] = {}
        self.push(stack.RESUME, HALT)

    def solve(self, goal: i64, position: i64 = NOWHERE, asks: i64 = AS_WRITTEN) -> Bag:
        """The instances of a frozen goal that was asked at a position. Its changes are undone."""
        sequence_number, choices = self.sequence_number, self.symbols.choices.count()
        self.database.start_journal()
        try:
            return self.run(goal, position, asks)
        finally:
            if self.symbols.choices.count() == choices:  # Otherwise a number may name a choice.
                self.sequence_number = sequence_number
            if self.database.roll_back():
                self.linker.forget()
                self.tables.forget()
                self._subqueries.clear()

    def run(self, goal: i64, position: i64, asks: i64 = AS_WRITTEN) -> Bag:
        """The same, but what the goal asserts or retracts stays so."""
        heap = self.heap
        self.restore(self.stack[0])
        self._asked_at, self._rearrangements_before = position, self.tables.rearrangements
        term = heap.thaw(goal)
        self.frame = new_record(heap, 1, NIL, FAILURE.number)
        heap[self.frame + FIRST_SLOT] = term
        self.open_bag(FROM_QUESTION)
        self._goal = FROM_QUESTION
        try:
            call = self._goal_struct(self._as_planned(term, asks), 0, 0)
            procedure = self.procedure(key_of(heap[call], USER))
            if asks == BY_CLAUSE and procedure.kind == procedures.CLAUSES:
                self._run(self.resolve(procedure, call, FROM_QUESTION))
            else:
                self._run(self._dispatch(procedure, call, FROM_QUESTION))
        except ProgramError as error:
            self.avoid_impossible_heads()
            locate(error, self, self._goal, self._asked_at)
            self._distrust_plans(error)
            raise
        except LimitError as error:
            error.notes = tuple(self.budget.watch.advice)
            if error.hint:
                raise
            self.avoid_impossible_heads()
            self._switch.after_error()
            raise placed_limit(error, self, self._goal) from None
        assert self.stack.size == 1 and not self.tables.open
        return self.bag

    def _as_planned(self, term: i64, asks: i64) -> i64:
        """A goal that binds the variables of a question as it would, as far as they are wanted."""
        heap = self.heap
        if self.plans is None or (asks != INSTANCES and asks != SOME_INSTANCE):
            return term
        frozen = heap.freeze(term)
        if is_frozen_ground(frozen):
            return term
        variables = [] if asks == SOME_INSTANCE else [int(each) for each in heap.variables]
        names: list[Value] = [Var(variable_name(slot)) for slot in range(len(variables))]
        name = self.plans.planner.question(decode(self.store, frozen), names)
        if not name:
            return term
        self.tables.rearrangements += 1
        return heap.compound(self.store.functor_named(name, len(variables)), variables)

    def _run(self, goal: Goal) -> None:
        while goal is not HALT:
            try:
                goal = self._run_a_while(goal)
            except ProgramError as error:
                goal = self._recover(error)
            self._pause(goal)

    def _recover(self, error: ProgramError) -> Goal:
        """Arithmetic that fails on a measured value starts again, in the library that has those."""
        measured = self._measured.in_place_of(self._goal, self.frame + FIRST_SLOT)
        if measured is not None:
            self._distrust_plans(None)
            self.policy.planned_error = None
            return measured
        if isinstance(error, Thrown):
            return self._catch(error)
        raise error

    def _run_a_while(self, goal: Goal) -> Goal:
        heap = self.heap
        steps: i64 = STEPS_BETWEEN_SAMPLES
        while steps > 0:
            steps -= 1
            op, slots = goal.op, self.frame + FIRST_SLOT
            if op == code.FAIL:
                goal = self._backtrack()
                continue
            self._goal = goal
            if op == code.CALL:
                goal = self._call(goal)
            elif op == code.PROCEED:
                self.origin = goal.position
                goal = self.database.goal(payload(heap[self.frame + SITE])).next
                self.frame = payload(heap[self.frame + PARENT])
            elif op == code.COMPARE:
                order = self.calculator.compare(goal.term, goal.second, slots)
                goal = goal.next if order & goal.key != 0 else FAILURE
            elif op == code.EVALUATE:
                result = self.calculator.term(goal.second, slots)
                goal = goal.next if heap.match(goal.term, result, slots) else FAILURE
            elif op == code.ANSWER:
                goal = self.add_answer()
            elif op == code.STOP:
                break
            else:
                goal = self.run_control(goal, slots)
        return goal

    def _pause(self, goal: Goal) -> None:
        """Between two runs of steps: keep the budget, look for repeats, and collect garbage."""
        steps = STEPS_BETWEEN_SAMPLES if goal is not HALT else i64(_STEPS_A_GOAL)
        self.budget.spend(steps)
        self._steps += STEPS_BETWEEN_SAMPLES
        if self._steps > _STEPS_BEFORE_OUTPUT:
            self.output.flush()
        self._review_planning(steps)
        if goal.op == code.FAIL or goal is HALT:
            return
        self.last_seen = self.running_procedure()
        self._switch.review(goal)
        heap = self.heap
        if heap.top - heap.floor > _NURSERY + _ROOM_PER_SURVIVOR * self._survivors:
            self.frame = self.copier.collect(self.frame, self.stack.top().trail_size)
            self._survivors = heap.top - heap.floor

    def _review_planning(self, steps: i64) -> None:
        """Start afresh with a planner once the question has proved large."""
        policy, lineage = self.policy, self.proof.lineage
        if policy.planned_error is not None and self._steps > _STEPS_TO_CONFIRM:
            raise policy.planned_error
        if policy.new_planner is None:
            return
        self._unplanned_steps += steps
        size = lineage.rules.count() + lineage.choices.count() + self.bag.count()
        is_large = size > _SMALL_LINEAGE and self.chooser.sampler is None
        # To ground again would repeat what the program has written, or asked of Python.
        is_repeatable = not self.output.written and not self.python_answers
        policy.has_deferred = is_large and policy.may_defer and is_repeatable and not self.nesting
        if (is_large and not policy.has_deferred) or self._unplanned_steps > _STEPS_BEFORE_PLANNING:
            policy.start_planning()
            raise Restart

    def _distrust_plans(self, error: ProgramError | None) -> None:
        """Start afresh as written, if a plan may have changed the error or the output to come."""
        if self.plans is not None and self.tables.rearrangements != self._rearrangements_before:
            self.policy.stop_planning()
            self.policy.planned_error = None if self.plans.planner.speculates() else error
            raise Restart

    def _backtrack(self) -> Goal:
        point = self.stack.top()
        self.restore(point)
        self._goal, kind = point.goal, point.kind
        if kind == stack.NEXT_CLAUSE:
            return self.next_clause(point)
        if kind == stack.NEXT_ANSWER:
            return self.next_answer(point)
        if kind == stack.FEED_CONSUMER:
            return self.feed_consumer(point)
        if kind == stack.FINISH_TABLE:
            return self.finish_table(point)
        if kind == stack.NEXT_SOLUTION:
            return self.next_solution(point)
        if kind == stack.NEXT_IN_ORDER:
            return self.next_in_order(point)
        if kind == stack.NEXT_OF_ANCESTOR:
            return self.next_of_ancestor(point)
        if kind == stack.FINISH_CONDITION and point.branch is not None:
            branch, point.branch = point.branch, None
            self.proof.assume(point.passed)
            return branch
        if kind == stack.FINISH_REPLAY:
            return self.finish_replay(point)
        self.stack.pop()
        if kind == stack.RETHROW:
            assert point.table is not None
            error, literal = self.tables.exceptions[point.table.number]
            self.proof.assume(literal)
            raise error
        if kind == stack.FINISH_CONDITION:
            if self.proof.is_certain(point.solved):
                return FAILURE
            self.proof.assume(negate(point.solved))
        elif kind == stack.FINISH_BAG:
            assert point.bag is not None
            self.bag, point.bag = point.bag, None
            if point.goal.key == code.ORDERED_ANSWERS and not self.bag.is_certain():
                self.avoid_impossible_heads()
        return FAILURE if kind == stack.LEAVE_CATCH or kind == stack.SKIPPED else point.goal.other

    # Calls

    def _call(self, site: Goal) -> Goal:
        if tag_of(site.term) == ATOM:
            call = self._goal_struct(site.term, 0, 0)
        else:
            call = self.heap.build_struct(site.term, self.frame + FIRST_SLOT)
        return self._dispatch(self.procedure(site.key), call, site)

    def _dispatch(self, procedure: Procedure, call: i64, site: Goal) -> Goal:
        while procedure.qualifies:
            target = self._in_module(call)
            if target is None:
                break
            inner = self.heap.deref(self.heap[call + 2])
            call = self._goal_struct(inner, call + 3, procedure.predicate.arity - 2)
            procedure = target
        if procedure.kind == procedures.CLAUSES:
            if self.depth_limit is not None:
                procedure = self.depth_limit.version(procedure)
            may_use_table = procedure.tabled or procedure.memoized or self.counts_atoms
            if may_use_table and self._uses_table(procedure, site):
                return self.call_tabled(procedure, call, site)
            if procedure.plannable:
                return self._resolve_as_planned(procedure, call, site)
            return self.resolve(procedure, call, site)
        if procedure.builtin is not None:
            return self.run_builtin(procedure.builtin, call, site)
        if procedure.kind == procedures.CONSTRUCT:
            return self._run_construct(procedure, call, site)
        if procedure.kind == procedures.CALLER:
            return self._call_goal(procedure, call, site)
        if self.database.unknown_fails:
            return FAILURE
        raise unknown_predicate(self.database, procedure.functor)

    def _resolve_as_planned(self, procedure: Procedure, call: i64, site: Goal) -> Goal:
        assert self.plans is not None
        clauses = procedure.predicate
        # A plan has tables, which run to their end where depth-first search might stop.
        may_not_end = procedure.has_any(OPEN) and self.may_stop_early(site, self.frame, self.scope)
        procedure.plannable = self.plans.may_gain(procedure)
        if procedure.plannable and not may_not_end:
            self.heap.freeze_all(call + 1, clauses.arity, self.key)
            if not self.sees_order(procedure, call, site):
                clauses = self.plans.clauses_for(procedure, self.key, None)
        return self.resolve_with(clauses, procedure, call, site)

    def _in_module(self, call: i64) -> Procedure | None:
        """The procedure that `Module:Goal` names, with any further arguments; None for a scope."""
        heap = self.heap
        module, functor = heap.deref(heap[call + 1]), heap.functor(heap.deref(heap[call + 2]))
        if tag_of(module) != ATOM or functor == NOTHING:
            return None
        target = self.linker.qualified(module, functor + arity_of(heap[call]) - 2)
        return None if target is None else self.analysed(target)

    def _uses_table(self, procedure: Procedure, site: Goal) -> bool:
        if procedure.tabled:
            is_lazy = procedure.lazy or procedure.only_projects
            return not (is_lazy and self.may_stop_early(site, self.frame, self.scope))
        if procedure.memoized and self._needs_all_answers(site):
            return True
        return self.counts_atoms and self._is_counted_once(procedure)

    def _is_counted_once(self, procedure: Procedure) -> bool:
        """Whether `aggregate_all` makes the call, which must give each of its atoms once."""
        scope = self.stack[self.scope]
        return (
            scope.kind == stack.FINISH_BAG
            and (scope.goal.key == code.ATOMS or scope.goal.key == code.ORDERED_ATOMS)
            and not procedure.predicate.uncached
            and self.analyser.is_probabilistic(procedure)
        )

    def _call_goal(self, procedure: Procedure, call: i64, site: Goal) -> Goal:
        """`call/N` and its kin, however many of them wrap each other."""
        heap, caller = self.heap, "call"
        while procedure.kind == procedures.CALLER:
            caller = self.store.name(heap[call]) if caller == "call" else caller
            call = self._goal_struct(heap[call + 1], call + 2, arity_of(heap[call]) - 1)
            procedure = self.procedure(key_of(heap[call], USER))
        if caller == "call_nc" and procedure.kind == procedures.CLAUSES:
            return self.resolve(procedure, call, site)
        if caller == "try_call" and procedure.kind == procedures.MISSING:
            return FAILURE
        return self._dispatch(procedure, call, site)

    def _needs_all_answers(self, site: Goal) -> bool:
        """Whether a tabled clause makes the call, in a place where nothing can cut it short."""
        if not self.tables.open or site.enclosed:
            return False
        if site.clause is None or site.clause.cut_slot >= 0:
            return False
        in_table = self.stack[self.scope].kind == stack.FINISH_TABLE
        return in_table and self.running_procedure().family == procedures.NO_FAMILY

    def _goal_struct(self, goal: i64, extra: i64, extra_count: i64) -> i64:
        """The address of a call of the goal, with more arguments from the address `extra`."""
        heap = self.heap
        functor = heap.functor(goal)
        if functor == NOTHING and goal != NIL:
            self.running = self.store.functor_named("call", extra_count + 1)
            raise self.wrong("callable", goal)
        arity = arity_of(functor)
        call = heap.allocate(1 + arity + extra_count)
        heap[call] = functor + extra_count
        for index in range(arity):
            heap[call + 1 + index] = heap.arg(goal, index)
        for index in range(extra_count):
            heap[call + 1 + arity + index] = heap[extra + index]
        return call

    def _run_construct(self, procedure: Procedure, call: i64, site: Goal) -> Goal:
        heap = self.heap
        goal = tagged(STRUCT, call) if arity_of(heap[call]) > 0 else name_of(heap[call])
        clause = self._constructs.clause_for(goal)
        frame = self.frame_for(procedure, clause, site)
        for slot in range(heap.variables.size):
            heap[frame + FIRST_SLOT + slot] = heap.variables[slot]
        return self.begin(clause, frame, self.stack.size - 1)

    # Exceptions

    def _catch(self, error: Thrown) -> Goal:
        """Unwind to the recovery goal of the innermost catch that takes the error."""
        locate(error, self, self._goal, self._asked_at)
        if self.plans is not None and self.handler == ABSENT:
            self.avoid_impossible_heads()
        self._distrust_plans(error if self.handler == ABSENT else None)
        while True:
            if self.tables.open and self.tables.open[-1].height > self.handler:
                table = self.tables.open[-1]
                if self.tables.leads(table) and not table.cyclic:
                    return self._end_table(table, error)
                self._switch.after_error()
            if self.handler == ABSENT:
                raise error
            point = self.stack[self.handler]
            assert point.kind == stack.LEAVE_CATCH
            is_certain = self.proof.is_certain_since(point.literal_count)
            literal_count = self.proof.literals.size
            self.stack.cut_to(self.handler + 1)
            self.restore(point)
            self.tables.abandon_from(point.row)
            if self.heap.match(point.goal.term, self.term(error.ball), self.frame + FIRST_SLOT):
                if not is_certain:
                    error.hint = "catch/3 cannot take what is thrown in some worlds only"
                    raise error
                self.stack.pop()
                return point.goal.other
            self.proof.literals.size = literal_count

    def _end_table(self, table: Table, error: Thrown) -> Goal:
        """Keep an exception for the readers that get past the answers before it."""
        point = self.stack[table.height]
        self.tables.stop_at(table, error, self.proof.conjunction(point.literal_count))
        self.stack.cut_to(table.height + 1)
        self.restore(point)
        self.stack.pop()
        return self.use(table, point.address, point.goal)

    # What builtins ask of the machine

    def changed(self, key: i64, only_facts: bool) -> None:
        self.linker.changed(key, only_facts)
        self.tables.forget()
        self._subqueries.clear()

    def write(self, text: str) -> None:
        if self.plans is not None and self.tables.rearrangements != self._rearrangements_before:
            self.plans.planner.abandon("writes", self.site.position)
        self._distrust_plans(None)
        self.output.write(text)

    def work(self, steps: i64) -> None:
        self.budget.spend(steps)
        self._review_planning(steps)

    def limit_bag(self, count: i64) -> None:
        bag = self.stack[self.scope].bag
        assert bag is not None
        bag.room = count

    def _avoid_invented_proofs(self) -> None:
        if self.plans is not None and self.plans.planner.invents_proofs():
            self.policy.stop_planning()
            raise Restart

    def avoid_impossible_heads(self) -> None:
        self._avoid_invented_proofs()
        if self.chooser.has_impossible_heads and self.policy.may_drop_impossible_heads:
            self.policy.drops_impossible_heads = True
            raise Restart

    def keep_impossible_heads(self) -> None:
        self._avoid_invented_proofs()
        self.policy.may_drop_impossible_heads = False
        if self.policy.drops_impossible_heads:
            self.policy.drops_impossible_heads = False
            raise Restart

    def subquery(self, goal: i64, given: i64) -> list[tuple[int, float]]:
        if (goal, given) not in self._subqueries:
            if self.nesting == MAX_NESTED_SUBQUERIES:
                raise LimitError(f"subqueries are nested more than {MAX_NESTED_SUBQUERIES} deep")
            policy = TablingPolicy()
            if is_frozen_ground(goal):  # The order of other answers may be seen.
                policy.planner, policy.new_planner = self.policy.planner, self.policy.new_planner
            self._subqueries[goal, given] = run_with_restarts(
                self._inner_machine, lambda machine: machine._probabilities(goal, given), policy
            )
        return self._subqueries[goal, given]

    def _inner_machine(self, policy: TablingPolicy) -> "Machine":
        machine = Machine(self.database, self.budget, self.solver, policy)
        machine.nesting = self.nesting + 1
        self.output.flush()
        return machine

    def _probabilities(self, goal: i64, given: i64) -> list[tuple[int, float]]:
        observed, goals = Observations(self, self.solve), Cells()
        self.heap.walk_list(given, goals)
        self.questions = [self.value(each) for each in [goal, *goals]]
        for each in goals:
            observed.pin(each, NOWHERE)
        for each in goals:
            if not observed.add_likelihood(each, NOWHERE):
                observed.add(each, True, NOWHERE)
        bag = distinct_instances(self.solve(goal), self.store, self.budget)
        if self.valuation is not None:
            self.valuation.finish(bag.items)
        if bag.count() == 0:
            return [(goal, 0.0)]
        literals = ints_of([bag.literal(index) for index in range(bag.count())])
        stage = self.budget.watch.stage.name
        found = self.solver(self.proof.lineage, literals, observed.literals, self.budget)
        self.budget.watch.begin(stage)
        return [(bag.items[index], without_noise(found[index])) for index in range(bag.count())]
