"""What a user sees of the planner, and what they must not."""

import math

import pytest

import plp
from tests.grounding.planner.watching import planning
from tests.processes import ACADEMIC, run

RIGHT = "t(X,Y) :- e(X,Y).\nt(X,Y) :- e(X,Z), t(Z,Y).\n"
CHAIN = RIGHT + "".join(f"0.9::e({at},{at + 1}).\n" for at in range(30))
PAIRS = "n(1). n(2). n(3). 0.5::k(3,1). 0.5::k(1,2).\n"


def test_one_flag_prints_the_plan_and_one_turns_it_off():
    asked = ACADEMIC, "-g", "citesTransitively(p3,Y)", "--plan"
    planned, written = run(*asked), run(*asked, "--no-plan")
    assert planned.stdout == written.stdout != ""
    assert "citesTransitively(X,Z), cites(Z,Y)" in planned.stderr
    assert written.stderr == "% Every clause runs as it is written.\n"


def test_the_library_and_the_prompt_show_the_same_plan():
    plan = plp.load(ACADEMIC).plan("citesTransitively(p3,Y)")
    assert "a linear closure" in plan
    assert plan in run("repl", ACADEMIC, stdin=":query citesTransitively(p3,Y) --plan\n").stderr
    assert "as it is written" in plp.load(ACADEMIC, plan=False).plan("citesTransitively(p3,Y)")


@pytest.mark.parametrize(
    "rule",
    [
        "q(X) :- n(X), n(Y), write(X-Y), k(X,Y).",
        "q(X) :- p(X,_), write(X). p(X,Y) :- n(Y), n(X), k(X,Y).",
        "q(L) :- findall(X-Y, p(X,Y), L). p(X,Y) :- n(Y), n(X), k(X,Y).",
        "q(X) :- (p(X,_) -> true). p(X,Y) :- n(Y), n(X), k(X,Y).",
        "q(N) :- n(X), n(Y), seq(N), k(X,Y).",
        "q(E) :- catch(p, error(E,_), true). p :- n(X), n(Y), 1 // (X-Y) > 5, k(X,Y).",
        "q(L) :- (n(Y), n(X), possible(k(X,Y)), assertz(s(X)), fail ; findall(Z, s(Z), L)).",
    ],
)
def test_orders_and_effects_are_those_of_the_clauses(rule):
    def seen(**settings):
        written = []
        answers = plp.parse(PAIRS, rule, output=written.append, **settings).query(
            "q(_)", watch=planning()
        )
        return {str(atom): round(p, 12) for atom, p in answers.items()}, "".join(written)

    assert seen() == seen(plan=False) and seen()[0]


def test_an_error_names_the_users_goal():
    def error(**settings):
        model = plp.parse(PAIRS, "q :- n(X), n(Y), k(X,Y), Z is 1 // (Y-1), Z > 0.", **settings)
        with pytest.raises(plp.ProgramError) as raised:
            model.query("q", watch=planning())
        return str(raised.value), raised.value.notes

    assert error() == error(plan=False)


def test_an_explanation_shows_the_users_clauses():
    planned, written = (
        plp.parse(CHAIN, plan=plan).explain("t(0,Y), Y > 2", proofs=1) for plan in (1, 0)
    )
    assert "a linear closure" in plp.parse(CHAIN).plan("t(0,Y), Y > 2")
    assert str(planned) == str(written)
    assert {"t(1,3)", "t(2,3)"} <= {step.text for step in planned.proofs[0].steps}


def test_no_name_of_the_planners_is_drawn_or_explained():
    facts = " ".join(f"0.1::{name}({at})." for name in "abc" for at in range(9))
    model = plp.parse(facts, r"q :- a(X), b(Y), c(_), X < Y, \+ a(Y).")
    assert "#" in model.plan("q")
    assert "'q#" not in str(model.explain("q")) + model.draw("q").dot


def test_the_other_tasks_agree_with_the_clauses():
    rules = "q :- a(_), b(_). r :- findall(X, a(X), L), n(L, N), N > 1."
    fold = "n([], 0). n([_|T], N) :- n(T, M), N is M+1."
    facts = " ".join(f"t(0.{at + 2})::{name}({at})." for name in "ab" for at in range(4))
    examples = [{"q": True, "r": False}, {"q": False}, {"r": True}] * 2

    def results(plan):
        model = plp.parse(rules, fold, facts.replace("t(", "("), plan=plan)
        return [
            plp.parse(rules, fold, facts, plan=plan).fit(examples, watch=planning()).log_likelihood,
            model.mpe("q, r", watch=planning()).probability,
            model.map("q", "r", watch=planning()).probability,
            *model.bounds("q", given="r", watch=planning())["q"],
        ], model

    (planned, model), (written, _) = results(True), results(False)
    assert planned == pytest.approx(written, rel=1e-8)
    _, low, high = model.estimate("q", given="r", seed=1, confidence=0.9999, watch=planning())["q"]
    assert low < written[-1] < high


@pytest.mark.parametrize(
    ("rule", "advice"),
    [
        ("q(M) :- findall(I, c(I), L), reverse(L, M).", "a list for each world"),
        ("q(X) :- write(''), c(X), c(_), c(_), c(_), c(_), c(_).", "has an effect"),
    ],
)
def test_the_error_at_a_limit_names_the_slow_clause(rule, advice):
    model = plp.parse("0.5::c(I) :- between(1, 60, I).\n" + rule, output=len)
    with pytest.raises(plp.LimitError) as raised:
        model.query("q(_)", timeout=1)
    [note] = raised.value.notes
    assert advice in note.message and note.span.line == 2 and note.hint


def test_work_inside_a_builtin_calls_for_a_plan_too():
    model = plp.parse(
        "0.01::c(I) :- between(1, 400, I). q :- aggregate_all(count, c(_), N), N > 2."
    )
    watch = plp.Watch()
    expected = 1 - sum(math.comb(400, k) * 0.01**k * 0.99 ** (400 - k) for k in range(3))
    assert model.probability("q", watch=watch) == pytest.approx(expected)
    assert watch.stages["grounding"].figures["rules"] < 10 * 400


def test_a_proof_whose_list_only_the_plan_can_hold_is_shown_by_its_choices():
    rules = "l(L) :- findall(I, c(I), L). q :- l(L), append(_, [3, 7 | _], L)."
    why = plp.parse("0.5::c(I) :- between(1, 21, I).", rules).explain("q", proofs=1)
    assert why.probability == pytest.approx(0.5**5)
    assert {"c(3)", "\\+c(5)", "c(7)"} <= {step.text for step in why.proofs[0].steps}
