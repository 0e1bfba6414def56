"""The examples in the manual run, and give what it says."""

import doctest
import re
import shlex
import subprocess

import pytest

import plp
from tests.processes import COMMAND, ENVIRONMENT, ROOT
from tests.stated import check_statements

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(language, marker):
    return [
        pytest.param(block, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, block in enumerate(
            re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M), 1
        )
        if marker in block
    ]


@pytest.mark.parametrize("program", blocks("prolog", "%? "))
def test_a_program(program):
    check_statements(program, lambda: plp.parse(program))


@pytest.mark.parametrize("transcript", blocks("console", "plp"))
def test_a_transcript(transcript):
    """A tab shows as spaces on the page, and `...` stands for any text."""
    for line, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", transcript, re.M):
        script = f'plp() {{ {shlex.join(COMMAND)} "$@"; }}; {line} 2>&1'
        printed = subprocess.run(
            ["bash", "-c", script], cwd=ROOT, env=ENVIRONMENT, capture_output=True, text=True
        ).stdout
        flags = doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS
        assert doctest.OutputChecker().check_output(shown, printed, flags), printed


@pytest.mark.parametrize(
    "page", [p for p in PAGES if ">>> " in p.read_text("utf-8")], ids=lambda page: page.stem
)
def test_a_python_session(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    text = page.read_text("utf-8").replace("```", "")
    for use, package in [("import torch", "torch"), ("obdd(", "oxidd")]:
        if use in text:
            pytest.importorskip(package)
    examples = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples).failed == 0
