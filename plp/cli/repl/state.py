"""What the REPL keeps between entries."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from plp.cli.command import Command, Lines
from plp.cli.console import Console
from plp.cli.loading import ModelLoader
from plp.cli.render import counted
from plp.cli.repl.recall import Recall
from plp.cli.repl.workspace import Change, Workspace
from plp.inference.context import Options
from plp.inference.memo import Memo
from plp.model import Model
from plp.syntax.writer import write_clause
from plp.terms import Value

_MOST_TOLD = 8
_MOST_HIGHLIGHTED = 200_000


class ReplState:
    """The model and its caches, the flags of `plp repl`, and the `entry` being obeyed."""

    def __init__(self, settings: Command, console: Console) -> None:
        self.settings = settings
        self.console = console
        self.workspace = Workspace(ModelLoader(settings, console), settings.files, console)
        self.memo = Memo()
        self.recall = Recall()
        self.entry = ""
        self.watching = False
        self.finished = False
        self.saved: dict[str, int] = {}  # The time of each file that `:save` has written.

    @property
    def model(self) -> Model:
        return self.workspace.model

    @contextmanager
    def question(self, command: Command) -> Iterator[Options]:
        """As `Console.question`, with the circuits of earlier questions at hand."""
        with self.console.question(command) as options:
            options["memo"] = self.memo
            yield options

    def change(self, apply: Callable[[Model, Options], Model], options: Options) -> None:
        """Change the model on behalf of the current entry."""
        self.workspace.apply(Change(self.entry, apply), options)

    def highlighted(self, source: str) -> Lines:
        if not self.console.coloured or not 0 < len(source) < _MOST_HIGHLIGHTED:
            return [source]
        from plp.cli.repl.highlight import highlighted

        return [highlighted(source)]

    def paged(self, lines: Lines) -> Lines:
        """Show what is longer than the terminal in a pager."""
        text = "".join(lines)
        if not self.console.is_terminal or text.count("\n") < shutil.get_terminal_size().lines:
            return [text]
        import pydoc

        os.environ.setdefault("LESS", "-R")  # Show the colours.
        pydoc.getpager()(text)
        return []

    def listed(self, clauses: list[Value]) -> Lines:
        operators = self.model.operators
        return self.highlighted("".join(write_clause(each, operators) + "\n" for each in clauses))

    def tell(self, verb: str, clauses: list[Value]) -> None:
        """Say what has become of some clauses."""
        for clause in clauses[:_MOST_TOLD]:
            self.console.remark(f"{verb} {write_clause(clause, self.model.operators)}")
        if len(clauses) > _MOST_TOLD:
            self.console.remark(f"and {counted(len(clauses) - _MOST_TOLD, 'more clause')}")
