"""Each answer's lineage as a disjunction of proofs over the probabilistic facts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from plp.circuit.scaled import Scaled
from plp.errors import PlpError
from plp.grounding.planning import Fidelity
from plp.grounding.program import Program
from plp.grounding.question import Grounding
from plp.inference.choices import joint_probability
from plp.inference.context import Context
from plp.inference.goals import grounded
from plp.limits import Budget
from plp.results.names import OutcomeNames
from plp.syntax.goals import Goal
from plp.syntax.writer import write
from plp.tasks.explain.proofs import ProofSearch, weight_of
from plp.terms import Term, Value, joined


class DnfProof(NamedTuple):
    """Facts and negated facts that together make the answer true."""

    literals: list[Value]
    exact: Scaled

    @property
    def probability(self) -> float:
        return float(self.exact)


@dataclass(frozen=True)
class Dnf:
    """An answer's proofs, best first. It unpacks and is indexed as its first three fields.

    `complete` says that there are no other proofs, and `ranked` that no other is likelier.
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


def dnfs(
    program: Program, goals: Sequence[Goal], merge: bool, limit: int, context: Context
) -> Iterator[Dnf]:
    """Ground the goals at once, and search for each answer's proofs as it is read."""
    if not isinstance(limit, int) or limit < 1:
        raise PlpError(f"the limit is a positive whole number, not {limit!r}")
    return _searched(
        grounded(program, goals, None, merge, context.budget, None, Fidelity.PROBABILITIES),
        limit,
        context.budget,
    )


def _searched(grounding: Grounding, limit: int, budget: Budget) -> Iterator[Dnf]:
    lineage = grounding.lineage
    search, names = ProofSearch(lineage, budget), OutcomeNames(lineage)
    budget.watch.begin("proving")

    def spelled(allowed: dict[int, frozenset[int]]) -> DnfProof:
        exact = joint_probability(weight_of(lineage.choices, each) for each in allowed.values())
        return DnfProof(literals_of(allowed, names), exact)

    for index, literal in enumerate(grounding.answers):
        found, _, complete, ranked = search.best(literal, limit)
        proofs = [spelled(each.proof) for each in found]
        yield Dnf(grounding.answer_value(index), proofs, complete, ranked)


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
