"""The `plp` command."""

import gc
import os
import sys
from collections.abc import Generator
from contextlib import closing
from typing import TYPE_CHECKING, NoReturn

from plp.cli.command import Command, Job
from plp.cli.commands.query import QueryCommand
from plp.cli.console import Console, OutputError, Status, checked_output, diverted
from plp.cli.loading import ModelLoader
from plp.errors import PlpError

if TYPE_CHECKING:
    from plp.model import Model


def main() -> NoReturn:
    for stream, mode in [("stdin", "r"), ("stdout", "w"), ("stderr", "w")]:
        if getattr(sys, stream) is None:  # The caller closed it.
            setattr(sys, stream, open(os.devnull, mode, encoding="utf-8"))  # noqa: SIM115
    if sys.platform != "win32" or not sys.stdout.isatty():  # Its console does not take UTF-8 bytes.
        sys.stdout = checked_output(os.dup(sys.stdout.fileno()))
    try:
        name, command = _read_command(sys.argv[1:])
        status = _run(name, command)
    except KeyboardInterrupt:
        os._exit(Status.INTERRUPTED)
    except BrokenPipeError:
        os._exit(Status.DONE)
    except (OSError, OutputError) as fault:
        print(f"error: {fault}", file=sys.stderr, flush=True)
        os._exit(Status.REFUSED)
    if command.python:
        sys.exit(status)
    # Tearing the interpreter down takes a good part of a small run, and only a user's own Python
    # code could have left it anything to do.
    sys.stderr.flush()
    os._exit(status)


def _read_command(words: list[str]) -> tuple[str, Command]:
    """Parse the words. `plp [query] FILE.pl` skips argparse, a tenth of a small run."""
    files = words[1:] if words[:1] == ["query"] else words
    if len(files) == 1 and files[0].endswith(".pl") and not files[0].startswith("-"):
        command = QueryCommand()
        command.files = files
        return "query", command
    from plp.cli.grammar import read_command

    return read_command(words)


def _run(name: str, command: Command) -> Status:
    console = Console()
    console.warn(command.ignored)
    if not command.python:  # On our small matrices, more threads only spin.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if name == "repl":
        from plp.cli.repl import run_repl

        return run_repl(command, console)
    gc.disable()  # One question makes millions of objects and next to no cycles.
    loader = ModelLoader(command, console)
    runs = (_lines(command, console, loader, files) for files in command.runs())
    if command.output and not command.writes_output:
        return console.print(diverted(runs, command.output))
    worst = Status.DONE
    for lines in runs:
        with closing(lines):  # After a closed pipe too, the command's workers must stop.
            worst = max(worst, console.print(lines))
        if worst == Status.INTERRUPTED:
            break
    return worst


def _lines(
    command: Command, console: Console, loader: ModelLoader, files: list[str]
) -> Generator[str, None, None]:
    path, apart = files[0] if files else "", command.runs_apart()
    if apart and command.format != "json":
        yield f"Results for {path}:\n"
        yield ""

    def load() -> "Model":
        model = loader.load(files, options)
        if complaint := command.overwritten(model.files):  # Only loading shows what it consults.
            raise PlpError(complaint)
        return model

    with console.question(command) as options:
        yield from command.run(Job(console, options, load, path, {"file": path} if apart else {}))
