"""The likeliest minimal proofs of a literal, by branch and bound.

Written out, a DNF may have 10^15 proofs, so only the best are looked for. A proof justifies each
node that it uses once (`reasons.py`). The search dives along its best guesses, so that it soon has
proofs to show, and goes on until lower bounds rule out all the branches that it did not take.

A cost is minus the logarithm of a probability, as a whole number, so that ties are exact.
"""

import math
from collections.abc import Callable
from heapq import heappop, heappush
from operator import itemgetter
from typing import Final, NamedTuple, TypeAlias, final

from plp.arrays import CsrRows
from plp.limits import Budget
from plp.lineage.graph import Choices, Lineage
from plp.lineage.literals import index_of, is_negated, negate
from plp.tasks.explain.reasons import CostEstimates, Reasons, is_derived, is_leaf

# The outcomes that a proof leaves to each choice that it mentions.
Proof: TypeAlias = dict[int, frozenset[int]]

_UNIT: Final = 1 << 40
_LOG_OF_ZERO: Final = -1e12
_IMPOSSIBLE: Final = round(-_LOG_OF_ZERO) * _UNIT
# Each outcome that is ruled out costs a little, so that no proof ties with a part of itself.
_PER_OUTCOME: Final = 2
_STEPS_PER_BRANCH: Final = 300
# A search gives up after about a second, and the time for a few dives for each proof.
_STEPS_PER_SEARCH: Final = 50_000_000
_DIVES_PER_PROOF: Final = 16
# If one of so many shares of that is not enough, the bounds are tightened before the rest is spent.
_SHARES: Final = 4
_STEPS_TO_TIGHTEN: Final = 6_250_000


class FoundProof(NamedTuple):
    """A proof and its cost. `ways` says which of its ways justifies each node."""

    cost: int
    proof: Proof
    ways: dict[int, int]


class ProofRanking(NamedTuple):
    """`complete`: there are no other proofs. `ranked`: no other proof is likelier."""

    found: list[FoundProof]
    reasons: Reasons
    complete: bool
    ranked: bool


@final
class ProofChances:
    """How likely proofs are. The `tied` choices depend on each other, and no others do."""

    def __init__(self, log_probability: Callable[[Proof], float], tied: set[int]) -> None:
        self.log_probability = log_probability
        self.tied = tied


def cost_of(log_probability: float) -> int:
    return round(-max(log_probability, _LOG_OF_ZERO) * _UNIT)


def weight_of(choices: Choices, outcomes: frozenset[int]) -> float:
    return math.fsum([choices.weight[outcome] for outcome in outcomes])


def allowed_by(choices: Choices, leaf: int) -> frozenset[int]:
    """The outcomes of its choice under which the literal of an outcome holds."""
    only, choice = frozenset([int(index_of(leaf))]), choices.choice_of[index_of(leaf)]
    if not is_negated(leaf):
        return only
    return frozenset(range(choices.start(choice), choices.end(choice))) - only


@final
class ProofSearch:
    """Finds a literal's best proofs. Only without a `belief` are those of probability 0 kept."""

    def __init__(
        self, lineage: Lineage, budget: Budget, belief: ProofChances | None = None
    ) -> None:
        self.lineage = lineage
        self.budget = budget
        self.belief = belief or ProofChances(self._log_prior, set())
        self._drops_zeros = belief is not None
        self._by_head = CsrRows(lineage.atom_count(), lineage.rules.head)
        self._costs: dict[frozenset[int], int] = {}

    def reasons(self, literal: int) -> Reasons:
        return Reasons(self.lineage, self._by_head, literal, self.budget)

    def best(self, literal: int, limit: int) -> ProofRanking:
        """Up to `limit` proofs, the likeliest first."""
        reasons = self.reasons(literal)
        bounds = _NodeBounds(self, reasons)
        steps, dives = _STEPS_PER_SEARCH // _SHARES, _DIVES_PER_PROOF * (limit + 1) // _SHARES
        search = _BranchAndBound(self, bounds, literal, limit)
        if not search.run(steps, dives).ranked:
            self._tighten(bounds, self.budget.spent + _STEPS_TO_TIGHTEN)
            # Afresh, since the old frontier carries the old bounds.
            found, search = search.found, _BranchAndBound(self, bounds, literal, limit)
            search.found = found
        return search.run((_SHARES - 1) * steps, (_SHARES - 1) * dives)

    def _tighten(self, bounds: "_NodeBounds", last: int) -> None:
        """Bound the lowest nodes by their own best proofs (Russian dolls: Verfaillie, 1996)."""
        floors: dict[int, int] = {}
        for node in [at for each in bounds.reasons.components for at in each if is_derived(at)]:
            if self.budget.spent >= last:
                break
            ranking = _BranchAndBound(self, bounds, node, 1).run(last - self.budget.spent, 0)
            if ranking.ranked:
                floors[node] = ranking.found[0].cost if ranking.found else _IMPOSSIBLE
        bounds.estimates.tighten(floors)

    def rejects(self, cost: int) -> bool:
        return self._drops_zeros and cost >= _IMPOSSIBLE

    def cost(self, choice: int, outcomes: frozenset[int]) -> int:
        if outcomes not in self._costs:
            self._costs[outcomes] = self.joint_cost({choice: outcomes})
        return self._costs[outcomes]

    def joint_cost(self, proof: Proof) -> int:
        choices = self.lineage.choices
        cost = cost_of(self.belief.log_probability(proof))
        for choice, outcomes in proof.items():
            size = int(choices.end(choice) - choices.start(choice))
            cost += _PER_OUTCOME * (size - len(outcomes))
        return max(cost, 0)

    def _log_prior(self, proof: Proof) -> float:
        weights = [weight_of(self.lineage.choices, outcomes) for outcomes in proof.values()]
        return math.fsum([math.log(weight) if weight else -math.inf for weight in weights])


@final
class _Branch:
    """The way that was taken for a node that has several, after the branches before it."""

    def __init__(self, before: "_Branch | None", way: int) -> None:
        self.before = before
        self.way = way


# A guess, an age that makes ties go depth first, a lower bound, and the branches taken.
_Subproblem: TypeAlias = tuple[int, int, int, _Branch | None]
# The guesses for some nodes, their private costs, and the most that one of them costs besides.
_Owed: TypeAlias = tuple[int, int, int]


@final
class _Partial:
    """A proof in the making. `owed[n]` is what the first n pending nodes will cost."""

    def __init__(self) -> None:
        self.proof: Proof = {}
        self.ways: dict[int, int] = {}
        self.pending: list[int] = []
        self.owed: list[_Owed] = [(0, 0, 0)]
        # What is paid: for each choice as if it were alone, and then truly, by kind of choice.
        self.alone = self.private = self.shared = self.tied = 0

    def pop(self) -> int:
        self.owed.pop()
        return self.pending.pop()

    def cost(self) -> int:
        return self.private + self.shared + self.tied


@final
class _NodeBounds:
    """What is known of the nodes before any search."""

    def __init__(self, search: ProofSearch, reasons: Reasons) -> None:
        self.reasons = reasons
        self.shared = reasons.shared_choices() | search.belief.tied
        self.allowed = {leaf: allowed_by(search.lineage.choices, leaf) for leaf in reasons.leaves}
        costs = {
            leaf: search.cost(reasons.choice_of(leaf), outcomes)
            for leaf, outcomes in self.allowed.items()
            if outcomes
        }
        costs = {leaf: cost for leaf, cost in costs.items() if not search.rejects(cost)}
        self.estimates = CostEstimates(reasons, costs, self.shared)


@final
class _BranchAndBound:
    """One search. `frontier` is a heap of the subproblems that are still open."""

    def __init__(self, search: ProofSearch, bounds: _NodeBounds, root: int, limit: int) -> None:
        self.search = search
        self.budget = search.budget
        self.tied = search.belief.tied
        self.reasons = bounds.reasons
        self.shared = bounds.shared
        self.allowed = bounds.allowed
        self.estimates = bounds.estimates
        self.root = root
        self.limit = limit
        self.found: list[FoundProof] = []
        self.frontier: list[_Subproblem] = [(0, 0, 0, None)] if root in self.estimates.guess else []
        # Subproblems that are beaten for now. They return if a new proof absorbs several old ones.
        self.shelved: list[_Subproblem] = []
        self.age = 0

    def run(self, steps: int, dives: int) -> ProofRanking:
        """Go on for some steps, and for as long as some of the longest dives take."""
        last, longest = self.budget.spent + steps, 0
        while self.frontier and self.budget.spent < last + dives * longest:
            subproblem = heappop(self.frontier)
            if self._is_beaten(subproblem[2]):
                self.shelved.append(subproblem)
            else:
                before = self.budget.spent
                self._dive(subproblem[3])
                longest = max(longest, self.budget.spent - before)
        found, limit = self.found, self.limit
        worst = found[limit - 1].cost if len(found) >= limit else -1
        ranked = all(0 <= worst <= subproblem[2] for subproblem in self.frontier)
        complete = not self.frontier and len(found) <= limit
        return ProofRanking(found[:limit], self.reasons, complete, ranked)

    def _is_beaten(self, bound: int) -> bool:
        """One proof beyond the limit is wanted too, to tell that there are more."""
        return len(self.found) > self.limit and bound >= self.found[self.limit - 1].cost

    def _dive(self, branch: _Branch | None) -> None:
        partial = self._replayed(branch)
        if partial is None:
            return
        self._weigh_tied(partial)
        while not (self.search.rejects(partial.cost()) or self._is_absorbed(partial.proof)):
            subproblem = self._subproblem(partial, partial.owed[-1], branch)
            if self._is_beaten(subproblem[2]):
                self.shelved.append(subproblem)
                return
            if not partial.pending:
                self._keep(partial)
                return
            children = self._subproblems(partial, branch)
            if not children:
                return
            for other in children[1:]:
                heappush(self.frontier, other)
            branch = children[0][3]
            assert branch is not None
            if not self._take(partial, branch.way):
                return

    def _replayed(self, branch: _Branch | None) -> _Partial | None:
        ways: list[int] = []
        while branch is not None:
            ways.append(branch.way)
            branch = branch.before
        partial = _Partial()
        self._push(partial, [self.root])
        is_sound = self._advance(partial) and all(self._take(partial, way) for way in ways[::-1])
        return partial if is_sound else None

    def _subproblems(self, partial: _Partial, branch: _Branch | None) -> list[_Subproblem]:
        """The ways to justify the last pending node, the best guess first."""
        node, children = partial.pending[-1], []
        ways = self.reasons.ways[node]
        for number in range(len(ways) - 1, -1, -1):
            self.budget.spend(_STEPS_PER_BRANCH)
            if self._admits(partial, node, ways[number]):
                owed = partial.owed[-2]
                for part in ways[number]:
                    owed = self._owing(partial, owed, part)
                children.append(self._subproblem(partial, owed, _Branch(branch, number)))
        return sorted(children)

    def _subproblem(self, partial: _Partial, owed: _Owed, branch: _Branch | None) -> _Subproblem:
        guess, private, dearest = owed
        self.age -= 1
        bound = partial.private + private + max(partial.shared + partial.tied, dearest)
        return partial.alone + guess, self.age, bound, branch

    def _weigh_tied(self, partial: _Partial) -> None:
        tied = {choice: left for choice, left in partial.proof.items() if choice in self.tied}
        if len(tied) > 1:
            partial.tied = self.search.joint_cost(tied)

    def _is_absorbed(self, proof: Proof) -> bool:
        self.budget.spend(10 * len(self.found))
        return any(_implies(proof, old.proof) for old in self.found)

    def _keep(self, partial: _Partial) -> None:
        self._weigh_tied(partial)
        if self.search.rejects(partial.cost()):
            return
        kept = [old for old in self.found if not _implies(old.proof, partial.proof)]
        if len(kept) + 1 < len(self.found):
            while self.shelved:
                heappush(self.frontier, self.shelved.pop())
        kept.append(FoundProof(partial.cost(), partial.proof, partial.ways))
        self.found = sorted(kept, key=itemgetter(0))

    # Extending a proof. Each of these returns False on a contradiction.

    def _take(self, partial: _Partial, way: int) -> bool:
        self._justify(partial, partial.pop(), way)
        return self._advance(partial)

    def _advance(self, partial: _Partial) -> bool:
        """Work until the last pending node has several ways."""
        while partial.pending:
            self.budget.spend(_STEPS_PER_BRANCH)
            node = partial.pending[-1]
            ways = self.reasons.ways[node]
            if node in partial.ways:
                partial.pop()
            elif is_leaf(node):
                if not self._assume(partial, partial.pop()):
                    return False
            elif len(ways) > 1:
                return True
            elif self._admits(partial, node, ways[0]):
                self._justify(partial, partial.pop(), 0)
            else:
                return False
        return True

    def _assume(self, partial: _Partial, leaf: int) -> bool:
        choice, allowed = self.reasons.choice_of(leaf), self.allowed[leaf]
        before = partial.proof.get(choice)
        allowed = partial.proof[choice] = allowed if before is None else allowed & before
        if not allowed:
            return False
        cost = self.search.cost(choice, allowed)
        more = cost - (0 if before is None else self.search.cost(choice, before))
        partial.alone += more
        if choice in self.tied:
            partial.tied = max(partial.tied, cost)
        elif choice in self.shared:
            partial.shared += more
        else:
            partial.private += more
        return True

    def _justify(self, partial: _Partial, node: int, way: int) -> None:
        partial.ways[node] = way
        self._push(partial, self.reasons.ways[node][way])

    def _push(self, partial: _Partial, nodes: list[int]) -> None:
        for node in nodes[::-1]:
            partial.pending.append(node)
            partial.owed.append(self._owing(partial, partial.owed[-1], node))

    def _owing(self, partial: _Partial, owed: _Owed, node: int) -> _Owed:
        if node in partial.ways or (
            is_leaf(node) and self.reasons.choice_of(node) in partial.proof
        ):
            return owed
        estimates = self.estimates
        private = estimates.private[node]
        dearest = max(owed[2], estimates.least[node] - private)
        return owed[0] + estimates.guess[node], owed[1] + private, dearest

    def _admits(self, partial: _Partial, node: int, way: list[int]) -> bool:
        """Whether the way fits the proof so far, and leaves no atom supporting itself."""
        for part in way:
            if part not in self.estimates.guess or (part >= 0 and negate(part) in partial.ways):
                return False
            if is_leaf(part):
                allowed = self.allowed[part]
                if allowed.isdisjoint(partial.proof.get(self.reasons.choice_of(part), allowed)):
                    return False
        stack = [(part, False) for part in way if part in partial.ways or part == node]
        seen: set[tuple[int, bool]] = set()
        while stack:
            self.budget.spend(30)
            current, through_atom = stack.pop()
            through_atom = through_atom or is_derived(current)
            if current == node and through_atom:
                return False
            if current in partial.ways and (current, through_atom) not in seen:
                seen.add((current, through_atom))
                parts = self.reasons.ways[current][partial.ways[current]]
                stack.extend([(part, through_atom) for part in parts])
        return True


def _implies(proof: Proof, weaker: Proof) -> bool:
    if len(weaker) > len(proof):
        return False
    for choice, outcomes in weaker.items():
        if choice not in proof or not proof[choice] <= outcomes:
            return False
    return True
