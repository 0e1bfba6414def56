"""Compiling a clause's body into its graph of goals."""

from typing import Final, final

from mypy_extensions import i64

from plp.errors import ProgramError
from plp.grounding.clauses import code
from plp.grounding.clauses.code import FAILURE, LIBRARY, NOWHERE, USER, Clause, Goal, key_of
from plp.grounding.clauses.database import Database
from plp.grounding.clauses.differences import with_waiting_differences
from plp.grounding.clauses.expansions import REPLACEABLE, Expander, list_readers, occurrences
from plp.grounding.runtime.arithmetic import FUNCTIONS
from plp.grounding.storage.cells import PATTERN, tag_of
from plp.grounding.storage.heap import slots_in
from plp.grounding.storage.values import Slots, check_arity
from plp.syntax.shapes import GATHERERS, Indicator, as_goal, operands, shaped
from plp.syntax.writer import shown
from plp.terms import Term, Value, Var, indicator, subterms

COMPARISONS: Final[dict[str, int]] = {
    "<": code.LESS,
    ">": code.GREATER,
    "=:=": code.EQUAL,
    "=<": code.LESS | code.EQUAL,
    ">=": code.GREATER | code.EQUAL,
    "=\\=": code.LESS | code.GREATER | code.UNORDERED,
}
# `'$library'(Goal)` calls the library's predicate, whatever the program defines.
_SPACES: Final[dict[str, int]] = {
    "$library": LIBRARY,
    "$causes": code.CAUSES,
    "$inhibitors": code.INHIBITORS,
}
# Goals that are compiled in place. Called through `call/N`, they are compiled on the spot.
CONSTRUCTS: Final[set[Indicator]] = {
    *[(name, 0) for name in ("true", "fail", "false", "!")],
    *[(name, 1) for name in ("\\+", "not", "once", *_SPACES)],
    *[(name, 2) for name in (",", ";", "->", "*->", "=", "is", "forall", *COMPARISONS)],
    *[(name, 3) for name in ("$collect", "$aggregate_by", *GATHERERS)],
    ("$aggregate", 5),
    *REPLACEABLE,
}
ARITHMETIC: Final = "$arithmetic"  # The library's predicate for that on measured values.
_CLAUSE_MARK: Final = -1


@final
class _Task:
    """Fill in the goal `into`, so that it runs `value` and then `following`."""

    def __init__(self, value: Value, into: Goal, following: Goal, position: i64) -> None:
        self.value: Final = value
        self.into = into
        self.following: Final = following
        self.position = position
        self.cut_mark: i64 = _CLAUSE_MARK
        self.enclosed = False
        self.prunable = False
        self.always_runs = True
        self.readers: list[Value] = []


@final
class BodyCompiler:
    """Compiles one body. `origin` is the position of its source, or NOWHERE if it has none."""

    def __init__(
        self, database: Database, clause: Clause, slots: Slots, origin: i64, space: i64
    ) -> None:
        self._database: Final = database
        self._clause: Final = clause
        self._slots: Final = slots
        self._origin = origin
        self._space = space
        self._expander: Final = Expander()
        self._tasks: list[_Task] = []
        self._parts: list[_Task] = []

    def compile(self, body: Value, last: Goal) -> None:
        clause = self._clause
        clause.has_body = body != "true"
        clause.body = self._goal(code.SKIP) if clause.has_body else last
        if clause.has_body:
            self._tasks.append(_Task(body, clause.body, last, clause.position))
        while self._tasks:
            self._fill(self._tasks.pop())
            while self._parts:
                self._tasks.append(self._parts.pop())
        cut_follows = False
        for goal in reversed(clause.goals):
            cut_follows = cut_follows or goal.op == code.CUT
            goal.prunable = goal.prunable or (cut_follows and not goal.enclosed)
        clause.needs_frame = True
        clause.names = self._slots.names
        clause.size = self._slots.count()
        check_arity(clause.size)

    def _goal(self, op: i64) -> Goal:
        return self._database.new_goal(op, self._clause)

    def _part(self, task: _Task, value: Value, following: Goal, into: Goal | None = None) -> _Task:
        """Queue a part of the task's goal. Parts are filled in the order of the source."""
        part = _Task(value, into or self._goal(code.SKIP), following, task.position)
        part.cut_mark, part.enclosed, part.prunable = task.cut_mark, task.enclosed, task.prunable
        part.always_runs = False
        self._parts.append(part)
        return part

    def _enclose(self, task: _Task, opening: i64, value: Value, closing: i64) -> Goal:
        """Run a goal between two operations that share a mark. Return the closing one."""
        start, end = task.into, self._goal(closing)
        start.op = opening
        start.slot = end.slot = self._slots.reserve(2)
        end.position, end.enclosed, end.next = task.position, True, task.following
        part = self._part(task, value, end)
        part.cut_mark, part.enclosed = start.slot, True
        part.prunable = closing in (code.CUT, code.UNCATCH) or "!" in operands(value, ",")
        start.next = part.into
        return end

    def _encode(self, task: _Task, value: Value) -> i64:
        cell = self._database.encoder.encode(value, self._slots)
        annotation = self._clause.annotation
        if annotation is not None and task.always_runs and self._slots.names:
            # A lambda's variables are copied when it is called, and so stay unbound.
            if not any(_is_lambda(part) for part in subterms(value)):
                annotation.required_slots |= slots_in(self._database.store, cell)
        return cell

    def _fill(self, task: _Task) -> None:
        goal = task.into
        term = as_goal(task.value)
        if term is None and (isinstance(task.value, Var) or not task.always_runs):
            term = Term("call", task.value)
        if term is None:
            raise ProgramError(
                f"{shown(task.value)} is not a goal",
                self._database.span(task.position),
                "a goal is an atom or a compound term",
            )
        if self._origin != NOWHERE and term.offset >= 0:
            task.position = self._origin + term.offset
        if term.name == "," and len(term.args) == 2:
            self._conjunction(task, with_waiting_differences(operands(term, ",")))
            return
        goal.position, goal.enclosed, goal.next = task.position, task.enclosed, task.following
        self._clause.goals.append(goal)
        indicator = (term.name, len(term.args))
        if indicator not in CONSTRUCTS:
            self._call(task, goal, term, self._space)
            return
        if indicator in REPLACEABLE and self._space == USER:
            task = self._unless_defined(task, term)
        self._construct(task, term)

    def _conjunction(self, task: _Task, conjuncts: list[Value]) -> None:
        goals = [task.into, *[self._goal(code.SKIP) for _ in conjuncts[1:]], task.following]
        for index, conjunct in enumerate(conjuncts):
            part = self._part(task, conjunct, goals[index + 1], goals[index])
            part.always_runs = task.always_runs
            if isinstance(conjunct, Term) and conjunct.name in GATHERERS and conjunct.args:
                part.readers = list_readers(conjuncts, index, occurrences(self._clause.statement))

    def _call(self, task: _Task, goal: Goal, term: Term, space: i64) -> None:
        goal.op, goal.prunable = code.CALL, task.prunable
        goal.term = self._encode(task, term)
        goal.key = key_of(self._database.store.functor(goal.term), space)

    def _unless_defined(self, task: _Task, term: Term) -> _Task:
        guard, call, builtin = task.into, self._goal(code.CALL), self._goal(code.SKIP)
        task.always_runs = False
        self._call(task, call, term, USER)
        for goal in (call, builtin):
            goal.position, goal.enclosed, goal.next = guard.position, guard.enclosed, guard.next
            self._clause.goals.append(goal)
        guard.op, guard.key, guard.next, guard.other = code.UNLESS_DEFINED, call.key, builtin, call
        task.into = builtin
        return task

    def _construct(self, task: _Task, term: Term) -> None:
        goal, name, args = task.into, term.name, term.args
        if name == "fail" or name == "false":
            goal.op = code.FAIL
        elif name == "!":
            goal.op, goal.slot = code.CUT, self._cut_mark(task)
        elif name == "=":
            self._unification(goal, self._encode(task, args[0]), self._encode(task, args[1]))
        elif (name == "is" or name in COMPARISONS) and _names_values(term):
            self._clause.has_values = True
            self._call(task, goal, Term(ARITHMETIC, term, NOWHERE), LIBRARY)
        elif name == "is" or name in COMPARISONS:
            goal.op = code.EVALUATE if name == "is" else code.COMPARE
            goal.key = COMPARISONS.get(name, 0)
            goal.term, goal.second = self._encode(task, args[0]), self._encode(task, args[1])
        elif name == "\\+" or name == "not":
            self._enclose(task, code.IF, args[0], code.REFUTE).next = FAILURE
            goal.key, goal.other = code.REFUTE, task.following
        elif name == "->" or (name == ";" and not shaped(args[0], "*->", 2)):
            self._branch(task, term)
        elif name == "once":
            self._enclose(task, code.MARK, args[0], code.CUT)
        elif name == "catch":
            self._enclose(task, code.CATCH, args[0], code.UNCATCH)
            goal.term = self._encode(task, args[1])
            goal.other = self._part(task, args[2], task.following).into
        elif name == "$collect":
            keep = self._enclose(task, code.COLLECT, args[2], code.KEEP)
            keep.term, keep.next = self._encode(task, args[1]), FAILURE
            goal.key = code.BAG_KINDS.get(str(args[0]), code.ANSWERS)
            goal.term, goal.other = keep.term, task.following
        elif name in _SPACES:
            self._call(task, goal, as_goal(args[0]) or term, _SPACES[name])
        elif name != "true":
            expansion = self._expander.expand(term, task.readers)
            goal.next = self._part(task, expansion, task.following).into

    def _unification(self, goal: Goal, left: i64, right: i64) -> None:
        """`term` is matched, and `second` is built, so a compound side had better be `term`."""
        goal.op = code.UNIFY
        goal.term, goal.second = (right, left) if tag_of(right) == PATTERN else (left, right)
        if slots_in(self._database.store, left) & slots_in(self._database.store, right):
            goal.key = code.MAY_BE_CYCLIC

    def _branch(self, task: _Task, term: Term) -> None:
        goal = task.into
        first = term.args[0] if term.name == ";" else term
        otherwise = term.args[1] if term.name == ";" else "fail"
        conditional = shaped(first, "->", 2)
        if conditional is None:
            goal.op = code.EITHER
            goal.next = self._part(task, first, task.following).into
        else:
            then = self._enclose(task, code.IF, conditional.args[0], code.THEN)
            then.next = self._part(task, conditional.args[1], task.following).into
            goal.key = code.THEN
        goal.other = self._part(task, otherwise, task.following).into

    def _cut_mark(self, task: _Task) -> i64:
        if task.cut_mark != _CLAUSE_MARK:
            return task.cut_mark
        if self._clause.cut_slot < 0:
            self._clause.cut_slot = self._slots.reserve(2)
        return self._clause.cut_slot


def _names_values(goal: Term) -> bool:
    """Whether the goal's arithmetic has an atom, which only a distribution could give a value."""
    parts = subterms([*goal.args[1 if goal.name == "is" else 0 :]])
    return any(isinstance(it, (str, Term)) and indicator(it) not in FUNCTIONS for it in parts)


def _is_lambda(value: Value) -> bool:
    arrow = shaped(value, ">>", 2)
    shares = None if arrow is None else shaped(arrow.args[0], "/", 2)
    return arrow is not None and isinstance(shares.args[1] if shares else arrow.args[0], list)
