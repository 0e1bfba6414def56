"""Fusing the producer of an uncertain list with its consumers, so that the list is never built.

This is conjunctive partial deduction (De Schreye et al., 1999). The producer is unfolded one step,
and each consumer as far as the list is then known. What is left is again a producer and consumers,
of the list's tail; once their shape has been seen before, it is a recursion. Its calls are tabled,
so a fold costs as much as it has different accumulators.
"""

from collections.abc import Iterator
from itertools import compress, count

from plp.grounding.clauses.plans import Mode
from plp.grounding.planner.catalogue import Definition
from plp.grounding.planner.modes import THROWS, Bindings, Modes, at_head, is_ground
from plp.grounding.planner.rules import (
    EITHER,
    FAIL,
    Goals,
    Rule,
    any_of,
    branches,
    control,
    fresh,
    key,
    leaves,
    list_parts,
    names,
    splits,
    variables,
    variant_key,
)
from plp.grounding.planner.simplify import simplified, unfolded
from plp.grounding.storage.kinds import ANY_GROUND, FREE, LIST
from plp.syntax.shapes import Indicator, variable_names
from plp.terms import Term, Value, Var, compound, prepend

_MOST_PREDICATES = 40
_MOST_RULES = 400
_LONGEST_LOOKAHEAD = 10
_MOST_UNFOLDINGS = 16
# The library's plain recursions for a builtin, and for a predicate that looks one item ahead.
_AS_FOLDS = {("length", 2): "length_", ("member", 2): "element_"}


class Unfusable(Exception):
    """The consumers need the whole list at once."""


class Fusion:
    """Defines a predicate for each shape of producer with consumers."""

    def __init__(self, modes: Modes) -> None:
        self._modes = modes
        self._catalogue = modes.catalogue
        self._names: dict[object, str] = {}
        self._inputs: set[tuple[str, int]] = set()
        self._predicates_left = self._rules_left = 0
        # Whether a consumer's first steps may now run on a list that is never finished.
        self.speculates = False
        # Whether consumers walk one list apart, so that a proof may need an item both in and out.
        self.invents_proofs = False

    def producers(
        self, goals: Goals, bindings: Bindings, live: set[str]
    ) -> Iterator[tuple[Var, Term]]:
        """The variables that take an uncertain list, and stay in these goals; with their goals."""
        bindings = bindings.entering(goals, live)
        for goal in goals:
            outputs = [arg for arg in goal.args if bindings.is_free(arg) and str(arg) not in live]
            self._modes.run(goal, bindings)
            for output in outputs if self._is_open(goal) else []:
                if bindings.kind(output) == LIST and self._varies(goal):
                    assert isinstance(output, Var)
                    yield output, goal

    def _is_open(self, goal: Term) -> bool:
        return bool(self._catalogue.rules(key(goal))) and not self._catalogue.is_final(key(goal))

    def _varies(self, producer: Term) -> bool:
        """Whether it reaches a recursion or a `findall` that is uncertain."""
        catalogue = self._catalogue
        for indicator in catalogue.reach_of([producer]):
            for goal in [goal for rule in catalogue.rules(indicator) or [] for goal in rule.body]:
                repeats = catalogue.is_recursive(indicator) or catalogue.gathered(goal)
                if repeats and catalogue.is_uncertain([goal]):
                    return True
        return False

    def fused(self, goals: Goals, items: Var, bindings: Bindings, live: set[str]) -> Goals:
        """The goals without the list `items`, whose producer is the first that has it."""
        known = self._names.copy()
        self._predicates_left, self._rules_left = _MOST_PREDICATES, _MOST_RULES
        try:
            first = next(at for at, goal in enumerate(goals) if items.name in names(goal))
            checks = self._checks(goals, items, bindings, live)
            whole = self._joined(goals, items, bindings, live)
        except Unfusable:
            self._names = known
            raise
        self.speculates = True
        self._drop_unread({name for shape, name in self._names.items() if shape not in known})
        return [*whole[:first], *checks, *whole[first:]]

    def _drop_unread(self, new: set[str]) -> None:
        """Pass a constant for each input that is only passed on, so that it parts no calls."""
        definitions = {
            own: each for own, each in self._catalogue.definitions.items() if own[0] in new
        }
        unread = {(name, at) for name, arity in definitions for at in range(arity)}
        unread &= self._inputs

        def blanked(goal: Term) -> Term:
            args = [0 if (goal.name, at) in unread else arg for at, arg in enumerate(goal.args)]
            return compound(goal.name, tuple(args), goal.offset)

        size = len(unread) + 1
        while len(unread) < size:
            size = len(unread)
            for head, body, _ in [rule for each in definitions.values() for rule in each.rules]:
                uses = variable_names([head, *map(blanked, body)])
                unread -= {
                    (head.name, at)
                    for at, arg in enumerate(head.args)
                    if not isinstance(arg, Var) or uses.count(arg.name) > 1
                }
        for each in definitions.values():
            each.rules = [rule._replace(body=[*map(blanked, rule.body)]) for rule in each.rules]

    def _checks(self, goals: Goals, items: Var, bindings: Bindings, live: set[str]) -> Goals:
        """Goals that only meet the errors which a later consumer's failure would now hide."""
        uses = [at for at, goal in enumerate(goals) if items.name in names(goal)]
        walked, checks = bindings.entering(goals, live), list[Term]()
        for at, goal in enumerate(goals[: uses[-1]]):
            if self._modes.run(goal, walked) & THROWS and at >= uses[0]:
                if at not in uses:
                    raise Unfusable
                partial = self._joined(goals[: at + 1], items, bindings, set())[uses[0] :]
                checks.append(control(EITHER, [*partial, FAIL], []))
        return checks

    def _joined(self, goals: Goals, tail: Var, bindings: Bindings, live: set[str]) -> Goals:
        """Bring the goals that have the tail together, and put one call in their place."""
        uses = [at for at, goal in enumerate(goals) if tail.name in names(goal)]
        before, group, after = goals[: uses[0]], [goals[uses[0]]], list[Term]()
        bindings = bindings.copy()
        self._modes.run_all(before, bindings, set())
        for goal in goals[uses[0] + 1 : uses[-1] + 1]:
            loose = {name for name in names(goal) - {tail.name} if not bindings.are_ground({name})}
            if not bindings.are_plain(loose):
                raise Unfusable
            waits = loose & names(group, after)
            if tail.name in names(goal):
                if waits:
                    raise Unfusable
                group.append(self._as_consumer(goal, tail))
            elif waits:
                after.append(goal)
            else:
                before.append(goal)
                self._modes.run(goal, bindings)
        after += goals[uses[-1] + 1 :]
        return [*before, self._call(group, tail, bindings, live | names(after)), *after]

    def _as_consumer(self, goal: Term, tail: Var) -> Term:
        """The goal as a call with rules, which has the tail only at the end of its arguments."""
        if key(goal) in _AS_FOLDS and self._catalogue.is_given(key(goal)):
            return self._catalogue.from_library(compound(_AS_FOLDS[key(goal)], goal.args))
        if self._is_consumer(goal, tail):
            return goal
        return self._catalogue.define("list", variables([goal]), [goal])

    def _is_consumer(self, goal: Term, tail: Var) -> bool:
        lists = [list_parts(arg) for arg in goal.args if tail.name in names(arg)]
        is_at_ends = all(end == tail and tail.name not in names(items) for items, end in lists)
        return is_at_ends and (self._is_open(goal) or key(goal) == ("length", 2))

    def _call(self, group: Goals, tail: Var, bindings: Bindings, live: set[str]) -> Term:
        """A call of the predicate for the group's shape, in which all its data are variables."""
        args, own, outputs = list[Value](), list[Value](), set[str]()
        mode: list[int] = []

        def general(value: Value) -> Value:
            if isinstance(value, Var) and value == tail:
                return tail
            if not is_ground(bindings.kind(value)) and isinstance(value, (Term, list)):
                items, end = list_parts(value)
                if len(items) > _LONGEST_LOOKAHEAD:
                    raise Unfusable
                if isinstance(value, Term) and not items:
                    return compound(value.name, tuple(map(general, value.args)))
                return prepend([*map(general, items)], end if end == [] else general(end))
            is_input = is_ground(bindings.kind(value))
            if not is_input and (not bindings.is_free(value) or str(value) in outputs):
                raise Unfusable
            variable = fresh(value.name if isinstance(value, Var) else "V")
            outputs.update([] if is_input else [str(value)])
            if is_input or str(value) in live:
                args.append(value)
                own.append(variable)
                mode.append(ANY_GROUND if is_input else FREE)
            return variable

        shape = [compound(goal.name, tuple(map(general, goal.args)), goal.offset) for goal in group]
        known = (variant_key([own, [*shape], tail]), tuple(mode))
        if known not in self._names:
            self._predicates_left -= 1
            if self._predicates_left < 0:
                raise Unfusable
            definition = Definition()
            name = self._names[known] = self._catalogue.declare(
                group[-1].name, len(own), definition
            )
            self._inputs.update((name, at) for at, kind in enumerate(mode) if kind != FREE)
            definition.rules = [*self._rules(name, own, tuple(mode), shape, tail)]
            definition.rules = definition.rules or [Rule(compound(name, tuple(own)), [FAIL])]
        return compound(self._names[known], tuple(args))

    def _rules(
        self, name: str, args: list[Value], mode: Mode, group: Goals, items: Var
    ) -> Iterator[Rule]:
        # The list rides along as a last argument, which shows what becomes of it.
        head, mode = compound(name, (*args, items)), (*mode, FREE)
        consumers = self._catalogue.reach_of(group[1:])
        for body in unfolded(group[0], self._catalogue):
            for rule in self._flattened(Rule(head, body + group[1:]), mode):
                yield from self._finished(self._ended(rule, mode, consumers), mode)

    def _flattened(self, rule: Rule, mode: Mode) -> Iterator[Rule]:
        """The rule simplified, and split at each choice of branches that shapes its lists."""
        self._rules_left -= 1
        if self._rules_left < 0:
            raise Unfusable
        simple = simplified(rule, mode, self._modes)
        if simple is None:
            return
        tail, body = names(_tail(simple)), simple.body
        beside = names([goal for goal in body if tail & names(goal)])
        shaping = (splits(goal) and (tail & names(goal) or _extends(goal, beside)) for goal in body)
        at = next(compress(count(), shaping), None)
        if at is None:
            yield simple
            return
        for way in branches(body[at]):
            yield from self._flattened(simple._replace(body=body[:at] + way + body[at + 1 :]), mode)

    def _ended(self, rule: Rule, mode: Mode, consumers: set[Indicator]) -> Rule | None:
        """Where the list has ended, run the consumers to their ends too."""
        for _ in range(_MOST_UNFOLDINGS) if _tail(rule) == [] else ():
            for at, goal in enumerate(rule.body):
                ends = [list_parts(arg) for arg in goal.args]
                if any(end == [] and len(items) <= _LONGEST_LOOKAHEAD for items, end in ends):
                    if key(goal) in consumers and self._is_open(goal):
                        ways = any_of(unfolded(goal, self._catalogue))
                        rule = rule._replace(body=rule.body[:at] + ways + rule.body[at + 1 :])
                        break
            else:
                break
            simple = simplified(rule, mode, self._modes)
            if simple is None:
                return None
            rule = simple
        return rule

    def _finished(self, rule: Rule | None, mode: Mode) -> Iterator[Rule]:
        if rule is None:
            return
        tail, bindings = _tail(rule), at_head(rule.head, mode)
        uses = [goal for goal in rule.body if names(tail) & names(goal)]
        is_open = isinstance(tail, Var) and bindings.is_free(tail) and bool(uses)
        if not (is_open and self._is_open(uses[0]) and self._catalogue.is_uncertain(uses[:1])):
            yield rule._replace(head=compound(rule.head.name, rule.head.args[:-1]))
            return
        for each in self._advanced(rule, mode, _MOST_UNFOLDINGS):
            head, tail = compound(each.head.name, each.head.args[:-1]), _tail(each)
            if not isinstance(tail, Var) or tail.name in names(head):
                raise Unfusable
            body = self._joined(each.body, tail, at_head(head, mode[:-1]), names(head))
            yield Rule(head, body)

    def _advanced(self, rule: Rule, mode: Mode, depth: int) -> Iterator[Rule]:
        """Unfold each consumer that can do with the items that are known."""
        tail, body = _tail(rule), rule.body
        assert isinstance(tail, Var)
        uses = [at for at, goal in enumerate(body) if tail.name in names(goal)]
        for at in uses[1:] if depth else []:
            consumer = self._as_consumer(body[at], tail)
            if not any(list_parts(arg)[0] and tail.name in names(arg) for arg in consumer.args):
                continue
            ways = unfolded(consumer, self._catalogue)
            rules = [rule._replace(body=body[:at] + way + body[at + 1 :]) for way in ways]
            rules = [flat for each in rules for flat in self._flattened(each, mode)]
            if all(self._leaves_the_tail_alone(each, tail) for each in rules):
                for each in rules:
                    yield from self._advanced(each, mode, depth - 1)
                return
        yield rule

    def _leaves_the_tail_alone(self, rule: Rule, tail: Var) -> bool:
        uses = [goal for goal in rule.body if tail.name in names(goal)]
        return _tail(rule) == tail and all(self._is_consumer(goal, tail) for goal in uses)


def _extends(goal: Term, lists: set[str]) -> bool:
    """Whether some branch of it puts items in front of one of the lists."""
    sides = [list_parts(arg) for each in leaves([goal]) if each.name == "=" for arg in each.args]
    return any(items and names(end) & lists for items, end in sides)


def _tail(rule: Rule) -> Value:
    return list_parts(rule.head.args[-1])[1]
