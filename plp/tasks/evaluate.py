"""`Model.evaluate`: the answers of some goals, with their values in a semiring."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

from plp.arrays import ints_of
from plp.circuit.circuit import ONE
from plp.circuit.rings import values_and_derivatives, values_of
from plp.compiler.compiler import Compiler
from plp.errors import ProgramError
from plp.goals import Given, Goal, grounded
from plp.grounding.program import Program
from plp.grounding.question import Grounding
from plp.inference.marginals import compile_queries
from plp.limits import Budget
from plp.lineage.formula import requiring
from plp.lineage.graph import Lineage
from plp.options import Options, budget_of, engine_of
from plp.results.evaluation import Evaluation
from plp.results.names import OutcomeNames
from plp.results.ratios import impossible_evidence
from plp.semirings import semiring_of
from plp.semirings.base import Measure, Semiring
from plp.semirings.labels import Choice
from plp.terms import Value, is_ground

# From a semiring to the value of the evidence, and then of each answer together with it.
_Pass = Callable[[Semiring[Any]], list[Any]]

# Fewer are compiled apart, which is never wider and gives shorter formulas.
MANY_ANSWERS = 10
_STEPS_A_CHOICE = 500


def evaluate(
    program: Program,
    semiring: object,
    goals: Sequence[Goal],
    given: Given,
    merge: bool,
    options: Options,
) -> Evaluation:
    ring, budget, engine = semiring_of(semiring), budget_of(options), engine_of(options)
    weigher = partial(_stand_ins, normalize=program.database.settings.normalize)
    grounding = grounded(program, goals, given, merge, budget, weigher)
    weights = _weights(program, grounding.lineage, ring, budget)
    route = _together if isinstance(ring, Measure) else _over_own_choices
    values = route(grounding, ring, weights, budget, engine)
    return Evaluation(grounding.answer_value, values, ring, program.operators)


def _stand_ins(labels: list[Value], normalize: bool) -> list[float]:
    """Every choice gets a remainder, since costs may add up to 1 by chance."""
    if not is_ground(labels):
        raise ProgramError("a label is unbound", hint="bind it in the head or the body")
    try:
        return list(map(float, Choice(labels, normalize=normalize).probabilities()))
    except ProgramError:
        return [1 / (len(labels) + 1)] * (len(labels) + 1)


def _weights(program: Program, lineage: Lineage, ring: Semiring[Any], budget: Budget) -> list[Any]:
    """The weight of each outcome."""
    budget.watch.begin("evaluating")
    names, choices, weights = OutcomeNames(lineage), lineage.choices, []

    def names_of(choice: int) -> list[str]:
        return [names.text(head, program.operators) for head in names.heads(choice)]

    normalize = program.database.settings.normalize
    for choice in range(choices.count()):
        budget.spend(_STEPS_A_CHOICE)
        labels, size = lineage.glossary.labels(choice), choices.end(choice) - choices.start(choice)
        seen = Choice(labels, partial(names_of, choice), normalize, closed=size == len(labels))
        try:
            weights += ring.weights(seen)[:size]
        except ProgramError as error:
            error.span = error.span or lineage.clause_span(choices.clause[choice])
            raise
    return weights


def _together(
    grounding: Grounding, ring: Semiring[Any], weights: list[Any], budget: Budget, engine: str
) -> list[Any]:
    """On the circuit of a plain query."""
    queries = grounding.answers
    circuit, answers = compile_queries(
        grounding.lineage, queries, grounding.evidence, budget, engine
    )
    values = values_and_derivatives(circuit, ring, weights, answers.watching_roots, budget)
    evidence = reduce(ring.mul, [values[at] for at in answers.evidence_roots.to_list()], ring.one)
    if ring.is_zero(evidence):
        raise impossible_evidence()
    offset = circuit.node_count()
    return [
        values[node] if root == ONE else ring.divide(values[offset + node], values[root])
        for node, root in zip(answers.node.to_list(), answers.root.to_list(), strict=True)
    ]


def _over_own_choices(
    grounding: Grounding, ring: Semiring[Any], weights: list[Any], budget: Budget, engine: str
) -> list[Any]:
    """Each answer over the choices that it and the evidence depend on, and no others."""
    answers, observed = grounding.answers.to_list(), grounding.evidence.to_list()
    compiler = Compiler(grounding.lineage, budget, engine, smooth=True, query_count=len(answers))
    sizes = {len(compiler.relevant_choices(ints_of(observed + more))) for more in ([], answers)}
    route = _watching if len(answers) >= MANY_ANSWERS and len(sizes) == 1 else _one_by_one
    values_in = route(compiler, observed, answers, weights, budget)
    finer: Semiring[Any] | None = ring
    while finer is not None:
        evidence, *values = values_in(finer)
        finer = finer.refined(values)
    if ring.is_zero(evidence):
        raise impossible_evidence()
    return [ring.divide(value, evidence) for value in values] if ring.divides else values


def _one_by_one(
    compiler: Compiler, observed: list[int], answers: list[int], weights: list[Any], budget: Budget
) -> _Pass:
    wanted = [observed, *([*observed, answer] for answer in answers)]
    roots = ints_of([compiler.conjunction(ints_of(literals)) for literals in wanted])
    circuit = compiler.finish()
    return lambda ring: values_of(circuit, ring, weights, roots, budget)


def _watching(
    compiler: Compiler, observed: list[int], answers: list[int], weights: list[Any], budget: Budget
) -> _Pass:
    """Where the evidence depends on all the choices, the answers are derivatives of one circuit."""
    demands = requiring(ints_of(observed))
    for tag, answer in enumerate(answers):
        demands.add(answer, tag)
    root = compiler.meeting(demands)
    indicators = [compiler.builder.verdict(tag, True) for tag in range(len(answers))]
    circuit = compiler.finish()

    def values_in(ring: Semiring[Any]) -> list[Any]:
        values = values_and_derivatives(circuit, ring, weights, ints_of([root]), budget)
        return [values[root], *(values[circuit.node_count() + each] for each in indicators)]

    return values_in
