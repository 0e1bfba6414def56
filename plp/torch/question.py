"""One shape of example, grounded once: its lineage, and where the weights of that come from."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, partial
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np
import torch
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
from plp.torch.function import Guard, TapeFunction
from plp.torch.inputs import ExampleRows
from plp.torch.learner import Learner
from plp.torch.networks import NetworkCall, Wiring, neural
from plp.torch.predictions import weights_on

T = TypeVar("T")

# Planning takes longer than all else for a small shape. So where each example has a new one, it
# is done only if grounding is slow, or also if compiling is hard.
Planning = Literal["if large", "if hard", "if slow"]
_STEPS_AS_WRITTEN = 1 << 18


class Weighed(NamedTuple):
    """The slots on a tape of the weights of some outcomes, and the guards of their inputs."""

    outcomes: Slots
    slots: Slots
    guards: list[Guard]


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
        self._tuned: dict[int, list[ParameterGroup]] = {}  # By their number of weights.
        for group in Parameters(program, self.lineage, budget).distributions:
            if has_placeholders([*group.binding.values()]):
                raise ProgramError("a t(...) weight depends on the name of a constant")
            if group.choices:
                self._tuned.setdefault(len(group.labels.learned), []).append(group)
        groups = [group for each in self._tuned.values() for group in each]
        self._keys = learner.weights.keyed(program, groups)
        self.widths = [len(call.choices) * call.width for call in self.wiring.calls]
        if groups or not self.widths:
            self.widths.append(sum(len(group.labels.learned) for group in groups))
        self._prepared: dict[Hashable, Any] = {}

    def prepared(self, key: Hashable, make: Callable[[], T]) -> T:
        """What is made once for this shape, such as a circuit."""
        if key not in self._prepared:
            self._prepared[key] = make()
        found: T = self._prepared[key]
        return found

    def tensors(self, rows: ExampleRows, shared: bool = False) -> list[Tensor]:
        """Once the networks have run. The weights have one row if they may be `shared`."""
        tensors = [rows.own[call.name] for call in self.wiring.calls]
        if len(tensors) < len(self.widths):
            weights = self._learner.weights.joined(self._keys)
            tensors.append(weights.expand(1 if shared else len(rows.examples), -1))
        if len(devices := {each.device for each in tensors}) > 1:
            places = " and ".join(sorted(map(str, devices)))
            hint = "move the model and all the tensors to one device"
            raise PlpError(f"the predictions and weights are on {places}", hint=hint)
        return tensors

    def weights_on(self, tape: Tape) -> tuple[Slots, list[Guard]]:
        """Make the tensors the tape's next inputs, and return the slot of each outcome's weight."""
        distinct, positions = np.unique(
            np.asarray(self.lineage.choices.weight), return_inverse=True
        )
        weights, guards = tape.constants(distinct)[positions], list[Guard]()
        for run in range(len(self.widths)):
            outcomes, slots, more = self._weighed(run, tape)
            weights[outcomes] = slots
            guards += more
        return weights, guards

    def log_weights(self, rows: ExampleRows, precise: bool = False) -> Tensor:
        """For each example, the logarithm of each outcome's weight. `precise` ones are doubles."""
        (functions, fixed, order), count = self._normalisers, len(rows.examples)
        tensors, parts = self.tensors(rows, shared=True), list[Tensor]()
        for at, ((function, size), tensor) in enumerate(zip(functions, tensors, strict=True)):
            examples = rows.examples if at < len(self.wiring.calls) else [0]
            tensor = tensor.cpu().double() if precise else tensor
            parts += function(examples, [(len(examples), size)], tensor)
        parts.append(fixed.to(parts[0]))
        return torch.cat([each.expand(count, -1) for each in parts], 1).index_select(
            1, order.to(parts[0].device)
        )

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

    @cached_property
    def _normalisers(self) -> tuple[list[tuple[TapeFunction, int]], Tensor, Tensor]:
        """A function for each tensor, the fixed weights, and the place of each outcome in those."""
        functions, own = [], np.asarray(self.lineage.choices.weight)
        order, placed = np.full(len(own), -1), 0
        for run, width in enumerate(self.widths):
            outcomes, slots, guards = self._weighed(run, tape := Tape())
            distinct, positions = np.unique(slots, return_inverse=True)
            function = TapeFunction(tape, [width], [distinct], True, Budget(), 0.0, guards)
            functions.append((function, len(distinct)))
            order[outcomes], placed = placed + positions, placed + len(distinct)
        fixed = np.flatnonzero(order < 0)
        order[fixed] = placed + np.arange(len(fixed))
        return functions, torch.from_numpy(own[fixed]).log(), torch.from_numpy(order)

    def _weighed(self, run: int, tape: Tape) -> Weighed:
        bounds, calls = slots_of(self.lineage.choices.bounds), self.wiring.calls
        if run < len(calls):
            return self._predicted(calls[run], tape, bounds)
        outcomes, slots = [slots_of([])], [slots_of([])]
        for width, groups in self._tuned.items():
            shares, _ = weights_on(tape, len(groups), width, True, "t(_)")
            shares = tape.products(
                shares, tape.constants([each.labels.mass for each in groups])[:, None]
            )
            choices, owners = _with_owners([each.choices for each in groups])
            heads = slots_of([each.labels.learned for each in groups])
            outcomes.append((bounds[choices, None] + heads[owners]).ravel())
            slots.append(shares[owners].ravel())
        return Weighed(np.concatenate(outcomes), np.concatenate(slots), [])

    def _predicted(self, call: NetworkCall, tape: Tape, bounds: Slots) -> Weighed:
        logits, source = (
            call.takes_logits(self._learner.logits),
            call.source(self._learner.networks),
        )
        rows, guards = weights_on(tape, len(call.choices), call.width, logits, source)
        choices, owners = _with_owners([*call.choices.values()])
        outcomes = bounds[choices, None] + np.arange(rows.shape[1], dtype=np.int32)
        return Weighed(slots_of(outcomes.ravel()), rows[owners].ravel(), guards)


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


def _with_owners(lists: list[list[int]]) -> tuple[Slots, Slots]:
    """All the members of some lists, and the list that each is from."""
    owners = np.repeat(np.arange(len(lists), dtype=np.int32), [*map(len, lists)])
    return slots_of([member for each in lists for member in each]), owners


def _stand_ins(labels: list[Value]) -> list[float] | None:
    """Weights to ground a choice with, until a network or training gives the real ones."""
    if not any(map(neural, labels)):
        return stand_ins(labels)
    count = max(len(labels), 2)
    return [1 / count] * count
