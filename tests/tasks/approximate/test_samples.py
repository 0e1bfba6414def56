"""Samples have the oracle's joint distribution, whichever way they are drawn."""

import math
import pickle
import statistics
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import assume, given, settings

import plp
from plp.tasks.approximate import refinement
from plp.tasks.approximate.question import Question
from plp.tasks.approximate.result import _ends
from plp.tasks.approximate.sampling import forward, from_lineage, task
from tests.benchmarks.programs import program as benchmark
from tests.oracle import Oracle
from tests.random_programs import PROGRAMS

GEOMETRIC = """
0.5::stop(_).
steps(N, N) :- stop(N).
steps(N, M) :- \\+stop(N), K is N + 1, steps(K, M).
query(steps(0, _)).
"""


def is_plausible(hits, count, chance):
    """By Chernoff's bound, a right sampler fails this less than once in ten million."""
    if chance in (0, 1):
        return hits == count * chance
    pairs = [(hits, chance), (count - hits, 1 - chance)]
    return sum(k * math.log(k / count / p) for k, p in pairs if k) < 17


def relaxed(question):
    """The proposal of a low level, which leaves worlds to reject."""
    proposals = from_lineage._Proposals(question)
    proposals._schedule._grow(question.budget)
    level = len(proposals._schedule.literals)
    return from_lineage.WorldSampler(question, proposals._relaxed(level, question.context))


def from_the_circuit(question):
    exact = from_lineage._Proposals(question).exact(question.context)
    return from_lineage.WorldSampler(question, exact)


def go(way, monkeypatch):
    def use(sampler_of):
        def one_batch(question):
            yield sampler_of(question), math.inf

        monkeypatch.setattr(from_lineage, "_batches_for", one_batch)

    if way == "forward":
        monkeypatch.setattr(task, "within", too_large)
    elif way == "rejection":
        use(from_lineage.WorldSampler)
    elif way == "circuit":
        use(from_the_circuit)
    elif way == "relaxed":
        use(relaxed)
        monkeypatch.setattr(refinement, "_FIRST_LEVEL", 1)
        monkeypatch.setattr(Question, "_is_easy", lambda *_: False)


def too_large(*_):
    raise plp.LimitError("the grounding is too large")


@settings(max_examples=40)
@given(PROGRAMS)
def test_the_joint_distribution_of_the_queries(program):
    oracle = Oracle(program)
    evidence = oracle.weight_of(program.evidence)
    assume(evidence and not oracle.has_undecided_atom())
    expected, texts = Counter(), [*map(str, program.queries)]
    for world in oracle.worlds():
        if world.satisfies(program.evidence):
            values = tuple(atom in world.true for atom in program.queries)
            expected[values] += world.weight / evidence
    least_evidence = {"auto": 0, "circuit": 0, "rejection": 0.01, "relaxed": 0.01, "forward": 0.3}
    for way in [way for way, least in least_evidence.items() if evidence > least]:
        count = 60 if way == "forward" else 600
        with pytest.MonkeyPatch.context() as monkeypatch:
            go(way, monkeypatch)
            drawn = plp.parse(str(program)).sample(count=count, seed=1)
        rows = ({str(atom): value for atom, value in each.items()} for each in drawn)
        seen = Counter(tuple(row[text] for text in texts) for row in rows)
        assert seen.total() == count
        for values in expected.keys() | seen.keys():
            assert is_plausible(seen[values], count, expected[values]), (way, values)


def test_rare_evidence_is_drawn_from_the_circuit():
    model = plp.parse(
        "0.3::ill. 0.01::sign(I) :- ill, between(1, 400, I). 0.01::sign(I) :- between(1, 400, I), "
        "\\+ill. evidence(sign(I)) :- between(1, 400, I)."
    )
    estimates = model.estimate("ill", count=500, seed=1)
    assert is_plausible(round(500 * estimates["ill"].probability), 500, 0.3)


def test_evidence_that_does_not_compile_is_relaxed(monkeypatch):
    model = plp.parse(benchmark("smokers", 12)[0])
    exact = model.query(given=["asthma(p3)", "asthma(p5)"])
    monkeypatch.setattr(from_lineage._Proposals, "exact", lambda *_: None)
    monkeypatch.setattr(Question, "_is_easy", lambda *_: False)
    estimates = model.estimate(given=["asthma(p3)", "asthma(p5)"], count=4000, seed=1)
    for atom, chance in exact.items():
        assert is_plausible(round(4000 * estimates[atom].probability), 4000, round(chance, 12))


@pytest.mark.parametrize("way", ["auto", "forward"])
def test_facts_have_the_probability_of_their_world(monkeypatch, way):
    go(way, monkeypatch)
    model = plp.parse("0.2::a; 0.5::b. 0.9::c. d :- c. d :- a. d :- b. query(d).")
    drawn = list(model.sample(count=40, seed=1, facts=True))
    assert drawn == list(model.sample(count=40, seed=1))
    for each in drawn:
        facts = each.facts
        first = 0.2 if facts["a"] else 0.5 if facts["b"] else 0.3
        assert each.probability == pytest.approx(first * (0.9 if facts["c"] else 0.1))
        assert each["d"] == any(facts.values())


def test_a_program_without_a_bound_runs_forward(monkeypatch):
    monkeypatch.setattr(task, "_FIRST_TURN", 1e4)
    monkeypatch.setattr(task, "_MOST_GROUNDING", 1e4)
    estimates = plp.parse(GEOMETRIC).estimate(given="\\+stop(0)", count=400, seed=1)
    assert [str(atom) for atom in estimates][:3] == ["steps(0,1)", "steps(0,2)", "steps(0,3)"]
    assert estimates["steps(0,0)"].probability == 0
    for steps in (1, 2, 3):
        assert is_plausible(
            round(400 * estimates[f"steps(0,{steps})"].probability), 400, 0.5**steps
        )


@pytest.mark.parametrize(
    ("label", "mean", "variance"),
    [
        ("normal(1, 2)", 1, 4),
        ("gaussian(1+1, 3)", 2, 9),
        ("poisson(3)", 3, 3),
        ("poisson(17)", 17, 17),
        ("poisson(1000000)", 1e6, 1e6),
        ("exponential(4)", 1 / 4, 1 / 16),
        ("beta(1, 3)", 1 / 4, 3 / 80),
        ("beta(0.0001, 0.0003)", 1 / 4, 3 / 16),
        ("gamma(2, 3)", 6, 18),
        ("uniform(2, 8)", 5, 3),
        ("triangular(0, 6, 0)", 2, 2),
        ("triangular(0, 6)", 3, 1.5),
        ("vonmises(3, 400)", 3, 1 / 400),
        ("weibull(5, 1)", 5, 25),
        ("in_range(1, 3)", 2, 2 / 3),
        ("fixed(7)", 7, 0),
    ],
)
def test_a_distribution(label, mean, variance):
    model = plp.parse(f"{label}::x(I) :- between(1, 2000, I).")
    values = list(next(model.sample("x(_)", seed=1)).values())
    assert statistics.fmean(values) == pytest.approx(mean, abs=4 * math.sqrt(variance / 2000))
    assert statistics.variance(values) == pytest.approx(variance, rel=0.2)


def test_values_are_read_by_name_and_in_arithmetic():
    model = plp.parse(
        "0.5::a. normal(0, 1)::x :- a. normal(x, 0)::y. normal(M, 0)::z :- value(y, M). "
        "twice(T) :- T is 2 * z. same :- sample(x, V), value(z, V). evidence(a)."
    )
    for each in model.sample("twice(_)", "same", "x", count=20, seed=1):
        (twice,) = [atom.args[0] for atom in each if atom.name == "twice"]
        assert each["same"] is True
        assert twice == pytest.approx(2 * each["x"])


def test_previous_reads_the_sample_before_even_among_workers():
    model = plp.parse("n(X) :- previous(n(Y), Y = 0), X is Y + 1. query(n(_)).")
    with ThreadPoolExecutor(2) as pool:
        drawn = model.sample(count=140, cluster=pool)
        assert [str(*each) for each in drawn] == [f"n({n})" for n in range(1, 141)]


@pytest.mark.parametrize("way", ["rejection", "circuit", "forward"])
def test_a_seed_gives_the_same_samples_with_any_workers(monkeypatch, way):
    go(way, monkeypatch)
    monkeypatch.setattr(from_lineage, "_STEPS_A_BLOCK", 1000)
    model = plp.parse(benchmark("smokers", 5)[0])

    def drawn(seed, cluster=None):
        return [each.listed for each in model.sample(count=150, seed=seed, cluster=cluster)]

    with ThreadPoolExecutor(3) as pool:
        assert drawn(1) == drawn(1, pool) != drawn(2)


@pytest.mark.parametrize("count", [1, 10, 47, 300])
@pytest.mark.parametrize("confidence", [0.8, 0.95, 0.99])
def test_intervals_cover_each_probability(count, confidence):
    """Exactly, by the binomial distribution."""
    score = statistics.NormalDist().inv_cdf((1 + confidence) / 2)
    intervals = [_ends(hits, 0, count, score) for hits in range(count + 1)]
    ends = [end for low, high in intervals[:8] for end in (low * 0.999, high * 1.001)]
    for p in [*(end for end in ends if 0 < end < 1), *(n / 40 for n in range(41))]:
        covering = [k for k, (low, high) in enumerate(intervals) if low <= p <= high]
        coverage = sum(math.comb(count, k) * p**k * (1 - p) ** (count - k) for k in covering)
        assert coverage >= confidence - 1e-12, p


def test_estimates_cover_the_answer_as_often_as_they_say():
    model = plp.parse("0.3::a. 0.4::b. c :- a. c :- b. evidence(c).")
    estimates = [model.estimate("a", count=400, seed=s, confidence=0.8)["a"] for s in range(300)]
    assert 0.75 < statistics.fmean(low <= 0.3 / 0.58 <= high for _, low, high in estimates) < 0.9


def test_a_limit_ends_an_estimate_with_what_it_has():
    estimates = plp.parse("0.5::a.").estimate("a", count=10**15, timeout=0.3)
    assert "time limit" in estimates.stopped
    assert is_plausible(round(estimates.count * estimates["a"].probability), estimates.count, 0.5)


@pytest.mark.parametrize("way", ["auto", "forward"])
def test_a_seed_starts_the_same_sequence_whatever_the_count(monkeypatch, way):
    go(way, monkeypatch)
    rarity, most = (0.02, 3000) if way == "auto" else (0.9, 200)
    model = plp.parse(f"0.5::p(1). 0.5::p(2). {rarity}::seen :- p(_). evidence(seen).")
    longest = list(model.sample("p(_)", count=most, seed=1))
    for count in (1, 7, 100, 150):
        assert list(model.sample("p(_)", count=count, seed=1)) == longest[:count]
    assert longest[:50] != longest[100:150]


def test_results_pickle():
    model = plp.parse("0.5::a(1). query(a(_)).")
    for result in next(model.sample(facts=True)), model.estimate(count=9), model.bounds():
        copy = pickle.loads(pickle.dumps(result))
        assert copy == result
        assert copy["a(2)"] == result["a(2)"]
        assert "a(1)" in repr(copy)
        assert "a(1)" in copy._repr_html_()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("0.5::a. evidence(a). evidence(\\+a). query(a).", "cannot hold together"),
        ("0.5::a. b :- a, \\+a. evidence(b). query(a).", "b holds in no world"),
        ("0.5::a. p :- a, \\+q. q :- \\+p. query(p).", "undecided in a drawn world: p, q"),
        ("normal(0, 1)::x. p :- x > -9, \\+q. q :- \\+p. query(p).", "undecided"),
        ("normal(0, -1)::x. query(x).", "standard deviation"),
        ("gamma(1e308, 1)::x. query(x).", "a shape from"),
        ("normal(0, inf)::x. query(x).", "finite"),
        ("normal(a, 1)::x. query(x).", "a is not a number"),
        ("in_range(1, 2.5)::x. query(x).", "whole numbers"),
        ("normal(x, 1)::x. query(x).", "nested"),
        ("normal(0, 1)::x; 0.5::y. query(x).", "only label"),
        ("normal(0, 1)::x :- fail. p :- x > 0. query(p).", "no number in this world"),
        ("fixed(1)::x. a. p :- value(a, _). query(p).", "a has no value"),
        ("normal(0, 1)::x. evidence(value(x, 0.5)). query(x).", "failed in all"),
        ("0.5::a. p :- a, q. query(p).", "unknown predicate q/0"),
    ],
)
def test_a_refusal_names_its_cause(monkeypatch, text, words):
    monkeypatch.setattr(forward, "MOST_REJECTIONS", 50)
    with pytest.raises(plp.PlpError, match=words):
        list(plp.parse(text).sample(count=5, seed=1))


@pytest.mark.parametrize("keywords", [{"count": 0}, {"seed": "1"}, {"confidence": 95}, {"jobs": 0}])
def test_a_bad_keyword_is_refused(keywords):
    with pytest.raises(plp.PlpError, match=next(iter(keywords))):
        plp.parse("0.5::a.").estimate("a", **keywords)
