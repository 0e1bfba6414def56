"""Builtins that make choices, ask for probabilities, or look into a sample."""

from collections.abc import Iterator
from math import fsum

from mypy_extensions import i64

from plp.errors import ProgramError
from plp.grounding.builtins.registry import UNCERTAIN, builtin
from plp.grounding.clauses.declarations import declared_markov_network
from plp.grounding.runtime.runtime import Runtime
from plp.grounding.storage.cells import is_frozen_ground
from plp.grounding.storage.store import CONS, NIL
from plp.syntax.writer import shown


@builtin("$pick/4", UNCERTAIN)
def pick(runtime: Runtime, identity: i64, weights: i64, values: i64, place: i64) -> Iterator[bool]:
    """Choose a place in a list, counting from 0. The identity is `name(Id, ...)`."""
    heap, store = runtime.heap, runtime.store
    key, frozen_values = heap.freeze(identity), heap.freeze(values)
    if not is_frozen_ground(key) or not is_frozen_ground(frozen_values):
        raise ProgramError(
            f"the choice {shown(runtime.value(identity))} is not ground",
            hint="bind its identifier, its weights and its values before the call",
        )
    masses, options = runtime.items(weights), runtime.items(frozen_values)
    as_float = store.functor_named("float", 1)
    numbers = [runtime.calculator.number(heap.compound(as_float, [mass]), 0) for mass in masses]
    if not options:
        return
    total = fsum(numbers) if all(0 <= number < 1e300 for number in numbers) else 0.0
    if masses.size != options.size or total == 0.0:
        raise ProgramError(
            f"{shown(runtime.value(weights))} are not weights for {options.size} values",
            hint="give each value a weight of at least 0, and not all of them 0",
        )
    selected = store.functor_named("selected", 2)
    terms = [int(store.pair(selected, store.arg(key, 0), option)) for option in options]
    shares = [number / total for number in numbers]
    first = runtime.chooser.among(key, shares, terms, runtime.site.position)
    for index in range(options.size):
        literal = runtime.chooser.literal(first + index)
        yield runtime.proof.admits(literal) and runtime.give(place, index)


@builtin("subquery/2 subquery/3")
def subquery(runtime: Runtime, goal: i64, probability: i64, given: int = NIL) -> Iterator[bool]:
    heap = runtime.heap
    runtime.items(given)
    if markov := declared_markov_network(runtime.database):
        factors = runtime.database.encode(markov.args[0])
        given = heap.compound(CONS, [factors, given])
    for instance, found in runtime.subquery(heap.freeze(goal), heap.freeze(given)):
        yield heap.unify(goal, heap.thaw(instance)) and runtime.give(probability, found)


@builtin("$previous/1")
def previous_sample(runtime: Runtime, atoms: i64) -> bool:
    earlier = runtime.chooser.sampler.previous() if runtime.chooser.sampler else None
    return earlier is not None and runtime.give(atoms, earlier)
