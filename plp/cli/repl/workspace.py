"""The REPL's model: some files, and the changes made since. What fails changes nothing."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from plp.cli.console import Console
from plp.cli.loading import ModelLoader, table_path
from plp.errors import Note, PlpError, ProgramError
from plp.inference.context import Options
from plp.model import Model, Settings


class Change(NamedTuple):
    """An edit: the `entry` as it was typed, and the `path` that it reads, if any."""

    entry: str
    apply: Callable[[Model, Options], Model]
    path: str = ""


class Workspace:
    """The model, and the changes that lead to it from the files, which can be undone."""

    def __init__(self, loader: ModelLoader, files: Sequence[str], console: Console) -> None:
        self.model = Model(Settings(), os.curdir)
        self._loader = loader
        self._files = files
        self._console = console
        self.changes: list[Change] = []
        self._before: list[Model] = []  # The model before each change.
        self._stamps: dict[str, tuple[int, int] | None] = {}

    @property
    def files(self) -> list[str]:
        """All that the model was read from, those that were named first."""
        named = [*self._files, *(change.path for change in self.changes)]
        named += map(table_path, self._loader.facts)
        named.append(self._loader.evidence or "")
        return _real(named + self.model.files)

    def apply(self, change: Change, options: Options) -> None:
        model = change.apply(self.model, options)
        self._console.warn(model.warnings[len(self.model.warnings) :])
        self.changes.append(change)
        self._before.append(self.model)
        self.model = model
        self._stamps = _stamps_of(_real([change.path, *model.files])) | self._stamps

    def undo(self) -> Change:
        if not self.changes:
            raise PlpError("there is nothing to undo")
        self.model = self._before.pop()
        return self.changes.pop()

    def reload(self, options: Options) -> None:
        """Read the files again, and repeat those changes that still make sense."""
        self._stamps = _stamps_of(self.files)
        model, kept, before = self._loader.load(self._files, options), [], []
        for change in self.changes:
            try:
                changed = change.apply(model, options)
            except ProgramError as error:
                if change.path:
                    raise
                self._console.warn([Note(f"`{change.entry}` is dropped: {error.message}")])
                continue
            if change.path:
                self._console.warn(changed.warnings[len(model.warnings) :])
            kept.append(change)
            before.append(model)
            model = changed
        self.model, self.changes, self._before = model, kept, before
        self._stamps = _stamps_of(self.files) | self._stamps

    def start_from(self, path: str) -> None:
        """From now on this file stands for all files and changes, as it holds the whole model."""
        self._files, self.changes, self._before = [path], [], []
        self._loader.facts, self._loader.evidence = [], None
        self._stamps = _stamps_of(self.files)

    def changed_files(self) -> list[str]:
        now = _stamps_of(self.files)
        return [path for path, stamp in now.items() if stamp != self._stamps.get(path, stamp)]


def _real(paths: list[str]) -> list[str]:
    return list(dict.fromkeys(os.path.realpath(path) for path in paths if path))


def _stamps_of(paths: Iterable[str]) -> dict[str, tuple[int, int] | None]:
    stamps: dict[str, tuple[int, int] | None] = {}
    for path in paths:
        try:
            status = os.stat(path)
            stamps[path] = status.st_mtime_ns, status.st_size
        except OSError:
            stamps[path] = None
    return stamps
