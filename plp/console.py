"""One question from start to end at a terminal: its limits, progress, output and failures."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import Protocol

from plp.errors import LimitError, Note, PlpError
from plp.options import Engine, Options
from plp.render import error_text, note_text, statistics_lines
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


class Console:
    def __init__(self) -> None:
        self._results = sys.stdout
        self._next_redraw = _QUIET_SECONDS

    @contextmanager
    def question(self, limits: Limits) -> Iterator[Options]:
        """The options for the library calls of one question."""
        progress = self._show_progress if sys.stderr.isatty() else None
        watch = Watch(limits.timeout, limits.memory, progress)
        try:
            yield {"engine": limits.engine, "watch": watch}
        finally:
            if limits.stats:
                watch.begin(watch.stage.name)
                self.say("".join(statistics_lines(watch)))

    def print(self, lines: Iterable[str], path: str | None = None) -> Status:
        """Make the lines, and print them or their failure. An empty string flushes."""
        sys.stdout = sys.stderr  # What a Python predicate prints must not mix with the results.
        try:
            return self._attempt(iter(lines), path)
        finally:
            sys.stdout = self._results

    def show(self, text: str) -> None:
        self._clear_progress()
        self._results.write(text)
        self._results.flush()

    def warn(self, warnings: Iterable[Note]) -> None:
        self.say("".join(note_text(warning, "warning") for warning in warnings))

    def report(self, error: PlpError) -> None:
        self.say(error_text(error))

    def say(self, text: str) -> None:
        self._clear_progress()
        sys.stderr.write(text)

    def _attempt(self, lines: Iterator[str], path: str | None) -> Status:
        try:
            if path and path != "-":
                from plp.files import write_whole

                write_whole(path, lines)
            else:
                self._show_all(lines)
            self._clear_progress()
        except PlpError as error:
            self.report(error)
            return Status.LIMIT if isinstance(error, LimitError) else Status.REFUSED
        except MemoryError:
            self.say("error: the machine ran out of memory\n")
            return Status.LIMIT
        except KeyboardInterrupt:
            self.say("interrupted\n")
            return Status.INTERRUPTED
        except OSError:
            raise
        except Exception as fault:
            if sys.flags.dev_mode:
                raise
            hint = "this is a fault in plp; `python -X dev -m plp` shows where"
            self.say(note_text(Note(f"{type(fault).__name__}: {fault}", None, hint), "error"))
            return Status.FAULT
        return Status.DONE

    def _show_all(self, lines: Iterator[str]) -> None:
        """Lines wait for each other, but never for a failure."""
        waiting: list[str] = []
        try:
            for line in lines:
                waiting.append(line)
                if not line or len(waiting) == _LINES_AT_A_TIME:
                    text, waiting = "".join(waiting), []
                    self.show(text)
        finally:
            self.show("".join(waiting))

    def _show_progress(self, stage: str, subject: str, seconds: float) -> None:
        if seconds >= self._next_redraw:
            self._next_redraw = seconds + _REDRAW_SECONDS
            line = f"{seconds:.1f} s  {stage}  {subject}"[:_PROGRESS_WIDTH]
            print(_CLEAR_LINE + line, end="", file=sys.stderr, flush=True)

    def _clear_progress(self) -> None:
        if self._next_redraw > _QUIET_SECONDS:
            self._next_redraw = _QUIET_SECONDS
            print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)
