"""Outcomes that are too unlikely for a float: far tails, and a density beside a point mass.

Such an outcome's weight is a root of its probability, which an unsmoothed circuit squares. A
density is infinitely less likely than a mass (Wu et al., 2018), and so comes with a factor, the
*infinitesimal*, that is far below any product of real probabilities.
"""

import math
from typing import Final

from plp.errors import ProgramError
from plp.lineage.graph import NO_CLAUSE, NO_TERM, Choices, Lineage
from plp.lineage.literals import negate, outcome_literal, positive, with_sign_of

_LEAST_LOG: Final = -690.0
_MOST_COINS: Final = 100_000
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


def spell_out_far_tails(lineage: Lineage, what: str) -> None:
    """For the tasks whose weights are floats: make each root the first of a run of coins.

    The outcome holds only if they all come up. Otherwise its choice's likeliest does, in its place.
    """
    choices, rules = lineage.choices, lineage.rules
    far = {at: n for at, n in choices.squarings.items() if choices.weight[at] != INFINITESIMAL_ROOT}
    rests = {at: math.log(choices.weight[at]) * (2.0**n - 1) for at, n in far.items()}
    if sum(rests.values()) / _LEAST_LOG > _MOST_COINS:
        refuse_far_tails(lineage, what)
    images: dict[int, int] = {}
    size = rules.literals.size
    for outcome, rest in rests.items():
        choice, count = choices.choice_of[outcome], math.ceil(rest / _LEAST_LOG)
        coins = [new_coin(choices, 1.0, math.exp(rest / count)) for _ in range(count)]
        own, atom = outcome_literal(outcome), lineage.new_atom(choices.term[outcome])
        _derive(lineage, atom, [own, *coins])
        others = range(int(choices.start(choice)), int(choices.end(choice)))
        likeliest = outcome_literal(max([(choices.weight[at], at) for at in others])[1])
        if likeliest not in images:
            images[likeliest] = lineage.new_atom(NO_TERM)
            _derive(lineage, images[likeliest], [likeliest])
        _derive(lineage, images[likeliest], [own, negate(atom)])
        images[own] = atom
        del choices.squarings[outcome]
        choices.likelihoods.add(outcome)
    for at in range(size) if images else range(0):
        literal = rules.literals[at]
        if positive(literal) in images:
            rules.literals[at] = with_sign_of(literal, images[positive(literal)])


def new_coin(choices: Choices, otherwise: float, weight: float) -> int:
    """The literal of a new choice's second outcome, which has this weight."""
    choices.add_outcome(otherwise, NO_TERM, choices.outcome_count())
    literal = choices.add_outcome(weight, NO_TERM, choices.outcome_count())
    choices.close(NO_CLAUSE, NO_TERM)
    return literal


def _derive(lineage: Lineage, atom: int, body: list[int]) -> None:
    for literal in body:
        lineage.push(literal)
    lineage.close_rule(atom, NO_CLAUSE)


def refuse_far_tails(lineage: Lineage, what: str) -> None:
    """The infinitesimal may stay: to those tasks, its root is small enough."""
    choices = lineage.choices
    for outcome in choices.squarings:
        if choices.weight[outcome] != INFINITESIMAL_ROOT:
            subject = "an observation has a likelihood ratio"
            if choices.is_head(outcome):
                subject = f"{lineage.symbols.text(choices.term[outcome])} has a probability"
            raise ProgramError(
                f"{subject} that is too small for {what}",
                lineage.clause_span(choices.clause[choices.choice_of[outcome]]),
                "query, mpe, map, dt, explain and estimates have no such limit",
            )
