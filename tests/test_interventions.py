"""Interventions and counterfactuals agree with running each world twice."""

import math
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import plp
from tests.oracle import Rule, instantiate, least_model, reachable, well_founded
from tests.processes import output
from tests.random_programs import MAX_WORLDS, PROGRAMS
from tests.test_against_oracle import close_to


def twice(program, settings):
    """For each world: its weight, its true atoms, and those with the atoms set."""
    rules, distributions = instantiate(program)
    forced = [Rule(atom, frozenset(), frozenset(), None, 0) for atom in settings if settings[atom]]
    derivable = least_model(rules + forced, set())
    rules = reachable([rule for rule in rules if rule.positive <= derivable], program.asked())
    choices = sorted({rule.choice for rule in rules if rule.choice is not None})
    assume(math.prod(len(distributions[choice]) for choice in choices) <= MAX_WORLDS)
    for values in product(*(range(len(distributions[choice])) for choice in choices)):
        picked = dict(zip(choices, values, strict=True))
        active = [rule for rule in rules if picked.get(rule.choice, rule.value) == rule.value]
        actual = well_founded(active)
        imagined = well_founded([rule for rule in active if rule.head not in settings] + forced)
        assume(actual[0] == actual[1] and imagined[0] == imagined[1])
        yield math.prod(distributions[at][picked[at]] for at in choices), actual[0], imagined[0]


@given(PROGRAMS, st.data())
def test_random_programs(program, data):
    atoms = sorted({atom for atom in program.atoms() if not atom.variables()})
    settings = data.draw(
        st.dictionaries(st.sampled_from(atoms), st.booleans(), min_size=1, max_size=2)
    )
    seen = [
        (weight, imagined)
        for weight, actual, imagined in twice(program, settings)
        if all((atom in actual) == holds for atom, holds in program.evidence)
    ]
    likelihood = sum(weight for weight, _ in seen)
    model, do = plp.parse(str(program)), {str(atom): holds for atom, holds in settings.items()}
    if not likelihood:
        with pytest.raises(plp.EvidenceError):
            model.query(do=do)
        return
    answers = model.query(do=do)
    assert answers.evidence_probability == close_to(likelihood)
    for atom in program.queries:
        exact = Fraction(sum(weight for weight, true in seen if atom in true)) / likelihood
        assert answers[str(atom)] == close_to(exact), atom


SQUAD = """
    0.6::order.
    0.1::nervous.
    shoots(a) :- order.
    shoots(a) :- nervous.
    shoots(b) :- order.
    dead :- shoots(_).
"""


def test_setting_is_not_seeing():
    model = plp.parse(SQUAD)
    assert model.probability("dead", given="\\+shoots(a)") == 0
    assert model.probability("dead", do="\\+shoots(a)") == pytest.approx(0.6)
    assert model.probability("dead", "dead", do="\\+shoots(a)") == pytest.approx(0.6 / 0.64)
    assert model.probability("dead", "dead", do="\\+shoots(_)") == 0
    assert model.probability("dead", do="\\+shoots(_), shoots(b)") == 1


def test_open_goals_and_evidence_have_the_answers_of_their_own_world():
    model = plp.parse("""
        friend(ann). friend(bob).
        0.5::comes(P) :- friend(P).
        evidence(comes(_)).
        query(comes(P)) :- friend(P).
    """)
    assert model.query(do={"friend(bob)": False, "friend(cy)": True}) == {
        "comes(ann)": 1.0,
        "comes(cy)": 0.5,
    }


def test_a_set_atom_is_certain_and_has_one_proof():
    model = plp.parse("""
        p(1). p(1). 0.5::p(2). p(3).
        \\+p(4).
        first(X) :- p(X), !.
    """)
    do = ["p(1)", "\\+p(2)", "p(4)"]
    assert model.probability("findall(X, p(X), L), msort(L, [1,3,4])", do=do) == 1
    assert model.query("first(X)", do="\\+p(1), \\+p(2)") == {"first(3)": 1.0}


def test_setting_an_atom_breaks_its_loop():
    assert plp.parse("a :- \\+b. b :- \\+a.").query("a", "b", do="a") == {"a": 1.0, "b": 0.0}


def test_the_rules_of_a_set_atom_are_not_run():
    model = plp.parse("""
        ?::call_on(ann). ?::call_on(bob).
        n(N) :- M is N + 1, n(M).
        0.5::buys(P) :- call_on(P), n(0).
    """)
    strategy = ["call_on(ann)", "\\+call_on(_)", "n(0)"]
    assert model.query("buys(_)", do=strategy) == {"buys(ann)": 0.5}


def test_the_worlds_share_the_choices_of_builtins():
    model = plp.parse("""
        lucky.
        draw(X) :- lucky, select_uniform(id, [1,2,3], X, _).
        draw(X) :- \\+ lucky, select_uniform(id, [1,2,3], Y, _), X is Y + 10.
    """)
    assert model.probability("draw(12)", given="draw(2)", do="\\+lucky") == 1


@pytest.mark.parametrize(
    ("do", "words"),
    [
        ("shots(a)", "does not define shots/1 .did you mean shoots/1"),
        ("shoots(_)", "not ground"),
        (["order", "\\+order"], "both true and false"),
        ("3", "not an atom"),
        ("order ; nervous", "does not define ;/2 .name an atom"),
        ("member(1, [])", "does not define member/2"),
        ("\\+likes(ann)", r"likes\(.*\) is not ground, and only part of it is set"),
    ],
)
def test_refusals(do, words):
    with pytest.raises(plp.ProgramError, match=words):
        plp.parse(SQUAD, "likes(_).").query("likes(X), X = bob", do=do)


def test_the_command():
    words = ["-g", "dead", "--given", "dead", "--do", "\\+shoots(a)", "--do", "nervous"]
    assert output("query", "-", *words, stdin=SQUAD) == "dead:\t0.9375\n"
