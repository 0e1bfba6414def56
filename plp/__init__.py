"""Probabilistic logic programming, exact and fast.

>>> import plp
>>> plp.parse("0.3::rain. 0.5::sprinkler. wet :- rain ; sprinkler.").probability("wet")
0.65
"""

from importlib import import_module
from typing import TYPE_CHECKING

from plp import freshness as freshness
from plp.errors import EvidenceError, InexactError, LimitError, ParseError, PlpError, ProgramError
from plp.syntax import writer as _writer  # noqa: F401  It gives terms their text.
from plp.terms import String, Term, Var
from plp.watch import Watch

if TYPE_CHECKING:
    from plp.grounding.foreign import predicate
    from plp.inference.memo import Memo
    from plp.inference.semirings import Semiring
    from plp.model import Model, load, parse
    from plp.results.circuit.circuit import Circuit, load_circuit
    from plp.results.distribution import Distribution
    from plp.results.explanation import State
    from plp.results.pictures.picture import Picture
    from plp.tasks.approximate.result import Bounds, Estimates, Sample
    from plp.tasks.decisions.result import Strategy
    from plp.tasks.explain.importance import Importances
    from plp.tasks.explain.result import Why
    from plp.tasks.filtering.result import Belief
    from plp.tasks.filtering.task import Filter
    from plp.tasks.learning.result import Fit
    from plp.tasks.query.result import Answer, Answers
    from plp.version import __version__ as __version__

# Imported on first use, so that each command starts with only what it needs.
_LATER = {
    "Answer": "plp.tasks.query.result",
    "Answers": "plp.tasks.query.result",
    "Belief": "plp.tasks.filtering.result",
    "Bounds": "plp.tasks.approximate.result",
    "Circuit": "plp.results.circuit.circuit",
    "Distribution": "plp.results.distribution",
    "Estimates": "plp.tasks.approximate.result",
    "Filter": "plp.tasks.filtering.task",
    "Fit": "plp.tasks.learning.result",
    "Importances": "plp.tasks.explain.importance",
    "Memo": "plp.inference.memo",
    "Model": "plp.model",
    "Sample": "plp.tasks.approximate.result",
    "Semiring": "plp.inference.semirings",
    "State": "plp.results.explanation",
    "Strategy": "plp.tasks.decisions.result",
    "Picture": "plp.results.pictures.picture",
    "Why": "plp.tasks.explain.result",
    "load": "plp.model",
    "load_circuit": "plp.results.circuit.circuit",
    "parse": "plp.model",
    "predicate": "plp.grounding.foreign",
    "__version__": "plp.version",
}

__all__ = [
    "Answer",
    "Answers",
    "Belief",
    "Bounds",
    "Circuit",
    "Distribution",
    "Estimates",
    "EvidenceError",
    "Filter",
    "Fit",
    "Importances",
    "InexactError",
    "LimitError",
    "Memo",
    "Model",
    "ParseError",
    "Picture",
    "PlpError",
    "ProgramError",
    "Sample",
    "Semiring",
    "State",
    "Strategy",
    "String",
    "Term",
    "Var",
    "Watch",
    "Why",
    "load",
    "load_circuit",
    "parse",
    "predicate",
]


def load_ipython_extension(shell: object) -> None:
    """`%load_ext plp` gives a notebook the `%%plp` cell magic."""
    from plp.cli.notebook import register

    register(shell)


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _LATER:
            raise AttributeError(f"module 'plp' has no attribute {name!r}")
        return getattr(import_module(_LATER[name]), name)
