"""The race, under step budgets so tiny that every contender must pause and resume."""

from collections import Counter
from random import Random

from plp.circuit.evaluate import weigh
from plp.circuit.values import ScaledValues
from plp.compiler.compiler import Compiler
from plp.compiler.contender import FOREVER
from plp.compiler.joint import open_parts
from plp.compiler.race import CHAINING, FORWARD, Race
from plp.limits import Budget
from plp.lineage.formula import requiring
from plp.lineage.literals import FALSE
from plp.lineage.rewrite import Rewriter
from tests.compiler.ground_programs import KINDS, Built, Meaning
from tests.compiler.test_engines import SEEDS, close


def raced(adjust, dense=False):
    """Race the parts of each seeded program, check its probability, and return the races."""
    races = []
    for kind in KINDS:
        for seed in SEEDS[::4]:
            program = kind(Random(seed))
            program.evidence += program.queries[: not program.evidence]
            meaning, built, budget = Meaning(program), Built(program), Budget()
            if not meaning.is_decided:
                continue
            compiler = Compiler(built.lineage, budget, "auto", smooth=False, dense=dense)
            formula, builder = compiler.simplify(requiring(built.evidence)), compiler.builder
            found = 0.0 if FALSE in list(formula.roots.literal) else 1.0
            for part in open_parts(formula):
                race = Race(Rewriter(formula, budget).rewrite(part), builder, budget)
                race.first_step_budget = 2
                adjust(race)
                node = race.run("auto")
                values = ScaledValues(builder.circuit.node_count())
                weigh(builder.circuit, values, built.lineage.choices.weight, budget)
                found *= float(values.get(node))
                races.append(race)
            assert found == close(meaning.probability(program.evidence)), (kind.__name__, seed)
    return races


def wins_after_pausing(races):
    return Counter(race.winner for race in races if race.turns[race.winner] > 2)


def test_elimination_wins_where_its_estimate_is_right():
    wins = wins_after_pausing(raced(lambda race: None))
    assert wins.most_common(1)[0][0] == "elimination"


def test_the_rivals_win_where_the_estimate_is_far_too_high():
    def overestimate(race):
        race.plans.planner.best.cost *= 1e10

    races = raced(overestimate)
    wins = wins_after_pausing(races)
    assert wins["search"] and wins[FORWARD] and wins[CHAINING]
    assert {race.engine() for race in races if race.winner == FORWARD} == {"elimination"}


def test_contraction_runs_once_the_others_have_had_their_share():
    def favour_contraction(race):
        race.plans.improve_densely(FOREVER, 0.0)
        if race.plans.dense is not None:
            race.plans.dense.cost, race.plans.planner.best.cost = 2000.0, 1e6

    races = [race for race in raced(favour_contraction, dense=True) if race.winner == "contraction"]
    assert any(race.turns.get("elimination", 0) > 1 for race in races)
    assert {race.turns["contraction"] for race in races} == {1}
