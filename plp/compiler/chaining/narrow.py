"""An order for the rules of an acyclic formula, causes first, that keeps few vertices live.

An atom or a choice is *live* from the first rule that mentions it to the last. To keep the fewest
is register allocation, which is NP-hard (Sethi, 1975). So this is greedy: it works towards the end
of a live vertex that needs few further rules, and leaves few new vertices live.
"""

import math
from typing import Final, final

from mypy_extensions import i64

from plp.arrays import CsrRows, Ints, Marks, mix
from plp.limits import Budget
from plp.lineage.formula import LogicFormula

_NONE: Final = -1
_MOST_RULES_AHEAD: Final = 2000
_HORIZON: Final = 8  # No goal is taken that needs so many times the rules of another.
_LOOKS_A_STEP: Final = 8
_MOST_BITS: Final = 200.0


@final
class Mentions:
    """The vertices that each rule mentions, its head first, and the rules that mention each."""

    def __init__(self, formula: LogicFormula) -> None:
        rules, rule_at, vertex_at = formula.rules, Ints(), Ints()
        met = Marks(formula.vertex_count())
        for rule in range(rules.count()):
            met.clear()
            rule_at.push(rule)
            vertex_at.push(rules.head[rule])
            for index in range(rules.start(rule), rules.end(rule)):
                vertex = formula.vertex(rules.literals[index])
                if met.add(vertex):
                    rule_at.push(rule)
                    vertex_at.push(vertex)
        self.formula: Final = formula
        self.vertices: Final = CsrRows(rules.count(), rule_at, vertex_at)
        self.rules: Final = CsrRows(formula.vertex_count(), vertex_at, rule_at)
        self.bits: Final = _bits(formula)
        self.heights: Final = _heights(formula)


def _heights(formula: LogicFormula) -> list[float]:
    """The logarithm of the size of the tree below each atom."""
    rules, heights = formula.rules, [0.0] * formula.vertex_count()
    for rule in range(rules.count()):
        for index in range(rules.start(rule), rules.end(rule)):
            one, other = heights[rules.head[rule]], heights[formula.vertex(rules.literals[index])]
            heights[rules.head[rule]] = max(one, other) + math.log2(1.0 + 2.0 ** -abs(one - other))
    return heights


def _bits(formula: LogicFormula) -> list[float]:
    """The logarithm of each vertex's number of states. A variable's atoms share theirs."""
    leaders, members = formula.leaders(), Ints(formula.atom_count())
    for atom in range(leaders.size):
        members[leaders[atom]] += 1
    sizes = [float(members[leader]) for leader in leaders.to_list()]
    atoms = [math.log2(size + 1.0) / size for size in sizes]
    return atoms + [math.log2(formula.outcome_count(at)) for at in range(formula.choice_count())]


@final
class NarrowOrder:
    """One greedy `order`, and the sum of its `states` by estimate. Each seed gives another.

    It is given up, with infinitely many states, once it has more than `limit`, or the budget's
    count reaches the deadline.
    """

    def __init__(
        self, mentions: Mentions, seed: i64, limit: float, deadline: i64, budget: Budget
    ) -> None:
        formula = mentions.formula
        self.order: Final = Ints()
        self.states = 0.0
        self.mentions: Final = mentions
        self._formula: Final = formula
        self._budget: Final = budget
        self._seed = seed
        self._haste = 0.5 * float(1 << seed % 3)  # How many bits a doubling of the rules is worth.
        self._is_placed: Final = Ints(formula.rules.count())
        self._unplaced: Final = Ints()  # How many of the rules that mention each vertex,
        self._undefined: Final = Ints(formula.vertex_count())  # and of those that define it.
        for vertex in range(formula.vertex_count()):
            self._unplaced.push(mentions.rules.count(vertex))
        for rule in range(formula.rules.count()):
            self._undefined[formula.rules.head[rule]] += 1
        self._last_rule = formula.rules.count() - 1
        self._live: Final = Ints()
        self._live_bits = 0.0
        self._needed: Final = Ints()
        self._is_needed: Final = Marks(formula.rules.count())
        self._is_opened: Final = Marks(formula.vertex_count())
        self._touched: Final = Ints()
        self._touches: Final = Ints(formula.vertex_count())
        while self.order.size < formula.rules.count():
            self._place(self._next_rule())
            self.states += 2.0 ** min(self._live_bits, _MOST_BITS)
            if self.states > limit or self._live_bits > _MOST_BITS or budget.spent > deadline:
                self.states = math.inf
                break

    def _next_rule(self) -> i64:
        """Work towards the live vertex whose end has the lowest price, the oldest of equals."""
        live = self._live
        if not live.size:
            while self._is_placed[self._last_rule]:
                self._last_rule -= 1
            return self._ready_below(self._last_rule)
        goal, least, most_rules = live.last(), math.inf, _MOST_RULES_AHEAD
        for position in range(live.size - 1, -1, -1):
            vertex = live[position]
            if self._gather(vertex, most_rules):
                most_rules = min(most_rules, _HORIZON * self._needed.size)
                price = self._growth() + self._haste * math.log2(self._needed.size)
                price += self._noise(vertex)
                if price <= least:
                    goal, least = vertex, price
        return self._ready_towards(goal)

    def _ready_towards(self, goal: i64) -> i64:
        """A rule that mentions the vertex and can be placed, or else one below such a rule."""
        rules, first = self.mentions.rules, i64(_NONE)
        self._budget.spend(self._live.size + rules.count(goal) // _LOOKS_A_STEP)
        for index in range(rules.start(goal), rules.end(goal)):
            if not self._is_placed[rules[index]]:
                if self._missing(rules[index]) == _NONE:
                    return rules[index]
                first = rules[index] if first == _NONE else first
        return self._ready_below(first)

    def _noise(self, vertex: i64) -> float:
        """Up to two bits, by which the later seeds vary the order."""
        return float(mix(self._seed, vertex) % 256 * (self._seed // 3 % 3)) / 256.0

    def _gather(self, goal: i64, most: i64) -> bool:
        """List in `_needed` the rules to place before a vertex's life ends, if they are so few."""
        rules, vertices, needed = self.mentions.rules, self.mentions.vertices, self._needed
        by_head = self._formula.by_head
        if self._unplaced[goal] > most:
            return False
        needed.clear()
        self._is_needed.clear()
        self._is_opened.clear()
        for index in range(rules.start(goal), rules.end(goal)):
            self._need(rules[index])
        position, looks = i64(0), rules.count(goal)
        while position < needed.size and needed.size <= most:
            reader = needed[position]
            looks += vertices.count(reader)
            for index in range(vertices.start(reader) + 1, vertices.end(reader)):
                atom = vertices[index]
                if self._undefined[atom] and self._is_opened.add(atom):
                    looks += by_head.count(atom)
                    for rule in range(by_head.start(atom), by_head.end(atom)):
                        self._need(rule)
            position += 1
        self._budget.spend(1 + looks // _LOOKS_A_STEP)
        return needed.size <= most

    def _need(self, rule: i64) -> None:
        if not self._is_placed[rule] and self._is_needed.add(rule):
            self._needed.push(rule)

    def _growth(self) -> float:
        """By how many bits the state would grow, once the needed rules were placed."""
        mentions, vertices, touches = self.mentions, self.mentions.vertices, self._touches
        for position in range(self._needed.size):
            rule = self._needed[position]
            for index in range(vertices.start(rule), vertices.end(rule)):
                if not touches[vertices[index]]:
                    self._touched.push(vertices[index])
                touches[vertices[index]] += 1
        growth = 0.0
        while self._touched.size:
            vertex = self._touched.pop()
            if touches[vertex] < self._unplaced[vertex]:
                growth += mentions.bits[vertex]
            if self._unplaced[vertex] < mentions.rules.count(vertex):
                growth -= mentions.bits[vertex]
            touches[vertex] = 0
        return growth

    def _missing(self, rule: i64) -> i64:
        """Of the body's atoms that still have rules to be placed, the one with most below it."""
        vertices, missing, most = self.mentions.vertices, i64(_NONE), -math.inf
        for index in range(vertices.start(rule) + 1, vertices.end(rule)):
            atom = vertices[index]
            if self._undefined[atom] and self.mentions.heights[atom] + self._noise(atom) > most:
                missing, most = atom, self.mentions.heights[atom] + self._noise(atom)
        return missing

    def _ready_below(self, rule: i64) -> i64:
        atom = self._missing(rule)
        while atom != _NONE:
            self._budget.spend(1 + self._formula.by_head.count(atom) // _LOOKS_A_STEP)
            rule = self._formula.by_head.start(atom)
            while self._is_placed[rule]:
                rule += 1
            atom = self._missing(rule)
        return rule

    def _place(self, rule: i64) -> None:
        mentions, vertices, live = self.mentions, self.mentions.vertices, self._live
        self.order.push(rule)
        self._is_placed[rule] = 1
        self._undefined[self._formula.rules.head[rule]] -= 1
        for index in range(vertices.start(rule), vertices.end(rule)):
            vertex = vertices[index]
            if self._unplaced[vertex] == mentions.rules.count(vertex):
                live.push(vertex)
            self._unplaced[vertex] -= 1
        kept: i64 = 0
        self._live_bits = 0.0
        for position in range(live.size):
            if self._unplaced[live[position]]:
                live[kept] = live[position]
                self._live_bits += mentions.bits[live[kept]]
                kept += 1
        live.size = kept
