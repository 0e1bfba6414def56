"""`Model.query` on a network: from its tables if they can answer, and else from its clauses."""

from collections.abc import Sequence
from functools import reduce

from plp.circuit.scaled import Scaled
from plp.grounding.data.networks.clauses import NetworkEvent
from plp.grounding.networks import is_changed_by
from plp.grounding.planning import Fidelity
from plp.inference.brackets import Ranking
from plp.inference.context import Context
from plp.inference.goals import grounded
from plp.inference.networks import NetworkProgram, are_events, table_question
from plp.syntax.goals import Given, Goal
from plp.tasks.inquiry import inquiry_of
from plp.tasks.query.result import Answers
from plp.tasks.query.task import answers_from, query


def query_network(
    source: NetworkProgram, goals: Sequence[Goal], given: Given, merge: bool, context: Context
) -> Answers:
    (program, whole, tables), budget = source, context.budget
    inquiry = inquiry_of(program, goals, merge, given)
    wanted, observed = inquiry.goals, inquiry.given

    def from_clauses(context: Context) -> Answers:
        return query(inquiry._replace(program=whole(context.budget)), Ranking(), context)

    if tables is None or not are_events(tables, wanted, observed):
        return from_clauses(context)
    grounding = grounded(program, wanted, observed, merge, budget, None, Fidelity.PROBABILITIES)
    if is_changed_by(grounding, tables, program):
        return from_clauses(context)
    if (question := table_question(tables, grounding)) is None:  # So it is no outline.
        return answers_from(program, inquiry.from_grounding(grounding), Ranking(), context)
    variables = dict.fromkeys(event.variable for events in question.answers for event in events)
    graph = question.graph(variables, budget)
    if (answers := question.race(graph, from_clauses, context)) is not None:
        return answers
    if context.is_parallel:
        with context.workers:  # They get no work, but a wrong number or address is an error.
            pass
    total, shares = graph.marginals(variables)
    if total.is_zero():
        question.refuse_evidence(grounding, observed, budget)
    found = [_probability(events, shares) for events in question.answers]
    is_observed = any(question.evidence)
    likelihood = total.at_most_one() if is_observed else Scaled(1.0)
    answers = Answers(inquiry.from_grounding(grounding).listing, found.__getitem__, likelihood)
    if tables.network.is_markov:
        unobserved = context.later(lambda later: question.total([], later.budget))
        answers.weigh(total, unobserved if is_observed else None)
    return answers


def _probability(events: list[NetworkEvent], shares: dict[int, list[Scaled]]) -> Scaled:
    if not events:
        return Scaled(1.0)
    [(variable, states)] = events
    row = shares[variable]
    if len(states) == len(row):
        return Scaled(1.0)
    return reduce(Scaled.plus, [row[state] for state in states], Scaled()).at_most_one()
