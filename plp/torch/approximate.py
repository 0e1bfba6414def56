"""Approximate answers, from each example's own weights: by its top k proofs, or by samples."""

import math
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from plp.arrays import Ints, Random, ints_below, ints_of, vec
from plp.circuit.batch.tape import Slots, Tape, slots_of
from plp.circuit.circuit import ZERO
from plp.compiler.search.engine import searched
from plp.errors import EvidenceError
from plp.inference.context import Context
from plp.limits import Budget
from plp.lineage.formula import Roots, requiring
from plp.lineage.literals import FALSE
from plp.lineage.rewrite import Rewriter
from plp.lineage.worlds import LANES, Picks, Worlds
from plp.tasks.approximate.top_proofs import BinaryRules, KeptProofs, ProofBeam
from plp.torch.function import TapeFunction
from plp.torch.log_weights import LogWeights
from plp.torch.question import ShapeGroup

_MOST_PROOFS_TO_SEARCH = 32  # Search takes half the time on so few, and can stall on more.


class Simplified:
    """The formula of a group's literals, each with the evidence, and then of any evidence alone."""

    def __init__(self, group: ShapeGroup, context: Context) -> None:
        question, roots = group.question, Roots()
        evidence = question.grounding.evidence.to_list()
        observed = [question.atom([evidence])] if evidence else []
        joint = [question.atom([[literal, *observed]]) for literal in group.literals]
        for tag, literal in enumerate(joint + observed):
            roots.add(literal, tag)
        self.formula = context.compiler(question.lineage).simplify(roots)
        literals = self.formula.roots.literal.to_list()
        self._answers, self.evidence = literals[: len(joint)], ints_of(literals[len(joint) :])
        self._all = ints_of(self._answers)

    @cached_property
    def graph(self) -> BinaryRules:
        return BinaryRules(self.formula, Budget())

    def wanted(self, group: ShapeGroup, row: int) -> Ints:
        if group.picks is None:
            return self._all
        return Ints(1, self._answers[group.picks[row]] if group.picks[row] >= 0 else FALSE)


def simplified_of(group: ShapeGroup, context: Context) -> Simplified:
    return group.question.prepared((Simplified, group.key), lambda: Simplified(group, context))


def by_proofs(
    groups: list[ShapeGroup], weights: LogWeights, k: int, in_all: bool, log: bool, context: Context
) -> list[Tensor]:
    """The exact value of k proofs of each literal, or of k `in_all`. All share one circuit."""
    kept, budget = KeptProofs(), context.budget
    logs = weights.values.detach().cpu().double().numpy()
    roots, divisors, place = Ints(), dict[int, tuple[int, slice]](), 0
    for group, places in zip(groups, weights.places, strict=True):
        simplified = simplified_of(group, context)
        budget.watch.begin("proving")
        proofs = ProofBeam(simplified.graph, k, kept, budget)
        for row, own in enumerate(logs[places]):
            proofs.weigh(vec[float](own), place)
            found = proofs.of(simplified.wanted(group, row), in_all)
            roots.push_all(found)
            if simplified.evidence:
                # The answers' proofs are proofs of the evidence too, which keeps the ratio below 1.
                found.push_all(proofs.of(simplified.evidence, False))
                columns = slice(roots.size - found.size + 1, roots.size)
                divisors[group.rows.examples[row]] = kept.any_of(found), columns
            place += len(own)

    values = _evaluated(kept, slots_of(roots), divisors, weights, log, context)
    shapes = [
        (len(each.rows.examples), each.literals.size if each.picks is None else 1)
        for each in groups
    ]
    parts = torch.split(values, [rows * columns for rows, columns in shapes])
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]


def _evaluated(
    kept: KeptProofs,
    literals: Slots,
    divisors: dict[int, tuple[int, slice]],
    weights: LogWeights,
    log: bool,
    context: Context,
) -> Tensor:
    """The value of each literal. An example with evidence has its literal, and their slice."""
    compiler, budget = context.compiler(kept.lineage), context.budget
    rewriter = Rewriter(compiler.formula, budget)

    def node(literal: int) -> int:
        formula = rewriter.rewrite(requiring(Ints(1, literal)))
        if formula.rules.count() > _MOST_PROOFS_TO_SEARCH:
            return compiler.conjunction(Ints(1, literal))
        return searched(formula, compiler.builder, budget)

    nodes, proved = np.full(len(literals), ZERO), np.flatnonzero(literals != FALSE)
    nodes[proved] = [*map(node, literals[proved].tolist())]
    evidence = [node(literal) for literal, _ in divisors.values()]
    circuit, tape = compiler.finish(), Tape()
    places = slots_of(kept.places)[slots_of(circuit.leaf_outcome)]
    slots = tape.include(circuit, tape.inputs(len(places), log=True))
    answers = slots[nodes]
    for (example, (_, columns)), whole in zip(divisors.items(), evidence, strict=True):
        if whole == ZERO:
            raise EvidenceError(f"in example {example}, no proof of the evidence was found")
        answers[columns] = tape.quotients(answers[columns], slots[whole])
    function = TapeFunction(
        tape, [len(places)], [answers[proved]], log, budget, 0.0 if log else 1.0
    )
    leaves = weights.of(np.concatenate([each.ravel() for each in weights.places])[places])
    [values] = function([0], [proved.shape], leaves)
    zeros = values.new_full(literals.shape, -math.inf if log else 0.0)
    return zeros.index_copy(0, torch.from_numpy(proved).to(values.device), values)


def by_samples(group: ShapeGroup, logs: Tensor, count: int, log: bool, context: Context) -> Tensor:
    """How often each literal holds in `count` worlds. For a logarithm, half a hit is added."""
    simplified = simplified_of(group, context)
    context.budget.watch.begin("sampling")
    means: Tensor = _Frequencies.apply(logs, group, simplified, count, context.budget)  # type: ignore[no-untyped-call]
    if simplified.evidence:
        for row in (means[:, -1] == 0).nonzero()[:1].flatten().tolist():
            message = f"in example {group.rows.examples[row]}, no sample meets the evidence"
            raise EvidenceError(message, hint="draw more, or use top_k")
    means, wholes = (means[:, :-1], means[:, -1:]) if simplified.evidence else (means, 1.0)
    return ((count * means + 0.5) / (count * wholes + 1)).log() if log else means / wholes


class _Frequencies(torch.autograd.Function):
    """The gradient is the score function's, with the mean of the other worlds as each one's
    baseline (Kool, van Hoof and Welling, 2019). Worlds are kept as words of bits.
    """

    @staticmethod
    def forward(
        context: Any,
        logs: Tensor,
        group: ShapeGroup,
        simplified: Simplified,
        count: int,
        budget: Budget,
    ) -> Tensor:
        choices, worlds = group.question.lineage.choices, Worlds(simplified.formula)
        random, every = Random(int(torch.randint(1 << 62, ()))), ints_below(choices.count())
        context.words, context.count = [], count
        for row, weights in enumerate(logs.cpu().double().exp().tolist()):
            picks, picked, held = Picks(choices.bounds, weights), [], []
            wanted = np.append(
                slots_of(simplified.wanted(group, row)), slots_of(simplified.evidence)
            )
            for _ in range(-(-count // LANES)):
                picks.toss(every, random, budget)
                worlds.evaluate(picks, budget)
                picked.append(np.array(picks.words))
                held.append(np.asarray(worlds.holds)[wanted])
            context.words.append((np.stack(picked, axis=1), np.stack(held, axis=1)))
        means = [_bits(held, count).mean(axis=1) for _, held in context.words]
        return torch.from_numpy(np.array(means)).to(logs)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        gradients, count = [], context.count
        for (picked, held), seeds in zip(
            context.words, upstream.cpu().double().numpy(), strict=True
        ):
            rewards = seeds @ _bits(held, count)
            gradients.append(_bits(picked, count) @ (rewards - rewards.mean()) / (count - 1))
        return torch.from_numpy(np.array(gradients)).to(upstream), None, None, None, None


def _bits(words: np.ndarray, count: int) -> np.ndarray:
    """For each row of words, whether it has each of the first `count` worlds."""
    bits = np.unpackbits(words.astype("<i8").view(np.uint8), axis=1, bitorder="little")
    return bits.reshape(*words.shape, 64)[:, :, :LANES].reshape(len(words), words.shape[1] * LANES)[
        :, :count
    ]
