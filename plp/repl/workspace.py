"""The REPL's model, and what each entry does to it. An entry that fails changes nothing."""

import os
import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from plp import render
from plp.commands import Job
from plp.commands.table import command_named
from plp.console import Console, Limits, Status
from plp.errors import Note, PlpError, ProgramError, Source
from plp.goals import Asked
from plp.model import Model
from plp.options import Options
from plp.syntax.reader import read_question, split_clauses
from plp.terms import Term, Value, indicator, is_ground

Lines = Iterable[str]
Step = Callable[[Model, Options], Model]

_COMMAND = re.compile(r"\s*:([a-z]+)\.?\s*(.*?)\s*", re.DOTALL)
_CLAUSES = {(":-", 1), (":-", 2), ("::", 2), ("-->", 2), ("evidence", 1), ("evidence", 2)}
_DIRECTIVES = {"assert", "asserta", "assertz", "retract", "retractall"}
_DIRECTIVES |= {"consult", "use_module", "dynamic", "op"}
_PROLOG_WORDS = {"help": "help", "listing": "list", "halt": "quit"}

_ENTRIES = [
    ("grandAdvisor(alice, Z).", "each answer, with its probability"),
    ("colleague(carol, X) | \\+advises(bob, dave).", "the same, given another goal"),
    ("0.7::advises(carol, erin).", "add a probabilistic fact, a rule or evidence"),
]


def is_complete(entry: str) -> bool:
    """A command ends with its line, and anything else with a full stop."""
    return bool(_COMMAND.fullmatch(entry)) or not split_clauses(entry)[1]


class Workspace:
    def __init__(self, limits: Limits, console: Console, load: Callable[[Options], Model]) -> None:
        self.limits = limits
        self.console = console
        self.finished = False
        self.model: Model
        self._load = load
        # Each addition, and the model before it.
        self._history: list[tuple[Step, Model]] = []

    def run(self, task: Callable[[Options], Lines]) -> Status:
        def lines() -> Lines:
            with self.console.question(self.limits) as options:
                yield from task(options)

        return self.console.print(lines())

    def enter(self, entry: str) -> None:
        if command := _COMMAND.fullmatch(entry):
            self.run(partial(self._command, command[1], command[2]))
            return
        for text in split_clauses(entry)[0]:
            if self.finished or self.run(partial(self._clause, text)) == Status.INTERRUPTED:
                return

    def reload(self, options: Options) -> Lines:
        model, history = self._load(options), []
        for step, _ in self._history:
            history.append((step, model))
            model = step(model, options)
        self.model, self._history = model, history
        return []

    def _command(self, name: str, text: str, options: Options) -> Lines:
        if name not in COMMANDS:
            raise PlpError(f"unknown command :{name}", hint=":help lists the commands")
        command = COMMANDS[name]
        needs_text = command.operand and not command.operand.startswith("[")
        if (needs_text and not text) or (text and not command.operand):
            raise PlpError(f"the command is written :{name} {command.operand}".rstrip())
        return command.run(self, text, options)

    def _clause(self, text: str, options: Options) -> Lines:
        goal = self._read(text)[0][0].term
        name, arity = indicator(goal)
        if not arity and name in _PROLOG_WORDS:
            return self._command(_PROLOG_WORDS[name], "", options)
        if _is_clause(goal):
            return self._add(text, options)
        if (arity and name in _DIRECTIVES) or isinstance(goal, list):
            return self._add(f":- {text}", options)
        try:
            return self._query(text, options)
        except ProgramError as error:
            if is_ground(goal) and error.message.startswith(f"unknown predicate {name}/{arity}"):
                error.notes += (Note(f"to add it as a fact, enter :add {text}"),)
            raise

    def _read(self, text: str) -> tuple[list[Asked], list[Asked]]:
        """The goal and what is given, as lists that may be empty."""
        if not text:
            return [], []
        source = Source("<input>", text)
        goal, given = read_question(source, self.model.operators)
        while isinstance(goal, Term) and indicator(goal) in (("query", 1), ("?-", 1)):
            goal = Term(goal.args[0]) if isinstance(goal.args[0], str) else goal.args[0]
        return [Asked(goal, source)], [] if given is None else [Asked(given, source)]

    def _apply(self, step: Step, options: Options) -> Lines:
        model = step(self.model, options)
        self.console.warn(model.warnings[len(self.model.warnings) :])
        self._history.append((step, self.model))
        self.model = model
        return []

    def _add(self, text: str, options: Options) -> Lines:
        source = Source("<input>", text + "\n." * split_clauses(text)[1])
        return self._apply(lambda model, options: model.extend(source, **options), options)

    def _load_file(self, text: str, options: Options) -> Lines:
        path = os.path.expanduser(text.removesuffix(".").strip("'\""))
        return self._apply(lambda model, options: model.with_file(path, **options), options)

    def _undo(self, text: str, options: Options) -> Lines:
        if not self._history:
            raise PlpError("there is nothing to undo")
        _, self.model = self._history.pop()
        return []

    def _query(self, text: str, options: Options, merge: bool = False) -> Lines:
        goals, given = self._read(text)
        answers = self.model.query(*goals, given=given, any=merge, **options)
        return render.answer_lines(answers) if answers else ["no answers\n"]

    def _shared(self, text: str, options: Options, name: str, **flags: bool) -> Lines:
        command = command_named(name)
        command.goal, command.given = self._read(text)
        vars(command).update(flags)
        if problem := command.misuse():
            raise PlpError(problem)
        return command.run(Job(self.console, options, lambda: self.model))

    def _help(self, text: str, options: Options) -> Lines:
        commands = [(f":{name} {it.operand}", it.summary) for name, it in COMMANDS.items()]
        return [f"{entry:<46}{summary}\n" for entry, summary in _ENTRIES + commands]

    def _quit(self, text: str, options: Options) -> Lines:
        self.finished = True
        return []


def _is_clause(term: Value) -> bool:
    while isinstance(term, Term) and indicator(term) == (";", 2):
        term = term.args[0]
    return indicator(term) in _CLAUSES


class Command(NamedTuple):
    operand: str
    summary: str
    run: Callable[[Workspace, str, Options], Lines]


COMMANDS = {
    "add": Command("CLAUSES", "add any clauses, plain facts too", Workspace._add),
    "load": Command("FILE", "add the clauses of a file", Workspace._load_file),
    "reload": Command("", "read the files again", lambda it, _, options: it.reload(options)),
    "undo": Command("", "take back the last addition", Workspace._undo),
    "list": Command("", "print the program", lambda it, _, options: [str(it.model)]),
    "query": Command("[GOAL]", "answer the program's own queries, or GOAL", Workspace._query),
    "any": Command("GOAL", "the probability of some answer", partial(Workspace._query, merge=True)),
    "mpe": Command(
        "[GOAL]", "the most probable explanation", partial(Workspace._shared, name="mpe")
    ),
    "dnf": Command(
        "[GOAL]",
        "the proofs of each answer, best first",
        partial(Workspace._shared, name="ground", dnf=True),
    ),
    "ground": Command(
        "[GOAL]", "the relevant ground program", partial(Workspace._shared, name="ground")
    ),
    "compile": Command(
        "GOAL",
        "the size of the circuit, and checks of it",
        partial(Workspace._shared, name="compile", check=True),
    ),
    "help": Command("", "this list", Workspace._help),
    "quit": Command("", "leave, as Ctrl-D does", Workspace._quit),
}
