"""Questions that a network's tables can answer: those that speak only of its variables' states."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, NoReturn, TypeVar

import numpy as np

from plp.circuit.scaled import Scaled
from plp.errors import LimitError
from plp.grounding.data.networks.clauses import ALL_FACTORS, NamedNetwork, NetworkEvent
from plp.grounding.data.networks.network import Network
from plp.grounding.program import Program
from plp.grounding.question import Grounding
from plp.inference.conflict import minimal_conflict
from plp.inference.context import Context
from plp.inference.factor_graph import DenseFactor, FactorGraph
from plp.inference.goals import blaming_evidence
from plp.limits import Budget
from plp.syntax.goals import Asked
from plp.terms import Value

T = TypeVar("T")

# Step budgets of a first round. The clauses of a Markov network gain less: its queries never split.
_FIRST_ROUND, _FIRST_ROUND_IF_MARKOV = 1e7, 4e7
_GROWTH = 4
_WORTH_CONTRACTING = 16  # Times a round's step budget.
_IN_REACH = 1e11


class NetworkProgram(NamedTuple):
    """A `program`, which may be an outline of the `whole` one, and any `tables` to answer from."""

    program: Program
    whole: Callable[[Budget], Program]
    tables: NamedNetwork | None


class TableQuestion(NamedTuple):
    """The events of each answer, which has at most one, and of each observation."""

    network: Network
    answers: list[list[NetworkEvent]]
    evidence: list[list[NetworkEvent]]

    def graph(self, wanted: Iterable[int], budget: Budget, maximise: bool = False) -> FactorGraph:
        """The factors that matter to these variables, given the evidence."""
        network, observed = self.network, [event for events in self.evidence for event in events]
        sizes, factors = [len(each.states) for each in network.variables], network.factors
        relevant: Iterable[int] = range(len(sizes))
        if not network.is_markov:
            relevant = _with_ancestors(network, [*wanted, *(event.variable for event in observed)])
            factors = [factors[variable] for variable in relevant]
        domains = {variable: list(range(sizes[variable])) for variable in relevant}
        for variable, states in observed:
            domains[variable] = sorted(set(domains[variable]).intersection(states))
        dense = [DenseFactor(factor.scope, np.asarray(factor.table)) for factor in factors]
        return FactorGraph(sizes, dense, domains, maximise, budget)

    def total(self, observations: Iterable[int], budget: Budget) -> Scaled:
        """The weight of the joint states that fit the observations at these positions."""
        some = self._replace(evidence=[self.evidence[position] for position in observations])
        return some.graph([], budget).total()

    def refuse_evidence(self, grounding: Grounding, given: list[Asked], budget: Budget) -> NoReturn:
        def conflict(positions: list[int]) -> bool:
            return self.total(positions, budget).is_zero()

        with blaming_evidence(grounding, given):
            raise minimal_conflict(len(self.evidence), conflict)

    def race(self, graph: FactorGraph, rival: Callable[[Context], T], context: Context) -> T | None:
        """Plan the contraction until it is cheap enough, and then return None.

        Between rounds the rival, which works on the clauses, gets turns. Its engines can use
        determinism, and split up the queries.
        """
        step_budget = _FIRST_ROUND_IF_MARKOV if self.network.is_markov else _FIRST_ROUND
        while (steps := graph.plan(step_budget)) > _WORTH_CONTRACTING * step_budget:
            if context.engine == "contraction":
                graph.plan()
                break
            if context.is_parallel and not self.network.is_markov:
                return rival(context)
            try:
                if (result := context.within(step_budget, rival)) is not None:
                    return result
            except LimitError:  # Slicing may fit in the memory that it ran out of.
                if context.budget.watch.is_out_of_time or steps > _IN_REACH:
                    raise
                break
            step_budget *= _GROWTH
        return None


def are_events(named: NamedNetwork, goals: list[Asked], given: list[Asked]) -> bool:
    """Whether these goals call nothing but the variables, and so may run on an outline."""
    terms = [goal.term for goal in goals], [goal.term for goal in given]
    return _question(named, *terms) is not None


def table_question(named: NamedNetwork, grounding: Grounding) -> TableQuestion | None:
    answers = [grounding.answer_value(at) for at in range(grounding.answers.size)]
    evidence = [grounding.evidence_value(at) for at in range(grounding.evidence.size)]
    return _question(named, answers, evidence)


def _question(
    named: NamedNetwork, answers: list[Value], evidence: list[Value]
) -> TableQuestion | None:
    implied = [ALL_FACTORS] if named.network.is_markov else []
    found: list[list[NetworkEvent]] = []
    for term in answers + ["true" if term in implied else term for term in evidence]:
        events = named.events(term)
        if events is None or (len(events) > 1 and len(found) < len(answers)):
            return None
        found.append(events)
    return TableQuestion(named.network, found[: len(answers)], found[len(answers) :])


def _with_ancestors(network: Network, variables: list[int]) -> list[int]:
    """The tables of a Bayesian network's other variables add up to 1."""
    found: set[int] = set()
    while variables:
        if (variable := variables.pop()) not in found:
            found.add(variable)
            variables += network.factors[variable].scope
    return sorted(found)
