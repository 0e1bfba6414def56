"""Programs with measured numbers as people write them, and their answers in closed form."""

import math
import pickle
import statistics
from statistics import NormalDist as Normal

import pytest
from pytest import approx
from scipy import stats

import plp

FEVER = """0.1::flu.
temp ~ normal(38.8,0.6) :- flu.
temp ~ normal(36.8,0.4) :- \\+flu.
high :- temp > 37.5.
"""
ILL, WELL = Normal(38.8, 0.6), Normal(36.8, 0.4)
JOINT = 0.1 * ILL.pdf(37.9), 0.9 * WELL.pdf(37.9)
FLU = JOINT[0] / sum(JOINT)
MEAN = "m ~ normal(0,3). x(_) ~ normal(m,1). observation(x(1),2.1). observation(x(2),1.4)."
POSTERIOR = Normal(3.5 / (2 + 1 / 9), (2 + 1 / 9) ** -0.5)


@pytest.mark.parametrize(
    ("more", "given"),
    [
        ("observation(temp, 37.9).", None),
        ("read(37.9). observation(temp, V) :- read(V).", None),
        ("observation(temp, 37.9). observation(temp, 37.9).", "temp = 37.9"),
        ("", "observation(temp, 37 + 0.9)"),
        ("", "temp = 37.9, high"),
        ("", {"temp": 37.9}),
    ],
)
def test_ways_to_state_a_reading(more, given):
    answers = plp.parse(FEVER, more).query("flu", given=given)
    assert (answers["flu"], answers.evidence_probability) == approx((FLU, sum(JOINT)))


def test_readings_from_a_table():
    model = plp.parse(
        "0.1::flu(_). temp(P) ~ normal(38.8,0.6) :- flu(P). temp(_) ~ normal(36.8,0.4).",
        "observation(temp(P), V) :- chart(P, V).",
    ).with_facts("chart", [("ann", 37.9), ("bo", 40)])
    assert [*model.query("flu(ann)", "flu(cy)").values()] == approx([FLU, 0.1])


def test_the_likeliest_world_is_weighed_by_its_density():
    world = plp.parse(FEVER).mpe(given={"temp": 37.9})
    assert (world.choices, world.probability) == ({"flu": True}, approx(max(JOINT)))
    cut = plp.parse(FEVER).mpe("high")
    assert cut.probability == approx(0.1 * (1 - ILL.cdf(37.5)) * WELL.cdf(37.5))


def test_a_circuit_is_reweighted_under_a_reading():
    circuit = plp.parse(FEVER, "query(flu).").compile(given={"temp": 37.9})
    assert [*map(str, circuit.weights)] == ["flu"]
    assert circuit.probability() == approx(sum(JOINT))
    assert circuit.probability({"flu": 0.5}) == approx((ILL.pdf(37.9) + WELL.pdf(37.9)) / 2)


def test_an_explanation_uses_the_reading():
    why = plp.parse(FEVER).explain("high", given={"temp": 37})
    assert why.probability == 0
    assert "temp>37.5" in str(why)


def test_an_outlier_keeps_its_digits_in_every_task():
    model = plp.parse(FEVER, "observation(temp, 70). well :- \\+flu. query(well).")
    logs = [
        math.log(p) + stats.norm.logpdf(70, d.mean, d.stdev) for p, d in [(0.1, ILL), (0.9, WELL)]
    ]
    odds = approx(logs[1] - logs[0], abs=1e-9)
    assert next(model.query(top=1).details()).log_probability == odds
    assert model.explain("well").exact.log() == odds
    assert model.compile("well").log_probability() == odds
    assert model.mpe("well").log_probability == approx(logs[1], abs=1e-9)
    assert model.map(given="well").log_probability == approx(logs[1], abs=1e-9)
    assert model.bounds(given="well")["well"] == (1, 1)
    assert next(model.sample(given="well"))["well"]
    with pytest.raises(plp.ProgramError, match="too small for a listing"):
        model.ground()


def test_samples_of_a_far_tail():
    model = plp.parse("x ~ normal(0,1). evidence(\\+ x < 50).")
    excess = [each["x"] - 50 for each in model.sample("x", count=400, seed=1)]
    assert min(excess) > 0
    assert statistics.fmean(excess) == approx(1 / 50, rel=0.2)


def test_the_density_of_many_readings_may_exceed_a_float():
    model = plp.parse("x(_) ~ normal(0,1.0e-9). observation(x(I), 0) :- between(1,50,I).")
    answers = model.query("true")
    assert answers.evidence_probability == math.inf
    assert answers.evidence_log_probability == approx(50 * math.log(Normal(0, 1e-9).pdf(0)))


def test_a_mass_outweighs_a_density():
    model = plp.parse("0.01::stuck. v ~ fixed(5) :- stuck. v ~ normal(5,0.1). observation(v,5).")
    answers = model.query("stuck", "\\+stuck")
    assert (*answers.values(), answers.evidence_probability) == (1, 0, approx(0.01))
    sound = model.query("true", given="\\+stuck")
    assert sound.evidence_probability == approx(0.99 * Normal(5, 0.1).pdf(5))
    assert model.mpe().probability == approx(0.01)


def test_an_unbound_atom_in_arithmetic_ranges_over_its_instances():
    model = plp.parse("h(P) ~ normal(170,10) :- member(P, [a,b]). tall(P) :- h(P) > 180.")
    assert [*model.query("tall(_)").values()] == approx([Normal().cdf(-1)] * 2)


def test_an_intervention_sets_a_value():
    model = plp.parse(FEVER)
    assert model.query("flu", "high", do={"temp": 40}) == approx({"flu": 0.1, "high": 1})
    assert model.probability("flu", given="high", do="temp = 36") == model.probability(
        "flu", "high"
    )
    with pytest.raises(plp.ProgramError, match="without a value"):
        model.query("high", do="temp")


def test_a_counterfactual_keeps_the_reading():
    model = plp.parse(FEVER, "0.5::pill. better :- high, pill.")
    with pytest.raises(plp.InexactError):
        model.query("better", given={"temp": 37.9}, do="pill")
    found = model.estimate("better", "flu", given={"temp": 37.9}, do="pill", count=500, seed=1)
    assert found["better"].probability == 1
    assert found["flu"].low < FLU < found["flu"].high


def test_values_in_every_output():
    answers = plp.parse(FEVER).query("temp", "flu")
    assert answers.columns()["mean"] == [None, approx(37)]
    assert "mean 37" in answers._repr_html_()
    assert pickle.loads(pickle.dumps(answers)).distributions["temp"].mean == approx(37)


@pytest.mark.parametrize("text", [FEVER, "temp ~ poisson(4).", "temp ~ poisson(10000)."])
def test_a_value_is_drawn(text):
    pytest.importorskip("matplotlib")
    assert "deviation" in plp.parse(text).query("temp").draw().svg()


def test_an_observation_of_no_distribution_is_warned_of():
    notes = []
    watch = plp.Watch()
    watch.on_warning = notes.append
    plp.parse(FEVER, "observation(tmep, 37.9).").query("flu", watch=watch)
    assert [note.hint for note in notes] == ["did you mean temp?"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (MEAN + " q.", "the observed x.1. depends on the hidden m"),
        ("a ~ normal(0,1). b ~ normal(0,1). q :- a > b.", "hidden a and b is not linear"),
        ("a ~ normal(0,1). q :- value(a, X), msort([X, 0], [0|_]).", "other than in arithmetic"),
        ("a ~ beta(1,1). P::q :- value(a, P).", "probability of q depends on the hidden a"),
    ],
)
def test_what_is_not_exact_offers_an_estimate(text, words):
    model = plp.parse(text)
    with pytest.raises(plp.InexactError, match=f"{words}.*--estimate"):
        model.query("q")
    expected = 1 if text.endswith("q.") else 0.5
    assert model.estimate("q", count=1000, seed=1)["q"].probability == approx(expected, abs=0.06)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x ~ normal(0,1). observation(x,1). observation(x,2).", "contradicts"),
        ("x ~ uniform(0,1). observation(x,2).", "holds in no world"),
        ("x ~ normal(0,1). observation(x,_).", "not ground"),
        ("x ~ normal(0,1). 0.5::a. observation(x,1) :- a.", "in some worlds only"),
        ("x ~ normal(0,1). y ~ fixed(2*x). observation(y,1).", "is a function of"),
        ("x(T) ~ normal(x(S),1) :- S is T-1. observation(x(1),0).", "in a circle"),
        ("0.5::a. evidence(a, likelihood(-1,2)).", "from 0 up"),
        ("e ~ normal(0,1).", "meaning in arithmetic"),
    ],
)
def test_a_refusal_names_its_cause(text, words):
    with pytest.raises(plp.PlpError, match=words):
        plp.parse(text).query("true")


def test_weighted_intervals_cover_as_often_as_they_say():
    model, chance = plp.parse(MEAN), 1 - POSTERIOR.cdf(2)
    for count in (40, 1000):
        runs = [model.estimate("m > 2", count=count, seed=s, confidence=0.9) for s in range(200)]
        covered = statistics.fmean(
            low <= chance <= high for it in runs for _, low, high in it.values()
        )
        assert 0.86 < covered < (0.97 if count > 100 else 1.01)


def test_an_estimated_value_and_the_effective_size():
    estimates = plp.parse(MEAN).estimate("m", count=300_000, seed=1)
    found = estimates.distributions["m"]
    expected = POSTERIOR.mean, POSTERIOR.stdev, POSTERIOR.inv_cdf(0.9)
    assert (found.mean, found.deviation, found.quantile(0.9)) == approx(expected, abs=0.01)
    # The integral of the posterior's square over the prior is the count over the effective size.
    places = [at / 100 for at in range(-500, 900)]
    waste = sum(POSTERIOR.pdf(at) ** 2 / Normal(0, 3).pdf(at) for at in places) / 100
    assert estimates.effective_size == approx(300_000 / waste, rel=0.02)


def test_a_parameter_need_be_valid_only_where_it_is_used():
    model = plp.parse("s ~ normal(0,1). x ~ normal(0,s) :- s > 0. q :- x > 0.")
    assert model.estimate("q", count=2000, seed=1)["q"].probability == approx(0.25, abs=0.04)
