"""Arrays of floats that each have an exponent of their own: `Scaled`, in NumPy."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plp.circuit.scaled import UNIT_BITS

Array = NDArray[Any]

_BELOW_ALL = -(1 << 60)


class WideArray(NamedTuple):
    """The numbers `mantissas * 2 ** exponents`. A mantissa is 0, or from 0.5 up to 1."""

    mantissas: Array
    exponents: Array

    @staticmethod
    def of(floats: Array, exponents: Array | int = 0) -> WideArray:
        mantissas, own = np.frexp(floats)
        return WideArray(mantissas, own.astype(np.int64) + exponents)

    @staticmethod
    def of_scaled(parts: Array) -> WideArray:
        """From the mantissa and the exponent of each `Scaled`, in turn."""
        return WideArray.of(parts[::2], parts[1::2].astype(np.int64) * UNIT_BITS)

    def as_scaled(self) -> Array:
        units, bits = np.divmod(self.exponents, UNIT_BITS)
        return np.stack([np.ldexp(self.mantissas, bits), units], axis=-1).ravel()

    def relative_to_greatest(self, starts: Sequence[int]) -> tuple[Array, WideArray]:
        """Cut into runs: the greatest exponent of each, and the numbers with that taken out."""
        tops = np.maximum.reduceat(np.where(self.mantissas > 0, self.exponents, _BELOW_ALL), starts)
        tops[tops == _BELOW_ALL] = 0
        lowered = self.exponents - tops.repeat(np.diff([*starts, len(self.mantissas)]))
        return tops, WideArray(self.mantissas, np.where(self.mantissas > 0, lowered, 0))

    def shares(self, starts: Sequence[int]) -> tuple[WideArray, WideArray]:
        """Cut into runs: the sum of each, and the numbers divided by that, unless it is 0."""
        tops, relative = self.relative_to_greatest(starts)
        totals = np.add.reduceat(np.ldexp(*relative), starts)
        divisors = np.where(totals > 0, totals, 1).repeat(np.diff([*starts, len(self.mantissas)]))
        return WideArray.of(totals, tops), WideArray.of(
            self.mantissas / divisors, relative.exponents
        )
