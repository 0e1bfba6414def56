"""Semantic loss (Xu et al., 2018): how surprised independent predictions are by a constraint."""

import math
import warnings
from typing import Literal, TypeAlias, Unpack

from torch import Tensor

from plp.circuit.batch.tape import Slots, Tape, slots_of
from plp.circuit.circuit import ZERO
from plp.errors import PlpError
from plp.formulas import Formula
from plp.formulas.formula import Over
from plp.inference.context import Context, Options
from plp.torch.function import TapeFunction, uncompiled
from plp.torch.predictions import certain, evidence_guard, weights_on

Reduction: TypeAlias = Literal["mean", "sum", "none"]

_MOST_KEPT = 64
_kept: dict[object, TapeFunction] = {}  # Those that were used last.


@uncompiled
def semantic_loss(
    formula: Formula,
    predictions: Tensor,
    *,
    logits: bool = False,
    over: Over = None,
    reduction: Reduction = "mean",
    given: Formula | None = None,
    **options: Unpack[Options],
) -> Tensor:
    """Minus the log-probability that the formula holds, where the one that is `given` does.

    The last dimension has a column for each variable of `over`. By default that is x1, x2, x3...,
    or `formula.variables` if some have names. A formula is compiled at its first use.
    """
    for each in [formula] if given is None else [formula, given]:
        if not isinstance(each, Formula):
            hint = "for a goal, call the semantic_loss of a NeuralModel"
            raise PlpError(f"{each!r:.40} is not a formula", hint=hint)
    if not isinstance(predictions, Tensor) or not predictions.dim():
        raise PlpError("the predictions are a tensor, with a column for each variable")
    *shape, width = predictions.shape
    if not predictions.is_floating_point():
        predictions, logits = certain(predictions, 1, False, "the tensor"), False
    key = formula, given, None if over is None else tuple(over), width, bool(logits)
    function = _kept.pop(key, None) or _compiled(*key, options)
    _kept[key] = function
    if len(_kept) > _MOST_KEPT:
        del _kept[next(iter(_kept))]
    return reduced(-function(range(math.prod(shape)), [shape], predictions)[0], reduction)


def reduced(losses: Tensor, reduction: Reduction) -> Tensor:
    """The losses, their sum or their mean. A warning names the example that makes one infinite."""
    if reduction not in ("mean", "sum", "none"):
        raise PlpError(f"unknown reduction {reduction!r:.40}", hint="try mean, sum or none")
    if reduction == "none":
        return losses
    total = losses.sum() if reduction == "sum" else losses.mean()
    if math.isinf(total.item()):
        message = f"example {int(losses.argmax())} has probability 0, so the loss is infinite"
        hint = "check its label, or pass logits if a softmax has saturated"
        warnings.warn(f"{message}: {hint}", stacklevel=4)
    return total


def _compiled(
    formula: Formula, given: Formula | None, over: Over, width: int, logits: bool, options: Options
) -> TapeFunction:
    formula, budget = formula if given is None else formula & given, Context(options).budget
    columns = list(formula.variables if over is None else over)
    if over is None and all(isinstance(name, int) for name in columns):
        columns = list(range(1, max([width, *map(int, formula.variables)]) + 1))
    if len(columns) != width:
        message = f"the predictions have {width} columns, but there are {len(columns)} variables"
        raise PlpError(message, hint="`over` says which variable each column is")
    tape = Tape()
    weights, guards = weights_on(tape, width, 1, logits, "the tensor")

    def probability(event: Formula) -> Slots:
        smooth = event.smooth(columns, engine=options.get("engine", "auto"), watch=budget.watch)
        if smooth.root == ZERO:
            raise PlpError("the formula can never hold, so its loss is infinite")
        leaves = weights.flat[slots_of(smooth.circuit.leaf_outcome)]
        return tape.include(smooth.circuit, leaves)[[smooth.root]]

    holds = probability(formula)
    if given is not None:
        guards.append(evidence_guard(tape, evidence := probability(given)))
        holds = tape.quotients(holds, evidence)
    return TapeFunction(tape, [width], [holds], True, budget, 0.0, guards)
