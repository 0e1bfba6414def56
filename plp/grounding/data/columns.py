"""A column of a delimited file, which may spell its numbers as a spreadsheet does.

A number that a program could hold means the same in any column. Decimal commas and separators of
thousands do not, so the whole column is seen before any of it is converted.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain

from plp.grounding.data.cells import JOINT, cell_reader, read_cell, read_short_number
from plp.grounding.data.tables import BLANKS_HINT
from plp.terms import Value

_INTEGER = re.compile(r"[-+]?(?:0|[1-9][0-9]{0,4000})")
_DECIMAL = re.compile(r"[-+]?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_SPREADSHEET = re.compile(r"[-+]?(?:0|[1-9][0-9]*)(?:[.,][0-9]+)?(?:[eE][-+]?[0-9]+|\s?%)?")
_GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")
_DOTTED = re.compile(r"[-+]?[1-9][0-9]{0,2}\.[0-9]{3}")
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}([ ,.'])[0-9]{3}(?:\1[0-9]{3})*(?:[.,][0-9]+)?")
# Accounts' negatives, money, digits of other scripts, and a spreadsheet's errors.
_FORMATTED = re.compile(
    r"\([\d.,]+\)|[\d.,]+ ?[-$€£]|-?[\u2212$€£] ?[\d.,]+|-?[^\D0-9][\d.,]*|#[A-Z/0]+[!?]"
)
# These stay atoms, but do not stop the rest of their column from being read as numbers.
_PLACEHOLDERS = {"-", "?", "na", "n/a", "#n/a", "nan", "none", "null"}
_NEUTRAL_KINDS = {"gap", "placeholder", "formatted"}
_PLAIN_NUMBER_READERS = (int, float, read_short_number)


def is_number(cell: str) -> bool:
    return bool(_DECIMAL.fullmatch(cell) or _SPREADSHEET.fullmatch(cell))


def is_grouped(cell: str) -> bool:
    return bool(_GROUPED.fullmatch(cell))


def read_decimal(cell: str) -> float:
    if cell[-1] == "%":
        cell = cell[:-1].rstrip() + "e-2"
    return float(cell.replace(",", "."))


class Column:
    """Takes all the cells of a column, a batch at a time, and then gives them back as values."""

    def __init__(self) -> None:
        self.last = ""
        # The first cell of each kind, up to the first that is text.
        self._examples: dict[str, str] = {}
        self._batches: list[tuple[str, Callable[[str], Value]]] = []

    def add(self, cells: list[str]) -> None:
        joined, examples = JOINT.join(cells), self._examples
        reader = cell_reader(joined, len(cells))
        self._batches.append((joined, reader))
        self.last = cells[-1]
        if reader is int:
            examples.setdefault("integer", cells[0])
        elif reader not in _PLAIN_NUMBER_READERS or "decimal" not in examples:
            for cell in cells:
                if "text" in examples:
                    break
                examples.setdefault(_kind(cell), cell)

    def cells(self) -> Iterator[str]:
        return chain.from_iterable(joined.split(JOINT) for joined, _ in self._batches)

    def is_numeric(self) -> bool:
        """Whether it has numbers, and nothing that is plainly text."""
        return "text" not in self._examples and not self._examples.keys() <= _NEUTRAL_KINDS

    def decimal_marks(self) -> set[str]:
        """The marks that some cell uses where a separator of thousands could not stand."""
        marks = {"decimal": ".", "comma": ","} if self.is_numeric() else {}
        return {mark for kind, mark in marks.items() if kind in self._examples}

    def values(self, marks: set[str]) -> Iterator[list[Value]]:
        """The values of each batch. `marks` are the decimal marks of the whole table."""
        return (self._read(joined, reader, marks) for joined, reader in self._batches)

    def _read(self, joined: str, reader: Callable[[str], Value], marks: set[str]) -> list[Value]:
        if self.is_numeric():
            reader = reader if reader in _PLAIN_NUMBER_READERS else read_among_numbers
        elif "%" in joined or ("," in joined and "." not in marks):
            reader = partial(_read_among_text, marks)
        cells: list[str] = joined.split(JOINT)
        return [*cells] if reader is str else list(map(reader, cells))

    def ambiguity(self, marks: set[str], takes_blanks: bool) -> tuple[str, str, str] | None:
        """A cell that makes a column of numbers unreadable, with the cause and a hint, if any."""
        examples = self._examples
        if not self.is_numeric():
            return None
        hints = {"gap": BLANKS_HINT, "formatted": "write it like -1.5, or remove the row"}
        for kind in ["formatted"] if takes_blanks else hints:
            if kind in examples:
                return examples[kind], "is not a number, as the cells around it are", hints[kind]
        if len(marks) > 1 or self._counts_past_a_thousand():
            marks = self.decimal_marks()
        for kind, mark in [("thousands", ""), ("grouped", ","), ("dotted", ".")]:
            if kind in examples and mark not in marks:
                hint = "save it with commas between cells, decimal points and no other separators"
                return examples[kind], "may have a separator of thousands", hint
        return None

    def _counts_past_a_thousand(self) -> bool:
        """Whether it has, say, 850 and 1.200: a format that kept those zeros would give 850.000."""
        padded = self._examples.get("dotted", "").endswith("0")
        return padded and any(len(cell) == 3 and cell.isdecimal() for cell in self.cells())


def _kind(cell: str) -> str:
    if _INTEGER.fullmatch(cell):
        return "integer"
    if _DECIMAL.fullmatch(cell):
        return "dotted" if _DOTTED.fullmatch(cell) else "decimal"
    if _GROUPED.fullmatch(cell):
        return "grouped"
    if _SPREADSHEET.fullmatch(cell):
        return "comma" if "," in cell else "percentage"
    if _THOUSANDS.fullmatch(cell):
        return "thousands"
    if not cell:
        return "gap"
    if _FORMATTED.fullmatch(cell):
        return "formatted"
    return "placeholder" if cell.lower() in _PLACEHOLDERS else "text"


def read_among_numbers(cell: str) -> Value:
    if not cell or cell.lower() in _PLACEHOLDERS:
        return cell
    if "," in cell or cell[-1] in "%.":
        return read_decimal(cell)
    return read_cell(cell.removeprefix("+"))


def _read_among_text(marks: set[str], cell: str) -> Value:
    """Read a cell of a text column, where `1,2` is a number only if the table has such commas."""
    has_decimal_comma = "," in cell and "." not in marks
    if (has_decimal_comma or cell.endswith("%")) and _SPREADSHEET.fullmatch(cell):
        if marks or not _GROUPED.fullmatch(cell):
            return read_decimal(cell)
    return read_cell(cell)
