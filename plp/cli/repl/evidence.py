"""Observing and forgetting.

Evidence becomes clauses of the model, so that every command sees it and `:save` keeps it.
"""

from collections.abc import Sequence
from functools import partial

from plp.cli.command import Lines
from plp.cli.repl.entries import term_in
from plp.cli.repl.state import ReplState
from plp.errors import PlpError
from plp.inference.context import Options
from plp.model import Model
from plp.syntax.goals import Asked
from plp.syntax.shapes import operands
from plp.syntax.statements import negated_head
from plp.syntax.writer import write
from plp.terms import Term, Value, Var, is_ground

_ALL = [Term("evidence", Var()), Term("evidence", Var(), Var())]


def observe(state: ReplState, text: str, options: Options) -> Lines:
    """Add evidence, in the place of any on the same ground goals. Without a goal, list it."""
    if not text:
        return state.listed(_matching(_ALL, state.model, options))
    goal = term_in(text, state.model.operators)
    literals = _literals(goal.term)
    earlier = _evidence_on([atom for atom, _ in literals if is_ground(atom)])
    replaced = _matching(earlier, state.model, options)
    # Given first, an impossible or misspelt goal is refused, at its place in the entry.
    answers = _without(earlier, state.model, options).query("true", given=goal, **options)
    added = [clause for atom, holds in literals for clause in _clauses(atom, holds)]
    state.change(lambda model, opts: _without(earlier, model, opts).extend(*added, **opts), options)
    state.tell("forgot", replaced)
    if (total := answers.exact_partition_function) is not None:
        state.console.remark(f"the partition function is now {total.text()}")
    elif (likelihood := answers.exact_evidence) is not None:
        state.console.remark(f"the evidence has probability {likelihood.text()}")
    return []


def forget(state: ReplState, text: str, options: Options) -> None:
    patterns = _ALL
    if text:
        atoms = [atom for atom, _ in _literals(term_in(text, state.model.operators).term)]
        patterns = _evidence_on([*atoms, *map(_some, atoms)])
    gone = _matching(patterns, state.model, options)
    if not gone:
        raise PlpError("there is no such evidence to forget", hint=":observe lists what there is")
    state.change(partial(_without, patterns), options)
    state.tell("forgot", gone)


def _literals(goal: Value) -> list[tuple[Value, bool]]:
    """Split a ground goal into its conjuncts, each without negations and with its truth value."""
    literals = []
    for part in operands(goal, ",") if is_ground(goal) else [goal]:
        holds = True
        while (inner := negated_head(part)) is not None:
            part, holds = inner, not holds
        literals.append((part, holds))
    return literals


def _clauses(goal: Value, holds: bool) -> list[Term]:
    """The clauses that observe that a goal has some answer, or none.

    `evidence(G)` alone would say that all instances of G hold.
    """
    if holds and not is_ground(goal):
        return [Term(":-", _some(goal), goal), Term("evidence", _some(goal))]
    return [Term("evidence", goal if holds else Term("\\+", goal))]


def _some(goal: Value) -> str:
    return f"some {write(goal)}"


def _evidence_on(goals: Sequence[Value]) -> list[Term]:
    signed = [each for goal in goals for each in (goal, Term("\\+", goal), Term("not", goal))]
    return [Term("evidence", goal, *truth) for goal in signed for truth in ([], [Var()])]


def _matching(patterns: list[Term], model: Model, options: Options) -> list[Value]:
    return [clause for pattern in patterns for clause in model.clauses(Asked(pattern), **options)]


def _without(patterns: list[Term], model: Model, options: Options) -> Model:
    for pattern in patterns:
        if model.clauses(Asked(pattern), **options):
            model = model.without(Asked(pattern), **options)
    return model
