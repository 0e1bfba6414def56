"""The command line's commands at the prompt, on the REPL's model."""

from typing import NamedTuple

from plp.cli.command import Command, Job, Lines
from plp.cli.commands.table import SUMMARIES, command_named
from plp.cli.flags import Flags, UsageError
from plp.cli.repl.entries import question_in, split_flags, words_in
from plp.cli.repl.state import ReplState

_INHERITED = ("engine", "timeout", "memory", "stats", "plan", "semiring")
_OPERANDS = {"-g": "[GOAL]", "--given": "[| GIVEN]"}


class Shorthand(NamedTuple):
    """Another name for a command with some of its flags."""

    spelling: str
    summary: str
    example: str


SHORTHANDS = {
    "any": Shorthand("query --any", "the probability of some answer", ":any grandAdvisor(_, _)"),
    "time": Shorthand("query --stats", "each stage's time and size", ":time colleague(X, Y)"),
    "proofs": Shorthand("explain", "as :explain", ":proofs hasGrandStudent(alice)"),
    "dnf": Shorthand("ground --dnf", "a line for each proof", ":dnf hasGrandStudent(alice)"),
    "lineage": Shorthand("ground", "as :ground", ":lineage hasGrandStudent(alice)"),
    "circuit": Shorthand(
        "compile --check", "as :compile --check", ":circuit hasGrandStudent(alice)"
    ),
}
QUESTIONS = [name for name in SUMMARIES if name != "repl"]


def question_named(name: str) -> tuple[Command, Flags, list[str]]:
    """The command that a name stands for, its parser, and the flags that the name implies."""
    name, *implied = SHORTHANDS[name].spelling.split() if name in SHORTHANDS else [name]
    command = command_named(name)
    flags = Flags(f":{name}", "", SUMMARIES[name], f"example:\n  {command.prompt_example}")
    flags.output_and_limits()
    command.add_flags(flags)
    operands = [text for flag, text in _OPERANDS.items() if flag in flags.known]
    if command.data_name:
        operands = [f"{command.data_name}..."]
    flags.usage = " ".join([flags.prog, *operands, "[options]"])
    return command, flags, implied


def read_question(state: ReplState, name: str, text: str) -> Command:
    """The command of `:name text`, with its flags set and checked."""
    command, flags, implied = question_named(name)
    operand, words = split_flags(text, flags)
    for setting in _INHERITED:
        setattr(command, setting, getattr(state.settings, setting))
    try:
        flags.fill(command, implied + words)
        _take_operand(state, command, flags, operand)
        if problem := command.misuse() or command.overwritten(state.workspace.files):
            raise UsageError(problem)
    except UsageError as error:
        raise UsageError(error.message, hint=f"`:help {flags.prog[1:]}` says more") from None
    return command


def _take_operand(state: ReplState, command: Command, flags: Flags, operand: str) -> None:
    if command.data_name:
        command.data = words_in(operand)
        if "-" in command.data or not (command.data or command.reads_program):
            raise UsageError(f"name the {command.data_name}")
        return
    goals, given = question_in(operand, state.model.operators)
    if (goals and "-g" not in flags.known) or (given and "--given" not in flags.known):
        raise UsageError(f"it is written {flags.usage}")
    command.goal, command.given = [*goals, *command.goal], [*given, *command.given]


def answer(state: ReplState, command: Command) -> Lines:
    fresh = _run(state, command)
    return fresh if state.settings.python else state.recall.lines(state.model, command, fresh)


def _run(state: ReplState, command: Command) -> Lines:
    """Run the command. A terminal gets tables, unless a format is asked for."""
    state.console.warn(command.ignored)
    plain = not state.console.is_terminal or command.output or "format" in vars(command)
    for path in [""] if command.reads_program else command.data:
        with state.question(command) as options:
            job = Job(state.console, options, lambda: state.model, path)
            if not plain:
                from plp.cli.repl.tables import answer_table

                job.answer_lines = lambda it: [
                    answer_table(it, state.console.coloured, command.top)
                ]
            yield from command.run(job)
