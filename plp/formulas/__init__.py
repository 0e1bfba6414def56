"""Boolean formulas without a program, compiled by the same compiler."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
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


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Import the public names on first use, since `plp count` needs none of them."""
        for module in ("formula", "cnf", "diagram") if name in __all__ else ():
            if name in (names := vars(import_module(f"plp.formulas.{module}"))):
                return names[name]
        raise AttributeError(f"module 'plp.formulas' has no attribute {name!r}")
