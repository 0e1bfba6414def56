"""Copy out what some roots depend on, simplifying on the way.

One depth-first walk finds the strongly connected components (Tarjan, 1972) and meets each atom
after those that it reads. So constants fold, an atom that only renames a literal becomes that
literal, and atoms with the same rules become one. A walk costs as much as the part that it copies.
"""

from typing import Final, final

from mypy_extensions import i64

from plp.arrays import HashIndex, Ints, mix
from plp.limits import Budget
from plp.lineage.formula import ALONE, NO_SCC, REQUIRED, LogicFormula, Roots
from plp.lineage.literals import (
    FALSE,
    TRUE,
    atom_literal,
    index_of,
    is_negated,
    is_negated_atom,
    is_outcome,
    outcome_literal,
    subject_of,
    with_sign_of,
)
from plp.lineage.wellfounded import UNKNOWN, WellFoundedModel

_UNCOPIED: Final = -1
_HASH_MASK: Final = (1 << 60) - 1


@final
class Assumptions:
    """Values, TRUE or FALSE, that the readers of some atoms and outcomes may take for granted."""

    def __init__(self, formula: LogicFormula) -> None:
        self._values: Final = Ints(formula.subject_count(), UNKNOWN)
        self.assume(TRUE)

    def assume(self, literal: i64) -> None:
        self._values[subject_of(literal)] = with_sign_of(literal, TRUE)

    def value(self, literal: i64) -> i64:
        value = self._values[subject_of(literal)]
        return value if value == UNKNOWN else with_sign_of(literal, value)


@final
class _DuplicateFinder:
    """Structural hashing: finds atoms of one family with the same rules, in whatever order."""

    def __init__(self, formula: LogicFormula) -> None:
        self._formula: Final = formula
        self._index: Final = HashIndex()
        self._first_rule: Final = Ints()

    def find(self, first: i64, family: i64) -> i64:
        """The earlier atom with the rules from `first` on. If none, index them and return 0."""
        rules = self._formula.rules
        code = family
        for rule in range(first, rules.count()):
            body: i64 = 0
            for index in range(rules.start(rule), rules.end(rule)):
                body = (body + mix(1, rules.literals[index])) & _HASH_MASK
            code = (code + mix(body, 0)) & _HASH_MASK
        entry = self._index.first(code)
        while entry >= 0:
            earlier = self._first_rule[entry]
            duplicate = rules.head[earlier]
            if self._formula.family[duplicate] == family:
                if self._bodies(earlier) == self._bodies(first):
                    return duplicate
            entry = self._index.after(entry)
        self._index.add(code)
        self._first_rule.push(first)
        return 0

    def _bodies(self, first: i64) -> list[list[int]]:
        rules = self._formula.rules
        end = first
        while end < rules.count() and rules.head[end] == rules.head[first]:
            end += 1
        return sorted([sorted(rules.body(rule)) for rule in range(first, end)])


@final
class Rewriter:
    """Copies parts of one formula, each for some roots, under the same assumptions."""

    def __init__(
        self, source: LogicFormula, budget: Budget, assumed: Assumptions | None = None
    ) -> None:
        self._source: Final = source
        self._budget: Final = budget
        self._assumed: Final = assumed or Assumptions(source)
        self._result = source
        self._image: Final = Ints(source.atom_count(), _UNCOPIED)  # Per atom: its new literal.
        self._image[0] = TRUE
        self._first_outcome: Final = Ints(source.choice_count(), _UNCOPIED)
        self._copied_choices: Final = Ints()
        self._visited: Final = Ints()
        self._rank: Final = Ints(source.atom_count())  # Its place in `_open`, plus one.
        self._open: Final = Ints()
        self._path: Final = Ints()
        self._duplicates = _DuplicateFinder(source)

    def rewrite(self, roots: Roots) -> LogicFormula:
        """The formula for these roots, which keep their order and their tags.

        A required literal keeps its rules even if it is assumed: they are why it holds.
        """
        result = self._result = LogicFormula(self._source.lineage)
        result.has_variables = self._source.has_variables
        self._duplicates = _DuplicateFinder(result)
        for index in range(roots.count()):
            literal, tag = roots.literal[index], roots.tag[index]
            image = self._assumed.value(literal)
            if image == UNKNOWN or tag == REQUIRED:
                if not is_outcome(literal) and self._image[index_of(literal)] == _UNCOPIED:
                    self._walk(index_of(literal))
                image = self._copy(literal)
            result.roots.add(image, tag)
        result.index_rules()
        while self._visited.size:
            self._image[self._visited.pop()] = _UNCOPIED
        while self._copied_choices.size:
            self._first_outcome[self._copied_choices.pop()] = _UNCOPIED
        assert not self._open.size and _is_topological(result)
        return result

    def _assumed_value(self, literal: i64, head: i64) -> i64:
        """The assumed value of a body literal. A true atom still needs support on its own cycle."""
        value = self._assumed.value(literal)
        if value == TRUE and self._source.is_recursive(literal, head):
            return UNKNOWN
        return value

    def _walk(self, root: i64) -> None:
        """Copy all that an atom depends on, by Tarjan's algorithm with an explicit stack."""
        source, rules, path = self._source, self._source.rules, self._path
        atom, position, index = root, source.by_head.start(root), i64(-1)
        low = self._enter(root)
        cyclic = False
        while True:
            child: i64 = 0
            while child == 0 and position < source.by_head.end(atom):
                rule = source.by_head[position]
                index = rules.start(rule) if index < 0 else index + 1
                if index == rules.end(rule):
                    position += 1
                    index = -1
                    continue
                literal = rules.literals[index]
                if is_outcome(literal) or self._image[index_of(literal)] != _UNCOPIED:
                    continue
                if self._assumed_value(literal, atom) == UNKNOWN:
                    rank = self._rank[index_of(literal)]
                    if rank == 0:
                        child = index_of(literal)
                    else:
                        cyclic = True
                        low = rank if rank < low else low
            if child:
                path.push(atom)
                path.push(position)
                path.push(index)
                path.push(2 * low + i64(cyclic))
                atom, position, index = child, source.by_head.start(child), i64(-1)
                low = self._enter(child)
                cyclic = False
                continue
            if low == self._rank[atom]:
                if cyclic or low < self._open.size:
                    self._copy_scc(low - 1)
                else:
                    self._copy_atom(atom)
                while self._open.size >= low:
                    self._rank[self._open.pop()] = 0
            if not path.size:
                return
            saved = path.pop()
            cyclic = saved & 1 != 0
            low = saved >> 1 if saved >> 1 < low else low
            index = path.pop()
            position = path.pop()
            atom = path.pop()

    def _enter(self, atom: i64) -> i64:
        self._visited.push(atom)
        self._open.push(atom)
        self._rank[atom] = self._open.size
        self._budget.spend(1 + self._source.by_head.count(atom))
        return self._open.size

    def _copy(self, literal: i64) -> i64:
        index = index_of(literal)
        if not is_outcome(literal):
            return with_sign_of(literal, self._image[index])
        source, result = self._source, self._result
        choice = source.choice_of[index]
        if self._first_outcome[choice] == _UNCOPIED:
            self._first_outcome[choice] = result.choice_of.size
            self._copied_choices.push(choice)
            for outcome in range(source.first_outcome(choice), source.end_outcome(choice)):
                result.choice_of.push(result.choice_count())
                result.outcome_origin.push(source.outcome_origin[outcome])
            result.choice_bounds.push(result.choice_of.size)
        outcome = self._first_outcome[choice] + index - source.first_outcome(choice)
        return with_sign_of(literal, outcome_literal(outcome))

    def _copy_rules(self, atom: i64, new_atom: i64) -> bool:
        """Copy the rules that can hold. Stop, and say so, at one that always does."""
        source, rules, copies = self._source, self._source.rules, self._result.rules
        for position in range(source.by_head.start(atom), source.by_head.end(atom)):
            rule = source.by_head[position]
            image: i64 = TRUE
            for index in range(rules.start(rule), rules.end(rule)):
                image = self._assumed_value(rules.literals[index], atom)
                if image == UNKNOWN:
                    image = self._copy(rules.literals[index])
                if image == FALSE:
                    break
                if image != TRUE:
                    copies.push(image)
            if image == FALSE:
                copies.abandon()
                continue
            copies.close(new_atom)
            if copies.length(copies.count() - 1) == 0:
                return True
        return False

    def _copy_atom(self, atom: i64) -> None:
        result, copies = self._result, self._result.rules
        family = self._source.family[atom]
        first = copies.count()
        if self._copy_rules(atom, result.atom_count()):
            image: i64 = TRUE
        elif copies.count() == first:
            image = FALSE
        elif family == ALONE and copies.count() == first + 1 and copies.length(first) == 1:
            image = copies.literals.last()
        else:
            # The values of a variable exclude each other, so no two have the same rules.
            is_value = family != ALONE and result.has_variables
            duplicate = i64(0) if is_value else self._duplicates.find(first, family)
            if not duplicate:
                self._image[atom] = self._add_atom(atom, NO_SCC)
                return
            image = atom_literal(duplicate)
        self._image[atom] = image
        copies.truncate(first)

    def _add_atom(self, atom: i64, scc: i64) -> i64:
        source = self._source
        return atom_literal(self._result.add_atom(source.origin[atom], scc, source.family[atom]))

    def _copy_scc(self, start: i64) -> None:
        """Copy the strongly connected atoms `_open[start:]`, but for those that are constant."""
        result, copies = self._result, self._result.rules
        model = self._scc_model(start)
        scc = result.atom_count()
        for member in range(model.value.size):
            atom = self._open[start + member]
            value = model.value[member]
            if value == UNKNOWN:
                value = self._add_atom(atom, scc)
            self._image[atom] = value
        first = copies.count()
        for member in range(model.value.size):
            if model.value[member] == UNKNOWN:
                atom = self._open[start + member]
                self._copy_rules(atom, index_of(self._image[atom]))
        for index in range(copies.start(first), copies.literals.size):
            literal = copies.literals[index]
            if is_negated_atom(literal) and index_of(literal) >= scc:
                result.has_negative_cycle = True

    def _scc_model(self, start: i64) -> WellFoundedModel:
        source, rules = self._source, self._source.rules
        model = WellFoundedModel(self._open.size - start)
        inner = Ints()
        for member in range(model.value.size):
            atom = self._open[start + member]
            for position in range(source.by_head.start(atom), source.by_head.end(atom)):
                rule = source.by_head[position]
                failed = uncertain = False
                inner.clear()
                for index in range(rules.start(rule), rules.end(rule)):
                    literal = rules.literals[index]
                    value = self._assumed_value(literal, atom)
                    if value == UNKNOWN and not is_outcome(literal):
                        if self._image[index_of(literal)] == _UNCOPIED:
                            inner.push(literal)
                            continue
                        value = self._copy(literal)
                    failed = failed or value == FALSE
                    uncertain = uncertain or value != TRUE
                if not failed:
                    model.start_rule(member, uncertain)
                    for index in range(inner.size):
                        member_read = self._rank[index_of(inner[index])] - 1 - start
                        model.add_literal(member_read, is_negated(inner[index]))
        model.solve(self._budget)
        return model


def rewritten(formula: LogicFormula, budget: Budget) -> LogicFormula:
    return Rewriter(formula, budget).rewrite(formula.roots)


def _is_topological(formula: LogicFormula) -> bool:
    """Whether the rules are sorted by head, and read only earlier atoms or their own SCC."""
    heads = formula.rules.head.to_list()
    for rule, head in enumerate(heads):
        for literal in formula.rules.body(rule):
            if not is_outcome(literal) and index_of(literal) >= head:
                if not formula.is_recursive(atom_literal(index_of(literal)), head):
                    return False
    return heads == sorted(heads)
