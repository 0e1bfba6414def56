"""An accumulator for a recursion that adds to an output after its call.

`dist(X,Y,N) :- edge(X,Z), dist(Z,Y,M), N is M+1` has no tail call, and so cannot be turned. With
the sum so far as an input it has one. That pays where other outputs are passed on, as `Y` is here.
"""

from plp.grounding.clauses.plans import Mode
from plp.grounding.planner.modes import Modes, at_head, number_kind
from plp.grounding.planner.rules import Rule, fresh, key, with_argument
from plp.grounding.storage.kinds import FREE, INTEGER
from plp.syntax.shapes import operands, variable_names
from plp.terms import Term, Value, Var, compound, joined


def with_offset(rules: list[Rule], mode: Mode, modes: Modes) -> list[Rule]:
    """A rule that calls the accumulating predicate, or the same list if there can be none."""
    catalogue, outputs = modes.catalogue, [at for at, kind in enumerate(mode) if kind == FREE]
    recursive = [rule for rule in rules if key(rule.head) in catalogue.reach_of(rule.body)]
    for place in outputs if recursive and len(outputs) > 1 else []:
        own = key(recursive[0].head)
        additions = [_addition(rule, place, mode, modes) for rule in recursive]
        if None in additions or modes.summary(own, mode).kinds[place] & ~INTEGER:
            continue
        name = catalogue.name_for(("offset", own, mode), own[0], own[1] + 1)
        catalogue.definitions[name, own[1] + 1].rules = [
            _shifted(
                rule, name, place, additions[recursive.index(rule)] if rule in recursive else None
            )
            for rule in rules
        ]
        head = compound(own[0], tuple(fresh() for _ in mode))
        return [Rule(head, [compound(name, (*head.args, 0))], recursive[0].position)]
    return rules


def _addition(rule: Rule, place: int, mode: Mode, modes: Modes) -> "Value | None":
    """The integer that a rule adds to the output of its recursive call, as its last step."""
    if [*map(key, rule.body[-2:])] != [key(rule.head), ("is", 2)]:
        return None
    total, value = rule.body[-1].args
    inner, uses = rule.body[-2].args[place], variable_names([rule.head, *rule.body])
    is_private = all(isinstance(one, Var) and uses.count(one.name) == 2 for one in (total, inner))
    terms = operands(value, "+")
    if not is_private or total != rule.head.args[place] or inner not in terms or len(terms) < 2:
        return None
    bindings, added = (
        at_head(rule.head, mode),
        joined("+", [each for each in terms if each != inner]),
    )
    modes.run_all(rule.body[:-2], bindings, set())
    return added if number_kind(added, bindings) == (INTEGER, 0) else None


def _shifted(rule: Rule, name: str, place: int, added: "Value | None") -> Rule:
    """The rule with an offset as a last input, which its output has on top of its own value."""
    offset, total, following = fresh("Offset"), fresh("Total"), fresh("Offset")

    def shifted(goal: Term, own_offset: Var) -> Term:
        return compound(name, (*with_argument(goal, place, total).args, own_offset))

    if added is None:
        body = [*rule.body, Term("is", total, Term("+", offset, rule.head.args[place]))]
    else:
        step = Term("is", following, Term("+", offset, added))
        body = [*rule.body[:-2], step, shifted(rule.body[-2], following)]
    return Rule(shifted(rule.head, offset), body, rule.position)
