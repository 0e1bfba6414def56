"""The solutions of a goal in another order, or only the first of them, in each world."""

from collections.abc import Iterator

from mypy_extensions import i64

from plp.arrays import Ints, ints_below
from plp.grounding.builtins.registry import builtin
from plp.grounding.runtime.runtime import Runtime
from plp.grounding.storage.cells import INT, Cells, payload, tag_of
from plp.grounding.storage.faults import wrong_type
from plp.lineage.literals import FALSE, TRUE, negate

_STEPS_PER_COUNT = 10


@builtin("$room/1")
def room(runtime: Runtime, count: i64) -> bool:
    """The bag that is being filled needs only so many certain items."""
    if tag_of(count) == INT:
        runtime.limit_bag(payload(count))
    return True


@builtin("$ordered/1")
def ordered(runtime: Runtime, directions: i64) -> bool:
    """A stable sort of a bag of `Keys-Item` by each of the keys, `asc` or `desc`."""
    bag, store, ways = runtime.bag, runtime.store, runtime.items(directions)
    order = ints_below(bag.count())
    for column in range(ways.size - 1, -1, -1):
        is_descending = runtime.atom(ways[column]) == "desc"
        order, keys = _reversed(order) if is_descending else order, Cells()
        for rank in range(order.size):
            keys.push(store.arg(store.arg(bag.items[order[rank]], 0), column))
        ranking = runtime.order.ranking(keys)
        for rank in range(ranking.size):
            ranking[rank] = order[ranking[rank]]
        order = _reversed(ranking) if is_descending else ranking
    runtime.bag = bag.arranged(order)
    return True


@builtin("$bad_order/1")
def bad_order(runtime: Runtime, specs: i64) -> bool:
    error = wrong_type("order_by/2", "list of keys", runtime.value(specs))
    error.hint = "write a list of asc(Key) and desc(Key)"
    raise error


def _reversed(order: Ints) -> Ints:
    result = Ints(order.size)
    for at in range(order.size):
        result[at] = order[order.size - 1 - at]
    return result


@builtin("$firsts/2")
def firsts(runtime: Runtime, count: i64, pair: i64) -> Iterator[bool]:
    """Each `Key-Item` of the bag, in the worlds where it is among the first `count` of its key."""
    bag, proof = runtime.bag, runtime.proof
    most = payload(count) if tag_of(count) == INT else bag.count()
    # By key, the literals for "at least one so far", "at least two", and so on.
    counters: dict[int, list[int]] = {}
    for index in range(bag.count()):
        is_full = i64(FALSE)
        if most < bag.count():
            at_least = counters.setdefault(runtime.store.arg(bag.items[index], 0), [])
            is_full = at_least[-1] if len(at_least) == most else FALSE
            _count(runtime, at_least, bag.presence(index), most)
        if not proof.is_certain(is_full):
            bag.assume(index)
            proof.assume(negate(is_full))
            yield runtime.unify(pair, runtime.heap.thaw(bag.items[index]))


def _count(runtime: Runtime, at_least: list[int], present: i64, most: i64) -> None:
    proof = runtime.proof
    if present == TRUE:
        at_least.insert(0, TRUE)
        del at_least[most:]
        return
    if len(at_least) < most:
        at_least.append(FALSE)
    runtime.work(_STEPS_PER_COUNT * len(at_least))
    for count in range(len(at_least) - 1, -1, -1):
        one_more = proof.both(at_least[count - 1] if count else TRUE, present)
        at_least[count] = proof.disjunction(at_least[count], one_more)
