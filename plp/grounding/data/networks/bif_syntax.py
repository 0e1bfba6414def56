"""The blocks of a BIF file, version 0.15. Lists of names and of numbers are single tokens.

The files are large and regular, so they are scanned by patterns, and a body that is written twice
is scanned once. Loading a parser generator would take as long as most questions do.
"""

import re
from typing import NamedTuple

from plp.errors import ParseError, Source, Span
from plp.limits import Budget

# A string hides what looks like a comment, and so does the colon of a URL in a property.
_STRING_OR_COMMENT = re.compile(r'"[^"\n]*"|(?<!:)//[^\n]*|/\*.*?(?:\*/|(?P<open>\Z))', re.DOTALL)
_PATTERNS = {
    "a name": r'"[^"\n]*"|[^\s{};"][^\n{};"]*',
    "a type": r"[a-z]+",
    "a count": r"[0-9]{1,9}",
    "states": r'(?:"[^"\n]*"|[^{}"]++)++',
    "variables in brackets": r'\((?:"[^"\n]*"|[^{}"])*\)',
    # Each has the parents' states, which may have brackets of their own, and then the numbers.
    "rows": r'(?:\((?:"[^"\n]*"|[^{}"\)]++|\)(?=[^;(\n]*\)))*+\)[^;(){}]*+;\s*+)++',
    "numbers": r"[^;(){}]+",
    "a property": r'property\b(?:"[^"\n]*"|[^;])*+;',
    "the end of the file": r"\Z",
}
_KEYWORDS = ["network", "variable", "type", "probability", "table", "default", *"{}[];"]
_TOKENS = {
    kind: re.compile(rf"\s*+({pattern})")
    for kind, pattern in (_PATTERNS | {word: re.escape(word) for word in _KEYWORDS}).items()
}
_STEPS_PER_TOKEN = 50


class BifToken(NamedTuple):
    kind: str
    text: str
    offset: int


class VariableBlock(NamedTuple):
    """`domain` has the count and the list of the states, if they are given."""

    name: BifToken
    kind: str
    domain: tuple[BifToken, BifToken] | None


class ProbabilityBlock(NamedTuple):
    """Each entry is `rows`, a `table` or a `default`. Its offset counts from `start`."""

    heading: BifToken
    start: int
    entries: tuple[BifToken, ...]


class BifScanner:
    """Reads a file's blocks as it is made."""

    def __init__(self, source: Source, budget: Budget) -> None:
        self.variables: list[VariableBlock] = []
        self.tables: list[ProbabilityBlock] = []
        self._source = source
        self._budget = budget
        self._text = _without_comments(source)
        self._end = 0
        self._bodies: dict[str, tuple[BifToken, ...]] = {}
        blocks = {"probability": self._table, "variable": self._variable, "network": self._network}
        while (kind := self._expect(*blocks, "the end of the file").kind) in blocks:
            blocks[kind]()
            self._take(";")

    def _network(self) -> None:
        self._take("a name")
        self._expect("{")
        self._after_properties("}")

    def _variable(self) -> None:
        name, domain = self._expect("a name"), None
        self._expect("{")
        self._after_properties("type")
        kind = self._expect("a type").text
        if self._take("["):
            count, _, _, states, _ = map(self._expect, ["a count", "]", "{", "states", "}"])
            domain = count, states
        self._take(";")
        self._after_properties("}")
        self.variables.append(VariableBlock(name, kind, domain))

    def _table(self) -> None:
        heading = self._expect("variables in brackets")
        start = self._expect("{").offset
        body = self._text[start : self._text.find("}", start) + 1]
        if body in self._bodies:
            entries, self._end = self._bodies[body], start + len(body)
        else:
            entries = self._entries(start)
            self._bodies[self._text[start : self._end]] = entries
        self.tables.append(ProbabilityBlock(heading, start, entries))

    def _entries(self, start: int) -> tuple[BifToken, ...]:
        entries = []
        while (entry := self._after_properties("rows", "table", "default", "}")).kind != "}":
            _, text, offset = entry if entry.kind == "rows" else self._expect("numbers")
            if entry.kind != "rows":
                self._expect(";")
            entries.append(BifToken(entry.kind, text, offset - start))
        return tuple(entries)

    def _after_properties(self, *kinds: str) -> BifToken:
        while (token := self._expect(*kinds, "a property")).kind == "a property":
            pass
        return token

    def _take(self, kind: str) -> BifToken | None:
        if (match := _TOKENS[kind].match(self._text, self._end)) is None:
            return None
        self._budget.spend(_STEPS_PER_TOKEN)
        self._end = match.end()
        return BifToken(kind, match[1], match.start(1))

    def _expect(self, *kinds: str) -> BifToken:
        for kind in kinds:
            if token := self._take(kind):
                return token
        rest = self._text[self._end :].lstrip()
        found = repr(rest[:30].split()[0]) if rest else "the end of the file"
        offset = len(self._text) - len(rest) if rest else len(self._text.rstrip())
        wanted = " or ".join(kind if kind in _PATTERNS else repr(kind) for kind in kinds)
        message = f"syntax error: expected {wanted}, but found {found}"
        raise ParseError(message, Span(self._source, offset))


def _without_comments(source: Source) -> str:
    """Spaces stand in the place of each, so that offsets stay."""

    def blanked(match: re.Match[str]) -> str:
        if match["open"] is not None:
            raise ParseError("syntax error: this comment has no end", Span(source, match.start()))
        return match[0] if match[0].startswith('"') else " " * len(match[0])

    text = source.text
    has_comments = "/" in text and ("//" in text or "/*" in text)  # The first is far quicker.
    return _STRING_OR_COMMENT.sub(blanked, text) if has_comments else text
