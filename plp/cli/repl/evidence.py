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
from plp.syntax.goals import Asked, as_likelihood
from plp.syntax.shapes import conjunction, operands
from plp.syntax.statements import negated_head
from plp.syntax.writer import write
from plp.terms import Term, Value, Var, indicator, is_ground

_ALL = [Term("evidence", Var()), Term("evidence", Var(), Var())]


def observe(state: ReplState, text: str, options: Options) -> Lines:
    """Add evidence, in the place of any on the same ground goals. Without a goal, list it."""
    model = state.model
    if not text:
        return state.listed(_matching(_all(model), model, options))
    goal = term_in(text, model.operators)
    likelihoods, literals = _parts(goal.term, model)
    subjects = [each.args[0] for each in likelihoods] + [atom for atom, _ in literals]
    earlier = _evidence_on([*filter(is_ground, subjects)], model)
    replaced = _matching(earlier, model, options)
    # Given first, an impossible or misspelt goal is refused, at its place in the entry.
    answers = _without(earlier, model, options).query("true", given=goal, **options)
    added = likelihoods + [clause for atom, holds in literals for clause in _clauses(atom, holds)]
    state.change(lambda model, opts: _without(earlier, model, opts).extend(*added, **opts), options)
    state.tell("forgot", replaced)
    if (total := answers.exact_partition_function) is not None:
        state.console.remark(f"the partition function is now {total.text()}")
    elif (likelihood := answers.exact_evidence) is not None:
        state.console.remark(f"the evidence has {answers.evidence_measure} {likelihood.text()}")
    return []


def forget(state: ReplState, text: str, options: Options) -> None:
    model, patterns = state.model, _all(state.model)
    if text:
        likelihoods, literals = _parts(term_in(text, model.operators).term, model)
        atoms = [each.args[0] for each in likelihoods] + [atom for atom, _ in literals]
        patterns = _evidence_on([*atoms, *map(_some, atoms)], model)
    gone = _matching(patterns, model, options)
    if not gone:
        raise PlpError("there is no such evidence to forget", hint=":observe lists what there is")
    state.change(partial(_without, patterns), options)
    state.tell("forgot", gone)


def _all(model: Model) -> list[Term]:
    return _ALL + [Term("observation", atom, Var()) for atom in model.measured()]


def _parts(goal: Value, model: Model) -> tuple[list[Term], list[tuple[Value, bool]]]:
    """Its readings and soft evidence, and its other literals."""
    found = [(it, as_likelihood(it, partial(_is_measured, model))) for it in operands(goal, ",")]
    rest = [part for part, likelihood in found if not likelihood]
    return [it for _, it in found if it], _literals(conjunction(rest)) if rest else []


def _is_measured(model: Model, atom: Value) -> bool:
    return indicator(atom) in map(indicator, model.measured())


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


def _evidence_on(goals: Sequence[Value], model: Model) -> list[Term]:
    signed = [each for goal in goals for each in (goal, Term("\\+", goal), Term("not", goal))]
    readings = [Term("observation", goal, Var()) for goal in goals if _is_measured(model, goal)]
    return readings + [Term("evidence", it, *truth) for it in signed for truth in ([], [Var()])]


def _matching(patterns: list[Term], model: Model, options: Options) -> list[Value]:
    return [clause for pattern in patterns for clause in model.clauses(Asked(pattern), **options)]


def _without(patterns: list[Term], model: Model, options: Options) -> Model:
    for pattern in patterns:
        if model.clauses(Asked(pattern), **options):
            model = model.without(Asked(pattern), **options)
    return model
