"""`Model.query`: ground the goals, compile and evaluate their lineage, and name the answers."""

from collections.abc import Sequence
from functools import partial

from plp.arrays import Ints
from plp.circuit.scaled import Scaled
from plp.grounding.networks import markov_directive, refuse_markov_network
from plp.grounding.planning import Fidelity
from plp.grounding.program import Program
from plp.grounding.question import Grounding
from plp.inference.context import Context
from plp.inference.goals import blaming_evidence, grounded
from plp.inference.marginals import Marginals, marginals
from plp.lineage.graph import Lineage
from plp.syntax.goals import Asked, Given, Goal, conditions
from plp.tasks.query.result import Answers

_STEPS_AS_WRITTEN = 1 << 18


def query(
    program: Program, goals: Sequence[Goal], given: Given, merge: bool, do: Given, context: Context
) -> Answers:
    """The probability of each answer of the goals, given the evidence.

    With `merge`, each goal has one answer, which holds if the goal has some answer.
    """
    budget, observed = context.budget, conditions(given, program.operators)
    if not (actions := conditions(do, program.operators)):
        return _answers(program, goals, observed, merge, context)
    from plp.tasks.intervention.task import both_worlds

    refuse_markov_network(program, "an intervention")
    actual, grounding, question = both_worlds(program, goals, observed, actions, merge, budget)
    with blaming_evidence(actual, observed):
        found = _marginals(*question, context)
    size = grounding.answers.size
    return Answers(size, grounding, found.probability, found.evidence, program.operators, merge)


def _answers(
    program: Program, goals: Sequence[Goal], observed: list[Asked], merge: bool, context: Context
) -> Answers:
    """Planning takes milliseconds, so a question that grounds at once is first tried as written."""
    question = program, goals, observed, merge, context.budget, None, Fidelity.PROBABILITIES
    grounding = grounded(*question, may_defer=not context.is_parallel)
    if grounding.has_deferred_planning:
        attempt = partial(answers_from_lineage, program, grounding, observed, merge)
        if (answers := context.within(_STEPS_AS_WRITTEN, attempt)) is not None:
            return answers
        grounding = grounded(*question)
    return answers_from_lineage(program, grounding, observed, merge, context)


def answers_from_lineage(
    program: Program, grounding: Grounding, observed: list[Asked], merge: bool, context: Context
) -> Answers:
    with blaming_evidence(grounding, observed):
        found = _marginals(grounding.lineage, grounding.answers, grounding.evidence, context)
    size = grounding.answers.size
    answers = Answers(size, grounding, found.probability, found.evidence, program.operators, merge)
    if markov := markov_directive(program):
        from plp.inference.markov import probability_of_factors, scale_of

        def whole(context: Context) -> Scaled:
            return probability_of_factors(program, markov, context).times(scale_of(markov))

        is_observed = grounding.evidence.size > 1
        partition = found.evidence.times(scale_of(markov))
        answers.weigh(partition, context.later(whole) if is_observed else None)
    return answers


def _marginals(lineage: Lineage, queries: Ints, evidence: Ints, context: Context) -> Marginals:
    if context.is_parallel:
        from plp.tasks.query.parallel import parallel_marginals

        return parallel_marginals(lineage, queries, evidence, context)
    return marginals(lineage, queries, evidence, context)
