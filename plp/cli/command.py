"""What a command declares, and what it is given to run on."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence, Sized
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from plp.cli import render
from plp.cli.console import Console
from plp.errors import Note
from plp.grounding.data.suffixes import is_evidence_file
from plp.inference.context import Context, Engine, Options
from plp.results.answers import AnswerTable
from plp.syntax.goals import Goal

if TYPE_CHECKING:
    from plp.cli.flags import Flags
    from plp.model import Model

Lines = Iterable[str]

# The flags that `query` and `sample` share, by their keywords.
QUESTION = ("given", "any", "do", "given_after")
RANKING = ("sort", "top", "above")

ONE_GOAL = "one goal; to ask for several at once, join them with commas"


class Command:
    """One use of a command. Its flags are its attributes, and the class holds their defaults."""

    examples: ClassVar[Sequence[str]] = ()
    prompt_example: ClassVar[str] = ""
    reads_program: ClassVar[bool] = True
    # What the files that are not programs are called in the usage line, if there are any.
    data_name: ClassVar[str] = ""
    # Whether it writes the file of `-o` itself. Otherwise its lines are diverted there.
    writes_output: ClassVar[bool] = False
    # Whether it draws nothing at random and touches no file, so that the REPL may recall its lines.
    is_repeatable: ClassVar[bool] = False

    files: Sequence[str] = ()  # Not [], which argparse would try to delete.
    data: Sequence[str] = []

    goal: Sequence[Goal] = []
    given: Sequence[Goal] = []
    any = False
    do: Sequence[Goal] = []
    given_after: Sequence[Goal] = []
    sort = False
    top: int | None = None
    above: float | None = None
    depth: int | None = None
    seed: int | None = None
    format = "text"
    output: str | None = None

    combine = False
    facts: Sequence[str] = []
    probability: Sequence[str] = []
    blanks: Literal["skip", "keep"] | None = None
    evidence: str | None = None
    python: Sequence[str] = []
    arg: Sequence[str] = []
    normalize = False
    no_plan = False
    semiring: str | None = None

    engine: Engine = "auto"
    timeout: float | None = None
    memory: float | None = None
    stats = False
    plan = False
    jobs = 1
    cluster: str | None = None
    ignored: Sequence[Note] = []

    def add_flags(self, flags: Flags) -> None:
        """Declare the command's own flags. One that reuses a shared flag's name takes it over."""

    def misuse(self) -> str:
        """What is wrong with this combination of flags, if anything."""
        return ""

    def keywords(self, *names: str) -> dict[str, Any]:
        """Some flags, as the keywords of a call."""
        return {name: getattr(self, name) for name in names}

    def is_anytime(self) -> bool:
        """Whether the time limit ends the work with a result, which must then be printed."""
        return False

    def runs(self) -> list[list[str]]:
        """The files of each run. An evidence file goes with the network before it."""
        runs: list[list[str]] = [[]]
        for path in self.files:
            is_evidence = self.reads_program and is_evidence_file(path)
            if runs[-1] and not (self.combine or is_evidence):
                runs.append([])
            runs[-1].append(path)
        return runs

    def runs_apart(self) -> bool:
        return len(self.runs()) > 1

    def outputs(self) -> dict[str, str | None]:
        """The files that it writes, by their flags."""
        return {"-o": self.output}

    def overwritten(self, inputs: Iterable[str]) -> str:
        """A complaint if it would write over one of these files, or over its own data."""
        read = [os.path.realpath(path) for path in [*inputs, *self.data, self.evidence or ""]]
        for flag, path in self.outputs().items():
            if path and os.path.isfile(path) and os.path.realpath(path) in read:
                return f"{flag} would overwrite {path}, which the command reads"
        return ""

    def run(self, job: Job) -> Lines:
        """The result, in lines that end with their newline. It may be made lazily."""
        raise NotImplementedError


class Job:
    """What a command runs on.

    `path` is the file of this run, for a command that reads no program. `heading` starts the
    result's JSON object: it names the file where several run one by one.
    """

    def __init__(
        self,
        console: Console,
        options: Options,
        load: Callable[[], Model],
        path: str = "",
        heading: dict[str, str] | None = None,
    ) -> None:
        self.console = console
        self.options = options
        self.path = path
        self.heading = heading or {}
        self.answer_lines: Callable[[AnswerTable[Any]], Lines] = render.answer_lines
        self._load = load

    @cached_property
    def model(self) -> Model:
        return self._load()

    @cached_property
    def context(self) -> Context:
        """For a command that calls a task itself, and not through the model."""
        return Context(self.options)

    def json(self, fields: dict[str, object]) -> Lines:
        import json

        return [json.dumps(self.heading | fields, ensure_ascii=False) + "\n"]

    def table(
        self, answers: AnswerTable[Any], format: str, key: str, more: Iterable[tuple[str, object]]
    ) -> Lines:
        """Answers, bounds or estimates. In JSON they go under the key, before `more`."""
        if format == "json":
            return render.answers_json(answers, self.heading, key, more)
        if format == "csv":
            return render.csv_lines(answers.columns(tiny_as_text=True))
        return render.answers_prolog(answers) if format == "prolog" else self.answer_lines(answers)

    def warn(self, message: str, hint: str = "") -> None:
        self.console.warn([Note(message, None, hint)])

    def explain_if_empty(self, answers: Sized, goals: Sized) -> None:
        if not answers and goals:
            self.console.say("no answers\n")
        elif not answers:
            self.hint_at_queries()

    def hint_at_queries(self) -> None:
        self.warn("the program has no queries", "add query(Goal). to it, or ask with -g GOAL")
