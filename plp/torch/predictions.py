"""What a network says about a choice: turned into weights on a tape, and checked there."""

import math

import numpy as np
import torch
from torch import Tensor

from plp.circuit.batch.tape import MINUS_ONE, Slots, Tape
from plp.circuit.circuit import ONE
from plp.errors import EvidenceError, PlpError
from plp.torch.function import SLACK, Guard, uncompiled

_ROUNDING = 0.02  # Enough for a softmax in half precision.


def weights_on(
    tape: Tape, count: int, width: int, logits: bool, source: str
) -> tuple[Slots, list[Guard]]:
    """Take in `count` predictions of `width` numbers, and give a row of weights for each.

    One number is a fact's, whose weights are for true and for false. The sigmoid or softmax is
    taken on the tape, where it cannot saturate.
    """
    given = tape.inputs(count * width, log=logits).reshape(count, width)
    if logits:
        given = np.hstack([given, np.full_like(given, ONE)]) if width == 1 else given
        return tape.quotients(given, tape.sums(given)), []
    hint = "if they are logits, pass logits=True"
    outside = tape.products(given, given)
    tape.add(outside, given, MINUS_ONE)
    guards = [Guard(outside, f"the probabilities of {source} are not all from 0 to 1", hint)]
    if width == 1:
        return np.hstack([given, tape.differences(ONE, given)]), guards
    totals = tape.sums(given)
    miss = tape.products(tape.differences(totals, ONE), tape.constants([SLACK**0.5 / _ROUNDING]))
    message = f"the probabilities of {source} do not add up to 1"
    return tape.quotients(given, totals), [*guards, Guard(tape.products(miss, miss), message, hint)]


def evidence_guard(tape: Tape, factors: Slots) -> Guard:
    is_zero = tape.differences(ONE, tape.quotients(factors, factors))
    return Guard(is_zero, "the evidence has probability 0", error=EvidenceError)


@uncompiled
def certain(values: Tensor, width: int, logits: bool, source: str) -> Tensor:
    """Turn integers into one-hot predictions. For a fact, 1 is true."""
    count = max(width, 2)
    holds = values.unsqueeze(-1) == torch.arange(count, device=values.device)
    if holds.count_nonzero().item() != values.numel():
        raise PlpError(f"the integers of {source} number its values, from 0 to {count - 1}")
    holds = holds[..., 1:] if width == 1 else holds
    return torch.where(holds, math.inf if width == 1 else 0.0, -math.inf) if logits else holds
