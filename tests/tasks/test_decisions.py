"""The best strategy is the one that trying them all finds."""

import json
import pickle
from collections import Counter, defaultdict
from fractions import Fraction
from itertools import chain, product
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import plp
from plp.cli.render import error_text
from plp.inference.context import ENGINES
from plp.tasks.decisions.planes import Face, Plane
from tests.oracle import Atom, Clause, Literal, Oracle
from tests.processes import output
from tests.random_programs import PROGRAMS
from tests.tasks.test_map import passes

WORTHS = st.sampled_from([-40, -7, -2, -1, 0, 1, 3, 5, 60])


def with_decisions(program, places):
    """The program with a new decision in place of the choice of each of some ground clauses."""
    clauses, decisions = [], []
    for place, clause in enumerate(program.clauses):
        if place not in places:
            clauses.append(clause)
            continue
        options = tuple(Atom(f"pick{place}_{index}") for index in range(len(clause.heads)))
        decisions.append(options)
        for head, option in zip(clause.heads, options, strict=True):
            clauses.append(Clause((head,), (), (*clause.body, Literal(option))))
    return program._replace(clauses=tuple(clauses)), decisions


def even(count):
    return f"1/{max(2, count)}"


def declaring(program, decisions, label):
    clauses = [Clause(options, (label(len(options)),) * len(options)) for options in decisions]
    return program._replace(clauses=(*program.clauses, *clauses))


class Utility(NamedTuple):
    """With `rows`, the worth is read from each row of a table, and a row may have a condition."""

    literal: Literal
    worth: int
    body: tuple[Literal, ...] = ()
    rows: tuple[tuple[Literal, ...], ...] | None = None
    label: str = ""

    def atoms(self):
        return [each.atom for each in chain([self.literal], self.body, *self.rows or ())]

    def source(self, number):
        label, body = self.label and f"{self.label}::", ["true", *map(str, self.body)]
        if self.rows is None:
            return f"{label}utility({self.literal}, {self.worth}) :- {', '.join(body)}."
        rule = f"{label}utility({self.literal}, V) :- row{number}(_, V), {', '.join(body)}."
        rows = [
            f"row{number}({at}, {self.worth}) :- {', '.join(['true', *map(str, condition)])}."
            for at, condition in enumerate(self.rows)
        ]
        return " ".join([rule, *rows, *rows[:1]])  # A second proof of a row adds nothing.


def payoff(world, utilities):
    """The utility of a world, averaged over the choices that the utilities' own labels make."""
    total, missed = 0, defaultdict(lambda: 1)
    for literal, worth, body, rows, label in utilities:
        chance = Fraction(label or 1) * world.satisfies([literal, *body])
        if rows is None:
            missed[literal, worth] *= 1 - chance
        else:
            total += chance * worth * sum(map(world.satisfies, rows))
    return total + sum(worth * (1 - chance) for (_, worth), chance in missed.items())


def scores(program, decisions, utilities):
    """The expected utility of each strategy under which the evidence can hold."""
    heads = {option for options in decisions for option in options}
    program = program._replace(queries=(*heads, *chain(*map(Utility.atoms, utilities))))
    totals, likelihoods = Counter(), Counter()
    for world in Oracle(declaring(program, decisions, even)).worlds():
        if world.weight and world.satisfies(program.evidence):
            picks = frozenset(map(str, world.true & heads))
            likelihoods[picks] += world.weight
            totals[picks] += world.weight * payoff(world, utilities)
    return {picks: totals[picks] / likelihood for picks, likelihood in likelihoods.items()}


def model_of(program, decisions, utilities):
    asked = tuple(chain(*map(Utility.atoms, utilities)))
    source = str(declaring(program._replace(queries=asked), decisions, lambda _: "?"))
    return plp.parse(source, *[each.source(at) for at, each in enumerate(utilities)])


def check_strategy(model, expected, engine):
    if not expected:
        with pytest.raises(plp.EvidenceError):
            model.dt(engine=engine)
        return
    strategy = model.dt(engine=engine)
    best = pytest.approx(float(max(expected.values())), rel=1e-12, abs=1e-10)
    assert strategy.score == best
    assert sum(strategy.utilities.values()) == best
    listed = {str(head): chosen for head, chosen in strategy.decisions.items()}
    followed = [
        float(score)
        for picks, score in expected.items()
        if all((head in picks) == chosen for head, chosen in listed.items())
    ]
    assert followed and all(score == best for score in followed)


def plain_utilities(atoms):
    literals = [st.builds(Literal, st.just(atom), st.booleans()) for atom in atoms]
    pairs = st.tuples(*[st.tuples(literal, WORTHS) for literal in literals])
    return pairs.map(lambda drawn: [Utility(*pair) for pair in drawn])


def utilities_with_bodies(atoms):
    literals = st.builds(Literal, st.sampled_from(atoms), st.booleans())
    bodies = st.lists(literals, max_size=2).map(tuple)
    rows = st.none() | st.lists(bodies, min_size=1, max_size=3).map(tuple)
    worths, labels = st.sampled_from([-4, 3, 5]), st.sampled_from(["", "", "0.25"])
    return st.lists(
        st.builds(Utility, literals, worths, bodies, rows, labels), min_size=1, max_size=5
    )


@pytest.mark.parametrize("utilities_over", [plain_utilities, utilities_with_bodies])
@given(PROGRAMS, st.data())
def test_random_programs(utilities_over, program, data):
    ground = [
        place
        for place, clause in enumerate(program.clauses)
        if clause.weights and not any(atom.variables() for atom in clause.atoms())
    ]
    assume(ground and Oracle(program).world_count() <= 300)
    places = data.draw(st.sets(st.sampled_from(ground), min_size=min(2, len(ground)), max_size=4))
    program, decisions = with_decisions(program, places)
    assume(not Oracle(declaring(program, decisions, even)).has_undecided_atom())
    atoms = [*program.queries, *(option for options in decisions for option in options)]
    problem = program, decisions, data.draw(utilities_over(atoms))
    model, expected = model_of(*problem), scores(*problem)
    for engine in ENGINES:
        check_strategy(model, expected, engine)


@pytest.mark.parametrize("coins", [[0.2], [1.0], [0.1, 0.5, 0.85], [0.3, 0.6, 0.95, 1.0]])
@pytest.mark.parametrize("seed", range(5))
def test_diminishing_returns(coins, seed):
    """Viral marketing, with costs close to the gains, against every strategy in every world."""
    people, generator = 10, np.random.default_rng(seed)
    links = [generator.choice(people, 2, replace=False) for _ in range(14)]
    chances = [0.6] * 5 + [1.0] * 9
    works, worth = generator.choice(coins, people), generator.integers(1, 9, people)
    cost = (works * generator.uniform(4, 14, people)).round(2)

    strategies = np.array(list(product([0, 1], repeat=people)))
    expected = -strategies @ cost
    for up in product(*[[True, False] if chance < 1 else [True] for chance in chances]):
        reach = np.eye(people)
        for (buyer, friend), is_up in zip(links, up, strict=True):
            reach[buyer, friend] += is_up
        reach = np.linalg.matrix_power(reach, people) > 0
        missed = (1 - (strategies * works)[:, None, :] * reach).prod(axis=2)
        expected += np.where(up, chances, 1 - np.array(chances)).prod() * (1 - missed) @ worth

    lines = [f"{p}::buys({a}) :- buys({b})." for p, (a, b) in zip(chances, links, strict=True)]
    for at in range(people):
        lines.append(f"?::ad({at}). {works[at]}::buys({at}) :- ad({at}).")
        lines.append(f"utility(buys({at}), {worth[at]}). utility(ad({at}), -{cost[at]}).")
    watch = plp.Watch()
    assert plp.parse(*lines).dt(watch=watch).score == pytest.approx(expected.max(), rel=1e-12)
    assert passes(watch) < len(strategies) // 2


@pytest.mark.parametrize("seed", range(12))
def test_diminishing_returns_among_decisions_that_are_much_alike(seed):
    """A core that links both ways, and that most reach. Some decisions work in two ways."""
    people, generator = 9, np.random.default_rng(seed)
    links = [(0, 1), (1, 2), (2, 0), (2, 3)]
    reaches, coins = generator.integers(4, size=people), generator.choice([0.2, 0.3], (people, 2))
    coins[:, 1] *= generator.random(people) < 0.3
    works, cost = 1 - (1 - coins).prod(axis=1), generator.uniform(2.2, 2.6, people).round(2)

    strategies = np.array(list(product([0, 1], repeat=people)))
    expected = strategies @ (2 * works - cost)
    arcs = links + [(b, a) for a, b in links]
    for up in product([True, False], repeat=len(arcs)):
        follows = np.eye(4)
        follows[tuple(np.array(arcs).T)] = up
        heard = (np.linalg.matrix_power(follows, 4) > 0)[:, reaches]
        missed = (1 - (strategies * works)[:, None, :] * heard).prod(axis=2)
        expected += np.where(up, 0.6, 0.4).prod() * 8 * (1 - missed).sum(axis=1)

    lines = [f"0.6::core({a}) :- core({b})." for a, b in arcs] + ["utility(core(_), 8)."]
    for at in range(people):
        lines += [f"{coin}::fan({at}) :- ad({at})." for coin in coins[at] if coin]
        lines.append(f"?::ad({at}). core({reaches[at]}) :- fan({at}).")
        lines.append(f"utility(fan({at}), 2). utility(ad({at}), -{cost[at]}).")
    assert plp.parse(*lines).dt().score == pytest.approx(expected.max(), rel=1e-12)


@pytest.mark.parametrize("seed", range(40))
def test_a_tilted_plane_peaks_at_the_best_strategy_of_its_face(seed):
    generator = np.random.default_rng(seed)
    fewest, most = sorted(generator.integers(1, 7, 2).tolist())
    face = Face([1.0, 0.0, *generator.random(5)], [2, 3, 4, 5, 6], fewest, most)
    plane = Plane(face.point, 1.0, generator.normal(size=7).tolist())
    strategies = np.array([(1, 0, *rest) for rest in product([0, 1], repeat=5)])
    strategies = strategies[(fewest <= strategies.sum(axis=1)) & (strategies.sum(axis=1) <= most)]

    def heights(plane):
        return plane.value + (strategies - plane.point) @ plane.gradients

    assert (heights(face.tilted(plane)) >= heights(plane) - 1e-12).all()
    assert face.tilted(plane).peak(face.undecided) == pytest.approx(heights(plane).max())
    levels = generator.normal(0.5, 1, 5)
    nearest = np.array(face.nearest(levels.tolist()))
    assert fewest - 1e-9 <= nearest.sum() <= most + 1e-9
    assert ((strategies - nearest)[:, 2:] @ (levels - nearest[2:]) <= 1e-9).all()


def test_a_policy_with_many_rows_behind_a_first_decision():
    watch, hit, false_alarm = plp.Watch(), [0.9, 0.8, 0.7, 0.85], [0.2, 0.1, 0.4, 0.3]
    sensors = [
        f"{hit[at]}::pos({at}) :- ill. {false_alarm[at]}::pos({at}) :- \\+ill." for at in range(4)
    ]
    strategy = plp.parse(
        *sensors,
        """
        0.3::ill.  ?::test.
        shows(I, 1) :- pos(I).  shows(I, 0) :- \\+pos(I).
        seen([A,B,C,D]) :- test, shows(0,A), shows(1,B), shows(2,C), shows(3,D).
        ?::give(Seen, pill); ?::give(Seen, rest) :- seen(Seen).
        treated :- give(_, pill).
        harm :- ill, \\+treated.
        utility(harm, -50).  utility(treated, -10).  utility(test, -1).
        """,
    ).dt(watch=watch)
    score = -1
    for seen in product([0, 1], repeat=4):
        ill, well = (np.where(seen, p, 1 - np.array(p)).prod() for p in (hit, false_alarm))
        score += max(-50 * 0.3 * ill, -10 * (0.3 * ill + 0.7 * well))
    assert strategy.score == pytest.approx(score)
    assert passes(watch) == 2


def test_a_plan_of_many_steps_is_found_by_its_bounds():
    steps, watch = 11, plp.Watch()
    strategy = plp.parse(f"""
        time(T) :- between(1, {steps}, T).
        at(0, 0).  0.3::slip(_).
        ?::go(T, -1); ?::go(T, 0); ?::go(T, 1) :- time(T).
        at(T, X) :- time(T), P is T - 1, at(P, X), slip(T).
        at(T, X) :- time(T), P is T - 1, at(P, Y), \\+slip(T), go(T, D), X is max(0, min(3, Y + D)).
        utility(at(T, 2), 2) :- time(T).
        utility(at(T, 3), -1) :- time(T).
    """).dt(watch=watch)
    moves = [0.3 * np.eye(4) + 0.7 * np.eye(4)[np.clip(np.arange(4) + d, 0, 3)] for d in (-1, 0, 1)]
    places, scores = np.eye(4)[:1], np.zeros(1)
    for _ in range(steps):
        places = np.concatenate([places @ move for move in moves])
        scores = np.tile(scores, 3) + places @ [0, 0, 2, -1]
    assert strategy.score == pytest.approx(scores.max(), rel=1e-12)
    assert 3 < passes(watch) < 3**steps // 50


def test_a_ring_of_decisions_takes_few_passes():
    watch = plp.Watch()
    strategy = plp.parse("""
        person(P) :- between(0, 39, P).
        ?::marketed(P) :- person(P).
        0.5::buys(P) :- marketed(P).
        0.5::buys(P) :- person(P), Q is (P + 1) mod 40, buys(Q).
        utility(buys(P), 4) :- person(P).
        utility(marketed(P), -Cost) :- person(P), Cost is 1 + 4 * (P mod 2).
    """).dt(watch=watch)
    assert list(strategy.decisions.values()) == [at % 2 == 0 for at in range(40)]
    assert passes(watch) < 20


def test_evidence_that_only_decisions_bear_on_is_a_constraint():
    strategy = plp.parse("""
        item(a, 3, 4). item(b, 4, 5). item(c, 5, 7). item(d, 2, 3).
        ?::take(I) :- item(I, _, _).
        light :- aggregate_all(sum(W), (item(I, W, _), take(I)), Total), Total =< 7.
        utility(take(I), Value) :- item(I, _, Value).
    """).dt(given="light")
    assert strategy.decisions == {"take(a)": 0, "take(b)": 0, "take(c)": 1, "take(d)": 1}
    assert strategy.score == 10


def test_evidence_far_below_the_range_of_floats():
    strategy = plp.parse("""
        0.5::rain. ?::umbrella.
        0.001::drip(_) :- rain.
        0.001::drip(_) :- \\+ rain.
        evidence(drip(T)) :- between(1, 300, T).
        dry :- umbrella.  dry :- \\+ rain.
        utility(dry, 10). utility(umbrella, -4).
    """).dt()
    assert (strategy.decisions, strategy.score) == ({"umbrella": True}, pytest.approx(6))


def test_a_literal_with_variables_stands_for_its_instances():
    model = plp.parse("""
        ?::go. 0.5::p(1) :- go. 0.25::p(2). 0.1::unlikely.
        utility(p(_), 8). utility(p(1), 2 * 2). utility(\\+p(_), 1).
        utility(go, -1) :- unlikely.
        query(nothing_defines_this).
    """)
    strategy = pickle.loads(pickle.dumps(model.dt()))
    shares = {"p(1)": 6, "p(2)": 2, "\\+p(1)": 0.5, "\\+p(2)": 0.75, "go": -0.1}
    assert strategy.utilities == shares
    assert repr(strategy) == "<Strategy 9.15: {'go': True}>"


SHOP = """
    ?::open. ?::advertise. 0.1::boom. 0.5::fair. shop(s).
    customer(c1, 4). customer(c2, 4). supplier(c1, 4). price(s, 5).
    kind(c1, big). kind(c2, big). rate(big, 3).
    friend(s, a). friend(s, b). sells(S) :- shop(S), open.
    0.5::visit(C, V) :- customer(C, V).
"""


@pytest.mark.parametrize(
    ("utilities", "score"),
    [
        ("utility(open, -6). utility(open, 10) :- boom.", 0),
        ("utility(open, 10) :- boom.", 1),
        ("utility(boom, 10) :- boom.", 1),
        ("utility(\\+boom, 10) :- boom.", 0),
        ("utility(open, 10) :- boom. utility(open, 10) :- fair.", 5.5),
        ("utility(open, 10) :- advertise. utility(advertise, -3).", 7),
        ("utility(open, V) :- (boom -> V = 10 ; V = 2).", 2.8),
        ("utility(open, 10) :- boom. evidence(boom).", 10),
        ("utility(open, V) :- customer(_, V).", 8),
        ("utility(open, V) :- visit(_, V).", 4),
        ("utility(open, V / 2) :- customer(C, V), \\+ friend(C, _).", 4),
        ("utility(open, V) :- customer(_, W), V is W + 1.", 10),
        ("utility(open, V) :- kind(_, K), rate(K, V).", 6),
        ("utility(open, V) :- customer(_, V) ; supplier(_, V).", 12),
        ("utility(open, V) :- customer(_, V). utility(open, V) :- supplier(_, V).", 12),
        ("utility(open, V) :- customer(_, V). utility(open, W) :- customer(C, W).", 8),
        ("utility(open, V) :- customer(c1, V). utility(open, V) :- customer(c2, V).", 8),
        ("utility(open, V) :- customer(_, V). utility(open, 4).", 12),
        ("utility(open, V) :- member(_-V, [a-4, b-4]).", 8),
        ("utility(open, 5). utility(open, 5).", 5),
        ("utility(sells(S), 5) :- friend(S, _).", 5),
        ("utility(sells(S), V) :- friend(S, _), V is 2 * 3.", 6),
        ("utility(sells(S), V) :- friend(S, _), price(S, V).", 5),
        ("utility(open, V) :- aggregate_all(sum(W), visit(_, W), V).", 4),
        (":- use_module(library(aggregate)). utility(open, max<V>) :- customer(_, V).", 4),
        ("utility(open, 1) :- shop(_), !. utility(open, 2).", 1),
        ("0.3::utility(open, 10).", 3),
        ("0.3::utility(open, 10) :- fair.", 1.5),
        ("0.5::utility(open, V) :- customer(C, V), \\+ friend(C, _).", 4),
        ("P::utility(open, V) :- customer(_, V), P is 1 / V.", 2),
        ("0.25::utility(open, 8); 0.75::utility(advertise, 4).", 5),
        ("0.25::utility(open, 8); 0.75::flop. evidence(\\+flop).", 8),
        ("0.25::utility(open, 8). evidence(utility(open, 8)).", 8),
    ],
)
def test_what_a_utility_clause_pays(utilities, score):
    strategy = plp.parse(SHOP, utilities).dt()
    assert (strategy.score, strategy.warnings) == (pytest.approx(score), [])


def test_a_value_summed_over_many_uncertain_rows_needs_no_list_for_each_world():
    strategy = plp.parse("""
        ?::open. 0.5::visit(C, 1) :- between(1, 24, C).
        utility(open, V) :- findall(W, visit(_, W), Ws), sum_list(Ws, V).
    """).dt(timeout=120)
    assert strategy.score == pytest.approx(12)


def test_a_body_that_is_one_decision_fact_lists_its_options_and_says_so():
    bets = "?::bet(a); ?::bet(b). 0.25::win(a); 0.5::win(b). utility(bet(X), -1) :- bet(X).\n"
    listing = plp.parse(bets + "utility(win(X), 8) :- bet(X).").dt()
    assert listing.score == pytest.approx(5)
    assert [warning.span.line for warning in listing.warnings] == [2]
    condition = plp.parse(bets + "utility(win(X), 8) :- bet(X), true.").dt()
    assert (condition.score, condition.warnings) == (pytest.approx(3), [])


@pytest.mark.parametrize(
    ("source", "line", "words"),
    [
        ("?::a.\nutility(a, 1).\nutility(a, much).", 3, "much"),
        ("?::a.\nutility(b, 1).", 2, "unknown predicate b/0"),
        ("?::a.\np(1).\nutility(a, X) :-\n  p(Y), X is Y / 0.", 4, "zero"),
        ("utility(a, 1).\n?::a; 0.5::b.", 2, "cannot mix"),
        ("?::a.\nutility(_, 1).", 2, "unbound"),
        ("?::a.\nutility(a, 10 ** 400).", None, "beyond"),
        ("?::a. utility(a, 1).\n\\+utility(a, 1) :- a.", 2, "negated head"),
        ("?::a.\n0.5::utility(a, much).", 2, "much"),
        ("?::a.", None, "no utilities"),
    ],
)
def test_refusals(source, line, words):
    with pytest.raises(plp.ProgramError) as caught:
        plp.parse(source).dt()
    assert words in error_text(caught.value)
    assert line is None or caught.value.span.line == line


def test_the_command():
    source = "0.25::rain. ?::coat. ?::hat. wet :- rain, \\+coat. utility(wet,-16). utility(hat,-1)."
    assert output("dt", "-", stdin=source) == "coat:\t1\nhat:\t0\nSCORE: 0\n"
    fields = json.loads(output("dt", "-", "--json", "--given", "\\+coat", stdin=source))
    assert fields == {
        "decisions": {"coat": False, "hat": False},
        "utilities": {"hat": 0, "wet": -4},
        "score": -4,
    }


@pytest.mark.parametrize(
    ("clauses", "score"),
    [
        ("utility(o,V) :- c(_,V), V > 1. utility(o,V) :- c(_,V), V > 2.", 7),
        ("utility(o,V) :- c(a,W), \\+ c(z,W), number(W), V is W. utility(o,V) :- c(a,V).", 3),
        ("utility(o,V) :- V is 4. utility(o,4).", 3),
        ("utility(o,V) :- c(a,V) ; c(b,V).", 7),
        ("utility(o,V) :- (c(a,V) ; c(b,V)), V > 0. utility(o,V) :- c(b,V).", 7),
        ("utility(o,V) :- (c(z,V) -> true ; c(_,V)).", 7),
    ],
)
def test_a_row_counts_once_whatever_tests_and_branches_surround_it(clauses, score):
    model = plp.parse("?::o. utility(o,-1). c(a,4). c(b,4). " + clauses)
    assert model.dt().score == pytest.approx(score)
