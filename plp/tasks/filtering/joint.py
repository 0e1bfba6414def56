"""The joint distribution of some atoms, from a circuit in which a leaf marks each that holds.

A node's value is a polynomial in the marks, whose coefficients are slots of a tape. A monomial is a
joint state, as a bit mask. The independent parts at the top of the circuit are left as factors.
"""

from array import array
from collections import defaultdict
from typing import TypeAlias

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
    terms, size = array("i"), tape.size
    for node in filter(needed.__contains__, in_order):
        sums = known[node] = {}
        for operands in products[node]:
            left, right = (known.get(each) or {0: int(image[each])} for each in operands)
            if len(terms) // 3 + len(left) * len(right) > _MOST_PRODUCTS:
                raise LimitError(
                    "the atoms that a step carries forward have too many joint states",
                    hint="let fewer of them depend on each other, or look back less far",
                )
            budget.spend(_STEPS_A_PRODUCT * len(left) * len(right))
            for mask, one in left.items():
                for other, two in right.items():
                    terms.extend((sums.setdefault(mask | other, size + len(sums)), one, two))
        size += len(sums)
    tape.new(size - tape.size)
    tape.add(*slots_of(terms).reshape(-1, 3).T)
    shares = [tape.quotients(list(known[node].values()), image[node]).tolist() for node in tops]
    return [dict(zip(known[node], it, strict=True)) for node, it in zip(tops, shares, strict=True)]
