"""Outcomes that are too unlikely for a float: far tails, and a density beside a point mass.

Such an outcome's weight is a root of its probability, which an unsmoothed circuit squares. A
density is infinitely less likely than a mass (Wu et al., 2018), and so comes with a factor, the
*infinitesimal*, that is far below any product of real probabilities.
"""

import math
from typing import Final

from plp.errors import ProgramError
from plp.lineage.graph import Choices, Lineage

_LEAST_LOG: Final = -690.0
INFINITESIMAL_ROOT: Final = math.ldexp(1.0, -1000)  # No other root is this small.
INFINITESIMAL_SQUARINGS: Final = 30
INFINITESIMAL_BITS: Final = -1000 << 30


def root_of(log_probability: float) -> tuple[float, int]:
    """A weight, and how many times to square it."""
    squarings = 0
    while -math.inf < log_probability < _LEAST_LOG:
        log_probability, squarings = log_probability / 2, squarings + 1
    return math.exp(log_probability), squarings


def has_infinitesimals(choices: Choices) -> bool:
    return any(choices.weight[outcome] == INFINITESIMAL_ROOT for outcome in choices.squarings)


def refuse_far_tails(lineage: Lineage, what: str) -> None:
    """For the tasks whose weights are floats. To them, the infinitesimal's root is small enough."""
    choices = lineage.choices
    for outcome in choices.squarings:
        if choices.weight[outcome] != INFINITESIMAL_ROOT:
            subject = "an observation has a likelihood ratio"
            if choices.is_head(outcome):
                subject = f"{lineage.symbols.text(choices.term[outcome])} has a probability"
            raise ProgramError(
                f"{subject} below 1e-300, which {what} cannot hold",
                lineage.clause_span(choices.clause[choices.choice_of[outcome]]),
                "query, mpe, map, dt, explain and estimates have no such limit",
            )
