"""A knowledge graph of people, firms and places: 50,000 triples at scale 1."""

import random

from tests.benchmarks.jobs import write_table

GUIDE_SCALE = 1


def write(folder, scale):
    rng = random.Random(1)
    people, firms, cities = (int(count * scale) for count in (10_000, 1_000, 500))
    sizes = {"p": people, "f": firms, "c": cities, "r": cities // 10}

    def some(relation, subjects, objects, count):
        pairs = {
            (rng.randrange(sizes[subjects]), rng.randrange(sizes[objects]))
            for _ in range(int(count * scale))
        }
        return [(f"{subjects}{a}", relation, f"{objects}{b}") for a, b in sorted(pairs)]

    triples = [
        *some("livesIn", "p", "c", 7_000),
        *some("bornIn", "p", "c", 7_000),
        *some("worksAt", "p", "f", 8_000),
        *some("spouse", "p", "p", 3_000),
        *some("parent", "p", "p", 7_000),
        *some("sibling", "p", "p", 3_000),
        *some("knows", "p", "p", 10_000),
        *some("colleague", "p", "p", 3_000),
        *some("basedIn", "f", "c", 1_000),
        *some("owns", "f", "f", 500),
        *some("partOf", "c", "r", 500),
    ]
    rows = [(*triple, rng.randint(50, 99) / 100) for triple in triples]
    write_table(folder / "triples.tsv", ["subject", "relation", "object", "confidence"], rows)


JOB = ["graph.pl", "--facts", "t=triples.tsv", "--probability", "confidence"]
JOB += ["-g", "t(p3,livesIn,c438)"]
STEPS = {
    "bounds to a depth of 3": [*JOB, "--depth", "3"],
    "100,000 samples to that depth": ["sample", *JOB, "--estimate", "--depth", "3"],
    "an explanation to that depth": ["explain", *JOB, "--depth", "3"],
    "an explanation without a depth": ["explain", *JOB],
}
