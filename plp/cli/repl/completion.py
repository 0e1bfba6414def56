"""What Tab offers."""

import re
from argparse import SUPPRESS
from collections.abc import Iterable, Iterator
from heapq import nsmallest

from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document

from plp.cli.commands.table import SUMMARIES
from plp.cli.repl.actions import ACTIONS, NAMES
from plp.cli.repl.entries import COMMAND
from plp.cli.repl.questions import QUESTIONS, SHORTHANDS, question_named
from plp.cli.repl.state import ReplState
from plp.grounding.program import builtin_names
from plp.syntax.writer import write

_PATH_IN_ENTRY = re.compile(r"""(?:consult\(|^\s*\[)['"]([^'"]*)\Z""")
_QUOTED = re.compile(r"'(?:[^'\\]|\\.)*'")
_MOST_CONSTANTS = 200
_SUMMARIES = {name: SUMMARIES[name] for name in QUESTIONS}
_SUMMARIES |= {name: each.summary for name, each in SHORTHANDS.items()}
_SUMMARIES |= {name: each.summary for name, each in ACTIONS.items()}


class EntryCompleter(Completer):
    def __init__(self, state: ReplState) -> None:
        self._state = state

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterable[Completion]:
        typed = document.text_before_cursor
        *earlier, word = re.split(r"\s", typed)
        if start := re.fullmatch(r"\s*:(?:help\s+:?)?([a-z]*)", typed):
            return _starting(start[1], _SUMMARIES)
        if quoted := _PATH_IN_ENTRY.search(typed):
            return _paths(quoted[1], event)
        command = COMMAND.fullmatch(typed)
        name = command[1] if command else ""
        if name in ACTIONS and "FILE" in ACTIONS[name].operand:
            return _paths(word.rpartition("=")[2], event)
        if name in NAMES and name not in ACTIONS:
            question, flags, _ = question_named(name)
            if word.startswith("-"):
                helps = {flag: action.help or "" for flag, action in flags.known.items()}
                return _starting(word, {flag: it for flag, it in helps.items() if it != SUPPRESS})
            action = flags.known.get(earlier[-1]) if earlier else None
            if action and action.choices:
                return _starting(word, dict.fromkeys(action.choices, ""))
            if question.data_name or (action and "FILE" in str(action.metavar)):
                return _paths(word, event)
        unquoted = _QUOTED.sub("", typed)
        if (quote := unquoted.find("'")) >= 0:
            return self._constants(unquoted[quote:])
        word = re.split(r"\W", typed)[-1]
        constants = self._constants(word) if unquoted.count("(") > unquoted.count(")") else []
        return (
            [*constants, *self._predicates(word)] if word else constants or self._predicates(word)
        )

    def _constants(self, start: str) -> list[Completion]:
        """Offer the names in the data that start so, in whatever case or quotes."""
        plain = start.removeprefix("'").replace("\\'", "'").casefold()
        names = (
            name for name in self._state.model.constants() if name.casefold().startswith(plain)
        )
        return [Completion(write(name), -len(start)) for name in nsmallest(_MOST_CONSTANTS, names)]

    def _predicates(self, start: str) -> list[Completion]:
        """Offer the program's predicates that start so or, failing that, the builtins."""
        own = dict.fromkeys(map(write, self._state.model.predicates()), "")
        builtins = {name: "built in" for name in sorted(builtin_names()) if name.isidentifier()}
        return [*_starting(start, own)] or [*_starting(start or " ", builtins)]


def _starting(start: str, meanings: dict[str, str]) -> Iterator[Completion]:
    for name, meaning in sorted(meanings.items()):
        if name.startswith(start):
            yield Completion(name, -len(start), display_meta=meaning)


def _paths(start: str, event: CompleteEvent) -> Iterable[Completion]:
    return PathCompleter(expanduser=True).get_completions(Document(start), event)
