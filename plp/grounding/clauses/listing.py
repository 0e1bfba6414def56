"""Turning a database back into the statements that would load it."""

from collections.abc import Iterator
from operator import itemgetter

from mypy_extensions import i64

from plp.grounding.clauses.code import FACT, INHIBITORS, USER, WEIGHTED_FACT, functor_in, space_of
from plp.grounding.clauses.database import Block, Database, Predicate
from plp.grounding.storage.cells import name_of
from plp.grounding.storage.store import COLON, Store
from plp.grounding.storage.values import decode
from plp.terms import Term, Value, compound


def statement_at(store: Store, predicate: Predicate, block: Block, row: i64) -> Value:
    clause = block.clauses[row]
    if clause is not FACT and clause is not WEIGHTED_FACT:
        return clause.statement
    args = [decode(store, block.rows.at(row, column)) for column in range(predicate.arity)]
    fact = compound(store.name(functor_in(predicate.key)), tuple(args))
    return fact if clause is FACT else Term("::", block.weights[row], fact)


def listing(database: Database, left_out: list[range]) -> Iterator[Value]:
    """The statements in the order of their sources, as far as each predicate's own allows, but for
    those at some positions.
    """
    for declaration in database.declarations:
        yield Term(":-", declaration)
    store = database.store
    ranked: dict[int, tuple[int, Value]] = {}
    for predicate in database.predicates():
        if space_of(predicate.key) not in (USER, INHIBITORS):
            continue
        if predicate.size == 0:
            yield Term(":-", Term("dynamic", Term("/", *database.indicator(predicate.key))))
        rank = 0
        for block in predicate.blocks:
            for row in range(block.rows.count):
                if left_out and any(block.position(row) in each for each in left_out):
                    continue
                rank = max(rank, int(block.position(row)))
                # A statement that is both an LPAD's and a scope's was written as the second.
                if block.position(row) not in ranked or name_of(functor_in(predicate.key)) == COLON:
                    ranked[block.position(row)] = (rank, statement_at(store, predicate, block, row))
    for position in database.map_queries:
        if position in ranked:
            first, marked = ranked[position]
            ranked[position] = (first, Term(":-", Term("map_query", marked)))
    for _, statement in sorted(ranked.values(), key=itemgetter(0)):
        yield statement
