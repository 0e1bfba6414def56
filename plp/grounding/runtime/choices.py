"""Making each choice of the lineage once, when it is first reached."""

from collections.abc import Callable
from typing import Final, Protocol, TypeAlias, final

from mypy_extensions import i64

from plp.arrays import Ints
from plp.errors import ProgramError
from plp.grounding.clauses.code import Annotation, Clause
from plp.grounding.clauses.database import Block, Database
from plp.grounding.runtime.arithmetic import FUNCTIONS, Calculator
from plp.grounding.runtime.symbol_table import StoreSymbols
from plp.grounding.storage.cells import (
    ABSENT,
    ATOM,
    INT,
    STRUCT,
    CellMap,
    Cells,
    functor_of,
    is_frozen,
    is_frozen_ground,
    tag_of,
    tagged,
)
from plp.grounding.storage.faults import Thrown
from plp.grounding.storage.heap import Heap
from plp.grounding.storage.store import CHOICE
from plp.grounding.storage.values import decode
from plp.limits import Budget
from plp.lineage.graph import NO_TERM, Choices, SymbolTable
from plp.lineage.literals import FALSE, TRUE, outcome_literal
from plp.lineage.weights import WeightFunction, remainder_of, weights_of
from plp.syntax.reserved import DISTRIBUTIONS
from plp.syntax.writer import shown
from plp.terms import Term, Value, Var, indicator

_LABELS_OF_TASKS: Final = {
    "t": "learn it first, with `plp lfi` or model.fit",
    "?": "it marks a decision: ask with `plp dt` or model.dt",
    "abducible": "it marks what may be assumed: ask with `plp map -g GOAL` or model.map",
}

OutcomeTest: TypeAlias = Callable[[SymbolTable, Choices, int], bool]


class ChoiceSampler(Protocol):
    """Decides the choices of one world while its program runs. Terms are frozen cells."""

    def pick(self, key: int, choice: int) -> int:
        """The outcome of a choice that has just been reached."""

    def previous(self) -> list[Value] | None:
        """The queries that held in the sample before, if there was one."""


@final
class Chooser:
    """Gives the literals of probabilistic heads, and adds each choice to the lineage on first use.

    A choice is known by a cell: its statement's position, with the values of any variables. With a
    `sampler`, each choice is decided at once, and the literals of its outcomes are constants.
    """

    def __init__(
        self, database: Database, heap: Heap, symbols: StoreSymbols, budget: Budget
    ) -> None:
        self.weight_function: WeightFunction | None = None
        self.sampler: ChoiceSampler | None = None
        # Of the heads of probability 0, which a task with a weight function may give another.
        self.drops_impossible_heads = self.has_impossible_heads = False
        # Tells the outcomes that are to be taken for false.
        self.is_ruled_out: OutcomeTest | None = None
        self._picked: Final = Ints()
        self._database: Final = database
        self._heap: Final = heap
        self._symbols: Final = symbols
        self._choices: Final = symbols.choices
        self._calculator: Final = Calculator(heap, budget)
        self._first_outcome: Final = CellMap()
        self._parts: Final = Cells()

    def fact(self, functor: i64, block: Block, row: i64) -> i64:
        """The literal of a weighted fact."""
        position = block.position(row)
        outcome = self._first_outcome.get(tagged(INT, position))
        if outcome == ABSENT:
            term = block.rows.term(row, functor, self._heap.store, self._parts)
            outcome = self._add_outcome(block.weights[row], term)
            self._add_outcome(remainder_of(block.weights[row]), NO_TERM)
            self._close(tagged(INT, position), outcome, position, NO_TERM)
        return self.literal(outcome)

    def literal(self, outcome: i64) -> i64:
        if self.sampler is None:
            if self.is_ruled_out is not None and self.is_ruled_out(
                self._symbols, self._choices, outcome
            ):
                return FALSE
            if self._choices.weight[outcome] == 0.0 and self.weight_function is None:
                if self.drops_impossible_heads:
                    return FALSE
                self.has_impossible_heads = True
            return outcome_literal(outcome)
        picked = self._picked[self._choices.choice_of[outcome]]
        return i64(TRUE) if picked == outcome else i64(FALSE)

    def head(self, clause: Clause, annotation: Annotation, head: i64, slots: i64) -> i64:
        """The literal that picks a head, in the instance of its clause that the slots hold."""
        heap = self._heap
        instance = self._instance(clause, annotation, slots, head)
        first = self._first_outcome.get(instance)
        if first == ABSENT:
            weights = self._weigh(annotation, slots)
            terms = [int(heap.freeze(heap.build(term, slots))) for term in annotation.outcome_terms]
            visible = instance if clause.has_body and tag_of(instance) != INT else i64(NO_TERM)
            first = self._add(instance, weights, terms, clause.position, visible)
            if annotation.has_long_labels and annotation.weights is not None:
                self._symbols.written_labels[self._choices.count() - 1] = annotation.labels
        return self.literal(first + head)

    def among(self, key: i64, weights: list[float], terms: list[int], position: i64) -> i64:
        """The first outcome of the choice that a builtin knows by the ground compound `key`."""
        first = self._first_outcome.get(key)
        return first if first != ABSENT else self._add(key, weights, terms, position, NO_TERM)

    def _instance(self, clause: Clause, annotation: Annotation, slots: i64, head: i64) -> i64:
        count = annotation.instance_slots.size
        if count == 0:
            return tagged(INT, clause.position)
        heap = self._heap
        address = heap.allocate(count + 2)
        heap[address] = functor_of(CHOICE, count + 1)
        heap[address + 1] = tagged(INT, clause.position)
        for index in range(count):
            heap[address + 2 + index] = heap[slots + annotation.instance_slots[index]]
        instance = heap.freeze(tagged(STRUCT, address))
        if not is_frozen_ground(instance):
            for slot in sorted(annotation.required_slots):
                if not is_frozen_ground(heap.freeze(heap[slots + slot])):
                    raise self._unbound(clause.names[slot], annotation.outcome_terms[head], slots)
        return instance

    def _unbound(self, variable: str, head: i64, slots: i64) -> ProgramError:
        return ProgramError(
            f"the choice of {shown(self._value(head, slots))} is not ground: {variable} is unbound",
            hint="bind the variable before the call, or by a goal in the clause's body",
        )

    def _weigh(self, annotation: Annotation, slots: i64) -> list[float]:
        plain = annotation.weights
        if plain is not None:
            # A weight function may want a remainder for a disjunction, or to know that 1 is whole.
            is_final = len(annotation.labels) == 1 and isinstance(annotation.labels[0], float)
            return plain if is_final else self._weights_from_task(annotation.labels) or plain
        labels = [
            annotation.labels[index] if is_frozen_ground(term) else self._value(term, slots)
            for index, term in enumerate(annotation.label_terms)
        ]
        weights = self._weights_from_task(labels)
        if weights is not None:
            return weights
        numbers = [
            self._number(annotation.labels[index], term, slots)
            for index, term in enumerate(annotation.label_terms)
        ]
        for label in labels:
            if type(label) is not float:
                self._symbols.written_labels[self._choices.count()] = labels
        return weights_of(labels, numbers, self._database.settings.normalize)

    def _weights_from_task(self, labels: list[Value]) -> list[float] | None:
        weights = None if self.weight_function is None else self.weight_function(labels)
        if weights is not None:
            self._symbols.written_labels[self._choices.count()] = labels
        return weights

    def _number(self, label: Value, term: i64, slots: i64) -> float:
        if indicator(label) in DISTRIBUTIONS:
            raise ProgramError(
                f"{shown(label)} is a distribution, and not a probability",
                hint="write it out as the only label of its clause",
            )
        if isinstance(label, Term) and label.name == "nn":
            raise ProgramError(
                f"the probability {shown(label)} comes from a network",
                hint="ask through plp.torch.NeuralModel",
            )
        name = indicator(label)[0]
        if name == "t" or (tag_of(term) == ATOM and (name, 0) not in FUNCTIONS):
            advice = "write a number from 0 to 1, or a variable that the body binds to one"
            raise ProgramError(
                f"the probability {shown(label)} is not a number",
                hint=_LABELS_OF_TASKS.get(name, advice),
            )
        try:
            number = self._calculator.number(term, slots)
        except Thrown as error:
            is_unbound = isinstance(self._value(term, slots), Var)
            what = "unbound" if is_unbound else f"not a number: {error.message}"
            raise ProgramError(f"the probability {shown(label)} is {what}") from None
        return float(max(-1, min(2, number))) if number == number else -1.0

    def _value(self, pattern: i64, slots: i64) -> Value:
        return decode(self._heap.store, self._heap.freeze(self._heap.build(pattern, slots)))

    def _add(
        self, key: i64, weights: list[float], terms: list[int], position: i64, instance: i64
    ) -> i64:
        first = self._choices.outcome_count()
        for index, weight in enumerate(weights):
            self._add_outcome(weight, terms[index] if index < len(terms) else NO_TERM)
        self._close(key, first, position, instance)
        return first

    def _add_outcome(self, weight: float, term: i64) -> i64:
        outcome = self._choices.outcome_count()
        self._choices.add_outcome(weight, term, outcome)
        return outcome

    def _close(self, key: i64, first: i64, position: i64, instance: i64) -> None:
        assert is_frozen(key) and self._first_outcome.get(key) == ABSENT
        self._choices.close(position, instance)
        self._first_outcome.put(key, first)
        self._symbols.keys.push(key)
        if self.sampler is not None:
            self._picked.push(self.sampler.pick(key, self._choices.count() - 1))
