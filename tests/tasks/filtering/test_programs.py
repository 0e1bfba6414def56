"""Ways of writing a program that a filter follows, and ways that it refuses."""

import math

import pytest

import plp
from tests.tasks.filtering.history import check_stream

SENSOR = "\n0.9::ring(T) :- on(T). 0.2::ring(T)."
RINGS = [{"ring(T)": each} for each in (True, False, None, True, (2, 1), True, False, False, True)]
STAY = "0.2::on(T) :- T > 0. 0.7::on(T) :- T > 1, S is T-1, on(S). "

FOLLOWED = {
    "an initial clause": "0.5::on(0). 0.7::on(T) :- T > 0, S is T-1, on(S).",
    "initial rules": "0.5::on(0). 0.6::on(1) :- on(0). 0.7::on(T) :- T > 1, S is T-2, on(S).",
    "succ": "0.5::on(0). 0.7::on(T) :- succ(S,T), \\+on(S). "
    "0.4::on(T) :- succ(S,T), succ(R,S), on(R).",
    "forward": "0.5::on(0). 0.7::on(T) :- on(S), T is S+1, T < 20.",
    "a helper": "0.5::on(0). 0.7::on(T) :- last(T,S), on(S). last(A,B) :- A > 0, B is A-1.",
    "a table of steps": "0.5::on(0). step(T) :- between(0,20,T). "
    "0.7::on(T) :- step(S), T is S+1, on(S).",
    "either lag": "0.3::on(T) :- T > 0. 0.5::on(T) :- T > 3, (S is T-1 ; S is T-3), on(S).",
    "a window": "0.3::hit(T). on(T) :- L is T-2, \\+ (between(L,T,S), hit(S)).",
    "a count": "0.5::hit(T). on(T) :- aggregate_all(count, (between(0,2,D), S is T-D, hit(S)), 2).",
    "a condition": "0.3::on(0). P::on(T) :- T > 0, S is T-1, (on(S) -> P = 0.9 ; P = 0.1).",
    "a cut": "0.3::on(0). on(T) :- T =< 0, !, fail. 0.8::on(T) :- S is T-1, \\+on(S).",
    "a period": STAY + "0.5::on(T) :- H is T mod 3, night(H). night(0).",
    "a threshold": STAY + "0.5::on(T) :- T - 2 > 3.",
    "particular times": STAY + "on(7). 0.5::on(4). 0.5::\\+on(5).",
    "a shared cause": STAY + "0.1::bad(M). 0.5::on(T) :- member(M,[a,b]), bad(M).",
    "a shared number": STAY + "wear ~ normal(0,1). old :- wear > 1. 0.5::on(T) :- old.",
    "a known number": STAY + "k ~ uniform(0,1). observation(k, 0.3). k::on(T).",
    "past evidence": STAY
    + "0.5::on(0). 0.5::on(1) :- on(0). evidence(ring(0)). 0.5::x. evidence(x).",
    "a die": "d(T) ~ in_range(1,3). on(T) :- S is T-1, d(T) > d(S).",
    "a counter": "n(0,0). 0.5::n(K,T); 0.5::n(N,T) :- T > 0, S is T-1, n(N,S), K is N+1. "
    "on(T) :- n(2,T).",
}
IRREGULAR = {
    "a selection": "on(T) :- select_uniform(id(T), [a,b,c], a, _).",
    "a weight": STAY + "P::on(T) :- T > 0, P is 1/(T+1).",
    "a limit in a fact": STAY + "0.5::on(T) :- end(N), T > N. end(4).",
    "a time as data": "0.3::hit(T). at(0,0). at(T,T) :- T > 0, hit(T). on(T) :- at(L,T), T-L > 1. "
    "at(L,T) :- T > 0, S is T-1, at(L,S), \\+hit(T).",
    "a list of times": STAY + "on(T) :- member(T, [3,6]).",
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", FOLLOWED)
def test_a_program_is_followed(name):
    assert check_stream(FOLLOWED[name] + SENSOR, ["on(T)"], RINGS) == len(RINGS)


@pytest.mark.parametrize("name", IRREGULAR)
def test_a_use_of_the_time_itself_is_right_and_warned_of(name):
    with pytest.warns(UserWarning, match="compiled anew"):
        check_stream(IRREGULAR[name] + SENSOR, ["on(T)"], RINGS)


@pytest.mark.parametrize(
    ("clause", "cause"),
    [
        (
            "ever(T) :- between(1,T,S), on(S).",
            r"ever\(T\), since on\(S\) may look back without bound",
        ),
        ("ever :- on(_).", "without bound"),
        ("on(T) :- T > 1, S is T // 2, on(S).", "without bound"),
        ("on(T) :- T > 1, on(1).", "without bound"),
        ("on(T) :- \\+ring(S), T is S+1.", "without bound"),
        ("on(T) :- lag(D), S is T-D, on(S). lag(2).", "without bound"),
        ("on(T) :- U is T+1, ring(U).", "neither now nor"),
        ("on(s(T)) :- on(T).", "neither a variable nor an integer"),
        ("0.5::on(T); 0.5::on(S) :- S is T-1.", "about one time"),
        ("on(T) :- G = ring(T), call(G).", "a goal in a variable"),
        ("on(T) :- subquery(ring(T), P), P > 0.5.", "subquery"),
        ("n(N,T) :- findall(x, on(T), L), length(L,N).", "the number of proofs"),
        ("on(T) :- select_uniform(id, [a,b], a, _).", "share the choice"),
        ("0.1::b(M,T). on(T) :- S is T-1, b(_,S).", "cannot list"),
        (
            "b(M,T) :- M \\= a, m(M), ring(T). m(b). on(T) :- S is T-1, m(M), b(M,S), b(_,S).",
            "cannot list",
        ),
        ("k ~ normal(0,1). name(k). on(T) :- name(K), K > 1.", "the value of k"),
        ("evidence(ring(5)).", "after the first step"),
        ("evidence(ring(T)) :- between(1,1,T).", "after the first step"),
    ],
)
def test_a_clause_is_refused_by_its_place(clause, cause):
    with pytest.raises(plp.ProgramError, match=cause) as caught:
        plp.parse(f"{STAY}{SENSOR}\n{clause}").filter("on(T)")
    assert caught.value.span.line == 3


def test_relations_and_facts():
    text = """:- dynamic fix/2.
        machine(a). machine(b). feeds(a,b).
        0.1::broken(M,T) :- machine(M), T > 0.
        broken(M,T) :- T > 1, S is T-1, broken(M,S), \\+fix(M,S).
        0.3::broken(M,T) :- feeds(N,M), broken(N,T).
        0.8::noise(T) :- broken(_,T). 0.1::noise(T)."""
    fixes = [{}, {"fix(a,T)": True}, {"fix(b,T)": 0.5}, {}, {"fix(a,T)": True, "broken(b,T)": 0.2}]
    steps = [({"noise(T)": at != 3}, facts) for at, facts in enumerate(fixes * 2)]
    check_stream(text, ["broken(M,T)"], steps)


def test_a_reading_that_later_steps_use_is_exact():
    text = (
        STAY
        + "x(0) ~ fixed(0). x(T) ~ normal(K*x(S), 1) :- T > 0, S is T-1, (on(T) -> K = 1 ; K = 0)."
    )
    whole, given = plp.parse(text), {}
    stream = whole.filter("on(T)")
    for time, reading in enumerate([0.3, 1.5, 2, -1.25], 1):
        belief, given[f"x({time})"] = stream.step({"x": reading}), reading
        assert belief["on"] == pytest.approx(whole.probability(f"on({time})", given), rel=1e-9)
    assert not belief.is_estimate


def test_a_reading_that_is_looked_up():
    text = STAY + "d(T) ~ poisson(2). 0.5::on(T) :- value(d(T),V), odd(V). odd(1). odd(3)."
    stream = plp.parse(text).filter("on(T)")
    assert [stream.step({"d": 1})["on"], stream.step({"d": 2})["on"]] == pytest.approx([0.6, 0.536])


def test_a_point_mass_outweighs_a_density_until_it_is_ruled_out():
    text = """0.1::dead(T) :- T > 0. dead(T) :- T > 1, S is T-1, dead(S).
        g(T) ~ fixed(0) :- dead(T). g(T) ~ normal(1,1) :- \\+dead(T)."""
    check_stream(text, ["dead(T)"], [{"g(T)": each} for each in (1.5, 0, 0, 0.5, 0, 2.0, 0)])


def test_a_state_too_unlikely_for_a_float_comes_back():
    stream = plp.parse("0.5::coin. 0.999::up(T) :- coin. 0.001::up(T) :- \\+coin.").filter("coin")
    for _ in range(500):
        belief = stream.step({"up": False})
    assert belief.log_probabilities == pytest.approx([-500 * math.log(999)])
    for _ in range(500):
        belief = stream.step({"up": True})
    assert belief["coin"] == pytest.approx(0.5, rel=1e-9)


def test_independent_parts_are_kept_apart():
    text = "0.1::b(M,T) :- between(1,60,M), T > 0. b(M,T) :- T > 1, S is T-1, b(M,S)."
    assert plp.parse(text).filter("b(M,T)").forecast(3)[-1]["b(60)"] == pytest.approx(1 - 0.9**3)


def test_states_that_are_ruled_out_are_dropped():
    text = "0.5::b(M,T) :- between(1,9,M), k(T). 0.9::k(T). n(T) :- S is T-1, b(_,S)."
    steps = [{f"b({at},T)": at == time for at in range(1, 5)} for time in range(3)]
    check_stream(text, ["n(T)"], steps)
