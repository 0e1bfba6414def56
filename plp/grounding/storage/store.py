"""The store of frozen terms, each kept once (hash consing).

A store is a layer over its parent, whose terms it shares and never changes. A program has a
layer and each question puts its own on top, so that a question's terms go when it does, and
threads share nothing that changes.
"""

from typing import Final, final

from mypy_extensions import i64

from plp.arrays import vec
from plp.errors import LimitError
from plp.grounding.storage.cells import (
    ABSENT,
    ATOM,
    BOXED,
    GROUND,
    INT,
    NOTHING,
    PATTERN,
    SMALL_LIMIT,
    Cells,
    arity_of,
    functor_of,
    is_frozen,
    name_of,
    payload,
    tag_of,
    tagged,
)
from plp.terms import CONS as CONS_NAME
from plp.terms import String, composed

# The first two names of every store are those of lists.
NIL: Final[i64] = 0 << 3 | ATOM
CONS: Final = 1 << 20 | 2

MAX_CELLS: Final = 1 << 26
# A layer up to this size is copied by the program that extends it, so that layers stay few.
_SMALL_LAYER: Final = 1 << 14
_LOW_HALF: Final = (1 << 31) - 1


@final
class Store:
    """One layer of interned names, numbers and compound terms."""

    def __init__(self, parent: "Store | None") -> None:
        self._parent: Final = parent
        self._cells: Final = Cells()
        self._first_cell: i64 = 0
        self._constants: list[object] = []
        self._first_constant: i64 = 0
        self._cell_of_constant: dict[object, int] = {}
        # An entry is half a hash above the place of a term's first argument, or 0 where free.
        self._table = vec[i64]([0] * 16)
        self._count: i64 = 0
        self._parts: Final = Cells()
        # Clauses are read from the parent all the time, so its cells are kept at hand.
        self._parent_cells: Final = vec[i64]() if parent is None else parent._cells.items
        self._parent_first_cell: i64 = 0
        if parent is None:
            self.atom("[]")
            self.atom(CONS_NAME)
        else:
            self._parent_first_cell = parent._first_cell
            self._first_cell = parent._first_cell + parent._cells.size
            self._first_constant = parent._first_constant + len(parent._constants)

    def extension(self) -> "Store":
        """A store for a longer program. This one stays as it is."""
        if self._cells.size + len(self._constants) > _SMALL_LAYER:
            return Store(self)
        twin = Store(self._parent)
        twin._cells.extend(self._cells)
        twin._constants = self._constants.copy()
        twin._cell_of_constant = self._cell_of_constant.copy()
        twin._table = self._table[:]
        twin._count = self._count
        return twin

    # Reading

    def size(self) -> i64:
        return self._first_cell + self._cells.size

    def at(self, address: i64) -> i64:
        offset = address - self._first_cell
        if offset >= 0:
            return self._cells.items[offset]
        offset = address - self._parent_first_cell
        if offset >= 0:
            return self._parent_cells[offset]
        return self._at_in_ancestor(address)

    def locate(self, address: i64) -> tuple[vec[i64], i64]:
        """The array that holds a compound term, and the place of its functor there."""
        if address >= self._first_cell:
            return self._cells.items, address - self._first_cell
        if address >= self._parent_first_cell:
            return self._parent_cells, address - self._parent_first_cell
        assert self._parent is not None
        return self._parent.locate(address)

    def _at_in_ancestor(self, address: i64) -> i64:
        assert self._parent is not None
        return self._parent.at(address)

    def functor(self, cell: i64) -> i64:
        """The functor of a frozen compound term or an atom."""
        return functor_of(cell, 0) if tag_of(cell) == ATOM else self.at(payload(cell))

    def arg(self, cell: i64, index: i64) -> i64:
        return self.at(payload(cell) + 1 + index)

    def args(self, cell: i64) -> list[int]:
        return [self.arg(cell, index) for index in range(arity_of(self.functor(cell)))]

    def constant(self, cell: i64) -> object:
        """The Python value of an atomic cell."""
        number = payload(cell)
        if tag_of(cell) == INT:
            return number
        if number >= self._first_constant:
            return self._constants[number - self._first_constant]
        assert self._parent is not None
        return self._parent.constant(cell)

    def text(self, atom: i64) -> str:
        name = self.constant(atom)
        assert isinstance(name, str)
        return name

    def name(self, functor: i64) -> str:
        return self.text(name_of(functor))

    def indicator(self, functor: i64) -> tuple[str, int]:
        return self.name(functor), int(arity_of(functor))

    # Interning

    def atom(self, name: str) -> i64:
        return self._constant_cell(name, name, ATOM)

    def functor_named(self, name: str, arity: i64) -> i64:
        return functor_of(self.atom(name), arity)

    def atomic(self, value: object) -> i64:
        """The cell of a name, a number or a string."""
        if isinstance(value, str):
            return self.atom(value)
        if isinstance(value, int):
            if -SMALL_LIMIT <= value < SMALL_LIMIT:
                return tagged(INT, value)
            # In a tuple, a large integer is not taken for the float that equals it.
            return self._constant_cell((value,), value, BOXED)
        if isinstance(value, float):
            # All NaNs are one term, and so are 0.0 and -0.0.
            number = value + 0.0
            return self._constant_cell(number if number == number else None, number, BOXED)
        return self._constant_cell(value, value, BOXED)

    def constant_count(self) -> i64:
        return self._first_constant + len(self._constants)

    def known_constant(self, key: object) -> int | None:
        """The cell of a name or a string, if it has one already."""
        layer: Store | None = self
        while layer is not None:
            known = layer._cell_of_constant.get(key)
            if known is not None:
                return known
            layer = layer._parent
        return None

    def _constant_cell(self, key: object, value: object, tag: i64) -> i64:
        known = self.known_constant(key)
        if known is not None:
            return known
        if isinstance(value, str) and len(value) > 1 and composed(value) != value:
            return self.atom(composed(value))
        if isinstance(value, String) and composed(value.text) != value.text:
            return self.atomic(String(composed(value.text)))
        cell = tagged(tag, self._first_constant + len(self._constants))
        self._constants.append(value)
        self._cell_of_constant[key] = cell
        return cell

    def pair(self, functor: i64, left: i64, right: i64) -> i64:
        self._parts.push(functor)
        self._parts.push(left)
        self._parts.push(right)
        return self.compound(self._parts, 0)

    def wrap(self, functor: i64, argument: i64) -> i64:
        self._parts.push(functor)
        self._parts.push(argument)
        return self.compound(self._parts, 0)

    def compound(self, parts: Cells, start: i64) -> i64:
        """The term whose functor and frozen arguments are `parts[start:]`, which are popped."""
        code = parts.hash_from(start) & _LOW_HALF
        address = self._find(parts, start, code)
        if address < 0:
            address = self._add(parts, start, code)
        ground: i64 = GROUND
        for index in range(start + 1, parts.size):
            ground &= parts[index]
        parts.size = start
        return tagged(GROUND if ground != NOTHING else PATTERN, address)

    def _find(self, parts: Cells, start: i64, code: i64) -> i64:
        mask = len(self._table) - 1
        at = code & mask
        while self._table[at] != 0:
            entry = self._table[at]
            if entry >> 31 == code and self._holds((entry & _LOW_HALF) - 1, parts, start):
                return self._first_cell + (entry & _LOW_HALF) - 1
            at = (at + 1) & mask
        if self._parent is None:
            return ABSENT
        return self._parent._find(parts, start, code)

    def _holds(self, offset: i64, parts: Cells, start: i64) -> bool:
        for index in range(arity_of(parts[start]) + 1):
            if self._cells[offset + index] != parts[start + index]:
                return False
        return True

    def _add(self, parts: Cells, start: i64, code: i64) -> i64:
        assert parts.size - start == arity_of(parts[start]) + 1
        assert all(is_frozen(parts[index]) for index in range(start + 1, parts.size))
        offset = self._cells.size
        if offset > MAX_CELLS:
            raise LimitError(f"the terms fill more than {MAX_CELLS:,} cells")
        for index in range(start, parts.size):
            self._cells.push(parts[index])
        self._enter(code << 31 | offset + 1)
        self._count += 1
        if 3 * self._count > 2 * len(self._table):
            old = self._table
            self._table = vec[i64]([0] * (2 * len(old)))
            for entry in old:
                if entry != 0:
                    self._enter(entry)
        return self._first_cell + offset

    def _enter(self, entry: i64) -> None:
        mask = len(self._table) - 1
        at = entry >> 31 & mask
        while self._table[at] != 0:
            at = (at + 1) & mask
        self._table[at] = entry


# The store that every other one descends from, with the names that the machine must recognise.
ROOT: Final = Store(None)

PLUS: Final[i64] = ROOT.functor_named("+", 2)
MINUS: Final[i64] = ROOT.functor_named("-", 2)
TIMES: Final[i64] = ROOT.functor_named("*", 2)
FLOOR_DIVIDE: Final[i64] = ROOT.functor_named("//", 2)
MODULO: Final[i64] = ROOT.functor_named("mod", 2)
PAIR: Final[i64] = MINUS
EXISTS: Final[i64] = ROOT.functor_named("^", 2)
NEGATION: Final[i64] = ROOT.functor_named("\\+", 1)
CHOICE: Final[i64] = ROOT.atom("choice")
COLON: Final[i64] = ROOT.atom(":")
NOT: Final[i64] = ROOT.functor_named("not", 1)
