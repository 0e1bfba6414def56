"""`plp query --bounds`."""

from plp.cli.command import QUESTION, RANKING, Command, Job, Lines
from plp.cli.render import counted
from plp.tasks.approximate.result import Bounds, Estimates
from plp.tasks.query.result import Answers
from plp.terms import is_ground


def bound_lines(command: Command, job: Job) -> Lines:
    keywords = command.keywords(*QUESTION, *RANKING, "depth")
    bounds = job.model.bounds(*command.goal, **keywords, **job.options)
    if bounds.stopped:
        job.warn(f"{bounds.stopped}, before the bounds met")
    remark_on_depth(bounds, command, job)
    job.explain_if_empty(bounds, bounds.goals)
    more = {"exact": not bounds.stopped and bounds.depth is None, "depth": bounds.depth}
    return job.table(bounds, command.format, "bounds", more.items())


def remark_on_depth(bounds: Bounds, command: Command, job: Job) -> None:
    if bounds.depth is not None:
        has_all = command.any or all(map(is_ground, bounds.goals))
        others = "" if has_all else "; deeper ones may give other answers"
        job.console.remark(f"from the proofs to a depth of {bounds.depth}{others}")


def remark_on_fill(answers: Answers, command: Command, job: Job) -> None:
    rest = answers.unfinished
    job.warn(f"{counted(len(rest), 'answer')} could not be finished within the limits")
    if isinstance(rest, Bounds):
        remark_on_depth(rest, command, job)
    elif isinstance(rest, Estimates):
        job.console.remark(f"estimates from {rest.count:,} samples, at 95% confidence")
