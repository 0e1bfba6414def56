"""Names for the outcomes of choices.

An outcome goes by its head wherever that says the same: for a fact, and for a rule that alone
decides its head. Otherwise it is `choice(Line, Head, Variables...)`, with a count on the end if
two choices are still alike.
"""

from collections import Counter
from functools import cached_property

from plp.lineage.graph import NO_TERM, Lineage
from plp.lineage.literals import index_of, is_outcome
from plp.syntax.operators import NEGATIONS, Operators
from plp.syntax.writer import write
from plp.terms import Term, Value, indicator


class OutcomeNames:
    def __init__(self, lineage: Lineage) -> None:
        self.lineage = lineage
        self.choices = lineage.choices

    def heads(self, choice: int) -> list[int]:
        """List the outcomes of a choice, without its remainder."""
        outcomes = range(self.choices.start(choice), self.choices.end(choice))
        return [outcome for outcome in outcomes if self.choices.is_head(outcome)]

    def name(self, outcome: int) -> Value:
        head = self.lineage.symbols.value(self.choices.term[outcome])
        if outcome in self._ambiguous or indicator(head)[0] in NEGATIONS:
            return self.long_name(outcome)
        return head

    def text(self, outcome: int, operators: Operators) -> str:
        """Write an outcome's name, where possible without making its term."""
        text = self.lineage.symbols.text(self.choices.term[outcome])
        if outcome in self._ambiguous or text.startswith(NEGATIONS):
            return write(self.name(outcome), operators)
        return text

    def long_name(self, outcome: int) -> Term:
        symbols, choice = self.lineage.symbols, self.choices.choice_of[outcome]
        instance = self.choices.instance[choice]
        bound = Term("") if instance == NO_TERM else symbols.value(instance)
        assert isinstance(bound, Term)
        head = symbols.value(self.choices.term[outcome])
        count = self._repeats.get(outcome)
        return Term("choice", self._line(choice), head, *bound.args[1:], *[count] if count else [])

    def _line(self, choice: int) -> int:
        span = self.lineage.symbols.span(self.choices.clause[choice])
        return span.line if span else 0

    @cached_property
    def _shared(self) -> list[int]:
        """The outcomes whose head is that of another too."""
        heads = [self.choices.term[outcome] for outcome in range(self.choices.outcome_count())]
        uses = Counter(heads)
        return [outcome for outcome, head in enumerate(heads) if head != NO_TERM and uses[head] > 1]

    @cached_property
    def _repeats(self) -> dict[int, int]:
        """Number the outcomes that share a long name, from 2 for the second of them."""
        seen: Counter[tuple[int, int, str]] = Counter()
        repeats = {}
        for outcome in self._shared:
            choice = self.choices.choice_of[outcome]
            instance = self.choices.instance[choice]
            text = "" if instance == NO_TERM else self.lineage.symbols.text(instance)
            key = self._line(choice), self.choices.term[outcome], text.partition(",")[2]
            seen[key] += 1
            if seen[key] > 1:
                repeats[outcome] = seen[key]
        return repeats

    @cached_property
    def _ambiguous(self) -> set[int]:
        lineage, rules, choices = self.lineage, self.lineage.rules, self.choices
        ambiguous = set(self._shared)
        rule_counts = Counter(rules.head)
        for rule in range(rules.count()):
            atom, body = rules.head[rule], rules.body(rule)
            for outcome in map(index_of, filter(is_outcome, body)):
                of_rule = choices.instance[choices.choice_of[outcome]] != NO_TERM
                defines = lineage.symbols.same(choices.term[outcome], lineage.atom_term[atom])
                if defines and (len(body) > 1 or (of_rule and rule_counts[atom] > 1)):
                    ambiguous.add(outcome)
        return ambiguous
