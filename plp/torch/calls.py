"""The keywords of a call to a neural model, sorted into settings and inputs."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, NamedTuple, cast

from torch import Tensor

from plp.errors import PlpError
from plp.inference.context import Context, Options
from plp.syntax.goals import Given, Goal
from plp.torch.facts import ExampleFacts
from plp.torch.inputs import KEYWORDS, CallInputs
from plp.torch.learner import Learner
from plp.torch.targets import labels_of


class Method(NamedTuple):
    """How to answer: by each example's `top_k` proofs, by `samples`, or else exactly."""

    top_k: int | None = None
    samples: int | None = None

    def checked(self) -> "Method":
        for name, number, least in zip(self._fields, self, (1, 2), strict=True):
            if number is not None and (type(number) is not int or not least <= number <= _MOST):
                raise PlpError(
                    f"{name} is a whole number from {least} to {_MOST:,}, not {number!r}"
                )
        if self.top_k and self.samples:
            raise PlpError("give top_k or samples, not both")
        return self

    def overridden(self, settings: Mapping[str, Any]) -> "Method":
        own = {name: settings[name] for name in self._fields if name in settings}
        return Method(**own).checked() if own else self


_MOST = 10_000_000
_SETTINGS = {*Method._fields, *Options.__optional_keys__}


@lru_cache(maxsize=256)
def near_keyword(name: str) -> str:
    """The keyword that the name of an input may be a slip for, or nothing."""
    return "".join(get_close_matches(name, [*KEYWORDS, *_SETTINGS], 1, 0.8))


class Call:
    """A batch of `count` examples. They share the `goals`, unless each has one of `own_goals`."""

    def __init__(
        self,
        learner: Learner,
        goals: Sequence[Goal],
        own_goals: Sequence[Goal] | None,
        method: Method,
        keywords: Mapping[str, Any],
    ) -> None:
        named = dict(keywords)
        self.goals, self.own_goals = goals, own_goals
        self.given: Given = named.pop("given", None)
        self.facts: Sequence[ExampleFacts] | None = named.pop("facts", None)
        target = named.pop("target", None)
        self.labels = None if target is None else labels_of(target)
        # No setting is a tensor, so a tensor may have the name of one.
        names = [name for name in _SETTINGS & named.keys() if not isinstance(named[name], Tensor)]
        settings = {name: named.pop(name) for name in names}
        self.method = method.overridden(settings)
        options = {name: settings[name] for name in settings.keys() - Method._fields}
        self.context = Context(cast(Options, options))
        self.inputs = CallInputs(named, learner.sources, learner.weights.get_buffer("like"))
        self.count = self._counted()

    def _counted(self) -> int:
        """Without anything for each example, there is one."""
        if self.facts is not None and not isinstance(self.facts, (list, tuple)):
            raise PlpError("facts is a list, with the facts of each example", hint=_SHARED_FACTS)
        lists = {"target": self.labels, "facts": self.facts}
        sizes = self.inputs.sizes | {name: len(x) for name, x in lists.items() if x is not None}
        if len({*sizes.values()}) > 1:
            each = ", ".join(f"{name} has {size}" for name, size in sizes.items())
            raise PlpError(f"the inputs differ in their numbers of examples: {each}")
        count, goals = next(iter(sizes.values()), None), self.own_goals
        if goals is None:
            return 1 if count is None else count
        if not isinstance(goals, (list, tuple)) or not goals or count not in (None, len(goals)):
            each = "each example" if count is None else f"each of the {count} examples"
            raise PlpError(f"give one goal, or a list with one for {each}")
        for example, goal in enumerate(goals):
            if not isinstance(goal, Goal):
                raise PlpError(f"in example {example}, {goal!r:.40} is not a goal")
        return len(goals)


_SHARED_FACTS = "facts that all examples share belong in the model"
