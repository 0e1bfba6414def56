"""`plp sample` and `plp query --bounds` as processes."""

import json
import re
import signal
import subprocess

import pytest

from plp.circuit.scaled import Scaled
from plp.results.figures import Figure
from tests.benchmarks.programs import program
from tests.processes import COMMAND, ENVIRONMENT, output, run

SURE = "1.0::a. 0.0::b. t(c). query(a). query(b). query(t(c))."


@pytest.mark.parametrize(
    ("flags", "printed"),
    [
        ("-N 2", "a.\nt(c).\n----------------\na.\nt(c).\n"),
        ("-n 2 --oneline --strip-tag", "a. c.\na. c.\n"),
        ("--as-evidence", "evidence(a).\nevidence(\\+b).\nevidence(t(c)).\n"),
        ("--oneline --with-facts --with-probability", "a. t(c). \\+b. % Probability: 1\n"),
        ("--json", '{"atoms": {"a": true, "b": false, "t(c)": true}}\n'),
    ],
)
def test_the_forms_of_a_sample(flags, printed):
    assert output("sample", "-", *flags.split(), stdin=SURE) == printed


def test_a_value_is_printed_as_source():
    text = "fixed('A b')::x. fixed(-1)::y. query(x). query(y)."
    assert output("sample", "-", "--oneline", stdin=text) == "x = 'A b'. y = -1.\n"


def test_flags_that_contradict_each_other_are_wrong_usage():
    assert run("sample", "-", "--estimate", "--oneline", stdin=SURE).returncode == 2


def test_a_time_limit_ends_with_the_bounds_so_far():
    finished = run("query", "-", "--bounds", "-t", 2, "--json", stdin=program("smokers", 120)[0])
    found = json.loads(finished.stdout)
    assert (finished.returncode, found["exact"]) == (0, False)
    assert "time limit" in finished.stderr
    assert all(0 <= each["low"] <= each["high"] <= 1 for each in found["bounds"])


def test_an_interrupt_ends_with_the_bounds_so_far(tmp_path):
    path = tmp_path / "grid.pl"
    path.write_text(program("grid", 14)[0] + "last :- writeln(grounded). query(last).")
    with subprocess.Popen(
        [*COMMAND, "query", path, "--bounds"],
        env=ENVIRONMENT,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        process.stderr.readline()
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.5)
        process.send_signal(signal.SIGINT)
        printed, said = process.communicate(timeout=60)
    assert "interrupted" in said
    assert re.search(r"^path\(.*\):\t\[.*, .*\]$", printed, re.M)


def test_bounds_are_rounded_outwards_at_any_size():
    def interval_text(low, high):
        return Figure("bounds", None, low, high).text()

    assert interval_text(Scaled(0.123456789), Scaled(0.200000001)) == "[0.12345678, 0.20000001]"
    assert interval_text(Scaled(), Scaled(1.0, -10.0)) == "[0, 2.3078688e-771]"
