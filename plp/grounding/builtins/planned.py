"""The builtins that only plans call: the choice of a labelled clause, and those on kept bags."""

from functools import partial

from mypy_extensions import i64

from plp.grounding.builtins.registry import GROUNDS, UNCERTAIN, builtin, register
from plp.grounding.clauses.code import EQUAL, GREATER, LESS
from plp.grounding.runtime.kept import Range
from plp.grounding.runtime.runtime import Runtime
from plp.grounding.storage.cells import INT, payload, tagged
from plp.lineage.literals import TRUE, negate


@builtin("$choose/3", UNCERTAIN | GROUNDS)
def choose(runtime: Runtime, goal: i64, head: i64, variables: i64) -> bool:
    """Pick a head of the clause that has the goal of this number, for its variables' values."""
    heap, clause = runtime.heap, runtime.database.goal(payload(goal)).clause
    assert clause is not None and clause.annotation is not None
    annotation, slots = clause.annotation, heap.new_slots(clause.size)
    for index in range(annotation.instance_slots.size):
        heap[slots + annotation.instance_slots[index]] = heap.arg(variables, index)
    return runtime.proof.admits(runtime.chooser.head(clause, annotation, payload(head), slots))


# Walking a bag


def _keep(as_lists: bool, runtime: Runtime, cursor: i64) -> bool:
    return runtime.unify(cursor, tagged(INT, runtime.kept.keep(runtime.bag, as_lists)))


register("$keep_lists/1", partial(_keep, True))
register("$keep_solutions/1", partial(_keep, False))


@builtin("$exhausted/1", GROUNDS)
def exhausted(runtime: Runtime, cursor: i64) -> bool:
    return payload(cursor) == runtime.kept.ends[payload(cursor)]


@builtin("$present/3", UNCERTAIN | GROUNDS)
def present(runtime: Runtime, cursor: i64, item: i64, following: i64) -> bool:
    at, kept = payload(cursor), runtime.kept
    if at == kept.ends[at] or not runtime.unify(item, kept.items[at]):
        return False
    runtime.proof.assume(kept.literals[at])
    return runtime.unify(following, tagged(INT, at + 1))


@builtin("$absent/2", UNCERTAIN | GROUNDS)
def absent(runtime: Runtime, cursor: i64, following: i64) -> bool:
    at, kept = payload(cursor), runtime.kept
    if at == kept.ends[at] or kept.literals[at] == TRUE:
        return False
    runtime.proof.assume(negate(kept.literals[at]))
    return runtime.unify(following, tagged(INT, at + 1))


# Ranges of a sorted bag. A test is `numbers(Orders, Bound)` or `terms(Orders, Bound)`, and an item
# passes if it compares with the bound in one of the orders.


@builtin("$some/2", UNCERTAIN | GROUNDS)
def some(runtime: Runtime, cursor: i64, tests: i64) -> bool:
    """Some item passes all the tests."""
    start, end = _passing(runtime, payload(cursor), tests)
    return runtime.proof.admits(runtime.kept.some(start, end))


@builtin("$since/5", UNCERTAIN | GROUNDS)
def since(
    runtime: Runtime, events: i64, event_tests: i64, blockers: i64, blocker_tests: i64, orders: i64
) -> bool:
    """Some event passes its upper bounds, and no blocker that passes its own comes after it."""
    earlier = _passing(runtime, payload(events), event_tests)
    between = _passing(runtime, payload(blockers), blocker_tests)
    literal = runtime.kept.since(earlier, between, payload(orders), runtime.calculator)
    return runtime.proof.admits(literal)


def _passing(runtime: Runtime, first: i64, tests: i64) -> Range:
    start, end = first, runtime.kept.ends[first]
    for test in runtime.items(tests):
        orders = payload(runtime.heap.arg(test, 0))
        if orders & LESS == 0:
            start = _first(runtime, start, end, test, orders)
        if orders & GREATER == 0:
            end = _first(runtime, start, end, test, ~orders)
    return start, end


def _first(runtime: Runtime, start: i64, end: i64, test: i64, orders: i64) -> i64:
    """The first cursor whose item compares in one of the orders, as all after it then do."""
    heap = runtime.heap
    bound, by_value = heap.arg(test, 1), runtime.store.name(heap.functor(test)) == "numbers"
    while start < end:
        middle = (start + end) >> 1
        if by_value:
            order = runtime.calculator.compare(runtime.kept.items[middle], bound, 0)
        else:
            difference = runtime.order.compare(runtime.kept.items[middle], bound)
            order = i64(LESS) if difference < 0 else i64(GREATER) if difference > 0 else i64(EQUAL)
        if order & orders != 0:
            end = middle
        else:
            start = middle + 1
    return start
