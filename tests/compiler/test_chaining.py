"""Forward chaining, paused at every turn, against brute force."""

from random import Random

import pytest

import plp
from plp.arrays import ints_below, vec
from plp.circuit import checks
from plp.circuit.circuit import trimmed
from plp.circuit.evaluate import weigh
from plp.circuit.values import ScaledValues
from plp.compiler.chaining.engine import Chaining
from plp.compiler.chaining.schedule import scheduled_steps
from plp.compiler.compiler import Compiler
from plp.compiler.contender import FOREVER, UNFINISHED
from plp.limits import Budget
from plp.lineage.formula import requiring
from tests.compiler.ground_programs import KINDS, Built, GroundProgram, Meaning
from tests.compiler.test_engines import SEEDS, close


def walks(rng):
    """Two walkers on one graph, who take the same turns. One may start again on the way."""
    program, places = GroundProgram(), range(rng.randint(3, 6))
    turns = [program.choice(rng, 3) for _ in places]
    ways = [[rng.randint(place + 1, len(places)) for _ in range(3)] for place in places]
    for walker in range(2):
        at = [program.atom(walker) for _ in range(len(places) + 1)]
        program.rules += [(at[0], []), (rng.choice(at), [program.outcome(rng)])]
        for place in places:
            guard = [(rng.choice(at[: place + 1]), False)] * (rng.random() < 0.2)
            for turn, to in zip(turns[place], ways[place], strict=True):
                program.rules.append((at[to], [(at[place], True), *guard, turn]))
    return program.ask(rng)


def chaining(formula, builder, budget):
    steps = scheduled_steps(formula, ints_below(formula.rules.count()), budget)
    return Chaining(formula, steps, builder, budget)


def check_chaining(program, smooth, rng):
    meaning, built, budget = Meaning(program), Built(program), Budget()
    if not meaning.is_decided:
        return False
    roots = requiring(built.evidence)
    for number, query in enumerate(built.queries):
        roots.add(query, number)
    compiler = Compiler(built.lineage, budget, "auto", smooth, len(program.queries))
    formula, circuit = compiler.simplify(roots), compiler.builder.circuit
    if formula.cyclic_atom_count():
        return False
    engine = chaining(formula, compiler.builder, budget)
    while (root := engine.advance(1)) == UNFINISHED:
        pass
    weights = program.choices
    if smooth:
        assert all(verdict.holds for verdict in checks.check(*trimmed(circuit, root), budget))
        # Weights that do not add up to 1 expose a choice that some model leaves out.
        weights = [
            [rng.random() for _ in old] if choice in formula.choice_origins() else old
            for choice, old in enumerate(weights)
        ]
    inputs, seen = [float(weight) for each in weights for weight in each], list(program.evidence)
    for subject, sign in program.queries:
        may_hold = rng.random() < 0.7
        inputs += [1.0, float(may_hold)]
        seen += [] if may_hold else [(subject, not sign)]
    values = ScaledValues(circuit.node_count())
    weigh(circuit, values, vec[float](inputs), budget)
    assert float(values.get(root)) == close(meaning.probability(seen, weights))
    return True


@pytest.mark.parametrize("smooth", [False, True])
@pytest.mark.parametrize("kind", [*KINDS, walks])
def test_chaining_agrees_with_brute_force(kind, smooth):
    assert sum(check_chaining(kind(rng), smooth, rng) for rng in map(Random, SEEDS[::2]))


def test_a_choice_that_makes_no_difference_gets_no_node():
    program, rng = GroundProgram(), Random(0)
    coin, other, either = program.choice(rng, 2), program.choice(rng, 2), program.atom()
    program.choices = [[0.5, 0.5], [0.25, 0.75]]
    program.rules += [(either, [side, other[0]]) for side in coin]
    program.evidence = [(either, True)]
    built, budget = Built(program), Budget()
    compiler = Compiler(built.lineage, budget, "auto", smooth=False)
    formula = compiler.simplify(requiring(built.evidence))
    assert formula.choice_count() == 2
    engine = chaining(formula, compiler.builder, budget)
    assert engine.advance(FOREVER) == compiler.builder.outcome(built.lineage.choices.start(1))


def test_a_counterfactual_walk_is_chained_whatever_its_width():
    """From each place the walk goes on, or leaves by one of 20 exits and may be late."""
    places, exits = 40, range(20)
    text = "at(0). at(Y) :- goes(_,Y).\n"
    text += "0.5::late(E) :- goes(_,exit(E)). prompt :- at(exit(E)), \\+late(E).\n"
    for place in range(places):
        heads = [f"0.01::goes({place},exit({each}))" for each in exits]
        text += f"{'; '.join(heads)}; 0.8::goes({place},{place + 1}) :- at({place}).\n"
    watch, seen = plp.Watch(), {"prompt": False}
    found = plp.parse(text).probability("prompt", given=seen, do={"at(10)": True}, watch=watch)

    def prompt(steps):
        return 0.5 * (1 - 0.8**steps)

    # The first walk must have left late before place 10, and the second by another exit.
    assert found == close(prompt(10) * 0.95 * prompt(places - 10) / (1 - prompt(places)))
    assert "parts by forward chaining" in watch.stages["compiling"].figures
