"""Telling what an entry is, and obeying it."""

import re
from collections.abc import Callable
from functools import partial

from plp.cli.command import Command, Lines
from plp.cli.console import Console, Status, diverted
from plp.cli.repl import editing, files
from plp.cli.repl.actions import ACTIONS, NAMES, unknown_command
from plp.cli.repl.entries import COMMAND, is_clause, question_in
from plp.cli.repl.questions import answer, read_question
from plp.cli.repl.state import ReplState
from plp.errors import Note, PlpError, ProgramError
from plp.grounding.garbage import CollectorPaused
from plp.inference.context import Options
from plp.syntax.reader import split_clauses
from plp.syntax.shapes import shaped
from plp.syntax.writer import write
from plp.terms import Term, Value, indicator, is_ground

_DIRECTIVES = {"assert", "asserta", "assertz", "retract", "retractall"}
_DIRECTIVES |= {"consult", "use_module", "dynamic", "op"}
# What a Prolog top level takes, and the command that it is here.
_PROLOG_WORDS = {
    ("help", 0): "help",
    ("help", 1): "help",
    ("listing", 0): "list",
    ("listing", 1): "list",
    ("make", 0): "reload",
    ("time", 1): "time",
    ("halt", 0): "quit",
    ("exit", 0): "quit",
    ("quit", 0): "quit",
}
_OPTIONAL = re.compile(r"\[[^\]]*\]")


class Shell(ReplState):
    """Obeys entries, whether they come from a terminal or a pipe."""

    def __init__(self, settings: Command, console: Console) -> None:
        super().__init__(settings, console)
        self._last_question: Command | None = None
        self._told_of: list[str] = []

    def start(self) -> Status:
        return self.console.print(self._limited(self.workspace.reload))

    def enter(self, entry: str) -> bool:
        """Obey an entry, and return whether to go on with those that were pasted after it."""
        if self.watching and self.workspace.changed_files():
            self._reload()
        command = COMMAND.fullmatch(entry)
        for text in [entry] if command else split_clauses(entry)[0]:
            self.entry = text.strip()
            lines = self._command(command[1], command[2].strip()) if command else self._clause(text)
            with CollectorPaused():
                if self.console.print(lines) == Status.INTERRUPTED or self.finished:
                    return False
        return True

    def refresh(self) -> None:
        """Reload the files and repeat the last question, after a watched file has changed."""
        if self._reload() == Status.DONE:
            self.console.print(self._ask(self._last_question or read_question(self, "query", "")))

    def _reload(self) -> Status:
        self.console.remark(f"{files.names_of(self.workspace.changed_files())} changed")
        return self.console.print(self._limited(partial(files.reload, self, "")))

    def _limited(self, task: Callable[[Options], Lines | None]) -> Lines:
        with self.question(self.settings) as options:
            yield from task(options) or ()

    def _command(self, name: str, text: str) -> Lines:
        if name not in NAMES:
            raise unknown_command(name)
        if {"-h", "--help"} & set(text.split()):
            name, text = "help", name
        if name not in ACTIONS:
            yield from self._ask(read_question(self, name, text))
            return
        action = ACTIONS[name]
        needs_operand = _OPTIONAL.sub("", action.operand).strip()
        if (needs_operand and not text) or (text and not action.operand):
            usage = f":{name} {action.operand}".rstrip()
            raise PlpError(f"it is written {usage}", hint=f"`:help {name}` says more")
        yield from self._limited(partial(action.run, self, text))

    def _ask(self, command: Command) -> Lines:
        changed = self.workspace.changed_files()
        if changed and changed != self._told_of:
            self.console.remark(f"{files.names_of(changed)} changed; :reload reads it again")
        self._told_of, self._last_question = changed, command
        lines = answer(self, command)
        return lines if command.writes_output else diverted([lines], command.output)

    def _clause(self, text: str) -> Lines:
        goals, given = question_in(text, self.model.operators)
        goal = goals[0].term if goals else "true"
        name, arity = indicator(goal)
        arguments = goal.args if isinstance(goal, Term) else ()
        if (name, arity) in _PROLOG_WORDS and name not in self.model.predicates():
            operand = write(arguments[0], self.model.operators) if arguments else ""
            yield from self._command(_PROLOG_WORDS[name, arity], operand)
        elif paths := _consulted(goal):
            yield from self._limited(partial(files.load_paths, self, paths))
        elif is_clause(goal):
            yield from self._limited(partial(editing.add, self, text))
        elif arity and name in _DIRECTIVES:
            yield from self._limited(partial(editing.add, self, f":- {text}"))
        else:
            command = read_question(self, "query", "")
            command.goal, command.given = goals, given
            try:
                yield from self._ask(command)
            except ProgramError as error:
                if is_ground(goal) and f"unknown predicate {name}/{arity}" in error.message:
                    error.notes += (Note(f"to add it as a fact, enter :add {text}"),)
                raise


def _consulted(goal: Value) -> list[str]:
    """The files of `consult(File)` or `[File, ...]`."""
    if consult := shaped(goal, "consult", 1):
        goal = consult.args[0] if isinstance(consult.args[0], list) else [consult.args[0]]
    return list(map(str, goal)) if isinstance(goal, list) else []
