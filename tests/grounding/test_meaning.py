"""What a program means does not rest on its other queries, its impossible facts or its spelling."""

import math
import random
from itertools import permutations

import pytest

import plp
from tests.grounding.asking import answers

PATHS = "0.5::e(a,b). 0.5::e(b,c). 0.5::e(a,c). p(X,Y) :- e(X,Y). p(X,Y) :- e(X,Z), p(Z,Y). "
REFLEXIVE = "0.5::e(a,b). 0.5::e(b,a). path(X,X). path(X,Y) :- e(X,Z), path(Z,Y). "

# A program, a goal, and its answers.
EXAMPLES = {
    "an instance of a general answer": (
        REFLEXIVE,
        "path(X,Y)",
        {"path(_A,_A)": 1, "path(a,a)": 1, "path(b,b)": 1, "path(a,b)": 0.5, "path(b,a)": 0.5},
    ),
    "an instance in a subquery": (
        REFLEXIVE + "q(P) :- subquery(path(X,Y), P), X == a, Y == a.",
        "q(_)",
        {"q(1.0)": 1},
    ),
    "an instance as evidence": (
        "0.5::a. p(_). p(1) :- a. evidence(p(_)).",
        "a",
        {"a": 0.5},
    ),
    "an item for each proof": (
        PATHS + "n(N) :- findall(Y, p(a,Y), L), length(L,N).",
        "n(_)",
        {"n(0)": 0.25, "n(1)": 0.375, "n(2)": 0.25, "n(3)": 0.125},
    ),
    "an atom counts once": (
        PATHS + "n(N) :- aggregate_all(count, p(a,_), N).",
        "n(_)",
        {"n(0)": 0.25, "n(1)": 0.375, "n(2)": 0.375},
    ),
    "a fact that is written twice adds once": (
        "0.5::v(3). 0.5::v(3). s(S) :- aggregate_all(sum(X), v(X), S).",
        "s(_)",
        {"s(0)": 0.25, "s(3)": 0.75},
    ),
    "an atom counts once through a closure": (
        "0.5::v(1,a). 0.5::v(1,b). w(X) :- call(v, X, _). n(N) :- aggregate_all(count, w(_), N).",
        "n(_)",
        {"n(0)": 0.25, "n(1)": 0.75},
    ),
    "plain Prolog counts each proof, beside chance": (
        PATHS + "two. two. n(N) :- aggregate_all(count, (two, p(b,_)), N).",
        "n(_)",
        {"n(0)": 0.5, "n(2)": 0.5},
    ),
    "a label of 0 is no chance": (
        "v(1). v(1). 0.0::v(2). 0::v(3). n(N) :- aggregate_all(count, v(_), N).",
        "n(_)",
        {"n(2)": 1},
    ),
    "a bag has an atom at its first proof": (
        "0.5::v(2). v(1). v(2). b(L) :- aggregate_all(bag(X), v(X), L).",
        "b(_)",
        {"b([2,1])": 0.5, "b([1,2])": 0.5},
    ),
    "a cut after an impossible fact": ("0.0::f(b). f(a). r(X) :- f(X), !.", "r(_)", {"r(a)": 1}),
    "an error after an impossible fact": (
        "0::f(0). f(1). r(X) :- f(Y), X is 1//Y.",
        "r(_)",
        {"r(1)": 1},
    ),
    "an impossible instance of evidence": (
        "0.0::f(b). 0.5::f(a). evidence(f(_)).",
        "f(a)",
        {"f(a)": 1},
    ),
    "an impossible first proof": (
        "0.0::f(b). f(a). f(b). l(L) :- all(X, f(X), L).",
        "l(_)",
        {"l([a,b])": 1},
    ),
    "an impossible fact is still possible": (
        "0.0::f(b). 0.5::f(a). q :- all(X, f(X), _), possible(f(b)).",
        "q",
        {"q": 0.5},
    ),
    "an asserted LPAD": (":- assertz(a:0.3).", "a", {"a": 0.3}),
    "a character that Unicode would split": (
        "q(C) :- char_code(A, 2392), char_code(A, C).",
        "q(_)",
        {"q(2392)": 1},
    ),
    "sort keeps copies apart": (
        "0.5::x. 0.5::y. p(f(_)) :- x. p(f(_)) :- y."
        " a(N) :- findall(X,p(X),L), sort(L,S), length(S,N).",
        "a(_)",
        {"a(0)": 0.25, "a(1)": 0.5, "a(2)": 0.25},
    ),
    "an LPAD beside a module": ("a:0.3. 0.1::a. q :- lists:member(1,[1]), a.", "q", {"q": 0.37}),
    "an LPAD beside a scope": ("a:0.3. s:b. q :- s:b, a.", "q", {"q": 0.3}),
    "an LPAD with its label in data": ("w(1,0.3). a(X):P :- w(X,P).", "a(_)", {"a(1)": 0.3}),
    "a scope with its goals in data": ("s:X :- member(X,[a,b]).", "s:b", {"s:b": 1}),
    "a scope of scopes": ("0.5::s:a. t:X :- s:X.", "t:_", {"t:a": 0.5}),
    "a scope of a number": ("age:30.", "age:_", {"age:30": 1}),
    "a scope of a goal named like a function": ("s:log(x).", "s:_", {"s:log(x)": 1}),
    "a library's own predicate": ("member(_, _) :- fail. q :- lists:member(a,[a]).", "q", {"q": 1}),
    "a closure in a module": (
        "s:a. q(L) :- maplist(lists:sum_list, [[1,2]], L), user:true, system:is_list(L).",
        "q(_)",
        {"q([3])": 1},
    ),
    "a scope named like a module": ("0.5::user:a. a.", "user:a", {"user:a": 0.5}),
    "ProbLog's tilde": ("0.3~a. P~b(P). q :- a, b(0.5).", "q", {"q": 0.15}),
    "a tilde of one's own": (":- op(700, xfx, ~). a ~ b.", "a ~ b", {"a~b": 1}),
    "accents": (
        "0.5::met('Zo\u00eb', \"\u00e9\"). 0.5::zoe\u0308. city('a\xa0b')."
        " q :- atom_concat('Zoe', '\\x308\\', N), met(N, \"e\u0301\"), zo\u00eb, city('a b').",
        "q",
        {"q": 0.25},
    ),
}


@pytest.mark.parametrize("beside", ["", " 0.0::e(c,a). 0.0::v(1)."])
@pytest.mark.parametrize(("text", "goal", "expected"), EXAMPLES.values(), ids=EXAMPLES)
def test_example(text, goal, expected, beside):
    if text.startswith(REFLEXIVE):
        beside = ""  # An impossible edge has impossible instances, which a general answer covers.
    assert answers(text + beside, goal) == pytest.approx(expected)
    assert answers(str(plp.parse(text)), goal) == pytest.approx(expected)


def test_a_ground_query_has_its_own_answer_beside_a_general_one():
    text = "0.5::q(1). 0.5::q(2). d(1). p(X) :- \\+ q(X), d(X). query(p(_)). query(p(1))."
    assert answers(text) == {"p(1)": 0.5}


def test_a_circuit_keeps_an_impossible_fact_for_another_weight():
    circuit = plp.parse("0.0::f(b). f(a). two :- all(X, f(X), [_,_]).").compile("two")
    assert circuit.probability({"f(b)": 0.5}) == 0.5


def test_a_module_of_ones_own_can_be_named(tmp_path):
    (tmp_path / "m.pl").write_text(":- module(m, [a/0]). a:0.5. b:0.25.")
    text = ":- use_module(m). q :- m:a, m:b."
    assert answers(plp.parse(text, folder=tmp_path)._program, "q") == {"q": 0.125}


def test_accents_from_python_are_composed():
    model = plp.parse("0.5::met('Zo\u00eb').")
    decomposed = plp.Term("met", "Zoe\u0308")
    assert model.query(decomposed)[decomposed] == model.query("met(_)")["met('Zoe\u0308')"] == 0.5


def test_samples_agree_with_queries_on_a_cycle():
    text = PATHS + "0.5::e(c,a). n(N) :- findall(Y, p(a,Y), L), length(L,N). "
    exact = plp.parse(text).query("n(_)")
    forward = plp.parse(text + "normal(0,1)::x. m(N) :- value(x,_), n(N).")
    estimates = forward.estimate("m(_)", count=600, seed=1)
    for number in range(4):
        estimate = estimates[f"m({number})"].probability
        assert estimate == pytest.approx(exact[f"n({number})"], abs=0.07)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("0.3::rain. 0.8::evidence(rain,true).", "evidence/2 cannot have a probability"),
        ("0.3::rain. 0.8::evidence(rain) :- true.", "evidence/1 cannot have a probability"),
        ("0.3::rain. evidence(rain):0.8.", "evidence/1 cannot have a probability"),
        ("0.3::rain. 0.5::query(rain).", "query/1 cannot have a probability"),
        ("0.3::rain. :- evidence(rain).", "no effect as a directive"),
        ("0.3::rain. evidence(rain, true, 0.8).", "this has three"),
        ("rain. coin(X) ~ bernoulli(0.5) :- X = 1.", "is not a distribution"),
        (":- set_prolog_flag(prefer_rationals, true).", "always false"),
    ],
)
def test_what_would_have_no_effect_is_refused(text, words):
    with pytest.raises(plp.PlpError, match=words):
        plp.parse(text).query("rain")
    with pytest.raises(plp.PlpError, match=words):
        next(plp.parse(text).sample("rain"))


def value_of(expression):
    (answer,) = plp.parse("").query(f"X is {expression}")
    return answer.args[0]


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("0.6 - 0.4", 0.2),
        ("0.1 + 0.2", 0.3),
        ("1.1 - 1", 0.1),
        ("123456789.12 + 0.01", 123456789.13),
        ("log(1000) / log(10)", 3.0),
        ("max(0.1 + 0.2, 0)", 0.3),
        ("pi", math.pi),
        ("tanh(18)", math.tanh(18)),
        ("1 / 3", 1 / 3),
        ("1700000000000001 / 1", 1700000000000001.0),
        ("max(0.30000000000000004, 0.1)", 0.30000000000000004),
        ("0.30000000000000004 + 0", 0.30000000000000004),
        ("1 + epsilon", 1 + math.ulp(1.0)),
        ("1 + 1.0e-15", 1 + 1e-15),
        ("1 - 2 ** -53", 1 - 2**-53),
    ],
)
def test_arithmetic_cleans_noise_and_loses_no_digit(expression, value):
    assert value_of(expression) == value


def test_results_that_are_no_short_decimal_are_pythons():
    shuffler = random.Random(0)
    pairs = [(shuffler.random(), shuffler.uniform(-9, 9)) for _ in range(300)]
    model = plp.parse("r(A,B,[S,P,Q]) :- v(A,B), S is A+B, P is A*B, Q is A/B.")
    for answer in model.with_facts("v", pairs).query("r(_,_,_)"):
        a, b, results = answer.args
        assert results == [a + b, a * b, a / b]


@pytest.mark.parametrize("signs", [(1, 1), (1, -1), (-1, 1), (-1, -1)])
def test_a_long_division_is_pythons(signs):
    dividend, divisor = signs[0] * 3**60000, signs[1] * 7**9000
    left, right = f"({signs[0]} * 3**60000)", f"({signs[1]} * 7**9000)"
    assert value_of(f"{left} // {right}") == dividend // divisor
    assert value_of(f"{left} mod {right}") == dividend % divisor


@pytest.mark.parametrize(
    "goal",
    [
        "between(1,inf,_), X is 3**100000 mod 7**50000, X < 0",
        "twice(60, E), X is E, X < 0",
    ],
)
def test_a_timeout_holds_inside_arithmetic(goal):
    model = plp.parse("twice(0,1). twice(N,E+E) :- N > 0, M is N-1, twice(M,E).")
    with pytest.raises(plp.LimitError, match="time limit"):
        model.query(goal, timeout=0.05)


FOLDS = ["sum_list", "max_list", "min_list", "max_member_", "front", "back"]
OWN_FOLDS = """max_member_(L, M) :- max_member(M, L).
front(L, R) :- add(L, 0, R). add([], A, A). add([H|T], A, R) :- B is A + H, add(T, B, R).
back([], 0). back([H|T], R) :- back(T, A), R is A + H.
"""


@pytest.mark.parametrize("fold", FOLDS)
@pytest.mark.parametrize("seed", range(4))
def test_a_folded_list_equals_the_unfolded_one(fold, seed):
    pool = [1, 1.0, 2, 0.1, 0.2, 1 / 3, 2 / 3, 1e16, -1e16, 0.7, math.pi]
    facts = " ".join(f"0.5::v({value!r})." for value in random.Random(seed).choices(pool, k=6))
    text = f"""{facts} {OWN_FOLDS} folded(R) :- findall(X, v(X), L), {fold}(L, R).
        unfolded(R) :- findall(X, v(X), L), M = L, {fold}(M, R)."""
    folded = {"un" + atom: p for atom, p in answers(text, "folded(_)").items()}
    assert folded == pytest.approx(answers(text, "unfolded(_)"))


@pytest.mark.parametrize("seed", range(12))
def test_the_choices_of_an_explanation_do_not_depend_on_the_order_of_clauses(seed):
    clauses = ["0.6::x.", "0.7::c.", "a :- x.", "a :- b.", "b :- a.", "a.", "q :- c, \\+ b.", "q."]
    random.Random(seed).shuffle(clauses)
    assert plp.parse(" ".join([*clauses, "r :- a. r :- q."])).mpe("r").probability == 0.6


@pytest.mark.parametrize("clauses", [*permutations(["r(1).", "0.6::r(2).", "r(1) :- a."])])
def test_nor_do_those_of_a_condition_that_is_only_a_test(clauses):
    model = plp.parse("0.9::a. 0.7::b. q :- b, (r(_) -> true ; fail). " + " ".join(clauses))
    assert model.mpe("q").probability == 0.7


def test_too_many_proofs_beside_an_uncertain_cycle_are_refused():
    text = """0.3::stress(X) :- between(1,3,X). 0.2::sways(X,Y) :- between(1,3,X),
        between(1,3,Y), X \\= Y.
        smokes(X) :- stress(X). smokes(X) :- sways(Y,X), smokes(Y)."""
    assert len(answers(text, "setof(X, smokes(X), L)")) == 7
    with pytest.raises(plp.ProgramError, match="cycle in some worlds only"):
        answers(text, "findall(X, smokes(X), L)")
