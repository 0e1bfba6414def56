"""The best decisions."""

from plp.results.keys import TermMap


class Strategy:
    """The decisions with the highest expected utility, which is the `score`.

    `decisions` says whether each head of each relevant decision is chosen. `utilities` says how
    much each literal that has a utility adds to the score.
    """

    def __init__(self, score: float, decisions: TermMap[bool], utilities: TermMap[float]) -> None:
        self.score = score
        self.decisions = decisions
        self.utilities = utilities

    def _repr_html_(self) -> str:
        return self.decisions.to_html(f"The best strategy, with a score of {self.score:.8g}")

    def __repr__(self) -> str:
        return f"<Strategy {self.score:.8g}: {self.decisions!r}>"
