"""Many calls that differ in one argument become lookups in the table of a more general call.

That makes a hash join of a nested loop, and one search from a source of a search for each target.
"""

from plp.grounding.clauses.plans import Mode
from plp.grounding.planner.catalogue import Catalogue
from plp.grounding.planner.costs import Costs, Prefix
from plp.grounding.planner.modes import HAZARDS, is_ground
from plp.grounding.planner.rules import Rule, fresh, key, leaves, names, rewritten
from plp.syntax.shapes import Indicator
from plp.terms import Term, compound

_GAIN = 0.25
_DEEPEST = 3


def by_lookup(
    indicator: Indicator, mode: Mode, varieties: list[int], count: int, costs: Costs
) -> Rule | None:
    """A rule that leaves one input unbound, if that costs far less for so many calls.

    `varieties` has the number of values that each argument has had in them.
    """
    head = compound(indicator[0], tuple(fresh("X") for _ in mode))
    sizes = {str(arg): float(size) for arg, size in zip(head.args, varieties, strict=True)}
    walk = costs.start(head, mode)._replace(sizes=sizes, rows=float(count))
    if walk.after(head).hazards & HAZARDS:
        return None
    best, least = None, _GAIN * _cost(head, walk)
    for at in _own_places(indicator, costs.catalogue):
        given, found = head.args[at], fresh("Found")
        general = rewritten(head, {str(given): found})
        if is_ground(mode[at]) and _cost(general, walk) < least:
            after = walk.after(general)
            if not after.hazards & HAZARDS and after.bindings.are_ground(names(general)):
                best, least = Rule(head, [general, Term("==", found, given)]), _cost(general, walk)
    return best


def _cost(goal: Term, walk: Prefix) -> float:
    estimate = walk.costs.estimate(goal, walk.bindings.mode(goal))
    return walk.distinct(walk.ground(names(goal))) * (estimate.cost + estimate.rows)


def _own_places(indicator: Indicator, catalogue: Catalogue, depth: int = _DEEPEST) -> set[int]:
    """The arguments whose values each need tables of their own. Recursion shares the others."""
    places = set(range(indicator[1]))
    for head, body, _ in catalogue.rules(indicator) or []:
        calls = [goal for goal in leaves(body) if indicator in catalogue.reach_of([goal])]
        if len(calls) == 1:
            pairs = enumerate(zip(calls[0].args, head.args, strict=False))
            places &= {at for at, (passed, given) in pairs if passed == given}
        elif any(key(goal) != indicator for goal in calls):
            return set()
        for goal in leaves(body) if depth and not calls else []:
            own = _own_places(key(goal), catalogue, depth - 1)
            shared = names([arg for at, arg in enumerate(goal.args) if at not in own])
            places -= {at for at, arg in enumerate(head.args) if names(arg) & shared}
    return places
