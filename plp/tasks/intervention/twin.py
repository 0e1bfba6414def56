"""Several lineages as one that shares their choices: the twin network of Balke and Pearl (1994)."""

from typing import Final, final

from mypy_extensions import i64

from plp.arrays import Ints
from plp.errors import Span
from plp.limits import Budget
from plp.lineage.graph import NO_TERM, Lineage, SymbolTable
from plp.lineage.literals import atom_literal, index_of, is_outcome, outcome_literal, with_sign_of
from plp.terms import Value, indicator


@final
class _Borrowed(SymbolTable):
    """Terms from other symbol tables, which agree on the places of clauses."""

    def __init__(self, places: SymbolTable) -> None:
        self._places: Final = places
        self._owners: Final[list[SymbolTable]] = []
        self._terms: Final[list[int]] = []
        self._names: Final[dict[tuple[SymbolTable, int], tuple[str, int]]] = {}
        self._predicates: Final[dict[tuple[str, int], int]] = {}

    def borrow(self, owner: SymbolTable, term: i64) -> i64:
        if term == NO_TERM:
            return NO_TERM
        self._owners.append(owner)
        self._terms.append(term)
        return len(self._terms) - 1

    def text(self, term: i64) -> str:
        return self._owners[term].text(self._terms[term])

    def value(self, term: i64) -> Value:
        return self._owners[term].value(self._terms[term])

    def predicate(self, term: i64) -> i64:
        owner = self._owners[term]
        key = (owner, int(owner.predicate(self._terms[term])))
        if key not in self._names:
            self._names[key] = indicator(self.value(term))
        return self._predicates.setdefault(self._names[key], len(self._predicates))

    def span(self, clause: i64) -> Span | None:
        return self._places.span(clause)


@final
class Twin:
    """A lineage to which others are added. Their atoms stay apart, and equal choices are merged."""

    def __init__(self, places: SymbolTable, budget: Budget) -> None:
        self._terms: Final = _Borrowed(places)
        self.lineage: Final = Lineage(self._terms)
        self._budget: Final = budget
        self._first_outcome: Final[dict[str, int]] = {}
        # For the lineage that is being added: what its atoms and its outcomes have become.
        self._atoms: Final = Ints()
        self._outcomes: Final = Ints()

    def add(self, source: Lineage, literals: Ints) -> Ints:
        """Take in a lineage, and return what some of its literals have become."""
        lineage, rules = self.lineage, source.rules
        self._outcomes.clear()
        lineage.choices.log_scale += source.choices.log_scale
        for choice in range(source.choices.count()):
            self._add_choice(source, choice)
        self._atoms.clear()
        self._atoms.push(0)
        for atom in range(1, source.atom_count()):
            term = self._terms.borrow(source.symbols, source.atom_term[atom])
            self._atoms.push(index_of(lineage.new_atom(term)))
        for rule in range(1, rules.count()):
            for index in range(rules.start(rule), rules.end(rule)):
                lineage.push(self._image(rules.literals[index]))
            head = self._image(atom_literal(rules.head[rule]))
            lineage.close_rule(head, source.rule_clause[rule])
            self._budget.spend(rules.length(rule))
        images = Ints()
        for position in range(literals.size):
            images.push(self._image(literals[position]))
        return images

    def _add_choice(self, source: Lineage, choice: i64) -> None:
        theirs, ours = source.choices, self.lineage.choices
        start, end = theirs.start(choice), theirs.end(choice)
        first = self._first_outcome.setdefault(source.symbols.key(choice), ours.outcome_count())
        if first == ours.outcome_count():
            for outcome in range(start, end):
                term = self._terms.borrow(source.symbols, theirs.term[outcome])
                ours.add_copy(theirs, outcome, term, ours.outcome_count())
            instance = self._terms.borrow(source.symbols, theirs.instance[choice])
            ours.close(theirs.clause[choice], instance)
        for offset in range(end - start):
            self._outcomes.push(first + offset)
        self._budget.spend(64)

    def _image(self, literal: i64) -> i64:
        if is_outcome(literal):
            return with_sign_of(literal, outcome_literal(self._outcomes[index_of(literal)]))
        return with_sign_of(literal, atom_literal(self._atoms[index_of(literal)]))
