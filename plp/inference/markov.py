"""The numbers of a program with a Markov network, whose factors are evidence that it always has.

An engine's probability of the evidence includes that of the factors. Dividing by that leaves the
network's own probability, and multiplying by the directive's scale gives the partition function.
"""

import math

from plp.arrays import Ints
from plp.circuit.scaled import UNIT, Scaled
from plp.grounding.networks import MarkovDirective
from plp.grounding.program import Program
from plp.inference.context import Context
from plp.inference.goals import blaming_evidence, grounded
from plp.inference.marginals import marginals
from plp.syntax.goals import Asked


def probability_of_factors(program: Program, markov: MarkovDirective, context: Context) -> Scaled:
    grounding = grounded(program, [Asked(markov.factors)], None, True, context.budget)
    with blaming_evidence(grounding, []):  # Its first observation is the factors too.
        return marginals(grounding.lineage, Ints(), grounding.answers, context).evidence


def scale_of(markov: MarkovDirective) -> Scaled:
    units = round(markov.log_scale / math.log(UNIT))
    return Scaled(math.exp(markov.log_scale - units * math.log(UNIT)), float(units))
