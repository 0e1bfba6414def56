"""A timer signal behind the time limit, for code that never looks at the watch: printing, a write
to a full pipe, other libraries, and the user's own Python. Windows has no such signal.
"""

import sys
from types import FrameType

from plp.watch import Watch

# Code that does look gets this long to stop by itself, which it does more tidily.
_GRACE_SECONDS = 0.25
_LONGEST_SECONDS = 1e8  # Timers take no more on some systems.


class Overdue(KeyboardInterrupt):
    """Carries a `LimitError` past any `except Exception`, and stops the work as Ctrl-C does."""


class Alarm:
    """Interrupts the main thread, which alone may use it, when a time limit has passed."""

    def __init__(self) -> None:
        self._watch: Watch | None = None

    def set(self, watch: Watch) -> None:
        """Raise `Overdue` soon after the time limit of this new watch, if it has one."""
        self.cancel()
        if watch.timeout is not None and watch.timeout < _LONGEST_SECONDS:
            self._watch = watch
            self._start_timer(watch.timeout + _GRACE_SECONDS)

    def cancel(self) -> None:
        if self._watch is not None:
            self._watch = None
            self._start_timer(0)

    def _start_timer(self, seconds: float) -> None:
        import signal

        if sys.platform != "win32" and hasattr(signal, "setitimer"):
            signal.signal(signal.SIGALRM, self._ring)
            signal.setitimer(signal.ITIMER_REAL, seconds, _GRACE_SECONDS)

    def _ring(self, _number: int, frame: FrameType | None) -> None:
        watch = self._watch
        if watch is not None and not watch.is_out_of_time and not _is_importing(frame):
            raise Overdue(watch.time_limit_error())


def _is_importing(frame: FrameType | None) -> bool:
    """A library that is stopped halfway through its import may be broken for the whole session."""
    while frame is not None and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    return frame is not None
