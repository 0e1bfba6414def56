"""The best strategy is the one that trying them all finds."""

import json
import pickle
from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import plp
from plp.options import ENGINES
from plp.render import error_text
from tests.oracle import Atom, Clause, Literal, Oracle
from tests.processes import output
from tests.random_programs import PROGRAMS
from tests.test_map import passes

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


def scores(program, decisions, utilities):
    """The expected utility of each strategy under which the evidence can hold."""
    heads = {option for options in decisions for option in options}
    program = program._replace(queries=(*heads, *(literal.atom for literal, _ in utilities)))
    totals, likelihoods = Counter(), Counter()
    for world in Oracle(declaring(program, decisions, even)).worlds():
        if world.weight and world.satisfies(program.evidence):
            picks = frozenset(map(str, world.true & heads))
            likelihoods[picks] += world.weight
            totals[picks] += world.weight * sum(
                u for each, u in utilities if world.satisfies([each])
            )
    return {picks: totals[picks] / likelihood for picks, likelihood in likelihoods.items()}


def model_of(program, decisions, utilities):
    asked = tuple(literal.atom for literal, _ in utilities)
    source = str(declaring(program._replace(queries=asked), decisions, lambda _: "?"))
    return plp.parse(source, *[f"utility({literal}, {worth})." for literal, worth in utilities])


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


@given(PROGRAMS, st.data())
def test_random_programs(program, data):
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
    utilities = [(Literal(atom, data.draw(st.booleans())), data.draw(WORTHS)) for atom in atoms]
    problem = program, decisions, utilities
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


def test_utilities_are_read_as_queries_are_and_add_up():
    model = plp.parse("""
        ?::go. 0.5::p(1) :- go. 0.25::p(2). 0.1::unlikely.
        utility(p(_), 8). utility(p(1), 2 * 2). utility(\\+p(_), 1).
        utility(go, -1) :- unlikely.
        query(nothing_defines_this).
    """)
    strategy = pickle.loads(pickle.dumps(model.dt()))
    shares = {"p(1)": 6, "p(2)": 2, "\\+p(1)": 0.5, "\\+p(2)": 0.75, "go": -1}
    assert strategy.utilities == shares
    assert repr(strategy) == "<Strategy 8.25: {'go': True}>"


@pytest.mark.parametrize(
    ("source", "line", "words"),
    [
        ("?::a.\nutility(a, 1).\nutility(a, much).", 3, "much"),
        ("?::a.\nutility(b, 1).", 2, "unknown predicate b/0"),
        ("?::a.\np(1).\nutility(a, X) :-\n  p(Y), X is Y / 0.", 4, "zero"),
        ("utility(a, 1).\n?::a; 0.5::b.", 2, "cannot mix"),
        ("?::a.\nutility(_, 1).", 2, "unbound"),
        ("?::a.\nutility(a, 10 ** 400).", None, "beyond"),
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
