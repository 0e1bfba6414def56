"""The commands that read and write files."""

import os
import re
import shlex
import subprocess
import sys
from functools import partial

from plp.cli import render
from plp.cli.command import Command
from plp.cli.flags import Flags
from plp.cli.loading import table_path, with_tables
from plp.cli.repl.entries import split_flags, words_in
from plp.cli.repl.state import ReplState
from plp.cli.repl.workspace import Change
from plp.errors import PlpError
from plp.files import write_whole
from plp.inference.context import Options
from plp.model import Model

_COLUMNS = re.compile(r"\([^()]*\)=")  # Spaces in there do not end a word.


def load(state: ReplState, text: str, options: Options) -> None:
    whole = words_in(f'"{text}"')
    load_paths(state, whole if os.path.isfile(whole[0]) else words_in(text), options)


def load_paths(state: ReplState, paths: list[str], options: Options) -> None:
    """Add files to the model. One that it has is reloaded, or its facts would count twice."""
    for path in paths:
        if not os.path.isfile(path) and os.path.isfile(path + ".pl"):
            path += ".pl"
        if os.path.realpath(path) in state.workspace.files:
            reload(state, "", options)
        else:
            state.workspace.apply(Change(f":load {path}", partial(_with_file, path), path), options)
            state.console.remark(f"loaded {path}")


def _with_file(path: str, model: Model, options: Options) -> Model:
    return model if os.path.realpath(path) in model.files else model.with_file(path, **options)


def add_table(state: ReplState, text: str, options: Options) -> None:
    flags, settings = Flags(":facts"), Command()
    flags.blanks()
    text, words = split_flags(_COLUMNS.sub(lambda it: it[0].replace(" ", "\0"), text, 1), flags)
    flags.fill(settings, words)
    table, *columns = [word.replace("\0", " ") for word in words_in(text)] or [""]

    def apply(model: Model, options: Options) -> Model:
        return with_tables(model, [table], columns, settings.blanks, options["watch"])

    known = len(state.model.tables)
    state.workspace.apply(Change(state.entry, apply, table_path(table)), options)
    for loaded in state.model.tables[known:]:
        state.console.remark(f"loaded {loaded}")


def reload(state: ReplState, text: str, options: Options) -> None:
    state.workspace.reload(options)
    repeated = sum(not change.path for change in state.workspace.changes)
    changes = f", and repeated {render.counted(repeated, 'change')} (:changes)" if repeated else ""
    state.console.remark(f"read {render.counted(len(state.workspace.files), 'file')}{changes}")


def watch(state: ReplState, text: str, options: Options) -> None:
    if words_in(text) == ["off"]:
        state.watching = False
        return
    if text:
        load(state, text, options)
    if not state.workspace.files:
        raise PlpError("there is no file to watch", hint="name one, as in :watch model.pl")
    state.watching = True
    state.console.remark(f"watching {names_of(state.workspace.files)}; :watch off stops it")


def edit(state: ReplState, text: str, options: Options) -> None:
    path = next(iter(words_in(text) or state.workspace.files), None)
    if path is None:
        raise PlpError("there is no file to edit", hint="name one, as in :edit model.pl")
    usual = "notepad" if sys.platform == "win32" else "vi"
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or usual
    try:
        words = shlex.split(editor.replace(os.sep, "/"))  # shlex would eat Windows's backslashes.
        subprocess.run([*words, os.path.abspath(path)], check=True)
    except (OSError, ValueError, subprocess.CalledProcessError) as fault:
        raise PlpError(f"the editor {editor} failed: {fault}", hint="set $EDITOR") from None
    with state.console.question(state.settings) as fresh:  # Editing must not use up the timeout.
        load_paths(state, [path], fresh)


def save(state: ReplState, text: str, options: Options) -> None:
    words = words_in(text)
    paths = [word for word in words if word != "--force"]
    if len(paths) != 1:
        raise PlpError("name one file", hint="put a name with spaces in quotes")
    path, real = paths[0], os.path.realpath(paths[0])
    is_foreign = os.path.isfile(path) and state.saved.get(real) != os.stat(real).st_mtime_ns
    if is_foreign and "--force" not in words:
        hint = f"`:save {path} --force` replaces it, and its comments are lost"
        raise PlpError(f"{path} exists already", hint=hint)
    write_whole(path, [_flags_needed(state), str(state.model)])
    state.saved[real] = os.stat(real).st_mtime_ns
    if real in state.workspace.files:
        state.workspace.start_from(path)
    state.console.remark(f"saved {path}")


def _flags_needed(state: ReplState) -> str:
    """A comment with what the program had from the command line and cannot hold itself."""
    settings = state.settings
    words = ["--normalize"] if settings.normalize else []
    words += [word for path in settings.python for word in ("--python", path)]
    words += [word for argument in settings.arg for word in ("-a", argument)]
    return f"% Load with {render.visible(shlex.join(words))}\n" if words else ""


def names_of(paths: list[str]) -> str:
    return ", ".join(map(os.path.basename, paths))
