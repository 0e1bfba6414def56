"""What a step can be told, what a belief answers, and the saved state."""

import json
import math

import numpy as np
import pytest

import plp
from tests.tasks.filtering.test_particles import WALK

PUMP = """:- dynamic load/2, serviced/1.
0.3::cheap.
0.1::worn(T) :- T > 0, cheap.
0.2::worn(T) :- load(high,T).
worn(T) :- T > 1, S is T-1, worn(S), \\+serviced(T).
gauge(T) ~ normal(55,3) :- worn(T).
gauge(T) ~ normal(50,3) :- \\+worn(T).
0.6::sound(hum,T); 0.4::sound(rattle,T) :- worn(T).
sound(hum,T) :- \\+worn(T).
0.5::smoke(T) :- worn(T).
query(worn(100)).
"""


def pump(*goals, **keywords):
    return plp.parse(PUMP).filter(*goals, **keywords)


@pytest.mark.parametrize(
    "step",
    [
        ({"gauge": 53, "smoke": False, "sound": "hum", "load": "high", "serviced": None},),
        ({"gauge(T)": np.float32(53), "smoke": np.False_, "sound(hum)": 1}, "load(high)"),
        ("gauge = 53, \\+smoke, sound(hum), load(high)",),
        (
            [
                "observation(gauge(T), 53.0)",
                "evidence(smoke, false)",
                "evidence(sound(hum))",
                "1::load(high)",
            ],
        ),
        ({"gauge": 53.0, "smoke": (0, 1), plp.Term("sound", "hum"): True, "load(high)": 1.0},),
    ],
)
def test_the_ways_to_tell_a_step(step):
    given = {"gauge(1)": 53, "smoke(1)": False, "sound(hum,1)": True}
    expected = plp.parse(PUMP, "load(high,1).").probability("worn(1)", given)
    assert pump().step(*step)["worn"] == pytest.approx(expected)


@pytest.mark.parametrize("blank", [None, math.nan, np.float32("nan")])
def test_a_missing_reading(blank):
    assert pump().step({"gauge": blank, "smoke": blank, "sound": blank}) == pump().step()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"gage": 1}, "gage is of no predicate.*gauge/1"),
        ({"gauge": math.inf}, "no value"),
        ({"gauge": "high"}, r"gauge\(T\) = high is impossible"),
        ({"smoke": 0.5}, "two likelihoods"),
        ({"smoke": (1, -1)}, "two likelihoods"),
        ({"smoke": (0, 0)}, "the likelihood of smoke"),
        ({"smoke(7)": True}, "not about this step"),
        ({"load(_)": True}, "not ground"),
        ({"load(high)": 2}, "not a number from 0 to 1"),
        ({"gauge": 50, "smoke": True, "worn": False}, r"smoke\(T\) and \\\+worn\(T\) cannot hold"),
        ("3", "neither a fact nor"),
    ],
)
def test_a_bad_step_loses_nothing(given, message):
    one, two = pump(), pump()
    one.step({"gauge": 54}), two.step({"gauge": 54})
    with pytest.raises(plp.PlpError, match=message):
        one.step(given)
    assert one.step({"gauge": 52}) == two.step({"gauge": 52})
    assert (one.time, one.log_likelihood) == (2, two.log_likelihood)


def test_skipping_keeps_the_facts():
    assert pump().skip("load(high), smoke, \\+worn") == pump().step("load(high)")


def test_a_belief():
    belief = pump("sound(V,T)", "gauge", "cheap", "T > 1, S is T-1, worn(S)").step("cheap")
    assert (belief.time, belief["cheap"], belief["sound(knock)"]) == (1, 1.0, 0.0)
    assert belief["sound(rattle,T)"] == belief["sound(rattle)"] == pytest.approx(0.04)
    assert belief.distribution("gauge").mean == pytest.approx(50.5)
    assert belief.log_likelihood == pytest.approx(math.log(0.3))
    for key in "smoke", "sound(hum,7)":
        with pytest.raises(KeyError):
            belief[key]


def test_a_forecast_takes_steps_and_changes_nothing():
    stream = pump()
    planned = stream.forecast(["load(high)", "serviced"])
    assert stream.time == 0
    assert planned == [stream.step("load(high)"), stream.step("serviced")]


def test_the_time_may_have_any_name_and_place():
    model = plp.parse("0.5::at(0,a). 0.5::at(Day,X) :- Day > 0, Eve is Day-1, at(Eve,X).")
    belief = model.filter("at(Day,X)", time="Day", start=0).forecast(3)[2]
    assert belief["at(a)"] == belief["at(Day,a)"] == pytest.approx(0.125)


def test_a_predicate_without_clauses_is_warned_of():
    with pytest.warns(UserWarning, match="wron/1 has no clauses"):
        plp.parse("0.5::worn(T) :- T > 1, S is T-1, wron(S).").filter("worn(T)")


@pytest.mark.parametrize(
    "keywords", [{"time": "t"}, {"start": 1.5}, {"particles": 0}, {"seed": -1}]
)
def test_a_bad_setting(keywords):
    with pytest.raises(plp.PlpError, match=next(iter(keywords))):
        pump(**keywords)


def test_a_program_without_time():
    with pytest.raises(plp.ProgramError, match="time argument"):
        plp.parse("0.5::a.").filter("a")


@pytest.mark.parametrize(("text", "goal"), [(PUMP, "worn(T)"), (WALK, "level(T) > 50")])
@pytest.mark.parametrize("cut", [0, 1, 4])
def test_a_resumed_filter_goes_on_to_the_last_bit(tmp_path, text, goal, cut):
    steps = [{"gauge": reading} for reading in (5.1, 5.3, 4.9, 5.0, None, 5.4)]
    stream = plp.parse(text).filter(goal, start=3, particles=200)
    for step in steps[:cut]:
        stream.step(step)
    stream.save(tmp_path / "state")
    resumed = plp.parse("% Another layout.\n" + text).filter(goal, resume=tmp_path / "state")
    for step in steps[cut:]:
        assert resumed.step(step) == stream.step(step)
    assert (resumed.time, resumed.log_likelihood) == (8, stream.log_likelihood)


def test_a_state_that_does_not_fit(tmp_path):
    path, stream = tmp_path / "state", pump()
    stream.step()
    stream.save(path)
    with pytest.raises(plp.PlpError, match="another program"):
        plp.parse(PUMP.replace("0.3::", "0.4::")).filter(resume=path)
    with pytest.raises(plp.PlpError, match="other atoms"):
        pump("S is T-1, smoke(S)", resume=path)
    with pytest.raises(plp.PlpError, match="starts at 1"):
        pump(start=0, resume=path)
    text = path.read_text()
    for changed, message in [
        (text[:-30], "not a filter's"),
        ("[]", "not a filter's"),
        (json.dumps(json.loads(text) | {"version": 2}), "version 2"),
        (json.dumps(json.loads(text) | {"start": "x"}), "has been changed"),
    ]:
        path.write_text(changed)
        with pytest.raises(plp.PlpError, match=message):
            pump(resume=path)
