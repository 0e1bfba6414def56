"""`plp query --bounds`."""

from decimal import MAX_EMAX, MIN_EMIN, ROUND_CEILING, ROUND_FLOOR, Context

from plp.circuit.scaled import Scaled
from plp.commands import Command, Job, Lines

_DIGITS = 8


def bound_lines(command: Command, job: Job) -> Lines:
    bounds = job.model.bounds(*command.goal, given=command.given, any=command.any, **job.options)
    if bounds.stopped:
        job.warn(f"{bounds.stopped}, before the bounds met")
    if not bounds and bounds.atoms.goals:
        job.console.say("no answers\n")
    elif not bounds:
        job.hint_at_queries()
    rows = list(zip(bounds.atoms.texts, bounds.listed, bounds.exact, strict=True))
    if command.format == "json":
        answers = [
            {"atom": text, **interval._asdict(), "log_low": _log(low), "log_high": _log(high)}
            for text, interval, (low, high) in rows
        ]
        return job.json({"bounds": answers, "exact": not bounds.stopped})
    return [f"{text}:\t{_interval(low, high)}\n" for text, _, (low, high) in rows]


def _log(number: Scaled) -> float | None:
    return None if number.is_zero() else number.log()


def _interval(low: Scaled, high: Scaled) -> str:
    """Bounds that have not met are rounded outwards."""
    if low.text(14) == high.text(14):
        return f"[{low.text()}, {low.text()}]"
    return f"[{_rounded(low, ROUND_FLOOR)}, {_rounded(high, ROUND_CEILING)}]"


def _rounded(number: Scaled, rounding: str) -> str:
    digits = Context(_DIGITS, rounding, MIN_EMIN, MAX_EMAX)
    rounded = digits.normalize(digits.create_decimal(number.text(14)))
    return format(rounded, "g") if 0 < rounded < 1e-300 else format(float(rounded), ".8g")
