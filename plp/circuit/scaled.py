"""Floats with an exponent of their own, so that no probability underflows."""

import math
from typing import Final, final

# The exponent counts in these units, and the mantissa stays between LOW and HIGH. So one step
# renormalises a product, and a sum can ignore whatever lies two steps below it.
UNIT: Final = 1.157920892373162e77  # 2 ** 256
HIGH: Final = 3.402823669209385e38  # 2 ** 128
LOW: Final = 2.938735877055719e-39  # 2 ** -128
UNIT_BITS: Final = 256
LARGEST_LOG: Final = 709.78  # That of a float.


def aligned(mantissa: float, gap: float) -> float:
    """Rescale a mantissa to be added to one whose exponent is higher by `gap`."""
    return mantissa if gap == 0.0 else mantissa / UNIT if gap == 1.0 else 0.0


@final
class Scaled:
    """The number `mantissa * UNIT ** exponent`, which is never negative."""

    def __init__(self, mantissa: float = 0.0, exponent: float = 0.0) -> None:
        while 0.0 < mantissa < LOW:
            mantissa *= UNIT
            exponent -= 1.0
        while mantissa > HIGH:
            mantissa /= UNIT
            exponent += 1.0
        self.mantissa = mantissa
        self.exponent: Final = exponent if mantissa else 0.0

    def plus(self, other: "Scaled") -> "Scaled":
        if self.is_zero() or other.is_zero():
            return other if self.is_zero() else self
        top = self.exponent if self.exponent > other.exponent else other.exponent
        ours = aligned(self.mantissa, top - self.exponent)
        return Scaled(ours + aligned(other.mantissa, top - other.exponent), top)

    def times(self, other: "Scaled") -> "Scaled":
        return Scaled(self.mantissa * other.mantissa, self.exponent + other.exponent)

    def over(self, other: "Scaled") -> "Scaled":
        return Scaled(self.mantissa / other.mantissa, self.exponent - other.exponent)

    def at_most_one(self) -> "Scaled":
        """Clamp a probability that rounding has pushed above 1."""
        return Scaled(1.0) if self.exponent == 0.0 and self.mantissa > 1.0 else self

    def is_below(self, other: "Scaled") -> bool:
        if self.is_zero() or other.is_zero() or self.exponent == other.exponent:
            return self.mantissa < other.mantissa
        return self.exponent < other.exponent

    def is_zero(self) -> bool:
        return self.mantissa == 0.0

    def __float__(self) -> float:
        if self.exponent == 0.0:
            return self.mantissa
        if self.exponent < -5.0 or self.log() > LARGEST_LOG:
            return 0.0 if self.exponent < 0.0 else math.inf
        return math.ldexp(self.mantissa, int(self.exponent) * UNIT_BITS)

    def log(self) -> float:
        if self.is_zero():
            return -math.inf
        return math.log(self.mantissa) + self.exponent * math.log(UNIT)

    def text(self, digits: int = 8) -> str:
        """Format the number as `%g` would, even beyond the range of a float."""
        if abs(self.exponent) <= 3.0:
            return format(self.__float__(), f".{digits}g")
        import decimal

        exact = decimal.Context(digits + 20, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX)
        scale = exact.power(decimal.Decimal(2), int(self.exponent) * UNIT_BITS)
        exact.prec = digits
        return format(exact.multiply(decimal.Decimal(self.mantissa), scale).normalize(exact), "e")

    def __reduce__(self) -> tuple[object, ...]:
        return Scaled, (self.mantissa, self.exponent)  # Compiled, final fields cannot be set later.

    def __repr__(self) -> str:
        return f"Scaled({self.text(17)})"
