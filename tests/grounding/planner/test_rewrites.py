"""Each natural phrasing is right, and its lineage grows no faster than the problem needs."""

import math
import random

import pytest

import plp
from tests.benchmarks import phrasings
from tests.grounding.planner.watching import planning

WAYS = [(problem, way) for problem in phrasings.SIZES for way in problem(6, random.Random(1))[2]]
CLOSURES = {
    "right": "t(X,Y) :- e(X,Z), t(Z,Y).",
    "double": "t(X,Y) :- t(X,Z), t(Z,Y).",
    "guarded": r"t(X,Y) :- t(X,Z), t(Z,Y), X \== Y.",
    "symmetric": "t(X,Y) :- t(Y,X). t(X,Y) :- t(X,Z), t(Z,Y).",
}


def chain(length):
    return " ".join(f"0.9::e({at},{at + 1})." for at in range(length))


def ground_rules(watch):
    return watch.stages["grounding"].figures["rules"]


def rules_to_answer(problem, way, size):
    data, expected, ways = problem(size, random.Random(size))
    watch = planning()
    answers = plp.parse("\n".join([*data, ways[way]])).query(watch=watch)
    assert {atom: answers[atom] for atom in expected} == pytest.approx(expected, rel=1e-9)
    return ground_rules(watch)


@pytest.mark.parametrize(("problem", "way"), WAYS, ids=[way for _, way in WAYS])
def test_a_phrasing(problem, way):
    is_quadratic = problem is phrasings.load or way == "sorted"
    small, large = (rules_to_answer(problem, way, size) for size in (30, 60))
    assert large < (5 if is_quadratic else 2.8) * small


@pytest.mark.parametrize("recursion", CLOSURES)
@pytest.mark.parametrize("goal", ["t(0,_)", "t(_,60)"])
def test_a_closure_has_one_table_from_either_end(recursion, goal):
    model, watch = plp.parse(chain(60), "t(X,Y) :- e(X,Y).", CLOSURES[recursion]), planning()
    assert model.query(goal, watch=watch)["t(0,60)"] == pytest.approx(0.9**60)
    assert ground_rules(watch) < 8 * 60


def test_independent_goals_are_not_multiplied_out():
    facts = " ".join(f"0.1::{name}({at})." for name in "abc" for at in range(25))
    watch = plp.Watch()
    found = plp.parse(facts, "q :- a(_), b(_), c(_).").probability("q", watch=watch)
    assert found == pytest.approx((1 - 0.9**25) ** 3) and ground_rules(watch) < 200


def test_a_label_still_makes_a_choice_for_each_value_of_all_variables():
    model = plp.parse("a(1). a(2). a(3). b(1). b(2). 0.1::q :- a(_), b(_).")
    assert model.probability("q", watch=planning()) == pytest.approx(1 - 0.9**6)


def test_a_recursion_that_is_called_from_every_node_shares_its_tables():
    rules = "t(X,Y) :- goal(X,Y). t(X,Y) :- e(X,Z), t(Z,Y). goal(200,end). q(X) :- e(X,_), t(X,_)."
    watch = plp.Watch()
    assert plp.parse(chain(200), rules).query("q(_)", watch=watch)["q(150)"] == pytest.approx(
        0.9**50
    )
    assert ground_rules(watch) < 15 * 200


@pytest.mark.parametrize("alleles", [3, 12])
def test_calls_that_share_their_ancestors_are_not_turned(alleles):
    """Each would walk the ancestors alone, and the evidence would tie all the walks together."""
    text = "; ".join(f"1/{alleles}::gene(0,{allele})" for allele in range(alleles)) + "."
    text += " ".join(f" 0.9::parent({at + 1},{at})." for at in range(40))
    text += " gene(P,G) :- parent(P,Q), gene(Q,G). q(P) :- gene(P,G), G < 2."
    watch = planning()
    answers = plp.parse(text).query(*(f"q({at})" for at in range(40)), watch=watch)
    assert answers["q(9)"] == pytest.approx(0.9**9 * 2 / alleles)
    assert any("turned back" in line for line in watch.plan) == (alleles == 12)
    assert ground_rules(watch) < 40 * (alleles + 4)


def test_a_join_down_a_hierarchy_is_read_once():
    facts = [f"0.1::fraud({at})." for at in range(20)]
    facts += [
        f"0.5::placed({at // 3},{at}). 0.5::item({at},a). 0.5::item({at},b)." for at in range(60)
    ]
    model, watch = plp.parse(*facts, "q :- fraud(C), placed(C,O), item(O,_)."), planning()
    assert model.probability("q", watch=watch) == pytest.approx(1 - (0.9 + 0.1 * 0.625**3) ** 20)
    assert watch.stages["compiling"].figures == {"parts by read once": 1}


def test_a_list_in_a_labelled_clause_is_still_only_measured():
    text = """0.5::f(X,Y) :- between(1,3,X), between(1,40,Y). d(1). d(2). d(3). k(2).
        0.5::p(X) :- d(X), findall(Y, f(X,Y), L), length(L,N), N > 38, k(X)."""
    watch = planning()
    assert plp.parse(text).query("p(_)", watch=watch)["p(2)"] == pytest.approx(41 * 0.5**41)
    assert watch.plan


def test_a_query_that_grounds_at_once_is_planned_only_if_it_is_hard_as_written():
    def rules(size):
        facts = " ".join(f"0.1::{name}({at})." for name in "abc" for at in range(size))
        model, watch = plp.parse(facts, "q :- a(_), b(_), c(_)."), plp.Watch()
        assert model.probability("q", watch=watch) == pytest.approx((1 - 0.9**size) ** 3)
        return ground_rules(watch)

    assert rules(4) == 4**3 and rules(12) < 50


@pytest.mark.parametrize(
    "rules",
    [
        "q(N) :- findall(I, c(I), L), exclude(>(11), L, M), length(M, N).",
        """q(N) :- findall(I, c(I), L), big(L, M), length(M, N).
        big([], []). big([X|T], R) :- (X < 11 -> R = S ; R = [X|S]), big(T, S).""",
        """q(N) :- numlist(11, 40, Is), maplist(side, Is, L), include(==(h), L, M), length(M, N).
        0.5::side(I, h); 0.5::side(I, t).""",
    ],
)
def test_a_filter_is_fused_with_the_goals_on_both_sides(rules):
    model = plp.parse("0.5::c(I) :- between(1, 40, I).", rules)
    assert model.probability("q(15)", timeout=20) == pytest.approx(math.comb(30, 15) / 2**30)


@pytest.mark.parametrize(
    "check",
    [
        r"absent(Z,V), w(Z,Y,[Z|V],P). absent(_,[]). absent(X,[Y|T]) :- X \= Y, absent(X,T).",
        r"\+ member(Z,V), w(Z,Y,[Z|V],P). member(X,[X|_]). member(X,[_|T]) :- member(X,T).",
    ],
)
def test_a_visited_list_may_have_the_users_own_test_and_an_unread_route(check):
    links = " ".join(f"0.5::e({at},{at + step})." for at in range(60) for step in (1, 2))
    model = plp.parse(links, "c(X,Y) :- e(X,Y) ; e(Y,X). t(0). t(Y) :- t(X), c(X,Y).")
    model = model.extend(r"q :- w(0,60,[0],_). w(X,X,V,V). w(X,Y,V,P) :- X \== Y, c(X,Z), " + check)
    assert model.probability("q", timeout=20) == pytest.approx(model.probability("t(60)"))


@pytest.mark.parametrize("goal", [r"\+ \+ some", "once(some)", "(some -> true)"])
def test_certain_code_still_stops_at_its_first_solution(goal):
    search = "some :- n(S), between(1, inf, K), K * S > 9, n(_). n(1). n(2). 0.5::c."
    assert plp.parse(search).probability(f"c, {goal}", watch=planning()) == 0.5
