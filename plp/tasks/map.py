"""The most probable joint state of the query atoms."""

from collections.abc import Sequence

from plp.goals import Given, Goal, conditions, contradiction, grounded
from plp.grounding.program import Program
from plp.inference.conflict import Impossible
from plp.inference.map import most_probable_state
from plp.options import Options, budget_of, engine_of
from plp.results.explanation import State
from plp.results.keys import TermMap


def likeliest_state(
    program: Program, goals: Sequence[Goal], given: Given, options: Options
) -> State:
    budget, observed = budget_of(options), conditions(given, program.operators)
    grounding = grounded(program, goals, observed, False, budget)
    lineage, answers, evidence = grounding.lineage, grounding.answers, grounding.evidence
    try:
        true, probability = most_probable_state(
            lineage, answers, evidence, budget, engine_of(options)
        )
    except Impossible as conflict:
        raise contradiction(conflict, grounding, observed) from None
    atoms = TermMap(answers.size, grounding.answer_value, true.__contains__, program.operators)
    return State(probability, atoms)
