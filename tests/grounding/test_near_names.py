"""A constant that the program lacks, in a goal or an observation, gets a warning."""

import warnings

import pytest

import plp
from tests.processes import run

PEOPLE = "0.3::ill('Zoë'). 0.2::ill(bob). 0.5::coin(_). 0.1::ill('17'). 0.01::tired(_).\n"


def warned(text, *goals, **keywords):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        plp.parse(PEOPLE + text).query(*goals, **keywords)
    return [str(each.message) for each in caught]


@pytest.mark.parametrize(
    ("text", "goal", "given", "advice"),
    [
        ("", "ill('Zoe')", None, "'Zoe' occurs nowhere in the program (did you mean 'Zoë'?)"),
        ("", "tired('Zoe')", None, "did you mean 'Zoë'?"),
        ("", 'ill("bob")', None, "did you mean bob?"),
        ("", "ill(bobb)", None, "did you mean bob?"),
        ("", "ill(17)", None, "did you mean '17'?"),
        ("", "ill(quentin)", None, "quentin occurs nowhere in the program"),
        ("", "true", "\\+ill(zoe)", "did you mean 'Zoë'?"),
        ("evidence(ill('Bob'), false).", "true", None, ":2:1: 'Bob' occurs nowhere"),
        ("evidence(ill(Bob)).", "true", None, "Bob is a variable"),
        ("", "true", "ill(Zoe)", "did you mean 'Zoë'?"),
    ],
)
def test_a_slip_is_named(text, goal, given, advice):
    [message] = warned(text, goal, given=given)
    assert advice in message


@pytest.mark.parametrize("goal", ["coin(c17)", "ill(bob)", "ill(Bob)", "member(x, [y])"])
def test_what_may_be_meant_passes(goal):
    assert warned("evidence(ill(Person)).", goal) == []


def test_the_command_points_at_the_query():
    finished = run("-", stdin=PEOPLE + "query(ill(zoe)).")
    assert finished.stdout == "ill(zoe):\t0\n" and "<stdin>:2:1: warning: zoe" in finished.stderr


def test_a_warning_has_the_callers_line():
    with pytest.warns(UserWarning, match="occurs nowhere") as caught:
        plp.parse("0.5::ill(bob).").bounds("ill(bobb)")
    assert caught[0].filename == __file__
