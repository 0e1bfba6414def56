"""`Model.compile`: a goal, the evidence and some observable atoms, as one circuit."""

import math
from collections.abc import Iterable

import numpy as np

from plp.arrays import ints_of
from plp.circuit.numpy_views import array_of
from plp.errors import ProgramError
from plp.grounding.program import Program
from plp.inference.context import Context
from plp.inference.goals import grounded
from plp.inference.smooth import Compiled, compile_smooth
from plp.lineage.graph import NO_TERM, Lineage
from plp.lineage.rare import new_coin, spell_out_far_tails
from plp.results.circuit.circuit import Circuit
from plp.results.circuit.inputs import EVERY_MODEL, NO_GOAL, Inputs, Names
from plp.results.names import OutcomeNames
from plp.syntax.goals import Given, Goal, asked, conditions
from plp.syntax.operators import Operators
from plp.terms import Value

_LARGEST_LOG, _MOST_FACTORS = 600, 100_000


def compile_circuit(
    program: Program,
    goal: Goal | None,
    given: Given,
    observable: Goal | Iterable[Goal],
    context: Context,
) -> Circuit:
    budget, operators = context.budget, program.operators
    wanted = conditions(observable, operators)
    goals = [] if goal is None else [asked(goal, operators)]
    if goals and not wanted:
        grounding = grounded(program, goals, given, True, budget, _own_weights)
        evidence, atoms, last = grounding.evidence.to_list(), [], grounding.answers.to_list()
    else:
        # What is given has one literal for all its answers, as the goal must.
        grounding = grounded(
            program, wanted, program.conditions(given) + goals, False, budget, _own_weights
        )
        evidence, atoms = grounding.evidence.to_list(), grounding.answers.to_list()
        last = [evidence.pop() for _ in goals]

    spell_out_far_tails(grounding.lineage, "a circuit")
    evidence += _scaling(grounding.lineage)
    # The worlds where the goal fails are kept only if something may have to be divided by them.
    is_alone = bool(goals) and not evidence and not atoms
    required, queries = map(ints_of, (last, []) if is_alone else (evidence, atoms + last))
    compiled = compile_smooth(grounding.lineage, required, queries, budget, context.engine)
    holding = np.arange(len(atoms)) * 2 + compiled.indicator(0, True)
    goal_input = compiled.indicator(len(atoms), True) if goals else NO_GOAL
    inputs = Inputs(
        array_of(compiled.smooth.bounds).astype(np.int64),
        np.array(compiled.weights()),
        _facts(compiled, operators),
        Names(holding, grounding.answer_value, grounding.answer_text, operators),
        EVERY_MODEL if is_alone else goal_input,
        lambda: _written_labels(compiled),
    )
    return Circuit(compiled.smooth, inputs)


def _scaling(lineage: Lineage) -> list[int]:
    """New outcomes to require, whose weights make up the scale of the observations' likelihoods."""
    choices = lineage.choices
    count = math.ceil(abs(choices.log_scale) / _LARGEST_LOG)
    if count > choices.count() + _MOST_FACTORS:
        raise ProgramError("the observations are too unlikely for a circuit to hold their density")
    return [new_coin(choices, 0.0, math.exp(choices.log_scale / count)) for _ in range(count)]


def _own_weights(_labels: list[Value]) -> None:
    """With a weight function, even this one, the grounder keeps every head of probability 0."""


def _facts(compiled: Compiled, operators: Operators) -> Names:
    """The heads, in the order of the program. Each is named when it is first asked for."""
    choices, names = compiled.lineage.choices, OutcomeNames(compiled.lineage)
    outcomes = np.array(compiled.outcomes, np.int64)
    is_named = np.asarray(choices.term)[outcomes] != NO_TERM
    heads = np.flatnonzero(is_named & ~np.isin(outcomes, [*choices.likelihoods]))
    clauses = array_of(choices.clause)[array_of(choices.choice_of)[outcomes[heads]]]
    heads = heads[np.argsort(clauses, kind="stable")]
    outcome_at = outcomes[heads].item
    return Names(
        heads,
        lambda position: names.name(outcome_at(position)),
        lambda position: names.text(outcome_at(position), operators),
        operators,
    )


def _written_labels(compiled: Compiled) -> dict[int, Value]:
    labels_of, start = compiled.lineage.symbols.labels, compiled.smooth.start
    return {
        start(variable) + head: label
        for variable, choice in enumerate(compiled.choices)
        for head, label in enumerate(labels_of(choice))
        if type(label) is not float
    }
