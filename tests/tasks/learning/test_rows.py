"""Examples as rows of arguments with a label, and with a weight."""

import math

import pytest

import plp
from tests.processes import output

RULES = "t(_)::same(A,B) :- name(A,B).\nt(_)::same(A,B) :- city(A,B).\n"
DATA = "name(a,b). name(b,1). city(c,d).\n"
ROWS = [("a", "b", True, 3), ("b", 1, False, 1), ("c", "d", True, 0.5), ("c", "d", False, 2)]
SHEET = "n,right,left,match\n3,b,a,yes\n1,1,b,no\n0.5,d,c,TRUE\n2,d,c,0\n7,d,c,\n"
WEIGHTS = pytest.approx([0.75, 0.2])
LIKELIHOOD = 3 * math.log(0.75) + math.log(0.25) + 0.5 * math.log(0.2) + 2 * math.log(0.8)


def test_tuples_columns_and_files_give_one_fit(tmp_path):
    (tmp_path / "pairs.csv").write_text(SHEET)
    model, weights = plp.parse(RULES, DATA), [row[3] for row in ROWS]
    for fit in [
        model.fit([row[:3] for row in ROWS], atom="same", weight=weights),
        model.fit(ROWS, columns=["l", "r", "m", "n"], atom="same", label="m", weight="n"),
        model.fit(tmp_path / "pairs.csv", atom="same(left, right)", label="match", weight="n"),
        model.fit([{f"same({a},{b})": holds} for a, b, holds, _ in ROWS], weight=weights),
    ]:
        assert list(fit.weights.values()) == WEIGHTS
        assert fit.log_likelihood == pytest.approx(LIKELIHOOD)


def test_a_count_is_as_many_copies():
    model = plp.parse("t(0.4)::rain. t(0.3)::wet :- rain. t(0.2)::wet.")
    table = {"rain": [1, None, 0, 0], "wet": [1, 0, 1, 0]}
    copied = {name: [*cells, cells[1], cells[1]] for name, cells in table.items()}
    weighted = model.fit(table | {"n": [1, 3, 1, 1]}, weight="n")
    assert weighted.log_likelihood == pytest.approx(model.fit(copied).log_likelihood)


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"atom": "same(left,rigth)"}, "no column rigth.*left, match"),
        ({"atom": "same(left,right)", "label": "n"}, r"pairs.csv:2:1: column n: '3' is not true"),
        ({"atom": "same(left,right)", "weight": "match"}, "a weight is a number from 0 up"),
        ({"atom": "same(left,right)", "weight": [1]}, "1 weights for 5 examples"),
        ({"atom": "same", "label": 2}, "no column 2"),
        ({"label": "match"}, "a label needs an atom"),
    ],
)
def test_a_wrong_layout_is_named(tmp_path, keywords, cause):
    (tmp_path / "pairs.csv").write_text(SHEET)
    with pytest.raises(plp.EvidenceError, match=cause):
        plp.parse(RULES, DATA).fit(tmp_path / "pairs.csv", **keywords)


def test_the_command_names_the_rules_and_writes_them_without_the_data(tmp_path):
    (tmp_path / "name.csv").write_text("left,right\na,b\nb,1\n")
    (tmp_path / "city.pl").write_text("city(c,d).")
    (tmp_path / "rules.pl").write_text(RULES + ":- consult(city).")
    (tmp_path / "pairs.csv").write_text(SHEET)
    words = "lfi", "rules.pl", "pairs.csv", "--facts", "name.csv", "--weight", "n"
    words += "--atom", "same(left,right)"
    assert "(t(_)::same(A,B) :- city(A,B))" in output(*words, cwd=tmp_path)
    rules = [line.split("::") for line in output(*words, "--rules", cwd=tmp_path).splitlines()[1:]]
    assert [float(weight) for weight, _ in rules] == WEIGHTS
    assert [rule for _, rule in rules] == ["same(A,B) :- name(A,B).", "same(A,B) :- city(A,B)."]
