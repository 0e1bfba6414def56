"""Estimates that draw the hidden numbers only. One circuit sums over all that is discrete."""

import numpy as np

from plp.errors import InexactError
from plp.grounding.question import Grounding
from plp.inference.context import Context
from plp.inference.varying import VaryingCircuit
from plp.measures.quantities import Undefined
from plp.results.answers import AnswerList
from plp.tasks.approximate.result import Tally
from plp.tasks.approximate.sampling.request import SamplingRequest, block_random
from plp.tasks.approximate.sampling.weights import WeightedSums
from plp.tasks.values import atom_and_piece
from plp.terms import Value

_NUMBERS_A_BLOCK = 1 << 21
_FEWEST_ROWS, _MOST_ROWS = 16, 1 << 14


class BatchedSampler:
    """It raises `InexactError` for a quantity that is undefined, perhaps where it has no use."""

    def __init__(
        self, grounding: Grounding, listing: AnswerList, request: SamplingRequest, context: Context
    ) -> None:
        # The answers whose pieces are quantities, with their atoms.
        self.drawn, amounts = dict[int, Value](), []
        for at in range(listing.size):
            found = atom_and_piece(grounding.answer_value(at))
            if found and (quantity := grounding.valuation.quantity_of(found[1])):
                self.drawn[at] = found[0]
                amounts.append(quantity)
        self._circuit = VaryingCircuit(grounding, amounts, context)
        self._listing, self._request = listing, request
        self._sums = WeightedSums(listing.operators)
        self.budget = context.budget

    def count(self) -> None:
        stage, (size, seed, *_) = self.budget.watch.begin("sampling"), self._request
        rows = max(_FEWEST_ROWS, min(_MOST_ROWS, _NUMBERS_A_BLOCK // self._circuit.width))
        for block, first in enumerate(range(0, size, rows)):
            random = np.random.default_rng(block_random(seed, block).getrandbits(128))
            try:
                found = self._circuit.run(
                    np.empty((min(rows, size - first), 0)), random, self.budget
                )
            except Undefined:
                raise InexactError("some number is undefined in some draws") from None
            weights = self._sums.add(*found[:2], np.arange(self._listing.size))
            for (at, atom), values in zip(self.drawn.items(), found.amounts.T, strict=True):
                self._sums.values.of(atom).add_points(values, weights * found.probabilities[:, at])
            stage.count("samples", len(weights))

    def tally(self) -> Tally:
        return self._sums.tally(self._listing)
