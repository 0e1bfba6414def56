"""What a semiring is.

The value of a goal is the sum, over the worlds where it holds, of the product of the weights of
their choices' outcomes: algebraic model counting (Kimmig, Van den Broeck and De Raedt, 2017).
"""

from fractions import Fraction
from typing import Any, Generic, TypeVar

from plp.errors import PlpError
from plp.inference.semirings.labels import Choice

T = TypeVar("T")


class Semiring(Generic[T]):
    """The base class for arithmetic of your own, which `Model.evaluate` runs.

    A subclass gives `zero`, `one`, `add` and `mul`. Both operations must be commutative, and must
    not change their arguments.

    To condition on the evidence, it sets `divides = True` and gives `divide`. It may set
    `cancels = True` if `divide` undoes `mul` by anything but zero.
    """

    zero: T
    one: T
    # Whether `divide` conditions on the evidence. Otherwise a value is joint with it.
    divides = False
    # Whether `divide` undoes `mul` by anything but zero, which spares the circuit its smoothing.
    cancels = False

    def add(self, a: T, b: T, /) -> T:
        """Return the value of either of two alternatives that exclude each other."""
        raise PlpError(f"the semiring {type(self).__name__} has no method add")

    def mul(self, a: T, b: T, /) -> T:
        """Return the value of two independent parts together."""
        raise PlpError(f"the semiring {type(self).__name__} has no method mul")

    def divide(self, a: T, b: T, /) -> T:
        """Return the value `a` of an answer with the evidence, divided by the evidence's `b`."""
        raise PlpError(f"the semiring {type(self).__name__} has no method divide")

    def value(self, label: Any) -> T:
        """Return the weight of a head with this label."""
        weight: T = label
        return weight

    def remainder(self, heads: list[T]) -> T:
        """Return the weight of choosing none of the heads: for a fact, of its being false."""
        return self.one

    def weights(self, choice: Choice) -> list[T]:
        """Return the weights of a choice's heads, and then that of its remainder."""
        heads = list(map(self.value, choice.labels))
        return [*heads, self.remainder(heads)]

    def is_zero(self, value: T) -> bool:
        return _equal(value, self.zero)

    def is_one(self, value: T) -> bool:
        return _equal(value, self.one)

    def refined(self, values: list[T]) -> "Semiring[T] | None":
        """Return a more precise semiring to start again in, if these values need one."""
        return None

    def result(self, value: T, /) -> Any:
        """Convert a final value to what the caller gets."""
        return value

    def text(self, value: T, /) -> str:
        """Return a final value as the command prints it."""
        result = self.result(value)
        return format(result, ".8g") if isinstance(result, float) else str(result)


class Probabilities(Semiring[T]):
    """A semiring whose labels are probabilities. `of` converts one to a value."""

    def of(self, probability: Fraction, /) -> T:
        raise NotImplementedError

    def weights(self, choice: Choice) -> list[T]:
        return list(map(self.of, choice.probabilities()))


class Measure(Probabilities[T]):
    """A semiring that divides, and in which each choice's weights add up to one. So its circuit
    needs no smoothing, and one backward pass answers all queries.
    """

    divides = True


def _equal(a: Any, b: Any) -> bool:
    same: Any = a is b or a == b
    return bool(same.all() if hasattr(same, "all") else same)  # Arrays compare entry by entry.
