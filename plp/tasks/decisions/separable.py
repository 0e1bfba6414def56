"""Decisions that add up, once a few others are made.

The rows of a policy are of this kind, since no world follows two of them. One pass down the circuit
then shows the best outcome of each. The score is a polynomial, so whether two decisions interact is
seen at random points (Schwartz, 1980); two trials modulo a prime miss it once in 10^18.
"""

import math
from random import Random

from plp.arrays import Ints
from plp.circuit.evaluate import backward, forward
from plp.circuit.modular import PRIME, ModularValues
from plp.circuit.scaled import Scaled
from plp.inference.optimiser.search import Optimum
from plp.tasks.decisions.scores import Scores

_TRIALS = 2
_MOST_PIVOTS = 8


def pivots_of(scores: Scores, decisions: list[int], required: set[int]) -> list[int] | None:
    """A few decisions, with the `required` ones, without which no two of the rest interact.

    None if they would have too many settings to try.
    """
    rest = [each for each in decisions if each not in required]
    links = _interactions(scores, rest) if len(required) <= _MOST_PIVOTS else None
    if links is None:
        return None
    pivots = sorted(required)
    while any(links.values()):
        pivots.append(max(links, key=lambda each: len(links[each])))
        for other in links.pop(pivots[-1]):
            links[other].remove(pivots[-1])
    settings = math.prod(len(scores.inputs.outcomes(each)) for each in pivots)
    return pivots if settings <= 1 << _MOST_PIVOTS else None


class LinearBounding:
    """Branches on the pivots, and then finds the best reply of every other decision in one pass.

    A branch has the outcomes of the first pivots. Ties go to the last outcome, which declines.
    """

    def __init__(
        self, scores: Scores, decisions: list[int], pivots: list[int], ceiling: Scaled
    ) -> None:
        self.whole: list[int] = []
        self._scores, self._pivots, self._ceiling = scores, pivots, ceiling
        outcomes = scores.inputs.outcomes
        self._others = [outcomes(each)[::-1] for each in decisions if each not in pivots]

    def examine(self, picked: list[int], optimum: Optimum) -> tuple[Scaled, list[list[int]]]:
        inputs, others = self._scores.inputs, self._others
        if len(picked) < len(self._pivots):
            outcomes = inputs.outcomes(self._pivots[len(picked)])
            return self._ceiling, [[*picked, outcome] for outcome in outcomes]
        for outcome in [*picked, *[outcomes[0] for outcomes in others]]:
            inputs.pick(outcome)
        found = self._scores.evaluate(each for outcomes in others for each in outcomes)
        if found is None:
            return Scaled(), []
        score, gradients = found
        replies = [max(outcomes, key=gradients.__getitem__) for outcomes in others]
        changes = zip(replies, others, strict=True)
        score += sum(gradients[at] - gradients[was[0]] for at, was in changes)
        optimum.offer(Scaled(score), [*picked, *replies])
        return Scaled(score), []


def _interactions(scores: Scores, decisions: list[int]) -> dict[int, set[int]] | None:
    """For each decision, those that change its gains. None once there are surely too many."""
    links: dict[int, set[int]] = {each: set() for each in decisions}
    paired: set[int] = set()
    for trial in range(_TRIALS):
        probe = _Probe(scores, decisions, Random(trial))
        for decision in probe.moved_by(decisions):
            for other in probe.moved_by([decision]):
                links[decision].add(other)
                links[other].add(decision)
                if paired.isdisjoint((decision, other)):
                    paired.update((decision, other))
            if len(paired) > 2 * _MOST_PIVOTS:
                return None
    return links


class _Probe:
    """The gains of some decisions at a random point, where each choice still adds up to 1."""

    def __init__(self, scores: Scores, decisions: list[int], random: Random) -> None:
        self._scores, self._decisions, self._random = scores, decisions, random
        inputs = scores.inputs
        self._point = {each: random.randrange(PRIME) for each in scores.leaves}
        indicators = range(inputs.first_indicator, inputs.first_reward)
        self._point |= {at: 1 for at in scores.leaves if at in indicators}
        outcomes = [each for each in scores.leaves if each < inputs.first_indicator]
        self._point |= self._drawn(sorted({inputs.choices.choice_of[each] for each in outcomes}))
        self._gains = self._gains_at(self._point)

    def moved_by(self, decisions: list[int]) -> list[int]:
        gains = self._gains_at(self._point | self._drawn(decisions))
        return [each for each in self._decisions if gains[each] != self._gains[each]]

    def _drawn(self, choices: list[int]) -> dict[int, int]:
        inputs, weights = self._scores.inputs, dict[int, int]()
        for choice in choices:
            last, *others = (at for at in inputs.outcomes(choice) if inputs.choices.weight[at])
            weights |= {each: self._random.randrange(PRIME) for each in others}
            weights[last] = (1 - sum(map(weights.__getitem__, others))) % PRIME
        return weights

    def _gains_at(self, point: dict[int, int]) -> dict[int, list[int]]:
        scores, nodes = self._scores, self._scores.circuit.node_count()
        values = ModularValues(2 * nodes)
        for leaf, node in scores.leaves.items():
            values.items[node] = point[leaf]
        forward(scores.circuit, values, scores.budget)
        backward(scores.circuit, values, Ints(1, scores.total), scores.budget)
        scores.budget.spend(16 * len(point))

        def gains(decision: int) -> list[int]:
            leaves = map(scores.leaves.get, scores.inputs.outcomes(decision))
            first, *others = (0 if leaf is None else values.items[nodes + leaf] for leaf in leaves)
            return [(derivative - first) % PRIME for derivative in others]

        return {each: gains(each) for each in self._decisions}
