"""A plan changes nothing that can be seen: planned against unplanned, and against brute force."""

import math
import os
import random
from collections import Counter
from itertools import compress, count, product

import pytest
from hypothesis import given

import plp
from plp.grounding.planner import ranges
from plp.grounding.planner.stored import Stored
from plp.grounding.planning import Fidelity
from plp.inference.choices import relevant_choices
from plp.inference.goals import grounded
from plp.limits import Budget
from tests.grounding.planner.programs import Generator
from tests.grounding.planner.watching import planning
from tests.oracle import Oracle
from tests.random_programs import PROGRAMS

FIRST, LAST = map(int, os.environ.get("PLP_SEEDS", "0 150").split())


def misjudge_sizes(patch, seed):
    """Make small tables look large and uneven, so that every rewrite and many orders are tried."""

    def drawn(stored, column):
        return random.Random(f"{seed} {stored.predicate.key} {column}").choice([2, 5, 30, 200])

    patch.setattr(Stored, "size", property(lambda stored: 20.0 * drawn(stored, -1)))
    varieties = property(lambda it: [drawn(it, column) for column in range(it.predicate.arity)])
    patch.setattr(Stored, "varieties", varieties)
    patch.setattr(ranges, "_FEWEST_ROWS", 1.0)


def outcome(model, **options):
    """The answers that hold in some world, or the error."""
    try:
        answers = model.query("top(_,_,_)", **options)
    except plp.ProgramError as error:
        return str(error)
    return {str(atom): probability for atom, probability in answers.items() if probability > 0}


def assert_same(found, expected, text):
    is_error = isinstance(found, str) or isinstance(expected, str)
    assert found == (expected if is_error else pytest.approx(expected, rel=1e-9)), text


def program(seed, has_labels):
    generator = Generator(seed, has_labels)
    facts = {weight: generator.fact() for weight in (0.15, 0.3, 0.45, 0.6, 0.75, 0.9)}
    return generator.rules() + f"\n{generator.fact()}.\n", facts


@pytest.mark.parametrize("seed", range(FIRST, LAST))
def test_a_plan_changes_no_answer_no_error_and_no_relevant_choice(seed, monkeypatch):
    rules, facts = program(seed, has_labels=True)
    text = rules + " ".join(f"{weight}::{fact}." for weight, fact in facts.items())
    misjudge_sizes(monkeypatch, seed)
    planned, written = plp.parse(text), plp.parse(text, plan=False)
    expected = outcome(written)
    assert_same(outcome(planned, watch=planning()), expected, text)

    def choices(model, fidelity):
        found = grounded(
            model.program, ["top(_,_,_)"], None, False, Budget(planning()), None, fidelity
        )
        return {
            found.answer_text(at): set(
                map(found.lineage.symbols.key, relevant_choices(found.lineage, [literal]))
            )
            for at, literal in enumerate(found.answers)
            if found.answer_text(at) in expected
        }

    if not isinstance(expected, str):
        fidelity = [Fidelity.CHOICES, Fidelity.RULES][seed % 4 == 0]
        assert choices(planned, fidelity) == choices(written, fidelity), text


@pytest.mark.parametrize("seed", range(FIRST, LAST, 6))
def test_a_plan_means_in_each_world_what_its_certain_program_does(seed, monkeypatch):
    # In `aggregate_all` a certain goal counts for each proof, and an uncertain one once.
    drawn = (program(f"{seed} {attempt}", has_labels=False) for attempt in count())
    rules, facts = next(each for each in drawn if "aggregate_all" not in each[0])
    text = rules + " ".join(f"{weight}::{fact}." for weight, fact in facts.items())
    misjudge_sizes(monkeypatch, seed)
    found, expected = outcome(plp.parse(text), watch=planning()), Counter()
    certain = plp.parse(rules, plan=False)
    for world in product([True, False], repeat=len(facts)) if isinstance(found, dict) else []:
        weight = math.prod(p if holds else 1 - p for p, holds in zip(facts, world, strict=True))
        held = " ".join(f"{fact}." for fact in compress(facts.values(), world))
        expected.update(dict.fromkeys(outcome(certain.extend(held)), weight))
    assert isinstance(found, str) or found == pytest.approx(expected, rel=1e-9), text


@given(PROGRAMS)
def test_a_plan_agrees_with_the_oracle(program):
    oracle = Oracle(program)
    if oracle.has_undecided_atom() or not oracle.weight_of(program.evidence):
        return
    with pytest.MonkeyPatch.context() as patch:
        misjudge_sizes(patch, len(program.clauses))
        answers = plp.parse(str(program)).query(watch=planning())
    for atom in program.queries:
        assert answers[str(atom)] == pytest.approx(float(oracle.probability(atom)), rel=1e-9, abs=0)


COINS = " ".join(f"0.5::c(k{at % 2},{at}). 0.4::s(k{at % 3},{at})." for at in range(1, 7))


DECEPTIVE = r"""
top(0,0,0) :- T is 6, c(K,S), S < T, \+ (s(K,U), S < U, U < T).

top(T,0,0) :- c(_,T), c(K,S), S < T, \+ (s(J,U), J \= K, S < U, U < T).

o(P,M) :- aggregate_all(max(A), (n(P,A), c(_,_)), M).
n(f(K,x),A) :- c(K,A). top(M,0,0) :- o(f(k1,_),M).

f(any,_). f(only(K),K). top(M,0,0) :- b(only(k1),M).
b(F,M) :- f(F,K), aggregate_all(max(P), (s(_,_), c(K,P)), M).

k(k0). k(k1). t(X,Y) :- findall(I,c(X,I),L), length(L,N), k(Y), N >= 2. top(A,0,0) :- t(A,A).

d(k1,1). d(k5,0).
top(K,0,0) :- d(K,_), bagof(I,c(K,I),L), length(L,N), d(K,D), B is 3/D, N >= B.

l(X) :- findall(Y,c(_,Y),L), \+ member(2,L), member(X,L). evidence(l(_)). top(0,0,0).

l(X) :- findall(Y,c(_,Y),L), \+ member(2,L), member(X,L). top(X,0,0) :- possible(l(X)).

aggregate_all(1,2,3). top(0,0,0) :- c(_,_), c(_,_), aggregate_all(X,_,_), \+ c(_,X).

b(3). b(2). b(1). o([1,2,3]). n(1). n(2). n(3). n(4).
top(N,0,0) :- c(_,1), o(L), findall(X,(n(X),b(X)),L), length(L,N).

v(2,1.0). v(1,1). n(1). n(2). n(3).
top(M,0,0) :- c(_,1), aggregate_all(max(V),(n(X),n(_),v(X,V)),M).

top(0,0,0) :- include(c(k0),[1,2,3,4],L), length(L,foo).

l([a|b]). l([c]). ok([c]). top(0,0,0) :- l(L), length(L,N), c(_,_), c(_,N), ok(L).
"""


@pytest.mark.parametrize("rules", DECEPTIVE.split("\n\n"))
@pytest.mark.parametrize("seed", range(4))
def test_shapes_that_only_look_safe(rules, seed, monkeypatch):
    misjudge_sizes(monkeypatch, seed)
    expected = outcome(plp.parse(COINS, rules, plan=False))
    assert_same(outcome(plp.parse(COINS, rules), watch=planning()), expected, rules)
