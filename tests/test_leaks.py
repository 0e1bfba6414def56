"""No question keeps memory once its result is dropped."""

import gc
import pickle
import sys
from functools import cache

import pytest

import plp
from plp.inference.goals import grounded
from plp.inference.parallel.shipping import Shipped
from plp.limits import Budget

MODEL = plp.parse("""
    0.3::seen(_).  0.4::a; 0.5::b.
    p(N) :- seen(N), a.  p(N) :- seen(N), seen(0).
    evidence(p(1)).  query(p(2)).  query(a).
""")
TIMES = 60


@cache
def circuit():
    return MODEL.compile()


QUESTIONS = {
    "query": MODEL.query,
    "contraction": lambda: MODEL.query(engine="contraction"),
    "mpe": MODEL.mpe,
    "map": MODEL.map,
    "explain": lambda: MODEL.explain("p(2)"),
    "sample": lambda: list(MODEL.sample(count=3, seed=1)),
    "bounds": MODEL.bounds,
    "semiring": lambda: MODEL.evaluate("max-product"),
    "dt": plp.parse("?::d. 0.5::x. w :- d, x. utility(w, 3). utility(d, -1).").dt,
    "fit": lambda: plp.parse("t(_)::a. t(_)::b :- a.").fit([{"b": True}, {"a": False}]),
    "compile": lambda: pickle.loads(pickle.dumps(MODEL.compile())),
    "reweight": lambda: circuit().marginals({"a": 0.2}),
    "entropy": lambda: circuit().entropy(),
    "best": lambda: list(circuit().best(2)),
    "ship": lambda: pickle.loads(
        pickle.dumps(Shipped(grounded(MODEL.program, [], None, False, Budget()).lineage))
    ),
}


def blocks_after(ask):
    for _ in range(TIMES):
        ask()
    gc.collect()
    # The cache of types keeps thousands of names that were made on the fly.
    sys._clear_internal_caches() if sys.version_info >= (3, 13) else sys._clear_type_cache()
    return sys.getallocatedblocks()


@pytest.mark.parametrize("name", QUESTIONS)
def test_nothing_is_kept(name):
    """Caches fill for a while, but a leak gains a block for every question in every round."""
    counts = [blocks_after(QUESTIONS[name]) for _ in range(4)]
    assert min(counts[2] - counts[1], counts[3] - counts[2]) < TIMES * 0.9
