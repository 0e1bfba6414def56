"""Models of a circuit as worlds: the best, all of them, or some drawn at random."""

from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from itertools import count
from typing import overload

import numpy as np

from plp.arrays import Ints, Random, vec
from plp.circuit.models import Walk, weight_of
from plp.circuit.numpy_views import array_of
from plp.circuit.sampler import sampler_of
from plp.circuit.smooth import SmoothCircuit
from plp.limits import Budget
from plp.lineage.worlds import LANES
from plp.results.circuit.inputs import Floats, Inputs, Mask, Names
from plp.results.circuit.ratios import no_world
from plp.results.explanation import Explanation
from plp.results.keys import TermMap
from plp.syntax.operators import Operators


class Samples(Sequence[TermMap[bool]]):
    """A sequence of worlds, each a mapping to True and False. `array` has a row for each."""

    def __init__(self, array: Mask, names: Names) -> None:
        self.array = array
        self._names = names

    @property
    def columns(self) -> list[str]:
        """The name of each column of `array`."""
        return self._names.texts()

    def __len__(self) -> int:
        return len(self.array)

    @overload
    def __getitem__(self, index: int) -> TermMap[bool]: ...
    @overload
    def __getitem__(self, index: slice) -> "Samples": ...
    def __getitem__(self, index: int | slice) -> "TermMap[bool] | Samples":
        if isinstance(index, slice):
            return Samples(self.array[index], self._names)
        return self._names.holding(self.array[index])

    def __repr__(self) -> str:
        return f"<{len(self):,} samples of {len(self._names):,} atoms>"

    def __reduce__(self) -> tuple[object, ...]:
        return _restore, (self.array, self.columns, self._names.operators)


def _restore(array: Mask, columns: list[str], operators: Operators) -> Samples:
    return Samples(array, Names.of_texts(range(len(columns)), columns, operators))


def explained(model: Ints, inputs: Inputs, weights: vec[float]) -> Explanation:
    holds, facts = _truths(model, inputs), inputs.facts
    atoms = inputs.atoms.holding(holds[inputs.atoms.inputs])
    return Explanation(weight_of(model, weights), atoms, lambda: facts.holding(holds[facts.inputs]))


def ranked(
    smooth: SmoothCircuit, inputs: Inputs, weights: Floats, budget: Budget
) -> Iterator[Explanation]:
    """Yield every model, the heaviest first (Lawler, 1972). Each costs one walk."""
    native = vec[float](weights)
    walk = Walk(smooth, native, budget)
    # For each model so far: its best turn's loss, its number, its plan and the turns left to it.
    frontier: list[tuple[float, int, dict[int, int], list[tuple[float, int]]]] = []
    plan, step, loss = dict[int, int](), 0, 0.0
    for number in count() if walk.has_model() else ():
        walk.follow(plan)
        if turns := walk.turns_from(step, loss):
            heappush(frontier, (turns[-1][0], number, plan, turns))
        yield explained(walk.inputs, inputs, native)
        if not frontier:
            return
        _, parent, plan, turns = heappop(frontier)
        loss, step = turns.pop()
        if turns:
            heappush(frontier, (turns[-1][0], parent, plan, turns))
        plan = {**plan, step: plan.get(step, 0) + 1}


def enumerated(
    smooth: SmoothCircuit, inputs: Inputs, allowed: Mask, budget: Budget
) -> Iterator[TermMap[bool]]:
    walk, names = Walk(smooth, vec[float](allowed.astype(np.float64)), budget), inputs.names
    plan, has_more = dict[int, int](), walk.has_model()
    while has_more:
        walk.follow(plan)
        has_more = walk.advance(plan)
        yield names.holding(_truths(walk.inputs, inputs)[names.inputs])


def drawn(
    smooth: SmoothCircuit, inputs: Inputs, weights: Floats, n: int, seed: int, budget: Budget
) -> Samples:
    sampler, names = sampler_of(smooth, vec[float](weights), budget), inputs.names
    if sampler is None:
        raise no_world()
    budget.reserve(min(n * len(names), 1 << 62))
    array, random = np.empty((n, len(names)), np.bool_), Random(seed)
    for start in range(0, n, LANES):
        sampler.draw(random, budget)
        words = np.asarray(sampler.words)[names.inputs]
        array[start : start + LANES] = words >> np.arange(min(LANES, n - start))[:, None] & 1
    return Samples(array, names)


def _truths(model: Ints, inputs: Inputs) -> Mask:
    holds = np.zeros(len(inputs.weights), np.bool_)
    holds[array_of(model)] = True
    return holds
