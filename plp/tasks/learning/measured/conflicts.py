"""Which observations are to blame, where an example with readings is impossible."""

import numpy as np

from plp.arrays import ints_of
from plp.circuit.circuit import ZERO
from plp.inference.conflict import impossible
from plp.inference.context import Context
from plp.lineage.graph import NO_CLAUSE, NO_TERM
from plp.lineage.literals import negate
from plp.results.observations import Examples
from plp.syntax.writer import shown
from plp.tasks.learning.complaints import together
from plp.tasks.learning.measured.batches import ReadingBatch
from plp.terms import Term


def conflict_in(batch: ReadingBatch, example: int, examples: Examples, context: Context) -> str:
    """A reading requires some case whose likelihood is not 0 at present."""
    group, ((root,), (row,)) = batch.group, np.nonzero(batch.examples == example)
    grounding, lineage = group.grounding, group.grounding.lineage
    literals = grounding.evidence.to_list()
    texts = [*map(grounding.evidence_text, range(len(literals)))]
    cells = group.cells.where(group.cells.examples == example)
    values = dict(zip(cells.columns.tolist(), cells.numbers.tolist(), strict=True))
    for column, weight in values.items():
        if column & ~1 in group.literals and weight == 0:
            literal, atom = group.literals[column & ~1], examples.atoms[column >> 1]
            literals.append(negate(literal) if column & 1 else literal)
            texts.append(shown(Term("\\+", atom) if column & 1 else atom))
    for owner, reading, first in batch.readings:
        if owner == root and (type(reading.origin) is not int or reading.origin in values):
            literals.append(lineage.new_atom(NO_TERM))
            for line, literal in enumerate(reading.literals, first):
                if batch.logs[line, row] > -np.inf:
                    lineage.push(literal)
                    lineage.close_rule(literals[-1], NO_CLAUSE)
            value = values[reading.origin] if type(reading.origin) is int else reading.value
            texts.append(shown(Term("observation", lineage.symbols.value(reading.atom), value)))
    if context.compiler(lineage).conjunction(ints_of(literals)) != ZERO:
        return "its values rule out what it observes"
    return together([texts[at] for at in impossible(lineage, ints_of(literals), context).culprits])
