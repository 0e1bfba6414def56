"""Values modulo a prime, at which two polynomials almost surely differ unless they are the same."""

from typing import Final, final

from mypy_extensions import i64

from plp.arrays import Ints
from plp.circuit.circuit import ONE
from plp.circuit.values import Values

PRIME: Final = (1 << 31) - 1


@final
class ModularValues(Values):
    def __init__(self, count: i64) -> None:
        self.items: Final = Ints(count)
        self.items[ONE] = 1

    def multiply_add(self, target: i64, left: i64, right: i64) -> None:
        items = self.items
        items[target] = (items[target] + items[left] * items[right]) % PRIME
