"""The commands that show and change the clauses."""

import re

from plp.cli.command import Lines
from plp.cli.repl.entries import term_in
from plp.cli.repl.state import ReplState
from plp.errors import PlpError, Source
from plp.inference.context import Options
from plp.syntax.goals import Asked
from plp.syntax.reader import split_clauses
from plp.syntax.shapes import shaped
from plp.syntax.statements import Statement
from plp.terms import Term, Value, Var, indicator

_PROBABILITY_BEHIND = re.compile(r"(?s)(.*?[^\s=])(?:\s*=\s*|\s+)(-?\d*\.?\d+(?:e-?\d+)?)\.?")


def add(state: ReplState, text: str, options: Options) -> None:
    source = Source("<input>", text + "\n." if split_clauses(text)[1] else text)
    state.change(lambda model, options: model.extend(source, **options), options)


def retract(state: ReplState, text: str, options: Options) -> None:
    pattern = term_in(text, state.model.operators)
    gone = state.model.clauses(pattern, **options)
    state.change(lambda model, options: model.without(pattern, **options), options)
    state.tell("retracted", gone)


def set_probability(state: ReplState, text: str, options: Options) -> None:
    """Set probabilities, given as a clause, `0.5::a; 0.2::b :- c`, or as `a 0.5`."""
    if "::" not in text and (behind := _PROBABILITY_BEHIND.fullmatch(text)):
        text = f"{float(behind[2])}::{behind[1]}"
    wanted = term_in(text, state.model.operators)
    statement = Statement(wanted.term)
    if not statement.labels:
        raise PlpError("give the new probability too", hint="as in :set 0.5::rain")
    has_body = shaped(wanted.term, ":-", 2)
    patterns = [Term(":-", head, statement.body) if has_body else head for head in statement.heads]
    if not all(indicator(head)[0] for head in statement.heads):
        raise PlpError("a probability belongs to a head", wanted.span(), "as in :set 0.5::rain")
    weights = dict(zip(map(Asked, patterns), map(_number, statement.labels), strict=True))
    state.change(lambda model, options: model.with_weights(weights, **options), options)
    state.tell("now", state.model.clauses(Asked(patterns[0]), **options))


def _number(label: Value) -> float:
    fraction = shaped(label, "/", 2)
    above, below = fraction.args if fraction else (label, 1)
    if not isinstance(above, (int, float)) or not isinstance(below, (int, float)) or not below:
        raise PlpError(f"the probability {label} is not a number or a fraction")
    return above / below


def list_clauses(state: ReplState, text: str, options: Options) -> Lines:
    if not text:
        return state.paged(state.highlighted(str(state.model)))
    pattern = term_in(text, state.model.operators)
    name, arity = indicator(pattern.term)
    by_name = Asked(Term("/", name, Var())) if name and not arity else pattern
    clauses = state.model.clauses(by_name, **options)
    if not clauses:
        raise PlpError(f"no clause matches {text}", hint=":list prints them all")
    return state.paged(state.listed(clauses))


def undo(state: ReplState, text: str, options: Options) -> None:
    state.console.remark(f"undid {state.workspace.undo().entry}")


def list_changes(state: ReplState, text: str, options: Options) -> Lines:
    return state.highlighted("".join(change.entry + "\n" for change in state.workspace.changes))
