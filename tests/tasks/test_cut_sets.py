"""Lists of minimal proofs are complete within their limits, and importance follows its formulas."""

import math
import random
from itertools import combinations

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import plp
from plp.tasks.explain import proofs
from tests.oracle import Literal, Oracle, Program
from tests.processes import output
from tests.random_programs import PROGRAMS
from tests.tasks.test_against_oracle import with_choices_as_facts


def listed(model, goal, **limits):
    [dnf] = model.dnf(goal, **limits)
    probabilities = [proof.probability for proof in dnf.proofs]
    assert probabilities == pytest.approx(sorted(probabilities, reverse=True), rel=1e-9)
    return {frozenset(map(str, proof.literals)): proof.probability for proof in dnf.proofs}, dnf


@given(PROGRAMS, st.sampled_from([1, 2, 3]), st.sampled_from([0.0001, 0.11, 0.4]))
def test_the_list_holds_in_just_the_worlds_of_its_goal_and_limits_only_cut_it(program, size, above):
    goal = program.queries[0]
    program = Program(with_choices_as_facts(program), (goal,))
    oracle, model = Oracle(program), plp.parse(str(program))
    assume(not oracle.has_undecided_atom())
    every, dnf = listed(model, str(goal), size=100)
    assert dnf.complete and not any(a < b or b < a for a, b in combinations(every, 2))
    heads = [head for clause in program.clauses if clause.weights for head in clause.heads]
    for world in oracle.worlds():
        facts = {str(Literal(head, head in world.true)) for head in heads}
        assert any(cube <= facts for cube in every) == (goal in world.true)
    likely = {cube for cube, p in every.items() if p > above * (1 + 1e-12)}
    assert set(listed(model, str(goal), above=above)[0]) == likely
    if all(len(clause.heads) == 1 for clause in program.clauses):
        small = {cube for cube in every if len(cube) <= size}
        assert set(listed(model, str(goal), size=size)[0]) == small


def fault_tree(seed):
    """Its source, the chance of each event, and the test of whether some events fail it."""
    rng = random.Random(seed)
    chances = {f"e{at}": rng.randint(1, 99) / 1000 for at in range(10)}
    gates = {}
    for at in range(9):
        inputs = rng.sample([*chances, *gates, *gates], 3)
        gates[f"g{at}"] = rng.choice([all, any, any]), inputs

    def fails(node, events):
        if node in chances:
            return node in events
        return gates[node][0](fails(each, events) for each in gates[node][1])

    source = [f"{p}::{event}." for event, p in chances.items()]
    source += [
        f"{g} :- {(', ' if test is all else '; ').join(of)}." for g, (test, of) in gates.items()
    ]
    return "\n".join(source), chances, lambda events: fails("g8", events)


@pytest.mark.parametrize("seed", range(20))
def test_the_cut_sets_of_a_fault_tree(monkeypatch, seed):
    source, chances, fails = fault_tree(seed)
    subsets = [frozenset(each) for size in range(11) for each in combinations(chances, size)]
    minimal = [s for s in subsets if fails(s) and not any(fails(s - {event}) for event in s)]
    model = plp.parse(source)
    for size in (1, 2, 3):
        assert set(listed(model, "g8", size=size)[0]) == {s for s in minimal if len(s) <= size}
    monkeypatch.setattr(proofs, "_STEPS_PER_SEARCH", 4)  # So that the search gives up.
    monkeypatch.setattr(proofs, "_DIVES_PER_PROOF", 2)
    found, dnf = listed(model, "g8", limit=4)
    best = sorted((math.prod(map(chances.get, each)) for each in minimal), reverse=True)[:4]
    assert dnf.ranked and list(found.values()) == pytest.approx(best)


@pytest.mark.parametrize("seed", range(5))
def test_importance_follows_its_formulas(seed):
    source, chances, fails = fault_tree(seed)
    subsets = [set(each) for size in range(11) for each in combinations(chances, size)]
    failing = list(filter(fails, subsets))

    def risk(**fixed):
        weights = (chances | fixed).items()
        return sum(math.prod(p if e in s else 1 - p for e, p in weights) for s in failing)

    found, whole = plp.parse(source).importance("g8", by="birnbaum"), risk()
    assert found.probability == pytest.approx(whole)
    for event, measures in found.items():
        true, false = (risk(**{str(event): value}) for value in (1, 0))
        reduction = whole / false if false else math.inf
        expected = chances[str(event)], true - false, 1 - false / whole, true / whole, reduction
        assert measures == pytest.approx(expected, abs=1e-12)
    order = [measures.birnbaum for measures in found.values()]
    assert order == pytest.approx(sorted(order, reverse=True))


def test_the_commands():
    source = "0.1::a. 0.2::b. 0.3::c. top :- a ; b, c. query(top)."
    assert output("ground", "-", "--dnf", "--size", 1, stdin=source) == (
        "top :- a.  % 0.1\n% top: 1 proof of at most 1 choice, and no other such\n"
    )
    header, first = output("importance", "-", "--top", 1, "--format", "csv", stdin=source).split()
    assert header == "fact,probability,birnbaum,fussell_vesely,risk_achievement,risk_reduction"
    assert first.startswith("a,0.1,0.94")
