"""Bounds on the probability of every atom, from one pass that compiles nothing.

Events that share no choice are independent. Monotone ones are positively correlated (Harris, 1960).
Any others obey Fréchet's inequalities. What an event depends on is kept as two Bloom filters of one
word each, of its choices and of their predicates: it is enough that either shows no overlap.

The atoms of a cycle are taken in the order of their likeliest proofs (Knuth, 1977). None of those
that are left can hold unless one follows from those that were taken, and that cut bounds them all.
"""

from heapq import heappop, heappush
from math import expm1, log1p
from typing import Final, final

from mypy_extensions import i64

from plp.arrays import Ints, mix, vec
from plp.limits import Budget
from plp.lineage.cone import Cone
from plp.lineage.formula import LogicFormula
from plp.lineage.graph import NO_TERM
from plp.lineage.literals import FALSE, index_of, is_negated, is_outcome
from plp.lineage.worlds import recursive_readers

_BITS: Final = 60
_ANY: Final[i64] = (1 << _BITS) - 1
# Traits, above the bits of the predicates.
_NOT_MONOTONE: Final[i64] = 1 << _BITS
_OBSERVED: Final[i64] = 2 << _BITS
# Room for rounding: in a complement, in all other steps together, and below the range of a float.
_ABSOLUTE_SLACK: Final = 1e-9
_RELATIVE_SLACK: Final = 1e-9
_TINY: Final = 1e-300
# The weight of a cut is a whole number of units, so that what is added can be taken off exactly.
_UNIT: Final = 1e-10
_SURE_WEIGHT: Final = 20.0


@final
class _BoundedEvent:
    """An event under construction."""

    def __init__(self) -> None:
        self.low = self.high = 0.0
        self.choices: i64 = 0
        self.traits: i64 = 0

    def reset(self, probability: float) -> None:
        self.low = self.high = probability
        self.choices = self.traits = 0

    def negate(self) -> None:
        low = max(0.0, 1.0 - self.high - _ABSOLUTE_SLACK)
        self.low, self.high = low, min(1.0, 1.0 - self.low + _ABSOLUTE_SLACK)
        self.traits |= _NOT_MONOTONE

    def conjoin(self, other: "_BoundedEvent") -> None:
        is_independent = self._join(other)
        if is_independent or self.traits & _NOT_MONOTONE == 0:
            self.low *= other.low
        else:
            self.low = max(0.0, self.low + other.low - 1.0 - _ABSOLUTE_SLACK)
        self.high = self.high * other.high if is_independent else min(self.high, other.high)

    def disjoin(self, other: "_BoundedEvent") -> None:
        is_independent = self._join(other)
        if is_independent or self.traits & _NOT_MONOTONE == 0:
            self.high += other.high * (1.0 - self.high)
        else:
            self.high = min(1.0, self.high + other.high)
        either = self.low + other.low * (1.0 - self.low)
        self.low = either if is_independent else max(self.low, other.low)

    def _join(self, other: "_BoundedEvent") -> bool:
        """Take on what the other depends on, and say whether the two were independent."""
        is_independent = self.choices & other.choices == 0 or self.traits & other.traits & _ANY == 0
        self.choices |= other.choices
        self.traits |= other.traits
        return is_independent


@final
class _Cut:
    """The rules by which atoms of an SCC could follow from those that have been taken.

    `low` and `high` bound the atom that was taken last.
    """

    def __init__(self, start: i64, end: i64, is_monotone: bool) -> None:
        self.low, self.high = 0.0, 1.0
        self._start: Final = start
        self._is_monotone: Final = is_monotone
        # Of the rules of each atom; -1 once it is taken.
        self._weights: Final = vec[i64]([0] * (end - start))
        self._total: i64 = 0
        self._queue: Final[list[tuple[float, int]]] = []

    def add(self, head: i64, body: _BoundedEvent) -> None:
        if self._weights[head - self._start] >= 0:
            weight = _SURE_WEIGHT
            if body.high < 1.0:
                weight = min(weight, -log1p(-body.high) if self._is_monotone else body.high)
            units = i64(weight / _UNIT) + 1
            self._weights[head - self._start] += units
            self._total += units
            heappush(self._queue, (-body.low, int(head)))

    def take(self) -> i64:
        """The atom with the likeliest proof, or 0 if none is left."""
        while self._queue:
            key, atom = heappop(self._queue)
            if (units := self._weights[atom - self._start]) >= 0:
                if (weight := float(self._total) * _UNIT) < _SURE_WEIGHT:
                    self.high = min(self.high, -expm1(-weight) if self._is_monotone else weight)
                self.low = -key
                self._total -= units
                self._weights[atom - self._start] = -1
                return atom
        return 0


@final
class Intervals:
    """Bounds on the first `count` roots of a rewritten formula, given the other roots.

    Nothing is known of one that shares a choice with those.
    """

    def __init__(self, formula: LogicFormula, count: i64, budget: Budget) -> None:
        self._formula: Final = formula
        self._observed: Final = Cone(formula)
        roots, atoms = formula.roots, formula.atom_count()
        for root in range(count, roots.count()):
            self._observed.add(roots.literal[root])
        self._readers: Final = recursive_readers(formula)
        self._part: Final = _BoundedEvent()
        self._low: Final = vec[float]([0.0] * atoms)
        self._high: Final = vec[float]([1.0] * atoms)
        self._choices: Final = vec[i64]([0] * atoms)
        self._traits: Final = vec[i64]([0] * atoms)
        self._sweep(budget)
        self.low: Final[list[float]] = []
        self.high: Final[list[float]] = []
        event = _BoundedEvent()
        for root in range(count):
            self._read(roots.literal[root], event)
            is_known = event.traits & _OBSERVED == 0
            high = min(1.0, event.high * (1.0 + _RELATIVE_SLACK) + _TINY)
            low = event.low * (1.0 - _RELATIVE_SLACK) if event.low > _TINY else 0.0
            self.low.append(low if is_known else 0.0)
            self.high.append(high if is_known else 1.0)

    def _sweep(self, budget: Budget) -> None:
        formula, either, body = self._formula, _BoundedEvent(), _BoundedEvent()
        for atom in range(1, formula.atom_count()):
            if formula.scc[atom] == atom:
                self._bound_by_cuts(atom, formula.end_of_scc(atom), budget)
            either.reset(0.0)
            for rule in range(formula.by_head.start(atom), formula.by_head.end(atom)):
                self._read_body(rule, body, budget)
                either.disjoin(body)
            self._low[atom], self._high[atom] = either.low, min(either.high, self._high[atom])
            self._choices[atom], self._traits[atom] = either.choices, either.traits

    def _bound_by_cuts(self, start: i64, end: i64, budget: Budget) -> None:
        """Bound the atoms of one SCC. A rule is in the cut once it `lacks` none of them."""
        rules, readers = self._formula.rules, self._readers
        first, last = self._formula.by_head.start(start), self._formula.by_head.start(end)
        whole, body, lacks = _BoundedEvent(), _BoundedEvent(), Ints(last - first)
        for index in range(rules.start(first), rules.start(last)):
            self._read(rules.literals[index], body)
            whole.conjoin(body)
        for atom in range(start, end):
            self._choices[atom], self._traits[atom] = whole.choices, whole.traits
            for index in range(readers.start(atom), readers.end(atom)):
                lacks[readers[index] - first] += 1
        cut = _Cut(start, end, whole.traits & _NOT_MONOTONE == 0)
        for rule in range(first, last):
            if lacks[rule - first] == 0:
                self._read_body(rule, body, budget)
                cut.add(rules.head[rule], body)
        while (atom := cut.take()) != 0:
            self._low[atom], self._high[atom] = cut.low, cut.high
            for index in range(readers.start(atom), readers.end(atom)):
                rule = readers[index]
                lacks[rule - first] -= 1
                if lacks[rule - first] == 0:
                    self._read_body(rule, body, budget)
                    cut.add(rules.head[rule], body)

    def _read_body(self, rule: i64, body: _BoundedEvent, budget: Budget) -> None:
        rules = self._formula.rules
        body.reset(1.0)
        for index in range(rules.start(rule), rules.end(rule)):
            self._read(rules.literals[index], self._part)
            body.conjoin(self._part)
        budget.spend(1 + rules.length(rule))

    def _read(self, literal: i64, event: _BoundedEvent) -> None:
        at = index_of(literal)
        if literal <= FALSE:
            event.reset(0.0 if literal == FALSE else 1.0)
            return
        if is_outcome(literal):
            self._read_outcome(at, event)
        else:
            event.low, event.high = self._low[at], self._high[at]
            event.choices, event.traits = self._choices[at], self._traits[at]
        if is_negated(literal):
            event.negate()

    def _read_outcome(self, outcome: i64, event: _BoundedEvent) -> None:
        formula, lineage = self._formula, self._formula.lineage
        choice = formula.choice_of[outcome]
        first = formula.first_outcome(choice)
        term = lineage.choices.term[formula.outcome_origin[first]]
        event.reset(lineage.choices.weight[formula.outcome_origin[outcome]])
        event.choices = i64(1) << mix(1, choice) % _BITS
        event.traits = i64(1) << (lineage.symbols.predicate(term) % _BITS if term != NO_TERM else 0)
        if outcome != first:  # The first outcome of each choice counts as its greatest.
            event.traits |= _NOT_MONOTONE
        if self._observed.has(formula.atom_count() + choice):
            event.traits |= _OBSERVED
