"""`plp dt`."""

from plp.cli.command import Command, Job, Lines
from plp.cli.commands.so_far import ROUNDING, lines_so_far
from plp.cli.flags import Flags
from plp.cli.render import by_text
from plp.errors import LimitError
from plp.tasks.decisions.result import Strategy


class DtCommand(Command):
    examples = ("plp dt umbrella.pl", "plp dt umbrella.pl --given rain --json")
    prompt_example = ":dt"
    is_repeatable = True

    def add_flags(self, flags: Flags) -> None:
        flags.given()
        flags.formats()
        flags.ignored("-s --search VALUE", "the search is always exact")

    def run(self, job: Job) -> Lines:
        try:
            strategy = job.model.dt(self.given, **job.options)
        except LimitError as stop:
            if (best := stop.best) is not None:
                bound = f"{best.bound + ROUNDING * abs(best.bound):.8g}"
                fields = {"optimal": False, "bound": best.bound}
                yield from lines_so_far(self.format, bound, lambda: self._lines(job, best, fields))
            raise
        yield from self._lines(job, strategy, {"utilities": by_text(strategy.utilities)})

    def _lines(self, job: Job, strategy: Strategy, more: dict[str, object]) -> Lines:
        decisions = by_text(strategy.decisions)
        job.console.warn(strategy.warnings)
        if not decisions:
            job.warn("no decision bears on a utility", "declare one as ?::decision.")
        if self.format == "json":
            return job.json({"decisions": decisions} | more | {"score": strategy.score})
        lines = [f"{head}:\t{chosen:d}\n" for head, chosen in decisions.items()]
        return [*lines, f"SCORE: {strategy.score:.8g}\n"]
