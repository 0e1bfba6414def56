"""The jobs of the manual's guides, on generated data of any size.

Each module has `write(folder, scale)`, which writes the tables; `GUIDE_SCALE`, the scale of the
guide's examples; and `STEPS`, the arguments of each command of the job. The programs are those that
the guide shows.
"""

import csv
import re

from tests.processes import ROOT


def write_table(path, columns, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        delimiter = "\t" if path.suffix == ".tsv" else ","
        csv.writer(file, delimiter=delimiter).writerows([columns, *rows])


def write_programs(job, folder):
    """Write each program that the job's guide shows under a file's name."""
    guide = (ROOT / "docs" / "guides" / f"{job}.md").read_text("utf-8")
    for program, name in re.findall(r"^```prolog\n(% (\S+\.pl)\n.*?)^```", guide, re.S | re.M):
        (folder / name).write_text(program, "utf-8")
