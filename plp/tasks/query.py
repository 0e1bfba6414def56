"""The probability of each answer: ground, compile, evaluate."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from plp.goals import Given, Goal, conditions, contradiction, grounded
from plp.grounding.program import Program
from plp.inference.conflict import Impossible
from plp.inference.marginals import marginals
from plp.options import Options, budget_of, engine_of
from plp.results.answers import Answers

if TYPE_CHECKING:
    from plp.workers import Cluster


def answers_to(
    program: Program,
    goals: Sequence[Goal],
    given: Given,
    merge: bool,
    do: Given,
    jobs: int,
    cluster: "Cluster",
    options: Options,
) -> Answers:
    budget, observed = budget_of(options), conditions(given, program.operators)
    if actions := conditions(do, program.operators):
        from plp.tasks.do import both_worlds

        actual, grounding, question = both_worlds(program, goals, observed, actions, merge, budget)
    else:
        actual = grounding = grounded(program, goals, observed, merge, budget)
        question = (grounding.lineage, grounding.answers, grounding.evidence)
    engine, memo = engine_of(options), options.get("memo")
    try:
        if jobs == 1 and cluster is None:
            found = marginals(*question, budget, engine, memo)
        else:
            from plp.inference.parallel import shared_marginals

            found = shared_marginals(*question, budget, engine, memo, jobs, cluster)
    except Impossible as conflict:
        raise contradiction(conflict, actual, observed) from None
    size = grounding.answers.size
    return Answers(size, grounding, found.probability, found.evidence, program.operators, merge)
