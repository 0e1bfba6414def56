"""The examples learn what they say, in fewer steps than they take by default."""

import runpy

import pytest

from tests.processes import ROOT

pytest.importorskip("matplotlib")


def run(name, folder, *arguments):
    main = runpy.run_path(str(ROOT / f"programs/neural/{name}.py"))["main"]
    result = main([*arguments, "--plot", str(folder / "curves.svg")])
    assert "<svg" in (folder / "curves.svg").read_text("utf-8")
    return result


@pytest.mark.parametrize("places", ["1", "15"])
def test_digits_are_learned_from_sums(places, tmp_path):
    pytest.importorskip("sklearn")
    assert run("addition", tmp_path, "--places", places, "--steps", "300") >= 0.95


def test_semantic_loss_makes_more_predictions_valid(tmp_path):
    without, with_it = run("ranking", tmp_path, "--steps", "300")
    assert with_it > 1.3 * without
