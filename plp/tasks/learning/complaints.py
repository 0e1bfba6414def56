"""What a user should hear about the examples, and about clauses that they say nothing of."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from plp.errors import EvidenceError, Note, PlpError, Span
from plp.results.observations import Examples
from plp.syntax.writer import shown
from plp.tasks.learning.parameters import ParameterGroup, Parameters
from plp.terms import Value, indicator

_MOST_EXPLAINED = 10
_REMEDY = "correct it, or allow for it with a leak"


class ImpossibleExamples(NamedTuple):
    """Says why some examples hold in no world."""

    examples: Examples
    conflict: Callable[[int], str]

    def notes(self, positions: Sequence[int]) -> Iterator[Note]:
        """Name each. For the first few, find the observations to blame."""
        examples = self.examples
        for at in positions[:_MOST_EXPLAINED]:
            message = f"{examples.name(at)} is impossible, and is left out: {self.conflict(at)}"
            yield Note(message, examples.span(at), _REMEDY)
        if len(positions) > _MOST_EXPLAINED:
            names = ", ".join(map(examples.name, positions[_MOST_EXPLAINED:]))
            yield Note(f"these are impossible too, and are left out: {names}")

    def error(self, first: int) -> EvidenceError:
        """The error for data that leaves nothing to learn from. It explains the first example."""
        cause = f"in {self.examples.name(first)}, {self.conflict(first)}"
        span = self.examples.span(first)
        return EvidenceError(f"every example is impossible: {cause}", span, _REMEDY)


def together(texts: list[str]) -> str:
    """What to say of observations that conflict."""
    return (
        f"{', '.join(texts)} {'holds in no world' if len(texts) == 1 else 'cannot hold together'}"
    )


def idle_clauses(idle: Sequence[ParameterGroup], parameters: Parameters) -> Iterator[Note]:
    return said_nothing(
        [(it.labelled(next(iter(it.labels.starts))), parameters.span(it)) for it in idle]
    )


def said_nothing(idle: Sequence[tuple[Value, Span | None]]) -> Iterator[Note]:
    for subject, span in idle[:_MOST_EXPLAINED]:
        yield Note(f"the examples say nothing about {shown(subject)}", span)
    if len(idle) > _MOST_EXPLAINED:
        yield Note(f"the examples say nothing about {len(idle) - _MOST_EXPLAINED} more clauses")


def place_in_examples(error: PlpError, examples: Examples) -> None:
    """Point an error that names a predicate at the first example that observes it."""
    words = error.message.split()
    for number, atom in enumerate(examples.atoms):
        if error.span is None and "{}/{}".format(*indicator(atom)) in words:
            first = examples.first_to_observe(number)
            error.span = None if first is None else examples.span(first)
            return
