"""A flag that is given twice counts both times, or is wrong usage."""

from argparse import SUPPRESS

import pytest

from plp.cli.commands.table import SUMMARIES, command_named
from plp.cli.flags import UsageError
from plp.cli.grammar import flags_of
from tests.processes import ACADEMIC, output, run


@pytest.mark.parametrize("name", SUMMARIES)
def test_no_flag_of_any_command_drops_a_value(name):
    for flag, action in flags_of(name, command_named(name)).known.items():
        if action.nargs == 0 or action.help == SUPPRESS:
            continue
        one, other, *_ = action.choices or ["1", "0" if action.metavar == "P" else "2"]
        command = command_named(name)
        flags_of(name, command_named(name)).fill(command_named(name), [flag, one, flag, one])
        try:
            flags_of(name, command).fill(command, [flag, one, "p.pl", flag, other])
        except UsageError as error:
            assert "contradict each other" in error.message, flag
        else:
            lists = [each for each in vars(command).values() if isinstance(each, list)]
            assert [one, other] in [[*map(str, each)] for each in lists], flag


@pytest.mark.parametrize("words", ["-t 5 --timeout=6", "--json --format csv"])
def test_two_spellings_of_a_flag_may_not_differ(words):
    failed = run(ACADEMIC, *words.split())
    assert failed.returncode == 2 and "contradict each other" in failed.stderr


def test_at_the_prompt_a_flag_may_replace_a_setting_but_not_another_flag():
    entries = ":options -t 50\n:options -t 60 -t 70\n:any true -t 80\n:any true -t 80 -t 90\n"
    finished = run("repl", "-t", "40", stdin=entries)
    assert finished.stdout == "true:\t1\n"
    assert "-t 60 and -t 70" in finished.stderr and "-t 80 and -t 90" in finished.stderr


def test_each_table_has_its_own_column_of_probabilities(tmp_path):
    (tmp_path / "e.csv").write_text("a,conf\nx,0.9\n")
    (tmp_path / "f.csv").write_text("b,score\ny,0.5\n")
    words = ["--facts", "e.csv", "--facts", "f.csv", "-g", "e(_)", "-g", "f(_)"]
    words += ["--probability", "conf", "--probability", "score"]
    assert output(*words, cwd=tmp_path) == "e(x):\t0.9\nf(y):\t0.5\n"
    assert "no table has the column q" in run(*words, "--probability=q", cwd=tmp_path).stderr
    assert "e has several columns" in run(*words, "--probability=a", cwd=tmp_path).stderr
