"""The `t(_)` weights of a program, as parameters that all its queries share."""

from random import Random

import torch
from torch import Tensor, nn

from plp.grounding.program import Program
from plp.learning.labels import Labels, tuned
from plp.learning.parameters import Distribution, Parameters, tunable_clauses
from plp.limits import Budget
from plp.lineage.graph import Glossary, Lineage
from plp.terms import Value, Var

_LEAST_START = 1e-6  # A weight that started at 0 would have no gradient.


class Weights(nn.Module):
    """Each distribution is the softmax of its `logits`, times the mass that fixed heads leave.

    Those that are the same for all the instances of their clause are there from the start.
    """

    def __init__(self, program: Program) -> None:
        super().__init__()
        self.logits = nn.ParameterDict()
        self._meanings: dict[str, tuple[int, dict[str, Value], Labels]] = {}
        self.register_buffer("like", torch.empty(0), persistent=False)
        self.keyed(program, [each for each in _bare(program).distributions if _is_shared(each)])

    def keyed(self, program: Program, distributions: list[Distribution]) -> list[str]:
        """The keys of their logits, which are made if they are new."""
        numbers = {position: at for at, position in enumerate(sorted(tunable_clauses(program)))}
        keys = []
        for each in distributions:
            number = numbers[each.clause.position]
            key = f"{number} {sorted(each.binding.items())}".replace(".", "\\d")
            if key not in self.logits:
                start = each.start(Random(torch.rand(()).item()))
                logits = self.get_buffer("like").new_tensor(start).clamp(min=_LEAST_START).log()
                self.logits[key] = nn.Parameter(logits)
            self._meanings[key] = number, each.binding, each.labels
            keys.append(key)
        return keys

    def joined(self, keys: list[str]) -> Tensor:
        return torch.cat([self.get_buffer("like"), *(self.logits[key] for key in keys)])

    def current(self, program: Program) -> tuple[Parameters, list[float]]:
        """All the parameters so far, and their values."""
        whole, weights = _bare(program), list[float]()
        clauses, whole.distributions = [each.clause for each in whole.distributions], []
        for key in sorted(self._meanings, key=lambda key: self._meanings[key][0]):
            number, binding, labels = self._meanings[key]
            whole.distributions.append(Distribution(clauses[number], binding, labels))
            whole.distributions[-1].first = len(weights)
            weights += (self.logits[key].cpu().double().softmax(0) * labels.mass).tolist()
        return whole, weights


def _bare(program: Program) -> Parameters:
    """A distribution for each clause with a `t` label, before anything is grounded."""
    return Parameters(program, Lineage(Glossary()), Budget())


def _is_shared(distribution: Distribution) -> bool:
    labels = filter(None, map(tuned, distribution.statement.labels))
    return all(
        len(label.args) == 1 and (label.args[0] == Var("_") or not isinstance(label.args[0], Var))
        for label in labels
    )
