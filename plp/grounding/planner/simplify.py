"""Partial evaluation: solving the equations and tests that the mode decides, and unfolding."""

from plp.grounding.clauses.plans import Mode
from plp.grounding.planner.catalogue import Catalogue
from plp.grounding.planner.modes import INVENTS, THROWS, Bindings, Modes, at_head, is_ground
from plp.grounding.planner.rules import (
    EITHER,
    FAIL,
    IF,
    NOT,
    Goals,
    Rule,
    any_of,
    control,
    equations,
    is_test,
    key,
    leaves,
    names,
    parts,
    renamed_apart,
    rewritten,
    top_of,
    variables,
)
from plp.grounding.storage.kinds import FREE
from plp.terms import Term, Value, Var, flatten

_END = "$end"


def simplified(rule: Rule, mode: Mode, modes: Modes) -> Rule | None:
    """The rule for calls in this mode, or None if it cannot succeed."""
    found = _solved(rule.body, list(rule.head.args), at_head(rule.head, mode), set(), modes)
    return None if found is None else Rule(Term(rule.head.name, *found[1]), found[0], rule.position)


def simplified_goals(goals: Goals, bindings: Bindings, live: set[str], modes: Modes) -> Goals:
    found = _solved(goals, [], bindings, live, modes)
    return [FAIL] if found is None else found[0]


def _solved(
    goals: Goals, results: list[Value], bindings: Bindings, live: set[str], modes: Modes
) -> tuple[Goals, list[Value]] | None:
    """Simplify the goals. A free variable that is not `live` is replaced, in the results too."""
    done, may_throw = list[Term](), False
    pending, bindings = [Term(_END, *results), *reversed(goals)], bindings.copy()
    while len(pending) > 1:
        goal = pending.pop()
        if key(goal) == ("=", 2) and (binding := _binding(goal, bindings, live)):
            pending = [rewritten(each, binding) for each in pending]
            continue
        seen = live | names(pending, done) if parts(goal) else live
        replacement = _decided(goal, bindings, seen, modes)
        if replacement is None:
            # The goals before a failure must still meet their errors.
            return ([*done, FAIL], list(pending[0].args)) if may_throw else None
        if len(replacement) == 1 and key(replacement[0]) == key(goal) != ("=", 2):
            goal = replacement[0]
        elif len(replacement) != 1 or replacement[0] is not goal:
            pending += reversed(replacement)
            continue
        may_throw = bool(modes.run(goal, bindings) & THROWS) or may_throw
        done.append(goal)
    return done, list(pending[0].args)


def _binding(equation: Term, bindings: Bindings, live: set[str]) -> dict[str, Value]:
    for one, other in (equation.args[::-1], equation.args):
        if bindings.is_free(one) and str(one) not in live | names(other):
            return {str(one): other}
    return {}


def _decided(goal: Term, bindings: Bindings, live: set[str], modes: Modes) -> Goals | None:
    """The goals that this one comes to, or None if it fails."""
    indicator, args = key(goal), goal.args
    if parts(goal):
        return _control(goal, bindings, live, modes)
    if indicator in (("fail", 0), ("false", 0)):
        return None
    if indicator == ("=", 2) and not any(isinstance(arg, Var) for arg in args):
        (one, ones), (other, others) = map(top_of, args)
        return equations(ones, others) if one == other else None
    holds = _truth(goal, bindings)
    return [goal] if holds is None else [] if holds else None


def _truth(test: Term, bindings: Bindings) -> bool | None:
    if key(test) in (("var", 1), ("nonvar", 1)):
        kind = bindings.kind(test.args[0])
        is_known = kind == FREE or is_ground(kind) or not isinstance(test.args[0], Var)
        return (kind == FREE) == (test.name == "var") if is_known else None
    if len(test.args) != 2 or test.name not in ("=", "\\=", "==", "\\=="):
        return None
    wants_equal, (left, right) = test.name in ("=", "=="), test.args
    if flatten(left) == flatten(right):
        return wants_equal
    if "==" in test.name and (bindings.is_free(left) or bindings.is_free(right)):
        return not wants_equal
    if not isinstance(left, Var) and not isinstance(right, Var):
        if top_of(left)[0] != top_of(right)[0]:
            return not wants_equal
    if test.name == "\\=" and _is_instance_test(left, right, bindings):
        return False
    return None


def _is_instance_test(left: Value, right: Value, bindings: Bindings) -> bool:
    """Whether two terms are sure to unify, as `[X|T]` and `[_|_]` are."""
    if isinstance(left, Var) or isinstance(right, Var) or top_of(left)[0] != top_of(right)[0]:
        return False
    loose = top_of(right)[1]
    is_apart = len(names(list(loose)) - names(left)) == len(loose)
    return is_apart and all(map(bindings.is_free, loose))


def _control(goal: Term, bindings: Bindings, live: set[str], modes: Modes) -> Goals | None:
    inside = parts(goal)
    if key(goal) == EITHER:
        ways = [_solved(part, [], bindings, live, modes) for part in inside]
        bodies = [way[0] for way in ways if way is not None]
        return any_of(bodies) if bodies else None
    # What a condition binds by equations is bound after it instead, so that it is only a test.
    own = [each for each in variables(inside[0]) if bindings.is_free(each)]
    found = _solved(inside[0], own, bindings, set(), modes)
    if key(goal) == NOT:
        return [] if found is None else [control(NOT, found[0])] if found[0] else None
    if found is None:
        return inside[2]
    condition, values = found
    moved = [(one, value) for one, value in zip(own, values, strict=True) if one != value]
    then = [Term("=", one, value) for one, value in moved] + inside[1]
    if not condition:
        return then
    after = bindings.copy()
    modes.run_all(condition, after, set())
    then = simplified_goals(then, after, live, modes)
    return [control(IF, condition, then, simplified_goals(inside[2], bindings, live, modes))]


def unfolded(goal: Term, catalogue: Catalogue) -> list[Goals]:
    """The body of each of the goal's rules, after the equations for its head."""
    rules = map(renamed_apart, catalogue.rules(key(goal)) or [])
    return [equations(goal.args, rule.head.args) + rule.body for rule in rules]


# Views


def with_views_unfolded(goals: Goals, bindings: Bindings, live: set[str], modes: Modes) -> Goals:
    """Unfold the predicates without recursion whose insides other rewrites need to see."""
    catalogue, before = modes.catalogue, bindings.entering(goals, live)
    for at, goal in enumerate(goals):
        outputs = {place for place, arg in enumerate(goal.args) if before.is_free(arg)}
        local = {place for place in outputs if str(goal.args[place]) not in live}
        unread = {place for place in local if str(goal.args[place]) not in before.shared}
        if local and is_view(goal, catalogue):
            # What a recursion computes is seldom a join, and is often asked for by itself too.
            computes = modes.summary(key(goal), before.mode(goal)).hazards & INVENTS and any(
                map(catalogue.is_recursive, catalogue.reach(key(goal)))
            )
            is_projected = not computes and _hides_a_projection(key(goal), unread, catalogue)
            if is_projected or _hides_parts(key(goal), outputs, catalogue):
                whole = [*goals[:at], *any_of(unfolded(goal, catalogue)), *goals[at + 1 :]]
                whole = simplified_goals(whole, bindings, live, modes)
                return with_views_unfolded(whole, bindings, live, modes)
        modes.run(goal, before)
    return goals


def is_view(goal: Term, catalogue: Catalogue) -> bool:
    rules, own = catalogue.rules(key(goal)), catalogue.definitions.get(key(goal))
    if not rules or (own and (own.tabled or own.final)) or catalogue.is_recursive(key(goal)):
        return False
    return all(each.name != "$choose" for rule in rules for each in rule.body)


def _calls(rule: Rule) -> Goals:
    return [goal for goal in rule.body if not is_test(goal) and key(goal) != NOT]


def _hides_a_projection(view: tuple[str, int], unread: set[int], catalogue: Catalogue) -> bool:
    """Whether some argument that nobody reads could be dropped before the view's join ends."""
    for rule in catalogue.rules(view) or []:
        args, calls = rule.head.args, _calls(rule)
        dead = names([args[at] for at in unread])
        dead -= names([arg for at, arg in enumerate(args) if at not in unread])
        for name in dead:
            if 0 < sum(name in names(call) for call in calls) < len(calls):
                return True
        if len(calls) == 1 and is_view(calls[0], catalogue):
            passed = {at for at, arg in enumerate(calls[0].args) if str(arg) in dead}
            if passed and _hides_a_projection(key(calls[0]), passed, catalogue):
                return True
    return False


def _hides_parts(view: tuple[str, int], outputs: set[int], catalogue: Catalogue) -> bool:
    """Whether its one rule gathers uncertain solutions, or has outputs that no one goal joins."""
    rule, *others = catalogue.rules(view) or []
    calls = _calls(rule)
    if others or not catalogue.is_uncertain(rule.body):
        return False
    given = names([rule.head.args[at] for at in outputs])
    for goal in leaves(calls):
        if catalogue.is_uncertain(catalogue.gathered(goal) or []):
            return True
        if len(calls) == 1 and is_view(goal, catalogue):
            passed = {at for at, arg in enumerate(goal.args) if str(arg) in given}
            return bool(passed) and _hides_parts(key(goal), passed, catalogue)
    is_product = len(calls) > 1 and not any(given <= names(call) for call in calls)
    return is_product and names(calls) <= names(rule.head)
