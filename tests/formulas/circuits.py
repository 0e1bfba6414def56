"""Circuits of seeded ground programs, under odd weights, and their totals by brute force."""

import math
from itertools import pairwise
from random import Random

import pytest

from plp.arrays import Ints
from plp.circuit.checks import check
from plp.circuit.evaluate import forward
from plp.circuit.scaled import Scaled
from plp.circuit.values import ScaledValues
from plp.formats.booleans import Labelled
from plp.inference.smooth import compile_smooth
from plp.limits import Budget
from tests.compiler.ground_programs import KINDS, Built, Meaning


def samples(count):
    """Weights that do not add up to 1 expose a variable that some model leaves out."""
    for seed in range(count):
        rng = Random(seed)
        program = KINDS[seed % len(KINDS)](rng)
        program.evidence += program.queries[: not program.evidence]
        meaning, built = Meaning(program), Built(program)
        if meaning.is_decided:
            engine = rng.choice(["search", "elimination"])
            compiled = compile_smooth(built.lineage, built.evidence, Ints(), Budget(), engine)
            weights = [list(each) for each in program.choices]
            for choice in compiled.choices:
                weights[choice] = [0.1 + rng.random() for _ in weights[choice]]
            flat = [weight for choice in compiled.choices for weight in weights[choice]]
            labelled = Labelled(compiled.smooth, [f"n{n}" for n in range(len(flat))], flat)
            yield labelled, meaning.probability(program.evidence, weights)


def total(labelled):
    """The weight of the models of a circuit, which must be a smooth d-DNNF."""
    circuit, root = labelled.smooth.circuit, labelled.smooth.root
    assert all(verdict.holds for verdict in check(circuit, root, Budget()))
    values = ScaledValues(circuit.node_count())
    for node, value in zip(
        circuit.leaf_node.to_list(), circuit.leaf_outcome.to_list(), strict=True
    ):
        values.put(node, Scaled(labelled.weights[value]))
    forward(circuit, values, Budget())
    return float(values.get(root))


def everything(labelled):
    bounds = labelled.smooth.bounds.to_list()
    return math.prod(sum(labelled.weights[a:b]) for a, b in pairwise(bounds))


def close(value):
    return pytest.approx(value, rel=1e-11, abs=0)
