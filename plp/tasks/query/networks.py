"""`Model.query` on a network, from its tables where the question is only about its variables.

Any other question goes to the network's clauses.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce

import numpy as np

from plp.circuit.scaled import Scaled
from plp.errors import LimitError
from plp.grounding.data.networks.clauses import ALL_FACTORS, Event, NamedNetwork
from plp.grounding.data.networks.network import Network
from plp.grounding.program import Program
from plp.grounding.question import Grounding
from plp.inference.conflict import minimal_conflict
from plp.inference.context import Context
from plp.inference.factor_graph import DenseFactor, FactorGraph
from plp.inference.goals import blaming_evidence, grounded
from plp.limits import Budget
from plp.syntax.goals import Given, Goal, asked, conditions
from plp.tasks.query.result import Answers
from plp.tasks.query.task import answers_from_lineage, query
from plp.terms import Value

# Step budgets of a first round. The clauses of a Markov network gain less: its queries never split.
_FIRST_ROUND, _FIRST_ROUND_IF_MARKOV = 1e7, 4e7
_GROWTH = 4
_WORTH_CONTRACTING = 16  # Times a round's step budget.
_IN_REACH = 1e11


def query_network(
    named: NamedNetwork,
    program: Program,
    whole: Callable[[Budget], Program],
    goals: Sequence[Goal],
    given: Given,
    merge: bool,
    context: Context,
) -> Answers:
    """As `query`. The `program` may be just an outline of the `whole` one."""
    budget, network = context.budget, named.network
    goals = [asked(goal, program.operators) for goal in goals]
    observed = conditions(given, program.operators)

    def from_clauses(context: Context) -> Answers:
        return query(whole(context.budget), goals, observed, merge, None, context)

    if _events(named, [goal.term for goal in goals], [goal.term for goal in observed]) is None:
        return from_clauses(context)
    grounding = grounded(program, goals, observed, merge, budget)
    if (question := _events(named, *_terms(grounding))) is None:
        return answers_from_lineage(program, grounding, observed, merge, context)
    wanted, evidence = question
    variables = dict.fromkeys(event.variable for events in wanted for event in events)
    graph = _factor_graph(network, variables, evidence, budget)
    if (answers := _race(graph, from_clauses, network.is_markov, context)) is not None:
        return answers
    total, shares = graph.marginals(variables)
    if total.is_zero():

        def conflict(positions: list[int]) -> bool:
            some = [evidence[position] for position in positions]
            return _factor_graph(network, [], some, budget).total().is_zero()

        with blaming_evidence(grounding, observed):
            raise minimal_conflict(len(evidence), conflict)
    found = [_probability(events, shares) for events in wanted]
    likelihood = total.at_most_one() if any(evidence) else Scaled(1.0)
    answers = Answers(
        len(found), grounding, found.__getitem__, likelihood, program.operators, merge
    )
    if network.is_markov:

        def unobserved(context: Context) -> Scaled:
            return _factor_graph(network, [], [], context.budget).total()

        answers.weigh(total, context.later(unobserved) if any(evidence) else None)
    return answers


def _race(
    graph: FactorGraph, rival: Callable[[Context], Answers], is_markov: bool, context: Context
) -> Answers | None:
    """Plan the contraction until it is cheap enough, and then return None.

    Between rounds the other engines get turns. They can use determinism, and split up the queries.
    """
    step_budget = _FIRST_ROUND_IF_MARKOV if is_markov else _FIRST_ROUND
    while (steps := graph.plan(step_budget)) > _WORTH_CONTRACTING * step_budget:
        if context.is_parallel and not is_markov:
            return rival(context)
        try:
            if (answers := context.within(step_budget, rival)) is not None:
                return answers
        except LimitError:  # Slicing may fit in the memory that they ran out of.
            if context.budget.watch.is_out_of_time or steps > _IN_REACH:
                raise
            break
        step_budget *= _GROWTH
    return None


def _terms(grounding: Grounding) -> tuple[list[Value], list[Value]]:
    answers = [grounding.answer_value(at) for at in range(grounding.answers.size)]
    return answers, [grounding.evidence_value(at) for at in range(grounding.evidence.size)]


def _events(
    named: NamedNetwork, answers: list[Value], evidence: list[Value]
) -> tuple[list[list[Event]], list[list[Event]]] | None:
    """The events of each term, unless one has another form, or an answer has several."""
    implied = [ALL_FACTORS] if named.network.is_markov else []
    found = []
    for term in answers + ["true" if term in implied else term for term in evidence]:
        events = named.events(term)
        if events is None or (len(events) > 1 and len(found) < len(answers)):
            return None
        found.append(events)
    return found[: len(answers)], found[len(answers) :]


def _factor_graph(
    network: Network, wanted: Iterable[int], evidence: list[list[Event]], budget: Budget
) -> FactorGraph:
    sizes, factors = [len(each.states) for each in network.variables], network.factors
    observed = [event for events in evidence for event in events]
    relevant: Iterable[int] = range(len(sizes))
    if not network.is_markov:
        relevant = _with_ancestors(network, [*wanted, *(event.variable for event in observed)])
        factors = [factors[variable] for variable in relevant]
    domains = {variable: list(range(sizes[variable])) for variable in relevant}
    for variable, states in observed:
        domains[variable] = sorted(set(domains[variable]).intersection(states))
    dense = [DenseFactor(factor.scope, np.asarray(factor.table)) for factor in factors]
    return FactorGraph(sizes, dense, domains, budget)


def _with_ancestors(network: Network, variables: list[int]) -> list[int]:
    """The tables of a Bayesian network's other variables add up to 1."""
    found: set[int] = set()
    while variables:
        if (variable := variables.pop()) not in found:
            found.add(variable)
            variables += network.factors[variable].scope
    return sorted(found)


def _probability(events: list[Event], shares: dict[int, list[Scaled]]) -> Scaled:
    if not events:
        return Scaled(1.0)
    [(variable, states)] = events
    row = shares[variable]
    if len(states) == len(row):
        return Scaled(1.0)
    return reduce(Scaled.plus, [row[state] for state in states], Scaled()).at_most_one()
