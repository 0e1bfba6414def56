"""A decision program's utilities as its queries, since the two are read alike."""

from plp.errors import ProgramError
from plp.grounding.clauses.code import USER, key_of
from plp.grounding.clauses.listing import statement_at
from plp.grounding.clauses.shapes import conjunction
from plp.grounding.clauses.statements import Statement, Writer
from plp.grounding.program import Program, layer_over
from plp.terms import Term, Value, Var, compound


def asking_utilities(program: Program) -> Program:
    """The program whose only queries are `Literal, Worth is Value` for each utility."""
    database = layer_over(program)
    store, writer = database.store, Writer(database)
    stated = database.predicate(key_of(store.functor_named("utility", 2), USER))
    if stated is None:
        hint = "say what is worth how much, as in utility(dry, 60)"
        raise ProgramError("the program has no utilities", hint=hint)
    database.replace(key_of(store.functor_named("query", 1), USER))
    for block in stated.blocks:
        for row in range(block.rows.count):
            clause = statement_at(store, stated, block, row)
            assert isinstance(clause, Term)
            # The query takes the clause's place, so that errors point there.
            offset = max(clause.offset, 0)
            writer.origin = block.position(row) - offset
            writer.add(compound(":-", _query(Statement(clause), block.head_number(row)), offset))
    return Program(database, [])


def _query(statement: Statement, head_number: int) -> tuple[Value, Value]:
    head = statement.heads[head_number]
    literal, value, atom = Var("Literal$"), Var("Value$"), Var("Atom$")
    # A negation with variables stands for that of each instance with a proof.
    is_open = conjunction(
        [Term("\\+", Term("ground", literal)), Term("=", literal, Term("\\+", atom))]
    )
    instances = Term(";", Term("->", is_open, Term("possible", atom)), "true")
    asked = conjunction([literal, Term("is", Var(), value)])
    body = [Term("=", Term("utility", literal, value), head), statement.body, instances]
    return Term("query", asked), conjunction(body)
