"""The steps from a full bag to lists. `expansions.py` strings them together."""

import math
from collections.abc import Iterator
from functools import partial

from mypy_extensions import i64

from plp.grounding.builtins.registry import Solutions, builtin, register
from plp.grounding.runtime.bags import Bag
from plp.grounding.runtime.runtime import Runtime
from plp.grounding.runtime.sublists import possible_lists
from plp.grounding.runtime.summaries import measures_for, summarize
from plp.grounding.storage.cells import REF, Cells, is_frozen_ground, tag_of
from plp.grounding.storage.faults import wrong_type
from plp.grounding.storage.store import NIL


@builtin("$distinct/0")
def distinct(runtime: Runtime) -> bool:
    runtime.bag = runtime.bag.distinct()
    return True


@builtin("$sorted/0")
def sorted_bag(runtime: Runtime) -> bool:
    return distinct(runtime) and sorted_with_duplicates(runtime)


@builtin("$msorted/0")
def sorted_with_duplicates(runtime: Runtime) -> bool:
    runtime.bag = runtime.bag.arranged(runtime.order.ranking(runtime.bag.items))
    return True


@builtin("$values/0")
def values(runtime: Runtime) -> bool:
    """Drop the key of each `Key-Value`."""
    pairs = runtime.bag
    runtime.bag = Bag(runtime.proof)
    for index in range(pairs.count()):
        runtime.bag.add_from(pairs, index, runtime.store.arg(pairs.items[index], 1))
    return True


@builtin("$group/1")
def group(runtime: Runtime, key: i64) -> Iterator[bool]:
    """For each key of the `Key-Value` pairs in turn, leave the bag of its values."""
    pairs, store, keys = runtime.bag, runtime.store, Cells()
    groups: dict[int, Bag] = {}
    for index in range(pairs.count()):
        found = store.arg(pairs.items[index], 0)
        if found not in groups:
            groups[found] = Bag(runtime.proof)
            keys.push(found)
        groups[found].add_from(pairs, index, store.arg(pairs.items[index], 1))
    for place in runtime.order.ranking(keys):
        runtime.bag = groups[keys[place]]
        yield runtime.unify(key, runtime.heap.thaw(keys[place]))


@builtin("$each/1")
def each(runtime: Runtime, item: i64) -> Iterator[bool]:
    """Give each distinct item of the bag as certain, whatever its proof assumed."""
    runtime.keep_impossible_heads()
    for frozen in runtime.bag.distinct().items:
        yield runtime.unify(item, runtime.heap.thaw(frozen))


def _lists(
    may_be_empty: bool, runtime: Runtime, result: i64, readers: i64, *ends: int
) -> Solutions:
    """Each list that the bag has in some world, under the literals that select it.

    The `ends` are the least total that can pass later goals, and the greatest that they tell apart.
    """
    known = Cells()
    tail = runtime.heap.walk_list(result, known)
    if tail != NIL and tag_of(tail) != REF:
        raise wrong_type("gathering solutions", "list", runtime.value(result))
    if runtime.bag.is_certain():
        return _give(runtime, result, runtime.bag.items, may_be_empty)
    names = runtime.value(readers)
    assert isinstance(names, list)
    if names and names[0] == "sort" and len(names) == 2 and isinstance(names[1], list):
        # Items with variables are copies, which `sort` keeps apart however alike they look.
        if all(is_frozen_ground(item) for item in runtime.bag.items):
            sorted_bag(runtime)
            names = names[1]
    measures = measures_for(runtime, names) if tag_of(result) == REF else None
    if measures is not None:
        low, top = [_end(runtime, each) for each in ends] or [-math.inf, math.inf]
        summaries = summarize(runtime, runtime.bag, measures, low, top)
        return _summaries(runtime, result, summaries, may_be_empty)
    longest = known.size if tail == NIL else runtime.bag.count()
    return _sublists(runtime, result, longest, may_be_empty)


def _give(runtime: Runtime, result: i64, frozen: Cells, may_be_empty: bool) -> bool:
    items = Cells()
    for index in range(frozen.size):
        items.push(runtime.heap.thaw(frozen[index]))
    runtime.budget.spend(items.size)
    return (may_be_empty or items.size > 0) and runtime.unify(result, runtime.heap.list_of(items))


def _end(runtime: Runtime, expression: i64) -> float:
    return float(runtime.calculator.number(expression, 0))


def _summaries(
    runtime: Runtime, result: i64, summaries: list[tuple[int, int]], may_be_empty: bool
) -> Iterator[bool]:
    for items, literal in summaries:
        runtime.proof.assume(literal)
        yield (may_be_empty or items != NIL) and runtime.unify(result, runtime.heap.thaw(items))


def _sublists(runtime: Runtime, result: i64, longest: i64, may_be_empty: bool) -> Iterator[bool]:
    for items, literals in possible_lists(runtime.proof, runtime.bag, longest):
        for literal in literals:
            runtime.proof.assume(literal)
        yield _give(runtime, result, items, may_be_empty)


register("$lists/2 $lists/4", partial(_lists, True))
register("$filled_lists/2 $filled_lists/4", partial(_lists, False))


@builtin("$bad_aggregate/1")
def bad_aggregate(runtime: Runtime, spec: i64) -> bool:
    error = wrong_type("aggregate_all/3", "aggregate", runtime.value(spec))
    error.hint = "write count, sum(X), max(X), min(X), max(X,W), min(X,W), bag(X) or set(X)"
    raise error
