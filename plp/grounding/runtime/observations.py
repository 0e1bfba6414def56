"""Evidence, as the literals that must hold."""

from collections.abc import Callable
from typing import Final, final

from mypy_extensions import i64

from plp.arrays import Ints
from plp.errors import EvidenceError
from plp.grounding.clauses.database import Database
from plp.grounding.clauses.distributions import is_measured
from plp.grounding.runtime.bags import Bag, distinct_instances
from plp.grounding.runtime.runtime import Runtime
from plp.grounding.storage.cells import NOTHING, Cells, is_compound, is_frozen_ground
from plp.grounding.storage.store import NEGATION, NOT, Store
from plp.grounding.storage.values import decode
from plp.lineage.literals import FALSE, negate
from plp.syntax.writer import shown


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

    def add(self, goal: i64, holds: bool, position: i64, likelihood: i64 = NOTHING) -> None:
        """Observe every instance of the goal that has a proof; softly, if there is a likelihood."""
        while is_compound(goal) and self._store.functor(goal) in (NEGATION, NOT):
            goal, holds = self._store.arg(goal, 0), not holds
        bag = distinct_instances(self._solve(goal, position), self._store, self._runtime.budget)
        if not is_frozen_ground(goal):
            self._runtime.avoid_impossible_heads()
            self.may_lack_some = True
        self.has_denials = self.has_denials or not holds or likelihood != NOTHING
        if bag.count() == 0:
            self._note(goal, FALSE, holds, position, likelihood)
        for index in range(bag.count()):
            literal = bag.literal(index)
            if not is_frozen_ground(bag.items[index]) and not self._proof.is_certain(literal):
                observed = shown(decode(self._store, bag.items[index]))
                raise EvidenceError(
                    f"the evidence {observed} is uncertain, but not ground",
                    self._proof.lineage.symbols.span(position),
                )
            self._note(bag.items[index], literal, holds, position, likelihood)

    def add_some(self, goal: i64, solutions: Bag, position: i64) -> None:
        """Observe that the goal has one of its solutions."""
        self._note(goal, solutions.any_literal(), True, position)

    def pin(self, goal: i64, position: i64) -> None:
        """If it is an observation, note its value. That must come before any value is used."""
        if self._is_reading(goal):
            from plp.grounding.runtime.valuation import valuation_of

            valuation_of(self._runtime).pin(goal, position)

    def add_likelihood(self, goal: i64, position: i64) -> bool:
        """Weigh the worlds by it, if it is soft evidence, or an observation that was pinned."""
        store = self._store
        if is_soft(store, goal):
            self.add(store.arg(goal, 0), True, position, store.arg(goal, 1))
        elif self._is_reading(goal):
            self._note(
                goal, self._runtime.valuation.observe(goal, position, self._solve), True, position
            )
            self.has_denials = True
        else:
            return False
        return True

    def _is_reading(self, goal: i64) -> bool:
        store = self._store
        if not is_compound(goal) or store.indicator(store.functor(goal)) != ("observation", 2):
            return False
        return is_measured(self._runtime.database, decode(store, store.arg(goal, 0)))

    def _note(
        self, goal: i64, literal: i64, holds: bool, position: i64, likelihood: i64 = NOTHING
    ) -> None:
        store = self._store
        literal, goal = (literal, goal) if holds else (negate(literal), store.wrap(NEGATION, goal))
        if likelihood != NOTHING:
            from plp.grounding.runtime.valuation import valuation_of

            goal = store.pair(store.functor_named("evidence", 2), goal, likelihood)
            literal = valuation_of(self._runtime).soften(goal, literal, position)
        self.literals.push(literal)
        self.terms.push(goal)
        self.positions.push(position)


def is_soft(store: Store, statement: i64) -> bool:
    """Whether it is `evidence(Goal, likelihood(IfTrue, IfFalse))`."""
    if not is_compound(statement) or store.indicator(store.functor(statement)) != ("evidence", 2):
        return False
    weights = store.arg(statement, 1)
    return is_compound(weights) and store.indicator(store.functor(weights)) == ("likelihood", 2)


def refuse_unread_evidence(database: Database) -> None:
    """Refuse the facts that look like evidence, and that nothing would read."""
    store, weighted = database.store, database.named("evidence", 3)
    for block in weighted.blocks if weighted else []:
        if block.rows.count and decode(store, block.rows.at(0, 1)) in ("true", "false"):
            if not any(weighted and weighted.key in each.callees for each in database.predicates()):
                raise EvidenceError(
                    "evidence has one or two arguments, but this has three",
                    database.span(block.position(0)),
                    "for an unreliable report, write evidence(Goal, likelihood(IfTrue, IfFalse))",
                )
