"""The joint distribution of some atoms, from a circuit in which a leaf marks each that holds.

A node's value is a polynomial in the marks, whose coefficients are slots of a tape. A monomial is a
joint state, as a bit mask. The independent parts at the top of the circuit are left as factors.
"""

from collections import defaultdict
from typing import TypeAlias

import numpy as np

from plp.circuit.batch.tape import Slots, Tape, slots_of
from plp.circuit.circuit import ONE, FlatCircuit
from plp.errors import LimitError
from plp.limits import Budget

Polynomial: TypeAlias = dict[int, int]

_MOST_PRODUCTS = 1 << 23
_STEPS_A_PRODUCT = 8


def factors_of(
    circuit: FlatCircuit,
    roots: list[int],
    marks: dict[int, int],
    image: Slots,
    tape: Tape,
    budget: Budget,
) -> list[Polynomial]:
    """Each factor's states, with their probabilities. `marks` has the bit of each marking node,
    and `image` each node's slot, where all marks are 1.
    """
    products: dict[int, list[list[int]]] = defaultdict(list)
    marked, order = set(marks), {}
    for block in circuit.blocks:
        for target, *operands in slots_of(block).reshape(-1, 3).tolist():
            products[target].append(operands)
            order[target] = budget.spent
            budget.spend(_STEPS_A_PRODUCT)
            if not marked.isdisjoint(operands):
                marked.add(target)
    tops, pending = [], list(roots)
    while pending:
        if (node := pending.pop()) in marked:
            if len(products[node]) == 1:
                pending += products[node][0]
            else:
                tops.append(node)
    needed = set(tops)
    in_order = sorted(marked - marks.keys(), key=order.__getitem__)
    for node in reversed(in_order):
        if node in needed:
            needed.update(each for operands in products[node] for each in operands)

    known: dict[int, Polynomial] = {node: {bit: ONE} for node, bit in marks.items()}
    count = 0
    for node in filter(needed.__contains__, in_order):
        terms: list[tuple[int, int, int]] = []
        sums = known[node] = {}
        for operands in products[node]:
            left, right = (known.get(each) or {0: int(image[each])} for each in operands)
            if (count := count + len(left) * len(right)) > _MOST_PRODUCTS:
                raise LimitError(
                    "the atoms that a step carries forward have too many joint states",
                    hint="let fewer of them depend on each other, or look back less far",
                )
            budget.spend(_STEPS_A_PRODUCT * len(left) * len(right))
            terms += [
                (sums.setdefault(mask | other, tape.size + len(sums)), one, two)
                for mask, one in left.items()
                for other, two in right.items()
            ]
        tape.new(len(sums))
        tape.add(*np.array(terms).T)
    shares = [tape.quotients(list(known[node].values()), image[node]).tolist() for node in tops]
    return [dict(zip(known[node], it, strict=True)) for node, it in zip(tops, shares, strict=True)]
