"""`limit`, `order_by`, `distinct`, `aggregate`, `dif` and lambdas, in each world."""

import math
from collections import Counter
from itertools import compress, product

import pytest

import plp

ROWS = [("a", 3, 0.5), ("b", 1, 0.3), ("a", 2, 0.6), ("c", 3, 1.0), ("b", 5, 0.2)]
FACTS = " ".join(f"{p}::s({key},{value})." for key, value, p in ROWS)


def by_key(rows):
    return {key: [value for other, value in rows if other == key] for key, _ in rows}


@pytest.mark.parametrize("plan", [True, False])
@pytest.mark.parametrize(
    ("body", "answers_in"),
    [
        ("limit(2, s(K,V))", lambda rows: rows[:2]),
        ("distinct(K, s(K,V))", lambda rows: [(k, vs[0]) for k, vs in by_key(rows).items()]),
        (
            "limit(2, order_by([desc(V), desc(K)], s(K,V)))",
            lambda rows: sorted(rows, key=lambda row: row[::-1], reverse=True)[:2],
        ),
        (
            "aggregate(sum(X), s(K,X), V)",
            lambda rows: [(k, sum(v)) for k, v in by_key(rows).items()],
        ),
        (
            "aggregate(count, X^s(K,X), V)",
            lambda rows: [(k, len(v)) for k, v in by_key(rows).items()],
        ),
        (
            "dif(K, J), s(K,V), s(J,V)",
            lambda rows: [(k, v) for k, v in rows for j, w in rows if j != k and w == v],
        ),
        (
            "member(K, [a,b]), maplist([X]>>s(K,X), [V]), V > 1",
            lambda rows: [(k, v) for k, v in rows if k != "c" and v > 1],
        ),
    ],
)
def test_each_world_has_its_own_answers(body, answers_in, plan):
    expected = Counter()
    for world in product([True, False], repeat=len(ROWS)):
        weight = math.prod(
            p if holds else 1 - p for holds, (*_, p) in zip(world, ROWS, strict=True)
        )
        for key, value in set(answers_in([row[:2] for row in compress(ROWS, world)])):
            expected[f"q({key},{value})"] += weight
    watch = plp.Watch()
    watch.plan = [] if plan else None
    answers = plp.parse(FACTS, f"q(K,V) :- {body}.").query("q(_,_)", above=0, watch=watch)
    assert {str(atom): p for atom, p in answers.items()} == pytest.approx(+expected)


def test_the_first_of_many_uncertain_solutions_take_polynomial_time():
    model = plp.parse("0.5::c(I) :- between(1, 200, I). q(I) :- limit(2, c(I)).")
    assert model.query("q(_)")["q(100)"] == pytest.approx(100 * 0.5**100)


def test_a_lambda_in_a_probabilistic_clause():
    assert plp.parse("0.5::q :- maplist([X]>>(X > 0), [1,2]).").probability("q") == 0.5


def test_a_dif_that_its_clause_leaves_open_is_refused():
    with pytest.raises(plp.ProgramError, match="cannot tell yet"):
        plp.parse("p(X,Y) :- dif(X,Y), true. q :- p(A,B), A = B.").query("q")


def test_a_programs_own_predicates_of_these_names_win():
    own = "q :- dif(X,Y), X = 1, Y = 1, limit(road,high), distinct(a,b). dif(_,_)."
    assert plp.parse(own, "limit(road,high). distinct(a,b).").probability("q") == 1


@pytest.mark.parametrize(
    "goal",
    [
        "limit(1, c(X))",
        "distinct(c(X))",
        "distinct(X, c(X))",
        "order_by([asc(X)], c(X))",
        "aggregate(sum(Y), c(Y), X)",
        "include([Y]>>c(Y), [1], [X])",
    ],
)
def test_a_goal_inside_one_is_asked_as_it_is_and_belongs_to_its_module(tmp_path, goal):
    assert list(plp.parse("0.5::c(1).").query(goal).values()) == [0.5]
    (tmp_path / "own.pl").write_text(f":- module(own, [q/1]). 0.5::c(1). q(X) :- {goal}.")
    (tmp_path / "main.pl").write_text(":- use_module(own). c(2).")
    assert plp.load(tmp_path / "main.pl").query("q(_)") == {"q(1)": 0.5}


def test_a_module_may_have_data_of_these_names(tmp_path):
    (tmp_path / "own.pl").write_text(":- module(own, [limit/2]). high. limit(road, high).")
    (tmp_path / "main.pl").write_text(":- use_module(own).")
    assert plp.load(tmp_path / "main.pl").probability("limit(road, high)") == 1
