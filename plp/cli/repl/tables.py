"""Tables for a terminal, laid out by rich. Every cell is `Text`, which is never read as markup."""

import heapq
import io
import shutil

from rich.bar import Bar
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from plp.cli.render import visible
from plp.syntax.shapes import variable_names
from plp.tasks.query.result import Answers

_MOST_ROWS = 30
_BAR_WIDTH = 20


def answer_table(answers: Answers, coloured: bool) -> str:
    """A row for each answer or, if there are many, for the likeliest."""
    if not answers:
        return ""
    shown = list(range(len(answers)))
    if len(shown) > _MOST_ROWS:
        shown = heapq.nlargest(_MOST_ROWS, shown, key=lambda at: answers.exact_at(at).log())
    variables = list(answers.plain_bindings_at(0)) if _bindings_tell_all(answers) else []
    table = Table(box=None, pad_edge=False, show_header=bool(variables), header_style="bold")
    for name in variables or [""]:
        table.add_column(Text(name), overflow="fold")
    table.add_column("probability" if variables else "", no_wrap=True)
    table.add_column(no_wrap=True)
    for at in shown:
        cells = answers.plain_bindings_at(at).values() if variables else [answers.text_at(at)]
        texts = [Text(visible(str(cell))) for cell in cells]
        table.add_row(*texts, Text(answers.exact_at(at).text()), _bar(answers.value_at(at)))
    remarks = []
    if len(shown) < len(answers):
        hint = "`:query GOAL --format text` prints all"
        remarks.append(f"the {len(shown)} likeliest of {len(answers):,} answers; {hint}")
    # A Markov network shows its partition function instead, which needs no second contraction.
    if answers.exact_partition_function is None and answers.evidence_probability < 1:
        remarks.append(f"given evidence of probability {answers.exact_evidence.text()}")
    return _printed(coloured, table, *(Text(f"% {remark}", "dim") for remark in remarks))


def _bindings_tell_all(answers: Answers) -> bool:
    names = variable_names(answers.goals)
    return len(answers.goals) == 1 and not any(name.startswith("_") for name in names)


def _bar(probability: float) -> Table:
    """A bar for the probability, between marks for 0 and 1."""
    scale = Table.grid()
    bar = Bar(1, 0, probability, width=_BAR_WIDTH, color="cyan")
    scale.add_row(Text("▕", "dim"), bar, Text("▏", "dim"))
    return scale


def help_table(sections: dict[str, list[tuple[str, str]]], coloured: bool) -> str:
    table = Table.grid(padding=(0, 2))
    for title, rows in sections.items():
        table.add_row(Text(title, "bold"))
        for example, summary in rows:
            table.add_row(Padding.indent(Text(example, "cyan"), 2), Text(summary))
    return _printed(coloured, table)


def _printed(coloured: bool, *parts: Table | Text) -> str:
    text = io.StringIO()
    console = Console(
        file=text,
        width=shutil.get_terminal_size((100, 24)).columns,
        force_terminal=coloured,
        color_system="standard" if coloured else None,
    )
    for part in parts:
        console.print(part)
    return "".join(line.rstrip() + "\n" for line in text.getvalue().splitlines())
