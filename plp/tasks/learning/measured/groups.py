"""Grounding examples in as few groups as can be, with an input for each number that is observed.

An example may lack a reading of its group, as a short sequence does. But if something that it has
depends on that value, the value is hidden there, and the example goes to another group.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from plp.circuit.batch.tape import Flags
from plp.errors import EvidenceError, InexactError, PlpError, ProgramError
from plp.grounding.program import Program
from plp.grounding.tuning import SUPPLIED, TUNED, is_open
from plp.inference.goals import grounded
from plp.limits import Budget
from plp.lineage.literals import FALSE
from plp.lineage.weights import WeightFunction
from plp.measures.quantities import DRAW, INPUT, TEST, Amount, Quantity, reached_from
from plp.results.observations import READING, Examples
from plp.syntax.goals import Asked
from plp.syntax.writer import shown
from plp.tasks.learning.complaints import place_in_examples
from plp.tasks.learning.measured.cells import ExampleCells, cells_of
from plp.tasks.learning.measured.coefficients import Coefficients
from plp.tasks.learning.measured.expressions import Expression, taken_apart
from plp.terms import Term, Value, compound, flatten, indicator, unflatten

# Where a datum comes from: a column, a float, or else the value of the atom that is weighed.
DatumOrigin = int | float | None


class LogWeight(NamedTuple):
    expression: Expression
    origins: tuple[DatumOrigin, ...]


class Reading(NamedTuple):
    """An observed atom, as a term of the lineage, and its value's origin.

    In the worlds of each literal, a log-weight is its likelihood. Those that `are_outweighed` are
    densities beside a point mass.
    """

    atom: int
    value: Value
    origin: int | float
    literals: list[int]
    weights: list[LogWeight]
    are_outweighed: tuple[bool, ...]


class Grounder:
    """What the groups have in common."""

    def __init__(
        self, program: Program, examples: Examples, weights: WeightFunction, budget: Budget
    ) -> None:
        self.program, self.examples, self.weights, self.budget = program, examples, weights, budget
        self.coefficients = Coefficients(program)
        self.expression = cache(Expression)
        # For each column: 0 for a truth, 1 for a number, and 2 for any other value.
        kinds = [indicator(atom) for atom in examples.atoms]
        self.kinds = np.repeat([arity * (name == READING) for name, arity in kinds], 2).astype("i1")

    def groups(self) -> Iterator["ExampleGroup"]:
        whole = cells_of(self.examples)
        pending = [*whole.alike(self.kinds[whole.columns] == 2)]
        while pending:
            cells = pending.pop()
            try:
                group = ExampleGroup(self, cells)
            except InexactError:  # The program looks at a value, as in a table, so it needs them.
                for part in cells.alike(self.kinds[cells.columns] == 1, by_value=True):
                    yield ExampleGroup(self, part, has_constants=True)
                continue
            is_misfit, is_read = group.misfits()
            if is_misfit.any():
                misfits, group.cells = cells.where(is_misfit), cells.where(~is_misfit)
                pending += misfits.alike(is_read[misfits.columns])
            if not is_misfit.all():
                yield group


class ExampleGroup:
    """Some examples, and the grounding that serves them.

    `literals` has each observed goal by the column of its being false, and `readings` each observed
    number by its column. The `shared` readings, the `varying` outcomes and the `factors` are part
    of every example.
    """

    def __init__(
        self, grounder: Grounder, cells: ExampleCells, has_constants: bool = False
    ) -> None:
        self.cells, self._grounder = cells, grounder
        atoms, kinds = grounder.examples.atoms, grounder.kinds.tolist()
        columns: list[int] = cells.distinct_columns().tolist()
        truths = {column & ~1: atoms[column >> 1] for column in columns if not kinds[column]}
        values: list[tuple[int, Any]] = [(it, Term(SUPPLIED, it)) for it in columns if kinds[it]]
        if has_constants:
            first = cells.rows == 0
            numbers = [int(it) if it.is_integer() else it for it in cells.numbers[first].tolist()]
            values = [*zip(cells.columns[first].tolist(), numbers, strict=True)]
        stated: list[Any] = [(atoms[column >> 1], it) for column, it in values if kinds[column]]
        given = [Asked(compound("observation", (*atom.args, it)[:2])) for atom, it in stated]
        self.grounding = grounding = self._grounded([*truths.values()], given)
        answers = enumerate(grounding.answers.to_list())
        literal_of = {flatten(grounding.answer_value(at)): literal for at, literal in answers}
        self.literals = {column: literal_of[flatten(atom)] for column, atom in truths.items()}
        self.readings: dict[int, Reading] = {}
        self.shared: list[Reading] = []
        self.varying: dict[int, LogWeight] = {}
        self.factors: list[LogWeight] = []
        if grounding.valuation is not None:
            self._take(grounding.valuation)

    def columns_read_by_all(self) -> set[int]:
        weights = [*self.varying.values(), *self.factors]
        return _columns_in(weights + [each for it in self.shared for each in it.weights])

    def misfits(self) -> tuple[Flags, Flags]:
        """The examples that lack a value which they need, and the columns that anything needs."""
        cells, size = self.cells, len(self._grounder.kinds)
        is_read, is_misfit = np.zeros(size, bool), np.zeros(len(cells.examples), bool)
        always = self.columns_read_by_all()
        needs = {column: _columns_in(each.weights) for column, each in self.readings.items()}
        is_read[[*always.union(*needs.values())]] = True
        if not is_read.any():
            return is_misfit, is_read
        present = cells.rows * size + cells.columns
        for column in always:
            is_misfit |= np.bincount(cells.rows, cells.columns == column, len(is_misfit)) == 0
        table = np.tile(np.arange(size)[:, None], max(map(len, needs.values())))
        for column, needed in needs.items():
            table[column, : len(needed)] = [*needed]
        is_met = np.isin(cells.rows[:, None] * size + table[cells.columns], present).all(axis=1)
        is_misfit[cells.rows[~is_met]] = True
        return is_misfit, is_read

    def _grounded(self, goals: list[Value], given: list[Asked]) -> Any:
        grounder, asked = self._grounder, [*map(Asked, goals or ["true"])]
        try:
            manner = grounder.budget, grounder.weights
            return grounded(grounder.program, asked, given, True, *manner, is_batched=True)
        except (ProgramError, EvidenceError) as error:
            place_in_examples(error, grounder.examples)
            if SUPPLIED in error.message and "contradicts" in error.message:
                atom = error.message.partition(f",'{SUPPLIED}'")[0].removeprefix("observation(")
                error.message = f"the program observes {atom}, and so do the examples"
            raise

    def _take(self, valuation: Any) -> None:
        numbers: dict[Quantity, int] = {}
        for each in valuation.quantities.all:
            if each.operation == INPUT and each.subject[0] == (TUNED, 5):
                numbers[each] = self._grounder.coefficients.number(unflatten(each.subject))

        @cache
        def weight_of(amount: Amount) -> LogWeight:
            self._grounder.budget.spend(200)
            nodes, data = taken_apart(amount, numbers.get)
            expression = self._grounder.expression(nodes)
            for node, coefficients in zip(nodes, expression.coefficients, strict=True):
                if node.operation == DRAW or (node.operation == TEST and coefficients):
                    raise self._refusal(amount, valuation, min(coefficients, default=0))
            return LogWeight(expression, (*map(_origin, data),))

        for atom, value, cases in valuation.unweighed:
            cases = [it for it in cases if it.literal != FALSE and it.log_weight != -np.inf]
            literals, logs, are_densities = [*zip(*cases, strict=True)] or [(), (), ()]
            outweighed = (False,) * len(cases) if all(are_densities) else are_densities
            origin = value.args[0] if is_open(value) else float(value if _is_number(value) else 0)
            reading = Reading(atom, value, origin, [*literals], [*map(weight_of, logs)], outweighed)
            if isinstance(origin, int):
                self.readings[origin] = reading
            else:
                self.shared.append(reading)
        self.varying = {at: weight_of(log) for at, log in valuation.choices.varying.items()}
        self.factors = [*map(weight_of, valuation.choices.factors)]

    def _refusal(self, amount: Amount, valuation: Any, coefficient: int) -> PlpError:
        program, examples = self._grounder.program, self._grounder.examples
        draws = [each for each in reached_from([amount]) if each.operation == DRAW]
        if not draws:
            each = self._grounder.coefficients.all[coefficient]
            return ProgramError(
                f"{shown(each.label().head)} cannot be learned: the likelihood jumps as it changes",
                program.span(each.clause.position),
                "give the value that is observed or compared some noise, as in normal(t(_), 0.1)",
            )
        position, atom, _ = valuation.origins[draws[-1]]
        where = f" in {examples.name(self.cells.examples[0])}" if len(examples) > 1 else ""
        return ProgramError(
            f"{shown(atom)} is hidden{where}, and what is observed depends on its value",
            program.span(position),
            "learning sums over choices, and over a value only if it is just compared with "
            "constants; observe it, or make it a choice among a few values",
        )


def _is_number(value: Value) -> bool:
    return isinstance(value, (int, float))


def _origin(datum: Amount) -> DatumOrigin:
    if not isinstance(datum, Quantity):
        return float(datum)
    return datum.subject[0] if isinstance(datum.subject[0], int) else None


def _columns_in(weights: list[LogWeight]) -> set[int]:
    return {origin for each in weights for origin in each.origins if type(origin) is int}
