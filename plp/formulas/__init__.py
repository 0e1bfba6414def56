"""Boolean formulas without a program, compiled by the same compiler."""

from plp.formulas.cnf import Cnf, load_cnf, parse_cnf
from plp.formulas.diagram import Diagram, obdd, sdd
from plp.formulas.formula import (
    Formula,
    all_of,
    any_of,
    at_least,
    at_most,
    between,
    exactly,
    variable,
    variables,
)

__all__ = [
    "Cnf",
    "Diagram",
    "Formula",
    "all_of",
    "any_of",
    "at_least",
    "at_most",
    "between",
    "exactly",
    "load_cnf",
    "obdd",
    "parse_cnf",
    "sdd",
    "variable",
    "variables",
]
