"""One example as an ordinary program, with what the networks say of it in place of their labels."""

from collections.abc import Iterable, Iterator
from typing import Any

from plp.syntax.shapes import operands, shaped, substituted
from plp.syntax.statements import Statement
from plp.tasks.learning.parameters import binding_of, labelled_clause
from plp.terms import Value, flatten
from plp.torch.networks import neural
from plp.torch.question import GroundQuestion


def bound_clauses(
    clauses: Iterable[Value], question: GroundQuestion, weights: list[float]
) -> Iterator[Value]:
    """Replace each neural clause by the instances that the question reaches, with these weights."""
    lineage, program = question.lineage, question.program
    written = {each.position: each for each in program.labelled_clauses() if neural(each.labels[0])}
    instances: dict[object, dict[object, Value]] = {}
    for choice in range(lineage.choices.count()):
        if clause := written.get(lineage.choices.clause[choice]):
            label, first = lineage.symbols.labels(choice)[0], lineage.choices.start(choice)
            parts: Any = Statement(clause.statement)
            binding = binding_of([(parts.labels[0], label)])
            numbers: list[Value] = [*weights[first : first + len(parts.heads)]]
            ground = substituted(labelled_clause(numbers, parts.heads, parts.body), binding)
            instances.setdefault(flatten(clause.statement), {})[flatten(label)] = ground
    for statement in clauses:
        is_labelled = shaped(operands(statement, ":-")[0], "::", 2)
        own = instances.get(flatten(statement)) if is_labelled else None
        yield from own.values() if own else [statement]
