"""Reading a source as SWI-Prolog does once cplint is loaded.

The operators are private to the source, so the program is still listed with the standard ones.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from plp.errors import ParseError, ProgramError, Source, Span
from plp.grounding.clauses.declarations import define_operators
from plp.grounding.clauses.library import CPLINT_ENGINES
from plp.syntax.flat import FlatScanner
from plp.syntax.lexer import Lexer, Token
from plp.syntax.operators import STANDARD_OPERATORS, Operators
from plp.syntax.parser import Parser
from plp.syntax.reader import after_preamble, parse_clause, read_term
from plp.syntax.shapes import Indicator, as_goal, operands, shaped
from plp.syntax.statements import indicator_of
from plp.syntax.writer import shown
from plp.terms import Term, Value, compound, indicator

_OPERATORS = [
    (1200, "fy", "map_query abducible"),
    (1200, "xfx", ":="),
    (1150, "fx", "action mcaction"),
    (1080, "xfx", "=>"),
    (700, "xfx", "#= #\\= #< #> #=< #>="),
    (600, "xfx", "~"),
    (400, "yfx", "xor"),
    (200, "xfy", "^"),
    (900, "fx", "<-"),
    (900, "xfx", "<-"),
]
_ANNOTATED_FACT = re.compile(r"\s*([a-z]\w*\([\w, ]+\)) *: *(0\.\d{1,15}) *\.(?=\s)", re.ASCII)
_CONDITIONALS = (("if", 1), ("elif", 1), ("else", 0), ("endif", 0))


def imported_engine(source: Source) -> str:
    """Which of cplint's inference libraries a directive imports, if any."""
    lexer, position = Lexer(source, STANDARD_OPERATORS), after_preamble(source.text)
    while (tokens := _clause_tokens(lexer, position))[0].kind != "EOF":
        words, position = [str(token.value).strip("'") for token in tokens], tokens[-1].end
        if words[0] == ":-" and words[1] in ("use_module", "ensure_loaded"):
            for at, word in enumerate(words):
                if word in CPLINT_ENGINES and words[at - 2 : at] == ["library", "("]:
                    return word
    return ""


def unreadable(message: str, hint: str, offset: int) -> Term:
    """A goal that is an error only if it is called."""
    return compound("$unreadable", (message, hint), offset)


def _clause_tokens(lexer: Lexer, position: int) -> list[Token]:
    tokens = [lexer.scan(position)]
    while tokens[-1].kind not in ("END", "EOF"):
        tokens.append(lexer.scan(tokens[-1].end))
    return tokens


class SwiReader:
    """Gives the statements that the conditional blocks keep."""

    def __init__(self, source: Source, operators: Operators, defined: set[Indicator]) -> None:
        """The caller adds to `defined` as it goes, for `current_predicate/1`."""
        self._source, self._defined = source, defined
        self._operators = operators.copy()
        for priority, kind, names in _OPERATORS:
            for name in names.split():
                self._operators.define(priority, kind, name)
        self._parser = Parser(Lexer(source, self._operators), needs_full_stop=True)
        # For each open block: where it starts, and whether each of its branches so far is kept.
        self._blocks: list[tuple[int, list[bool]]] = []

    def statements(self) -> Iterator[Term]:
        parser, scanner = self._parser, FlatScanner(self._source.text, self._operators)
        parser.position = after_preamble(self._source.text)
        while not parser.at_end():
            statement = scanner.clause(parser.position)
            if statement is None:
                statement = self._annotated_fact() or self._parsed()
            else:
                parser.position = scanner.position
            try:
                if statement is not None and self._is_kept(statement):
                    if indicator(statement) == ("end_of_file", 0):
                        break
                    yield statement
            except ProgramError as error:
                error.span = error.span or Span(self._source, statement.offset if statement else 0)
                raise
        if self._blocks:
            span = Span(self._source, self._blocks[-1][0])
            raise ProgramError("this :- if has no :- endif", span)

    def _annotated_fact(self) -> Term | None:
        """A short cut past the grammar for data, such as `edge(a, b):0.3.`"""
        match = _ANNOTATED_FACT.match(self._source.text, self._parser.position)
        head = match and FlatScanner(f"{match[1]}.", self._operators).clause(0)
        if not (match and head):
            return None
        head.offset, self._parser.position = match.start(1), match.end()
        return compound(":", (head, float(match[2])), head.offset)

    def _parsed(self) -> Term | None:
        parser, start, errors = self._parser, self._parser.position, list[ParseError]()
        statement = parse_clause(parser, errors)
        if errors:
            tokens = _clause_tokens(parser.lexer, start)
            parser.position = tokens[-1].end
            if not self._is_skipping() and not (statement := self._without_foreign_body(tokens)):
                raise errors[0]
        return statement

    def _without_foreign_body(self, tokens: list[Token]) -> Term | None:
        """A rule or directive that draws with a dict or with R, which is not Prolog's syntax."""
        neck = next((at for at, it in enumerate(tokens) if str(it.value)[:2] == ":-"), len(tokens))
        for token, following in pairwise(tokens[neck:]):
            if token.kind == "ATOM" and (following.value, following.start) == ("{", token.end):
                what = f"the dict {token.value}{{...}}"
            elif token.value == "<-":
                what = "R's <-"
            else:
                continue
            hint = "chart answers with `plp draw --answers -g GOAL -o FILE`"
            parts: list[Value] = [unreadable(f"{what} has no meaning here", hint, token.start)]
            if neck:  # The blanks keep the head at its offset.
                start, text = tokens[0].start, self._source.text
                head = Source(self._source.name, " " * start + text[start : tokens[neck].start])
                parts.insert(0, read_term(head, self._operators))
            return compound(":-", tuple(parts), tokens[0].start)
        return None

    def _is_skipping(self) -> bool:
        return not all(branches[-1] for _, branches in self._blocks)

    def _is_kept(self, statement: Term) -> bool:
        directive = as_goal(statement.args[0]) if shaped(statement, ":-", 1) else None
        if directive and indicator(directive) in _CONDITIONALS:
            self._branch(directive, statement.offset)
            return False
        if self._is_skipping():
            return False
        for goal in operands(directive, ",") if directive else []:
            if declared := shaped(goal, "op", 3):
                define_operators(self._operators, *declared.args)
        return True

    def _branch(self, directive: Term, offset: int) -> None:
        if directive.name != "if" and not self._blocks:
            raise ProgramError(f"this :- {directive.name} has no :- if")
        start, branches = (offset, []) if directive.name == "if" else self._blocks.pop()
        if directive.name != "endif":
            is_open = not any(branches) and not self._is_skipping()
            branches.append(is_open and all(map(self._holds, directive.args)))
            self._blocks.append((start, branches))

    def _holds(self, condition: Value) -> bool:
        name, arity = indicator(condition)
        if (name, arity) in (("true", 0), ("fail", 0), ("false", 0)):
            return name == "true"
        if (name, arity) in ((",", 2), (";", 2)):
            return (all if name == "," else any)(map(self._holds, operands(condition, name)))
        if negation := shaped(condition, "\\+", 1):
            return not self._holds(negation.args[0])
        if test := shaped(condition, "current_predicate", 1):
            return indicator_of(test.args[0]) in self._defined
        raise ProgramError(
            f"the condition {shown(condition)} cannot be decided here",
            hint="use current_predicate(Name/Arity), true or false",
        )
