"""All the minimal proofs of a literal, down to a size or a probability: its minimal cut sets.

They are built from the leaves up, as in MOCUS (Fussell and Vesely, 1972). A proof only grows on its
way up, so one that is past a limit can be dropped wherever it is found. A proof is held as the
outcomes that it rules out, and so implies another exactly if it has all of that one's.
"""

from collections.abc import Callable
from heapq import heappop, heappush
from operator import attrgetter
from typing import Final, TypeAlias, final

from plp.tasks.explain.proofs import Proof, ProofSearch, allowed_by
from plp.tasks.explain.reasons import Reasons, is_derived, is_leaf, total_cost

_STEPS_PER_PAIR: Final = 40


@final
class _CutSet:
    def __init__(self, excluded: frozenset[int], choices: frozenset[int], cost: int) -> None:
        self.excluded: Final = excluded
        self.choices: Final = choices
        self.cost: Final = cost


_CutSets: TypeAlias = list[_CutSet]
_EMPTY: Final = _CutSet(frozenset(), frozenset(), 0)


@final
class CutSets:
    """`proofs` has those within both limits, best first. `complete`: there are no others."""

    def __init__(
        self, search: ProofSearch, reasons: Reasons, root: int, size: int, cost: int
    ) -> None:
        self._search: Final = search
        self._choices: Final = search.lineage.choices
        self._reasons: Final = reasons
        self.complete = True
        self._of: Final[dict[int, _CutSets]] = {leaf: self._leaf(leaf) for leaf in reasons.leaves}
        shared = reasons.shared_choices()
        self._sizes: Final = self._limits(root, size, shared, lambda each: 1)
        self._costs: Final = self._limits(root, cost, shared, lambda each: each.cost)
        for component in reasons.components:
            if not is_leaf(component[0]):
                self._solve(component)
        found = self._all_of([root], size, cost)
        self.proofs: Final = [self._proof(each) for each in sorted(found, key=_rank)]

    def _leaf(self, leaf: int) -> _CutSets:
        choice, allowed = self._reasons.choice_of(leaf), allowed_by(self._choices, leaf)
        excluded, cost = self._outcomes(choice) - allowed, self._search.cost(choice, allowed)
        if not excluded or not allowed:
            return [_EMPTY] if allowed else []
        return [_CutSet(excluded, frozenset([choice]), cost)]

    def _outcomes(self, choice: int) -> frozenset[int]:
        return frozenset(range(self._choices.start(choice), self._choices.end(choice)))

    def _proof(self, cut_set: _CutSet) -> Proof:
        return {each: self._outcomes(each) - cut_set.excluded for each in sorted(cut_set.choices)}

    def _limits(
        self, root: int, limit: int, shared: set[int], measure: Callable[[_CutSet], int]
    ) -> dict[int, int]:
        """The limit for each node that has a proof: the root's, less what the rest must take.

        The rest pays at least for its private choices, which the node cannot share.
        """
        reasons = self._reasons
        own = {
            leaf: 0 if reasons.choice_of(leaf) in shared else measure(each)
            for leaf in reasons.leaves
            for each in self._of[leaf]
        }
        private, limits, frontier = reasons.cheapest(own, total_cost), {}, [(0, root)]
        while frontier:
            taken, node = heappop(frontier)
            if node in private and node not in limits:
                limits[node] = limit - taken
                for way in reasons.ways[node]:
                    self._search.budget.spend(_STEPS_PER_PAIR * len(way))
                    if all(part in private for part in way):
                        whole = total_cost(node, way, private)
                        for part in way:
                            heappush(frontier, (taken + whole - private[part], part))
        return limits

    def _solve(self, component: list[int]) -> None:
        """On a cycle, atoms start with no proof and failures with every one, as in the
        well-founded model.
        """
        atoms = [node for node in component if is_derived(node)]
        failures = [node for node in component if not is_derived(node)]
        is_cycle = len(component) > 1 or any(component[0] in w for w in self._ways(component[0]))
        self._of.update({node: [] for node in atoms})
        while True:
            self._of.update({node: [_EMPTY] for node in failures})
            while self._update(failures) and is_cycle:
                pass
            if not (self._update(atoms) and is_cycle):
                return

    def _ways(self, node: int) -> list[list[int]]:
        return self._reasons.ways[node] if node in self._sizes else []

    def _update(self, nodes: list[int]) -> bool:
        has_changed = False
        for node in nodes:
            found: _CutSets = []
            for way in self._ways(node):
                found += self._all_of(way, self._sizes[node], self._costs[node])
            before, self._of[node] = self._of[node], self._minimal(found)
            has_changed = has_changed or _keys(before) != _keys(self._of[node])
        return has_changed

    def _all_of(self, parts: list[int], size: int, cost: int) -> _CutSets:
        found = [_EMPTY]
        for factor in sorted([self._of[part] for part in parts], key=len):
            found = self._minimal(self._product(found, factor, size, cost))
        return found

    def _product(self, left: _CutSets, right: _CutSets, size: int, cost: int) -> _CutSets:
        """The unions within the limits. Pairs that share no choice add up, and so end early."""
        by_size: dict[int, _CutSets] = {}
        by_choice: dict[int, _CutSets] = {}
        for other in sorted(right, key=attrgetter("cost")):
            by_size.setdefault(len(other.choices), []).append(other)
            for choice in other.choices:
                by_choice.setdefault(choice, []).append(other)
        unions: _CutSets = []
        for one in left:
            partners = {id(other): other for at in one.choices for other in by_choice.get(at, [])}
            for its_size, others in by_size.items():
                for other in others:
                    if len(one.choices) + its_size > size or one.cost + other.cost > cost:
                        self.complete = False
                        break
                    partners[id(other)] = other
            self._search.budget.spend(_STEPS_PER_PAIR * (1 + len(partners)))
            for other in partners.values():
                union = self._union(one, other)
                if union is not None and len(union.choices) <= size and union.cost <= cost:
                    unions.append(union)
                elif union is not None:
                    self.complete = False
        return unions

    def _union(self, one: _CutSet, other: _CutSet) -> _CutSet | None:
        if one is _EMPTY:
            return other
        excluded, cost = one.excluded | other.excluded, one.cost + other.cost
        for choice in one.choices & other.choices:
            outcomes, price = self._outcomes(choice), self._search.cost
            if outcomes <= excluded:
                return None
            cost += price(choice, outcomes - excluded) - price(choice, outcomes - one.excluded)
            cost -= price(choice, outcomes - other.excluded)
        return _CutSet(excluded, one.choices | other.choices, cost)

    def _minimal(self, cut_sets: _CutSets) -> _CutSets:
        """Each once, unless it has a smaller one. Those are indexed by one of their outcomes."""
        by_length: dict[int, dict[frozenset[int], _CutSet]] = {}
        for each in cut_sets:
            by_length.setdefault(len(each.excluded), {})[each.excluded] = each
        if 0 in by_length:
            return [_EMPTY]
        kept: _CutSets = []
        smaller: dict[int, list[frozenset[int]]] = {}
        for length in sorted(by_length):
            alike = [each for each in by_length[length].values() if self._is_new(each, smaller)]
            for each in alike:
                rarest = min([(len(smaller.get(at, [])), at) for at in each.excluded])[1]
                smaller.setdefault(rarest, []).append(each.excluded)
            kept += alike
        return kept

    def _is_new(self, cut_set: _CutSet, smaller: dict[int, list[frozenset[int]]]) -> bool:
        for outcome in cut_set.excluded:
            others = smaller.get(outcome, [])
            self._search.budget.spend(_STEPS_PER_PAIR + 2 * len(others))
            if any(other <= cut_set.excluded for other in others):
                return False
        return True


def _keys(cut_sets: _CutSets) -> set[frozenset[int]]:
    return {each.excluded for each in cut_sets}


def _rank(cut_set: _CutSet) -> tuple[int, list[int]]:
    return cut_set.cost, sorted(cut_set.excluded)
