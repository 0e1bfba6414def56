"""The examples learn what they say, at smaller sizes than their defaults."""

import runpy

import pytest

from tests.processes import ROOT

pytest.importorskip("matplotlib")
pytest.importorskip("sklearn")


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "programs/neural")

    def accuracies(name, arguments):
        main = runpy.run_path(str(ROOT / f"programs/neural/{name}.py"))["main"]
        result = main([*arguments.split(), "--plot", str(tmp_path / "curves.svg")])
        assert "<svg" in (tmp_path / "curves.svg").read_text("utf-8")
        return list(result.values())

    return accuracies


@pytest.mark.parametrize(
    ("name", "arguments", "least"),
    [
        ("addition", "--places 15 --steps 300", 0.94),
        ("formulas", "--symbols 3 --steps 150", 0.8),
        ("pathfinder", "--side 4 --steps 200", 0.85),
        ("kinship", "--stories 200 --steps 20", 0.3),
    ],
)
def test_an_example_learns(run, name, arguments, least):
    assert run(name, arguments)[0] >= least


@pytest.mark.parametrize(("name", "steps"), [("ranking", 300), ("sudoku", 150)])
def test_a_constraint_helps(run, name, steps):
    with_it, without = run(name, f"--steps {steps}")
    assert with_it > without
