"""The choices that measured numbers add to a lineage, and the weighing of worlds by likelihoods.

A likelihood has *cases* that exclude each other. It becomes one choice with an outcome for each
case, weighted in proportion, and the evidence is that the outcome of the case that holds is picked.
So a world is weighed by its own case alone, in a sum as in a maximum.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from plp.arrays import Ints, ints_of
from plp.grounding.runtime.runtime import Runtime
from plp.lineage.literals import FALSE, TRUE
from plp.lineage.rare import INFINITESIMAL_ROOT, INFINITESIMAL_SQUARINGS, root_of
from plp.measures.quantities import Amount, Quantity
from plp.terms import Term, Value


class LikelihoodCase(NamedTuple):
    literal: int
    log_weight: Amount
    is_density: bool = False


class MeasuredChoices:
    """Adds choices by the logarithms of their weights.

    Where those vary with some quantity, the lineage has even weights in their place. `varying` then
    has the logarithm for each outcome, and `factors` those of the likelihoods with a single case.
    """

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._choices = runtime.proof.lineage.choices
        self._likelihoods = 0
        self.varying: dict[int, Amount] = {}
        self.factors: list[Quantity] = []

    def add(self, key: Value, logs: Sequence[Amount], heads: Sequence[Value], position: int) -> int:
        """The first outcome of the choice that is known by a ground key."""
        known = [each for each in logs if not isinstance(each, Quantity)]
        if len(known) == len(logs):
            return self._add(key, [*map(root_of, known)], heads, position)
        first = self._add(key, [(1 / len(logs), 0)] * len(logs), heads, position)
        self.varying.update(enumerate(logs, first))
        return first

    def weigh(self, cases: list[LikelihoodCase], position: int) -> int:
        """The literal to require, so that each world is weighed by its case."""
        runtime, proof = self._runtime, self._runtime.proof
        cases = [case for case in cases if case.literal != FALSE and case.log_weight != -math.inf]
        if runtime.chooser.sampler is not None:
            cases = self._in_drawn_world(cases)
        if len(cases) < 2:
            return self._scale_by(cases[0]) if cases else FALSE
        logs = [case.log_weight for case in cases]
        known = [each for each in logs if not isinstance(each, Quantity)]
        if len(known) == len(logs):
            top = max(known)
            rest = math.log(math.fsum(math.exp(each - top) for each in known))
            logs = [each - top - rest for each in known]
            self._choices.log_scale += top + rest
        heads = [self._fresh_name() for _ in cases]
        first, required = self.add(heads[0], logs, heads, position), proof.new_atom()
        infinitesimal = TRUE
        if len({case.is_density for case in cases}) > 1:
            weights = [(INFINITESIMAL_ROOT, INFINITESIMAL_SQUARINGS), (1.0, 0)]
            name = self._fresh_name()
            rare = self._add(name, weights, [name], position)
            self._choices.likelihoods.add(rare)
            infinitesimal = runtime.chooser.literal(rare)
        for outcome, case in enumerate(cases, first):
            self._choices.likelihoods.add(outcome)
            start = proof.literals.size
            proof.assume(case.literal)
            proof.assume(runtime.chooser.literal(outcome))
            proof.assume(infinitesimal if case.is_density else TRUE)
            proof.derive(required, start)
            proof.literals.size = start
        return required

    def _fresh_name(self) -> Term:
        """The two worlds of a counterfactual must not share a likelihood's choice."""
        self._likelihoods += 1
        return Term("$weighed", self._likelihoods * (1 if self._runtime.database.is_actual else -1))

    def _scale_by(self, case: LikelihoodCase) -> int:
        if isinstance(case.log_weight, Quantity):
            self.factors.append(case.log_weight)
        else:
            self._choices.log_scale += case.log_weight
        self._runtime.densities += case.is_density
        return case.literal

    def _in_drawn_world(self, cases: list[LikelihoodCase]) -> list[LikelihoodCase]:
        """Only a cycle through a negation leaves it open which of them holds."""
        if len(cases) < 2:
            return cases
        runtime, literals = self._runtime, ints_of([case.literal for case in cases])
        truths = runtime.solver(runtime.proof.lineage, literals, Ints(), runtime.budget)
        return [case for case, truth in zip(cases, truths, strict=True) if truth > 0.5]

    def _add(
        self, key: Value, roots: list[tuple[float, int]], heads: Sequence[Value], position: int
    ) -> int:
        encode, weights = self._runtime.database.encode, [root for root, _ in roots]
        first = self._runtime.chooser.among(encode(key), weights, [*map(encode, heads)], position)
        for outcome, (_, squarings) in enumerate(roots, first):
            if squarings:
                self._choices.squarings[outcome] = squarings
        return first
