"""Exact answers: a circuit for each shape, on a tape that runs all its examples at once."""

from collections import defaultdict
from functools import cached_property
from math import isqrt

import numpy as np
import torch
from torch import Tensor

from plp.arrays import Ints
from plp.circuit.batch.schedule import scheduled
from plp.circuit.batch.tape import Slots, Tape, slots_of
from plp.circuit.circuit import ZERO
from plp.errors import LimitError
from plp.inference.conflict import impossible
from plp.inference.context import Context
from plp.inference.goals import blaming_evidence
from plp.inference.marginals import compile_queries
from plp.inference.varying import answer_slots
from plp.limits import Budget
from plp.lineage.literals import FALSE
from plp.torch.function import TapeFunction
from plp.torch.predictions import evidence_guard
from plp.torch.question import ShapeGroup

# About two seconds, and what simplifying a large lineage takes.
_STEPS_FOR_ALL_LABELS, _STEPS_A_RULE = 50_000_000, 200


class ExactCircuit:
    """The (log-)probability of each of a group's literals, or of the one that an example picks."""

    def __init__(self, group: ShapeGroup, log: bool, context: Context) -> None:
        question, tape = group.question, Tape()
        weights, guards = question.weights_on(tape)
        answers, evidence = _inference(tape, weights, group, context)
        self._tape, self._answers = tape, answers
        guards.append(evidence_guard(tape, evidence))
        widths, self._side = question.widths, 0
        if group.picks is not None:
            self._side = isqrt(len(answers)) + 1
            answers, widths = _picked(tape, answers, self._side), [*widths, 2 * self._side]
        self._count, most = len(answers), 0.0 if log else 1.0
        self.function = TapeFunction(tape, widths, [answers], log, context.budget, most, guards)

    @cached_property
    def is_impossible(self) -> list[bool]:
        """For each literal, whether the circuit shows that it holds in no world."""
        return list(scheduled(self._tape, self._answers, False, Budget()).outputs == ZERO)

    def __call__(self, group: ShapeGroup, tensors: list[Tensor]) -> Tensor:
        examples = group.rows.examples
        if group.picks is not None:
            places = np.stack(np.divmod(group.picks, self._side), axis=1)
            one_hot = places[:, :, None] == np.arange(self._side)
            tensors = [*tensors, torch.from_numpy(one_hot).to(tensors[0])]
        return self.function(examples, [(len(examples), self._count)], *tensors)[0]


def compiled(group: ShapeGroup, log: bool, context: Context) -> list[ShapeGroup]:
    """Compile the group. If one circuit for all labels is out of reach, split it by label."""

    def is_within_reach() -> bool:
        steps = _STEPS_FOR_ALL_LABELS + _STEPS_A_RULE * int(group.question.lineage.rules.count())
        return context.within(steps, lambda own: circuit_of(group, log, own)) is not None

    key = compiled, group.key, context.engine
    if group.picks is None or group.question.prepared(key, is_within_reach):
        groups = [group]
    else:
        groups, members = [], defaultdict(list)
        for row, pick in enumerate(group.picks):
            members[pick].append(row)
        for pick, rows in members.items():
            literal = Ints(1, group.literals[pick] if pick >= 0 else FALSE)
            groups.append(
                ShapeGroup(group.question, group.rows.some(rows), (group.key, pick), literal)
            )
    for each in groups:
        circuit_of(each, log, context)
    return groups


def circuit_of(group: ShapeGroup, log: bool, context: Context) -> ExactCircuit:
    key = ExactCircuit, group.key, group.picks is None, log, context.engine
    try:
        return group.question.prepared(key, lambda: ExactCircuit(group, log, context))
    except LimitError as error:
        error.hint = "approximate it with top_k=3 or samples=1000, or raise the limit"
        raise


def _inference(
    tape: Tape, weights: Slots, group: ShapeGroup, context: Context
) -> tuple[Slots, Slots]:
    """Put `marginals` on the tape. Give the answers' slots, and the factors of the evidence."""
    grounding, lineage = group.question.grounding, group.question.lineage
    circuit, answers = compile_queries(
        lineage, group.literals, grounding.evidence, context.budget, context.engine
    )
    if ZERO in answers.evidence_roots.to_list():
        with blaming_evidence(grounding, group.question.given):
            raise impossible(lineage, grounding.evidence, context)
    leaves = np.append(weights, tape.constants(np.ones(2 * group.literals.size)))
    nodes = tape.include(circuit, leaves[slots_of(circuit.leaf_outcome)])
    return answer_slots(tape, nodes, answers), nodes[slots_of(answers.evidence_roots)]


def _picked(tape: Tape, answers: Slots, side: int) -> Slots:
    """Lay the answers out in a square, and take in a row and a column of it, each as one-hot."""
    square = np.append(answers, np.full(side * side - len(answers), ZERO)).reshape(side, side)
    row, column = tape.inputs(2 * side).reshape(2, side)
    in_column, picked = tape.new(side), tape.new(1)
    tape.add(in_column[:, None], square, column)
    tape.add(picked, in_column, row)
    return picked
