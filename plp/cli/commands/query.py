"""`plp query`. A plain `plp FILE` imports this file, so it imports little itself."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING

from plp.cli import render
from plp.cli.command import Command, Job, Lines
from plp.errors import LimitError
from plp.syntax.goals import Goal
from plp.tasks.query.result import Answers

if TYPE_CHECKING:
    from plp.cli.flags import Flags


class QueryCommand(Command):
    examples = (
        "plp query academic.pl",
        "plp query academic.pl -g 'grandAdvisor(alice,Z)' --any --given '\\+advises(bob,dave)'",
        "plp query alarm.pl --do alarm",
        "plp query smokers.pl --bounds --timeout 10",
        "plp query academic.pl --semiring fraction",
        "plp query rules.pl --facts edge=edges.csv --probability p --format csv",
    )
    prompt_example = ":query grandAdvisor(alice, Z) --json"
    is_repeatable = True

    bounds = False
    do: Sequence[Goal] = []

    def add_flags(self, flags: Flags) -> None:
        flags.goals()
        flags.any()
        help = "set ATOM (\\+ATOM: false) whatever its rules say; with evidence, a counterfactual"
        flags.add("--do", action="append", metavar="ATOM", help=help)
        flags.switch("--bounds", help="print bounds, which tighten until they meet or --timeout")
        semiring = "evaluate in this semiring, whose values the labels are; or in FILE.py:Class"
        flags.add("--semiring", metavar="NAME", help=semiring)
        flags.formats("csv", "prolog")
        flags.workers()

    def misuse(self) -> str:
        ways = {"--semiring": self.semiring is not None, "--bounds": self.bounds, "--do": self.do}
        chosen = [flag for flag, is_given in ways.items() if is_given]
        if len(chosen) > 1:
            return f"{chosen[0]} does not go with {chosen[1]}"
        is_plain = self.format in ("text", "json") and self.jobs == 1 and not self.cluster
        if chosen and not self.do and not is_plain:
            return f"{chosen[0]} prints text or JSON, and runs in one process"
        return ""

    def is_anytime(self) -> bool:
        return self.bounds

    def run(self, job: Job) -> Lines:
        if self.semiring is not None:
            from plp.cli.commands.semiring import value_lines

            return value_lines(self, job, self.semiring)
        if self.bounds:
            from plp.cli.commands.bounds import bound_lines

            return bound_lines(self, job)
        answers = self._answers(job)
        job.options["watch"].begin("writing")
        job.explain_if_empty(answers, answers.goals)
        if self.format == "json":
            return render.answers_json(answers, **job.heading)
        if self.format == "csv":
            return render.answers_csv(answers)
        if self.format == "prolog":
            return render.answers_prolog(answers, job.model.operators)
        if (total := answers.exact_partition_function) is not None:
            return chain(job.answer_lines(answers), [f"% Partition function: {total.text()}\n"])
        return job.answer_lines(answers)

    def _answers(self, job: Job) -> Answers:
        try:
            return job.model.query(
                *self.goal,
                given=self.given,
                any=self.any,
                do=self.do,
                jobs=self.jobs,
                cluster=self.cluster,
                **job.options,
            )
        except LimitError as error:
            if self.do:
                raise
            offer = "an estimate with `plp sample --estimate`"
            if job.options["watch"].stage.name != "grounding":
                offer = f"bounds with --bounds --timeout 10, or {offer}"
            error.hint = f"{error.hint}; or ask for {offer}" if error.hint else f"ask for {offer}"
            raise
