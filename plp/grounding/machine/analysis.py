"""Deciding whether a predicate runs depth-first or by tables.

The meaning of a program is always that of tabling, but plain Prolog is faster depth-first. So
a predicate is tabled from the start only if it is uncertain, or recurs without making progress.
The others are watched as they run (`repeats.py`). A predicate is analysed when a question first
calls it, along with all that it reaches, one strongly connected component at a time.
"""

from typing import Final, final

from mypy_extensions import i64

from plp.grounding.builtins.registry import CHANGES, GROUNDS, PRINTS, UNCERTAIN
from plp.grounding.clauses import code
from plp.grounding.clauses.code import USER, Clause, Goal, key_of, space_of
from plp.grounding.machine import procedures
from plp.grounding.machine.policy import TablingPolicy
from plp.grounding.machine.procedures import OPEN, RANDOM, Linker, Procedure
from plp.grounding.storage.cells import (
    ABSENT,
    PATTERN,
    SLOT,
    arity_of,
    is_callable,
    payload,
    tag_of,
)
from plp.grounding.storage.heap import slots_in
from plp.grounding.storage.store import Store
from plp.limits import Budget
from plp.lineage.components import strongly_connected
from plp.syntax.shapes import DATA, library_roles

# A clause with more ways through it than this is taken to depend on its mode.
_MOST_PATHS: Final = 10_000
_STEPS_PER_CALLEE: Final = 10


@final
class Analyser:
    """Finds the traits of procedures, and decides which of them are tabled."""

    def __init__(self, linker: Linker, store: Store, budget: Budget, policy: TablingPolicy) -> None:
        self._linker: Final = linker
        self._store: Final = store
        self._budget: Final = budget
        self._policy: Final = policy
        self._reached: Final[dict[int, dict[int, Procedure]]] = {}
        self._random: Final[dict[int, bool]] = {}

    def analyse(self, root: Procedure) -> None:
        for numbers in strongly_connected([root.number], self._new_callees):
            self._classify([self._linker.all[number] for number in numbers])

    def _new_callees(self, number: int) -> list[int]:
        procedure = self._linker.all[number]
        procedure.callees = [self._linker.get(key) for key in procedure.predicate.callees]
        self._budget.spend(_STEPS_PER_CALLEE * len(procedure.callees))
        return [callee.number for callee in procedure.callees if callee.component == ABSENT]

    def _classify(self, members: list[Procedure]) -> None:
        component: i64 = procedures.GENERAL_FAMILY + members[0].number
        traits: i64 = 0
        for member in members:
            traits |= member.traits | (UNCERTAIN if member.predicate.is_annotated else 0)
            traits |= RANDOM if member.predicate.is_random else 0
            for callee in member.callees:
                traits |= callee.traits & ~GROUNDS
        recursive = len(members) > 1 or members[0] in members[0].callees
        if members[0].auxiliary:  # Its caller's plan may put it on a cycle that no clause shows.
            recursive = recursive or any(callee.recursive for callee in members[0].callees)
        for member in members:
            member.component, member.traits, member.recursive = component, traits, recursive
        if members[0].kind != procedures.CLAUSES:
            return
        needs_tables = members[0].has_any(UNCERTAIN) or (recursive and self._may_loop(members))
        for member in members:
            key = member.predicate.key
            may_be_tabled = member.may_be_tabled() and key not in self._policy.with_effects
            repeats = self._policy.is_repeating(key) and not member.has_any(CHANGES)
            is_needed = needs_tables or member.needs_tables
            member.tabled = may_be_tabled and (is_needed or repeats)
            member.switched = member.tabled and not is_needed
            # A final one keeps a bag, or the contexts of a recursion.
            is_projection = member.needs_tables and member.plannable
            member.only_projects = is_projection and not (needs_tables or repeats)
            member.lazy = key in self._policy.lazy
            if member.tabled:
                member.family = procedures.NO_FAMILY
            elif recursive and traits & OPEN == 0:
                member.family = component
            member.memoized = may_be_tabled and self._is_worth_memoizing(member)
            member.steadfast = True
        if not all(self._is_steadfast(rule) for each in members for rule in each.predicate.rules):
            for member in members:
                member.steadfast = False

    def _is_worth_memoizing(self, procedure: Procedure) -> bool:
        if space_of(procedure.predicate.key) != USER or procedure.has_any(CHANGES | PRINTS):
            return False
        rules = procedure.predicate.rules
        if any(goal.op == code.COLLECT for rule in rules for goal in rule.goals):
            return True
        return any(callee.predicate.has_bodies for callee in procedure.callees)

    # Reach

    def is_probabilistic(self, procedure: Procedure) -> bool:
        """Whether it reaches a label other than 0, perhaps through a closure."""
        if procedure.traits & (RANDOM | OPEN) != OPEN:
            return procedure.traits & RANDOM != 0
        if procedure.number not in self._random:
            reached = self.reached_by(procedure).values()
            self._random[procedure.number] = any(each.traits & RANDOM for each in reached)
        return self._random[procedure.number]

    def reached_by(self, procedure: Procedure) -> dict[int, Procedure]:
        """By key, the procedures that it may call in any number of steps, and itself."""
        if procedure.number not in self._reached:
            reached = self._reached[procedure.number] = {int(procedure.predicate.key): procedure}
            pending = [procedure]
            while pending:
                caller = pending.pop()
                for callee in caller.callees + self._closures(caller):
                    if callee.predicate.key not in reached:
                        reached[callee.predicate.key] = callee
                        pending.append(callee)
        return self._reached[procedure.number]

    def _closures(self, caller: Procedure) -> list[Procedure]:
        """The procedures that the caller's clauses hand to `call/N`, `maplist` and their kin."""
        store, found = self._store, []
        pending: list[int] = []
        for rule in caller.predicate.rules if caller.traits & OPEN else []:
            pending += [goal.term for goal in rule.goals if goal.op == code.CALL]
        while pending:
            goal = pending.pop()
            functor = store.functor(goal)
            for index, role in enumerate(library_roles(store.name(functor), arity_of(functor))):
                closure = store.arg(goal, index)
                if role != DATA and is_callable(closure):
                    found.append(self._linker.get(key_of(store.functor(closure) + role, USER)))
                    pending.append(closure)
        for callee in found:
            if callee.component == ABSENT:
                self.analyse(callee)
        return found

    # Progress

    def _may_loop(self, members: list[Procedure]) -> bool:
        """Whether the component has a cycle of calls that only pass stored data along."""
        if members[0].has_any(CHANGES):
            return False
        calls = {int(member.number): self._calls_without_progress(member) for member in members}
        components = strongly_connected(calls, calls.__getitem__)
        return any(len(each) > 1 or each[0] in calls[each[0]] for each in components)

    def _calls_without_progress(self, caller: Procedure) -> list[int]:
        """Those of its component that it calls without a new term, number or part of its head."""
        numbers: list[int] = []
        for rule in caller.predicate.rules:
            new = set(rule.part_slots)
            for goal in rule.goals:
                callee = self._linker.get(goal.key) if goal.op == code.CALL else None
                if callee is not None and callee.component == caller.component:
                    if not self._passes_any(goal, new):
                        numbers.append(callee.number)
                elif goal.op != code.COMPARE and not (callee and _is_stored_data(callee)):
                    new |= goal.slots(self._store)
        return numbers

    def _passes_any(self, call: Goal, slots: set[int]) -> bool:
        return any(
            tag_of(arg) == PATTERN or (tag_of(arg) == SLOT and payload(arg) in slots)
            for arg in self._store.args(call.term)
        )

    # Modes

    def _is_steadfast(self, rule: Clause) -> bool:
        """Whether the rule is steadfast: binding an argument beforehand only filters its answers.

        Follow the head's variables along each way through the body. Each must be made ground before
        any goal could tell whether it was bound already.
        """
        if not rule.head_slots:
            return rule.cut_slot < 0
        ways = [(rule.body, frozenset(rule.head_slots))]
        for _ in range(_MOST_PATHS):
            if not ways or rule.cut_slot >= 0:
                return rule.cut_slot < 0
            goal, exposed = ways.pop()
            if not exposed or goal.op == code.FAIL or goal.op == code.CHOOSE:
                continue
            touched = exposed & goal.slots(self._store)
            if goal.op == code.PROCEED or (touched and not self._grounds(goal)):
                return False
            ways.append((goal.next, exposed - touched))
            if goal.other is not goal:
                ways.append((goal.other, exposed))
        return False

    def _grounds(self, goal: Goal) -> bool:
        """Whether the goal leaves its variables ground, and only filters those that are."""
        if goal.enclosed:
            return False
        if goal.op == code.CALL:
            callee = self._linker.get(goal.key)
            return callee.steadfast or callee.traits & GROUNDS != 0
        if goal.op == code.UNIFY:
            return not slots_in(self._store, goal.term) or not slots_in(self._store, goal.second)
        return goal.op == code.EVALUATE or goal.op == code.COMPARE


def _is_stored_data(procedure: Procedure) -> bool:
    return procedure.kind == procedures.CLAUSES and not procedure.predicate.rules
