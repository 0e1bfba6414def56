"""Evidence, as the literals that must hold; and the facts that only look like evidence."""

from collections.abc import Callable
from typing import Final, final

from mypy_extensions import i64

from plp.arrays import Ints
from plp.errors import EvidenceError
from plp.grounding.clauses.code import functor_in
from plp.grounding.clauses.database import Database
from plp.grounding.runtime.bags import Bag, distinct_instances
from plp.grounding.runtime.choices import DISTRIBUTIONS
from plp.grounding.runtime.runtime import Runtime
from plp.grounding.storage.cells import (
    SLOT,
    Cells,
    is_callable,
    is_compound,
    is_frozen_ground,
    tag_of,
)
from plp.grounding.storage.store import NEGATION, NOT
from plp.grounding.storage.values import decode
from plp.lineage.literals import FALSE, negate
from plp.syntax.writer import shown
from plp.terms import indicator


@final
class Observations:
    """Each literal, with the frozen goal that it stands for and the position that asked for it."""

    def __init__(self, runtime: Runtime, solve: Callable[[i64, i64], Bag]) -> None:
        self._proof: Final = runtime.proof
        self._store: Final = runtime.store
        self._runtime: Final = runtime
        self._solve: Final = solve
        self.literals: Final = Ints()
        self.terms: Final = Cells()
        self.positions: Final = Ints()
        # Whether further proofs could add an observation, and whether they could falsify one.
        self.may_lack_some = self.has_denials = False

    def add(self, goal: i64, holds: bool, position: i64) -> None:
        """Observe every instance of the goal that has a proof."""
        while is_compound(goal) and self._store.functor(goal) in (NEGATION, NOT):
            goal, holds = self._store.arg(goal, 0), not holds
        bag = distinct_instances(self._solve(goal, position), self._store, self._runtime.budget)
        if not is_frozen_ground(goal):
            self._runtime.avoid_impossible_heads()
            self.may_lack_some = True
        self.has_denials = self.has_denials or not holds
        if bag.count() == 0:
            self._note(goal, FALSE, holds, position)
        for index in range(bag.count()):
            literal = bag.literal(index)
            if not is_frozen_ground(bag.items[index]) and not self._proof.is_certain(literal):
                observed = shown(decode(self._store, bag.items[index]))
                raise EvidenceError(
                    f"the evidence {observed} is uncertain, but not ground",
                    self._proof.lineage.symbols.span(position),
                )
            self._note(bag.items[index], literal, holds, position)

    def add_some(self, goal: i64, solutions: Bag, position: i64) -> None:
        """Observe that the goal has one of its solutions."""
        self._note(goal, solutions.any_literal(), True, position)

    def _note(self, goal: i64, literal: i64, holds: bool, position: i64) -> None:
        self.literals.push(literal if holds else negate(literal))
        self.terms.push(goal if holds else self._store.wrap(NEGATION, goal))
        self.positions.push(position)


def refuse_unread_observations(database: Database) -> None:
    """Refuse the facts that look like evidence, and that nothing would read."""
    store = database.store
    readings = database.named("observation", 2)
    drawn = _heads_of_distributions(database) if readings else set()
    for block in readings.blocks if readings and drawn else []:
        for row in range(block.rows.count):
            atom = block.rows.at(row, 0)
            if tag_of(atom) == SLOT or (is_callable(atom) and store.functor(atom) in drawn):
                raise EvidenceError(
                    "the observation of a distribution's value is not supported",
                    database.span(block.position(row)),
                    "observe a range, with a rule that compares the value, and evidence on that",
                )
    weighted = database.named("evidence", 3)
    for block in weighted.blocks if weighted else []:
        if block.rows.count and decode(store, block.rows.at(0, 1)) in ("true", "false"):
            if not any(weighted and weighted.key in each.callees for each in database.predicates()):
                span = database.span(block.position(0))
                raise EvidenceError("evidence has one or two arguments, but this has three", span)


def _heads_of_distributions(database: Database) -> set[int]:
    return {
        functor_in(predicate.key)
        for predicate in database.predicates()
        for rule in predicate.rules
        if rule.annotation is not None and indicator(rule.annotation.labels[0]) in DISTRIBUTIONS
    }
