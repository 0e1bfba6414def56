"""The forms of a statement, and how each is added to a database."""

from typing import Final, final

from mypy_extensions import i64

from plp.errors import PlpError, ProgramError
from plp.grounding.clauses import code
from plp.grounding.clauses.bodies import BodyCompiler
from plp.grounding.clauses.code import FACT, WEIGHTED_FACT, Annotation, Clause, key_of
from plp.grounding.clauses.database import Database, Predicate
from plp.grounding.clauses.library import MEASURES
from plp.grounding.runtime.arithmetic import FUNCTIONS
from plp.grounding.storage.cells import PATTERN, Cells, arity_of, tag_of
from plp.grounding.storage.heap import slots_in
from plp.grounding.storage.store import NEGATION
from plp.grounding.storage.values import Slots, check_arity
from plp.lineage.weights import is_probability, weights_of
from plp.syntax.reserved import DISTRIBUTIONS, RESERVED
from plp.syntax.shapes import as_goal, shaped
from plp.syntax.statements import QUESTIONS, Statement, negated_head
from plp.syntax.writer import shown
from plp.terms import Term, Value, Var, compound, indicator

_NOT_FACTS: Final = {":-", "::", ";", "\\+", "not", ":", "~"}
_QUESTION_NAMES: Final = {name for name, _ in QUESTIONS}


@final
class ClauseWriter:
    """Adds statements to a database, in the user's space or the library's."""

    def __init__(self, database: Database, space: i64 = code.USER) -> None:
        self.database: Final = database
        self._space: Final = space
        self._args: Final = Cells()
        self._no_slots = Slots()
        self._recent: Final[dict[str, Predicate]] = {}
        # The position of the statements' source, and whether they go before their predicates' own.
        self.origin: i64 = code.NOWHERE
        self.at_front = False
        self._importing = False

    def set_importing(self, importing: bool) -> None:
        """Say whether the statements come from a module, and so give way to the program's own."""
        if importing != self._importing:
            self._importing = importing
            self._recent.clear()

    def add(self, term: Value, other_reading: Term | None = None) -> None:
        if isinstance(term, Term) and term.offset >= 0 and self.origin != code.NOWHERE:
            position = self.origin + term.offset
        else:
            position = self.database.claim_positions(1)
        try:
            if not self._add_if_fact(term, position):
                self._add_clause(term, position)
            if other_reading is not None:
                self._add_clause(other_reading, position)
        except PlpError as error:
            error.span = error.span or self.database.span(position)
            raise

    def add_at(self, rule: Term, position: i64) -> None:
        """Add a rule that stands for the statement at a position, and has its offsets."""
        self.origin = position - rule.offset if 0 <= rule.offset < position else code.NOWHERE
        self._add_clause(rule, position)

    def add_row(self, name: str, probability: object, args: tuple[Value, ...] | None) -> None:
        """Add a row of a table as a fact, which is certain if its probability is None.

        Each row takes one position, even one that is left out and so has no arguments.
        """
        position = self.database.claim_positions(1)
        if args is None:
            return
        if probability is None:
            if not self._add_fact(name, args, FACT, 1.0, position):
                self._add_clause(compound(name, args), position)
        elif isinstance(probability, (int, float)):
            weight = float(probability)
            is_plain = is_probability(weight)
            if not (is_plain and self._add_fact(name, args, WEIGHTED_FACT, weight, position)):
                self._add_clause(Term("::", weight, compound(name, args)), position)
        else:
            raise ProgramError(f"the probability {probability!r} is not a number")

    def _add_if_fact(self, term: Value, position: i64) -> bool:
        """Add a ground fact with at most a plain probability as a bare row, if it is one."""
        labelled = shaped(term, "::", 2)
        label: object = labelled.args[0] if labelled else None
        head = as_goal(labelled.args[1] if labelled else term)
        if head is None or head.name in _NOT_FACTS:
            return False
        if labelled is None:
            return self._add_fact(head.name, head.args, FACT, 1.0, position)
        if type(label) is not float or head.name in _QUESTION_NAMES:
            return False
        return is_probability(label) and self._add_fact(
            head.name, head.args, WEIGHTED_FACT, label, position
        )

    def _add_fact(
        self, name: str, args: tuple[Value, ...], kind: Clause, weight: float, position: i64
    ) -> bool:
        """Add the fact, unless it has variables."""
        self._args.clear()
        for arg in args:
            self._args.push(self.database.encoder.encode(arg, self._no_slots))
        if self._no_slots.names:
            self._no_slots = Slots()
            return False
        self._add_head(self.predicate(name, len(args)), kind, position, 0, weight)
        return True

    def predicate(self, name: str, arity: int) -> Predicate:
        """The predicate, which from now on is defined even if it has no clauses."""
        predicate = self._recent.get(name)
        if predicate is None or predicate.arity != arity:
            predicate = self._recent[name] = self._open(name, arity, self._space)
        return predicate

    def _open(self, name: str, arity: int, space: i64) -> Predicate:
        check_arity(arity)
        if (name, arity) in RESERVED and space != code.LIBRARY:
            comma_hint = "end each fact with a full stop, and write a probability as 0.3, not 0,3"
            raise ProgramError(
                f"{name}/{arity} is built in, and cannot be given clauses",
                hint=comma_hint if name == "," else "choose another name",
            )
        key = key_of(self.database.store.functor_named(name, arity), space)
        predicate = self.database.writable(key)
        if predicate.imported and not self._importing:
            predicate = self.database.replace(key)
        predicate.imported = self._importing
        return predicate

    def _add_head(
        self, predicate: Predicate, clause: Clause, position: i64, head: i64, weight: float
    ) -> None:
        block = predicate.block_at_front() if self.at_front else predicate.block_at_end()
        block.add(self._args, clause, position, head, weight)
        predicate.count_in(clause, weight)

    def _add_clause(self, term: Value, position: i64) -> None:
        database, store = self.database, self.database.store
        statement, clause, slots = Statement(term), Clause(term, position), Slots()
        lower_aggregate(statement)
        heads = [_callable_head(negated_head(head) or head) for head in statement.heads]
        for head in heads:
            self._check_head(head, bool(statement.labels))
        if len(statement.labels) == 1 and indicator(statement.labels[0]) in DISTRIBUTIONS:
            self._note_distribution(statement.heads[0], clause)
            statement.labels = []
        cells: list[int] = [database.encoder.encode(head, slots) for head in heads]
        clause.head_slots = set(range(slots.count()))
        last = database.new_goal(code.PROCEED, clause)
        last.position = position
        if statement.labels:
            clause.annotation = self._annotation(statement, cells, slots)
            choose = database.new_goal(code.CHOOSE, clause)
            choose.position, choose.next, last = position, last, choose
        space = i64(code.USER) if self._space == code.PLANNED else self._space
        compiler = BodyCompiler(database, clause, slots, self.origin, space)
        compiler.compile(statement.body, last)
        if clause.annotation is not None:
            for slot, name in enumerate(slots.names):
                if not name.startswith("$"):
                    clause.annotation.instance_slots.push(slot)
            is_ground = clause.annotation.instance_slots.size == 0 and not clause.has_body
            clause.needs_frame = not is_ground or clause.annotation.weights is None
        for number, head in enumerate(heads):
            self._args.clear()
            for index in range(arity_of(store.functor(cells[number]))):
                self._args.push(store.arg(cells[number], index))
                if tag_of(self._args[index]) == PATTERN:
                    clause.part_slots |= slots_in(store, self._args[index])
            if negated_head(statement.heads[number]) is None:
                predicate = self.predicate(head.name, len(head.args))
            else:
                predicate = self._open(head.name, len(head.args), code.INHIBITORS)
                if predicate.size == 0:
                    ClauseWriter(database, code.INHIBITED).add(_inhibited(head))
            weights = clause.annotation.weights if clause.annotation else None
            self._add_head(predicate, clause, position, number, weights[number] if weights else 1.0)

    def _check_head(self, head: Term, is_labelled: bool) -> None:
        """Refuse what looks like a label, and would have no effect."""
        if is_labelled and (head.name, len(head.args)) in QUESTIONS:
            raise ProgramError(
                f"{head.name}/{len(head.args)} cannot have a probability",
                hint="remove it; for an unreliable report, observe an atom that the truth causes",
            )
        tilde = self.database.operators.infix.get("~")
        if shaped(head, "~", 2) and tilde is not None and tilde.name != "~":
            known = [f"{name}/{n}" for name, n in sorted(DISTRIBUTIONS) if name.isidentifier()]
            raise ProgramError(
                f"{shown(head.args[1])} is not a distribution", hint="there are " + ", ".join(known)
            )

    def _note_distribution(self, head: Value, clause: Clause) -> None:
        if negated_head(head) is not None:
            raise ProgramError("a negated head cannot have a distribution")
        if indicator(head) in FUNCTIONS:
            message = f"{shown(head)} has a meaning in arithmetic, and cannot have a distribution"
            raise ProgramError(message, hint="choose another name")
        clause.has_distribution = clause.has_values = True
        if MEASURES not in self.database.libraries:
            self.database.libraries += (MEASURES,)

    def _annotation(self, statement: Statement, heads: list[int], slots: Slots) -> Annotation:
        database, labels = self.database, statement.labels
        numbers = _plain_numbers(labels)
        if numbers and database.settings.any_labels and not _is_distribution(numbers):
            numbers = None  # A question that takes them for probabilities will refuse them.
        required = set(range(slots.count()))
        terms = [] if numbers else [int(database.encoder.encode(label, slots)) for label in labels]
        annotation = Annotation(labels, slots.reserve(1))
        annotation.label_terms, annotation.required_slots = terms, required
        if numbers:
            annotation.weights = weights_of(labels, numbers, database.settings.normalize)
        for number, head in enumerate(heads):
            inhibits = negated_head(statement.heads[number]) is not None
            annotation.outcome_terms.append(
                database.store.wrap(NEGATION, head) if inhibits else head
            )
        return annotation


def _plain_numbers(labels: list[Value]) -> list[float] | None:
    numbers: list[float] = []
    for label in labels:
        if isinstance(label, float):
            numbers.append(label)
        elif isinstance(label, int) and abs(label) <= 1:
            numbers.append(float(label))
        else:
            return None
    return numbers


def _is_distribution(numbers: list[float]) -> bool:
    return all(map(is_probability, numbers)) and sum(numbers) <= 1.0


def _callable_head(head: Value) -> Term:
    term = as_goal(head)
    if term is None:
        hint = "a head is an atom or a compound term, and starts with a lower-case letter"
    elif len(term.args) == 2 and term.name in (":-", "::"):
        hint = "put the probability before the head, as in 0.5::head :- body"
    else:
        return term
    raise ProgramError(f"{shown(head)} cannot be the head of a clause", hint=hint)


def _inhibited(head: Term) -> Term:
    goal = compound(head.name, tuple([Var(f"X{index}") for index in range(len(head.args))]))
    uninhibited = Term("\\+", Term("$inhibitors", goal))
    return Term(":-", goal, Term(",", Term("$causes", goal), uninhibited))


def lower_aggregate(statement: Statement) -> None:
    """Turn `h(Group, f<X>) :- Body`, in a scope or not, into a rule with a plain head."""
    head = statement.heads[0]
    scope = shaped(head, ":", 2)
    inner = scope.args[1] if scope else head
    if not isinstance(inner, Term) or not inner.args:
        return
    if any(shaped(arg, "<>", 2) for arg in inner.args[:-1]):
        raise ProgramError("an aggregate must be the last argument of its head")
    aggregate = shaped(inner.args[-1], "<>", 2)
    if aggregate is None:
        return
    result, group = Var("Aggregate$"), list(inner.args[:-1])
    plain = compound(inner.name, (*group, result))
    statement.heads[0] = Term(":", scope.args[0], plain) if scope else plain
    function = aggregate.args[0]
    name = function.name if isinstance(function, Term) else function
    key: list[Value] = [scope.args[0], *group] if scope else group
    statement.body = Term("$aggregate", name, aggregate.args[1], key, statement.body, result)
