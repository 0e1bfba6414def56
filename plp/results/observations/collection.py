"""Examples as flat arrays of observations, and what gathers them from any origin."""

import math
from array import array
from bisect import bisect
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from plp.errors import EvidenceError, Span
from plp.grounding.data.columns import is_number, read_decimal
from plp.grounding.data.typed import is_missing
from plp.limits import Budget
from plp.syntax.goals import asked
from plp.syntax.operators import NEGATIONS, Operators
from plp.syntax.writer import shown
from plp.terms import Term, Value, flatten, indicator, is_ground

UNOBSERVED = -1
# Among the atoms: `'$reading'(Atom)` for its number, `'$reading'(Atom, Value)` for another value.
READING = "$reading"
DISTRIBUTION_HINT = "to observe a number, give its atom a distribution, as in x ~ normal(0,1)"
_STEPS_AN_OBSERVATION = 10

# With a number, it is a reading, or one of the two likelihoods of soft evidence.
Observation: TypeAlias = int | tuple[int, float]


class Vocabulary(NamedTuple):
    """How atoms are written. A column named after a predicate of arity 1 holds its argument.

    `terms` lists the clauses or atoms whose constants such a column may hold. `is_measured` tells
    the atoms that have values. Without it, examples have only truths.
    """

    operators: Operators
    predicates: Collection[tuple[str, int]] = ()
    terms: Callable[[], Iterable[Value]] = tuple
    is_measured: Callable[[Value], bool] | None = None


class ExampleLayout(NamedTuple):
    """How a table holds its examples, if not as a column for each atom.

    `columns` names those of data that has no names. With an `atom`, such as `same(left, right)`,
    each row has its arguments in the columns that it names, and its truth in the column `label`.
    `weight` is a column, or has a number for each example.
    """

    columns: Sequence[Any] | None = None
    atom: str | None = None
    label: str | None = None
    weight: str | Iterable[float] | None = None


class Origin(NamedTuple):
    """Where the examples from `first` on came from. `span` finds one by its number there."""

    first: int
    name: str = ""
    span: Callable[[int], Span] | None = None


@dataclass(eq=False, repr=False)
class Examples:
    """An observation is `2 * atom + holds`. Those of example i start at `bounds[i]`."""

    atoms: list[Value]
    observations: NDArray[np.int64]
    bounds: NDArray[np.int64]
    origins: list[Origin]
    # How many times each example counts, if that was said.
    weights: list[float] | None = None
    # The number of each observation, if any has one. It is NaN for a plain truth.
    numbers: NDArray[np.float64] | None = None

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def observed(self, example: int) -> NDArray[np.int64]:
        return self.observations[self.bounds[example] : self.bounds[example + 1]]

    def first_to_observe(self, atom: int) -> int | None:
        found = np.flatnonzero(self.observations >> 1 == atom)
        return int(self.bounds.searchsorted(found[0], "right")) - 1 if len(found) else None

    def name(self, example: int) -> str:
        origin = self._origin(example)
        return f"example {example - origin.first + 1}" + (origin.name and f" of {origin.name}")

    def span(self, example: int) -> Span | None:
        origin = self._origin(example)
        return origin.span(example - origin.first) if origin.span else None

    def _origin(self, example: int) -> Origin:
        return self.origins[bisect(self.origins, example, key=lambda each: each.first) - 1]


class Collector:
    """Numbers the atoms that examples observe, and gathers the examples one after another."""

    def __init__(self, vocabulary: Vocabulary, budget: Budget, layout: ExampleLayout) -> None:
        self.vocabulary = vocabulary
        self.layout = layout
        self.weights: list[float] = []
        self.budget = budget
        self._atoms: list[Value] = []
        self._numbers: dict[tuple[object, ...], int] = {}
        self._texts: dict[str, int] = {}
        self._observations = array("q")
        self._bounds = array("q", [0])
        self._origins = [Origin(0)]
        self._observed_numbers = array("d")  # Up to the last example that has any.
        self._has_numbers = False
        self._measured: dict[object, Value | None] = {}

    @cached_property
    def constants(self) -> set[object]:
        """The parts of the vocabulary's terms, as `flatten` has them."""
        found: set[object] = set()
        for parts in map(flatten, self.vocabulary.terms()):
            found.update(parts)
            self.budget.spend(_STEPS_AN_OBSERVATION * len(parts))
        return found

    def begin(self, name: str, span: Callable[[int], Span]) -> None:
        """Note that the next examples come from this file."""
        self._origins.append(Origin(len(self._bounds) - 1, name, span))

    def observation(self, goal: object, holds: bool) -> int:
        """Encode the observation of a goal as a caller gives it, which may be text."""
        if not isinstance(goal, str):
            return self.of_term(asked(goal, self.vocabulary.operators).term, holds)
        if goal not in self._texts:
            self._texts[goal] = self.of_term(asked(goal, self.vocabulary.operators).term, True)
        return self._texts[goal] ^ (not holds)

    def measured(self, goal: object) -> "Value | None":
        """The atom that a caller's goal is, if it has a value."""
        operators, _, _, is_measured = self.vocabulary
        if is_measured is None:
            return None
        key = goal if isinstance(goal, (str, Term)) else repr(goal)
        if key not in self._measured:
            atom = asked(goal, operators).term
            self._measured[key] = atom if is_measured(atom) else None
        return self._measured[key]

    def reading(self, atom: Value, value: Value) -> tuple[int, float]:
        if not is_ground([atom, value]):
            raise EvidenceError(f"{shown(Term('observation', atom, value))} is not ground")
        self._has_numbers = True
        if not isinstance(value, (int, float)):
            return self.of_term(Term(READING, atom, value), True), 0.0
        if not abs(value) < 1e300:
            raise EvidenceError(f"the value of {shown(atom)} is not a finite number")
        return self.of_term(Term(READING, atom), True), value

    def soft(self, goal: Value, weights: Sequence[Value]) -> list[tuple[int, float]]:
        """The likelihoods if the goal holds and if not."""
        if self.vocabulary.is_measured is None:
            raise EvidenceError("only learning takes soft evidence in its examples")
        self._has_numbers = True
        holds = self.of_term(goal, True)
        return [
            *zip([holds, holds ^ 1], [weight_in(it, "likelihood") for it in weights], strict=True)
        ]

    def of_term(self, atom: Value, holds: bool) -> int:
        while isinstance(atom, Term) and atom.name in NEGATIONS and len(atom.args) == 1:
            atom, holds = atom.args[0], not holds
        key = flatten(atom)
        if key not in self._numbers:
            if not indicator(atom)[0] or not is_ground(atom):
                hint = "quote a name that starts with a capital letter"
                raise EvidenceError(f"{shown(atom)} is not a ground atom", hint=hint)
            self._numbers[key] = len(self._atoms)
            self._atoms.append(atom)
        return 2 * self._numbers[key] + holds

    def add(self, observations: Sequence[Any]) -> None:
        if self._has_numbers:
            self._pad_numbers()
            pairs = [each if type(each) is tuple else (each, math.nan) for each in observations]
            self._observed_numbers.extend([number for _, number in pairs])
            observations = [observation for observation, _ in pairs]
        self._observations.extend(observations)
        self._bounds.append(len(self._observations))
        self.budget.spend(_STEPS_AN_OBSERVATION * (1 + self._bounds[-1] - self._bounds[-2]))

    def add_rows(self, rows: NDArray[np.int64], numbers: NDArray[np.float64] | None = None) -> None:
        """Add an example for each row, whose cells are observations or UNOBSERVED."""
        known = rows != UNOBSERVED
        if numbers is not None:
            self._pad_numbers()
            self._observed_numbers.frombytes(numbers[known].view(np.uint8).data)
        self._bounds.frombytes((self._bounds[-1] + known.sum(axis=1).cumsum()).tobytes())
        self._observations.frombytes(rows[known].view(np.uint8).data)

    def _pad_numbers(self) -> None:
        self._observed_numbers.extend(
            [math.nan] * (len(self._observations) - len(self._observed_numbers))
        )

    def examples(self) -> Examples:
        observations, bounds = np.array(self._observations), np.array(self._bounds)
        examples, weight = (
            Examples(self._atoms, observations, bounds, self._origins),
            self.layout.weight,
        )
        if self._has_numbers:
            self._pad_numbers()
            examples.numbers = np.asarray(self._observed_numbers)
        if weight is not None:
            if not isinstance(weight, (str, Iterable)):
                raise EvidenceError(f"the weight is a column or a list, not {weight!r:.40}")
            examples.weights = (
                self.weights if isinstance(weight, str) else [*map(weight_in, weight)]
            )
            if len(examples.weights) != len(examples):
                counts = f"{len(examples.weights):,} weights for {len(examples):,} examples"
                raise EvidenceError(f"there are {counts}", hint="only a table has columns")
        return examples


def weight_in(cell: Any, name: str = "weight") -> float:
    number = (
        read_decimal(cell.strip()) if isinstance(cell, str) and is_number(cell.strip()) else cell
    )
    if not isinstance(number, Real) or not 0 <= float(number) < math.inf:
        raise EvidenceError(f"a {name} is a number from 0 up, not {cell!r:.40}")
    return float(number)


def is_truth(cell: object) -> bool:
    return type(cell) is bool or isinstance(cell, np.bool_)


def truth(cell: object) -> bool | None:
    """Read a Python value as true, false, or None if it is missing."""
    if cell is True or cell is False:
        return cell
    if is_missing(cell):
        return None
    if not hasattr(cell, "__len__") and cell in (True, False):
        return bool(cell)
    hint = DISTRIBUTION_HINT if isinstance(cell, Real) else ""
    raise EvidenceError(f"{cell!r:.40} is not True, False or None", hint=hint)
