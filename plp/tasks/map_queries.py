"""`Model.map` for a program that marks clauses with cplint's `map_query` or `abducible`.

It maximises over the choices of those clauses, and not over atoms (Bellodi et al., 2020). An
abducible is such a choice whose outcomes both weigh 1.
"""

from collections.abc import Sequence

from plp.arrays import ints_of
from plp.errors import PlpError
from plp.grounding.program import Program
from plp.inference.choices import joint_probability, outcomes_of, relevant_choices
from plp.inference.context import Context
from plp.inference.goals import blaming_evidence, grounded
from plp.lineage.literals import outcome_literal
from plp.results.explanation import State, chosen_heads
from plp.results.names import OutcomeNames
from plp.syntax.goals import Given, Goal, asked
from plp.tasks.map import marginal_map
from plp.terms import Value

# They stand in for 1 and 1, and are just far enough apart that a tie assumes the fewest.
_ABDUCIBLE_WEIGHTS = (0.5 - 1e-12, 0.5 + 1e-12)


def likeliest_choices(
    program: Program, goals: Sequence[Goal], given: Given, context: Context
) -> State:
    """The outcomes that are likeliest together with the goals and the evidence."""
    observed = [asked(goal, program.operators) for goal in goals] + program.conditions(given)
    observed += program.constraints()
    grounding = grounded(program, ["true"], observed, False, context.budget, _stand_ins)
    if grounding.evidence.size == len(program.constraints()):
        hint = "name it with -g, as in plp map FILE -g GOAL"
        raise PlpError("the marked clauses are chosen for a goal, and there is none", hint=hint)
    lineage, evidence, choices = grounding.lineage, grounding.evidence, grounding.lineage.choices
    positions, names = set(program.database.map_queries), OutcomeNames(lineage)
    relevant = relevant_choices(lineage, evidence.to_list())
    marked = [choice for choice in relevant if choices.clause[choice] in positions]
    heads = [head for choice in marked for head in names.heads(choice)]
    with blaming_evidence(grounding, observed):
        literals = ints_of([outcome_literal(head) for head in heads])
        true, probability = marginal_map(lineage, literals, evidence, context)
    picked = {choice: outcomes_of(choices, choice)[-1] for choice in marked}
    picked |= {choices.choice_of[heads[at]]: heads[at] for at in true}
    assumed = [it for choice, it in picked.items() if _stand_ins(lineage.symbols.labels(choice))]
    probability = probability.over(joint_probability(choices.weight[it] for it in assumed))
    return State(probability, chosen_heads(picked.values(), names, program.operators))


def _stand_ins(labels: list[Value]) -> list[float] | None:
    return [*_ABDUCIBLE_WEIGHTS] if labels == ["abducible"] else None
