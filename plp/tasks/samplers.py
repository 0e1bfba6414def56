"""The two sources of samples: a lineage, and a program that is run forward."""

import gc
import random
from collections import Counter
from collections.abc import Iterator
from itertools import count, islice
from typing import Any, NamedTuple

from librt.random import Random

from plp.arrays import ints_of
from plp.circuit.scaled import Scaled
from plp.errors import EvidenceError, ProgramError
from plp.goals import Asked, place_of
from plp.grounding.program import Program, add_clauses, empty_program
from plp.grounding.question import Grounding
from plp.grounding.storage.cells import Cells
from plp.grounding.storage.values import Slots
from plp.inference.approximate.draws import Batch, Drawer
from plp.inference.approximate.forward import OutOfTurn, Run, World
from plp.inference.approximate.ladder import lanes_of
from plp.inference.marginals import solve
from plp.limits import Budget
from plp.lineage.graph import Lineage
from plp.results.names import OutcomeNames
from plp.results.samples import Atoms, Facts, Sample
from plp.syntax.operators import Operators
from plp.terms import Value
from plp.workers import Cluster, Workers

_STEPS_A_BLOCK = 1_000_000
_RUNS_A_BLOCK = 128
_RUNS_BETWEEN_COLLECTIONS = 32
MOST_REJECTIONS = 100_000


class Order(NamedTuple):
    """What is asked of a sampler."""

    count: int  # type: ignore[assignment]
    seed: int | None
    merge: bool
    facts: bool
    jobs: int
    cluster: Cluster


class Tally(NamedTuple):
    """How many samples there have been, and in how many each atom held."""

    count: int = 0  # type: ignore[assignment]
    hits: Any = ()


class _Heads:
    """The heads of some choices, in the order of the program."""

    def __init__(self, lineage: Lineage, choices: list[int], operators: Operators) -> None:
        names, in_order = (
            OutcomeNames(lineage),
            sorted(choices, key=lineage.choices.clause.__getitem__),
        )
        self._heads = [head for choice in in_order for head in names.heads(choice)]
        self._atoms = Atoms([*map(names.name, self._heads)], [], operators)
        self._weights = lineage.choices.weight

    def facts(self, picked: list[int]) -> Facts:
        probability, chosen = Scaled(1.0), set(picked)
        for outcome in picked:
            probability = probability.times(Scaled(self._weights[outcome]))
        return Facts(self._atoms, [head in chosen for head in self._heads], probability)


class OnLineage:
    def __init__(
        self, drawer: Drawer, grounding: Grounding, operators: Operators, order: Order
    ) -> None:
        self._drawer = drawer
        self._order = order
        terms = [*map(grounding.answer_value, range(grounding.answers.size))]
        self._atoms = Atoms(terms, [] if order.merge else grounding.goals, operators)
        bounds, listed = grounding.lineage.choices.bounds, drawer.choices if order.facts else []
        self._outcomes = [each for at in listed for each in range(bounds[at], bounds[at + 1])]
        self._heads = _Heads(grounding.lineage, listed, operators) if order.facts else None

    def samples(self, workers: Workers) -> Iterator[Sample]:
        budget = self._drawer.question.budget
        for kept, queries, outcomes in self._batches(workers):
            for lane in lanes_of(kept):
                bit, facts = 1 << lane, None
                if self._heads:
                    words = zip(self._outcomes, outcomes, strict=True)
                    facts = self._heads.facts([outcome for outcome, word in words if word & bit])
                budget.spend(100 + 4 * (len(queries) + len(outcomes)))
                yield Sample(self._atoms, [word & bit != 0 for word in queries], facts)

    def tallies(self, workers: Workers) -> Iterator[Tally]:
        total, hits = 0, [0] * len(self._atoms.terms)
        for kept, queries, _ in self._batches(workers):
            total += kept.bit_count()
            hits = [
                old + (word & kept).bit_count() for old, word in zip(hits, queries, strict=True)
            ]
            yield Tally(total, hits)

    def listed(self, tally: Tally) -> tuple[Atoms, list[int]]:
        return self._atoms, tally.hits

    def _batches(self, workers: Workers) -> Iterator[Batch]:
        left, stage = self._order.count, self._drawer.question.budget.watch.begin("sampling")
        shared = self._drawer, self._outcomes, self._order.seed, left
        for block in workers.map(_draw_block, shared, count()):
            for batch in block:
                kept = batch.kept
                if kept.bit_count() > left:
                    kept = sum(1 << lane for lane in islice(lanes_of(kept), left))
                left -= kept.bit_count()
                stage.count("samples", kept.bit_count())
                yield batch._replace(kept=kept)
                if not left:
                    return


def _draw_block(
    shared: tuple[Drawer, list[int], int | None, int], block: int, budget: Budget
) -> list[Batch]:
    drawer, outcomes, seed, left = shared
    dice, listed = Random(_random(seed, block).getrandbits(62)), ints_of(outcomes)
    batches, end = [], budget.spent + _STEPS_A_BLOCK
    while left > 0 and budget.spent < end:
        batch = drawer.batch(dice, listed, budget)
        if batch.kept:
            batches.append(batch)
            left -= batch.kept.bit_count()
    return batches


class Forward:
    def __init__(
        self, program: Program, goals: list[Asked], given: list[Asked], order: Order, budget: Budget
    ) -> None:
        self._program = program
        self._goals = goals
        self._given = given
        self._order = order._replace(cluster=None)
        self._budget = budget
        self._repeating: set[int] = set()

    def __reduce__(self) -> tuple[object, ...]:
        settings = self._program.database.settings
        host = settings.arguments, settings.normalize, None, [*settings.predicates.values()]
        return _unpacked, (host, [*self._program.clauses()], self._goals, self._given, self._order)

    def steps_a_sample(self, budget: Budget) -> int:
        next(self._runs(-1, False, budget))
        return budget.spent

    def samples(self, workers: Workers) -> Iterator[Sample]:
        stage = self._budget.watch.begin("sampling")
        for sample in self._shared_out(workers) if workers.is_parallel else self._in_turn(0):
            stage.count("samples run forward", 1)
            yield sample

    def tallies(self, workers: Workers) -> Iterator[Tally]:
        hits: Counter[str] = Counter()
        self._seen: dict[str, Value] = {}
        for total, sample in enumerate(self.samples(workers), 1):
            self._asked = sample.atoms.goals
            self._seen.update(zip(sample.atoms.texts, sample.atoms.terms, strict=True))
            held = zip(sample.atoms.texts, sample.listed, strict=True)
            hits.update([text for text, value in held if value is not False])
            yield Tally(total, hits)

    def listed(self, tally: Tally) -> tuple[Atoms, list[int]]:
        """In the standard order of terms."""
        machine = World(self._program, random.Random(0), False, Budget()).machine(set())
        cells, seen = Cells(), [*self._seen.items()]
        for _, term in seen:
            cells.push(machine.database.encoder.encode(term, Slots()))
        ranked = [seen[at] for at in machine.order.ranking_of_facts(cells).to_list()]
        atoms = Atoms([term for _, term in ranked], self._asked, self._program.operators)
        return atoms, [min(tally.hits[text], tally.count) for text, _ in ranked]

    def _blocks(self) -> range:
        return range(-(-self._order.count // _RUNS_A_BLOCK))

    def _in_turn(self, first: int) -> Iterator[Sample]:
        before: Run | bool = False
        for block in self._blocks():
            for before in self._runs(block, before, self._budget):  # noqa: B020
                if block >= first:
                    yield self._sample(before)

    def _shared_out(self, workers: Workers) -> Iterator[Sample]:
        """Facts are named by source lines, and `previous/2` needs the sample before: both stay."""
        if self._order.facts:
            yield from self._in_turn(0)
            return
        for block, samples in enumerate(workers.map(Forward._block, self, self._blocks())):
            if samples is None:
                yield from self._in_turn(block)
                return
            yield from samples

    def _block(self, block: int, budget: Budget) -> list[Sample] | None:
        try:
            return [*map(self._sample, self._runs(block, block > 0, budget))]
        except OutOfTurn:
            return None

    def _runs(self, block: int, before: Run | bool, budget: Budget) -> Iterator[Run]:
        order, dice = self._order, _random(self._order.seed, block)
        goals, given = ([goal.term for goal in each] for each in (self._goals, self._given))
        left = min(_RUNS_A_BLOCK, order.count - block * _RUNS_A_BLOCK)
        for attempt in count(1):
            world = World(self._program, dice, before, budget)
            try:
                run = world.run(goals or None, given, order.merge, self._repeating)
            except ProgramError as error:
                error.span = error.span or place_of(error, self._goals + self._given)
                raise
            if attempt % _RUNS_BETWEEN_COLLECTIONS == 0:
                gc.collect(0)  # Machines are cyclic, and the command line turns the collector off.
            if run is not None:
                yield (before := run)
                left -= 1
                if not left:
                    return
            elif attempt == MOST_REJECTIONS and before is False:
                raise EvidenceError(
                    f"the evidence failed in all of {MOST_REJECTIONS:,} worlds",
                    hint="observe something likelier, such as a range in place of a value",
                )

    def _sample(self, run: Run) -> Sample:
        grounding, operators, facts = run.grounding, self._program.operators, None
        terms = [*map(grounding.answer_value, range(len(run.values)))]
        if self._order.facts:
            choices = [*map(grounding.lineage.choices.choice_of.__getitem__, run.picked)]
            facts = _Heads(grounding.lineage, choices, operators).facts(run.picked)
        atoms = Atoms(terms, [] if self._order.merge else grounding.goals, operators)
        return Sample(atoms, run.values, facts)


def _unpacked(
    host: tuple[Any, ...],
    clauses: list[Value],
    goals: list[Asked],
    given: list[Asked],
    order: Order,
) -> Forward:
    program = add_clauses(empty_program(*host), clauses, Budget(), solve)
    return Forward(program, goals, given, order, Budget())


def _random(seed: int | None, block: int) -> random.Random:
    return random.Random(f"{seed} {block}")
