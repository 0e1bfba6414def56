"""Circuits grow as they should, and the right engine is chosen. Sizes are counted, never timed."""

import pytest

import plp
from plp.errors import LimitError, Source
from plp.grounding.program import consult, empty_program
from plp.grounding.question import ground
from plp.inference.context import Context
from plp.inference.marginals import marginals, solve
from plp.limits import Budget
from tests.benchmarks.programs import program


def run(text):
    """The answers, and the figures of all the stages."""
    budget = Budget()
    loaded = consult(empty_program(), Source("test", text), None, budget, solve)
    grounding = ground(loaded, None, [], False, budget, solve)
    found = marginals(grounding.lineage, grounding.answers, grounding.evidence, Context.of(budget))
    figures = {k: v for stage in budget.watch.stages.values() for k, v in stage.figures.items()}
    count = grounding.answers.size
    return {grounding.answer_text(i): float(found.probability(i)) for i in range(count)}, figures


def figures_of(family, size):
    return run(program(family, size)[0])[1]


def independent_proofs(count):
    facts = "".join(f"0.8::a({i}). 0.7::b({i}). " for i in range(count))
    return plp.parse(facts + "some :- a(X), b(X).")


@pytest.mark.parametrize("engine", ["auto", "search", "elimination"])
def test_independent_proofs_take_linear_size(engine):
    circuits = {k: independent_proofs(k).compile("some", engine=engine) for k in (10, 20, 40)}
    for k, circuit in circuits.items():
        assert circuit.probability() == pytest.approx(1 - 0.44**k, rel=1e-12)
        assert all(verdict.holds for verdict in circuit.check())
    for small, medium, large in zip(*(each.size for each in circuits.values()), strict=True):
        assert large - medium <= 2.1 * (medium - small)
    if engine != "elimination":
        nodes, edges = circuits[10].size
        assert nodes <= 113
        assert edges <= 238


@pytest.mark.parametrize(("family", "size"), [("hmm", 20), ("addition", 20), ("robot", 20)])
def test_recovered_variables_keep_chains_narrow(family, size):
    short, long = figures_of(family, size), figures_of(family, 3 * size)
    assert long["width"] <= 4
    assert long["products"] < 4 * short["products"]


@pytest.mark.parametrize(
    ("family", "size", "engine"),
    [
        ("grid", 5, "elimination"),
        ("clique", 7, "search"),
        ("grammar", 40, "disjoint sums"),
        ("alignment", 30, "disjoint sums"),
        ("academic", 300, "read once"),
    ],
)
def test_the_fitting_engine_is_chosen(family, size, engine):
    chosen = [name for name in figures_of(family, size) if name.startswith("parts by")]
    assert chosen == [f"parts by {engine}"]


def test_queries_whose_union_is_wide_are_compiled_apart():
    people = range(40)
    facts = "".join(f"0.5::ill({p}). " for p in people)
    rules = """
        person(P) :- between(0, 39, P).
        0.5::meet(A,B) :- person(A), person(B), A < B.
        0.5::alert(A,B) :- meet(A,B), ill(A).
        0.5::alert(A,B) :- meet(A,B), ill(B).
        0.8::coughs(0) :- ill(0).
        0.2::coughs(0) :- \\+ill(0).
        evidence(coughs(0)). evidence(meet(1,2)).
        0.5::seen(P) :- ill(P).
        evidence(seen(P), false) :- between(1, 39, P).
        query(alert(_,_)).
    """
    answers, figures = run(facts + rules)
    assert figures["products"] < 100_000
    assert answers["alert(5,9)"] == pytest.approx(0.5 * (1 - (5 / 6) ** 2), rel=1e-12)
    assert answers["alert(1,2)"] == pytest.approx(1 - (5 / 6) ** 2, rel=1e-12)
    assert answers["alert(0,9)"] == pytest.approx(0.5 * (1 - 0.6 * 5 / 6), rel=1e-12)


def test_double_recursion_is_as_narrow_as_single():
    text = program("citations", 25)[0].replace("(p24,_)", "(p24,p0)")
    single = run(text)
    double = run(text.replace("cites(Y,Z).", "citesTransitively(Y,Z)."))
    assert double[0] == pytest.approx(single[0], rel=1e-12)
    assert double[1]["products"] < 100_000


def test_choices_are_inferred_from_evidence_that_is_a_wide_disjoint_sum():
    text = program("alignment", 25)[0].replace("query(rest(0,0)).", "")
    model = plp.parse(text)
    answers, figures = run(text + "evidence(rest(0,0)). query(edit(0,0,_)).")
    assert "parts by disjoint sums" in figures
    first_step = "old(0,X), new(0,Y), edit(0,0,copy), becomes(0,0,X,Y), rest(1,1)"
    expected = model.probability(first_step) / model.probability("rest(0,0)")
    assert answers["edit(0,0,copy)"] == pytest.approx(expected, rel=1e-12)
    assert sum(answers.values()) == pytest.approx(1, rel=1e-12)


def test_a_long_conjunction_of_shared_atoms_is_no_wide_table():
    text = "0.5::cause. 0.9::ok(I) :- between(1,60,I), cause. 0.2::ok(I) :- between(1,60,I).\n"
    text += "all :- " + ", ".join(f"ok({i})" for i in range(1, 61)) + "."
    found = plp.parse(text).probability("all", engine="elimination")
    assert found == pytest.approx(0.5 * 0.92**60 + 0.5 * 0.2**60, rel=1e-12)


def test_what_is_out_of_reach_stops_at_the_limit_and_is_named():
    model = plp.parse(program("grid", 25)[0])
    with pytest.raises(LimitError, match=r"memory limit .* path\(n0_0,n24_24\), .* width \d+"):
        model.query(memory=30)
    assert 0.4 <= model.probability("edge(n0_0,n0_1)") <= 0.9


@pytest.mark.parametrize("plan", [False, True])
def test_hidden_determinism_is_swept_forward_in_rows_of_several_words(plan):
    """Many atoms that all meet each other, but have only as many joint states. A plan adds as many
    independent helpers, which must be forgotten one by one.
    """
    text = "; ".join(f"1/64::level({n})" for n in range(64)) + ".\n"
    text += """
        above(N) :- level(L), between(1, L, N).
        0.01::found :- between(1, 63, A), between(A, 63, B), above(A), \\+above(B).
    """
    expected = sum(1 - 0.99 ** (level * (63 - level)) for level in range(64)) / 64
    found = plp.parse(text, plan=plan).probability("found", engine="elimination")
    assert found == pytest.approx(expected, rel=1e-12)


def test_a_large_formula_over_few_choices_is_searched():
    answers, figures = run(
        "0.5::a. 0.5::b. n(X) :- between(1,12,X). j(X,X) :- n(X), a. j(1,Y) :- n(Y), b."
        " j(X,Y) :- j(Y,X). j(X,Z) :- j(Y,X), j(Y,Z). query(j(2,3))."
    )
    assert answers == {"j(2,3)": 0.5}
    assert "width" not in figures
