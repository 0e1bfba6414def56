"""The relevant ground program, as source that gives the same answers.

Every atom and outcome needs a name of its own. It gets its term if that is free and can head a
clause, and is otherwise `choice(...)` or `aux(N)`.
"""

from collections.abc import Iterator
from fractions import Fraction

from plp.arrays import Groups
from plp.grounding.clauses.reserved import RESERVED
from plp.grounding.question import Grounding
from plp.limits import Budget
from plp.lineage.graph import NO_TERM
from plp.lineage.literals import (
    TRUE,
    atom_literal,
    index_of,
    is_negated,
    is_outcome,
    negate,
    outcome_literal,
    positive,
    with_sign_of,
)
from plp.results.names import OutcomeNames
from plp.syntax.operators import NEGATIONS, Operators
from plp.syntax.writer import write, write_clause
from plp.terms import Term, Value, indicator, is_ground, joined

_CLAUSE_FORMS = {":-", "::", "-->", "*->", "?-", "query", "evidence", ""}


class Listing(str):
    """Source text, which a notebook shows line by line."""

    def _repr_html_(self) -> str:
        from plp.pictures.html import listing_html

        return listing_html(self)


def ground_program(grounding: Grounding, operators: Operators, budget: Budget) -> Iterator[str]:
    """Lines of one clause each."""
    for declaration in operators.declared:
        yield write_clause(Term(":-", Term("op", *declaration))) + "\n"
    for clause in _Lister(grounding).clauses():
        budget.spend(200)
        yield write_clause(clause, operators) + "\n"


class _Lister:
    def __init__(self, grounding: Grounding) -> None:
        self.grounding = grounding
        self.lineage = lineage = grounding.lineage
        self.outcome_names = OutcomeNames(lineage)
        self.by_head = Groups(lineage.atom_count(), lineage.rules.head)
        self.names: dict[int, Value] = {TRUE: "true"}
        self.taken: set[str] = set()

    def clauses(self) -> Iterator[Value]:
        grounding = self.grounding
        answers, evidence = grounding.answers.to_list(), grounding.evidence.to_list()
        definitions: list[tuple[Value, int]] = []
        queries = [
            self._name_answer(grounding.answer_value(index), literal, definitions)
            for index, literal in enumerate(answers)
        ]
        atoms, choices = self._relevant(answers + evidence)
        for atom in atoms:
            self._name_atom(atom)
        for choice in choices:
            yield self._choice(choice)
        for atom in atoms:
            head = self.names[atom_literal(atom)]
            for body in self._bodies(atom) or [[negate(TRUE)]]:
                yield self._rule(head, body)
        yield from (self._rule(head, [literal]) for head, literal in definitions)
        yield from (Term("evidence", self._literal(literal)) for literal in evidence)
        yield from (Term("query", query) for query in queries)

    def _bodies(self, atom: int) -> list[list[int]]:
        places = range(self.by_head.start(atom), self.by_head.end(atom))
        return [self.lineage.rules.body(self.by_head[place]) for place in places]

    def _resolved(self, literal: int) -> int:
        """The outcome itself, in place of an atom that only repeats it."""
        atom = index_of(literal)
        if is_outcome(literal) or self.by_head.count(atom) != 1:
            return literal
        (body,) = self._bodies(atom)
        if len(body) != 1 or not is_outcome(body[0]) or is_negated(body[0]):
            return literal
        head = self.lineage.choices.term[index_of(body[0])]
        same = self.lineage.glossary.same(head, self.lineage.atom_term[atom])
        return with_sign_of(literal, body[0]) if same else literal

    def _relevant(self, roots: list[int]) -> tuple[list[int], list[int]]:
        atoms, choices, pending = {index_of(TRUE)}, set(), list(roots)
        while pending:
            literal = self._resolved(pending.pop())
            if is_outcome(literal):
                choices.add(self.lineage.choices.choice_of[index_of(literal)])
            elif index_of(literal) not in atoms:
                atoms.add(index_of(literal))
                pending += (part for body in self._bodies(index_of(literal)) for part in body)
        clause = self.lineage.choices.clause
        return sorted(atoms)[1:], sorted(choices, key=lambda choice: (clause[choice], choice))

    def _claim(self, name: Value) -> bool:
        text = write(name)
        if text in self.taken or not _can_head(name) or not is_ground(name):
            return False
        self.taken.add(text)
        return True

    def _fresh(self) -> Value:
        number = len(self.taken)
        while not self._claim(Term("aux", number)):
            number += 1
        return Term("aux", number)

    def _name_answer(
        self, answer: Value, literal: int, definitions: list[tuple[Value, int]]
    ) -> Value:
        """The goal to ask for this answer. Its atom takes its name, or gets a rule under it."""
        atom, literal = answer, self._resolved(literal)
        if isinstance(answer, Term) and answer.name in NEGATIONS and _can_head(answer.args[0]):
            atom, literal = answer.args[0], negate(literal)
        elif not _can_head(answer):
            atom = answer = Term("answer", answer)
        if not is_negated(literal) and literal not in self.names and self._claim(atom):
            self.names[literal] = atom
        elif not is_ground(atom) or self._claim(atom):
            definitions.append((atom, literal))
        return answer

    def _name_atom(self, atom: int) -> None:
        if atom_literal(atom) not in self.names:
            term = self.lineage.atom_term[atom]
            name = Term("") if term == NO_TERM else self.lineage.glossary.value(term)
            self.names[atom_literal(atom)] = name if self._claim(name) else self._fresh()

    def _choice(self, choice: int) -> Value:
        heads: list[Value] = []
        for outcome in self.outcome_names.heads(choice):
            literal = outcome_literal(outcome)
            if literal not in self.names:
                spellings = (self.outcome_names.name, self.outcome_names.long_name)
                free = filter(self._claim, (spell(outcome) for spell in spellings))
                self.names[literal] = next(free, None) or self._fresh()
            heads.append(Term("::", self._label(outcome), self.names[literal]))
        return joined(";", heads)

    def _label(self, outcome: int) -> Value:
        """The weight, as a fraction where a float would round it."""
        weight = self.lineage.choices.weight[outcome]
        exact = self.lineage.glossary.exact(self.lineage.choices.label[outcome])
        if float(exact) == weight and Fraction(repr(weight)) != exact:
            return Term("/", exact.numerator, exact.denominator)
        return weight

    def _literal(self, literal: int) -> Value:
        if literal == negate(TRUE):
            return "fail"
        name = self.names[positive(self._resolved(literal))]
        return Term("\\+", name) if is_negated(literal) else name

    def _rule(self, head: Value, body: list[int]) -> Value:
        goals = [self._literal(literal) for literal in body if literal != TRUE]
        return Term(":-", head, joined(",", goals)) if goals else head


def _can_head(term: Value) -> bool:
    return indicator(term) not in RESERVED and indicator(term)[0] not in _CLAUSE_FORMS
