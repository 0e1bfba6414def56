"""The libraries written in the language itself, read one predicate at a time.

In a library's file, blank lines separate the predicates, so that a program pays only for those
that it calls. A name that ends in `_` is a helper, which programs do not see.
"""

import os
import re
from functools import cache
from typing import Final

from plp import grounding
from plp.errors import Source
from plp.syntax.operators import STANDARD_OPERATORS
from plp.syntax.reader import read_clauses, read_source
from plp.syntax.statements import Statement
from plp.terms import Term

AUTOLOADED: Final = ("system", "lists", "apply", "assoc")
CPLINT: Final = "cplint"  # A program gets it with a source that imports one of the engines.
CPLINT_ENGINES: Final = ("pita", "mcintyre", "viterbi", "kbest")
VIOLATED: Final = "$violated"  # It holds where the body of a constraint on abduction does.
ON_REQUEST: Final = ("aggregate", "collect", "cut", "control", "string", "record")
WHILE_SAMPLING: Final = "sampling"
MEASURES: Final = "measures"  # A program gets it with its first distribution.
# Libraries whose predicates are always there. Asking for one changes nothing.
BUILT_IN: Final = ("assert", "db", "pairs", "tabling")

_FIRST_NAME: Final = r"(?m)^(?:'([^']+)'|(\w+))"


def names_cplint(text: str) -> bool:
    """Whether the text may import cplint. It costs others less than to load its reader."""
    names = "|".join(CPLINT_ENGINES)
    return "library" in text and re.search(rf"library\(\s*'?({names})\b", text) is not None


def library_source(library: str) -> Source:
    package = os.path.dirname(grounding.__file__)
    return read_source(os.path.join(package, "library", library + ".pl"))


@cache
def _paragraphs(library: str) -> dict[str, str]:
    texts: dict[str, str] = {}
    for paragraph in library_source(library).text.split("\n\n"):
        first = re.search(_FIRST_NAME, paragraph)
        if first is not None:
            name = first[1] or first[2]
            texts[name] = texts.get(name, "") + paragraph + "\n"
    return texts


@cache
def _definitions(library: str, name: str) -> dict[int, list[Term]]:
    by_arity: dict[int, list[Term]] = {}
    for clause in read_clauses(Source(library, _paragraphs(library)[name]), STANDARD_OPERATORS):
        head = Statement(clause).heads[0]
        by_arity.setdefault(len(head.args) if isinstance(head, Term) else 0, []).append(clause)
    return by_arity


def definitions(library: str, name: str) -> dict[int, list[Term]]:
    """The clauses of the library's predicates of this name, by arity."""
    return _definitions(library, name) if name in _paragraphs(library) else {}


def exported_names(library: str) -> list[str]:
    return [name for name in _paragraphs(library) if not name.endswith("_")]
