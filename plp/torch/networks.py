"""From the `nn` labels of a lineage to calls of networks, on batches of the caller's tensors."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import torch
from torch import Tensor

from plp.errors import PlpError, ProgramError
from plp.grounding.clauses.shapes import as_goal, shaped
from plp.grounding.storage.faults import shown
from plp.lineage.graph import Lineage
from plp.terms import Term, Value
from plp.torch.predictions import checked

Network: TypeAlias = Callable[..., Tensor]
# An input is a number, or the name of a tensor and indices into each example of it.
Place: TypeAlias = tuple[Any, ...]
_NUMBER = ""


def neural(label: Value) -> Term | None:
    return shaped(label, "nn", 2) or shaped(label, "nn", 3)


@dataclass
class Call:
    """One call of a network, for all the choices whose inputs are parts of the same tensors.

    `choices` has those of the lineage for each tuple of `places` in those `tensors`.
    """

    network: str
    width: int
    tensors: tuple[str, ...]
    choices: dict[tuple[Place, ...], list[int]] = field(default_factory=dict)

    def predictions(
        self, network: Network | None, tensors: Mapping[str, Tensor], like: Tensor, logits: bool
    ) -> Tensor:
        """A row for each example. Without a network, the input is the prediction itself."""
        count, source = len(like) * len(self.choices), f"the network {self.network}"
        by_argument = zip(self.tensors, zip(*self.choices, strict=True), strict=True)
        inputs = [_gathered(name, places, tensors, like) for name, places in by_argument]
        if network is not None:
            output = network(*inputs)
        elif len(inputs) == 1:
            output, source = inputs[0], f"the tensor {self.tensors[0]}"
            source += f" (no network is called {self.network})"
        else:
            raise PlpError(f"there is no network called {self.network}")
        if not isinstance(output, Tensor):
            raise PlpError(f"{source} gave a {type(output).__name__}, not a tensor")
        is_flat = self.width == 1 or not output.is_floating_point()
        shapes = [(count,), (count, 1)] if is_flat else [(count, self.width)]
        if output.shape not in shapes:
            message = f"{source} gave the shape {tuple(output.shape)}, not {shapes[0]}"
            wanted = "one number" if is_flat else f"a number for each of its {self.width} values"
            raise PlpError(message, hint=f"each of {count} inputs needs {wanted}")
        columns = len(self.choices) * self.width
        return checked(output, self.width, logits, source).reshape(len(like), columns)


def calls_in(lineage: Lineage) -> list[Call]:
    calls: dict[tuple[object, ...], Call] = {}
    for choice in range(lineage.choices.count()):
        labels = lineage.glossary.labels(choice)
        label = neural(labels[0]) if labels else None
        if label is None:
            continue
        network, inputs = shown(label.args[0]), label.args[1]
        try:
            if not isinstance(inputs, list) or not inputs:
                raise ProgramError(f"the network {network} needs a list of inputs")
            names, places = zip(*map(_input, inputs), strict=True)
        except ProgramError as error:
            error.span = lineage.clause_span(lineage.choices.clause[choice])
            raise
        kind = network, len(labels), names, tuple(map(len, places))
        call = calls.setdefault(kind, Call(network, len(labels), names))
        call.choices.setdefault(places, []).append(choice)
    for call in calls.values():
        call.choices = dict(sorted(call.choices.items()))
    return list(calls.values())


def _input(value: Value) -> tuple[str, Place]:
    wrapped = shaped(value, "tensor", 1)
    value = wrapped.args[0] if wrapped and as_goal(wrapped.args[0]) else value
    if isinstance(value, (int, float)):
        return _NUMBER, (value,)
    term = as_goal(value)
    if term and term.name and all(isinstance(arg, int) and arg >= 0 for arg in term.args):
        return term.name, term.args
    hint = "it is a number, a tensor's name such as image, or a part of one such as image(3)"
    raise ProgramError(f"{shown(value)} cannot be the input of a network", hint=hint)


def _gathered(
    name: str, places: tuple[Place, ...], tensors: Mapping[str, Tensor], like: Tensor
) -> Tensor:
    """The inputs of the first example, then those of the second, and so on."""
    indices = [list(each) for each in zip(*places, strict=True)]
    if name == _NUMBER:
        return torch.tensor(indices[0], device=like.device).repeat(len(like))
    if name not in tensors:
        raise PlpError(f"the query needs a tensor called {name}", hint=f"pass it as {name}=...")
    tensor, needed = tensors[name], tuple(max(each) for each in indices)
    if len(needed) >= tensor.dim() or any(map(int.__ge__, needed, tensor.shape[1:])):
        message = f"{name} has the shape {tuple(tensor.shape)}, but the query reads"
        raise PlpError(f"{message} {name}[:, {', '.join(map(str, needed))}]")
    if not indices:
        return tensor.repeat_interleave(len(places), dim=0) if len(places) > 1 else tensor
    if indices == [list(range(indices[0][0], needed[0] + 1))]:
        return tensor[:, indices[0][0] : needed[0] + 1].flatten(0, 1)
    parts: tuple[Any, ...] = (slice(None), *indices)
    return tensor[parts].flatten(0, 1)
