"""The lineage: a ground program over independent choices.

An atom is the *or* of its rules, and a rule is the *and* of its literals. The graph is shared
between all the goals of a question, and may have cycles, through negation too. A world picks one
outcome of each choice; its atoms are the well-founded model of the rules.
"""

from typing import TYPE_CHECKING, Final, final

from mypy_extensions import i64, mypyc_attr

from plp.arrays import Boxed, Ints, append, floats_in, vec, words_in
from plp.errors import Span
from plp.lineage.literals import TRUE, atom_literal, outcome_literal
from plp.terms import Value

if TYPE_CHECKING:
    from fractions import Fraction

NO_TERM: Final = -1
NO_CLAUSE: Final = -1


@mypyc_attr(allow_interpreted_subclasses=True)
class SymbolTable:
    """Turns the numbers in a lineage back into the user's terms. The grounder supplies one."""

    def text(self, term: i64) -> str:
        raise NotImplementedError

    def value(self, term: i64) -> Value:
        raise NotImplementedError

    def same(self, term: i64, other: i64) -> bool:
        """Whether two numbers stand for one term."""
        return term == other

    def predicate(self, term: i64) -> i64:
        """A small number that is the same for terms of one name and arity."""
        raise NotImplementedError

    def span(self, clause: i64) -> Span | None:
        raise NotImplementedError

    def labels(self, choice: i64) -> list[Value]:
        """The labels of a choice's heads, as its instance binds them."""
        raise NotImplementedError

    def key(self, choice: i64) -> str:
        """A name for the choice that is the same in every lineage of the program."""
        raise NotImplementedError

    def exact(self, label: i64) -> "Fraction":
        """The value of a probability as it was written, without rounding."""
        raise NotImplementedError


@final
class Choices:
    """Independent choices. The outcomes of each are numbered in a run, and their weights add to 1.

    The remainder is a choice's last outcome and has no term. A choice with a single head always
    has one, even of weight 0; a disjunction whose heads add up to 1 has none.
    """

    def __init__(self) -> None:
        self.bounds: Final = Ints(1)
        self.clause: Final = Ints()
        # The values of a probabilistic rule's variables; NO_TERM where the clause has no body.
        self.instance = vec[i64]()
        self.choice_of = Ints()
        self.weight = vec[float]()
        self.term = vec[i64]()
        self.label = vec[i64]()
        # An outcome that is too unlikely for a float has a root of its probability as its weight,
        # which a circuit squares so many times.
        self.squarings: dict[int, int] = {}
        # The logarithm of what the likelihoods of observations were divided by, to be weights.
        self.log_scale = 0.0
        # The outcomes that have those weights, and are none of the program's own.
        self.likelihoods: set[int] = set()

    def count(self) -> i64:
        return self.clause.size

    def outcome_count(self) -> i64:
        return self.choice_of.size

    def start(self, choice: i64) -> i64:
        return self.bounds[choice]

    def end(self, choice: i64) -> i64:
        return self.bounds[choice + 1]

    def add_outcome(self, weight: float, term: i64, label: i64) -> i64:
        """Give the choice under construction another outcome, and return its literal."""
        self.choice_of.push(self.clause.size)
        self.weight = append(self.weight, weight)
        self.term = append(self.term, term)
        self.label = append(self.label, label)
        return outcome_literal(self.choice_of.size - 1)

    def is_head(self, outcome: i64) -> bool:
        return self.term[outcome] != NO_TERM and outcome not in self.likelihoods

    def add_copy(self, source: "Choices", outcome: i64, term: i64, label: i64) -> None:
        if source.squarings and outcome in source.squarings:
            self.squarings[self.choice_of.size] = source.squarings[outcome]
        self.add_outcome(source.weight[outcome], term, label)

    def close(self, clause: i64, instance: i64) -> None:
        """Finish the choice under construction."""
        self.bounds.push(self.choice_of.size)
        self.clause.push(clause)
        self.instance = append(self.instance, instance)


@final
class Rules:
    """Ground rules, in any order. Push a body's literals, then close it with its head atom."""

    def __init__(self) -> None:
        self.head: Final = Ints()
        self.bounds: Final = Ints(1)
        self.literals: Final = Ints()

    def count(self) -> i64:
        return self.head.size

    def start(self, rule: i64) -> i64:
        return self.bounds[rule]

    def end(self, rule: i64) -> i64:
        return self.bounds[rule + 1]

    def length(self, rule: i64) -> i64:
        return self.bounds[rule + 1] - self.bounds[rule]

    def push(self, literal: i64) -> None:
        self.literals.push(literal)

    def close(self, atom: i64) -> None:
        self.head.push(atom)
        self.bounds.push(self.literals.size)

    def abandon(self) -> None:
        """Forget the body under construction."""
        self.literals.size = self.bounds.last()

    def truncate(self, count: i64) -> None:
        """Forget all rules but the first `count`."""
        self.head.size = count
        self.bounds.size = count + 1
        self.abandon()

    def body(self, rule: i64) -> list[int]:
        return [int(self.literals[index]) for index in range(self.start(rule), self.end(rule))]

    def add(self, atom: i64, body: list[int]) -> None:
        for literal in body:
            self.push(literal)
        self.close(atom)

    def add_copy(self, atom: i64, source: "Rules", rule: i64) -> None:
        """Add a rule for this atom with the body of one of the source's rules."""
        for index in range(source.start(rule), source.end(rule)):
            self.push(source.literals[index])
        self.close(atom)


@final
class Lineage:
    """Choices, atoms and rules, each remembering what in the program it stands for."""

    def __init__(self, symbols: SymbolTable) -> None:
        self.symbols: Final = symbols
        self.choices: Final = Choices()
        self.rules = Rules()
        self.rule_clause: Final = Ints()
        self.atom_term = vec[i64]()
        self.new_atom(NO_TERM)
        self.close_rule(TRUE, NO_CLAUSE)

    def atom_count(self) -> i64:
        return len(self.atom_term)

    def adopt(self, atom_terms: Boxed, weights: Boxed) -> None:
        self.atom_term, self.choices.weight = words_in(atom_terms), floats_in(weights)

    def clause_span(self, clause: i64) -> Span | None:
        return None if clause == NO_CLAUSE else self.symbols.span(clause)

    def new_atom(self, term: i64) -> i64:
        """The literal of a new atom without rules. An auxiliary atom has NO_TERM."""
        self.atom_term = append(self.atom_term, term)
        return atom_literal(len(self.atom_term) - 1)

    def push(self, literal: i64) -> None:
        """Add a literal to the body of the rule under construction."""
        self.rules.push(literal)

    def close_rule(self, head: i64, clause: i64) -> None:
        """Finish the rule under construction. `head` is an atom's literal."""
        self.rules.close(head >> 2)
        self.rule_clause.push(clause)
