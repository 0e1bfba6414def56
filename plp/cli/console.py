"""One question from start to end at a terminal: its limits, progress, output and failures."""

import errno
import io
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from enum import IntEnum
from typing import Any, Protocol, TextIO

from plp.cli.alarm import Alarm, Overdue
from plp.cli.render import error_text, note_text, painted, statistics_lines, visible
from plp.errors import LimitError, Note, PlpError
from plp.inference.context import Engine, Options
from plp.watch import Watch

_QUIET_SECONDS = 1.0
_REDRAW_SECONDS = 0.1
_PROGRESS_WIDTH = 78
_CLEAR_LINE = "\r\x1b[K"
_LINES_AT_A_TIME = 4096


class Status(IntEnum):
    DONE = 0
    REFUSED = 1
    USAGE = 2
    LIMIT = 3
    FAULT = 70
    INTERRUPTED = 130


class Limits(Protocol):
    engine: Engine
    timeout: float | None
    memory: float | None
    stats: bool
    plan: bool

    def is_anytime(self) -> bool: ...


class OutputError(Exception):
    """Standard output takes no more. Nothing can go on after it, not even the REPL."""


class _CheckedStream(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            raise
        except OSError as fault:
            if sys.platform == "win32" and fault.errno == errno.EINVAL:  # Its word for EPIPE.
                raise BrokenPipeError from None
            raise OutputError(f"cannot write to standard output: {fault.strerror}") from None


def checked_output(descriptor: int) -> TextIO:
    """A stream that writes all of its text or raises. Python's own drops the rest of a short
    write when it is unbuffered, as under PYTHONUNBUFFERED.
    """
    buffered = io.BufferedWriter(_CheckedStream(descriptor, "w", closefd=False))
    return io.TextIOWrapper(
        buffered, "utf-8", "backslashreplace", newline="\n", line_buffering=buffered.isatty()
    )


class Console:
    """Writes results to standard output, and progress, remarks and errors to standard error."""

    def __init__(self) -> None:
        self._results = sys.stdout
        self._screen = sys.stderr if _is_screen(sys.stderr) else None
        self._next_redraw = _QUIET_SECONDS
        self._alarm = Alarm()
        self.is_terminal = sys.stdout.isatty()
        self.coloured = _takes_colour(sys.stdout)
        self._errors_coloured = _takes_colour(sys.stderr)

    @contextmanager
    def question(self, limits: Limits) -> Iterator[Options]:
        """Enforce the limits on one question, and give the options for its calls of the library."""
        progress = self._show_progress if self._screen else None
        watch = Watch(limits.timeout, limits.memory, progress)
        watch.plan = [] if limits.plan else None
        watch.on_warning = lambda note: self.warn([note])
        if not limits.is_anytime():
            self._alarm.set(watch)
        try:
            with nullcontext() if limits.is_anytime() else watch.enforced():
                yield {"engine": limits.engine, "watch": watch}
        finally:
            if watch.plan is not None:
                self.say("".join(f"{visible(line)}\n" for line in watch.plan_lines()))
            if limits.stats:
                watch.begin(watch.stage.name)
                for line in statistics_lines(watch):
                    self.remark(line)

    def print(self, lines: Iterable[str]) -> Status:
        """Print lazy lines, or the error that making them raises. An empty string flushes."""
        sys.stdout = sys.stderr  # What a Python predicate prints must not mix with the results.
        try:
            return self._attempt(lines)
        finally:
            sys.stdout = self._results

    def show(self, text: str) -> None:
        self._clear_progress()
        self._results.write(text)
        self._results.flush()

    def warn(self, notes: Iterable[Note], kind: str = "warning") -> None:
        self.say("".join(note_text(note, kind, self._errors_coloured) for note in notes))

    def report(self, error: PlpError) -> None:
        self.say(error_text(error, self._errors_coloured))

    def remark(self, text: str) -> None:
        self.say(painted(f"% {text}", "remark", self._errors_coloured) + "\n")

    def say(self, text: str) -> None:
        self._clear_progress()
        sys.stderr.write(text)

    def _attempt(self, lines: Iterable[str]) -> Status:
        try:
            try:
                self._show_all(lines)
            finally:
                self._alarm.cancel()
            self._clear_progress()
        except Overdue as overdue:
            self.report(overdue.args[0])
            return Status.LIMIT
        except PlpError as error:
            self.report(error)
            return Status.LIMIT if isinstance(error, LimitError) else Status.REFUSED
        except MemoryError:
            self.report(PlpError("the machine ran out of memory"))
            return Status.LIMIT
        except KeyboardInterrupt:
            self.say("interrupted\n")
            return Status.INTERRUPTED
        except (BrokenPipeError, OutputError):
            raise
        except OSError as fault:
            self.report(PlpError(str(fault)))
            return Status.REFUSED
        except Exception as fault:
            if sys.flags.dev_mode:
                raise
            hint = "this is a fault in plp; `python -X dev -m plp` shows where"
            self.report(PlpError(f"{type(fault).__name__}: {fault}", hint=hint))
            return Status.FAULT
        return Status.DONE

    def _show_all(self, lines: Iterable[str]) -> None:
        """Print the lines in batches. Those made before a failure are printed too."""
        waiting: list[str] = []
        most = 1 if self.is_terminal else _LINES_AT_A_TIME
        try:
            for line in lines:
                waiting.append(line)
                if not line or len(waiting) == most:
                    text, waiting = "".join(waiting), []
                    self.show(text)
        finally:
            if waiting:
                self.show("".join(waiting))

    def _show_progress(self, stage: str, subject: str, seconds: float) -> None:
        if seconds >= self._next_redraw:
            self._next_redraw = seconds + _REDRAW_SECONDS
            line = f"{seconds:.1f} s  {stage}  {subject}"[:_PROGRESS_WIDTH]
            print(_CLEAR_LINE + line, end="", file=self._screen, flush=True)

    def _clear_progress(self) -> None:
        if self._next_redraw > _QUIET_SECONDS:
            self._next_redraw = _QUIET_SECONDS
            print(_CLEAR_LINE, end="", file=self._screen, flush=True)


def diverted(runs: Iterable[Iterable[str]], path: str | None) -> Iterator[str]:
    """Write each run's lines to the file of `-o` if there is one, and otherwise pass them on."""
    stops: list[LimitError] = []
    lines = _past_stops(runs, stops)
    if path is None or path == "-":
        yield from lines
    else:
        from plp.files import write_whole

        write_whole(path, lines)
    if stops:
        raise stops[0]


def _past_stops(runs: Iterable[Iterable[str]], stops: list[LimitError]) -> Iterator[str]:
    """The lines. A limit that leaves a best result ends only its own run, and is put aside."""
    for lines in runs:
        try:
            yield from lines
        except LimitError as stop:
            if stop.best is None:
                raise
            stops.append(stop)


def _is_screen(stream: TextIO) -> bool:
    # The old console of Windows prints escape codes as they are. Windows Terminal obeys them.
    is_old_console = sys.platform == "win32" and "WT_SESSION" not in os.environ
    return stream.isatty() and os.environ.get("TERM", "dumb" if is_old_console else "") != "dumb"


def _takes_colour(stream: TextIO) -> bool:
    return _is_screen(stream) and not os.environ.get("NO_COLOR")
