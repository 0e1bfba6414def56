"""The `t(_)` weights of a program, as parameters that all its queries share."""

import math
from random import Random
from typing import Any

import torch
from torch import Tensor, nn

from plp.grounding.program import Program
from plp.limits import Budget
from plp.lineage.graph import Lineage, SymbolTable
from plp.syntax.shapes import substituted
from plp.syntax.statements import Statement
from plp.tasks.learning.labels import Labels, tuned, ungrounded
from plp.tasks.learning.parameters import ParameterGroup, Parameters, tunable_clauses
from plp.terms import Value, Var
from plp.torch.checkpoints import WeightKeys

_LEAST_START = 1e-6  # A weight that started at 0 would have no gradient.


class Weights(nn.Module):
    """The learned distributions: each is the softmax of its `logits`, times its free mass.

    That is the mass which its fixed heads leave. A distribution that all instances of its clause
    share is there from the start. Others are added when a query reaches them, or a checkpoint has
    them.
    """

    def __init__(self, program: Program) -> None:
        super().__init__()
        groups = _before_grounding(program).distributions
        self.logits = nn.ParameterDict()
        self._clauses = [each.clause.statement for each in groups]
        self._keys = WeightKeys(self._clauses)
        self._meanings: dict[str, tuple[int, dict[str, Value], Labels]] = {}
        self.register_buffer("like", torch.empty(0), persistent=False)
        self.keyed(program, list(filter(_is_shared, groups)))

    def keyed(self, program: Program, distributions: list[ParameterGroup]) -> list[str]:
        """The keys of the logits of these distributions. Logits that are new are made first."""
        numbers = {position: at for at, position in enumerate(sorted(tunable_clauses(program)))}
        keys = []
        for each in distributions:
            number = numbers[each.clause.position]
            key = self._keys.key(number, each.binding)
            if key not in self.logits:
                self._add(key, each.start(Random(torch.rand(()).item())))
            self._meanings[key] = number, each.binding, each.labels
            keys.append(key)
        return keys

    def joined(self, keys: list[str]) -> Tensor:
        own: dict[str, Any] = self.logits._parameters  # Its own lookup takes ten times as long.
        return torch.cat([self.get_buffer("like"), *map(own.__getitem__, keys)])

    def current(self, program: Program) -> tuple[Parameters, list[float]]:
        """All the parameters so far, and their values."""
        whole, weights = _before_grounding(program), list[float]()
        clauses, whole.distributions = [each.clause for each in whole.distributions], []
        for key in sorted(self._meanings, key=lambda key: self._meanings[key][0]):
            number, binding, labels = self._meanings[key]
            whole.distributions.append(ParameterGroup(clauses[number], binding, labels))
            whole.distributions[-1].first = len(weights)
            weights += (self.logits[key].cpu().double().softmax(0) * labels.mass).tolist()
        return whole, weights

    def _add(self, key: str, start: list[float]) -> None:
        logits = [math.log(max(weight, _LEAST_START)) for weight in start]
        with torch.inference_mode(False):  # A tensor made in that mode can never be trained.
            self.logits[key] = nn.Parameter(self.get_buffer("like").new_tensor(logits))

    def _written_labels(self, number: int, binding: dict[str, Value]) -> Labels:
        labels = Statement(self._clauses[number]).labels
        return ungrounded([substituted(label, binding) for label in labels])

    def _save_to_state_dict(self, destination: Any, prefix: str, keep_vars: bool) -> None:
        """Save each mass that the clause's body computes, which only a query could find again."""
        for key, (number, binding, labels) in self._meanings.items():
            if labels.fixed and labels.mass != self._written_labels(number, binding).mass:
                mass = torch.tensor(labels.mass, dtype=torch.float64, device="cpu")
                destination[f"{prefix}masses.{key}"] = mass

    def _load_from_state_dict(self, state_dict: Any, prefix: str, *rest: Any) -> None:
        """Give the saved weights this program's keys, and add those that no query has reached.

        PyTorch then copies them, and reports any that are missing, unknown or of the wrong shape.
        """
        folder, renamed = f"{prefix}logits.", {}
        for name in [each.removeprefix(folder) for each in state_dict if each.startswith(folder)]:
            saved = self._keys.meaning(name)
            if saved is None:
                continue
            key, logits = self._keys.key(saved.clause, saved.binding), state_dict.pop(folder + name)
            if key not in self.logits:
                labels = self._written_labels(saved.clause, saved.binding)
                self._add(key, [1.0] * len(labels.learned))
                self._meanings[key] = saved.clause, saved.binding, labels
            if (mass := state_dict.pop(f"{prefix}masses.{name}", None)) is not None:
                self._meanings[key][2].mass = float(mass)
            is_permuted = saved.order != sorted(saved.order) and logits.shape == (len(saved.order),)
            renamed[folder + key] = logits[saved.order] if is_permuted else logits
        state_dict.update(renamed)
        super()._load_from_state_dict(state_dict, prefix, *rest)


def _before_grounding(program: Program) -> Parameters:
    """A distribution for each clause with a `t` label, before anything is grounded."""
    return Parameters(program, Lineage(SymbolTable()), Budget())


def _is_shared(distribution: ParameterGroup) -> bool:
    labels = filter(None, map(tuned, distribution.statement.labels))
    return all(
        len(label.args) == 1 and (label.args[0] == Var("_") or not isinstance(label.args[0], Var))
        for label in labels
    )
