import csv
import json
import signal
import subprocess

import pytest

import plp
from tests.processes import COMMAND, ENVIRONMENT, output, run
from tests.tasks.filtering.test_filter import PUMP
from tests.tasks.filtering.test_particles import WALK

ROWS = 'gauge,smoke,load\n53.5,false,high\n,"likelihood(2, 1)",\n\n57,1,low\n'
SHEET = "gauge;smoke;load\r\n53,5;FALSE;high\r\n;likelihood(2, 1);\r\n+57;1;low\r\n"
STEPS = [
    {"gauge": 53.5, "smoke": False, "load": "high"},
    {"smoke": [2, 1]},
    {"gauge": 57, "smoke": True},
]
TERMS = "% A day.\ngauge = 53.5, \\+smoke, load(high).\nevidence(smoke, likelihood(2,1)).\n"
TERMS += "observation(gauge, 57). smoke.\n"


@pytest.fixture
def pump(tmp_path):
    (tmp_path / "pump.pl").write_text(PUMP)
    return tmp_path / "pump.pl"


def worn():
    stream = plp.parse(PUMP).filter()
    return [stream.step(each)["worn"] for each in STEPS]


@pytest.mark.parametrize("steps", [ROWS, SHEET, TERMS, "\n".join(map(json.dumps, STEPS))])
def test_each_format_of_steps(pump, steps):
    expected = "".join(f"{at}\tworn(T): {p:.8g}\n" for at, p in enumerate(worn(), 1))
    assert output("filter", pump, stdin=steps) == expected


def test_json_and_csv_with_forecasts_and_kept_columns(pump):
    words = "filter", pump, "-g", "worn", "-g", "gauge(T)", "--ahead", 2, "--keep", "clock"
    steps = "clock,smoke\n09:00,false\n09:05,true\n"
    first, second = map(json.loads, output(*words, "--json", stdin=steps).splitlines())
    assert (second["time"], second["kept"], second["ahead"][0]["time"]) == (
        2,
        {"clock": "09:05"},
        4,
    )
    assert second["distributions"]["gauge(T)"]["mean"] == pytest.approx(55)
    row, _ = csv.DictReader(output(*words, "--format", "csv", stdin=steps).splitlines())
    assert (row["clock"], float(row["log_likelihood"])) == ("09:00", first["log_likelihood"])
    assert float(row["worn(T+2)"]) == first["ahead"][0]["answers"]["worn(T)"]
    assert float(row["gauge(T) mean"]) == first["distributions"]["gauge(T)"]["mean"]


def test_csv_has_columns_for_answers_that_come_later(tmp_path):
    (tmp_path / "n.pl").write_text("n(0,0). n(K,T) :- T > 0, S is T-1, n(N,S), K is N+1.")
    finished = run(
        "filter", tmp_path / "n.pl", "-g", "n(K,T)", "--format", "csv", stdin="true.\n" * 12
    )
    assert [row["n(2,T)"] for row in csv.DictReader(finished.stdout.splitlines())][:3] == [
        "0.0",
        "1.0",
        "0.0",
    ]
    assert finished.returncode == 1 and "no column for n(10,T)" in finished.stderr


def test_estimates_are_marked_and_repeat(tmp_path):
    (tmp_path / "walk.pl").write_text(WALK)
    words, steps = ("filter", tmp_path / "walk.pl", "-g", "level(T)"), "gauge\n0.5\n\n0.7\n"
    assert "--particles" in run(*words, stdin=steps).stderr
    one, two = (output(*words, "--particles", 500, "-s", 1, stdin=steps) for _ in range(2))
    assert one == two and one.count("% estimates, effective size") == 3


@pytest.mark.parametrize(
    ("steps", "complaint"),
    [
        ("smoke,worn\n0,0\n1,0\n", "<stdin>:3:1: error: at time 2, smoke(T) and \\+worn(T) cannot"),
        ("smoke,worn\n0,0\n1\n", "<stdin>:3:1: error: the header has 2 columns"),
        ("smoke,smoke\n", "<stdin>:1:1: error: each column"),
        ("smok\n1\n", "<stdin>:2:1: error: smok is of no predicate"),
        ("true.\nsmoke, gauge = = 3.\n", "<stdin>:2:"),
        ('{}\n{"smoke": tru}\n', "<stdin>:2:1: error: this is no JSON"),
        ("{}\n[1]\n", "<stdin>:2:1: error: a step is a JSON object"),
    ],
)
def test_an_error_gives_its_line(pump, steps, complaint):
    finished = run("filter", pump, stdin=steps)
    assert finished.returncode == 1 and complaint in finished.stderr


def test_going_on_keeps_the_time_and_the_facts(pump):
    finished = run("filter", pump, "--keep-going", stdin="load(high), smoke, \\+worn.\n).\ntrue.\n")
    assert finished.stdout == output("filter", pump, stdin="load(high).\ntrue.\ntrue.\n")
    assert finished.returncode == 1 and "of 2 steps were left out" in finished.stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_each_line_is_flushed_and_a_signal_saves_the_state(pump, stop):
    words = ["filter", str(pump), "--json", "--state", str(pump.with_suffix(".json"))]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([*COMMAND, *words], env=ENVIRONMENT, text=True, **pipes) as process:
        for time, step in enumerate(STEPS[:2], 1):
            print(json.dumps(step), file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline())["time"] == time
        process.send_signal(stop)
        assert process.wait(60) == 130
    last = json.loads(output(*words, stdin=json.dumps(STEPS[2])))
    assert (last["time"], last["answers"]["worn(T)"]) == (3, worn()[2])


def test_an_error_saves_the_state_before_it(pump):
    words = "filter", pump, "--state", pump.with_suffix(".json")
    assert run(*words, stdin="true.\nsmoke, \\+worn.\n").returncode == 1
    assert output(*words, stdin="smoke.\n") == "2\tworn(T): 1\n"


@pytest.mark.parametrize("words", [["--ahead", "0"], ["--save-every", "5"], ["--state", "pump.pl"]])
def test_wrong_usage(pump, words):
    assert run("filter", "pump.pl", *words, cwd=pump.parent).returncode == 2


@pytest.mark.parametrize(
    ("cell", "message"), [("ERR", "not a number"), ("1,234", "thousands"), ("1e12", "too far")]
)
def test_a_bad_reading_is_named(pump, cell, message):
    finished = run("filter", pump, stdin=f"gauge;smoke\n{cell};false\n")
    assert finished.returncode == 1 and message in finished.stderr


def test_a_far_reading_still_says_which_cause_is_likelier(pump):
    assert output("filter", pump, stdin="gauge\n99999\n") == "1\tworn(T): 1\n"
