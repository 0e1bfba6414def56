"""Compiled clauses. A body is a graph of goals, each of which names the goal that follows it."""

from typing import Final, final

from mypy_extensions import i64

from plp.arrays import Ints
from plp.grounding.storage.cells import NOTHING, SLOT, tagged
from plp.grounding.storage.heap import slots_in
from plp.grounding.storage.store import Store
from plp.grounding.storage.values import RESERVED_NAME
from plp.terms import LongFloat, Value

# What a goal does. `term` and `second` are patterns over the clause's slots. A *mark* takes two
# slots, and remembers a choice point and how many literals the proof had by then.
CALL: Final = 0  # Call the predicate `key` with the arguments of `term`.
PROCEED: Final = 1  # Return to the caller.
FAIL: Final = 2
SKIP: Final = 3
UNIFY: Final = 4  # `term` = `second`
EVALUATE: Final = 5  # `term` is `second`
COMPARE: Final = 6  # Compare the numbers `term` and `second`; `key` has the orders that pass.
EITHER: Final = 7  # Go on, and to `other` on backtracking.
IF: Final = 8  # Start a condition. `other` runs in the worlds where it has no solution.
THEN: Final = 9  # The condition marked in `slot` has a solution.
REFUTE: Final = 10  # The negated goal marked in `slot` has a solution.
MARK: Final = 11
CUT: Final = 12  # Drop the choice points above the mark in `slot`.
COLLECT: Final = 13  # Start a bag of kind `key`. `other` runs once it is full.
KEEP: Final = 14  # Put `term` in the bag.
CATCH: Final = 15  # Until UNCATCH, a ball that unifies with `term` leads to `other`.
UNCATCH: Final = 16
UNLESS_DEFINED: Final = 17  # Go to `other` if the program has its own predicate `key`.
CHOOSE: Final = 18  # Assume the outcome that picks the head being proved.
ANSWER: Final = 19  # Add an answer to the table being filled.
STOP: Final = 20
TRACE: Final = 21  # Note a proof of the table being replayed.
EXPANDED: Final = 22  # Note a solution of a call that a replay runs depth-first.

# The `key` of a unification whose sides share a variable, and so need the occurs check.
MAY_BE_CYCLIC: Final = 1

LESS: Final = 1
EQUAL: Final = 2
GREATER: Final = 4
UNORDERED: Final = 8

# What a bag needs of its goal's solutions.
ANSWERS: Final = 0  # Each answer at least once, in any order.
ORDERED_ANSWERS: Final = 1  # The same, in an order that other goals have no say in.
ATOMS: Final = 2  # Each probabilistic atom once, and each proof of any other goal.
ORDERED_ATOMS: Final = 3  # The same, each at the place of its first proof.
PROOFS: Final = 4  # Each proof, in the order of the clauses.
PROOFS_TO_SORT: Final = 5  # The same, for a list whose order and ground duplicates nobody sees.
PROOFS_TO_MEASURE: Final = 6  # Each proof, for a list that may only be counted or added up.
ANSWERS_AS_FOUND: Final = 7  # Each answer at least once, as the clauses that are written find it.
BAG_KINDS: Final = {
    "answers": ANSWERS,
    "ordered_answers": ORDERED_ANSWERS,
    "atoms": ATOMS,
    "ordered_atoms": ORDERED_ATOMS,
    "proofs": PROOFS,
    "proofs_to_sort": PROOFS_TO_SORT,
    "proofs_to_measure": PROOFS_TO_MEASURE,
    "answers_as_found": ANSWERS_AS_FOUND,
}

# A predicate's key is its functor and one of these spaces.
USER: Final = 0
LIBRARY: Final = 1
INHIBITORS: Final = 2  # The clauses whose head is the negation of a user's predicate.
CAUSES: Final = 3  # The user's other clauses of a predicate that has inhibitors.
INHIBITED: Final = 4  # The clause that joins the two: some cause, and no inhibitor.
PLANNED: Final = 5  # The planner's own predicates.
STATED: Final = 6  # The clauses of a user's predicate that the planner leaves as they are.

# Positions number the characters of all sources, laid end to end.
NOWHERE: Final = 0


def key_of(functor: i64, space: i64) -> i64:
    return functor << 3 | space


def functor_in(key: i64) -> i64:
    return key >> 3


def space_of(key: i64) -> i64:
    return key & 7


@final
class Goal:
    """One instruction of a body. `next` runs if it succeeds, and `other` is its alternative."""

    def __init__(self, op: i64, number: i64, clause: "Clause | None") -> None:
        self.op = op
        self.number: Final = number
        self.clause: Final = clause
        self.position: i64 = NOWHERE
        self.term: i64 = NOTHING
        self.second: i64 = NOTHING
        self.key: i64 = 0
        self.slot: i64 = 0
        # Inside a negation, a condition or a bag, where what is bound decides what is true.
        self.enclosed = False
        # A cut or a `catch` of its own clause may drop its later solutions.
        self.prunable = False
        self.next: Goal = self
        self.other: Goal = self

    def slots(self, store: Store) -> set[int]:
        return slots_in(store, self.term) | slots_in(store, self.second)


# The goals that belong to no clause, by their numbers.
SHARED_GOALS: Final[list[Goal]] = []


def _shared(op: i64, following: Goal | None = None) -> Goal:
    goal = Goal(op, len(SHARED_GOALS), None)
    SHARED_GOALS.append(goal)
    goal.next = following or goal
    return goal


FAILURE: Final = _shared(FAIL)
HALT: Final = _shared(STOP)
# The places from which the clauses of a table, and a question, are called.
FROM_TABLE: Final = _shared(CALL, _shared(ANSWER))
FROM_QUESTION: Final = _shared(CALL, _shared(KEEP, FAILURE))
FROM_QUESTION.other = HALT
FROM_QUESTION.next.term = tagged(SLOT, 0)
# The places from which a replay calls its own table, and the clauses of any table.
FROM_REPLAY: Final = _shared(CALL, _shared(TRACE))
FROM_EXPANSION: Final = _shared(CALL, _shared(EXPANDED, _shared(PROCEED)))


@final
class Annotation:
    """The probabilistic part of a clause: each instance of it is a choice among the heads."""

    def __init__(self, labels: list[Value], head_slot: i64) -> None:
        self.labels: Final = labels
        self.has_long_labels = LongFloat in map(type, labels)
        self.head_slot = head_slot
        self.label_terms: list[int] = []
        self.outcome_terms: list[int] = []
        # Where the labels are plain numbers: their weights, and then the remainder if any.
        self.weights: list[float] | None = None
        # The variables whose values identify an instance, and those of them that must be ground.
        self.instance_slots: Final = Ints()
        self.required_slots: set[int] = set()


@final
class Clause:
    """A statement's body and variables. Its heads are rows of their predicates."""

    def __init__(self, statement: Value, position: i64) -> None:
        self.statement: Final = statement
        self.position = position
        self.names: list[str] = []
        self.size: i64 = 0
        self.head_slots: set[int] = set()
        # The variables that take a part of an argument.
        self.part_slots: set[int] = set()
        self.cut_slot: i64 = -1
        self.annotation: Annotation | None = None
        self.has_body = False
        # Whether its label is a distribution, and whether it has one or reads the value of one.
        self.has_distribution = self.has_values = False
        # Without variables, a body or labels to evaluate, there is nothing to run.
        self.needs_frame = False
        self.body = FAILURE
        self.goals: list[Goal] = []

    def has_variables(self) -> bool:
        return any(name != RESERVED_NAME for name in self.names)


# The clause of a row that is a ground fact, and of one that is a ground fact with a weight.
FACT: Final = Clause("true", NOWHERE)
WEIGHTED_FACT: Final = Clause("true", NOWHERE)
