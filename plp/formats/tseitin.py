"""Writes a circuit as weighted DIMACS, with a variable for each gate (Tseitin, 1968).

A gate's variable is defined both ways and weighs 1, so the count and the weight stay as they are.
"""

from collections.abc import Iterator

from plp.circuit.nnf import AND, LEAF
from plp.formats.booleans import Labelled, booleans_of, gates_of
from plp.formats.legend import legend_lines
from plp.limits import Budget


def cnf_lines(labelled: Labelled, budget: Budget) -> Iterator[str]:
    booleans = booleans_of(labelled)
    gates = gates_of(labelled.smooth, booleans, budget)
    inner = [inputs for kind, inputs in gates if kind != LEAF]
    yield "c t wmc\n"
    yield f"p cnf {booleans.count + len(inner)} {sum(map(len, inner)) + len(inner) + 1}\n"
    yield from legend_lines(booleans)
    literals: list[int] = []
    variable = booleans.count
    for kind, inputs in gates:
        budget.spend(32 * (1 + len(inputs)))
        if kind == LEAF:
            literals.append(inputs[0])
            continue
        variable += 1
        sign = 1 if kind == AND else -1  # An *or* is the *and* of negations, negated.
        operands = [sign * literals[each] for each in inputs]
        yield from (f"{-sign * variable} {operand} 0\n" for operand in operands)
        yield " ".join(map(str, [sign * variable, *(-operand for operand in operands), "0\n"]))
        literals.append(variable)
    yield f"{literals[-1]} 0\n"
