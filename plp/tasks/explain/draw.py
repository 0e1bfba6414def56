"""`Model.draw`: the proof graph of some goals, with probabilities and the likeliest proof.

Each goal stands above its rules, and each rule above the goals that it reads.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from plp.arrays import CsrRows, Ints, ints_of
from plp.circuit.scaled import Scaled
from plp.grounding.planning import Fidelity
from plp.grounding.program import Program
from plp.inference.choices import term_of
from plp.inference.context import Context
from plp.inference.goals import blaming_evidence, grounded
from plp.inference.marginals import marginals
from plp.limits import Budget
from plp.lineage.graph import NO_TERM, Lineage
from plp.lineage.literals import FALSE, TRUE, index_of, is_negated, is_outcome, positive
from plp.results.pictures.graphs import AND, OR, DotGraph, Sketch
from plp.results.pictures.picture import Picture, checked_limit
from plp.syntax.goals import Given, Goal
from plp.tasks.explain.proofs import ProofSearch
from plp.tasks.explain.reasons import is_derived
from plp.tasks.explain.sensitivity import Event

# The graph is worth seeing even where its probabilities are out of reach.
_STEPS_OF_INFERENCE = 50_000_000
_STEPS_OF_PROVING = 200_000_000
# Where the whole graph is too large: the rules shown for an atom, and the nodes kept for a goal.
_WIDEST_COLLAPSED = _NODES_A_GOAL = 4
_LEEWAY = 1.2  # A whole graph may have this many times the limit.


_Goals = list[tuple[str, int]]  # The text and the literal of each.


def draw(
    program: Program, goals: Sequence[Goal], given: Given, limit: int, context: Context
) -> Picture:
    budget, limit = context.budget, checked_limit(limit)
    observed = program.conditions(given)
    grounding = grounded(program, goals, observed, bool(goals), budget, None, Fidelity.RULES)
    lineage, answers, evidence = grounding.lineage, grounding.answers, grounding.evidence
    shown = [(grounding.answer_text(at), literal) for at, literal in enumerate(answers)]
    marked, spent = set[int](), int(budget.spent)
    legend = [] if shown else ["There are no goals."]
    if len(shown) == 1:
        prove = partial(_best_proof, lineage, answers[0], evidence)
        marked, remark = context.within(_STEPS_OF_PROVING + spent, prove) or (set(), "")
        legend += [remark] if marked else []
    graph = ProofGraph(lineage, shown, marked, limit, budget)

    literals = graph.literals()
    with blaming_evidence(grounding, observed):
        exactly = partial(marginals, lineage, ints_of(literals), evidence)
        found = context.within(_STEPS_OF_INFERENCE + spent, exactly)
    if found is None:
        return graph.draw({}, " ".join([*legend, "Only facts show probabilities, as stated."]))
    legend += ["Probabilities are given the evidence."] if evidence.size else []
    values = {literal: found.probability(at) for at, literal in enumerate(literals)}
    return graph.draw(values, " ".join(legend))


def _best_proof(
    lineage: Lineage, literal: int, evidence: Ints, context: Context
) -> tuple[set[int], str]:
    """The rules of the likeliest proof, if there is one, and what to call it."""
    observed = Event(lineage, evidence, context)
    if observed.probability.is_zero():
        return set(), ""
    context.budget.watch.begin("proving")
    search = ProofSearch(lineage, context.budget, observed.belief())
    found, reasons, _, ranked = search.best(literal, 1)
    if not found:
        return set(), ""
    rules = {reasons.rule_of(node, way) for node, way in found[0].ways.items() if is_derived(node)}
    return rules, f"Orange: {'the likeliest' if ranked else 'a likely'} proof."


class ShownRule(NamedTuple):
    """A rule: the choice that it makes for its own head, if any, and its other literals."""

    number: int
    own: int | None
    body: list[int]


class ProofGraph:
    """A graph of about `limit` nodes: the `marked` rules, then those nearest the goals."""

    def __init__(
        self, lineage: Lineage, goals: _Goals, marked: set[int], limit: int, budget: Budget
    ) -> None:
        self._lineage, self._marked, self._budget = lineage, marked, budget
        self._by_head = CsrRows(lineage.atom_count(), lineage.rules.head)
        self._goals = goals
        self._widest = limit
        if not self._open(limit):
            self._widest = _WIDEST_COLLAPSED
            self._goals = goals[: max(1, limit // _NODES_A_GOAL)]
            self._open(limit)
        self._hidden_goals = len(goals) - len(self._goals)

    def literals(self) -> list[int]:
        """The literals whose probabilities the graph would show."""
        named = [node for node in self._met if term_of(self._lineage, node) != NO_TERM]
        return [*(literal for _, literal in self._goals), *named]

    def _open(self, limit: int) -> bool:
        """Choose the rules to show. Return whether those are all."""
        self._rules: dict[int, list[ShownRule]] = {}
        self._met: dict[int, bool] = {}  # Whether each atom or outcome is on a marked rule.
        frontier: list[tuple[bool, int, int]] = []
        ages, is_whole = count(), True

        def meet(literal: int, is_marked: bool) -> None:
            node = positive(literal)
            if node != TRUE and (node not in self._met or is_marked > self._met[node]):
                self._met[node] = is_marked
                if not is_outcome(node):
                    heappush(frontier, (not is_marked, next(ages), node))

        for _, literal in self._goals:
            meet(literal, self._is_marked(literal))
        gates = 0
        while frontier:
            _, _, atom = heappop(frontier)
            if atom in self._rules:
                continue
            numbers = sorted(self._rules_of(atom), key=lambda rule: rule not in self._marked)
            rules = [self._shown(rule) for rule in numbers[: self._widest]]
            is_fact = len(rules) == 1 and not rules[0].body
            if self._rules and not is_fact and len(self._met) + gates >= limit:
                is_whole = False
                continue
            self._rules[atom] = rules
            gates += 0 if is_fact else sum(map(_needs_gate, rules))
            for rule in rules:
                is_whole = is_whole and max(len(numbers), len(rule.body)) <= self._widest
                for literal in self._visible(rule.body):
                    meet(literal, rule.number in self._marked and not is_negated(literal))
        return is_whole and len(self._met) + gates <= _LEEWAY * limit

    def _visible(self, body: list[int]) -> list[int]:
        return body[: 2 * self._widest]

    def _rules_of(self, atom: int) -> list[int]:
        by_head, index = self._by_head, index_of(atom)
        self._budget.spend(100 + 10 * by_head.count(index))
        return [by_head[place] for place in range(by_head.start(index), by_head.end(index))]

    def _is_marked(self, literal: int) -> bool:
        is_atom = not (is_outcome(literal) or is_negated(literal))
        return is_atom and not self._marked.isdisjoint(self._rules_of(literal))

    def _shown(self, rule: int) -> ShownRule:
        lineage, choices = self._lineage, self._lineage.choices
        body = [literal for literal in lineage.rules.body(rule) if literal != TRUE]
        if body and is_outcome(body[-1]) and not is_negated(body[-1]):
            if choices.clause[choices.choice_of[index_of(body[-1])]] == lineage.rule_clause[rule]:
                return ShownRule(rule, body[-1], body[:-1])
        return ShownRule(rule, None, body)

    def _weight(self, outcome: int) -> str:
        return f"{self._lineage.choices.weight[index_of(outcome)]:.4g}"

    def draw(self, probabilities: Mapping[int, Scaled], legend: str) -> DotGraph:
        def value(literal: int) -> str:
            return probabilities[literal].text(4) if literal in probabilities else ""

        sketch, titles = Sketch(), {}
        for text, literal in self._goals:
            term = NO_TERM if literal in (TRUE, FALSE) else term_of(self._lineage, literal)
            name = "" if term == NO_TERM else self._lineage.symbols.text(term)
            is_free = literal in self._met and literal not in titles
            if is_free and (name == text or not (name or is_outcome(literal))):
                titles[literal] = text
                continue
            is_marked = self._is_marked(literal)
            sketch.node(text, "goal", text, value(literal), is_marked)
            if positive(literal) != TRUE:
                sketch.edge(text, positive(literal), is_marked, is_negated(literal))
        for node in self._met:
            self._draw_node(sketch, node, titles.get(node, ""), value)
        if self._hidden_goals:
            sketch.node("", "folded", f"{self._hidden_goals:,} more goals", "", False)
        return sketch.finish(legend)

    def _draw_node(
        self, sketch: Sketch, node: int, title: str, value: Callable[[int], str]
    ) -> None:
        term, is_marked = term_of(self._lineage, node), self._met[node]
        title = title or ("" if term == NO_TERM else self._lineage.symbols.text(term))
        if is_outcome(node):
            weight = value(node) or self._weight(node)
            sketch.node(node, "fact", title or "no head", weight, is_marked)
            return
        total = self._by_head.count(index_of(node))
        if node not in self._rules:
            detail = ", ".join(filter(None, [value(node), _counted(total, "", "rule")]))
            sketch.node(node, "folded", title or "…", detail, is_marked)
            return
        rules = self._rules[node]
        if total == 1 and rules[0].own is not None and not rules[0].body:
            weight = value(node) or self._weight(rules[0].own)
            sketch.node(node, "fact", title or "…", weight, is_marked)
            return
        if total == 1 and not title and rules[0].own is None:
            sketch.node(node, "gate", AND, "", is_marked)
            self._draw_body(sketch, node, rules[0])
            return
        sketch.node(node, "goal" if title else "gate", title or OR, value(node), is_marked)
        for rule in rules:
            gate = ("rule", rule.number) if _needs_gate(rule) else node
            if gate != node:
                weight = "" if rule.own is None else self._weight(rule.own)
                symbol = AND if rule.body else "" if weight else "certain"
                sketch.node(gate, "gate", symbol, weight, rule.number in self._marked)
                sketch.edge(node, gate, rule.number in self._marked)
            self._draw_body(sketch, gate, rule)
        _draw_rest(sketch, node, total - len(rules), "rule")

    def _draw_body(self, sketch: Sketch, gate: Hashable, rule: ShownRule) -> None:
        visible = self._visible(rule.body)
        for literal in visible:
            if literal == FALSE:
                sketch.node(TRUE, "gate", "certain", "", False)
            sketch.edge(gate, positive(literal), rule.number in self._marked, is_negated(literal))
        _draw_rest(sketch, gate, len(rule.body) - len(visible), "goal")


def _needs_gate(rule: ShownRule) -> bool:
    return rule.own is not None or len(rule.body) != 1


def _draw_rest(sketch: Sketch, whole: Hashable, number: int, noun: str) -> None:
    if number:
        key = (f"{noun}s", whole)
        sketch.node(key, "folded", _counted(number, "more ", noun), "", False)
        sketch.edge(whole, key, False)


def _counted(number: int, adjective: str, noun: str) -> str:
    return f"{number:,} {adjective}{noun}{'' if number == 1 else 's'}"
