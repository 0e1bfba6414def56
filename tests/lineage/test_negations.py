"""Negations that the rest of a body implies, which simplification drops, against brute force."""

import plp
from tests.benchmarks.programs import program
from tests.compiler.ground_programs import tables
from tests.compiler.test_engines import SEEDS, check


def firsts(rng):
    """The first of some cases that holds. They are mostly values of one variable."""
    built = tables(rng)
    atoms = range(len(built.predicates))
    for _ in range(2):
        start, found, earlier = rng.choice(atoms), built.atom(8), []
        for atom in atoms[start : start + 4]:
            case = [(atom, rng.random() < 0.9)]
            case += [(rng.choice(atoms), rng.random() < 0.5) for _ in range(rng.random() < 0.3)]
            first, so_far = built.atom(9), built.atom(9)
            built.rules += [(first, [*case, *((it, False) for it in earlier)]), (so_far, case)]
            built.rules += [(so_far, [(it, True)]) for it in earlier]
            built.rules.append((found, [(first, True), built.outcome(rng)]))
            earlier = [so_far]
    built.ask(rng).queries.append((found, True))
    return built


def test_dropping_them_agrees_with_brute_force():
    for seed in SEEDS:
        check(firsts, seed, ["auto", "search", "elimination"])


def test_a_chain_is_no_wider_for_having_readings():
    figures = []
    for family in "hmm", "readings":
        watch = plp.Watch()
        plp.parse(program(family, 30)[0]).query(watch=watch, engine="elimination")
        figures.append(watch.stages["simplifying"].figures["atoms"])
    assert figures[0] == figures[1]
