"""`Model.sample` and `Model.estimate`.

Counted steps choose between the lineage and running forward. Neither the clock nor the number of
samples has a say, so that a seed always starts the same sequence.
"""

import gc
from collections.abc import Iterator, Sequence
from functools import partial

from plp.errors import LimitError, PlpError, ProgramError
from plp.grounding.planning import Fidelity
from plp.grounding.program import Program
from plp.grounding.simulation import has_no_grounding
from plp.inference.context import Context
from plp.inference.goals import blaming_evidence, grounded
from plp.inference.step_budgets import within
from plp.syntax.goals import Given, Goal, asked, conditions
from plp.tasks.approximate.result import Estimates, Sample, why_stopped
from plp.tasks.approximate.sampling.forward import ForwardSampler
from plp.tasks.approximate.sampling.from_lineage import LineageSampler
from plp.tasks.approximate.sampling.request import SamplingRequest

Goals = Sequence[Goal]

ESTIMATE_COUNT = 100_000
_FIRST_STEP_BUDGET, _GROWTH = 1e6, 4
# A grounding may have no end, so it is not worth more than so many forward samples, or steps.
_SAMPLES_A_GROUNDING = 300
_MOST_GROUNDING = 1e7


def sample(
    program: Program, goals: Goals, given: Given, request: SamplingRequest, context: Context
) -> Iterator[Sample]:
    """Check the question at once, and draw its samples as they are read."""
    workers = context.workers
    sampler = _sampler(program, goals, given, request, context)

    def drawn() -> Iterator[Sample]:
        with workers:
            yield from sampler.samples()

    return drawn()


def estimate(
    program: Program,
    goals: Goals,
    given: Given,
    request: SamplingRequest,
    confidence: float,
    context: Context,
) -> Estimates:
    if not (isinstance(confidence, float) and 0 < confidence < 1):
        raise PlpError(f"the confidence is between 0 and 1, not {confidence!r:.40}")
    stopped = ""
    with context.workers:
        sampler = _sampler(program, goals, given, request, context)
        try:
            sampler.count()
        except (LimitError, KeyboardInterrupt) as cause:
            if not sampler.tally().size:
                raise
            stopped = why_stopped(cause)
    return Estimates(*sampler.tally(), confidence, stopped)


def _sampler(
    program: Program, goals: Goals, given: Given, request: SamplingRequest, context: Context
) -> LineageSampler | ForwardSampler:
    """Grounding and a forward run take turns, until one proves the cheaper."""
    wanted = [asked(goal, program.operators) for goal in goals]
    budget, observed = context.budget, conditions(given, program.operators)
    forward, steps = ForwardSampler(program, wanted, observed, request, context), _FIRST_STEP_BUDGET
    fidelity = Fidelity.CHOICES if request.facts else Fidelity.PROBABILITIES
    ground = partial(grounded, program, wanted, observed, request.merge, fidelity=fidelity)
    try:
        budget.watch.begin("sampling")
        while (grounding := within(steps, budget, ground)) is None:
            gc.collect()  # An abandoned machine is cyclic, and may be large.
            cost = within(steps, budget, forward.steps_a_sample)
            if cost is not None and min(cost * _SAMPLES_A_GROUNDING, _MOST_GROUNDING) < steps:
                return forward
            steps *= _GROWTH
    except LimitError:
        gc.collect()
        budget.watch.look()
        return forward
    except ProgramError:
        if not has_no_grounding(program):
            raise
        return forward
    with blaming_evidence(grounding, observed):
        return LineageSampler(grounding, program.operators, request, context)
