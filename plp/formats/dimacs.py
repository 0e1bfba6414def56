"""Reads DIMACS CNF, with the weights and projections of the model counting competition."""

import sys
from fractions import Fraction
from typing import NamedTuple

from plp.errors import ParseError, PlpError, Source
from plp.formats.lines import Lines, are_integers
from plp.limits import Budget

_TASKS = ("mc", "wmc", "pmc", "pwmc", "wpmc")
_WEIGHT_LINE = "c p weight LITERAL WEIGHT 0"


class Dimacs(NamedTuple):
    """`weights` has both literals of a variable or neither. It is None if models are only counted,
    and `shown` is None if they are not projected.
    """

    variable_count: int
    clauses: list[list[int]]
    weights: dict[int, Fraction] | None = None
    shown: set[int] | None = None


def read_dimacs(source: Source, budget: Budget) -> Dimacs:
    budget.watch.begin("reading")
    return _Reader(Lines(source, budget)).read()


def float_weights(weights: dict[int, Fraction]) -> dict[int, float]:
    """The weights as a circuit holds them."""
    for literal, weight in weights.items():
        if weight and not 5e-324 <= weight <= sys.float_info.max:
            message = f"the literal {literal} has a weight that is negative, or that no float holds"
            raise PlpError(message, hint="a circuit takes neither, but plp count takes both")
    return {literal: float(weight) for literal, weight in weights.items()}


class Weights:
    """The weight lines of a file."""

    def __init__(self, lines: Lines) -> None:
        self.given: dict[int, Fraction] = {}
        self._lines = lines

    def read(self, words: list[str]) -> None:
        """Take a comment line's weights, if it has some."""
        lines = self._lines
        if words[1:3] == ["p", "weight"]:
            if len(words) < 5 or words[5:] not in ([], ["0"]):
                raise lines.error(f"syntax error: a weight line is `{_WEIGHT_LINE}`")
            self._add(lines.integers(words[3:4])[0], words[4])
        elif words[1:2] == ["weights"] and words[2:] and words[2][0] in "-.0123456789":
            for position, word in enumerate(words[2:]):  # As miniC2D and PySDD have them.
                self._add((position // 2 + 1) * (-1) ** position, word)

    def completed(self, variable_count: int) -> dict[int, Fraction]:
        """A literal whose negation alone has a weight gets what that leaves of 1."""
        name = self._lines.source.name
        for literal, weight in self.given.items():
            if not 0 < abs(literal) <= variable_count:
                raise ParseError(f"{name} weighs the literal {literal}, which it does not declare")
            if -literal not in self.given and not 0 <= weight <= 1:
                message = f"{name} gives {literal} a weight outside 0 to 1, and {-literal} none"
                raise ParseError(message, hint="give both their weights")
        return {-literal: 1 - weight for literal, weight in self.given.items()} | self.given

    def _add(self, literal: int, word: str) -> None:
        weight = self._lines.number(word)
        if self.given.setdefault(literal, weight) != weight:
            raise self._lines.error(f"the literal {literal} already has another weight")


class _Reader:
    def __init__(self, lines: Lines) -> None:
        self._lines = lines
        self._header: list[int] = []
        self._task = ""
        self._weights = Weights(lines)
        self._shown: dict[str, set[int]] = {}
        self._clauses: list[list[int]] = []
        self._unfinished: list[int] = []

    def read(self) -> Dimacs:
        lines = self._lines
        for words in lines:
            if words[0][0] == "c":
                self._comment(words)
            elif words[0] == "p":
                self._problem(words)
            elif words == ["%"]:  # So the files of SATLIB end.
                break
            elif words[0] == "w":
                hint = f"write `{_WEIGHT_LINE}`, where a variable without weights counts 1 and 1"
                raise lines.error("tools disagree on what `w` lines mean", hint)
            else:
                self._literals(words)
        if not self._header:
            raise lines.error("syntax error: there is no line `p cnf VARIABLES CLAUSES`")
        if self._unfinished:
            raise lines.error("syntax error: the last clause does not end in 0", "is it cut short?")
        variable_count, declared = self._header
        if len(self._clauses) != declared:
            message = (
                f"the header declares {declared:,} clauses, but there are {len(self._clauses):,}"
            )
            raise lines.error(message, "correct the header, if the file is whole")
        return Dimacs(variable_count, self._clauses, self._all_weights(), self._projection())

    def _problem(self, words: list[str]) -> None:
        if len(words) != 4 or words[1] != "cnf":
            raise self._lines.error("syntax error: the header is `p cnf VARIABLES CLAUSES`")
        if self._header:
            raise self._lines.error("syntax error: a second header")
        self._header = self._lines.integers(words[2:])
        self._lines.variable_count(self._header[0])

    def _comment(self, words: list[str]) -> None:
        if words[1:3] == ["p", "show"]:
            self._shown.setdefault("show", set()).update(self._lines.integers(words[3:]))
        elif words[1:2] == ["ind"] and words[2:] and are_integers(words[2:]):
            self._shown.setdefault("ind", set()).update(self._lines.integers(words[2:]))
        elif len(words) == 3 and words[1] == "t" and "mc" in words[2]:
            if words[2] not in _TASKS:
                hint = f"plp does {', '.join(_TASKS[:4])}"
                raise self._lines.error(f"unknown task {words[2]!r:.40}", hint, words[2])
            self._task = words[2]
        else:
            self._weights.read(words)

    def _literals(self, words: list[str]) -> None:
        if not self._header:
            raise self._lines.error("syntax error: expected `p cnf VARIABLES CLAUSES` first")
        count = self._header[0]
        for literal in self._lines.integers(words):
            if not literal:
                self._clauses.append(self._unfinished)
                self._unfinished = []
            elif -count <= literal <= count:
                self._unfinished.append(literal)
            else:
                message = f"the literal {literal} is beyond the header's {count:,} variables"
                raise self._lines.error(message, word=str(literal))

    def _all_weights(self) -> dict[int, Fraction] | None:
        if self._weights.given and self._task and "w" not in self._task:
            raise self._conflict("weights", "w" + self._task)
        is_weighted = self._weights.given or "w" in self._task
        return self._weights.completed(self._header[0]) if is_weighted else None

    def _projection(self) -> set[int] | None:
        count, may_project = self._header[0], not self._task or "p" in self._task
        # Where the task has no projection, `c ind` is only advice: variables that fix the others.
        shown = self._shown.get("show", self._shown.get("ind") if may_project else None)
        if shown is None:
            return None
        shown.discard(0)
        for variable in shown:
            if not 0 < variable <= count:
                name = self._lines.source.name
                raise ParseError(f"{name} shows the variable {variable}, which it does not declare")
        if len(shown) < count and not may_project:
            raise self._conflict("a projection", "p" + self._task)
        return shown if len(shown) < count else None

    def _conflict(self, found: str, task: str) -> ParseError:
        message = f"{self._lines.source.name} has {found}, but its task is `c t {self._task}`"
        return ParseError(message, hint=f"write `c t {task}`, or remove those lines")
