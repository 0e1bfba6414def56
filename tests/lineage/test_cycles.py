"""Renamings and two-way links on cycles, which simplification merges, against brute force."""

from random import Random

import pytest

import plp
from plp.compiler.compiler import Compiler
from plp.limits import Budget
from tests.compiler.ground_programs import Built, GroundProgram, Meaning, spreading
from tests.compiler.test_engines import SEEDS, check, close


def renamings(rng):
    """A spreading in which rules read other names for its atoms, and some imply each other."""
    program = spreading(rng)
    atoms = range(len(program.predicates))
    for _, body in rng.sample(program.rules, 3):
        if body[0][0] in atoms:
            name = program.atom(rng.randrange(2))
            program.rules.append((name, [body[0]]))
            body[0] = name, True
    for _ in range(rng.randrange(3)):
        ring = rng.sample(atoms, rng.randint(1, 3))
        program.rules += [(atom, [(ring[at - 1], True)]) for at, atom in enumerate(ring)]
    return program.ask(rng)


def mutual(rng):
    """Links with a choice for each direction, mostly of the same weights and read nowhere else."""
    program = GroundProgram()
    atoms = [program.atom() for _ in range(rng.randint(2, 5))]
    program.rules += [(atom, [program.choice(rng)[0]]) for atom in rng.sample(atoms, 2)]
    for _ in range(rng.randint(2, 4)):
        ends = rng.sample(atoms, 2)
        guards = [(rng.choice(atoms), True), ((0, 0), True), ((1, 0), False)]
        guard, sign = rng.sample(guards, rng.choice([0, 0, 1])), rng.random() < 0.8
        for head, cause in ends, ends[::-1]:
            link = program.choice(rng)[rng.random() < 0.1][0], sign
            if head == ends[1] and rng.random() < 0.85:
                program.choices[-1] = program.choices[-2]
            is_negated = rng.random() < 0.03
            program.rules.append((head, [(cause, not is_negated), *guard, link]))
    return program.ask(rng)


@pytest.mark.parametrize("kind", [renamings, mutual])
def test_merging_agrees_with_brute_force(kind):
    for seed in SEEDS:
        check(kind, seed, ["auto", "search", "elimination"])


def test_links_are_merged_only_under_fixed_weights():
    programs = [mutual(Random(seed)) for seed in range(40)]
    merged = {False: 0, True: 0}
    for built in [Built(program) for program in programs if Meaning(program).is_decided]:
        for is_fixed in merged:
            compiler = Compiler(built.lineage, Budget(), "search", False, built.queries.size)
            answers = compiler.queries(built.queries, built.evidence, is_fixed)
            merged[is_fixed] += answers.twins.size > 0
    assert merged[True] > 10
    assert merged[False] == 0


def test_a_kept_circuit_is_not_used_once_its_twins_differ():
    memo = plp.Memo()
    for there, back in (0.2, 0.2), (0.2, 0.7), (0.4, 0.4), (0.9, 0.1):
        text = f"0.5::a. 0.25::b. {there}::b :- a. {back}::a :- b. query(a). query(b)."
        answers = plp.parse(text).query(memo=memo, engine="elimination")
        assert answers["a"] == close(0.5 + 0.5 * 0.25 * back)
        assert answers["b"] == close(0.25 + 0.75 * 0.5 * there)


def test_a_symmetric_relation_is_no_cycle():
    watch = plp.Watch()
    text = """
        0.5::has(X,P) :- between(1,2,X), between(1,4,P).
        0.5::fits(P,Q) :- between(1,4,P), between(1,P,Q).
        fits(P,Q) :- fits(Q,P).
        match :- has(1,P), has(2,Q), fits(P,Q).
    """
    found = plp.parse(text).probability("match", watch=watch)
    expected = 0
    for one in range(16):
        for other in range(16):
            pairs = {
                (1 << p) | (1 << q) for p in range(4) for q in range(4) if one >> p & other >> q & 1
            }
            expected += (1 - 0.5 ** len(pairs)) / 256
    assert found == close(expected)
    assert watch.stages["simplifying"].figures["atoms"] == 1
