"""The distribution functions and the summaries of values, beside SciPy's."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import plp
from plp.measures.families import FAMILIES
from tests.measures.oracle import LABELS, LAWS, WHOLE

SPREAD = [label for label in LABELS if label[0] != "fixed"]


@pytest.mark.parametrize("label", SPREAD, ids=str)
def test_a_distribution_cut_at_one_end(label):
    name, *parameters = label
    law, cut = LAWS[name](*parameters), 0.4
    model = plp.parse(f"x ~ {name}({', '.join(map(str, parameters))}). y ~ fixed(3 - 2*x).")
    whole, upper = model.distribution("x"), model.distribution("y", given=f"x > {cut}")
    assert (whole.mean, whole.deviation) == approx((law.mean(), law.std()), abs=1e-12)
    shares = [0.001, 0.3, 0.6, 0.999]
    assert [*map(whole.quantile, shares)] == approx(law.ppf(shares), rel=1e-9)
    mean = law.expect(lb=1 if name in WHOLE else cut, conditional=True)
    assert upper.mean == approx(3 - 2 * mean, rel=1e-7)
    assert upper.cdf(0) == approx(law.sf(1.5) / law.sf(cut), rel=1e-9)


def test_an_angle():
    model, law = plp.parse("x ~ vonmises(1, 2)."), stats.vonmises(2, 1)
    assert model.probability("x < 2") == approx(law.cdf(2) - law.cdf(0), rel=1e-9)


@pytest.mark.parametrize(
    ("name", "parameters", "low", "high", "expected"),
    [
        ("normal", [0, 1], 100, math.inf, stats.norm.logsf(100)),
        ("normal", [0, 1], -math.inf, -1e4, stats.norm.logcdf(-1e4)),
        ("normal", [0, 1], 1, 1 + 2**-40, stats.norm.logpdf(1) - 40 * math.log(2)),
        ("exponential", [2], 5000, math.inf, -10_000),
        ("gamma", [2, 1], 2000, math.inf, math.log(2001) - 2000),
        ("beta", [400, 1], 0, 0.01, 400 * math.log(0.01)),
        ("poisson", [2], 999, 1000, stats.poisson.logpmf(1000, 2)),
        ("poisson", [2000], -1, 0, -2000),
    ],
)
def test_far_tails_keep_their_digits(name, parameters, low, high, expected):
    with np.errstate(all="ignore"):
        [found] = FAMILIES[name].log_mass(*np.array([low, high, *parameters], float))
    assert found == approx(expected, abs=1e-9, rel=1e-13)


def test_a_value_far_out_in_its_tail():
    found, law = plp.parse("x ~ normal(0,1).").distribution("x", "x > 60"), stats.truncnorm(60, 99)
    assert (found.mean, found.quantile(0.9)) == approx((law.mean(), law.ppf(0.9)), rel=1e-10)
    assert found.deviation == approx(1 / 60, rel=2e-3)
