"""Comparisons of a draw with constants, exactly (Saad, Rinard and Mansinghka, 2021).

Each constant cuts the draw's line, and has an atom for either side. Once all the cuts are known,
the intervals between them become the heads of one choice, which give those atoms their rules.
"""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from plp.grounding.runtime.likelihoods import MeasuredChoices
from plp.grounding.runtime.runtime import Runtime
from plp.lineage.literals import FALSE, TRUE
from plp.measures.quantities import (
    COMPARISONS,
    LOG,
    LOG_MASS,
    TEST,
    Amount,
    Calculation,
    Quantities,
    Quantity,
    value_where,
)
from plp.terms import Term, Value, flatten


class DrawOrigin(NamedTuple):
    """The clause and the atom that a draw is for, with the distribution as that instance has it."""

    position: int
    atom: Value
    label: Term

    @property
    def key(self) -> tuple[object, ...]:
        return flatten([self.position, self.atom, self.label])


class _Sides(NamedTuple):
    up_to: int
    above: int


class Thresholds:
    def __init__(self, runtime: Runtime, quantities: Quantities, choices: MeasuredChoices) -> None:
        self._runtime, self._proof = runtime, runtime.proof
        self._quantities, self._choices = quantities, choices
        self.cuts: dict[Quantity, dict[float, _Sides]] = {}

    def compared(self, comparison: str, quantity: Quantity, bound: float) -> int:
        """The literal of a comparison whose left side is linear in a draw."""
        assert quantity.line is not None
        (draw, slope, offset), holds = quantity.line, COMPARISONS[comparison]
        cut = (bound - offset) / slope
        if not math.isfinite(cut):
            return TRUE if holds(0.0, bound if bound != bound else cut * slope) else FALSE
        if_less, if_greater = holds(-slope, 0), holds(slope, 0)
        if not draw.family.is_whole:
            low, high, if_equal = cut, cut, if_less
        else:  # Rounding decides what holds at the nearest whole number.
            low, high = float(round(cut) - 1), float(round(cut))
            if_equal = holds(value_where(quantity, high), bound)
        if if_less == if_greater:
            if if_equal == if_less:
                return TRUE if if_less else FALSE
            if if_equal:
                return self.within(draw, low, high)
            return self._either(self._sides(draw, low).up_to, self._sides(draw, high).above)
        sides = self._sides(draw, high if if_equal == if_less else low)
        return sides.up_to if if_less else sides.above

    def intervals(self, draw: Quantity) -> Iterator[tuple[float, float]]:
        return pairwise([-math.inf, *sorted(self.cuts.get(draw, ())), math.inf])

    def within(self, draw: Quantity, low: float, high: float) -> int:
        ends = self._sides(draw, low).above, self._sides(draw, high).up_to
        return FALSE if FALSE in ends else self._proof.both(*ends)

    def finish(self, origins: dict[Quantity, DrawOrigin], drawn: set[Quantity]) -> None:
        """Make the choices. That of a draw which is `drawn` follows its number."""
        logs = {
            draw: [self._log_weight(draw, *ends, draw in drawn) for ends in self.intervals(draw)]
            for draw in self.cuts
        }
        known = [draw for draw in logs if draw not in drawn and draw.depth == 0]
        masses = Calculation([log for draw in known for log in logs[draw]]).run(np.empty((1, 0)))
        numbers = iter(masses[0].tolist())
        logs.update({draw: [next(numbers) for _ in logs[draw]] for draw in known})
        for draw, cuts in self.cuts.items():
            (position, atom, label), ends = origins[draw], [*self.intervals(draw)]
            heads = [Term("within", atom, label, low, high) for low, high in ends]
            first = self._choices.add(
                Term("$cut", position, atom, label), logs[draw], heads, position
            )
            outcomes = [*map(self._runtime.chooser.literal, range(first, first + len(ends)))]
            sides = [cuts[high] for _, high in ends[:-1]]
            self._chain([each.up_to for each in sides], outcomes)
            self._chain([each.above for each in reversed(sides)], outcomes[::-1])
            self._runtime.budget.spend(100 * len(ends))

    def _chain(self, atoms: list[int], outcomes: list[int]) -> None:
        """Each atom holds where its outcome is picked, or the atom before it holds."""
        for atom, *causes in zip(atoms, outcomes, [FALSE, *atoms], strict=False):
            for cause in causes:
                if cause != FALSE:
                    self._proof.derive_from(atom, cause)

    def _log_weight(self, draw: Quantity, low: float, high: float, is_drawn: bool) -> Amount:
        of = self._quantities.of
        if not is_drawn:
            return of(LOG_MASS, low, high, *draw.parts, subject=draw.subject)
        return of(
            LOG, of("*", of(TEST, draw, low, subject=">"), of(TEST, draw, high, subject="=<"))
        )

    def _sides(self, draw: Quantity, cut: float) -> _Sides:
        least, most = draw.family.support(*draw.parts) if draw.depth == 0 else (-math.inf, math.inf)
        if cut <= least - draw.family.is_whole or cut >= most:
            return _Sides(TRUE, FALSE) if cut >= most else _Sides(FALSE, TRUE)
        cuts = self.cuts.setdefault(draw, {})
        if cut not in cuts:
            cuts[cut] = _Sides(self._proof.new_atom(), self._proof.new_atom())
        return cuts[cut]

    def _either(self, one: int, other: int) -> int:
        return one if other == FALSE else self._proof.disjunction(one, other)
