"""Search under constraints, alone and mixed with rules, against brute force."""

import pytest

from tests.compiler.ground_programs import KINDS
from tests.compiler.test_engines import SEEDS, check


def constrained(rng):
    """Any program, with atoms that must be false and that read its choices and its atoms."""
    program = rng.choice(KINDS)(rng)
    outcomes = [(n, value) for n, each in enumerate(program.choices) for value in range(len(each))]
    atoms = list(range(len(program.predicates)))
    program.evidence = program.evidence[: rng.randrange(2)]
    for _ in range(rng.randint(1, 2)):
        denied = program.atom()
        for _ in range(rng.randint(1, 5)):
            subjects = outcomes + atoms * (rng.random() < 0.3)
            body = [(rng.choice(subjects), rng.random() < 0.7) for _ in range(rng.randint(2, 3))]
            program.rules.append((denied, body))
        program.evidence.append((denied, False))
        program.queries += [(denied, True)] * (rng.random() < 0.2)
    return program


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_constraints_agree_with_brute_force(seed):
    check(constrained, seed)
