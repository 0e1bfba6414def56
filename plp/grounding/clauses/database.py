"""The clauses of a program by predicate, with the sources that they came from.

A database is a layer over a sealed one. It copies a predicate's list of blocks when it first
changes that predicate, and never a large block, so a longer program shares the shorter one's
facts and their indexes.
"""

from bisect import bisect_right
from collections.abc import Callable
from operator import itemgetter
from typing import Final, NamedTuple, final

from mypy_extensions import i64

from plp.arrays import Ints, append, extend, vec
from plp.errors import LimitError, Place, Source, Span
from plp.grounding.clauses import code
from plp.grounding.clauses.code import Clause, Goal, functor_in, key_of, space_of
from plp.grounding.foreign import PythonPredicate
from plp.grounding.storage.cells import (
    ABSENT,
    GROUND,
    CellMap,
    Cells,
    arity_of,
    is_frozen_ground,
    tag_of,
)
from plp.grounding.storage.rows import MASK_WIDTH, Rows
from plp.grounding.storage.store import Store
from plp.grounding.storage.values import Encoder, Slots
from plp.syntax.operators import STANDARD_OPERATORS, Operators
from plp.syntax.shapes import Indicator
from plp.terms import Value

MAX_POSITION: Final = (1 << 31) - 1
_HEAD_BITS: Final = 24
# A block up to this size is copied rather than followed by a new one, so that blocks stay few.
_SMALL_BLOCK: Final = 256
# What compacting a predicate costs, in units of skipping one erased row.
_COPY_COST: Final = 64
_COPY_COST_PER_ROW: Final = 16


class HostSettings(NamedTuple):
    """What the host decides about a program. `empty_program` explains the fields."""

    arguments: list[str]
    normalize: bool
    output: Callable[[str], object] | None
    predicates: dict[Indicator, PythonPredicate]
    python_files: list[str]
    any_labels: bool
    plan: bool
    # When certain code switches from depth-first to tables. Tests force "always" and "never".
    switching: str


class LoadedTable(NamedTuple):
    """The positions of a table's rows, where each row is by its number from 1, and what it gave."""

    positions: range
    place_of_row: Callable[[int], Place]
    summary: str


@final
class Block:
    """A run of one predicate's clauses. A row has a head's arguments."""

    def __init__(self, arity: i64) -> None:
        self.rows = Rows(arity)
        self.clauses: list[Clause] = []
        self.weights = vec[float]()
        # The columns that are ground in most rows, and those with ground compound terms.
        self.indexable: i64 = 0
        self.structured: i64 = 0
        self._ground_lead: Final = Ints(min(arity, MASK_WIDTH))

    def position(self, row: i64) -> i64:
        return self.rows.note(row) >> _HEAD_BITS

    def head_number(self, row: i64) -> i64:
        return self.rows.note(row) & ((1 << _HEAD_BITS) - 1)

    def add(self, args: Cells, clause: Clause, position: i64, head: i64, weight: float) -> None:
        self.rows.add(args, position << _HEAD_BITS | head)
        self.clauses.append(clause)
        self.weights = append(self.weights, weight)
        self.indexable = 0
        for column in range(self._ground_lead.size):
            self._ground_lead[column] += 1 if is_frozen_ground(args[column]) else -1
            if self._ground_lead[column] > 0:
                self.indexable |= 1 << column
            if tag_of(args[column]) == GROUND:
                self.structured |= 1 << column

    def take(self, other: "Block", erased: CellMap) -> None:
        """Add the rows of another block, but for the erased ones."""
        args = Cells()
        for row in range(other.rows.count):
            position = other.position(row)
            if erased.get(position) == ABSENT:
                other.rows.read(row, args)
                head = other.head_number(row)
                self.add(args, other.clauses[row], position, head, other.weights[row])

    def rows_at(self, positions: CellMap) -> list[int]:
        count = self.rows.count
        return [row for row in range(count) if positions.get(self.position(row)) != ABSENT]

    def with_clauses(self, changes: dict[int, tuple[Clause, float]]) -> "Block":
        """A sealed block with the same heads, and so the same indexes."""
        twin = Block(self.rows.width)
        twin.rows, twin.clauses, twin.weights = self.rows, self.clauses.copy(), self.weights[:]
        twin.indexable, twin.structured = self.indexable, self.structured
        for row, (clause, weight) in changes.items():
            twin.clauses[row], twin.weights[row] = clause, weight
        return twin

    def without_rows(self, gone: list[int]) -> "Block":
        """A sealed block of the runs between these rows, which are in order."""
        rest, start = Block(self.rows.width), 0
        rest.indexable, rest.structured = self.indexable, self.structured
        for end in [*gone, int(self.rows.count)]:
            rest.rows.add_run(self.rows, start, end)
            rest.clauses += self.clauses[start:end]
            rest.weights = extend(rest.weights, self.weights[start:end])
            start = end + 1
        return rest


@final
class Predicate:
    """The clauses of one name and arity, and a summary of what they do.

    `blocks` is replaced or grows at its end, so that running calls keep their view of it: the
    logical update view.
    """

    def __init__(self, key: i64) -> None:
        self.key: Final = key
        self.arity: Final = arity_of(functor_in(key))
        self.blocks: list[Block] = []
        # The clauses that are not ground facts, and the keys of what they call.
        self.rules: list[Clause] = []
        self.callees: dict[int, None] = {}
        self.is_annotated = False
        # Whether some label is not plainly 0.
        self.is_random = False
        self.has_bodies = False
        self.has_distribution = False
        self.imported = False
        self.uncached = False
        self.size: i64 = 0
        self.erased_count: i64 = 0
        self._owns_last_block = False

    def copy(self, key: i64) -> "Predicate":
        twin = Predicate(key)
        twin.blocks = self.blocks.copy()
        twin.rules = self.rules.copy()
        twin.callees = self.callees.copy()
        twin.is_annotated = self.is_annotated
        twin.is_random = self.is_random
        twin.has_bodies = self.has_bodies
        twin.has_distribution = self.has_distribution
        twin.imported = self.imported
        twin.uncached = self.uncached
        twin.size, twin.erased_count = self.size, self.erased_count
        return twin

    def without(self, key: i64, positions: list[int]) -> "Predicate":
        """A copy under another key that lacks the statements at these positions."""
        rest, dropped, block = Predicate(key), CellMap(), Block(self.arity)
        for position in positions:
            dropped.put(position, 0)
        for each in self.blocks:
            block.take(each, dropped)
        rest.add_block(block)
        return rest

    def add_block(self, block: Block) -> None:
        self.blocks.append(block)
        for row in range(block.rows.count):
            self.count_in(block.clauses[row], block.weights[row])

    def block_at_end(self) -> Block:
        if not self._owns_last_block:
            block = Block(self.arity)
            self.blocks = self.blocks.copy()
            if self.blocks and self.blocks[-1].rows.count <= _SMALL_BLOCK:
                block.take(self.blocks.pop(), CellMap())
            self.blocks.append(block)
            self._owns_last_block = True
        return self.blocks[-1]

    def block_at_front(self) -> Block:
        self.blocks = [Block(self.arity), *self.blocks]
        return self.blocks[0]

    def count_in(self, clause: Clause, weight: float) -> None:
        """Update the summary for a row that has just been added."""
        self.size += 1
        if clause is code.FACT:
            return
        if clause is code.WEIGHTED_FACT or clause.annotation is not None:
            self.is_annotated = True
            self.is_random = self.is_random or weight > 0.0
        if clause is not code.WEIGHTED_FACT and not (self.rules and self.rules[-1] is clause):
            self.rules.append(clause)
            self.has_bodies = self.has_bodies or clause.has_body
            self.has_distribution = self.has_distribution or clause.has_distribution
            for goal in clause.goals:
                if goal.op == code.CALL:
                    self.callees[goal.key] = None

    def needs_compaction(self) -> bool:
        """Whether skipping erased rows and stray blocks has come to cost more than a copy."""
        waste = self.erased_count + len(self.blocks)
        return waste * waste > _COPY_COST_PER_ROW * self.size + _COPY_COST

    def compact(self, erased: CellMap) -> None:
        whole = Block(self.arity)
        for block in self.blocks:
            whole.take(block, erased)
        self.blocks, self._owns_last_block = [whole], True
        self.size, self.erased_count = whole.rows.count, 0


@final
class Journal:
    """What a goal has changed: each predicate as this layer had it, and the erased positions."""

    def __init__(self, outer: "Journal | None", unknown_fails: bool) -> None:
        self.outer: Final = outer
        self.unknown_fails: Final = unknown_fails
        self.predicates: Final[dict[int, Predicate | None]] = {}
        self.erased: Final[list[int]] = []


@final
class Database:
    """One layer of predicates, with the operators, libraries and flags that are in force."""

    def __init__(self, settings: HostSettings, store: Store) -> None:
        self.settings: Final = settings
        self.store: Final = store
        self.encoder: Final = Encoder(store)
        self._changed: dict[int, Predicate] = {}
        self._new_goals: list[Goal] = []
        # When each retracted statement went. Positions only grow, so they serve as a clock.
        self.erased = CellMap()
        self.has_erased = False
        self.next_position: i64 = code.NOWHERE + 1
        self._sealed: dict[int, Predicate] = {}
        self._sealed_goals = code.SHARED_GOALS
        self._sources: tuple[tuple[int, Source], ...] = ()
        self.tables: tuple[LoadedTable, ...] = ()
        self.operators: Operators = STANDARD_OPERATORS
        self.libraries: tuple[str, ...] = ()
        self.unknown_fails = False
        # The files that were read, and the names that their modules' exports go by.
        self.files: dict[str, dict[Indicator, str]] = {}
        self.modules: tuple[str, ...] = ()
        # The directives that a listing must repeat.
        self.declarations: tuple[Value, ...] = ()
        # The positions of the clauses whose choices `map` maximises, if the program marks any.
        self.map_queries: list[int] = []
        # While a directive runs: the declarations that it has called, for the loader to act on.
        self.requests: list[Value] | None = None
        self._journal: Journal | None = None
        # False after an intervention, since the program's observations are of the actual world.
        self.is_actual = True
        # The values that flattened atoms are set to, whatever their distributions.
        self.settled_values: dict[tuple[object, ...], Value] = {}

    def layer(self, store: Store | None = None, settings: HostSettings | None = None) -> "Database":
        """A new layer over this sealed one. By default its terms go in a new layer of the store."""
        assert not self._changed and not self._new_goals
        child = Database(settings or self.settings, store or Store(self.store))
        child.next_position, child._sources = self.next_position, self._sources
        child._sealed, child._sealed_goals = self._sealed, self._sealed_goals
        child.operators, child.unknown_fails = self.operators, self.unknown_fails
        child.libraries, child.files, child.modules = self.libraries, self.files, self.modules
        child.declarations, child.tables = self.declarations, self.tables
        child.map_queries = self.map_queries
        child.is_actual, child.settled_values = self.is_actual, self.settled_values
        return child

    def encode(self, value: Value) -> i64:
        """Intern a value whose variables are its own."""
        return self.encoder.encode(value, Slots())

    def seal(self) -> None:
        """Make this layer fit to be a parent. It must not change afterwards."""
        for predicate in self._changed.values():
            if predicate.erased_count > 0:
                predicate.compact(self.erased)
        self._sealed = {**self._sealed, **self._changed}
        self._sealed_goals = self._sealed_goals + self._new_goals
        self._changed, self._new_goals, self.erased = {}, [], CellMap()

    # Predicates

    def predicate(self, key: i64) -> Predicate | None:
        return self._changed.get(key) or self._sealed.get(key)

    def named(self, name: str, arity: int) -> Predicate | None:
        """The program's own predicate of this name and arity."""
        return self.predicate(key_of(self.store.functor_named(name, arity), code.USER))

    def indicator(self, key: i64) -> Indicator:
        return self.store.indicator(functor_in(key))

    def predicates(self) -> list[Predicate]:
        return list({**self._sealed, **self._changed}.values())

    def defines(self, functor: i64) -> bool:
        """Whether the program has its own predicate of this name and arity."""
        own = self.predicate(key_of(functor, code.USER)) or self.predicate(
            key_of(functor, code.INHIBITORS)
        )
        return own is not None

    def writable(self, key: i64) -> Predicate:
        """The predicate as this layer's own copy, which is made if need be."""
        predicate, journal = self._changed.get(key), self._journal
        is_own = space_of(key) != code.LIBRARY and space_of(key) != code.PLANNED
        if journal is not None and key not in journal.predicates and is_own:
            journal.predicates[key], predicate = predicate, None
        if predicate is None:
            old = self.predicate(key)
            predicate = self._changed[key] = old.copy(key) if old else Predicate(key)
        return predicate

    def replace(self, key: i64) -> Predicate:
        predicate = self._changed[key] = Predicate(key)
        return predicate

    def erase(self, key: i64, position: i64) -> None:
        self.erased.put(position, self.claim_positions(1))
        self.has_erased = True
        self.writable(key).erased_count += 1
        if self._journal is not None:
            self._journal.erased.append(position)

    def start_journal(self) -> None:
        """Note the changes from now on, so that `roll_back` can undo them. Journals nest."""
        self._journal = Journal(self._journal, self.unknown_fails)

    def roll_back(self) -> bool:
        """Undo the changes of the innermost journal, and say whether there were any."""
        journal = self._journal
        assert journal is not None
        for key, predicate in journal.predicates.items():
            if predicate is None:
                del self._changed[key]
            else:
                self._changed[key] = predicate
        for position in journal.erased:
            self.erased.put(position, ABSENT)
        changed = bool(journal.predicates) or self.unknown_fails != journal.unknown_fails
        self._journal, self.unknown_fails = journal.outer, journal.unknown_fails
        return changed

    # Goals are numbered, so that a frame can name one in a cell.

    def new_goal(self, op: i64, clause: Clause) -> Goal:
        goal = Goal(op, len(self._sealed_goals) + len(self._new_goals), clause)
        self._new_goals.append(goal)
        return goal

    def goal(self, number: i64) -> Goal:
        sealed_count: i64 = len(self._sealed_goals)
        if number < sealed_count:
            return self._sealed_goals[number]
        return self._new_goals[number - sealed_count]

    # Positions

    def claim_positions(self, count: i64) -> i64:
        first = self.next_position
        self.next_position += count
        if self.next_position > MAX_POSITION:
            raise LimitError(f"a program may have at most {MAX_POSITION:,} characters and rows")
        return first

    def add_source(self, source: Source) -> i64:
        """The position of the source's first character."""
        first = self.claim_positions(len(source.text) + 1)
        self._sources = (*self._sources, (first, source))
        return first

    def span(self, position: int) -> Span | None:
        index = bisect_right(self._sources, position, key=itemgetter(0)) - 1
        if index < 0:
            return None
        first, source = self._sources[index]
        return Span(source, position - first) if position - first <= len(source.text) else None

    def data_positions(self) -> list[range]:
        """Those of the tables, and of the sources that have nothing but plain facts."""
        rules = [rule.position for predicate in self.predicates() for rule in predicate.rules]
        sources = [range(first, first + len(source.text) + 1) for first, source in self._sources]
        plain = [each for each in sources if not any(position in each for position in rules)]
        return plain + [table.positions for table in self.tables]

    def place(self, position: int) -> Place | None:
        for positions, place_of_row, _ in self.tables:
            if position in positions:
                return place_of_row(position - positions.start + 1)
        span = self.span(position)
        return None if span is None else Place(span.source.name, span.line)
