"""The relevant ground program, as source that gives the same answers.

Every atom and outcome needs a name of its own. It gets its term if that is free and can head a
clause, and is otherwise `choice(...)` or `aux(N)`.
"""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cache
from itertools import count

from plp.grounding.planning import Fidelity
from plp.grounding.program import Program
from plp.grounding.question import Grounding
from plp.inference.choices import outcomes_of
from plp.inference.context import Context
from plp.inference.goals import grounded
from plp.limits import Budget
from plp.lineage.graph import NO_TERM
from plp.lineage.literals import (
    FALSE,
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
from plp.lineage.rare import refuse_far_tails
from plp.results.names import OutcomeNames
from plp.syntax.constants import SYMBOL_CHARACTERS
from plp.syntax.goals import Given, Goal
from plp.syntax.operators import NEGATIONS, Operators
from plp.syntax.reserved import RESERVED
from plp.syntax.writer import write, write_clause, write_float
from plp.terms import Term, Value, indicator, is_ground

_CLAUSE_FORMS = {":-", "::", "-->", "*->", "?-", "query", "evidence", ""}


class Listing(str):
    """Source text, which a notebook shows line by line."""

    def _repr_html_(self) -> str:
        from plp.results.pictures.html import listing_html

        return listing_html(self)


def listing(program: Program, goals: Sequence[Goal], given: Given, context: Context) -> Listing:
    budget, operators = context.budget, program.operators
    grounding = grounded(program, goals, given, False, budget)
    refuse_far_tails(grounding.lineage, "a listing")
    lines = [write_clause(Term(":-", Term("op", *each))) + "\n" for each in operators.declared]
    with budget.watch.enforced():
        for clause in _Lister(grounding, operators, budget).clauses():
            budget.spend(200)
            lines.append(clause + ".\n")
    return Listing("".join(lines))


def plan_listing(
    program: Program, goals: Sequence[Goal], given: Given, context: Context
) -> Listing:
    """A plan depends on how each predicate is called, so only grounding shows which ones run."""
    watch = context.budget.watch
    shown, watch.plan = watch.plan, []
    try:
        grounded(program, goals, given, False, context.budget, None, Fidelity.PROBABILITIES)
        return Listing("".join(f"{line}\n" for line in watch.plan_lines()))
    finally:
        watch.plan = shown


class _Lister:
    """Names the relevant atoms and outcomes, each once, and writes their clauses."""

    def __init__(self, grounding: Grounding, operators: Operators, budget: Budget) -> None:
        self.grounding = grounding
        self.operators = operators
        self.budget = budget
        self.lineage = lineage = grounding.lineage
        self.outcome_names = OutcomeNames(lineage)
        self.bodies: list[list[list[int]]] = [[] for _ in range(lineage.atom_count())]
        for rule, head in enumerate(lineage.rules.head):
            budget.spend(20)
            self.bodies[head].append(lineage.rules.body(rule))
        self.names = {TRUE: "true"}
        self.taken: set[str] = set()
        self.literal = cache(self._literal)
        self.resolved = cache(self._resolved)

    def clauses(self) -> Iterator[str]:
        grounding = self.grounding
        answers, evidence = grounding.answers.to_list(), grounding.evidence.to_list()
        definitions: list[tuple[str, int]] = []
        queries = [
            self._name_answer(grounding.answer_value(index), literal, definitions)
            for index, literal in enumerate(answers)
        ]
        atoms, choices = self._relevant(answers + evidence)
        for atom in atoms:
            self._name_atom(atom)
        yield from map(self._choice, choices)
        for atom in atoms:
            head = self.names[atom_literal(atom)]
            for body in self.bodies[atom] or [[FALSE]]:
                yield self._rule(head, body)
        yield from (self._rule(head, [literal]) for head, literal in definitions)
        yield from (f"evidence({self.literal(literal)})" for literal in evidence)
        yield from (write(Term("query", query), self.operators) for query in queries)

    def _resolved(self, literal: int) -> int:
        """The outcome itself, in place of an atom that only repeats it."""
        atom = index_of(literal)
        if is_outcome(literal) or len(self.bodies[atom]) != 1:
            return literal
        (body,) = self.bodies[atom]
        if len(body) != 1 or not is_outcome(body[0]) or is_negated(body[0]):
            return literal
        head = self.lineage.choices.term[index_of(body[0])]
        same = self.lineage.symbols.same(head, self.lineage.atom_term[atom])
        return with_sign_of(literal, body[0]) if same else literal

    def _relevant(self, roots: list[int]) -> tuple[list[int], list[int]]:
        atoms, choices, pending = {index_of(TRUE)}, set(), set(roots)
        while pending:
            self.budget.spend(50)
            literal = self.resolved(pending.pop())
            if is_outcome(literal):
                choices.add(self.lineage.choices.choice_of[index_of(literal)])
            elif index_of(literal) not in atoms:
                atoms.add(index_of(literal))
                pending.update(*self.bodies[index_of(literal)])
        clause = self.lineage.choices.clause
        return sorted(atoms)[1:], sorted(choices, key=lambda choice: (clause[choice], choice))

    def _text(self, name: Value) -> str:
        """An operator's term is bracketed, so that it reads the same wherever it stands."""
        text = write(name, self.operators)
        is_bare = text[0] in SYMBOL_CHARACTERS or self.operators.is_operator(indicator(name)[0])
        return f"({text})" if is_bare else text

    def _claim(self, name: Value) -> str:
        """Reserve a name and return its text, or nothing if it is taken or cannot head a clause."""
        self.budget.spend(100)
        text = self._text(name)
        if text in self.taken or not _can_head(name) or not is_ground(name):
            return ""
        self.taken.add(text)
        return text

    def _fresh(self) -> str:
        return next(filter(None, (self._claim(Term("aux", n)) for n in count(len(self.taken)))))

    def _name_answer(
        self, answer: Value, literal: int, definitions: list[tuple[str, int]]
    ) -> Value:
        """The goal to ask for this answer. Its atom takes its name, or gets a rule under it."""
        atom, literal = answer, self.resolved(literal)
        if isinstance(answer, Term) and answer.name in NEGATIONS and _can_head(answer.args[0]):
            atom, literal = answer.args[0], negate(literal)
        elif not _can_head(answer):
            atom = answer = Term("answer", answer)
        text = self._claim(atom)
        if text and not is_negated(literal) and literal not in self.names:
            self.names[literal] = text
        elif text or not is_ground(atom):
            definitions.append((self._text(atom), literal))
        return answer

    def _name_atom(self, atom: int) -> None:
        if atom_literal(atom) not in self.names:
            term = self.lineage.atom_term[atom]
            own = "" if term == NO_TERM else self._claim(self.lineage.symbols.value(term))
            self.names[atom_literal(atom)] = own or self._fresh()

    def _choice(self, choice: int) -> str:
        heads, names, choices = [], self.outcome_names, self.lineage.choices
        for outcome in outcomes_of(choices, choice):
            if choices.term[outcome] == NO_TERM:
                continue
            literal = outcome_literal(outcome)
            if literal not in self.names:
                own = self._claim(names.name(outcome)) or self._claim(names.long_name(outcome))
                self.names[literal] = own or self._fresh()
            heads.append(f"{self._label(outcome)}::{self.names[literal]}")
        return "; ".join(heads)

    def _label(self, outcome: int) -> str:
        """The weight, as a fraction where a float would round it."""
        choices = self.lineage.choices
        weight, exact = choices.weight[outcome], self.lineage.symbols.exact(choices.label[outcome])
        above, below = exact.as_integer_ratio()
        if (above, below) != Decimal(repr(weight)).as_integer_ratio() and float(exact) == weight:
            return write(Term("/", above, below))
        return write_float(weight)

    def _literal(self, literal: int) -> str:
        if literal == FALSE:
            return "fail"
        name = self.names[positive(self.resolved(literal))]
        return f"\\+{name}" if is_negated(literal) else name

    def _rule(self, head: str, body: list[int]) -> str:
        goals = ", ".join([self.literal(literal) for literal in body if literal != TRUE])
        return f"{head} :- {goals}" if goals else head


def _can_head(term: Value) -> bool:
    return indicator(term) not in RESERVED and indicator(term)[0] not in _CLAUSE_FORMS
