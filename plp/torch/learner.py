"""What training changes."""

from collections.abc import Mapping
from typing import Any

from torch import nn

from plp.grounding.program import Program
from plp.torch.checkpoints import network_key
from plp.torch.networks import Networks
from plp.torch.weights import Weights


class Learner(nn.Module):
    """The networks, `t` weights and data sets, which all questions about a program share."""

    def __init__(
        self, program: Program, networks: Networks, logits: bool, sources: Mapping[str, Any]
    ) -> None:
        super().__init__()
        self.networks, self.sources = dict(networks), dict(sources)
        self.logits = logits
        self.weights = Weights(program)
        modules = {name: each for name, each in networks.items() if isinstance(each, nn.Module)}
        self.trained = nn.ModuleDict({network_key(name): each for name, each in modules.items()})

    def _load_from_state_dict(self, state_dict: Any, prefix: str, *rest: Any) -> None:
        """Give their names to networks that an older checkpoint has by number."""
        for number, name in enumerate(self.trained):
            old, new = f"{prefix}trained.{number}.", f"{prefix}trained.{name}."
            for key in [key for key in state_dict if key.startswith(old)]:
                state_dict[new + key.removeprefix(old)] = state_dict.pop(key)
        super()._load_from_state_dict(state_dict, prefix, *rest)
