"""Every task agrees with numerical integration on random programs with measured numbers."""

import itertools
import os

import numpy as np
import pytest
from pytest import approx

import plp
from plp.tasks.approximate.sampling import task
from tests.measures.oracle import ATOMS, MeasuredProgram, total

SEEDS = range(*map(int, os.environ.get("PLP_SEEDS", "0 40").split()))


def close(value):
    return approx(value, rel=1e-7, abs=1e-11)


def posterior(worlds):
    return {atom: total(worlds, lambda it, atom=atom: it[atom]) / total(worlds) for atom in ATOMS}


def moments(worlds, name):
    mass = total(worlds, lambda state: ~np.isnan(state[name]))
    mean = total(worlds, lambda state: state[name]) / (mass or 1)
    return mass, mean, (total(worlds, lambda state: (state[name] - mean) ** 2) / (mass or 1)) ** 0.5


@pytest.mark.parametrize("seed", SEEDS)
def test_exact_tasks(seed):
    program = MeasuredProgram(seed)
    model, worlds = plp.parse(program.text()), program.worlds()
    if not (evidence := total(worlds)):
        with pytest.raises(plp.EvidenceError):
            model.query(*ATOMS)
        return
    expected, answers = posterior(worlds), model.query(*ATOMS)
    assert answers == {atom: close(chance) for atom, chance in expected.items()}
    assert answers.evidence_probability == close(evidence)

    bare, given = plp.parse(program.rules()), program.given()
    assert bare.probability("r", given=given) == close(expected["r"])
    nested = bare.extend(f"found(P) :- subquery(q, P, [{', '.join(given)}]).")
    assert [it.args[0] for it in nested.query("found(_)")] == [close(expected["q"])]
    assert model.compile("q").probability() == close(expected["q"])
    assert model.explain("r").probability == close(expected["r"])
    assert plp.parse(model.ground("r")).probability("r") == close(expected["r"])
    assert plp.parse(str(model)).probability("r") == close(expected["r"])

    joint = {
        truths: total(worlds, lambda it, want=truths: (it["p"] == want[0]) & (it["q"] == want[1]))
        for truths in itertools.product([True, False], repeat=2)
    }
    state = model.map("p", "q")
    assert state.probability == close(joint[state.atoms["p"], state.atoms["q"]])
    assert state.probability == close(max(joint.values()))

    bet = model.extend("?::bet. wins :- bet, r. utility(wins, 10). utility(bet, -5).")
    assert bet.dt().score == approx(max(0, 10 * expected["r"] - 5), abs=1e-7)

    for name in "xy":
        mass, mean, deviation = moments(worlds, name)
        if mass:
            found = model.distribution(name)
            assert (found.mean, found.deviation) == approx((mean, deviation), rel=1e-6, abs=1e-6)
            below = total(worlds, lambda state, name=name: state[name] <= 1) / mass
            assert found.cdf(1) == close(below)


@pytest.mark.parametrize("way", ["exact", "batched", "forward"])
@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 3])
def test_estimates(monkeypatch, seed, way):
    program = MeasuredProgram(seed, is_exact=way == "exact")
    worlds, count = program.worlds(), 600 if way == "forward" else 20_000
    if total(worlds) < 1e-3:
        return
    if way == "forward":
        monkeypatch.setattr(task, "_from_grounding", lambda *_: None)
    estimates = plp.parse(program.text()).estimate(
        *ATOMS, "y", count=count, seed=seed, confidence=0.9999
    )
    for atom, chance in posterior(worlds).items():
        assert estimates[atom].low - 0.003 <= chance <= estimates[atom].high + 0.003
    mass, mean, deviation = moments(worlds, "y")
    if (size := estimates.effective_size * mass / total(worlds)) > 30:
        assert estimates.distributions["y"].mean == approx(
            mean, abs=6 * deviation / size**0.5 + 0.01
        )


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 3])
def test_samples(seed):
    program = MeasuredProgram(seed)
    worlds = program.worlds()
    if not total(worlds):
        return
    model = plp.parse(program.text(), "high :- y > 1.")
    drawn = list(model.sample("y", "high", count=500, seed=seed))
    assert all(each["high"] == (each["y"] > 1) for each in drawn)
    chance = total(worlds, lambda state: state["y"] > 0.5) / total(worlds)
    assert np.mean([each["y"] > 0.5 for each in drawn]) == approx(chance, abs=0.1)
