"""Finding a program's clauses by a pattern, and programs in which they are gone or reweighed.

An edited clause keeps its place and its source line, so that the lineage keeps its shape.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

from plp.errors import PlpError, ProgramError
from plp.grounding.clauses.bodies import CONSTRUCTS
from plp.grounding.clauses.code import INHIBITED, INHIBITORS, USER, functor_in, key_of, space_of
from plp.grounding.clauses.cursor import candidate_rows
from plp.grounding.clauses.database import Block, Database, Predicate
from plp.grounding.clauses.library import AUTOLOADED, exported_names
from plp.grounding.clauses.listing import statement_at
from plp.grounding.clauses.statements import ClauseWriter
from plp.grounding.program import Program, builtin_names, layer_over
from plp.grounding.storage.cells import CellMap
from plp.limits import Budget
from plp.syntax.goals import Goal, asked
from plp.syntax.reserved import RESERVED
from plp.syntax.shapes import Indicator, shaped
from plp.syntax.statements import Statement, defined_by, negated_head
from plp.terms import Term, Value, Var, as_probability, compound, indicator, is_instance, joined

_Edits: TypeAlias = "Mapping[int, Value | None]"

_STEPS_PER_ROW = 50


class Head(NamedTuple):
    """One head of the statement at a position."""

    position: int
    statement: Value
    number: int


def matching_clauses(program: Program, pattern: Goal, budget: Budget) -> list[Value]:
    heads = _matching(program, asked(pattern, program.operators).term, budget)
    return list({head.position: head.statement for head in heads}.values())


def without(program: Program, pattern: Goal, budget: Budget) -> Program:
    heads = _required(program, pattern, budget)
    return edited(program, heads, {head.position: None for head in heads})


def with_weights(program: Program, weights: Mapping[Any, float], budget: Budget) -> Program:
    if not hasattr(weights, "items"):
        raise PlpError(f"the weights map facts to probabilities, but are {weights!r:.40}")
    heads: list[Head] = []
    labels: dict[int, dict[int, float]] = {}
    for pattern, weight in weights.items():
        for head in _required(program, pattern, budget):
            heads.append(head)
            labels.setdefault(head.position, {})[head.number] = as_probability(weight)
    edits = {at: _relabelled(statement, labels[at]) for at, statement, _ in heads}
    return edited(program, heads, edits)


def _required(program: Program, pattern: Goal, budget: Budget) -> list[Head]:
    goal = asked(pattern, program.operators)
    if heads := list(_matching(program, goal.term, budget)):
        return heads
    hint = "a pattern is a head, a clause or name/arity"
    for head in _candidates(program, goal.term, budget):
        general = Statement(head.statement).heads[head.number]
        if is_instance(goal.term, general):
            hint = f"it is an instance of {general}, which can only be changed as a whole"
            break
    raise ProgramError(f"no clause matches {goal.term}", goal.span(), hint)


def _matching(program: Program, pattern: Value, budget: Budget) -> Iterator[Head]:
    """A pattern leaves open what it does not say: the labels, the body or the other heads."""
    if shaped(pattern, "/", 2):
        yield from heads_of(
            program.database, lambda named: is_instance(Term("/", *named), pattern), budget
        )
        return
    parts, has_body = Statement(pattern), shaped(pattern, ":-", 2) is not None
    model = [parts.heads, parts.labels or Var(), parts.body if has_body else Var()]
    for head in _candidates(program, negated_head(parts.heads[0]) or parts.heads[0], budget):
        found = Statement(head.statement)
        shown = slice(None) if len(parts.heads) > 1 else slice(head.number, head.number + 1)
        if is_instance([found.heads[shown], found.labels[shown], found.body], model):
            yield head


def heads_of(
    database: Database, wanted: Callable[[Indicator], bool], budget: Budget
) -> Iterator[Head]:
    """Each head of each clause of the predicates whose indicators are wanted."""
    for predicate in _predicates(database, wanted):
        rows = ((block, row) for block in predicate.blocks for row in range(block.rows.count))
        yield from _heads_in(database, predicate, rows, budget)


def _candidates(program: Program, head: Value, budget: Budget) -> Iterator[Head]:
    """The heads that may unify with this one, found by the indexes that questions use."""
    database = program.database.layer()
    for predicate in _predicates(database, indicator(head).__eq__):
        yield from _heads_in(database, predicate, candidate_rows(database, predicate, head), budget)


def _heads_in(
    database: Database, predicate: Predicate, rows: Iterable[tuple[Block, int]], budget: Budget
) -> Iterator[Head]:
    for block, row in rows:
        budget.spend(_STEPS_PER_ROW)
        statement = statement_at(database.store, predicate, block, row)
        yield Head(block.position(row), statement, block.head_number(row))


def provided_names(program: Program) -> set[str]:
    """Of the predicates that a program can call without defining them."""
    names = {name for name, _ in [*CONSTRUCTS, *RESERVED, *program.settings.predicates]}
    libraries = [*AUTOLOADED, *program.database.libraries]
    return names.union(builtin_names(), *map(exported_names, libraries))


def _predicates(database: Database, wanted: Callable[[Indicator], bool]) -> list[Predicate]:
    return [
        predicate
        for predicate in database.predicates()
        if space_of(predicate.key) in (USER, INHIBITORS)
        and wanted(database.indicator(predicate.key))
    ]


def _as_term(statement: Value) -> Term:
    return statement if isinstance(statement, Term) else Term(str(statement))


def _relabelled(statement: Value, weights: dict[int, float]) -> Value:
    parts = Statement(statement)
    labels = [weights.get(number, label) for number, label in enumerate(parts.labels or [1.0])]
    heads = joined(";", [Term("::", *pair) for pair in zip(labels, parts.heads, strict=True)])
    whole = _as_term(heads if parts.body == "true" else Term(":-", heads, parts.body))
    return compound(whole.name, whole.args, _as_term(statement).offset)


def edited(program: Program, heads: list[Head], edits: _Edits) -> Program:
    """The program with another statement, or none, at the position of each head."""
    parent = program.database
    database = layer_over(program)
    names = {name for head in heads for name in defined_by(_as_term(head.statement))}
    positions = CellMap()
    for position in edits:
        positions.put(position, 0)
    found = {
        predicate: [block.rows_at(positions) for block in predicate.blocks]
        for predicate in _predicates(parent, names.__contains__)
    }
    touched = {predicate: rows for predicate, rows in found.items() if any(rows)}
    # The new statements are written to empty predicates, and then take the places of the old.
    for predicate in touched:
        database.replace(predicate.key)
        if space_of(predicate.key) == INHIBITORS and None not in edits.values():
            database.replace(key_of(functor_in(predicate.key), INHIBITED))  # It is written again.
    writer = ClauseWriter(database)
    for position, statement in edits.items():
        if isinstance(statement, Term):
            offset = statement.offset if 0 <= statement.offset < position else 0
            writer.origin = position - offset
            writer.add(compound(statement.name, statement.args, offset))
    for old, rows in touched.items():
        _merge(old, rows, database)
    return Program(database, program.warnings)


def _merge(old: Predicate, edited_rows: list[list[int]], database: Database) -> None:
    """Put the clauses that were written in the places of the edited rows, or else drop those."""
    written = {
        (block.position(row), block.head_number(row)): (block.clauses[row], block.weights[row])
        for block in database.writable(old.key).blocks
        for row in range(block.rows.count)
    }
    merged = database.replace(old.key)
    merged.imported, merged.uncached = old.imported, old.uncached
    for block, rows in zip(old.blocks, edited_rows, strict=True):
        if rows and written:
            changes = {row: written[block.position(row), block.head_number(row)] for row in rows}
            block = block.with_clauses(changes)
        elif rows:
            block = block.without_rows(rows)
        merged.add_block(block)
