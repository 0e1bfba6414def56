"""A filter's answers at one step."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from plp.circuit.batch.tape import Floats
from plp.errors import PlpError
from plp.results.distribution import Distribution
from plp.results.keys import TermMap
from plp.syntax.goals import asked
from plp.syntax.shapes import substituted
from plp.syntax.writer import write
from plp.tasks.filtering.questions import AnswerColumn
from plp.tasks.filtering.slices import Slices
from plp.tasks.filtering.state import effective_size
from plp.tasks.values import Mixtures
from plp.terms import Term, Value, is_ground, is_instance


class BeliefNames:
    """The answers of one compiled step, which all its beliefs share."""

    def __init__(self, columns: list[AnswerColumn], slices: Slices) -> None:
        self.slices, self.operators = slices, slices.timing.program.operators
        plain = {
            write(it.atom, self.operators): at for at, it in enumerate(columns) if it.piece is None
        }
        self.texts, self.columns = list(plain), list(plain.values())
        self.atoms = [columns[at].atom for at in self.columns]
        self.pieces = [(at, each) for at, each in enumerate(columns) if each.piece is not None]
        self._positions = {text: position for position, text in enumerate(plain)}
        self._labels = {0: self.texts}
        self._spellings: dict[str, int] = {}

    def labels(self, ahead: int) -> list[str]:
        """The answers' texts, as seen from so many steps before."""
        if ahead not in self._labels:
            now = self.slices.timing.variable
            later = (substituted(it, {now.name: Term("+", now, ahead)}) for it in self.atoms)
            self._labels[ahead] = [write(atom, self.operators) for atom in later]
        return self._labels[ahead]

    def goal_of(self, key: object) -> Value:
        return self.slices.timing.completed(asked(key, self.operators).term)

    def position(self, key: object) -> int | None:
        if isinstance(key, str) and key in self._spellings:
            return self._spellings[key]
        try:
            position = self._positions.get(write(self.goal_of(key), self.operators))
        except PlpError:
            return None
        if isinstance(key, str) and position is not None:
            self._spellings[key] = position
        return position


class Belief(TermMap[float]):
    """A mapping from each answer to its probability at one `time`, given all the steps so far.

    An answer has the time's variable as an argument, which a key may leave out. `log_likelihood` is
    that of this step's observations, given the earlier ones. `is_estimate` is true if the figures
    come from particles.
    """

    def __init__(
        self,
        time: int,
        names: BeliefNames,
        rows: tuple[Floats, Floats],
        log_weights: Floats | None,
        log_likelihood: float,
    ) -> None:
        self.time, self.names, self.log_likelihood = time, names, log_likelihood
        self.is_estimate = log_weights is not None
        self._rows, self._log_weights = rows, log_weights
        self._size, self._operators = len(names.texts), names.operators
        self._term_at = names.atoms.__getitem__

    @property
    def log_probabilities(self) -> list[float]:
        """The logarithm for each answer, which is right where a float would underflow."""
        logs = self._rows[0]
        row = logs[0] if self._log_weights is None else log_total(logs + self._log_weights[:, None])
        found = row.tolist()
        return [min(found[at], 0.0) for at in self.names.columns]

    @property
    def effective_size(self) -> float | None:
        """How many independent samples the particles are worth, if there are any."""
        return None if self._log_weights is None else effective_size(np.exp(self._log_weights))

    @cached_property
    def distributions(self) -> TermMap[Distribution]:
        """A mapping from each answer that has a numeric value to its `Distribution`."""
        mixtures, (logs, amounts) = Mixtures(self._operators), self._rows
        logs = logs if self._log_weights is None else logs + self._log_weights[:, None]
        for at, (atom, piece, amount) in self.names.pieces:
            weights = np.exp(logs[:, at])
            if amount is not None:
                mixtures.of(atom).add_points(amounts[:, amount], weights)
            elif piece is not None:
                mixtures.of(atom).add(piece, float(weights.sum()))
        return mixtures.distributions(self.is_estimate)

    def distribution(self, atom: Term | str) -> Distribution:
        """Return the `Distribution` of this atom's value."""
        return self.distributions[write(self.names.goal_of(atom), self._operators)]

    def position(self, key: object) -> int | None:
        return self.names.position(key)

    def __repr__(self) -> str:
        return (
            f"<{'Estimate' if self.is_estimate else 'Belief'} at {self.time}: {super().__repr__()}>"
        )

    @property
    def _value_at(self) -> Callable[[int], float]:  # type: ignore[override]
        return [*map(math.exp, self.log_probabilities)].__getitem__

    def _missing(self, key: Term | str) -> float:
        """An instance of a goal that has no proof."""
        atom, timing = self.names.goal_of(key), self.names.slices.timing
        is_now = timing.time_of(atom) in (None, timing.variable) and is_ground(timing.at(atom, 0))
        if is_now and any(is_instance(atom, goal) for goal in self.names.slices.goals):
            return 0.0
        return super()._missing(key)


def log_total(logs: Floats) -> Any:
    """The logarithm of the sum of the rows."""
    top = np.nan_to_num(logs.max(axis=0), neginf=0.0)
    with np.errstate(divide="ignore"):
        return top + np.log(np.exp(logs - top).sum(axis=0))
