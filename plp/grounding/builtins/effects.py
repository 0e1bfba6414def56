"""Writing, raising errors, and the little state that a question has."""

import re
from functools import partial
from typing import Final

from mypy_extensions import i64

from plp.errors import ProgramError
from plp.grounding.builtins.registry import CHANGES, PRINTS, builtin, register
from plp.grounding.builtins.text import text_of
from plp.grounding.runtime.runtime import Runtime
from plp.grounding.storage.cells import ABSENT, REF, tag_of
from plp.grounding.storage.faults import iso_error, thrown
from plp.syntax.reserved import MOST_ARGUMENTS
from plp.syntax.shapes import shaped
from plp.syntax.writer import shown, write
from plp.terms import String, Term, Value

_DIRECTIVE: Final = r"(?s)~(\*|`.|\d{0,6})(.?)"
_DEFAULT_DECIMALS: Final = 6
_LARGEST_PREFIX: Final = 999_999


def _text(runtime: Runtime, value: Value, quoted: bool = False) -> str:
    return write(value, runtime.database.operators, quoted)


def _words(runtime: Runtime, terms: tuple[int, ...]) -> str:
    return " ".join([_text(runtime, runtime.value(term)) for term in terms])


def _write(ending: str, runtime: Runtime, *terms: int) -> bool:
    runtime.write(_words(runtime, terms) + ending)
    return True


def _error(runtime: Runtime, *terms: int) -> bool:
    message = _words(runtime, terms)
    raise iso_error(Term("user_error", message), message)


for _arity in range(1, MOST_ARGUMENTS + 1):
    register(f"write/{_arity}", partial(_write, ""), PRINTS)
    for _name in ("writeln", "writenl", "debugprint"):
        register(f"{_name}/{_arity}", partial(_write, "\n"), PRINTS)
    register(f"error/{_arity}", _error)
register("nl/0", partial(_write, "\n"), PRINTS)


@builtin("writeq/1 print/1", PRINTS)
def write_quoted(runtime: Runtime, term: i64) -> bool:
    runtime.write(_text(runtime, runtime.value(term), quoted=True))
    return True


@builtin("format/2", PRINTS)
def format_to_output(runtime: Runtime, template: i64, arguments: i64) -> bool:
    runtime.write(_formatted(runtime, template, arguments))
    return True


@builtin("format/3", PRINTS)
def format_to_sink(runtime: Runtime, sink: i64, template: i64, arguments: i64) -> bool:
    """The sink is `atom(A)`, `string(S)`, `codes(L)`, `chars(L)`, or the name of a stream."""
    text, kind = _formatted(runtime, template, arguments), runtime.value(sink)
    if isinstance(kind, str):
        runtime.write(text)
        return True
    forms: dict[str, Value] = {
        "atom": text,
        "string": String(text),
        "codes": [ord(character) for character in text],
        "chars": list(text),
    }
    if not isinstance(kind, Term) or len(kind.args) != 1 or kind.name not in forms:
        raise runtime.wrong("output_sink", sink)
    return runtime.give(runtime.heap.arg(sink, 0), forms[kind.name])


def _formatted(runtime: Runtime, template: i64, arguments: i64) -> str:
    given = runtime.value(arguments)
    values: list[Value] = given[::-1] if isinstance(given, list) else [given]
    pieces = re.split(_DIRECTIVE, text_of(runtime, template))
    text, column_start, fills = pieces[0], 0, []
    for at in range(1, len(pieces), 3):
        prefix, letter = pieces[at], pieces[at + 1]
        number = _numeric_prefix(runtime, prefix, values)
        if letter == "t":
            fills.append((len(text), " " if number is None else chr(number)))
        elif letter in ("|", "+"):
            line_start = text.rfind("\n") + 1
            stop = line_start if letter == "|" else max(column_start, line_start)
            stop = stop + number if number is not None else len(text) if letter == "|" else stop + 8
            place, fill = fills[-1] if fills else (len(text), " ")
            text = text[:place] + fill * (stop - len(text)) + text[place:]
            column_start, fills = len(text), []
        else:
            text += _directive(runtime, letter, number, values)
        text += pieces[at + 2]
    if values:
        raise _bad_format("there are too many arguments")
    return text


def _numeric_prefix(runtime: Runtime, prefix: str, values: list[Value]) -> int | None:
    if prefix == "*":
        return max(0, min(runtime.integer(runtime.term(_next(values))), _LARGEST_PREFIX))
    return None if not prefix else ord(prefix[1]) if prefix[0] == "`" else int(prefix)


def _next(values: list[Value]) -> Value:
    if not values:
        raise _bad_format("there are too few arguments")
    return values.pop()


def _directive(runtime: Runtime, letter: str, number: int | None, values: list[Value]) -> str:
    repeats = 1 if number is None else number
    if letter in ("n", "~"):
        return "\n" * repeats if letter == "n" else "~"
    if not letter or letter not in "wapqsdDefgci":
        raise _bad_format(f"~{letter} is not a directive")
    value = _next(values)
    if letter in "wapq":
        return _text(runtime, value, quoted=letter in "pq")
    if letter in "sc":
        return text_of(runtime, runtime.term(value if letter == "s" else [value])) * repeats
    if letter in "dD":
        return _decimal(runtime.integer(runtime.term(value)), number or 0, letter == "D")
    if letter == "i":
        return ""
    result = runtime.calculator.number(runtime.term(Term("float", value)), 0)
    return format(result, f".{_DEFAULT_DECIMALS if number is None else number}{letter}")


def _decimal(integer: int, decimals: int, grouped: bool) -> str:
    digits = write(abs(integer)).rjust(decimals + 1, "0")
    whole, fraction = digits[: len(digits) - decimals], digits[len(digits) - decimals :]
    if grouped:
        whole = re.sub(r"(\d{3})(?=\d)", r"\1,", whole[::-1])[::-1]
    return ("-" if integer < 0 else "") + whole + ("." + fraction if decimals > 0 else "")


def _bad_format(what: str) -> ProgramError:
    return iso_error(Term("format", what), f"in format, {what}")


@builtin("throw/1")
def throw(runtime: Runtime, ball: i64) -> bool:
    if tag_of(ball) == REF:
        raise runtime.unbound("a term")
    value = runtime.value(ball)
    standard = shaped(value, "error", 2)
    raise thrown(value, f"uncaught exception {shown(standard.args[0] if standard else value)}")


@builtin("seq/1", CHANGES)
def sequence(runtime: Runtime, number: i64) -> bool:
    runtime.before_effect(ABSENT)
    runtime.sequence_number += 1
    return runtime.give(number, runtime.sequence_number)


@builtin("cmd_args/1")
def command_arguments(runtime: Runtime, arguments: i64) -> bool:
    return runtime.give(arguments, list(runtime.database.settings.arguments))


@builtin("consult/1 ensure_loaded/1 use_module/1 use_module/2 csv_load/2 sqlite_load/1", CHANGES)
@builtin("module/2 op/3 dynamic/1 nocache/2", CHANGES)
def declaration(runtime: Runtime, *args: int) -> bool:
    requests = runtime.database.requests
    if requests is None:
        raise ProgramError(
            f"{runtime.indicator(runtime.running)} only works while a program is loading",
            hint="call it from a directive, after :-",
        )
    requests.append(Term(runtime.store.name(runtime.running), *map(runtime.value, args)))
    return True


@builtin("unknown/1", CHANGES)
def unknown(runtime: Runtime, action: i64) -> bool:
    runtime.database.unknown_fails = runtime.atom(action) == "fail"
    return True
