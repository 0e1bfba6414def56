"""The k likeliest proofs of some literals, for one set of weights after another.

As in Scallop (Huang et al., 2021), each atom keeps k proofs, and those of a rule are the unions of
its literals' proofs. A union is no likelier than its parts. So proofs are accepted from the
likeliest down (Knuth, 1977), which needs no fixpoint on cycles, and ends at the roots' last.

A negated atom stays a literal of a proof, and stands for the negation of that atom's own k proofs.
The proofs are written out as a small lineage, for the compiler to evaluate exactly.
"""

import math
from typing import Final, final

from mypy_extensions import i64

from plp.arrays import Boxed, CsrRows, HashIndex, Ints, Marks, append, floats_in, ints_of, mix, vec
from plp.limits import Budget
from plp.lineage.formula import LogicFormula
from plp.lineage.graph import NO_CLAUSE, NO_TERM, Lineage, Rules, SymbolTable
from plp.lineage.literals import (
    FALSE,
    TRUE,
    atom_literal,
    index_of,
    is_negated,
    is_negated_atom,
    is_outcome,
    negate,
    outcome_literal,
    with_sign_of,
)

_NONE: Final = -1
_EMPTY_PROOF: Final = 0
_COST_OF_A_LITERAL: Final = 1e-9  # So that a proof comes before any that contains it.
# If all the proofs that were kept contradict each other, atoms keep more, up to this many times k.
_MOST_WIDENING: Final = 64


@final
class BinaryRules:
    """A formula without a cycle through negation, in rules `head :- left, right`.

    A node is a literal of the formula or, after those, a pair of nodes within a longer body.
    """

    def __init__(self, formula: LogicFormula, budget: Budget) -> None:
        self.formula: Final = formula
        self.literal_count: Final = 2 * formula.subject_count()
        self.node_count: i64 = self.literal_count
        self.head: Final = Ints()
        self.operands: Final = Ints()  # Rule r has those at 2r and 2r + 1.
        self._pairs: Final = HashIndex()
        self._pair_rules: Final = Ints()
        # For each atom, or the first of its SCC: how deeply negations nest below it.
        self._strata: Final = Ints(formula.atom_count())
        body = Ints()
        for rule in range(formula.rules.count()):
            self._add_rule(rule, body)
            budget.spend(4 * formula.rules.length(rule))
        self.by_head: Final = CsrRows(self.node_count, self.head)
        self.has_negation: Final = max(self._strata.to_list()) > 0

    def stratum(self, atom: i64) -> i64:
        return self._strata[self._leader(atom)]

    def _leader(self, atom: i64) -> i64:
        return self.formula.scc[atom] if self.formula.on_cycle(atom) else atom

    def _add_rule(self, rule: i64, body: Ints) -> None:
        rules = self.formula.rules
        leader = self._leader(rules.head[rule])
        body.clear()
        for index in range(rules.start(rule), rules.end(rule)):
            literal = rules.literals[index]
            body.push(self._as_node(literal))
            if not is_outcome(literal):
                below = self.stratum(index_of(literal)) + i64(is_negated(literal))
                self._strata[leader] = max(self._strata[leader], below)
        first: i64 = 0
        while body.size - first > 2:  # Pairing from a queue makes a balanced tree.
            body.push(self._pair(body[first], body[first + 1]))
            first += 2
        while body.size - first < 2:
            body.push(TRUE)
        self._join(atom_literal(rules.head[rule]), body[first], body[first + 1])

    def _as_node(self, literal: i64) -> i64:
        """The negation of one of two outcomes is the other."""
        if not (is_outcome(literal) and is_negated(literal)):
            return literal
        choice = self.formula.choice_of[index_of(literal)]
        if self.formula.outcome_count(choice) != 2:
            return literal
        return outcome_literal(2 * self.formula.first_outcome(choice) + 1 - index_of(literal))

    def _pair(self, left: i64, right: i64) -> i64:
        code = mix(mix(1, left), right)
        entry = self._pairs.first(code)
        while entry >= 0:
            rule = self._pair_rules[entry]
            if self.operands[2 * rule] == left and self.operands[2 * rule + 1] == right:
                return self.head[rule]
            entry = self._pairs.after(entry)
        self._pairs.add(code)
        self._pair_rules.push(self.head.size)
        self._join(self.node_count, left, right)
        self.node_count += 1
        return self.node_count - 1

    def _join(self, head: i64, left: i64, right: i64) -> None:
        self.head.push(head)
        self.operands.push(left)
        self.operands.push(right)


@final
class KeptProofs:
    """The lineage of the proofs of many examples. `places` has where each outcome's weight is."""

    def __init__(self) -> None:
        self.lineage: Final = Lineage(SymbolTable())
        self.places: Final = Ints()

    def any_of(self, literals: Ints) -> i64:
        atom = self.lineage.new_atom(NO_TERM)
        for index in range(literals.size):
            self.lineage.push(literals[index])
            self.lineage.close_rule(atom, NO_CLAUSE)
        return atom


@final
class _Candidates:
    """A binary heap of candidates, the cheapest first. Each is a node, and two proofs to unite."""

    def __init__(self) -> None:
        self.node: Final = Ints()
        self.one: Final = Ints()
        self.other: Final = Ints()
        self.cost = vec[float]()
        self.heap: Final = Ints()

    def clear(self) -> None:
        for each in (self.node, self.one, self.other, self.heap):
            each.clear()
        self.cost = vec[float]()

    def push(self, cost: float, node: i64, one: i64, other: i64) -> None:
        heap, candidate = self.heap, self.node.size
        self.node.push(node)
        self.one.push(one)
        self.other.push(other)
        self.cost = append(self.cost, cost)
        at = heap.size
        heap.push(candidate)
        while at > 0 and self.cost[heap[(at - 1) >> 1]] > cost:
            heap[at] = heap[(at - 1) >> 1]
            at = (at - 1) >> 1
        heap[at] = candidate

    def pop(self) -> i64:
        heap, costs = self.heap, self.cost
        cheapest, last = heap[0], heap.pop()
        at: i64 = 0
        while 2 * at + 1 < heap.size:
            child = 2 * at + 1
            if child + 1 < heap.size and costs[heap[child + 1]] < costs[heap[child]]:
                child += 1
            if costs[heap[child]] >= costs[last]:
                break
            heap[at] = heap[child]
            at = child
        if heap.size:
            heap[at] = last
        return cheapest


@final
class ProofBeam:
    """Finds proofs, and adds them to `kept`. A cost is minus the logarithm of a probability."""

    def __init__(self, graph: BinaryRules, k: i64, kept: KeptProofs, budget: Budget) -> None:
        formula = graph.formula
        self._graph: Final = graph
        self._formula: Final = formula
        self._k: Final = k
        self._kept: Final = kept
        self._budget: Final = budget
        self._literal_costs: Final = vec[float]([0.0] * graph.literal_count)
        self._first_place: i64 = 0
        # In `kept`: the first outcome of each choice, and the literal of each negated atom.
        self._first_copy: Final = Ints(formula.choice_count())
        self._copied: Final = Marks(formula.choice_count())
        self._negation: Final = Ints(formula.atom_count())
        # The nodes that the roots need, and for each a linked list of its proofs, newest first.
        self._needed: Final = Marks(graph.node_count)
        self._is_root: Final = Marks(graph.node_count)
        self._count: Final = Ints(graph.node_count)
        self._newest: Final = Ints(graph.node_count)
        self._older: Final = Ints()
        # And one of its uses as an operand, by the rules of needed nodes only.
        self._first_use: Final = Ints(graph.node_count)
        self._next_use: Final = Ints(graph.operands.size)
        self._proofs: Final = Rules()
        self._costs = vec[float]()
        self._agenda: Final = _Candidates()
        # The literals of the proof in hand, and the choices of which it picks an outcome.
        self._held: Final = Marks(graph.literal_count)
        self._picked: Final = Marks(formula.choice_count())
        self._has_clashed = False

    def weigh(self, boxed_logs: Boxed, first_place: i64) -> None:
        """Begin an example, from the logarithm of the weight of each outcome of its lineage."""
        logs, formula, costs = floats_in(boxed_logs), self._formula, self._literal_costs
        for outcome in range(formula.outcome_origin.size):
            cost = -logs[formula.outcome_origin[outcome]]
            costs[outcome_literal(outcome)] = cost + _COST_OF_A_LITERAL
        self._first_place = first_place
        self._copied.clear()
        self._budget.spend(formula.outcome_origin.size)

    def of(self, roots: Ints, in_all: bool) -> Ints:
        """For each root, a literal of `kept` for k proofs of it, or for k proofs `in_all`."""
        for stratum in self._negated_atoms(roots):
            self._solve(stratum, False)
            for index in range(stratum.size):
                self._negate(stratum[index])
        self._solve(roots, in_all)
        found = Ints(roots.size)
        for index in range(roots.size):
            found[index] = self._write(roots[index])
        return found

    def _negated_atoms(self, roots: Ints) -> list[Ints]:
        """The atoms whose negations the roots depend on, by stratum from the lowest."""
        strata: dict[int, set[int]] = {}
        leaves = self._mark_needed(roots, True) if self._graph.has_negation else roots
        for index in range(leaves.size):
            if is_negated_atom(leaves[index]) and leaves[index] != FALSE:
                stratum = self._graph.stratum(index_of(leaves[index]))
                strata.setdefault(stratum, set()).add(negate(leaves[index]))
        return [ints_of(sorted(strata[stratum])) for stratum in sorted(strata)]

    def _mark_needed(self, roots: Ints, through_negation: bool) -> Ints:
        """Mark the nodes below the roots, as yet without proofs. Return those without rules."""
        graph, pending, leaves = self._graph, Ints(), Ints()
        self._needed.clear()
        for index in range(roots.size):
            self._need(roots[index], pending)
        while pending.size:
            node = pending.pop()
            for position in range(graph.by_head.start(node), graph.by_head.end(node)):
                for use in range(2 * graph.by_head[position], 2 * graph.by_head[position] + 2):
                    operand = graph.operands[use]
                    self._need(operand, pending)
                    self._next_use[use] = self._first_use[operand]
                    self._first_use[operand] = use
            self._budget.spend(1 + graph.by_head.count(node) // 4)
            if graph.by_head.count(node) == 0:
                leaves.push(node)
                if through_negation and is_negated_atom(node):
                    self._need(negate(node), pending)
        return leaves

    def _need(self, node: i64, pending: Ints) -> None:
        if self._needed.add(node):
            self._count[node] = 0
            self._newest[node] = self._first_use[node] = _NONE
            pending.push(node)

    def _solve(self, roots: Ints, in_all: bool) -> None:
        self._is_root.clear()
        distinct: i64 = 0
        for index in range(roots.size):
            distinct += i64(self._is_root.add(roots[index]))
        wanted, width = self._k * (i64(1) if in_all else distinct), self._k
        while self._search(roots, wanted, width) == 0 and self._has_clashed:
            width *= 4
            if width > _MOST_WIDENING * self._k:
                return

    def _search(self, roots: Ints, wanted: i64, width: i64) -> i64:
        """Accept up to `width` proofs for each node, until the roots have as many as are wanted."""
        agenda = self._agenda
        self._seed(self._mark_needed(roots, False))
        found: i64 = 0
        while agenda.heap.size and found < wanted:
            candidate = agenda.pop()
            node = agenda.node[candidate]
            if self._count[node] < width and self._accept(candidate):
                found += i64(self._is_root.has(node) and self._count[node] <= self._k)
                self._extend(node, width)
        return found

    def _seed(self, leaves: Ints) -> None:
        """Start afresh, with a candidate for each leaf that can hold."""
        proofs, agenda = self._proofs, self._agenda
        proofs.truncate(0)
        self._older.clear()
        self._costs = vec[float]()
        self._close_proof(TRUE, 0.0, _NONE)
        self._has_clashed = False
        agenda.clear()
        for index in range(leaves.size):
            leaf = leaves[index]
            if leaf == TRUE:
                agenda.push(0.0, leaf, _EMPTY_PROOF, _EMPTY_PROOF)
            elif leaf != FALSE and (is_outcome(leaf) or is_negated(leaf)):
                if is_outcome(leaf) and is_negated(leaf):
                    self._literal_costs[leaf] = _complement(self._literal_costs[negate(leaf)])
                if self._literal_costs[leaf] < math.inf:
                    proofs.push(leaf)
                    proof = self._close_proof(leaf, self._literal_costs[leaf], _NONE)
                    agenda.push(self._costs[proof], leaf, proof, _EMPTY_PROOF)

    def _accept(self, candidate: i64) -> bool:
        """Take the candidate in hand, and keep it unless it contains an older proof of its node."""
        agenda, node = self._agenda, self._agenda.node[candidate]
        self._held.clear()
        self._picked.clear()
        self._hold(agenda.one[candidate])
        self._hold(agenda.other[candidate])
        older = self._newest[node]
        while older != _NONE:
            if self._is_held(older):
                self._proofs.abandon()
                return False
            older = self._older[older]
        self._newest[node] = self._close_proof(node, agenda.cost[candidate], self._newest[node])
        self._count[node] += 1
        return True

    def _hold(self, proof: i64) -> None:
        proofs = self._proofs
        for index in range(proofs.start(proof), proofs.end(proof)):
            literal = proofs.literals[index]
            if self._held.add(literal):
                proofs.push(literal)
                if is_outcome(literal) and not is_negated(literal):
                    self._picked.add(self._formula.choice_of[index_of(literal)])
        self._budget.spend(2 + proofs.length(proof))

    def _is_held(self, proof: i64) -> bool:
        for index in range(self._proofs.start(proof), self._proofs.end(proof)):
            if not self._held.has(self._proofs.literals[index]):
                return False
        return True

    def _close_proof(self, node: i64, cost: float, older: i64) -> i64:
        self._proofs.close(node)
        self._older.push(older)
        self._costs = append(self._costs, cost)
        return self._older.size - 1

    def _extend(self, node: i64, width: i64) -> None:
        """Offer each rule that reads the node the proof in hand, with each of its other node's."""
        graph, proof = self._graph, self._newest[node]
        use, steps = self._first_use[node], i64(0)
        while use != _NONE:
            head = graph.head[use >> 1]
            if self._count[head] < width:
                other = self._newest[graph.operands[use ^ 1]]
                while other != _NONE:
                    more = self._added_cost(other)
                    if more < math.inf:
                        self._agenda.push(self._costs[proof] + more, head, proof, other)
                    other = self._older[other]
            use = self._next_use[use]
            steps += 1
        self._budget.spend(steps)

    def _added_cost(self, proof: i64) -> float:
        """What a proof costs on top of the one in hand: without end, if they clash."""
        proofs, cost = self._proofs, 0.0
        for index in range(proofs.start(proof), proofs.end(proof)):
            literal = proofs.literals[index]
            if not self._held.has(literal):
                if self._clashes(literal):
                    self._has_clashed = True
                    return math.inf
                cost += self._literal_costs[literal]
        return cost

    def _clashes(self, literal: i64) -> bool:
        if self._held.has(negate(literal)):
            return True
        is_pick = is_outcome(literal) and not is_negated(literal)
        return is_pick and self._picked.has(self._formula.choice_of[index_of(literal)])

    def _best_proofs(self, node: i64) -> list[int]:
        proofs: list[int] = []
        proof = self._newest[node]
        while proof != _NONE:
            proofs.append(proof)
            proof = self._older[proof]
        return proofs[-int(self._k) :]

    def _negate(self, atom: i64) -> None:
        """Keep the atom's proofs. Its negation is ranked as if they were independent."""
        self._negation[index_of(atom)] = negate(self._write(atom))
        cost = _COST_OF_A_LITERAL
        for proof in self._best_proofs(atom):
            cost += _complement(self._costs[proof])
        self._literal_costs[negate(atom)] = cost

    def _write(self, node: i64) -> i64:
        if self._count[node] == 0:
            return FALSE
        lineage, proofs = self._kept.lineage, self._proofs
        atom = lineage.new_atom(NO_TERM)
        for proof in self._best_proofs(node):
            for index in range(proofs.start(proof), proofs.end(proof)):
                lineage.push(self._copy(proofs.literals[index]))
            lineage.close_rule(atom, NO_CLAUSE)
        return atom

    def _copy(self, literal: i64) -> i64:
        if not is_outcome(literal):
            return self._negation[index_of(literal)]
        formula, choices = self._formula, self._kept.lineage.choices
        choice = formula.choice_of[index_of(literal)]
        first = formula.first_outcome(choice)
        if self._copied.add(choice):
            self._first_copy[choice] = choices.outcome_count()
            for outcome in range(first, formula.end_outcome(choice)):
                choices.add_outcome(1.0 / float(formula.outcome_count(choice)), NO_TERM, NO_TERM)
                self._kept.places.push(self._first_place + formula.outcome_origin[outcome])
            choices.close(NO_CLAUSE, NO_TERM)
        copy = self._first_copy[choice] + index_of(literal) - first
        return with_sign_of(literal, outcome_literal(copy))


def _complement(cost: float) -> float:
    """The cost of 1 - p, from that of p."""
    return _COST_OF_A_LITERAL - math.log(-math.expm1(-max(cost, _COST_OF_A_LITERAL)))
