"""`plp map`."""

from plp.circuit.scaled import Scaled
from plp.cli import render
from plp.cli.command import Command, Job, Lines
from plp.cli.commands.so_far import ROUNDING, lines_so_far
from plp.cli.flags import Flags
from plp.errors import LimitError
from plp.results.explanation import State
from plp.syntax.writer import write


class MapCommand(Command):
    examples = ("plp map casino.pl --true", "plp map smokers.pl -g 'smokes(X)'")
    prompt_example = ":map advises(X, Y)"
    is_repeatable = True

    true = False

    def add_flags(self, flags: Flags) -> None:
        flags.goals("find the likeliest state of GOAL's answers, not of the files' queries")
        flags.switch("--true", help="list only the atoms that are true")
        flags.formats()
        flags.ignored("-s --search VALUE", "the search is always exact")

    def run(self, job: Job) -> Lines:
        try:
            state = job.model.map(*self.goal, given=self.given, **job.options)
        except LimitError as stop:
            if (best := stop.best) is not None:
                bound = best.exact_bound.times(Scaled(1.0 + ROUNDING)).at_most_one().text()
                fields = {"optimal": False, "bound": best.bound, "log_bound": best.log_bound}
                yield from lines_so_far(self.format, bound, lambda: self._lines(job, best, fields))
            raise
        if not state.atoms and not self.goal:
            job.hint_at_queries()
        yield from self._lines(job, state, {})

    def _lines(self, job: Job, state: State, more: dict[str, object]) -> Lines:
        operators = job.model.operators
        listed = [(atom, holds) for atom, holds in state.atoms.items() if holds or not self.true]
        if self.format == "json":
            atoms = {write(atom, operators): holds for atom, holds in listed}
            return job.json({"atoms": atoms} | render.probability_fields(state.exact) | more)
        return render.state_lines(listed, state.exact, operators)
