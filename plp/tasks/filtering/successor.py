"""From the joint states that a step's circuit gives to the state that the next step starts from.

Where a value is one quantity in some states and another in others, each particle draws its state.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plp.circuit.batch.tape import Floats
from plp.tasks.filtering.joint import Polynomial
from plp.tasks.filtering.state import StateSpace


class CarriedFact(NamedTuple):
    """A fact as text, and its atom. `amount` numbers the quantity that is its value."""

    text: str
    atom: str
    amount: int | None


class _CarriedDraw(NamedTuple):
    """A factor whose state is drawn: its columns among the outputs, each one's column in the next
    state, the columns of its values, and the amounts that each state has in those.
    """

    sources: slice
    targets: NDArray[np.intp]
    values: list[int]
    amounts: NDArray[np.intp]


class Successor:
    """`slots` are the outputs that it needs. Bit i of a polynomial's masks is the i-th fact."""

    def __init__(self, facts: list[CarriedFact], factors: list[Polynomial]) -> None:
        amounts: defaultdict[str, list[int]] = defaultdict(list)
        for fact in facts:
            if fact.amount is not None:
                amounts[fact.atom].append(fact.amount)
        names = sorted(amounts)
        self._amounts = np.array([amounts[name][0] for name in names], np.intp)
        self.slots: list[int] = []
        self._drawn: list[_CarriedDraw] = []
        spaces: list[list[list[str]]] = []
        sources: list[int] = []
        for rows in sorted(_rows(facts, factor) for factor in factors):
            texts = [tuple(fact.text for fact in held) for held, _ in rows]
            states = {text: len(sources) + at for at, text in enumerate(dict.fromkeys(texts))}
            held = [{it.atom: it.amount for it in row[0] if it.amount is not None} for row in rows]
            varied = sorted({atom for each in held for atom in each if len(amounts[atom]) > 1})
            first = len(self.slots)
            if varied:
                table = [[each.get(atom, amounts[atom][0]) for atom in varied] for each in held]
                targets, values = (
                    np.array([states[it] for it in texts]),
                    [*map(names.index, varied)],
                )
                self._drawn.append(
                    _CarriedDraw(slice(first, first + len(rows)), targets, values, np.array(table))
                )
            spaces.append([*map(list, states)])
            sources += range(first, first + len(states))
            self.slots += [slot for _, slot in rows]
        self._sources = np.array(sources, np.intp)
        self.space, self.is_random = StateSpace(spaces, names), bool(self._drawn)

    def of(
        self, states: Floats, amounts: Floats, random: np.random.Generator | None
    ) -> tuple[Floats, Floats]:
        """The next state's logarithms and values."""
        values = amounts.take(self._amounts, axis=1)
        if random is None or not self._drawn:
            return states, values
        logs, rows = states[:, self._sources], np.arange(len(states))
        for sources, targets, columns, table in self._drawn:
            ends = np.exp(states[:, sources]).cumsum(axis=1)
            points = (1 - random.random((len(rows), 1))) * ends[:, -1:]
            picked = (ends < points).sum(axis=1)
            logs[:, targets] = -np.inf
            logs[rows, targets[picked]] = 0.0
            values[:, columns] = amounts[rows[:, None], table[picked]]
        return logs, values


def _rows(facts: list[CarriedFact], factor: Polynomial) -> list[tuple[list[CarriedFact], int]]:
    """The facts and the slot of each state, in an order that the circuit has no say in."""
    rows = []
    for mask, slot in factor.items():
        held = []
        while mask:
            held.append(facts[mask.bit_length() - 1])
            mask ^= 1 << (mask.bit_length() - 1)
        rows.append((sorted(held), slot))
    return sorted(rows)
