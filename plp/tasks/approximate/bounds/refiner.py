"""Tightening the brackets of a lineage's queries.

P(q | e) is at least L / (L + U), if L is at most P(q, e) and U at least P(not q, e). Relaxations
give both, and the upper bound is the same for `not q`. They take turns with correlation decay and
exact inference under growing step budgets, so a program that compiles pays only a small factor.
"""

from collections import deque
from collections.abc import Callable
from functools import cached_property, partial

from plp.arrays import Ints, ints_of
from plp.circuit.scaled import Scaled
from plp.errors import LimitError
from plp.inference.agenda import Agenda
from plp.inference.brackets import Brackets
from plp.inference.context import Context
from plp.inference.step_budgets import within
from plp.lineage.cone import Cone, cone_of
from plp.lineage.formula import LogicFormula, requiring
from plp.lineage.graph import Lineage
from plp.lineage.literals import negate
from plp.lineage.rewrite import Rewriter
from plp.tasks.approximate.bounds.cascade import Cascade
from plp.tasks.approximate.question import Question, easy_and_hard, weight
from plp.tasks.approximate.refinement import RefinementSchedule, Target
from plp.tasks.approximate.result import why_stopped
from plp.tasks.inquiry import Grounded

_FIRST_STEPS, _STEPS_A_LITERAL = 50_000, 100
_GROWTH = 2
_MINOR_SHARE = 0.25
_LEAST_SHARE = 0.03  # Of what the loosest bound gets.
_WORTH_A_TURN = 20_000
_STEPS_TO_START = 4000
_STEPS_TO_WALK = 300
_FIRST_REACH = 4.0
_PATIENT_REACH = 1000.0
_LEAST_GAIN = 1e-3


def tighten(
    question: Grounded,
    agenda: Agenda,
    context: Context,
    first: Callable[[Agenda], object] = id,
) -> str:
    """Let the methods take turns until no query is open, or else say what stopped them."""
    brackets = agenda.brackets
    refiner = Refiner(*question[:3], brackets, context)
    try:
        context.budget.watch.begin("bounding")
        with question.blame():
            first(agenda)
            if agenda.attempt(brackets.open(), 0) or not brackets.open():
                return ""
            if agenda.likelihood is None:  # If the evidence is impossible, say so.
                agenda.attempt([], 0)
            steps = _FIRST_STEPS + _STEPS_A_LITERAL * refiner.size()
            while brackets.open():
                refiner.advance(steps)
                steps *= _GROWTH
                if len(left := brackets.open()) > 1:
                    agenda.advance(_MINOR_SHARE * steps)
                if left and (left := brackets.open()):
                    agenda.attempt(left, _MINOR_SHARE * steps)
    except (LimitError, KeyboardInterrupt) as cause:
        return why_stopped(cause)
    return ""


class Refiner:
    """Correlation decay and relaxations, in turn.

    With a `lower_count`, so many queries need only their lower bounds, and the rest their upper.
    """

    def __init__(
        self,
        lineage: Lineage,
        queries: Ints,
        evidence: Ints,
        brackets: Brackets,
        context: Context,
        lower_count: int | None = None,
    ) -> None:
        self._ask = partial(Question, lineage, queries, evidence, context)
        self._brackets = brackets
        self._lower_count = lower_count

    def size(self) -> int:
        return self._question.formula.size()

    def advance(self, steps: float) -> None:
        walks, relaxations = self._methods
        self._question.budget.watch.begin("bounding")
        walks.advance(steps)
        relaxations.advance(steps * (_MINOR_SHARE if walks.is_useful() else 1.0))

    @cached_property
    def _question(self) -> Question:
        question = self._ask()
        question.refuse_false_evidence()
        return question

    @cached_property
    def _methods(self) -> tuple["Walks", "Relaxations"]:
        question, brackets = self._question, self._brackets
        return Walks(question, brackets), Relaxations(question, brackets, self._lower_count)


class _Bound:
    """The lower or upper bound of one query. The roots of `formula` are it and its evidence.

    The first `easy` observations are not relaxed.
    """

    def __init__(
        self, question: Question, formula: LogicFormula, easy: int, is_upper: bool
    ) -> None:
        self._question = question
        query, *self._observed = formula.roots.literal.to_list()
        self._goal = negate(query) if is_upper else query
        self._is_upper = is_upper
        targets = [Target(self._goal)]
        for literal in self._observed[easy:]:
            targets += [Target(literal, literal), Target(negate(literal), literal)]
        self.schedule = RefinementSchedule(formula, question.picks, targets, self._observed[:easy])
        self._credit = 0.0
        self._latest = Scaled()

    def advance(self, steps: float, query: int, brackets: Brackets) -> None:
        """Refine the bound. Steps are saved until they are worth a turn, and any excess is owed."""
        budget = self._question.budget
        self._credit += steps
        if self._credit < _WORTH_A_TURN:
            return
        start = budget.spent
        for bound in self.schedule.refine(self._credit, self._bound, self._question.context):
            self._latest = bound
            (brackets.lower_high if self._is_upper else brackets.raise_low)(query, bound)
        self._credit -= int(budget.spent - start)
        if self.schedule.is_exact:
            brackets.settle(query, self._latest)

    def _bound(self, level: int, context: Context) -> Scaled:
        observed = self._observed
        wanted = [self._goal, *observed, *map(negate, observed)]
        relaxation = self.schedule.relaxation(level, wanted, context.budget)
        goal, *sure = relaxation.sure
        if not observed:
            return weight(relaxation, [negate(goal) if self._is_upper else goal], context)
        holds = weight(relaxation, [goal, *sure[: len(observed)]], context)
        possible = [*map(negate, sure[len(observed) :])]
        fails = weight(relaxation, [negate(goal), *possible], context)
        if holds.is_zero():
            if fails.is_zero() and weight(relaxation, possible, context).is_zero():
                raise self._question.contradiction()
            return Scaled(1.0 if self._is_upper else 0.0)
        return (fails if self._is_upper else holds).over(holds.plus(fails))


class Relaxations:
    """Bounds by relaxation. Queries share steps evenly, and their two bounds by looseness."""

    def __init__(self, question: Question, brackets: Brackets, lower_count: int | None) -> None:
        self._question = question
        self._lower_count = lower_count
        self._brackets = brackets
        formula = question.stratified
        self._queries = formula.roots.literal.to_list()[: question.queries.size]
        self._rewriter = Rewriter(formula, question.budget)
        self._cone = Cone(formula)
        self._part_of = {
            vertex: number
            for number, (part, _) in enumerate(question.evidence_parts)
            for vertex in cone_of(formula, ints_of(part)).vertices
        }
        self._turns: deque[tuple[int, list[_Bound]]] = deque((at, []) for at in brackets.open())

    def advance(self, steps: float) -> None:
        budget, turns = self._question.budget, self._turns
        end, each = budget.spent + int(steps), max(steps / (len(turns) or 1), 2 * _WORTH_A_TURN)
        for _ in range(len(turns)):
            query, sides = turns.popleft()
            if not self._brackets.is_open(query):
                continue
            sides = sides or self._new_sides(query)
            loosest = max(side.schedule.missed for side in sides) or 1.0
            for side in sides:
                if self._brackets.is_open(query):
                    share = max(side.schedule.missed / loosest, _LEAST_SHARE)
                    side.advance(share * each, query, self._brackets)
            if self._brackets.is_open(query):
                turns.append((query, sides))
            if budget.spent > end:
                return

    def _new_sides(self, query: int) -> list[_Bound]:
        """The two bounds of a query, without the evidence that is independent of it."""
        question, cone = self._question, self._cone
        cone.clear()
        cone.add(self._queries[query])
        touched = {self._part_of.get(vertex, -1) for vertex in cone.vertices} - {-1}
        easy, hard = easy_and_hard([question.evidence_parts[at] for at in sorted(touched)])
        formula = self._rewriter.rewrite(requiring(ints_of([self._queries[query], *easy, *hard])))
        question.budget.spend(_STEPS_TO_START + 4 * formula.size())
        sides = [True, False] if self._lower_count is None else [query >= self._lower_count]
        return [_Bound(question, formula, len(easy), is_upper) for is_upper in sides]


class Walks:
    """Bounds by correlation decay, from ever longer walks for as long as those gain something."""

    def __init__(self, question: Question, brackets: Brackets) -> None:
        self._brackets = brackets
        self._budget = question.budget
        self._literals = question.stratified.roots.literal
        self._cascade = Cascade(question.stratified, question.queries.size)
        self._turns = deque((query, _FIRST_REACH, 2.0) for query in brackets.open())

    def is_useful(self) -> bool:
        return self._cascade.fits and bool(self._turns)

    def advance(self, steps: float) -> None:
        end = self._budget.spent + int(steps)
        while self.is_useful() and self._budget.spent < end:
            query, reach, width = self._turns[0]
            if not self._brackets.is_open(query):
                self._turns.popleft()
                continue
            walk = partial(self._cascade.bounds, self._literals[query], reach)
            found = within(steps, self._budget, walk)
            if found is None:
                return
            self._turns.popleft()
            self._budget.spend(_STEPS_TO_WALK)
            self._brackets.raise_low(query, Scaled(found[0]))
            self._brackets.lower_high(query, Scaled(found[1]))
            if reach < _PATIENT_REACH or found[1] - found[0] < width - _LEAST_GAIN:
                self._turns.append((query, reach * _FIRST_REACH, found[1] - found[0]))
