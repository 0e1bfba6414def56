"""The rewrites in their order, for one predicate in one mode."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeAlias

from plp.grounding.clauses.plans import Fidelity, Mode
from plp.grounding.planner.bags import LazyLists, with_saturated_totals
from plp.grounding.planner.closures import as_closure
from plp.grounding.planner.costs import Costs, Prefix
from plp.grounding.planner.fusion import Fusion, Unfusable
from plp.grounding.planner.joins import obstacle, ordered
from plp.grounding.planner.modes import HAZARDS, Bindings, number_kind
from plp.grounding.planner.normal import without_quantifiers
from plp.grounding.planner.projection import projected, with_running_totals
from plp.grounding.planner.ranges import with_shared_ranges
from plp.grounding.planner.record import Record
from plp.grounding.planner.rules import (
    EITHER,
    IF,
    NOT,
    Goals,
    Rule,
    body_of,
    control,
    is_test,
    key,
    leaves,
    names,
    parts,
    variables,
)
from plp.grounding.planner.simplify import simplified, with_views_unfolded
from plp.grounding.planner.thresholds import with_saturated_counters
from plp.grounding.planner.visited import gathers_a_list, without_visited
from plp.grounding.storage.kinds import FRACTION, INTEGER, REAL
from plp.syntax.shapes import Indicator
from plp.terms import Term, Var, compound, indicator

Rewrite: TypeAlias = Callable[[Goals, Prefix, set[str]], Goals]


class Tools(NamedTuple):
    """What the drafts of one question share."""

    costs: Costs
    fusion: Fusion
    record: Record
    fidelity: Fidelity


class Draft:
    """A predicate's `rules` for one mode, and the `gains`: the rewrites that have changed them.

    They have been through all the rewrites that leave a tail call in sight. With `recurs_last`, a
    closure takes the form that has one.
    """

    def __init__(self, tools: Tools, own: Indicator, mode: Mode, recurs_last: bool = False) -> None:
        self.gains: list[str] = []
        self._tools, self._own = tools, own
        self._unchanged: set[object] = set()
        self._modes, self._catalogue = modes, catalogue = tools.costs.modes, tools.costs.catalogue
        # Whether the atoms of the user's predicates may go, or get other rules.
        self._is_free = tools.fidelity < Fidelity.RULES
        rules = written = catalogue.rules(own) or []
        if self._is_free:
            rules = as_closure(written, mode, modes, tools.fidelity, recurs_last)
            self._note("a linear closure", rules is not written)
        rules = simple = [*filter(None, (simplified(rule, mode, modes) for rule in rules))]
        if tools.fidelity == Fidelity.PROBABILITIES and rules:
            rules = without_visited(simple, mode, modes)
            self._note("walks in place of simple paths", rules is not simple)
        for rule in rules:
            if gathers_a_list(rule, mode, catalogue):
                tools.record.growing_list(rule)
        self.rules = [self._through(self._arranged, rule, mode) for rule in rules]

    def finished(self, rule: Rule, mode: Mode) -> Rule:
        """The rule after the last rewrites, which hide goals in predicates of their own."""
        return self._through(self._finished, rule, mode)

    def _through(self, rewrite: Rewrite, rule: Rule, mode: Mode) -> Rule:
        if (case := (rewrite, mode, self._catalogue.shape(rule))) in self._unchanged:
            return rule
        self._position = rule.position
        body = rewrite(rule.body, self._tools.costs.start(rule.head, mode), names(rule.head))
        if body is rule.body:
            self._unchanged.add(case)
        return rule._replace(body=body)

    def _arranged(self, goals: Goals, walk: Prefix, live: set[str]) -> Goals:
        catalogue, tools, own = self._catalogue, self._tools, self._own
        if self._is_free:
            before, goals = goals, with_views_unfolded(goals, walk.bindings, live, self._modes)
            self._note("unfolded views", goals is not before)
            with_closures = [goal for goal in leaves(goals) if key(goal) in catalogue.specialised]
            self._note("tables for closures", catalogue.is_uncertain(with_closures))
        lists = LazyLists(tools.fusion, tools.fidelity >= Fidelity.CHOICES, own[0])
        rewrites: list[tuple[str, Rewrite]] = [
            ("planned aggregates", self._gatherings),
            ("saturated counts", partial(with_saturated_totals, stem=own[0])),
            ("lazy lists", lists.rewritten),
            ("fused lists", self._fused),
            ("ordered joins", ordered),
            ("saturated counts", self._saturated),
            ("shared ranges", partial(with_shared_ranges, own=own, may_unfold=self._is_free)),
        ]
        for name, rewrite in rewrites:
            before, goals = goals, rewrite(goals, walk, live)
            self._note(name, goals is not before)
        for goal in lists.unfused:
            tools.record.whole_list(goal, self._position)
        if blocking := obstacle(goals, walk, live):
            tools.record.fixed_order(blocking, self._position)
        return _within(self._arranged, goals, walk, live)

    def _finished(self, goals: Goals, walk: Prefix, live: set[str]) -> Goals:
        totalled = with_running_totals(goals, walk, live)
        smaller = projected(totalled, walk, live, self._own[0])
        self._note("early projection", smaller is not totalled)
        goals = goals if smaller is totalled else smaller
        return _within(self._finished, goals, walk, live)

    def _fused(self, goals: Goals, walk: Prefix, live: set[str]) -> Goals:
        fusion, definitions = self._tools.fusion, self._catalogue.definitions
        for items, producer in fusion.producers(goals, walk.bindings, live):
            try:
                if self._is_free or key(producer) in definitions:
                    return self._fused(fusion.fused(goals, items, walk.bindings, live), walk, live)
            except Unfusable:
                self._tools.record.whole_list(producer, self._position)
        return goals

    def _saturated(self, goals: Goals, walk: Prefix, live: set[str]) -> Goals:
        return with_saturated_counters(goals, walk, live) if self._is_free else goals

    def _gatherings(self, goals: Goals, walk: Prefix, live: set[str]) -> Goals:
        """Plan the goal of each gathering that sees only its answers, or only counts its proofs."""
        catalogue, result = self._catalogue, goals
        for at, goal in enumerate(goals):
            inside = planned = catalogue.gathered(goal) or []
            if len(inside) < 2:
                continue
            before, spec, kept = walk.over(goals, live)[at], goal.args[0], names(goal.args[0])
            if not before.bindings.are_plain(names(inside)):
                continue
            if goal.name == "setof":
                kept |= names(inside) - without_quantifiers(goal.args[1])[0]
            after = before.over(inside, kept)[-1]
            if _sees_only_answers(goal, after.bindings, self._tools.fidelity):
                if after.ground(kept) == kept:
                    args = variables(inside, kept | before.ground(names(inside)))
                    call = catalogue.define(self._own[0], args, inside)
                    planned = [call] if self._gains(call, before) else inside
            elif _only_counts(goal, before.bindings, goals[at + 1 :], live):
                if all(is_test(each) or catalogue.is_table(key(each)) for each in inside):
                    planned = ordered(inside, before, names(inside))
            if planned is not inside:
                goal = compound(goal.name, (spec, body_of(planned), goal.args[2]), goal.offset)
                result = [*result[:at], goal, *result[at + 1 :]]
        return result

    def _gains(self, call: Term, before: Prefix) -> bool:
        mode = before.bindings.mode(call)
        draft = Draft(self._tools, key(call), mode)
        for rule in draft.rules:
            draft.finished(rule, mode)
        return bool(draft.gains)

    def _note(self, name: str, has_gained: bool) -> None:
        if has_gained and name not in self.gains:
            self.gains.append(name)


def _within(rewrite: Rewrite, goals: Goals, walk: Prefix, live: set[str]) -> Goals:
    """Apply a rewrite inside each control construct, wherever no order of solutions shows."""
    if not any(map(parts, goals)):
        return goals
    result = []
    for goal, before in zip(goals, walk.over(goals, live), strict=False):
        inside, seen = parts(goal), before.bindings.shared
        if key(goal) == EITHER:
            inside = [rewrite(part, before, seen) for part in inside]
        elif inside:
            condition, *rest = inside
            after = before.over(condition, seen | names(rest))
            loose = names(condition) - before.ground(names(condition))
            only_tests = key(goal) == NOT or not loose & (seen | names(rest[0]))
            # A plan's tables run to their end, where a first solution might have done.
            if only_tests and not any(each.hazards & HAZARDS for each in after[1:]):
                inside[0] = rewrite(condition, before, set())
            if key(goal) == IF:
                inside[1:] = rewrite(rest[0], after[-1], seen), rewrite(rest[1], before, seen)
        result.append(control(key(goal), *inside) if inside else goal)
    return result


def _sees_only_answers(goal: Term, found: Bindings, fidelity: Fidelity) -> bool:
    spec = goal.args[0]
    if goal.name != "aggregate_all" or not isinstance(spec, Term):
        return goal.name == "setof"
    # The order decides which choices a maximum depends on, and between 1 and 1.0.
    if key(spec) in (("max", 1), ("min", 1)) and fidelity == Fidelity.PROBABILITIES:
        value = spec.args[0]
        are_floats = isinstance(value, Var) and not found.kind(value) & ~(FRACTION | REAL)
        return are_floats or number_kind(value, found)[0] == INTEGER
    return key(spec) == ("set", 1)


def _only_counts(goal: Term, bindings: Bindings, later: Goals, live: set[str]) -> bool:
    if goal.name == "aggregate_all":
        return indicator(goal.args[0])[0] == "count"
    items = goal.args[2]
    readers = [(key(each), each.args[0]) for each in later if names(items) & names(each)]
    is_local = bindings.is_free(items) and str(items) not in live
    return goal.name == "findall" and is_local and readers == [(("length", 2), items)]
