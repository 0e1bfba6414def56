"""Boolean formulas without a program, compiled by the same compiler."""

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
    "Formula",
    "all_of",
    "any_of",
    "at_least",
    "at_most",
    "between",
    "exactly",
    "variable",
    "variables",
]
