"""`plp query`. A plain `plp FILE` imports this file, so it imports little itself."""

from __future__ import annotations

from typing import TYPE_CHECKING

from plp import render
from plp.commands import Command, Job, Lines

if TYPE_CHECKING:
    from plp.commands.flags import Flags


class Query(Command):
    examples = (
        "plp query academic.pl",
        "plp query academic.pl -g 'grandAdvisor(alice,Z)' --any --given '\\+advises(bob,dave)'",
        "plp query rules.pl --facts edge=edges.csv --probability p --format csv",
    )
    prompt_example = ":query grandAdvisor(alice, Z) --json"

    def add_flags(self, flags: Flags) -> None:
        flags.goals()
        flags.any()
        flags.formats("csv", "prolog")
        flags.workers()

    def run(self, job: Job) -> Lines:
        answers = job.model.query(
            *self.goal,
            given=self.given,
            any=self.any,
            jobs=self.jobs,
            cluster=self.cluster,
            **job.options,
        )
        if not answers and answers.goals:
            job.console.say("no answers\n")
        elif not answers:
            job.hint_at_queries()
        if self.format == "json":
            return render.answers_json(answers, **job.heading)
        if self.format == "csv":
            return render.answers_csv(answers)
        if self.format == "prolog":
            return render.answers_prolog(answers, job.model.operators)
        return job.answer_lines(answers)
