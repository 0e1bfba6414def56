"""Proves that no two inputs of an *or* gate hold together, in decomposable gates from outside.

The compilers' gates decide a variable, which the literals that each input implies show at once.
For any others the question is as hard as satisfiability, and goes to our own compiler.
"""

from functools import reduce
from itertools import combinations
from operator import and_, or_

from plp.arrays import Ints
from plp.circuit.circuit import ZERO
from plp.circuit.nnf import AND, LEAF, OR
from plp.compiler.compiler import Compiler
from plp.formats.assembly import GateError
from plp.formats.booleans import Gate
from plp.inference.boolean import BooleanLineage
from plp.limits import Budget

_EVERY_LITERAL = -1  # What a gate that never holds implies.


def prove_deterministic(gates: list[Gate], variable_count: int, budget: Budget) -> None:
    doubts = _doubts(gates, budget)
    if not doubts:
        return
    lineage = BooleanLineage([2] * variable_count, budget)
    literals: list[int] = []
    for kind, inputs in gates:
        if kind == LEAF:
            literals.append(lineage.literal(inputs[0]))
        else:
            operands = [literals[each] for each in inputs]
            literals.append(lineage.atom([operands] if kind == AND else zip(operands)))
    overlaps = [
        lineage.atom([literals[a], literals[b]] for a, b in pairs) for pairs in doubts.values()
    ]
    compiler = Compiler(lineage.lineage, budget, "auto", smooth=False)
    for gate, overlap in zip(doubts, overlaps, strict=True):
        if compiler.conjunction(Ints(1, overlap)) != ZERO:
            message = "the circuit is not deterministic: two inputs of this gate can hold together"
            raise GateError(message, gate)


def _doubts(gates: list[Gate], budget: Budget) -> dict[int, list[tuple[int, int]]]:
    """For each *or* that has some, the pairs of inputs whose implied literals do not clash."""
    true: list[int] = []  # The variables that a gate makes true, as bits.
    false: list[int] = []
    doubts: dict[int, list[tuple[int, int]]] = {}
    for gate, (kind, inputs) in enumerate(gates):
        budget.spend(32 * (1 + len(inputs)))
        if kind == LEAF:
            true.append((inputs[0] > 0) << abs(inputs[0]))
            false.append((inputs[0] < 0) << abs(inputs[0]))
            continue
        join, start = (or_, 0) if kind == AND else (and_, _EVERY_LITERAL)
        for implied in true, false:
            implied.append(reduce(join, (implied[each] for each in inputs), start))
        for one, other in combinations(inputs, 2) if kind == OR else ():
            budget.spend(8)
            if not (true[one] | true[other]) & (false[one] | false[other]):
                doubts.setdefault(gate, []).append((one, other))
    return doubts
