"""Turning right recursion, by context factoring (Kemp, Ramamohanarao and Somogyi, 1990).

Where a rule ends with a recursive call that passes its outputs on untouched, every call has a table
with a copy of all the answers below it. But the first call has just the answers of the other rules,
at any *context*, any tuple of inputs, that it leads to. One table then holds the contexts, and one
the answers. An accumulator is such a recursion too, and becomes a forward pass.
"""

from collections.abc import Callable, Iterator
from math import prod
from typing import NamedTuple, TypeAlias

from plp.grounding.clauses.plans import LEAST_TURNING_GAIN, Mode
from plp.grounding.planner.catalogue import Definition
from plp.grounding.planner.costs import Costs
from plp.grounding.planner.modes import Modes, at_head
from plp.grounding.planner.rules import (
    Goals,
    Rule,
    branches,
    equations,
    fresh,
    key,
    names,
    renamed_apart,
    splits,
)
from plp.grounding.planner.simplify import simplified
from plp.grounding.storage.kinds import FREE, UNKNOWN
from plp.syntax.shapes import Indicator, variable_names
from plp.terms import Term, Value, Var, compound

_MOST_STATES = 48
_MOST_BRANCHES = 64

# A predicate, and which of its arguments are outputs.
_State: TypeAlias = tuple[Indicator, tuple[bool, ...]]
# The rules of each state, each with the state that its tail call leads to, if it has one.
_Graph: TypeAlias = dict[_State, list[tuple[Rule, _State | None]]]


class Turned(NamedTuple):
    """The rules that give the answers, and the predicate and mode of the contexts they read."""

    rules: list[Rule]
    contexts: Definition
    mode: Mode


class Turning:
    """Follows the tail calls from a predicate. `rules_for` has the rules of each that it meets."""

    def __init__(self, costs: Costs, rules_for: Callable[[Indicator, Mode], list[Rule]]) -> None:
        self._costs, self._rules_for = costs, rules_for
        self._modes, self._catalogue = costs.modes, costs.catalogue

    def turned(self, indicator: Indicator, mode: Mode) -> Turned | None:
        if FREE not in mode or UNKNOWN in mode:
            return None
        start = _state(indicator, mode)
        graph = self._recursive_part(self._followed(start, mode))
        if start not in graph or all(target for steps in graph.values() for _, target in steps):
            return None
        seed: list[Value] = [fresh("Start") for kind in mode if kind != FREE]
        # The states that tail calls lead to share one predicate, so that the compiler can tell that
        # their atoms are values of one variable. A number tells them apart.
        targets = [*{target: None for steps in graph.values() for _, target in steps if target}]
        width = max(state[1].count(False) for state in targets)
        contexts = Definition(tabled=True, final=True, pinned=True)
        name = self._catalogue.declare(
            indicator[0], len(seed) + width + (len(targets) > 1), contexts
        )

        def context(state: _State, inputs: list[Value]) -> list[Value]:
            number: list[Value] = [targets.index(state)] if len(targets) > 1 else []
            return [*number, *inputs, *[0] * (width - len(inputs))]

        if start in targets:
            contexts.rules.append(Rule(compound(name, (*seed, *context(start, seed))), []))
        exits: list[Rule] = []
        for state, steps in graph.items():
            for written, target in steps:
                head, body, position = renamed_apart(written)
                inputs, outputs = _split(head, state)
                if state in targets:
                    reading = _reading(name, seed, context(state, inputs))
                else:
                    reading = equations(seed, inputs)
                if target is None:
                    given, taken = iter(seed), iter(outputs)
                    args = tuple(next(taken if kind == FREE else given) for kind in mode)
                    exits.append(Rule(compound(indicator[0], args), reading + body, position))
                else:
                    head = compound(name, (*seed, *context(target, _split(body[-1], target)[0])))
                    contexts.rules.append(Rule(head, reading + body[:-1], position))
        given_kinds = [kind for kind in mode if kind != FREE]
        return Turned(exits, contexts, (*given_kinds, *[FREE] * (width + (len(targets) > 1))))

    def _followed(self, start: _State, mode: Mode) -> _Graph:
        modes, pending = {start: mode}, [start]
        graph: _Graph = {}
        while pending:
            state = pending.pop()
            graph[state], mode = [], modes[state]
            for whole in self._rules_for(state[0], mode):
                for rule in self._with_tail_calls(whole, mode):
                    called = self._tail_mode(rule, mode) if len(modes) < _MOST_STATES else None
                    target = None if called is None else _state(key(rule.body[-1]), called)
                    graph[state].append((rule, target))
                    if called is not None and target is not None:
                        wider = tuple(map(int.__or__, called, modes.get(target, called)))
                        pending += [target] if wider != modes.get(target) else []
                        modes[target] = wider
        return graph

    def _recursive_part(self, graph: _Graph) -> _Graph:
        """The states that lead to a cycle, and recur only by tail calls. Other calls are exits."""
        reach_of = self._catalogue.reach_of
        while True:
            kept = {
                state
                for state, steps in graph.items()
                if any(target for _, target in steps)
                and not any(
                    state[0] in reach_of(rule.body[:-1] if target else rule.body)
                    for rule, target in steps
                )
            }
            if len(kept) == len(graph):
                break
            graph = {
                state: [(rule, target if target in kept else None) for rule, target in steps]
                for state, steps in graph.items()
                if state in kept
            }
        reached = [*graph][:1]
        for state in reached:
            reached += {
                target: None for _, target in graph[state] if target and target not in reached
            }
        return {state: graph[state] for state in reached}

    def _with_tail_calls(self, rule: Rule, mode: Mode) -> Iterator[Rule]:
        """The rule, split where its last goal is a choice of branches that recur."""
        pending = [rule]
        for _ in range(_MOST_BRANCHES):
            last = pending[-1].body[-1:] if pending else []
            if last and splits(last[0]) and key(rule.head) in self._catalogue.reach_of(last):
                whole = pending.pop()
                rules = [whole._replace(body=whole.body[:-1] + way) for way in branches(last[0])]
                pending += filter(None, (simplified(one, mode, self._modes) for one in rules[::-1]))
            elif pending:
                yield pending.pop()
        yield from pending

    def _tail_mode(self, rule: Rule, mode: Mode) -> Mode | None:
        """The mode of the last goal, if it is to be followed, and has the outputs all to itself."""
        catalogue, own = self._catalogue, key(rule.head)
        *before, call = rule.body or [rule.head]
        if not rule.body or not self._modes.is_relational(key(call)):
            return None
        walk = self._costs.start(rule.head, mode).over(before, set())[-1]
        # A call with only one context for each of the caller's does as well with its own plan.
        if (
            walk.rows <= 1.0
            and not catalogue.is_recursive(own)
            and own not in catalogue.definitions
        ):
            return None
        called, outputs = walk.bindings.mode(call), _split(rule.head, _state(own, mode))[1]
        if UNKNOWN in called or _split(call, _state(key(call), called))[1] != outputs:
            return None
        uses = variable_names([rule.head, *rule.body])
        is_passed = all(isinstance(each, Var) and uses.count(each.name) == 2 for each in outputs)
        return called if is_passed else None


def _state(indicator: Indicator, mode: Mode) -> _State:
    return indicator, tuple(kind == FREE for kind in mode)


def _split(goal: Term, state: _State) -> tuple[list[Value], list[Value]]:
    """The goal's inputs, and its outputs."""
    pairs = [*zip(goal.args, state[1], strict=True)]
    return [arg for arg, is_free in pairs if not is_free], [
        arg for arg, is_free in pairs if is_free
    ]


def _reading(name: str, seed: list[Value], inputs: list[Value]) -> Goals:
    """Goals that match the inputs with each context, always by the same call."""
    args: list[Value] = []
    matches: Goals = []
    for value in inputs:
        is_new = isinstance(value, Var) and value.name not in names(args)
        args.append(value if is_new else fresh())
        matches += [] if is_new else [Term("=", args[-1], value)]
    return [compound(name, (*seed, *args)), *matches]


def has_many_answers(indicator: Indicator, mode: Mode, costs: Costs) -> bool:
    outputs = [at for at, kind in enumerate(mode) if kind == FREE]
    return prod(costs.variety(indicator, at) for at in outputs) >= LEAST_TURNING_GAIN


def copies_answers(rule: Rule, mode: Mode, modes: Modes) -> bool:
    """Whether the rule walks its data by a call with other inputs, and takes outputs from it."""
    bindings, state = at_head(rule.head, mode), _state(key(rule.head), mode)
    inputs, outputs = _split(rule.head, state)
    has_walked = False
    for goal in rule.body:
        if key(goal) == state[0] and _split(goal, state)[0] != inputs:
            return has_walked and bool(names(_split(goal, state)[1]) & names(outputs))
        is_stored = modes.catalogue.stored(key(goal)) is not None
        has_walked = has_walked or (is_stored and FREE in bindings.mode(goal))
        modes.run(goal, bindings)
    return False
