"""A program whose probabilities come from networks, and from weights that are learned with them."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import torch
from torch import Tensor, nn

from plp.errors import EvidenceError, PlpError
from plp.inference.context import Context, Options
from plp.inference.goals import blaming_evidence, grounded
from plp.model import Model
from plp.results.keys import TermMap, term_map
from plp.syntax.goals import Given, Goal, conditions
from plp.tasks.learning.labels import stand_ins
from plp.tasks.learning.parameters import names_of
from plp.terms import Value
from plp.torch.function import uncompiled
from plp.torch.networks import NeuralNetwork, neural, predicted, refuse_unused
from plp.torch.query import Learner, Query, batch_template
from plp.torch.semantic import Reduction, reduced

_MOST_KEPT = 4096


class NeuralModel(nn.Module):
    """A model with a network for each name in its `nn` labels, which gives probabilities or logits.

    Where a name has no network, its input is taken to be the network's output.
    """

    def __init__(
        self,
        model: Model,
        networks: Mapping[str, NeuralNetwork] | None = None,
        *,
        logits: bool = False,
    ) -> None:
        super().__init__()
        networks = {} if networks is None else networks
        if not isinstance(model, Model):
            raise PlpError(f"{model!r:.40} is not a model", hint="make one with plp.load")
        if not isinstance(networks, Mapping) or not all(map(callable, networks.values())):
            raise PlpError("the networks map each name to a module or a function")
        refuse_unused(networks, model.program)
        self.model = model
        self.learner = Learner(model.program, networks, bool(logits))
        self._kept: dict[Goal, Query] = {}

    @uncompiled
    def query(
        self,
        *goals: Goal,
        given: Given = None,
        any: bool = False,
        log: bool = True,
        **options: Unpack[Options],
    ) -> Query:
        """Compile the goals to a module that gives the answers which `Model.query` would."""
        program, context = self.model.program, Context(options)
        observed = conditions(given, program.operators)
        grounding = grounded(program, goals, observed, any, context.budget, _stand_ins)
        with blaming_evidence(grounding, observed):
            return Query(self.learner, program, grounding, any, log, context)

    @uncompiled
    def forward(self, goal: Goal | Sequence[Goal], /, **tensors: Tensor) -> Tensor:
        """For each example, the log-probability that the goal, or its own goal, has an answer."""
        if isinstance(goal, Goal):
            outputs: Tensor = self._kept_query(goal)(**tensors)
            return outputs
        learner = self.learner
        groups = _grouped(goal, len(batch_template(tensors, learner)) if tensors else None)
        queries = [(self._example_query(each, at[0]), at) for each, at in groups.items()]
        requests = []
        for query, examples in queries:
            own = {name: tensor[examples] for name, tensor in tensors.items()}
            requests += query.requests(own, batch_template(own, learner))
        predictions = iter(predicted(requests, learner.networks, learner.logits))
        parts = [
            # Without tensors, the examples of a goal are all alike.
            query.evaluate(predictions, examples if tensors else examples[:1]).expand(len(examples))
            for query, examples in queries
        ]
        order = torch.tensor([example for examples in groups.values() for example in examples])
        return torch.cat(parts)[order.argsort()]

    @uncompiled
    def semantic_loss(
        self, goal: Goal | Sequence[Goal], /, reduction: Reduction = "mean", **tensors: Tensor
    ) -> Tensor:
        """Minus the log-probability of the goal. A goal that can never hold is refused.

        With the reduction "none", its loss is infinite instead.
        """
        losses = -self(goal, **tensors)
        goals: Sequence[Any] = [goal] if isinstance(goal, Goal) else goal
        for each in dict.fromkeys(goals) if reduction != "none" else []:
            if self._kept_query(each).is_impossible():
                place = "" if each is goal else f"in example {goals.index(each)}, "
                message = f"{place}{each} holds in no world, so its loss is infinite"
                raise EvidenceError(message, hint="correct the goal, or leave the example out")
        return reduced(losses, reduction)

    @property
    def weights(self) -> TermMap[float]:
        """The probability that each `t` label has now, by its head."""
        parameters, weights = self.learner.weights.current(self.model.program)
        named = parameters.named()
        names = names_of([*named.values()])
        return term_map(names, [weights[at] for at in named], self.model.operators)

    def learned(self) -> Model:
        """The model with those probabilities in the place of the labels."""
        parameters, weights = self.learner.weights.current(self.model.program)
        return self.model.with_only(parameters.learned_clauses(weights))

    def _example_query(self, goal: Goal, example: int) -> Query:
        try:
            return self._kept_query(goal)
        except PlpError as error:
            error.message = f"in example {example}, {error.message}"
            raise

    def _kept_query(self, goal: Goal) -> Query:
        """The query for a goal, from a cache of those used last."""
        query, known = self._kept.pop(goal, None), len(self.learner.weights.logits)
        self._kept[goal] = query = self.query(goal, any=True) if query is None else query
        if len(self._kept) > _MOST_KEPT:
            del self._kept[next(iter(self._kept))]
        if len(self.learner.weights.logits) > known:
            message = f"{goal} has t(...) weights that are new, and so in no optimiser"
            warnings.warn(f"{message}: call query(goal) before making one", stacklevel=2)
        return query


def _grouped(goals: object, count: int | None) -> dict[Goal, list[int]]:
    """The examples that have each goal. There must be `count` in all, if it is given."""
    if not isinstance(goals, (list, tuple)) or not goals or count not in (None, len(goals)):
        each = "each example" if count is None else f"each of the {count} examples"
        raise PlpError(f"give one goal, or a list with one for {each}")
    groups: dict[Goal, list[int]] = {}
    for example, goal in enumerate(goals):
        if not isinstance(goal, Goal):
            raise PlpError(f"in example {example}, {goal!r:.40} is not a goal")
        groups.setdefault(goal, []).append(example)
    return groups


def _stand_ins(labels: list[Value]) -> list[float] | None:
    """Weights to ground a choice with, until a network or training gives the real ones."""
    if not any(map(neural, labels)):
        return stand_ins(labels)
    count = max(len(labels), 2)
    return [1 / count] * count
