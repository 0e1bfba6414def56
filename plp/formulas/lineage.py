"""Formulas and clauses as a lineage, in which each variable is a choice between true and false.

A clause is a constraint: an atom whose one rule says how the clause fails, and that must be false.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations

from plp.arrays import ints_of
from plp.circuit.circuit import ONE, trimmed
from plp.circuit.smooth import SmoothCircuit
from plp.compiler.compiler import Compiler
from plp.formulas.gates import Gate, Name
from plp.limits import Budget
from plp.lineage.graph import NO_CLAUSE, NO_TERM, Glossary, Lineage
from plp.lineage.literals import FALSE, TRUE, is_outcome, negate, outcome_literal

_MOST_IN_PAIRS = 32  # Of literals, in an at-most-one. Pairs propagate; a counter stays narrow.


class BooleanLineage:
    """Variable v, from 0, has the input 2v for true and 2v + 1 for false."""

    def __init__(self, variable_count: int, budget: Budget) -> None:
        self.lineage = Lineage(Glossary())
        self.budget = budget
        choices = self.lineage.choices
        for _ in range(variable_count):
            choices.add_outcome(0.5, NO_TERM, NO_TERM)
            choices.add_outcome(0.5, NO_TERM, NO_TERM)
            choices.close(NO_CLAUSE, NO_TERM)
            budget.spend(16)

    def literal(self, signed: int) -> int:
        """A literal as DIMACS writes it, with variables from 1."""
        return outcome_literal(2 * abs(signed) - 2) + (signed < 0)

    def atom(self, bodies: Iterable[Iterable[int]]) -> int:
        """A new atom, which holds where one of the bodies does."""
        lineage = self.lineage
        atom = lineage.new_atom(NO_TERM)
        for body in bodies:
            for literal in body:
                lineage.push(literal)
            lineage.close_rule(atom, NO_CLAUSE)
            self.budget.spend(32)
        return atom

    def clause(self, literals: Iterable[int]) -> int:
        return negate(self.atom([map(negate, literals)]))

    def formula(self, gates: list[Gate], names: Sequence[Name]) -> int:
        number = {name: position for position, name in enumerate(names, 1)}
        literals: list[int] = []
        for gate, operands in zip(gates, _merged_operands(gates), strict=True):
            if gate.kind == "variable":
                literals.append(self.literal(number[gate.name]))
            elif operands is None:
                literals.append(FALSE)
            else:
                literals.append(self._gate(gate, [literals[each] for each in operands]))
        return literals[-1]

    def compile(self, required: list[int], engine: str) -> SmoothCircuit:
        """The circuit over all the variables, whose models meet all that is required."""
        compiler = Compiler(self.lineage, self.budget, engine, smooth=True)
        builder, literals = compiler.builder, ints_of(required)
        free = set(range(builder.choices.count())).difference(compiler.relevant_choices(literals))
        root = compiler.conjunction(literals) if required else ONE
        root = builder.product(root, builder.anything_of(ints_of(sorted(free))))
        return SmoothCircuit(*trimmed(compiler.finish(), root), builder.choices.bounds)

    def between(self, least: int, most: int, literals: list[int]) -> int:
        if most == 1 and least <= 1 and len(literals) <= _MOST_IN_PAIRS:
            no_two = [negate(self.atom([pair])) for pair in combinations(literals, 2)]
            return self.atom([[*no_two, self.clause(literals) if least == 1 else TRUE]])
        if 2 * least > len(literals):
            flipped = [negate(literal) for literal in literals]
            return self._counter(len(literals) - most, len(literals) - least, flipped)
        return self._counter(least, most, literals)

    def _gate(self, gate: Gate, operands: list[int]) -> int:
        if gate.kind == "not":
            return negate(operands[0])
        if gate.kind == "and":
            return self.atom([operands])
        if gate.kind == "xor":
            one, other = operands
            return self.atom([[one, negate(other)], [negate(one), other]])
        if gate.kind == "between":
            return self.between(gate.least, gate.most, operands)
        if all(map(is_outcome, operands)):
            return self.clause(operands)
        return self.atom([each] for each in operands)

    def _counter(self, least: int, most: int, literals: list[int]) -> int:
        """A chain of running counts, which the compiler takes for one variable at each step."""
        ceiling = max(least, 0) if most >= len(literals) else most + 1
        counts = {0: TRUE}
        for done, literal in enumerate(literals, 1):
            bodies: dict[int, list[list[int]]] = {}
            for count, reached in counts.items():
                bodies.setdefault(count, []).append([reached, negate(literal)])
                bodies.setdefault(min(count + 1, ceiling), []).append([reached, literal])
            lowest = least - (len(literals) - done)
            counts = {n: self.atom(ways) for n, ways in bodies.items() if lowest <= n <= most}
        return self.atom([reached] for count, reached in counts.items() if least <= count <= most)


def _merged_operands(gates: list[Gate]) -> list[list[int] | None]:
    """Each gate's operands, with `(a & b) & c` as one gate. A gate merged away has None."""
    uses = Counter(operand for gate in gates for operand in gate.operands)
    merged: list[list[int] | None] = []
    for gate in gates:
        operands: list[int] = []
        for operand in gate.operands:
            inner = [operand]
            if (
                gate.kind in ("and", "or")
                and gates[operand].kind == gate.kind
                and uses[operand] == 1
            ):
                inner, merged[operand] = merged[operand] or [], None
            if len(inner) > len(operands):
                inner, operands = operands, inner
            operands += inner
        merged.append(operands)
    return merged
