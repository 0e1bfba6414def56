"""From a lineage to a tape that gives log-likelihoods and expected counts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from plp.circuit.batch.schedule import Schedule, scheduled
from plp.circuit.batch.tape import MINUS_ONE, Floats, Slots, Tape, slots_of
from plp.circuit.circuit import FlatCircuit
from plp.limits import Budget
from plp.lineage.graph import NO_CLAUSE, NO_TERM, Lineage

FIXED = -1


def agreement(lineage: Lineage, bodies: Sequence[Sequence[int]]) -> int:
    """A new atom, which holds where a new choice guesses which of two or more bodies does.

    They exclude each other. So the guess matters in every world, no circuit leaves it out, and its
    weights may be any.
    """
    choices, agrees = lineage.choices, lineage.new_atom(NO_TERM)
    for body in bodies:
        for literal in body:
            lineage.push(literal)
        lineage.push(choices.add_outcome(1 / len(bodies), NO_TERM, choices.outcome_count()))
        lineage.close_rule(agrees, NO_CLAUSE)
    choices.close(NO_CLAUSE, NO_TERM)
    return agrees


def include(
    tape: Tape,
    circuit: FlatCircuit,
    lineage: Lineage,
    parameter_of: NDArray[np.int64],
    parameters: Slots,
    observations: Slots,
) -> Slots:
    """Put a circuit on the tape. A leaf reads a parameter, a fixed weight or an observation."""
    outcomes, own_count = slots_of(circuit.leaf_outcome), len(parameter_of)
    is_own = outcomes < own_count
    own = outcomes[is_own]
    sources = parameters[parameter_of[own]]
    is_fixed = parameter_of[own] == FIXED
    sources[is_fixed] = tape.constants(np.asarray(lineage.choices.weight)[own[is_fixed]])
    leaves = np.empty_like(outcomes)
    leaves[is_own], leaves[~is_own] = sources, observations[outcomes[~is_own] - own_count]
    return tape.include(circuit, leaves)


def counting(
    tape: Tape, roots: Slots, counts: Slots, parameters: Slots, budget: Budget
) -> Schedule:
    """Schedule the log-probabilities, and the expected counts: weight times derivative."""
    gradients = tape.derivatives(roots, tape.quotients(counts, roots))[parameters]
    outputs = np.append(roots, tape.products(gradients, parameters))
    return scheduled(tape, outputs, np.arange(len(outputs)) < len(roots), budget)


def with_weights(schedule: Schedule, weights: Floats) -> Schedule:
    """The schedule of a tape whose first constants are the parameters, with these for them."""
    constants = schedule.constants.copy()
    constants[MINUS_ONE + 1 :][: len(weights)] = weights
    return replace(schedule, constants=constants)
