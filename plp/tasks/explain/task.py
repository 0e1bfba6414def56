"""Explaining a goal: its likeliest proofs and the facts that matter, or where it fails."""

import gc
import math
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from heapq import nlargest

from plp.arrays import Ints, ints_of
from plp.errors import LimitError, PlpError
from plp.grounding.planning import Fidelity
from plp.grounding.program import Program
from plp.grounding.question import Grounding
from plp.inference.choices import outcomes_of
from plp.inference.conflict import impossible
from plp.inference.context import Context
from plp.inference.goals import blaming_evidence, grounded
from plp.inference.marginals import marginals
from plp.inference.scales import ObservationScale, probability_of_outcomes
from plp.limits import Budget
from plp.lineage.graph import NO_CLAUSE, NO_TERM, Lineage
from plp.lineage.literals import negate, outcome_literal
from plp.results.names import OutcomeNames
from plp.syntax.goals import Given, Goal
from plp.syntax.writer import write
from plp.tasks.explain.clauses import ClauseRunner
from plp.tasks.explain.dnf import literals_of
from plp.tasks.explain.failures import Failures, is_possible
from plp.tasks.explain.proofs import FoundProof, ProofSearch
from plp.tasks.explain.regrounding import tree_as_written
from plp.tasks.explain.result import Fact, Proof, Step, Why
from plp.tasks.explain.sensitivity import Event, Sensitivity, sensitivities
from plp.tasks.explain.shallowest import grounding_with_a_proof
from plp.tasks.explain.trees import Trees
from plp.tasks.inquiry import checked_depth

_STEPS_FOR_EXACT, _TIME_FOR_EXACT = 1 << 28, 0.6


def explain(
    program: Program,
    goal: Goal,
    given: Given,
    proofs: int,
    facts: int,
    depth: int | None,
    context: Context,
) -> Why:
    for name, count, least in [("proofs", proofs, 1), ("facts", facts, 0)]:
        if not isinstance(count, int) or count < least:
            raise PlpError(f"{name} is a whole number from {least} up, not {count!r:.40}")
    budget, observed = context.budget, program.conditions(given)

    def ground(depth: int | None, budget: Budget) -> Grounding:
        question = program, [goal], observed, True, budget
        return grounded(*question, fidelity=Fidelity.PROBABILITIES, depth=depth)

    if checked_depth(depth) is None:
        grounding, depth = grounding_with_a_proof(program, ground, budget)
    else:
        grounding = ground(depth, budget)
    lineage, required, cut = grounding.lineage, grounding.evidence, grounding.truncation
    literal, depth = (grounding.answers[0], None) if cut is None else (cut.sure[0], depth)
    clauses = ClauseRunner(program, grounding, budget, depth)
    evidence = None if cut and cut.evidence else _event_in_reach(lineage, required, context)
    if evidence and evidence.probability.is_zero():
        with blaming_evidence(grounding, observed):
            raise impossible(lineage, required, context)
    why = Why(grounding.answer_text(0), depth=depth, weighs_evidence=evidence is not None)
    names = OutcomeNames(lineage)
    if evidence and not cut:
        if joint := _event_in_reach(lineage, ints_of([*required, literal]), context):
            effects = sensitivities(lineage, joint, evidence, budget)
            exact = joint.probability.over(evidence.probability).at_most_one()
            exact = ObservationScale(lineage.choices).conditional(exact)
            why = replace(why, exact=exact, facts=_facts(names, effects, facts, program))
    if why.exact and why.exact.is_zero():
        return replace(why, failures=_failures(grounding, clauses, context))

    if evidence is None:
        evidence = Event(lineage, required := Ints(), context)
    budget.watch.begin("proving")
    search = ProofSearch(lineage, budget, evidence.belief())
    found, reasons, complete, ranked = search.best(literal, proofs)
    trees = Trees(lineage, reasons, clauses)

    def tree(each: FoundProof) -> list[Step]:
        if grounding.is_planned and depth is None:  # To a depth, the rules are the user's.
            return tree_as_written(program, goal, grounding, reasons, each.proof, clauses, context)
        return trees.of(grounding.goals[0], literal, each)

    shown = [
        Proof(literals_of(each.proof, names), evidence.conditional(each.proof), tree(each))
        for each in found
    ]
    covered = why.exact
    if covered is None or not complete:
        some = Ints(1, _some_proof(lineage, found))
        covered = marginals(lineage, some, required, context).probability(0)
    return replace(why, proofs=shown, covered=covered, complete=complete and not cut, ranked=ranked)


def _event_in_reach(lineage: Lineage, literals: Ints, context: Context) -> Event | None:
    """The event, unless compiling it takes too much of the time, or of the memory."""
    watch = context.budget.watch

    def is_late(spent: int) -> bool:
        return watch.has_used(_TIME_FOR_EXACT) if watch.timeout else spent > _STEPS_FOR_EXACT

    try:
        event = context.within(0, partial(Event, lineage, literals), is_late) if literals else None
    except LimitError:
        gc.collect()
        watch.look()
        return None
    if event is not None:
        event.budget = context.budget
    return event if literals else Event(lineage, literals, context)


def _facts(
    names: OutcomeNames, found: Iterable[Sensitivity], count: int, program: Program
) -> list[Fact]:
    # Rounded, so that facts which matter equally stay in the order in which they were met.
    greatest = nlargest(count, found, key=lambda each: round(each.log_size(), 9))
    choices, facts = names.choices, []
    for each in greatest:
        outcome, if_true, if_false = each
        if each.log_size() > -math.inf:
            place = program.place(choices.clause[choices.choice_of[outcome]])
            text = write(names.name(outcome), program.operators)
            prior = float(probability_of_outcomes(choices, [outcome]))
            facts.append(Fact(text, place, prior, if_true, if_false))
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
            Step(1, "certain", f"evidence({text})", grounding.evidence_place(at))
            for at, text in zip(culprits, map(grounding.evidence_text, culprits), strict=True)
        ),
    ]
