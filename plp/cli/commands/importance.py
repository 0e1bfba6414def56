"""`plp importance`."""

import math

from plp.cli import render
from plp.cli.command import ONE_GOAL, Command, Job, Lines
from plp.cli.flags import Flags
from plp.errors import PlpError
from plp.results.figures import aligned
from plp.syntax.goals import Goal
from plp.tasks.explain.importance import MEASURES

_HEADINGS = ("fact", "probability", "Birnbaum", "Fussell-Vesely", "achievement", "reduction")


class ImportanceCommand(Command):
    examples = (
        "plp importance academic.pl -g 'grandAdvisor(alice,Z)'",
        "plp importance alarm.pl -g alarm --by birnbaum --top 3 --format csv",
    )
    prompt_example = ":importance grandAdvisor(alice, Z)"
    is_repeatable = True

    by = "fussell_vesely"

    def add_flags(self, flags: Flags) -> None:
        flags.goals("weigh the facts of GOAL, in place of those of the files' one query")
        flags.add("--by", choices=MEASURES, help=f"the measure to sort by ({self.by})")
        flags.count("--top", help="list only the first N facts")
        flags.formats("csv")

    def misuse(self) -> str:
        return f"the measures are of {ONE_GOAL}" if len(self.goal) > 1 else ""

    def run(self, job: Job) -> Lines:
        found = job.model.importance(self._goal(job), self.given, self.by, self.top, **job.options)
        if self.format == "csv":
            return render.csv_lines(found.columns())
        rows = [(found.text_at(at), measures) for at, measures in enumerate(found.values())]
        if self.format == "json":
            facts = [
                {"fact": text}
                | {name: it if it < math.inf else None for name, it in measures._asdict().items()}
                for text, measures in rows
            ]
            return job.json({**render.probability_fields(found.exact), "facts": facts})
        cells = [[text, *(f"{each:.6g}" for each in measures)] for text, measures in rows]
        return [*aligned([_HEADINGS, *cells]), f"% Probability: {found.exact.text()}\n"]

    def _goal(self, job: Job) -> Goal:
        goals = self.goal or job.model.queries(**job.options)
        if len(goals) != 1:
            raise PlpError(f"the program has {len(goals)} queries", hint="name one goal with -g")
        return goals[0]
