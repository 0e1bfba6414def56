"""`Model.bounds`: guaranteed bounds that tighten until they meet, or until they are stopped.

The whole grounding is refined if there is one. While it takes long, it takes turns with deepening.
"""

import gc

from plp.errors import LimitError
from plp.inference.brackets import Ranking
from plp.inference.contenders import settle_from_the_top
from plp.inference.context import Context
from plp.inference.step_budgets import within
from plp.lineage.rare import spell_out_far_tails
from plp.tasks.approximate.bounds.deepening import Deepening
from plp.tasks.approximate.bounds.refiner import tighten
from plp.tasks.approximate.result import Bounds, bounds_from, why_stopped
from plp.tasks.inquiry import Grounded, Inquiry, checked_depth
from plp.tasks.query.task import Progress

_HEAD_START = 1 << 20


def bounds(inquiry: Inquiry, ranking: Ranking, depth: int | None, context: Context) -> Bounds:
    deepening = Deepening(inquiry, ranking, context)
    try:
        if checked_depth(depth) is None:
            question = _grounded(inquiry, deepening, context)
        else:
            question = deepening.stay_at(depth or 0)
        if question is None:
            return deepening.bounds("")
        spell_out_far_tails(question.lineage, "bounds")
        progress = Progress(question, ranking, context)
    except (LimitError, KeyboardInterrupt) as cause:
        if deepening.depth is None:
            raise
        return deepening.bounds(why_stopped(cause))
    listing, agenda = progress.question.listing, progress.agenda
    deepening.seed(listing, agenda.brackets)
    stopped = tighten(progress.question, agenda, context, settle_from_the_top)
    return bounds_from(listing, agenda.brackets, agenda.brackets.contenders(), stopped)


def _grounded(inquiry: Inquiry, deepening: Deepening, context: Context) -> Grounded | None:
    """The whole grounding, or None if deepening has made the bounds meet without it."""
    try:
        question = within(_HEAD_START, context.budget, inquiry.grounded, deepening.keep_up)
    except LimitError:
        if not deepening.applies or context.budget.watch.is_out_of_time:
            raise
        question = None
    if question is None:
        gc.collect()  # An abandoned machine is cyclic, and may be large.
        while not deepening.is_finished():
            deepening.take_turn()
    return question or deepening.whole
