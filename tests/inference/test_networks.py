"""Every question on a network gets what listing its joint states gives, in exact fractions."""

import json
import math
import pickle
from collections import Counter
from fractions import Fraction
from itertools import product
from random import Random

import pytest

import plp
from plp.circuit import contraction_tree, slicing
from plp.cli.repl.tables import answer_table
from plp.inference import networks
from tests.processes import run

SEEDS = range(40)
MILD = [0, 0, 1, 2, 3, 0.5, 0.125, 7]
EXTREME = [0, 1, 3, 1e-120, 1e-60, 1e80]


class Graphical:
    """A random network, with the weight of each joint state."""

    def __init__(self, seed, entries=MILD, count=None):
        self.rng = rng = Random(seed)
        self.is_markov = seed % 3 > 0
        self.sizes = [rng.choice([1, 2, 2, 2, 3, 3]) for _ in range(count or rng.randint(1, 6))]
        variables = range(len(self.sizes))
        if self.is_markov:
            arities = [min(len(variables), rng.randint(0, 3)) for _ in range(2 * len(variables))]
            self.factors = [self.factor(rng.sample(variables, k), entries) for k in arities]
        else:
            scopes = [[*rng.sample(range(v), min(v, rng.randint(0, 3))), v] for v in variables]
            self.factors = [self.conditional(scope, entries) for scope in scopes]
        self.weights = {
            state: math.prod(Fraction(t[tuple(state[v] for v in s)]) for s, t in self.factors)
            for state in self.states(variables)
        }

    def states(self, scope):
        return list(product(*[range(self.sizes[variable]) for variable in scope]))

    def factor(self, scope, entries):
        """The states that are all 0 stay possible, and so the network has a distribution."""
        table = {state: self.rng.choice(entries) for state in self.states(scope)}
        table[(0,) * len(scope)] = self.rng.choice(list(filter(None, entries)))
        return scope, table

    def conditional(self, scope, entries):
        table = {}
        for row in self.states(scope[:-1]):
            weights = self.factor(scope[-1:], entries)[1]
            table |= {row + state: w / sum(weights.values()) for state, w in weights.items()}
        return scope, table

    def load(self, folder):
        lines = [["MARKOV" if self.is_markov else "BAYES"], [len(self.sizes)], self.sizes]
        lines += [[len(self.factors)], *[[len(scope), *scope] for scope, _ in self.factors]]
        lines += [[len(table), *table.values()] for _, table in self.factors]
        (folder / "n.uai").write_text("\n".join(" ".join(map(str, line)) for line in lines))
        return plp.load(folder / "n.uai")

    def some_literals(self):
        """Triples of a variable, a state, and whether it is in that state."""
        variables = self.rng.choices(range(len(self.sizes)), k=self.rng.randint(0, 2))
        return [(v, self.rng.randrange(self.sizes[v]), self.rng.random() < 0.6) for v in variables]

    def fitting(self, literals):
        return {
            state: weight
            for state, weight in self.weights.items()
            if all((state[variable] == value) == holds for variable, value, holds in literals)
        }

    def weight(self, literals):
        return sum(self.fitting(literals).values())


def text(variable, state, holds=True):
    return ("" if holds else "\\+") + f"'{variable}'({state})"


def logarithm(exact):
    exact = Fraction(exact)
    found = math.log(exact.numerator) - math.log(exact.denominator) if exact else -math.inf
    return pytest.approx(found, abs=1e-10)


def check_marginals(network, model, literals, given, **options):
    total = network.weight(literals)
    if not total:
        with pytest.raises(plp.EvidenceError, match=r"no world|cannot hold together"):
            model.query(given=given, **options)
        return
    answers = model.query(given=given, **options)
    assert {str(each.atom): each.log_probability for each in answers.details()} == {
        text(variable, state): logarithm(
            network.weight([*literals, (variable, state, True)]) / total
        )
        for variable, size in enumerate(network.sizes)
        for state in range(size)
    }
    assert answers.evidence_log_probability == logarithm(total / network.weight([]))
    assert answers.log_partition_function == (logarithm(total) if network.is_markov else None)


def check_best_state(network, ask, literals, **options):
    given, best = [text(*each) for each in literals], max([0, *network.fitting(literals).values()])
    if not best:
        with pytest.raises(plp.EvidenceError):
            ask(given=given, **options)
        return
    found = ask(given=given, **options)
    chosen = sorted((int(atom.name), *atom.args) for atom, holds in found.atoms.items() if holds)
    weight = network.fitting(literals)[tuple(state for _, state in chosen)]
    assert found.log_probability == logarithm(best / network.weight([]))
    assert logarithm(weight / best) == 0


@pytest.mark.parametrize("engine", ["auto", "search", "elimination"])
@pytest.mark.parametrize("entries", [MILD, EXTREME], ids=["mild", "extreme"])
def test_marginals_and_best_states(tmp_path, entries, engine):
    for seed in SEEDS:
        network = Graphical(seed, entries)
        model, literals = network.load(tmp_path), network.some_literals()
        check_marginals(network, model, literals, [text(*it) for it in literals], engine=engine)
        check_best_state(network, model.mpe, literals, engine=engine)
        check_best_state(network, model.map, literals, engine=engine)


@pytest.mark.parametrize("entries", [MILD, EXTREME], ids=["mild", "extreme"])
def test_annealed_and_sliced_trees(tmp_path, monkeypatch, entries):
    monkeypatch.setattr(contraction_tree, "_STEPS_A_CELL", 200.0)
    monkeypatch.setattr(slicing, "_SMALL_TABLE", 1)
    sliced = 0
    for seed in SEEDS:
        monkeypatch.setattr(slicing, "_LARGEST_TABLE", [1, 3, 6, 12][seed % 4])
        network, watch = Graphical(seed, entries, count=7), plp.Watch()
        model, literals = network.load(tmp_path), network.some_literals()
        check_marginals(network, model, literals, [text(*each) for each in literals], watch=watch)
        check_best_state(network, model.mpe, literals)
        sliced += "sliced variables" in watch.stages["evaluating"].figures
    assert sliced > len(SEEDS) / 4


def test_the_clauses_get_turns_where_contraction_is_costly(tmp_path, monkeypatch):
    monkeypatch.setattr(contraction_tree, "_STEPS_A_CELL", 1e9)
    monkeypatch.setattr(contraction_tree, "_MOST_SWEEPS", 8)
    monkeypatch.setattr(networks, "_FIRST_ROUND", 10)
    monkeypatch.setattr(networks, "_FIRST_ROUND_IF_MARKOV", 10)
    for seed in range(9):
        network, watch = Graphical(seed, count=6), plp.Watch()
        model = network.load(tmp_path)
        check_marginals(network, model, [(0, 0, True)], text(0, 0), watch=watch)
        assert "circuit nodes" in watch.stages["evaluating"].figures
        check_best_state(network, model.mpe, [(0, 0, True)])


def test_an_evidence_file_lasts_through_every_change(tmp_path):
    for seed in SEEDS:
        network = Graphical(seed)
        literals = [(variable, state, True) for variable, state, _ in network.some_literals()]
        pairs = [f"{variable} {state}" for variable, state, _ in literals]
        (tmp_path / "e").write_text(" ".join([str(len(pairs)), *pairs]))
        model = network.load(tmp_path).with_evidence(tmp_path / "e")
        copies = [model.extend("other."), plp.parse(str(model)), pickle.loads(pickle.dumps(model))]
        for each in model, *copies:
            check_marginals(network, each, literals, None)


def test_goals_of_every_form(tmp_path):
    for seed in SEEDS:
        network = Graphical(seed, count=3)
        model, total = network.load(tmp_path), network.weight([])
        for goal, literals in {
            "'1'(0)": [(1, 0, True)],
            "\\+'1'(0)": [(1, 0, False)],
            "\\+ \\+'1'(1)": [(1, 1, True)],
            "'1'(_)": [],
            "'1'(0.0)": [(1, -1, True)],
            "'1'(seven)": [(1, -1, True)],
            "\\+'1'(_)": [(1, -1, True)],
            "'0'(0), \\+'2'(0)": [(0, 0, True), (2, 0, False)],
        }.items():
            expected = float(network.weight(literals) / total)
            assert model.probability(goal) == pytest.approx(expected, rel=1e-9, abs=0)
        same = sum(weight for state, weight in network.weights.items() if state[0] == state[1])
        found = model.query("true", given="'0'(S), '1'(S)").evidence_probability
        assert found == pytest.approx(float(same / total), rel=1e-9)


@pytest.mark.parametrize("goal", ["\\+soil(X)", "not(soil(_)), true", "\\+ \\+soil(X)", "soil(7)"])
def test_the_tables_list_the_answers_that_the_clauses_do(goal):
    model = plp.load("programs/farm.bif")
    listed = [
        [(each.text_at(at), pytest.approx(each.value_at(at))) for at in range(len(each))]
        for each in (model.query(goal), model.query(goal, engine="search"))
    ]
    assert listed[0] == listed[1] != []


def test_rules_over_the_variables(tmp_path):
    rules = "0.25::bell :- '0'(0). bell :- \\+'1'(0). nested(P) :- subquery(bell, P)."
    for seed in SEEDS:
        network = Graphical(seed, count=4)
        model, total = network.load(tmp_path).extend(rules), network.weight([])
        ringing = {
            state: weight * (1 if state[1] else Fraction(not state[0], 4))
            for state, weight in network.weights.items()
        }
        bell, by_last = sum(ringing.values()), Counter()
        for state, weight in ringing.items():
            by_last[state[3]] += weight
        assert model.probability("bell") == pytest.approx(float(bell / total), rel=1e-9)
        [nested] = model.query("nested(P)")
        assert nested.args[0] == pytest.approx(float(bell / total), rel=1e-9)
        answers = model.extend("evidence(bell).").query()
        assert answers["'3'(0)"] == pytest.approx(float(by_last[0] / bell), rel=1e-9)
        assert answers.evidence_log_probability == logarithm(bell / total)
        best = model.map("'3'(_)", given="bell")
        assert best.log_probability == logarithm(max(by_last.values()) / total)


PAIR = (
    "MARKOV\n2\n2 3\n2\n1 0\n2 0 1\n\n2\n 1 3\n\n6\n 1 2 3\n 4 0 6\n"  # The weights add up to 36.
)


@pytest.fixture
def pair(tmp_path):
    (tmp_path / "n.uai").write_text(PAIR)
    return plp.load(tmp_path / "n.uai")


def test_a_changed_variable_is_not_read_from_its_table():
    model, soil = plp.load("programs/farm.bif"), "soil(dry)"
    assert model.extend("0.5::soil(dry).").probability(soil) == pytest.approx(0.65)
    assert model.extend("0.5::\\+soil(dry).").probability(soil) == pytest.approx(0.15)
    assert model.extend(":- assertz(soil(dry)).").probability(soil) == 1
    asserting = model.extend("evidence(light(low)) :- assertz(soil(dry)).")
    assert asserting.probability(soil) == 1
    assert asserting.map().probability == asserting.map(engine="search").probability
    changed = model.with_weights({soil: 0.1, "soil(wet)": 0.9})
    assert changed.probability(soil) == pytest.approx(0.1)
    before = plp.parse("0.5::soil(dry).").with_file("programs/farm.bif")
    assert before.probability(soil) == pytest.approx(0.65)
    assert model.probability(soil) == pytest.approx(0.3)


def test_tables_still_answer_beside_other_clauses(pair):
    watch = plp.Watch()
    model = pickle.loads(pickle.dumps(pair.extend("evidence('1'(2)). other :- '0'(1).")))
    answers = model.query(watch=watch)
    assert answers["'0'(0)"] == pytest.approx(3 / 21)
    assert "circuit nodes" not in watch.stages["evaluating"].figures
    copy = pickle.loads(pickle.dumps(answers))
    assert copy.log_partition_function == pytest.approx(math.log(21))
    assert copy.evidence_probability == pytest.approx(21 / 36)


def test_a_changed_network_takes_an_evidence_file_after_it_is_pickled(pair, tmp_path):
    (tmp_path / "e").write_text("1 1 2")
    changed = pickle.loads(pickle.dumps(pair.with_weights({"'0'(0)": 0.75, "'0'(1)": 0.25})))
    assert changed.with_evidence(tmp_path / "e").probability("'0'(0)") == pytest.approx(1 / 3)


def test_samples_bounds_and_decisions_follow_the_factors(pair):
    estimate = pair.estimate("'0'(0)", count=20_000, seed=1, confidence=0.999)["'0'(0)"]
    assert estimate.low < 1 / 6 < estimate.high
    assert tuple(pair.bounds("'0'(0)")["'0'(0)"]) == pytest.approx((1 / 6, 1 / 6))
    assert plp.parse(pair.ground()).query()["'0'(0)"] == pytest.approx(1 / 6)
    bet = pair.extend("?::bet. win :- bet, '0'(1). utility(win, 6). utility(bet, -4).")
    assert bet.dt().score == pytest.approx(1)
    assert pair.mpe("'1'(0)").probability == pytest.approx(12 / 36)


@pytest.mark.parametrize(
    "ask",
    [
        lambda model: model.query(do="'0'(0)"),
        lambda model: model.explain("'0'(0)"),
        lambda model: model.compile("'0'(0)"),
        lambda model: model.evaluate("fraction"),
        lambda model: model.fit([{"'0'(0)": True}]),
        lambda model: model.sample(facts=True),
        lambda model: model.draw(),
        lambda model: model.dnf(),
    ],
)
def test_a_task_that_would_leave_out_the_factors_is_refused(pair, ask):
    for model in pair, plp.parse(str(pair)):
        with pytest.raises(plp.ProgramError, match="not defined for a Markov network"):
            ask(model)


def test_what_else_is_refused(pair, tmp_path):
    with pytest.raises(plp.ProgramError, match="only one Markov network"):
        pair.with_file(tmp_path / "n.uai")
    with pytest.raises(plp.ProgramError, match="is a logarithm, not high"):
        plp.parse(":- markov_network(all, high).")
    with pytest.raises(plp.EvidenceError, match=r"impossible: '0'\(1\), '1'\(1\) cannot"):
        pair.query(given=["'0'(1)", "'0'(_)", "'1'(1)"])
    (tmp_path / "none.uai").write_text("MARKOV 1 2 1 1 0 2 0 0")
    for engine, task in product(["auto", "search"], ["query", "mpe", "map"]):
        with pytest.raises(plp.EvidenceError, match="gives every joint state a weight of 0"):
            getattr(plp.load(tmp_path / "none.uai"), task)(engine=engine)
        with pytest.raises(plp.EvidenceError, match=r"impossible: '0'\(1\), '1'\(1\) cannot"):
            getattr(pair, task)(given=["'0'(1)", "'1'(1)"], engine=engine)
    with pytest.raises(plp.PlpError, match="jobs is a whole number"):
        pair.query(jobs=0)
    (tmp_path / "far.uai").write_text("MARKOV 1 2 1 1 0 2 1e-300 1e300")
    far = plp.load(tmp_path / "far.uai")
    assert next(far.query().details()).log_probability == pytest.approx(-600 * math.log(10))
    with pytest.raises(plp.ParseError, match="too far apart"):
        far.query(engine="search")


@pytest.mark.parametrize(
    ("content", "weight"),
    [("1 1 2", 21), ("1\n1 1 2\n", 21), ("2\r\n1 2\r\n0 0\r\n", 3), ("1\n2 1 2 0 0", 3)]
    + [(none, 36) for none in ["0", "1\n0\n"]],
)
def test_each_layout_of_evidence(pair, tmp_path, content, weight):
    (tmp_path / "n.evid").write_bytes(content.encode())
    answers = pair.with_file(tmp_path / "n.evid").query()
    assert answers.log_partition_function == pytest.approx(math.log(weight))


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        ("", 1, "is empty"),
        ("1\n2 0", 2, "no variable 2"),
        ("1\n0 2", 2, "variable 0 has no state 2"),
        ("2\n0 1", 2, "found the end of the file"),
        ("1\n0 1\n1 1", 3, "goes on after"),
        ("2\n1 0 1\n0", 1, "has 2 cases"),
        ("evidence('0'(1)).", 1, "expected the number of observations"),
        ("1 0 true", 1, "expected a state of the variable 0"),
    ],
)
def test_malformed_evidence_is_refused_at_its_line(pair, tmp_path, content, line, words):
    (tmp_path / "e").write_text(content)
    with pytest.raises(plp.ParseError, match=words) as caught:
        pair.with_evidence(tmp_path / "e")
    assert caught.value.span.line == line


def test_the_command_and_the_repl(pair, tmp_path):
    (tmp_path / "e.evid").write_text("1 1 2")
    (tmp_path / "f.evid").write_text("1 1 0")
    flags = ["n.uai", "--evidence", "e.evid"]
    done = run(*flags, "-g", "'0'(0)", cwd=tmp_path)
    assert done.stdout == "'0'(0):\t0.14285714\n% Partition function: 21\n"
    found = json.loads(run(*flags, "--json", cwd=tmp_path).stdout)
    assert found["log_partition_function"] == pytest.approx(math.log(21))
    assert found["evidence"]["probability"] == pytest.approx(21 / 36)
    assert "there is none" in run("e.evid", cwd=tmp_path).stderr
    assert run("n.uai", "e.evid", "-g", "'0'(0)", cwd=tmp_path).stdout == done.stdout
    apart = run("n.uai", "e.evid", "n.uai", "n.uai", "f.evid", cwd=tmp_path).stdout.splitlines()
    assert [line.split()[-1] for line in apart if "%" in line] == ["21", "36", "13"]
    entries = "'0'(0).\n:forget\n'0'(0).\n:load f.evid\n:save s.pl\n:reload\n'0'(0).\n"
    done = run("repl", *flags, cwd=tmp_path, stdin=entries)
    totals = [line.split()[-1] for line in done.stdout.splitlines() if "%" in line]
    assert totals == ["21", "36", "13"]


def test_evidence_may_be_what_makes_a_network_narrow(tmp_path):
    scopes = [f"2 {one} {other}" for one in range(90) for other in range(one)]
    lines = ["MARKOV 90", "2 " * 90, str(len(scopes)), *scopes, "4 1 1 1 2 " * len(scopes)]
    (tmp_path / "n.uai").write_text("\n".join(lines))
    (tmp_path / "n.evid").write_text("88 " + " ".join(f"{each} 0" for each in range(2, 90)))
    answers = plp.load(tmp_path / "n.uai", tmp_path / "n.evid").query("'0'(1)")
    assert answers["'0'(1)"] == pytest.approx(3 / 5)
    with pytest.raises(plp.LimitError, match="cannot run: the network is of width"):
        assert answers.evidence_probability
    assert "0.6" in answer_table(answers, coloured=False)
    done = run("n.uai", "n.evid", "--json", cwd=tmp_path)
    found = json.loads(done.stdout)
    assert (done.returncode, found["evidence"]) == (3, None)
    assert found["log_partition_function"] == pytest.approx(math.log(5))
    done = run("repl", "n.uai", "n.evid", cwd=tmp_path, stdin=":observe '0'(1)\n")
    assert "the partition function is now 3" in done.stderr
