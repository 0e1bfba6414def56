"""Choosing a table's columns, its blank cells, and where each fact came from."""

import sqlite3

import pytest

import plp
from tests.processes import output, run

NAMES = ["note", "to", "from", "year", "p"]
ROWS = [(None, "b", "a", 2001, 0.5), ("x", "c", "b", None, 0.25), (None, None, "c", 2003, 0.75)]


@pytest.fixture(params=["csv", "sqlite", "pandas", "polars"])
def table(request, tmp_path):
    path = tmp_path / f"links.{request.param}"
    if request.param == "csv":
        lines = [",".join("" if cell is None else str(cell) for cell in row) for row in ROWS]
        path.write_text("\n".join([",".join(NAMES), *lines]))
    elif request.param == "sqlite":
        with sqlite3.connect(path) as base:
            base.execute('create table link (note, "to", "from", year, p)')
            base.executemany("insert into link values (?, ?, ?, ?, ?)", ROWS)
    else:
        columns = dict(zip(NAMES, map(list, zip(*ROWS, strict=True)), strict=True))
        return pytest.importorskip(request.param).DataFrame(columns)
    return path


def facts(table, columns, **keywords):
    model = plp.parse("").with_facts("link", table, "p", columns=columns, **keywords)
    return str(model).split()


def test_columns_go_by_name_in_any_order_and_the_others_do_no_harm(table):
    assert facts(table, ["p", "FROM"])[0] == "0.5::link(0.5,a)."


def test_a_blank_is_skipped_kept_or_refused(table):
    assert facts(table, ["from", "to", "year"], blanks="skip") == ["0.5::link(a,b,2001)."]
    kept = facts(table, ["to", "year"], blanks="keep")
    assert kept == ["0.5::link(b,2001).", "0.25::link(c,'').", "0.75::link('',2003)."]
    with pytest.raises(plp.ProgramError, match="--blanks"):
        facts(table, ["year"])


def test_tuples_go_by_position_and_a_blank_probability_skips_its_row():
    model = plp.parse("").with_facts(
        "f", [("a", 1, None), ("b", 2, 0.5)], 2, columns=[1, 0], blanks="skip"
    )
    assert str(model) == "0.5::f(2,b).\n"
    assert model.tables == ["f/2: 1 row of <f>, after skipping 1 with blanks"]


def test_an_unknown_column_is_refused_with_the_names(table):
    with pytest.raises(plp.ProgramError, match=r"no column form.*note, to, from"):
        facts(table, ["form"])


def test_loading_is_confirmed_and_an_explanation_gives_the_line(tmp_path):
    (tmp_path / "l.csv").write_text('Links\n\nto,my from,p\n\n"b\nb",a,0.5\n,z,0.1\nc,a,0.25\n')
    words = "--facts", "link(my from, to)=l.csv", "--probability", "p", "--blanks", "skip"
    finished = run("explain", "-", "-g", "link(a,c)", *words, cwd=tmp_path)
    assert "% loaded link/2: 2 rows of l.csv, after skipping 1 with blanks" in finished.stderr
    assert "0.25  l.csv:8" in finished.stdout
    entries = ":facts link(my from, to)=l.csv p --blanks skip\nlink(a, c).\n"
    assert output("repl", stdin=entries, cwd=tmp_path) == "link(a,c):\t0.25\n"


def test_an_edit_finds_its_fact_by_the_index_and_keeps_the_rows_places():
    model = plp.parse("").with_facts("f", [(n, n % 7) for n in range(50_000)], [0.5] * 50_000)
    watch = plp.Watch()
    looks = []
    watch.look = lambda: looks.append(1)
    edited = model.without("f(10, _)", watch=watch).with_weights({"f(11,4)": 0.25}, watch=watch)
    assert not looks and model.probability("f(10,3)") == model.probability("f(11,4)") == 0.5
    assert edited.probability("f(10,3)") == 0 and edited.probability("f(11,4)") == 0.25
    assert edited.explain("f(12,5)").proofs[0].steps[0].place == ("<f>", 13)


def test_a_table_whose_rows_are_all_skipped_is_still_known():
    assert not plp.parse("").with_facts("f", [(1, None)], blanks="skip").query("f(_, _)")


@pytest.mark.parametrize(
    ("keywords", "cause"), [({"blanks": "keep"}, "--blanks skip"), ({"columns": {0}}, "a list")]
)
def test_a_blank_probability_and_columns_in_no_order_are_refused(keywords, cause):
    with pytest.raises(plp.ProgramError, match=cause):
        plp.parse("").with_facts("f", [(1, None)], 1, **keywords)
