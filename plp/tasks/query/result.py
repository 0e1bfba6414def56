"""The answers of a query."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from heapq import merge
from typing import Any, NamedTuple

from plp.circuit.scaled import Scaled
from plp.inference.brackets import Ranking, rank_of
from plp.results.answers import AnswerList, AnswerTable
from plp.results.figures import Figure
from plp.results.keys import MissingError
from plp.terms import Term, Value


class Answer(NamedTuple):
    """One answer, with the `bindings` of the goal's variables by their names.

    A `probability` below about 1e-308 is 0.0, but its `log_probability` is still right.
    """

    atom: Term
    bindings: dict[str, Value]
    probability: float
    log_probability: float


class Unfinished(AnswerTable[None]):
    """Answers whose probabilities are not known."""

    def __init__(self, listing: AnswerList) -> None:
        super().__init__(listing._replace(has_all=False), lambda _: None, None)

    def __reduce__(self) -> tuple[object, ...]:
        return Unfinished, (self.listing,)

    def figure_at(self, position: int) -> Figure:
        return Figure("unfinished")


class Answers(AnswerTable[float]):
    """A mapping from each answer to its exact probability, given the evidence.

    The likeliest come first if a ranking was asked for. Otherwise they are in the standard order of
    terms. A ground instance of a goal that has no proof looks up as 0.0, unless a ranking or a
    limit has left answers out.

    The answers that a limit cut short are kept apart in `unfinished`, with their bounds or
    estimates if a `fill` was asked for. Tables and charts include them.
    """

    figure_columns: Sequence[str] = ("probability",)
    # Where readings or soft evidence are part of it, the evidence has a likelihood.
    evidence_measure = "probability"

    def __init__(
        self, listing: AnswerList, exact_at: Callable[[int], Scaled], exact_evidence: Scaled | None
    ) -> None:
        super().__init__(listing, lambda at: float(exact_at(at)), 0.0)
        self.exact_at = exact_at
        self.unfinished: AnswerTable[Any] = Unfinished(listing.at([]))
        self.is_sorted = False
        self.exact_partition_function: Scaled | None = None
        self._evidence = exact_evidence
        self._unobserved: Callable[[], Scaled] | None = None

    def ranked(self, ranking: Ranking) -> "Answers":
        if not (ranking.sort or ranking.selects()):
            return self
        kept, exact_at = ranking.applied(range(len(self)), self.exact_at), self.exact_at
        answers = Answers(self.listing.at(kept), lambda at: exact_at(kept[at]), self._evidence)
        answers.is_sorted, answers._unobserved = ranking.sort, self._unobserved
        answers.exact_partition_function = self.exact_partition_function
        return answers

    def leave(self, unfinished: AnswerTable[Any]) -> None:
        """Note the answers that are not exact. Its table then has the columns for any of them."""
        self.unfinished = unfinished
        self.figure_columns = ("probability", "low", "high", "status")

    def weigh(self, partition_function: Scaled, unobserved: Callable[[], Scaled] | None) -> None:
        """Note a Markov network's partition function, and how to find it without the evidence.

        That can be the harder problem, so it waits until the evidence's probability is asked for.
        """
        self.exact_partition_function = partition_function
        self._evidence, self._unobserved = Scaled(1.0), unobserved and cache(unobserved)

    def __reduce__(self) -> tuple[object, ...]:
        exacts = [self.exact_at(index) for index in range(len(self))]
        kept = "exact_partition_function", "unfinished", "is_sorted", "figure_columns"
        state = {name: getattr(self, name) for name in (*kept, "distributions", "evidence_measure")}
        return Answers, (self.listing, exacts.__getitem__, self.exact_evidence), state

    @property
    def exact_evidence(self) -> Scaled | None:
        """None if no answer was finished, and so the evidence was not."""
        if self.exact_partition_function is None or self._unobserved is None:
            return self._evidence
        return self.exact_partition_function.over(self._unobserved()).at_most_one()

    @property
    def log_partition_function(self) -> float | None:
        """The logarithm of the total weight of a Markov network's states that fit the evidence.

        It is None for any other program.
        """
        exact = self.exact_partition_function
        return None if exact is None else exact.log()

    @property
    def evidence_probability(self) -> float | None:
        """The probability of the evidence, or None if a limit came before it was known."""
        return None if self.exact_evidence is None else float(self.exact_evidence)

    @property
    def evidence_log_probability(self) -> float | None:
        """The natural logarithm of `evidence_probability`, which is right however small that is."""
        return None if self.exact_evidence is None else self.exact_evidence.log()

    def details(self) -> Iterator[Answer]:
        """Yield an `Answer` for each entry, with its bindings and its logarithm."""
        for index in range(len(self)):
            exact, bindings = self.exact_at(index), self.listing.names.answer_bindings(index)
            yield Answer(self.term_at(index), bindings, float(exact), exact.log())

    def figure_at(self, position: int) -> Figure:
        return Figure("exact", self.exact_at(position))

    def rows(self) -> Iterator[tuple[AnswerTable[Any], int]]:
        def place(row: tuple[AnswerTable[Any], int]) -> float:
            return -rank_of(row[0].figure_at(row[1]).least) if self.is_sorted else 0.0

        if not self.unfinished:
            return super().rows()
        return merge(super().rows(), self.unfinished.rows(), key=place)

    def _missing(self, key: Term | str) -> float:
        if key in self.unfinished:
            raise MissingError(f"{key} was not finished", hint="see .unfinished")
        return super()._missing(key)
