"""Answering a batch: its examples are sorted by shape, and each network runs once for them all."""

import warnings
from typing import Any

import torch
from torch import Tensor

from plp.errors import Note
from plp.model import Model
from plp.torch.approximate import by_proofs, by_samples
from plp.torch.calls import Call, Method, near_keyword
from plp.torch.exact import circuit_of, compiled
from plp.torch.function import uncompiled
from plp.torch.inputs import ExampleRows
from plp.torch.learner import Learner
from plp.torch.log_weights import LogWeights
from plp.torch.networks import NetworkCall, Request, predicted
from plp.torch.question import ShapeGroup
from plp.torch.shape import Shape
from plp.torch.shapes import ShapeCache


class ShapeBatcher:
    """A copy of it starts without any shapes."""

    def __init__(self, model: Model, learner: Learner) -> None:
        self.model, self.learner = model, learner
        self.shapes = ShapeCache(model.program, learner)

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

        groups = [group for each in self.shapes.for_each(call, prepare) for group in each]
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
