"""The most probable explanation of a goal, or of the evidence."""

from plp.arrays import ints_of
from plp.goals import Given, Goal, conditions, contradiction, grounded
from plp.grounding.program import Program
from plp.inference.conflict import Impossible
from plp.inference.mpe import most_probable_world
from plp.options import Options, budget_of, engine_of
from plp.results.explanation import Explanation, chosen_heads
from plp.results.keys import TermMap
from plp.results.names import OutcomeNames


def likeliest_world(
    program: Program, goal: Goal | None, given: Given, options: Options
) -> Explanation:
    budget, operators = budget_of(options), program.operators
    goals, observed = [] if goal is None else [goal], conditions(given, operators)
    grounding = grounded(program, goals, observed, bool(goals), budget)
    lineage, answers = grounding.lineage, grounding.answers
    required = ints_of(grounding.evidence.to_list() + (answers.to_list() if goals else []))
    engine, memo = engine_of(options), options.get("memo")
    try:
        world = most_probable_world(lineage, answers, required, budget, engine, memo)
    except Impossible as conflict:
        raise contradiction(conflict, grounding, observed) from None
    count = 0 if goals else answers.size
    return Explanation(
        world.probability,
        TermMap(count, grounding.answer_value, lambda at: world.holds(answers[at]), operators),
        lambda: chosen_heads(world.outcomes.to_list(), OutcomeNames(lineage), operators),
    )
