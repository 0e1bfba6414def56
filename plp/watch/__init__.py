"""The watch on a question's time and memory, and the record of where they went.

This module is never compiled: a call into it is where Python gets to deliver Ctrl-C and to let
other threads run.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from math import inf
from time import perf_counter
from typing import TypeVar

from plp.errors import LimitError, Note, PlpError

T = TypeVar("T")

MEGABYTE = 1 << 20
# Unless it is given, the memory limit is the lesser of this and a share of what is available.
DEFAULT_MEGABYTES = 8192
_DEFAULT_SHARE = 0.5
_LEAST_MARGIN, _MOST_MARGIN = 0.05, 0.25  # Shares of the limit that are kept for sudden growth.
_MEMORY_INTERVAL = 0.005
_FIRST_MEMORY_LOOK = 0.25  # Most questions end sooner, and never pay for importing psutil.
_WAIT_INTERVAL = 0.02
_LARGE_TEXT = 8 * MEGABYTE

_enforced: "ContextVar[Watch | None]" = ContextVar("watch", default=None)


class Stage:
    """One stage of the pipeline: its time, and the sizes that it reports."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.seconds = 0.0
        self.figures: dict[str, int | str] = {}

    def count(self, figure: str, more: int) -> None:
        self.figures[figure] = int(self.figures.get(figure, 0)) + more

    def count_parts(self, engine: str, parts: int = 1, width: int = 0) -> None:
        """Record that an engine compiled some independent parts, and their greatest width."""
        if parts:
            self.count(f"parts by {engine}", parts)
        if width:
            self.figures["width"] = max(width, int(self.figures.get("width", 0)))


class Watch:
    """Limits on time and memory that span all the calls which get it as `watch`.

    `timeout` is in seconds, and `memory` is how many megabytes the process may grow by. `progress`
    is called now and then with the stage's name, what it is working on, and the seconds so far.

    `stages` maps the name of each stage to its `seconds` and its `figures`, which are what
    `--stats` prints.
    """

    def __init__(
        self,
        timeout: float | None = None,
        memory: float | None = None,
        progress: Callable[[str, str, float], None] | None = None,
    ) -> None:
        self.timeout = timeout
        self.memory = memory
        self.progress = progress
        self.stages: dict[str, Stage] = {}
        self.stage = Stage("start")
        self.subject: Callable[[], str] = str
        # The planner's record: its clauses, if this is a list; and where it could not help.
        self.plan: list[str] | None = None
        self.advice: list[Note] = []
        # Gets each warning about a question, once. By default it becomes a `UserWarning`.
        self.on_warning: Callable[[Note], None] = _user_warning
        self._warned: set[str] = set()
        # Work to be done a little at each look, as while workers are waited for.
        self.meanwhile: Callable[[], object] | None = None
        self.is_out_of_time = self.is_cancelled = False
        self._deadline = inf
        self._started = self._stage_started = perf_counter()
        self._next_memory_look = _FIRST_MEMORY_LOOK if memory is None else 0.0
        self._expected = self._largest_growth = 0
        self._resident_at_first: int | None = None
        if memory is not None:
            from plp.watch.memory import resident_bytes

            self._resident_at_first = resident_bytes()

    def begin(self, name: str) -> Stage:
        """Charge time from now on to the stage of this name."""
        now = perf_counter()
        self.stage.seconds += now - self._stage_started
        self._stage_started = now
        self.stage = self.stages.setdefault(name, Stage(name))
        self.subject = str
        return self.stage

    def plan_lines(self) -> list[str]:
        return self.plan or ["% Every clause runs as it is written."]

    def warn(self, note: Note) -> None:
        if note.message not in self._warned:
            self._warned.add(note.message)
            self.on_warning(note)

    def cancel(self) -> None:
        """Stop the calls that have this watch, as a time limit would. Any thread may do so."""
        self.is_cancelled = True

    def seconds(self) -> float:
        """Return the time since the watch was made."""
        return perf_counter() - self._started

    def has_used(self, share: float) -> bool:
        """Whether there is a time limit, and this share of it has passed."""
        return self.timeout is not None and self.seconds() > share * self.timeout

    @contextmanager
    def until(self, seconds: float | None) -> Iterator[None]:
        """Within the block, the time runs out at most so many seconds after the start."""
        before, self._deadline = self._deadline, min(self._deadline, seconds or inf)
        try:
            yield
        finally:
            self._deadline, self.is_out_of_time = before, False

    def look(self) -> None:
        """Raise `LimitError` if time or memory has run out."""
        seconds = self.seconds()
        if self.is_cancelled:
            self.is_out_of_time = True
            raise self._stop("the caller's request", "")
        if seconds > self._deadline or (self.timeout is not None and seconds > self.timeout):
            raise self.time_limit_error()
        if seconds >= self._next_memory_look:
            self._next_memory_look = seconds + _MEMORY_INTERVAL
            self.reserve(0)
            if self.progress:
                self.progress(self.stage.name, self.subject(), seconds)
        if (work := self.meanwhile) is not None:
            self.meanwhile = None
            work()
            self.meanwhile = work

    def reserve(self, size: int) -> None:
        """Raise `LimitError` unless `size` more bytes fit in the limit."""
        from plp.watch.memory import available_bytes, resident_bytes

        resident = resident_bytes()
        if self._resident_at_first is None:
            self._resident_at_first = resident
        if self.memory is None:
            self.memory = min(DEFAULT_MEGABYTES, _DEFAULT_SHARE * available_bytes() / MEGABYTE)
        # An array that grows needs room for a copy, between two looks.
        self._largest_growth = max(self._largest_growth, resident - (self._expected or resident))
        self._expected = resident + size
        limit = self.memory * MEGABYTE
        margin = min(max(2 * self._largest_growth, _LEAST_MARGIN * limit), _MOST_MARGIN * limit)
        if resident + size + (0 if size else margin) - self._resident_at_first > limit:
            raise self._stop(f"the memory limit of {self.memory:.0f} MB", "raise it with --memory")

    @contextmanager
    def enforced(self) -> Iterator[None]:
        """Within the block, `checkpoint` applies these limits."""
        token = _enforced.set(self)
        try:
            yield
        finally:
            _enforced.reset(token)

    def wait_for(self, work: Callable[[], T]) -> T:
        """Run native code that cannot be stopped in a thread, and apply the limits meanwhile.

        The code must release the GIL. After a limit or Ctrl-C it runs to its end unobserved.
        """
        from threading import Thread  # concurrent.futures would make the process wait at exit.

        results: list[T] = []
        faults: list[BaseException] = []

        def run() -> None:
            try:
                results.append(work())
            except BaseException as fault:
                faults.append(fault)

        self.look()  # A limit on steps must be found here, and not by the timing of the thread.
        thread = Thread(target=run, daemon=True)
        thread.start()
        while not (results or faults):
            thread.join(_WAIT_INTERVAL)
            self.look()
        if faults:
            raise faults[0]
        return results[0]

    def time_limit_error(self) -> LimitError:
        self.is_out_of_time = True
        seconds = self.timeout or self._deadline
        return self._stop(f"the time limit of {seconds:g} s", "raise it with --timeout")

    def _stop(self, limit: str, hint: str) -> LimitError:
        subject = self.subject()
        where = f"{self.stage.name}: {subject}" if subject else self.stage.name
        return LimitError(f"stopped at {limit}, while {where}", None, hint, tuple(self.advice))


def _user_warning(note: Note) -> None:
    """Its place is the line that has called the library."""
    import warnings
    from traceback import walk_stack

    modules = (frame.f_globals.get("__package__") or "" for frame, _ in walk_stack(sys._getframe()))
    level = next((at for at, name in enumerate(modules, 1) if name.split(".")[0] != "plp"), 1)
    warnings.warn(str(PlpError(*note)), stacklevel=level)


def checkpoint(size: int = 0) -> None:
    """Deliver Ctrl-C, and apply the limits of the watch that is `enforced`, if there is one.

    It is for long loops that have no budget at hand, such as writing a term. `size` is the bytes
    that they are about to need.
    """
    if watch := _enforced.get():
        watch.look()
        if size > _LARGE_TEXT:
            watch.reserve(size)
