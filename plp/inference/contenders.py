"""Narrowing a question down to the answers that a ranking may want.

One pass bounds them all. The rest are compiled from the highest upper bound down, and each that is
settled may put others out (the threshold algorithm of Fagin, Lotem and Naor, 2001).
"""

from heapq import nlargest

from plp.arrays import Ints, ints_of
from plp.circuit.scaled import Scaled
from plp.inference.agenda import Agenda
from plp.inference.brackets import Brackets, Ranking
from plp.inference.subquestions import rewritten_question
from plp.limits import Budget
from plp.lineage.graph import Lineage
from plp.lineage.intervals import Intervals

_FIRST_BATCH = 32


def contenders(
    lineage: Lineage, queries: Ints, evidence: Ints, ranking: Ranking, budget: Budget
) -> tuple[list[int], Ints, Brackets]:
    """Those that the first pass leaves in: their positions, their literals and their brackets."""
    stage = budget.watch.begin("ranking")
    found = Intervals(rewritten_question(lineage, queries, evidence, budget), queries.size, budget)
    floor = ranking.above or 0.0
    if ranking.top is not None and ranking.top <= queries.size:
        floor = max(floor, nlargest(ranking.top, found.low)[-1])
    positions = [at for at, high in enumerate(found.high) if high >= floor]
    brackets = Brackets(len(positions), ranking)
    brackets.low = [Scaled(found.low[at]) for at in positions]
    brackets.high = [Scaled(found.high[at]) for at in positions]
    stage.count("contenders", len(positions))
    return positions, ints_of([queries[at] for at in positions]), brackets


def settle_from_the_top(agenda: Agenda) -> None:
    """Settle the contenders that are quick, the most promising first."""
    brackets = agenda.brackets
    if brackets.ranking.top is None:
        return
    logs = [high.log() for high in brackets.high]
    order = sorted(range(len(logs)), key=logs.__getitem__, reverse=True)
    start, end = 0, brackets.ranking.top + _FIRST_BATCH
    while start < len(order) and brackets.is_contender(order[start]):
        while end < len(order) and logs[order[end]] == logs[order[end - 1]]:
            end += 1  # Such as all that depend on the evidence, which share a circuit.
        batch = [query for query in order[start:end] if brackets.is_open(query)]
        if batch and not agenda.attempt(batch, 0):
            agenda.try_apart(batch)
        brackets.review()
        start, end = end, 2 * end
