"""What the inputs of a smooth circuit are called, and what they weigh."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any, Final, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from plp.errors import ProgramError, Source
from plp.goals import Given, conditions
from plp.results.keys import TermMap
from plp.syntax.operators import NEGATIONS, Operators
from plp.syntax.reader import read_term
from plp.terms import Term, Value, as_probability

T = TypeVar("T")

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]
# Keyed by term or by text. Mapping is invariant in its key, so no narrower type takes both.
Weights: TypeAlias = "Mapping[Any, float] | Iterable[float] | None"

# Where no input says that the goal holds.
EVERY_MODEL: Final = -1  # It holds in every model, and nothing else was required or watched.
NO_GOAL: Final = -2

ROUNDING: Final = 1e-6
_DECIMAL_UNIT: Final = 1e15


class Names(TermMap[int]):
    """Some inputs, by name."""

    def __init__(
        self,
        inputs: Indices,
        term_at: Callable[[int], Value],
        text_at: Callable[[int], str],
        operators: Operators,
    ) -> None:
        super().__init__(len(inputs), term_at, inputs.item, operators)
        self.inputs = inputs
        self.operators = operators
        self._text_at = text_at

    @classmethod
    def of_texts(cls, inputs: Iterable[int], texts: list[str], operators: Operators) -> "Names":
        def term_at(position: int) -> Value:
            return read_term(Source("<name>", texts[position]), operators)

        return cls(np.fromiter(inputs, np.int64), term_at, texts.__getitem__, operators)

    def text_at(self, position: int) -> str:
        return self._text_at(position)

    def texts(self) -> list[str]:
        return list(map(self._text_at, range(len(self))))

    def holding(self, values: NDArray[Any]) -> TermMap[Any]:
        """Each name with the value at its position."""
        return _ByName(self, values.item)


class _ByName(TermMap[T]):
    """Shares the index of its names."""

    def __init__(self, names: Names, value_at: Callable[[int], T]) -> None:
        super().__init__(len(names), names.term_at, value_at, names.operators)
        self._names = names

    def text_at(self, position: int) -> str:
        return self._names.text_at(position)

    def position(self, key: object) -> int | None:
        return self._names.position(key)


class Inputs:
    """Variable v has the inputs from `bounds[v]` to `bounds[v + 1]`.

    The variable of some `facts` is a choice, and an input of it that has no name is its remainder.
    The variable of one of the `atoms`, or of the `goal`, says whether that holds, and weighs 1
    either way. `labels` gives those of the facts' inputs that their weights do not show in full.
    """

    def __init__(
        self,
        bounds: Indices,
        weights: Floats,
        facts: Names,
        atoms: Names,
        goal: int,
        labels: Callable[[], dict[int, Value]] = dict,
    ) -> None:
        self.bounds = bounds
        self.weights = weights
        self.facts = facts
        self.atoms = atoms
        self.goal = goal
        self.labels = labels
        self.operators = facts.operators
        self.variable_of = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
        self.is_fact = np.zeros(len(weights), np.bool_)
        self.is_fact[facts.inputs] = True
        self.remainder = np.full(len(bounds) - 1, -1)
        self.remainder[self.variable_of[~self.is_fact]] = np.flatnonzero(~self.is_fact)

    @cached_property
    def names(self) -> Names:
        """The atoms, and then the facts. An atom hides a fact of its name, which only causes it."""
        atoms, facts, count = self.atoms, self.facts, len(self.atoms)
        if not count:
            return facts
        hidden = [at for at in map(facts.position, atoms.texts()) if at is not None]
        shown = np.delete(np.arange(len(facts)), hidden)
        return Names(
            np.append(atoms.inputs, facts.inputs[shown]),
            lambda at: atoms.term_at(at) if at < count else facts.term_at(shown.item(at - count)),
            lambda at: atoms.text_at(at) if at < count else facts.text_at(shown.item(at - count)),
            self.operators,
        )

    def run_of(self, input: int) -> slice:
        """The inputs of this one's variable."""
        variable = self.variable_of[input]
        return slice(self.bounds.item(variable), self.bounds.item(variable + 1))

    def inputs_of(self, variables: Indices) -> tuple[Indices, Indices]:
        """The inputs of some variables, and where among them each variable's start."""
        sizes = self.bounds[variables + 1] - self.bounds[variables]
        starts = sizes.cumsum() - sizes
        return np.repeat(self.bounds[variables] - starts, sizes) + np.arange(sizes.sum()), starts

    def is_distribution(self, run: slice) -> bool:
        """Whether a variable's weights add up to 1. Those of a weighted formula need not."""
        return bool(abs(self.weights[run].sum() - 1) <= ROUNDING)

    def fact(self, name: object) -> int:
        position = self.facts.position(name)
        if position is None:
            message = f"{name} is not a probabilistic fact of this circuit"
            raise ProgramError(message, hint="its `weights` lists those that are")
        return self.facts.value_at(position)

    def literal(self, name: Value) -> tuple[int, bool]:
        """The input of an atom or a fact, which may be negated, and whether it is to hold."""
        term, holds = Term(name) if isinstance(name, str) else name, True
        while True:
            for names in (self.atoms, self.facts):
                if (position := names.position(term)) is not None:
                    return names.value_at(position), holds
            if not (isinstance(term, Term) and term.name in NEGATIONS and len(term.args) == 1):
                raise ProgramError(
                    f"{term} is not a probabilistic fact of this circuit, nor an observable atom",
                    hint="name it in `observable` when you compile",
                )
            inner, holds = term.args[0], not holds
            term = Term(inner) if isinstance(inner, str) else inner

    def observations(self, given: Given) -> list[tuple[int, bool]]:
        return [self.literal(goal.term) for goal in conditions(given, self.operators)]

    def allowing(self, observations: Iterable[tuple[int, bool]]) -> Mask:
        """Which inputs a model may have, if these are to hold or not."""
        allowed = np.ones(len(self.weights), np.bool_)
        for input, holds in observations:
            was_allowed = allowed[input]
            if holds:
                allowed[self.run_of(input)] = False
            allowed[input] = was_allowed and holds
        return allowed

    def reweighted(self, weights: Any) -> Floats:
        """The weights of all inputs, from a mapping of some facts or a number for each."""
        if weights is None:
            return self.weights
        if hasattr(weights, "items"):
            pairs = [(self.fact(name), as_probability(each)) for name, each in weights.items()]
            heads = np.array([head for head, _ in pairs], np.int64)
            row = np.array([each for _, each in pairs])
        else:
            heads, row = self.facts.inputs, numbers_of(weights)
            if row.shape != heads.shape:
                message = f"the weights map facts to probabilities, but are {weights!r:.40}"
                raise ProgramError(message, hint=f"or give a number for each of {len(heads)} facts")
        touched, (balanced,) = self.balanced(heads, row[None])
        changed = self.weights.copy()
        changed[touched] = balanced
        return changed

    def balanced(self, heads: Indices, rows: Floats) -> tuple[Indices, Floats]:
        """The inputs of the choices of these heads, and weights for them that add up to 1."""
        for row, column in np.argwhere(~((rows >= 0) & (rows <= 1)))[:1]:
            what = f"the probability {rows[row, column]} of {self._text(heads[column])}"
            raise ProgramError(f"{what}{_in_row(row, rows)} is not a number from 0 to 1")
        variables = np.flatnonzero(np.bincount(self.variable_of[heads]))
        touched, starts = self.inputs_of(variables)
        is_head, is_open = self.is_fact[touched], self.remainder[variables] >= 0
        weights = np.tile(self.weights[touched] * is_head, (len(rows), 1))
        weights[:, touched.searchsorted(heads)] = rows
        totals = np.add.reduceat(weights, starts, axis=1)
        is_wrong = (totals > 1 + ROUNDING) | (~is_open & (totals < 1 - ROUNDING))
        for row, at in np.argwhere(is_wrong)[:1]:
            run = range(self.bounds[variables[at]], self.bounds[variables[at] + 1])
            names = ", ".join([self._text(each) for each in run if self.is_fact[each]][:10])
            allowed = "to at most 1" if is_open[at] else "to 1, as they did when compiled"
            raise ProgramError(
                f"the probabilities of {names}{_in_row(row, rows)} add up to {totals[row, at]:g}",
                hint=f"they must add up {allowed}",
            )
        rests = _remainders(weights, totals, starts)
        scales = np.where(is_open, np.maximum(totals, 1), totals)
        weights /= np.repeat(scales, np.diff(starts, append=len(touched)), axis=1)
        weights[:, ~is_head] = rests[:, is_open]
        return touched, weights

    def _text(self, fact: int) -> str:
        return self.facts.text_at(int(np.argmax(self.facts.inputs == fact)))


def numbers_of(given: Any) -> Floats:
    try:
        numbers = np.asarray(given)
    except ValueError:
        raise ProgramError("the rows of weights differ in length") from None
    if numbers.dtype.kind not in "fiu":
        raise ProgramError(f"the weights map facts to probabilities, but are {given!r:.40}")
    return numbers.astype(np.float64, copy=False)


def _remainders(weights: Floats, totals: Floats, starts: Indices) -> Floats:
    """Decimals of up to 15 places are subtracted as they were written, not as their floats."""
    units = np.rint(weights * _DECIMAL_UNIT)
    are_decimals = np.logical_and.reduceat(units / _DECIMAL_UNIT == weights, starts, axis=1)
    exact = (_DECIMAL_UNIT - np.add.reduceat(units, starts, axis=1)) / _DECIMAL_UNIT
    return np.maximum(np.where(are_decimals, exact, 1 - totals), 0)


def _in_row(row: int, rows: Floats) -> str:
    return f" in row {row + 1}" if len(rows) > 1 else ""
