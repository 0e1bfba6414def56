"""The ways to justify each part of a proof, and what justifying it must cost.

A *node* is a literal, or ~rule for the failure of a rule. An atom holds by one of its rules, a
negated atom by the failure of all of them, and a rule fails by one false literal.

Knuth's (1977) generalisation of Dijkstra's algorithm prices each node's cheapest tree. That is only
a guess, since a proof pays once for a choice that its tree meets twice. So the choices are split:
the *private* ones, which no tree meets twice, add up, and of the *shared* ones only the dearest
counts. That gives a true lower bound, which is tight on chains, grids and grammars.
"""

from collections.abc import Callable
from heapq import heappop, heappush
from typing import Final, final

from plp.arrays import CsrRows
from plp.limits import Budget
from plp.lineage.components import strongly_connected
from plp.lineage.graph import Lineage
from plp.lineage.literals import index_of, is_negated, is_outcome, is_positive_atom, negate

# All the sets of choices together. Beyond it choices share bits, which only loosens the bound.
_MOST_BITS: Final = 1 << 30


def is_leaf(node: int) -> bool:
    return node >= 0 and is_outcome(node)


def is_derived(node: int) -> bool:
    """Whether it is a positive atom. Only other nodes may justify each other in a cycle."""
    return node >= 0 and is_positive_atom(node)


@final
class Reasons:
    """The nodes below a literal, the `ways` to justify each, and their SCCs from the leaves up."""

    def __init__(self, lineage: Lineage, by_head: CsrRows, root: int, budget: Budget) -> None:
        self._lineage = lineage
        self._by_head = by_head
        self._budget = budget
        self.ways: dict[int, list[list[int]]] = {}
        self.components = strongly_connected([root], self._expand)
        self.leaves = [node for node in self.ways if is_leaf(node)]

    def choice_of(self, leaf: int) -> int:
        return self._lineage.choices.choice_of[index_of(leaf)]

    def _ways_of(self, node: int) -> list[list[int]]:
        rules, by_head = self._lineage.rules, self._by_head
        if node < 0:
            return [[negate(literal)] for literal in rules.body(~node)]
        if is_outcome(node):
            return []
        atom = index_of(node)
        own = [int(by_head[place]) for place in range(by_head.start(atom), by_head.end(atom))]
        return [[~rule for rule in own]] if is_negated(node) else [rules.body(at) for at in own]

    def rule_of(self, atom: int, way: int) -> int:
        return self._by_head[self._by_head.start(index_of(atom)) + way]

    def _expand(self, node: int) -> list[int]:
        self.ways[node] = self._ways_of(node)
        parts = [part for way in self.ways[node] for part in way]
        self._budget.spend(20 * (len(parts) + 1))
        return parts[::-1]

    def shared_choices(self) -> set[int]:
        """The choices that one proof's tree may meet twice."""
        numbers: dict[int, int] = {}
        for leaf in self.leaves:
            numbers.setdefault(self.choice_of(leaf), len(numbers))
        width = max(64, _MOST_BITS // len(self.ways))
        below = {leaf: 1 << numbers[self.choice_of(leaf)] % width for leaf in self.leaves}
        twice = 0
        for component in self.components:
            if not is_leaf(component[0]):
                twice |= self._met_twice(component, below)
        return {choice for choice, number in numbers.items() if twice >> number % width & 1}

    def _met_twice(self, component: list[int], below: dict[int, int]) -> int:
        """The choices that an SCC's rules meet twice, as bits. Record all those `below` it."""
        everything = twice = repeated = 0
        is_linear = len(component) == 1 or all(is_derived(node) for node in component)
        steps: list[tuple[int, list[int], int]] = []
        for node in component:
            for way in self.ways[node]:
                self._budget.spend(20 * len(way) + (everything.bit_length() >> 9))
                inside = [part for part in way if part not in below]
                is_linear = is_linear and len(inside) < 2
                met = 0
                for part in way:
                    twice |= met & below.get(part, 0)
                    met |= below.get(part, 0)
                repeated |= everything & met
                everything |= met
                steps.append((node, inside, met))
        for node in component:
            below[node] = everything
        if not is_linear:
            return everything
        is_cycle = any(inside for _, inside, _ in steps)
        return twice | self._met_along(steps, repeated & ~twice) if is_cycle else twice

    def _met_along(self, steps: list[tuple[int, list[int], int]], suspects: int) -> int:
        """The `suspects` that one proof may meet twice in a linear SCC.

        It crosses by a simple path, so never by two rules of one head, nor by an edge both ways.
        """
        first_user: dict[int, tuple[int, list[int]]] = {}
        twice = 0
        for head, inside, met in steps:
            met &= suspects & ~twice
            while met:
                self._budget.spend(20)
                bit = met.bit_length() - 1
                met ^= 1 << bit
                if bit not in first_user:
                    first_user[bit] = (head, inside)
                    continue
                other, others_inside = first_user[bit]
                if head == other:
                    first_user[bit] = (head, inside if inside == others_inside else [])
                elif inside == [other] and others_inside == [head]:
                    first_user[bit] = (-1, [])
                else:
                    twice |= 1 << bit
        return twice

    def cheapest(
        self, leaves: dict[int, int], price: Callable[[int, list[int], dict[int, int]], int]
    ) -> dict[int, int]:
        """The least price of each node that has a proof, from the price of a way by its parts."""
        costs = leaves.copy()
        for component in self.components:
            members = set(component)
            readers: dict[int, list[tuple[int, list[int]]]] = {}
            ready: list[tuple[int, int]] = []
            for node in component:
                for way in self.ways[node]:
                    self._budget.spend(20 + 10 * len(way))
                    # A failure need not wait for the cycle that it is on, nor pay for it.
                    parts = way if is_derived(node) else [p for p in way if p not in members]
                    for part in members.intersection(parts):
                        readers.setdefault(part, []).append((node, parts))
                    if all(part in costs for part in parts):
                        heappush(ready, (price(node, parts, costs), node))
            while ready:
                cost, node = heappop(ready)
                if node not in costs:
                    costs[node] = cost
                    for reader, parts in readers.get(node, []):
                        if reader not in costs and all(part in costs for part in parts):
                            heappush(ready, (price(reader, parts, costs), reader))
        return costs


@final
class CostEstimates:
    """For each node that has a proof: a `guess` at its cost, the least that its `private` choices
    cost, and the `least` that all of it does.
    """

    def __init__(self, reasons: Reasons, costs: dict[int, int], shared: set[int]) -> None:
        self._reasons = reasons
        self._costs = costs
        self._floors: dict[int, int] = {}
        own = {leaf: 0 if reasons.choice_of(leaf) in shared else costs[leaf] for leaf in costs}
        self.guess = reasons.cheapest(costs, total_cost)
        self.private = self.guess if own == costs else reasons.cheapest(own, total_cost)
        self.least = self.guess if own == costs else reasons.cheapest(costs, self._at_least)

    def tighten(self, floors: dict[int, int]) -> None:
        """Estimate again, knowing the true costs of some nodes."""
        self._floors = floors
        self.guess = self._reasons.cheapest(self._costs, self._likely)
        self.least = self._reasons.cheapest(self._costs, self._at_least)

    def _likely(self, node: int, parts: list[int], guess: dict[int, int]) -> int:
        return max(total_cost(node, parts, guess), self._floors.get(node, 0))

    def _at_least(self, node: int, parts: list[int], least: dict[int, int]) -> int:
        dearest = max([least[part] - self.private[part] for part in parts], default=0)
        return max(total_cost(node, parts, self.private) + dearest, self._floors.get(node, 0))


def total_cost(node: int, parts: list[int], costs: dict[int, int]) -> int:
    total = 0
    for part in parts:
        total += costs[part]
    return total
