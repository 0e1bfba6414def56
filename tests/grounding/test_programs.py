"""Files, modules, tables and Python predicates; and programs as values that never change."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from plp.errors import PlpError, Source
from plp.grounding.data.facts import TableFacts, table_of
from plp.grounding.foreign import predicate
from plp.grounding.program import add_facts, consult
from plp.inference.marginals import solve
from plp.limits import Budget
from plp.syntax.writer import write_clause
from tests.grounding.asking import answers, load

MODULE = """:- module(weather, [wet/1, dry/0, op(700, xfx, soaks)]).
0.3::rain.
level(1). level(2).
wet(L) :- rain, maplist(level, [L]).
dry :- \\+ rain.
"""


@pytest.fixture
def folder(tmp_path: Path) -> str:
    (tmp_path / "weather.pl").write_text(MODULE)
    (tmp_path / "one.pl").write_text(":- [two]. 0.5::one.")
    (tmp_path / "two.pl").write_text(":- consult('one.pl'). 0.5::two.")
    (tmp_path / "edges.csv").write_text("from,to,p\na,b,0.25\n")
    return str(tmp_path)


def test_each_file_is_read_once(folder: str) -> None:
    assert answers(load(":- [one, two]. p :- one, two.", folder), "p") == {"p": 0.25}


def test_a_directive_may_choose_its_file(folder: str) -> None:
    text = "get :- cmd_args([File]), consult(File). :- get. :- fail, consult(missing)."
    assert answers(load(text, folder, arguments=["two"]), "one") == {"one": 0.5}
    with pytest.raises(PlpError, match="while a program is loading"):
        answers(load("", folder), "consult(two)")


def test_a_module_keeps_its_own_names(folder: str) -> None:
    program = load(":- use_module(weather). rain. level(9). a soaks b.", folder)
    assert answers(program, "wet(_)") == pytest.approx({"wet(1)": 0.3, "wet(2)": 0.3})
    assert answers(program, "level(_)") == {"level(9)": 1}


@pytest.mark.parametrize("imports", ["[dry/0 as fine]", "except([wet/1, dry/0 as fine])"])
def test_imports_are_chosen_and_renamed(folder: str, imports: str) -> None:
    program = load(f":- use_module(weather, {imports}).", folder)
    assert answers(program, "fine") == pytest.approx({"fine": 0.7})
    with pytest.raises(PlpError, match="unknown predicate wet/1"):
        answers(program, "wet(_)")


@pytest.mark.parametrize("text", ["dry. :- use_module(weather).", ":- use_module(weather). dry."])
def test_a_definition_replaces_an_import(folder: str, text: str) -> None:
    assert answers(load(text, folder), "aggregate_all(count, dry, _)") == {
        "aggregate_all(count,dry,1)": 1
    }


def test_a_table_is_loaded(folder: str) -> None:
    text = ":- use_module(library(db)). :- csv_load('edges.csv', row). P::e(X,Y) :- row(X,Y,P)."
    assert answers(load(text, folder), "e(_,_)") == {"e(a,b)": 0.25}


def test_a_listing_loads_as_the_same_program(folder: str) -> None:
    text = """:- use_module(weather). :- use_module(library(aggregate)). :- dynamic none/1.
        0.2::a; 0.3::b :- dry. c:0.5. 0.5::\\+c :- a. w --> [x]. x soaks y. :- asserta(0.1::b).
        n(sum<L>) :- wet(L). p(N) :- \\+ none(_), phrase(w, _), (n(N) ; b, c, N = 0)."""
    program = load(text, folder)
    listing = "\n".join(write_clause(clause, program.operators) for clause in program.clauses())
    assert answers(listing, "p(_)") == pytest.approx(answers(program, "p(_)"))


def test_extending_leaves_the_original_alone() -> None:
    def with_rows(program, rows, probability=None):
        return add_facts(program, TableFacts(table_of("e", rows, False), probability), Budget())

    base = with_rows(load("p(X) :- e(X,_)."), [(n, "a") for n in range(9000)])
    programs = [base]
    for number in range(40):
        programs.append(with_rows(programs[-1], [(-1, f"new{number}")], [0.5]))
    shorter = consult(base, Source("more", ":- retract(e(5,a))."), None, Budget(), solve)
    assert answers(programs[3], "p(-1)") == {"p(-1)": 0.875}
    assert answers(shorter, "p(5)") == {}
    assert answers(base, "(p(5), \\+ p(-1))")


def test_what_a_question_asserts_goes_with_it() -> None:
    program = load("n(0). bump(N) :- retract(n(M)), N is M + 1, assertz(n(N)).")
    assert answers(program, "bump(_)") == answers(program, "bump(_)") == {"bump(1)": 1}


@predicate
def longer(first: str, second: str) -> bool:
    return len(first) > len(second)


@predicate(outputs=2)
def split(number: int) -> Iterator[tuple[int, int]]:
    for part in range(number + 1):
        yield part, number - part


@predicate(name="sensor", probabilistic=True)
def read_sensor(place: str) -> Iterator[tuple[float, str]]:
    yield 0.2, "smoke"
    yield 1 / len(place), "heat"


@predicate
def inverse(number: float) -> float:
    return 1 / number


PYTHON = [longer, split, read_sensor, inverse]


@pytest.mark.parametrize(
    ("goal", "expected"),
    [
        ('longer("abc", d)', {'longer("abc",d)': 1}),
        ("longer(a, bc)", {}),
        ("split(1, _, _)", {"split(1,0,1)": 1, "split(1,1,0)": 1}),
        ("twice(_)", {"twice(heat)": 0.25, "twice(smoke)": 0.2}),
        ("inverse(4, _)", {"inverse(4,0.25)": 1}),
    ],
)
def test_python_predicates(goal: str, expected: dict[str, float]) -> None:
    program = load("twice(X) :- sensor(hall, X), sensor(hall, X).", predicates=PYTHON)
    assert answers(program, goal) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("goal", "words"),
    [
        ("split(a, _, _)", "needs an integer"),
        ("split(_, 1, 1)", "ground term for number"),
        ("inverse(0, _)", "ZeroDivisionError"),
    ],
)
def test_python_predicates_refuse_clearly(goal: str, words: str) -> None:
    with pytest.raises(PlpError, match=words):
        answers(load("", predicates=PYTHON), goal)


def test_a_python_predicate_runs_once_though_the_question_restarts() -> None:
    calls: list[str] = []

    @predicate
    def fetch(name: str) -> str:
        calls.append(name)
        return name

    text = "s([A,B]) :- s([B,A]). s([1,2]). p :- fetch(a, a), fetch(b, b), s([2,1]), fetch(a, a)."
    assert answers(load(text, predicates=[fetch]), "p") == {"p": 1}
    assert calls == ["a", "b"]


def test_a_python_predicate_needs_a_plain_function() -> None:
    with pytest.raises(PlpError, match="not a plain Python function"):
        predicate(len)


def test_a_table_without_rows_is_an_empty_predicate(tmp_path: Path) -> None:
    (tmp_path / "none.csv").write_text("from,to\n")
    program = load(":- csv_load('none.csv', e). p :- \\+ e(_, _).", str(tmp_path))
    assert answers(program, "p") == {"p": 1}
