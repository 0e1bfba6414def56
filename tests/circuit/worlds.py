"""Random programs whose choices all have names of their own, and their worlds by the oracle."""

from fractions import Fraction
from itertools import pairwise, product
from random import Random
from typing import NamedTuple

from tests.oracle import Atom, Clause, Literal, Oracle, Program

WEIGHTS = ["0.5", "0.3", "0.9", "0.15", "0.62", "0.999", "0.000001", "1", "0"]


class World(NamedTuple):
    weight: Fraction
    chosen: frozenset[str]  # The heads that its choices picked.
    true: frozenset[str]

    def has(self, given):
        return all((name in self.true) == holds for name, holds in given.items())


def disjunction(rng, size, whole):
    cuts = sorted(rng.randint(0, 19) for _ in range(size))
    bounds = [0, *cuts[:-1], 20 if whole else cuts[-1]]
    return tuple(str((high - low) / 20) for low, high in pairwise(bounds))


def random_program(seed):
    """Facts and disjunctions, and rules with cycles and stratified negation over them."""
    rng = Random(seed)
    clauses = [Clause((Atom(f"f{i}"),), (rng.choice(WEIGHTS),)) for i in range(rng.randint(2, 4))]
    for index in range(rng.randint(0, 2)):
        heads = tuple(Atom(f"h{index}_{value}") for value in range(rng.randint(2, 3)))
        clauses.append(Clause(heads, disjunction(rng, len(heads), rng.random() < 0.4)))
    lower = [head for clause in clauses for head in clause.heads]
    derived = []
    for stratum in ([Atom("a"), Atom("b")], [Atom("c"), Atom("d")]):
        for head in stratum * 2:
            body = [Literal(x, rng.random() < 0.8) for x in rng.sample(lower, rng.randint(1, 2))]
            if head in derived and rng.random() < 0.5:
                body.append(Literal(rng.choice(stratum)))
            clauses.append(Clause((head,), (), tuple(body)))
            derived.append(head)
        lower += stratum
    observed = rng.sample(lower, rng.choice([0, 0, 1]))
    evidence = tuple(Literal(atom, rng.random() < 0.7) for atom in observed)
    return Program(tuple(clauses), (Atom("d"), Atom("c"), Atom("a")), evidence)


def choices_of(program):
    """The clauses that the queries and the evidence depend on."""
    return [program.clauses[index] for index in Oracle(program).choices]


def worlds_of(program):
    """Those where the evidence holds."""
    oracle = Oracle(program)
    heads = [[{str(head)} for head in clause.heads] + [set()] for clause in choices_of(program)]
    picks = product(*(range(len(weights)) for weights in oracle.choices.values()))
    worlds = []
    for values, world in zip(picks, oracle.worlds(), strict=True):
        chosen = frozenset().union(*(each[at] for each, at in zip(heads, values, strict=True)))
        if world.satisfies(program.evidence):
            worlds.append(World(world.weight, chosen, chosen | set(map(str, world.true))))
    return worlds


def relabelled(program, labels):
    clauses = [
        clause._replace(
            weights=tuple(
                str(labels.get(str(head), old))
                for head, old in zip(clause.heads, clause.weights, strict=False)
            )
        )
        for clause in program.clauses
    ]
    return program._replace(clauses=tuple(clauses))


def new_weights(rng, program):
    """For about half the choices. A disjunction that adds up to 1 goes on doing so."""
    weights = {}
    for clause in choices_of(program):
        whole = sum(map(Fraction, clause.weights)) == 1
        size = len(clause.heads)
        drawn = disjunction(rng, size, whole) if size > 1 else [rng.choice(WEIGHTS)]
        if rng.random() < 0.5:
            weights.update(zip(map(str, clause.heads), map(float, drawn), strict=True))
    return weights


def total(worlds, given=None):
    return sum((world.weight for world in worlds if world.has(given or {})), Fraction(0))
