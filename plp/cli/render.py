"""Results and errors as lines of text, JSON or CSV."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain
from typing import Any

from plp.circuit.scaled import Scaled
from plp.cli.alarm import Overdue
from plp.errors import LimitError, Note, PlpError, Span
from plp.results.answers import AnswerTable
from plp.results.keys import TermMap
from plp.syntax.operators import Operators
from plp.syntax.writer import write
from plp.tasks.query.result import Answers
from plp.terms import Term, Value
from plp.watch import Watch

_CONTEXT = 70
_COLOURS = {"error": "1;31", "warning": "1;33", "note": "36", "place": "1", "remark": "2"}
# The last four are the first four in full width, which East Asian locales accept too.
_FORMULA_STARTS = tuple("=+-@\t\r\n\uff1d\uff0b\uff0d\uff20")


def answer_lines(answers: AnswerTable[Any]) -> Iterator[str]:
    if isinstance(answers, Answers) and not (answers.unfinished or answers.distributions):
        text_at, exact_at = answers.text_at, answers.exact_at  # There may be millions.
        return (f"{text_at(index)}:\t{exact_at(index).text()}\n" for index in range(len(answers)))
    return (_line(table, at, table is not answers) for table, at in answers.rows())


def _line(table: AnswerTable[Any], at: int, is_marked: bool) -> str:
    text, figure = table.text_at(at), table.figure_at(at)
    if figure.status == "unfinished":
        return f"% Unfinished: {text}\n"
    line = f"{text}:\t{figure.text()}"
    if value := table.distribution_at(at):
        line += f"\t{value.text()}"
    return line + (f"\t% {figure.status}\n" if is_marked else "\n")


def answers_json(
    answers: AnswerTable[Any],
    first: Mapping[str, object],
    key: str,
    last: Iterable[tuple[str, object]],
) -> Iterator[str]:
    """One JSON object on one line, in pieces of one answer each. The `last` fields may be slow."""
    from json import JSONEncoder

    encode = JSONEncoder(ensure_ascii=False).encode
    yield encode({**first, key: []}).removesuffix("]}")
    for index in range(len(answers)):
        text = encode(answer_fields(answers, index))
        yield f", {text}" if index else text
    yield "]"
    try:
        for name, value in last:
            yield f", {encode(name)}: {encode(value)}"
    except (LimitError, Overdue):  # In a Markov network it may be far harder than the answers.
        yield ', "evidence": null}\n'
        raise
    yield "}\n"


def answer_fields(answers: AnswerTable[Any], at: int) -> dict[str, object]:
    fields: dict[str, object] = {"atom": answers.text_at(at)}
    fields["bindings"] = answers.plain_bindings_at(at)
    figure = answers.figure_at(at)
    numbers = figure.numbers()
    logs = {} if figure.status == "estimate" else numbers
    plain = {name: figure.cell(name) for name in numbers}
    fields |= plain | {f"log_{name}": log_field(number) for name, number in logs.items()}
    return fields | (value.summary if (value := answers.distribution_at(at)) else {})


def answers_prolog(answers: AnswerTable[Any]) -> Iterator[str]:
    """Facts, as ProbLog's `--format prolog` has them. What is not exact is a comment."""
    for table, at in answers.rows():
        if (figure := table.figure_at(at)).status != "exact":
            yield "% " + _line(table, at, True).removeprefix("% ")
            continue
        result = write(Term("problog_result", table.term_at(at)), table.listing.operators)
        yield f"{result.removesuffix(')')}, {figure.text()}).\n"


def csv_lines(columns: dict[str, list[Any]]) -> Iterator[str]:
    return map(csv_writer(), chain([columns], zip(*columns.values(), strict=True)))


def csv_writer() -> Callable[[Iterable[object]], str]:
    """A function from a row to its line."""
    import csv
    from types import SimpleNamespace

    # The writer quotes a cell for the characters of its own line ending only, so that has both.
    # It returns what `write` does.
    writer = csv.writer(SimpleNamespace(write=str), lineterminator="\r\n")
    return lambda row: writer.writerow(map(_inert, row)).removesuffix("\r\n") + "\n"


def _inert(cell: object) -> object:
    """Guard a cell so that no spreadsheet takes it for a formula, even after trimming spaces."""
    is_risky = isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS)
    return f"'{cell}" if is_risky else cell


def probability_fields(exact: Scaled | None) -> dict[str, Any]:
    if exact is None:
        return {"probability": None, "log_probability": None}
    is_finite = float(exact) < math.inf  # The density of many readings may not be.
    return {"probability": float(exact) if is_finite else None, "log_probability": log_field(exact)}


def log_field(exact: Scaled) -> float | None:
    """The logarithm for JSON, which has no infinity."""
    return None if exact.is_zero() else exact.log()


def by_text(entries: TermMap[Any]) -> dict[str, Any]:
    return {entries.text_at(index): entries.value_at(index) for index in range(len(entries))}


def state_lines(
    truths: Iterable[tuple[Value, bool]], probability: Scaled, operators: Operators
) -> Iterator[str]:
    for atom, holds in truths:
        yield write(atom if holds else Term("\\+", atom), operators) + "\n"
    yield f"% Probability: {probability.text()}\n"


def statistics_lines(watch: Watch) -> Iterator[str]:
    for stage in watch.stages.values():
        figures = ", ".join(f"{name} {figure}" for name, figure in stage.figures.items())
        yield f"{stage.name:<12}{stage.seconds:8.3f} s  {figures}".rstrip()


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def painted(text: str, role: str, coloured: bool) -> str:
    return f"\x1b[{_COLOURS[role]}m{text}\x1b[0m" if coloured else text


def error_text(error: PlpError, coloured: bool = False) -> str:
    notes = "".join(note_text(note, "note", coloured) for note in error.notes)
    return note_text(error.as_note(), "error", coloured) + notes


def note_text(note: Note, kind: str, coloured: bool = False) -> str:
    paint = partial(painted, coloured=coloured)
    message = note.message.removeprefix("syntax error: ")
    label = paint(f"{kind}:", kind) if message == note.message else paint("syntax error:", "error")
    place = paint(f"{note.span}:", "place") + " " if note.span else ""
    excerpt = _excerpt(note.span, paint("^", kind)) if note.span else ""
    hint = f"  {paint('hint:', 'note')} {note.hint}\n" if note.hint else ""
    return f"{place}{label} {message}\n{excerpt}{hint}"


def _excerpt(span: Span, caret: str) -> str:
    """The line around a place, and a caret under it."""
    text, start = span.source.text, span.offset - span.column + 1
    before = text[max(start, span.offset - _CONTEXT) : span.offset]
    after = text[span.offset : span.offset + _CONTEXT + 1].partition("\n")[0].rstrip("\r")
    before = ("..." if span.offset - start > _CONTEXT else "") + visible(before)
    after = visible(after[:_CONTEXT]) + ("..." if len(after) > _CONTEXT else "")
    margin = f"{span.line:>4} | "
    return f"{margin}{before}{after}\n{'| ':>{len(margin)}}{' ' * _width(before)}{caret}\n"


def visible(text: str) -> str:
    """The text on one line, without the characters that would control a terminal."""
    return "".join(c if c.isprintable() else " " if c.isspace() else "\ufffd" for c in text)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from prompt_toolkit.utils import get_cwidth

    return get_cwidth(text)
