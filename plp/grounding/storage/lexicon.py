"""The names and strings that some terms have."""

from typing import Final, final

from mypy_extensions import i64

from plp.arrays import Ints
from plp.grounding.storage.cells import (
    ATOM,
    BOXED,
    GROUND,
    PATTERN,
    CellMap,
    Cells,
    arity_of,
    payload,
    tag_of,
    tagged,
)
from plp.grounding.storage.rows import Rows
from plp.grounding.storage.store import Store
from plp.terms import String


@final
class Lexicon:
    """Marks the constants of a store that occur as arguments of the terms that it is given."""

    def __init__(self, store: Store) -> None:
        self._store: Final = store
        self._occurs: Final = Ints(store.constant_count())
        self._seen: Final = CellMap()
        self._pending: Final = Cells()
        # The words by a plain spelling, for whoever has needed that.
        self.spellings: dict[str, str | String] = {}

    def add_rows(self, rows: Rows) -> None:
        for row in range(rows.count):
            for column in range(rows.width):
                self.add(rows.at(row, column))

    def add(self, term: i64) -> None:
        store, pending = self._store, self._pending
        pending.push(term)
        while pending.size:
            cell = pending.pop()
            tag = tag_of(cell)
            if tag == ATOM or tag == BOXED:
                self._occurs[payload(cell)] = 1
            elif (tag == GROUND or tag == PATTERN) and self._seen.get(cell) < 0:
                self._seen.put(cell, 0)
                for index in range(arity_of(store.functor(cell))):
                    pending.push(store.arg(cell, index))

    def has(self, word: str | String) -> bool:
        cell = self._store.known_constant(word)
        return cell is not None and self._occurs[payload(cell)] != 0

    def words(self) -> list[str | String]:
        found: list[str | String] = []
        for number in range(self._occurs.size):
            if self._occurs[number]:
                constant = self._store.constant(tagged(BOXED, number))
                if isinstance(constant, (str, String)):
                    found.append(constant)
        return found
