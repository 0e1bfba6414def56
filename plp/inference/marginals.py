"""The probability of every query given the evidence: one pass up the circuit, and one down.

Each query literal has an indicator leaf, and the circuit's derivative by it is the probability of
the query with the evidence (Darwiche, 2003).
"""

from plp.arrays import Ints, vec
from plp.circuit.circuit import ONE, ZERO, FlatCircuit
from plp.circuit.evaluate import backward, weigh
from plp.circuit.scaled import Scaled
from plp.circuit.values import ScaledValues
from plp.compiler.compiler import Compiler, QueryNodes
from plp.inference.conflict import impossible
from plp.inference.context import Context
from plp.limits import Budget
from plp.lineage.graph import Lineage
from plp.lineage.symmetric import are_still_twins

BYTES_A_VALUE = 16


class Marginals:
    """The probability of the `evidence`, and that of each query given it."""

    def __init__(self, count: int, evidence: Scaled) -> None:
        self.evidence = evidence
        self.values = ScaledValues(count + 2)

    def probability(self, query: int) -> Scaled:
        return self.values.get(query)


def marginals(lineage: Lineage, queries: Ints, evidence: Ints, context: Context) -> Marginals:
    """Compile and evaluate the queries. Raise `Impossible` if the evidence holds in no world."""
    result = marginals_if_possible(lineage, queries, evidence, context)
    if result is None:
        raise impossible(lineage, evidence, context)
    return result


def marginals_if_possible(
    lineage: Lineage, queries: Ints, evidence: Ints, context: Context
) -> Marginals | None:
    """As `marginals`, but return None if the evidence holds in no world."""

    def compiled(fixed_weights: bool) -> tuple[FlatCircuit, QueryNodes]:
        def compile() -> tuple[FlatCircuit, QueryNodes]:
            compiler = context.compiler(lineage, queries.size, dense=True)
            answers = compiler.queries(queries, evidence, fixed_weights)
            return compiler.finish(), answers

        return context.compiled(f"query {fixed_weights}", lineage, queries, evidence, compile)

    budget = context.budget
    circuit, answers = compiled(fixed_weights=True)
    if not are_still_twins(lineage.choices, answers.twins):  # A memo's circuit had other weights.
        circuit, answers = compiled(fixed_weights=False)
    if ZERO in answers.evidence_roots:
        return None
    nodes = circuit.node_count()
    values = both_passes(circuit, lineage.choices.weight, answers.query_roots, budget)
    likelihood = Scaled(1.0)
    for root in answers.evidence_roots:
        likelihood = likelihood.times(values.get(root))
    if likelihood.is_zero():
        return None
    result = Marginals(queries.size, likelihood.at_most_one())
    for query in range(queries.size):
        node, root = answers.node[query], answers.root_node[query]
        value = values.get(node) if root == ONE else values.get(nodes + node).over(values.get(root))
        result.values.put(query, value.at_most_one())
    return result


def compile_queries(
    lineage: Lineage,
    queries: Ints,
    evidence: Ints,
    budget: Budget,
    engine: str,
    dense: bool = False,
) -> tuple[FlatCircuit, QueryNodes]:
    """Compile an unsmoothed circuit, and say which of its nodes give the answers."""
    compiler = Compiler(
        lineage, budget, engine, smooth=False, query_count=queries.size, dense=dense
    )
    answers = compiler.queries(queries, evidence)
    return compiler.finish(), answers


def both_passes(
    circuit: FlatCircuit, weights: vec[float], roots: Ints, budget: Budget
) -> ScaledValues:
    """The value of each node and, after all those, the derivative of the root nodes by each."""
    size = 2 * circuit.node_count() if roots else circuit.node_count()
    budget.reserve(BYTES_A_VALUE * size)
    values = ScaledValues(size)
    weigh(circuit, values, weights, budget)
    if roots:
        backward(circuit, values, roots, budget)
    return values


def solve(lineage: Lineage, queries: Ints, evidence: Ints, budget: Budget) -> list[float]:
    """Answer a `subquery` for the grounder, and hand the watch back at the stage that it was in."""
    stage, subject = budget.watch.stage, budget.watch.subject
    result = marginals(lineage, queries, evidence, Context.of(budget))
    budget.watch.begin(stage.name)
    budget.watch.subject = subject
    return [float(result.probability(query)) for query in range(queries.size)]
