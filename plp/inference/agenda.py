"""Exact answers, so that a hard one does not cost the others.

Queries are compiled together, which is the quickest way if it ends. Once that has proved slow, it
takes turns with compiling them apart, the smallest first. Whatever is finished in either way is
written to the brackets, where a limit finds it.
"""

import gc
from collections import deque
from collections.abc import Callable, Sequence
from functools import cached_property, partial

from plp.arrays import Ints, ints_of
from plp.circuit.scaled import Scaled
from plp.errors import LimitError, ProgramError
from plp.inference.brackets import Brackets
from plp.inference.conflict import impossible
from plp.inference.context import Context
from plp.inference.marginals import Marginals, marginals, marginals_if_possible
from plp.inference.subquestions import Subquestions, rewritten_question
from plp.lineage.cone import cone_sizes
from plp.lineage.graph import Lineage

Solver = Callable[[Lineage, Ints, Ints, Context], Marginals]

_QUICK_STEPS = 1 << 23  # About a quarter of a second.
# What compiling a narrow lineage takes for each literal, and a plain one.
_STEPS_IF_NARROW, _STEPS_IF_PLAIN = 200, 30
# Queries get their first turns apart after so many steps together, or this share of the time.
_HEAD_START, _HEAD_START_IN_TIME = 1 << 25, 0.2
_STEPS_BETWEEN_TURNS = 1 << 21
# Of the steps together, without a time limit or a ranking. Tuned on the public chemistry programs.
_SHARE_APART_AT_LEISURE = 1 / 4
# A query that is likely to fail waits for so many times its steps, and then gets that many more.
_PATIENCE = 8
_BATCH_GROWTH, _LEAST_BATCH_STEPS = 4, 1 << 17
_NEARLY_ALL = 0.9
_STEPS_TO_MEASURE, _LEAST_MEASURED = 1 << 24, 256


class Agenda:
    """The work of settling the open brackets of a question."""

    def __init__(
        self, lineage: Lineage, queries: Ints, evidence: Ints, brackets: Brackets, context: Context
    ) -> None:
        self.brackets = brackets
        # The probability of the evidence, once it is known.
        self.likelihood: Scaled | None = None if evidence else Scaled(1.0)
        self._lineage, self._queries, self._evidence = lineage, queries, evidence
        self._context = context
        self._size = int(lineage.rules.count() + lineage.rules.literals.size + queries.size)
        self._credit = 0.0
        is_in_a_hurry = context.budget.watch.timeout is not None or brackets.ranking.selects()
        self.share_apart = 1.0 if is_in_a_hurry else _SHARE_APART_AT_LEISURE
        # The queries that were put off, each with the steps of its next turn, and what the
        # queries that failed depend on.
        self._waiting: deque[tuple[int, int]] = deque()
        self._hard: list[set[int]] = []
        self._batch, self._largest_batch, self._batch_steps = 1, queries.size, _QUICK_STEPS

    def finish(
        self, solver: Solver = marginals, assist: Callable[[int], object] = int
    ) -> Marginals | None:
        """Settle every open query, or raise at a limit. `assist` gets steps to close some in.

        If all the queries were compiled together, the brackets are left alone, and this returns
        their marginals.
        """
        patience = 0
        while (together := self.brackets.open()) or self.likelihood is None:
            turns = _Turns(self, together, assist, patience)
            try:
                found = self._together(together, solver, turns)
            except LimitError:
                self._salvage(together, turns.spent)
                if self.brackets.open() or self.likelihood is None:
                    raise
                break
            if found is not None and len(together) == self._queries.size:
                return found
            if found is not None:
                self._record(together, found)
            patience = 2 * turns.spent
        return None

    def attempt(self, queries: Sequence[int], steps: float) -> bool:
        """Try to settle some queries together, in so many steps more than if they were narrow."""
        context, has_all = self._context, self.likelihood is None
        lineage, literals, evidence = self._parts.of(queries, has_all)
        steps += _STEPS_IF_NARROW * int(lineage.rules.count() + lineage.rules.literals.size)

        def solve(inner: Context) -> Marginals:
            inner.memo = None
            found = marginals_if_possible(lineage, literals, evidence, inner)
            if found is None:
                raise _NoWorld
            return found

        try:
            found = context.within(steps, solve)
        except _NoWorld:
            raise impossible(self._lineage, self._evidence, context) from None
        except ProgramError:  # Only the whole lineage can name the undefined atoms.
            roots = ints_of([*self._evidence, *self._literals(queries)])
            context.compiler(self._lineage).refuse_undefined(roots)
            raise
        except LimitError:
            gc.collect()
            context.budget.watch.look()  # Unless the memory that it took was all that it lacked.
            return False
        if found is not None:
            self._record(queries, found)
        return found is not None

    def try_apart(self, queries: Sequence[int]) -> None:
        """Give each of these queries its first turn."""
        fresh = self._by_size(queries)
        while fresh:
            self._try_next(fresh)

    def advance(self, steps: float) -> None:
        """Compile queries apart. Steps are saved up for a turn, and any excess is owed."""
        budget, waiting = self._context.budget, self._waiting
        self._credit += steps
        while self._credit > 0 and self._fresh:
            before = budget.spent
            self._try_next(self._fresh)
            self._credit -= int(budget.spent - before)
        while waiting and self._credit >= _PATIENCE * waiting[0][1]:
            (query, steps), before = waiting.popleft(), budget.spent
            if self.brackets.is_open(query) and not self.attempt([query], steps):
                waiting.append((query, _PATIENCE * int(steps)))
            self._credit -= _PATIENCE * int(budget.spent - before)

    def is_slow(self, spent: int) -> bool:
        """Whether compiling all together has had its head start."""
        if self._context.budget.watch.has_used(_HEAD_START_IN_TIME):
            return spent > _STEPS_IF_PLAIN * self._size
        return spent > _HEAD_START + _STEPS_IF_NARROW * self._size

    def _together(
        self, queries: Sequence[int], solver: Solver, turns: "_Turns"
    ) -> Marginals | None:
        is_all = len(queries) == self._queries.size
        literals = self._queries if is_all else self._literals(queries)
        solve = partial(solver, self._lineage, literals, self._evidence)
        if len(queries) < 2 and not self.brackets.ranking.selects():
            return solve(self._context)
        if not self._context.is_parallel:
            return self._context.within(0, solve, turns)
        watch = self._context.budget.watch
        watch.meanwhile = self._beside_workers
        try:
            return solve(self._context)
        finally:
            watch.meanwhile = None

    def _beside_workers(self) -> None:
        if self._context.budget.watch.has_used(_HEAD_START_IN_TIME) and self._fresh:
            self._try_next(self._fresh)

    def _salvage(self, together: Sequence[int], spent: int) -> None:
        """After running out of memory together, give the queries as many steps apart."""
        if len(together) > 1 and not self._context.budget.watch.is_out_of_time:
            gc.collect()
            self._context.budget.watch.look()
            while self._fresh:
                self._try_next(self._fresh)
            self._credit = 0.0
            self.advance(_PATIENCE * spent)

    def _try_next(self, fresh: deque[int]) -> None:
        """Give the next queries their first turn. Batches grow for as long as they succeed."""
        batch: list[int] = []
        while fresh and len(batch) < self._batch:
            if self.brackets.is_open(query := fresh.popleft()):
                if self._is_likely_hard(query):
                    self._waiting.append((query, _QUICK_STEPS))
                else:
                    batch.append(query)
        before = self._context.budget.spent
        if not batch:
            return
        if self.attempt(batch, self._batch_steps if len(batch) > 1 else _QUICK_STEPS):
            cost = int(self._context.budget.spent - before)
            self._batch = min(2 * self._batch, self._largest_batch)
            self._batch_steps = _LEAST_BATCH_STEPS + _BATCH_GROWTH * cost
        elif len(batch) > 1:
            fresh.extendleft(reversed(batch))
            self._batch, self._largest_batch = 1, len(batch) // 2
        else:
            self._hard.append(self._parts.below(batch, self.likelihood is None))
            self._waiting.append((batch[0], _PATIENCE * _QUICK_STEPS))

    def _is_likely_hard(self, query: int) -> bool:
        """Whether it depends on nearly all that some hard query does."""
        below = self._parts.below([query], self.likelihood is None) if self._hard else set()
        self._context.budget.spend(len(below) * len(self._hard))
        return any(len(hard & below) >= _NEARLY_ALL * len(hard) for hard in self._hard)

    def _record(self, queries: Sequence[int], found: Marginals) -> None:
        self.likelihood = self.likelihood or found.evidence
        for at, query in enumerate(queries):
            self.brackets.settle(query, found.probability(at))

    def _literals(self, queries: Sequence[int]) -> Ints:
        return ints_of([self._queries[query] for query in queries])

    @cached_property
    def _parts(self) -> Subquestions:
        budget = self._context.budget
        formula = rewritten_question(self._lineage, self._queries, self._evidence, budget)
        return Subquestions(formula, self._queries.size, budget)

    @cached_property
    def _fresh(self) -> deque[int]:
        """The open queries that have had no turn apart."""
        tried = {query for query, _ in self._waiting}
        return self._by_size([query for query in self.brackets.open() if query not in tried])

    def _by_size(self, queries: Sequence[int]) -> deque[int]:
        formula, limit = self._parts.formula, _STEPS_TO_MEASURE // (len(queries) + 1)
        literals = ints_of([formula.roots.literal[query] for query in queries])
        sizes = cone_sizes(formula, literals, max(limit, _LEAST_MEASURED))
        return deque(queries[at] for at in sorted(range(len(queries)), key=sizes.__getitem__))


class _NoWorld(Exception):
    """The evidence of a part is impossible."""


class _Turns:
    """Called while some queries are compiled together. It gives them turns apart, and says when
    so many have closed that the rest had better start again.
    """

    def __init__(
        self,
        agenda: Agenda,
        together: Sequence[int],
        assist: Callable[[int], object],
        patience: int,
    ) -> None:
        self.spent = 0
        self._agenda, self._together, self._assist = agenda, together, assist
        self._patience = patience
        self._paid = 0

    def __call__(self, spent: int) -> bool:
        agenda, self.spent, owed = self._agenda, spent, spent - self._paid
        if owed < _STEPS_BETWEEN_TURNS + 100 * len(self._together) or not agenda.is_slow(spent):
            return False
        self._paid = spent
        if len(self._together) > 1:
            agenda.advance(owed * agenda.share_apart)
        self._assist(owed)
        left = len(agenda.brackets.open())
        has_lost_some = not all(map(agenda.brackets.is_contender, self._together))
        has_shrunk = 2 * left <= len(self._together) or (has_lost_some and spent > self._patience)
        return has_shrunk and left < len(self._together)
