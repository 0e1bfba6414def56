"""`Model.sample` and `Model.estimate`.

Counted steps choose between the lineage and running forward. Neither the clock nor the number of
samples has a say, so that a seed always starts the same sequence.
"""

import gc
import os
from collections.abc import Iterator, Sequence
from functools import partial

from plp.errors import LimitError, PlpError, ProgramError
from plp.goals import Given, Goal, asked, conditions, contradiction, grounded
from plp.grounding.program import Program
from plp.inference.allowance import within
from plp.inference.approximate.draws import stints_for
from plp.inference.approximate.forward import has_no_grounding
from plp.inference.approximate.question import Question
from plp.inference.conflict import Impossible
from plp.limits import Budget
from plp.options import Options, budget_of, engine_of
from plp.results.samples import Estimates, Sample
from plp.tasks.bounds import why_stopped
from plp.tasks.sampling.common import Order
from plp.tasks.sampling.forward import Forward
from plp.tasks.sampling.lineage import OnLineage
from plp.workers import Workers

__all__ = ["ESTIMATE_COUNT", "Order", "estimate", "sample"]

ESTIMATE_COUNT = 100_000
_FIRST_RATION = 1e6
# A grounding may have no end, so it is not worth more than so many forward samples, or steps.
_SAMPLES_A_GROUNDING = 300
_MOST_GROUNDING = 1e7


def sample(
    program: Program, goals: Sequence[Goal], given: Given, order: Order, options: Options
) -> Iterator[Sample]:
    budget = budget_of(options)
    workers = Workers(budget, order.jobs, order.cluster)
    sampler = _sampler(program, goals, given, _checked(order), budget, engine_of(options))

    def drawn() -> Iterator[Sample]:
        with workers:
            yield from sampler.samples(workers)

    return drawn()


def estimate(
    program: Program,
    goals: Sequence[Goal],
    given: Given,
    order: Order,
    confidence: float,
    options: Options,
) -> Estimates:
    if not (isinstance(confidence, float) and 0 < confidence < 1):
        raise PlpError(f"the confidence is between 0 and 1, not {confidence!r:.40}")
    budget, stopped = budget_of(options), ""
    with Workers(budget, order.jobs, order.cluster) as workers:
        sampler = _sampler(program, goals, given, _checked(order), budget, engine_of(options))
        try:
            sampler.count(workers)
        except (LimitError, KeyboardInterrupt) as cause:
            if not sampler.tally().size:
                raise
            stopped = why_stopped(cause)
    return Estimates(*sampler.tally(), confidence, stopped)


def _checked(order: Order) -> Order:
    if type(order.size) is not int or order.size < 1:
        raise PlpError(f"the count is a positive whole number, not {order.size!r:.40}")
    if order.seed is None:
        return order._replace(seed=int.from_bytes(os.urandom(16)))
    if type(order.seed) is not int:
        raise PlpError(f"the seed is a whole number, not {order.seed!r:.40}")
    return order


def _sampler(
    program: Program, goals: Sequence[Goal], given: Given, order: Order, budget: Budget, engine: str
) -> OnLineage | Forward:
    """Grounding and a forward run take turns, until one proves the cheaper."""
    wanted = [asked(goal, program.operators) for goal in goals]
    observed = conditions(given, program.operators)
    forward, ration = Forward(program, wanted, observed, order, budget), _FIRST_RATION
    ground = partial(grounded, program, wanted, observed, order.merge)
    try:
        budget.watch.begin("sampling")
        while (grounding := within(ration, budget, ground)) is None:
            gc.collect()  # An abandoned machine is cyclic, and may be large.
            steps = within(ration, budget, forward.steps_a_sample)
            if steps is not None and min(steps * _SAMPLES_A_GROUNDING, _MOST_GROUNDING) < ration:
                return forward
            ration *= 4
    except LimitError:
        gc.collect()
        budget.watch.look()
        return forward
    except ProgramError:
        if not has_no_grounding(program):
            raise
        return forward
    question = Question(grounding.lineage, grounding.answers, grounding.evidence, budget, engine)
    try:
        return OnLineage(stints_for(question), grounding, program.operators, order)
    except Impossible as conflict:
        raise contradiction(conflict, grounding, observed) from None
