"""A program whose probabilities come from networks, and from weights that are learned with them."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from typing import Unpack

import torch
from torch import Tensor, nn

from plp.errors import PlpError
from plp.goals import Given, Goal, conditions, contradiction, grounded
from plp.inference.conflict import Impossible
from plp.learning.labels import stand_ins
from plp.model import Model
from plp.options import Options, budget_of, engine_of
from plp.results.keys import TermMap, term_map
from plp.terms import Term, Value
from plp.torch.networks import Network, neural, refuse_unused
from plp.torch.query import Learner, Query, first_of
from plp.torch.semantic import Reduction, reduced

_MOST_KEPT = 4096


class NeuralModel(nn.Module):
    """A model with a network for each name in its `nn` labels, which gives probabilities or logits.

    Where a name has no network, its input is taken to be the network's output.
    """

    def __init__(
        self, model: Model, networks: Mapping[str, Network] | None = None, *, logits: bool = False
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

    def query(
        self,
        *goals: Goal,
        given: Given = None,
        any: bool = False,
        log: bool = True,
        **options: Unpack[Options],
    ) -> Query:
        """A module for the answers of the goals, as `Model.query` has them."""
        program, budget = self.model.program, budget_of(options)
        observed = conditions(given, program.operators)
        grounding = grounded(program, goals, observed, any, budget, _stand_ins)
        try:
            return Query(self.learner, program, grounding, any, log, budget, engine_of(options))
        except Impossible as conflict:
            raise contradiction(conflict, grounding, observed) from None

    def forward(self, goal: Goal | Sequence[Goal], /, **tensors: Tensor) -> Tensor:
        """For each example, the log-probability that the goal, or its own goal, has an answer."""
        if isinstance(goal, (str, Term)):
            outputs: Tensor = self._kept_query(goal)(**tensors)
            return outputs
        count = len(first_of(tensors, self.learner))
        if not isinstance(goal, (list, tuple)) or not goal or (tensors and len(goal) != count):
            raise PlpError(f"give one goal, or a list with one for each of the {count} examples")
        groups: dict[Goal, list[int]] = {}
        for example, each in enumerate(goal):
            if not isinstance(each, Goal):
                raise PlpError(f"in example {example}, {each!r:.40} is not a goal")
            groups.setdefault(each, []).append(example)
        parts = [
            self(each, **{name: tensor[rows] for name, tensor in tensors.items()}).expand(len(rows))
            for each, rows in groups.items()
        ]
        order = torch.tensor([example for rows in groups.values() for example in rows])
        return torch.cat(parts)[order.argsort()]

    def semantic_loss(
        self, goal: Goal | Sequence[Goal], /, reduction: Reduction = "mean", **tensors: Tensor
    ) -> Tensor:
        """Minus the log-probability of the goal."""
        return reduced(-self(goal, **tensors), reduction)

    @property
    def weights(self) -> TermMap[float]:
        """The probability that each `t` label has now, by its head."""
        parameters, weights = self.learner.weights.current(self.model.program)
        names = parameters.names()
        return term_map([*names.values()], [weights[at] for at in names], self.model.operators)

    def learned(self) -> Model:
        """The model with those probabilities in the place of the labels."""
        parameters, weights = self.learner.weights.current(self.model.program)
        return self.model.with_only(parameters.learned_clauses(weights))

    def _kept_query(self, goal: Goal) -> Query:
        query, known = self._kept.pop(goal, None), len(self.learner.weights.logits)
        self._kept[goal] = query = self.query(goal, any=True) if query is None else query
        if len(self._kept) > _MOST_KEPT:
            del self._kept[next(iter(self._kept))]
        if len(self.learner.weights.logits) > known:
            message = f"{goal} has t(...) weights that are new, and so in no optimiser"
            warnings.warn(f"{message}: call query(goal) before making one", stacklevel=2)
        return query


def _stand_ins(labels: list[Value]) -> list[float] | None:
    if not any(map(neural, labels)):
        return stand_ins(labels)
    count = max(len(labels), 2)
    return [1 / count] * count
