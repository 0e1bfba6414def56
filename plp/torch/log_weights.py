"""The weights of all the outcomes of a batch, whatever its shapes, in one tensor of logarithms."""

from collections import defaultdict
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from plp.circuit.batch.tape import Tape
from plp.errors import PlpError
from plp.limits import Budget
from plp.torch.function import TapeFunction
from plp.torch.learner import Learner
from plp.torch.predictions import weights_on
from plp.torch.question import ShapeGroup, refuse_mixed_devices

_Kind = tuple[int, bool, str]  # Of predictions: their width, whether they are logits, their source.


class LogWeights:
    """For each group, `places` has a row for each example, with each outcome's place in `values`.

    It takes a few operations of PyTorch for each network, and none for each shape. If it is
    `precise`, it is in double precision on the CPU.
    """

    def __init__(self, groups: list[ShapeGroup], learner: Learner, precise: bool = False) -> None:
        self._parts: list[Tensor] = []
        self._size, self._precise = 0, precise
        self.places = [
            np.empty((len(each.rows.examples), each.question.outcome_count), np.int64)
            for each in groups
        ]
        self._add_predictions(groups, learner)
        self._add_tuned(groups, learner)
        like = self._parts[0] if self._parts else self._cast(learner.weights.get_buffer("like"))
        fixed = [each.question.fixed for each in groups]
        for places, (outcomes, _) in zip(self.places, fixed, strict=True):
            places[:, outcomes] = self._size + np.arange(len(outcomes))
            self._size += len(outcomes)
        self._parts.append(torch.from_numpy(np.concatenate([x for _, x in fixed])).log().to(like))
        refuse_mixed_devices(self._parts)
        self.values = torch.cat(self._parts)
        if (is_nan := self.values.isnan().cpu().numpy()).any():
            example = min(
                group.rows.examples[row]
                for group, places in zip(groups, self.places, strict=True)
                for row in np.nonzero(is_nan[places])[0].tolist()
            )
            raise PlpError(f"in example {example}, a prediction or a weight is NaN")

    def of(self, places: np.ndarray) -> Tensor:
        return self.values[torch.from_numpy(places)]

    def _add_predictions(self, groups: list[ShapeGroup], learner: Learner) -> None:
        kinds: dict[_Kind, list[tuple[int, int]]] = defaultdict(list)
        for number, group in enumerate(groups):
            for at, call in enumerate(group.question.wiring.calls):
                kind = call.width, call.takes_logits(learner.logits), call.source(learner.networks)
                kinds[kind].append((number, at))
        for kind, members in kinds.items():
            outputs, owners, width = [], [], max(kind[0], 2)
            for number, at in members:
                question, rows = groups[number][:2]
                call, (outcomes, positions) = question.wiring.calls[at], question.layouts[at]
                firsts = self._size + len(call.choices) * width * np.arange(len(rows.examples))
                self.places[number][:, outcomes] = firsts[:, None] + positions
                self._size += len(call.choices) * width * len(rows.examples)
                outputs.append(self._cast(rows.own[call.name]).flatten())
                owners.append(np.repeat(rows.examples, len(call.choices)))
            refuse_mixed_devices(outputs)
            examples = np.concatenate(owners).tolist()
            shape = [(len(examples) * width,)]
            self._parts += _normaliser(*kind)(examples, shape, torch.cat(outputs))

    def _add_tuned(self, groups: list[ShapeGroup], learner: Learner) -> None:
        by_width: dict[int, dict[str, float]] = defaultdict(dict)
        for group in groups:
            for width, masses in group.question.masses.items():
                by_width[width] |= masses
        first: dict[str, int] = {}
        for width, masses in by_width.items():
            first |= zip(
                masses, range(self._size, self._size + width * len(masses), width), strict=True
            )
            self._size += width * len(masses)
            logits = self._cast(learner.weights.joined([*masses])).reshape(-1, width)
            logits = logits.to(torch.promote_types(logits.dtype, torch.float32))
            shares = logits.log_softmax(1) + logits.new_tensor([*masses.values()]).log()[:, None]
            self._parts.append(shares.flatten())
        for places, group in zip(self.places, groups, strict=True):
            own = [
                np.add.outer([first[key] for key in keys], np.arange(width)).ravel()
                for width, keys in group.question.masses.items()
            ]
            if own:
                outcomes, positions = group.question.layouts[-1]
                places[:, outcomes] = np.concatenate(own)[positions]

    def _cast(self, tensor: Tensor) -> Tensor:
        return tensor.cpu().double() if self._precise else tensor


@lru_cache(maxsize=256)
def _normaliser(width: int, logits: bool, source: str) -> TapeFunction:
    weights, guards = weights_on(tape := Tape(), 1, width, logits, source)
    return TapeFunction(tape, [width], [weights.ravel()], True, Budget(), 0.0, guards)
