"""`Model.query`: ground the goals, compile and evaluate their lineage, and name the answers."""

from collections.abc import Sequence

from plp.grounding.planning import Fidelity
from plp.grounding.program import Program
from plp.inference.context import Context
from plp.inference.goals import blaming_evidence, grounded
from plp.inference.marginals import marginals
from plp.syntax.goals import Given, Goal, conditions
from plp.tasks.query.result import Answers


def query(
    program: Program, goals: Sequence[Goal], given: Given, merge: bool, do: Given, context: Context
) -> Answers:
    """The probability of each answer of the goals, given the evidence.

    With `merge`, each goal has one answer, which holds if the goal has some answer.
    """
    budget, observed = context.budget, conditions(given, program.operators)
    if actions := conditions(do, program.operators):
        from plp.tasks.intervention.task import both_worlds

        actual, grounding, question = both_worlds(program, goals, observed, actions, merge, budget)
    else:
        actual = grounding = grounded(
            program, goals, observed, merge, budget, None, Fidelity.PROBABILITIES
        )
        question = (grounding.lineage, grounding.answers, grounding.evidence)
    with blaming_evidence(actual, observed):
        if context.is_parallel:
            from plp.tasks.query.parallel import parallel_marginals

            found = parallel_marginals(*question, context)
        else:
            found = marginals(*question, context)
    size = grounding.answers.size
    return Answers(size, grounding, found.probability, found.evidence, program.operators, merge)
