"""The value of a compiled circuit in a semiring, and the values of a query's answers."""

from collections.abc import Mapping
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np

from plp.arrays import Ints
from plp.circuit.rings import values_of
from plp.circuit.smooth import SmoothCircuit
from plp.errors import ProgramError
from plp.inference.semirings import NAMED, Semiring
from plp.inference.semirings.labels import Choice
from plp.limits import Budget
from plp.results.circuit.inputs import Inputs, Mask
from plp.results.circuit.ratios import impossible_evidence, ratio_of
from plp.results.keys import Lookup, TermMap
from plp.syntax.goals import Given
from plp.syntax.operators import Operators
from plp.terms import Term, Value, as_value


class Evaluation(TermMap[Any]):
    """A mapping from each answer to its value in a semiring, in the standard order of terms."""

    def __init__(
        self, term_at: Lookup[Value], values: list[Any], ring: Semiring[Any], operators: Operators
    ) -> None:
        super().__init__(len(values), term_at, lambda at: ring.result(values[at]), operators)
        self.printed_at: Lookup[str] = lambda at: ring.text(values[at])


def circuit_value(
    smooth: SmoothCircuit,
    inputs: Inputs,
    ring: Semiring[Any],
    labels: Mapping[Any, Any] | None,
    given: Given,
    budget: Budget,
) -> Any:
    """Sum over the models. A semiring that divides is conditioned as `probability` is."""
    if not (labels is None or hasattr(labels, "items")):
        raise ProgramError(f"the labels map facts to values, but are {labels!r:.40}")
    named = () if labels is None else labels.items()
    changed = {inputs.fact(name): label for name, label in named}
    if type(ring) in NAMED.values():  # A caller's own semiring takes the caller's own values.
        changed = {input: _as_term(label) for input, label in changed.items()}
    weights, ratio = _weights(inputs, ring, changed, budget), ratio_of(inputs, given)

    def kept(allowed: Mask, run: slice = slice(None)) -> list[Any]:
        pairs = zip(weights[run], allowed[run].tolist(), strict=True)
        return [weight if is_allowed else ring.zero for weight, is_allowed in pairs]

    def total(allowed: Mask) -> Any:
        return values_of(smooth.circuit, ring, kept(allowed), Ints(1, smooth.root), budget)[0]

    value = total(ratio.holds)
    if ring.divides and (ratio.fails is not None or ratio.observed):
        if ratio.fails is not None:
            whole = total(ratio.holds | ratio.fails)
        else:
            lefts = [reduce(ring.add, kept(ratio.holds, run)) for run in ratio.observed]
            whole = reduce(ring.mul, lefts)
        if ring.is_zero(whole):
            raise impossible_evidence()
        value = ring.divide(value, whole)
    if finer := ring.refined([value]):
        return circuit_value(smooth, inputs, finer, labels, given, budget)
    return ring.result(value)


def _weights(
    inputs: Inputs, ring: Semiring[Any], changed: dict[int, Value], budget: Budget
) -> list[Any]:
    own, facts = inputs.weights.tolist(), inputs.facts
    labels, weights = dict(enumerate(own)) | inputs.labels() | changed, [ring.one] * len(own)
    position = dict(zip(facts.inputs.tolist(), range(len(facts)), strict=True))
    for variable in np.unique(inputs.variable_of[facts.inputs]).tolist():
        budget.spend(500)
        run, rest = inputs.run_of(inputs.bounds.item(variable)), inputs.remainder.item(variable)
        heads = [input for input in range(run.start, run.stop) if input != rest]

        def names(heads: list[int] = heads) -> list[str]:
            return [facts.text_at(position[head]) for head in heads]

        choice = Choice([labels[head] for head in heads], names, closed=rest < 0)
        if not (inputs.is_distribution(run) or changed.keys() & heads):
            numbers = [*(own[head] for head in heads), 0.0 if rest < 0 else own[rest]]
            choice = choice._replace(fixed=[Fraction(repr(number)) for number in numbers])
        try:
            found = ring.weights(choice)
        except ProgramError as error:
            raise ProgramError(f"{names()[0]}: {error.message}", hint=error.hint) from None
        for input, weight in zip(heads if rest < 0 else [*heads, rest], found, strict=False):
            weights[input] = weight
    return weights


def _as_term(label: Any) -> Value:
    return Term("/", *label.as_integer_ratio()) if isinstance(label, Fraction) else as_value(label)
