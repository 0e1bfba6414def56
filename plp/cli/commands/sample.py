"""`plp sample`."""

from collections.abc import Iterator
from itertools import chain, repeat

from plp.cli import render
from plp.cli.command import QUESTION, RANKING, Command, Job, Lines
from plp.cli.flags import Flags
from plp.errors import LimitError
from plp.results.answers import AnswerList
from plp.syntax.statements import negated_head
from plp.syntax.writer import write, write_clause
from plp.tasks.approximate.result import Estimates, Sample
from plp.tasks.approximate.sampling.task import CONFIDENCE, ESTIMATE_COUNT
from plp.terms import Term, Value

_SEPARATOR = "----------------\n"
_FEW = 100


class SampleCommand(Command):
    examples = (
        "plp sample alarm.pl -N 5 --oneline --seed 1",
        "plp sample smokers.pl --estimate",
        "plp sample weather.pl -N 100 --as-evidence",
    )
    prompt_example = ":sample grandAdvisor(alice, Z) -N 3 --oneline"

    count: int | None = None
    estimate = False
    confidence: float | None = None
    oneline = False
    with_facts = False
    with_probability = False
    as_evidence = False
    strip_tag = False

    def add_flags(self, flags: Flags) -> None:
        flags.goals()
        flags.any()
        flags.interventions()
        flags.depth()
        flags.count("-N", "-n", "--count", help=f"how many (1; {ESTIMATE_COUNT:,} for --estimate)")
        flags.seed()
        flags.switch("--estimate", help="print each query's frequency and a confidence interval")
        flags.real("--confidence", metavar="LEVEL", help=f"of the intervals ({CONFIDENCE})")
        flags.ranking()
        flags.switch("--oneline", help="print each sample on one line")
        flags.switch("--with-facts", help="list the choices too")
        flags.switch("--with-probability", help="print the probability of each sample's choices")
        flags.switch("--as-evidence", help="print examples for lfi, with the false atoms too")
        flags.switch("--strip-tag", help="print each atom's first argument in its place")
        flags.formats("csv")
        flags.workers()

    def misuse(self) -> str:
        layout = self.oneline or self.as_evidence or self.strip_tag
        if self.estimate and (layout or self.with_facts or self.with_probability):
            return "--estimate prints no samples, so it takes no flags for their form"
        if self.confidence is not None and not (self.estimate and self.confidence < 1):
            return "--confidence goes with --estimate, and is below 1"
        if not self.estimate and (
            self.format == "csv" or self.sort or self.top or self.above is not None
        ):
            return "a ranking and CSV go with --estimate"
        if self.given_after and not self.do:
            return "--given-after goes with --do"
        if layout and self.format == "json":
            return "--json has one form, which other flags cannot change"
        return ""

    def is_anytime(self) -> bool:
        return self.estimate

    def run(self, job: Job) -> Lines:
        try:
            yield from self._lines(job)
        except LimitError as error:
            if self.depth is None:
                error.hint = "; or ".join(
                    filter(None, [error.hint, "limit the proofs with --depth"])
                )
            raise

    def _lines(self, job: Job) -> Lines:
        model, goals = job.model, self.goal
        shared = self.keywords(*QUESTION, "depth", "seed", "jobs", "cluster")
        shared.update(job.options)
        if self.estimate:
            shared |= self.keywords(*RANKING, "count")
            confidence = self.confidence or CONFIDENCE
            return self._estimates(job, model.estimate(*goals, confidence=confidence, **shared))
        facts = self.with_facts or self.with_probability
        drawn = model.sample(*goals, count=self.count or 1, facts=facts, **shared)
        first = next(drawn)
        if not (first or first.goals or self.with_facts):
            job.hint_at_queries()
        drawn = chain([first], drawn)
        return self._json(job, drawn) if self.format == "json" else self._text(drawn)

    def _estimates(self, job: Job, estimates: Estimates) -> Lines:
        if estimates.stopped:
            job.warn(f"{estimates.stopped}, after {estimates.count:,} samples")
        if estimates.undecided:
            message = f"the search for a proof gave up in {estimates.undecided:,} of the samples"
            job.warn(f"{message}, so the estimates are low", "the intervals allow for that")
        if estimates.is_weighted and estimates.effective_size < min(_FEW, estimates.count / 2):
            message = "few samples have any weight, so the estimates are rough"
            job.warn(message, "draw more with -N, or give the hidden numbers less spread")
        if not (estimates or estimates.goals):
            job.hint_at_queries()
        if self.format == "text":
            deep = "" if self.depth is None else f" of proofs to a depth of {self.depth}"
            if estimates.is_weighted:
                deep += f" (effective sample size {estimates.effective_size:.0f})"
            yield (
                f"% Probability estimate after {estimates.count} samples{deep}, "
                f"with {100 * estimates.confidence:g}% confidence intervals:\n"
            )
        more = {"samples": estimates.count, "confidence": estimates.confidence}
        more |= {"undecided": estimates.undecided} if estimates.undecided else {}
        more |= {"effective_samples": estimates.effective_size} if estimates.is_weighted else {}
        yield from job.table(estimates, self.format, "estimates", more.items())

    def _json(self, job: Job, drawn: Iterator[Sample]) -> Lines:
        """Print each sample as a JSON object on a line of its own."""
        for sample in drawn:
            fields: dict[str, object] = {"atoms": _plain(sample)}
            if self.with_facts:
                fields["facts"] = _plain(sample.facts)
            if self.with_probability:
                fields |= render.probability_fields(sample.exact)
            yield from job.json(fields)

    def _text(self, drawn: Iterator[Sample]) -> Lines:
        queries, facts = _SampleWriter(self, self.as_evidence), _SampleWriter(self, True)
        separators = repeat("") if self.oneline else chain([""], repeat(_SEPARATOR))
        for separator, sample in zip(separators, drawn, strict=False):
            lines = queries.of(sample)
            if self.with_facts:
                lines = [*dict.fromkeys(lines + facts.of(sample.facts))]
            if self.with_probability:
                lines.append(f"% Probability: {sample.exact.text()}")
            yield separator + (" " if self.oneline else "\n").join(lines) + "\n"


class _SampleWriter:
    """Writes samples as clauses. Consecutive samples with the same atoms share their text."""

    def __init__(self, command: SampleCommand, lists_false: bool) -> None:
        self._command = command
        self._lists_false = lists_false
        self._listing: AnswerList | None = None
        self._terms: list[Value] = []
        self._written: list[tuple[str, str]] = []

    def of(self, sample: Sample) -> list[str]:
        listing = sample.listing
        if listing is not self._listing:
            self._listing, self._terms = (
                listing,
                [*map(listing.names.answer_value, range(listing.size))],
            )
            self._written = [self._lines(listing, self._stripped(term)) for term in self._terms]
        lines = [
            written[value] if type(value) is bool else self._valued(listing, term, value)
            for written, term, value in zip(self._written, self._terms, sample.listed, strict=True)
        ]
        return [*filter(None, lines)]

    def _lines(self, listing: AnswerList, term: Value) -> tuple[str, str]:
        """What is written when the term is false, and when it is true."""
        negation = Term("\\+", term) if (atom := negated_head(term)) is None else atom
        return self._line(listing, negation) if self._lists_false else "", self._line(listing, term)

    def _valued(self, listing: AnswerList, term: Value, value: Value) -> str:
        """The line for an atom with a value."""
        term = self._stripped(term)
        if self._command.as_evidence:
            return write_clause(Term("observation", term, value), listing.operators)
        return f"{write(term, listing.operators)} = {write_clause(value, listing.operators)}"

    def _line(self, listing: AnswerList, literal: Value) -> str:
        term = Term("evidence", literal) if self._command.as_evidence else literal
        return write_clause(term, listing.operators)

    def _stripped(self, term: Value) -> Value:
        if not self._command.strip_tag or not isinstance(term, Term) or not term.args:
            return term
        first = term.args[0]
        return first if negated_head(term) is None else Term(term.name, self._stripped(first))


def _plain(sample: Sample) -> dict[str, object]:
    operators = sample.listing.operators
    return {
        text: value if isinstance(value, (int, float)) else write(value, operators)
        for text, value in zip(map(sample.text_at, range(len(sample))), sample.listed, strict=True)
    }
