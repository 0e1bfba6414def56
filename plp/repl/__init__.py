"""The interactive prompt, which also reads from a pipe."""

import sys
from collections.abc import Callable, Iterator

from plp.commands import Command
from plp.console import Console, Status
from plp.model import Model
from plp.options import Options
from plp.repl.workspace import Workspace, is_complete


def run_repl(command: Command, console: Console, load: Callable[[Options], Model]) -> Status:
    workspace = Workspace(command, console, load)
    status = workspace.run(workspace.reload)
    if status != Status.DONE:
        return status
    if sys.stdin.isatty():
        from plp.repl.prompt import typed_entries

        entries = typed_entries(workspace)
    else:
        entries = _piped_entries()
    for entry in entries:
        workspace.enter(entry)
        if workspace.finished:
            break
    return Status.DONE


def _piped_entries() -> Iterator[str]:
    entry = ""
    for line in sys.stdin.buffer:
        entry += line.decode("utf-8-sig", "replace")
        if is_complete(entry):
            yield entry
            entry = ""
    yield entry
