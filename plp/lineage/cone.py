"""The cone of some literals: the atoms and choices that they depend on."""

from typing import Final, final

from mypy_extensions import i64

from plp.arrays import Ints
from plp.lineage.formula import LogicFormula


@final
class Cone:
    """The vertices below some literals, parents first. Clearing costs only as much as it holds."""

    def __init__(self, formula: LogicFormula) -> None:
        self.formula: Final = formula
        self.vertices: Final = Ints()
        self.size: i64 = 0
        self.is_tree = True
        self._seen: Final = Ints(formula.vertex_count())
        self._expanded: i64 = 0

    def clear(self) -> None:
        for position in range(self.vertices.size):
            self._seen[self.vertices[position]] = 0
        self.vertices.clear()
        self.size = 0
        self.is_tree = True
        self._expanded = 0

    def reset_to(self, literals: Ints) -> "Cone":
        """Make this the cone of the literals, and return it."""
        self.clear()
        for position in range(literals.size):
            self.add(literals[position])
        return self

    def has(self, vertex: i64) -> bool:
        return self._seen[vertex] != 0

    def meets(self, other: "Cone") -> bool:
        for position in range(self.vertices.size):
            if other.has(self.vertices[position]):
                return True
        return False

    def position(self, literal: i64) -> i64:
        """Where the literal's atom or choice stands in `vertices`."""
        return self._seen[self.formula.vertex(literal)] - 1

    def add(self, literal: i64, tree_limit: i64 = 1 << 62, limit: i64 = 1 << 62) -> bool:
        """Add the cone of a literal, and say whether the size stays within the limit. That is
        `tree_limit` for as long as no vertex has been met twice.
        """
        formula, rules = self.formula, self.formula.rules
        self._meet(literal)
        while self._expanded < self.vertices.size:
            atom = self.vertices[self._expanded]
            self._expanded += 1
            if atom >= formula.atom_count():
                continue
            for position in range(formula.by_head.start(atom), formula.by_head.end(atom)):
                rule = formula.by_head[position]
                self.size += 1 + rules.length(rule)
                if self.size > (tree_limit if self.is_tree else limit):
                    return False
                for index in range(rules.start(rule), rules.end(rule)):
                    self._meet(rules.literals[index])
        return self.size <= (tree_limit if self.is_tree else limit)

    def choices(self) -> Ints:
        found = Ints()
        for position in range(self.vertices.size):
            if self.vertices[position] >= self.formula.atom_count():
                found.push(self.vertices[position] - self.formula.atom_count())
        return found

    def _meet(self, literal: i64) -> None:
        vertex = self.formula.vertex(literal)
        if self._seen[vertex]:
            self.is_tree = False
        elif vertex:
            self.vertices.push(vertex)
            self._seen[vertex] = self.vertices.size


def cone_of(formula: LogicFormula, literals: Ints) -> Cone:
    return Cone(formula).reset_to(literals)


def cone_sizes(formula: LogicFormula, literals: Ints, limit: i64) -> list[int]:
    """The size of each literal's cone, or the limit if that is less."""
    cone, sizes = Cone(formula), []
    for position in range(literals.size):
        cone.clear()
        cone.add(literals[position], limit, limit)
        sizes.append(int(min(cone.size, limit)))
    return sizes
