"""Groundings of a limited depth enclose the answer, and lazy samples are exact."""

import pytest
from hypothesis import assume, given, settings

import plp
from plp.tasks.approximate.bounds import task as bounds_task
from plp.tasks.approximate.sampling import forward, lazy, task
from plp.tasks.explain import shallowest
from plp.tasks.explain import task as explaining
from tests.benchmarks.jobs import knowledge, write_programs
from tests.benchmarks.programs import program as benchmark
from tests.oracle import Oracle
from tests.processes import output, run
from tests.random_programs import PROGRAMS

# A tree has no children or two, and so ends with probability 2/3.
BRANCHING = """0.4::leaf(_).
ends(P) :- leaf(P).
ends(P) :- \\+leaf(P), ends(l(P)), ends(r(P))."""
WALK = "0.5::stop(_). halts(N) :- stop(N). halts(N) :- \\+stop(N), M is N+1, halts(M).\n"
COUNTING = "n(0). 0.5::n(N) :- n(M), N is M+1. big :- n(N), N > 1.\n"


@given(PROGRAMS)
def test_every_depth_encloses_the_answer(program):
    oracle, model = Oracle(program), plp.parse(str(program))
    assume(not oracle.has_undecided_atom() and oracle.weight_of(program.evidence))
    for depth in range(4):
        bounds = model.bounds(depth=depth)
        for atom in program.queries:
            low, high = bounds[str(atom)]
            assert low * (1 - 1e-9) <= oracle.probability(atom) <= high * (1 + 1e-9)


@pytest.mark.parametrize(
    "rule",
    [
        "q :- findall(Y, t(1,Y), L), length(L, N), N < 2.",
        "q :- aggregate_all(count, t(1,_), 2).",
        "q :- ( t(1,4) -> e(1,2) ; e(2,3) ).",
        "q :- forall(member(Y, [3,4]), t(1,Y)).",
        "q :- maplist(t(1), [3,4]).",
        "q :- m(1). m(X) :- e(X,Y), maplist(m, [Y]). m(4).",
        "q :- c(3). c(0) :- !. c(N) :- N > 0, M is N-1, e(N,_), c(M).",
        "q :- t(X,4), \\+ t(1,X).",
    ],
)
def test_depth_is_sound_through_every_construct(rule):
    edges = "0.5::e(1,2). 0.6::e(2,3). 0.7::e(3,4). 0.2::e(1,3)."
    model = plp.parse(edges, "t(X,Y) :- e(X,Y). t(X,Y) :- e(X,Z), t(Z,Y).", rule)
    exact = model.probability("q")
    for depth in range(7):
        low, high = model.bounds("q", depth=depth)["q"]
        assert low - 1e-12 <= exact <= high + 1e-12
    assert (low, high) == pytest.approx((exact, exact))


def test_a_depth_counts_nested_rules():
    ends = 0.4
    for depth in range(1, 5):
        bounds = plp.parse(BRANCHING).bounds("ends(root)", depth=depth)
        assert bounds["ends(root)"].low == pytest.approx(ends) and bounds.depth == depth
        ends = 0.4 + 0.6 * ends**2


def test_deepening_goes_on_until_the_bounds_meet(monkeypatch):
    monkeypatch.setattr(bounds_task, "_HEAD_START", 1000)
    bounds = plp.parse(WALK).bounds("halts(0)", given="\\+stop(0)")
    assert not bounds.stopped and bounds["halts(0)"] == pytest.approx((1, 1))


def test_the_command_says_how_deep_it_went():
    finished = run("-", "-g", "n(X)", "--depth", 2, stdin=COUNTING)
    assert finished.stdout == "n(0):\t[1, 1]\nn(1):\t[0.5, 1]\nn(2):\t[0.25, 1]\n"
    assert "depth of 2; deeper ones may give other answers" in finished.stderr
    assert plp.parse(COUNTING).bounds("n(X)", depth=2)["n(9)"] == (0, 1)


@settings(max_examples=25)
@given(PROGRAMS)
def test_lazy_samples_agree_with_the_oracle(monkeypatch, program):
    oracle = Oracle(program)
    assume(not oracle.has_undecided_atom() and oracle.weight_of(program.evidence) > 0.2)

    def sampler(inquiry, request, is_estimate, context):
        made = forward.ForwardSampler(inquiry, request, is_estimate, context)
        made.is_lazy = True
        return made

    monkeypatch.setattr(task, "_sampler", sampler)
    estimates = plp.parse(str(program)).estimate(count=250, seed=1, confidence=0.99999)
    assert not estimates.undecided
    for atom in program.queries:
        assert estimates[str(atom)].low <= oracle.probability(atom) <= estimates[str(atom)].high


def test_a_world_without_an_end_is_decided_by_its_first_proof(monkeypatch):
    for module, name in [(task, "_FIRST_TURN"), (task, "_MOST_GROUNDING"), (lazy, "_HEAD_START")]:
        monkeypatch.setattr(module, name, 50_000)
    monkeypatch.setattr(lazy, "_MOST_STEPS", 1)
    model = plp.parse("0.7::a. n(0). n(N) :- n(M), N is M+1. 0.5::n(x) :- fail, n(_).")
    estimates = model.extend("q :- n(N), N > 2, a.").estimate("q", count=60, seed=1)
    assert estimates.undecided == round(60 * (1 - estimates["q"].probability)) > 0
    assert estimates["q"].low < 0.7 and estimates["q"].high == 1


def test_an_estimate_to_a_depth():
    _, low, high = plp.parse(BRANCHING).estimate("ends(root)", depth=2, seed=1)["ends(root)"]
    assert low < 0.4 + 0.6 * 0.4**2 < high


def test_proofs_are_shown_without_a_grounding(monkeypatch):
    monkeypatch.setattr(shallowest, "_HEAD_START", 1000)
    monkeypatch.setattr(shallowest, "_PATIENCE", 1000)
    why = plp.parse(COUNTING).explain("big", proofs=1)
    assert why.probability is None and why.proofs[0].probability == 0.25
    assert "big:\tout of reach" in str(why) and f"depth of {why.depth}" in str(why)
    assert "n(2)" in output("explain", "-", "-g", "big", "--depth", 3, stdin=COUNTING)


@pytest.mark.parametrize("timeout", [None, 1])
def test_a_search_for_proofs_that_finds_none_says_how_deep_it_went(
    monkeypatch, counted_clock, timeout
):
    for name in ("_HEAD_START", "_PATIENCE", "_STEPS_FOR_A_DEPTH"):
        monkeypatch.setattr(shallowest, name, 50_000)
    source = "n(0). 0.5::n(f(A, B)) :- n(A), n(B). odd :- n(N), N = g(_)."
    why = plp.parse(source, plan=False).explain("odd", timeout=timeout)
    assert not why.proofs and f"No proof was found. Only proofs to a depth of {why.depth}" in str(
        why
    )


def test_a_knowledge_graph_is_explained_through_a_plan(tmp_path):
    knowledge.write(tmp_path, 1)
    write_programs("knowledge", tmp_path)
    finished = run("explain", *knowledge.JOB, "--depth", 3, "--plan", cwd=tmp_path)
    assert "t(F,basedIn,C) :- t(X,livesIn,C), t(X,worksAt,F)" in finished.stderr
    steps = [line for line in finished.stdout.splitlines() if line.startswith("  ")]
    assert len(steps) > 10 and all(".tsv:" in line or ".pl:" in line for line in steps)


def test_proofs_are_shown_without_the_exact_answer(monkeypatch):
    monkeypatch.setattr(explaining, "_STEPS_FOR_EXACT", 1_000_000)
    model = plp.parse(benchmark("grid", 14)[0])
    why = model.explain(model.queries()[0], proofs=2)
    assert why.probability is why.share is None and len(why.proofs) == 2
    assert float(why.covered) >= why.proofs[0].probability > 0


def test_a_depth_may_be_any_number():
    model = plp.parse("0.5::up(0). up(1) :- up(0).")
    assert model.bounds("up(1)", depth=10**30)["up(1)"] == (0.5, 0.5)


def test_an_intervention_costs_no_depth():
    model = plp.parse("0.5::up(0). 0.5::up(9). 0.5::up(N) :- N > 0, N < 9, M is N - 1, up(M).")
    plain = model.bounds("up(3)", depth=3)["up(3)"]
    changed = model.bounds("up(3)", depth=3, do="\\+up(9)")["up(3)"]
    assert changed.low == pytest.approx(plain.low) == 0.5**4
