"""The optimiser and its causal diagram against brute force, and what it has when it is stopped."""

import json
import math
import pickle
import subprocess
import sys
from collections import Counter
from itertools import chain, count, pairwise, product
from random import Random

import pytest

import plp
from plp.arrays import extend, vec
from plp.circuit.builder import Builder
from plp.circuit.maximum import MaxSum
from plp.compiler.chaining.diagram import causal_diagram
from plp.compiler.contender import FOREVER, UNFINISHED
from plp.compiler.joint import JointPart
from plp.errors import ProgramError
from plp.inference.choices import roots_of
from plp.inference.conflict import Impossible
from plp.inference.context import ENGINES, Context
from plp.lineage.rewrite import Rewriter
from plp.tasks.map import marginal_map
from tests.compiler.ground_programs import (
    KINDS,
    Built,
    Meaning,
    branchings,
    selections,
    siblings,
    tables,
)
from tests.compiler.test_engines import SEEDS, close
from tests.processes import ENVIRONMENT


def asking_for_outcomes(kind, seed):
    """A program whose queries are outcomes, under evidence that ties them together.

    In most, no outcome has a weight of 0.
    """
    rng = Random(seed)
    program = kind(rng)
    program.evidence = program.evidence[:1] + program.queries[:2]
    program.choices = [
        [(weight + 1) / (1 + len(own)) for weight in own] if seed % 4 else own
        for own in program.choices
    ]
    outcomes = [(at, value) for at, own in enumerate(program.choices) for value in range(len(own))]
    firsts = [(at, rng.randrange(2)) for at in range(len(program.choices))]
    pool = rng.choice([outcomes, firsts, firsts])
    asked = rng.sample(pool, min(len(pool), rng.randint(2, 6)))
    program.queries = [(outcome, rng.random() < 0.8) for outcome in asked]
    return program


def weights_of_states(program, meaning):
    """The probability, with the evidence, of each tuple of truths of the queries."""
    weights = {}
    for truths in product([False, True], repeat=len(program.queries)):
        state = zip(program.queries, truths, strict=True)
        literals = [(subject, sign == holds) for (subject, sign), holds in state]
        weights[truths] = meaning.probability([*literals, *program.evidence])
    return weights


@pytest.mark.parametrize("kind", KINDS)
def test_the_likeliest_outcomes_of_ground_programs(kind):
    for seed in SEEDS[: len(SEEDS) // 3]:
        program = asking_for_outcomes(kind, seed)
        meaning, built = Meaning(program), Built(program)
        weights = weights_of_states(program, meaning)
        for engine in ENGINES:
            try:
                true, probability = marginal_map(
                    built.lineage, built.queries, built.evidence, Context({"engine": engine})
                )
            except Impossible:
                assert not any(weights.values()), (seed, engine)
            except ProgramError:
                assert not meaning.is_decided, (seed, engine)
            else:
                state = tuple(at in true for at in range(len(program.queries)))
                assert float(probability) == close(max(weights.values())), (seed, engine)
                assert float(probability) == close(weights[state]), (seed, engine)


def simplified(built, context):
    """The formula of all the roots, unless one of them is constant."""
    formula = context.compiler(built.lineage).simplify(roots_of(built.evidence, built.queries))
    if formula.roots.varying().count() < formula.roots.count():
        return None
    return Rewriter(formula, context.budget).rewrite(formula.roots)


@pytest.mark.parametrize("kind", [tables, selections, siblings, branchings])
def test_a_diagram_is_exact_at_each_state_and_bounds_each_set_of_states(kind):
    checked = 0
    for seed in SEEDS:
        program, context = asking_for_outcomes(kind, seed), Context({})
        built, size = Built(program), len(program.queries)
        if (part := simplified(built, context)) is None:
            continue
        builders = [Builder(built.lineage.choices, size, smooth=False) for _ in range(2)]
        builders[0].maximised = builders[1].maximised = size
        diagram = JointPart(part, builders[0], context.budget, "auto").diagram(builders[1])
        if diagram is None:
            continue
        checked += 1
        inputs = extend(built.lineage.choices.weight[:], vec[float]([1.0] * (2 * size)))
        passes = MaxSum(diagram.circuit, inputs, diagram.inputs, context.budget)
        for truths, weight in weights_of_states(program, Meaning(program)).items():
            *bounds, exact = (
                float(passes.bound(diagram.root, dict(enumerate(truths[:fixed]))))
                for fixed in range(size + 1)
            )
            assert exact == close(weight), seed
            assert min(bounds) >= weight * (1 - 1e-12), seed
    assert checked >= 10


def test_one_head_of_several_is_maximised_and_the_others_are_summed():
    watch = plp.Watch()
    state = plp.parse("""
        0.4::mode(ok); 0.3::mode(low); 0.3::mode(high).  0.5::noise.
        alarm :- mode(low), power.  alarm :- mode(high), noise.  alarm :- mode(ok).
        evidence(alarm).  query(mode(ok)).  0.9::power.  query(power).
    """).map(watch=watch)
    assert state.atoms == {"mode(ok)": False, "power": True}
    assert state.probability == close(0.45 * 0.9)
    assert watch.stages["maximising"].figures["passes"] == 1


def test_a_diagram_gives_up_at_its_step_budget():
    context = Context({})
    programs = (Built(asking_for_outcomes(selections, seed)) for seed in count())
    built = next(built for built in programs if simplified(built, context))
    part = simplified(built, context)

    def root_node(steps):
        builder = Builder(built.lineage.choices, built.queries.size, smooth=False)
        return causal_diagram(part, set(), builder, context.budget, steps)

    assert root_node(1) == UNFINISHED != root_node(FOREVER)


def switches(steps, seed):
    """A chain that each step's switch steers in one state, and that is seen only at its end.

    Its source lacks the switches. With it comes the chance of that sight under each setting.
    """
    rng, lines, chances = Random(seed), ["0.5::on(0)."], {(): 0.5}
    for time in range(1, steps + 1):
        rows = {key: rng.randint(5, 95) / 100 for key in product([True, False], repeat=2)}
        for (was, switch), chance in rows.items():
            signs = ["" if holds else "\\+" for holds in (was, switch)]
            lines.append(f"{chance}::on({time}) :- {signs[0]}on({time - 1}), {signs[1]}s({time}).")
        chances = {
            (*setting, switch): on * rows[True, switch] + (1 - on) * rows[False, switch]
            for setting, on in chances.items()
            for switch in (True, False)
        }
    return "\n".join(lines), chances


def steered(task, steps=12, seed=0):
    """A program of such a chain and of other parts, and its best value under each setting."""
    source, chances = switches(steps, seed)
    if task == "map":
        source += f"""
            0.49::s(_).  0.3::far.  query(far).
            query(s(T)) :- between(1, {steps}, T).  evidence(on({steps}))."""
        values = {
            setting: 0.7 * on * 0.49 ** sum(setting) * 0.51 ** (steps - sum(setting))
            for setting, on in chances.items()
        }
    else:
        source += f"""
            ?::s(T) :- between(1, {steps}, T).  utility(on({steps}), 100).
            utility(s(T), -0.01) :- between(1, {steps}, T).
            0.3::far.  utility(far, -10).  ?::also.  utility(also, 2)."""
        values = {setting: 100 * on - 0.01 * sum(setting) - 1 for setting, on in chances.items()}
    return source, values


class Impatient(plp.Watch):
    """Its time runs out as the search turns to so many branches, and stays out."""

    def __init__(self, branches):
        super().__init__()
        self._branches = branches

    def begin(self, name):
        stage = super().begin(name)
        if stage.figures.get("branches", 0) >= self._branches:
            self.timeout = 0
            raise self.time_limit_error()
        return stage


@pytest.mark.parametrize(("engine", "steps"), [("auto", 14), ("search", 8)])
@pytest.mark.parametrize("task", ["map", "dt"])
def test_wherever_it_stops_the_best_so_far_and_its_bound_enclose_the_optimum(task, engine, steps):
    assert sum(checked_stops(task, engine, steps, seed) for seed in range(3))


def checked_stops(task, engine, steps, seed):
    """Stop the search later and later, until it finishes. Return how often it had a result."""
    source, values = steered(task, steps, seed)
    ask, optimum, reaches = getattr(plp.parse(source), task), max(values.values()), []

    def value_of(result):
        truths = result.atoms if task == "map" else result.decisions
        value = result.probability if task == "map" else result.score
        assert value == pytest.approx(
            values[tuple(truths[f"s({at})"] for at in range(1, steps + 1))]
        )
        return value

    for stop in count():
        try:
            finished = ask(engine=engine, watch=Impatient(math.ceil(1.5**stop)))
            break
        except plp.LimitError as error:
            if (best := pickle.loads(pickle.dumps(error)).best) is not None:
                assert "so far" in repr(best)
                reaches.append((value_of(best), best.bound))
    assert value_of(finished) == close(optimum)
    assert all(value <= optimum + 1e-12 and optimum <= bound + 1e-12 for value, bound in reaches)
    assert all(was[0] <= now[0] and was[1] >= now[1] for was, now in pairwise(reaches))
    return len(reaches)


# The outputs of a hidden chain, of which each step has exactly one.
OUTPUTS = """
    0.4::h(0,a); 0.6::h(0,b).
    0.7::h(T,S); 0.3::h(T,R) :- T > 0, P is T - 1, h(P,S), select(S, [a,b], [R]).
    0.55::e(T,x); 0.4::e(T,y); 0.05::e(T,z) :- h(T,a).
    0.05::e(T,x); 0.4::e(T,w); 0.55::e(T,v) :- h(T,b).
    query(e(T,_)) :- between(0, 29, T).
"""


def test_a_state_so_far_has_one_value_of_each_variable():
    with pytest.raises(plp.LimitError) as stopped:
        plp.parse(OUTPUTS).map(watch=Impatient(2))
    best = stopped.value.best
    assert Counter(atom.args[0] for atom, holds in best.atoms.items() if holds) == Counter(
        range(30)
    )
    likelihood = plp.parse(OUTPUTS).query("true", given=best.atoms).evidence_log_probability
    assert best.log_probability == pytest.approx(likelihood) and best.log_bound >= likelihood


def test_a_state_so_far_of_a_markov_network_is_weighed_by_the_partition_function(tmp_path):
    """The leaves of a star are queried, and its centre is summed out."""
    rng, leaves, values = Random(0), range(1, 9), range(6)
    tables = {leaf: [[rng.randint(1, 40) for _ in range(2)] for _ in values] for leaf in leaves}
    lines = ["MARKOV 9 6", "2 " * 8, "8", *[f"2 0 {leaf}" for leaf in leaves]]
    lines += [" ".join(map(str, [12, *chain(*table)])) for table in tables.values()]
    (tmp_path / "n.uai").write_text("\n".join(lines))
    model, goals = plp.load(tmp_path / "n.uai"), [f"'{leaf}'(1)" for leaf in leaves]
    weights = {
        state: sum(math.prod(tables[at][hub][state[at - 1]] for at in leaves) for hub in values)
        for state in product([0, 1], repeat=8)
    }
    total, bounds = sum(weights.values()), []
    optimum = max(weights.values()) / total
    for branches in count(1):
        try:
            finished = model.map(*goals, engine="search", watch=Impatient(branches))
            break
        except plp.LimitError as stop:
            if (best := stop.best) is not None:
                state = tuple(best.atoms[goal] for goal in goals)
                assert best.probability == close(weights[state] / total)
                assert best.log_bound == close(math.log(best.bound))
                bounds.append(best.bound)
    assert finished.probability == close(optimum)
    assert optimum * (1 - 1e-12) <= min(bounds) < 1


def stopped_command(*words, stdin=""):
    """Run the command with a watch that stops each search at its eighth branch."""
    script = f"""if True:
        import plp.cli.console, plp.cli.main
        from {__name__} import Impatient
        plp.cli.console.Watch = lambda *_: Impatient(8)
        plp.cli.main.main()"""
    command = [sys.executable, "-c", script, *map(str, words)]
    return subprocess.run(command, input=stdin, env=ENVIRONMENT, capture_output=True, text=True)


@pytest.mark.parametrize(("task", "field"), [("map", "probability"), ("dt", "score")])
def test_a_stopped_command_prints_the_best_so_far(task, field, tmp_path):
    path, saved = tmp_path / "chain.pl", tmp_path / "best.json"
    path.write_text(OUTPUTS if task == "map" else steered(task, 14)[0])
    stopped = stopped_command(task, path)
    assert stopped.returncode == 3 and "stopped at the time limit" in stopped.stderr
    first, *_, last = stopped.stdout.splitlines()
    assert first.startswith("% The best so far, not proved optimal")
    assert float(last.split()[-1]) < float(first.split()[-1])
    assert stopped_command("repl", path, stdin=f":{task}\n").stdout == stopped.stdout
    assert stopped_command(task, path, "--json", "-o", saved).returncode == 3
    fields = json.loads(saved.read_text())
    assert fields["optimal"] is False and fields["bound"] <= float(first.split()[-1])
    assert fields[field] == pytest.approx(float(last.split()[-1]))


@pytest.mark.parametrize("task", ["map", "dt"])
def test_each_stopped_file_is_written_in_full_however_long_its_atoms(task, tmp_path):
    path, saved = tmp_path / "chain.pl", tmp_path / "best.json"
    more = {
        "map": "0.3::long(_). query(long(L)) :- numlist(1, 30000, L).",
        "dt": "?::long(_). won :- numlist(1, 30000, L), long(L). utility(won, 1).",
    }
    path.write_text(f"{OUTPUTS if task == 'map' else steered(task, 14)[0]} {more[task]}")
    assert stopped_command(task, path, path, "--json", "-o", saved).returncode == 3
    lines = saved.read_text().splitlines()
    assert [json.loads(line)["optimal"] for line in lines] == [False, False]
    assert "29999,30000])" in lines[0].replace(" ", "")
