"""ProbLog's files of examples: programs of `evidence` and `observation`, with dashes between."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain

from plp.errors import EvidenceError, LimitError, PlpError, Source, Span
from plp.grounding.program import add_clauses, empty_program
from plp.inference.goals import grounded
from plp.inference.marginals import solve
from plp.lineage.literals import TRUE
from plp.results.observations.collection import DISTRIBUTION_HINT, Collector, Observation
from plp.syntax.reader import read_clauses
from plp.syntax.shapes import shaped
from plp.syntax.writer import shown
from plp.terms import Term, Value, Var

_SEPARATOR = re.compile(r"\n[ \t]*---.*")  # A pattern that starts with ^ is far slower to find.
_LONE_RETURN = re.compile(r"\r(?!\n)")
_OBSERVED, _VALUE = "$observed", "$value"


def add_evidence(collector: Collector, source: Source) -> None:
    starts: list[int] = []
    collector.begin(source.name, lambda number: Span(source, starts[number]))
    reader = _EvidenceReader(collector)
    for start, text in _parts(_LONE_RETURN.sub("\n", source.text)):
        first = start + len(text) - len(text.lstrip())
        try:
            observations = reader.example(text)
        except LimitError:
            raise
        except PlpError as error:
            span = error.span
            offset = start + span.offset if span and span.source.text is text else first
            error.span = Span(source, offset)
            error.notes = ()
            raise
        if observations is not None:
            starts.append(first)
            collector.add(observations)


def _parts(text: str) -> Iterator[tuple[int, str]]:
    start = 0
    for separator in _SEPARATOR.finditer("\n" + text):
        yield start, text[start : separator.start()]
        start = separator.end()
    yield start, text[start:]


class _EvidenceReader:
    """Examples repeat their lines, so each line that stands on its own is read only once."""

    def __init__(self, collector: Collector) -> None:
        self._collector = collector
        self._line = cache(lambda line: self._facts(Source("", line)))

    def example(self, text: str) -> list[Observation] | None:
        """Return an example's observations, or None if it has no clauses."""
        try:
            stated = list(chain.from_iterable(map(self._line, text.split("\n"))))
        except LimitError:
            raise
        except PlpError:
            stated = self._program(text)
        return [each for each in stated if each is not None] if stated else None

    def _program(self, text: str) -> list[Observation | None]:
        source, budget = Source("", text), self._collector.budget
        clauses = list(read_clauses(source, self._collector.vocabulary.operators))
        rules = [rule for clause in clauses if (rule := shaped(clause, ":-", 2))]
        if not any(_as_observed(rule.args[0]) for rule in rules):
            return self._facts(source)
        # A rule is run on the example's own clauses. Renamed, it conditions nothing.
        program = add_clauses(empty_program(), list(map(_renamed, clauses)), budget, solve)
        found = grounded(program, [Term(_OBSERVED, Var(), Var())], None, False, budget)
        budget.watch.begin("reading")
        if found.lineage.choices.count() or any(each != TRUE for each in found.answers):
            raise EvidenceError("what an example observes cannot be uncertain")
        answers = map(found.answer_value, range(found.answers.size))
        return [None, *chain(*(self._observations(it) for it in answers if isinstance(it, Term)))]

    def _facts(self, source: Source) -> list[Observation | None]:
        stated: list[Observation | None] = []
        for clause in read_clauses(source, self._collector.vocabulary.operators):
            self._collector.budget.spend(200)
            try:
                observed = _as_observed(clause)
                if observed is None:
                    hint = "observe an atom with evidence(Atom, true); facts belong in the model"
                    raise EvidenceError(f"{shown(clause)} is not evidence", hint=hint)
                stated += self._observations(observed)
            except EvidenceError as error:
                error.span = Span(source, max(clause.offset, 0))
                raise
        return stated

    def _observations(self, observed: Term) -> Sequence[Observation | None]:
        collector, (atom, holds) = self._collector, observed.args
        if value := shaped(holds, _VALUE, 1):
            if not collector.measured(atom):
                raise EvidenceError(
                    f"{shown(atom)} has no value to observe", hint=DISTRIBUTION_HINT
                )
            return [collector.reading(atom, value.args[0])]
        if likelihoods := shaped(holds, "likelihood", 2):
            return collector.soft(atom, likelihoods.args)
        if holds not in ("true", "false", "none"):
            raise EvidenceError(f"evidence is true, false or none, but this is {shown(holds)}")
        return [None if holds == "none" else collector.of_term(atom, holds == "true")]


def _as_observed(head: Value) -> Term | None:
    if reading := shaped(head, "observation", 2):
        return Term(_OBSERVED, reading.args[0], Term(_VALUE, reading.args[1]))
    stated = shaped(head, "evidence", 1) or shaped(head, "evidence", 2)
    return Term(_OBSERVED, *[*stated.args, "true"][:2]) if stated else None


def _renamed(clause: Term) -> Value:
    rule = shaped(clause, ":-", 2)
    if rule is None:
        return _as_observed(clause) or clause
    return Term(":-", _as_observed(rule.args[0]) or rule.args[0], rule.args[1])
