"""Exact samples from a lineage, given its evidence, many worlds at a time.

Only the evidence needs a circuit. The choices that it depends on are drawn from that, and the rest
by their own weights. Where it does not compile, the *proposal* is the circuit of a relaxation that
holds wherever the evidence does, and the worlds that then fail the evidence are rejected.
"""

import sys
from collections import deque
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, count, islice
from math import inf
from typing import NamedTuple

from plp.arrays import Ints, Random, ints_of
from plp.circuit.sampler import ModelSampler, sampler_of
from plp.inference.choices import outcomes_of, relevant_choices
from plp.inference.context import Context
from plp.inference.parallel.shipping import Shipped
from plp.inference.smooth import compile_smooth
from plp.limits import Budget
from plp.lineage.graph import Lineage
from plp.lineage.literals import negate
from plp.lineage.worlds import EVERY_LANE, LANES
from plp.tasks.approximate.question import Question, easy_and_hard, first_step_budget
from plp.tasks.approximate.refinement import RefinementSchedule, Target, lanes_of
from plp.tasks.approximate.result import Sample, Tally
from plp.tasks.approximate.sampling.request import Heads, SamplingRequest, block_random
from plp.tasks.inquiry import Grounded

_LIKELY_ENOUGH = 0.5  # A proposal that keeps this share of its worlds is not worth improving.
_TRIAL_SHARE = 0.125  # Of a step budget: what it may cost to measure how many worlds are kept.
_ENOUGH_TO_MEASURE = 200
_PROGRESS = 0.6  # A new proposal has stalled if a sample costs more than this share of before.
# How many step budgets a batch may cost before a better proposal is looked for.
_BATCH_BUDGETS, _STALLED_BUDGETS = 2, 100
_FIRST_BATCH, _BATCH_GROWTH = 100, 10
_MOST_ATTEMPTS_COUNTED = 8
_STEPS_A_BLOCK = 1_000_000
_BLOCKS_A_BATCH = 1 << 64  # More than any needs, so that no two blocks share a seed.


class Proposal(NamedTuple):
    """A circuit to draw from, and the outcome that each of its inputs is."""

    sampler: ModelSampler
    outcomes: list[int]


class DrawnWorlds(NamedTuple):
    """Words with a bit for each world: for the evidence, each query, and each listed outcome."""

    kept: int
    queries: list[int]
    outcomes: list[int]


class WorldSampler:
    """Draws worlds from the prior, or from a proposal, and evaluates the question in them."""

    def __init__(self, question: Question, proposal: Proposal | None = None) -> None:
        self.question = question
        self._proposal = proposal
        self._proposed = ints_of(proposal.outcomes if proposal else [])
        lineage = question.lineage
        self.choices = sorted(relevant_choices(lineage, [*question.queries, *question.evidence]))
        proposed = set(map(lineage.choices.choice_of.__getitem__, self._proposed))
        self._free = ints_of([choice for choice in self.choices if choice not in proposed])

    def __reduce__(self) -> tuple[object, ...]:
        question = self.question
        asked = question.queries.to_list(), question.evidence.to_list()
        return _unpacked, (Shipped(question.lineage), *asked, self._proposal)

    def draw(self, random: Random, listed: Ints, budget: Budget) -> DrawnWorlds:
        picks, queries = self.question.picks, self.question.queries.size
        picks.toss(self._free, random, budget)
        if self._proposal is not None:
            self._proposal.sampler.draw(random, budget)
            picks.put(self._proposed, self._proposal.sampler.words)
        words, kept = self.question.evaluated(budget), EVERY_LANE
        for word in words[queries:]:
            kept &= word
        budget.spend(200 + 2 * len(words))
        return DrawnWorlds(kept, words[:queries], picks.of(listed))

    def trial(self, steps: float) -> tuple[float, float]:
        """Measure the share of worlds that are kept, and the steps that a world costs."""
        budget, random = self.question.budget, Random(0)
        start, kept, tried = budget.spent, 0, 0
        while kept < _ENOUGH_TO_MEASURE and (not tried or int(budget.spent - start) < steps):
            kept += self.draw(random, Ints(), budget).kept.bit_count()
            tried += LANES
        return kept / tried, (budget.spent - start) / tried


def _batches_for(question: Question) -> Iterator[tuple[WorldSampler, int]]:
    """Yield a sampler and a size for each batch of samples. The batches grow.

    A better proposal is looked for whenever that costs less than the next batch. So the effort
    grows with the samples drawn, and the first do not depend on how many follow.
    """
    question.refuse_false_evidence()
    sampler, steps = WorldSampler(question), first_step_budget(question.formula)
    proposals, before, size, attempts = _Proposals(question), inf, _FIRST_BATCH, 0
    while question.evidence:
        share, steps_a_world = sampler.trial(_TRIAL_SHARE * steps)
        if share > _LIKELY_ENOUGH:
            break
        cost = steps_a_world / share if share else inf
        has_stalled = cost > _PROGRESS * before
        while size * cost < (_STALLED_BUDGETS if has_stalled else _BATCH_BUDGETS) * steps:
            yield sampler, size
            size *= _BATCH_GROWTH
        # The longer the evidence has failed to compile, the smaller its share of the steps.
        before, attempts = cost, min(attempts + 1, _MOST_ATTEMPTS_COUNTED)
        if exact := question.context.within(steps / attempts, proposals.exact):
            sampler = WorldSampler(question, exact)
            break
        if relaxed := proposals.tighter(steps):
            sampler = WorldSampler(question, relaxed)
        steps *= 2
    yield sampler, sys.maxsize


class _Proposals:
    """Compiles the evidence, or ever tighter relaxations of it."""

    def __init__(self, question: Question) -> None:
        self._question = question

    def exact(self, context: Context) -> Proposal:
        return self._proposal(self._question.lineage, self._question.evidence, context)

    def tighter(self, steps: int) -> Proposal | None:
        last = deque(self._schedule.refine(steps, self._relaxed, self._question.context), maxlen=1)
        return last[0] if last else None

    @cached_property
    def _schedule(self) -> RefinementSchedule:
        question = self._question
        easy, hard = easy_and_hard(question.evidence_parts)
        targets = [Target(negate(literal), literal) for literal in hard]
        return RefinementSchedule(question.stratified, question.picks, targets, easy)

    def _relaxed(self, level: int, context: Context) -> Proposal:
        denied = [negate(each) for part, _ in self._question.evidence_parts for each in part]
        relaxation = self._schedule.relaxation(level, denied, context.budget)
        required = ints_of([*map(negate, relaxation.sure)])
        circuit, outcomes = self._proposal(relaxation.lineage, required, context)
        return Proposal(circuit, [relaxation.origin[outcome] for outcome in outcomes])

    def _proposal(self, lineage: Lineage, required: Ints, context: Context) -> Proposal:
        compiled = compile_smooth(lineage, required, Ints(), context.budget, context.engine)
        sampler = sampler_of(compiled.smooth, compiled.weights(), context.budget)
        if sampler is None:
            raise self._question.contradiction()
        return Proposal(sampler, compiled.outcomes)


class LineageSampler:
    """Turns the worlds that are drawn from a grounding into samples, or counts them."""

    def __init__(self, question: Grounded, request: SamplingRequest, context: Context) -> None:
        lineage, operators = question.lineage, question.listing.operators
        batches = _batches_for(Question(*question[:3], context))
        first = next(batches)  # So that impossible evidence is refused at once.
        self._batches = chain([first], batches)
        self._request, self._context = request, context
        self._listing = question.listing
        self._tally = Tally(self._listing, [0] * question.queries.size, 0)
        listed = first[0].choices if request.facts else []
        self._outcomes = [each for at in listed for each in outcomes_of(lineage.choices, at)]
        self._heads = Heads(lineage, listed, operators) if request.facts else None

    def samples(self) -> Iterator[Sample]:
        for kept, queries, outcomes in self._draws():
            for lane in lanes_of(kept):
                bit, facts = 1 << lane, None
                if self._heads:
                    words = zip(self._outcomes, outcomes, strict=True)
                    facts = self._heads.facts([outcome for outcome, word in words if word & bit])
                self._context.budget.spend(100 + 4 * (len(queries) + len(outcomes)))
                yield Sample(self._listing, [word & bit != 0 for word in queries], facts)

    def count(self) -> None:
        for kept, queries, _ in self._draws():
            listing, hits, size = self._tally[:3]
            hits = [k + (word & kept).bit_count() for k, word in zip(hits, queries, strict=True)]
            self._tally = Tally(listing, hits, size + kept.bit_count())

    def tally(self) -> Tally:
        return self._tally

    def _draws(self) -> Iterator[DrawnWorlds]:
        """Draws that keep, between them, exactly as many worlds as were asked for."""
        left = self._request.size
        for number, (sampler, size) in enumerate(self._batches):
            yield from self._drawn_by(sampler, min(size, left), number * _BLOCKS_A_BATCH)
            if (left := left - size) <= 0:
                return

    def _drawn_by(self, sampler: WorldSampler, left: int, first: int) -> Iterator[DrawnWorlds]:
        stage = self._context.budget.watch.begin("sampling")
        shared = sampler, self._outcomes, self._request.seed, left
        blocks = self._context.workers.map(_draw_block, shared, count(first))
        for draw in chain.from_iterable(blocks):
            kept = draw.kept
            if kept.bit_count() > left:
                kept = sum(1 << lane for lane in islice(lanes_of(kept), left))
            left -= kept.bit_count()
            stage.count("samples", kept.bit_count())
            yield draw._replace(kept=kept)
            if not left:
                return


def _draw_block(
    shared: tuple[WorldSampler, list[int], int, int], block: int, budget: Budget
) -> list[DrawnWorlds]:
    sampler, outcomes, seed, left = shared
    random, listed = Random(block_random(seed, block).getrandbits(62)), ints_of(outcomes)
    draws, end = [], budget.spent + _STEPS_A_BLOCK
    while left > 0 and budget.spent < end:
        draw = sampler.draw(random, listed, budget)
        if draw.kept:
            draws.append(draw)
            left -= draw.kept.bit_count()
    return draws


def _unpacked(
    shipped: Shipped, queries: list[int], evidence: list[int], proposal: Proposal | None
) -> WorldSampler:
    question = Question(shipped.lineage, ints_of(queries), ints_of(evidence), Context({}))
    return WorldSampler(question, proposal)
