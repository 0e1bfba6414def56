"""The search engine: Shannon expansion with propagation, components and a cache.

It decides a choice, and compiles each component of what is left once (Darwiche, 2004). It wins
on small dense problems, and where one choice decides which others matter.
"""

from typing import Final, final

from mypy_extensions import i64

from plp.arrays import Ints, Marks
from plp.circuit.builder import Builder, Sums
from plp.circuit.circuit import DISTINCT_STATES, NO_OUTCOME, NO_REASON, ONE, ZERO
from plp.compiler.contender import UNFINISHED, Contender
from plp.compiler.readonce import ReadOnce
from plp.compiler.search.branching import NO_CHOICE, Branching
from plp.compiler.search.propagator import Propagator
from plp.compiler.search.residue import Residue, whole_residue
from plp.limits import Budget
from plp.lineage.formula import NO_LOOP, Formula
from plp.lineage.literals import index_of, is_outcome, negate


@final
class _Decision:
    """A residue being expanded: the sum, over a choice's outcomes, of what each leaves."""

    def __init__(self, residue: Residue, key: bytes, choice: i64, total: Sums) -> None:
        self.residue: Final = residue
        self.key = key
        self.choice = choice
        self.total: Final = total
        self.branches: Final = Ints()  # Pairs of an outcome and its node.
        # The branch in hand: its outcome's node, the product so far, and the components to go.
        self.decided: i64 = ZERO
        self.product: i64 = ZERO
        self.components: list[Residue] = []


@final
class Search(Contender):
    def __init__(self, formula: Formula, builder: Builder, budget: Budget) -> None:
        self._formula: Final = formula
        self._builder: Final = builder
        self._budget: Final = budget
        self._propagator: Final = Propagator(formula, builder)
        self._branching: Final = Branching(formula)
        self._mentioned: Final = Marks(formula.choice_of.size)
        self._read_once: Final = ReadOnce(formula, builder)
        self._read: Final = Marks(formula.vertex_count())
        self._cache: dict[bytes, int] = {}
        start = _Decision(whole_residue(formula), b"", NO_CHOICE, Sums(builder, NO_REASON, 1))
        start.branches.push(NO_OUTCOME)
        start.branches.push(ONE)
        self._stack: Final = [start]

    def name(self) -> str:
        return "search"

    def advance(self, steps: i64) -> i64:
        builder, stack = self._builder, self._stack
        deadline = self._budget.spent + steps
        while self._budget.spent < deadline:
            decision = stack[-1]
            if decision.components and decision.product != ZERO:
                component = decision.components.pop()
                key = component.key()
                known = self._cache.get(key)
                if known is None and self._is_read_once(component):
                    known = self._cache[key] = self._compile_read_once(component)
                if known is None:
                    stack.append(self._expand(component, key, decision.choice))
                else:
                    decision.product = builder.product(decision.product, known)
                continue
            decision.total.add(0, decision.decided, decision.product)
            if decision.branches.size:
                self._take_branch(decision)
                continue
            node = stack.pop().total.node(0)
            if not stack:
                return node
            self._cache[decision.key] = node
            stack[-1].product = builder.product(stack[-1].product, node)
        return UNFINISHED

    def _is_read_once(self, residue: Residue) -> bool:
        formula = self._formula
        self._read.clear()
        self._read.add(formula.vertex(residue.demanded(0)))
        rule = residue.first_rule()
        while rule < residue.end():
            if formula.loop[residue[rule]] != NO_LOOP:
                return False
            for index in range(rule + 2, residue.after(rule)):
                if not self._read.add(formula.vertex(residue[index])):
                    return False
            rule = residue.after(rule)
        return residue.demand_count() == 1

    def _compile_read_once(self, residue: Residue) -> i64:
        builder, read_once = self._builder, self._read_once
        rule = residue.first_rule()
        while rule < residue.end():
            head, end = residue[rule], residue.after(rule)
            for index in range(rule + 2, end):
                read_once.push(residue[index])
            read_once.close_rule()
            if end == residue.end() or residue[end] != head:
                read_once.close_atom(head)
            rule = end
        literal, tag = residue.demanded(0), residue.tag(0)
        holds, fails = read_once.holding(literal), read_once.holding(negate(literal))
        return builder.sum_of_two(
            DISTINCT_STATES, holds, builder.verdict(tag, True), fails, builder.verdict(tag, False)
        )

    def _expand(self, residue: Residue, key: bytes, last: i64) -> _Decision:
        """One branch for each outcome that the residue mentions, and one for all the others."""
        formula, builder = self._formula, self._builder
        choice = self._branching.pick(residue, last)
        origin = formula.choice_origin(choice)
        decision = _Decision(residue, key, choice, Sums(builder, origin, 1))
        start, end = formula.first_outcome(choice), formula.end_outcome(choice)
        if end - start > 2:
            self._mark_outcomes(residue)
        others = Sums(builder, origin, 1) if end - start > 2 else None
        other: i64 = NO_OUTCOME
        for outcome in range(start, end):
            node = builder.outcome(formula.outcome_origin[outcome])
            if node == ZERO:
                continue
            if others is None or self._mentioned.has(outcome):
                decision.branches.push(outcome)
                decision.branches.push(node)
            else:
                others.add(0, node, ONE)
                other = outcome
        if others is not None and other != NO_OUTCOME:
            decision.branches.push(other)
            decision.branches.push(others.node(0))
        return decision

    def _take_branch(self, decision: _Decision) -> None:
        decision.decided = decision.branches.pop()
        decision.components.clear()
        outcome = decision.branches.pop()
        decision.product = self._propagator.decide(decision.residue, outcome, decision.components)
        self._budget.spend(16 + decision.residue.end() // 3)
        if self._builder.smooth and decision.product != ZERO:
            decision.product = self._builder.product(decision.product, self._pruned(decision))

    def _pruned(self, decision: _Decision) -> i64:
        """Anything, for the choices that mattered before this branch and no longer do."""
        formula = self._formula
        self._mark_outcomes(decision.residue)
        mattered = Ints(formula.choice_count(), 1 if decision.choice == NO_CHOICE else 0)
        for outcome in range(formula.choice_of.size):
            if self._mentioned.has(outcome):
                mattered[formula.choice_of[outcome]] = 1
        self._budget.spend(formula.choice_of.size // 8)
        pruned = Ints()
        for choice in range(formula.choice_count()):
            if mattered[choice] and choice != decision.choice:
                if not self._propagator.still_matters(choice):
                    pruned.push(formula.choice_origin(choice))
        return self._builder.anything_of(pruned)

    def _mark_outcomes(self, residue: Residue) -> None:
        self._mentioned.clear()
        for demand in range(residue.demand_count()):
            self._mark(residue.demanded(demand))
        rule = residue.first_rule()
        while rule < residue.end():
            for index in range(rule + 2, residue.after(rule)):
                self._mark(residue[index])
            rule = residue.after(rule)

    def _mark(self, literal: i64) -> None:
        if is_outcome(literal):
            self._mentioned.add(index_of(literal))
