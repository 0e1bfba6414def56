"""Interventions and counterfactuals.

The evidence is grounded in the program as it is, and the goals in the program with the atoms set.
The two lineages then share their choices, which is all that the evidence can tell about.
"""

from collections.abc import Sequence

from plp.arrays import Ints
from plp.errors import ProgramError
from plp.grounding.intervention import Setting, explaining_partial_settings, twin_programs
from plp.grounding.planning import Fidelity
from plp.grounding.program import Program
from plp.grounding.question import Grounding
from plp.inference.goals import grounded
from plp.limits import Budget
from plp.lineage.graph import Lineage
from plp.syntax.goals import Asked, Goal
from plp.syntax.shapes import as_goal, operands
from plp.syntax.statements import negated_head
from plp.syntax.writer import shown
from plp.tasks.intervention.other_values import completed
from plp.tasks.intervention.twin import Twin
from plp.terms import is_ground


def both_worlds(
    program: Program,
    goals: Sequence[Goal],
    observed: list[Asked],
    actions: list[Asked],
    merge: bool,
    budget: Budget,
) -> tuple[Grounding, Grounding, tuple[Lineage, Ints, Ints]]:
    """Ground the evidence in the actual world, and the goals in the one that the actions make.

    Return the two groundings, and one lineage with the literals of the answers and the evidence.
    """
    with explaining_partial_settings():
        unchanged, changed = twin_programs(program, completed(program, _settings(actions), budget))
        actual = grounded(
            unchanged, ["true"], observed, False, budget, None, Fidelity.PROBABILITIES
        )
        imagined = grounded(changed, goals, None, merge, budget, None, Fidelity.PROBABILITIES)
    if not actual.evidence.size:
        return actual, imagined, (imagined.lineage, imagined.answers, actual.evidence)
    twin = Twin(imagined.lineage.symbols, budget)
    evidence = twin.add(actual.lineage, actual.evidence)
    answers = twin.add(imagined.lineage, imagined.answers)
    return actual, imagined, (twin.lineage, answers, evidence)


def _settings(actions: list[Asked]) -> list[Setting]:
    settings: dict[str, Setting] = {}
    for action in actions:
        span = action.span()
        for literal in operands(action.term, ","):
            denied = negated_head(literal)
            atom, holds = as_goal(literal if denied is None else denied), denied is None
            if atom is None:
                raise ProgramError(f"{shown(literal)} is not an atom that could be set", span)
            if holds and not is_ground(atom):
                hint = "name each instance; only a negated atom may have variables"
                raise ProgramError(f"{shown(atom)} cannot be set: it is not ground", span, hint)
            if settings.setdefault(str(atom), Setting(atom, holds, span)).holds != holds:
                raise ProgramError(f"{shown(atom)} is set both true and false", span)
    return list(settings.values())
