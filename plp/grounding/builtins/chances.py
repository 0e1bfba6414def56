"""Builtins that make choices, ask for probabilities, or look into a sample."""

from collections.abc import Iterator
from math import fsum

from mypy_extensions import i64

from plp.errors import ProgramError
from plp.grounding.builtins.registry import UNCERTAIN, builtin
from plp.grounding.runtime.context import Context
from plp.grounding.storage.cells import is_frozen_ground
from plp.grounding.storage.faults import shown
from plp.grounding.storage.store import NIL


@builtin("$pick/4", UNCERTAIN)
def pick(context: Context, identity: i64, weights: i64, values: i64, place: i64) -> Iterator[bool]:
    """Choose a place in a list, counting from 0. The identity is `name(Id, ...)`."""
    heap, store = context.heap, context.store
    key, frozen_values = heap.freeze(identity), heap.freeze(values)
    if not is_frozen_ground(key) or not is_frozen_ground(frozen_values):
        raise ProgramError(
            f"the choice {shown(context.value(identity))} is not ground",
            hint="bind its identifier, its weights and its values before the call",
        )
    masses, options = context.items(weights), context.items(frozen_values)
    numbers = [
        context.calculator.number(heap.compound(store.functor_named("float", 1), [masses[at]]), 0)
        for at in range(masses.size)
    ]
    if options.size == 0:
        return
    total = fsum(numbers) if all(0 <= number < 1e300 for number in numbers) else 0.0
    if masses.size != options.size or total == 0.0:
        raise ProgramError(
            f"{shown(context.value(weights))} are not weights for {options.size} values",
            hint="give each value a weight of at least 0, and not all of them 0",
        )
    selected = store.functor_named("selected", 2)
    terms = [
        int(store.pair(selected, store.arg(key, 0), options[at])) for at in range(options.size)
    ]
    first = context.chooser.among(
        key, [number / total for number in numbers], terms, context.site.position
    )
    for index in range(options.size):
        literal = context.chooser.literal(first + index)
        yield context.proof.admits(literal) and context.give(place, index)


@builtin("subquery/2 subquery/3")
def subquery(context: Context, goal: i64, probability: i64, given: int = NIL) -> Iterator[bool]:
    heap = context.heap
    context.items(given)
    for instance, found in context.subquery(heap.freeze(goal), heap.freeze(given)):
        yield heap.unify(goal, heap.thaw(instance)) and context.give(probability, found)


@builtin("$value/2")
def drawn_value(context: Context, atom: i64, value: i64) -> bool:
    dice = context.chooser.dice
    drawn = dice.value_of(context.heap.freeze(atom)) if dice else None
    if drawn is None:
        raise ProgramError(
            f"{shown(context.value(atom))} has no value",
            hint="only the head of a distribution has one, as in normal(0,1)::x",
        )
    return context.give(value, drawn)


@builtin("$previous/1")
def previous_sample(context: Context, atoms: i64) -> bool:
    earlier = context.chooser.dice.previous() if context.chooser.dice else None
    return earlier is not None and context.give(atoms, earlier)
