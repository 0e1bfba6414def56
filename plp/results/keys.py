"""Mappings that are keyed by term or by text."""

from collections.abc import Callable, ItemsView, Iterator, Mapping, ValuesView
from functools import cached_property
from typing import Any, TypeVar

from plp.errors import PlpError, import_optional
from plp.syntax.goals import asked
from plp.syntax.operators import Operators
from plp.syntax.writer import write
from plp.terms import Term, Value

T = TypeVar("T")
Lookup = Callable[[int], T]  # Gives the entry at a position.

_SHOWN = 20


class MissingError(PlpError, KeyError):
    """A result has nothing under this name."""


class Tabular:
    """A result that is a table."""

    def columns(self) -> dict[str, list[Any]]:
        raise NotImplementedError

    def to_pandas(self) -> Any:
        """Return the `columns` as a pandas data frame."""
        return import_optional("pandas", "to_pandas").DataFrame(self.columns())

    def to_polars(self) -> Any:
        """Return the `columns` as a Polars data frame."""
        return import_optional("polars", "to_polars").DataFrame(self.columns(), strict=False)


class TermMap(Mapping[Term | str, T]):
    """A mapping keyed by term or by text. Entries are made on demand, as there may be millions."""

    def __init__(
        self, size: int, term_at: Lookup[Value], value_at: Lookup[T], operators: Operators
    ) -> None:
        self._size = size
        self._term_at = term_at
        self._value_at = value_at
        self._operators = operators

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[Term]:
        return map(self.term_at, range(self._size))

    def __contains__(self, key: object) -> bool:
        return self.position(key) is not None

    def __getitem__(self, key: Term | str) -> T:
        position = self.position(key)
        return self._missing(key) if position is None else self._value_at(position)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Mapping):
            return NotImplemented
        theirs = {self.position(key): value for key, value in other.items()}
        return len(other) == self._size and theirs == dict(enumerate(self.values()))

    def values(self) -> ValuesView[T]:
        return _TermMapValues(self)

    def items(self) -> ItemsView[Term | str, T]:
        return _Items(self)

    def __repr__(self) -> str:
        shown = range(min(self._size, _SHOWN))
        items = [f"{self.text_at(index)!r}: {self._value_at(index)!r}" for index in shown]
        return "{" + ", ".join([*items, "..."] if self._size > _SHOWN else items) + "}"

    def to_html(self, caption: str = "") -> str:
        """A table of the first entries, with bars if they are probabilities."""
        from plp.results.pictures.html import ROWS, table

        rows = [(self.text_at(at), self._shown_at(at)) for at in range(min(self._size, ROWS))]
        return table(caption, rows, self._size)

    def _shown_at(self, position: int) -> object:
        return self._value_at(position)

    def _repr_html_(self) -> str:
        return self.to_html()

    def __reduce__(self) -> tuple[object, ...]:
        terms = [self._term_at(index) for index in range(self._size)]
        values = [self._value_at(index) for index in range(self._size)]
        return term_map, (terms, values, self._operators)

    def term_at(self, position: int) -> Term:
        term = self._term_at(position)
        return term if isinstance(term, Term) else Term(str(term))

    def text_at(self, position: int) -> str:
        return write(self._term_at(position), self._operators)

    def value_at(self, position: int) -> T:
        return self._value_at(position)

    def position(self, key: object) -> int | None:
        if isinstance(key, str) and key in self._positions:
            return self._positions[key]
        try:
            return self._positions.get(write(asked(key, self._operators).term, self._operators))
        except PlpError:
            return None

    def text_position(self, text: str) -> int | None:
        return self._positions.get(text)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {self.text_at(position): position for position in range(self._size)}

    def _missing(self, key: Term | str) -> T:
        raise MissingError(f"{key} is not in this result")


# The views that `Mapping` supplies would write each key out, only to look it up again.
class _TermMapValues(ValuesView[T]):
    _mapping: TermMap[T]

    def __iter__(self) -> Iterator[T]:
        return map(self._mapping.value_at, range(len(self)))


class _Items(ItemsView[Term | str, T]):
    _mapping: TermMap[T]

    def __iter__(self) -> Iterator[tuple[Term | str, T]]:
        return zip(self._mapping, self._mapping.values(), strict=True)


def term_map(terms: list[Value], values: list[T], operators: Operators) -> TermMap[T]:
    return TermMap(len(terms), terms.__getitem__, values.__getitem__, operators)
