"""Sums and maxima of a product of dense factors, without a lineage or a circuit.

States that the evidence or the zeros rule out are dropped first. Then each variable gets an
indicator, by which the sum's derivative is that variable's marginal (Darwiche, 2003).
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, combinations
from typing import NamedTuple

import numpy as np

from plp.circuit.contraction_tree import ContractionTree, annealed
from plp.circuit.scaled import Scaled
from plp.circuit.tree_pass import LeafEntries, TreePass
from plp.circuit.wide import Array, WideArray
from plp.compiler.decomposition import decompose, downwards
from plp.errors import LimitError
from plp.limits import Budget

_STEPS_A_FACTOR = 200
_MOST_STEPS = 1e15  # About a year.


class DenseFactor(NamedTuple):
    """A number for each joint state of the `scope`, whose last variable runs fastest."""

    scope: Sequence[int]
    cells: Array


class FactorGraph:
    """The product of some factors, over those states of each variable that are in its `domains`.

    It is planned either to `maximise`, for `best_state`, or to sum.
    """

    def __init__(
        self,
        sizes: Sequence[int],
        factors: list[DenseFactor],
        domains: Mapping[int, list[int]],
        maximise: bool,
        budget: Budget,
    ) -> None:
        self._sizes = sizes
        self._maximise = maximise
        self._budget = budget
        budget.watch.begin("simplifying")
        self._domains, factors = _consistent(sizes, factors, domains, budget)
        budget.watch.begin("compiling")
        builder = _TreeBuilder([len(self._domains.get(v, ())) for v in range(len(sizes))], budget)
        self._tree = builder.tree(factors)
        self._steps: float | None = None
        self._indicators = builder.indicators
        self._cells = builder.cells

    def plan(self, step_budget: float = math.inf) -> float:
        """Improve the order of the contraction, and return the steps that it should take."""
        self._budget.watch.begin("compiling")
        self._tree, self._steps = annealed(self._tree, self._maximise, self._budget, step_budget)
        return self._steps

    def total(self) -> Scaled:
        """The sum over all joint states."""
        return _scaled(self._pass(keeps=False).value())[0]

    def marginals(self, variables: Iterable[int]) -> tuple[Scaled, dict[int, list[Scaled]]]:
        """The `total`, and the share that each state of these variables has in it."""
        shares = {v: [Scaled()] * self._sizes[v] for v in variables}
        free = [variable for variable in shares if variable in self._indicators]
        found: Iterator[Scaled] = iter(())
        if free:
            leaves = [self._indicators[variable] for variable in free]
            weights = self._pass(keeps=True).derivatives(leaves)
            starts = [0, *accumulate(len(self._domains[variable]) for variable in free[:-1])]
            totals, parts = weights.shares(starts)
            total, found = _scaled(totals)[0], iter(_scaled(parts))
        else:
            total = self.total()
        for variable, row in shares.items():
            for state in self._domains[variable]:
                row[state] = next(found) if variable in self._indicators else Scaled(1.0)
        return total, shares

    def best_state(self) -> tuple[Scaled, dict[int, int]]:
        """The greatest weight of a joint state and, unless that is 0, each variable's state."""
        tree_pass = self._pass(keeps=True)
        weight, chosen = _scaled(tree_pass.value())[0], tree_pass.best_values()
        return weight, {v: left[chosen.get(v, 0)] for v, left in self._domains.items() if left}

    def _pass(self, keeps: bool) -> TreePass:
        steps = self.plan() if self._steps is None else self._steps
        width = max(map(len, self._tree.variables))
        if steps > _MOST_STEPS:
            raise LimitError(f"contraction cannot run: the network is of width {width}")
        self._budget.watch.begin("compiling").count_parts("contraction", width=width)
        self._budget.watch.begin("evaluating")
        counts = [len(each) for each in self._cells]
        bounds = [0, *accumulate(counts)]
        places = np.arange(bounds[-1]) - np.repeat(bounds[:-1], counts)
        entries = LeafEntries(bounds, places, WideArray.of(np.concatenate(self._cells)))
        return TreePass(self._tree, entries, self._maximise, keeps, self._budget)


def _scaled(numbers: WideArray) -> list[Scaled]:
    parts = numbers.as_scaled().tolist()
    return list(map(Scaled, parts[::2], parts[1::2]))


def _consistent(
    sizes: Sequence[int],
    factors: list[DenseFactor],
    domains: Mapping[int, list[int]],
    budget: Budget,
) -> tuple[dict[int, list[int]], list[DenseFactor]]:
    """Drop the states for which a factor has only zeros, until there are none: arc consistency.

    Return the states that are left, and the factors over those. If no joint state is, that is a 0.
    """
    domains = dict(domains)

    def restricted(factor: DenseFactor) -> DenseFactor:
        budget.spend(_STEPS_A_FACTOR + factor.cells.size // 8)
        cells, after = factor.cells, factor.cells.size
        for variable in factor.scope:
            after //= sizes[variable]
            if len(domains[variable]) < sizes[variable]:
                cells = cells.reshape(-1, sizes[variable], after).take(domains[variable], 1).ravel()
        return DenseFactor([each for each in factor.scope if len(domains[each]) > 1], cells)

    pending = {at: factor for at, factor in enumerate(factors) if not factor.cells.all()}
    readers: dict[int, dict[int, DenseFactor]] = {variable: {} for variable in domains}
    for at, factor in pending.items():
        for variable in factor.scope:
            readers[variable][at] = factor
    is_possible = all(domains.values())
    while pending and is_possible:
        scope, cells = restricted(pending.pop(next(iter(pending))))
        support = (cells > 0).reshape([len(domains[variable]) for variable in scope])
        is_possible = bool(support.any())
        for axis, variable in enumerate(scope):
            alive = support.any(tuple(other for other in range(len(scope)) if other != axis))
            if not alive.all():
                domains[variable] = np.compress(alive, domains[variable]).tolist()
                pending.update(readers[variable])
    if not is_possible:
        return {variable: [] for variable in domains}, [DenseFactor([], np.zeros(1))]
    return domains, list(map(restricted, factors))


class _TreeBuilder:
    """Joins the factors by bucket elimination (Dechter, 1999), in a min-fill order."""

    def __init__(self, sizes: list[int], budget: Budget) -> None:
        self.cells: list[Array] = []  # Those of each leaf. The leaves are the first tables.
        self.indicators: dict[int, int] = {}
        self._tree = ContractionTree(sizes, [], {})
        self._uses = [0] * len(sizes)  # By the tables that are still to be joined.
        self._budget = budget

    def tree(self, factors: list[DenseFactor]) -> ContractionTree:
        tables = self._leaves(factors)
        variables, order = self._tree.variables, self._order(factors)
        position = {variable: at for at, variable in enumerate(order)}
        buckets: list[list[int]] = [[] for _ in range(len(order) + 1)]

        def put(table: int) -> None:
            buckets[min(map(position.__getitem__, variables[table]), default=-1)].append(table)

        for table in tables:
            put(table)
        for bucket in filter(None, buckets):
            table, *others = sorted(bucket, key=lambda each: len(variables[each]))
            for other in others:
                table = self._join(table, other)
            if bucket is not buckets[-1]:
                put(table)
        return self._tree

    def _leaves(self, factors: list[DenseFactor]) -> list[int]:
        """Add the leaves, and join each indicator to the smallest factor of its variable."""
        sizes = self._tree.sizes
        free = [variable for variable, size in enumerate(sizes) if size > 1]
        unused = set(free).difference(*[factor.scope for factor in factors])
        ones = [DenseFactor([variable], np.ones(sizes[variable])) for variable in sorted(unused)]
        factors = sorted([DenseFactor([], np.ones(1)), *ones, *factors], key=lambda f: f.cells.size)
        tables = [self._leaf(factor) for factor in factors]
        self.indicators = {v: self._leaf(DenseFactor([v], np.ones(sizes[v]))) for v in free}
        waiting = dict(self.indicators)
        for at, factor in enumerate(factors):
            for variable in factor.scope:
                if variable in waiting:
                    tables[at] = self._join(tables[at], waiting.pop(variable))
        return tables

    def _leaf(self, factor: DenseFactor) -> int:
        for variable in factor.scope:
            self._uses[variable] += 1
        self.cells.append(factor.cells)
        self._tree.variables.append(list(factor.scope))
        return len(self.cells) - 1

    def _join(self, left: int, right: int) -> int:
        variables, uses = self._tree.variables, self._uses
        self._budget.spend(_STEPS_A_FACTOR + len(variables[left]) + len(variables[right]))
        union = dict.fromkeys(variables[left])
        for variable in variables[right]:
            if variable in union:
                uses[variable] -= 1
            union[variable] = None
        self._tree.operands[len(variables)] = left, right
        variables.append([variable for variable in union if uses[variable] > 1])
        return len(variables) - 1

    def _order(self, factors: list[DenseFactor]) -> list[int]:
        """The variables from the leaves of a tree decomposition up to its largest bag."""
        edges = {edge for factor in factors for edge in combinations(sorted(factor.scope), 2)}
        bags, links = decompose(len(self._uses), sorted(edges), self._budget)
        order: dict[int, None] = {}
        seen: set[int] = set()
        for top in sorted(range(len(bags)), key=lambda bag: -len(bags[bag])):
            for bag, _ in [] if top in seen else downwards(links, top):
                seen.add(bag)
                order.update(dict.fromkeys(bags[bag]))
        return list(order)[::-1]
