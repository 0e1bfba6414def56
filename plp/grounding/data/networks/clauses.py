"""A network as a program. A variable becomes a predicate of its state, and is queried.

In a Bayesian network each row of a table becomes an annotated disjunction, whose body is the
parents' states. In a Markov network all states are equally likely, each factor holds with a
probability in proportion to its entry, and the program is conditioned on all the factors holding.
"""

import math
import re
import sys
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import product
from typing import NamedTuple

from plp.errors import Note, ParseError
from plp.grounding.data.networks.network import Network
from plp.limits import Budget
from plp.syntax.shapes import Indicator, operands
from plp.syntax.statements import negated_head
from plp.terms import Term, Value, Var, compound, is_ground, joined

FACTOR, ALL_FACTORS = "markov_factor", "markov_factors"

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,99}")
_STEPS_PER_HEAD = 20


class NetworkEvent(NamedTuple):
    """That a variable is in one of these states."""

    variable: int
    states: list[int]


class NamedNetwork:
    """A network, with an atom for each state of each variable.

    A variable whose name is reserved gets another, and a warning.
    """

    def __init__(self, network: Network, reserved: Collection[str]) -> None:
        self.network = network
        self.names, self.warnings = _predicate_names(network, reserved)
        self.atoms = [
            [compound(name, (int(s) if _INTEGER.fullmatch(s) else s,)) for s in variable.states]
            for name, variable in zip(self.names, network.variables, strict=True)
        ]

    def indicators(self) -> list[Indicator]:
        """The predicates that its clauses define."""
        own = [(FACTOR, 1), (ALL_FACTORS, 0)] if self.network.is_markov else []
        return [(name, 1) for name in self.names] + own

    def clauses(self, budget: Budget) -> list[Value]:
        tables = self._factors(budget) if self.network.is_markov else self._rows(budget)
        return [*self._directives(), *tables, *self._queries()]

    def outline(self) -> list[Value]:
        """Clauses with the same queries and answers, all of which are certain."""
        facts: list[Value] = [atom for atoms in self.atoms for atom in atoms]
        own = [ALL_FACTORS] if self.network.is_markov else []
        return [*self._directives(), *facts, *own, *self._queries()]

    def events(self, goal: Value) -> list[NetworkEvent] | None:
        """The events that together are the goal's having an answer, if it is of that form."""
        parts = [part for part in operands(goal, ",") if part != "true"]
        if len(parts) > 1 and not is_ground(goal):
            return None
        events = [event for part in parts if (event := self._event(part))]
        return events if len(events) == len(parts) else None

    def _event(self, literal: Value) -> NetworkEvent | None:
        holds = True
        while (inner := negated_head(literal)) is not None:
            if not is_ground(inner):  # An outline would not list it among the answers.
                return None
            literal, holds = inner, not holds
        if not isinstance(literal, Term) or len(literal.args) != 1:
            return None
        state = literal.args[0]
        if literal.name not in self._numbers or type(state) not in (int, str, Var):
            return None
        variable, numbers = self._numbers[literal.name]
        if isinstance(state, Var):
            return NetworkEvent(variable, list(numbers.values()))
        if holds:
            return NetworkEvent(variable, [numbers[state]] if state in numbers else [])
        return NetworkEvent(
            variable, [number for other, number in numbers.items() if other != state]
        )

    @cached_property
    def _numbers(self) -> dict[str, tuple[int, dict[Value, int]]]:
        """By a variable's name, its number and those of its states."""
        return {
            name: (variable, {atom.args[0]: at for at, atom in enumerate(self.atoms[variable])})
            for variable, name in enumerate(self.names)
        }

    def _directives(self) -> list[Value]:
        tabled = [Term("/", name, arity) for name, arity in self.indicators() if arity]
        directives = [Term("bayesian_network", [*tabled])]
        if self.network.is_markov:
            sizes = [len(atoms) for atoms in self.atoms]
            greatest = [max(factor.table) or 1.0 for factor in self.network.factors]
            log_scale = math.fsum(map(math.log, sizes + greatest))
            directives.append(Term("markov_network", ALL_FACTORS, log_scale))
            directives.append(Term("dynamic", Term("/", FACTOR, 1)))
        return [Term(":-", directive) for directive in directives]

    def _queries(self) -> list[Value]:
        variables = zip(self.names, self.network.variables, strict=True)
        return [Term("query", Term(name, Var())) for name, each in variables if not each.auxiliary]

    def _rows(self, budget: Budget) -> Iterator[Value]:
        for factor in self.network.factors:
            *parents, heads = (self.atoms[variable] for variable in factor.scope)
            for number, body in enumerate(product(*parents)):
                budget.spend(_STEPS_PER_HEAD * len(heads))
                row = factor.table[number * len(heads) : (number + 1) * len(heads)]
                yield _rule(_disjunction(row, heads), body)

    def _factors(self, budget: Budget) -> Iterator[Value]:
        for atoms in self.atoms:
            yield _disjunction([1 / len(atoms)] * len(atoms), atoms)
        heads = [Term(FACTOR, number) for number in range(len(self.network.factors))]
        for head, factor in zip(heads, self.network.factors, strict=True):
            greatest, bodies = max(factor.table), product(*(self.atoms[v] for v in factor.scope))
            for body, entry in zip(bodies, factor.table, strict=True):
                budget.spend(_STEPS_PER_HEAD)
                if entry and entry / greatest < sys.float_info.min:
                    message = f"{entry:g} and {greatest:g} are too far apart to be probabilities"
                    raise ParseError(message, factor.span, "split the factor in two")
                if entry:
                    label = entry / greatest
                    yield _rule(head if label == 1 else _disjunction([label], [head]), body)
        yield _rule(ALL_FACTORS, tuple(heads))


def _disjunction(labels: list[float], heads: list[Term]) -> Value:
    return joined(";", [compound("::", pair) for pair in zip(labels, heads, strict=True)])


def _rule(head: Value, body: tuple[Term, ...]) -> Value:
    return compound(":-", (head, joined(",", list(body)))) if body else head


def _predicate_names(network: Network, reserved: Collection[str]) -> tuple[list[str], list[Note]]:
    names, warnings = [], []
    taken = {*reserved, *(variable.name for variable in network.variables)}
    for variable in network.variables:
        name = variable.name
        if name in reserved:
            while name in taken:
                name += "_"
            message = f"{variable.name}/1 is built in, so this variable goes by {name}"
            warnings.append(Note(message, variable.span))
        names.append(name)
    return names, warnings
