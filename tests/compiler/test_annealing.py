"""Plans that annealing has rearranged: any tree of joins is right, and the cheaper is kept."""

from random import Random

import pytest

from plp.circuit.evaluate import weigh
from plp.circuit.values import ScaledValues
from plp.compiler.compiler import Compiler
from plp.compiler.contender import FOREVER
from plp.compiler.elimination.engine import Elimination
from plp.compiler.elimination.layout import RowLayout
from plp.compiler.elimination.portfolio import PlanPortfolio
from plp.compiler.joint import open_parts
from plp.limits import Budget
from plp.lineage.formula import requiring
from plp.lineage.literals import FALSE
from plp.lineage.rewrite import Rewriter
from tests.compiler.ground_programs import KINDS, Built, GroundProgram, Meaning
from tests.compiler.test_engines import SEEDS, close


def chorded(rng):
    """A long cycle with chords, on which few choices give few states to many atoms at once."""
    program = GroundProgram()
    atoms = [program.atom() for _ in range(rng.randint(14, 22))]
    links = [program.choice(rng)[0] for _ in range(4)]
    program.rules.append((atoms[0], [program.outcome(rng)]))
    for atom in atoms:
        for causes in [atoms[atom - 1]], rng.sample(atoms, 1 + (rng.random() < 0.05)):
            program.rules.append((atom, [*((each, True) for each in causes), rng.choice(links)]))
    program.queries = [(atom, rng.random() < 0.7) for atom in rng.sample(atoms, 1)]
    return program


def check_plans(program):
    """Run each part's forward plan, and what annealing makes of it. Return layouts and gains."""
    program.evidence += program.queries[: not program.evidence]
    meaning, built, budget = Meaning(program), Built(program), Budget()
    if not meaning.is_decided:
        return [], []
    compiler = Compiler(built.lineage, budget, "auto", smooth=False)
    formula, builder = compiler.simplify(requiring(built.evidence)), compiler.builder
    found, layouts, gains = [float(FALSE not in list(formula.roots.literal))] * 2, [], []
    for part in open_parts(formula):
        planner = PlanPortfolio(Rewriter(formula, budget).rewrite(part), builder, budget).planner
        forward = planner.best = planner.forward()
        planner.anneal(20_000)
        gains.append(forward.cost / planner.best.cost)
        for number, plan in enumerate([forward, planner.best]):
            assert plan.forgets_each_variable_once()
            layouts.append(RowLayout(planner.cases.factors, plan))
            node = Elimination(planner.cases, plan).advance(FOREVER)
            values = ScaledValues(builder.circuit.node_count())
            weigh(builder.circuit, values, built.lineage.choices.weight, budget)
            found[number] *= float(values.get(node))
    assert found == [close(meaning.probability(program.evidence))] * 2
    return layouts, gains


@pytest.mark.parametrize("kind", KINDS)
def test_annealed_plans_agree_with_brute_force(kind):
    gains = [gain for seed in SEEDS[::4] for gain in check_plans(kind(Random(seed)))[1]]
    assert 1 <= min(gains) < max(gains)


def test_supports_in_several_words_agree_with_brute_force():
    layouts = [each for seed in SEEDS[::4] for each in check_plans(chorded(Random(seed)))[0]]
    assert any(layout.slot_count > 2 * layout.lanes for layout in layouts)
