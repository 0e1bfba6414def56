"""Grounding only as far as so many nested uses of recursive, uncertain rules.

An uncertain predicate gets a version, with tables of its own, for each depth at which it is called.
Past the limit a version has only its facts, and a rule that matches is *cut off*. Each table has a
literal for the worlds in which filling it met a cut-off. In all other worlds its answers are right.

A program's own *depth bound*, as in PITA, is part of its meaning. It counts every rule of the
predicates that it names, and a rule that is cut off just fails.
"""

from typing import Final, final

from mypy_extensions import i64

from plp.grounding.builtins.registry import UNCERTAIN
from plp.grounding.clauses.code import CAUSES, INHIBITED, USER, space_of
from plp.grounding.clauses.declarations import declared_depth_bound
from plp.grounding.machine.frames import PARENT, procedure_number
from plp.grounding.machine.procedures import OPEN, Procedure
from plp.grounding.machine.resolver import Resolver
from plp.grounding.machine.tables import Tables
from plp.grounding.storage.cells import ABSENT, CellMap, payload
from plp.lineage.literals import FALSE, TRUE
from plp.syntax.statements import indicator_of, listed


def depth_limit_of(machine: Resolver, tables: Tables) -> "DepthLimit | None":
    """The program's own bound, or else the question's limit."""
    bound, depth = declared_depth_bound(machine.database), machine.policy.depth
    if bound is None:
        return None if depth is None else DepthLimit(machine, tables, depth, None)
    most, named = bound.args[0], [indicator_of(each) for each in listed(bound.args[1])]
    assert isinstance(most, int)
    functors = {int(machine.store.functor_named(name, arity)) for name, arity in named}
    return DepthLimit(machine, tables, most, functors)


@final
class DepthLimit:
    """Gives out the versions of procedures, and keeps the record of what was cut off."""

    def __init__(
        self, machine: Resolver, tables: Tables, most: i64, bounded: set[int] | None
    ) -> None:
        """`bounded` has the functors that a program's own bound counts."""
        self._bounded: Final = bounded
        self._machine: Final = machine
        self._tables: Final = tables
        self._most: Final = most
        self._versions: Final = CellMap()
        self._of_question: i64 = FALSE
        # Whether deeper proofs can only add answers: no negation, condition or bag met a cut-off.
        self.is_monotone = bounded is None
        # Whether a version waited for itself, which leaves open whose cut-offs are whose.
        self.has_cycles = False
        self.count: i64 = 0  # Of the cut-offs that were noted.

    def version(self, procedure: Procedure) -> Procedure:
        """What a call from the running clause is to run."""
        machine = self._machine
        space = space_of(procedure.predicate.key)
        if self._bounded is not None:
            if not procedure.predicate.has_bodies:
                return procedure
            counts = (space == USER or space == CAUSES) and procedure.functor in self._bounded
        elif procedure.tabled and procedure.has_any(UNCERTAIN | OPEN):
            may_recur = (procedure.recursive or procedure.has_any(OPEN)) and not procedure.auxiliary
            is_stated = space != INHIBITED  # Its causes count in its place.
            counts = may_recur and is_stated and machine.analyser.is_probabilistic(procedure)
        else:
            return procedure
        depth = self._depth_of_caller() + (1 if counts else 0)
        key = depth << 32 | procedure.number
        if self._versions.get(key) == ABSENT:
            version = machine.linker.version_of(procedure, depth, counts and depth > self._most)
            if self._bounded is not None:
                version.tabled, version.memoized = procedure.tabled, procedure.memoized
                version.switched, version.recursive = procedure.switched, procedure.recursive
            self._versions.put(key, version.number)
        version = machine.linker.all[self._versions.get(key)]
        version.predicate = procedure.predicate  # Facts may have been asserted.
        return version

    def _depth_of_caller(self) -> i64:
        heap, frame = self._machine.heap, self._machine.frame
        while procedure_number(heap, frame) != 0:
            depth = self._machine.linker.all[procedure_number(heap, frame)].depth
            if depth != ABSENT:
                return depth
            frame = payload(heap[frame + PARENT])
        return max(0, self._tables.open[-1].procedure.depth) if self._tables.open else 0

    def note(self, literal: i64) -> None:
        """Note that the running proof meets a cut-off where this literal holds."""
        if self._bounded is not None:
            return
        proof, self.count = self._machine.proof, self.count + 1
        table = self._tables.open[-1] if self._tables.open else None
        known = self._of_question if table is None else table.cut_off
        if known == TRUE:
            return
        size = proof.literals.size
        start = i64(0) if table is None else self._machine.stack[table.height].literal_count
        proof.assume(literal)
        if self.has_cycles or proof.is_certain_since(start):
            known = TRUE
        else:
            known = proof.new_atom() if known == FALSE else known
            proof.derive(known, start)
        proof.literals.size = size
        if table is None:
            self._of_question = known
        else:
            table.cut_off = known

    def take(self) -> i64:
        """The literal of the worlds in which the goals since the last call met a cut-off."""
        literal, self._of_question = self._of_question, FALSE
        return i64(TRUE) if self.has_cycles and self.count > 0 else literal
