"""Reading a table so that the caller cannot tell it from a depth-first call.

A table has each answer once, in the order in which some world first proved it. That is not enough
for a caller that counts proofs, takes the first solution, or has an effect for each. Such a caller
runs the clauses again.

On a cycle they would never end, so there they are *replayed*: run depth-first as far as a call that
is its own ancestor, which is a *loop*. In the worlds without a loop the caller gets Prolog's
solutions. In the others it gets each answer once, in the standard order, though a caller that may
stop early first gets those that Prolog finds before it goes round for ever.
"""

from typing import Final, final

from mypy_extensions import i64

from plp.errors import ProgramError
from plp.grounding.clauses import code
from plp.grounding.clauses.code import FAILURE, FROM_EXPANSION, FROM_REPLAY, NOWHERE, Goal
from plp.grounding.machine import orders, stack
from plp.grounding.machine.conditions import Conditions
from plp.grounding.machine.frames import FIRST_SLOT, PARENT, new_record, procedure_number
from plp.grounding.machine.procedures import Procedure
from plp.grounding.machine.resolver import MachineSetup
from plp.grounding.machine.stack import ChoicePoint
from plp.grounding.machine.tables import Table
from plp.grounding.machine.tabling import Tabler
from plp.grounding.runtime.bags import Bag
from plp.grounding.storage.cells import ABSENT, INT, STRUCT, payload, tagged

MAX_LOOPS: Final = 1 << 10
# Each subset of these may be a list of its own.
MAX_LISTED_PROOFS: Final = 12

# What a caller needs of a table, from the least to the most.
ANY_ORDER: Final = 0  # Each answer once or more, in any order.
SORTED_ON_CYCLES: Final = 1  # The same, but sorted where a cycle leaves the order to scheduling.
FIRST_PROOFS: Final = 2  # The answers in the order of their first proofs; the later may follow.
ONLY_FIRST_PROOFS: Final = 3  # The same, without the later proofs.
EVERY_PROOF: Final = 4  # A solution for each proof, in Prolog's order.


@final
class _Expansion:
    """A call that a replay runs depth-first, and the rows of its table that it has returned."""

    def __init__(self, table: Table, rows: Bag) -> None:
        self.table: Final = table
        self.rows: Final = rows
        self.seen: Final[set[int]] = set()


class Replayer(Tabler):
    """The layer of the machine that gives each caller a table's answers as Prolog would."""

    def __init__(self, setup: MachineSetup) -> None:
        super().__init__(setup)
        self.conditions: Final = Conditions(self.heap)
        self._expansions: Final[list[_Expansion]] = []
        # By table: its rows in each order that was asked for, and the last replay that ran it.
        self._orders: Final[dict[int, dict[int, Bag]]] = {}
        self._replays: Final[dict[int, int]] = {}

    def takes_any_order(self, procedure: Procedure, site: Goal) -> bool:
        if self.policy.has_effects:
            return False
        need = self._need(procedure, site)
        return need == ANY_ORDER or (need != EVERY_PROOF and self.heap.variables.size == 0)

    def sees_order(self, procedure: Procedure, call: i64, site: Goal) -> bool:
        scope = self.stack[self.scope]
        if scope.kind == stack.FINISH_TABLE and scope.table is not None and scope.table.in_order:
            return True
        if scope.kind == stack.FINISH_BAG and scope.goal.key == code.ANSWERS_AS_FOUND:
            return self.heap.variables.size > 0
        if self.takes_any_order(procedure, site):
            return scope.kind == stack.FINISH_REPLAY
        if scope.kind != stack.FINISH_CONDITION or self.may_be_pruned(site, self.frame):
            return True
        shows_its_order = self.conditions.shows_its_order(scope)
        self.heap.freeze_all(call + 1, procedure.predicate.arity, self.key)
        return shows_its_order

    def use_complete(self, table: Table, record: i64, site: Goal) -> Goal:
        assert table.complete
        if not table.ambiguous and not table.cyclic:
            return self.read(table, record, site)
        return self.read_as_needed(table, record, site, self._need(table.procedure, site))

    def read_as_needed(self, table: Table, record: i64, site: Goal, need: i64) -> Goal:
        """Serve a call in the cheapest way that meets its need: table, clauses or replay."""
        scope, call = self.stack[self.scope], payload(self.heap[record + PARENT])
        in_replay = scope.kind == stack.FINISH_REPLAY
        if table.cyclic and in_replay and self._is_replayed_with(table, scope):
            return self._expand(table, record, site)
        if need == ANY_ORDER or (need != EVERY_PROOF and not self._order_shows(table, site, need)):
            return self.read(table, record, site)
        if table.cyclic or (need == ONLY_FIRST_PROOFS and not table.throws):
            return self._read_in_order(table, record, site, need)
        return self.resolve(table.procedure, call, site)

    def _need(self, procedure: Procedure, site: Goal) -> i64:
        """What the call at the site needs, judging by its innermost scope and by any cut."""
        scope = self.stack[self.scope]
        need: i64 = ANY_ORDER
        if scope.kind == stack.FINISH_REPLAY:
            need = scope.order
        elif scope.kind == stack.FINISH_BAG:
            need = self._need_of_bag(scope.goal.key, procedure)
        elif scope.kind == stack.FINISH_CONDITION and scope.goal.key == code.THEN:
            need = FIRST_PROOFS
        if need < FIRST_PROOFS and self.may_be_pruned(site, self.frame):
            counts_atoms = scope.kind == stack.FINISH_BAG and scope.goal.key == code.ATOMS
            return ONLY_FIRST_PROOFS if counts_atoms else FIRST_PROOFS
        return need

    def _need_of_bag(self, kind: i64, procedure: Procedure) -> i64:
        if kind == code.ANSWERS or kind == code.ANSWERS_AS_FOUND:
            return ANY_ORDER
        if kind == code.ORDERED_ANSWERS:
            return SORTED_ON_CYCLES
        if kind >= code.PROOFS or not self.analyser.is_probabilistic(procedure):
            return EVERY_PROOF
        return ANY_ORDER if kind == code.ATOMS else ONLY_FIRST_PROOFS

    def _order_shows(self, table: Table, site: Goal, need: i64) -> bool:
        """Whether the table's own order may be the wrong one, in a way that the caller can see."""
        if table.rows.count <= 1:
            return False
        if not table.cyclic:
            if need == SORTED_ON_CYCLES or not (table.unordered or table.uncertain):
                return False
        scope = self.stack[self.scope]
        if need != FIRST_PROOFS or scope.kind == stack.FINISH_REPLAY:
            return True
        if scope.kind == stack.FINISH_CONDITION and scope.goal.key == code.THEN:
            if self.conditions.shows_its_order(scope):
                return True
        # A cut is refused after an uncertain answer, wherever that stands.
        return self.may_be_pruned(site, self.frame) and self._has_certain_answer(table)

    def _has_certain_answer(self, table: Table) -> bool:
        rows = table.rows
        return any(self.proof.is_certain(rows.note(row) >> 1) for row in range(rows.count))

    # Reading in order

    def _read_in_order(self, table: Table, record: i64, site: Goal, need: i64) -> Goal:
        """Read the table in an order that meets the need, replaying it first if none is known."""
        scope, wanted = self.stack[self.scope], need
        if need == EVERY_PROOF and self.may_be_pruned(site, self.frame):
            wanted = FIRST_PROOFS
        elif scope.kind == stack.FINISH_BAG and scope.goal.key == code.PROOFS_TO_SORT:
            wanted = SORTED_ON_CYCLES if table.slot_count == 0 else need
        elif need == ONLY_FIRST_PROOFS:
            wanted = FIRST_PROOFS
        known = self._orders.setdefault(table.number, {})
        if wanted == SORTED_ON_CYCLES and wanted not in known:
            known[wanted] = orders.sorted_answers(self, table)
        if wanted in known:
            self.tables.note_use(table)
            point = self.push(stack.NEXT_IN_ORDER, site)
            point.table, point.bag, point.row, point.address = table, known[wanted], 0, record
            return FAILURE
        if self._is_being_replayed(table):
            return self.read(table, record, site)
        # First proofs are cheaper, and often show that every world has a loop.
        point = self.push(stack.FINISH_REPLAY, site)
        point.table, point.address, point.bag = table, record, Bag(self.proof)
        point.order, point.loop_count = wanted if FIRST_PROOFS in known else FIRST_PROOFS, 0
        point.need, point.first_expansion = need, len(self._expansions)
        self.scope, self.frame = self.stack.size - 1, record
        return self._expand(table, record, FROM_REPLAY)

    def next_in_order(self, point: ChoicePoint) -> Goal:
        table, order, at = point.table, point.bag, point.row
        assert table is not None and order is not None
        point.row += 1
        if point.row >= order.count():
            self.stack.pop()
        if at == order.count():
            return FAILURE
        order.assume(at)
        matches = self.matches(table, order.items[at], point.address + FIRST_SLOT)
        return point.goal.next if matches else FAILURE

    # Replaying

    def _is_being_replayed(self, table: Table) -> bool:
        stamp = self._replays.get(table.number)
        height = ABSENT if stamp is None else self.stack.find(stamp)
        return height != ABSENT and self.stack[height].table is table

    def _is_replayed_with(self, table: Table, replay: ChoicePoint) -> bool:
        """Whether the table may lie on one cycle with that of the replay."""
        assert replay.table is not None
        is_related = table.procedure.component == replay.table.procedure.component
        return is_related or self._is_being_replayed(table)

    def _expand(self, table: Table, record: i64, site: Goal) -> Goal:
        """Run the table's clauses below a frame for the call, unless it is its own ancestor."""
        replay, stamp = self.stack[self.scope], self.stack.stamp(self.scope)
        assert replay.kind == stack.FINISH_REPLAY
        ancestor = self._ancestor(table) if self._replays.get(table.number) == stamp else None
        if ancestor is not None and self._follows_loops(table, replay):
            point = self.push(stack.NEXT_OF_ANCESTOR, site)
            point.table, point.bag, point.row, point.address = table, ancestor.rows, 0, record
            return FAILURE
        if ancestor is not None or (table is not replay.table and self._is_being_replayed(table)):
            return self._trace_loop(replay)
        self._replays[table.number] = stamp
        self.frame = new_record(self.heap, 2, tagged(STRUCT, self.frame), site.number)
        self.heap[self.frame + FIRST_SLOT] = tagged(INT, len(self._expansions))
        self.heap[self.frame + FIRST_SLOT + 1] = tagged(STRUCT, record)
        self._expansions.append(_Expansion(table, Bag(self.proof)))
        return self.resolve(table.procedure, payload(self.heap[record + PARENT]), FROM_EXPANSION)

    def _follows_loops(self, table: Table, replay: ChoicePoint) -> bool:
        """Whether a call that is its own ancestor takes that one's solutions, as in Prolog."""
        return replay.order == FIRST_PROOFS and not self.analyser.is_probabilistic(table.procedure)

    def _ancestor(self, table: Table) -> "_Expansion | None":
        """The expansion of this table among the callers of the running goal, if there is one."""
        heap, frame = self.heap, self.frame
        while frame != self.stack[self.scope].address:
            if procedure_number(heap, frame) == 0:
                expansion = self._expansions[payload(heap[frame + FIRST_SLOT])]
                if expansion.table is table:
                    return expansion
            frame = payload(heap[frame + PARENT])
        return None

    def finish_expansion(self, goal: Goal) -> Goal:
        """Return a solution to the caller. One that is certain is noted, and not repeated."""
        slots, replay = self.frame + FIRST_SLOT, self.stack[self.scope]
        expansion = self._expansions[payload(self.heap[slots])]
        if self._follows_loops(expansion.table, replay) and not expansion.table.uncertain:
            row = self._row_of(expansion.table, payload(self.heap[slots + 1]))
            if row == ABSENT or row in expansion.seen:
                return FAILURE
            expansion.seen.add(row)
            expansion.rows.add(row, self.proof.literals.size, NOWHERE)
        return goal.next

    def next_of_ancestor(self, point: ChoicePoint) -> Goal:
        """Take the ancestor's next solution. Past the last, Prolog would never return."""
        table, rows = point.table, point.bag
        assert table is not None and rows is not None
        if point.row == rows.count():
            self.stack.pop()
            return self._trace_loop(self.stack[self.scope])
        point.row += 1
        matches = self.matches(table, rows.items[point.row - 1], point.address + FIRST_SLOT)
        return point.goal.next if matches else FAILURE

    def _row_of(self, table: Table, record: i64) -> i64:
        self.heap.freeze_all(record + FIRST_SLOT, table.rows.width, self.key)
        return table.rows.find(self.key)

    def trace_proof(self) -> Goal:
        """Add a solution of the replayed table to the trace."""
        replay = self.stack[self.scope]
        assert replay.table is not None and replay.bag is not None
        row = self._row_of(replay.table, self.frame)
        if row != ABSENT:
            replay.bag.add(row, replay.literal_count, NOWHERE)
        return FAILURE

    def _trace_loop(self, replay: ChoicePoint) -> Goal:
        """Add a loop to the trace. If every world meets it, the replay ends there."""
        assert replay.table is not None and replay.bag is not None
        replay.bag.add(orders.LOOP, replay.literal_count, NOWHERE)
        replay.loop_count += 1
        if self.proof.is_certain_since(replay.literal_count):
            self.stack.cut_to(self.scope + 1)
        elif replay.loop_count > MAX_LOOPS:
            raise self._too_many(replay, f"in more than {MAX_LOOPS:,} ways")
        return FAILURE

    def _too_many(self, replay: ChoicePoint, how: str) -> ProgramError:
        assert replay.table is not None
        return ProgramError(
            f"{self.indicator(replay.table.procedure.functor)} runs into a cycle in some worlds"
            f" only, {how}, which is too many to list its proofs",
            self.database.span(replay.goal.position),
            "gather its answers with setof/3 or aggregate_all/3, which take each once",
        )

    def finish_replay(self, point: ChoicePoint) -> Goal:
        """Turn the trace into orders, and go back to the call that wanted one."""
        table, trace = point.table, point.bag
        assert table is not None and trace is not None
        self.stack.pop()
        del self._expansions[point.first_expansion :]
        scope = self.stack[self.scope]
        is_listed = scope.kind == stack.FINISH_BAG and scope.goal.key == code.PROOFS
        if is_listed and point.order == EVERY_PROOF and point.loop_count > 0:
            if trace.count() - point.loop_count > MAX_LISTED_PROOFS:
                raise self._too_many(point, f"and has more than {MAX_LISTED_PROOFS} other proofs")
        if point.order == FIRST_PROOFS:
            self._orders[table.number][FIRST_PROOFS] = orders.first_proofs(self, table, trace)
        if point.order == EVERY_PROOF or orders.ends_in_certain_loop(trace):
            self._orders[table.number][EVERY_PROOF] = orders.every_proof(self, table, trace)
        return self._read_in_order(table, point.address, point.goal, point.need)
