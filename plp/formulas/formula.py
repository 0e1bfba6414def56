"""Boolean formulas, as users build them and ask about them."""

import math
import re
from collections.abc import Callable, Iterable
from functools import partial, reduce
from itertools import islice
from numbers import Integral
from typing import TYPE_CHECKING, Any, NoReturn, Unpack

from plp.circuit.circuit import ZERO
from plp.circuit.rings import integer_total
from plp.circuit.smooth import SmoothCircuit
from plp.errors import LimitError, PlpError, Source
from plp.formats.booleans import Labelled
from plp.formats.legend import term_text
from plp.formulas.assignments import MOST_IN_A_TABLE, TruthTable, disjoint_cubes
from plp.formulas.gates import Gate, Kind, Name, name_text, text_of
from plp.formulas.translation import FormulaLineage
from plp.inference.context import Context, Options
from plp.limits import Budget
from plp.syntax.operators import STANDARD_OPERATORS
from plp.syntax.reader import read_term
from plp.terms import Term, Value

if TYPE_CHECKING:
    from plp.results.circuit.circuit import Circuit


class Formula:
    """A Boolean formula. Build one from `variables` with `&`, `|`, `~`, `^` and `>>`.

    In a method, `over` lists the variables that the question ranges over, in order. By default they
    are the formula's own.
    """

    __slots__ = ("_gate", "_operands")

    def __init__(self, gate: Gate, operands: tuple["Formula", ...] = ()) -> None:
        self._gate = gate
        self._operands = operands

    def __invert__(self) -> "Formula":
        return _joined("not", [self])

    def __and__(self, other: "Formula | bool") -> "Formula":
        return _joined("and", [self, other])

    def __or__(self, other: "Formula | bool") -> "Formula":
        return _joined("or", [self, other])

    def __xor__(self, other: "Formula | bool") -> "Formula":
        return _joined("xor", [self, other])

    def implies(self, other: "Formula | bool") -> "Formula":
        """Return the formula that holds unless this one does and the other does not."""
        return ~self | other

    def iff(self, other: "Formula | bool") -> "Formula":
        """Return the formula that holds where this one and the other have the same value."""
        return ~(self ^ other)

    __rand__, __ror__, __rxor__, __rshift__ = __and__, __or__, __xor__, implies

    def __rrshift__(self, other: bool) -> "Formula":
        return _formula(other).implies(self)

    def __bool__(self) -> NoReturn:
        hint = "write &, | and ~ for and, or and not; or ask is_satisfiable() or is_valid()"
        raise PlpError("a formula is neither True nor False", hint=hint)

    def __repr__(self) -> str:
        return text_of(self._gates())

    def __reduce__(self) -> tuple[Callable[..., "Formula"], tuple[Any, ...]]:
        return _rebuilt, (self._gates(),)  # Flat, since pickle recurses.

    @property
    def variables(self) -> list[Name]:
        """The numbered variables in rising order, and then the named ones as they first occur."""
        names = dict.fromkeys(gate.name for gate in self._gates() if gate.kind == "variable")
        numbers = sorted(name for name in names if isinstance(name, int))
        return [*numbers, *(name for name in names if isinstance(name, str))]

    def as_term(self) -> Value:
        """Convert a literal, or a conjunction of some, to the term that a circuit takes."""
        terms: list[Value] = []
        for kind, operands, name, _, _ in self._gates():
            parts = [terms[each] for each in operands]
            if kind == "variable":
                terms.append(read_term(Source("<name>", name_text(name)), STANDARD_OPERATORS))
            elif kind == "not":
                terms.append(Term("\\+", *parts))
            elif kind == "and" and parts:
                terms.append(reduce(partial(Term, ","), parts))
            else:
                raise PlpError(f"{self!r:.40} is not a literal", hint="join it to the formula by &")
        return terms[-1]

    def is_satisfiable(self, **options: Unpack[Options]) -> bool:
        """Return whether some assignment makes the formula true."""
        return self.smooth(**options).root != ZERO

    def is_valid(self, **options: Unpack[Options]) -> bool:
        """Return whether every assignment makes the formula true."""
        return not (~self).is_satisfiable(**options)

    def entails(self, other: "Formula | bool", **options: Unpack[Options]) -> bool:
        """Return whether the other formula holds wherever this one does."""
        return not (self & ~_formula(other)).is_satisfiable(**options)

    def is_equivalent(self, other: "Formula | bool", **options: Unpack[Options]) -> bool:
        """Return whether the two formulas hold under the same assignments."""
        return not (self ^ other).is_satisfiable(**options)

    def count(self, over: "Over" = None, **options: Unpack[Options]) -> int:
        """Return the exact number of assignments that make the formula true."""
        _, smooth, budget = self._compiled(over, options)
        return integer_total(smooth, [1] * smooth.input_count(), budget)

    def cubes(
        self, over: "Over" = None, limit: int | None = None, **options: Unpack[Options]
    ) -> list[list[int]]:
        """Return the satisfying assignments as cubes, or only the first `limit` cubes.

        A cube is a list of literals that must all hold, and no assignment fits two cubes. A literal
        is its variable's number, negative if it is false. If some variable has a name, all are
        numbered by their places in `over`, from 1.
        """
        limit = None if limit is None else _integer(limit, "the limit is a number of cubes", 0)
        names, smooth, budget = self._compiled(over, options)
        cubes = list(islice(disjoint_cubes(smooth, budget), limit))
        numbers = [name for name in names if isinstance(name, int)]
        if len(numbers) < len(names):
            return cubes
        return [[numbers[n - 1] if n > 0 else -numbers[-n - 1] for n in cube] for cube in cubes]

    def truth_table(self, over: "Over" = None, **options: Unpack[Options]) -> TruthTable:
        """Return a mapping from each tuple of values to the formula's, for at most 20 variables."""
        names = self._names(over)
        if len(names) > MOST_IN_A_TABLE:
            message = f"a truth table takes at most {MOST_IN_A_TABLE} variables, not {len(names)}"
            raise LimitError(message, hint="try cubes() or count()")
        _, smooth, budget = self._compiled(names, options)
        return TruthTable([name_text(name) for name in names], smooth, budget)

    def compile(self, over: "Over" = None, **options: Unpack[Options]) -> "Circuit":
        """Return a `Circuit` in which each variable has probability 0.5, until you give another."""
        return circuit_from(self.labelled(over, **options))

    def smooth(self, over: "Over" = None, **options: Unpack[Options]) -> SmoothCircuit:
        """The bare circuit. Variable v of `over` has the input 2v for true and 2v + 1 for false."""
        return self._compiled(over, options)[1]

    def labelled(self, over: "Over" = None, **options: Unpack[Options]) -> Labelled:
        """The bare circuit, with names and weights."""
        names, smooth, _ = self._compiled(over, options)
        inputs = [text for name in names for text in (name_text(name), "")]
        return Labelled(smooth, inputs, [0.5] * len(inputs))

    def _compiled(self, over: "Over", options: Options) -> tuple[list[Name], SmoothCircuit, Budget]:
        names, context = self._names(over), Context(options)
        lineage = FormulaLineage([2] * len(names), context.budget)
        whole = lineage.formula(self._gates(), names)
        return names, lineage.compile([whole], context.engine), context.budget

    def _names(self, over: "Over") -> list[Name]:
        if over is None:
            return self.variables
        listed = [each if isinstance(each, Formula) else variable(each) for each in _listed(over)]
        for each in listed:
            if each._gate.kind != "variable":
                raise PlpError(f"`over` lists variables, and {each!r:.40} is none")
        names = dict.fromkeys(each._gate.name for each in listed)
        if len(names) < len(listed):
            raise PlpError("`over` lists a variable twice")
        for name in self.variables:
            if name not in names:
                raise PlpError(f"`over` leaves out the formula's variable {name_text(name)}")
        return list(names)

    def _gates(self) -> list[Gate]:
        gates: list[Gate] = []
        place: dict[int, int] = {}
        stack = [self]
        while stack:
            top = stack[-1]
            waiting = [each for each in top._operands if id(each) not in place]
            if waiting:
                stack += reversed(waiting)
            elif id(stack.pop()) not in place:
                place[id(top)] = len(gates)
                operands = tuple(place[id(each)] for each in top._operands)
                gates.append(Gate(top._gate.kind, operands, *top._gate[2:]))
        return gates


Over = Iterable[Formula | Name | Term] | None


def circuit_from(labelled: Labelled) -> "Circuit":
    from plp.results.circuit.circuit import Circuit  # It brings NumPy, which counting does without.

    return Circuit.of(labelled)


def variable(name: Name | Term) -> Formula:
    """Return the variable of this name, or of this number from 1. `"x3"` is the variable 3."""
    if isinstance(name, Term) or (isinstance(name, str) and name):
        text = term_text(str(name))
        name = int(text[1:]) if re.fullmatch("x[1-9][0-9]{0,17}", text) else text
    else:
        name = _integer(name, "a variable has a name or a number from 1", 1)
    return Formula(Gate("variable", name=name))


def variables(names: int | str | Iterable[Name | Term]) -> list[Formula]:
    """Return a list of variables: x1, x2 and x3 for `3`, or two by name for `"rain wet"`."""
    if isinstance(names, str):
        names = _words(names)
    elif not isinstance(names, Iterable):
        names = range(1, _integer(names, "variables() takes their names or their number", 0) + 1)
    return list(map(variable, names))


def all_of(formulas: Iterable[Formula | bool]) -> Formula:
    """Return the formula that holds where all of the formulas do."""
    return _joined("and", formulas)


def any_of(formulas: Iterable[Formula | bool]) -> Formula:
    """Return the formula that holds where at least one of the formulas does."""
    return _joined("or", formulas)


def between(least: int, most: int, formulas: Iterable[Formula | bool]) -> Formula:
    """Return the formula that holds where from `least` to `most` of the formulas do."""
    least, most = (_integer(bound, "a cardinality is an integer") for bound in (least, most))
    return Formula(Gate("between", least=least, most=most), tuple(map(_formula, _listed(formulas))))


def at_least(count: int, formulas: Iterable[Formula | bool]) -> Formula:
    """Return the formula that holds where `count` or more of the formulas do: a k-of-n gate."""
    listed = _listed(formulas)
    return between(count, len(listed), listed)


def at_most(count: int, formulas: Iterable[Formula | bool]) -> Formula:
    """Return the formula that holds where `count` or fewer of the formulas do."""
    return between(0, count, formulas)


def exactly(count: int, formulas: Iterable[Formula | bool]) -> Formula:
    """Return the formula that holds where exactly `count` of the formulas do."""
    return between(count, count, formulas)


def _joined(kind: Kind, operands: Iterable[Formula | bool]) -> Formula:
    return Formula(Gate(kind), tuple(map(_formula, _listed(operands))))


def _formula(operand: object) -> Formula:
    if isinstance(operand, Formula):
        return operand
    if isinstance(operand, bool):
        return Formula(Gate("and" if operand else "or"))
    raise PlpError(f"{operand!r:.40} is not a formula", hint="make one with variable()")


def _integer(number: object, rule: str, least: float = -math.inf) -> int:
    if isinstance(number, bool) or not isinstance(number, Integral) or int(number) < least:
        raise PlpError(f"{rule}, not {number!r:.40}")
    return int(number)


def _words(text: str) -> list[str]:
    """Split at the spaces and commas outside brackets."""
    words, depth = [""], 0
    for letter in text:
        depth += (letter in "([") - (letter in ")]")
        if depth <= 0 and (letter == "," or letter.isspace()):
            words.append("")
        else:
            words[-1] += letter
    return list(filter(None, words))


def _listed(items: Iterable[Any]) -> list[Any]:
    if isinstance(items, str) or not isinstance(items, Iterable):
        raise PlpError(f"expected a list, not {items!r:.40}")
    return list(items)


def _rebuilt(gates: list[Gate]) -> Formula:
    formulas: list[Formula] = []
    for gate in gates:
        formulas.append(Formula(gate, tuple(formulas[each] for each in gate.operands)))
    return formulas[-1]
