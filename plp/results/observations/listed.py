"""Examples as Python values: each a mapping from atoms to their values, or a list of such pairs."""

from collections.abc import Iterable, Iterator, Mapping

from plp.errors import EvidenceError, LimitError, PlpError
from plp.grounding.data.typed import is_missing
from plp.results.observations.collection import Collector, Observation, is_truth, truth
from plp.terms import as_value


def add_listed(collector: Collector, examples: Iterable[object]) -> None:
    for number, example in enumerate(examples, 1):
        try:
            collector.add([*_observations(collector, example)])
        except LimitError:
            raise
        except PlpError as error:
            message = f"example {number}: {error.message}"
            raise EvidenceError(message, error.span, error.hint) from None


def _observations(collector: Collector, example: object) -> Iterator[Observation]:
    hint = "give each example as {atom: True, ...} or [(atom, True), ...]"
    if isinstance(example, (str, bytes)) or not isinstance(example, Iterable):
        raise EvidenceError(f"{example!r:.40} is not an example", hint=hint)
    for pair in example.items() if isinstance(example, Mapping) else example:
        if not isinstance(pair, (tuple, list)) or len(pair) != 2:
            raise EvidenceError(f"{pair!r:.40} is not an atom with a truth value", hint=hint)
        goal, cell = pair
        if not is_truth(cell) and not is_missing(cell) and (atom := collector.measured(goal)):
            yield collector.reading(atom, as_value(cell))
        elif (holds := truth(cell)) is not None:
            yield collector.observation(goal, holds)
