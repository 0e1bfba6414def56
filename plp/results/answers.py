"""What the answers of a query, their bounds and their estimates have in common."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeVar

from plp.results.figures import Figure
from plp.results.keys import Lookup, MissingError, Tabular, TermMap, term_map
from plp.syntax.goals import asked
from plp.syntax.operators import NEGATIONS, STANDARD_OPERATORS, Operators
from plp.syntax.shapes import variable_names
from plp.syntax.writer import write
from plp.terms import String, Term, Value, Var, indicator, is_ground, is_instance

if TYPE_CHECKING:
    from plp.results.distribution import Distribution
    from plp.results.pictures.picture import Picture

T = TypeVar("T")
Cell = str | int | float

_LARGEST = sys.float_info.max


class AnswerNames(Protocol):
    """The goals of a question, and the terms of its answers."""

    @property
    def goals(self) -> list[Value]: ...

    def answer_text(self, index: int, /) -> str: ...

    def answer_value(self, index: int, /) -> Value: ...

    def answer_bindings(self, index: int, /) -> dict[str, Value]: ...


class ListedNames:
    """Names in plain lists, which can be pickled, as the grounder's store cannot."""

    def __init__(
        self,
        terms: list[Value],
        goals: list[Value],
        operators: Operators,
        bindings: Iterable[dict[str, Value]] = (),
    ) -> None:
        self.terms = terms
        self.goals = goals
        self.operators = operators
        # Inside a term, a list of any depth pickles without recursion.
        self._bindings = [(list(bound), Term("", *bound.values())) for bound in bindings]

    @cached_property
    def texts(self) -> list[str]:
        return [write(term, self.operators) for term in self.terms]

    def answer_text(self, index: int) -> str:
        return self.texts[index]

    def answer_value(self, index: int) -> Value:
        return self.terms[index]

    def answer_bindings(self, index: int) -> dict[str, Value]:
        names, values = self._bindings[index] if self._bindings else ([], Term(""))
        return dict(zip(names, values.args, strict=True))


def listed(names: AnswerNames, size: int, operators: Operators) -> ListedNames:
    terms = [*map(names.answer_value, range(size))]
    return ListedNames(terms, names.goals, operators, map(names.answer_bindings, range(size)))


class SelectedNames:
    """The names at some positions."""

    def __init__(self, names: AnswerNames, positions: Sequence[int]) -> None:
        self._names = names
        self._positions = positions

    @property
    def goals(self) -> list[Value]:
        return self._names.goals

    def answer_text(self, index: int) -> str:
        return self._names.answer_text(self._positions[index])

    def answer_value(self, index: int) -> Value:
        return self._names.answer_value(self._positions[index])

    def answer_bindings(self, index: int) -> dict[str, Value]:
        return self._names.answer_bindings(self._positions[index])


class AnswerList(NamedTuple):
    """The answers that a result has. If it `has_all`, any other instance of a goal has no proof."""

    names: AnswerNames
    size: int
    operators: Operators
    has_all: bool

    def at(self, positions: Sequence[int]) -> "AnswerList":
        has_all = self.has_all and len(positions) == self.size
        return AnswerList(
            SelectedNames(self.names, positions), len(positions), self.operators, has_all
        )

    def __reduce__(self) -> tuple[Any, ...]:
        is_plain = isinstance(self.names, ListedNames)
        return AnswerList, (self.names if is_plain else listed(*self[:3]), *self[1:])


class ByAnswer(TermMap[T]):
    """A value for each answer. An instance of a goal that has no proof looks up as `absent`."""

    def __init__(self, listing: AnswerList, value_at: Lookup[T], absent: T) -> None:
        super().__init__(listing.size, listing.names.answer_value, value_at, listing.operators)
        self.listing = listing
        self._absent = absent

    @property
    def goals(self) -> list[Value]:
        return self.listing.names.goals

    def text_at(self, position: int) -> str:
        return self.listing.names.answer_text(position)

    def _missing(self, key: Term | str) -> T:
        term = asked(key, self._operators).term if isinstance(key, (str, Term)) else Var()
        goals = [goal for goal in self.goals if indicator(goal)[0] not in NEGATIONS]
        if self.listing.has_all and is_ground(term):
            if any(is_instance(term, goal) for goal in goals):
                if not any(is_instance(term, answer) for answer in self._open_answers):
                    return self._absent
        raise MissingError(f"{key} is not in this result")

    @cached_property
    def _open_answers(self) -> list[Value]:
        """The answers that keep variables, and so stand for instances that are not listed."""
        capital = re.compile(r"\b[A-Z_]").search
        suspects = [self._term_at(at) for text, at in self._positions.items() if capital(text)]
        return [answer for answer in suspects if not is_ground(answer)]


class AnswerTable(ByAnswer[T], Tabular):
    """A mapping from answers to figures, which can be written as a table or drawn.

    `distributions` maps each answer that has a numeric value to its `Distribution`.
    """

    # The columns after those of the variables.
    figure_columns: Sequence[str] = ()
    # Those of the answers that have numbers for values.
    distributions: TermMap["Distribution"] = term_map([], [], STANDARD_OPERATORS)

    def distribution_at(self, position: int) -> "Distribution | None":
        found = (
            self.distributions.text_position(self.text_at(position)) if self.distributions else None
        )
        return None if found is None else self.distributions.value_at(found)

    def figure_at(self, position: int) -> Figure:
        raise NotImplementedError

    def rows(self) -> Iterator[tuple["AnswerTable[Any]", int]]:
        """Where each row of its table is to be read."""
        return ((self, position) for position in range(len(self)))

    def columns(self, tiny_as_text: bool = False) -> dict[str, list[Any]]:
        """Return a dict of columns: `atom`, one for each variable, and then the figures."""
        rows = list(self.rows())
        bindings = [table.plain_bindings_at(at) for table, at in rows]
        names = dict.fromkeys(name for binding in bindings for name in binding)
        if not bindings:
            names = dict.fromkeys(name for name in variable_names(self.goals) if name[0] != "_")
        figures = [table.figure_at(at) for table, at in rows]
        values = [table.distribution_at(at) for table, at in rows]
        return {
            "atom": [table.text_at(at) for table, at in rows],
            **{name: [binding.get(name) for binding in bindings] for name in names},
            **{
                name: [figure.cell(name, tiny_as_text) for figure in figures]
                for name in self.figure_columns
            },
            **{
                name: [value and value.summary[name] for value in values]
                for name in next((value.summary for value in values if value), ())
            },
        }

    def draw(self, limit: int = 30) -> "Picture":
        """Return a `Picture` with a bar for each answer, or for the `limit` likeliest.

        If all the answers have numeric values, it is a plot of their distributions.
        """
        from plp.results.pictures.charts import bar_chart

        values = [*filter(None, map(self.distribution_at, range(len(self))))]
        if values and len(values) == len(self):
            from plp.results.pictures.densities import DensityPlot

            return DensityPlot([value.silhouette for value in values], limit)
        return bar_chart(list(self.rows()), limit)

    def plain_bindings_at(self, position: int) -> dict[str, Cell]:
        """Bindings for other tools: text, but for the numbers in the range of a float."""
        bindings = self.listing.names.answer_bindings(position)
        return {name: self._plain(value) for name, value in bindings.items()}

    def telling_variables(self) -> list[str]:
        """The variables of the only goal, if their values tell its answers apart."""
        names = variable_names(self.goals)
        if len(self.goals) != 1 or any(name.startswith("_") for name in names):
            return []
        return next((list(table.plain_bindings_at(at)) for table, at in self.rows()), [])

    def _plain(self, value: Value) -> Cell:
        if isinstance(value, str) or (isinstance(value, (int, float)) and abs(value) < _LARGEST):
            return value
        return value.text if isinstance(value, String) else write(value, self._operators)

    def _shown_at(self, position: int) -> object:
        figure = self.figure_at(position)
        if value := self.distribution_at(position):
            return f"{figure.text()}; {value.text()}".replace("\t", " ")
        return figure.probability if figure.status == "exact" else figure.text().replace("\t", " ")
