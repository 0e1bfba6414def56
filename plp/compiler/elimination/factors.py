"""Sort a formula's rules into factors: the small tables that elimination starts from.

Rules over the same variables form one factor. A choice that only one factor uses is *private*,
and is summed out inside it. A rule may have any number of private choices that it alone uses,
but only one that other rules use too: its *owner*. The remaining choices are variables.
"""

from typing import Final, final

from mypy_extensions import i64

from plp.arrays import CsrRows, Ints, Marks, mix
from plp.circuit.builder import Builder
from plp.compiler.elimination.variables import FORBIDDEN, PLAIN, Variables
from plp.limits import Budget
from plp.lineage.formula import LogicFormula
from plp.lineage.literals import atom_literal, index_of, is_outcome
from plp.lineage.uses import ChoiceUses

NO_OWNER: Final = -1
_SUM_MASK: Final = (1 << 60) - 1
# Merged factors may have so many cases, and so many for each case of their parts.
_SMALL_TABLE: Final = 64.0
_MERGING_GROWTH: Final = 8.0


@final
class Factor:
    """Rules over the same variables, grouped by owner. With no rules, one variable's weights."""

    def __init__(self) -> None:
        self.rules = Ints()
        self.reads: Final = Ints()
        self.heads: Final = Ints()


@final
class Factors:
    """A formula's factors. With `whole`, even a Boolean variable's rules are merged into one."""

    def __init__(
        self, formula: LogicFormula, builder: Builder, budget: Budget, whole: bool = False
    ) -> None:
        self.formula: Final = formula
        self.variables: Final = Variables(formula, builder)
        self.uses: Final = ChoiceUses(formula)
        self.owner: Final = Ints(formula.rules.count(), NO_OWNER)
        self.items: list[Factor] = []
        self.builder: Final = builder
        self.budget: Final = budget
        self._is_shared: Final = Ints(formula.choice_count())
        self._met: Final = Marks(formula.vertex_count())
        self._group_rules()
        self._add_weights()
        self._merge_tables(2 if whole else 3)
        for factor in self.items:
            for position in range(factor.reads.size):
                self.variables.readers[factor.reads[position]] += 1
            for position in range(factor.heads.size):
                self.variables.definers[factor.heads[position]] += 1
        self.variables.is_undirected = self._is_undirected()

    def is_private(self, literal: i64) -> bool:
        return (
            is_outcome(literal) and not self._is_shared[self.formula.choice_of[index_of(literal)]]
        )

    def case_count(self, factor: Factor) -> float:
        """The number of assignments to the variables that a factor reads."""
        count = 1.0
        for position in range(factor.reads.size):
            count *= float(self.variables.value_count(factor.reads[position]))
        return count

    def has_split_variable(self) -> bool:
        """Whether the rules of some variable lie in several factors."""
        return max(self.variables.definers.to_list()) > 1

    def has_one_way_link(self) -> bool:
        """Whether some recursive rule reads a choice that no other rule does."""
        formula, rules = self.formula, self.formula.rules
        for choice in range(formula.choice_count()):
            if self.uses.count[choice] == 1:
                rule = self.uses.first_rule[choice]
                if any(formula.is_recursive(each, rules.head[rule]) for each in rules.body(rule)):
                    return True
        return False

    def _is_undirected(self) -> bool:
        """Whether over two thirds of the factors on cycles define each atom that they read."""
        formula, kind = self.formula, self.variables.kind
        balance: i64 = 0
        for factor in self.items:
            if factor.rules.size and formula.on_cycle(formula.rules.head[factor.rules[0]]):
                reads = {each for each in factor.reads.to_list() if kind[each] != PLAIN}
                if reads:
                    balance += 1 if reads.issubset(factor.heads.to_list()) else -2
        return balance > 0

    def _group_rules(self) -> None:
        formula, variables = self.formula, self.variables
        rules = formula.rules
        owned = self._find_owners()
        by_scope: dict[int, Factor] = {}
        last_key: i64 = -1
        factor = Factor()
        unit = Ints()
        for rule in range(rules.count()):
            owner = self.owner[rule]
            if owner != NO_OWNER and owned[owned.start(owner)] != rule:
                continue
            unit.clear()
            if owner == NO_OWNER:
                unit.push(rule)
            else:
                for position in range(owned.start(owner), owned.end(owner)):
                    unit.push(owned[position])
            self._met.clear()
            key: i64 = 0
            for position in range(unit.size):
                key = (key + self._hash_new_variables(unit[position])) & _SUM_MASK
            if key != last_key:
                last_key = key
                if key not in by_scope:
                    by_scope[key] = Factor()
                factor = by_scope[key]
            for position in range(unit.size):
                if not variables.is_useless(unit[position]):
                    factor.rules.push(unit[position])
            self.budget.spend(unit.size)
        self.items = [factor for factor in by_scope.values() if factor.rules.size]
        for factor in self.items:
            self.budget.tick(16 * factor.rules.size)
            self._find_scope(factor)

    def _find_owners(self) -> CsrRows:
        """Decide which choices are variables, and return the rules that each of the rest owns."""
        formula, uses, rules = self.formula, self.uses, self.formula.rules
        for choice in range(formula.choice_count()):
            self._is_shared[choice] = 1 if uses.is_shared(choice) else 0
        reused_choice, reusing_rule = Ints(), Ints()
        for rule in range(rules.count()):
            for index in range(rules.start(rule), rules.end(rule)):
                if is_outcome(rules.literals[index]):
                    choice = formula.choice_of[index_of(rules.literals[index])]
                    if uses.count[choice] == 1 or uses.is_root(choice):
                        continue
                    if uses.is_selector(choice):
                        self.owner[rule] = choice
                    else:
                        reused_choice.push(choice)
                        reusing_rule.push(rule)
        users = CsrRows(formula.choice_count(), reused_choice, reusing_rule)
        for choice in range(formula.choice_count()):
            if users.count(choice) and self._can_own(users, choice):
                self._is_shared[choice] = 0
                for position in range(users.start(choice), users.end(choice)):
                    self.owner[users[position]] = choice
        return CsrRows(formula.choice_count(), self.owner)

    def _can_own(self, users: CsrRows, choice: i64) -> bool:
        """Whether the rules that use a choice have no owner, and all the same variables."""
        first: i64 = 0
        for position in range(users.start(choice), users.end(choice)):
            if position > users.start(choice) and users[position] == users[position - 1]:
                continue
            self._met.clear()
            key = self._hash_new_variables(users[position])
            if position == users.start(choice):
                first = key
            if key != first or self.owner[users[position]] != NO_OWNER:
                return False
        return True

    def _hash_new_variables(self, rule: i64) -> i64:
        """Hash the rule's variables that are not yet met. A collision only merges two factors."""
        rules, variables = self.formula.rules, self.variables
        head = atom_literal(rules.head[rule])
        key: i64 = 0
        if variables.value(head) != FORBIDDEN and self._met.add(variables.of(head)):
            key = mix(1, variables.of(head))
        for index in range(rules.start(rule), rules.end(rule)):
            literal = rules.literals[index]
            if not self.is_private(literal) and self._met.add(variables.of(literal)):
                key = (key + mix(1, variables.of(literal))) & _SUM_MASK
        return key & _SUM_MASK

    def _find_scope(self, factor: Factor) -> None:
        rules, variables = self.formula.rules, self.variables
        self._met.clear()
        for position in range(factor.rules.size):
            rule = factor.rules[position]
            for index in range(rules.start(rule), rules.end(rule)):
                literal = rules.literals[index]
                if not self.is_private(literal) and self._met.add(variables.of(literal)):
                    factor.reads.push(variables.of(literal))
        self._met.clear()
        for position in range(factor.rules.size):
            atom = rules.head[factor.rules[position]]
            head = atom_literal(atom)
            if variables.value(head) != FORBIDDEN and self._met.add(variables.of(head)):
                factor.heads.push(variables.of(head))
            # A target is only decided once every rule of its cycle is in.
            if variables.target[atom] and self._met.add(variables.target[atom]):
                factor.heads.push(variables.target[atom])

    def _add_weights(self) -> None:
        formula, variables = self.formula, self.variables
        weighed = Ints(formula.vertex_count())
        for choice in range(formula.choice_count()):
            weighed[formula.atom_count() + choice] = self._is_shared[choice]
        for literal in formula.roots.literal.to_list():
            if variables.value(literal) != FORBIDDEN:
                weighed[variables.of(literal)] = 1
        for variable in range(weighed.size):
            if weighed[variable]:
                factor = Factor()
                factor.reads.push(variable)
                self.items.append(factor)

    def _merge_tables(self, least_size: i64) -> None:
        """Make all the rules of a variable this large one factor, unless that is far larger."""
        defining: dict[int, list[int]] = {}
        for number, factor in enumerate(self.items):
            if factor.heads.size == 1 and self.variables.size[factor.heads[0]] >= least_size:
                defining.setdefault(factor.heads[0], []).append(number)
        for numbers in defining.values():
            if len(numbers) == 1:
                continue
            parts = [self.items[number] for number in numbers]
            whole = Factor()
            for part in parts:
                whole.rules.push_all(part.rules)
            self._find_scope(whole)
            apart = sum([self._span(part) for part in parts])
            if self._span(whole) <= _SMALL_TABLE + _MERGING_GROWTH * apart:
                for number in numbers:
                    self.items[number] = Factor()
                self.items[numbers[0]] = whole
        self.items = [factor for factor in self.items if factor.rules.size or factor.reads.size]

    def _span(self, factor: Factor) -> float:
        span = 1.0
        for position in range(factor.reads.size):
            span *= float(max(2, self.variables.size[factor.reads[position]] - 1))
        return span
