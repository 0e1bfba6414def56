"""What `map` and `dt` print when a limit has stopped their search."""

from collections.abc import Callable

from plp.cli.command import Lines
from plp.watch import Watch

ROUNDING = 5e-8  # A bound is raised by this share, so that it stays one when it is printed.


def lines_so_far(format: str, bound: str, result: Callable[[], Lines]) -> list[str]:
    """The result, under a line with the bound unless it is in JSON."""
    mark = f"% The best so far, not proved optimal. The optimum is at most {bound}\n"
    with Watch().enforced():  # The limit that was reached would stop the writing too.
        return [*result()] if format == "json" else [mark, *result()]
