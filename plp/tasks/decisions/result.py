"""The best decisions."""

from dataclasses import dataclass

from plp.errors import Note
from plp.results.keys import TermMap


@dataclass(eq=False, repr=False)
class Strategy:
    """The decisions with the highest expected utility, which is the `score`.

    `decisions` says whether each head of each relevant decision is chosen. `utilities` says how
    much each literal that has a utility adds to the score. `warnings` are about utility clauses.
    """

    score: float
    decisions: TermMap[bool]
    utilities: TermMap[float]
    warnings: list[Note]

    def _repr_html_(self) -> str:
        return self.decisions.to_html(f"The best strategy, with a score of {self.score:.8g}")

    def __repr__(self) -> str:
        return f"<Strategy {self.score:.8g}: {self.decisions!r}>"


@dataclass(eq=False, repr=False)
class StrategySoFar(Strategy):
    """The best decisions that a stopped search had found. No score is higher than `bound`.

    Its `utilities` are empty: to find them would take more time.
    """

    bound: float

    def _repr_html_(self) -> str:
        return self.decisions.to_html(f"The best strategy so far, with a score of {self.score:.8g}")

    def __repr__(self) -> str:
        reach = f"{self.score:.8g}, of at most {self.bound:.8g}"
        return f"<Strategy so far {reach}: {self.decisions!r}>"
