"""What the two samplers have in common.

Samples are drawn in blocks, each with a seed of its own, so that they are the same whoever draws
them.
"""

import os
import random
from typing import NamedTuple

from plp.errors import PlpError
from plp.inference.choices import joint_probability
from plp.lineage.graph import Lineage
from plp.results.answers import AnswerList, ListedNames
from plp.results.names import OutcomeNames
from plp.syntax.operators import Operators
from plp.tasks.approximate.result import SampledFacts
from plp.tasks.inquiry import checked_depth


class SamplingRequest(NamedTuple):
    """What is asked of a sampler."""

    size: int
    seed: int
    facts: bool
    depth: int | None


def request_for(
    count: int, seed: int | None, facts: bool, depth: int | None = None
) -> SamplingRequest:
    """Check the keywords, and pick a seed if there is none."""
    if type(count) is not int or count < 1:
        raise PlpError(f"the count is a positive whole number, not {count!r:.40}")
    if seed is None:
        seed = int.from_bytes(os.urandom(16))
    if type(seed) is not int:
        raise PlpError(f"the seed is a whole number, not {seed!r:.40}")
    return SamplingRequest(count, seed, facts, checked_depth(depth))


class Heads:
    """The heads of some choices, in the order of the program."""

    def __init__(self, lineage: Lineage, choices: list[int], operators: Operators) -> None:
        names = OutcomeNames(lineage)
        in_order = sorted(choices, key=lineage.choices.clause.__getitem__)
        self._heads = [head for choice in in_order for head in names.heads(choice)]
        terms = ListedNames([*map(names.name, self._heads)], [], operators)
        self._listing = AnswerList(terms, len(self._heads), operators, False)
        self._weights = lineage.choices.weight

    def facts(self, picked: list[int]) -> SampledFacts:
        chosen, probability = set(picked), joint_probability(self._weights[at] for at in picked)
        return SampledFacts(self._listing, [head in chosen for head in self._heads], probability)


def block_random(seed: int, block: int) -> random.Random:
    return random.Random(f"{seed} {block}")
