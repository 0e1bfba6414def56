"""Keeping tables out of the way of `assert`, `retract` and `seq`.

A failure-driven loop such as `p(X), assert(q(X)), fail` has its effect once for each proof of
`p(X)`. Reading a table skips the repeated proofs, and does not see the clauses that change
meanwhile. So once a question is known to have effects, each such *reading* leaves a choice point.
If an effect finds one still on the stack, the question starts afresh, and that call runs its
clauses. Probabilistic predicates are always tabled, and are left as they are.
"""

from typing import Final

from mypy_extensions import i64

from plp.errors import ProgramError
from plp.grounding.clauses.code import Goal
from plp.grounding.machine.frames import PARENT
from plp.grounding.machine.policy import Restart
from plp.grounding.machine.procedures import Procedure
from plp.grounding.machine.replay import EVERY_PROOF, Replayer
from plp.grounding.machine.resolver import MachineSetup
from plp.grounding.machine.stack import SKIPPED
from plp.grounding.machine.tables import Table
from plp.grounding.storage.cells import ABSENT, payload


class EffectGuard(Replayer):
    """The layer of the machine that restarts a question where an effect would expose a table."""

    def __init__(self, setup: MachineSetup) -> None:
        super().__init__(setup)
        # The oldest standing reading of each call: by its position, its procedure, and whether
        # it skipped solutions or took them in another order.
        self._readings: Final[dict[tuple[int, Procedure, bool], int]] = {}

    def use_complete(self, table: Table, record: i64, site: Goal) -> Goal:
        policy, procedure, opened = self.policy, table.procedure, self.tables.open
        if not policy.has_effects or self.analyser.is_probabilistic(procedure):
            return super().use_complete(table, record, site)
        if opened and not self.analyser.is_probabilistic(opened[-1].procedure):
            return super().use_complete(table, record, site)
        call, skips = (site.position, procedure.predicate.key), table.ambiguous or table.cyclic
        if call in policy.changing_calls and not table.cyclic:
            return self.resolve(procedure, payload(self.heap[record + PARENT]), site)
        if skips and call in policy.counted_calls:
            # Prolog goes round a cycle for as long as the caller fails, as with a `repeat`.
            goes_round = table.cyclic and self.may_be_pruned(site, self.frame)
            if goes_round and not procedure.lazy and policy.may_try_laziness():
                policy.lazy.add(procedure.predicate.key)
                raise Restart
            return self.read_as_needed(table, record, site, EVERY_PROOF)
        reading = (site.position, procedure, skips)
        if reading not in self._readings or self.stack.find(self._readings[reading]) == ABSENT:
            self.push(SKIPPED, site)
            self._readings[reading] = self.stack.stamp(self.stack.size - 1)
        return super().use_complete(table, record, site)

    def before_effect(self, key: i64) -> None:
        """Restart if the effect would expose a table, after noting why in the policy."""
        policy, must_restart = self.policy, False
        if key != ABSENT and not self.proof.is_certain_since(0):
            raise ProgramError(
                "assert or retract follows an uncertain goal, which holds in some worlds only",
                hint="write a rule that has that goal in its body, or make the change before it",
            )
        if not policy.has_effects:
            policy.has_effects, must_restart = True, bool(self.tables.all) or self.plans is not None
            if self.plans is not None:
                self.plans.planner.abandon("changes the program or a counter", self.site.position)
            policy.stop_planning()
        if self.tables.open and not self.analyser.is_probabilistic(self.tables.open[-1].procedure):
            policy.with_effects.add(self.tables.open[-1].procedure.predicate.key)
            must_restart = True
        for (position, procedure, skips), stamp in self._readings.items():
            if self.stack.find(stamp) != ABSENT:
                call = (position, procedure.predicate.key)
                if key in self.analyser.reached_by(procedure) and call not in policy.changing_calls:
                    policy.changing_calls.add(call)
                    must_restart = True
                if skips and call not in policy.counted_calls:
                    policy.counted_calls.add(call)
                    must_restart = True
        if must_restart:
            raise Restart
