"""The *coefficients*: the numbers that `t(...)` stands for among a distribution's parameters.

As with weights, the instances of a clause share one unless they differ in its keys.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from plp.errors import InexactError, ProgramError, Span
from plp.grounding.program import Program
from plp.grounding.tuning import TunedClause, filled, is_open, key_variables, tuned_distributions
from plp.lineage.weights import exact_label
from plp.syntax.shapes import substituted, variable_names
from plp.syntax.statements import Statement
from plp.syntax.writer import shown
from plp.tasks.learning.parameters import NamedLabel, labelled_clause
from plp.terms import Term, Value, Var, flatten, indicator, is_ground, subterms

PARAMETER_NAMES = {
    "fixed": ("value",),
    "poisson": ("mean",),
    "$pascal": ("shape", "probability"),
    "exponential": ("rate",),
    "beta": ("alpha", "beta"),
    "gamma": ("shape", "scale"),
    "weibull": ("scale", "shape"),
    "vonmises": ("mean", "concentration"),
    **dict.fromkeys(["normal", "gaussian"], ("mean", "deviation")),
    **dict.fromkeys(["uniform", "in_range", "triangular"], ("low", "high", "mode")),
}


class Coefficient(NamedTuple):
    """The `t(...)` at an `index` of its clause, with the values of the variables in its keys."""

    clause: TunedClause
    index: int  # type: ignore[assignment]
    binding: dict[str, Value]
    start: float | None

    @property
    def parameter(self) -> str:
        """The name of the parameter that it is, or is part of."""
        family = indicator(Statement(self.clause.statement).labels[0])[0]
        return PARAMETER_NAMES[family][self.clause.parts[self.index][0]]

    def label(self) -> NamedLabel:
        """It is called `mean(x)`, or `mean(x, 2)` if it is the second in that parameter."""
        statement = Statement(substituted(self.clause.statement, self.binding))
        arguments = [argument for argument, _ in self.clause.parts]
        argument, part = self.clause.parts[self.index]
        rank = [self.index - arguments.index(argument) + 1] * (arguments.count(argument) > 1)
        name = Term(self.parameter, statement.heads[0], *rank)
        return NamedLabel(substituted(part, self.binding), name, statement.body)


class Coefficients:
    """Numbers the coefficients as groundings reach them."""

    def __init__(self, program: Program) -> None:
        self.all: list[Coefficient] = []
        self.clauses = tuned_distributions(program)
        self._program = program
        self._numbers: dict[tuple[object, ...], int] = {}
        # By clause, and by the values of all the variables in its keys: a binding, and its numbers.
        self._instances: dict[int, dict[object, tuple[dict[str, Value], dict[int, int]]]] = {}

    def number(self, name: Any) -> int:
        """That of the input with this name."""
        position, index, start, keys, values = name.args
        clause = self.clauses[position]
        variables = key_variables([part for _, part in clause.parts])
        binding = dict(zip(variables, values, strict=True))
        for variable, value in binding.items():
            if not is_ground(value):
                hint = "bind it in the head or the body, or leave it out of the label"
                raise ProgramError(f"{variable} in t(...) is unbound", self.span(clause), hint)
            if any(map(is_open, subterms(value))):
                raise InexactError(f"{variable} in t(...) is a hidden value", self.span(clause))
        number = self._numbers.setdefault((position, index, flatten(keys)), len(self.all))
        if number == len(self.all):
            own = {
                each: binding[each] for each in variable_names([*clause.parts[index][1].args[1:]])
            }
            self.all.append(Coefficient(clause, index, own, self._start(start, clause)))
        instances = self._instances.setdefault(position, {})
        instances.setdefault(flatten(values), (binding, {}))[1][index] = number
        return number

    def add_unreached(self) -> None:
        for position in self.clauses.keys() - self._instances.keys():
            clause, first = self.clauses[position], len(self.all)
            for index, (_, part) in enumerate(clause.parts):
                self.all.append(Coefficient(clause, index, {}, self._start(part.args[0], clause)))
            self._instances[position] = {(): ({}, dict(enumerate(range(first, len(self.all)))))}

    def in_order(self) -> list[int]:
        """Their numbers, in the order of the learned program."""
        found = [self._instances[position] for position in sorted(self._instances)]
        numbers = [each for instances in found for _, each in instances.values()]
        return [*dict.fromkeys(each[index] for each in numbers for index in sorted(each))]

    def learned_clauses(self, clauses: Iterable[Value], values: Sequence[float]) -> Iterator[Value]:
        """The clauses, with a value for each coefficient in its place."""
        positions = {id(each.statement): each.position for each in self.clauses.values()}
        for clause in clauses:
            if id(clause) not in positions:
                yield clause
                continue
            for binding, numbers in self._instances[positions[id(clause)]].values():
                statement = Statement(substituted(clause, binding))
                own = [values[numbers[index]] for index in sorted(numbers)]
                if indicator(statement.labels[0])[0] == "in_range":
                    own = [int(each) if each % 1 == 0 else each for each in own]
                label = filled(self._program, statement.labels[0], own)
                yield labelled_clause([label], statement.heads, statement.body)

    def span(self, clause: TunedClause) -> Span | None:
        return self._program.span(clause.position)

    def _start(self, start: Value, clause: TunedClause) -> float | None:
        if start == "none" or isinstance(start, Var):
            return None
        if isinstance(start, (int, float)) and abs(start) < 1e300:
            return float(start)
        if isinstance(start, Term) and (exact := exact_label(start, -1.0)) != -1:
            return float(exact)
        message = f"the start in t({shown(start)}) is not a number"
        raise ProgramError(message, self.span(clause), "write a decimal or a fraction, or t(_)")
