"""A program whose probabilities come from networks, and from weights that are learned with them."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import torch
from torch import Tensor, nn

from plp.errors import EvidenceError, PlpError
from plp.inference.context import Context, Options
from plp.lineage.literals import FALSE
from plp.model import Model
from plp.results.keys import TermMap, term_map
from plp.syntax.goals import Asked, Given, Goal, asked
from plp.syntax.statements import Statement
from plp.tasks.learning.parameters import names_of, tunable_clauses
from plp.torch.batcher import ShapeBatcher, in_order
from plp.torch.binding import bound_clauses
from plp.torch.calls import Call, Method
from plp.torch.exact import circuit_of
from plp.torch.function import uncompiled
from plp.torch.inputs import ExampleRows
from plp.torch.learner import Learner
from plp.torch.log_weights import LogWeights
from plp.torch.networks import Networks, refuse_unused
from plp.torch.predict import Prediction, predict
from plp.torch.query import Query
from plp.torch.question import GroundQuestion, ShapeGroup
from plp.torch.semantic import Reduction, reduced
from plp.torch.shape import Shape


class NeuralModel(nn.Module):
    """A model with a network for each name in its `nn` labels, which gives probabilities or logits.

    Where a name has no network, its input is taken to be the network's output. `sources` are data
    sets by name, whose rows a goal writes as `tensor(train(3))`. Answers are exact, unless they are
    to come from each example's `top_k` proofs, or from so many `samples`.

    A call takes one goal or a list with one for each example, and the inputs by name. It may also
    have a `target` and `facts`, each with an entry for each example; a `given`; a `top_k` or
    `samples` of its own; and the `timeout` and other options of a `Model`'s questions.
    """

    def __init__(
        self,
        model: Model,
        networks: Networks | None = None,
        *,
        logits: bool = False,
        sources: Mapping[str, Any] | None = None,
        top_k: int | None = None,
        samples: int | None = None,
    ) -> None:
        super().__init__()
        networks, sources = {} if networks is None else networks, {} if sources is None else sources
        if not isinstance(model, Model):
            raise PlpError(f"{model!r:.40} is not a model", hint="make one with plp.load")
        if not isinstance(networks, Mapping) or not all(map(callable, networks.values())):
            raise PlpError("the networks map each name to a module or a function")
        if not isinstance(sources, Mapping):
            raise PlpError("the sources map each name to a data set")
        refuse_unused(networks, model.program)
        self.model = model
        self.learner = Learner(model.program, networks, bool(logits), sources)
        self._method = Method(top_k, samples).checked()
        self._batcher = ShapeBatcher(model, self.learner)

    @uncompiled
    def query(
        self,
        *goals: Goal,
        given: Given = None,
        any: bool = False,
        log: bool = True,
        **keywords: Any,
    ) -> Query:
        """Compile the goals to a module that gives the answers which `Model.query` would."""
        method = self._method.overridden(keywords)
        options: Any = {name: keywords[name] for name in keywords.keys() - Method._fields}
        Context(options)  # It refuses what is no option.
        return Query(self._batcher, goals, any, log, method, {"given": given, **options})

    @uncompiled
    def forward(self, goal: Goal | Sequence[Goal], /, log: bool = True, **keywords: Any) -> Tensor:
        """For each example, the log-probability of its `target`, or that the goal has an answer."""
        return self._answered(self._call(goal, keywords), log)[0]

    @uncompiled
    def semantic_loss(
        self, goal: Goal | Sequence[Goal], /, reduction: Reduction = "mean", **keywords: Any
    ) -> Tensor:
        """Minus that log-probability. An example that can never hold is refused.

        With the reduction "none", its loss is infinite instead.
        """
        logs, groups = self._answered(call := self._call(goal, keywords), True)
        if reduction != "none" and (call.method.samples or logs.sum().item() == -math.inf):
            for example in sorted(at for group in groups for at in _impossible(group, call))[:1]:
                raise _never(example, call)
        return reduced(-logs, reduction)

    @uncompiled
    def predict(self, goal: Goal | Sequence[Goal], /, **keywords: Any) -> Prediction:
        """The likeliest answer of each example, in the form of a `target`, without gradients."""
        with torch.no_grad():
            return predict(self._batcher, self._unlabelled("predict", goal, keywords))

    @uncompiled
    def bind(self, goal: Goal | Sequence[Goal], /, example: int = 0, **keywords: Any) -> Model:
        """One example of a batch as an ordinary model, to be explained, drawn or asked.

        It has the example's facts, the learned weights, and a probabilistic clause for each
        prediction that the goal depends on.
        """
        call = self._unlabelled("bind", goal, keywords)
        if type(example) is not int or not 0 <= example < call.count:
            raise PlpError(f"there is no example {example!r} in a batch of {call.count}")

        def prepare(shape: Shape, rows: ExampleRows) -> tuple[Shape, ShapeGroup]:
            if shape.sum and shape.names:
                return shape, shape.unlabelled_sum(rows, call.context.budget)
            return shape, shape.answers(False, rows, call.context.budget)

        [(shape, group)] = self._batcher.shapes.for_each(call, prepare, example)
        with torch.no_grad():
            self._batcher.run_networks([group])
            logs = LogWeights([group], self.learner, precise=True)
            weights = logs.of(logs.places[0][0]).exp().tolist()
        parameters, learned = self.learner.weights.current(shape.program)
        clauses = bound_clauses(parameters.learned_clauses(learned), group.question, weights)
        return self.model.with_only(clauses)

    def declare(self, *goals: Goal, **options: Unpack[Options]) -> None:
        """Make the weights of labels such as `t(_, X)` now, so that an optimiser gets them all.

        They are those that the goals reach or, without goals, that their clauses' bodies allow.
        """
        program, budget = self.model.program, Context(options).budget
        clauses = [Statement(each.statement) for each in tunable_clauses(program).values()]
        wanted = [asked(goal, program.operators) for goal in goals]
        try:
            heads = wanted or [Asked(each.heads[0]) for each in clauses] or [Asked("true")]
            GroundQuestion(self.learner, program, heads, [], True, budget)
        except PlpError as error:
            example = 'name the values in a goal, as in declare("member(X, [a, b]), bias(X)")'
            error.hint = error.hint if goals else example
            raise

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

    def _call(self, goal: Any, keywords: Mapping[str, Any]) -> Call:
        if isinstance(goal, Goal):
            return Call(self.learner, [goal], None, self._method, keywords)
        return Call(self.learner, [], [] if goal is None else goal, self._method, keywords)

    def _unlabelled(
        self, name: str, goal: Goal | Sequence[Goal], keywords: Mapping[str, Any]
    ) -> Call:
        if (call := self._call(goal, keywords)).labels is not None:
            raise PlpError(f"{name} takes no target")
        return call

    def _answered(self, call: Call, log: bool) -> tuple[Tensor, list[ShapeGroup]]:
        groups = self._batcher.groups(call, True, log)
        self._batcher.run_networks(groups)
        return in_order(groups, self._batcher.answered(call, groups, log))[:, 0], groups


def _impossible(group: ShapeGroup, call: Call) -> list[int]:
    """The examples that are known to hold in no world, whatever their inputs."""
    if call.method == Method():
        never = circuit_of(group, True, call.context).is_impossible
    else:
        never = [literal == FALSE for literal in group.literals]
    picks = group.picks or [0] * len(group.rows.examples)
    return [
        at for at, pick in zip(group.rows.examples, picks, strict=True) if pick < 0 or never[pick]
    ]


def _never(example: int, call: Call) -> EvidenceError:
    what = str(call.goals[0] if call.own_goals is None else call.own_goals[example])
    what += "" if call.labels is None else f" with the target {call.labels[example]}"
    is_shared = call.own_goals is None and call.labels is None and call.facts is None
    place = "" if is_shared else f"in example {example}, "
    message = f"{place}{what} holds in no world, so its loss is infinite"
    return EvidenceError(message, hint="correct the goal, or leave the example out")
