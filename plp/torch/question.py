"""One shape of example, grounded once: its lineage, and where the weights of that come from."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, partial
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np
from torch import Tensor

from plp.arrays import Ints
from plp.circuit.batch.tape import Slots, Tape, slots_of
from plp.errors import PlpError, ProgramError
from plp.grounding.program import Program
from plp.grounding.question import Grounding
from plp.grounding.renaming import has_placeholders
from plp.inference.goals import grounded
from plp.inference.marginals import compile_queries
from plp.inference.step_budgets import within
from plp.limits import Budget
from plp.lineage.graph import NO_CLAUSE, NO_TERM
from plp.syntax.goals import Asked
from plp.tasks.learning.labels import stand_ins
from plp.tasks.learning.parameters import ParameterGroup, Parameters
from plp.terms import Value
from plp.torch.function import Guard
from plp.torch.inputs import ExampleRows
from plp.torch.learner import Learner
from plp.torch.networks import Wiring, neural
from plp.torch.predictions import weights_on

T = TypeVar("T")

# Planning takes longer than all else for a small shape. So where each example has a new one, it
# is done only if grounding is slow, or also if compiling is hard.
Planning = Literal["if large", "if hard", "if slow"]
_STEPS_AS_WRITTEN = 1 << 18


class WeightLayout(NamedTuple):
    """Some outcomes, and the position of each among the weights that one tensor gives."""

    outcomes: Slots
    positions: Slots


class GroundQuestion:
    """Its tensors are the predictions of each of its `wiring.calls`, and then any `t` weights."""

    def __init__(
        self,
        learner: Learner,
        program: Program,
        goals: Sequence[Asked],
        given: list[Asked],
        merged: bool,
        budget: Budget,
        planning: Planning = "if large",
    ) -> None:
        self.program, self.given, self._learner = program, given, learner
        self.grounding = _grounded(program, goals, given, merged, budget, planning)
        self.lineage = self.grounding.lineage
        self.wiring = Wiring(self.lineage, learner.sources)
        self.outcome_count = int(self.lineage.choices.outcome_count())
        tuned: dict[int, list[ParameterGroup]] = {}
        for group in Parameters(program, self.lineage, budget).distributions:
            if has_placeholders([*group.binding.values()]):
                raise ProgramError("a t(...) weight depends on the name of a constant")
            if group.choices:
                tuned.setdefault(len(group.labels.learned), []).append(group)
        # By their number of weights: the key of each learned distribution, and its free mass.
        self.masses = {
            width: dict(
                zip(learner.weights.keyed(program, own), (x.labels.mass for x in own), strict=True)
            )
            for width, own in tuned.items()
        }
        self.widths = [len(call.choices) * call.width for call in self.wiring.calls]
        self.layouts = [
            self._layout([(each, range(max(call.width, 2))) for each in call.choices.values()])
            for call in self.wiring.calls
        ]
        if tuned or not self.widths:
            self.widths.append(sum(width * len(own) for width, own in tuned.items()))
            groups = [group for own in tuned.values() for group in own]
            self.layouts.append(self._layout([(x.choices, x.labels.learned) for x in groups]))
        self._prepared: dict[Hashable, Any] = {}

    def prepared(self, key: Hashable, make: Callable[[], T]) -> T:
        """What is made once for this shape, such as a circuit."""
        if key not in self._prepared:
            self._prepared[key] = make()
        found: T = self._prepared[key]
        return found

    def tensors(self, rows: ExampleRows) -> list[Tensor]:
        """Once the networks have run."""
        tensors = [rows.own[call.name] for call in self.wiring.calls]
        if len(tensors) < len(self.widths):
            keys = [key for own in self.masses.values() for key in own]
            tensors.append(self._learner.weights.joined(keys).expand(len(rows.examples), -1))
        refuse_mixed_devices(tensors)
        return tensors

    def weights_on(self, tape: Tape) -> tuple[Slots, list[Guard]]:
        """Make the tensors the tape's next inputs, and return the slot of each outcome's weight."""
        learner, runs, guards = self._learner, list[Slots](), list[Guard]()
        for call in self.wiring.calls:
            kind = call.width, call.takes_logits(learner.logits), call.source(learner.networks)
            rows, more = weights_on(tape, len(call.choices), *kind)
            runs.append(rows.ravel())
            guards += more
        tuned = [slots_of([])]
        for width, masses in self.masses.items():
            shares, _ = weights_on(tape, len(masses), width, True, "t(_)")
            tuned.append(tape.products(shares, tape.constants([*masses.values()])[:, None]).ravel())
        weights = np.empty(self.outcome_count, np.int32)
        for (outcomes, positions), slots in zip(
            self.layouts, [*runs, np.concatenate(tuned)], strict=False
        ):
            weights[outcomes] = slots[positions]
        distinct, among = np.unique(self.fixed[1], return_inverse=True)
        weights[self.fixed[0]] = tape.constants(distinct)[among]
        return weights, guards

    @cached_property
    def fixed(self) -> tuple[np.ndarray, np.ndarray]:
        """The outcomes that no tensor weighs, and their weights."""
        weighed = np.concatenate([each.outcomes for each in self.layouts])
        outcomes = np.delete(np.arange(self.outcome_count), weighed)
        return outcomes, np.asarray(self.lineage.choices.weight)[outcomes]

    def atom(self, bodies: list[list[int]]) -> int:
        """A literal that holds where one of the bodies does."""
        if len(bodies) == len(bodies[0]) == 1:
            return bodies[0][0]
        atom = self.lineage.new_atom(NO_TERM)
        for body in bodies:
            for literal in body:
                self.lineage.push(literal)
            self.lineage.close_rule(atom, NO_CLAUSE)
        return atom

    def _layout(self, distributions: list[tuple[list[int], Sequence[int]]]) -> WeightLayout:
        """From the choices that share each distribution, and the outcomes that it weighs."""
        bounds, outcomes, positions, first = (
            self.lineage.choices.bounds,
            list[int](),
            list[int](),
            0,
        )
        for choices, heads in distributions:
            outcomes += [
                start + head for start in map(bounds.__getitem__, choices) for head in heads
            ]
            positions += [*range(first, first + len(heads))] * len(choices)
            first += len(heads)
        return WeightLayout(slots_of(outcomes), slots_of(positions))


class ShapeGroup(NamedTuple):
    """Examples of one shape, and the `literals` to answer for them, which the `key` names.

    If there are `picks`, each example wants only the literal at that position, or none at -1.
    """

    question: GroundQuestion
    rows: ExampleRows
    key: Hashable
    literals: Ints
    picks: list[int] | None = None


def _grounded(
    program: Program,
    goals: Sequence[Asked],
    given: list[Asked],
    merged: bool,
    budget: Budget,
    planning: Planning,
) -> Grounding:
    ground = partial(grounded, program, goals, given, merged, budget, _stand_ins)
    grounding = ground(may_defer=planning != "if large")
    if planning == "if hard" and grounding.has_deferred_planning:
        question = grounding.lineage, grounding.answers, grounding.evidence
        if not within(
            _STEPS_AS_WRITTEN, budget, lambda own: compile_queries(*question, own, "auto")
        ):
            return ground()
    return grounding


def refuse_mixed_devices(tensors: list[Tensor]) -> None:
    if len(devices := {each.device for each in tensors}) > 1:
        places = " and ".join(sorted(map(str, devices)))
        hint = "move the model and all the tensors to one device"
        raise PlpError(f"the predictions and weights are on {places}", hint=hint)


def _stand_ins(labels: list[Value]) -> list[float] | None:
    """Weights to ground a choice with, until a network or training gives the real ones."""
    if not any(map(neural, labels)):
        return stand_ins(labels)
    count = max(len(labels), 2)
    return [1 / count] * count
