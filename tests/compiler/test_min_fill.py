"""Without goatd, plp's own min-fill gives the decompositions, and the answers stay the same."""

import sys
from itertools import combinations
from random import Random

import pytest

import plp
from plp.compiler.decomposition import decompose
from plp.compiler.min_fill import MinFill
from plp.limits import Budget
from tests.benchmarks.programs import program
from tests.compiler.ground_programs import KINDS
from tests.compiler.test_engines import SEEDS, check


@pytest.fixture(autouse=True)
def no_goatd(monkeypatch):
    monkeypatch.setitem(sys.modules, "goatd", None)


def random_graph(seed):
    rng = Random(seed)
    size, density = rng.randint(0, 25), rng.choice([0.05, 0.15, 0.3, 0.8])
    return size, [edge for edge in combinations(range(size), 2) if rng.random() < density]


def check_decomposition(size, edges, bags, tree):
    """Each bag has at most one parent, so those of a vertex are connected if all but one do."""
    assert len(dict(tree)) == len(tree) and all(child < parent for child, parent in tree)
    assert all(any(one in bag and other in bag for bag in bags) for one, other in edges)
    for vertex in range(size):
        holders = {index for index, bag in enumerate(bags) if vertex in bag}
        assert sum(holders.issuperset(link) for link in tree) == len(holders) - 1


@pytest.mark.parametrize("ties", [None, 1])
def test_each_vertex_has_the_least_fill_in_its_turn(ties):
    for size, edges in map(random_graph, range(40)):
        bags, tree = MinFill(size, ties, Budget()).decompose(edges)
        check_decomposition(size, edges, bags, tree)
        left, links = set(range(size)), set(edges)
        for vertex, *others in bags:
            near = {v: [w for w in sorted(left) if (min(v, w), max(v, w)) in links] for v in left}
            fill = {v: set(combinations(near[v], 2)) - links for v in left}
            assert others == near[vertex] and len(fill[vertex]) == min(map(len, fill.values()))
            links |= fill[vertex]
            left.remove(vertex)


def test_a_decomposition_is_valid_wherever_patience_runs_out():
    size, edges = 30, Random(1).sample(list(combinations(range(30), 2)), 90)
    counts = set()
    for steps in range(0, 8000, 100):
        graph = MinFill(size, None, Budget())
        graph._patience = steps - 100 * len(edges)
        bags, tree = graph.decompose(edges)
        check_decomposition(size, edges, bags, tree)
        counts.add(len(bags))
    assert {1, size} < counts


def test_a_seed_decides_the_ties():
    ring = [(vertex, (vertex + 1) % 20) for vertex in range(20)]
    first, again, other = (decompose(20, ring, Budget(), seed) for seed in (1, 1, 2))
    assert first == again != other


def test_the_limits_hold():
    watch = plp.Watch()
    watch.cancel()
    with pytest.raises(plp.LimitError):
        decompose(100, list(combinations(range(100), 2)), Budget(watch))


@pytest.mark.parametrize("kind", KINDS)
def test_engines_agree_with_brute_force(kind):
    for seed in SEEDS[: len(SEEDS) // 10]:
        check(kind, seed)


def test_a_branching_network_stays_narrow():
    watch = plp.Watch()
    text, expected = program("pedigree", 60)
    answers = plp.parse(text).query(engine="elimination", watch=watch)
    assert {atom: answers[atom] for atom in expected} == pytest.approx(expected, rel=1e-9)
    assert watch.stages["compiling"].figures["width"] <= 8
