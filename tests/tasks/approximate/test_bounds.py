"""Every bound on the way holds by the oracle, and the last ones meet."""

import random
from itertools import permutations

import pytest
from hypothesis import assume, given, settings

import plp
from plp.inference import agenda
from plp.inference.brackets import Brackets, Ranking
from plp.inference.context import Context
from plp.inference.goals import grounded
from plp.limits import Budget
from plp.tasks.approximate import refinement
from plp.tasks.approximate.bounds import refiner
from plp.tasks.approximate.bounds.cascade import Cascade
from plp.tasks.approximate.bounds.refiner import Relaxations, Walks
from plp.tasks.approximate.question import Question
from plp.tasks.query import task
from tests.benchmarks.programs import program as benchmark
from tests.oracle import Atom, Clause, Literal, Oracle, Program
from tests.random_programs import PROGRAMS


def question_from(text):
    """And the texts of its queries."""
    context = Context({})
    grounding = grounded(plp.parse(text).program, [], None, False, context.budget)
    texts = [*map(grounding.answer_text, range(grounding.answers.size))]
    return Question(grounding.lineage, grounding.answers, grounding.evidence, context), texts


def question_of(program):
    """And the exact answers, in its order."""
    oracle, (asked, texts) = Oracle(program), question_from(str(program))
    exact = {str(atom): float(oracle.probability(atom)) for atom in program.queries}
    return asked, [exact[text] for text in texts]


class Checked(Brackets):
    """Sees each bound before a better one can hide it."""

    def __init__(self, exact):
        super().__init__(len(exact), Ranking())
        self.exact = exact

    def raise_low(self, query, low):
        assert float(low) <= self.exact[query] * (1 + 1e-12)
        super().raise_low(query, low)

    def lower_high(self, query, high):
        assert float(high) >= self.exact[query] * (1 - 1e-12)
        super().lower_high(query, high)


@settings(max_examples=60)
@given(PROGRAMS)
def test_relaxations_enclose_the_answer_and_meet_at_it(monkeypatch, program):
    oracle = Oracle(program)
    assume(not oracle.has_undecided_atom() and oracle.weight_of(program.evidence))
    monkeypatch.setattr(refinement, "_FIRST_LEVEL", 1)
    monkeypatch.setattr(refinement, "_MOST_DRAWS", 1)
    for is_easy in [True, False] if program.evidence else [True]:
        monkeypatch.setattr(Question, "_is_easy", lambda *_, is_easy=is_easy: is_easy)
        asked, exact = question_of(program)
        brackets = Checked(exact)
        relaxations = Relaxations(asked, brackets, None)
        while brackets.open():
            relaxations.advance(1e7)
        assert [float(low) for low in brackets.low] == pytest.approx(exact, rel=1e-12, abs=0)


@pytest.mark.parametrize(("family", "size"), [("grid", 5), ("lattice", 7), ("smokers", 10)])
def test_all_the_methods_together(monkeypatch, family, size):
    monkeypatch.setattr(agenda, "_STEPS_IF_NARROW", 0)
    monkeypatch.setattr(refiner, "_FIRST_STEPS", 1000)
    monkeypatch.setattr(refiner, "_STEPS_A_LITERAL", 0)
    model = plp.parse(benchmark(family, size)[0])
    exact = list(model.query().values())
    monkeypatch.setattr(task, "Brackets", lambda *_: Checked(exact))
    found = model.bounds()
    assert not found.stopped
    assert list(found.values()) == [pytest.approx((p, p), rel=1e-12) for p in exact]


def test_a_query_that_is_sure_before_its_evidence_is_no_contradiction():
    """With only `a` known, both weights of the bound are 0."""
    asked = question_from("0.9::a. 0.1::b. e :- a, b. evidence(a). evidence(e). query(a).")[0]
    side = refiner._Bound(asked, asked.stratified, easy=1, is_upper=False)
    assert float(side._bound(0, asked.context)) == 0
    brackets = Brackets(1, Ranking())
    side.advance(1e7, 0, brackets)
    assert float(brackets.low[0]) == 1


def test_a_wide_grid_is_bounded_from_both_corners():
    asked = question_from(benchmark("grid", 14)[0])[0]
    brackets = Brackets(1, Ranking())
    Relaxations(asked, brackets, None).advance(2e6)
    assert 0 < float(brackets.high[0]) - float(brackets.low[0]) < 0.2


def test_far_evidence_leaves_a_cascade_its_bounds():
    asked = question_from(benchmark("smokers", 200)[0])[0]
    brackets = Brackets(200, Ranking())
    Walks(asked, brackets).advance(2e5)
    assert sum(map(float, brackets.high)) - sum(map(float, brackets.low)) < 0.35 * 200


def test_impossible_evidence_is_refused_beside_a_hard_query():
    text = benchmark("grid", 14)[0] + "0.5::a. b :- a. evidence(b). evidence(\\+a)."
    with pytest.raises(plp.EvidenceError, match="cannot hold together"):
        plp.parse(text).bounds()


def random_cascade(seed):
    rng = random.Random(seed)
    atoms = [Atom(f"a{index}") for index in range(rng.randint(3, 5))]
    weights = [(), ("0.9",), ("0.5",), ("0.5",), ("0.2",), ("0.2",), ("0.001",)]
    rules = [Clause((atom,), rng.choice(weights[1:])) for atom in atoms if rng.random() < 0.7]
    for head, body in rng.sample([*permutations(atoms, 2)], min(6, 10 - len(rules))):
        rules.append(Clause((head,), rng.choice(weights), (Literal(body),)))
    observed = rng.sample(atoms, rng.randint(0, 3))
    queries = [atom for atom in atoms if atom not in observed] or atoms
    evidence = [Literal(atom, rng.random() < 0.5) for atom in observed]
    return Program(tuple(rules), tuple(queries), tuple(evidence))


def test_walks_of_any_length_enclose_the_answer():
    widths = []
    for program in map(random_cascade, range(30)):
        if Oracle(program).weight_of(program.evidence):
            asked, exact = question_of(program)
            cascade = Cascade(asked.stratified, len(exact))
            for query, answer in enumerate(exact) if cascade.fits else ():
                for reach in (1.0, 3.0, 20.0, 1e12):
                    literal = asked.stratified.roots.literal[query]
                    low, high = cascade.bounds(literal, reach, Budget())
                    assert low <= answer <= high, program
                widths.append(high - low)
    assert len(widths) > 40
    assert sum(widths) / len(widths) < 0.1
