"""A lineage on its way to a worker, as plain bytes. Its terms and places stay behind."""

from array import array

from mypy_extensions import i32, i64

from plp.arrays import Ints, vec
from plp.lineage.graph import NO_TERM, Lineage, SymbolTable


class Shipped:
    """A lineage that can be pickled. Only pickling copies it."""

    def __init__(self, lineage: Lineage) -> None:
        self.lineage = lineage

    def __reduce__(self) -> tuple[object, ...]:
        lineage, predicate = self.lineage, self.lineage.symbols.predicate
        terms = [term if term == NO_TERM else predicate(term) for term in lineage.atom_term]
        tables = [array("i", bytes(each.items))[: each.size] for each in _tables(lineage)]
        weights = array("d", bytes(lineage.choices.weight))
        return _unpacked, (tables, array("q", terms), weights, lineage.choices.squarings)


class _Nameless(SymbolTable):
    """A term is only the number of its predicate, which is all that compiling asks of it."""

    def predicate(self, term: int) -> int:
        return term

    def text(self, term: int) -> str:
        return ""

    def span(self, clause: int) -> None:
        return None


def _unpacked(
    tables: "list[array[int]]", terms: "array[int]", weights: "array[float]", roots: dict[int, int]
) -> Shipped:
    lineage = Lineage(_Nameless())
    lineage.choices.squarings = roots
    for table, numbers in zip(_tables(lineage), tables, strict=True):
        table.adopt(vec[i32](numbers))
    lineage.adopt(vec[i64](terms), vec[float](weights))
    return Shipped(lineage)


def _tables(lineage: Lineage) -> list[Ints]:
    choices, rules = lineage.choices, lineage.rules
    of_choices = [choices.bounds, choices.clause, choices.choice_of]
    return [*of_choices, rules.head, rules.bounds, rules.literals, lineage.rule_clause]
