"""Evidence that holds in no world, and a minimal part of it that is to blame."""

from collections.abc import Callable

from plp.arrays import Ints, ints_of
from plp.circuit.circuit import ZERO
from plp.errors import EvidenceError
from plp.inference.context import Context
from plp.lineage.graph import Lineage


class Impossible(EvidenceError):
    """The observations at the positions `culprits` are a minimal contradictory set.

    Tasks turn this into an error in the user's terms with `goals.blaming_evidence`.
    """

    def __init__(self, culprits: list[int]) -> None:
        super().__init__("the evidence is impossible: it holds in no world")
        self.culprits = culprits


def impossible(lineage: Lineage, evidence: Ints, context: Context) -> Impossible:
    """The error for impossible evidence."""

    def conflict(positions: list[int]) -> bool:
        literals = ints_of([evidence[each] for each in positions])
        return context.compiler(lineage).conjunction(literals) == ZERO

    return minimal_conflict(evidence.size, conflict)


def minimal_conflict(count: int, conflict: Callable[[list[int]], bool]) -> Impossible:
    """Blame some of so many observations, by QuickXplain (Junker, 2004)."""

    def blame(kept: list[int], suspects: list[int], kept_is_new: bool) -> list[int]:
        if kept_is_new and conflict(kept):
            return []
        if len(suspects) == 1:
            return suspects
        early, late = suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]
        late = blame(kept + early, late, True)
        return blame(kept + late, early, bool(late)) + late

    return Impossible(blame([], list(range(count)), False))
