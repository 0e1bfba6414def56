"""The answers of a query."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from plp.circuit.scaled import Scaled
from plp.errors import import_optional
from plp.results.keys import TermMap
from plp.syntax.goals import asked
from plp.syntax.operators import NEGATIONS, Operators
from plp.syntax.writer import write
from plp.terms import String, Term, Value, Var, flatten, indicator, is_ground, is_instance

if TYPE_CHECKING:
    from plp.grounding.question import Grounding
    from plp.results.pictures.picture import Picture

_LARGEST = sys.float_info.max


class Answer(NamedTuple):
    """One answer. `probability` is 0.0 below 1e-308 or so; `log_probability` is always right."""

    atom: Term
    bindings: dict[str, Value]
    probability: float
    log_probability: float


class Answers(TermMap[float]):
    """Each answer's probability given the evidence, in the standard order of terms.

    A ground instance of a goal that is not among the answers looks up as 0.0.
    """

    def __init__(
        self,
        size: int,
        found: "Grounding | _ListedAnswers",
        exact_at: Callable[[int], Scaled],
        exact_evidence: Scaled,
        operators: Operators,
        merged: bool,
    ) -> None:
        super().__init__(size, found.answer_value, lambda at: float(exact_at(at)), operators)
        self.exact_at = exact_at
        self.exact_partition_function: Scaled | None = None
        self._evidence = exact_evidence
        self._unobserved: Callable[[], Scaled] | None = None
        self._found = found
        self._merged = merged

    def weigh(self, partition_function: Scaled, unobserved: Callable[[], Scaled] | None) -> None:
        """Note a Markov network's partition function, and how to find it without the evidence.

        That can be the harder problem, so it waits until the evidence's probability is asked for.
        """
        self.exact_partition_function = partition_function
        self._evidence, self._unobserved = Scaled(1.0), unobserved

    def __reduce__(self) -> tuple[object, ...]:
        size, exacts = len(self), [self.exact_at(index) for index in range(len(self))]
        found = _ListedAnswers(size, self._found)
        evidence, operators = self.exact_evidence, self._operators
        arguments = (size, found, exacts.__getitem__, evidence, operators, self._merged)
        return Answers, arguments, {"exact_partition_function": self.exact_partition_function}

    def text_at(self, position: int) -> str:
        return self._found.answer_text(position)

    @property
    def goals(self) -> list[Value]:
        return self._found.goals

    @cached_property
    def exact_evidence(self) -> Scaled:
        if self.exact_partition_function is None or self._unobserved is None:
            return self._evidence
        return self.exact_partition_function.over(self._unobserved()).at_most_one()

    @property
    def log_partition_function(self) -> float | None:
        """For a Markov network, that of the total weight of the states that fit the evidence."""
        exact = self.exact_partition_function
        return None if exact is None else exact.log()

    @property
    def evidence_probability(self) -> float:
        return float(self.exact_evidence)

    @property
    def evidence_log_probability(self) -> float:
        return self.exact_evidence.log()

    def details(self) -> Iterator[Answer]:
        for index in range(len(self)):
            exact, bindings = self.exact_at(index), self._found.answer_bindings(index)
            yield Answer(self.term_at(index), bindings, float(exact), exact.log())

    def columns(self) -> dict[str, list[Any]]:
        """The answers as a table: `atom`, a column for each variable, and `probability`."""
        positions = range(len(self))
        bindings = [self.plain_bindings_at(index) for index in positions]
        names = dict.fromkeys(name for binding in bindings for name in binding)
        if not bindings:
            variables = [part.name for part in flatten(self.goals) if isinstance(part, Var)]
            names = dict.fromkeys(name for name in variables if not name.startswith("_"))
        return {
            "atom": [self.text_at(index) for index in positions],
            **{name: [binding.get(name) for binding in bindings] for name in names},
            "probability": [self.value_at(index) for index in positions],
        }

    def to_pandas(self) -> Any:
        return import_optional("pandas", "to_pandas").DataFrame(self.columns())

    def to_polars(self) -> Any:
        return import_optional("polars", "to_polars").DataFrame(self.columns(), strict=False)

    def draw(self, limit: int = 30) -> "Picture":
        """A bar chart of the answers, or of the `limit` likeliest if there are more."""
        from plp.results.pictures.charts import bar_chart

        return bar_chart(len(self), self.text_at, self.exact_at, limit)

    def _shown_at(self, position: int) -> object:
        return self.exact_at(position)

    def plain_bindings_at(self, position: int) -> dict[str, str | int | float]:
        """Bindings for other tools: text, but for the numbers in the range of a float."""
        bindings = self._found.answer_bindings(position)
        return {name: self._plain(value) for name, value in bindings.items()}

    def _plain(self, value: Value) -> str | int | float:
        if isinstance(value, str) or (isinstance(value, (int, float)) and abs(value) < _LARGEST):
            return value
        return value.text if isinstance(value, String) else write(value, self._operators)

    def _missing(self, key: Term | str) -> float:
        term = asked(key, self._operators).term if isinstance(key, (str, Term)) else Var()
        if not self._merged and is_unproved(term, self.goals, lambda: self._open_answers):
            return 0.0
        return super()._missing(key)

    @cached_property
    def _open_answers(self) -> list[Value]:
        """The answers that keep variables, and so stand for instances that are not listed."""
        capital = re.compile(r"\b[A-Z_]").search
        suspects = [self._term_at(at) for text, at in self._positions.items() if capital(text)]
        return [answer for answer in suspects if not is_ground(answer)]


def is_unproved(term: Value, goals: list[Value], answers: Callable[[], Iterable[Value]]) -> bool:
    """Whether a term is a ground instance of a goal, but of none of its answers."""
    return (
        is_ground(term)
        and any(indicator(goal)[0] not in NEGATIONS and is_instance(term, goal) for goal in goals)
        and not any(is_instance(term, answer) for answer in answers())
    )


class _ListedAnswers:
    """The terms in plain lists, since the grounder's store cannot be pickled."""

    def __init__(self, size: int, found: "Grounding | _ListedAnswers") -> None:
        self.goals: list[Value] = found.goals
        self._texts: list[str] = [found.answer_text(index) for index in range(size)]
        self._values: list[Value] = [found.answer_value(index) for index in range(size)]
        # Inside a term, a list of any depth pickles without recursion.
        bindings = map(found.answer_bindings, range(size))
        self._bindings = [(list(bound), Term("", *bound.values())) for bound in bindings]

    def answer_text(self, index: int) -> str:
        return self._texts[index]

    def answer_value(self, index: int) -> Value:
        return self._values[index]

    def answer_bindings(self, index: int) -> dict[str, Value]:
        names, values = self._bindings[index]
        return dict(zip(names, values.args, strict=True))
