"""Which weights of a lineage are one parameter, what each is called, and the program with them in.

All the instances of a clause share its parameters, unless its labels name variables, as in
`t(_, X)`: then those that agree on these variables do.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from math import fsum
from random import Random
from typing import NamedTuple

from plp.errors import ProgramError, Span
from plp.grounding.program import LabelledClause, Program
from plp.limits import Budget
from plp.lineage.graph import Lineage
from plp.syntax.shapes import substituted, variable_names
from plp.syntax.statements import Statement
from plp.syntax.writer import shown
from plp.tasks.learning.labels import Labels, tuned, ungrounded
from plp.terms import Term, Value, Var, flatten, is_ground, joined

_DIGITS = 15
_STEPS_A_CHOICE = 100


class NamedLabel(NamedTuple):
    """Something to learn: its `t(...)`, what it is the number of, and the body of its clause."""

    label: Value
    head: Value
    body: Value

    def rule(self) -> Value:
        return _rule(self.head, self.body)


class ParameterGroup:
    """The parameters that some `choices` share: one for each of the `labels.learned` outcomes.

    They are numbered from `first` on. One without choices stands for a clause that was not reached.
    """

    def __init__(self, clause: LabelledClause, binding: dict[str, Value], labels: Labels) -> None:
        self.clause = clause
        self.binding = binding
        self.labels = labels
        self.choices: list[int] = []
        self.first = 0

    @cached_property
    def statement(self) -> Statement:
        return Statement(substituted(self.clause.statement, self.binding))

    @property
    def parameters(self) -> range:
        return range(self.first, self.first + len(self.labels.learned))

    def start(self, random: Random | None) -> list[float]:
        """The starts that are written. What they leave is split at random, or else evenly."""
        starts, mass = [self.labels.starts.get(at) for at in self.labels.learned], self.labels.mass
        left = mass - fsum(filter(None, starts))
        if left <= 0.0 and any(start is None for start in self.labels.starts.values()):
            left = mass / len(starts)  # A head that started at 0 would stay there.
        draws = [random.uniform(0.1, 1.0) if random else 1.0 for start in starts if start is None]
        shares = iter([max(left, 0.0) * draw / fsum(draws) for draw in draws])
        weights = [next(shares) if start is None else start for start in starts]
        total = fsum(weights)
        return [mass * weight / total if total else mass / len(starts) for weight in weights]

    def labelled(self, head: int) -> Term:
        return Term("::", self.statement.labels[head], self.statement.heads[head])

    def learned_clause(self, weights: Sequence[float]) -> Value:
        labels = list(self.statement.labels)
        for head, parameter in zip(self.labels.starts, self.parameters, strict=False):
            labels[head] = rounded(weights[parameter])
        return labelled_clause(labels, self.statement.heads, self.statement.body)


class Parameters:
    """The parameters of a lineage that was grounded with `stand_ins` as its weight function.

    Those of the `others` are shared with it. `of_outcomes` has each one's parameters by outcome.
    """

    def __init__(
        self,
        program: Program,
        lineage: Lineage,
        budget: Budget,
        normalize: bool = True,
        others: Sequence[Lineage] = (),
    ) -> None:
        self._program = program
        self._normalize = normalize
        clauses = tunable_clauses(program)
        self._found: dict[tuple[int, tuple[object, ...]], ParameterGroup] = {}
        members = [[*self._members(each, clauses, budget)] for each in (lineage, *others)]
        for position in clauses.keys() - {position for position, _ in self._found}:
            self._add_unreached(clauses[position])
        self.distributions = sorted(self._found.values(), key=lambda each: each.clause.position)
        self.count = 0
        for each in self.distributions:
            each.first, self.count = self.count, self.count + len(each.labels.learned)
        self.of_outcomes = [
            {
                first + at: parameter
                for first, each in found
                for parameter, at in enumerate(each.labels.learned, each.first)
            }
            for found in members
        ]
        self.of_outcome = self.of_outcomes[0]

    def start(self, random: Random | None = None) -> list[float]:
        """A weight for each parameter, from which to begin."""
        return [weight for each in self.distributions for weight in each.start(random)]

    def has_written_starts(self) -> bool:
        """Whether some weight that the lineage uses starts at a given value, and not at random."""
        reached = [each.labels.starts.values() for each in self.distributions if each.choices]
        return any(start is not None for starts in reached for start in starts)

    def heads(self) -> Iterator[tuple[int, ParameterGroup, int]]:
        """The parameters that are not remainders, each with its distribution and head's number."""
        for each in self.distributions:
            for parameter, head in zip(each.parameters, each.labels.starts, strict=False):
                yield parameter, each, head

    def named(self) -> dict[int, NamedLabel]:
        """What each parameter that is not a remainder belongs to."""
        return {
            at: NamedLabel(
                each.statement.labels[head], each.statement.heads[head], each.statement.body
            )
            for at, each, head in self.heads()
        }

    def learned_clauses(self, weights: Sequence[float], with_data: bool = True) -> Iterator[Value]:
        """The program, with a weight for each parameter in the place of its label."""
        by_statement: dict[int, list[ParameterGroup]] = {}
        for each in self.distributions:
            by_statement.setdefault(id(each.clause.statement), []).append(each)
        for statement in self._program.clauses(with_data):
            if id(statement) in by_statement:
                yield from (each.learned_clause(weights) for each in by_statement[id(statement)])
            else:
                yield statement

    def span(self, distribution: ParameterGroup) -> Span | None:
        return self._program.span(distribution.clause.position)

    def _members(
        self, lineage: Lineage, clauses: dict[int, LabelledClause], budget: Budget
    ) -> Iterator[tuple[int, ParameterGroup]]:
        """The first outcome of each choice that has weights to learn, and its group."""
        for choice in range(lineage.choices.count()):
            clause = clauses.get(lineage.choices.clause[choice])
            labels = lineage.symbols.labels(choice)
            budget.spend(_STEPS_A_CHOICE)
            if clause is not None:
                group = self._distribution(clause, labels)
                group.choices.append(choice)
                yield lineage.choices.start(choice), group
            elif any(map(tuned, labels)):
                span = lineage.clause_span(lineage.choices.clause[choice])
                raise ProgramError("t(...) must be written out as a label in the program", span)

    def _distribution(self, clause: LabelledClause, labels: list[Value]) -> ParameterGroup:
        keys = [key for label in map(tuned, labels) if label for key in label.args[1:]]
        identity = clause.position, flatten(keys)
        found = self._found.get(identity)
        if found is None:
            binding = _binding(clause.labels, labels)
            found = ParameterGroup(clause, binding, Labels(labels, self._normalize))
            self._found[identity] = found
            for name, value in binding.items():
                if not is_ground(value):
                    hint = "bind it in the head or the body, or leave it out of the label"
                    raise ProgramError(f"{name} in t(...) is unbound", self.span(found), hint)
        elif found.labels.fixed and found.labels.fixed != Labels(labels, self._normalize).fixed:
            head = shown(found.statement.heads[next(iter(found.labels.fixed))])
            message = f"instances that share a t(...) differ in a fixed weight, as that of {head}"
            hint = "name the variables that it depends on, as in t(_, X)"
            raise ProgramError(message, self.span(found), hint)
        return found

    def _add_unreached(self, clause: LabelledClause) -> None:
        try:
            found = ParameterGroup(clause, {}, ungrounded(clause.labels, self._normalize))
        except ProgramError as error:
            error.span = self._program.span(clause.position)
            raise
        self._found[clause.position, ()] = found


def names_of(named: Sequence[NamedLabel]) -> list[Value]:
    """The head of each; where heads are alike, its rule; and then with a count."""
    uses = Counter(flatten(each.head) for each in named)
    seen: Counter[tuple[object, ...]] = Counter()
    names = []
    for each in named:
        name = each.head if uses[flatten(each.head)] == 1 else each.rule()
        seen[key := flatten(name)] += 1
        names.append(name if seen[key] == 1 else Term("-", name, seen[key]))
    return names


def labelled_heads(named: Sequence[NamedLabel]) -> list[Value]:
    """The labelled head of each; and where heads are alike, its rule."""
    uses = Counter(flatten(each.head) for each in named)
    return [
        _rule(Term("::", label, head), "true" if uses[flatten(head)] == 1 else body)
        for label, head, body in named
    ]


def tunable_clauses(program: Program) -> dict[int, LabelledClause]:
    """The clauses that have a `t` label, by position."""
    clauses = program.labelled_clauses()
    return {each.position: each for each in clauses if any(map(tuned, each.labels))}


def labelled_clause(labels: list[Value], heads: list[Value], body: Value) -> Value:
    """`Label::Head; ... :- Body`."""
    pairs = zip(labels, heads, strict=True)
    return _rule(joined(";", [Term("::", *pair) for pair in pairs]), body)


def rounded(weight: float) -> float:
    """Without the last digit's noise, so that three in four is written 0.75."""
    return float(f"{weight:.{_DIGITS}g}")


def _binding(written: list[Value], instance: list[Value]) -> dict[str, Value]:
    """The values that an instance gives the variables in the keys of its labels."""
    keys: list[tuple[Value, Value]] = []
    for pattern, label in zip(map(tuned, written), map(tuned, instance), strict=True):
        if pattern and label:
            keys += zip(pattern.args[1:], label.args[1:], strict=True)
    return binding_of(keys)


def binding_of(pending: list[tuple[Value, Value]]) -> dict[str, Value]:
    """The values of the variables in some patterns, each of which is paired with an instance."""
    binding: dict[str, Value] = {}
    while pending:
        part, value = pending.pop()
        if isinstance(part, Var):
            binding[part.name] = value
        elif variable_names(part):
            pending += zip(_parts(part), _parts(value), strict=True)
    return binding


def _parts(value: Value) -> Sequence[Value]:
    if isinstance(value, list):
        return [value[0], value[1:]]
    return value.args if isinstance(value, Term) else ()


def _rule(head: Value, body: Value) -> Value:
    return head if body == "true" else Term(":-", head, body)
