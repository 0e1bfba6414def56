"""Explaining a goal: its likeliest proofs and the facts that matter, or where it fails."""

import math
from collections.abc import Iterable
from heapq import nlargest

from plp.arrays import Ints, ints_of
from plp.circuit.scaled import Scaled
from plp.errors import PlpError
from plp.grounding.planning import Fidelity
from plp.grounding.program import Program
from plp.grounding.question import Grounding
from plp.inference.choices import outcomes_of
from plp.inference.conflict import impossible
from plp.inference.context import Context
from plp.inference.goals import blaming_evidence, grounded
from plp.inference.marginals import marginals
from plp.lineage.graph import NO_CLAUSE, NO_TERM, Lineage
from plp.lineage.literals import negate, outcome_literal
from plp.results.names import OutcomeNames
from plp.syntax.goals import Given, Goal, conditions
from plp.syntax.operators import Operators
from plp.syntax.writer import write
from plp.tasks.explain.clauses import ClauseRunner
from plp.tasks.explain.dnf import literals_of
from plp.tasks.explain.failures import Failures, is_possible
from plp.tasks.explain.proofs import FoundProof, ProofSearch
from plp.tasks.explain.regrounding import tree_as_written
from plp.tasks.explain.result import Fact, Proof, Step, Why, place_of
from plp.tasks.explain.sensitivity import Event, Sensitivity, sensitivities
from plp.tasks.explain.trees import Trees


def explain(
    program: Program, goal: Goal, given: Given, proofs: int, facts: int, context: Context
) -> Why:
    for name, count, least in [("proofs", proofs, 1), ("facts", facts, 0)]:
        if not isinstance(count, int) or count < least:
            raise PlpError(f"{name} is a whole number from {least} up, not {count!r:.40}")
    budget, observed = context.budget, conditions(given, program.operators)
    grounding = grounded(program, [goal], observed, True, budget, None, Fidelity.PROBABILITIES)
    clauses = ClauseRunner(program, budget)
    lineage, literal, required = grounding.lineage, grounding.answers[0], grounding.evidence
    evidence = Event(lineage, required, context)
    if evidence.probability.is_zero():
        with blaming_evidence(grounding, observed):
            raise impossible(lineage, required, context)
    joint = Event(lineage, ints_of([*required, literal]), context)
    exact = joint.probability.over(evidence.probability).at_most_one()
    text, names = grounding.answer_text(0), OutcomeNames(lineage)
    effects = sensitivities(lineage, joint, evidence, budget)
    that_matter = _facts(names, effects, facts, program.operators)
    if exact.is_zero():
        failures = _failures(grounding, clauses, context)
        return Why(text, exact, [], Scaled(), True, True, that_matter, failures)

    budget.watch.begin("proving")
    search = ProofSearch(lineage, budget, evidence.belief())
    found, reasons, complete, ranked = search.best(literal, proofs)
    trees = Trees(lineage, reasons, clauses)

    def tree(each: FoundProof) -> list[Step]:
        if grounding.is_planned:
            return tree_as_written(program, goal, grounding, reasons, each.proof, clauses, context)
        return trees.of(grounding.goals[0], literal, each)

    shown = [
        Proof(literals_of(each.proof, names), evidence.conditional(each.proof), tree(each))
        for each in found
    ]
    share = Scaled(1.0)
    if not complete:
        some = Ints(1, _some_proof(lineage, found))
        share = marginals(lineage, some, required, context).probability(0).over(exact)
    return Why(text, exact, shown, share.at_most_one(), complete, ranked, that_matter, [])


def _facts(
    names: OutcomeNames, found: Iterable[Sensitivity], count: int, operators: Operators
) -> list[Fact]:
    # Rounded, so that facts which matter equally stay in the order in which they were met.
    greatest = nlargest(count, found, key=lambda each: round(each.log_size(), 9))
    choices, facts = names.choices, []
    for each in greatest:
        outcome, if_true, if_false = each
        if each.log_size() > -math.inf:
            span = names.lineage.clause_span(choices.clause[choices.choice_of[outcome]])
            text = write(names.name(outcome), operators)
            facts.append(Fact(text, place_of(span), choices.weight[outcome], if_true, if_false))
    return facts


def _some_proof(lineage: Lineage, proofs: list[FoundProof]) -> int:
    """A new atom, which holds where one of the proofs does."""
    atom, choices = lineage.new_atom(NO_TERM), lineage.choices
    for found in proofs:
        for choice, left in found.proof.items():
            others = set(outcomes_of(choices, choice)) - left
            denied = [negate(outcome_literal(outcome)) for outcome in sorted(others)]
            for literal in [outcome_literal(min(left))] if len(left) == 1 else denied:
                lineage.push(literal)
        lineage.close_rule(atom, NO_CLAUSE)
    return atom


def _failures(grounding: Grounding, clauses: ClauseRunner, context: Context) -> list[Step]:
    """The observations that rule the goal out, or else where its clauses fail."""
    lineage, goal, count = grounding.lineage, grounding.answers[0], grounding.evidence.size
    if not count or not is_possible(lineage, goal, context.budget):
        return Failures(clauses).of(grounding.goals[0])
    literals = ints_of([*grounding.evidence, goal])
    culprits = [at for at in impossible(lineage, literals, context).culprits if at < count]
    return [
        Step(0, "failure", grounding.answer_text(0), note="has proofs, but they are ruled out by"),
        *(
            Step(1, "certain", f"evidence({text})", place_of(grounding.evidence_span(at)))
            for at, text in zip(culprits, map(grounding.evidence_text, culprits), strict=True)
        ),
    ]
