"""What `query`, `bounds`, `sample` and `estimate` are asked, and its grounding."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import NamedTuple

from plp.arrays import Ints
from plp.errors import PlpError
from plp.grounding.networks import refuse_markov_network
from plp.grounding.planning import Fidelity
from plp.grounding.program import Program
from plp.grounding.question import Grounding
from plp.grounding.truncation import Truncation
from plp.inference.goals import blaming_evidence, grounded
from plp.limits import Budget
from plp.lineage.graph import Lineage
from plp.results.answers import AnswerList
from plp.syntax.goals import Asked, Given, Goal, asked
from plp.syntax.shapes import conjunction, operands, shaped
from plp.terms import Value, is_ground


class Grounded(NamedTuple):
    """A lineage with the literals of the answers and of the evidence.

    Within `blame()`, impossible evidence is named in the user's terms.
    """

    lineage: Lineage
    queries: Ints
    evidence: Ints
    listing: AnswerList
    blame: Callable[[], AbstractContextManager[None]]
    truncation: Truncation | None = None
    grounding: Grounding | None = None  # There are two after an intervention.


class Inquiry(NamedTuple):
    """With `merge`, each goal has one answer, which holds if the goal has some answer.

    What is `given` is about the world as it was, and the goals and what is `given_after` are about
    the one that the `actions` make.
    """

    program: Program
    goals: list[Asked]
    merge: bool
    given: list[Asked]
    actions: list[Asked]
    given_after: list[Asked]

    def grounded(
        self,
        budget: Budget,
        depth: int | None = None,
        fidelity: Fidelity = Fidelity.PROBABILITIES,
        may_vary: bool = False,
    ) -> Grounded:
        ground = partial(grounded, budget=budget, fidelity=fidelity, depth=depth)
        if not self.actions:
            question = self.program, self.goals, self.given, self.merge
            return self.from_grounding(ground(*question, is_batched=may_vary))
        from plp.tasks.intervention import task

        with task.both_programs(self.program, self.actions, budget) as (unchanged, changed):
            actual = ground(unchanged, ["true"], self.given, False)
            imagined = ground(changed, self.goals, self.given_after, self.merge)
        lineage, queries, evidence, truncation = task.joined(actual, imagined, budget)
        blame = partial(blaming_evidence, actual, self.given, imagined)
        return Grounded(lineage, queries, evidence, self._listing(imagined), blame, truncation)

    def from_grounding(self, grounding: Grounding) -> Grounded:
        question = grounding.lineage, grounding.answers, grounding.evidence
        blame = partial(blaming_evidence, grounding, self.given)
        return Grounded(*question, self._listing(grounding), blame, grounding.truncation, grounding)

    def measured_atoms(self, listing: AnswerList) -> list[Value]:
        """The answers that may have values."""
        count = listing.size if self.program.has_distributions() else 0
        atoms = map(listing.names.answer_value, range(count))
        return [atom for atom in atoms if self.program.is_measured(atom) and is_ground(atom)]

    def _listing(self, grounding: Grounding) -> AnswerList:
        return AnswerList(grounding, grounding.answers.size, self.program.operators, not self.merge)


def inquiry_of(
    program: Program,
    goals: Sequence[Goal],
    merge: bool,
    given: Given,
    do: Given = None,
    given_after: Given = None,
) -> Inquiry:
    """Read the goals and the conditions as callers give them."""
    observed, later = program.conditions(given), program.conditions(given_after)
    actions = program.conditions(do)
    if program.is_cplint() and not program.defines(("do", 1)):
        stated, others = _actions_among(observed)
        if stated:  # In cplint, what is given beside an action is about the world after it.
            actions, observed, later = actions + stated, [], others + later
    if actions:
        refuse_markov_network(program, "an intervention")
    elif later:
        raise PlpError("given_after is about an intervention, and there is none", hint="use given")
    wanted = [asked(goal, program.operators) for goal in goals]
    return Inquiry(program, wanted, merge, observed, actions, later)


def _actions_among(given: list[Asked]) -> tuple[list[Asked], list[Asked]]:
    """The argument of each `do/1` in some conjunctions, and what is left of those."""
    actions, others = [], []
    for goal, source in given:
        parts = operands(goal, ",")
        actions += [Asked(do.args[0], source) for it in parts if (do := shaped(it, "do", 1))]
        if rest := [it for it in parts if not shaped(it, "do", 1)]:
            others.append(Asked(conjunction(rest), source))
    return actions, others


def checked_depth(depth: int | None) -> int | None:
    if depth is not None and (type(depth) is not int or depth < 0):
        raise PlpError(f"the depth is a whole number from 0 up, not {depth!r:.40}")
    return depth
