"""cplint's dialect, held to values derived by hand or by enumeration."""

import itertools
import math
import pickle
import random
import subprocess
import sys

import pytest
from pytest import approx

import plp
from tests.processes import COMMAND, ENVIRONMENT


def pita(block, before="", after="", engine="pita", start="pita"):
    head = f":- use_module(library({engine})).\n:- {start}.\n{before}\n"
    return f"{head}:- begin_lpad.\n{block}\n:- end_lpad.\n{after}\n"


def mc(block, before="", after=""):
    return pita(block, before, after, "mcintyre", "mc")


def depth(most):
    return f":- set_pita(depth_bound, true). :- set_pita(depth, {most})."


def above(score):
    return math.erfc(score / math.sqrt(2)) / 2


SINGLE, MEMO = ":- set_pita(single_var, true).", ":- set_pita(prism_memoization, true)."
SWITCH = "values(c, [h, t]). :- set_sw(c, [0.3, 0.7]). two :- msw(c, h), msw(c, h)."
CAUSES = ":- action b/0. a:0.5. b:0.8 :- a. c:0.5 :- b. c:0.2 :- a. "
CHAIN = "on(_):0.5. run(N, N) :- \\+ on(N). run(N, M) :- on(N), K is N + 1, run(K, M). "
DRAWING = """
chart(C) :- C = c3{data:_{x:x, rows:[a-1]}}.
sampled(L) :- mc_sample_arg(g(X), 10, X, L).
graph(P) :- clause(g(_, _, _), (get_var_n(P), _)).
:- sampled(_).
:- <- library("ggplot2").
"""

ANSWERS = [
    (pita("a:1/4; b:0.5. c :- \\+ a, \\+ b."), "c", 0.25),
    (pita("d(_, X):uniform(X, [1, 2, 3])."), "d(a, X), d(b, X)", 1 / 3),
    (pita("d(_, X):uniform(X, [1, 2, 3])."), "d(a, 1), d(a, 2)", 0),
    (pita("n(1). n(2). d(X):discrete(X, [a:0.5, b:1/2]) :- n(_)."), "d(a), d(b)", 0.5),
    (mc("n(1). n(2). d(X):finite(X, L) :- n(_), L = [a:0.5, b:1/2]."), "d(a), d(b)", 0.5),
    (pita("d(X):discrete(X, [a:0.2, b:0.3])."), "d(b)", 0.8),
    (mc("d(L, X):discrete(X, L)."), "d([a:0.2, b:0.3], b)", 0.8),
    (pita("a:0.333333; b:0.333333; c:0.333333."), "c", 0.333334),
    (pita("a:0.333333; b:0.666666.", ":- set_pita(epsilon_parsing, 0)."), "\\+a, \\+b", 1e-6),
    (pita("t(a, _):0.3; t(b, _):0.7."), "t(a, 1), t(b, 2)", 0.21),
    (pita("n(1). n(2). a:0.5 :- n(_).", SINGLE), "a", 0.5),
    (pita("d(_, X):uniform(X, [1, 2]).", SINGLE), "d(a, 1), d(b, 1)", 0.5),
    (pita("s(X):0.5 :- db(n(X)).", after="n(1). n(2)."), "s(_)", 0.75),
    (pita("evidence(a). a:0.1."), "a, lpad_evidence(a)", 0.1),
    (pita("a:0.4. b:0.5 :- prob(a, P), P > 0.3."), "b", 0.5),
    (pita("n(1):0.5. n(2):0.5. p(P) :- prob_meta(n(1), n(_), P). b:P :- p(P)."), "b", 2 / 3),
    (pita(CAUSES + "q:P :- prob(c, do(b), P)."), "q", 0.55),
    (pita(CAUSES + "q:P :- prob(c, (do(\\+ b), a), P)."), "q, b", 0.2 * 0.4),
    (pita(SWITCH), "two", 0.09),
    (pita(SWITCH, MEMO), "two", 0.3),
    (pita(CHAIN, depth(3)), "run(0, _)", 7 / 8),
    (pita(CHAIN + "ends :- run(0, _).", depth(3)), "\\+ ends", 1 / 4),
    (pita("n(0). n(s(X)) :- n(X).", depth(2)), "findall(X, n(X), [_, _, _])", 1),
    (pita("a :- db(n(9)).", depth(1), "n(0). n(X) :- X > 0, Y is X - 1, n(Y)."), "a", 1),
    (mc("g(X):gaussian(X, 1, 4).", after=DRAWING), "g(X), X > 3", above(1)),
    (mc("g ~ gaussian(M, V) := M = 1, V = 4. q := g ~= X, X > 3."), "q", above(1)),
    (mc("g(_, X):uniform(X, 0, 4)."), "g(a, X), X < 1, g(b, Y), Y > 2", 1 / 8),
    (mc("g(X):uniform_dens(X, 0, 4). g(X):beta(X, 2, 1)."), "g(X), X < 0.5", 1 - 7 / 8 * 3 / 4),
    (mc("g(X):gamma(X, 1, 2). h(X):exponential(X, 2)."), "g(X), X > 2, h(Y), Y > 1", math.e**-3),
    (mc("g(X):poisson(X, 2)."), "g(1)", 2 * math.e**-2),
    (mc("g(X):geometric(X, 0.25)."), "g(X), X > 2", 0.75**2),
    (mc("g(X):pascal(X, 2, 0.3)."), "g(3)", 4 * 0.3**3 * 0.7**2),
    (mc("g(X):binomial(X, 4, 0.25)."), "g(1)", 4 * 0.25 * 0.75**3),
    (mc("c ~ finite([0.3:h, 0.7:t]). v ~ val(won) := c ~= h."), "v ~= won", 0.3),
    (mc("e(X):uniform(X, [1, 2]). s(Y) :- {Y =:= 2*X + 1}, e(X)."), "s(Y), Y =:= 5", 0.5),
    (mc("e(X):uniform(X, [1, 2]). s(Y) :- {2*Y = X/2}, e(X), {Y > 0.3}."), "s(_)", 0.5),
    (pita("v([A, B, C, D]) :- A is 4/2, B is -7//2, C is -7 rem 2, D is round(2.5)."),
     "v([2, -3, -1, 3])", 1),
    (pita("v([A, B, C]) :- A is 2*3^2*2, B is -2**2, F = 1 + 6/3, C is F."), "v([36, 4, 3])", 1),
    (pita("a:0.5 :- x likes y. x likes y.", ":- op(700, xfx, likes)."), "a", 0.5),
    (pita("a(N):round(N/2)/10."), "a(5)", 0.3),
    (pita("a(X):binomial(X, round(2.5), 0.5). b(X):binomial(X, 4/2, 0.5)."), "a(3), b(2)", 1 / 32),
    (pita("a :- maplist([X, Y]>>(Y is X/2), [4], [2])."), "a", 1),
    (pita("a :- phrase(g(X), [x]), X == 2.", after="g(X) --> [x], {X is 4/2}."), "a", 1),
    (mc("a :- {Z = X + 1}, {X = 2*Y}, Y = 2, \\+ b(Z). b(7):0.5."), "a", 1),
    (pita("a(_):0.5.", ":- pita, set_pita(single_var, true)."), "a(1), a(2)", 0.5),
    (pita("a:0.5. evidence(X) :- X = 1, a. b :- evidence(1). c :- b.", depth(2)), "b, \\+ c", 0.5),
    (pita("map_query a:0.4 :- evidence(x). evidence(x)."), "a", 0.4),
    (pita("a:0.5.", after="end_of_file. not ( read."), "a", 0.5),
]  # fmt: skip


@pytest.mark.parametrize(("source", "goal", "expected"), ANSWERS, ids=range(len(ANSWERS)))
def test_an_answer_survives_listing_and_pickling(source, goal, expected):
    model = plp.parse(source)
    for each in model, plp.parse(str(model)), pickle.loads(pickle.dumps(model)):
        assert each.probability(goal) == approx(expected, rel=1e-9, abs=0)


def test_conditional_blocks():
    blocks = """
        known.
        :- if(current_predicate(use_rendering/1)).
        p(1). not even ( syntax.
        :- if(true). p(2). :- else. p(3). :- endif.
        :- elif((current_predicate(known/0), \\+ fail)). p(4).
        :- elif(true). p(5).
        :- else. p(6).
        :- endif.
    """
    assert [*map(str, plp.parse(pita("", blocks)).query("p(_)"))] == ["p(4)"]


@pytest.mark.parametrize("seed", range(6))
def test_the_depth_bound_against_enumeration(seed):
    rng, most = random.Random(seed), seed % 3 + 2
    edges = {edge: rng.random() for edge in rng.sample([*itertools.permutations(range(4), 2)], 7)}
    facts = "".join(f"e{edge}:{weight}. " for edge, weight in edges.items())
    rules = "r(0). r(Y) :- r(X), link(X, Y). link(X, Y) :- e(X, Y)."
    expected = [0.0] * 4
    for world in itertools.product([True, False], repeat=len(edges)):
        kept = [*itertools.compress(edges, world)]
        weight = math.prod(p if on else 1 - p for p, on in zip(edges.values(), world, strict=True))
        reached = {0}
        for _ in range(most - 1):  # The innermost step also needs a level for `link`.
            reached |= {end for start, end in kept if start in reached}
        for node in reached:
            expected[node] += weight
    answers = plp.parse(pita(facts + rules, depth(most))).query("r(_)")
    assert [answers[f"r({node})"] for node in range(4)] == approx(expected)


def test_the_depth_bound_holds_for_edits_and_other_tasks():
    model = plp.parse(pita(CHAIN, depth(3)))
    assert model.extend("run(3, done).").probability("run(0, done)") == approx(1 / 8)
    assert model.probability("run(0, _)", do="on(0)") == approx(3 / 4)
    assert model.mpe("run(0, 2)").probability == approx(1 / 8)
    assert model.bounds("run(0, _)", any=True).value_at(0) == approx((7 / 8, 7 / 8))


def test_evidence_beside_an_action_is_about_the_world_after_it():
    model = plp.parse(pita(CAUSES))
    assert model.probability("a", given="do(b), c") == approx(0.5 * 0.6 / 0.55)


def test_map_maximises_over_marked_choices_and_not_their_heads():
    source = pita("b:0.1. map_query x:0.5; y:0.3 :- b. map_query z:0.4. q :- \\+ x. q :- z, y.")
    for model in plp.parse(source), plp.parse(str(plp.parse(source))):
        state = model.map("q")
        assert [*state.atoms.values()] == [True, False, False]
        assert state.probability == approx(0.5 * 0.9 * 0.6)


@pytest.mark.parametrize(
    ("constraint", "assumed", "expected"),
    [("", "cd", 0.72), (":- c, d.", "d", 0.6), ("0.1 :- c, d.", "cd", 0.648)],
)
def test_abduction_assumes_no_more_than_it_needs(constraint, assumed, expected):
    block = "abducible c. abducible d. abducible u. a:0.3 :- c. a:0.6 :- d. a :- u, \\+ u."
    state = plp.parse(pita(block + " " + constraint)).map("a")
    assert "".join(str(atom) for atom, holds in state.atoms.items() if holds) == assumed
    assert state.probability == approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("constraint", "before", "expected"),
    [
        ("1/5 :- a, b.", "", 0.6),
        ("1 :- a, b.", "", 0.5),
        ("bar :- b. :- bar.", "", 0.5),
        ("c :- a, b. :- c.", depth(1), 0.5),
    ],
)
def test_no_constraint_is_lost(constraint, before, expected):
    block = "abducible a. abducible b. g:0.5 :- a. g:0.5 :- b. " + constraint
    assert plp.parse(pita(block, before)).map("g").probability == approx(expected)


def test_utilities_may_be_expressions_and_single_var_spares_decisions():
    block = "? :: u(X) :- member(X, [1, 2]). u(1) => 1 + 1. u(1) => 1 + 1. u(2) => -9."
    assert plp.parse(pita(block, SINGLE)).dt().score == approx(4)


def test_a_setting_that_is_added_alone_gets_a_warning():
    [warning] = plp.parse(pita("a(_):0.5.")).extend(SINGLE).warnings
    assert "no effect" in warning.message


def test_decisions():
    block = "? :: a. decision(b). w:0.5 :- a, \\+ b. w => 10. a => -1. a => -1. \\+ b => 2."
    strategy = plp.parse(pita(block)).dt()
    assert (dict(strategy.decisions), strategy.score) == ({"a": True, "b": False}, approx(5))


def test_likelihood_weighting_ignores_the_density_of_a_proof_that_fails():
    block = "h:0.5. g(X):uniform(X, 0, 1). f(X):uniform(X, 0, 4). m(X) :- g(X), h. "
    model = plp.parse(mc(block + "m(X) :- \\+ h, f(X)."))
    found = model.estimate("h", given="m(0.5)", count=250, seed=1, confidence=0.999)["h"]
    assert found.low < 0.8 < found.high < found.low + 0.4


def test_a_proof_may_pass_a_drawn_number_on():
    model = plp.parse(mc("g(X):gaussian(X, 0, 4). q :- g(X), X > 2."))
    [proof] = model.explain("q").proofs
    assert proof.probability == approx(above(1))


def test_values_that_can_only_be_sampled():
    block = """
        d(X):dirichlet(X, [1, 1e6]). m(X):multinomial(X, 5, [0, 1]). u(_, X):user(X, between_(7)).
        g(M, C, X):gaussian(X, M, C). c:0.5. first(1) :- c, !. first(2).
        all([D, M, G, U, V, W]) :-
            d(D), m(M), g([1, 5], [[4, 4], [4, 4]], G), u(a, U), u(a, V), u(b, W).
    """
    model = plp.parse(mc(block, after="between_(Low, X) :- random(U), X is Low + U."))
    [atom] = next(model.sample("all(_)", seed=1))
    shares, counts, pair, one, same, other = atom.args[0]
    assert (shares, counts, pair[1] - pair[0]) == (approx([0, 1], abs=1e-4), [0, 5], approx(4))
    assert 7 < one == same < 8 and one != other
    for world in model.sample("c", "first(X), X = 1", any=True, count=8, seed=1):
        assert len({*world.values()}) == 1


FAULTS = [
    (mc("g:0.5.", after=DRAWING), "sampled(_)", "mc_sample_arg/4.*plp sample"),
    (mc("g:0.5.", after=DRAWING), "chart(_)", r":8:17: the dict c3.*plp draw"),
    (mc("g:0.5.", after=DRAWING), "graph(_)", "translation of g"),
    (pita("a:0.5."), "dt_solve(_, _)", "dt_solve/2.*plp dt"),
    (pita("abducible a."), "a", "plp map"),
    (mc(SWITCH), "two", "prism_memoization"),
    (mc("a :- random(_)."), "a", "random/1"),
    (mc("a :- {_ * _ =:= 1}."), "a", "cannot be solved"),
    (mc("g(X):gaussian(X, 0, 1)."), "g(0.5)", "no exact answer"),
    (mc("g(L, X):discrete(X, L)."), "g([a:0.9, b:0.9, c:0], _)", "not weights"),
    (mc("g(L, X):uniform(X, L)."), "g(_, _)", "not a distribution"),
    (pita("g(X):cauchy(X, 0, 1)."), "true", r":5:1: cauchy\(X,0,1\) is not"),
    (pita("g(X):uniform(Y, [1])."), "true", "must be a variable of"),
    (pita("a(P):P.", SINGLE), "true", "single_var"),
    (pita("n(1):0.5.", after="n(2)."), "true", ":7:1: n/1 has clauses both"),
    (pita(SWITCH + " :- set_sw(c, [0.5, 0.5])."), "true", "set twice"),
    (pita("map_query a."), "true", "map_query needs"),
    (pita("", ":- set_pita(deep, 1)."), "true", "no setting deep"),
    (pita("", ":- set_pita(depth, many)."), "true", "whole number"),
    (pita("", ":- if(sunny). :- endif."), "true", "sunny cannot be decided"),
    (pita("", ":- if(true)."), "true", ":3:1: this :- if has no"),
    (pita("", ":- else."), "true", "has no :- if"),
    (pita("", after="a :- b\nc."), "true", "syntax error"),
    (":- use_module(library(slipcover)).", "true", "plp lfi"),
]


@pytest.mark.parametrize(("source", "goal", "message"), FAULTS, ids=range(len(FAULTS)))
def test_what_has_no_meaning_is_named(source, goal, message):
    with pytest.raises(plp.PlpError, match=message):
        plp.parse(source).query(goal)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (mc("", ":- set_mc(k, 10)."), "k has no effect"),
        (mc("", ":- use_module(library(matrix))."), "no library(matrix)"),
        (mc("", ":- use_rendering(c3)."), "left out: use_rendering/1"),
        (pita("a:0.5. :- a."), "nothing is abducible"),
        (pita("a:0.5.", after="evidence(a)."), "conditions every answer"),
        (pita("d(X):discrete(X, [a:0.2, b:0.3])."), "counts as 0.8"),
    ],
)
def test_nothing_is_ignored_in_silence(source, message):
    [warning] = plp.parse(source).warnings
    assert message in warning.message


def test_the_dialect_reaches_added_text_and_loaded_files_but_no_others(tmp_path):
    (tmp_path / "main.pl").write_text(pita("", ":- consult(part)."))
    (tmp_path / "part.pl").write_text("p(X):uniform(X, [1, 2]).")
    (tmp_path / "plain.pl").write_text("% use_module(library(pita))\nx ~ gaussian(0, 4).")
    model = plp.load(tmp_path / "main.pl", tmp_path / "plain.pl").extend("y ~ gaussian(0, 4).")
    assert model.probability("p(1), x > 4, y(Y), Y > 4") == approx(0.5 * above(1) * above(2))


def test_the_prompt(tmp_path):
    (tmp_path / "a.pl").write_text(pita("map_query a:0.4. b:0.5 :- a."))
    entries = "prob(b, P).\n:map b\nbar(1, C).\n"
    run = subprocess.run(
        [*COMMAND, "repl", "a.pl"], input=entries, cwd=tmp_path, env=ENVIRONMENT,
        capture_output=True, text=True,
    )  # fmt: skip
    assert run.stdout.split() == ["prob(b,0.2):", "1", "a", "%", "Probability:", "0.2"]
    assert "plp draw" in run.stderr


def test_a_plain_program_does_not_load_the_dialect():
    script = "import sys, plp; plp.parse('0.5::capital.').query('capital'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], env=ENVIRONMENT, text=True)
    assert "plp.grounding.loader" in loaded and "cplint" not in loaded


def test_a_table_of_facts_reads_as_single_facts_do():
    rows = ["e(1, a):0.5.", "e(2, a) : 0.25 .", "e(3, X):0.5.", "e(4, a):0.9999999.", "e(2,a):0.2."]
    text = ":- use_module(library(pita)).\n:- pita.\n:- begin_lpad.\n{}\n:- end_lpad.\n"
    answers = plp.parse(text.format("\n".join(rows))).query("e(I, a)")
    assert [*answers.values()] == pytest.approx([0.5, 0.4, 0.5, 1], rel=1e-12)


def test_the_library_may_be_quoted():
    text = ":- use_module(library( 'pita' )).\n:- pita.\n:- begin_lpad.\na:0.3.\n:- end_lpad.\n"
    assert plp.parse(text).probability("a") == 0.3
