"""The number and the weight of the models of a DIMACS formula."""

import math
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from fractions import Fraction
from functools import reduce
from itertools import accumulate, chain
from operator import mul

from plp.circuit.circuit import ZERO
from plp.circuit.evaluate import forward
from plp.circuit.rings import integer_total
from plp.circuit.scaled import UNIT_BITS, Scaled
from plp.circuit.smooth import SmoothCircuit
from plp.circuit.values import ScaledValues
from plp.errors import PlpError
from plp.formats.dimacs import Dimacs
from plp.formulas.backbone import Clauses, helped_by_backbone
from plp.formulas.definitions import without_unread_gates
from plp.formulas.groups import one_hot_groups
from plp.formulas.strengthening import strengthened
from plp.formulas.translation import FormulaLineage
from plp.limits import Budget
from plp.lineage.literals import FALSE, negate, outcome_literal
from plp.syntax.decimals import decimal_of

_ONE = Fraction(1)
ROUNDING = Context(15, Emin=MIN_EMIN, Emax=MAX_EMAX)


def circuit_of(
    clauses: list[list[int]],
    xors: list[list[int]],
    booleans: list[int],
    groups: list[list[int]],
    hidden: list[int],
    budget: Budget,
    engine: str,
) -> SmoothCircuit:
    """Compile clauses and XORs over the `booleans`, and then a variable for each one-hot group."""
    if hidden and xors:  # Search can project only clauses.
        first_free = max(map(abs, chain(booleans, hidden, *groups))) + 1
        parity_clauses, auxiliaries = _xors_as_clauses(xors, first_free)
        clauses, xors, hidden = clauses + parity_clauses, [], [*hidden, *auxiliaries]
    values = [*([each, -each] for each in booleans), *groups, *([each, -each] for each in hidden)]
    lineage = FormulaLineage(map(len, values), budget)
    image: dict[int, int] = {}
    for outcome, literal in enumerate(chain.from_iterable(values)):
        image.setdefault(literal, outcome_literal(outcome))
        image.setdefault(-literal, negate(outcome_literal(outcome)))
    required = [lineage.clause([image[literal] for literal in clause]) for clause in clauses]
    required += [reduce(lineage.xor, [image[each] for each in xor] or [FALSE]) for xor in xors]
    if hidden:
        if engine not in ("auto", "search"):
            raise PlpError(f"{engine} cannot project", hint="leave the engine on auto")
        return lineage.project(required, len(values) - len(hidden))
    return lineage.compile(required, engine)


def _xors_as_clauses(xors: list[list[int]], first_free: int) -> tuple[list[list[int]], range]:
    """Encode XORs as Tseitin does, with a new variable for the parity of each prefix."""
    clauses: list[list[int]] = []
    new = first_free
    for xor in xors:
        parity = xor[:1]
        for literal in xor[1:]:
            clauses += [[-parity[0], -literal, -new], [parity[0], literal, -new]]
            clauses += [[-parity[0], literal, new], [parity[0], -literal, new]]
            parity, new = [new], new + 1
        clauses.append(parity)
    return clauses, range(first_free, new)


def unweighted(cnf: Dimacs) -> Dimacs:
    if cnf.weights is not None and cnf.multiplier != 1:
        message = "`c MUST MULTIPLY BY` scales this file's weighted count, not its number of models"
        raise PlpError(message, hint="remove the line to count the models of the clauses alone")
    return cnf._replace(weights=None)


class ModelCounter:
    """A formula compiled for counting under its weights, and for nothing else."""

    def __init__(self, cnf: Dimacs, budget: Budget, engine: str) -> None:
        budget.watch.begin("simplifying")
        shown = range(1, cnf.variable_count + 1) if cnf.shown is None else cnf.shown
        weights = {
            each: weight for each, weight in (cnf.weights or {}).items() if abs(each) in shown
        }
        weighed = {abs(literal) for literal, weight in weights.items() if weight != 1}
        in_xors = set(map(abs, chain.from_iterable(cnf.xors)))
        # A shown gate still counts, where the inputs that fix it are hidden.
        kept = (weighed if cnf.shown is None else cnf.shown) | in_xors
        gates: set[int] = set()

        def without_gates(clauses: Clauses) -> Clauses:
            clauses, unread = without_unread_gates(clauses, kept, budget)
            gates.update(unread)
            return clauses

        def simplify(clauses: Clauses) -> Clauses:
            return without_gates(strengthened(without_gates(clauses), budget))

        def compile(clauses: Clauses, budget: Budget) -> tuple[SmoothCircuit, list[int], Clauses]:
            read = set(map(abs, chain.from_iterable(clauses))) | in_xors
            hidden = sorted(each for each in read if each not in shown)
            groups, clauses = ([], clauses) if hidden else one_hot_groups(clauses, budget)
            booleans = sorted((read | weighed).difference(hidden, map(abs, chain(*groups))))
            smooth = circuit_of(clauses, cnf.xors, booleans, groups, hidden, budget, engine)
            return smooth, booleans, groups

        self._smooth, booleans, groups = helped_by_backbone(cnf.clauses, simplify, compile, budget)
        self._weights = [[weights.get(each, _ONE), weights.get(-each, _ONE)] for each in booleans]
        self._weights += [_outcome_weights(group, weights) for group in groups]
        counted = len(booleans) + sum(map(len, groups)) + sum(each in shown for each in gates)
        self._factor = cnf.multiplier * (1 << len(shown) - counted)
        self._budget = budget

    def is_satisfiable(self) -> bool:
        return self._smooth.root != ZERO

    def exact(self) -> Fraction:
        scales = [math.lcm(*(each.denominator for each in run)) for run in self._weights]
        integers = [
            each.numerator * (scale // each.denominator)
            for run, scale in zip(self._weights, scales, strict=True)
            for each in run
        ]
        total = integer_total(self._smooth, integers, self._budget)
        return Fraction(total, math.prod(scales)) * self._factor

    def rounded(self) -> Decimal:
        """Count in scaled floats, or exactly if negative weights could cancel."""
        weights = list(chain.from_iterable(self._weights))
        if any(weight.numerator < 0 for weight in [*weights, self._factor]):
            return ROUNDING.divide(*map(decimal_of, self.exact().as_integer_ratio()))
        circuit = self._smooth.circuit
        self._budget.reserve(16 * circuit.node_count())
        values = ScaledValues(circuit.node_count())
        for leaf in range(circuit.leaf_node.size):
            values.put(circuit.leaf_node[leaf], _scaled(weights[circuit.leaf_outcome[leaf]]))
        forward(circuit, values, self._budget)
        total = values.get(self._smooth.root).times(_scaled(self._factor))
        return Decimal(total.text(ROUNDING.prec))


def _outcome_weights(group: list[int], weights: dict[int, Fraction]) -> list[Fraction]:
    """For each literal, its weight times those of all the others' negations."""
    denials = [weights.get(-literal, _ONE) for literal in group]
    before = accumulate(denials, mul, initial=_ONE)
    after = list(accumulate(reversed(denials[1:]), mul, initial=_ONE))[::-1]
    return [
        earlier * weights.get(literal, _ONE) * later
        for earlier, literal, later in zip(before, group, after, strict=False)
    ]


def _scaled(number: Fraction) -> Scaled:
    above, below = number.as_integer_ratio()
    units = round((above.bit_length() - below.bit_length()) / UNIT_BITS)
    mantissa = (above << UNIT_BITS * max(-units, 0)) / (below << UNIT_BITS * max(units, 0))
    return Scaled(mantissa, float(units))
