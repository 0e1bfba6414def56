"""From the `nn` labels of a lineage to calls of networks, on batches of the caller's inputs."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import itemgetter, methodcaller
from typing import Any, NamedTuple, TypeAlias

from torch import Tensor

from plp.errors import PlpError, ProgramError
from plp.grounding.program import Program
from plp.grounding.renaming import has_placeholders
from plp.lineage.graph import Lineage
from plp.syntax.shapes import operands, shaped
from plp.terms import String, Term, Value, flatten, is_ground
from plp.torch.inputs import (
    CONSTANT,
    NUMBER,
    Argument,
    Data,
    ExampleRows,
    InputIndex,
    joined,
    leaves,
    mapped,
    place_of,
    unreadable,
)
from plp.torch.predictions import certain

NeuralNetwork: TypeAlias = Callable[..., Any]
Networks: TypeAlias = Mapping[str, NeuralNetwork]

# Names without a network, whose inputs are of this kind whatever the networks give.
PROBABILITIES, LOGITS = "$probabilities", "$logits"
_EMBEDDING = 0  # The width of a call whose outputs are inputs of other calls.


def neural(label: Value) -> Term | None:
    """The label, if it is a neural one."""
    return shaped(label, "nn", 2) or shaped(label, "nn", 3)


def refuse_unused(names: Iterable[str], program: Program) -> None:
    """Refuse a network that no label names. A misspelt one's inputs would pass as predictions."""
    clauses = [each for name in program.indicators() for _, each in program.rules_of(name)]
    heads = [shaped(operands(clause, ":-")[0], "::", 2) for clause in clauses]
    labels = [head.args[0] for head in heads if head]
    used = [label.args[0] for label in labels if isinstance(label, Term) and label.name == "nn"]
    for name in sorted(set(names) - set(map(str, used))) if is_ground(used) else []:
        hint = f"its networks are {', '.join(sorted(set(map(str, used))))}" if used else ""
        raise PlpError(f"no nn label of the program names the network {name}", hint=hint)


@dataclass
class NetworkCall:
    """The uses of one network whose arguments are parts of the same `inputs`.

    `choices` has those of the lineage for each tuple of places in those inputs. An embedding has
    none: later stages read its outputs by its `name`.
    """

    network: str
    width: int
    inputs: tuple[str, ...]
    name: str
    stage: int
    choices: dict[tuple[InputIndex, ...], list[int]] = field(default_factory=dict)

    def source(self, networks: Networks) -> str:
        if self.network in networks:
            return f"the network {self.network}"
        if self.network in (PROBABILITIES, LOGITS):
            return f"the facts {self.inputs[0].partition(' ')[2]}"
        return f"the tensor {self.inputs[0]} (no network is called {self.network})"

    def takes_logits(self, logits: bool) -> bool:
        return self.network == LOGITS or (logits and self.network != PROBABILITIES)

    def request(self, rows: ExampleRows) -> "Request":
        return Request(self, [each.of(rows) for each in self._arguments])

    def outputs(self, networks: Networks, inputs: list[Data], logits: bool) -> Data:
        """A checked output for each row of the inputs. Without a network, that is the input."""
        count, source = len(leaves(inputs[0])[0]), self.source(networks)
        if self.network in networks:
            output = networks[self.network](*inputs)
        elif len(inputs) == 1 and isinstance(inputs[0], Tensor) and self.width != _EMBEDDING:
            output = inputs[0]
        else:
            raise PlpError(f"there is no network called {self.network}")
        for each in leaves(output) if self.width == _EMBEDDING else [output]:
            if not isinstance(each, Tensor):
                raise PlpError(f"{source} gave a {type(each).__name__}, not a tensor")
            if self.width == _EMBEDDING and each.shape[:1] != (count,):
                message = f"{source} gave the shape {tuple(each.shape)}"
                raise PlpError(f"{message}, not a row for each of {count} inputs")
        if self.width == _EMBEDDING:
            return output
        is_flat = self.width == 1 or not output.is_floating_point()
        shapes = [(count,), (count, 1)] if is_flat else [(count, self.width)]
        if tuple(output.shape) not in shapes:
            each = "one number" if is_flat else f"a number for each of its {self.width} values"
            message = f"{source} gave the shape {tuple(output.shape)}, not {shapes[0]}"
            raise PlpError(message, hint=f"each of {count} inputs needs {each}")
        if output.is_floating_point():
            return output
        return certain(output, self.width, self.takes_logits(logits), source)

    def keep(self, output: Data, rows: ExampleRows) -> None:
        shape = len(rows.examples), len(self.choices)
        is_read = self.width == _EMBEDDING
        rows.own[self.name] = mapped(lambda x: x.unflatten(0, shape), output) if is_read else output

    @cached_property
    def _arguments(self) -> list[Argument]:
        return list(map(Argument, self.inputs, zip(*self.choices, strict=True)))


class Request(NamedTuple):
    """The arguments of a call: the rows for the first example, then for the second, and so on."""

    call: NetworkCall
    inputs: list[Data]


def predicted(requests: Sequence[Request], networks: Networks, logits: bool) -> list[Data]:
    """The outputs for each request. A network runs once on all its inputs of one shape."""
    batches: dict[object, list[int]] = {}
    for at, (call, inputs) in enumerate(requests):
        batch = (call.network, call.width, *map(_kind, inputs)) if call.network in networks else at
        batches.setdefault(batch, []).append(at)
    found: dict[int, Data] = {}
    for members in batches.values():
        call, inputs = requests[members[0]]
        if len(members) == 1:
            found[members[0]] = call.outputs(networks, inputs, logits)
            continue
        arguments = list(zip(*[requests[at].inputs for at in members], strict=True))
        output = call.outputs(networks, [mapped(joined, *each) for each in arguments], logits)
        sizes = [len(leaves(each)[0]) for each in arguments[0]]
        parts = mapped(methodcaller("split", sizes), output)
        for part, at in enumerate(members):
            found[at] = mapped(itemgetter(part), parts)
    return [found[at] for at in range(len(requests))]


def _kind(data: Data) -> object:
    if isinstance(data, Mapping):
        return tuple([(key, _kind(each)) for key, each in data.items()])
    return (data.shape[1:], data.dtype, data.device) if isinstance(data, Tensor) else list


class Wiring:
    """The `calls` that weigh a lineage's choices, and the `embeddings` that they read, by stage."""

    def __init__(self, lineage: Lineage, sources: Collection[str]) -> None:
        self._sources = sources
        self._calls: dict[tuple[object, ...], NetworkCall] = {}
        self._stage_of: dict[str, int] = {}
        self._positions: dict[tuple[str, tuple[InputIndex, ...]], int] = {}
        for choice in range(lineage.choices.count()):
            labels = lineage.symbols.labels(choice)
            if label := neural(labels[0]) if labels else None:
                try:
                    call, places = self._call(label, len(labels))
                except ProgramError as error:
                    error.span = lineage.clause_span(lineage.choices.clause[choice])
                    raise
                call.choices.setdefault(places, []).append(choice)
        self.every = [*self._calls.values()]
        self.calls = [call for call in self.every if call.width != _EMBEDDING]
        for call in self.calls:
            if CONSTANT not in call.inputs:
                call.choices = dict(sorted(call.choices.items()))
        self.embeddings: dict[int, list[NetworkCall]] = {}
        for call in self.every:
            if call.width == _EMBEDDING:
                self.embeddings.setdefault(call.stage, []).append(call)

    def _call(self, label: Term, width: int) -> tuple[NetworkCall, tuple[InputIndex, ...]]:
        network, inputs = label.args[:2]
        if inputs == [] or has_placeholders(network):
            raise ProgramError(f"the network {network} needs a list of inputs")
        inputs = inputs if isinstance(inputs, list) else [inputs]
        names, places = zip(*map(self._input, inputs), strict=True)
        depths = [
            len(place) * (name != CONSTANT) for name, place in zip(names, places, strict=True)
        ]
        kind = str(network), width, names, *depths
        if kind not in self._calls:
            stage = max(self._stage_of.get(each, 0) for each in names)
            name = f"${len(self._calls)} {network}"
            self._calls[kind] = NetworkCall(str(network), width, names, name, stage)
            self._stage_of[name] = stage + 1
        return self._calls[kind], places

    def _input(self, value: Value) -> tuple[str, InputIndex]:
        if isinstance(value, int) and value.bit_length() > 63:
            raise ProgramError(f"{value} is too large for a tensor")
        if isinstance(value, (int, float)):
            return NUMBER, (value,)
        wrapped = shaped(value, "tensor", 1)
        if label := wrapped and shaped(wrapped.args[0], "nn", 2):
            call, places = self._call(label, _EMBEDDING)
            position = self._positions.setdefault((call.name, places), len(call.choices))
            call.choices[places] = []
            return call.name, (position,)
        place = place_of(value)
        if (
            isinstance(value, (String, list))
            or has_placeholders(value)
            or (place and place[0] in self._sources)
        ):
            return CONSTANT, flatten(value)
        if place is None:
            raise unreadable(value)
        return place
