"""Log-weights as functions of coefficients and data.

Those that differ only in their data have one expression, which is computed for all of them at once.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from plp.measures.quantities import INPUT, Amount, Quantity, function_of

COEFFICIENT, DATUM = "coefficient", "datum"
_AFFINE_IN_ALL = ("+", "-", "float")


class ExpressionNode(NamedTuple):
    """The subject of a leaf is the number of its coefficient or datum."""

    operation: str
    subject: Any
    parts: tuple[int, ...] = ()


class Expression:
    """Its nodes come after their parts. `coefficients` has those that each node depends on."""

    def __init__(self, nodes: tuple[ExpressionNode, ...]) -> None:
        self.nodes, self.root = nodes, nodes[-1]
        self.coefficients: list[frozenset[int]] = []
        self.is_affine: list[bool] = []
        for operation, subject, parts in nodes:
            own = frozenset([subject] if operation == COEFFICIENT else [])
            self.coefficients.append(own.union(*(self.coefficients[part] for part in parts)))
            varying = [part for part in parts if self.coefficients[part]]
            is_scaling = len(varying) == 1 and (
                operation == "*" or (operation == "/" and varying[0] == parts[0])
            )
            keeps = not varying or is_scaling or operation in _AFFINE_IN_ALL
            self.is_affine.append(keeps and all(self.is_affine[part] for part in varying))
        self._functions = [
            function_of(*it[:2], len(it.parts)) if it.parts else None for it in nodes
        ]

    def values(self, numbers: Any, data: Sequence[Any], end: int | None = None) -> list[Any]:
        """Those of the nodes up to an end. They are NaN where undefined."""
        values: list[Any] = []
        for (operation, subject, parts), function in zip(self.nodes[:end], self._functions):  # noqa: B905
            if function:
                values.append(function(None, *[values[part] for part in parts]))
            else:
                values.append((numbers if operation == COEFFICIENT else data)[subject])
        return values


def taken_apart(
    amount: Amount, coefficient_of: Callable[[Quantity], int | None]
) -> tuple[tuple[ExpressionNode, ...], list[Amount]]:
    """The nodes of an amount, and what each datum stands for: a constant or an input."""
    nodes: list[ExpressionNode] = []
    data: list[Amount] = []
    places: dict[Quantity, int] = {}

    def add(part: Amount) -> int:
        """A leaf, or a quantity whose parts that are not leaves have been added."""
        if isinstance(part, Quantity) and part in places:
            return places[part]
        if isinstance(part, Quantity) and part.operation != INPUT:
            nodes.append(ExpressionNode(part.operation, part.subject, (*map(add, part.parts),)))
        elif isinstance(part, Quantity) and (number := coefficient_of(part)) is not None:
            nodes.append(ExpressionNode(COEFFICIENT, number))
        else:
            nodes.append(ExpressionNode(DATUM, len(data)))
            data.append(part)
        if isinstance(part, Quantity):
            places[part] = len(nodes) - 1
        return len(nodes) - 1

    pending = [amount]
    while pending:
        parts = pending[-1].parts if isinstance(pending[-1], Quantity) else ()
        if waiting := [
            it for it in parts if isinstance(it, Quantity) and it.parts and it not in places
        ]:
            pending += waiting
        else:
            add(pending.pop())
    return (*nodes,), data
