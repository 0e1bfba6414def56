"""The part of the machine that builtins see."""

import sys
from collections.abc import Callable, Iterator
from typing import Any, Final, TypeAlias, final

from mypy_extensions import i64

from plp.arrays import Ints
from plp.grounding.clauses.code import FROM_QUESTION, Goal
from plp.grounding.clauses.database import Database
from plp.grounding.runtime.arithmetic import Calculator
from plp.grounding.runtime.bags import Bag
from plp.grounding.runtime.choices import Chooser
from plp.grounding.runtime.kept import KeptBags
from plp.grounding.runtime.proofs import ProofStack
from plp.grounding.runtime.symbol_table import StoreSymbols
from plp.grounding.storage.cells import ATOM, INT, NOTHING, REF, Cells, arity_of, payload, tag_of
from plp.grounding.storage.faults import Thrown, unbound, wrong_type
from plp.grounding.storage.heap import Heap
from plp.grounding.storage.order import StandardOrder
from plp.grounding.storage.store import NIL
from plp.grounding.storage.values import Slots, decode
from plp.limits import Budget
from plp.lineage.graph import Lineage
from plp.terms import Value

# The probability of each query literal, given the evidence literals.
Solver: TypeAlias = Callable[[Lineage, Ints, Ints, Budget], list[float]]
# The answers of each call of a Python predicate, kept so that the function runs once.
PythonAnswers: TypeAlias = dict[tuple[int, str], Iterator[tuple[float, list[Value]]]]

_MOST_HELD_TEXTS: Final = 4096


@final
class Output:
    """What the program writes. It is held back at first, as the question may start afresh.

    `shown` counts the texts that have gone out, in earlier starts too, so that none goes twice.
    """

    def __init__(self, sink: Callable[[str], object] | None) -> None:
        self._sink: Final = sink
        self._held: list[str] = []
        self.written = 0
        self.shown = 0

    def write(self, text: str) -> None:
        self.written += 1
        if self.written > self.shown:
            self._held.append(text)
        if len(self._held) > _MOST_HELD_TEXTS:
            self.flush()

    def flush(self) -> None:
        if self._held:
            (self._sink or sys.stderr.write)("".join(self._held))
            self._held.clear()
            self.shown = self.written


class Runtime:
    """The machine's state, and the conversions and checks of arguments that builtins share."""

    def __init__(self, database: Database, budget: Budget, solver: Solver) -> None:
        self.database: Final = database
        self.store: Final = database.store
        self.budget: Final = budget
        self.solver: Final = solver
        self.heap: Final = Heap(database.store)
        self.order: Final = StandardOrder(self.heap, budget)
        self.calculator: Final = Calculator(self.heap, budget)
        self.symbols: Final = StoreSymbols(database)
        self.proof: Final = ProofStack(Lineage(self.symbols))
        self.symbols.choices = self.proof.lineage.choices
        self.chooser: Final = Chooser(database, self.heap, self.symbols, budget)
        self.output: Final = Output(database.settings.output)
        # The bag that was last filled or reshaped.
        self.bag = Bag(self.proof)
        self.kept: Final = KeptBags(self.proof)
        # The goal being run, and the functor of the builtin that it calls.
        self.site: Goal = FROM_QUESTION
        self.running: i64 = NOTHING
        self.sequence_number: i64 = 0
        self.directive_solutions: i64 = 0
        self.python_answers: PythonAnswers = {}
        # What gives distributions their values, once one is needed; and whether weights may vary
        # with numbers that are drawn or supplied later.
        self.valuation: Any = None
        self.is_batched = False
        # The goals that are asked and given, and how many densities a drawn world has met.
        self.questions: list[Value] = []
        self.densities: i64 = 0

    def before_effect(self, key: i64) -> None:
        """Announce that a predicate's clauses are about to change, or with ABSENT a counter."""
        raise NotImplementedError

    def write(self, text: str) -> None:
        """Add to the program's output, which shows the order in which it runs."""
        raise NotImplementedError

    def work(self, steps: i64) -> None:
        """Spend steps inside a builtin. They may show that the question needs a plan."""
        raise NotImplementedError

    def limit_bag(self, count: i64) -> None:
        """Stop filling the innermost bag once it has so many certain items."""
        raise NotImplementedError

    def avoid_impossible_heads(self) -> None:
        """Start afresh without the heads of probability 0, if some were used and may go."""
        raise NotImplementedError

    def keep_impossible_heads(self) -> None:
        """Note that an answer depends on those heads, and start afresh if they were left out."""
        raise NotImplementedError

    def changed(self, key: i64, only_facts: bool) -> None:
        """Drop what was derived from a predicate whose clauses have changed."""
        raise NotImplementedError

    def subquery(self, goal: i64, given: i64) -> list[tuple[int, float]]:
        """Each instance of a frozen goal with its probability, given a frozen list of goals."""
        raise NotImplementedError

    def indicator(self, functor: i64) -> str:
        return f"{self.store.name(functor)}/{arity_of(functor)}"

    # Between terms and values

    def value(self, term: i64) -> Value:
        return decode(self.store, self.heap.freeze(term))

    def term(self, value: Value) -> i64:
        """A live term, with new variables."""
        slots = Slots()
        frozen = self.database.encoder.encode(value, slots)
        return self.heap.build(frozen, self.heap.new_slots(slots.count()))

    def unify(self, left: i64, right: i64) -> bool:
        return self.heap.unify(left, right)

    def give(self, term: i64, value: Value) -> bool:
        """Unify a live term with a Python value."""
        return self.heap.unify(term, self.term(value))

    # Arguments of a kind

    def wrong(self, kind: str, term: i64) -> Thrown:
        return wrong_type(self.indicator(self.running), kind, self.value(term))

    def unbound(self, needed: str) -> Thrown:
        return unbound(self.indicator(self.running), needed)

    def integer(self, term: i64) -> int:
        if tag_of(term) == INT:
            return payload(term)
        value = self.value(term)
        if not isinstance(value, int):
            raise self.wrong("integer", term)
        return value

    def atom(self, term: i64) -> str:
        if tag_of(term) != ATOM:
            raise self.wrong("atom", term)
        return self.store.text(term)

    def items(self, term: i64) -> Cells:
        """The elements of a proper list."""
        items = Cells()
        tail = self.heap.walk_list(term, items)
        if tail != NIL:
            raise self.wrong("list", tail if tag_of(tail) == REF else term)
        self.budget.spend(items.size)
        return items
