"""Uncertain lists that `findall` and its kin gather.

A list that is only counted or added up is left to `runtime/summaries.py`, which is told how far the
total matters. Any other is kept as a bag. Walking that bag, with each item in or out, is then a
producer like any other, and is fused with the list's consumers.
"""

from collections.abc import Iterator
from typing import NamedTuple

from plp.grounding.clauses.expansions import EMPTINESS, Expander, list_readers, occurrences
from plp.grounding.planner.costs import Prefix
from plp.grounding.planner.fusion import Fusion, Unfusable
from plp.grounding.planner.modes import ENDLESS, THROWS, Bindings
from plp.grounding.planner.rules import (
    IF,
    Goals,
    control,
    fresh,
    goals_of,
    key,
    list_parts,
    names,
    parts,
    rewritten,
    variables,
)
from plp.grounding.planner.thresholds import window
from plp.grounding.runtime.summaries import MEASURES
from plp.grounding.storage.kinds import LIST
from plp.terms import Term, Value, Var, compound

_TOTALS = (["length"], ["sum_list"], ["sumlist"])
_SORTS = {("sort", 2): "$sorted", ("msort", 2): "$msorted"}


class _Gathering(NamedTuple):
    """Goals that give a list of `items`, and the `steps` that fill its bag in their place.

    A count or a sum of `aggregate_all` has a list of its own, and a `fold` that reads it.
    """

    meaning: Goals
    steps: Goals
    is_filled: bool
    items: Value
    fold: Goals
    earlier: Goals
    later: Goals
    before: Prefix
    live: set[str]

    def measures(self) -> list[Value]:
        """The library's measures that read the list, if nothing else does."""
        goals: list[Value] = [Term("findall", self.items), *self.fold, *self.later]
        if not isinstance(self.items, Var) or not self.is_local():
            return []
        readers = list_readers(goals, 0, occurrences(goals))
        is_given = self.before.costs.catalogue.is_given
        are_measures = (
            isinstance(name, str) and name in MEASURES and is_given((name, 2)) for name in readers
        )
        return readers if all(are_measures) else []

    def is_local(self) -> bool:
        return self.before.bindings.is_free(self.items) and str(self.items) not in self.live

    def is_summarised(self) -> bool:
        """Whether the list costs no more than its measures, as the goals are written."""
        is_seen = bool(self.fold) or self.meaning[0].name != "aggregate_all"
        return is_seen and len(self.meaning) == 1 and bool(self.measures())


def _gatherings(goals: Goals, walk: Prefix, live: set[str]) -> Iterator[_Gathering]:
    """Each uncertain gathering, with any `sort` that alone reads its list."""
    catalogue = walk.costs.catalogue
    for at, goal in enumerate(goals):
        if not catalogue.is_uncertain(catalogue.gathered(goal) or []):
            continue
        steps = goals_of(Expander().expand(goal, [EMPTINESS, "length"]))
        binding: dict[str, Value] = {name: fresh() for name in names(steps) - names(goal)}
        steps = [rewritten(step, binding) for step in steps]
        end = next((n for n, step in enumerate(steps) if step.name.endswith("lists")), 0)
        if not end:
            continue
        fold = [each for step in steps[end + 1 :] for each in goals_of(step.args[0])]
        earlier, later, before = goals[:at], goals[at + 1 :], walk.over(goals, live)[at]
        items, is_filled, seen = (
            steps[end].args[0],
            steps[end].name != "$lists",
            live | names(earlier),
        )
        found = _Gathering(
            [goal], steps[:end], is_filled, items, fold, earlier, later, before, seen
        )
        sort = _SORTS.get(key(later[0])) if later and catalogue.is_given(key(later[0])) else None
        if sort and later[0].args[0] == items and found.is_local() and not fold:
            if before.after(goal).bindings.kind(items) == LIST and str(items) not in names(
                later[1:], later[0].args[1]
            ):
                if sort == "$sorted" and goal.name == "findall":
                    found.steps[0] = Term("$collect", "answers", *steps[0].args[1:])
                found = found._replace(
                    meaning=[goal, later[0]],
                    steps=[*found.steps, Term(sort)],
                    items=later[0].args[1],
                    later=later[1:],
                )
        yield found


# Counts and sums


def with_saturated_totals(goals: Goals, walk: Prefix, live: set[str], stem: str) -> Goals:
    for found in _gatherings(goals, walk, live):
        if (measures := found.measures()) and (rest := _measured(found, measures, stem)):
            return with_saturated_totals(found.earlier + rest, walk, live, stem)
    return goals


def _measured(found: _Gathering, measures: list[Value], stem: str) -> Goals:
    """The goals from the gathering on, with one goal for it and its readers, if that gains."""
    walk, live = found.before, found.live
    count = 0 if found.fold else len(measures)
    readers, rest = found.fold + found.later[:count], found.later[count:]
    if any(map(parts, readers)) or names(found.items) & names(rest):
        return []
    meaning = found.meaning + found.later[:count]
    # The goals that come before the total is used may give its threshold.
    loose = names(meaning) - walk.ground(names(meaning))
    first = next((at for at, goal in enumerate(rest) if names(goal) & loose), 0)
    crossing = meaning + rest[:first]
    hazards = [after.hazards for after in walk.over(crossing, live | names(rest))[1:]]
    if any(each & THROWS for each in hazards) or any(
        each & ENDLESS for each in hazards[len(meaning) :]
    ):
        first = 0
    if not walk.bindings.are_plain(names(crossing)):
        first = 0
    point = walk.over(rest[:first], live | names(meaning, rest))[-1]
    ends: list[Value] = []
    if measures in _TOTALS:
        low, top = window(readers[0].args[1], rest[first:], point.bindings, live)
        ends = [] if low is None and top is None else [low or 0, "inf" if top is None else top]
    if not ends and found.is_summarised():
        return []
    lists = Term("$filled_lists" if found.is_filled else "$lists", found.items, measures, *ends)
    args = variables([*meaning, *ends], point.ground(names(meaning, ends)) | live | names(rest))
    call = walk.costs.catalogue.define(stem, args, meaning, [[*found.steps, lists, *readers]])
    return [*rest[:first], call, *rest[first:]]


# Any other use


class LazyLists:
    """Replaces the gathered lists of a body by walks of their bags. `unfused` has those left."""

    def __init__(self, fusion: Fusion, keeps_choices: bool, stem: str) -> None:
        self._fusion, self._keeps_choices, self._stem = fusion, keeps_choices, stem
        self.unfused: Goals = []

    def rewritten(self, goals: Goals, walk: Prefix, live: set[str]) -> Goals:
        for found in _gatherings(goals, walk, live):
            if list_parts(found.items)[0]:
                whole, (*first, last) = fresh("List"), found.meaning
                found = found._replace(
                    meaning=[*first, compound(last.name, (*last.args[:-1], whole), last.offset)],
                    items=whole,
                    later=[Term("=", whole, found.items), *found.later],
                )
            elif found.fold or found.is_summarised() or not found.is_local():
                continue
            try:
                return self.rewritten(found.earlier + self._lazily(found), walk, live)
            except Unfusable:
                self.unfused.append(found.meaning[0])
        return goals

    def _lazily(self, found: _Gathering) -> Goals:
        items, walk, live, cursor = found.items, found.before, found.live, fresh("Bag")
        assert isinstance(items, Var)
        if walk.over(found.meaning, live)[-1].bindings.kind(items) != LIST:
            raise Unfusable
        catalogue, public = walk.costs.catalogue, live | names(found.later)
        args = variables(found.meaning, (public | walk.ground(names(found.meaning))) - {items.name})
        meaning, code = (
            [*found.meaning, Term("=", cursor, 0)],
            [*found.steps, Term("$keep_lists", cursor)],
        )
        start = [catalogue.define(self._stem, [*args, cursor], meaning, [code])]
        start += [Term("$some", cursor, [])] if found.is_filled else []
        feeder = _Feeder(self._fusion, walk, items, cursor)
        bindings = walk.over(start, public)[-1].bindings
        try:
            return start + feeder.together(found.later, bindings, live)
        except Unfusable:
            # This holds in every world, and keeps the choices of all items relevant.
            whole = catalogue.define(self._stem, [cursor], [], [[Term("$some", cursor, [])], []])
            start += [whole] if self._keeps_choices else []
            fed = feeder.apart(found.later, bindings, live)
            self._fusion.invents_proofs = True
            return start + fed


class _Feeder:
    """Fuses walks of one bag with the goals that read its list."""

    def __init__(self, fusion: Fusion, walk: Prefix, items: Var, cursor: Var) -> None:
        self._fusion, self._modes, self._items = fusion, walk.costs.modes, items
        self._walker = walk.costs.catalogue.from_library(Term("items_", cursor, items))

    def together(self, goals: Goals, bindings: Bindings, live: set[str]) -> Goals:
        first = next((at for at, goal in enumerate(goals) if self._reads([goal])), 0)
        whole = [*goals[:first], self._walker, *goals[first:]]
        return self._fusion.fused(whole, self._items, bindings, live)

    def apart(self, goals: Goals, bindings: Bindings, live: set[str]) -> Goals:
        """A walk for each goal, inside any negation or branch: a world has only one list."""
        result, bindings = list[Term](), bindings.copy()
        for at, goal in enumerate(goals):
            seen, inside = (live | names(goals[at + 1 :])) - {self._items.name}, parts(goal)
            if not self._reads([goal]):
                fed = [goal]
            elif not inside:
                fed = self.together([goal], bindings, seen)
            elif key(goal) == IF:
                condition = self.apart(inside[0], bindings, seen | names(inside[1]))
                after = bindings.copy()
                self._modes.run_all(condition, after, set())
                then, otherwise = (
                    self.apart(inside[1], after, seen),
                    self.apart(inside[2], bindings, seen),
                )
                fed = [control(IF, condition, then, otherwise)]
            else:
                fed = [control(key(goal), *(self.apart(part, bindings, seen) for part in inside))]
            self._modes.run_all(fed, bindings, seen)
            result += fed
        return result

    def _reads(self, goals: Goals) -> bool:
        return self._items.name in names(goals)
