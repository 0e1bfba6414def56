"""Interventions and counterfactuals agree with running each world twice."""

import math
from collections import defaultdict
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import plp
from tests.oracle import (
    Atom,
    Literal,
    Oracle,
    Rule,
    instantiate,
    least_model,
    reachable,
    well_founded,
)
from tests.processes import output
from tests.random_programs import MAX_WORLDS, PROGRAMS, fits_the_oracle, networks
from tests.tasks.test_against_oracle import close_to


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


def ground_disjunctions(program, settings):
    """The heads of each. Heads with variables count where the body has a proof under the settings.

    The oracle and the grounder may differ on whether a negation has one, so none may decide it.
    """
    clauses = [clause for clause in program.clauses if len(clause.heads) > 1]
    found = [set(each.heads) for each in clauses if not any(map(Atom.variables, each.heads))]
    if len(found) == len(clauses):
        return found
    rules, _ = instantiate(program._replace(queries=(*program.queries, *settings)))
    forced = [Rule(atom, frozenset(), frozenset(), None, 0) for atom in settings if settings[atom]]
    kept = [rule for rule in rules if rule.head not in settings] + forced

    def instances(rules, kept):
        derivable, heads = least_model(kept, set()), defaultdict(set)
        for rule in rules:
            if rule.choice is not None and rule.positive <= derivable:
                heads[rule.choice].add(rule.head)
        return {frozenset(each) for each in heads.values() if len(each) > 1}

    positive = [[rule for rule in some if not rule.negative] for some in (rules, kept)]
    given_outright = set(map(frozenset, found))
    assume(instances(rules, kept) | given_outright == instances(*positive) | given_outright)
    return [*instances(rules, kept), *found]


def other_values(program, settings, atom):
    """The atom's fellow heads, and theirs in turn if they never hold with it."""
    disjunctions = ground_disjunctions(program, settings)

    def fellows(atoms):
        return {head for heads in disjunctions if heads & atoms for head in heads} - {atom}

    def never_with(other):
        oracle = Oracle(program._replace(queries=(atom, other), evidence=()))
        assume(oracle.world_count() <= MAX_WORLDS and not oracle.has_undecided_atom())
        return not oracle.weight_of([Literal(atom), Literal(other)])

    values = {head for head in fellows({atom}) if not settings.get(head) or never_with(head)}
    while more := set(filter(never_with, fellows(values) - values)):
        values |= more
    return values


@given(PROGRAMS, st.data())
def test_random_programs(program, data):
    atoms = sorted({atom for atom in program.atoms() if not atom.variables()})
    settings = data.draw(
        st.dictionaries(st.sampled_from(atoms), st.booleans(), min_size=1, max_size=2)
    )
    agrees_with_the_oracle(program, settings)


@given(networks().filter(fits_the_oracle), st.data())
def test_values_of_random_variables(program, data):
    heads = sorted({head for clause in program.clauses for head in clause.heads})
    chosen = data.draw(st.lists(st.sampled_from(heads), min_size=1, max_size=2))
    agrees_with_the_oracle(program, dict.fromkeys(chosen, True))


def agrees_with_the_oracle(program, settings):
    model, do = plp.parse(str(program)), {str(atom): holds for atom, holds in settings.items()}
    others = set()
    for atom in filter(settings.get, settings):
        others |= other_values(program, settings, atom)
    if any(map(settings.get, others)):
        with pytest.raises(plp.ProgramError, match="cannot both be set"):
            model.query(do=do)
        return
    seen = [
        (weight, imagined)
        for weight, actual, imagined in twice(program, settings | dict.fromkeys(others, False))
        if all((atom in actual) == holds for atom, holds in program.evidence)
    ]
    likelihood = sum(weight for weight, _ in seen)
    if not likelihood:
        with pytest.raises(plp.EvidenceError):
            model.query(do=do)
        return
    answers = model.query(do=do)
    shallow = model.bounds(do=do, depth=1)
    estimates = model.estimate(do=do, count=2000, seed=1, confidence=1 - 1e-6)
    assert answers.evidence_probability == close_to(likelihood)
    for atom in program.queries:
        exact = Fraction(sum(weight for weight, true in seen if atom in true)) / likelihood
        assert answers[str(atom)] == close_to(exact), atom
        low, high = shallow[str(atom)]
        assert low * (1 - 1e-9) <= exact <= high * (1 + 1e-9)
        assert estimates[str(atom)].low <= exact <= estimates[str(atom)].high
    first, *others = program.queries
    after = [(weight, true) for weight, true in seen if weight and first in true]
    if after and others:
        exact = Fraction(sum(w for w, true in after if others[0] in true)) / sum(
            w for w, _ in after
        )
        assert model.probability(str(others[0]), do=do, given_after=str(first)) == close_to(exact)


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


WALK = """
    at(0, 0).
    0.5::at(T, L); 0.5::at(T, R) :- between(1, 3, T), S is T - 1, at(S, X), L is X - 1, R is X + 1.
"""
COLOURS = "ball(1). ball(2). 0.3::red(B); 0.7::blue(B) :- ball(B)."
ROWS = "0.5::p. 0.5::x(1); 0.5::x(2) :- p. 0.5::x(2); 0.5::x(3) :- \\+p."
SNEEZING = "0.3::strong; 0.5::mild. 0.2::strong; 0.6::mild."


@pytest.mark.parametrize(
    ("program", "do", "expected"),
    [
        ("0.3::a; 0.5::b; 0.2::c.", "a", {"a": 1, "b": 0, "c": 0}),
        ("a:0.3; b:0.7.", "a", {"a": 1, "b": 0}),
        ("0.3::a; 0.5::b; 0.2::c.", "\\+a", {"a": 0, "b": 0.5, "c": 0.2}),
        ("0.3::a; 0.7::b. b :- c. 0.5::c.", "a", {"b": 0, "c": 0.5}),
        ("0.3::a; 0.7::b :- p. 0.5::p.", "a, \\+p, \\+b", {"a": 1, "b": 0}),
        ("0.3::a; 0.7::\\+b. b.", "a", {"b": 0.3}),
        (COLOURS, "red(1)", {"blue(1)": 0, "blue(2)": 0.7, "red(2)": 0.3}),
        (COLOURS, "ball(3), red(3)", {"blue(3)": 0}),
        (COLOURS + " blue(sky).", "red(sky)", {"blue(sky)": 1}),
        ("0.3::red(B); 0.7::blue(B).", "red(1)", {"blue(1)": 0, "blue(2)": 0.7}),
        ("e(1,2). e(3,4). 0.5::p(X); 0.5::p(Y) :- e(X,Y).", "p(1)", {"p(2)": 0, "p(4)": 0.5}),
        (ROWS, "x(1)", {"x(2)": 0, "x(3)": 0, "p": 0.5}),
        (WALK, "at(2,2)", {"at(2,0)": 0, "at(2,-2)": 0, "at(1,1)": 0.5, "at(3,1)": 0.5}),
        ("0.3::a; 0.7::null. 0.4::b; 0.6::null.", "a", {"null": 0, "b": 0.4}),
        ("0.5::n(X); 0.5::n(s(X)).", "n(0)", {"n(s(0))": 0, "n(s(s(0)))": 0.75}),
        (SNEEZING, "strong", {"mild": 0}),
        (SNEEZING, "strong, mild", {"strong": 1, "mild": 1}),
        ("?::walk; ?::ride. 0.2::late :- ride.", "walk", {"late": 0}),
        (ROWS.replace("0.5::p", "?::p"), "x(1), \\+p", {"x(3)": 0}),
    ],
)
def test_setting_a_head_rules_out_the_other_values(program, do, expected):
    answers = plp.parse(program).query(*expected, do=do)
    assert {atom: answers[atom] for atom in expected} == pytest.approx(expected)


@pytest.mark.parametrize("do", ["x(1), x(2)", "x(3), x(1)"])
def test_two_values_of_one_variable_are_refused(do):
    with pytest.raises(plp.ProgramError, match="values of one variable"):
        plp.parse(ROWS).query("p", do=do)


FARM = """
    0.3::soil(dry); 0.7::soil(wet).
    0.5::crop(poor); 0.4::crop(fair); 0.1::crop(good) :- soil(dry).
    0.1::crop(poor); 0.1::crop(fair); 0.8::crop(good) :- soil(wet).
    :- bayesian_network([soil/1, crop/1]).
"""


def test_evidence_on_another_value_is_about_the_world_as_it_was():
    answers = plp.parse(FARM).query("crop(_)", "soil(_)", given="soil(dry)", do="soil(wet)")
    assert answers["soil(dry)"] == 0
    assert answers["crop(good)"] == pytest.approx(0.8)


def test_a_variable_of_a_network_takes_the_state_that_is_left():
    model = plp.parse(FARM)
    assert model.probability("crop(good)", do="\\+soil(dry)") == pytest.approx(0.8)
    assert model.probability("crop(good)", do="\\+crop(poor), \\+crop(fair)") == 1
    assert model.probability("crop(good)", do="\\+soil(_), soil(dry)") == pytest.approx(0.1)
    with pytest.raises(plp.ProgramError, match=r"set one of crop\(fair\), crop\(good\)"):
        model.query("crop(_)", do="\\+crop(poor)")


@pytest.mark.parametrize("do", ["soil(damp)", "\\+soil(damp)"])
def test_a_state_that_a_network_lacks_is_refused(do):
    with pytest.raises(plp.ProgramError, match="soil has no such state"):
        plp.parse(FARM).query("crop(_)", do=do)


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


def test_a_forward_run_shares_its_draws_between_the_two_worlds():
    rules = "normal(0,1)::noise. 0.5::treated. well :- treated, noise > -1. well :- noise > 1."
    question = {"do": "\\+treated", "count": 1500, "seed": 1, "confidence": 0.9999}
    _, low, high = plp.parse(rules).estimate("well", given="well, treated", **question)["well"]
    assert low < 0.158655 / 0.841345 < high < 0.25
    after = plp.parse(rules).estimate("noise > 1", given_after="well", **question)
    assert after["noise > 1"].probability == 1


def test_impossible_evidence_after_the_intervention_is_named():
    with pytest.raises(plp.EvidenceError, match="a after the intervention holds in no world"):
        plp.parse("0.5::a. b :- a.").query("b", do="\\+a", given_after="a")
    words = "-", "-g", "b", "--do", "c", "--given-after", "d"
    assert output(*words, stdin="0.5::b. 0.1::c. d :- b, c.") == "b:\t1\n"
