"""Tries orders of elimination, and keeps the plan whose tables are smallest by estimate.

Where queries are to be maximised over, each order gives two plans. One makes every sum before any
maximum. The other keeps to the order, which may be far narrower, but gives only a bound.
"""

from typing import Final, final

from mypy_extensions import i64

from plp.arrays import CsrRows, Ints, ints_below, ints_of, mix
from plp.compiler.elimination.annealing import JoinTree
from plp.compiler.elimination.cases import CaseBook
from plp.compiler.elimination.factors import Factors
from plp.compiler.elimination.maxima import maxima_of
from plp.compiler.elimination.orders import PrimalGraph, Sweep, decomposition_order, farthest
from plp.compiler.elimination.plan import INFEASIBLE, Plan, Scope
from plp.lineage.literals import index_of, is_outcome
from plp.lineage.variables import levels

_NONE: Final = -1
_WIDEST_CORE: Final = 30
_BEYOND_REPAIR: Final = 1e18
_STEPS_PER_TABLE: Final = 120  # What making a plan costs, for each factor.
# A plan that only bounds the maximum is taken to need this many passes, each as dear as compiling,
_BRANCHES: Final = 2000.0
_AFFORDABLE: Final = 4e7  # unless the exact one would take too much memory.
_TIGHTER: Final = 30.0  # What the closer bounds of taking effects first may cost.
_EXACTNESS: Final = 2.0  # What an exact plan may always cost, beside one that only bounds.
_UNPINNED_PENALTY: Final = 1e6
_KINDS: Final = 3  # Of orders, taken in turn: a sweep, min-fill, and min-fill weighted by states.

# The phases of a plan with its sums first.
_SUMMING: Final = 0
_COMPLETING: Final = 1
_MAXIMISING: Final = 2


@final
class Planner:
    """Keeps in `best` the cheapest plan for some factors, among the orders tried so far."""

    def __init__(self, factors: Factors) -> None:
        self.cases: Final = CaseBook(factors)  # It narrows the variables, so it comes first.
        self._factors: Final = factors
        self._budget: Final = factors.budget
        self._maxima: Final = maxima_of(factors.variables)
        self._start: Final = Plan(factors.variables, self._maxima)
        for factor in factors.items:
            self._start.add_factor(factors, factor)
            self._budget.spend(16)
        self._tables: Final = Ints()  # Those that every plan starts from, and the factor of each.
        self._table_factor: Final = Ints()
        self._held: Final[set[int]] = set()  # Weights that keep their variables from the sums.
        scopes = [] if self._maxima is None else self._start.scopes
        self._has_sums: Final = any(self._needs_sum(scope) for scope in scopes)
        self._absorb_weights()
        self.best = self._start.copy()
        self.best.cost = INFEASIBLE
        self._narrowest = self._sums_first = self._backward = self.best
        self.attempts: i64 = 0
        self.steps_per_plan: i64 = _STEPS_PER_TABLE * len(factors.items)
        self._graph: Final = PrimalGraph(factors) if self._start.is_runnable() else None
        self._is_far_too_wide = self._graph is None or self._graph.has_core_above(_WIDEST_CORE)

    def can_improve(self) -> bool:
        """Whether another order might give a plan that could be run."""
        return not self._is_far_too_wide and (
            self.attempts < _KINDS or self.best.cost < _BEYOND_REPAIR
        )

    def try_order(self) -> None:
        """Try one more order."""
        graph, attempts = self._graph, self.attempts
        assert graph is not None
        self.attempts += 1
        if attempts == 0 and self._maxima is not None and self._maxima.has_rewards:
            self._backward = self._by_buckets(self._effects_first(graph), False, _AFFORDABLE)
        order: Ints | None
        if graph.size() == 0:
            order = Ints()
        elif attempts % _KINDS == 0:
            start = mix(attempts, 0) % graph.size()
            if attempts == 0 and graph.targets.size:
                start = graph.targets[0]
            elif attempts // _KINDS % 4 != 3:  # Every fourth sweep starts anywhere.
                start = farthest(graph, start)
            order = Sweep(graph).order_from(start)
        else:
            order = decomposition_order(graph, attempts, weighted=attempts % _KINDS == 2)
        if order is not None:
            assert sorted(order.to_list()) == list(range(graph.size()))
            self._try(ints_of([graph.variable[each] for each in order.to_list()]))

    def anneal(self, steps: i64) -> None:
        """Rearrange the joins of the best plan. Sums and maxima would lose their order."""
        assert self._maxima is None
        self.best = self._narrowest = JoinTree(self._start, self.best, self._budget).annealed(steps)

    def maximises_exactly(self) -> bool:
        """Whether the best plan maximises over some queries exactly, and is affordable."""
        is_exact = self.best is self._sums_first or not self._has_sums
        return self._maxima is not None and is_exact and self.best.cost < _AFFORDABLE

    def _try(self, order: Ints) -> None:
        self.best = self._narrowest = self._better(self._narrowest, order, False)
        if self._backward.cost < min(_TIGHTER * self.best.cost, _AFFORDABLE):
            self.best = self._backward
        if self._has_sums:
            exact = self._sums_first = self._better(self._sums_first, order, True)
            bounding = self._narrowest.cost
            if exact.cost <= max(_EXACTNESS * bounding, min(_BRANCHES * bounding, _AFFORDABLE)):
                self.best = exact if exact.is_runnable() else self.best

    def _better(self, plan: Plan, order: Ints, sums_first: bool) -> Plan:
        other = self._by_buckets(order, sums_first, plan.cost)
        return other if other.cost < plan.cost or not plan.is_runnable() else plan

    def forward(self) -> Plan:
        """Plan one table that takes in the rules from causes to effects, and so never guesses.

        It holds only the states that really occur, which may be far fewer than any estimate.
        """
        formula, items = self._factors.formula, self._factors.items
        time = self._times()
        moments = Ints()
        for position in range(self._tables.size):
            rules = items[self._table_factor[position]].rules
            moment: i64 = 0
            for index in range(rules.size):
                moment = max(moment, time[formula.rules.head[rules[index]]])
            moments.push(moment)
        in_order = self._with_sole_readers_early(CsrRows(formula.atom_count(), moments))
        plan = self._start.copy()
        table = in_order[0]
        for position in range(1, self._tables.size):
            if plan.is_runnable():
                self._budget.tick(_STEPS_PER_TABLE)
                table = plan.join(table, in_order[position])
        return plan

    def _with_sole_readers_early(self, in_order: CsrRows) -> CsrRows:
        """The tables at these positions. Off cycles, one that alone reads its newest atom moves up
        to that atom's rules. Or else all the helpers of a head would be in the table at once.
        """
        formula, rules = self._factors.formula, self._factors.formula.rules
        uses, finished = Ints(formula.vertex_count()), Ints(formula.vertex_count(), _NONE)
        for index in range(rules.literals.size):
            uses[formula.vertex(rules.literals[index])] += 1
        moments, tables = Ints(), Ints()
        for position in in_order.members.to_list():
            self._budget.tick(_STEPS_PER_TABLE)
            own = self._factors.items[self._table_factor[position]].rules.to_list()
            reads = [int(formula.vertex(each)) for rule in own for each in rules.body(rule)]
            heads = [int(rules.head[rule]) for rule in own]
            newest, moment = max(reads, key=lambda each: finished[each], default=0), moments.size
            if finished[newest] != _NONE and uses[newest] == 1:
                if not any(formula.on_cycle(atom) for atom in [newest, *heads]):
                    moment = finished[newest]
            for head in heads:
                finished[head] = max(finished[head], moment)
            moments.push(moment)
            tables.push(self._tables[position])
        return CsrRows(moments.size, moments, tables)

    def _effects_first(self, graph: PrimalGraph) -> Ints:
        """The order from effects to causes. Tables then hold conditional expectations, and the
        bound is the score of one who decides on seeing the state, which is tighter than in other
        orders.
        """
        formula, rules = self._factors.formula, self._factors.formula.rules
        time, due = self._times(), Ints(formula.vertex_count(), 3 * formula.atom_count())
        for rule in range(rules.count()):
            moment = 3 * time[rules.head[rule]]
            due[rules.head[rule]] = moment + 2
            for literal in rules.body(rule):
                if is_outcome(literal):
                    choice = formula.vertex(literal)
                    picked = moment if self._is_maximised(choice) else moment + 1
                    due[choice] = min(due[choice], picked)
        return ints_of(sorted(graph.variable.to_list(), key=due.to_list().__getitem__)[::-1])

    def _times(self) -> Ints:
        """Each atom's level, put off until just before its first reader."""
        formula, rules = self._factors.formula, self._factors.formula.rules
        time = levels(formula)
        needed = Ints(formula.atom_count(), _NONE)
        for rule in range(rules.count() - 1, -1, -1):
            head = rules.head[rule]
            time[head] = max(time[head], needed[head] - 1)
            for index in range(rules.start(rule), rules.end(rule)):
                if not is_outcome(rules.literals[index]):
                    atom = index_of(rules.literals[index])
                    if needed[atom] == _NONE or time[head] < needed[atom]:
                        needed[atom] = time[head]
        return time

    def _absorb_weights(self) -> None:
        """Join each factor of one variable to a small one that knows that variable's value."""
        plan, variables = self._start, self._factors.variables
        count: i64 = len(plan.scopes)
        host = Ints(variables.size.size, _NONE)
        price = [0.0] * variables.size.size
        for number in range(count):
            scope = plan.scopes[number]
            self._budget.tick(scope.size)
            for position in range(scope.size):
                variable = scope.variable(position)
                cost = scope.rows * (
                    1.0 if scope.is_pinned(position, variables) else _UNPINNED_PENALTY
                )
                if not self._factors.items[number].rules.size:
                    cost = INFEASIBLE
                if host[variable] == _NONE or cost < price[variable]:
                    host[variable], price[variable] = number, cost
        table = ints_below(count)
        for number in range(count):
            factor = self._factors.items[number]
            if not factor.rules.size and plan.scopes[number].size:
                self._budget.tick(_STEPS_PER_TABLE)
                target = host[factor.reads[0]]
                if self._is_maximised(factor.reads[0]) and self._needs_sum(plan.scopes[target]):
                    self._held.add(number)
                else:
                    table[target] = plan.join(table[target], number)
                    table[number] = _NONE
        for number in range(count):
            if table[number] != _NONE:
                self._tables.push(table[number])
                reads = self._factors.items[number].reads
                self._table_factor.push(host[reads[0]] if number in self._held else number)

    def _is_maximised(self, variable: i64) -> bool:
        maxima = self._maxima
        return maxima is not None and maxima.is_maximised(variable)

    def _needs_sum(self, scope: Scope) -> bool:
        return any(self._phase(scope, position) != _MAXIMISING for position in range(scope.size))

    def _phase(self, scope: Scope, position: i64) -> i64:
        """When a plan with its sums first takes up this table for the sake of this variable."""
        maxima = self._maxima
        if maxima is None or not maxima.is_determined(scope.variable(position)):
            return _SUMMING
        if scope.is_half_defined(position, self._factors.variables):
            return _COMPLETING
        return _MAXIMISING

    def _by_buckets(self, order: Ints, sums_first: bool, limit: float) -> Plan:
        """Bucket elimination (Dechter, 1999): join all the tables of each variable in turn."""
        plan = self._start.copy()
        turn = self._turns(order)
        phase = 2 * order.size if sums_first else i64(0)
        last = 2 * order.size + _MAXIMISING * phase
        buckets: dict[int, list[int]] = {}
        for position in range(self._tables.size):
            self._budget.tick(16)
            table = self._tables[position]
            first = self._first_turn(plan.scopes[table], turn, phase, -1, last)
            buckets.setdefault(first, []).append(table)
        for now in range(last + 1):
            if now not in buckets:
                continue
            by_size = sorted([(plan.scopes[each].rows, each) for each in buckets.pop(now)])
            if self._held and not sums_first:
                by_size.sort(key=self._is_held)
            table = by_size[0][1]
            for _, other in by_size[1:]:
                table = plan.join(table, other)
                self._budget.spend(_STEPS_PER_TABLE)
                if plan.cost >= limit:
                    plan.cost = INFEASIBLE
                    return plan
            first = self._first_turn(plan.scopes[table], turn, phase, now, last)
            buckets.setdefault(first, []).append(table)
        return plan

    def _is_held(self, sized: tuple[float, int]) -> bool:
        return sized[1] in self._held

    def _turns(self, order: Ints) -> Ints:
        """When each variable is eliminated. A target waits for the rest of its cycle."""
        variables = self._factors.variables
        turn = Ints(variables.size.size)
        for position in range(order.size):
            turn[order[position]] = 2 * position
        for atom in range(variables.target.size):
            target = variables.target[atom]
            if target and target != atom and turn[target] < turn[atom]:
                turn[target] = turn[atom] + 1
        return turn

    def _first_turn(self, scope: Scope, turn: Ints, phase: i64, now: i64, last: i64) -> i64:
        """When a table is next joined. `phase` is the length of a phase, or 0 if there is one."""
        first = last
        for position in range(scope.size):
            due = turn[scope.variable(position)]
            if phase:
                due += phase * self._phase(scope, position)
            if now < due < first:
                first = due
        return first
