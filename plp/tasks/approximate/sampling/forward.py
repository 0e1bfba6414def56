"""Samples of a program that is run forward, making each choice when it is first met.

A run that fails the evidence is rejected, and observations weigh the others. No grounding is
needed, so the program may have infinitely many choices, and do anything with its values.
"""

import gc
from collections.abc import Iterator
from functools import cached_property, partial
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

from plp.errors import EvidenceError, InexactError, ProgramError
from plp.grounding.intervention import explaining_partial_settings
from plp.grounding.program import Program, add_clauses, empty_program
from plp.grounding.simulation import (
    Lessons,
    PreviousSampleNeeded,
    SampledWorld,
    Simulation,
    prepared,
    standard_order,
)
from plp.grounding.truncation import has_uncertain_recursion
from plp.inference.context import Context
from plp.inference.goals import span_in_goals
from plp.inference.marginals import solve
from plp.limits import Budget
from plp.results.answers import AnswerList, ListedNames, listed
from plp.tasks.approximate.result import Sample, Tally
from plp.tasks.approximate.sampling.lazy import LazyRuns
from plp.tasks.approximate.sampling.request import Heads, SamplingRequest, block_random
from plp.tasks.inquiry import Inquiry
from plp.terms import Value

if TYPE_CHECKING:
    from plp.tasks.approximate.sampling.weights import WeightedSums

_RUNS_A_BLOCK = 128
_RUNS_BETWEEN_COLLECTIONS = 32
_TRIAL = -1  # The number of the block that only measures the cost.
_TRIAL_RUNS, _TRIAL_STEPS = 16, 1 << 21
MOST_REJECTIONS = 100_000
_LOG_INFINITESIMAL = -1e9  # A density weighs nothing beside a mass.


class _Drawn(NamedTuple):
    sample: Sample
    is_decided: bool
    log_weight: float
    densities: int


class ForwardSampler:
    """Runs the program once for each sample. A worker gets its clauses, and loads them again."""

    def __init__(
        self, inquiry: Inquiry, request: SamplingRequest, is_estimate: bool, context: Context
    ) -> None:
        self._inquiry = inquiry
        self._request = request
        self._is_estimate = is_estimate
        self._context = context
        self.is_lazy = False
        self._answered: list[Value] = []
        # The column of each answer in the sums. The first is for the samples that are undecided.
        self._columns: dict[str, int] = {"": 0}
        self._seen: list[tuple[Value, dict[str, Value]]] = [("", {})]

    def __reduce__(self) -> tuple[object, ...]:
        program, question = self._inquiry.program, self._inquiry[1:]
        settings = program.settings
        host = settings.arguments, settings.normalize, None, [*settings.predicates.values()]
        arguments = host, [*program.clauses()], question, self._request
        return _unpacked, (*arguments, self._is_estimate), {"is_lazy": self.is_lazy}

    def steps_a_sample(self, budget: Budget) -> int:
        """The cost of a first sample. Those that follow it find out whether to be lazy."""
        runs = (run for run in self._runs(_TRIAL, False, budget) if run.is_decided)
        next(runs, None)
        cost = budget.spent
        for _ in range(_TRIAL_RUNS if self._may_deepen() else 0):
            if self.is_lazy or budget.spent > _TRIAL_STEPS or next(runs, None) is None:
                break
        return cost

    def samples(self) -> Iterator[Sample]:
        for drawn in self._drawn():
            if drawn.log_weight or drawn.densities:
                raise InexactError(
                    "samples given a reading or a likelihood are drawn only where there is an "
                    "exact answer"
                )
            yield drawn.sample

    def count(self) -> None:
        import numpy as np

        sums, columns, usual_densities = self._sums, self._columns, None
        for sample, is_decided, log_weight, densities in self._drawn():
            names, held = sample.listing.names, [] if is_decided else [0]
            self._answered = names.goals
            for at, value in enumerate(sample.listed):
                column = columns.setdefault(names.answer_text(at), len(columns))
                if column == len(self._seen):
                    self._seen.append((names.answer_value(at), names.answer_bindings(at)))
                if value is not False:
                    held.append(column)
            usual_densities = densities if usual_densities is None else usual_densities
            log = np.array([log_weight + _LOG_INFINITESIMAL * (densities - usual_densities)])
            [weight] = sums.add(log, np.ones((1, len(held))), np.array(held, np.intp))
            for at, value in enumerate(sample.listed):
                if not isinstance(value, bool):
                    sums.values.of(names.answer_value(at)).add(value, weight)

    def tally(self) -> Tally:
        """What `count` has seen so far, in the standard order of terms."""
        program, terms = self._inquiry.program, [term for term, _ in self._seen]
        names = ListedNames(terms, self._answered, program.operators, [it[1] for it in self._seen])
        tally = self._sums.tally(AnswerList(names, len(terms), program.operators, False))
        answers = tally.at([at + 1 for at in standard_order(program, terms[1:])])
        listing = answers.listing._replace(has_all=not self._inquiry.merge)
        return answers._replace(listing=listing, undecided=tally.hits[0])

    @cached_property
    def _sums(self) -> "WeightedSums":
        from plp.tasks.approximate.sampling.weights import WeightedSums

        return WeightedSums(self._inquiry.program.operators)

    def _drawn(self) -> Iterator[_Drawn]:
        stage = self._context.budget.watch.begin("sampling")
        # Facts are named by their source lines, which workers lack.
        is_shared = self._context.is_parallel and not self._request.facts
        for drawn in self._shared_out() if is_shared else self._in_turn(0):
            stage.count("samples run forward", 1)
            yield drawn

    @cached_property
    def _programs(self) -> list[Program]:
        """That of the actual world and, after an intervention, that of the other."""
        inquiry, budget = self._inquiry, Budget(self._context.budget.watch)
        if not inquiry.actions:
            return prepared([inquiry.program], budget, solve)
        from plp.tasks.intervention.task import both_programs

        with both_programs(inquiry.program, inquiry.actions, budget) as programs:
            return prepared([*programs], budget, solve)

    def _may_deepen(self) -> bool:
        return self._is_recursive and not self._request.facts and self._request.depth is None

    @cached_property
    def _is_recursive(self) -> bool:
        return has_uncertain_recursion(self._inquiry.program, Budget(), solve)

    def _blocks(self) -> range:
        return range(-(-self._request.size // _RUNS_A_BLOCK))

    def _in_turn(self, first: int) -> Iterator[_Drawn]:
        before: SampledWorld | bool = False
        for block in self._blocks():
            for before in self._runs(block, before, self._context.budget):  # noqa: B020
                if block >= first:
                    yield self._sample(before)

    def _shared_out(self) -> Iterator[_Drawn]:
        """Let workers draw the blocks, until `previous/2` needs the sample before one of them."""
        drawn = self._context.workers.map(ForwardSampler._block, self, self._blocks())
        for block, samples in enumerate(drawn):
            if samples is None:
                yield from self._in_turn(block)
                return
            yield from samples

    def _block(self, block: int, budget: Budget) -> list[_Drawn] | None:
        try:
            return [*map(self._sample, self._runs(block, block > 0, budget))]
        except PreviousSampleNeeded:
            return None

    def _runs(
        self, block: int, before: SampledWorld | bool, budget: Budget
    ) -> Iterator[SampledWorld]:
        """The accepted runs of a block. `before` is the run before it, or whether there was one."""
        inquiry, request, random = (
            self._inquiry,
            self._request,
            block_random(self._request.seed, block),
        )
        left = min(_RUNS_A_BLOCK, request.size - block * _RUNS_A_BLOCK)
        lazy, lessons = LazyRuns(self.is_lazy, self._is_estimate, block == _TRIAL), Lessons()
        for attempt in count(1):
            run = partial(self._run, Simulation(self._programs, lessons, random, before, solve))
            try:
                if self._may_deepen():
                    world = lazy.decide(run, budget)
                else:
                    world = run(request.depth, budget)._replace(is_decided=True)
            except ProgramError as error:
                error.span = error.span or span_in_goals(error, inquiry.goals + inquiry.given)
                raise
            self.is_lazy = self.is_lazy or (block == _TRIAL and lazy.is_lazy)
            if attempt % _RUNS_BETWEEN_COLLECTIONS == 0:
                gc.collect(0)  # Machines are cyclic, and the command line turns the collector off.
            if world.fits or not world.is_decided:
                yield (before := world)
                left -= 1
                if not left:
                    return
            elif attempt == MOST_REJECTIONS and before is False:
                raise EvidenceError(
                    f"the evidence failed in all of {MOST_REJECTIONS:,} worlds",
                    hint="observe something likelier, such as a range in place of a value",
                )

    def _run(self, world: Simulation, depth: int | None, budget: Budget) -> SampledWorld:
        inquiry = self._inquiry
        goals, given, given_after = (
            [goal.term for goal in each]
            for each in (inquiry.goals, inquiry.given, inquiry.given_after)
        )
        is_final = self._request.depth is not None
        run = partial(world.run, merge=inquiry.merge, depth=depth, is_final=is_final, budget=budget)
        if not inquiry.actions:
            return run(0, goals or None, given)
        actual = run(0, [], given)
        if not actual.fits:
            return actual
        with explaining_partial_settings():
            imagined = run(1, goals or None, given_after)
        log, densities = (
            actual.log_weight + imagined.log_weight,
            actual.densities + imagined.densities,
        )
        return imagined._replace(log_weight=log, densities=densities)

    def _sample(self, run: SampledWorld) -> _Drawn:
        grounding, operators, facts = run.grounding, self._inquiry.program.operators, None
        if self._request.facts:
            choices = [*map(grounding.lineage.choices.choice_of.__getitem__, run.picked)]
            facts = Heads(grounding.lineage, choices, operators).facts(run.picked)
        size = len(run.values)
        listing = AnswerList(
            listed(grounding, size, operators), size, operators, not self._inquiry.merge
        )
        sample = Sample(listing, run.values, facts)
        return _Drawn(sample, run.is_decided, run.log_weight, run.densities)


def _unpacked(
    host: tuple[Any, ...], clauses: list[Value], question: tuple[Any, ...], *manner: Any
) -> ForwardSampler:
    program = add_clauses(empty_program(*host), clauses, Budget(), solve)
    request, is_estimate = manner
    return ForwardSampler(Inquiry(program, *question), request, is_estimate, Context({}))
