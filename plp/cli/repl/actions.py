"""The REPL's own commands, and the help on all of them."""

from collections.abc import Callable
from copy import copy
from difflib import get_close_matches
from typing import NamedTuple

from plp.cli.command import Lines
from plp.cli.commands.table import SUMMARIES, command_named
from plp.cli.flags import Flags
from plp.cli.repl import editing, evidence, files
from plp.cli.repl.entries import words_in
from plp.cli.repl.questions import QUESTIONS, SHORTHANDS, question_named
from plp.cli.repl.state import ReplState
from plp.errors import PlpError
from plp.inference.context import Options


class Action(NamedTuple):
    """A command of the REPL's own. Square brackets in `operand` mark what may be left out."""

    run: Callable[[ReplState, str, Options], Lines | None]
    operand: str
    summary: str
    example: str = ""


_ENTRIES = [
    ("grandAdvisor(alice, Z).", "each answer, with its probability"),
    ("colleague(X, Y) | cites(p2, p1).", "the same, given another goal"),
    ("0.7::advises(carol, erin).", "add a probabilistic fact or a rule"),
]


def unknown_command(name: str) -> PlpError:
    nearest = get_close_matches(name, NAMES, n=1)
    hint = f"did you mean :{nearest[0]}?" if nearest else ":help lists the commands"
    return PlpError(f"unknown command :{name}", hint=hint)


def _help(state: ReplState, text: str, options: Options) -> Lines:
    name = text.strip(":.")
    if not name:
        from plp.cli.repl.tables import help_table

        closing = "`:help COMMAND` shows a command's options. Tab completes, and Ctrl-C stops.\n"
        return [help_table(_overview(), state.console.coloured), closing]
    if name in ACTIONS:
        _, operand, summary, example = ACTIONS[name]
        usage, shown = f":{name} {operand}".rstrip(), f":{name} {example}".rstrip()
        return [f"usage: {usage}\n\n{summary}\n\nexample:\n  {shown}\n"]
    if name not in NAMES:
        raise unknown_command(name)
    meaning = f":{name} is :{SHORTHANDS[name].spelling}\n" if name in SHORTHANDS else ""
    return [meaning, question_named(name)[1].format_help()]


def _overview() -> dict[str, list[tuple[str, str]]]:
    questions = [(command_named(name).prompt_example, SUMMARIES[name]) for name in QUESTIONS]
    questions += [(it.example, it.summary) for it in SHORTHANDS.values()]
    sections = {"Entries end with a full stop": _ENTRIES, "Questions": questions}
    for title, actions in [("Changes", _CHANGES), ("Files", _FILES), ("The prompt", _PROMPT)]:
        sections[title] = [(f":{name} {it.example}", it.summary) for name, it in actions.items()]
    return sections


def _options(state: ReplState, text: str, options: Options) -> None:
    flags, settings = Flags(":options"), copy(state.settings)
    flags.limits()
    if words_in(text) == ["reset"]:
        settings.engine, settings.timeout, settings.memory = "auto", None, None
        settings.stats = settings.plan = False
    else:
        flags.fill(settings, words_in(text))
    state.settings = settings
    limits = {"engine": settings.engine, "timeout": settings.timeout, "memory": settings.memory}
    shown = [f"--{name} {value}".removesuffix(".0") for name, value in limits.items() if value]
    shown += [f"--{name}" for name in ("stats", "plan") if getattr(settings, name)]
    state.console.remark(" ".join(shown))


def _quit(state: ReplState, text: str, options: Options) -> None:
    state.finished = True


_CHANGES = {
    "add": Action(editing.add, "CLAUSES", "add any clauses, plain facts too", "cites(p4, p3)"),
    "retract": Action(editing.retract, "PATTERN", "remove the clauses that match", "cites(p3, _)"),
    "set": Action(
        editing.set_probability, "P::PATTERN", "change a probability", "0.5::advises(bob, dave)"
    ),
    "observe": Action(
        evidence.observe, "[GOAL]", "add evidence, or list it", "\\+advises(bob, carol)"
    ),
    "forget": Action(
        evidence.forget, "[GOAL]", "remove the evidence on a goal, or all", "advises(bob, carol)"
    ),
    "list": Action(editing.list_clauses, "[PATTERN]", "print some clauses, or all", "advises/2"),
    "changes": Action(editing.list_changes, "", "print the changes so far"),
    "undo": Action(editing.undo, "", "take back the last change"),
}
_FILES = {
    "load": Action(files.load, "FILE...", "add a program, a network or its .evid", "academic.pl"),
    "facts": Action(
        files.add_table,
        "[NAME=]FILE [COLUMN...] [--blanks skip|keep]",
        "add a table's rows as facts",
        "cites=cites.csv p",
    ),
    "reload": Action(files.reload, "", "read the files again, keeping changes"),
    "watch": Action(files.watch, "[FILE|off]", "reload and ask again as files change"),
    "edit": Action(files.edit, "[FILE]", "open a file in $EDITOR, then load it", "academic.pl"),
    "save": Action(files.save, "FILE [--force]", "write the whole model as a program", "work.pl"),
}
_PROMPT = {
    "options": Action(
        _options,
        "[--engine E] [--timeout S] [--memory MB] [--stats] [--plan] [reset]",
        "set flags for all questions",
        "--timeout 10 --stats",
    ),
    "help": Action(_help, "[COMMAND]", "this list, or more on one command", "mpe"),
    "quit": Action(_quit, "", "leave, as Ctrl-D does"),
}
ACTIONS = _CHANGES | _FILES | _PROMPT
NAMES = sorted([*QUESTIONS, *SHORTHANDS, *ACTIONS])
