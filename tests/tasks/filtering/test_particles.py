"""Hidden numbers, against the Kalman filter."""

import itertools
import math
import random

import numpy as np
import pytest

import plp

WALK = """level(0) ~ normal(0,1).
level(T) ~ normal(0.9*level(S), 0.3) :- T > 0, S is T-1.
gauge(T) ~ normal(level(T), 0.5).
"""


def kalman(mean, variance, reading, factor=0.9, shift=0.0):
    """The next mean and variance, and the reading's density."""
    mean, variance = factor * mean + shift, factor**2 * variance + 0.09
    if reading is None:
        return mean, variance, 1.0
    spread, gap = variance + 0.25, reading - mean
    density = math.exp(-0.5 * gap**2 / spread) / math.sqrt(math.tau * spread)
    return mean + variance / spread * gap, variance * 0.25 / spread, density


@pytest.mark.parametrize("seed", range(3))
def test_particles_agree_with_a_kalman_filter(seed):
    rng, mean, variance, total, level = random.Random(seed), 0.0, 1.0, 0.0, 0.0
    stream = plp.parse(WALK).filter("level(T)", "level(T) > 0.5", particles=20_000, seed=seed)
    for _ in range(40):
        level = rng.gauss(0.9 * level, 0.3)
        reading = rng.gauss(level, 0.5) if rng.random() < 0.8 else None
        belief = stream.step({"gauge": reading})
        mean, variance, density = kalman(mean, variance, reading)
        total += math.log(density)
        found, error = belief.distribution("level"), 6 / math.sqrt(belief.effective_size)
        assert belief.is_estimate and found.is_estimate and belief.effective_size < 20_001
        assert (found.mean, found.deviation) == pytest.approx((mean, variance**0.5), abs=error / 2)
        above = math.erfc((0.5 - mean) / math.sqrt(2 * variance)) / 2
        assert belief["level(T) > 0.5"] == pytest.approx(above, abs=error / 2)
    assert stream.log_likelihood == pytest.approx(total, abs=0.2)
    later = stream.forecast(2)[1].distribution("level")
    mean, variance, _ = kalman(*kalman(mean, variance, None)[:2], None)
    assert (later.mean, later.deviation) == pytest.approx((mean, variance**0.5), abs=0.03)


def test_a_switching_system_agrees_with_a_kalman_filter_for_each_path():
    text = """level(0) ~ normal(0,1). gauge(T) ~ normal(level(T), 0.5).
        0.2::leak(T) :- T > 0. 0.5::leak(T) :- T > 1, S is T-1, leak(S).
        level(T) ~ normal(level(S) - 1, 0.3) :- T > 0, S is T-1, leak(T).
        level(T) ~ normal(level(S), 0.3) :- T > 0, S is T-1, \\+leak(T)."""
    readings = [0.2, -0.6, -1.9, -2.0, -2.2, -3.0]
    stream = plp.parse(text).filter("leak(T)", "level(T)", particles=50_000, seed=1)
    belief, paths = [stream.step({"gauge": each}) for each in readings][-1], []
    for leaks in itertools.product([0, 1], repeat=len(readings)):
        mean, variance, weight = 0.0, 1.0, 1.0
        for before, leak, reading in zip((0, *leaks), leaks, readings, strict=False):
            chance = 0.6 if before else 0.2
            mean, variance, density = kalman(mean, variance, reading, 1.0, -leak)
            weight *= density * (chance if leak else 1 - chance)
        paths.append((weight, leaks[-1], mean))
    weights, leaks, means = np.array(paths).T
    assert belief["leak"] == pytest.approx(np.average(leaks, weights=weights), abs=0.015)
    assert belief.distribution("level").mean == pytest.approx(
        np.average(means, weights=weights), abs=0.015
    )
    assert stream.log_likelihood == pytest.approx(math.log(weights.sum()), abs=0.05)


def test_a_number_that_all_steps_share():
    model = plp.parse("bias ~ beta(1,1). bias::heads(T).")
    stream = model.filter("bias", "heads(T)", particles=20_000, seed=1)
    belief = [stream.step({"heads": at % 4 > 0}) for at in range(20)][-1]
    assert belief.distribution("bias").mean == pytest.approx(16 / 22, abs=0.01)


def test_a_seed_repeats_whatever_is_forecast():
    one, two = (plp.parse(WALK).filter("level(T) > 0", particles=100, seed=4) for _ in range(2))
    for reading in 0.3, 1.0, -2.0:
        one.forecast(2)
        assert one.step({"gauge": reading}) == two.step({"gauge": reading})


def test_an_estimate_must_be_asked_for():
    with pytest.raises(plp.InexactError, match=r"level\(0\) is a hidden number.*particles"):
        plp.parse(WALK).filter("level(T)").step({"gauge": 1.0})


def test_a_discrete_state_stays_exact_when_particles_are_allowed():
    belief = plp.parse("0.3::on(T).").filter("on(T)", particles=10).step()
    assert (belief.is_estimate, belief.effective_size) == (False, None)


def test_a_reading_that_no_particle_allows_loses_nothing():
    model = plp.parse(WALK + "band(T) ~ uniform(level(T) - 1, level(T) + 1).")
    one, two = (model.filter("level(T) > 0", particles=500, seed=1) for _ in range(2))
    with pytest.raises(plp.EvidenceError, match=r"band\(T\) = 40.0 is impossible in any particle"):
        one.step({"gauge": 0.1, "band": 40.0})
    for reading in 0.5, 1.5, 0.9:
        assert one.step({"band": reading}) == two.step({"band": reading})


def test_a_number_out_of_range():
    stream = plp.parse(WALK + "level(T)::high(T).").filter("high(T)", particles=100)
    with pytest.raises(plp.ProgramError, match="at time 1, a probability"):
        stream.step()
