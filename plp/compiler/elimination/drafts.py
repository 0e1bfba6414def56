"""Tables under construction, and what all those of one elimination have in common."""

from typing import Final, final

from mypy_extensions import i64

from plp.compiler.elimination.factors import Factor, Factors
from plp.compiler.elimination.forget import ForgetStep
from plp.compiler.elimination.layout import RowLayout
from plp.compiler.elimination.plan import Plan, Scope, bag_of
from plp.compiler.elimination.supports import Supports
from plp.compiler.elimination.table import Row, StateTable

_EVERY_SLOT: Final = -1


@final
class TableBuilder:
    """Write a state in `row`, then `put` the product that reaches it."""

    def __init__(self, row: Row, forget: ForgetStep | None, table: StateTable) -> None:
        self.row: Final = row
        self.table: Final = table
        self._forget: Final = forget

    def reduce(self) -> bool:
        """Take the forget step, and say whether the row survives it."""
        forget = self._forget
        return forget is None or forget.apply(self.row)

    def put(self, left: i64, right: i64) -> None:
        if self.reduce():
            self.table.add(self.row, left, right)


@final
class TableMaker:
    """Starts the tables of one elimination, which share a layout and their supports."""

    def __init__(self, factors: Factors, plan: Plan) -> None:
        self.factors: Final = factors
        self.layout: Final = RowLayout(factors, plan)
        self.supports: Final = Supports(self.layout, factors.budget)

    def for_bag(self, bag: Scope, checked: set[int], pivots: i64) -> TableBuilder:
        layout = self.layout
        self.factors.budget.spend(64)
        stride = layout.stride(bag.boundary(layout.variables, 0.0))
        forget = ForgetStep(layout, self.supports, bag, checked, pivots)
        return TableBuilder(Row(layout.stride(bag)), forget, self._table(stride))

    def for_factor(self, factor: Factor) -> TableBuilder:
        return self.for_bag(bag_of(factor), set(), _EVERY_SLOT)

    def intermediate(self, row: Row) -> TableBuilder:
        """A table on the way to a factor's own, which keeps rows as they are."""
        return TableBuilder(row, None, self._table(row.size))

    def _table(self, stride: i64) -> StateTable:
        return StateTable(stride, self.factors.builder, self.factors.budget)
