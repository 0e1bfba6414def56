"""What earlier questions printed, for when they are asked again of the same model.

A model is immutable, and only Python code can make it answer differently or do more than write.
So what is recalled is never stale.
"""

import io
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import redirect_stderr
from typing import TextIO

from plp.cli.command import Command, Lines
from plp.model import Model
from plp.syntax.goals import Asked, Goal

_MOST_QUESTIONS = 32
_MOST_CHARACTERS = 4_000_000


class Recall:
    """The output of the latest questions to one model."""

    def __init__(self) -> None:
        self._model: Model | None = None
        self._kept: dict[str, tuple[str, str]] = {}  # Standard error, and then the result.

    def lines(self, model: Model, command: Command, fresh: Lines) -> Lines:
        """The lines of `fresh`, which must be lazy, or those recorded for the same command."""
        if model is not self._model:
            self._model, self._kept = model, {}
        if not _is_repeatable(command):
            return fresh
        key = _key(command)
        if key not in self._kept:
            return self._recorded(key, iter(fresh))
        said, result = self._kept[key] = self._kept.pop(key)
        sys.stderr.write(said)
        return [result]

    def _recorded(self, key: str, fresh: Iterator[str]) -> Lines:
        said, result = _Copying(sys.stderr), _Copying(None)
        while True:
            with redirect_stderr(said):
                line = next(fresh, None)
            if line is None:
                break
            result.write(line)
            yield line
        if said.tell() + result.tell() < _MOST_CHARACTERS:
            self._kept[key] = said.getvalue(), result.getvalue()
        if len(self._kept) > _MOST_QUESTIONS:
            del self._kept[next(iter(self._kept))]


class _Copying(io.StringIO):
    """A stream that passes text on, and keeps a copy of its start."""

    def __init__(self, stream: TextIO | None) -> None:
        super().__init__()
        self._stream = stream

    def write(self, text: str) -> int:
        if self.tell() < _MOST_CHARACTERS:
            super().write(text)
        return self._stream.write(text) if self._stream else len(text)


def _is_repeatable(command: Command) -> bool:
    """Whether nothing but the model and the flags decides what the command prints.

    Timings are always measured, bounds depend on the time, and a semiring may be Python code.
    """
    varies = command.stats or command.plan or command.is_anytime() or command.semiring is not None
    return command.is_repeatable and not varies and command.jobs == 1 and not command.cluster


def _key(command: Command) -> str:
    """A text of all that decides what the command prints."""

    def texts(goals: Sequence[Goal]) -> list[object]:
        return [it.source.text if isinstance(it, Asked) and it.source else it for it in goals]

    flags = vars(command) | {"goal": texts(command.goal), "given": texts(command.given)}
    return repr((type(command), sorted(flags.items()), shutil.get_terminal_size().columns))
