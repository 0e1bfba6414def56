"""Each answer's lineage as a disjunction of proofs over the probabilistic facts."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from plp.circuit.scaled import Scaled
from plp.errors import PlpError
from plp.grounding.planning import Fidelity
from plp.grounding.program import Program
from plp.grounding.question import Grounding
from plp.inference.brackets import Ranking
from plp.inference.choices import joint_probability
from plp.inference.context import Context
from plp.inference.goals import grounded
from plp.inference.step_budgets import within
from plp.limits import Budget
from plp.results.names import OutcomeNames
from plp.syntax.goals import Goal
from plp.syntax.writer import write
from plp.tasks.explain.cutsets import CutSets
from plp.tasks.explain.proofs import Proof, ProofSearch, cost_of, weight_of
from plp.tasks.inquiry import checked_depth
from plp.terms import Term, Value, joined

DEFAULT_PROOFS = 20
_STEPS_FOR_CUT_SETS = 100_000_000
_ANY = 1 << 100
_SLACK = cost_of(-1e-9)  # For rounding, which the order of a sum changes.


class DnfProof(NamedTuple):
    """One minimal proof. Its `literals` are facts and negated facts that make the answer true."""

    literals: list[Value]
    exact: Scaled

    @property
    def probability(self) -> float:
        """The probability that all the literals hold, without regard to the evidence."""
        return float(self.exact)


@dataclass(frozen=True)
class Dnf:
    """The minimal `proofs` of the answer `atom`, each a `DnfProof`, the likeliest first.

    `complete` says that there is no other proof, and `ranked` that no other is likelier. It unpacks
    as `atom, proofs, complete`.
    """

    atom: Value
    proofs: list[DnfProof]
    complete: bool
    ranked: bool

    def __iter__(self) -> Iterator[Any]:
        return iter((self.atom, self.proofs, self.complete))

    def __len__(self) -> int:
        return len([*iter(self)])

    def __getitem__(self, index: int | slice) -> Any:
        return (*iter(self),)[index]

    def _repr_html_(self) -> str:
        from plp.results.pictures.html import table

        rows = [(write(joined(",", parts or ["true"])), exact) for parts, exact in self.proofs]
        kind = "All" if self.complete else "The likeliest" if self.ranked else "Some"
        return table(f"{kind} proofs of {write(self.atom)}", rows, len(rows))


class ProofLimits(NamedTuple):
    """At `most` so many proofs, of at most `size` choices, and likelier than `above`."""

    most: int | None
    size: int | None
    above: float | None


def dnfs(
    program: Program,
    goals: Sequence[Goal],
    merge: bool,
    limits: ProofLimits,
    depth: int | None,
    context: Context,
) -> Iterator[Dnf]:
    """Ground the goals at once, and search for each answer's proofs as it is read."""
    for name, number in [("limit", limits.most), ("size", limits.size)]:
        if number is not None and (not isinstance(number, int) or number < 1):
            raise PlpError(f"the {name} is a positive whole number, not {number!r}")
    Ranking(above=limits.above).checked()
    question = program, goals, None, merge, context.budget
    grounding = grounded(*question, fidelity=Fidelity.PROBABILITIES, depth=checked_depth(depth))
    return _searched(grounding, limits, context.budget)


def _searched(grounding: Grounding, limits: ProofLimits, budget: Budget) -> Iterator[Dnf]:
    lineage, cut = grounding.lineage, grounding.truncation
    search, names = ProofSearch(lineage, budget), OutcomeNames(lineage)
    budget.watch.begin("proving")

    def spelled(allowed: Proof) -> DnfProof:
        exact = joint_probability(weight_of(lineage.choices, each) for each in allowed.values())
        return DnfProof(literals_of(allowed, names), exact)

    for index, literal in enumerate(cut.sure if cut else grounding.answers):
        if limits.size is None and limits.above is None:
            found, complete, ranked = _likeliest(search, literal, limits.most or DEFAULT_PROOFS)
        else:
            cost = cost_of(math.log(limits.above)) + _SLACK if limits.above else _ANY
            every = CutSets(search, search.reasons(literal), literal, limits.size or _ANY, cost)
            found, complete, ranked = every.proofs, every.complete, True
        ranking = Ranking(above=limits.above)
        proofs = [proof for proof in map(spelled, found) if ranking.passes(proof.exact)]
        proofs = proofs[: limits.most]
        complete = complete and len(proofs) == len(found) and not cut
        yield Dnf(grounding.answer_value(index), proofs, complete, ranked)


def _likeliest(search: ProofSearch, literal: int, limit: int) -> tuple[list[Proof], bool, bool]:
    """If the search gives up, the last proof that it has found bounds all that are better."""
    found, reasons, complete, ranked = search.best(literal, limit)

    def every(budget: Budget) -> CutSets:
        cost = found[-1].cost + _SLACK if len(found) == limit else _ANY
        return CutSets(ProofSearch(search.lineage, budget), reasons, literal, _ANY, cost)

    if not ranked and (cut_sets := within(_STEPS_FOR_CUT_SETS, search.budget, every)):
        return cut_sets.proofs[:limit], cut_sets.complete and len(cut_sets.proofs) <= limit, True
    return [each.proof for each in found], complete, ranked


def literals_of(allowed: dict[int, frozenset[int]], names: OutcomeNames) -> list[Value]:
    """A proof as facts and negated facts, from the outcomes that it allows each choice."""
    literals: list[Value] = []
    for choice, outcomes in allowed.items():
        heads = names.heads(choice)
        if len(outcomes) == 1 and min(outcomes) in heads:
            literals.append(names.name(min(outcomes)))
        else:
            literals += (Term("\\+", names.name(head)) for head in heads if head not in outcomes)
    return literals
