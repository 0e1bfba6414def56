"""What a caller passes for the networks to read, and the parts of it that a program names."""

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import default_collate

from plp.errors import PlpError, ProgramError
from plp.grounding.renaming import restored
from plp.syntax.shapes import as_goal, shaped
from plp.syntax.writer import shown
from plp.terms import String, Term, Value, unflatten

# Something for each row of a batch: a tensor, a list, or a dict of those.
Data: TypeAlias = Any
# A number, a flattened constant, or indices into each example of an input.
InputIndex: TypeAlias = tuple[Any, ...]

# In the place of an input's name.
NUMBER, CONSTANT = "$number", "$constant"
KEYWORDS = ("target", "facts", "given", "log")


def mapped(function: Callable[..., Data], *data: Data) -> Data:
    """Apply a function to tensors or lists, or to each entry of dicts of those."""
    if not isinstance(data[0], Mapping):
        return function(*data)
    return {key: mapped(function, *[each[key] for each in data]) for key in data[0]}


def leaves(data: Data) -> list[Data]:
    return (
        [x for each in data.values() for x in leaves(each)] if isinstance(data, Mapping) else [data]
    )


def joined(*parts: Data) -> Data:
    return torch.cat(parts) if isinstance(parts[0], Tensor) else [x for part in parts for x in part]


class CallInputs:
    """The inputs of one call by name, with their `sizes`, and the model's data sets."""

    def __init__(self, named: dict[str, Data], sources: Mapping[str, Any], like: Tensor) -> None:
        self.named, self.sources, self.device = named, sources, like.device
        self.sizes: dict[str, int] = {}
        for name, data in named.items():
            named[name] = data = mapped(_from_numpy, data)
            for leaf in leaves(data) or [None]:
                if isinstance(leaf, Tensor) and leaf.dim():
                    self.device = leaf.device
                elif not isinstance(leaf, (list, tuple)):
                    what = "a tensor whose first dimension is the batch, a list, or a dict of those"
                    raise PlpError(f"{name} must be {what}")
                if self.sizes.setdefault(name, len(leaf)) != len(leaf):
                    raise PlpError(f"the entries of {name} differ in their numbers of examples")


def _from_numpy(data: Data) -> Data:
    if not isinstance(data, np.ndarray):
        return data
    return torch.tensor(data) if data.dtype.kind in "biuf" else data.tolist()


class ExampleRows:
    """The examples of a batch that have one shape. `own` has data for just these rows.

    For each, `constants` has what the shape's placeholders stand for.
    """

    def __init__(
        self, inputs: CallInputs, examples: Sequence[int], constants: list[list[Value]]
    ) -> None:
        self.inputs, self.examples, self.constants = inputs, examples, constants
        self.own: dict[str, Data] = {}

    def some(self, rows: list[int]) -> "ExampleRows":
        examples, constants = self.examples, self.constants
        return ExampleRows(
            self.inputs, [examples[at] for at in rows], [constants[at] for at in rows]
        )

    def data(self, name: str) -> Data:
        if name not in self.own:
            self.own[name] = mapped(self._selected, self._named(name))
        return self.own[name]

    def item(self, term: Value, row: int) -> Any:
        """What a network gets for a constant: text, a row of a data set, or else the value."""
        term = restored(term, self.constants[row])
        if isinstance(term, String):
            return term.text
        if isinstance(term, list):
            return _Whole(term)
        if (place := place_of(term)) is None:
            raise unreadable(term)
        name, indices = place
        if name in self.inputs.sources:
            return _indexed(self.inputs.sources[name], indices, term)
        return _indexed(mapped(operator.itemgetter(row), self.data(name)), indices, term)

    def collated(self, items: list[Any], name: str) -> Data:
        if isinstance(items[0], _Whole):
            return [each.value for each in items]
        if isinstance(items[0], (list, tuple)):
            raise PlpError(f"{name} gives a network a list, and not one item", hint=_ONE_ITEM)
        try:
            data = default_collate(items)
        except (RuntimeError, TypeError, KeyError) as error:
            raise PlpError(f"the items of {name} do not make one batch: {error}") from None
        return mapped(lambda x: x.to(self.inputs.device) if isinstance(x, Tensor) else [*x], data)

    def _named(self, name: str) -> Data:
        if name in self.inputs.named:
            return self.inputs.named[name]
        hint = (
            f"{name}= has another meaning, so rename it"
            if name in KEYWORDS
            else f"pass it as {name}=..."
        )
        raise PlpError(f"the query needs a tensor called {name}", hint=hint)

    def _selected(self, data: Data) -> Data:
        if isinstance(data, Tensor):
            return data if len(self.examples) == len(data) else data[self.examples]
        items = [data[at] for at in self.examples]
        kinds = {(each.shape, each.dtype) if isinstance(each, Tensor) else None for each in items}
        return torch.stack(items) if len(kinds) == 1 and None not in kinds else items


_ONE_ITEM = "add an index, as in sentence(2), or tensor(train(3, 0)) for the first of a pair"


class _Whole:
    """A list of the program's, which is one input."""

    def __init__(self, value: Value) -> None:
        self.value = value


def place_of(term: Value) -> tuple[str, InputIndex] | None:
    """The name and the indices of `image`, `image(3)` or `tensor(image(3))`."""
    wrapped = shaped(term, "tensor", 1)
    named = (as_goal(wrapped.args[0]) if wrapped else None) or as_goal(term)
    if named and named.name and all(isinstance(arg, int) and arg >= 0 for arg in named.args):
        return named.name, named.args
    return None


def unreadable(term: Value) -> ProgramError:
    hint = (
        'it is a number, "text", a list, an input such as image, or a part of one such as image(3)'
    )
    return ProgramError(f"{shown(term)} cannot be the input of a network", hint=hint)


def _indexed(data: Any, indices: InputIndex, term: Value) -> Any:
    try:
        return reduce(_part, indices, data)
    except (LookupError, TypeError):
        raise PlpError(f"the query reads {shown(term)}, which is not there") from None


def _part(data: Any, index: int) -> Any:
    if isinstance(data, str):
        raise LookupError
    is_of_columns = isinstance(data, Mapping) and index not in data
    return mapped(lambda column: _part(column, index), data) if is_of_columns else data[index]


class Argument:
    """One argument of a call: some places in each example of an input, or some constants."""

    def __init__(self, name: str, places: tuple[InputIndex, ...]) -> None:
        self._name, self._places = name, places
        self._count = len(places)
        self._indices = (
            [] if name == CONSTANT else [list(each) for each in zip(*places, strict=True)]
        )
        self._last = [max(each) for each in self._indices]
        self._is_prefix = self._indices == [list(range(self._count))]

    def of(self, rows: ExampleRows) -> Data:
        """A row for each place in the first example, then in the second, and so on."""
        count = len(rows.examples)
        if self._name == NUMBER:
            return torch.tensor(self._indices[0], device=rows.inputs.device).repeat(count)
        if self._name == CONSTANT:
            terms = [unflatten(place) for place in self._places]
            items = [rows.item(term, row) for row in range(count) for term in terms]
            return rows.collated(items, shown(restored(terms[0], rows.constants[0])))
        return mapped(lambda data: self._parts(data, rows), rows.data(self._name))

    def _parts(self, data: Data, rows: ExampleRows) -> Data:
        name, last = self._name, self._last
        if not isinstance(data, Tensor):
            terms = [Term(name, *place) for place in self._places]
            return rows.collated(
                [_indexed(x, term.args, term) for x in data for term in terms], name
            )
        shape = data.shape
        if len(last) >= len(shape) or any(map(operator.ge, last, shape[1:])):
            message = f"{name} has the shape {tuple(shape)}, but the query reads"
            raise PlpError(f"{message} {name}[:, {', '.join(map(str, last))}]")
        if not last:
            return data if self._count == 1 else data.repeat_interleave(self._count, 0)
        if self._is_prefix:
            return (data if shape[1] == self._count else data[:, : self._count]).flatten(0, 1)
        parts: tuple[Any, ...] = (slice(None), *self._indices)
        return data[parts].flatten(0, 1)
