"""Tables for a terminal, laid out by rich. Every cell is `Text`, which is never read as markup."""

import heapq
import io
import shutil
from typing import Any

from rich.bar import Bar
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from plp.cli.render import visible
from plp.inference.brackets import rank_of
from plp.results.answers import AnswerTable
from plp.tasks.query.result import Answers

_MOST_ROWS = 30
_BAR_WIDTH = 20


def answer_table(answers: AnswerTable[Any], coloured: bool, most: int | None = None) -> str:
    """A row for each answer, the likeliest first; or for the first few, unless `most` says more."""
    rows = list(answers.rows())
    if not rows:
        return ""
    shown = heapq.nlargest(
        most or _MOST_ROWS, rows, key=lambda row: rank_of(row[0].figure_at(row[1]).least)
    )
    variables = answers.telling_variables()
    table = Table(box=None, pad_edge=False, show_header=bool(variables), header_style="bold")
    for name in variables or [""]:
        table.add_column(Text(name), overflow="fold")
    table.add_column("probability" if variables else "", no_wrap=True)
    table.add_column(no_wrap=not answers.distributions)
    for part, at in shown:
        cells = part.plain_bindings_at(at).values() if variables else [part.text_at(at)]
        texts, figure = [Text(visible(str(cell))) for cell in cells], part.figure_at(at)
        value = part.distribution_at(at)
        last = Text(value.text()) if value else _bar(float(figure.least))
        table.add_row(*texts, Text(visible(figure.text())), last)
    remarks = []
    if len(shown) < len(rows):
        hint = "`:query GOAL --format text` prints all"
        remarks.append(f"the {len(shown)} likeliest of {len(rows):,} answers; {hint}")
    # A Markov network shows its partition function instead, which needs no second contraction.
    if isinstance(answers, Answers) and answers.exact_partition_function is None:
        if (evidence := answers.exact_evidence) is not None and float(evidence) != 1:
            remarks.append(f"given evidence of {answers.evidence_measure} {evidence.text()}")
    return _printed(coloured, table, *(Text(f"% {remark}", "dim") for remark in remarks))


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
