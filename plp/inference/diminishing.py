"""The best set of decisions to take, where each gains less the more others are taken.

Such a score is submodular. A decision's gain is then at most what it is with no open decision
taken, and at least what it is with all of them taken. That settles most decisions outright
(Goldengorin and others, 1999) and bounds the branches over the rest.
"""

from collections.abc import Callable
from typing import NamedTuple


class Appraisal(NamedTuple):
    """A set's score, and for each decision the score with it less the score without it."""

    score: float
    gains: dict[int, float]


def best_subset(
    decisions: frozenset[int], appraise: Callable[[frozenset[int]], Appraisal], tie: float
) -> frozenset[int]:
    """Scores that differ by less than `tie` count as equal."""
    best, best_score = frozenset[int](), -float("inf")
    pending = [(best, decisions, float("inf"))]
    while pending:
        taken, allowed, bound = pending.pop()
        if bound <= best_score + tie:
            continue
        most, least = appraise(taken).gains, appraise(allowed).gains
        futile = {each for each in allowed - taken if most[each] <= tie}
        sure = {each for each in allowed - taken - futile if least[each] >= 0.0}
        if futile or sure:
            pending.append((taken | sure, allowed - futile, bound))
            continue

        # The most that could be won by deciding each otherwise than in the guess.
        regret = {each: min(most[each], -least[each]) for each in sorted(allowed - taken)}
        guess = taken | {each for each in regret if most[each] > -least[each]}
        score = appraise(guess).score
        if score > best_score + tie:
            best, best_score = guess, score
        if regret:
            pivot = max(regret, key=regret.__getitem__)
            bound = min(bound, score + sum(regret.values()))
            branches = [(taken | {pivot}, allowed, bound), (taken, allowed - {pivot}, bound)]
            pending += branches[::-1] if pivot in guess else branches
    return best
