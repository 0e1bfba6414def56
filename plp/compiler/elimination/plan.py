"""A plan: the order in which tables are joined, two at a time, and an estimate of its cost.

Tables are numbered factors first. A variable leaves the tables as soon as one of them holds all
the factors that mention it.
"""

from typing import Final, final

from mypy_extensions import i64

from plp.arrays import Ints
from plp.compiler.elimination.cases import MOST_CASES
from plp.compiler.elimination.factors import Factor, Factors
from plp.compiler.elimination.maxima import Maxima
from plp.compiler.elimination.variables import GUESSED, INTERNAL, PLAIN, Variables

INFEASIBLE: Final = 1e300
MOST_ON_CYCLES: Final = 61  # Supports are bits of one word.
_WIDEST: Final = 400
_CYCLE_STEPS: Final = 4.0  # A product costs this many times more where it carries supports.
_CYCLE_SELECTIVITY: Final = 1.4  # Most states have a cycle's atom true, so most pairs agree on it.
_MATCHES_UNPINNED: Final = 3.0  # How many values match a row, where neither side has pinned one,
_MATCHES_HALF_PINNED: Final = 1.5  # and where one side has.


def _growth(count: i64, variable: i64, variables: Variables) -> float:
    """By how much a table grows with its `count`-th atom that has supports. Fitted to `grid` and to
    `smokers`. States are partitions where links work both ways, and otherwise preorders.
    """
    if not variables.is_undirected:
        return 2.5 + 0.1 * float(count * count * count)
    if variables.kind[variable] == GUESSED:
        return 2.8 + 0.15 * float(count)
    return 2.5 + 0.1 * float(count)


@final
class Scope:
    """A table's variables, ascending, each with how many of its factors define it and read it."""

    def __init__(self, room: i64) -> None:
        self._cells: Final = Ints(3 * room)
        self.size: i64 = 0
        self.rows = 1.0

    def variable(self, position: i64) -> i64:
        return self._cells[3 * position]

    def defined(self, position: i64) -> i64:
        return self._cells[3 * position + 1]

    def read(self, position: i64) -> i64:
        return self._cells[3 * position + 2]

    def add(self, variable: i64, defined: i64, read: i64) -> None:
        if self.size and self.variable(self.size - 1) == variable:
            self._cells[3 * self.size - 2] += defined
            self._cells[3 * self.size - 1] += read
            return
        assert self.size == 0 or self.variable(self.size - 1) < variable
        self._cells[3 * self.size] = variable
        self._cells[3 * self.size + 1] = defined
        self._cells[3 * self.size + 2] = read
        self.size += 1

    def is_complete(self, position: i64, variables: Variables) -> bool:
        """Whether all the variable's rules are in the table."""
        return self.defined(position) == variables.definers[self.variable(position)]

    def is_pinned(self, position: i64, variables: Variables) -> bool:
        """Whether the table knows the variable's value, and not only what has fired so far."""
        return self.read(position) > 0 or self.is_complete(position, variables)

    def is_finished(self, position: i64, variables: Variables) -> bool:
        all_read = self.read(position) == variables.readers[self.variable(position)]
        return all_read and self.is_complete(position, variables)

    def is_half_defined(self, position: i64, variables: Variables) -> bool:
        return self.defined(position) > 0 and not self.is_complete(position, variables)

    def merges_with(self, other: "Scope", variables: Variables) -> bool:
        """Whether a join would pool what has fired for a variable on the two sides, or supports."""
        theirs: i64 = 0
        for mine in range(self.size):
            while theirs < other.size and other.variable(theirs) < self.variable(mine):
                theirs += 1
            if theirs < other.size and other.variable(theirs) == self.variable(mine):
                is_plain = variables.kind[self.variable(mine)] == PLAIN
                if not is_plain or (self.defined(mine) and other.defined(theirs)):
                    return True
        return False

    def union(self, other: "Scope") -> "Scope":
        both = Scope(self.size + other.size)
        mine: i64 = 0
        theirs: i64 = 0
        while mine < self.size or theirs < other.size:
            if theirs == other.size or (
                mine < self.size and self.variable(mine) <= other.variable(theirs)
            ):
                both.add(self.variable(mine), self.defined(mine), self.read(mine))
                mine += 1
            else:
                both.add(other.variable(theirs), other.defined(theirs), other.read(theirs))
                theirs += 1
        return both

    def boundary(self, variables: Variables, rows: float) -> "Scope":
        """The variables that other tables still mention, for a table of at most `rows` rows."""
        kept = Scope(self.size)
        supported: i64 = 0
        for position in range(self.size):
            if not self.is_finished(position, variables):
                kept.add(self.variable(position), self.defined(position), self.read(position))
                if self.has_supports(position, variables):
                    supported += 1
                    kept.rows *= _growth(supported, self.variable(position), variables)
                else:
                    kept.rows *= self._states(position, variables)
        kept.rows = min(kept.rows, rows)
        return kept

    def has_supports(self, position: i64, variables: Variables) -> bool:
        kind = variables.kind[self.variable(position)]
        return kind == INTERNAL or (kind == GUESSED and self.defined(position) > 0)

    def _states(self, position: i64, variables: Variables) -> float:
        values = float(variables.value_count(self.variable(position)))
        half_defined = self.is_half_defined(position, variables)
        return 2.0 * values - 1.0 if half_defined and self.read(position) else values


def bag_of(factor: Factor) -> Scope:
    """All the variables of a factor."""
    roles = [2 * variable for variable in factor.reads.to_list()]
    roles += [2 * variable + 1 for variable in factor.heads.to_list()]
    roles.sort()
    bag = Scope(len(roles))
    for role in roles:
        bag.add(role >> 1, role & 1, 1 - (role & 1))
    return bag


@final
class Plan:
    """Join i takes the tables `left[i]` and `right[i]`. The cost is in products of rows."""

    def __init__(self, variables: Variables, maxima: Maxima | None) -> None:
        self.variables: Final = variables
        self.maxima: Final = maxima
        self.scopes: list[Scope] = []
        self.left: Final = Ints()
        self.right: Final = Ints()
        self.cost = 0.0
        self.width: i64 = 0

    def copy(self) -> "Plan":
        plan = Plan(self.variables, self.maxima)
        plan.scopes = self.scopes.copy()
        plan.left.push_all(self.left)
        plan.right.push_all(self.right)
        plan.cost = self.cost
        plan.width = self.width
        return plan

    def is_runnable(self) -> bool:
        return self.cost < INFEASIBLE

    def forgets_each_variable_once(self) -> bool:
        """Whether each table but the last is joined once, and the last has no variable left."""
        joined = sorted(self.left.to_list() + self.right.to_list())
        return joined == list(range(len(self.scopes) - 1)) and self.scopes[-1].size == 0

    def is_decisive(self, join: i64) -> bool:
        """Whether the products that reach one state all differ in the maximised queries."""
        maxima, variables = self.maxima, self.variables
        if maxima is None:
            return False
        one, other = self.scopes[self.left[join]], self.scopes[self.right[join]]
        if one.merges_with(other, variables):
            return False
        bag = one.union(other)
        for position in range(bag.size):
            if bag.is_finished(position, variables) and not maxima.is_determined(
                bag.variable(position)
            ):
                return False
        return True

    def add_factor(self, factors: Factors, factor: Factor) -> None:
        cases = factors.case_count(factor)
        if cases > MOST_CASES:
            self.cost = INFEASIBLE
        rows = max(cases + 1.0, float(factor.rules.size)) if factor.rules.size else cases
        self._add_table(bag_of(factor), min(rows, INFEASIBLE), 1.0)

    def join(self, left: i64, right: i64) -> i64:
        """Plan a join, and return the number of its table."""
        one, other = self.scopes[left], self.scopes[right]
        pairs, steps = self.products(one, other)
        self.left.push(left)
        self.right.push(right)
        self._add_table(one.union(other), pairs, steps)
        return len(self.scopes) - 1

    def products(self, one: Scope, other: Scope) -> tuple[float, float]:
        """How many pairs of rows a join should find, and what each costs."""
        pairs = min(one.rows * other.rows, INFEASIBLE)
        steps = 1.0
        theirs: i64 = 0
        for position in range(one.size):
            variable = one.variable(position)
            while theirs < other.size and other.variable(theirs) < variable:
                theirs += 1
            if theirs < other.size and other.variable(theirs) == variable:
                pairs /= self._selectivity(one, position, other, theirs)
                if self.variables.kind[variable] != PLAIN:
                    steps = _CYCLE_STEPS
        return max(pairs, 1.0), steps

    def _selectivity(self, one: Scope, mine: i64, other: Scope, theirs: i64) -> float:
        """One in how many pairs of rows agree on a variable that they share."""
        variables = self.variables
        values = float(variables.value_count(one.variable(mine)))
        is_mine, is_theirs = one.is_pinned(mine, variables), other.is_pinned(theirs, variables)
        if not is_mine and not is_theirs:
            return max(1.0, values / _MATCHES_UNPINNED)
        if one.has_supports(mine, variables) and other.has_supports(theirs, variables):
            return min(values, _CYCLE_SELECTIVITY)
        return values if is_mine and is_theirs else max(1.0, values / _MATCHES_HALF_PINNED)

    def _add_table(self, bag: Scope, rows: float, steps_per_row: float) -> None:
        self.scopes.append(bag.boundary(self.variables, rows))
        self.cost = min(self.cost + rows * steps_per_row, INFEASIBLE)
        if bag.size > self.width:
            self.width = bag.size
            if bag.size > _WIDEST:
                self.cost = INFEASIBLE
        if bag.size > MOST_ON_CYCLES:
            kinds = [self.variables.kind[bag.variable(position)] for position in range(bag.size)]
            if len(kinds) - kinds.count(PLAIN) > MOST_ON_CYCLES:
                self.cost = INFEASIBLE
