"""Counts, sums, minima and maxima of an uncertain bag, in polynomial time.

If a list is only ever measured, then all the lists with the same measures behave alike, and one
of them can stand for the rest. The lists are grown an item at a time, keeping one for each
partial result, so the lineage is a chain like that of a hand-written counter.
"""

import math
from typing import Final, TypeAlias, final

from mypy_extensions import i64

from plp.grounding.clauses.expansions import EMPTINESS
from plp.grounding.runtime.bags import Bag
from plp.grounding.runtime.runtime import Runtime
from plp.grounding.storage.cells import (
    INT,
    NOTHING,
    Cells,
    is_atomic,
    is_compound,
    is_frozen_ground,
    payload,
    tag_of,
)
from plp.grounding.storage.store import CONS, NIL, Store
from plp.lineage.literals import TRUE, negate
from plp.syntax.shapes import as_goal, shaped
from plp.terms import Value

COUNT: Final = 1
SUM: Final = 2
MAXIMUM: Final = 4
MINIMUM: Final = 8
NUMERIC: Final = 16  # The measure means what it should only if every item is a number.
BY_KEY: Final = 32  # Items are compared by their first argument.
FROM_THE_FRONT: Final = 64  # A sum of floats depends on the end that it starts from.

MEASURES: Final[dict[str, int]] = {
    **dict.fromkeys(("length", "proper_length"), COUNT),
    **dict.fromkeys(("sum_list", "sumlist", "sum"), SUM | NUMERIC | FROM_THE_FRONT),
    **dict.fromkeys(("max_list", "max_member", "max"), MAXIMUM | NUMERIC),
    **dict.fromkeys(("min_list", "min_member", "min"), MINIMUM | NUMERIC),
    EMPTINESS: 0,
    "avg": COUNT | SUM | NUMERIC | FROM_THE_FRONT,
    "max_by_": MAXIMUM | BY_KEY,
    "min_by_": MINIMUM | BY_KEY,
}

_STEPS_PER_STATE: Final = 10
_LARGEST_ADDEND: Final = 1 << 28  # The sum of a whole bag of them is exact as a float.
# A count (at most 1 if it is not measured), a sum, the greatest item and the least.
_Result: TypeAlias = tuple[int, int, int, int]


def measures_for(runtime: Runtime, readers: list[Value]) -> int | None:
    """What the named predicates can tell about the bag's list; None if they may tell more."""
    measures = 0
    for reader in readers:
        name = _library_name(runtime, reader)
        if name is None or name not in MEASURES:
            return None
        measures |= MEASURES[name]
    if measures & NUMERIC == 0:
        return measures if readers else None
    numbers = [_number(runtime, item) for item in runtime.bag.items]
    floats = {number for number in numbers if isinstance(number, float)}
    if None in numbers:
        return None
    if not floats:
        return measures & ~FROM_THE_FRONT
    # Of 1 and 1.0, the maximum is whichever the reader meets first.
    has_ties = any(isinstance(number, int) and number in floats for number in numbers)
    return None if has_ties and measures & (MAXIMUM | MINIMUM) else measures


def _library_name(runtime: Runtime, reader: Value) -> str | None:
    """The library predicate that the reader is, unless the program has its own of that name."""
    database, library = runtime.database, shaped(reader, "$library", 1)
    goal = as_goal(library.args[0] if library else reader)
    if goal is None or library is not None:
        return None if goal is None else goal.name
    is_own = database.defines(runtime.store.functor_named(goal.name, 2))
    return None if is_own or (goal.name, 2) in database.settings.predicates else goal.name


def _number(runtime: Runtime, item: i64) -> int | float | None:
    """The item as a number that has a place in the order, if it is one."""
    constant = runtime.store.constant(item) if is_atomic(item) else None
    return constant if isinstance(constant, (int, float)) and constant == constant else None


@final
class _Window:
    """The totals that later goals can tell apart: none below `low` passes, and all above `top` are
    alike. A total is a count, or a sum of integers from 0 up, so it only grows.
    """

    def __init__(self, bag: Bag, measures: int, low: float, top: float) -> None:
        self._is_count: Final = measures == COUNT
        self._left: i64 = 0
        is_total = self._is_count or (
            measures == SUM | NUMERIC and all(map(_is_natural, bag.items))
        )
        self._low: Final = low if is_total else -math.inf
        self._top: Final = top if is_total else math.inf
        for item in bag.items if is_total else Cells():
            self._left += self._share(item)

    def _share(self, item: i64) -> i64:
        return i64(1) if self._is_count else payload(item)

    def _total(self, result: _Result) -> i64:
        return i64(result[0]) if self._is_count else payload(result[1])

    def take(self, item: i64) -> None:
        self._left -= self._share(item)

    def is_hopeless(self, result: _Result) -> bool:
        return float(self._total(result) + self._left) < self._low

    def is_saturated(self, result: _Result) -> bool:
        return float(self._total(result)) > self._top


def _is_natural(item: i64) -> bool:
    return tag_of(item) == INT and 0 <= payload(item) < _LARGEST_ADDEND


def summarize(
    runtime: Runtime, bag: Bag, measures: int, low: float, top: float
) -> list[tuple[int, int]]:
    """A frozen list for each result, with the literal of the worlds that have this result.

    Totals below `low` may be left out, and one total may stand for all those above `top`.
    """
    proof, store, window = runtime.proof, runtime.store, _Window(bag, measures, low, top)
    states: dict[_Result, tuple[int, int]] = {(0, store.atomic(0), NOTHING, NOTHING): (NIL, TRUE)}
    from_the_front = measures & FROM_THE_FRONT != 0
    for step in range(bag.count()):
        index = step if from_the_front else bag.count() - 1 - step
        item, present = bag.items[index], bag.presence(index)
        # Variables in a shared list would be shared between its items.
        element = item if is_frozen_ground(item) or measures & BY_KEY else NIL
        following: dict[_Result, tuple[int, int]] = {}
        saturated = next((result for result in states if window.is_saturated(result)), None)
        window.take(item)
        runtime.work(_STEPS_PER_STATE * len(states))
        for result, (items, literal) in states.items():
            larger = _with_item(runtime, result, item, measures)
            is_needless = larger == result or present == TRUE
            if window.is_hopeless(larger):
                continue
            if window.is_saturated(larger):
                larger = saturated = saturated or larger
            if larger not in following:
                is_full = window.is_saturated(result)
                longer = items if is_full else int(store.pair(CONS, element, items))
                following[larger] = (longer, proof.new_atom())
            proof.derive_from(following[larger][1], literal, TRUE if is_needless else present)
            if not is_needless and not window.is_hopeless(result):
                if result not in following:
                    following[result] = (items, proof.new_atom())
                proof.derive_from(following[result][1], literal, negate(present))
        states = following
    if from_the_front:
        return [(_reversed(store, items), literal) for items, literal in states.values()]
    return list(states.values())


def _reversed(store: Store, items: i64) -> i64:
    result = NIL
    while items != NIL:
        result, items = store.pair(CONS, store.arg(items, 0), result), store.arg(items, 1)
    return result


def _with_item(runtime: Runtime, result: _Result, item: i64, measures: int) -> _Result:
    count, total, greatest, least = result
    if measures & SUM:
        total = runtime.calculator.sum(total, item)
    if measures & MAXIMUM and (count == 0 or _compare(runtime, item, greatest, measures) >= 0):
        greatest = item
    if measures & MINIMUM and (count == 0 or _compare(runtime, item, least, measures) <= 0):
        least = item
    return (count + 1 if measures & COUNT else 1, total, greatest, least)


def _compare(runtime: Runtime, left: i64, right: i64, measures: int) -> i64:
    if measures & BY_KEY and is_compound(left):
        left, right = runtime.store.arg(left, 0), runtime.store.arg(right, 0)
    return runtime.order.compare(left, right)
