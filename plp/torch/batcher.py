"""Answering a batch: its examples are sorted by shape, and each network runs once for them all."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache
from typing import Any, TypeVar

import torch
from torch import Tensor

from plp.errors import EvidenceError, Note, PlpError, ProgramError
from plp.grounding.program import add_clauses
from plp.grounding.renaming import Flat, Renamer
from plp.inference.marginals import solve
from plp.model import Model
from plp.syntax.goals import Asked, Goal, asked, conditions
from plp.tasks.learning.parameters import tunable_clauses
from plp.terms import Value, flatten, indicator, subterms, unflatten
from plp.torch.approximate import by_proofs, by_samples
from plp.torch.calls import Call, Method, near_keyword
from plp.torch.exact import circuit_of, compiled
from plp.torch.facts import clauses_of, described, table_names
from plp.torch.function import uncompiled
from plp.torch.inputs import ExampleRows
from plp.torch.learner import Learner
from plp.torch.log_weights import LogWeights
from plp.torch.networks import NetworkCall, Request, predicted
from plp.torch.question import Planning, ShapeGroup
from plp.torch.shape import Shape

T = TypeVar("T")

_MOST_KEPT = 4096
_NO_FACTS: list[Value] = [0]  # For a call without `facts`, where unknown predicates are errors.


class ShapeBatcher:
    """Keeps the shapes that were used last. A copy of it starts without any."""

    def __init__(self, model: Model, learner: Learner) -> None:
        self.model, self.learner, self._program = model, learner, model.program
        self._shapes: dict[Flat, Shape] = {}
        self._asked = lru_cache(_MOST_KEPT)(lambda text: asked(text, self._program.operators))

    def __reduce__(self) -> tuple[Any, ...]:
        return ShapeBatcher, (self.model, self.learner)

    @uncompiled
    def groups(self, call: Call, merged: bool, log: bool, warns: bool = True) -> list[ShapeGroup]:
        """Ground and compile what is new, for the examples' labels or else for all answers."""
        budget, known = call.context.budget, len(self.learner.weights.logits)

        def prepare(shape: Shape, rows: ExampleRows) -> list[ShapeGroup]:
            if call.labels is None:
                groups = [shape.answers(merged, rows, budget)]
            else:
                groups = [*shape.labelled([call.labels[at] for at in rows.examples], rows, budget)]
            if call.method != Method():
                return groups
            return [each for group in groups for each in compiled(group, log, call.context)]

        groups = [group for each in self.for_each_shape(call, prepare) for group in each]
        if warns and len(self.learner.weights.logits) > known:
            message = "these examples have t(...) weights that are new, and so in no optimiser"
            warnings.warn(f"{message}: call declare before making one", stacklevel=5)
        for name in filter(near_keyword, call.inputs.named):
            if all(name not in each.inputs for x in groups for each in x.question.wiring.every):
                hint = f"did you mean {near_keyword(name)}?"
                budget.watch.warn(Note(f"no network reads the input {name}", hint=hint))
        return groups

    def run_networks(self, groups: list[ShapeGroup]) -> None:
        """Leave each call's outputs with its group's rows: the embeddings, and then the rest."""
        learner = self.learner
        for stage in _stages(groups):
            _keep(stage, predicted(_requests(stage), learner.networks, learner.logits))

    @uncompiled
    def answered(
        self, call: Call, groups: list[ShapeGroup], log: bool, in_all: bool = False
    ) -> list[Tensor]:
        """A matrix for each group, once the networks have run."""
        (top_k, samples), context = call.method, call.context
        if not call.count:
            return [torch.empty(0, each.literals.size) for each in groups]
        if call.method == Method():
            return [circuit_of(x, log, context)(x, x.question.tensors(x.rows)) for x in groups]
        weights = LogWeights(groups, self.learner)
        if top_k:
            return by_proofs(groups, weights, top_k, in_all, log, context)
        pairs = zip(groups, map(weights.of, weights.places), strict=True)
        return [by_samples(group, logs, samples or 0, log, context) for group, logs in pairs]

    def for_each_shape(
        self, call: Call, work: Callable[[Shape, ExampleRows], T], only: int | None = None
    ) -> Iterator[T]:
        """Work on the examples of each shape, or on `only` one as it is written."""
        examples = range(call.count) if only is None else [only]
        goals = [*map(self._read, call.goals)]
        given = conditions(call.given, self._program.operators)
        if call.own_goals is None and call.facts is None:
            rows = ExampleRows(call.inputs, examples, [[]] * len(examples))
            yield work(self._shape(_key(goals, given, [*_NO_FACTS]), call, goals, given), rows)
            return
        wordings = self._wordings(call, goals)
        keys = [_key(own, given, facts) for own, facts in wordings]

        def each_shape(examples: Iterable[int], renames: bool) -> Iterator[T]:
            for key, rows in self._sorted(call, keys, examples, renames).items():
                first, shape, is_renamed = rows.examples[0], None, bool(rows.constants[0])
                try:
                    written = () if is_renamed else (wordings[first][0], given)
                    shape = self._shape(key, call, *written)
                    if not (is_renamed and shape.needs_names):
                        yield work(shape, rows)
                        continue
                except PlpError as error:
                    if not (is_renamed and isinstance(error, (ProgramError, EvidenceError))):
                        error.message = f"in example {first}, {error.message}"
                        raise
                    if shape:
                        shape.needs_names = True
                yield from each_shape(rows.examples, False)

        yield from each_shape(examples, only is None)

    def _sorted(
        self, call: Call, keys: list[Flat], examples: Iterable[int], renames: bool
    ) -> dict[Flat, ExampleRows]:
        members: dict[Flat, dict[int, list[Value]]] = {}
        for example in examples:
            key, constants = keys[example], list[Value]()
            if renames:
                key, constants = self._renamer.renamed(key, call.inputs.named)
            members.setdefault(key, {})[example] = constants
        return {
            key: ExampleRows(call.inputs, [*each], [*each.values()])
            for key, each in members.items()
        }

    def _wordings(self, call: Call, goals: list[Asked]) -> list[tuple[list[Asked], list[Value]]]:
        """The goals and the facts of each example. The facts' numbers join the call's inputs."""
        wordings = []
        for example in range(call.count):
            try:
                own = goals if call.own_goals is None else [self._read(call.own_goals[example])]
                facts, tensors = described(call.facts[example] if call.facts else [], self._read)
            except PlpError as error:
                error.message = f"in example {example}, {error.message}"
                raise
            for name, tensor in tensors.items():
                call.inputs.named.setdefault(name, [None] * call.count)[example] = tensor
            wordings.append((own, [*_NO_FACTS] if call.facts is None else facts))
        return wordings

    def _shape(
        self,
        key: Flat,
        call: Call,
        goals: list[Asked] | None = None,
        given: list[Asked] | None = None,
    ) -> Shape:
        """Goals that are given as they were written let errors point into their text."""
        if (shape := self._shapes.pop(key, None)) is None:
            parts: Any = unflatten(key)
            program = self._program
            for name in table_names(parts[2]):
                in_goals = any(indicator(each)[0] == name for each in subterms([*parts[:2]]))
                if not (in_goals or self._renamer.mentions(name)):
                    call.context.budget.watch.warn(Note(f"nothing reads the facts {name}"))
            if has_facts := parts[2] != _NO_FACTS:
                program = add_clauses(program, clauses_of(parts[2]), call.context.budget, solve)
                if tunable_clauses(program).keys() != tunable_clauses(self._program).keys():
                    raise PlpError("a t(...) weight belongs in the model, and not among facts")
            goals, given = goals or [*map(Asked, parts[0])], given or [*map(Asked, parts[1])]
            planning: Planning = "if hard" if call.method == Method() else "if slow"
            shape = Shape(
                self.learner, program, goals, given, planning if has_facts else "if large"
            )
        self._shapes[key] = shape
        if len(self._shapes) > _MOST_KEPT:
            del self._shapes[next(iter(self._shapes))]
        return shape

    def _read(self, goal: Goal) -> Asked:
        return self._asked(goal) if isinstance(goal, str) else asked(goal, self._program.operators)

    @cached_property
    def _renamer(self) -> Renamer:
        return Renamer(self._program, self.learner.sources)


def _key(goals: list[Asked], given: list[Asked], facts: list[Value]) -> Flat:
    return flatten([[each.term for each in goals], [each.term for each in given], facts])


_Stage = list[tuple[NetworkCall, ExampleRows]]


@uncompiled
def _stages(groups: list[ShapeGroup]) -> list[_Stage]:
    stages: dict[int, _Stage] = {}
    for question, rows, *_ in groups:
        for stage, calls in question.wiring.embeddings.items():
            stages.setdefault(stage, []).extend((call, rows) for call in calls)
    last = [(call, each.rows) for each in groups for call in each.question.wiring.calls]
    return [*(stages[stage] for stage in sorted(stages)), last]


@uncompiled
def _requests(stage: _Stage) -> list[Request]:
    return [call.request(rows) for call, rows in stage]


@uncompiled
def _keep(stage: _Stage, outputs: list[Any]) -> None:
    for (call, rows), output in zip(stage, outputs, strict=True):
        call.keep(output, rows)


@uncompiled
def in_order(groups: list[ShapeGroup], parts: list[Tensor]) -> Tensor:
    """The groups' rows, in the order of the batch."""
    if len(parts) == 1:
        return parts[0]
    order = torch.tensor([example for group in groups for example in group.rows.examples])
    return torch.cat(parts)[order.argsort()] if parts else torch.empty(0, 1)
