"""Bounds from groundings of growing depth, for a question whose whole grounding is out of reach.

The proofs so far give a lower bound, and with the worlds where some were cut off an upper one (De
Raedt, Kimmig and Toivonen, 2007). Those two are bounded in turn where they do not compile.
"""

import gc
from functools import cached_property, partial

from plp.arrays import Ints, ints_of
from plp.circuit.scaled import Scaled
from plp.errors import LimitError
from plp.grounding.truncation import Truncation, has_uncertain_recursion
from plp.inference.agenda import Agenda
from plp.inference.brackets import Brackets, Ranking
from plp.inference.context import Context
from plp.inference.marginals import solve
from plp.inference.step_budgets import within
from plp.lineage.graph import NO_CLAUSE, NO_TERM
from plp.lineage.literals import negate
from plp.results.answers import AnswerList
from plp.tasks.approximate.bounds.refiner import Refiner
from plp.tasks.approximate.result import Bounds, bounds_from
from plp.tasks.inquiry import Grounded, Inquiry

_FIRST_TURN = 1 << 19
_LEAST_REFINEMENT = 1 << 18
_MET = Scaled(1 - 1e-10)


class Deepening:
    """`depth` is that of the deepest grounding so far. `whole` is one that nothing was cut from."""

    def __init__(self, inquiry: Inquiry, ranking: Ranking, context: Context) -> None:
        self.depth: int | None = None
        self.whole: Grounded | None = None
        self._inquiry, self._ranking, self._context = inquiry, ranking, context
        self._level: _Level | None = None
        self._known: dict[str, tuple[Scaled, Scaled]] = {}
        self._steps, self._spent = _FIRST_TURN, 0
        self._stride, self._cost = 1, 0
        self._obstacle: LimitError | None = None

    @cached_property
    def applies(self) -> bool:
        return has_uncertain_recursion(self._inquiry.program, self._context.budget, solve)

    def keep_up(self, steps: int) -> bool:
        """Take turns worth as many steps as a rival has had. Say whether that may give up."""
        if self.applies and self._spent < steps and self._obstacle is None:
            self.take_turn()
        return self.is_finished()

    def is_finished(self) -> bool:
        return self.whole is not None or (self._level is not None and self._level.has_met())

    def take_turn(self) -> None:
        """Go deeper while that is cheap, and then refine. Each turn is twice the last."""
        budget = self._context.budget
        start, steps = budget.spent, self._steps
        while budget.spent - start < steps and not self.is_finished() and self._deepen(steps):
            self._refine(_LEAST_REFINEMENT + self._cost)
        self._refine(steps)
        self._steps, self._spent = 2 * steps, self._spent + int(budget.spent - start)
        if self._obstacle is not None and (self._level is None or self._level.is_settled()):
            raise self._obstacle

    def stay_at(self, depth: int) -> Grounded | None:
        """Refine the bounds of one depth to the end, unless it gives the whole grounding."""
        self._enter(self._inquiry.grounded(self._context.budget, depth), depth)
        while self.whole is None and self._level is not None and not self._level.is_settled():
            self._refine(self._steps)
            self._steps *= 2
        return self.whole

    def bounds(self, stopped: str) -> Bounds:
        assert self._level is not None
        self._note_bounds()
        listing = self._level.listing
        brackets = Brackets(listing.size, self._ranking)
        self.seed(listing, brackets)
        depth = None if self._level.has_met() else self.depth
        return bounds_from(listing, brackets, brackets.contenders(), stopped, depth)

    def seed(self, listing: AnswerList, brackets: Brackets) -> None:
        for at in range(listing.size if self._known else 0):
            if known := self._known.get(listing.names.answer_text(at)):
                brackets.raise_low(at, known[0])
                brackets.lower_high(at, known[1])

    def _deepen(self, steps: int) -> bool:
        """Strides grow for as long as they do not double the cost."""
        budget, depth = self._context.budget, (self.depth or 0) + self._stride
        start, question = budget.spent, None
        try:
            if self._obstacle is None:
                question = within(steps, budget, partial(self._inquiry.grounded, depth=depth))
        except LimitError as error:
            if budget.watch.is_out_of_time:
                raise
            self._obstacle = error.with_traceback(None) if self._stride == 1 else None
        if question is None:
            gc.collect()
            self._stride = 1
            return False
        cost = int(budget.spent - start)
        self._stride, self._cost = 2 * self._stride if cost < 2 * self._cost else 1, cost
        self._enter(question, depth)
        return True

    def _enter(self, question: Grounded, depth: int) -> None:
        if question.truncation is None:
            self.whole = question
        else:
            self._note_bounds()
            self._level, self.depth = _Level(question, question.truncation, self._context), depth
            self._context.budget.watch.begin("bounding").figures["depth"] = depth

    def _refine(self, steps: int) -> None:
        if self._level is not None and self.whole is None:
            self._level.refine(steps)
            self._note_bounds()

    def _note_bounds(self) -> None:
        for at in range(self._level.listing.size) if self._level else ():
            assert self._level is not None
            text, bounds = self._level.listing.names.answer_text(at), self._level.bounds_of(at)
            low, high = zip(bounds, self._known.get(text, bounds), strict=True)
            self._known[text] = max(low, key=Scaled.log), min(high, key=Scaled.log)


class _Level:
    """The bounds of one depth. Of its events, the first half need lower bounds and the rest upper.

    Where the evidence was cut off, they are each answer and its negation, together with that.
    """

    def __init__(self, question: Grounded, truncation: Truncation, context: Context) -> None:
        self.listing = question.listing
        self._question = question
        sure, possible = truncation.sure.to_list(), truncation.possible.to_list()
        evidence, self._is_joint = question.evidence, bool(truncation.evidence)
        if self._is_joint:
            evidence, ends = Ints(), truncation.evidence.to_list()
            sure, possible = (
                [self._all_of([each, *ends[0::2]]) for each in [*sure, *map(negate, possible)]],
                [self._all_of([each, *ends[1::2]]) for each in [*possible, *map(negate, sure)]],
            )
        events = ints_of([*sure, *possible, truncation.more])
        self._brackets = brackets = Brackets(events.size, Ranking())
        self._agenda = Agenda(question.lineage, events, evidence, brackets, context)
        self._refiner = Refiner(question.lineage, events, evidence, brackets, context, len(sure))

    def refine(self, steps: int) -> None:
        with self._question.blame():
            if not self.is_settled() and not self._agenda.attempt(self._brackets.open(), steps / 4):
                self._refiner.advance(steps)

    def is_settled(self) -> bool:
        return not self._brackets.open()

    def has_met(self) -> bool:
        """Whether deeper proofs could change no digit, nor give an answer that shows."""
        pairs = map(self.bounds_of, range(self.listing.size))
        is_whole = self._brackets.high[-1].is_below(Scaled(1e-10))
        return is_whole and not any(low.is_below(high.times(_MET)) for low, high in pairs)

    def bounds_of(self, at: int) -> tuple[Scaled, Scaled]:
        low, high, size = self._brackets.low, self._brackets.high, self.listing.size
        if not self._is_joint:
            return low[at], high[size + at]
        holds, fails = (low[at], high[2 * size + at]), (low[size + at], high[3 * size + at])
        return _share(holds[0], fails[1], 0.0), _share(holds[1], fails[0], 1.0)

    def _all_of(self, literals: list[int]) -> int:
        lineage = self._question.lineage
        atom = lineage.new_atom(NO_TERM)
        for literal in literals:
            lineage.push(literal)
        lineage.close_rule(atom, NO_CLAUSE)
        return atom


def _share(part: Scaled, rest: Scaled, otherwise: float) -> Scaled:
    whole = part.plus(rest)
    return Scaled(otherwise) if whole.is_zero() else part.over(whole)
