"""Making a contraction fit in memory, by giving some variables one value at a time.

A variable is sliced only across the joins that it takes part in, so no product is repeated. Their
tables shrink by its size, and are not kept: a backward pass makes each slice's again.
"""

from __future__ import annotations

import math
from typing import NamedTuple, TypeAlias

from plp.circuit.contraction_tree import ContractionTree
from plp.limits import Budget
from plp.watch import MEGABYTE

BYTES_A_CELL = 8

_MOST_MEGABYTES = 3000
_SHARE_OF_LIMIT = 0.8
_WORKING_COPIES = 4  # Of the largest table: transposes, and derivatives.
_LARGEST_TABLE = 1 << 25  # Limits and Ctrl-C are noticed only between two joins.
_SMALL_TABLE = 1 << 12  # Its slices would each cost as much as it does.
_STEPS_A_TABLE = 50


class SlicedJoins(NamedTuple):
    """Joins that run once for each value of a variable, and make one table from the `inputs`."""

    variable: int
    inputs: list[int]
    steps: Steps


# How each table is made, in order: from two operands, or slice by slice.
Steps: TypeAlias = "dict[int, tuple[int, int] | SlicedJoins]"


def steps_within_memory(tree: ContractionTree, budget: Budget) -> Steps:
    megabytes = min(_MOST_MEGABYTES, _SHARE_OF_LIMIT * (budget.watch.memory or math.inf))
    return _steps(tree, megabytes * MEGABYTE / BYTES_A_CELL, budget)


def _steps(tree: ContractionTree, room: float, budget: Budget) -> Steps:
    """Slice around the largest tables, until the rest take half the room. Slices get the other."""
    budget.spend(_STEPS_A_TABLE * len(tree.operands))
    cells = {join: math.prod(tree.shape(join)) for join in tree.operands}
    held = sum(cells.values())
    steps: Steps = dict(tree.operands)
    whole = dict(tree.operands)  # The joins that are not sliced.
    readers = {operand: join for join, operands in whole.items() for operand in operands}
    for table in sorted(cells, key=lambda each: -cells[each]):
        fits = cells[table] <= _LARGEST_TABLE and held + _WORKING_COPIES * cells[table] <= room / 2
        if fits or cells[table] <= _SMALL_TABLE:
            break
        if table not in whole or readers.get(table) not in whole:
            continue
        free = [variable for variable in tree.variables[table] if tree.sizes[variable] > 1]
        spans = {variable: _joins_with(variable, table, tree, whole, readers) for variable in free}
        budget.spend(_STEPS_A_TABLE * sum(map(len, spans.values())))
        variable = max(free, key=lambda each: sum(cells[join] for join in spans[each][:-1]))
        inner = {join: whole.pop(join) for join in spans[variable]}
        for join in spans[variable][:-1]:
            held -= cells[join]
            del steps[join]
        sizes = [*tree.sizes[:variable], 1, *tree.sizes[variable + 1 :]]
        inner_steps = _steps(ContractionTree(sizes, tree.variables, inner), room / 2, budget)
        inputs = [each for operands in inner.values() for each in operands if each not in inner]
        steps[spans[variable][-1]] = SlicedJoins(variable, inputs, inner_steps)
    return steps


def _joins_with(
    variable: int,
    table: int,
    tree: ContractionTree,
    joins: dict[int, tuple[int, int]],
    readers: dict[int, int],
) -> list[int]:
    """Those of the joins that tables of the variable link to this one, each after what it reads."""
    while variable in tree.variables[table] and readers.get(table) in joins:
        table = readers[table]
    downwards = [table]
    for join in downwards:
        downwards += [t for t in joins[join] if t in joins and variable in tree.variables[t]]
    return downwards[::-1]
