"""Tree decompositions by min-fill: that of the library goatd if it is installed, or our own."""

from functools import partial
from importlib import import_module
from typing import Any, Final

from plp.compiler.min_fill import MinFill
from plp.limits import Budget

# Only a graph that is far too wide takes the library this long, so runs still repeat.
_PATIENCE_MS: Final = 1000


def decompose(
    size: int, edges: list[tuple[int, int]], budget: Budget, seed: int | None = None
) -> tuple[list[list[int]], list[list[int]]]:
    """The bags of a tree decomposition, and the neighbours of each. A seed breaks ties at random.

    The library cannot be stopped, and on some graphs runs far past its own deadline.
    """
    goatd = _library()
    if goatd is None:
        bags, tree = MinFill(size, seed, budget).decompose(edges)
    else:
        solve = partial(
            goatd.decompose,
            goatd.Graph(size, edges),
            order="minfill",
            ties=None if seed is None else "sample",
            seed=seed,
            budget_ms=_PATIENCE_MS,
        )
        found = budget.watch.wait_for(solve)
        bags, tree = found.bags, found.edges
    links: list[list[int]] = [[] for _ in bags]
    for one, other in tree:
        links[one].append(other)
        links[other].append(one)
    return bags, links


def _library() -> Any:
    try:
        return import_module("goatd")
    except ImportError:
        return None


def downwards(links: list[list[int]], top: int) -> list[tuple[int, int]]:
    """Each bag of the tree below `top` with its parent, breadth first."""
    order = [(top, top)]
    for bag, parent in order:
        order += [(child, bag) for child in links[bag] if child != parent]
    return order
