"""Samples and estimates of measured atoms, from those of the pieces of their values."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from plp.results.answers import AnswerList
from plp.results.distribution import Portion
from plp.syntax.writer import write
from plp.tasks.approximate.result import Sample, Tally
from plp.tasks.approximate.sampling.request import block_random
from plp.tasks.values import Mixtures, atom_and_piece, portion_of
from plp.terms import Term, Value

_SAMPLES_A_BLOCK = 256


class ValuedSampler:
    """The `inner` sampler has the answers of the `listing`, and among them those of pieces."""

    def __init__(self, inner: Any, whole: AnswerList, listing: AnswerList, seed: int) -> None:
        self._inner, self._listing, self._seed = inner, listing, seed
        found = [atom_and_piece(whole.names.answer_value(at)) for at in range(whole.size)]
        self._own = [at for at, each in enumerate(found) if not each]
        self._pieces = {at: each for at, each in enumerate(found) if each}
        self.count = inner.count

    def tally(self) -> Tally:
        tally: Tally = self._inner.tally()
        if not tally.size:
            return tally
        values = tally.values or Mixtures(self._listing.operators)
        for at, (atom, piece) in self._pieces.items():
            if at not in getattr(self._inner, "drawn", ()):
                values.of(atom).add(piece, tally.hits[at])
        return tally.at(self._own)._replace(listing=self._listing, values=values)

    def samples(self) -> Iterator[Sample]:
        listing, drawn = self._listing, self._inner.samples()
        places = {listing.names.answer_text(at): at for at in range(listing.size)}
        place_of = {at: places[write(it[0], listing.operators)] for at, it in self._pieces.items()}
        random = np.random.default_rng(block_random(self._seed, -1).getrandbits(128))
        while block := list(islice(drawn, _SAMPLES_A_BLOCK)):
            held = [[at for at in self._pieces if sample.listed[at]] for sample in block]
            numbers = _numbers([[self._pieces[at][1] for at in each] for each in held], random)
            for sample, pieces, drawn_in_it in zip(block, held, numbers, strict=True):
                values = [sample.listed[at] for at in self._own]
                for at in pieces:
                    values[place_of[at]] = _value(self._pieces[at][1], drawn_in_it)
                yield sample.with_answers(listing, values)


def _numbers(samples: list[list[Value]], random: np.random.Generator) -> list[dict[Value, Any]]:
    """For each sample, a number for each draw, from the interval that all its pieces share."""
    wanted: defaultdict[tuple[Value, Portion], list[int]] = defaultdict(list)
    for row, pieces in enumerate(samples):
        shared: dict[Value, Portion] = {}
        for piece in pieces:
            if isinstance(piece, Term) and (portion := portion_of(piece)):
                other = shared.get(piece.args[0], portion)
                ends = max(portion.low, other.low), min(portion.high, other.high)
                shared[piece.args[0]] = Portion(*portion[:2], *ends, 1.0, 0.0)
        for each in shared.items():
            wanted[each].append(row)
    numbers: list[dict[Value, Any]] = [{} for _ in samples]
    for (draw, portion), rows in wanted.items():
        for row, number in zip(rows, portion.draws(len(rows), random).tolist(), strict=True):
            numbers[row][draw] = int(number) if portion.is_whole else number
    return numbers


def _value(piece: Value, numbers: dict[Value, Any]) -> Value:
    if not isinstance(piece, Term) or (portion := portion_of(piece)) is None:
        return piece
    number: float = numbers[piece.args[0]]
    return number if portion[-2:] == (1, 0) else portion.slope * number + portion.offset
