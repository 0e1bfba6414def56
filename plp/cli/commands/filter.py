"""`plp filter`."""

import gc
import json
import math
import os
import signal
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from plp.cli import render
from plp.cli.command import Command, Job, Lines
from plp.cli.flags import Flags
from plp.cli.step_lines import StepLines
from plp.errors import LimitError, PlpError
from plp.inference.scales import exponential

if TYPE_CHECKING:
    from plp.tasks.filtering.result import Belief
    from plp.tasks.filtering.task import Filter

# A step's kept columns, its belief, and the beliefs ahead.
Row = tuple[dict[str, object], "Belief", list["Belief"]]

_STEPS_TO_FIND_COLUMNS = 8


class FilterCommand(Command):
    examples = (
        "tail -f readings.csv | plp filter pump.pl -g 'worn(T)' --ahead 10",
        "plp filter pump.pl today.csv --state pump.json --format csv",
        "plp filter tank.pl gauge.csv -g 'level(T)' --particles 10000 --seed 1",
    )
    prompt_example = ":filter log.csv -g worn(T)"
    data_name = "STEPS"
    data: Sequence[str] = ["-"]

    time = "T"
    start: int | None = None
    particles: int | None = None
    ahead: Sequence[int] = []
    keep: Sequence[str] = []
    keep_going = False
    state: str | None = None
    save_every: int | None = None

    def add_flags(self, flags: Flags) -> None:
        flags.add("-g", "--goal", action="append", help="ask GOAL, with T for now, at each step")
        flags.add("--time", metavar="VARIABLE", help="the goals' variable for the time, if not T")
        flags.add("--start", type=int, metavar="N", help="the time of the first step, if not 1")
        help = "also answer about N steps from now; may be repeated"
        flags.add("--ahead", type=int, action="append", metavar="N", help=help)
        flags.count("--particles", help="estimate hidden numbers with N particles")
        flags.seed()
        help = "copy this column to the output, and do not observe it"
        flags.add("--keep", action="append", metavar="COLUMN", help=help)
        flags.switch("--keep-going", help="after a bad line, go on without its observations")
        help = "resume from FILE if it exists, and save to it at the end"
        flags.add("--state", metavar="FILE", help=help)
        flags.count("--save-every", help="also save the state every N steps")
        flags.formats("csv")

    def misuse(self) -> str:
        if "-" in self.files and "-" in self.data:
            return "standard input has the program, so name a file of steps"
        if min(self.ahead, default=1) < 1:
            return "--ahead takes a positive whole number"
        return "--save-every needs --state" if self.save_every and not self.state else ""

    def outputs(self) -> dict[str, str | None]:
        return {"-o": self.output, "--state": self.state}

    def run(self, job: Job) -> Lines:
        resume = self.state if self.state and os.path.exists(self.state) else None
        settings = self.keywords("time", "start", "particles", "seed")
        stream = job.model.filter(*self.goal, resume=resume, **settings, **job.options)
        gc.enable()  # A stream has no end, and compiling leaves cycles.
        write = {"text": _text_lines, "json": _json_lines, "csv": _csv_lines}[self.format]
        if self.state:
            stream.save(self.state)  # A path that cannot be written shows before any step is read.
            signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            for line in write(self._rows(stream, job), stream):
                yield line
                yield ""
        finally:
            if self.state:
                stream.save(self.state)

    def _rows(self, stream: "Filter", job: Job) -> Iterator[Row]:
        failures, horizon = 0, max(self.ahead, default=0)
        for path in self.data:
            for line in (lines := StepLines(path, self.keep)):
                given, kept = None, dict[str, object].fromkeys(self.keep)
                try:
                    given, kept = lines.read(line)
                    belief = stream.step(given)
                except PlpError as error:
                    if not self.keep_going or isinstance(error, LimitError):
                        raise lines.placed(error) from None
                    job.console.report(lines.placed(error))
                    failures, belief = failures + 1, _skipped(stream, given)
                later = stream.forecast(horizon) if horizon else []
                yield kept, belief, [later[steps - 1] for steps in self.ahead]
                if self.state and self.save_every and stream.time % self.save_every == 0:
                    stream.save(self.state)
        if failures:
            raise PlpError(f"the observations of {render.counted(failures, 'step')} were left out")


def _skipped(stream: "Filter", given: Any) -> "Belief":
    with suppress(PlpError):
        return stream.skip(given)
    return stream.skip()


def _text_lines(rows: Iterator[Row], _: "Filter") -> Lines:
    for kept, now, later in rows:
        cells = [str(now.time), *(render.visible(str(each or "")) for each in kept.values())]
        for belief in now, *later:
            values = render.by_text(belief.distributions) if belief.names.pieces else {}
            labels, digits = (
                belief.names.labels(belief.time - now.time),
                5 if belief.is_estimate else 8,
            )
            for text, label, log in zip(
                belief.names.texts, labels, belief.log_probabilities, strict=True
            ):
                figure = _figure(log, digits)
                if text in values:
                    figure = ("" if figure == "1" else f"{figure}, ") + values[text].text()
                cells.append(f"{label}: {figure}")
        if (size := (now, *later)[-1].effective_size) is not None:
            cells.append(f"% estimates, effective size {size:.0f}")
        yield "\t".join(cells) + "\n"


def _figure(log: float, digits: int) -> str:
    is_tiny = -math.inf < log < -700
    return exponential(log).text(digits) if is_tiny else f"{math.exp(log):.{digits}g}"


def _json_lines(rows: Iterator[Row], _: "Filter") -> Lines:
    def fields(belief: "Belief") -> dict[str, object]:
        answers = dict(
            zip(belief.names.texts, map(math.exp, belief.log_probabilities), strict=True)
        )
        found: dict[str, object] = {"time": belief.time, "answers": answers}
        if belief.names.pieces:
            values = render.by_text(belief.distributions)
            found["distributions"] = {text: each.summary for text, each in values.items()}
        return found | ({"effective_size": belief.effective_size} if belief.is_estimate else {})

    encode = json.JSONEncoder(ensure_ascii=False).encode
    for kept, now, later in rows:
        whole = fields(now) | {"log_likelihood": now.log_likelihood}
        whole |= ({"ahead": [*map(fields, later)]} if later else {}) | (
            {"kept": kept} if kept else {}
        )
        yield encode(whole) + "\n"


def _csv_lines(rows: Iterator[Row], stream: "Filter") -> Lines:
    """The header needs the answers that have no proof yet, so it looks some steps ahead."""
    write, blank = render.csv_writer(), dict[str, object]()
    for kept, now, later in rows:
        figures: dict[str, object] = {}
        for belief in now, *later:
            figures |= _columns(belief, belief.time - now.time)
        if not blank:
            coming = [now, *later]
            with suppress(PlpError):
                coming += stream.forecast(_STEPS_TO_FIND_COLUMNS)
            for steps in [each.time - now.time for each in (now, *later)]:
                for belief in coming:
                    columns = _columns(belief, steps)
                    blank |= {it: 0.0 if it in belief.names.labels(steps) else "" for it in columns}
            blank |= dict.fromkeys(["log_likelihood", *["effective_size"] * bool(stream.particles)])
            yield write(["time", *kept, *blank])
        figures["log_likelihood"] = now.log_likelihood
        if stream.particles:
            figures["effective_size"] = (now, *later)[-1].effective_size
        if len(row := blank | figures) > len(blank):
            message = f"the header has no column for {[*row][-1]}, which is new at time {now.time}"
            raise PlpError(message, hint="ask for each answer by a goal of its own, or use --json")
        yield write([now.time, *kept.values(), *row.values()])


def _columns(belief: "Belief", steps: int) -> dict[str, object]:
    labels = belief.names.labels(steps)
    columns: dict[str, object] = dict(
        zip(labels, map(math.exp, belief.log_probabilities), strict=True)
    )
    for text, values in render.by_text(belief.distributions).items() if belief.names.pieces else ():
        label = labels[belief.names.texts.index(text)]
        columns |= {f"{label} {name}": figure for name, figure in values.summary.items()}
    return columns
