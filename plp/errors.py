"""The error family, and the places in a program that errors point at."""

from functools import lru_cache
from importlib import import_module
from itertools import accumulate
from typing import Any, NamedTuple

_BLOCK = 1024
# What to install, for the optional libraries of which only some versions work.
REQUIREMENTS = {"oxidd": "oxidd>=0.13,<0.14", "pysdd": "pysdd>=1.0.6,<2"}


class Source(NamedTuple):
    """A program's text, and the name that messages call it by."""

    name: str
    text: str


class Span(NamedTuple):
    """A place in a source, as an offset in characters."""

    source: Source
    offset: int

    @property
    def line(self) -> int:
        text = self.source.text
        block = max(0, min(self.offset, len(text))) // _BLOCK
        return _lines_at_blocks(text)[block] + text.count("\n", block * _BLOCK, self.offset)

    @property
    def column(self) -> int:
        return self.offset - self.source.text.rfind("\n", 0, self.offset)

    def __str__(self) -> str:
        return f"{self.source.name}:{self.line}:{self.column}"


class Place(NamedTuple):
    """A line of a file, or a row of a table that has no lines."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@lru_cache(maxsize=8)
def _lines_at_blocks(text: str) -> list[int]:
    """The line number at the start of each block, so that no span counts lines from the top."""
    counts = (text.count("\n", start, start + _BLOCK) for start in range(0, len(text), _BLOCK))
    return list(accumulate(counts, initial=1))


class Note(NamedTuple):
    """A remark with its own place: a warning, a caller, another error in the same file."""

    message: str
    span: Span | None = None
    hint: str = ""


class PlpError(Exception):
    """Any failure of the library.

    `message` says what went wrong, `span` has the `line` and `column` if there is a place, and
    `hint` says what to try. `notes` are further remarks, each a `Note`.
    """

    def __init__(
        self, message: str, span: Span | None = None, hint: str = "", notes: tuple[Note, ...] = ()
    ) -> None:
        super().__init__(message)
        self.message = message
        self.span = span
        self.hint = hint
        self.notes = notes

    def as_note(self) -> Note:
        return Note(self.message, self.span, self.hint)

    def __str__(self) -> str:
        place = f"{self.span}: " if self.span else ""
        return place + self.message + (f" ({self.hint})" if self.hint else "")


class ParseError(PlpError):
    """The text is not a program."""


class ProgramError(PlpError):
    """The program has no meaning, as with an unknown predicate or a label that is out of range."""


class InexactError(ProgramError):
    """The answer depends on hidden numbers in a way that can only be estimated."""

    def __init__(self, message: str, span: Span | None = None) -> None:
        hint = "ask for an estimate, with plp sample --estimate or model.estimate"
        super().__init__(message, span, hint)


class EvidenceError(PlpError):
    """The evidence is malformed, or holds in no world."""


class LimitError(PlpError):
    """The work needs more time, memory or depth than is allowed.

    `best` is the result so far, or None. For a query it has the answers that were finished. For
    `map` and `dt` it is the best result that was found, with a `bound` on the optimum.
    """

    best: Any = None


def import_optional(name: str, purpose: str) -> Any:
    """Import a library, or raise an error that says what needs it and how to install it."""
    try:
        return import_module(name)
    except ImportError:
        from shlex import quote

        hint = f"pip install {quote(REQUIREMENTS.get(name, name))}"
        raise PlpError(f"{purpose} needs the library {name}", hint=hint) from None
