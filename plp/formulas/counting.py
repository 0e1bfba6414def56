"""The number and the weight of the models of a DIMACS formula."""

import math
from collections.abc import Iterable
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from fractions import Fraction
from itertools import chain

from plp.circuit.circuit import ZERO
from plp.circuit.evaluate import forward
from plp.circuit.integers import integer_total
from plp.circuit.scaled import UNIT, Scaled
from plp.circuit.smooth import SmoothCircuit
from plp.circuit.values import ScaledValues
from plp.errors import PlpError
from plp.formats.dimacs import Dimacs
from plp.formulas.definitions import without_unread_gates
from plp.inference.boolean import BooleanLineage
from plp.limits import Budget

_ONE = Fraction(1)
ROUNDING = Context(15, Emin=MIN_EMIN, Emax=MAX_EMAX)
_EXACT = Context(MAX_PREC, Emin=MIN_EMIN, Emax=MAX_EMAX)
_UNIT_BITS = int(math.log2(UNIT))


def circuit_of(
    cnf: Dimacs, clauses: list[list[int]], variables: Iterable[int], budget: Budget, engine: str
) -> SmoothCircuit:
    """The circuit of some clauses over these variables. Any others are projected away."""
    number = {variable: position for position, variable in enumerate(variables, 1)}
    shown = len(number)
    if cnf.shown is not None:
        for literal in chain.from_iterable(clauses):
            number.setdefault(abs(literal), len(number) + 1)
    budget.watch.begin("simplifying")
    lineage = BooleanLineage(len(number), budget)
    image = {
        sign * old: lineage.literal(sign * new) for old, new in number.items() for sign in (1, -1)
    }
    required = [lineage.clause([image[literal] for literal in clause]) for clause in clauses]
    if shown == len(number):
        return lineage.compile(required, engine)
    if engine == "elimination":
        raise PlpError("elimination cannot project", hint="leave the engine on auto")
    return lineage.project(required, shown)


class Tally:
    """A formula compiled for counting under these weights, and for nothing else."""

    def __init__(self, cnf: Dimacs, weights: dict[int, Fraction], budget: Budget, engine: str):
        budget.watch.begin("simplifying")
        shown = range(1, cnf.variable_count + 1) if cnf.shown is None else cnf.shown
        weights = {each: weight for each, weight in weights.items() if abs(each) in shown}
        weighed = {abs(literal) for literal, weight in weights.items() if weight != 1}
        # A shown gate still counts, where the inputs that fix it are hidden.
        kept = weighed if cnf.shown is None else cnf.shown
        clauses, gates = without_unread_gates(cnf.clauses, kept, budget)
        read = set(map(abs, chain.from_iterable(clauses)))
        variables = sorted(each for each in read | weighed if each in shown)
        self._smooth = circuit_of(cnf, clauses, variables, budget, engine)
        self._weights = [weights.get(sign * each, _ONE) for each in variables for sign in (1, -1)]
        self._free = len(shown) - len(variables) - sum(each in shown for each in gates)
        self._budget = budget

    def is_satisfiable(self) -> bool:
        return self._smooth.root != ZERO

    def exact(self) -> Fraction:
        pairs = list(zip(self._weights[::2], self._weights[1::2], strict=True))
        scales = [math.lcm(one.denominator, other.denominator) for one, other in pairs]
        integers = [
            each.numerator * (scale // each.denominator)
            for pair, scale in zip(pairs, scales, strict=True)
            for each in pair
        ]
        total = integer_total(self._smooth, integers, self._budget)
        return Fraction(total << self._free, math.prod(scales))

    def rounded(self) -> Decimal:
        """From floats with an exponent of their own, unless negative weights could cancel."""
        if min(self._weights, default=0) < 0:
            return ROUNDING.divide(*map(decimal_of, self.exact().as_integer_ratio()))
        circuit = self._smooth.circuit
        self._budget.reserve(16 * circuit.node_count())
        values = ScaledValues(circuit.node_count())
        for leaf in range(circuit.leaf_node.size):
            values.put(circuit.leaf_node[leaf], _scaled(self._weights[circuit.leaf_outcome[leaf]]))
        forward(circuit, values, self._budget)
        total = values.get(self._smooth.root).times(_scaled(Fraction(1 << self._free)))
        return Decimal(total.text(ROUNDING.prec))


def decimal_of(number: int) -> Decimal:
    """By halves, since Python takes quadratic time over a count of a million digits."""
    half = number.bit_length() // 2
    if half < 4096:
        return Decimal(number)
    high, low = decimal_of(number >> half), decimal_of(number & ((1 << half) - 1))
    return _EXACT.fma(high, _EXACT.power(2, half), low)


def _scaled(number: Fraction) -> Scaled:
    above, below = number.as_integer_ratio()
    units = round((above.bit_length() - below.bit_length()) / _UNIT_BITS)
    mantissa = (above << _UNIT_BITS * max(-units, 0)) / (below << _UNIT_BITS * max(units, 0))
    return Scaled(mantissa, float(units))
