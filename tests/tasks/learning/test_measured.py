"""Learning from numbers, held to brute force, to closed forms and to SciPy's own fits."""

import json
import math
from itertools import pairwise
from random import Random

import numpy as np
import pytest
from scipy import optimize, stats

import plp
from tests.processes import output, run
from tests.tasks.learning.chains import Chain, example_file

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

MIXTURE = "t(_)::c(1); t(_)::c(2). x ~ normal(t(_,K), t(_,K)) :- c(K). "
CHAIN = """t(_)::s(0,a); t(_)::s(0,b).
t(_,K)::s(T,a); t(_,K)::s(T,b) :- T > 0, S is T-1, s(S,K).
x(T) ~ normal(t(_,K), t(_,K)) :- s(T,K).
"""


def fit(source, examples=None, **keywords):
    found = plp.parse(source).fit(examples, **keywords)
    assert all(later >= earlier for earlier, later in pairwise(found.history))
    return found


def numbers(found):
    return list(found.weights.values())


def close(expected, within=1e-9):
    return pytest.approx(expected, rel=within, abs=within)


def by_queries(model, examples):
    """The log-likelihood that plain inference gives to the source of a model."""
    model = plp.parse(str(model))
    return sum(model.query("true", given=each).evidence_log_probability for each in examples)


def two_humps(count, seed=0):
    random = np.random.default_rng(seed)
    return random.normal(size=count) + 5 * (random.random(count) < 0.3)


@pytest.mark.parametrize("seed", range(40))
def test_a_step_is_that_of_brute_force(seed, tmp_path):
    random = Random(seed)
    states, is_ragged = random.choice([2, 3]), seed % 2
    truth, start = Chain.at_random(random, states), Chain.at_random(random, states)
    length, count = random.choice([(4, 1), (4, 3), (1, 30), (2, 30), (3, 20)])
    seen, labelled = (0.6, 0.2) if is_ragged else (1.0, random.choice([0, 0.2]))
    lengths = [random.randint(1, length) if is_ragged and at else length for at in range(count)]
    examples = [truth.example(random, each, seen, labelled) for each in lengths]
    examples[0] |= truth.example(random, length)
    copies = [random.choice([1, 2, 0.5]) for _ in examples]
    (tmp_path / "e.ev").write_text(example_file(examples))
    found = fit(start.source(), tmp_path / "e.ev", weight=copies, max_iterations=1)
    learned, expected = start.with_numbers(numbers(found)), start.step(examples, copies)
    assert found.history == close([it.log_likelihood(examples, copies) for it in (start, learned)])
    tail = slice(-4 * states, None)  # A circuit may count the steps that nothing observes.
    assert learned.numbers()[tail] == close(expected.numbers()[tail])
    if not is_ragged and length > 1:
        assert learned.numbers() == close(expected.numbers())


@pytest.mark.parametrize("seed", range(4))
def test_a_run_ends_at_a_fixed_point_of_brute_force(seed, tmp_path):
    random = Random(seed)
    truth = Chain.at_random(random, 2)
    examples = [truth.example(random, random.randint(1, 4), 0.8, 0.2) for _ in range(60)]
    (tmp_path / "e.ev").write_text(example_file(examples))
    found = fit(truth.source(), tmp_path / "e.ev")
    learned = truth.with_numbers(numbers(found))
    assert found.converged
    assert found.log_likelihood == close(learned.log_likelihood(examples, [1] * 60))
    assert learned.step(examples, [1] * 60).numbers() == close(learned.numbers(), 1e-4)


@pytest.mark.parametrize(
    ("label", "frozen", "fixed", "arrange"),
    [
        ("normal(t(_),t(_))", stats.norm(1e9, 1e-2), {}, lambda *it: it),
        ("gaussian(t(_),t(5))", stats.norm(-3e-9, 1e-9), {}, lambda *it: it),
        ("exponential(t(_))", stats.expon(0, 3), {"floc": 0}, lambda _, scale: [1 / scale]),
        ("gamma(t(_),t(_))", stats.gamma(2, 0, 300), {"floc": 0}, lambda a, _, b: [a, b]),
        ("weibull(t(_),t(_))", stats.weibull_min(3, 0, 2), {"floc": 0}, lambda a, _, b: [b, a]),
        ("beta(t(_),t(_))", stats.beta(0.7, 3), {"floc": 0, "fscale": 1}, lambda *it: it[:2]),
        ("vonmises(t(_),t(_))", stats.vonmises(20, 3), {"fscale": 1}, lambda k, m, _: [m, k]),
        ("uniform(t(_),t(_))", stats.uniform(2, 3), {}, lambda low, width: [low, low + width]),
    ],
)
def test_each_family_is_fitted_as_by_scipy(label, frozen, fixed, arrange):
    values = frozen.rvs(200, random_state=1)
    values = values % math.tau if "vonmises" in label else values
    found = fit(f"x ~ {label}.", {"x": values})
    assert numbers(found) == pytest.approx(arrange(*frozen.dist.fit(values, **fixed)), rel=1e-4)
    assert by_queries(found.model, [{"x": it} for it in values]) == close(found.history[-1], 1e-6)


def test_whole_numbers_and_ends():
    counts = {"n": [3, 0, 7, 2]}
    assert numbers(fit("n ~ poisson(t(_)).", counts, weight=[1, 1, 1, 2])) == close([2.8])
    assert fit("n ~ in_range(t(_),t(_)).", counts).rules == "in_range(0,7)::n.\n"
    assert numbers(fit("n ~ uniform(-1,t(_)).", counts)) == [7]
    values = stats.triang(0.3, 1, 4).rvs(200, random_state=1)
    best = stats.triang.logpdf(values, *stats.triang.fit(values, 0.3, loc=0.9, scale=4.2)).sum()
    assert fit("x ~ triangular(t(_),t(_),t(_)).", {"x": values}).log_likelihood > best - 0.1


@pytest.mark.parametrize(
    ("label", "frozen", "starts"),
    [
        ("poisson(t(_,K))", stats.poisson, [[2], [12]]),
        ("exponential(t(_,K))", lambda rate: stats.expon(0, 1 / rate), [[5], [0.1]]),
        ("gamma(t(_,K),t(_,K))", lambda a, b: stats.gamma(a, 0, b), [[3, 1], [40, 0.5]]),
        ("normal(0,t(_,K))", lambda scale: stats.norm(0, scale), [[0.5], [6]]),
    ],
)
def test_mixtures_reach_the_maximum_near_the_truth(label, frozen, starts):
    values = np.concatenate([frozen(*each).rvs(100, random_state=2) for each in starts])

    def loss(point):
        parts = [frozen(*np.exp(each)) for each in point[1:].reshape(2, -1)]
        first, second = (
            getattr(it, "pmf" if "poisson" in label else "pdf")(values) for it in parts
        )
        return -np.log((first + np.exp(point[0]) * second) / (1 + np.exp(point[0]))).sum()

    best = optimize.minimize(loss, np.append(0, np.log(starts)), tol=1e-4)
    found = fit(f"t(_)::c(1); t(_)::c(2). x ~ {label} :- c(K).", {"x": values})
    assert found.log_likelihood == close(-best.fun, 1e-7)


@pytest.mark.parametrize("seed", range(5))
def test_the_start_finds_clusters_in_several_columns(seed):
    random, centres = np.random.default_rng(seed), np.array([[0, 9], [0, 0], [7, 0], [7, 9]])
    table = (random.normal(size=(400, 2)) + centres[np.arange(400) % 4]) * [1e-6, 1e6]
    table[::7, 0] = np.nan
    heads = "; ".join(f"t(_)::c({each})" for each in range(4))
    rules = [f"{name} ~ normal(t(_,K), t(_)) :- c(K)." for name in "xy"]
    found = fit(f"{heads}. {' '.join(rules)}", table, columns=["x", "y"], seed=seed)
    assert found.weights["deviation(x)"] == pytest.approx(1e-6, rel=0.15)
    assert found.weights["deviation(y)"] == pytest.approx(1e6, rel=0.15)


@pytest.mark.parametrize(("rows", "gaps"), [(2, 0), (300, 0), (300, 0.3)])
def test_columns_with_the_same_cases_are_weighed_together(rows, gaps):
    source = """t(0.4)::c(1); t(0.6)::c(2). t(0.5)::d. w ~ normal(t(1),2) :- d. w ~ normal(0,1).
        x ~ normal(t(K,K),1) :- c(K). y ~ normal(2*K,t(1,K)) :- c(K).
        z ~ normal(t(0,K),K) :- c(K)."""
    random = np.random.default_rng(rows)
    table = random.normal(size=(rows, 4)) + random.integers(1, 3, (rows, 1))
    table[:, ::3][random.random((rows, 2)) < gaps] = np.nan
    found = fit(source, table, columns=[*"xwyz"], max_iterations=5)
    examples = [
        {k: v for k, v in zip("xwyz", row, strict=True) if v == v} for row in table.tolist()
    ]
    assert found.log_likelihood > found.history[0]
    assert by_queries(found.model, examples) == close(found.log_likelihood, 1e-8)


def test_regression_is_least_squares():
    random = np.random.default_rng(0)
    x, z = 1e6 + random.normal(size=50), random.normal(size=50)
    y = 2 * x - z + random.normal(size=50)
    source = "x ~ normal(1e6,1). z ~ normal(0,1). y ~ normal(t(_)*x - z*t(_)/2 + t(_), t(_))."
    table = np.stack([x - 1e6, -z / 2, np.ones(50)], axis=1)
    (a, b, c), (squares,), *_ = np.linalg.lstsq(table, y)
    found = fit(source, {"x": x, "y": y, "z": z})
    assert numbers(found) == close([a, b, c - 1e6 * a, math.sqrt(squares / 50)], 1e-4)
    assert [*map(str, found.weights)] == ["mean(y,1)", "mean(y,2)", "mean(y,3)", "deviation(y)"]


@pytest.mark.parametrize(("offset", "unit"), [(0, 1), (1013, 8), (5e4, 1.5e4), (1e7, 1), (0, 1e-6)])
@pytest.mark.parametrize(
    "source",
    [
        "w ~ fixed(t(_)). b ~ fixed(t(_)). 1/(1+exp(-w*x-b))::y.",
        "y ~ poisson(exp(t(_)*x+t(_))).",
        "y ~ normal(t(_)*x+t(_), t(_)).",
    ],
)
def test_a_regression_does_not_depend_on_the_units(source, offset, unit):
    random = np.random.default_rng(3)
    x = random.normal(size=200)
    y = (random.random(200) < 1 / (1 + np.exp(-2 * x))) * 1
    plain, moved = (
        fit(f"x ~ uniform(-1e10, 1e10). {source}", {"x": it, "y": y})
        for it in (x, offset + unit * x)
    )
    assert moved.log_likelihood == close(plain.log_likelihood, 1e-8)
    assert numbers(moved)[0] * unit == close(numbers(plain)[0], 1e-3)


def test_a_slope_in_time_may_be_shared_by_groups():
    source = """0.5::g(1); 0.5::g(2). x ~ uniform(0,2e9). w ~ fixed(t(_)).
        y ~ normal(w*x+t(_,K),1) :- g(K)."""
    columns = {"x": 1.7e9 + np.arange(4), "g(_)": [1, 1, 2, 2], "y": [1, 3, 10, 12]}
    assert numbers(fit(source, columns))[0] == close(2, 1e-6)


def test_far_readings_are_weighed_or_refused():
    source = "t(_)::a. x ~ normal(0,1) :- a. x ~ normal(10,1) :- \\+a."
    found = fit(source, {"x": [0, 1e5, 1e5, 1e5]})
    assert numbers(found) == close([0.25], 1e-6)
    assert found.log_likelihood == close(-1.5 * 99990**2, 1e-8)
    with pytest.raises(plp.PlpError, match="example 2, a reading is too far"):
        fit(source, {"x": [0, 1e12]})


def test_arithmetic_that_is_not_linear():
    random = np.random.default_rng(0)
    x = random.random(80)
    y = 3 * np.exp(-2 * x) + random.normal(0, 0.1, 80)
    found = fit("x ~ uniform(0,1). y ~ normal(t(_)*exp(t(_)*x), 0.1).", {"x": x, "y": y})
    expected = optimize.curve_fit(lambda x, a, b: a * np.exp(b * x), x, y)[0]
    assert numbers(found) == close(expected, 1e-5)


def test_a_named_coefficient_may_be_in_a_probability():
    random = np.random.default_rng(0)
    x = random.normal(size=200)
    y = random.random(200) < 1 / (1 + np.exp(1 - 2 * x))
    source = "w ~ fixed(t(_)). b ~ fixed(t(_)). x ~ normal(0,1). 1/(1+exp(-w*x-b))::y."
    best = optimize.minimize(
        lambda p: np.logaddexp(0, (1 - 2 * y) * (p[0] * x + p[1])).sum(), [0, 0]
    )
    assert numbers(fit(source, {"x": x, "y": y})) == close(best.x, 1e-4)


def test_a_value_that_is_only_compared_is_censored():
    source = "life ~ exponential(t(_)). survived :- life > 10."
    found = fit(source, [{"life": 2}, {"life": 7.5}, {"survived": True}, {"survived": True}])
    assert numbers(found) == close([2 / 29.5], 1e-6)


def test_a_point_mass_outweighs_a_density():
    source = "t(_)::off. x ~ fixed(0) :- off. x ~ normal(t(_),t(_))."
    found = fit(source, {"x": [0, 0, -1, 0.5, 2]})
    assert numbers(found) == close([0.4, 0.5, math.sqrt(1.5)])
    assert found.log_likelihood == close(
        by_queries(found.model, [{"x": x} for x in [0, 0, -1, 0.5, 2]])
    )


def test_sequences_whose_readings_depend_on_those_before():
    random = Random(0)
    source = """t(_)::calm(T). x(0) ~ normal(0,1).
    x(T) ~ normal(t(_)*x(S), t(0.2)) :- T > 0, S is T-1, calm(T).
    x(T) ~ normal(0, t(2)) :- T > 0."""
    examples = [
        {f"x({t})": random.gauss(0, 1) for t in range(random.randint(1, 6))} for _ in range(30)
    ]
    found = fit(source, examples, max_iterations=20)
    assert found.log_likelihood == close(by_queries(found.model, examples))
    with pytest.raises(plp.PlpError, match=r"x\(1\) is hidden in example 31"):
        fit(source, [*examples, {"x(0)": 1.0, "x(2)": 1.0}])


@pytest.mark.parametrize(
    ("source", "examples"),
    [
        (  # No clause gives x a value where `on` is false.
            "t(_)::on. x ~ normal(t(_),1) :- on. y ~ normal(t(_),1).",
            [{"x": 1, "y": 2}, {"y": 1}, {"y": 0, "x": False}, {"x": 3}, {"x": True}] * 3,
        ),
        (
            "x ~ normal(t(_),t(_)). t(_)::alarm :- x > 1. t(_)::alarm.",
            [{"x": 2, "alarm": True}, {"x": 0, "alarm": False}, {"alarm": True}, {"x": 1.5}] * 3,
        ),
        (  # It needs the number itself.
            "n ~ poisson(t(_)). t(_,N)::a :- value(n,N), member(N,[1,2]).",
            [{"n": 1, "a": True}, {"n": 2, "a": False}, {"n": 3}, {"n": 1, "a": False}],
        ),
        (
            "t(_)::a. x ~ fixed(sun) :- a. x ~ fixed(rain).",
            [{"x": "sun"}, {"x": "rain"}, {"a": True}],
        ),
        (
            "t(_)::a. x ~ normal(0,1) :- a. x ~ normal(3,2). y ~ normal(x,1). observation(y,1).",
            [{"x": 0.5}, {"x": 4}, {"x": -1}, {"x": 2, "a": True}],
        ),
        ("t(_)::a. t(_)::b :- a. evidence(a, likelihood(3,0.5)).", [{"b": True}, {"b": False}]),
        (
            "t(_)::a. t(_)::b. x ~ normal(0,1) :- a. x ~ normal(3,2). observation(x,1).",
            [{"b": True}],
        ),
        (
            "g(a,-1). g(b,4). t(_)::c(a); t(_)::c(b). x ~ normal(t(M,K),1) :- c(K), g(K,M).",
            [{"x": each} for each in two_humps(20)],
        ),
    ],
)
def test_the_likelihood_is_that_of_the_learned_source(source, examples):
    found = fit(source, examples, max_iterations=30)
    assert not found.impossible
    assert found.log_likelihood == close(by_queries(found.model, examples), 1e-7)


def test_all_forms_of_examples_agree(tmp_path):
    values = two_humps(40).tolist()
    expected = close(fit(MIXTURE, {"x": values}).log_likelihood)
    (tmp_path / "x.csv").write_text("x,n\n?,1\n,1\n" + "".join(f"{it},1\n" for it in values))
    (tmp_path / "x.ev").write_text("\n---\n".join(f"observation(x, {it})." for it in values))
    assert fit(MIXTURE, tmp_path / "x.csv", weight="n").log_likelihood == expected
    assert fit(MIXTURE, tmp_path / "x.ev").log_likelihood == expected
    assert fit(MIXTURE, np.array([*values, np.nan]), columns=["x"]).log_likelihood == expected
    assert fit(MIXTURE, [{"x": it} for it in [None, *values]]).log_likelihood == expected
    people = "t(_)::c(P,1); t(_)::c(P,2). x(P) ~ normal(t(_,K), t(_,K)) :- c(P,K). "
    assert fit(people, [*enumerate(values)], atom="x").log_likelihood == expected
    rows = [(at % 3, it) for at, it in enumerate(values)]
    assert fit(people, rows * 30, atom="x").log_likelihood / 30 == expected
    facts = " ".join(f"observation(x({at}), {it})." for at, it in enumerate(values))
    assert fit(people + facts).log_likelihood == expected
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"x": [*values, None]}, dtype="Float64")
    assert fit(MIXTURE, frame).log_likelihood == expected


def test_a_long_sequence_is_learned_and_then_queried():
    random = np.random.default_rng(0)
    states = np.cumsum(random.random(300) < 0.1) % 2
    readings = {f"x({t})": each for t, each in enumerate(random.normal(size=300) + 4 * states)}
    found = fit(CHAIN, [readings])
    assert found.weights["mean(x(T)) :- s(T,b)"] == pytest.approx(4, abs=0.3)
    assert found.log_likelihood == close(by_queries(found.model, [readings]))
    keyed = CHAIN.replace("t(_,K), t(_,K)", "M, 1").replace(
        "s(T,K).", "s(T,K), m(K,M). m(a,0). m(b,4)."
    )
    assert fit(keyed, [readings], timeout=20).converged


def test_equal_starts_are_told_apart_and_seeds_repeat():
    values = {"x": two_humps(100)}
    equal = "t(0.5)::a. x ~ normal(t(1),t(2)) :- a. x ~ normal(t(1),t(2))."
    assert fit(equal, values).log_likelihood == close(fit(MIXTURE, values).log_likelihood, 1e-7)
    one, other = (fit(MIXTURE, values, restarts=2, seed=5) for _ in range(2))
    assert one.rules == other.rules and len(one.runs) == 3


def test_a_collapse_is_held_and_named():
    found = fit(MIXTURE, {"x": [5.0] * 10 + [*two_humps(10) - 20]})
    assert math.isfinite(found.log_likelihood)
    assert [
        note.message
        for note in found.warnings
        if "deviation(x) :- c(2) has collapsed" in note.message
    ]


def test_what_is_left_out_or_idle_is_named():
    source = "t(_)::a. x ~ exponential(t(_)) :- a. y ~ normal(t(3),t(_)). z ~ uniform(t(_),t(_))."
    found = fit(source, [{"x": 1}, {"x": -2}, {"x": 2, "a": False}, {"x": 3}])
    assert found.impossible == [1, 2] and found.weights["rate(x)"] == close(0.5)
    assert "normal(3.0,1.0)::y.\nuniform(0.0,1.0)::z." in found.rules
    messages = "\n".join(note.message for note in found.warnings)
    assert "left out: observation(x,-2.0) holds in no world" in messages
    assert "left out: \\+a, observation(x,2.0) cannot hold together" in messages
    assert "say nothing about mean(y)" in messages


@pytest.mark.parametrize(
    ("source", "examples", "message"),
    [
        ("m ~ normal(t(_),1). x ~ normal(m,1).", {"x": [1, 2]}, "m is hidden in example 1, and"),
        ("a ~ normal(t(_),1). b ~ normal(0,1). w :- a > b.", [{"w": True}], "is hidden"),
        ("x ~ fixed(t(_)).", {"x": [1]}, "the likelihood jumps"),
        ("x ~ normal(0,t(0)).", {"x": [1]}, r"deviation\(x\) must start above 0"),
        ("x ~ normal(t(a),1).", {"x": [1]}, r"the start in t\(a\) is not a number"),
        ("x ~ normal(t(_,K),1).", {"x": [1]}, r"K in t\(...\) is unbound"),
        ("x ~ uniform(t(3),t(1)).", {"x": [2]}, "no distribution at its start"),
        ("x ~ exponential(t(_)).", {"x": [-1]}, "every example is impossible"),
        ("x ~ gamma(0.5,t(_)).", {"x": [1, 0]}, "in example 2, gamma has no finite likelihood"),
        ("x ~ normal(t(_),1).", {"x": [1, "abc"]}, "row 2, column x: 'abc' is not a number"),
        ("x ~ normal(t(_),1).", {"x": [1, math.inf]}, "row 2.*not a finite number"),
        ("x ~ normal(t(_),1).", [[("x", 1), ("x", 2)]], "example 1 has two values for x"),
        ("x ~ normal(t(_),1).", {"x": [1], "z": [2.5]}, "give its atom a distribution"),
        ("x(T) ~ normal(t(_),1).", {"x": [1]}, "has a value for each argument"),
        ("x ~ normal(t(_),1). observation(x,1).", {"x": [2]}, "program observes x, and so do"),
        ("x ~ normal(t(_),1).", None, "nothing to learn from"),
    ],
)
def test_errors(source, examples, message):
    with pytest.raises(plp.PlpError, match=message):
        fit(source, examples)


@pytest.mark.parametrize("goal", ["x", "big"])
def test_a_question_says_to_learn_first(goal):
    model = plp.parse("x ~ normal(t(_),1). big :- x > 1.")
    for ask in (model.query, model.estimate, lambda goal: next(model.sample(goal))):
        with pytest.raises(plp.PlpError, match="learn it first"):
            ask(goal)


def test_samples_are_examples_for_the_command(tmp_path):
    truth = "0.3::c(1); 0.7::c(2). x ~ normal(0,1) :- c(1). x ~ normal(9,2) :- c(2). query(x)."
    drawn = output("sample", "-", "--as-evidence", "-N", "500", "-s", "1", stdin=truth)
    assert drawn.startswith("observation(x,")
    (tmp_path / "m.pl").write_text(MIXTURE)
    found = json.loads(output("lfi", "m.pl", "-", "--json", stdin=drawn, cwd=tmp_path))
    assert [*found["weights"].values()] == pytest.approx([0.3, 0.7, 0, 1, 9, 2], abs=0.25)
    assert plp.parse(found["rules"]).query("c(1)", given={"x": 0.0})["c(1)"] > 0.99
    assert "nothing to learn from" in run("lfi", "m.pl", cwd=tmp_path).stderr
