"""Backbones, and the counts that start again with them, against brute force."""

import math
import sys
from fractions import Fraction
from random import Random

import pytest

import plp
from plp.formulas import backbone, parse_cnf
from plp.limits import Budget
from tests.benchmarks import cnfs
from tests.formulas.brute import models
from tests.formulas.test_counting import structured_clauses, text_of


def tight_clauses(rng, count):
    def clause():
        return [rng.choice((-1, 1)) * each for each in rng.sample(range(1, count), 3)]

    return [clause() for _ in range(rng.randint(2 * count, 5 * count))]


def test_the_backbone_is_what_all_models_share():
    for rng in map(Random, range(100)):
        clauses = [[3 * each for each in clause] for clause in tight_clauses(rng, 9)]
        rows = models(9, [[each // 3 for each in clause] for clause in clauses])
        read = {sign * each for clause in clauses for each in clause for sign in (1, -1)}
        shared = {n for n in read if all(row[abs(n) // 3 - 1] == (n > 0) for row in rows)}
        assert set(backbone.backbone(clauses, Budget())) == shared


@pytest.mark.filterwarnings("ignore:.*that it does not show")
def test_counts_that_start_again_agree_with_brute_force(monkeypatch):
    def at_once(steps, budget, work, gives_up):
        return None if gives_up(steps) else work(budget)

    monkeypatch.setattr(backbone, "within", at_once)
    watch, count = plp.Watch(), 10
    for rng in map(Random, range(60)):
        clauses = tight_clauses(rng, count - 1)[:28] + structured_clauses(rng, count)[-4:]
        rows = models(count, clauses)
        weights = {sign * n: Fraction(1) for n in range(1, count + 1) for sign in (1, -1)}
        weights |= {n: Fraction(rng.randint(1, 6), 7) for n in rng.sample(list(weights), 4)}
        shown = [n for n in range(1, count + 1) if rng.random() < 0.9]
        lines = [f"c p weight {literal} {each} 0" for literal, each in weights.items()]
        cnf = parse_cnf(text_of(count, clauses, f"c p show {' '.join(map(str, shown))} 0", *lines))
        seen = {tuple(n if row[n - 1] else -n for n in shown) for row in rows}
        total = sum(math.prod(weights[literal] for literal in row) for row in seen)
        assert cnf.count(watch=watch) == len(seen)
        assert cnf.exact_weighted_count() == total
        assert cnf.compile().probability() == pytest.approx(total, rel=1e-13)
    assert watch.stages["simplifying"].figures["backbone literals"] > 30


def test_a_long_count_starts_again_with_its_backbone(monkeypatch):
    """Switches that must be on, since six pigeons would need five holes, hide a random formula."""
    monkeypatch.setattr(backbone, "_PATIENCE", 0)
    rng, size, pigeons = Random(1), 6 * 5, cnfs.pigeons(6, 5)[0]
    free, switches = range(size + 1, size + 151), range(size + 151, size + 161)
    clauses = [[switch, *clause] for switch in switches for clause in pigeons]
    for _ in range(300):
        literals = [rng.choice((-1, 1)) * each for each in rng.sample(free, 3)]
        clauses.append([rng.choice(switches), *literals])
    watch = plp.Watch()
    assert parse_cnf(text_of(switches[-1], clauses)).count(watch=watch) == 1 << size + len(free)
    assert watch.stages["simplifying"].figures["backbone literals"] == len(switches)


def test_a_long_count_goes_on_where_there_is_no_backbone(monkeypatch):
    monkeypatch.setattr(backbone, "_PATIENCE", 0)
    watch = plp.Watch()
    assert parse_cnf(cnfs.dimacs(*cnfs.pigeons(5, 7))).count(watch=watch) == math.perm(7, 5)
    assert "backbone literals" not in watch.stages["simplifying"].figures


def test_a_long_count_goes_on_where_the_solver_is_not_installed(monkeypatch):
    monkeypatch.setitem(sys.modules, "pysat.solvers", None)
    monkeypatch.setattr(backbone, "_PATIENCE", 0)
    assert backbone.backbone([[1, 2], [1, -2]], Budget()) == []
    assert parse_cnf(cnfs.dimacs(*cnfs.pigeons(5, 7))).count() == math.perm(7, 5)
