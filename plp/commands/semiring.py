"""`plp query --semiring`."""

from math import isfinite
from typing import Any

from plp.commands import Command, Job, Lines
from plp.commands.loading import run_python
from plp.errors import PlpError
from plp.syntax.reader import read_source


def value_lines(command: Command, job: Job, semiring: str) -> Lines:
    goals, given = command.goal, command.given
    ring = _from_file(semiring) if ":" in semiring else semiring
    values = job.model.evaluate(ring, *goals, given=given, any=command.any, **job.options)
    if not values and goals:
        job.console.say("no answers\n")
    elif not values:
        job.hint_at_queries()
    places = range(len(values))
    if command.format != "json":
        return (f"{values.text_at(at)}:\t{values.printed_at(at)}\n" for at in places)
    answers = [
        {"atom": values.text_at(at), "value": _plain(value), "text": values.printed_at(at)}
        for at, value in enumerate(values.values())
    ]
    return job.json({"semiring": semiring, "answers": answers})


def _from_file(semiring: str) -> Any:
    path, _, name = semiring.rpartition(":")
    for defined in run_python(read_source(path)):
        if isinstance(defined, type) and defined.__name__ == name:
            return defined
    raise PlpError(f"{path} defines no class {name}")


def _plain(value: Any) -> Any:
    """As JSON holds it without loss, or None."""
    if hasattr(value, "_asdict"):
        return {name: _plain(part) for name, part in value._asdict().items()}
    if isinstance(value, (list, tuple)):
        return list(map(_plain, value))
    if isinstance(value, float):
        return value if isfinite(value) else None
    is_exact = isinstance(value, str) or (isinstance(value, int) and abs(value) <= 2**53)
    return value if is_exact else None
