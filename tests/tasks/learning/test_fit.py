import json
import math
import pickle
import re
import warnings
from fractions import Fraction
from itertools import compress, pairwise

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import plp
from plp.inference.context import ENGINES
from tests.oracle import Literal, Oracle
from tests.processes import output, run
from tests.random_programs import PROGRAMS
from tests.tasks.learning.populations import evidence_file, network, patients, smokers

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def fit(source, examples, **keywords):
    found = plp.parse(source).fit(examples, **keywords)
    if not keywords.get("prior"):
        assert all(later >= earlier for earlier, later in pairwise(found.history))
    return found


def seen(**counts):
    """So many examples of each atom: `a=3, not_a=1`."""
    named = [(name.removeprefix("not_"), not name.startswith("not_"), name) for name in counts]
    return [{atom: holds} for atom, holds, name in named for _ in range(counts[name])]


def with_weights(program, weights):
    """The program, with the next weights for each clause that has some."""
    remaining = iter(weights)
    clauses = [
        c._replace(weights=tuple(next(remaining) for _ in c.weights)) for c in program.clauses
    ]
    return program._replace(clauses=tuple(clauses))


def by_brute_force(program, examples):
    oracle = Oracle(program)
    return [oracle.weight_of([*program.evidence, *example]) for example in examples]


def total_log(probabilities):
    return sum(math.log(p.numerator) - math.log(p.denominator) for p in probabilities if p)


@settings(max_examples=settings().max_examples // 3)
@given(PROGRAMS, st.sampled_from(ENGINES), st.data())
def test_likelihoods_and_the_optimum_agree_with_brute_force(program, engine, data):
    oracle = Oracle(program)
    assume(oracle.world_count() <= 200 and not oracle.has_undecided_atom())
    assume(oracle.weight_of(program.evidence))
    starts = [weight for clause in program.clauses for weight in clause.weights]
    assume(starts)
    literals = st.builds(Literal, st.sampled_from(program.queries), st.booleans())
    examples = data.draw(
        st.lists(st.lists(literals, min_size=1, max_size=3), min_size=1, max_size=9)
    )
    source = str(with_weights(program, [f"t({weight})" for weight in starts]))
    listed = [[(str(atom), holds) for atom, holds in example] for example in examples]
    even = [Fraction(1, len(c.weights) + 1) for c in program.clauses for _ in c.weights]
    inside = with_weights(program, even)
    assume(not Oracle(inside).has_undecided_atom())
    chances = by_brute_force(inside, examples)
    possible = list(compress(examples, chances))
    assume(possible)
    found = fit(source, listed, normalize=False, max_iterations=300, engine=engine)

    assert found.impossible == [at for at, probability in enumerate(chances) if not probability]
    if all(at_first := by_brute_force(program, possible)):
        assert found.history[0] == pytest.approx(total_log(at_first), abs=1e-9)
    learned = [Fraction(weight) for weight in found.weights.values()]
    best = total_log(by_brute_force(with_weights(program, learned), possible))
    assert found.log_likelihood == pytest.approx(best, abs=1e-9)
    # A little way back towards the start is no better.
    back = [w + (Fraction(start) - w) / 1000 for w, start in zip(learned, starts, strict=True)]
    nearby = total_log(by_brute_force(with_weights(program, back), possible))
    assert nearby <= best + 1e-6 or not found.converged


@pytest.mark.parametrize(
    ("population", "count", "share", "circuits"),
    [
        (network(5), 10_000, 0.8, None),
        (smokers(), 2000, 0.5, None),
        (patients(), 1500, 0.8, "many"),
    ],
    ids=["network", "smokers", "patients"],
)
def test_sampled_data_gives_its_weights_back(population, count, share, circuits):
    watch = plp.Watch()
    found = fit(population.unweighted(), population.examples(count, share), watch=watch)
    assert found.converged
    assert list(found.weights.values()) == pytest.approx(population.weights(), abs=0.06)
    assert ("circuits" in watch.stages["compiling"].figures) == bool(circuits)


def test_complete_data_on_a_wide_network_is_counted_in_one_step():
    population = network(90, reach=90)
    examples = population.examples(12, 1.0)
    found = fit(population.unweighted(), examples, timeout=100)
    assert found.iterations == 1
    assert found.weights["v0"] == pytest.approx(sum(each["v0"] for each in examples) / 12)


def test_a_long_example_does_not_underflow():
    tosses = {f"heads({number})": number % 4 == 0 for number in range(2000)}
    found = fit("t(_)::heads(N).", [tosses])
    assert found.weights["heads(N)"] == pytest.approx(0.25)
    assert found.log_likelihood == pytest.approx(500 * math.log(0.25) + 1500 * math.log(0.75))


@pytest.mark.parametrize(
    ("source", "examples", "keywords", "learned"),
    [
        ("t(_)::a.", seen(a=3, not_a=1), {}, "0.75::a."),
        ("t(1/3)::a.", seen(a=3, not_a=1), {"prior": 2}, "0.625::a."),
        ("t(0.2)::a.", seen(a=1), {"max_iterations": 0}, "0.2::a."),
        ("t(0)::a.", seen(a=3, not_a=1), {"prior": 2}, "0.625::a."),
        ("t(0)::a.", seen(a=3, not_a=1), {}, "0.75::a."),
        ("t(1)::a.", seen(a=3, not_a=1), {}, "0.75::a."),
        ("t(_)::a; t(_)::b.", seen(a=3, not_a=1), {}, "0.75::a; 0.25::b."),
        ("t(_)::a; t(_)::b; 0.2::c.", seen(a=3, b=1, c=9), {}, "0.6::a; 0.2::b; 0.2::c."),
        ("t(_)::a; 1/2::b.", seen(a=1, not_a=3), {}, "0.25::a; 1/2::b."),
        (
            "t(_)::a; t(_)::b.",
            seen(a=1, not_a=3, b=1, not_b=1),
            {"normalize": False},
            "0.25::a; 0.5::b.",
        ),
        ("t(_)::a. t(_)::b.", seen(a=1), {}, "1.0::a. 0.5::b."),
        ("t(_)::a.", seen(a=3, not_a=1), {"leak": 0.5}, "0.5::a. 0.5::a."),
        ("t(_)::a(X).", [{"a(1)": True, "a(2)": False}], {}, "0.5::a(X)."),
        ("t(_,X)::a(X).", [{"a(1)": True, "a(2)": False}], {}, "1.0::a(1). 0.0::a(2)."),
        ("t(_,[X|_Y])::a([X|_Y]).", [{"a([1,2])": True}], {}, "1.0::a([1,2])."),
        (
            "b(1). b(2). t(_,X)::a :- b(X).",
            seen(not_a=1),
            {},
            "b(1). b(2). 0.0::a :- b(1). 0.0::a :- b(2).",
        ),
        ("a. t(_)::\\+a.", seen(a=3, not_a=1), {}, "a. 0.25::\\+a."),
    ],
)
def test_forms_of_a_label(source, examples, keywords, learned):
    found = fit(source, examples, tolerance=0, **keywords)
    expected = plp.parse(learned)
    assert str(plp.parse(rounded_text(str(found.model)))) == str(expected)


def rounded_text(source):
    return re.sub(r"\d\.\d+(e-\d+)?(?=::)", lambda number: f"{float(number[0]):.5f}", source)


def test_weights_go_by_head_and_where_heads_are_alike_by_rule():
    source = "t(_)::b. t(_)::a. t(_)::a :- b. t(_)::a :- b. t(_, X)::c(X, Y)."
    found = fit(source, [{"a": True, "c(1, 2)": True}])
    names = ["b", "a", "a :- b", "(a :- b)-2", "c(1,Y)"]
    assert [found.weights.position(name) for name in names] == [0, 1, 2, 3, 4]


def test_restarts_are_seeded_and_the_best_is_kept():
    source = "t(_)::z. t(_)::a :- z. t(_)::a :- \\+z. t(_)::b :- z. t(_)::b :- \\+z."
    examples = [{"a": True, "b": True}, {"a": False, "b": False}]
    first, again, other = (
        fit(source, examples, restarts=4, max_iterations=2, seed=seed) for seed in (1, 1, 2)
    )
    assert len(set(first.runs)) == 5
    assert first.log_likelihood == max(first.runs)
    assert first.history == again.history != other.history


def test_impossible_examples_are_named():
    examples = [{"a": True}, {"c": False, "b": True, "a": False}, {"a": False}, {"c": True}]
    with pytest.warns(UserWarning) as caught:
        found = plp.parse("t(_)::a. b :- a. 0::c.").fit(examples)
    assert (found.impossible, found.weights["a"]) == ([1, 3], 0.5)
    first, second = (str(warning.message) for warning in caught)
    assert "example 2 is impossible" in first and "b, \\+a cannot hold together" in first
    assert "example 4 is impossible" in second and "c holds in no world" in second


@pytest.mark.parametrize("more", [[], [{}]])
def test_only_impossible_examples_are_an_error(more):
    with pytest.raises(plp.EvidenceError, match=r"every example .* example 1, b, \\\+a cannot"):
        fit("t(_)::a. b :- a.", [{"b": True, "a": False}] * 2 + more)


def test_examples_that_reach_no_weight_leave_the_program_as_it_is():
    found = fit("t(0.3)::a :- fail.", seen(a=1))
    assert (found.impossible, found.weights["a"]) == ([0], 0.3)


def test_a_fit_pickles_and_its_model_answers():
    with warnings.catch_warnings(action="error"):
        found = pickle.loads(pickle.dumps(fit("t(_)::a. b :- \\+a.", seen(a=3, b=1))))
    assert found.model.probability("b") == 0.25
    assert repr(found) == "<Fit of log-likelihood -2.2493406: {'a': 0.75}>"
    assert "log-likelihood -2.2493406" in found._repr_html_()


@pytest.mark.parametrize(
    ("source", "keywords", "message"),
    [
        ("0.5::a.", {}, "no weight to learn"),
        ("t(2)::a.", {}, r"1:1: t\(2\) is not a probability"),
        ("t(_)::a. t(x)::b.", {}, r"1:10: t\(x\) is not a probability"),
        ("t(_)::b.", {}, "unknown predicate a/0"),
        ("t(_,X)::a.", {}, "X in t.* is unbound"),
        ("t(_)::b. P::a :- P = t(0.5).", {}, "must be written out"),
        ("t(_)::a; 0.6::b; 0.6::c.", {}, "add up to 1.2"),
        ("p(0.1). p(0.2). t(_)::a; P::b :- p(P).", {}, "differ in a fixed weight"),
        ("t(_)::c. a :- c, \\+b. b :- \\+a.", {}, "undecided"),
        ("t(_)::a. b :- fail. evidence(b).", {}, "the evidence b holds in no world"),
        ("t(_)::a.", {"prior": -1}, "prior is a number"),
        ("t(_)::a.", {"tolerance": math.nan}, "tolerance is a number"),
        ("t(_)::a.", {"restarts": 1.5}, "restarts is a whole number"),
        ("t(_)::a.", {"restarts": 10**9, "timeout": 0.05}, "time limit"),
    ],
)
def test_refusals(source, keywords, message):
    with pytest.raises(plp.PlpError, match=message):
        fit(source, seen(a=1), **keywords)


def test_the_command(tmp_path):
    (tmp_path / "model.pl").write_text("t(_)::a.\nt(0.5,X)::b(X) :- a.\n")
    examples = [{"b(1)": True}, {"a": False}, {"a": False, "b(1)": True}]
    (tmp_path / "some.ev").write_text(evidence_file(examples))
    (tmp_path / "more.csv").write_text("a,b(1)\n1,0\n1,1\n")
    words = ["lfi", "model.pl", "some.ev", "more.csv"]
    finished = run(*words, "-O", "learned.pl", "-s", "3", cwd=tmp_path)
    likelihood, rest = finished.stdout.split(" ", 1)
    assert float(likelihood) == pytest.approx(math.log(0.5 * 0.25 * 0.25 * 0.5))
    assert rest == "[0.75, 0.66666667] [t(_)::a, t(0.5,1)::b(1)] 1\n"
    assert "some.ev:5:1" in finished.stderr and finished.stderr.count("example 3 of some.ev") == 1
    assert (tmp_path / "learned.pl").read_text() == "0.75::a.\n0.666666666666667::b(1) :- a.\n"
    printed = json.loads(output(*words, "--json", "--prior", "1", cwd=tmp_path))
    assert printed["weights"] == pytest.approx({"a": 4 / 6, "b(1)": 3 / 5})
    assert (printed["impossible"], printed["history"][-1]) == ([2], printed["log_likelihood"])
    assert "would overwrite more.csv" in run(*words, "-O", "more.csv", cwd=tmp_path).stderr
    (tmp_path / "top.pl").write_text(":- consult(model).")
    refused = run("lfi", "top.pl", "some.ev", "-O", "model.pl", cwd=tmp_path)
    assert "would overwrite model.pl" in refused.stderr
    assert "nothing to learn from" in run("lfi", "model.pl", cwd=tmp_path).stderr


def test_samples_are_examples(tmp_path):
    source = "0.2::a. 0.7::b :- \\+a. query(a). query(b)."
    unweighted = re.sub(r"0\.\d", "t(_)", source)
    found = fit(unweighted, plp.parse(source).sample(count=2000, seed=1))
    assert list(found.weights.values()) == pytest.approx([0.2, 0.7], abs=0.04)
    (tmp_path / "model.pl").write_text(unweighted)
    drawn = output("sample", "-", "--as-evidence", "-N", "2000", "-s", "1", stdin=source)
    printed = output("lfi", tmp_path / "model.pl", "-", "--json", stdin=drawn)
    assert found.weights == json.loads(printed)["weights"]


@pytest.mark.parametrize(
    ("values", "cells"),
    [
        (["true", "false"], ["TRUE", "False", "false"]),
        (["eu", "na"], ["eu", "na", "NA", "na"]),
        (["'Sun'", "sun"], ["Sun", "sun", "SUN"]),
        (["1.0", "2.5"], [1.0, "2.5", 2.5]),
        (["1.0", "2"], ["1", 2.0, "2.0"]),
        (["'1'", "'2'"], ["1", "2", "2"]),
    ],
)
def test_a_cell_is_the_value_that_the_program_writes(values, cells):
    found = fit("t(_)::c({}); t(_)::c({}).".format(*values), {"c": cells})
    assert list(found.weights.values()) == pytest.approx([1 / 3, 2 / 3])
    assert not found.impossible
