"""A DIMACS file, as users ask about it."""

import os
import warnings
from decimal import Decimal
from fractions import Fraction
from functools import partial, reduce
from operator import xor
from typing import TYPE_CHECKING, Unpack

from plp.circuit.smooth import SmoothCircuit
from plp.errors import PlpError, Source
from plp.formats.booleans import Labelled
from plp.formats.dimacs import Dimacs, read_dimacs
from plp.formats.weights import float_weights
from plp.formulas.backbone import Clauses, helped_by_backbone
from plp.formulas.counting import ModelCounter, circuit_of, unweighted
from plp.formulas.formula import Formula, all_of, any_of, circuit_from, variable
from plp.formulas.gates import name_text
from plp.formulas.strengthening import strengthened
from plp.inference.context import Context, Options
from plp.limits import Budget
from plp.syntax.reader import read_source

if TYPE_CHECKING:
    from plp.results.circuit.circuit import Circuit


class Cnf:
    """The clauses of a DIMACS file, perhaps with weights. Make one with `load_cnf` or `parse_cnf`.

    If the file has a `show` line, a model is an assignment of the shown variables that can be
    extended to satisfy the clauses.
    """

    def __init__(self, dimacs: Dimacs) -> None:
        self._dimacs = dimacs
        self.variable_count, self.clauses = dimacs.variable_count, dimacs.clauses
        self.xors, self.multiplier = dimacs.xors, dimacs.multiplier
        self.weights, self.shown = dimacs.weights, dimacs.shown

    def count(self, **options: Unpack[Options]) -> int:
        """Return the number of models, whatever the weights."""
        return int(_counter(unweighted(self._dimacs), Context(options)).exact())

    def weighted_count(self, **options: Unpack[Options]) -> Decimal:
        """Return the models' total weight as a Decimal, to 15 digits and with any exponent."""
        return _counter(self._dimacs, Context(options)).rounded()

    def exact_weighted_count(self, **options: Unpack[Options]) -> Fraction:
        """Return the models' total weight as an exact Fraction."""
        return _counter(self._dimacs, Context(options)).exact()

    def compile(self, **options: Unpack[Options]) -> "Circuit":
        """Return a `Circuit` over x1, x2... with the file's weights, or with 0.5 if it has none."""
        return circuit_from(self.labelled(**options))

    def labelled(self, **options: Unpack[Options]) -> Labelled:
        if self.multiplier != 1:
            hint = "remove the line, and multiply the counts yourself"
            raise PlpError("a circuit cannot hold the factor of `c MUST MULTIPLY BY`", hint=hint)
        context, every = Context(options), range(1, self.variable_count + 1)
        shown = list(every) if self.shown is None else sorted(self.shown)
        hidden = [] if self.shown is None else [each for each in every if each not in self.shown]
        given, usual = float_weights(self.weights or {}), 0.5 if self.weights is None else 1.0

        def compile(clauses: Clauses, budget: Budget) -> SmoothCircuit:
            return circuit_of(clauses, self.xors, shown, [], hidden, budget, context.engine)

        simplify = partial(strengthened, budget=context.budget)
        return Labelled(
            helped_by_backbone(self.clauses, simplify, compile, context.budget),
            [name for each in shown for name in (name_text(each), "")],
            [given.get(literal, usual) for each in shown for literal in (each, -each)],
        )

    def formula(self) -> Formula:
        """Return the clauses and XORs as a `Formula`, without weights, multiplier or projection."""
        clauses = [any_of(map(_literal, clause)) for clause in self.clauses]
        xors = [reduce(xor, map(_literal, literals), any_of([])) for literals in self.xors]
        return all_of(clauses + xors)

    def __repr__(self) -> str:
        return f"<Cnf of {self.variable_count:,} variables and {len(self.clauses):,} clauses>"


def load_cnf(path: str | os.PathLike[str], **options: Unpack[Options]) -> Cnf:
    """Return the `Cnf` in a DIMACS file."""
    if not isinstance(path, (str, os.PathLike)):
        raise PlpError(f"{path!r:.40} is not a path")
    return _read(read_source(path, "replace"), options)


def parse_cnf(text: str, **options: Unpack[Options]) -> Cnf:
    """Return the `Cnf` of the text of a DIMACS file."""
    if not isinstance(text, str):
        raise PlpError(f"{text!r:.40} is not the text of a DIMACS file")
    return _read(Source("<text>", text.removeprefix("\ufeff")), options)


def _counter(dimacs: Dimacs, context: Context) -> ModelCounter:
    return ModelCounter(dimacs, context.budget, context.engine)


def _read(source: Source, options: Options) -> Cnf:
    dimacs = read_dimacs(source, Context(options).budget)
    for note in dimacs.warnings:
        warnings.warn(str(PlpError(*note)), stacklevel=3)
    return Cnf(dimacs)


def _literal(signed: int) -> Formula:
    return variable(signed) if signed > 0 else ~variable(-signed)
