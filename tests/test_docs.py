"""The examples in the manual run, and give what it says."""

import doctest
import re
import shlex
import subprocess
from importlib import import_module

import pytest

import plp
from tests.benchmarks.jobs import write_programs
from tests.processes import COMMAND, ENVIRONMENT, ROOT
from tests.stated import check_statements

TUTORIAL = ROOT / "docs" / "tutorial.md"
TOWN = ROOT / "programs" / "water"  # The tutorial runs in this folder.
# A guide that has a job of its name runs on that job's data. Other pages run in the checkout.
JOBS = [path.stem for path in ROOT.glob("tests/benchmarks/jobs/*.py")]
GUIDES = [page for page in sorted(ROOT.glob("docs/guides/*.md")) if page.stem in JOBS]
PAGES = [ROOT / "README.md", *sorted({*ROOT.glob("docs/**/*.md")} - {TUTORIAL, *GUIDES})]
OPTIONAL = [("import torch", "torch"), ("obdd(", "oxidd"), ("import pandas", "pandas")]


def blocks_of(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


def blocks(language, marker):
    return [
        pytest.param(block, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, block in enumerate(blocks_of(page, language), 1)
        if marker in block
    ]


@pytest.mark.parametrize("program", blocks("prolog", "%? "))
def test_a_program(program):
    check_statements(program, lambda: plp.parse(program))


def check_transcript(transcript, folder):
    """A tab shows as spaces on the page, and `...` stands for any text."""
    for line, shown in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", transcript, re.M):
        script = f'plp() {{ {shlex.join(COMMAND)} "$@"; }}; {line} 2>&1'
        printed = subprocess.run(
            ["bash", "-c", script], cwd=folder, env=ENVIRONMENT, capture_output=True, text=True
        ).stdout
        flags = doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS
        assert doctest.OutputChecker().check_output(shown, printed, flags), printed


def check_python_session(page):
    text = page.read_text("utf-8").replace("```", "")
    for use, package in OPTIONAL:
        if use in text:
            pytest.importorskip(package)
    examples = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples).failed == 0


@pytest.mark.parametrize("transcript", blocks("console", "plp"))
def test_a_transcript(transcript):
    check_transcript(transcript, ROOT)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if ">>> " in p.read_text("utf-8")], ids=lambda page: page.stem
)
def test_a_python_session(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    check_python_session(page)


@pytest.mark.parametrize("guide", GUIDES, ids=lambda page: page.stem)
def test_a_guide(guide, tmp_path, monkeypatch):
    """It runs beside its job's data, and the programs that it shows under a file's name."""
    job = import_module(f"tests.benchmarks.jobs.{guide.stem}")
    job.write(tmp_path, job.GUIDE_SCALE)
    write_programs(guide.stem, tmp_path)
    for transcript in blocks_of(guide, "console"):
        check_transcript(transcript, tmp_path)
    monkeypatch.chdir(tmp_path)
    check_python_session(guide)


def test_the_tutorial_shows_its_programs_as_they_are():
    programs = [path.read_text("utf-8") for path in TOWN.glob("*.pl")]
    assert sorted(blocks_of(TUTORIAL, "prolog")) == sorted(programs)


@pytest.mark.parametrize("step", range(len(blocks_of(TUTORIAL, "console"))))
def test_a_transcript_of_the_tutorial(step):
    check_transcript(blocks_of(TUTORIAL, "console")[step], TOWN)


def test_the_session_of_the_tutorial(monkeypatch):
    monkeypatch.chdir(TOWN)
    check_python_session(TUTORIAL)


def test_the_readme_links_to_files_that_exist():
    """Building the site checks the links of the other pages."""
    targets = re.findall(r"\]\(([^)#:]+)[)#]", (ROOT / "README.md").read_text("utf-8"))
    assert "docs/changelog.md" in targets
    assert [target for target in targets if not (ROOT / target).exists()] == []
