"""Rankings agree with the oracle, and one hard answer does not cost the others."""

import csv
import io
import json
import pickle
import random
import threading

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import plp
from plp.inference import agenda, contenders
from plp.inference.goals import grounded
from plp.inference.subquestions import rewritten_question
from plp.limits import Budget
from plp.lineage.intervals import Intervals
from tests.oracle import Oracle
from tests.processes import ACADEMIC, ENDLESS, output, run
from tests.random_programs import PROGRAMS


def exact_answers(program):
    oracle = Oracle(program)
    assume(not oracle.has_undecided_atom() and oracle.weight_of(program.evidence))
    return {str(atom): float(oracle.probability(atom)) for atom in program.queries}


def one_pass(source):
    budget = Budget()
    found = grounded(plp.parse(source).program, [], None, False, budget)
    formula = rewritten_question(found.lineage, found.answers, found.evidence, budget)
    intervals = Intervals(formula, found.answers.size, budget)
    pairs = zip(intervals.low, intervals.high, strict=True)
    return {found.answer_text(at): pair for at, pair in enumerate(pairs)}


@given(PROGRAMS)
def test_one_pass_bounds_every_answer(program):
    exact = exact_answers(program)
    for atom, (low, high) in one_pass(str(program)).items():
        assert low <= exact[atom] <= high


@pytest.mark.parametrize("seed", range(60))
def test_one_pass_bounds_the_atoms_of_cycles(seed):
    rng = random.Random(seed)
    lines = [f"{rng.choice([0.01, 0.1, 0.5, 0.999])}::c({at})." for at in range(9)]
    lines += ["0.2::c(9); 0.1::c(10)." if seed % 3 == 0 else "0.2::c(9). 0.1::c(10)."]
    for at in range(16):
        body = [f"p({rng.randrange(6)})" for _ in range(rng.choice([1, 1, 2]) if at > 1 else 0)]
        sign = "\\+" if seed % 2 and rng.random() < 0.2 else ""
        lines += [f"p({at % 6}) :- {', '.join([*body, f'{sign}c({rng.randrange(11)})'])}."]
    source = "\n".join([*lines, "query(p(_))."])
    exact = plp.parse(source).query()
    for atom, (low, high) in one_pass(source).items():
        assert low <= exact[atom] <= high


def test_a_weak_cut_puts_the_atoms_behind_it_out():
    source = """
        P::edge(A, B) :- between(0, 20, A), between(0, 20, B), A < B,
                         (A // 2 =:= B // 2 -> P = 0.99 ; P = 0.005).
        reach(0).
        reach(B) :- reach(A), (edge(A, B) ; edge(B, A)).
        query(reach(_)).
    """
    likely = [atom for atom, (_, high) in one_pass(source).items() if high > 0.2]
    assert sorted(likely) == ["reach(0)", "reach(1)"]


@given(PROGRAMS, st.sampled_from([None, 1, 2, 3]), st.sampled_from([None, 0, 0.27, 0.5]))
def test_a_ranking_is_that_of_the_oracle(monkeypatch, program, top, above):
    monkeypatch.setattr(contenders, "_FIRST_BATCH", 0)
    exact, model = exact_answers(program), plp.parse(str(program))
    kept = [p for p in exact.values() if above is None or p > above * (1 + 1e-12)]
    expected = pytest.approx(sorted(kept, reverse=True)[:top], rel=1e-9)
    answers = model.query(sort=True, top=top, above=above)
    assert list(answers.values()) == expected
    assert [exact[str(atom)] for atom in answers] == expected
    assert [low for low, _ in model.bounds(sort=True, top=top, above=above).values()] == expected


@given(PROGRAMS)
def test_queries_that_are_finished_apart_agree_with_the_oracle(monkeypatch, program):
    def only_apart(self, queries, solver, turns):
        self.try_apart(queries)

    exact = exact_answers(program)
    monkeypatch.setattr(agenda.Agenda, "_together", only_apart)
    answers = plp.parse(str(program)).query()
    assert {str(atom): p for atom, p in answers.items()} == pytest.approx(exact, rel=1e-9)
    likelihood = float(Oracle(program).weight_of(program.evidence))
    assert answers.evidence_probability == pytest.approx(likelihood, rel=1e-9)


def teams(chance):
    """A team has a pair if two members are linked. All share member 0, and `huge` is too wide."""
    rng = random.Random(1)
    lines = [f"{chance}::on({at})." for at in range(70)]
    lines += [
        f"0.5::link(huge,{a},{b})." for a in range(70) for b in range(a) if rng.random() < 0.4
    ]
    for team in range(1, 40):
        lines += [f"0.{50 + team}::link({team},{a},{b})." for a, b in [(0, 1), (1, 2), (0, 2)]]
    lines += ["0.9::in(T, _) :- link(T, 0, 1), integer(T).", "in(huge, M) :- on(M)."]
    lines += ["0.9::on(0).", "pair(T) :- link(T, A, B), in(T, A), in(T, B), on(0)."]
    return "\n".join([*lines, "query(pair(_))."])


TEAMS = teams(0.1)


def test_at_a_limit_the_error_has_all_the_answers_that_are_easy(counted_clock):
    model = plp.parse(TEAMS)
    with pytest.raises(plp.LimitError) as raised:
        model.query(timeout=2)
    best = pickle.loads(pickle.dumps(raised.value.best))
    assert list(map(str, best.unfinished)) == ["pair(huge)"]
    assert {str(atom): p for atom, p in best.items()} == pytest.approx(
        {f"pair({n})": model.probability(f"pair({n})") for n in range(1, 40)}
    )
    with pytest.raises(KeyError, match="not finished"):
        best["pair(huge)"]


def test_the_memory_limit_leaves_them_too():
    finished = run("-", "--memory", 150, "--json", stdin=TEAMS)
    result = json.loads(finished.stdout)
    assert finished.returncode == 3 and "memory limit" in finished.stderr
    assert len(result["answers"]) == 39
    assert result["unfinished"] == [{"atom": "pair(huge)", "bindings": {}, "status": "unfinished"}]


def test_the_command_prints_them_and_lists_the_rest(tmp_path):
    finished = run("-", "-t", 2, "--sort", "-o", tmp_path / "out", stdin=TEAMS)
    lines = (tmp_path / "out").read_text().splitlines()
    assert finished.returncode == 3 and "--fill" in finished.stderr
    assert lines[0].startswith("pair(39):\t") and lines[39:] == ["% Unfinished: pair(huge)"]


@pytest.mark.parametrize(("fill", "status"), [("bounds", "bounds"), ("estimates", "estimate")])
def test_a_fill_is_marked_and_holds_the_answer(fill, status):
    printed = output("-", "-t", 3, "--fill", fill, "--format", "csv", stdin=TEAMS)
    *exact, rest = csv.DictReader(io.StringIO(printed))
    assert {row["status"] for row in exact} == {"exact"} and rest["status"] == status
    truth = plp.parse(TEAMS).estimate("pair(huge)", seed=1)["pair(huge)"].probability
    assert float(rest["low"]) - 0.01 < truth < float(rest["high"]) + 0.01


@pytest.mark.parametrize("ranking", [{"above": 0.4}, {"top": 2}])
def test_estimates_that_fill_in_keep_to_the_ranking(monkeypatch, ranking):
    def out_of_time(*_):
        raise plp.LimitError("stopped")

    monkeypatch.setattr(agenda.Agenda, "finish", out_of_time)
    monkeypatch.setattr(contenders, "settle_from_the_top", id)
    source = "0.5::a. 0.4::b. 0.9::c. q(1) :- a ; b. q(2) :- \\+q(1) ; \\+a, \\+b. q(3) :- c ; a."
    answers = plp.parse(source).query("q(_)", fill="estimates", seed=1, sort=True, **ranking)
    assert list(map(str, answers.unfinished)) == ["q(3)", "q(1)"]


def test_a_fill_needs_no_grounding(counted_clock):
    endless = plp.parse(
        "0.5::stop(_). at(0). at(N) :- at(M), \\+stop(M), N is M+1. q :- at(N), N > 1."
    )
    answers = endless.query("q", fill="bounds", timeout=1.5)
    assert not answers and answers.unfinished["q"].low == pytest.approx(0.25)


def test_bounds_put_a_hard_answer_out_of_the_top():
    watch = plp.Watch(timeout=100)
    top = plp.parse(teams(0.02)).query(top=3, watch=watch)
    assert list(map(str, top)) == ["pair(39)", "pair(38)", "pair(37)"] and not top.unfinished
    with pytest.raises(KeyError):
        top["pair(1)"]


def test_only_contenders_are_compiled():
    rules = "P::a(I) :- between(1, 5000, I), P is I / 5001. 0.5::b(_). q(I) :- a(I), b(I)."
    watch = plp.Watch()
    assert list(map(str, plp.parse(rules).query("q(_)", top=2, watch=watch))) == [
        "q(5000)",
        "q(4999)",
    ]
    assert watch.stages["ranking"].figures["contenders"] < 500


def test_ties_keep_the_standard_order_and_above_is_strict():
    model = plp.parse(
        "0.3::p(c). 0.5::p(b). 0.5::p(a). 0.1::x. 0.1::y. p(d) :- x ; \\+x, y ; \\+y."
    )
    assert list(map(str, model.query("p(_)", top=3))) == ["p(d)", "p(a)", "p(b)"]
    assert list(map(str, model.query("p(_)", above=0.3))) == ["p(a)", "p(b)", "p(d)"]


@pytest.mark.parametrize(
    ("words", "columns"),
    [(["--bounds"], ["low", "high"]), (["sample", "--estimate"], ["probability", "low", "high"])],
)
def test_bounds_and_estimates_have_the_outputs_of_answers(words, columns):
    asked = *words, ACADEMIC, "-g", "grandAdvisor(alice,Z)", "--top", 1
    [row] = csv.DictReader(io.StringIO(output(*asked, "--format", "csv")))
    assert list(row) == ["atom", "Z", *columns] and row["Z"] == "carol"
    [entry], *_ = json.loads(output(*asked, "--json")).values()
    assert entry["bindings"] == {"Z": "carol"} and set(columns) < set(entry)


def test_bounds_and_estimates_have_frames_and_charts():
    pytest.importorskip("pandas"), pytest.importorskip("matplotlib")
    model = plp.parse("0.25::p('O\\'Neil').")
    for result in (model.bounds("p(X)"), model.estimate("p(X)", seed=1, confidence=0.9999)):
        [row] = result.to_pandas().itertuples()
        assert row.X == "O'Neil" and row.low <= 0.25 <= row.high
        assert "p('O'Neil')" in result.draw().svg()


@pytest.mark.parametrize("keywords", [{"top": 0}, {"top": 1.5}, {"above": 2}, {"fill": "yes"}])
def test_a_wrong_ranking_is_refused(keywords):
    with pytest.raises(plp.PlpError, match=next(iter(keywords))):
        plp.parse("a.").query("a", **keywords)


def test_another_thread_cancels_a_question():
    watch = plp.Watch()
    threading.Timer(0.05, watch.cancel).start()
    with pytest.raises(plp.LimitError, match="request"):
        plp.parse(ENDLESS).query("slow", watch=watch)
