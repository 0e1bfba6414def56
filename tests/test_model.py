import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
from pytest import approx

import plp
from plp import Term, Var
from tests.benchmarks.programs import program
from tests.processes import ACADEMIC, ENDLESS

SOME = "grandAdvisor(alice, Z)"


@pytest.fixture(scope="module")
def academic():
    return plp.load(ACADEMIC)


def test_the_reference_figures(academic):
    assert academic.query()["grandAdvisor(alice, carol)"] == approx(0.81)
    assert academic.probability(SOME) == approx(0.8865)
    best = academic.mpe(SOME)
    assert best.probability == approx(0.6885) and list(best.choices.values()) == [True] * 3
    ((_, proofs, complete),) = academic.dnf(SOME, any=True)
    assert complete and [proof.probability for proof in proofs] == approx([0.81, 0.765])


def test_answers_are_a_mapping_by_term_or_text(academic):
    answers = academic.query(Term("grandAdvisor", "alice", Var("Z")), given="advises(alice, _)")
    carol = Term("grandAdvisor", "alice", "carol")
    assert next(iter(answers)) == carol and carol.args == ("alice", "carol")
    assert answers[carol] == answers["grandAdvisor( 'alice', carol )"] == approx(0.9)
    assert answers.evidence_probability == approx(0.9)
    assert [answer.bindings for answer in answers.details()] == [{"Z": "carol"}, {"Z": "dave"}]
    assert answers == {str(atom): p for atom, p in answers.items()} != dict.fromkeys(answers, 0)


def test_results_pickle_whole(academic):
    def twin(result):
        return pickle.loads(pickle.dumps(result))

    answers = twin(academic.query(SOME, given="advises(alice, _)"))
    assert answers["grandAdvisor(alice, zed)"] == 0 and answers.evidence_probability == approx(0.9)
    assert answers.columns()["Z"] == ["carol", "dave"] and list(answers.values()) == approx(
        [0.9, 0.85]
    )
    best = twin(academic.mpe(SOME))
    assert best.probability == approx(0.6885) and best.choices["advises(bob, dave)"] is True
    model = plp.parse("0.1::a. 0.2::a. 0.3::b; 0.4::c. 0.5::\\+d :- c. d :- a. q :- b ; d.")
    circuit = model.compile("q", given="a ; c")
    copy = twin(twin(circuit))
    assert copy.weights == circuit.weights and copy.gradient() == circuit.gradient()
    assert copy.probability({"b": 0.6}) == circuit.probability({"b": 0.6})
    assert copy.mpe().choices == circuit.mpe().choices and copy.check() == circuit.check()


def test_bindings_of_any_size_pickle_and_tabulate():
    model = plp.parse("deep(" + "[" * 5000 + "]" * 5000 + ").")
    columns = pickle.loads(pickle.dumps(model.query("deep(L), N is 10**5000"))).columns()
    assert columns["L"] == ["[" * 5000 + "]" * 5000] and columns["N"] == ["1" + "0" * 5000]


def test_a_term_prints_as_a_model_takes_it():
    assert str(Term("f", (1, 2), True)) == "f([1, 2],true)"


@pytest.mark.parametrize(
    ("goals", "given", "marked"),
    [
        (["advises(X, Y), advise(Y, Z)"], None, "advise(Y, Z)"),
        ([SOME, "true, \\+ nope"], None, "nope"),
        ([SOME], ["advises(bob, _)", " advisor(_)"], "advisor(_)"),
        ([SOME], ["advises(bob, _)", "advises(zed, _)"], "advises(zed, _)"),
        (["throw(oops)"], None, "throw(oops)"),
    ],
)
def test_an_error_points_into_the_goal(academic, goals, given, marked):
    with pytest.raises(plp.PlpError) as caught:
        academic.query(*goals, given=given)
    source, offset = caught.value.span
    assert source.text[offset:] == marked


def test_only_an_absent_instance_looks_up_as_zero(academic):
    answers = academic.query(SOME)
    assert answers["grandAdvisor(alice, zed)"] == 0.0 and "grandAdvisor(alice, zed)" not in answers
    for key in ["grandAdvisor(bob, zed)", SOME, "colleague(carol, erin)"]:
        with pytest.raises(KeyError) as caught:
            answers[key]
        assert isinstance(caught.value, plp.PlpError)
    assert plp.parse("p(_).").query("p(X)").get("p(1)") is None
    assert academic.query(SOME, any=True).get("grandAdvisor(alice, carol)") is None


def test_extending_leaves_the_model_as_it_was(academic):
    fact = Term("::", 0.5, Term("advises", "bob", "O'Neil, Jr."))
    larger = academic.extend(fact, "0.5::advises(bob, fay).").with_facts(
        "advises", [("bob", "gil")]
    )
    assert len(larger.query(SOME)) == 5 and len(academic.query(SOME)) == 2
    assert larger.probability(Term("grandAdvisor", "alice", "O'Neil, Jr.")) == approx(0.45)


def test_a_model_prints_and_pickles():
    model = plp.parse(":- op(700, xfx, likes). 1/3::'A' likes b. q :- _ likes b. query(q).")
    model = model.with_facts("likes", [("c d", "b", 0.5)], probability=2)
    for twin in (plp.parse(str(model)), pickle.loads(pickle.dumps(model))):
        assert dict(twin.query()) == {"q": approx(2 / 3)}


def test_threads_share_a_model(academic):
    def ask(number):
        return academic.with_facts("advises", [("bob", number)]).probability(SOME)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(ask, range(64))) == approx([0.9] * 64)


def test_parsed_text_reads_files_only_from_a_named_folder(tmp_path):
    (tmp_path / "coin.pl").write_text("0.5::coin.")
    assert plp.parse(":- consult(coin).", folder=tmp_path).probability("coin") == 0.5
    with pytest.raises(plp.PlpError):
        plp.parse(Term(":-", Term("consult", str(tmp_path / "coin.pl"))))


def test_a_model_works_after_a_limit():
    model = plp.parse(ENDLESS, "0.5::a.")
    with pytest.raises(plp.LimitError):
        model.query("slow", timeout=0.05)
    assert model.probability("a") == 0.5


@pytest.mark.parametrize(
    ("misuse", "words"),
    [
        (lambda model: model.query("a("), "syntax error"),
        (lambda model: model.query(None), "not a term"),
        (lambda model: model.query(3), "3"),
        (lambda model: model.query(given={"advises(bob,dave)": "yes"}), "not True or False"),
        (lambda model: model.query(engine="sdd"), "unknown engine"),
        (lambda model: model.query(timout=1), "unknown keyword"),
        (lambda model: model.query(timeout=-1), "positive number"),
        (lambda model: model.mpe("advises(dave, _)"), "nothing to explain"),
        (lambda model: model.extend(Term("f", object())), "not a term"),
        (lambda model: model.with_facts("f", 3), "not rows"),
        (lambda model: model.with_facts("f", [(1,), (1, 2)]), "row 2"),
        (lambda model: model.with_facts("f", [(1, 2)], probability=1), "row 1: the probability 2"),
        (lambda model: model.with_facts("f", [(1,)], probability=[]), "differ in number"),
        (lambda model: model.with_facts("f", {"a": 0.5}), "a dict, not rows"),
        (lambda model: model.with_facts("f", [(1,)], {0: 0.5}), "neither a column"),
        (lambda model: model.query([SOME]), "a list is not a goal"),
        (lambda model: model.query(watch=3), "not a plp.Watch"),
        (lambda model: model.dnf(limit=0), "positive whole number"),
        (lambda model: model.compile(SOME).probability([0.5]), "map facts to probabilities"),
        (lambda model: plp.parse(predicates=[len]), "@plp.predicate"),
        (lambda model: plp.parse(arguments="abc"), "arguments is a list"),
        (lambda model: plp.parse(output=3), "output is a function"),
        (lambda model: plp.load(None), "not a path"),
    ],
)
def test_every_failure_is_a_plp_error(academic, misuse, words):
    with pytest.raises(plp.PlpError, match=words):
        misuse(academic)


def test_a_circuit_reweights_conditions_and_differentiates(academic):
    circuit = academic.compile(SOME)
    assert circuit.probability() == approx(0.8865)
    assert circuit.probability({"advises(alice, bob)": 0.5}) == approx(0.4925)
    assert circuit.probability(given={"advises(bob, dave)": False}) == approx(0.81)
    assert circuit.probability(given=["advises(alice, bob)", "\\+advises(bob, dave)"]) == approx(
        0.9
    )
    assert list(circuit.gradient().values()) == approx([0.985, 0.135, 0.09])
    assert circuit.mpe({"advises(bob,dave)": 0.1}).choices["advises(bob,dave)"] is False
    with pytest.raises(plp.PlpError, match="not a probabilistic fact of this circuit"):
        circuit.probability({"advises(bob, erin)": 0.5})


def test_a_circuit_keeps_heads_of_any_weight():
    circuit = plp.parse("0::a; 1::b. 0.2::c; 0.3::d. q :- a, \\+c.").compile("q")
    assert circuit.probability() == 0
    assert circuit.probability({"a": 0.5, "b": 0.5}, given={"d": False}) == approx(0.5 * 5 / 7)
    for weights in ({"a": 0.5}, {"b": 0.5}, {"c": 0.8}, {"c": -0.1}):
        with pytest.raises(plp.PlpError):
            circuit.probability(weights)


def test_a_gradient_under_tiny_evidence():
    model = plp.parse("0.3::a. 1e-200::c(_). seen :- c(1), c(2), (a ; c(3)). q :- a, b. 0.5::b.")
    circuit = model.compile("q", given="seen")
    assert circuit.log_probability() == approx(math.log(0.5))
    assert circuit.gradient()["b"] == approx(1) and circuit.gradient()["a"] == approx(0, abs=1e-12)


def test_choices_that_their_head_does_not_name():
    text = "0.1::a. 0.2::a.\n0.3::s(X) :- p(X).\n0.4::t(X) :- s(X), a.\np(x)."
    assert {str(name): p for name, p in plp.parse(text).compile("t(x)").weights.items()} == {
        "choice(1,a)": 0.1,
        "choice(1,a,2)": 0.2,
        "s(x)": 0.3,
        "choice(3,t(x),x)": 0.4,
    }


def test_the_ground_program_keeps_odd_names_apart():
    model = plp.parse("0.5::aux(1). 0.2::\\+b :- aux(1). 1/3::b. c :- b ; aux(_). d :- fail.")
    goals = ["c", "\\+b", "d", "aux(_)"]
    twin = plp.parse(model.ground(*goals, given="\\+ (b, aux(_))"))
    assert dict(twin.query()) == approx(dict(model.query(*goals, given="\\+ (b, aux(_))")))


def test_the_ground_program_keeps_names_that_are_operators():
    model = plp.parse(
        ":- op(700, xfx, likes). :- op(1150, fx, maybe). 0.5::(a likes b). 0.2::(maybe x).",
        "1/3::'?'; 2/3::(-(a)). (maybe y) :- \\+ (maybe x), \\+ '?', \\+ -(a) ; a likes b, '?'.",
        "evidence(\\+ (maybe x)). query((maybe y)). query(a likes _). query('?').",
    )
    assert dict(plp.parse(model.ground()).query()) == pytest.approx(dict(model.query()))


def test_a_dnf_is_indexed_as_it_unpacks():
    (dnf,) = plp.parse("0.5::a.").dnf("a")
    assert (dnf[0], dnf[1], dnf[-1]) == dnf[:] == tuple(dnf) == (dnf.atom, dnf.proofs, True)


def test_the_best_proofs_of_a_huge_dnf():
    model = plp.parse("""
        0.6::link(_, _).
        next(X/Y, U/V) :- member(D/E, [1/0, 0/1, -1/0, 0/ -1]), U is X+D, V is Y+E,
            between(1, 9, U), between(1, 9, V).
        at(1/1).
        at(B) :- at(A), next(A, B), link(A, B).
    """)
    ((_, proofs, complete),) = model.dnf("at(9/9)", limit=5)
    assert not complete and [proof.probability for proof in proofs] == approx([0.6**16] * 5)


@pytest.mark.parametrize("looks", [1, 2, 4, 8, 16, 32])
def test_a_model_still_works_wherever_a_question_was_interrupted(looks):
    class Impatient(plp.Watch):
        left = looks

        def look(self):
            self.left -= 1
            if not self.left:
                raise KeyboardInterrupt

    text, stated = program("hmm", 150)
    model = plp.parse(text)
    with pytest.raises(KeyboardInterrupt):
        model.query(watch=Impatient())
    answers = model.query()
    assert {atom: answers[atom] for atom in stated} == pytest.approx(stated, rel=1e-6)


def test_a_limit_inside_subqueries_is_placed_once():
    model = plp.parse("0.5::s(0). s(N) :- N > 0, M is N - 1, subquery(s(M), _).")
    with pytest.raises(plp.LimitError, match="nested") as raised:
        model.query("s(100)")
    assert raised.value.message.count("grounding stopped") == 1
