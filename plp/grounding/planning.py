"""Giving a question its planner, which is loaded only once the question has proved large."""

from functools import cache

from plp.grounding.clauses.plans import Fidelity, Planning
from plp.grounding.machine.policy import TablingPolicy
from plp.grounding.program import Program
from plp.grounding.runtime.choices import OutcomeTest
from plp.limits import Budget

__all__ = ["Fidelity", "OutcomeTest", "planning_policy"]

DEEPEST = 1 << 28  # No memory holds a deeper proof.


def planning_policy(
    program: Program,
    budget: Budget,
    fidelity: Fidelity,
    has_weight_function: bool,
    depth: int | None = None,
) -> TablingPolicy:
    """A policy that plans, unless the host forbids it; from the start, if the plan is shown."""
    fidelity = fidelity if depth is None else Fidelity.RULES  # A depth counts the user's rules.

    @cache  # Subqueries share it.
    def new_planner() -> Planning:
        from plp.grounding.planner.planner import QueryPlanner

        return QueryPlanner(program.database, budget, fidelity, has_weight_function)

    policy = TablingPolicy()
    policy.depth = depth and min(depth, DEEPEST)
    may_plan = program.settings.plan and not program.has_depth_bound()  # That counts every rule.
    policy.new_planner = new_planner if may_plan else None
    if budget.watch.plan is not None:
        policy.start_planning()
    return policy
