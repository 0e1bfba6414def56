"""An answer's probability, its bounds or its estimate, as text and as the cells of a table."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, Protocol

from plp.circuit.scaled import Scaled

_DIGITS = 8
_WIDEST_ALIGNED = 60


class Figure(NamedTuple):
    """What is known of one answer's probability."""

    status: Literal["exact", "bounds", "estimate", "unfinished"]
    probability: Scaled | None = None
    low: Scaled | None = None
    high: Scaled | None = None

    @property
    def least(self) -> Scaled:
        """What it is ranked by."""
        return self.probability or self.low or Scaled()

    def text(self, digits: int = _DIGITS) -> str:
        if self.low is None or self.high is None:
            return self.probability.text(digits) if self.probability else self.status
        if self.probability is None:
            return _interval_text(self.low, self.high, digits)
        ends = (end.text(min(digits, 6)) for end in (self.low, self.high))
        return f"{self.probability.text(digits)}\t[{', '.join(ends)}]"

    def numbers(self) -> dict[str, Scaled]:
        named = {"probability": self.probability, "low": self.low, "high": self.high}
        return {name: number for name, number in named.items() if number is not None}

    def cell(self, column: str, tiny_as_text: bool = False) -> str | float | None:
        """A float is 0.0 below 1e-308 or so, but an upper bound must stay one."""
        number: Scaled | str | None = getattr(self, column)
        if not isinstance(number, Scaled):
            return number
        if tiny_as_text:
            return float(number) or number.text(17)
        return float(number) or (
            math.ulp(0.0) if column == "high" and not number.is_zero() else 0.0
        )


class Figures(Protocol):
    def text_at(self, position: int) -> str: ...

    def figure_at(self, position: int) -> Figure: ...


def aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """Lines of text, with the cells of each column one below the other."""
    widths = [min(max(map(len, column)), _WIDEST_ALIGNED) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = [cell.ljust(width) for cell, width in zip(row, widths, strict=True) if width]
        yield "  ".join(cells).rstrip() + "\n"


def _interval_text(low: Scaled, high: Scaled, digits: int) -> str:
    """Bounds that have not met are rounded outwards."""
    if low.text(14) == high.text(14):
        return f"[{low.text(digits)}, {low.text(digits)}]"
    return f"[{_rounded(low, 'ROUND_FLOOR', digits)}, {_rounded(high, 'ROUND_CEILING', digits)}]"


def _rounded(number: Scaled, rounding: str, digits: int) -> str:
    from decimal import MAX_EMAX, MIN_EMIN, Context

    context = Context(digits, rounding, MIN_EMIN, MAX_EMAX)
    rounded = context.normalize(context.create_decimal(number.text(14)))
    return format(rounded, "g") if 0 < rounded < 1e-300 else format(float(rounded), f".{digits}g")
