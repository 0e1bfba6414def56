"""The flags that several commands share, and the parser that a command adds its own to."""

import argparse
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from math import inf
from typing import Any, NoReturn

from plp.cli.problog import IGNORED_FLAGS, MISSING_FORMATS, REFUSED_FLAGS
from plp.errors import Note, PlpError
from plp.inference.context import ENGINES

# Given a width, argparse need not import shutil to ask the terminal.
_LAYOUT = partial(argparse.RawDescriptionHelpFormatter, width=100, max_help_position=30)
_SETTINGS: Any = {"formatter_class": _LAYOUT, "allow_abbrev": False, "conflict_handler": "resolve"}


class UsageError(PlpError):
    """The flags make no sense."""


class Flags(argparse.ArgumentParser):
    """The parser of one use of a command. `add` is `add_argument`."""

    def __init__(self, prog: str, usage: str = "", description: str = "", epilog: str = "") -> None:
        super().__init__(prog, usage, description, epilog, **_SETTINGS)
        self.add = self.add_argument
        self.register("action", None, _StoreOnce)
        # For each attribute that a flag has set: its value, and the words that gave it.
        self.stored: dict[str, tuple[object, str]] = {}

    def goals(self, help: str = "ask GOAL in place of the files' queries") -> None:
        """Add `-g` and `--given`, which the prompt also takes as `Goal | Given`."""
        self.add("-g", "--goal", action="append", help=help)
        self.given()

    def given(self) -> None:
        help = "condition on GOAL having some answer (\\+GOAL: none)"
        self.add("--given", action="append", metavar="GOAL", help=help)

    def any(self) -> None:
        self.switch("--any", help="merge the answers of each goal")

    def interventions(self) -> None:
        help = "set ATOM (\\+ATOM: false) whatever its rules say; with evidence, a counterfactual"
        self.add("--do", action="append", metavar="ATOM", help=help)
        help = "as --given, about the world after --do"
        self.add("--given-after", action="append", metavar="GOAL", help=help)

    def ranking(self) -> None:
        self.switch("--sort", help="put the likeliest answers first")
        self.count("--top", help="keep only the N likeliest answers")
        self.probability("--above", help="keep only the answers that are likelier than P")

    def depth(self) -> None:
        help = "use only the proofs that nest at most N recursive rules"
        self.count("--depth", help=help, may_be_zero=True)

    def formats(self, *others: str) -> None:
        choices = ["text", "json", *others]
        self.add("--format", type=_format, choices=choices, help="the form of the result")
        self.add("--json", dest="format", nargs=0, const="json", help="--format json")

    def seed(self) -> None:
        self.count("-s", "--seed", help="make the random draws repeatable", may_be_zero=True)

    def workers(self) -> None:
        add = self.add_mutually_exclusive_group().add_argument
        add("-j", "--jobs", type=_count, metavar="N", help="share the work among N processes")
        add("--cluster", metavar="ADDRESS", help="share the work out on this Dask cluster")

    def switch(self, *names: str, help: str) -> None:
        self.add(*names, action="store_true", help=help)

    def count(self, *names: str, help: str, may_be_zero: bool = False) -> None:
        self.add(*names, type=_natural if may_be_zero else _count, metavar="N", help=help)

    def real(self, *names: str, metavar: str, help: str, may_be_zero: bool = False) -> None:
        self.add(*names, type=_amount if may_be_zero else _positive, metavar=metavar, help=help)

    def probability(self, *names: str, help: str) -> None:
        self.add(*names, type=_probability, metavar="P", help=help)

    def ignored(self, spelling: str, reason: str) -> None:
        """Accept a flag of ProbLog's, like `-k --knowledge VALUE`, that changes no result here."""
        self._unlisted(spelling, reason, is_refused=False)

    def refused(self, spelling: str, reason: str) -> None:
        """Refuse a flag of ProbLog's that asks for a result that plp does not give."""
        self._unlisted(spelling, reason, is_refused=True)

    def _unlisted(self, spelling: str, reason: str, is_refused: bool) -> None:
        names = spelling.removesuffix(" VALUE").split()
        values = int(spelling.endswith(" VALUE"))
        verdict, hidden = (reason, is_refused), argparse.SUPPRESS
        self.add(*names, action=_Unlisted, nargs=values, const=verdict, dest="ignored", help=hidden)

    def problog(self) -> None:
        """The flags that ProbLog has for all its tasks."""
        for spelling, reason in IGNORED_FLAGS.items():
            self.ignored(spelling, reason)
        for spelling, reason in REFUSED_FLAGS.items():
            self.refused(spelling, reason)

    def loading(self) -> None:
        add = self.add_argument_group("loading").add_argument
        many, switch = partial(add, action="append"), partial(add, action="store_true")
        switch("--combine", help="make one program of the files")
        facts = "add a CSV, TSV or SQLite file's rows as facts; NAME(COLUMN,...) picks the columns"
        many("--facts", metavar="[NAME=]FILE", help=facts)
        many("--probability", metavar="COLUMN", help="a column of --facts with probabilities")
        self.blanks(add)
        add("--evidence", metavar="FILE", help="observe a network's variables, in UAI's format")
        many("--python", metavar="FILE", help="run this file, and use its @plp.predicate functions")
        many("-a", "--arg", help="add an argument to cmd_args/1")
        switch("--normalize", help="rescale disjunctions that add up to nearly 1")
        switch("--no-plan", help="run every clause as it is written")

    def blanks(self, add: Callable[..., object] | None = None) -> None:
        help = "skip the rows of --facts that have a blank, or keep it as ''"
        (add or self.add)("--blanks", choices=("skip", "keep"), help=help)

    def output_and_limits(self) -> None:
        help = "write the result to FILE, whole or not at all"
        self.add("-o", "--output", metavar="FILE", help=help)
        self.limits()

    def limits(self) -> None:
        add = self.add_argument_group("running").add_argument
        add("--engine", choices=ENGINES, help="force a way of compiling")
        add("-t", "--timeout", type=_positive, metavar="SECONDS", help="stop after this long")
        add("--memory", type=_positive, metavar="MB", help="stop before using more than this")
        stats = "print each stage's time and size to stderr"
        add("-v", "--stats", action="store_true", help=stats)
        add("--plan", action="store_true", help="print the clauses that the planner runs to stderr")
        add("--verbose", dest="stats", action="store_true", help=argparse.SUPPRESS)

    @property
    def known(self) -> dict[str, argparse.Action]:
        """What each flag does, by each of its spellings."""
        return self._option_string_actions

    def fill(self, command: object, words: Sequence[str]) -> None:
        """Set the command's attributes from the words."""
        self.parse_intermixed_args(words, command)

    def exit(self, status: int = 0, message: str | None = None) -> NoReturn:
        sys.stdout.flush()  # While a closed pipe can still be passed over in silence.
        super().exit(status, message)

    def error(self, message: str) -> NoReturn:
        raise UsageError(message)


class _StoreOnce(argparse.Action):
    """The default action: store the value, unless an earlier flag gave a different one."""

    def __call__(self, parser: Any, command: Any, values: Any, flag: str | None = None) -> None:
        value = self.const if self.nargs == 0 else values
        words = flag if self.nargs == 0 else f"{flag} {value}".removesuffix(".0")
        earlier, earlier_words = parser.stored.setdefault(self.dest, (value, words))
        if flag and earlier != value:
            raise UsageError(f"{earlier_words} and {words} contradict each other: give only one")
        setattr(command, self.dest, value)


class _Unlisted(argparse.Action):
    def __call__(self, parser: Any, command: Any, values: Any, flag: str | None = None) -> None:
        (reason, is_refused), message = self.const, f"ProbLog's {flag} has no meaning here"
        if is_refused:
            raise UsageError(f"{message}: {reason}")
        command.ignored = [*command.ignored, Note(f"{message}, and is ignored: {reason}")]


def _format(text: str) -> str:
    if text in MISSING_FORMATS:
        raise UsageError(f"ProbLog's --format {text} has no meaning here: {MISSING_FORMATS[text]}")
    return "prolog" if text == "pl" else text


def _number(text: str, kind: type, fits: Callable[[Any], bool], wanted: str) -> object:
    with suppress(ValueError):
        if (kind is float or text.isdecimal()) and fits(kind(text)):
            return kind(text)
    raise argparse.ArgumentTypeError(f"{text} is not {wanted}")


_positive = partial(_number, kind=float, fits=lambda x: x > 0, wanted="a positive number")
_amount = partial(_number, kind=float, fits=lambda x: 0 <= x < inf, wanted="a number from 0 up")
_probability = partial(_number, kind=float, fits=lambda x: 0 <= x <= 1, wanted="a probability")
_count = partial(_number, kind=int, fits=lambda n: n > 0, wanted="a positive whole number")
_natural = partial(_number, kind=int, fits=lambda n: n >= 0, wanted="a whole number from 0 up")
