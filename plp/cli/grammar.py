"""Reading the command line. Only the parser of the command that it names is built."""

import argparse
import os
import sys
from typing import NoReturn

from plp.cli.command import Command
from plp.cli.commands.table import SUMMARIES, command_named
from plp.cli.console import Console, Status
from plp.cli.flags import Flags, UsageError
from plp.cli.loading import table_path
from plp.cli.problog import ALIASES, MISSING_TASKS
from plp.version import __version__

_EPILOG = """examples:
  plp academic.pl
  plp query academic.pl -g 'grandAdvisor(alice,Z)' --given '\\+advises(bob,dave)'
  plp explain academic.pl -g 'hasGrandStudent(alice)'
  plp repl academic.pl

`plp FILE` is `plp query FILE`, and `plp` is `plp repl`.
`plp COMMAND --help` lists a command's options, with examples."""


def read_command(words: list[str]) -> tuple[str, Command]:
    """The name of the command, and the command with its flags set. Wrong usage exits with 2."""
    flags = None
    try:
        name, words = _split_name(words)
        command = command_named(name)
        flags = flags_of(name, command)
        flags.fill(command, words)
        if command.data_name and command.reads_program:
            command.files, command.data = command.files[:1], command.files[1:] or command.data
        if problem := _misuse(name, command) or command.misuse():
            raise UsageError(problem)
    except UsageError as error:
        flags, console = flags or _top_flags(), Console()
        error.hint = error.hint or f"`{flags.prog} --help` says more"
        console.say(flags.format_usage())
        console.report(error)
        sys.exit(Status.USAGE)
    return name, command


def flags_of(name: str, command: Command) -> Flags:
    operands = "[FILE...]" if name == "repl" else "FILE..."
    files = "a program or a network; - is stdin"
    if command.data_name:
        operands, files = f"{command.data_name}...", f"{command.data_name}; - is stdin"
        if command.reads_program:
            operands, files = f"FILE [{operands}]", f"the program, then {files}"
    flags = Flags(
        f"plp {name}",
        usage=f"plp {name} {operands} [options]",
        description=SUMMARIES[name],
        epilog="examples:" + "".join(f"\n  {example}" for example in command.examples),
    )
    flags.add("files", nargs="*", metavar="FILE", help=files)
    if command.reads_program:
        flags.loading()
    flags.output_and_limits()
    flags.problog()
    command.add_flags(flags)
    return flags


def _split_name(words: list[str]) -> tuple[str, list[str]]:
    if not words:
        return "repl", []
    first = ALIASES.get(words[0], words[0])
    if first in SUMMARIES:
        return first, words[1:]
    if first.partition("=")[0] in ("-h", "--help", "--version", "--completion"):
        _print_completion(_top_flags().parse_args(words).completion)  # The others exit at once.
    if first.isalpha() and not os.path.exists(first):
        if first == "help":
            return _split_name([*words[1:2], "--help"])
        if first in MISSING_TASKS:
            raise UsageError(f"ProbLog's task {first} has no meaning here: {MISSING_TASKS[first]}")
        raise UsageError(f"{first} is neither a file nor one of {', '.join(SUMMARIES)}")
    return "query", words


def _top_flags() -> Flags:
    commands = "".join(f"\n  {name:<10}{summary}" for name, summary in SUMMARIES.items())
    flags = Flags(
        "plp",
        usage="plp [COMMAND] FILE... [options]",
        description=f"Exact inference on ProbLog programs.\n\ncommands:{commands}",
        epilog=_EPILOG,
    )
    flags.add("--version", action="version", version=f"plp {__version__}")
    shells = ["bash", "zsh", "fish", "tcsh"]
    flags.add("--completion", choices=shells, help="print a script that makes Tab complete plp")
    return flags


def _print_completion(shell: str) -> NoReturn:
    """Print the script that shtab writes for a shell from the commands' own flags."""
    import shtab

    whole = argparse.ArgumentParser("plp", parents=[_top_flags()], add_help=False)
    commands = whole.add_subparsers(dest="command")
    for name, summary in SUMMARIES.items():
        flags = flags_of(name, command_named(name))
        for action in flags._actions:
            if "FILE" in str(action.metavar):
                vars(action)["complete"] = shtab.FILE
        commands.add_parser(name, parents=[flags], help=summary, add_help=False)
    script = shtab.complete(whole, shell)
    # `plp FILE` has no command, so where nothing else fits, bash is to offer files.
    Console().show(script.replace("\ncomplete -o ", "\ncomplete -o default -o ") + "\n")
    sys.exit(Status.DONE)


def _misuse(name: str, command: Command) -> str:
    if command.probability and not command.facts:
        return "--probability names a column of --facts"
    if name != "repl" and not command.files and not command.facts:
        return "name a FILE, or - for standard input"
    return command.overwritten([*command.files, *command.python, *map(table_path, command.facts)])
