"""What learning found."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from plp.errors import Note
from plp.results.keys import TermMap
from plp.terms import Value

Learned = TypeVar("Learned")


@dataclass(frozen=True, repr=False)
class Fit(Generic[Learned]):
    """What learning found: the learned `model`, and its `weights` by name.

    `rules` is the source of the learned program without its data, and `parameters` are the labelled
    heads that were learned.

    `history` has the log-likelihood at the start and after each step of the best run, and
    `converged` says whether that run settled before its limit on steps. `runs` has the final
    log-likelihood of each run. `impossible` has the positions, from 0, of the examples that were
    left out.
    """

    model: Learned
    weights: TermMap[float]
    parameters: list[Value]
    history: list[float]
    converged: bool
    runs: list[float]
    impossible: list[int]
    warnings: list[Note]
    rules: str

    @property
    def log_likelihood(self) -> float:
        """The natural logarithm of the probability of all the examples, after learning."""
        return self.history[-1]

    @property
    def iterations(self) -> int:
        """The number of steps that the best run took."""
        return len(self.history) - 1

    def _repr_html_(self) -> str:
        return self.weights.to_html(self._summary())

    def __repr__(self) -> str:
        return f"<{self._summary()}: {self.weights!r}>"

    def _summary(self) -> str:
        without = f", without {len(self.impossible)} impossible" if self.impossible else ""
        return f"Fit of log-likelihood {self.log_likelihood:.8g}{without}"
