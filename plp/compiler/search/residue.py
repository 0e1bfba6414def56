"""What is left of a formula once some choices are decided.

A residue is a flat run of integers, which is also its key in the cache: the number of open
demands, each one's literal and tag, and then each rule that still matters as its head, its length
and its undecided literals. Rules keep the formula's order, so atoms come before their readers.
"""

from typing import final

from librt.vecs import vec
from mypy_extensions import i32, i64

from plp.arrays import Ints
from plp.lineage.formula import Formula


@final
class Residue:
    """A rule is addressed by the position of its head."""

    def __init__(self, cells: Ints) -> None:
        self.cells: vec[i32] = cells.items[0 : cells.size]

    def key(self) -> bytes:
        return bytes(self.cells)

    def __getitem__(self, position: i64) -> i64:
        return i64(self.cells[position])

    def first_rule(self) -> i64:
        return 1 + 2 * self[0]

    def demand_count(self) -> i64:
        return self[0]

    def demanded(self, demand: i64) -> i64:
        return self[1 + 2 * demand]

    def tag(self, demand: i64) -> i64:
        return self[2 + 2 * demand]

    def end(self) -> i64:
        return len(self.cells)

    def after(self, rule: i64) -> i64:
        """The next rule; also the end of this one's literals, which start at `rule + 2`."""
        return rule + 2 + self[rule + 1]


def whole_residue(formula: Formula) -> Residue:
    rules = formula.rules
    cells = Ints(1, formula.demands.count())
    for demand in range(formula.demands.count()):
        cells.push(formula.demands.literal[demand])
        cells.push(formula.demands.tag[demand])
    for rule in range(rules.count()):
        cells.push(rules.head[rule])
        cells.push(rules.length(rule))
        for index in range(rules.start(rule), rules.end(rule)):
            cells.push(rules.literals[index])
    return Residue(cells)
