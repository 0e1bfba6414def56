"""Control constructs: negation, if-then-else, cut, and the scopes of bags and of `catch`.

An uncertain goal does not fail or succeed: it succeeds, and pushes the literal that it needs on the
proof. So a negation or a condition with uncertain solutions takes *both* ways, each under the
literal that selects it.
"""

from mypy_extensions import i64

from plp.errors import LimitError, ProgramError
from plp.grounding.clauses import code
from plp.grounding.clauses.code import FAILURE, Goal
from plp.grounding.machine import stack
from plp.grounding.machine.effects import EffectGuard
from plp.grounding.machine.procedures import CONSTRUCT
from plp.grounding.machine.tables import MAX_ANSWERS
from plp.grounding.runtime.bags import Bag
from plp.grounding.storage.cells import ABSENT, payload
from plp.lineage.literals import FALSE, negate


class Controller(EffectGuard):
    """The layer of the machine that runs every goal but calls, returns and arithmetic."""

    def run_control(self, goal: Goal, slots: i64) -> Goal:
        heap, op = self.heap, goal.op
        if op == code.CHOOSE:
            clause = goal.clause
            assert clause is not None and clause.annotation is not None
            head = payload(heap[slots + clause.annotation.head_slot])
            if not self.proof.admits(self.chooser.head(clause, clause.annotation, head, slots)):
                return FAILURE
        elif op == code.UNIFY:
            if not self._unify(goal, slots):
                return FAILURE
        elif op == code.IF:
            point = self._open_scope(stack.FINISH_CONDITION, goal)
            point.solved, point.solved_is_own, point.branch = FALSE, False, None
            self.mark(goal.slot, self.scope)
        elif op == code.REFUTE:
            self._refute(heap[slots + goal.slot])
        elif op == code.THEN:
            return self._then(goal, slots)
        elif op == code.CUT:
            self._cut(heap[slots + goal.slot], payload(heap[slots + goal.slot + 1]))
        elif op == code.EITHER:
            self.push(stack.RESUME, goal)
        elif op == code.KEEP:
            self._keep(heap.build(goal.term, slots))
        elif op == code.MARK:
            self.mark(goal.slot, self.stack.size - 1)
        elif op == code.COLLECT:
            self.open_bag(goal)
            if goal.key == code.ATOMS or goal.key == code.ORDERED_ATOMS:
                self.counts_atoms = True
            self.mark(goal.slot, self.scope)
        elif op == code.CATCH:
            self.push(stack.LEAVE_CATCH, goal).row = len(self.tables.open)
            self.handler = self.stack.size - 1
            self.mark(goal.slot, self.handler)
        elif op == code.UNCATCH:
            self._leave_catch(self.stack.find(heap[slots + goal.slot]))
        elif op == code.EXPANDED:
            return self.finish_expansion(goal)
        elif op == code.TRACE:
            return self.trace_proof()
        elif op == code.UNLESS_DEFINED and self.procedure(goal.key).kind != CONSTRUCT:
            return goal.other
        return goal.next

    def _unify(self, goal: Goal, slots: i64) -> bool:
        heap = self.heap
        right = heap.build(goal.second, slots)
        if goal.key == code.MAY_BE_CYCLIC:
            return heap.unify(heap.build(goal.term, slots), right)
        return heap.match(goal.term, right, slots)

    def _open_scope(self, kind: i64, goal: Goal) -> stack.ChoicePoint:
        point = self.push(kind, goal)
        self.scope = self.stack.size - 1
        return point

    def _refute(self, stamp: i64) -> None:
        """Note a solution of a negated goal. If it is certain, the negation fails at once."""
        proof, start = self.proof, self.proof_start()
        height = self.stack.find(stamp)
        if height == ABSENT:
            proof.derive(self.suspended_negations[stamp], start)
        elif proof.is_certain_since(start):
            self.stack.cut_to(height)
        else:
            negation = self.stack[height]
            if negation.solved == FALSE:
                negation.solved = proof.conjunction(start)
            else:
                proof.derive(self.own_solved(negation), start)

    def _then(self, goal: Goal, slots: i64) -> Goal:
        """Go on in the worlds where this is the condition's first solution."""
        condition = self.stack[self.scope]
        if condition.kind != stack.FINISH_CONDITION or condition.solved_is_own:
            self._then_resumed(goal, slots)
            return goal.next
        proof, earlier = self.proof, condition.solved
        start = condition.literal_count
        # The solutions of a test are alike, so its choices must not depend on which came first.
        is_test = condition.branch is not None or (
            earlier == FALSE and proof.literals.size > start and self.conditions.is_test(condition)
        )
        if proof.is_certain_since(start):
            self.stack.cut_to(self.scope)
            if is_test:
                proof.literals.size, earlier = start, FALSE
        else:
            condition.solved = proof.either(earlier, start)
            if is_test:
                condition.branch, condition.passed = goal.next, condition.solved
                return FAILURE
        proof.assume(negate(earlier))
        self.scope = condition.scope
        return goal.next

    def _then_resumed(self, goal: Goal, slots: i64) -> None:
        """Take a solution of a condition that was suspended."""
        condition = self.suspended_conditions[self.heap[slots + goal.slot]]
        scope = self.stack[self.scope]
        condition.admit(self.heap, self.store, goal, slots)
        if scope.kind == stack.FINISH_CONDITION:
            self.proof.derive(condition.solved, scope.literal_count)
            self.scope = scope.scope
        else:
            self.proof.derive(condition.solved, scope.literal_count + condition.start)
        self.proof.assume(negate(condition.earlier))

    def _cut(self, stamp: i64, literal_count: i64) -> None:
        height = self.stack.find(stamp)
        if height == ABSENT:
            raise ProgramError(
                "a cut or once/1 follows a call that depends on itself",
                hint="the call has no first answer; remove the cut",
            )
        if not self.proof.is_certain_since(literal_count):
            raise ProgramError(
                "a cut or once/1 follows an uncertain goal, which holds in some worlds only",
                hint="write (Condition -> Then ; Else), which chooses in each world",
            )
        self.stack.cut_to(height + 1)

    def open_bag(self, goal: Goal) -> None:
        self._open_scope(stack.FINISH_BAG, goal).bag = Bag(self.proof)

    def _keep(self, item: i64) -> None:
        scope = self.stack[self.scope]
        assert scope.kind == stack.FINISH_BAG and scope.bag is not None
        if scope.bag.count() >= MAX_ANSWERS:
            raise LimitError(f"one goal has more than {MAX_ANSWERS:,} solutions")
        scope.bag.add(self.heap.freeze(item), scope.literal_count, self.origin)
        if scope.bag.room > 0 and self.proof.is_certain_since(scope.literal_count):
            scope.bag.room -= 1
            if scope.bag.room == 0:
                self.stack.cut_to(self.scope + 1)

    def _leave_catch(self, height: i64) -> None:
        if height != ABSENT:
            assert self.stack[height].kind == stack.LEAVE_CATCH
            self.handler = self.stack[height].handler
            if height == self.stack.size - 1:
                self.stack.pop()
