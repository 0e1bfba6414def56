"""A discrete graphical model as plain data, and the checks that all formats share."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from plp.errors import ParseError, Span
from plp.terms import normalized

# A distribution whose sum is this close to 1 was rounded. 0.33 three times is one.
_ROUNDING = 0.01 + 1e-12
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
# Of the words that `float` takes, all those that may be wrong here: -1, nan, inf, 1_0, 1e-999.
_SUSPECT = re.compile(r"-(?<![eE]-)|[nN_]|[eE][+-]?[0-9]{3}")


class RandomVariable(NamedTuple):
    """A discrete variable. An `auxiliary` one is added by a reader, to keep a table small."""

    name: str
    states: list[str]
    span: Span
    auxiliary: bool = False


class Potential(NamedTuple):
    """A factor: a number for each joint state of the `scope`, whose last variable runs fastest.

    In a Bayesian network that variable is the child. Where the file lists the table's rows one
    by one, `row_offsets` has their places.
    """

    scope: list[int]
    table: list[float]
    span: Span
    row_offsets: Sequence[int] = ()


class Network:
    """The variables and factors that a reader has added. Names are normalized, as atoms are."""

    def __init__(self, span: Span, is_markov: bool = False) -> None:
        self.span = span
        self.is_markov = is_markov
        self.variables: list[RandomVariable] = []
        self.factors: list[Potential] = []
        self._indices: dict[str, int] = {}

    def add_variable(
        self, name: str, states: Iterable[str], span: Span, auxiliary: bool = False
    ) -> int:
        name, states = normalized(name), [normalized(state) for state in states]
        if not name:
            raise ParseError("this variable has no name", span)
        for text in name, *states:
            if "\N{REPLACEMENT CHARACTER}" in text:
                raise ParseError(f"the name {text} is not UTF-8 text", span, "save it as UTF-8")
        if name in self._indices:
            raise ParseError(f"the variable {name} is declared twice", span)
        if not states:
            raise ParseError(f"the variable {name} has no states", span)
        if (state := _repeated(states)) is not None:
            raise ParseError(f"the variable {name} has the state {state!r} twice", span)
        self._indices[name] = len(self.variables)
        self.variables.append(RandomVariable(name, states, span, auxiliary))
        return self._indices[name]

    def has_variable(self, name: str) -> bool:
        return normalized(name) in self._indices

    def scope(self, names: Iterable[str], span: Span) -> list[int]:
        """The indices of some distinct variables."""
        names = [normalized(name) for name in names]
        if not names:
            raise ParseError("this table names no variable", span)
        for name in names:
            if name not in self._indices:
                raise ParseError(f"the variable {name} is not declared", span)
        if (twice := _repeated(names)) is not None:
            raise ParseError(f"this table names the variable {twice} twice", span)
        return [self._indices[name] for name in names]

    def size(self, scope: Iterable[int]) -> int:
        """The number of joint states."""
        return math.prod(len(self.variables[index].states) for index in scope)

    def state_index(self, variable: int, state: str, span: Span) -> int:
        name, states, _, _ = self.variables[variable]
        try:
            return states.index(normalized(state))
        except ValueError:
            hint = f"its states are {', '.join(states)}"
            raise ParseError(f"{state} is not a state of {name}", span, hint) from None

    def table(self, scope: list[int], text: str, span: Span) -> list[float]:
        """The numbers in a text, which must be one for each joint state of the scope."""
        what = f"the table of {self.variables[scope[-1]].name}"
        return read_numbers(text, self.size(scope), what, span)

    def add_table(self, scope: list[int], text: str, span: Span) -> None:
        self.factors.append(Potential(scope, self.table(scope, text, span), span))

    def row_name(self, scope: list[int], row: int) -> str:
        """What a message calls a row of a conditional table: `the row (dry, low) of yield`."""
        *parents, child = (self.variables[index] for index in scope)
        states: list[str] = []
        for parent in reversed(parents):
            row, state = divmod(row, len(parent.states))
            states.insert(0, parent.states[state])
        what = f"row ({', '.join(states)})" if parents else "table"
        return f"the {what} of {child.name}"


def read_numbers(text: str, count: int, what: str, span: Span) -> list[float]:
    """Read exactly `count` numbers, none negative, between white space. Errors name `what`."""
    words = text.split()
    try:
        numbers = list(map(float, words))
    except ValueError:
        numbers = []
    if not numbers or (any(mark in text for mark in "-nN_eE") and _SUSPECT.search(text)):
        _check_words(words, what, span)
    if len(numbers) != count:
        raise ParseError(f"{what} needs {count} numbers, but has {len(numbers)}", span)
    return numbers


def _check_words(words: list[str], what: str, span: Span) -> None:
    for word in words:
        number = _NUMBER.fullmatch(word)
        if number is None:
            raise ParseError(f"{what} has {word:.40}, which is not a number", span)
        if float(word) < 0:
            raise ParseError(f"{what} has the negative number {word}", span)
        if float(word) in (0, math.inf) and number[1].strip("0."):
            raise ParseError(f"{what} has {word}, which is beyond the range of a float", span)


def rescaled(row: list[float]) -> list[float] | None:
    """The numbers scaled to add up to 1, or None if rounding cannot explain their sum."""
    if abs(sum(row) - 1) > _ROUNDING:
        return None
    total = math.fsum(row)
    return row if total == 1 else [weight / total for weight in row]


def unsupported(name: str, kind: str, span: Span) -> ParseError:
    """The error for a node that is no discrete random variable, or has no table."""
    hint = "plp reads discrete chance nodes; remove this one, or convert it to a table"
    return ParseError(f"the node {name} is of the kind {kind}, which plp does not read", span, hint)


def _repeated(names: list[str]) -> str | None:
    return next((name for name, count in Counter(names).items() if count > 1), None)
