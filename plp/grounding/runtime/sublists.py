"""The lists that an uncertain bag has in different worlds.

There can be one for each subset of the items. The search skips those that plainly no world has,
since items often share literals, or are outcomes of one choice.
"""

from collections.abc import Iterator
from typing import Final, final

from mypy_extensions import i64

from plp.errors import LimitError
from plp.grounding.runtime.bags import Bag
from plp.grounding.runtime.proofs import ProofStack
from plp.grounding.storage.cells import Cells
from plp.lineage.literals import index_of, is_negated, is_outcome, negate

MAX_LISTS: Final = 1 << 19


@final
class _AssumedLiterals:
    def __init__(self, proof: ProofStack) -> None:
        self._choices: Final = proof.lineage.choices
        self.literals: list[int] = []
        self._held: set[int] = set()
        # For each choice, how many of its outcomes are ruled out.
        self._excluded: dict[int, int] = {}

    def add(self, literal: int) -> None:
        self.literals.append(literal)
        self._held.add(literal)
        self._count(literal, 1)

    def cut_to(self, size: int) -> None:
        while len(self.literals) > size:
            self._held.discard(self.literals[-1])
            self._count(self.literals.pop(), -1)

    def _count(self, literal: int, sign: int) -> None:
        if is_outcome(literal):
            choice = self._choices.choice_of[index_of(literal)]
            excluded = 1 if is_negated(literal) else 2 * self._size(choice)
            self._excluded[choice] = self._excluded.get(choice, 0) + sign * excluded

    def _size(self, choice: i64) -> int:
        return self._choices.end(choice) - self._choices.start(choice)

    def truth(self, literal: int) -> bool | None:
        if literal in self._held or negate(literal) in self._held:
            return literal in self._held
        if not is_outcome(literal):
            return None
        choice = self._choices.choice_of[index_of(literal)]
        left = self._size(choice) - self._excluded.get(choice, 0)
        return None if left > 1 else (left == 1) != is_negated(literal)


def possible_lists(proof: ProofStack, bag: Bag, longest: i64) -> Iterator[tuple[Cells, list[int]]]:
    """Each list of at most `longest` items, and its literals. Both change at the next step."""
    needs = [bag.uncertain_literals(index) for index in range(bag.count())]
    joint: dict[tuple[int, ...], int] = {}
    assumed, items = _AssumedLiterals(proof), Cells()
    # The items that were taken and have yet to be left out, with the state before each.
    forks: list[tuple[int, int, int, int]] = []
    index = 0
    for _ in range(MAX_LISTS):
        while index < len(needs) and items.size <= longest:
            whole = joint.get(tuple(needs[index]))
            truths = [assumed.truth(literal) for literal in needs[index]]
            if False not in truths and (whole is None or assumed.truth(whole) is not False):
                unknown = {each: None for each in needs[index] if assumed.truth(each) is None}
                if unknown:
                    if len(unknown) == 1:
                        whole = next(iter(unknown))
                    elif whole is None:
                        whole = joint[tuple(needs[index])] = bag.presence(index)
                    forks.append((index, items.size, len(assumed.literals), whole))
                    for literal in unknown:
                        assumed.add(literal)
                items.push(bag.items[index])
            index += 1
        if items.size <= longest:
            yield items, assumed.literals
        if not forks:
            return
        index, size, assumption_count, whole = forks.pop()
        items.size = size
        assumed.cut_to(assumption_count)
        assumed.add(negate(whole))
        index += 1
    raise LimitError(
        f"{bag.count()} uncertain solutions make more than {MAX_LISTS:,} different lists",
        hint="fold the list from its front into a few values, or use aggregate_all",
    )
