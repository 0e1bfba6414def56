"""The min-fill heuristic, for machines on which goatd is not installed.

Eliminating a vertex links its neighbours to each other, and the next to go is the one that adds the
fewest links. Each vertex counts the triangles that it is in, from which its fill follows at once.
"""

from heapq import heapify, heappop, heappush
from typing import Final, final

from mypy_extensions import i64

from plp.arrays import Ints, Marks, mix
from plp.limits import Budget

# In steps, a few seconds. Only a graph that is far too wide takes more.
_PATIENCE: Final = 40_000_000
_PATIENCE_PER_EDGE: Final = 100
_STEPS_PER_RANKING: Final = 8


@final
class MinFill:
    """A graph that is eliminated a vertex at a time. A seed breaks ties at random."""

    def __init__(self, size: i64, seed: int | None, budget: Budget) -> None:
        self._seed: Final = seed
        self._budget: Final = budget
        self._patience: i64 = _PATIENCE
        self._neighbours: Final[list[set[int]]] = [set() for _ in range(size)]
        self._triangles: Final = Ints(size)
        self._bag_of: Final = Ints(size, -1)
        self._changed: Final = Ints()
        self._is_changed: Final = Marks(size)

    def decompose(
        self, edges: list[tuple[int, int]]
    ) -> tuple[list[list[int]], list[tuple[int, int]]]:
        """The bags, from the leaves up, and the edges of their forest.

        When patience runs out, the vertices that are left share one last bag.
        """
        self._patience += _PATIENCE_PER_EDGE * len(edges)
        for one, other in edges:
            self._link(one, other)
        bag_of = self._bag_of
        bags: list[list[int]] = []
        queue = [self._rank(vertex) for vertex in range(bag_of.size)]
        heapify(queue)
        while queue and self._patience > 0:
            rank = heappop(queue)
            vertex = rank[2]
            self._spend(_STEPS_PER_RANKING)
            if bag_of[vertex] < 0 and rank == self._rank(vertex):
                bag_of[vertex] = len(bags)
                bags.append([vertex, *self._eliminate(vertex)])
                for index in range(self._changed.size):
                    heappush(queue, self._rank(self._changed[index]))
        tree = self._tree(bags)
        if rest := [int(vertex) for vertex in range(bag_of.size) if bag_of[vertex] < 0]:
            bags.append(rest)
        return bags, tree

    def _tree(self, bags: list[list[int]]) -> list[tuple[int, int]]:
        """Each bag hangs from that of the first of its other vertices to be eliminated."""
        tree: list[tuple[int, int]] = []
        for index, bag in enumerate(bags):
            self._budget.tick(len(bag))
            later = [int(self._bag_of[vertex]) for vertex in bag[1:]]
            if later:
                tree.append((index, min([at for at in later if at >= 0], default=len(bags))))
        return tree

    def _rank(self, vertex: i64) -> tuple[int, int, int]:
        degree: i64 = len(self._neighbours[vertex])
        fill = degree * (degree - 1) // 2 - self._triangles[vertex]
        self._spend(_STEPS_PER_RANKING)
        return fill, degree if self._seed is None else mix(mix(self._seed, 1), vertex) >> 2, vertex

    def _eliminate(self, vertex: i64) -> list[int]:
        """Take a vertex out, and return its neighbours. `_changed` gets those with a new rank."""
        around = sorted(self._neighbours[vertex])
        self._changed.clear()
        self._is_changed.clear()
        self._is_changed.add(vertex)
        if 2 * self._triangles[vertex] < len(around) * (len(around) - 1):
            for index, one in enumerate(around):
                self._spend(index)
                for other in around[:index]:
                    self._link(one, other)
        for one in around:
            self._neighbours[one].remove(int(vertex))
            self._triangles[one] -= len(around) - 1
            self._note_change(one)
        self._neighbours[vertex].clear()
        return around

    def _link(self, one: int, other: int) -> None:
        near_one, near_other = self._neighbours[one], self._neighbours[other]
        if other in near_one:
            return
        self._spend(1)
        if self._patience > 0:
            self._spend(min(len(near_one), len(near_other)))
            common = near_one & near_other
            self._triangles[one] += len(common)
            self._triangles[other] += len(common)
            for third in common:
                self._triangles[third] += 1
                self._note_change(third)
        near_one.add(other)
        near_other.add(one)

    def _note_change(self, vertex: i64) -> None:
        if self._is_changed.add(vertex):
            self._changed.push(vertex)

    def _spend(self, steps: i64) -> None:
        """As with goatd, the steps do not count in the race between engines."""
        self._patience -= steps
        self._budget.tick(steps)
