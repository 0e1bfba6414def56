"""Each benchmark family, with a size for the tests, one near ProbLog's limit, and one far past."""

import re
from random import Random

from tests.benchmarks import classics, fields

FAMILIES = classics.FAMILIES | fields.FAMILIES
SIZES = {
    "chains": (30, 30_000, 200_000),
    "grid": (3, 5, 9),
    "lattice": (4, 7, 16),
    "clique": (4, 7, 10),
    "smokers": (6, 15, 30),
    "hmm": (3, 10, 2000),
    "readings": (3, 10, 5000),
    "counting": (8, 200, 1000),
    "digitsum": (2, 10, 128),
    "addition": (3, 10, 1000),
    "pedigree": (8, 30, 1000),
    "citations": (10, 40, 500),
    "academic": (30, 10_000, 200_000),
    "closure": (10, 300, 1000),
    "queens": (5, 9, 10),
    "symptoms": (8, 100, 10_000),
    "adder": (2, 4, 512),
    "orders": (5, 200, 20_000),
    "grammar": (11, 20, 200),
    "alignment": (3, 6, 500),
    "proteins": (7, 20, 40),
    "epidemic": (2, 4, 500),
    "activities": (10, 30, 100),
    "robot": (3, 6, 1000),
    "ladders": (4, 6, 100),
    "tennis": (4, 11, 500),
}


def program(family, size, seed=1, shuffled=False):
    """The program's text, and the answers that it states."""
    rng = Random(seed)
    lines = FAMILIES[family](size, rng)
    stated = {atom: float(p) for line in lines if line[0] == "%" for _, atom, p in [line.split()]}
    text = "\n".join(line for line in lines if line[0] != "%")
    if shuffled:
        clauses = re.split(r"(?<=\.)\s+", text)
        rng.shuffle(clauses)
        text = "\n".join(clauses)
    return text + "\n", stated
