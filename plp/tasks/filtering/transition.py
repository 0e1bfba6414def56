"""One step, compiled: from a state and a report's numbers to the next state and the answers.

The state is a choice for each factor, whose weights are inputs. Each atom to be carried or weighed
gets a choice of its own that must agree with it. Every model decides those, and the choices of
likelihoods, so their weights need not add up to 1.
"""

import math
from typing import NamedTuple

import numpy as np

from plp.arrays import Ints, ints_of
from plp.circuit.batch.cpu import evaluate
from plp.circuit.batch.schedule import scheduled
from plp.circuit.batch.tape import Floats, Slots, Tape, slots_of
from plp.circuit.circuit import ONE
from plp.inference.context import Context
from plp.inference.marginals import compile_queries
from plp.inference.varying import answer_slots, constant_leaves
from plp.limits import Budget
from plp.lineage.graph import NO_CLAUSE, NO_TERM, Lineage
from plp.lineage.literals import FALSE, negate
from plp.lineage.rare import INFINITESIMAL_ROOT
from plp.measures.quantities import Amount, Calculation
from plp.tasks.filtering.joint import factors_of
from plp.tasks.filtering.questions import StepQuestion
from plp.tasks.filtering.reports import Report
from plp.tasks.filtering.state import FilterState
from plp.tasks.filtering.successor import Successor

# A state's logarithm must keep its digits beside the infinitesimal, so here that is squared less.
_SQUARINGS = 8
LOG_INFINITESIMAL = math.log(INFINITESIMAL_ROOT) * (1 << _SQUARINGS)


class Outputs(NamedTuple):
    """A row for each particle: logarithms, but for the quantities."""

    likelihoods: Floats
    answers: Floats
    states: Floats
    amounts: Floats


class Transition:
    """`answers` names the columns of `Outputs.answers`, and `successor` reads the states."""

    def __init__(self, question: StepQuestion, context: Context) -> None:
        budget, tape = context.budget, Tape()
        grounding = question.grounded(budget)
        lineage, choices, valuation = (
            grounding.lineage,
            grounding.lineage.choices,
            grounding.valuation,
        )
        self.answers, self.amounts = question.answers, question.amounts
        self.has_infinitesimals = _shrink_infinitesimals(lineage)
        evidence = ints_of(grounding.evidence.to_list())
        weighed = [_agreeing(lineage, literal, evidence) for literal in question.weighed]
        marked = [_agreeing(lineage, literal, evidence) for literal in question.carried_literals]
        queries = ints_of(question.answer_literals)
        circuit, nodes = compile_queries(lineage, queries, evidence, budget, context.engine)

        varying: dict[int, Amount] = valuation.choices.varying if valuation else {}
        logs = [*varying.values(), *(valuation.choices.factors if valuation else [])]
        self._log_count, self._log_scale = len(logs), choices.log_scale
        self._calculation = Calculation([*logs, *self.amounts])
        self._columns = np.array([question.column(it) for it in self._calculation.inputs], np.intp)
        leaves = slots_of(circuit.leaf_outcome)
        slots = constant_leaves(tape, choices, leaves)
        states = tape.inputs(question.space.bounds[-1], log=True)
        for outcome, state in question.state_outcomes(grounding):
            slots[outcome] = states[state]
        slots[_both(weighed)] = tape.inputs(2 * len(weighed), log=True)
        slots[_both(marked)] = ONE
        calculated = tape.inputs(len(logs), log=True)
        slots[slots_of(list(varying))] = calculated[: len(varying)]
        image = tape.include(circuit, slots[leaves])
        chances = answer_slots(tape, image, nodes)

        roots, total = nodes.evidence_roots.to_list(), slots_of(ONE)
        for factor in [*image[slots_of(roots)], *calculated[len(varying) :]]:
            total = tape.products(total, factor)
        bits = {outcome: 1 << bit for bit, outcome in enumerate(marked)}
        pairs = zip(circuit.leaf_node.to_list(), leaves.tolist(), strict=True)
        marks = {node: bits[outcome] for node, outcome in pairs if outcome in bits}
        factors = factors_of(circuit, roots, marks, image, tape, budget)
        self.successor = Successor(question.carried, factors)
        outputs = np.concatenate([[total], chances, slots_of(self.successor.slots)])
        self._schedule = scheduled(tape, outputs, True, budget)
        self.is_random = bool(self._calculation.draws) or self.successor.is_random
        self.hidden = [valuation.origins[draw] for draw in self._calculation.draws]

    def run(
        self, state: FilterState, report: Report, random: np.random.Generator | None, budget: Budget
    ) -> Outputs:
        """Raises `Undefined` if some quantity has no value in some row."""
        calculated = values = state.values
        if self._calculation.size:
            numbers = _beside(report.numbers, values).take(self._columns, axis=1)
            calculated = self._calculation.run(numbers, random)
        parts = _beside(report.logs, calculated[:, : self._log_count]), state.logs
        outputs = evaluate(self._schedule, np.concatenate(parts[::-1], axis=1), budget, threads=1)
        end = 1 + len(self.answers)
        likelihoods, amounts = outputs[:, 0] + self._log_scale, calculated[:, self._log_count :]
        return Outputs(likelihoods, outputs[:, 1:end], outputs[:, end:], amounts)


def _beside(common: list[float], rows: Floats) -> Floats:
    both = np.empty((len(rows), len(common) + rows.shape[1]))
    both[:, : len(common)], both[:, len(common) :] = common, rows
    return both


def _both(firsts: list[int]) -> Slots:
    return slots_of([outcome for first in firsts for outcome in (first, first + 1)])


def _agreeing(lineage: Lineage, literal: int, evidence: Ints) -> int:
    """Require a new choice to pick its first outcome where the literal holds, and return that."""
    choices, required = lineage.choices, lineage.new_atom(NO_TERM)
    first = choices.outcome_count()
    for case in literal, negate(literal):
        outcome = choices.add_outcome(0.5, NO_TERM, NO_TERM)
        if case != FALSE:
            lineage.push(case)
            lineage.push(outcome)
            lineage.close_rule(required, NO_CLAUSE)
    choices.close(NO_CLAUSE, NO_TERM)
    evidence.push(required)
    return first


def _shrink_infinitesimals(lineage: Lineage) -> bool:
    choices = lineage.choices
    found = [it for it in choices.squarings if choices.weight[it] == INFINITESIMAL_ROOT]
    choices.squarings.update(dict.fromkeys(found, _SQUARINGS))
    return bool(found)
