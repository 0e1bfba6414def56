"""`Model.sample` and `Model.estimate`.

Counted steps choose between the lineage and running forward. Neither the clock nor the number of
samples has a say, so that a seed always starts the same sequence.
"""

import gc
from collections.abc import Iterator
from functools import partial
from typing import Any, Protocol

from plp.errors import InexactError, LimitError, PlpError, ProgramError
from plp.grounding.planning import Fidelity
from plp.grounding.simulation import reads_previous_sample
from plp.inference.brackets import Ranking
from plp.inference.context import Context
from plp.inference.step_budgets import within
from plp.lineage.rare import spell_out_far_tails
from plp.syntax.goals import Asked
from plp.tasks.approximate.result import Estimates, Sample, Tally, why_stopped
from plp.tasks.approximate.sampling.forward import ForwardSampler
from plp.tasks.approximate.sampling.from_lineage import LineageSampler
from plp.tasks.approximate.sampling.request import SamplingRequest
from plp.tasks.inquiry import Grounded, Inquiry

CONFIDENCE = 0.95
ESTIMATE_COUNT = 100_000
_FIRST_TURN = 1_000_000
# A grounding may have no end, so it is not worth more than so many forward samples, or steps.
_SAMPLES_A_GROUNDING = 300
_MOST_GROUNDING = 1e7
_MOST_COMPILING = 1 << 27  # Of a circuit for all the draws, before it is left for forward runs.


class Sampler(Protocol):
    def count(self) -> None: ...

    def tally(self) -> Tally: ...


def sample(inquiry: Inquiry, request: SamplingRequest, context: Context) -> Iterator[Sample]:
    """Check the question at once, and draw its samples as they are read."""
    if request.facts and inquiry.actions:
        raise PlpError("a sample after an intervention has no list of facts")
    workers = context.workers
    sampler = _sampler(inquiry, request, False, context)

    def drawn() -> Iterator[Sample]:
        with workers:
            yield from sampler.samples()

    return drawn()


def estimate(
    inquiry: Inquiry,
    request: SamplingRequest,
    confidence: float,
    ranking: Ranking,
    context: Context,
) -> Estimates:
    if not (isinstance(confidence, float) and 0 < confidence < 1):
        raise PlpError(f"the confidence is between 0 and 1, not {confidence!r:.40}")
    with context.workers:
        try:
            return counted(_sampler(inquiry, request, True, context), confidence, ranking)
        except InexactError:
            return counted(ForwardSampler(inquiry, request, True, context), confidence, ranking)


def counted(sampler: Sampler, confidence: float, ranking: Ranking) -> Estimates:
    """The estimates from all the samples, or from those before a limit or Ctrl-C."""
    stopped = ""
    try:
        sampler.count()
    except (LimitError, KeyboardInterrupt) as cause:
        if not sampler.tally().size:
            raise
        stopped = why_stopped(cause)
    return Estimates(sampler.tally().ranked(ranking), confidence, stopped)


def _sampler(
    inquiry: Inquiry, request: SamplingRequest, is_estimate: bool, context: Context
) -> Any:
    """Grounding and a forward run take turns, until one proves the cheaper."""
    budget, next_turn = context.budget, _FIRST_TURN
    forward = ForwardSampler(inquiry, request, is_estimate, context)
    cost: int | None = None

    def is_dearer(spent: int) -> bool:
        nonlocal cost, next_turn
        if cost is None and spent > next_turn:
            cost, next_turn = within(2 * next_turn, budget, forward.steps_a_sample), 4 * next_turn
        return cost is not None and min(cost * _SAMPLES_A_GROUNDING, _MOST_GROUNDING) < spent

    fidelity = Fidelity.CHOICES if request.facts else Fidelity.PROBABILITIES
    manner: Any = {"depth": request.depth, "fidelity": fidelity, "may_vary": is_estimate}
    try:
        budget.watch.begin("sampling")
        question = within(_FIRST_TURN, budget, partial(inquiry.grounded, **manner), is_dearer)
        if question is None:
            gc.collect()  # An abandoned machine is cyclic, and may be large.
            return forward
        listing, atoms = question.listing, inquiry.measured_atoms(question.listing)
        if atoms and (inquiry.merge or not (is_estimate or question.evidence)):
            return forward
        if atoms:
            from plp.tasks.values import spread_goals

            goals = [*map(Asked, listing.names.goals), *spread_goals(atoms)]
            question = inquiry._replace(goals=goals).grounded(budget, **manner)
    except LimitError:
        gc.collect()
        budget.watch.look()
        return forward
    except ProgramError as error:
        # cplint's sampler runs a program as Prolog, where a cut may follow an uncertain goal.
        may_run = inquiry.program.is_cplint() or reads_previous_sample(inquiry.program)
        if not (isinstance(error, InexactError) or may_run):
            raise
        return forward
    with question.blame():
        sampler = _from_grounding(question, request, is_estimate, context)
    if sampler is None or not atoms:
        return sampler or forward
    from plp.tasks.approximate.sampling.valued import ValuedSampler

    return ValuedSampler(sampler, question.listing, listing, request.seed)


def _from_grounding(
    question: Grounded, request: SamplingRequest, is_estimate: bool, context: Context
) -> Sampler | None:
    """None if weights vary with hidden numbers, and the discrete part does not compile."""
    grounding = question.grounding
    is_weighed = grounding and grounding.valuation and grounding.valuation.varies
    if not (is_estimate and grounding and (is_weighed or question.lineage.choices.squarings)):
        spell_out_far_tails(question.lineage, "samples")
        return LineageSampler(question, request, context)
    from plp.tasks.approximate.sampling.batched import BatchedSampler

    compiled = partial(BatchedSampler, grounding, question.listing, request)
    if sampler := context.within(_MOST_COMPILING, compiled):
        sampler.budget = context.budget
    return sampler
