"""Circuits that are kept from one question for the next.

A circuit depends on the shape of the lineage and on which weights are 0. (One that needs some
weights to be equal lists them, and `marginals` checks.) So a question is always grounded afresh,
and no change to a program can make a kept circuit stale.
"""

from array import array
from collections.abc import Callable
from hashlib import blake2b
from threading import Lock
from typing import Any, TypeVar

from plp.arrays import Ints
from plp.circuit.circuit import FlatCircuit
from plp.limits import Budget
from plp.lineage.graph import Lineage

C = TypeVar("C", bound=tuple[FlatCircuit, object])

_MOST_CIRCUITS = 64
_MOST_PRODUCTS = 20_000_000  # About 240 MB.
_STEPS_PER_NUMBER = 2


class Memo:
    """A cache of circuits. Pass the same one as `memo` to several calls of `query` or `mpe`.

    Questions whose ground programs differ only in their probabilities are then compiled once. It
    keeps the latest circuit whatever its size, and earlier ones while they are small.
    """

    def __init__(self) -> None:
        self._kept: dict[bytes, Any] = {}
        self._lock = Lock()

    def __repr__(self) -> str:
        return f"<Memo of {len(self._kept)} circuits>"

    @staticmethod
    def key(kind: str, lineage: Lineage, queries: Ints, evidence: Ints, budget: Budget) -> bytes:
        """A hash of all that a question's circuit depends on."""
        choices, rules = lineage.choices, lineage.rules
        digest = blake2b(bytes(weight > 0.0 for weight in choices.weight))
        digest.update(repr(choices.squarings).encode())
        for table in (choices.bounds, rules.head, rules.bounds, rules.literals, queries, evidence):
            digest.update(array("q", [table.size]) + array("q", table.to_list()))
            budget.spend(_STEPS_PER_NUMBER * table.size)
        return digest.digest() + kind.encode()

    def compiled(self, key: bytes, compile: Callable[[], C], budget: Budget) -> C:
        """What is kept under the key, or else what `compile` gives, which is then kept."""
        with self._lock:
            found: C | None = self._kept.pop(key, None)
            self._make_room()
        if found is None:
            found = compile()
        else:
            budget.watch.begin("evaluating").count("circuits reused", 1)
        with self._lock:
            self._kept[key] = found
        return found

    def _make_room(self) -> None:
        products = sum(circuit.product_count() for circuit, _ in self._kept.values())
        while products > _MOST_PRODUCTS or len(self._kept) >= _MOST_CIRCUITS:
            products -= self._kept.pop(next(iter(self._kept)))[0].product_count()
