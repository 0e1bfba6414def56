"""`plp query`. A plain `plp FILE` imports this file, so it imports little itself."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING

from plp.cli import render
from plp.cli.alarm import Overdue
from plp.cli.command import QUESTION, RANKING, Command, Job, Lines
from plp.errors import LimitError
from plp.tasks.query.result import Answers
from plp.watch import Watch

if TYPE_CHECKING:
    from plp.cli.flags import Flags


class QueryCommand(Command):
    examples = (
        "plp query academic.pl",
        "plp query academic.pl -g 'grandAdvisor(alice,Z)' --any --given '\\+advises(bob,dave)'",
        "plp query academic.pl -g 'citesTransitively(X,Y)' --top 2",
        "plp query alarm.pl --do alarm",
        "plp query smokers.pl --bounds --timeout 10",
        "plp query academic.pl --semiring fraction",
        "plp query rules.pl --facts edge=edges.csv --probability p --format csv",
    )
    prompt_example = ":query grandAdvisor(alice, Z) --json"
    is_repeatable = True

    bounds = False
    fill: str | None = None

    def add_flags(self, flags: Flags) -> None:
        flags.goals()
        flags.any()
        flags.ranking()
        flags.interventions()
        fill = "at a limit, give these for the answers that are not finished"
        flags.add("--fill", choices=("bounds", "estimates"), help=fill)
        flags.seed()
        flags.switch("--bounds", help="print bounds, which tighten until they meet or --timeout")
        flags.depth()
        semiring = "evaluate in this semiring, whose values the labels are; or in FILE.py:Class"
        flags.add("--semiring", metavar="NAME", help=semiring)
        flags.formats("csv", "prolog")
        flags.workers()

    def misuse(self) -> str:
        is_bounded = self.bounds or self.depth is not None
        is_ranked = self.sort or self.top is not None or self.above is not None
        if self.semiring is not None:
            if is_bounded or self.do or is_ranked or self.fill:
                return "--semiring does not go with --bounds, --depth, --do, --fill or a ranking"
            if self.format not in ("text", "json") or self.jobs > 1 or self.cluster:
                return "--semiring prints text or JSON, and runs in one process"
        if is_bounded and (self.fill or self.format == "prolog" or self.jobs > 1 or self.cluster):
            return "bounds print text, JSON or CSV, run in one process, and leave nothing to --fill"
        if self.seed is not None and self.fill != "estimates":
            return "--seed goes with --fill estimates"
        return "--given-after goes with --do" if self.given_after and not self.do else ""

    def is_anytime(self) -> bool:
        return self.bounds or self.depth is not None or self.fill is not None

    def run(self, job: Job) -> Lines:
        if self.semiring is not None:
            from plp.cli.commands.semiring import value_lines

            return value_lines(self, job, self.semiring)
        if self.bounds or self.depth is not None:
            from plp.cli.commands.bounds import bound_lines

            return bound_lines(self, job)
        keywords = self.keywords(*QUESTION, *RANKING, "fill", "seed", "jobs", "cluster")
        try:
            answers = job.model.query(*self.goal, **keywords, **job.options)
        except (LimitError, KeyboardInterrupt) as stop:
            return self._so_far(job, stop)
        if answers.unfinished:
            from plp.cli.commands.bounds import remark_on_fill

            remark_on_fill(answers, self, job)
        return self._lines(job, answers)

    def _so_far(self, job: Job, stop: LimitError | KeyboardInterrupt) -> Lines:
        error = stop.args[0] if isinstance(stop, Overdue) else stop
        best: Answers | None = getattr(stop, "best", None)
        if best is not None:
            with Watch().enforced():  # The limit that was reached would stop the writing too.
                yield from self._lines(job, best)
        if not isinstance(error, LimitError):
            raise stop
        offer = "bounds with --bounds --timeout 10, or an estimate with `plp sample --estimate`"
        if best is not None:
            count = len(best.unfinished)
            error.best, error.message = best, f"{error.message}; {count:,} unfinished"
            offer = "the rest with --fill bounds or --fill estimates"
        error.hint = f"{error.hint}; or ask for {offer}" if error.hint else f"ask for {offer}"
        raise error

    def _lines(self, job: Job, answers: Answers) -> Lines:
        job.options["watch"].begin("writing")
        job.explain_if_empty(answers or answers.unfinished, answers.goals)
        lines = job.table(answers, self.format, "answers", _closing_fields(answers))
        if self.format == "text" and (total := answers.exact_partition_function) is not None:
            return chain(lines, [f"% Partition function: {total.text()}\n"])
        return lines


def _closing_fields(answers: Answers) -> Iterator[tuple[str, object]]:
    if rest := answers.unfinished:
        marks = [{"status": rest.figure_at(at).status} for at in range(len(rest))]
        yield "unfinished", [render.answer_fields(rest, at) | it for at, it in enumerate(marks)]
    if answers.log_partition_function is not None:
        yield "log_partition_function", answers.log_partition_function
    yield "evidence", render.probability_fields(answers.exact_evidence)
