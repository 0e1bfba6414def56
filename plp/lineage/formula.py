"""A formula: the rules and choices that some roots depend on, with their own numbering.

It is the working copy of a lineage, which simplification rewrites and the engines compile.
"""

from typing import Final, final

from mypy_extensions import i64

from plp.arrays import CsrRows, Ints, ints_below
from plp.lineage.graph import NO_CLAUSE, NO_TERM, Lineage, Rules
from plp.lineage.literals import (
    FALSE,
    atom_literal,
    index_of,
    is_negated_atom,
    is_outcome,
    is_positive_atom,
)

REQUIRED: Final = -1
NO_SCC: Final = -1  # The SCC of an atom that lies on no cycle.
ALONE: Final = -1  # The family of an atom that is a Boolean variable of its own.


@final
class Roots:
    """The literals to compile for. Each is tagged REQUIRED, or with the number of its query."""

    def __init__(self) -> None:
        self.literal: Final = Ints()
        self.tag: Final = Ints()

    def count(self) -> i64:
        return self.tag.size

    def add(self, literal: i64, tag: i64) -> None:
        self.literal.push(literal)
        self.tag.push(tag)

    def clear(self) -> None:
        self.literal.clear()
        self.tag.clear()

    def add_from(self, other: "Roots", index: i64) -> None:
        self.add(other.literal[index], other.tag[index])

    def select(self, indices: list[int]) -> "Roots":
        chosen = Roots()
        for index in indices:
            chosen.add_from(self, index)
        return chosen

    def varying(self) -> "Roots":
        """The roots that are not constant."""
        return self.select([at for at in range(self.count()) if self.literal[at] > FALSE])

    def requirements(self) -> "Roots":
        return self.select([at for at in range(self.count()) if self.tag[at] == REQUIRED])


def requiring(literals: Ints) -> Roots:
    roots = Roots()
    for position in range(literals.size):
        roots.add(literals[position], REQUIRED)
    return roots


@final
class LogicFormula:
    """A ground program with its roots.

    After a rewrite its atoms are in topological order, the atoms of each strongly connected
    component (SCC) are consecutive, and the rules are sorted by head.
    """

    def __init__(self, lineage: Lineage) -> None:
        self.lineage: Final = lineage
        self.rules = Rules()
        self.roots = Roots()
        self.by_head = CsrRows(0, self.rules.head)
        # Per atom: its atom in the lineage, the first atom of its SCC, and its family. A family
        # is a predicate until variables are recovered, and a variable or ALONE from then on.
        self.origin: Final = Ints(1)
        self.scc: Final = Ints(1, NO_SCC)
        self.family = Ints(1, ALONE)
        self.has_variables = False
        self.has_negative_cycle = False
        self.choice_bounds = Ints(1)
        self.choice_of = Ints()
        self.outcome_origin = Ints()

    def atom_count(self) -> i64:
        return self.origin.size

    def choice_count(self) -> i64:
        return self.choice_bounds.size - 1

    def size(self) -> i64:
        return self.rules.count() + self.rules.literals.size + self.roots.count()

    def world_count(self) -> float:
        count = 1.0
        for choice in range(self.choice_count()):
            count *= float(self.outcome_count(choice))
        return count

    def first_outcome(self, choice: i64) -> i64:
        return self.choice_bounds[choice]

    def end_outcome(self, choice: i64) -> i64:
        return self.choice_bounds[choice + 1]

    def outcome_count(self, choice: i64) -> i64:
        return self.choice_bounds[choice + 1] - self.choice_bounds[choice]

    def choice_origin(self, choice: i64) -> i64:
        return self.lineage.choices.choice_of[self.outcome_origin[self.choice_bounds[choice]]]

    def choice_origins(self) -> list[int]:
        return [int(self.choice_origin(choice)) for choice in range(self.choice_count())]

    def subject_count(self) -> i64:
        return 2 * max(self.atom_count(), self.choice_of.size)

    def vertex_count(self) -> i64:
        return self.atom_count() + self.choice_count()

    def vertex(self, literal: i64) -> i64:
        """The literal's atom, or its choice, in one numbering of both."""
        if is_outcome(literal):
            return self.origin.size + self.choice_of[index_of(literal)]
        return index_of(literal)

    def on_cycle(self, atom: i64) -> bool:
        return self.scc[atom] != NO_SCC

    def cyclic_atom_count(self) -> i64:
        return self.atom_count() - self.scc.to_list().count(NO_SCC)

    def is_constraint(self, root: i64) -> bool:
        """Whether the root requires an atom that lies on no cycle to be false."""
        literal = self.roots.literal[root]
        denies = self.roots.tag[root] == REQUIRED and is_negated_atom(literal)
        return denies and literal != FALSE and not self.on_cycle(index_of(literal))

    def is_recursive(self, literal: i64, head: i64) -> bool:
        """Whether this literal of a rule for `head` is a positive atom of the head's own SCC."""
        scc = self.scc[head]
        return scc != NO_SCC and is_positive_atom(literal) and self.scc[index_of(literal)] == scc

    def leaders(self) -> Ints:
        """For each atom, the first atom of its variable."""
        first: dict[int, int] = {}
        leaders = ints_below(self.atom_count())
        for atom in range(self.atom_count()):
            if self.has_variables and self.family[atom] != ALONE:
                leaders[atom] = first.setdefault(self.family[atom], atom)
        return leaders

    def end_of_scc(self, atom: i64) -> i64:
        """The atom after the SCC that starts at this atom."""
        end = atom + 1
        while end < self.atom_count() and self.scc[end] == atom:
            end += 1
        return end

    def add_atom(self, origin: i64 = 0, scc: i64 = NO_SCC, family: i64 = ALONE) -> i64:
        self.origin.push(origin)
        self.scc.push(scc)
        self.family.push(family)
        return self.origin.size - 1

    def index_rules(self) -> None:
        self.by_head = CsrRows(self.atom_count(), self.rules.head)

    def without_rules(self) -> "LogicFormula":
        """The same atoms, choices and roots, ready for other rules."""
        result = LogicFormula(self.lineage)
        for atom in range(1, self.atom_count()):
            result.add_atom(self.origin[atom], NO_SCC, self.family[atom])
        result.has_variables = self.has_variables
        result.roots = self.roots
        result.choice_bounds = self.choice_bounds
        result.choice_of = self.choice_of
        result.outcome_origin = self.outcome_origin
        return result

    def is_auxiliary(self, atom: i64) -> bool:
        return self.lineage.atom_term[self.origin[atom]] == NO_TERM

    def name(self, atom: i64) -> str:
        """The atom as the user knows it, or nothing if it is auxiliary."""
        term = self.lineage.atom_term[self.origin[atom]]
        return "" if term == NO_TERM else self.lineage.symbols.text(term)


def formula_of(lineage: Lineage) -> LogicFormula:
    """The whole lineage as it stands, sharing its rules."""
    formula = LogicFormula(lineage)
    for atom in range(1, lineage.atom_count()):
        term = lineage.atom_term[atom]
        family = i64(0) if term == NO_TERM else 1 + lineage.symbols.predicate(term)
        formula.add_atom(atom, NO_SCC, family)
    formula.rules = lineage.rules
    formula.choice_bounds = lineage.choices.bounds
    formula.choice_of = lineage.choices.choice_of
    formula.outcome_origin = ints_below(formula.choice_of.size)
    formula.index_rules()
    return formula


def lineage_of(formula: LogicFormula) -> Lineage:
    """A rewritten formula as a lineage of its own, in which its literals mean the same."""
    source, lineage = formula.lineage.choices, Lineage(formula.lineage.symbols)
    for choice in range(formula.choice_count()):
        for outcome in range(formula.first_outcome(choice), formula.end_outcome(choice)):
            at = formula.outcome_origin[outcome]
            lineage.choices.add_copy(source, at, source.term[at], source.label[at])
        origin = formula.choice_origin(choice)
        lineage.choices.close(source.clause[origin], source.instance[origin])
    for atom in range(1, formula.atom_count()):
        lineage.new_atom(formula.lineage.atom_term[formula.origin[atom]])
    rules = formula.rules
    for rule in range(rules.count()):
        for index in range(rules.start(rule), rules.end(rule)):
            lineage.push(rules.literals[index])
        lineage.close_rule(atom_literal(rules.head[rule]), NO_CLAUSE)
    return lineage
