"""The likeliest answer of each example."""

import math
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from plp.errors import LimitError
from plp.grounding.renaming import restored
from plp.grounding.sums import LABEL_DIGIT, LinearSum
from plp.torch.batcher import ShapeBatcher, in_order
from plp.torch.calls import Call, Method
from plp.torch.exact import circuit_of
from plp.torch.function import precision
from plp.torch.inputs import ExampleRows
from plp.torch.question import ShapeGroup
from plp.torch.shape import Shape

_NUMBERS_AT_ONCE = 1 << 22
_MOST_PREFIXES = 1 << 20
_ROUNDING = 1e-9


class Prediction(NamedTuple):
    """For each example, its likeliest answer in the form of a `target`, or None if it has none."""

    labels: list[Any]
    log_probabilities: Tensor


def predict(batcher: ShapeBatcher, call: Call) -> Prediction:
    budget = call.context.budget

    def prepare(shape: Shape, rows: ExampleRows) -> tuple[ShapeGroup, LinearSum | list[Any]]:
        if shape.sum and shape.names:
            return shape.unlabelled_sum(rows, budget), shape.sum
        group, candidates = shape.candidates(rows, budget)
        if call.method == Method():
            circuit_of(group, True, call.context)
        return group, candidates

    prepared = [*batcher.shapes.for_each(call, prepare)]
    groups, labels, logs = [group for group, _ in prepared], [None] * call.count, []
    batcher.run_networks(groups)
    for group, candidates in prepared:
        if isinstance(candidates, LinearSum):
            found, best = _best_sums(candidates, group, call)
        else:
            found, best = _best_columns(batcher, candidates, group, call)
        logs.append(best)
        for example, label in zip(group.rows.examples, found, strict=True):
            labels[example] = label
    return Prediction(labels, in_order(groups, logs).flatten())


def _best_columns(
    batcher: ShapeBatcher, candidates: list[Any], group: ShapeGroup, call: Call
) -> tuple[list[Any], Tensor]:
    labels, logs, count = [], [], len(group.rows.examples)
    step = max(1, _NUMBERS_AT_ONCE // (1 + len(candidates)))
    for first in range(0, max(count, 1), step):
        some = _some(group, [*range(first, min(first + step, count))])
        [columns] = batcher.answered(call, [some], True, in_all=True)
        best, places = torch.nn.functional.pad(columns, (0, 1), value=-math.inf).max(dim=1)
        logs.append(best)
        for log, at, constants in zip(
            best.tolist(), places.tolist(), some.rows.constants, strict=True
        ):
            labels.append(_as_label(candidates[at], constants) if log > -math.inf else None)
    return labels, torch.cat(logs)


def _as_label(values: Any, constants: list[Any]) -> Any:
    if isinstance(values, bool):
        return values
    values = restored(values, constants)
    return values[0] if len(values) == 1 else tuple(values)


def _some(group: ShapeGroup, members: list[int]) -> ShapeGroup:
    """Some rows of a group whose networks have run. They may repeat."""
    rows, count = group.rows.some(members), len(group.rows.examples)
    for call in group.question.wiring.calls:
        output = group.rows.own[call.name]
        rows.own[call.name] = output.reshape(count, len(call.choices) * call.width)[members]
    return group._replace(rows=rows)


def _best_sums(total: LinearSum, group: ShapeGroup, call: Call) -> tuple[list[Any], Tensor]:
    """Branch and bound on the digits of the sum: no label is likelier than its lowest digits.

    With `top_k`, only so many prefixes are kept for each example.
    """
    count = len(group.rows.examples)
    floors = np.full(count, -np.inf)
    owners, prefixes, logs = _extended(total, group, call, call.method.top_k or 1, floors)
    if not call.method.top_k:
        floors[owners] = logs - _ROUNDING
        owners, prefixes, logs = _extended(total, group, call, _MOST_PREFIXES, floors)
    best = np.searchsorted(owners, np.arange(count))
    dtype = precision(group.question.tensors(group.rows))
    labels = [total.value(prefixes[at].tolist()) if logs[at] > -np.inf else None for at in best]
    return labels, torch.from_numpy(logs[best]).to(dtype).to(group.rows.inputs.device)


def _extended(
    total: LinearSum, group: ShapeGroup, call: Call, most: int, floors: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Whole labels by example, the likeliest first, with their examples and log-probabilities."""
    owners = np.arange(len(floors))
    prefixes, logs = np.zeros((len(owners), 0), np.int64), np.zeros(len(owners))
    for radix in total.radices:
        if len(owners) > max(_MOST_PREFIXES, len(floors)):
            message = "too many sums are about as likely to find the best"
            raise LimitError(message, hint="approximate it with top_k=3")
        digits = np.tile(np.arange(radix), len(owners))[:, None]
        owners, prefixes = owners.repeat(radix), np.hstack([prefixes.repeat(radix, 0), digits])
        logs = _logs_of_prefixes(total, group, call, owners, prefixes)
        order = np.lexsort((-logs, owners))
        ranks = np.arange(len(order)) - np.searchsorted(owners, owners)
        order = order[(ranks == 0) | (ranks < most) & (logs[order] >= floors[owners])]
        owners, prefixes, logs = owners[order], prefixes[order], logs[order]
    return owners, prefixes, logs


def _logs_of_prefixes(
    total: LinearSum, group: ShapeGroup, call: Call, owners: np.ndarray, prefixes: np.ndarray
) -> np.ndarray:
    """A digit that is still open gets even weights, which divide the result by their number."""
    [label] = [each for each in group.question.wiring.calls if each.inputs == (LABEL_DIGIT,)]
    circuit, logs = circuit_of(group, True, call.context), np.empty(len(owners))
    known, places = prefixes.shape[1], len(total.radices)
    step = max(1, _NUMBERS_AT_ONCE // sum(group.question.widths))
    for first in range(0, len(owners), step):
        part = slice(first, first + step)
        some = _some(group, owners[part].tolist())
        digits = np.full((len(owners[part]), places, total.width), 1 / total.width)
        digits[:, :known] = prefixes[part, :, None] == np.arange(total.width)
        some.rows.own[label.name] = torch.from_numpy(digits).to(group.rows.inputs.device)
        logs[part] = circuit(some, some.question.tensors(some.rows)).cpu().numpy()[:, 0]
        call.context.budget.watch.look()
    logs += (places - known) * math.log(total.width)
    return logs
