"""Files to text, and text to clauses and goals."""

import os
from collections.abc import Iterator
from typing import Final

from plp.errors import Note, ParseError, PlpError, Source, Span
from plp.syntax.flat import FlatScanner
from plp.syntax.lexer import Lexer, Token
from plp.syntax.operators import STANDARD_OPERATORS, Operators
from plp.syntax.parser import Parser
from plp.syntax.priorities import placed, resolve
from plp.terms import Term, Value

MAX_ERRORS: Final = 50


def read_source(path: str | os.PathLike[str], errors: str = "strict") -> Source:
    name = os.fspath(path)
    return decode_source(name, read_bytes(name), errors)


def read_bytes(name: str) -> bytes:
    try:
        with open(name, "rb") as file:
            return file.read()
    except (OSError, ValueError) as fault:
        reason = (fault.strerror if isinstance(fault, OSError) else None) or str(fault)
        raise PlpError(f"cannot read {name}: {reason.lower()}") from None


def decode_source(name: str, content: bytes, errors: str = "strict") -> Source:
    hint = "save it as UTF-8 text"
    if b"\0" in content:
        raise ParseError(f"{name} is a binary file or UTF-16, not UTF-8 text", hint=hint)
    try:
        return Source(name, content.decode("utf-8-sig", errors))
    except UnicodeDecodeError as fault:
        readable = Source(name, fault.object.decode("utf-8", "replace"))
        span = Span(readable, len(fault.object[: fault.start].decode("utf-8")))
        message = f"the file is not UTF-8 text: it has the byte 0x{fault.object[fault.start]:02X}"
        raise ParseError(message, span, hint) from None


def read_clauses(source: Source, operators: Operators) -> Iterator[Term]:
    """The clauses, each read only when it is asked for, so that `op/3` holds for the next one.

    The first syntax error ends the clauses. It is raised with the later ones as its notes.
    """
    parser = Parser(Lexer(source, operators), needs_full_stop=True)
    scanner = FlatScanner(source.text, operators)
    parser.position = after_preamble(source.text)
    errors: list[ParseError] = []
    while len(errors) < MAX_ERRORS:
        clause = scanner.clause(parser.position)
        if clause is not None:
            parser.position = scanner.position
        elif parser.at_end():
            break
        else:
            clause = parse_clause(parser, errors)
        if clause is not None and not errors:
            yield clause
    if errors:
        notes = [error.as_note() for error in errors[1:]]
        if len(errors) == MAX_ERRORS:
            notes.append(Note(f"stopped after {MAX_ERRORS} syntax errors"))
        raise ParseError(errors[0].message, errors[0].span, errors[0].hint, tuple(notes))


def read_term(source: Source, operators: Operators) -> Value:
    """The one term of the text. Its full stop is optional."""
    lexer = Lexer(source, operators)
    return placed(resolve(_only_sequence(lexer), lexer))


def read_question(source: Source, operators: Operators) -> tuple[Value, "Value | None"]:
    """Read `Goal` or `Goal | Given`, and return the two sides."""
    lexer = Lexer(source, operators)
    tokens = _only_sequence(lexer)
    for index, token in enumerate(tokens):
        if token.kind == "BAR":
            goal, given = resolve(tokens[:index], lexer), resolve(tokens[index + 1 :], lexer)
            return placed(goal), placed(given)
    return placed(resolve(tokens, lexer)), None


def split_clauses(text: str) -> tuple[list[str], bool]:
    """Split a text into clauses, and tell whether the last is unfinished, for a prompt."""
    lexer = Lexer(Source("", text), STANDARD_OPERATORS)
    clauses: list[str] = []
    token = first = lexer.scan(0)
    while token.kind != "EOF" and token.kind != "STRAY":
        following = lexer.scan(token.end)
        if token.kind == "END":
            clauses.append(text[first.start : token.end])
            first = following
        token = following
    if first.kind == "EOF":
        return clauses, False
    return [*clauses, text[first.start :]], token.kind == "EOF" or token.value == "/"


def after_preamble(text: str) -> int:
    """Where the program starts: after a byte order mark and a `#!` line."""
    start = 1 if text.startswith("\ufeff") else 0
    return len(text.partition("\n")[0]) if text.startswith("#!", start) else start


def parse_clause(parser: Parser, errors: list[ParseError]) -> Term | None:
    """The next clause, or None with its fault added to the errors."""
    try:
        token = resolve(parser.sequence(), parser.lexer)
    except ParseError as error:
        errors.append(error)
        return None
    clause = placed(token)
    if isinstance(clause, Term):
        return clause
    message = "a clause cannot be a variable, a number, a string or a list"
    errors.append(parser.lexer.error(message, token.start, "start a fact with a small letter"))
    return None


def _only_sequence(lexer: Lexer) -> list[Token]:
    parser = Parser(lexer, needs_full_stop=False)
    tokens = parser.sequence()
    if not parser.at_end():
        start = lexer.scan(parser.position).start
        raise lexer.error("more follows the full stop", start, "join goals with a comma")
    return tokens
