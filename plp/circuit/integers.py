"""Exact integers as the values of a pass."""

from typing import final

from plp.arrays import Ints
from plp.circuit.rings import values_of
from plp.circuit.smooth import SmoothCircuit
from plp.limits import Budget


@final
class Integers:
    def __init__(self) -> None:
        self.zero = 0
        self.one = 1

    def add(self, a: int, b: int) -> int:
        return a + b

    def mul(self, a: int, b: int) -> int:
        return a * b


def integer_total(smooth: SmoothCircuit, weights: list[int], budget: Budget) -> int:
    """The sum over the models of the product of their inputs' weights."""
    total: int = values_of(smooth.circuit, Integers(), weights, Ints(1, smooth.root), budget)[0]
    return total
