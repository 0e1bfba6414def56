"""A picture, which can be had as SVG or PNG, and what all pictures look like."""

import os
import re
from abc import ABC, abstractmethod

from plp.errors import PlpError
from plp.files import write_whole
from plp.watch import Watch

FONT = "Helvetica"
INK, MUTED, LINE, PAPER = "#1f2933", "#6b7785", "#a9b3bf", "#ffffff"
BLUE, PALE_BLUE = "#3f74c4", "#e8f0fb"
PALE_GOLD, GOLD = "#fff5dc", "#d8b25a"
ACCENT = "#d9541e"

_LONGEST_LABEL = 48


class Picture(ABC):
    """A graph or a chart, which can be rendered, saved, or shown in a notebook."""

    formats: tuple[str, ...] = ("svg", "png")

    def svg(self) -> str:
        """Return the picture as SVG text."""
        return self.render("svg").decode()

    def png(self) -> bytes:
        """Return the picture as the bytes of a PNG file."""
        return self.render("png")

    def save(self, path: "str | os.PathLike[str]", watch: Watch | None = None) -> None:
        """Write a file in the format that its name ends with."""
        if not isinstance(path, (str, os.PathLike)):
            raise PlpError(f"{path!r:.40} is not a path")
        write_whole(path, [self.render(os.path.splitext(path)[1][1:].lower(), watch)])

    def render(self, format: str, watch: Watch | None = None) -> bytes:
        if format not in self.formats:
            endings = " or ".join(f".{each}" for each in self.formats)
            cause = f"this picture cannot be drawn as {format}" if format else "no format is named"
            raise PlpError(cause, hint=f"end the file's name with {endings}")
        watch = watch or Watch()
        watch.begin("drawing")
        return self._render(format, watch)

    def bundle(self) -> dict[str, str]:
        """What a notebook shows: the picture, or else why it cannot be drawn."""
        try:
            return {"image/svg+xml": self.svg()}
        except PlpError as error:
            return {"text/plain": str(error)}

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        return self.bundle()

    @abstractmethod
    def _render(self, format: str, watch: Watch) -> bytes: ...


def checked_limit(limit: object) -> int:
    if not isinstance(limit, int) or limit < 1:
        raise PlpError(f"the limit is a positive whole number, not {limit!r:.40}")
    return limit


def label_of(text: str) -> str:
    """Shorten a label, unescape its quotes, and replace the characters that XML forbids."""
    text = re.sub(r"""(\\\\|\\x\w+\\)|\\(['"])""", r"\1\2", text)
    if len(text) > _LONGEST_LABEL:
        text = f"{text[: _LONGEST_LABEL - 13]}…{text[-12:]}"
    return "".join(each if each.isprintable() else "\ufffd" for each in text)
