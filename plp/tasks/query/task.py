"""`Model.query`: ground the goals, compile and evaluate their lineage, and name the answers."""

from collections.abc import Callable
from functools import partial

from plp.arrays import Ints
from plp.circuit.scaled import Scaled
from plp.errors import LimitError
from plp.grounding.networks import markov_directive
from plp.grounding.planning import Fidelity
from plp.grounding.program import Program
from plp.inference.agenda import Agenda
from plp.inference.brackets import Brackets, Ranking
from plp.inference.context import Context
from plp.inference.goals import grounded
from plp.inference.marginals import Marginals, marginals
from plp.inference.scales import ObservationScale
from plp.lineage.graph import Lineage
from plp.results.answers import AnswerList
from plp.tasks.inquiry import Grounded, Inquiry
from plp.tasks.query.result import Answers, Unfinished

_STEPS_AS_WRITTEN = 1 << 18


class Progress:
    """How far a query has got: its agenda is about the answers of `question`."""

    def __init__(self, question: Grounded, ranking: Ranking, context: Context) -> None:
        brackets = Brackets(question.queries.size, ranking)
        # Bounds are made of floats, which do not hold a far tail.
        self.prunes = ranking.selects() and not question.lineage.choices.squarings
        if self.prunes:
            from plp.inference.contenders import contenders

            positions, queries, brackets = contenders(*question[:3], ranking, context.budget)
            question = question._replace(queries=queries, listing=question.listing.at(positions))
        self.question = question
        self.agenda = Agenda(*question[:3], brackets, context)

    def answers(self) -> Answers:
        """Those that are settled, and beside them those that are still open."""
        brackets, listing = self.agenda.brackets, self.question.listing
        settled = list(filter(brackets.is_settled, brackets.contenders()))
        exacts = [brackets.low[query] for query in settled]
        answers = self.reported(listing.at(settled), exacts.__getitem__, self.agenda.likelihood)
        if unfinished := brackets.open():
            answers.leave(Unfinished(listing.at(unfinished)))
        return answers

    def reported(
        self, listing: AnswerList, exact_at: Callable[[int], Scaled], evidence: Scaled | None
    ) -> Answers:
        scale = ObservationScale(self.question.lineage.choices)
        if not scale.changes_nothing:
            exact_at = [scale.conditional(exact_at(at)) for at in range(listing.size)].__getitem__
            evidence = evidence and scale.joint(evidence)
        answers = Answers(listing, exact_at, evidence).ranked(self.agenda.brackets.ranking)
        answers.evidence_measure = "probability" if scale.changes_nothing else "likelihood"
        return answers


def query(
    inquiry: Inquiry, ranking: Ranking, context: Context, record: list[Progress] | None = None
) -> Answers:
    """The probability of each answer, given the evidence. `record` gets the progress."""
    answers = _probabilities(inquiry, ranking, context, record)
    if atoms := inquiry.measured_atoms(answers.listing):
        from plp.tasks.values import distributions_of, spread_goals

        spread = inquiry._replace(goals=spread_goals(atoms), merge=False)
        try:
            pieces = _probabilities(spread, Ranking(), context, None)
        except (LimitError, KeyboardInterrupt) as stop:
            vars(stop)["best"] = answers
            raise
        weighted = [(pieces.term_at(at), pieces.exact_at(at).log()) for at in range(len(pieces))]
        answers.distributions = distributions_of(weighted, inquiry.program.operators)
    return answers


def _probabilities(
    inquiry: Inquiry, ranking: Ranking, context: Context, record: list[Progress] | None
) -> Answers:
    """Planning takes milliseconds, so a question that grounds at once is first tried as written."""
    program, budget = inquiry.program, context.budget
    if inquiry.actions or context.is_parallel:
        return answers_from(program, inquiry.grounded(budget), ranking, context, record)
    asked = program, inquiry.goals, inquiry.given, inquiry.merge, budget
    grounding = grounded(*asked, fidelity=Fidelity.PROBABILITIES, may_defer=True)
    question = inquiry.from_grounding(grounding)
    if grounding.has_deferred_planning:
        attempt = partial(answers_from, program, question, Ranking())
        if (answers := context.within(_STEPS_AS_WRITTEN, attempt)) is not None:
            return answers.ranked(ranking)
        question = inquiry.grounded(budget)
    return answers_from(program, question, ranking, context, record)


def answers_from(
    program: Program,
    question: Grounded,
    ranking: Ranking,
    context: Context,
    record: list[Progress] | None = None,
) -> Answers:
    """At a limit or Ctrl-C, the exception gets the answers so far as its `best`."""
    progress = Progress(question, ranking, context)
    if record is not None:
        record.append(progress)
    try:
        with question.blame():
            answers = _finished(progress, context)
    except (LimitError, KeyboardInterrupt) as stop:
        if progress.agenda.brackets.has_settled_some:
            vars(stop)["best"] = progress.answers()
        raise
    if markov := markov_directive(program):
        from plp.inference.markov import probability_of_factors, scale_of

        def whole(context: Context) -> Scaled:
            return probability_of_factors(program, markov, context).times(scale_of(markov))

        assert answers.exact_evidence is not None
        partition = answers.exact_evidence.times(scale_of(markov))
        answers.weigh(partition, context.later(whole) if question.evidence.size > 1 else None)
    return answers


def _finished(progress: Progress, context: Context) -> Answers:
    agenda = progress.agenda
    if progress.prunes:
        from plp.inference.contenders import settle_from_the_top
        from plp.tasks.approximate.bounds.refiner import Refiner

        settle_from_the_top(agenda)
        refiner = Refiner(*progress.question[:3], agenda.brackets, context)
        found = agenda.finish(_marginals, lambda steps: refiner.advance(steps / 4))
    else:
        found = agenda.finish(_marginals)
    if found is None:
        return progress.answers()
    return progress.reported(progress.question.listing, found.probability, found.evidence)


def _marginals(lineage: Lineage, queries: Ints, evidence: Ints, context: Context) -> Marginals:
    if context.is_parallel:
        from plp.tasks.query.parallel import parallel_marginals

        return parallel_marginals(lineage, queries, evidence, context)
    return marginals(lineage, queries, evidence, context)
