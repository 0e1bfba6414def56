"""`Model.mpe` and `Model.map` on a network.

Its tables give the likeliest joint state of all its variables, and its clauses any other. In a
Markov network a state's weight is then divided by that of all states.
"""

from collections.abc import Callable, Sequence
from typing import TypeVar

from plp.circuit.scaled import Scaled
from plp.errors import LimitError
from plp.grounding.data.networks.clauses import NetworkEvent
from plp.grounding.networks import is_changed_by, markov_directive
from plp.grounding.program import Program
from plp.inference.context import Context
from plp.inference.goals import grounded
from plp.inference.markov import probability_of_factors
from plp.inference.networks import NetworkProgram, TableQuestion, are_events, table_question
from plp.results.explanation import Explanation, State
from plp.results.keys import TermMap
from plp.syntax.goals import Asked, Given, Goal, asked, conditions
from plp.tasks.map import likeliest_state
from plp.tasks.mpe import likeliest_world

S = TypeVar("S", bound=State)


def network_mpe(
    source: NetworkProgram, goal: Goal | None, given: Given, context: Context
) -> Explanation:
    observed = conditions(given, source.program.operators)

    def from_clauses(program: Program, context: Context) -> Explanation:
        return likeliest_world(program, goal, observed, context)

    def explanation(probability: Scaled, atoms: TermMap[bool]) -> Explanation:
        return Explanation(probability, atoms, lambda: atoms)

    source = source if goal is None else source._replace(tables=None)
    return _likeliest(source, [], observed, from_clauses, explanation, context)


def network_map(
    source: NetworkProgram, goals: Sequence[Goal], given: Given, context: Context
) -> State:
    operators = source.program.operators
    wanted, observed = [asked(goal, operators) for goal in goals], conditions(given, operators)

    def from_clauses(program: Program, context: Context) -> State:
        return likeliest_state(program, wanted, observed, context)

    return _likeliest(source, wanted, observed, from_clauses, State, context)


def _likeliest(
    source: NetworkProgram,
    goals: list[Asked],
    observed: list[Asked],
    from_clauses: Callable[[Program, Context], S],
    result: Callable[[Scaled, TermMap[bool]], S],
    context: Context,
) -> S:
    (program, whole, tables), budget = source, context.budget

    def normalised(context: Context) -> S:
        if (markov := markov_directive(program)) is None:
            return from_clauses(whole(context.budget), context)
        total = probability_of_factors(whole(context.budget), markov, context)
        try:
            state = from_clauses(whole(context.budget), context)
        except LimitError as stop:
            if isinstance(stop.best, State):
                stop.best.divide_by(total)
            raise
        state.divide_by(total)
        return state

    if tables is None or not are_events(tables, goals, observed):
        return normalised(context)
    grounding = grounded(program, goals, observed, False, budget)
    is_changed = is_changed_by(grounding, tables, program)
    question = None if is_changed else table_question(tables, grounding)
    if question is None or not _asks_for_every_state(question):
        return normalised(context)
    graph = question.graph(range(len(tables.names)), budget, maximise=True)
    if (state := question.race(graph, normalised, context)) is not None:
        return state
    weight, best = graph.best_state()
    if weight.is_zero():
        question.refuse_evidence(grounding, observed, budget)
    if tables.network.is_markov:
        weight = weight.over(question.total([], budget))
    truths = [all(best[at] in states for at, states in events) for events in question.answers]
    atoms = TermMap(len(truths), grounding.answer_value, truths.__getitem__, program.operators)
    return result(weight.at_most_one(), atoms)


def _asks_for_every_state(question: TableQuestion) -> bool:
    """Whether the answers are the states of all the variables, once each."""
    variables = enumerate(question.network.variables)
    every = [
        [NetworkEvent(at, [state])] for at, each in variables for state in range(len(each.states))
    ]
    return sorted(question.answers) == every
