"""Testing, comparing, sorting and taking apart terms."""

from collections.abc import Callable, Iterator
from typing import Final

from mypy_extensions import i64

from plp.errors import LimitError
from plp.grounding.builtins.registry import Solutions, builtin, register
from plp.grounding.runtime.runtime import Runtime
from plp.grounding.storage.cells import (
    ATOM,
    BOXED,
    INT,
    MAX_ARITY,
    REF,
    Cells,
    arity_of,
    functor_of,
    is_atomic,
    is_callable,
    is_compound,
    is_frozen_ground,
    name_of,
    payload,
    tag_of,
    tagged,
)
from plp.grounding.storage.faults import iso_error
from plp.grounding.storage.heap import MAX_WALK
from plp.grounding.storage.store import CONS, EXISTS, NIL, PAIR
from plp.grounding.storage.values import check_arity
from plp.terms import String, Term, Var, flatten, unflatten

_LONGEST_GUESSED_LIST: Final = 10_000
_NUMBERS: Final[tuple[type, ...]] = (int, float)

# Types


def _boxes(runtime: Runtime, term: i64, kind: type | tuple[type, ...]) -> bool:
    return tag_of(term) == BOXED and isinstance(runtime.store.constant(term), kind)


_TYPE_TESTS: Final[dict[str, Callable[[Runtime, i64], bool]]] = {
    "var/1": lambda runtime, term: tag_of(term) == REF,
    "nonvar/1": lambda runtime, term: tag_of(term) != REF,
    "atom/1": lambda runtime, term: tag_of(term) == ATOM,
    "atomic/1 primitive/1": lambda runtime, term: is_atomic(term),
    "simple/1": lambda runtime, term: not is_compound(term),
    "compound/1": lambda runtime, term: is_compound(term),
    "callable/1": lambda runtime, term: is_callable(term),
    "integer/1": lambda runtime, term: tag_of(term) == INT or _boxes(runtime, term, int),
    "float/1": lambda runtime, term: _boxes(runtime, term, float),
    "number/1": lambda runtime, term: tag_of(term) == INT or _boxes(runtime, term, _NUMBERS),
    "string/1": lambda runtime, term: _boxes(runtime, term, String),
    "ground/1": lambda runtime, term: is_frozen_ground(runtime.heap.freeze(term)),
    "is_list/1": lambda runtime, term: runtime.heap.walk_list(term, Cells()) == NIL,
    "rational/1 dbreference/1": lambda runtime, term: False,
}
for _indicators, _test in _TYPE_TESTS.items():
    register(_indicators, _test)

# Comparison

_COMPARISONS: Final[dict[str, Callable[[Runtime, i64, i64], bool]]] = {
    "\\=/2": lambda runtime, left, right: not runtime.heap.unifiable(left, right),
    "==/2": lambda runtime, left, right: runtime.order.compare(left, right) == 0,
    "\\==/2": lambda runtime, left, right: runtime.order.compare(left, right) != 0,
    "@</2": lambda runtime, left, right: runtime.order.compare(left, right) < 0,
    "@>/2": lambda runtime, left, right: runtime.order.compare(left, right) > 0,
    "@=</2": lambda runtime, left, right: runtime.order.compare(left, right) <= 0,
    "@>=/2": lambda runtime, left, right: runtime.order.compare(left, right) >= 0,
    "=@=/2": lambda runtime, left, right: runtime.heap.freeze(left) == runtime.heap.freeze(right),
}
for _indicators, _comparison in _COMPARISONS.items():
    register(_indicators, _comparison)


@builtin("dif/2")
def dif(runtime: Runtime, left: i64, right: i64) -> bool:
    if _is_undecided(runtime, left, right):
        raise iso_error(
            "instantiation_error",
            "dif/2 cannot tell yet whether its arguments differ",
            "bind them in the same clause: dif waits only for the goals that follow it there",
        )
    return runtime.order.compare(left, right) != 0


def _is_undecided(runtime: Runtime, left: i64, right: i64) -> bool:
    return runtime.heap.unifiable(left, right) and runtime.order.compare(left, right) != 0


def _has_own_dif(runtime: Runtime) -> bool:
    database = runtime.database
    is_defined = database.defines(runtime.store.functor_named("dif", 2))
    return is_defined or ("dif", 2) in database.settings.predicates


_WAITING: Final[dict[str, Callable[[Runtime, i64, i64], bool]]] = {
    "$dif_waits/2": lambda runtime, a, b: (
        _is_undecided(runtime, a, b) and not _has_own_dif(runtime)
    ),
    "$dif_holds/2": lambda runtime, a, b: runtime.order.compare(a, b) != 0 or _has_own_dif(runtime),
    "$dif_ends/2": lambda runtime, a, b: _has_own_dif(runtime) or dif(runtime, a, b),
}
for _indicators, _comparison in _WAITING.items():
    register(_indicators, _comparison)


@builtin("compare/3")
def compare(runtime: Runtime, order: i64, left: i64, right: i64) -> bool:
    difference = runtime.order.compare(left, right)
    return runtime.give(order, "<" if difference < 0 else ">" if difference > 0 else "=")


@builtin("subsumes_term/2 subsumes_chk/2")
def subsumes(runtime: Runtime, general: i64, specific: i64) -> bool:
    heap = runtime.heap
    frozen, pair = heap.freeze(specific), heap.compound(PAIR, [general, specific])
    copy = heap.thaw(heap.freeze(pair))
    unifies = heap.unify(heap.arg(copy, 0), heap.arg(copy, 1))
    return unifies and heap.freeze(heap.arg(copy, 1)) == frozen


# Structure


def _new_term(runtime: Runtime, name: i64, arity: int) -> i64:
    if arity == 0 and is_atomic(name):
        return name
    if arity < 0:
        raise runtime.wrong("natural_number", runtime.store.atomic(arity))
    runtime.atom(name)
    check_arity(arity)
    return runtime.heap.new_struct(functor_of(name, arity))


@builtin("functor/3")
def functor(runtime: Runtime, term: i64, name: i64, arity: i64) -> bool:
    if tag_of(term) == REF:
        return runtime.unify(term, _new_term(runtime, name, runtime.integer(arity)))
    if is_atomic(term):
        return runtime.unify(name, term) and runtime.give(arity, 0)
    found = runtime.heap.functor(term)
    return runtime.unify(name, name_of(found)) and runtime.give(arity, arity_of(found))


@builtin("arg/3")
def arg(runtime: Runtime, place: i64, term: i64, argument: i64) -> Solutions:
    if not is_compound(term):
        raise runtime.wrong("compound", term)
    heap = runtime.heap
    if tag_of(place) == REF:
        return _each_argument(runtime, place, term, argument)
    index: i64 = max(0, min(runtime.integer(place), MAX_ARITY)) - 1
    return 0 <= index < arity_of(heap.functor(term)) and heap.unify(heap.arg(term, index), argument)


def _each_argument(runtime: Runtime, place: i64, term: i64, argument: i64) -> Iterator[bool]:
    heap = runtime.heap
    for index in range(arity_of(heap.functor(term))):
        yield runtime.give(place, index + 1) and heap.unify(heap.arg(term, index), argument)


@builtin("=../2")
def univ(runtime: Runtime, term: i64, parts: i64) -> bool:
    heap = runtime.heap
    if tag_of(term) == REF:
        items = runtime.items(parts)
        if items.size == 0:
            raise runtime.wrong("non_empty_list", parts)
        built = _new_term(runtime, items[0], items.size - 1)
        for index in range(1, items.size):
            heap[payload(built) + index] = items[index]
        return heap.unify(term, built)
    items = Cells()
    items.push(term if is_atomic(term) else name_of(heap.functor(term)))
    for index in range(arity_of(heap.functor(term))):
        items.push(heap.arg(term, index))
    return heap.unify(parts, heap.list_of(items))


@builtin("copy_term/2")
def copy_term(runtime: Runtime, term: i64, copy: i64) -> bool:
    return runtime.unify(copy, runtime.heap.thaw(runtime.heap.freeze(term)))


def _variables(runtime: Runtime, term: i64) -> Cells:
    runtime.heap.freeze(term)
    variables = Cells()
    variables.extend(runtime.heap.variables)
    return variables


@builtin("term_variables/2")
def term_variables(runtime: Runtime, term: i64, variables: i64) -> bool:
    return runtime.unify(variables, runtime.heap.list_of(_variables(runtime, term)))


@builtin("$free_variables/3")
def free_variables(runtime: Runtime, template: i64, goal: i64, variables: i64) -> bool:
    """The variables of a goal that are neither in the template nor before a `^`."""
    heap = runtime.heap
    while heap.functor(goal) == EXISTS:
        template, goal = heap.compound(PAIR, [template, heap.arg(goal, 0)]), heap.arg(goal, 1)
    bound_count = _variables(runtime, template).size
    every, free = _variables(runtime, heap.compound(PAIR, [template, goal])), Cells()
    for index in range(bound_count, every.size):
        free.push(every[index])
    return heap.unify(variables, heap.list_of(free))


@builtin("numbervars/3")
def numbervars(runtime: Runtime, term: i64, start: i64, numbered: i64) -> bool:
    """As in ProbLog, the last argument is a copy with `'$Var'(N)` for each variable."""
    copy = runtime.heap.thaw(runtime.heap.freeze(term))
    first, variables = runtime.integer(start), _variables(runtime, copy)
    for index, variable in enumerate(variables):
        runtime.give(variable, Term("$Var", first + index))
    return runtime.unify(numbered, copy)


@builtin("varnumbers/2")
def varnumbers(runtime: Runtime, term: i64, copy: i64) -> bool:
    parts: list[object] = []
    for part in flatten(runtime.value(term)):
        if parts and parts[-1] == ("$Var", 1) and isinstance(part, int):
            parts[-1] = Var(f"V{part}")
        else:
            parts.append(part)
    return runtime.give(copy, unflatten(tuple(parts)))


# Lists


@builtin("length/2")
def length(runtime: Runtime, items: i64, count: i64) -> Solutions:
    if tag_of(count) == INT and _is_longer(runtime, items, payload(count)):
        return False
    known = Cells()
    tail = runtime.heap.walk_list(items, known)
    runtime.budget.spend(known.size)
    if tag_of(count) != REF:
        runtime.integer(count)
    if tail == NIL:
        return runtime.unify(count, tagged(INT, known.size))
    if tag_of(tail) != REF:
        raise runtime.wrong("list", items)
    if tag_of(count) == REF:
        return tail != count and _longer_lists(runtime, tail, count, known.size)
    missing = runtime.integer(count) - int(known.size)
    return missing >= 0 and runtime.unify(tail, _new_list(runtime, missing))


def _is_longer(runtime: Runtime, items: i64, count: i64) -> bool:
    """Looking no further than it must lets a search for ever longer lists meet its limit."""
    if count >= _LONGEST_GUESSED_LIST:
        return False
    for _ in range(count + 1):
        if runtime.heap.functor(items) != CONS:
            return False
        items = runtime.heap.arg(items, 1)
    return count >= 0


def _new_list(runtime: Runtime, count: int) -> i64:
    if count > MAX_WALK:
        raise LimitError(f"a list would have more than {MAX_WALK:,} elements")
    items = Cells()
    for _ in range(count):
        items.push(tagged(REF, runtime.heap.new_slots(1)))
    runtime.budget.spend(count)
    return runtime.heap.list_of(items)


def _longer_lists(runtime: Runtime, tail: i64, count: i64, known: i64) -> Iterator[bool]:
    for extra in range(_LONGEST_GUESSED_LIST):
        yield runtime.unify(tail, _new_list(runtime, extra)) and runtime.give(count, known + extra)
    raise LimitError(f"length/2 has tried every list of up to {_LONGEST_GUESSED_LIST:,} elements")


def _sort(runtime: Runtime, items: Cells, keys: Cells, unique: bool, result: i64) -> bool:
    ranking, ordered = runtime.order.ranking(keys), Cells()
    for rank in range(ranking.size):
        key = keys[ranking[rank]]
        if not unique or rank == 0 or runtime.order.compare(keys[ranking[rank - 1]], key) != 0:
            ordered.push(items[ranking[rank]])
    return runtime.unify(result, runtime.heap.list_of(ordered))


@builtin("sort/2")
def sort(runtime: Runtime, unsorted: i64, result: i64) -> bool:
    items = runtime.items(unsorted)
    return _sort(runtime, items, items, True, result)


@builtin("msort/2")
def msort(runtime: Runtime, unsorted: i64, result: i64) -> bool:
    items = runtime.items(unsorted)
    return _sort(runtime, items, items, False, result)


@builtin("keysort/2")
def keysort(runtime: Runtime, pairs: i64, result: i64) -> bool:
    items, keys = runtime.items(pairs), Cells()
    for index in range(items.size):
        if runtime.heap.functor(items[index]) != PAIR:
            raise runtime.wrong("pair", items[index])
        keys.push(runtime.heap.arg(items[index], 0))
    return _sort(runtime, items, keys, False, result)
