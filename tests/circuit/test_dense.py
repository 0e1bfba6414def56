"""A contraction gives what the written-out circuit gives, however far apart its entries lie."""

import math
from fractions import Fraction
from random import Random

import numpy as np
import pytest

import plp
from plp.circuit import contraction_tree, slicing
from plp.circuit.tensors import LogSums, Tensor


def chain(rng, length, rare):
    """Two regimes that never mix, each of which makes half of the observations very unlikely."""
    lines = ["0.5::state(0,a); 0.25::state(0,b); 0.25::state(0,c)."]
    for step in range(length):
        stay = rng.randint(1, 9) / 10
        lines += [
            f"state({step + 1},a) :- state({step},a).",
            f"{stay}::state({step + 1},b); {1 - stay:.1f}::state({step + 1},c) :- state({step},b).",
            f"0.5::state({step + 1},b); 0.5::state({step + 1},c) :- state({step},c).",
            f"evidence(seen({step})).",
        ]
        weights = [rare, 0.5, 0.25] if 2 * step < length else [0.4, rare, rare]
        lines += [
            f"{p}::seen({step}) :- state({step},{s})." for p, s in zip(weights, "abc", strict=True)
        ]
    return plp.parse("\n".join([*lines, "query(state(_,_))."]))


@pytest.mark.parametrize("rare", [0.1, 1e-30, 1e-200])
def test_nothing_underflows(rare):
    model, watch = chain(Random(1), 40, f"{rare:.1e}" if rare < 0.1 else rare), plp.Watch()
    dense = model.query(engine="contraction", watch=watch)
    assert watch.stages["compiling"].figures["parts by contraction"] == 1
    sparse = model.query(engine="elimination")
    for one, other in zip(dense.details(), sparse.details(), strict=True):
        assert one.log_probability == pytest.approx(other.log_probability, abs=1e-10)
    best = [model.mpe(engine=engine).log_probability for engine in ("contraction", "elimination")]
    assert best[0] == pytest.approx(best[1], rel=1e-12)


def test_impossible_evidence_is_named():
    colours = "0.5::red(N); 0.5::blue(N) :- between(0, 4, N)."
    differ = "differ(N) :- M is (N + 1) mod 5, (red(N), blue(M) ; blue(N), red(M))."
    model = plp.parse(colours, differ, "evidence(differ(N)) :- between(0, 4, N).", "query(red(0)).")
    for ask in (model.query, model.mpe):
        with pytest.raises(plp.EvidenceError, match="cannot hold together"):
            ask(engine="contraction")


@pytest.mark.parametrize("size", [2, 7], ids=["batch last", "batch first"])
@pytest.mark.parametrize("bits", [10, 500, 5000])
@pytest.mark.parametrize("zeros", [0, 0.6])
def test_products_in_logarithms_are_exact(size, bits, zeros):
    rng = Random(bits)

    def table():
        cells = [None if rng.random() < zeros else rng.randint(-bits, 0) for _ in range(size**3)]
        exact = np.array([0 if it is None else Fraction(2) ** it for it in cells], object)
        logarithms = np.array([-math.inf if it is None else it for it in cells], float)
        return exact.reshape(3 * [size]), logarithms.reshape(3 * [size])

    (left, log_left), (right, log_right) = table(), table()
    one, other = Tensor([0, 1, 2], log_left, 0), Tensor([0, 2, 3], log_right, 0)
    found = LogSums().product(one, other, [0, 1, 3])
    expected = [
        math.log2(it.numerator) - math.log2(it.denominator) if it else -math.inf
        for it in (left @ right).ravel()
    ]
    assert found.arranged([0, 1, 3]) + found.exponent == pytest.approx(expected, abs=1e-10)


def test_a_circuits_contraction_may_be_annealed_and_sliced(monkeypatch):
    monkeypatch.setattr(contraction_tree, "_STEPS_A_CELL", 50.0)
    monkeypatch.setattr(slicing, "_SMALL_TABLE", 1)
    monkeypatch.setattr(slicing, "_LARGEST_TABLE", 2)
    model, watch = chain(Random(2), 12, 0.1), plp.Watch()
    dense = model.query(engine="contraction", watch=watch)
    assert watch.stages["evaluating"].figures["sliced variables"] > 0
    assert dict(dense) == pytest.approx(dict(model.query(engine="search")), rel=1e-9, abs=0)
    best = [model.mpe(engine=engine).log_probability for engine in ("contraction", "search")]
    assert best[0] == pytest.approx(best[1], rel=1e-12)
