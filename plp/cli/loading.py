"""The model that the command line's files and flags describe."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from plp.cli.command import Command
from plp.cli.console import Console
from plp.errors import PlpError, Source, Span
from plp.inference.context import Options
from plp.syntax.reader import decode_source, read_source
from plp.watch import Watch

if TYPE_CHECKING:
    from plp.model import Model, Settings

_UNPACKERS = {".gz": "zcat", ".xz": "xzcat", ".bz2": "bzcat"}


class ModelLoader:
    """Loads programs with a command's tables and Python files. Each Python file runs once."""

    def __init__(self, command: Command, console: Console) -> None:
        self.facts = command.facts
        self.evidence = command.evidence
        self._command = command
        self._console = console

    def load(self, files: Sequence[str], options: Options) -> Model:
        from plp.model import Model  # `plp count` does without the grounder.

        command, watch = self._command, options["watch"]
        model = Model(self._settings, os.curdir)
        if self.facts:
            model = with_tables(model, self.facts, command.probability, command.blanks, watch)
            for table in model.tables:
                self._console.remark(f"loaded {table}")
        for path in files:
            if path == "-":
                model = model.extend(read_input(path), watch=watch)
            elif path.lower().endswith(".cnf"):
                raise PlpError(f"{path} is a formula, not a program", hint="try `plp count`")
            else:
                model = model.with_file(path, watch=watch)
        if self.evidence is not None:
            model = model.with_evidence(self.evidence, watch=watch)
        self._console.warn(model.warnings)
        return model

    @cached_property
    def _settings(self) -> Settings:
        from plp.grounding.foreign import PythonPredicate
        from plp.model import Settings

        command = self._command
        defined = [item for path in command.python for item in run_python(read_source(path))]
        functions = [item for item in defined if isinstance(item, PythonPredicate)]
        any_labels = command.semiring is not None
        host = command.arg, command.normalize, None, functions, command.python
        return Settings(*host, any_labels, plan=not command.no_plan)


def read_input(path: str, errors: str = "strict") -> Source:
    """Read a file, or standard input for `-`. `errors` is as for `bytes.decode`."""
    if unpacker := _UNPACKERS.get(os.path.splitext(path)[1]):
        raise PlpError(f"{path} is compressed", hint=f"pipe it in from {unpacker}, and name -")
    if path != "-":
        return read_source(path, errors)
    with open(0, "rb", closefd=False) as stdin:
        return decode_source("<stdin>", stdin.read(), errors)


def table_path(given: str) -> str:
    """The file of `[NAME=]FILE`."""
    return given if os.path.exists(given) else given.rpartition("=")[2]


def with_tables(
    model: Model,
    files: Sequence[str],
    probabilities: Sequence[str],
    blanks: Literal["skip", "keep"] | None,
    watch: Watch,
) -> Model:
    """Add the tables of each `[NAME=]FILE`. Each may have one of the columns of `probabilities`."""
    from plp.grounding.data.facts import tables_in
    from plp.grounding.data.tables import name_and_columns

    columns: list[str] = []
    unused = dict.fromkeys(probabilities)
    for given in files:
        path = table_path(given)
        name, chosen = name_and_columns(given.removesuffix(path).removesuffix("="))
        for table in tables_in(path, name, blanks is not None):
            found = {it: at for it in probabilities if (at := table.position(it)) is not None}
            if len(set(found.values())) > 1:
                message = f"{table.name} has several columns of probabilities: {', '.join(found)}"
                raise PlpError(message, hint="name only one of them, or rename the others")
            column = next(iter(found.values()), None)
            model = model.with_facts(
                table.name, table, column, columns=chosen, blanks=blanks, watch=watch
            )
            columns += table.columns
            unused = {each: None for each in unused if each not in found}
    if unused:
        hint = f"their columns are {', '.join(dict.fromkeys(columns))}"
        raise PlpError(f"no table has the column {', '.join(unused)}", hint=hint)
    return model


def run_python(source: Source) -> list[object]:
    """Run a Python file, and return the objects that it defines."""
    import runpy

    sys.path.insert(0, os.path.dirname(os.path.abspath(source.name)))
    try:
        return list(runpy.run_path(source.name).values())
    except Exception as fault:
        line = last_line_in(source, fault) or getattr(fault, "lineno", None) or 1
        raise python_error(source, line, fault) from None


def last_line_in(source: Source, fault: Exception) -> int | None:
    """Where the fault's traceback last passes through the file, if it does."""
    import traceback

    frames = reversed(traceback.extract_tb(fault.__traceback__))
    return next((frame.lineno for frame in frames if frame.filename == source.name), None)


def python_error(source: Source, line: int, fault: Exception) -> PlpError:
    span = Span(source, sum(len(text) + 1 for text in source.text.split("\n")[: line - 1]))
    return PlpError(f"{type(fault).__name__}: {fault}", span)
