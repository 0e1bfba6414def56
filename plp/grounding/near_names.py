"""Warnings about constants in a question that the program does not have, and so are likely slips.

A new constant can be meant, as in `coin(c17)`. So one gets a warning only if the program has it in
another spelling, or if nothing came of the goal that has it.
"""

from collections.abc import Iterator
from itertools import islice

from plp.errors import Note, Span
from plp.grounding.clauses.spelling import nearest_name
from plp.grounding.program import Program
from plp.grounding.question import Grounding
from plp.grounding.renaming import is_placeholder
from plp.grounding.storage.lexicon import Lexicon
from plp.grounding.storage.values import decode
from plp.lineage.literals import FALSE
from plp.syntax.goals import Asked
from plp.syntax.shapes import Indicator, subgoals
from plp.syntax.statements import Statement
from plp.syntax.writer import shown
from plp.terms import String, Term, Value, Var, indicator, subterms

_MOST_GOALS = 1000  # More than that were not typed.
_MOST_WARNINGS = 10
_MOST_COMPARED = 20_000

_Word = str | String


def misspellings(
    program: Program, grounding: Grounding, goals: list[Asked], given: list[Asked]
) -> list[Note]:
    return list(islice(_misspellings(program, grounding, goals, given), _MOST_WARNINGS))


def _misspellings(
    program: Program, grounding: Grounding, goals: list[Asked], given: list[Asked]
) -> Iterator[Note]:
    for number in range(min(grounding.goal_count(), _MOST_GOALS)):
        span = goals[number].span() if goals else grounding.goal_span(number)
        goal = goals[number].term if goals else grounding.goal_value(number)
        yield from _strangers(program, goal, span, grounding.is_vacuous(number))
    stated = grounding.evidence.size - len(given)
    for at in range(grounding.evidence.size)[-_MOST_GOALS:]:
        span = grounding.evidence_span(at) if at < stated else given[at - stated].span()
        is_vacuous = grounding.evidence[at] <= FALSE
        yield from _strangers(program, grounding.evidence_value(at), span, is_vacuous)
    yield from _unread_observations(program)
    for each in given[:_MOST_GOALS]:
        yield from _names_as_variables(program, each.term, each.span())
    for arity in (1, 2):
        for position, clause in program.rules_of(("evidence", arity))[:_MOST_GOALS]:
            if Statement(clause).body == "true":
                yield from _names_as_variables(program, clause, program.span(position))


def _unread_observations(program: Program) -> Iterator[Note]:
    """Among distributions, an observation of something else is a slip, unless a rule reads it."""
    database = program.database
    stated = database.named("observation", 2) if program.has_distributions() else None
    if stated is None or any(stated.key in each.callees for each in database.predicates()):
        return
    rows = [(block, row) for block in stated.blocks for row in range(block.rows.count)]
    names = [
        name
        for name, arity in program.indicators()
        if program.is_measured(Term(name, *[0] * arity))
    ]
    seen: set[Indicator] = set()
    for block, row in rows:
        atom = decode(database.store, block.rows.at(row, 0))
        if not (isinstance(atom, Var) or indicator(atom) in seen or program.is_measured(atom)):
            near = nearest_name(indicator(atom)[0], names)
            message = f"{shown(atom)} has no distribution, so this observation has no effect"
            yield Note(
                message, program.span(block.position(row)), f"did you mean {near}?" if near else ""
            )
        seen.add(indicator(atom))


def _strangers(
    program: Program, goal: Value, span: Span | None, is_vacuous: bool
) -> Iterator[Note]:
    # The inputs of networks are named by the caller, and a placeholder by nobody.
    labels = (each.labels[0] for each in program.labelled_clauses()) if is_vacuous else ()
    is_vacuous = is_vacuous and all(indicator(label)[0] != "nn" for label in labels)
    for argument in _arguments(program, goal):
        if is_placeholder(argument):
            continue
        if isinstance(argument, (str, String)) and not program.lexicon().has(argument):
            near = _respelt(program.lexicon(), argument)
            if near is not None or is_vacuous:
                near = _similar(program.lexicon(), argument) if near is None else near
                hint = "" if near is None else f"did you mean {shown(near)}?"
                yield Note(f"{shown(argument)} occurs nowhere in the program", span, hint)
        elif is_vacuous and isinstance(argument, int) and program.lexicon().has(str(argument)):
            yield Note(f"{argument} is a number here", span, f"did you mean '{argument}'?")


def _names_as_variables(program: Program, goal: Value, span: Span | None) -> Iterator[Note]:
    for variable in _arguments(program, goal):
        if isinstance(variable, Var) and variable.name[1:2].islower() and variable.name[0] != "_":
            name = _respelt(program.lexicon(), variable.name)
            if name is not None:
                message = f"{variable.name} is a variable, so this evidence is not about one thing"
                yield Note(message, span, f"did you mean {shown(name)}?")


def _arguments(program: Program, goal: Value) -> Iterator[Value]:
    """The parts of the arguments in the goal's calls of the program's own predicates."""
    for call in subgoals(goal):
        if call.args and call.name != "evidence" and program.defines(indicator(call)):
            yield from (part for part in subterms([*call.args]) if not isinstance(part, Term))


def _respelt(lexicon: Lexicon, word: _Word) -> _Word | None:
    """A word of the program that differs only in quotes, case, accents or spaces."""
    return _by_skeleton(lexicon).get(_skeleton(word))


def _similar(lexicon: Lexicon, word: _Word) -> _Word | None:
    skeleton, known = _skeleton(word), _by_skeleton(lexicon)
    ends = skeleton[:2], skeleton[-2:]
    alike = (each for each in known if each.startswith(ends[0]) or each.endswith(ends[1]))
    nearest = nearest_name(skeleton, list(islice(alike, _MOST_COMPARED)))
    return None if nearest is None else known[nearest]


def _by_skeleton(lexicon: Lexicon) -> dict[str, _Word]:
    if not lexicon.spellings:
        lexicon.spellings = {_skeleton(word): word for word in lexicon.words()}
    return lexicon.spellings


def _skeleton(word: _Word) -> str:
    text = word if isinstance(word, str) else word.text
    if not text.isascii():
        from unicodedata import combining, normalize

        text = "".join(each for each in normalize("NFKD", text) if not combining(each))
    return text.casefold().replace("\u2019", "'").replace("_", " ").strip()
