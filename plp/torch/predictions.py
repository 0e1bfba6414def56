"""What a network says about a choice: checked as a tensor, and turned into weights on a tape."""

import math

import numpy as np
import torch
from torch import Tensor

from plp.batch.tape import MINUS_ONE, Slots, Tape
from plp.circuit.circuit import ONE
from plp.errors import PlpError

_ROUNDING = 0.02  # Enough for a softmax in half precision.
_NUDGE = 1e-4  # Enough for finite differences at 0 and 1.


def weights_on(tape: Tape, count: int, width: int, logits: bool) -> Slots:
    """Take in `count` predictions of `width` numbers, and give a row of weights for each.

    One number is a fact's, whose weights are for true and for false. The sigmoid or softmax is
    taken on the tape, where it cannot saturate.
    """
    given = tape.inputs(count * width, log=logits).reshape(count, width)
    if width == 1 and not logits:
        rest = tape.new(count)[:, None]
        tape.add(rest, ONE)
        tape.add(rest, given, MINUS_ONE)
        return np.hstack([given, rest])
    if width == 1:
        given = np.hstack([given, np.full_like(given, ONE)])
    return tape.quotients(given, tape.sums(given))


def checked(predictions: Tensor, width: int, logits: bool, source: str) -> Tensor:
    """Probabilities or logits, with `width` of them in the last dimension.

    Integers are the numbers of values that are certain; for a fact, 1 is true and 0 false.
    """
    if not predictions.is_floating_point():
        return _certain(predictions.long(), width, logits, source)
    if not logits and predictions.numel():
        numbers = predictions.detach()
        excess = numbers - 1 if width == 1 else (numbers.sum(-1) - 1).abs() - _ROUNDING
        if not torch.maximum(excess.max(), -numbers.min()) <= _NUDGE:
            rule = "lie from 0 to 1" if width == 1 else "not be negative, and must add up to 1"
            hint = "if they are logits, pass logits=True"
            raise PlpError(f"the probabilities from {source} must {rule}", hint=hint)
    return predictions


def _certain(values: Tensor, width: int, logits: bool, source: str) -> Tensor:
    count = max(width, 2)
    if ((values < 0) | (values >= count)).any():
        raise PlpError(f"the integers from {source} number its values, from 0 to {count - 1}")
    holds = values[..., None] == torch.arange(count - width, count, device=values.device)
    if not logits:
        return holds.float()
    return torch.where(holds, math.inf if width == 1 else 0.0, -math.inf).float()
