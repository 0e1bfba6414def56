"""The facts of one example: as a value that says what shape they have, and as clauses."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, TypeAlias

import torch
from torch import Tensor

from plp.errors import PlpError
from plp.syntax.goals import Asked, Goal
from plp.syntax.shapes import shaped
from plp.terms import Term, Value, Var, as_value, indicator
from plp.torch.networks import LOGITS, PROBABILITIES

_TABLE = "$facts"
_CERTAIN, _PROBABILITIES, _LOGITS, _POSITIONS = range(4)  # What a table's numbers are.


@dataclass(eq=False)
class Facts:
    """A fact `name(...)` for each row, which is a tuple of arguments or a single one.

    They are certain, unless `probabilities` or `logits` has a number for each row. With `values`,
    each row has a number for each value, and exactly one of the values is its last argument.
    Integers in the place of numbers are the positions of values that are certain.
    """

    name: str
    rows: Iterable[Any]
    probabilities: Tensor | Sequence[Any] | None = None
    _: KW_ONLY
    logits: Tensor | None = None
    values: Sequence[Any] | None = None

    def __post_init__(self) -> None:
        try:
            self.rows = self.rows.tolist() if hasattr(self.rows, "tolist") else [*self.rows]
            self.probabilities = None if self.probabilities is None else _tensor(self.probabilities)
            self.logits = None if self.logits is None else _tensor(self.logits)
        except (TypeError, ValueError, RuntimeError) as error:
            raise PlpError(
                f"the facts {self.name} need rows, and numbers for them: {error}"
            ) from None
        if self.logits is not None and not self.logits.is_floating_point():
            self.logits = self.logits.float()


def _tensor(numbers: Any) -> Tensor:
    """A list of tensors is stacked, which keeps their gradients."""
    if isinstance(numbers, (list, tuple)) and any(isinstance(x, (Tensor, list)) for x in numbers):
        return torch.stack([*map(_tensor, numbers)])
    return torch.as_tensor(numbers)


ExampleFacts: TypeAlias = Facts | Goal | Iterable[Facts | Goal]


def described(
    facts: ExampleFacts, read: Callable[[Goal], Asked]
) -> tuple[list[Value], dict[str, Tensor]]:
    """A value for each table or clause, and the tables' numbers by the names of inputs."""
    is_one = isinstance(facts, Facts | Goal) or not isinstance(facts, Iterable)
    items, tensors = list[Value](), dict[str, Tensor]()
    for each in [facts] if is_one else facts:  # type: ignore[union-attr]
        if isinstance(each, Goal):
            items.append(read(each).term)
            continue
        if not isinstance(each, Facts) or not isinstance(each.name, str):
            hint = 'write it as text, as a plp.Term, or as Facts("name", rows)'
            raise PlpError(f"{each!r:.40} is not a fact", hint=hint)
        listed = [*each.rows]
        values = [] if each.values is None else [*each.values]
        numbers = each.probabilities if each.logits is None else each.logits
        if each.logits is not None and each.probabilities is not None:
            raise PlpError(f"the facts {each.name} have both probabilities and logits")
        if numbers is None and values:
            raise PlpError(f"the facts {each.name} have values, but no probabilities for them")
        kind = _CERTAIN
        if numbers is not None:
            tensor = tensors[_input_name(len(items), each.name)] = torch.as_tensor(numbers)
            if tensor.shape[:1] != (len(listed),):
                message = f"the facts {each.name} have {len(listed)} rows"
                raise PlpError(f"{message}, but numbers of the shape {tuple(tensor.shape)}")
            kind = _PROBABILITIES if each.logits is None else _LOGITS
            kind = kind if tensor.is_floating_point() else _POSITIONS
        items.append(Term(_TABLE, Term(each.name, as_value(listed)), kind, as_value(values)))
    return items, tensors


def clauses_of(items: list[Value]) -> list[Value]:
    """The clauses for what is `described`. A table's numbers are neural labels without networks."""
    # An example may have no facts at all for a predicate.
    clauses: list[Value] = [Term(":-", Term("unknown", "fail"))]
    for at, item in enumerate(items):
        table: Any = shaped(item, _TABLE, 3)
        if table is None:
            clauses.append(item)
            continue
        named, kind, values = table.args
        output: list[Value] = [Var("Value")] if values else []
        for number, row in enumerate(named.args[0]):
            head = Term(named.name, *(row if isinstance(row, list) else [row]), *output)
            inputs: list[Value] = [Term(_input_name(at, named.name), number)]
            network = LOGITS if kind == _LOGITS else PROBABILITIES
            label = Term("nn", network, inputs, *([*output, values] if values else []))
            clauses.append(Term("::", label, head) if kind != _CERTAIN else head)
    return clauses


def table_names(items: list[Value]) -> list[str]:
    tables = filter(None, (shaped(item, _TABLE, 3) for item in items))
    return [indicator(table.args[0])[0] for table in tables]


def _input_name(position: int, name: str) -> str:
    return f"$facts{position} {name}"
