"""Some goals of a neural program, as a module that answers them for any inputs."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from torch import Tensor, nn

from plp.errors import PlpError
from plp.results.keys import TermMap, term_map
from plp.syntax.goals import Goal, conditions
from plp.terms import is_ground
from plp.torch.batcher import ShapeBatcher, in_order
from plp.torch.calls import Call, Method
from plp.torch.function import uncompiled
from plp.torch.inputs import ExampleRows
from plp.torch.shape import Shape


class Query(nn.Module):
    """Takes a batch of inputs by name, and gives the (log-)probability of each answer.

    A single goal that is ground, or was asked with `any`, gives one number for each example, and
    not a row. So does a call with a `target`. Calls take the keywords of a `NeuralModel`'s.
    """

    def __init__(
        self,
        batcher: ShapeBatcher,
        goals: Sequence[Goal],
        merged: bool,
        log: bool,
        method: Method,
        keywords: dict[str, Any],
    ) -> None:
        super().__init__()
        self.learner, self._batcher = batcher.learner, batcher
        self._goals, self._merged, self._log, self._method = goals, merged, log, method
        self._given = conditions(keywords.pop("given"), batcher.model.operators)
        self._limits = {name: keywords[name] for name in keywords.keys() - {"watch", "memo"}}
        call = self._call(keywords)
        [shape] = batcher.shapes.for_each(call, lambda shape, _: shape)
        if shape.sum and shape.names and not merged:  # Its answers may be too many to list.
            call.labels = [shape.sum.least]
        [group] = batcher.groups(call, merged, log, warns=False)
        asked = group.question.grounding.goals if shape.sum is None else [shape.goals[0].term]
        self._is_single = len(asked) == group.literals.size == 1 and (merged or is_ground(asked[0]))

    @cached_property
    def answers(self) -> TermMap[int]:
        """The column of each answer."""
        call = self._call({})

        def terms(shape: Shape, rows: ExampleRows) -> list[Any]:
            return shape.answer_terms(
                shape.answers(self._merged, rows, call.context.budget).question
            )

        [found] = self._batcher.shapes.for_each(call, terms)
        return term_map(found, [*range(len(found))], self._batcher.model.operators)

    def forward(self, /, **keywords: Any) -> Tensor:
        batcher, call = self._batcher, self._call(keywords)
        groups = batcher.groups(call, self._merged, self._log)
        batcher.run_networks(groups)
        found = in_order(groups, batcher.answered(call, groups, self._log))
        return found[:, 0] if self._is_single or call.labels is not None else found

    def extra_repr(self) -> str:
        return ", ".join(map(str, self._goals))

    @uncompiled
    def _call(self, keywords: dict[str, Any]) -> Call:
        keywords = keywords if "watch" in keywords else self._limits | keywords
        call = Call(self.learner, self._goals, None, self._method, keywords)
        if call.given is not None:
            call.given = conditions(call.given, self._batcher.model.operators)
        call.given = [*self._given, *(call.given or [])]
        if call.facts is not None and call.labels is None and not self._is_single:
            hint = "pass a target, or use predict"
            raise PlpError(
                "examples with facts of their own may differ in their answers", hint=hint
            )
        return call
