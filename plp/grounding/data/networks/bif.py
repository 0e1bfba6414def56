"""BIF, as Cozman's "Interchange Format for Bayesian Networks" describes it.

JavaBayes quotes names and leaves out commas and bars. bnlearn, pgmpy and pyAgrum write names bare,
whatever characters they have.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import product
from typing import TypeAlias

from plp.errors import ParseError, Source, Span
from plp.grounding.data.networks.bif_syntax import (
    BifScanner,
    BifToken,
    ProbabilityBlock,
    VariableBlock,
)
from plp.grounding.data.networks.network import Network, Potential, read_numbers, unsupported
from plp.limits import Budget

_WORD = re.compile(r'"([^"]*)"|([^\s,|"]+)')
_SEPARATOR = re.compile(r"[,|]")
_ROW = re.compile(r'\(((?:[^;"]++|"[^"]*")*+);')
_DEFAULT = -1
_STEPS_PER_ROW = 50
_BYTES_PER_NUMBER = 8
_MOST_BYTES = 1 << 62  # A budget takes 64-bit integers.

# A row's offset in the file, and its numbers as they are written.
_Row: TypeAlias = tuple[int, str]


def read_bif(source: Source, budget: Budget) -> Network:
    network, blocks = Network(Span(source, 0)), BifScanner(source, budget)
    for variable in blocks.variables:
        _add_variable(network, source, variable)
    # The slices of a dynamic network repeat their tables, which are read once and shared.
    read: dict[object, tuple[list[float], list[int]]] = {}
    for block in blocks.tables:
        span = Span(source, block.heading.offset)
        names = _names(block.heading.text[1:-1], lambda each: all(map(network.has_variable, each)))
        scope = network.scope(names[1:] + names[:1], span)
        key = block.entries, *[tuple(network.variables[each].states) for each in scope]
        if key not in read:
            read[key] = _table(network, scope, block, span, budget)
        table, offsets = read[key]
        network.factors.append(Potential(scope, table, span, [block.start + at for at in offsets]))
    return network


def _names(text: str, fit: Callable[[list[str]], bool]) -> list[str]:
    """The names in a list. Bare ones may have spaces in them, if only that reading fits."""
    if '"' not in text:
        names = [name.strip() for name in _SEPARATOR.split(text)]
        if all(names) and fit(names):
            return names
    return [quoted or bare for quoted, bare in _WORD.findall(text)]


def _add_variable(network: Network, source: Source, block: VariableBlock) -> None:
    name, span = block.name.text.strip().strip('"'), Span(source, block.name.offset)
    if block.kind != "discrete":
        raise unsupported(name, block.kind, span)
    states = []
    if block.domain:
        count, listed = block.domain
        states = _names(listed.text, lambda names: len(names) == int(count.text))
        if len(states) != int(count.text):
            message = f"the variable {name} declares {count.text} states, but lists {len(states)}"
            raise ParseError(message, Span(source, count.offset))
    network.add_variable(name, states, span)


def _table(
    network: Network, scope: list[int], block: ProbabilityBlock, span: Span, budget: Budget
) -> tuple[list[float], list[int]]:
    """The numbers, and the offset of each row in the block."""
    source, child = span.source, network.variables[scope[-1]]
    width, height = len(child.states), network.size(scope[:-1])

    def named(row: int) -> str:
        return f"the default of {child.name}" if row == _DEFAULT else network.row_name(scope, row)

    rows: dict[int, _Row] = {}
    try:
        for entry in block.entries:
            for number, row in _rows_of(entry, block.start + entry.offset, network, scope):
                budget.spend(_STEPS_PER_ROW)
                if rows.setdefault(number, row) is not row:
                    raise ParseError(f"{named(number)} is given twice", Span(source, row[0]))
    except ParseError:
        _all_numbers(rows, width, named, source)  # An error in an earlier row comes first.
        raise
    numbers = _all_numbers(rows, width, named, source)
    starts = dict(zip(rows, range(0, len(numbers), width), strict=True))
    if _DEFAULT in rows:
        budget.reserve(min(_BYTES_PER_NUMBER * width * height, _MOST_BYTES))
    table, offsets = [], []
    for number in range(height):
        budget.spend(width)
        key = number if number in rows else _DEFAULT
        if key not in rows:
            raise ParseError(f"{named(number)} is missing", span)
        table += numbers[starts[key] : starts[key] + width]
        offsets.append(rows[key][0] - block.start)
    return table, offsets


def _rows_of(
    entry: BifToken, start: int, network: Network, scope: list[int]
) -> Iterator[tuple[int, _Row]]:
    """The rows that an entry gives, each with its position in the table."""
    text, source, height = entry.text, network.span.source, network.size(scope[:-1])
    if entry.kind == "default":
        yield _DEFAULT, (start, text.replace(",", " "))
    elif entry.kind == "table":  # Here the child runs slowest.
        network.table(scope, text.replace(",", " "), Span(source, start))
        words = text.replace(",", " ").split()
        yield from ((number, (start, " ".join(words[number::height]))) for number in range(height))
    else:
        # Most files spell every row's states in this one way, which then needs no parsing.
        spelled = product(*(network.variables[parent].states for parent in scope[:-1]))
        numbering = range(min(height, text.count(";")))
        usual = dict(zip(map(", ".join, spelled), numbering, strict=False))
        for row in _ROW.finditer(text):
            states, _, numbers = row[1].rpartition(")")
            number, offset = usual.get(states.strip()), start + row.start()
            if number is None:
                number = _row_number(network, scope, states, Span(source, offset))
            yield number, (offset, numbers.replace(",", " "))


def _all_numbers(
    rows: dict[int, _Row], width: int, named: Callable[[int], str], source: Source
) -> list[float]:
    """The rows' numbers, end to end. They are read row by row only to place an error."""
    if all(len(text.split()) == width for _, text in rows.values()):
        with suppress(ParseError):
            whole = " ".join([text for _, text in rows.values()])
            return read_numbers(whole, width * len(rows), "", Span(source, 0))
    return [
        probability
        for number, (offset, text) in rows.items()
        for probability in read_numbers(text, width, named(number), Span(source, offset))
    ]


def _row_number(network: Network, scope: list[int], text: str, span: Span) -> int:
    """The position in the table of the row for the parents' states that the text lists."""
    count = len(scope) - 1
    states = _names(text, lambda names: len(names) == count)
    if len(states) != count:
        child = network.variables[scope[-1]].name
        message = f"the row ({text}) needs a state for each parent of {child}, which has {count}"
        raise ParseError(message, span)
    number = 0
    for parent, state in zip(scope, states, strict=False):
        number *= len(network.variables[parent].states)
        number += network.state_index(parent, state, span)
    return number
