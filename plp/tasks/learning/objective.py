"""What EM climbs: some examples, grounded and compiled."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from random import Random

import numpy as np

from plp.circuit.batch.tape import Flags, Floats
from plp.errors import Note
from plp.tasks.learning.complaints import ImpossibleExamples
from plp.tasks.learning.em import Iterate
from plp.tasks.learning.parameters import NamedLabel, Parameters
from plp.terms import Value


class Objective(ABC):
    """A point has the weights of the `parameters`, and then coordinates for any other numbers.

    The methods that are not abstract are about those others, and suit a program that has none.
    """

    parameters: Parameters
    impossible: ImpossibleExamples
    coordinate_count = 0

    @abstractmethod
    def are_possible(self, point: Floats) -> Flags:
        """For each example."""

    @abstractmethod
    def keep(self, is_kept: Flags) -> None:
        """Leave the other examples out from now on."""

    @abstractmethod
    def expect(self, point: Floats) -> tuple[float, Floats, Floats]:
        """The log-likelihood, the expected counts, and the coordinates after a step of EM."""

    def start(self, random: Random) -> Floats:
        return np.array(self.parameters.start(random))

    def restart(self, weights: Floats, random: Random) -> Floats:
        """A point with these weights."""
        return weights

    def has_written_starts(self) -> bool:
        return self.parameters.has_written_starts()

    def is_degenerate(self, point: Floats) -> bool:
        return False

    def notes(self, best: Iterate) -> Iterable[Note]:
        return ()

    def numbers(self, point: Floats) -> Sequence[tuple[NamedLabel, float]]:
        return ()

    def with_numbers(self, clauses: Iterator[Value], point: Floats) -> Iterator[Value]:
        return clauses
