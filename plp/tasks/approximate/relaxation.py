"""A relaxation: what follows from a stratified formula if only some literals of outcomes are known.

Each atom has up to two copies. The *sure* copy loses the rules that need an unknown literal, and
holds only where the atom does. The *possible* copy loses the literals whose negations are unknown,
and holds wherever the atom does. A negation reads the other copy.
"""

from typing import Final, final

from mypy_extensions import i64

from plp.arrays import Ints
from plp.limits import Budget
from plp.lineage.components import strongly_connected
from plp.lineage.formula import LogicFormula
from plp.lineage.graph import NO_CLAUSE, Lineage
from plp.lineage.literals import (
    FALSE,
    TRUE,
    atom_literal,
    index_of,
    is_outcome,
    is_positive_atom,
    negate,
    outcome_literal,
    sign_bit,
    with_sign_of,
)
from plp.lineage.worlds import POSSIBLE, SURE

_NONE: Final = -1


@final
class Relaxation:
    """A relaxed `lineage`, in which each literal of `sure` implies the `wanted` one in its place.

    `origin` has, for each outcome of `lineage`, that of the formula's own lineage.
    """

    def __init__(self, formula: LogicFormula, known: Ints, wanted: Ints, budget: Budget) -> None:
        self.lineage: Final = Lineage(formula.lineage.symbols)
        self.origin: Final = Ints()
        self._formula: Final = formula
        self._known: Final = known
        self._budget: Final = budget
        self._is_exact: Final = _exact_atoms(formula, known)
        self._copy_of: Final = Ints(2 * formula.atom_count(), _NONE)
        self._first_outcome: Final = Ints(formula.choice_count(), _NONE)
        # For each copy: twice its atom plus its side, and its rules' bodies.
        self._copied: Final = Ints(1)
        self._bodies: Final[list[list[list[int]]]] = [[[]]]
        sure = [int(self._read(wanted[index], SURE)) for index in range(wanted.size)]
        while len(self._bodies) < self._copied.size:
            self._bodies.append(self._relaxed_rules(self._copied[len(self._bodies)]))
        self._leader: Final = self._merge_cycles()
        self.sure: Final = [int(self._merged(literal)) for literal in sure]
        self._write_rules()

    def _read(self, literal: i64, side: i64) -> i64:
        """The literal's copy on one side. A new atom is queued to have its rules relaxed."""
        if is_outcome(literal):
            if self._known[literal ^ side]:
                return with_sign_of(literal, self._outcome(index_of(literal)))
            return i64(TRUE) if side == POSSIBLE else i64(FALSE)
        atom = index_of(literal)
        if atom == 0:
            return literal
        key = 2 * atom + (i64(SURE) if self._is_exact[atom] else side ^ sign_bit(literal))
        if self._copy_of[key] == _NONE:
            self._copied.push(key)
            term = self._formula.lineage.atom_term[self._formula.origin[atom]]
            self._copy_of[key] = self.lineage.new_atom(term)
        return with_sign_of(literal, self._copy_of[key])

    def _outcome(self, outcome: i64) -> i64:
        formula, choices = self._formula, self.lineage.choices
        source = formula.lineage.choices
        choice = formula.choice_of[outcome]
        if self._first_outcome[choice] == _NONE:
            self._first_outcome[choice] = choices.outcome_count()
            for each in range(formula.first_outcome(choice), formula.end_outcome(choice)):
                origin = formula.outcome_origin[each]
                self.origin.push(origin)
                choices.add_copy(source, origin, source.term[origin], source.label[origin])
            origin = formula.choice_origin(choice)
            choices.close(source.clause[origin], source.instance[origin])
        return outcome_literal(
            self._first_outcome[choice] + outcome - formula.first_outcome(choice)
        )

    def _relaxed_rules(self, key: i64) -> list[list[int]]:
        by_head, side = self._formula.by_head, key & 1
        bodies: list[list[int]] = []
        for rule in range(by_head.start(key >> 1), by_head.end(key >> 1)):
            body = self._formula.rules.body(rule)
            told = [each for each in body if not is_outcome(each) or self._known[each ^ side]]
            if side == POSSIBLE or len(told) == len(body):
                if not told:
                    return [[]]
                bodies.append(told)
        self._budget.spend(8 * by_head.count(key >> 1))
        return [[int(self._read(literal, side)) for literal in body] for body in bodies]

    # What is not known leaves stretches of rules that only pass truth on. They would be as wide
    # to compile as they were before, so they are cut short.

    def _merge_cycles(self) -> Ints:
        """Merge the copies that imply each other, and return the one that each has become."""
        leader = Ints(len(self._bodies))
        for component in strongly_connected(range(len(self._bodies)), self._passed_from):
            for member in component:
                leader[member] = component[0]
        for copy in range(leader.size):
            if leader[copy] != copy:
                self._bodies[leader[copy]].extend(self._bodies[copy])
        return leader

    def _passed_from(self, copy: int) -> list[int]:
        return [int(index_of(body[0])) for body in self._bodies[copy] if _passes_on(body)]

    def _merged(self, literal: i64) -> i64:
        if is_outcome(literal):
            return literal
        return with_sign_of(literal, atom_literal(self._leader[index_of(literal)]))

    def _is_relay(self, copy: i64) -> bool:
        """Whether it is a possible copy whose rules all just pass on the truth of another atom."""
        is_possible_copy = self._copied[copy] & 1 == POSSIBLE
        return is_possible_copy and all(_passes_on(body) for body in self._bodies[copy])

    def _rules_past_relays(self, copy: i64) -> list[tuple[int, ...]]:
        found: dict[tuple[int, ...], None] = {}
        pending, met = [int(copy)], {int(copy)}
        while pending:
            for body in self._bodies[pending.pop()]:
                merged = [int(self._merged(literal)) for literal in body]
                read = index_of(merged[0]) if _passes_on(merged) else i64(_NONE)
                if read in met or atom_literal(copy) in merged:
                    continue
                if read != _NONE and self._is_relay(read):
                    met.add(read)
                    pending.append(read)
                else:
                    found[tuple(merged)] = None
        self._budget.spend(16 * (len(met) + len(found)))
        return list(found)

    def _write_rules(self) -> None:
        pending, written = list(self.sure), Ints(len(self._bodies))
        written[0] = 1
        while pending:
            literal = pending.pop()
            if is_outcome(literal) or written[index_of(literal)]:
                continue
            written[index_of(literal)] = 1
            for body in self._rules_past_relays(index_of(literal)):
                for each in body:
                    self.lineage.push(each)
                    pending.append(each)
                self.lineage.close_rule(literal, NO_CLAUSE)


def _passes_on(body: list[int]) -> bool:
    return len(body) == 1 and is_positive_atom(body[0])


def _exact_atoms(formula: LogicFormula, known: Ints) -> Ints:
    """Marks the atoms below which everything is known, so that one copy serves for both."""
    rules, exact = formula.rules, Ints(formula.atom_count(), 1)
    start: i64 = 1
    while start < formula.atom_count():
        end = formula.end_of_scc(start)
        first, last = formula.by_head.start(start), formula.by_head.start(end)
        is_exact: i64 = 1
        for index in range(rules.start(first), rules.start(last)):
            literal = rules.literals[index]
            if is_outcome(literal):
                is_exact &= known[literal] & known[negate(literal)]
            else:
                is_exact &= exact[index_of(literal)]
        for atom in range(start, end):
            exact[atom] = is_exact
        start = end
    return exact
