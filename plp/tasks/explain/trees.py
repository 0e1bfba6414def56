"""A proof as a tree of the program's own clauses.

The lineage keeps only the uncertain goals of a rule. So each clause of the proof is run again for
its head, and the solution that rests on the same uncertain goals shows the certain ones too.
"""

from collections import defaultdict
from functools import partial, reduce
from typing import NamedTuple

from plp.grounding.inspection import Solutions
from plp.inference.choices import term_of
from plp.lineage.graph import NO_CLAUSE, NO_TERM, Lineage
from plp.lineage.literals import index_of, is_negated, is_outcome, with_sign_of
from plp.syntax.shapes import GATHERERS, conjunction, operands, shaped, subgoals
from plp.tasks.explain.clauses import ClauseRunner, MatchedClause, goals_in
from plp.tasks.explain.proofs import FoundProof, allowed_by, weight_of
from plp.tasks.explain.reasons import Reasons, is_derived, is_leaf
from plp.tasks.explain.result import Step
from plp.terms import Term, Value, flatten, indicator

_CERTAIN_DEPTH = 6
_CERTAIN_STEPS = 24
_MOST_MATCHED = 4


class _Certain(NamedTuple):
    goal: Value


# What stands beneath a step: a node of the proof, or a goal that holds in every world.
_Part = int | _Certain


class Trees:
    """Lays out the proofs of one search as lists of steps."""

    def __init__(self, lineage: Lineage, reasons: Reasons, clauses: ClauseRunner) -> None:
        self._lineage = lineage
        self._reasons = reasons
        self._clauses = clauses
        self._bodies: dict[Lineage, _Bodies] = {}
        self._ways: dict[int, int] = {}  # Those of the proof that is being laid out.

    def of(self, goal: Value, literal: int, found: FoundProof) -> list[Step]:
        self._ways = found.ways
        parts = self._interleaved(self._clauses.asking(goal), self._named([literal]), None)
        steps = [] if len(parts) == 1 else [Step(0, "rule", self._clauses.text(goal))]
        pending = [(len(steps), part) for part in reversed(parts)]
        seen: set[int] = set()
        while pending:
            depth, part = pending.pop()
            self._clauses.budget.spend(500)
            if isinstance(part, _Certain):
                steps += self._certain(part.goal, depth)
            elif is_leaf(part):
                steps.append(self._choice(part, depth))
            elif part in seen:
                steps.append(Step(depth, "repeat", self._text(part), note="as above"))
            elif (same := self._stand_in(part)) is not None:
                pending.append((depth, same))
            else:
                step, below = self._rule(part, depth)
                seen.update([part] if below else [])
                steps.append(step)
                pending += [(depth + 1, each) for each in reversed(below)]
        return steps

    def _stand_in(self, node: int) -> _Part | None:
        """What to show in place of a rule that is no clause, and has nothing else beneath it."""
        if not is_derived(node) or self._clauses.place(position := self._clause_of(node)):
            return None
        if not (below := self._below(node)) and position == NO_CLAUSE:
            return _Certain(self._goal(node))
        return below[0] if [*map(self._text, below)] == [self._text(node)] else None

    def _goal(self, literal: int) -> Value:
        value = self._lineage.symbols.value(term_of(self._lineage, literal))
        return Term("\\+", value) if is_negated(literal) else value

    def _text(self, literal: int) -> str:
        return self._clauses.text(self._goal(literal))

    def _clause_of(self, node: int) -> int:
        if is_leaf(node):
            return self._lineage.choices.clause[self._reasons.choice_of(node)]
        return self._lineage.rule_clause[self._reasons.rule_of(node, self._ways[node])]

    def _below(self, node: int) -> list[int]:
        return self._named(self._reasons.ways[node][self._ways[node]])

    def _named(self, nodes: list[int]) -> list[int]:
        """The nodes, with each that has no name replaced by the nodes that justify it."""
        named, seen, pending = [], set(), nodes[::-1]
        while pending:
            node = pending.pop()
            if node in seen:
                continue
            seen.add(node)
            if node >= 0 and term_of(self._lineage, node) != NO_TERM:
                named.append(node)
            elif not is_leaf(node):
                pending += reversed(self._reasons.ways[node][self._ways[node]])
        return named

    def _choice(self, leaf: int, depth: int) -> Step:
        weight = weight_of(self._lineage.choices, allowed_by(self._lineage.choices, leaf))
        place = self._clauses.place(self._clause_of(leaf))
        return Step(depth, "choice", self._text(leaf), place, weight)

    def _rule(self, node: int, depth: int) -> tuple[Step, list[_Part]]:
        below, step = self._below(node), Step(depth, "rule", self._text(node))
        if is_negated(node):
            if len(below) == 1 and is_leaf(below[0]) and self._text(below[0]) == step.text:
                return self._choice(below[0], depth), []
            return step, [*below]
        position, own = self._clause_of(node), None
        if below and is_leaf(below[-1]) and self._clause_of(below[-1]) == position:
            if self._text(below[-1]) == step.text:
                own = below.pop()
                step = self._choice(own, depth)
        parts: list[_Part] = [*below]
        for clause in self._clauses.of(self._goal(node)):
            if clause.position == position and self._clauses.solutions([], clause.match):
                parts = self._interleaved(clause, below, own)
                break
        return step._replace(place=self._clauses.place(position)), parts

    def _interleaved(self, clause: MatchedClause, nodes: list[int], own: int | None) -> list[_Part]:
        """The nodes, and between them the certain goals of the clause."""
        goals = self._goals_behind(clause, nodes, own)
        texts = [self._clauses.text(_plain_negation(goal)) for goal in goals]
        waiting = {self._text(node): node for node in nodes}
        written = set(texts)
        others = [node for node in nodes if self._text(node) not in written]
        parts: list[_Part] = []
        for goal, text in zip(goals, texts, strict=True):
            if text in waiting:
                parts.append(waiting[text])
            elif self._is_certain(goal):
                parts.append(_Certain(goal))
            else:
                parts += others
                others = []
        placed = {part for part in parts if isinstance(part, int)}
        return parts + [node for node in nodes if node not in placed]

    def _goals_behind(
        self, clause: MatchedClause, nodes: list[int], own: int | None
    ) -> list[Value]:
        """The body's goals, in the solution that rests on these nodes."""
        if nodes and any(goal.name in GATHERERS for goal in subgoals(clause.body)):
            return []  # With its lists in view, a count would no longer be polynomial.
        if goals := self._matched(clause, nodes):
            return goals
        body, trail = self._clauses.traced(clause.body)
        body = body if nodes or own is not None else Term("->", body, "true")
        found = self._clauses.solutions([trail, clause.variables], Term(",", clause.match, body))
        if not found:
            return []
        lineage = self._lineage
        wanted = {(is_negated(at), lineage.symbols.text(term_of(lineage, at))) for at in nodes}
        bindings = None if own is None else self._bindings(own)
        best, least = 0, None
        for index in range(len(found) if len(found) > 1 else 0):
            self._clauses.budget.spend(500)
            met = self._mentions(found, index)
            differs = bindings is not None and flatten(_item(found, index, 1)) != bindings
            distance = len(wanted - met), differs, len(met - wanted)
            if least is None or distance < least:
                best, least = index, distance
            if not any(distance):
                break
        return goals_in(_item(found, best, 0))

    def _matched(self, clause: MatchedClause, nodes: list[int]) -> list[Value]:
        """The body's goals, if they are just these nodes. Then none of them need be run."""
        goals, named = operands(clause.body, ","), [*map(self._goal, nodes)]
        if len(goals) != len(named) or len(goals) > _MOST_MATCHED:
            return []
        options = [reduce(partial(Term, ";"), [Term("=", g, n) for n in named]) for g in goals]
        found = self._clauses.solutions(goals, conjunction([clause.match, *options]))
        instances = (goals_in(found.instance(at)) for at in range(len(found))) if found else ()
        texts = {*map(self._text, nodes)}
        return next((each for each in instances if {*map(self._clauses.text, each)} == texts), [])

    def _bindings(self, leaf: int) -> tuple[object, ...] | None:
        instance = self._lineage.choices.instance[self._reasons.choice_of(leaf)]
        value = None if instance == NO_TERM else self._lineage.symbols.value(instance)
        return flatten(list(value.args[1:])) if isinstance(value, Term) else None

    def _mentions(self, found: Solutions, index: int) -> set[tuple[bool, str]]:
        """The named literals that a solution reads, with their signs."""
        lineage = found.lineage
        bodies = self._bodies.setdefault(lineage, _Bodies(lineage))
        met, seen, pending = set(), set(), found.bag.uncertain_literals(index)
        while pending:
            literal = pending.pop()
            term = term_of(lineage, literal)
            if term != NO_TERM:
                met.add((is_negated(literal), lineage.symbols.text(term)))
            elif literal not in seen and not is_outcome(literal):
                seen.add(literal)
                pending += [with_sign_of(literal, part) for part in bodies.of(index_of(literal))]
        return met

    def _is_certain(self, goal: Value) -> bool:
        found = self._clauses.solutions([], Term("->", goal, "true"))
        return found is not None and any(
            not found.bag.uncertain_literals(at) for at in range(len(found))
        )

    def _certain(self, goal: Value, depth: int) -> list[Step]:
        """The first few steps of a proof that needs no choice."""
        steps: list[Step] = []
        pending: list[list[Value]] = [[goal]]
        while pending:
            *above, goal = path = pending.pop()
            clause, goals = self._certain_clause(goal, path)
            is_cut = goals and (len(above) == _CERTAIN_DEPTH or len(steps) >= _CERTAIN_STEPS)
            text, place = self._clauses.text(goal), clause.place if clause else None
            note = "by more steps, all certain" if is_cut else ""
            steps.append(Step(depth + len(above), "certain", text, place, note=note))
            pending += [] if is_cut else [[*path, each] for each in reversed(goals)]
        return steps

    def _certain_clause(
        self, goal: Value, path: list[Value]
    ) -> tuple[MatchedClause | None, list[Value]]:
        """The first clause that proves the goal for sure, without the goals that led to it."""
        for clause in self._clauses.of(goal):
            body, trail = self._clauses.traced(clause.body)
            guards: list[Value] = [
                Term("\\==", subgoal, earlier)
                for subgoal in subgoals(clause.body)
                for earlier in path
                if indicator(subgoal) == indicator(earlier)
            ]
            first = Term("->", conjunction([clause.match, body, *guards]), "true")
            found = None if clause.has_label else self._clauses.solutions([trail], first)
            for index in range(len(found or ())):
                if found and not found.bag.uncertain_literals(index):
                    return clause, goals_in(_item(found, index, 0))
        return None, []


class _Bodies:
    """The literals that each atom reads, in a lineage that is still growing."""

    def __init__(self, lineage: Lineage) -> None:
        self._rules = lineage.rules
        self._read: defaultdict[int, list[int]] = defaultdict(list)
        self._known = 0

    def of(self, atom: int) -> list[int]:
        for rule in range(self._known, self._rules.count()):
            self._read[self._rules.head[rule]] += self._rules.body(rule)
        self._known = self._rules.count()
        return self._read[atom]


def _item(found: Solutions, index: int, position: int) -> Value:
    items = found.instance(index)
    assert isinstance(items, list)
    return items[position]


def _plain_negation(goal: Value) -> Value:
    negation = shaped(goal, "not", 1)
    return Term("\\+", negation.args[0]) if negation else goal
