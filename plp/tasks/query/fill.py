"""A query that fills in what it cannot finish, with bounds or with estimates."""

import gc
from collections.abc import Callable, Sequence

from plp.arrays import ints_of
from plp.circuit.scaled import Scaled
from plp.errors import LimitError, PlpError
from plp.inference.brackets import Brackets, Ranking
from plp.inference.context import Context
from plp.tasks.approximate.bounds.refiner import tighten
from plp.tasks.approximate.bounds.task import bounds
from plp.tasks.approximate.result import Bounds, Estimates, bounds_from
from plp.tasks.approximate.sampling.from_lineage import LineageSampler
from plp.tasks.approximate.sampling.request import SamplingRequest, request_for
from plp.tasks.approximate.sampling.task import CONFIDENCE, ESTIMATE_COUNT, counted, estimate
from plp.tasks.inquiry import Inquiry
from plp.tasks.query.result import Answers
from plp.tasks.query.task import Progress

FILLS = ("bounds", "estimates")
_EXACT_SHARE = 2 / 3  # Of the time.


def filled(
    exactly: Callable[[list[Progress]], Answers],
    inquiry: Callable[[], Inquiry],
    fill: str,
    seed: int | None,
    ranking: Ranking,
    context: Context,
) -> Answers:
    if fill not in FILLS:
        raise PlpError(f'fill is "bounds" or "estimates", not {fill!r:.40}')
    watch, record = context.budget.watch, list[Progress]()
    request = request_for(ESTIMATE_COUNT, seed, facts=False)
    try:
        with watch.until(watch.timeout and _EXACT_SHARE * watch.timeout):
            answers = exactly(record)
        answers.leave(answers.unfinished)
        return answers
    except LimitError:
        if watch.is_cancelled:
            raise
    gc.collect()
    with watch.until(None if watch.timeout else 1 + watch.seconds() / _EXACT_SHARE):
        if record:
            return _from_lineage(record[-1], fill, request, context)
        rest: Bounds | Estimates
        if fill == "bounds":
            rest = bounds(inquiry(), ranking, None, context)
        else:
            rest = estimate(inquiry(), request, CONFIDENCE, ranking, context)
    answers = Answers(rest.listing.at([]), lambda _: Scaled(), None)
    answers.leave(rest)
    return answers


def _contenders(found: Estimates, queries: Sequence[int], brackets: Brackets) -> Estimates:
    """The estimates of these queries, but for those whose intervals miss the ranking."""
    likely = Brackets(0, brackets.ranking)
    likely.low, likely.high = brackets.low.copy(), brackets.high.copy()
    for query, (_, low, high) in zip(queries, found.values(), strict=True):
        likely.low[query], likely.high[query] = Scaled(low), Scaled(high)
    likely.review()
    kept = [at for at, query in enumerate(queries) if likely.is_contender(query)]
    order = Ranking(brackets.ranking.sort)
    return found.at(order.applied(kept, lambda at: Scaled(found.value_at(at).probability)))


def _from_lineage(
    progress: Progress, fill: str, request: SamplingRequest, context: Context
) -> Answers:
    question, brackets = progress.question, progress.agenda.brackets
    rest: Bounds | Estimates
    if fill == "bounds":
        stopped = tighten(question, progress.agenda, context)
        rest = bounds_from(question.listing, brackets, brackets.open(), stopped)
    else:
        left = brackets.open()
        literals = ints_of([question.queries[query] for query in left])
        question = question._replace(queries=literals, listing=question.listing.at(left))
        try:
            with context.workers, question.blame():
                sampler = LineageSampler(question, request, context)
                rest = _contenders(counted(sampler, CONFIDENCE, Ranking()), left, brackets)
        except LimitError as stop:
            stop.best = progress.answers() if brackets.has_settled_some else None
            raise
    answers = progress.answers()
    answers.leave(rest)
    return answers
