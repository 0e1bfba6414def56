import contextlib
from random import Random

import numpy as np
import pytest

import plp
from plp.limits import Budget
from plp.results.observations import ExampleLayout, Vocabulary, read_examples
from plp.syntax.operators import STANDARD_OPERATORS

VOCABULARY = Vocabulary(STANDARD_OPERATORS, {("sky", 1), ("Wet", 0)})
EXPECTED = [{"a", "\\+e(1,2)", "sky(sun)"}, set(), {"\\+a", "sky(3)"}, {"a"}]
COLUMNS = {
    "a": [1, None, 0, 1],
    "e(1,2)": [False, None, None, None],
    "sky": ["sun", None, "3", None],
}
CSV = 'a,"e(1,2)",sky\n1,0,sun\n,,\n0,,3\n1,,\n'
EVIDENCE = """evidence(a). evidence(e(1,2), false).
evidence(sky(sun),true).
---
evidence(a, none).
------ a rule, and a clause on two lines
level(3).
evidence(sky(N)) :- level(N).
evidence(\\+a).
---
/* evidence(b).
*/ evidence(a,
  true).
"""


def read(data, columns=None):
    examples = read_examples(data, VOCABULARY, Budget(), ExampleLayout(columns))
    texts = [f"{sign}{atom}" for atom in examples.atoms for sign in ("\\+", "")]
    return [{texts[each] for each in examples.observed(at)} for at in range(len(examples))]


@pytest.fixture
def saved(tmp_path):
    def save(name, text):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("x.csv", CSV),
        ("x.csv", "\ufeff" + CSV.replace("\n", "\r\n").rstrip()),
        ("x.csv", "Survey,,\n\n" + CSV + "\n,,\n"),
        ("x.csv", "a,e(1,2),sky(_)\nTRUE,no,sun\n?,NA,nan\nf, ,3.0\nyes,,\n"),
        ("x.csv", ',a,"e(1,2)",sky\n0,1.0,False,sun\n1,,,\n2,0.0,,3\n3,1.0,,\n'),
        ("x.csv", "a;e(1,2);sky;\n1;0;sun;\n;;;\n0;;3;\n1;;;\n"),
        ("x.csv", "a,e(1,2),SKY\n1.0e+00,0e0,sun\n,,\n0,,3\n1,,\n"),
        ("x.tsv", "a\te(1,2)\tsky\n1\t0\tsun\n\t\t\n0\t\t3\n1\t\t\n"),
        ("x.ev", EVIDENCE),
        ("x.ev", "\ufeff---\n" + EVIDENCE.replace("\n", "\r\n") + "---\r\n% the end"),
    ],
)
def test_files_as_people_save_them(saved, name, text):
    assert read(saved(name, text)) == EXPECTED


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_frames(library):
    frame = pytest.importorskip(library).DataFrame(COLUMNS)
    assert read(frame) == EXPECTED
    assert read(frame.convert_dtypes() if library == "pandas" else frame.lazy()) == EXPECTED


def test_a_value_is_read_as_a_cell_of_facts_is(saved):
    cells = ["17", "007", "1e-3", "New\xa0Zoe\u0308"]
    expected = [{"sky(17)"}, {"sky('007')"}, {"sky(0.001)"}, {"sky('New Zoë')"}]
    assert read(saved("x.csv", "\n".join(["sky", *cells]))) == read({"sky": cells}) == expected
    assert read(saved("x.csv", "a;sky\n1;2,5\n")) == [{"a", "sky(2.5)"}]


def test_arrays_and_series_are_read_as_frames_are():
    pandas = pytest.importorskip("pandas")
    days = np.array(["2020-01-01", "NaT"], "datetime64[ns]")
    expected = [{"sky('2020-01-01T00:00:00')"}, set()]
    assert (
        read(pandas.DataFrame({"sky": days})) == read(pandas.Series(days, name="sky")) == expected
    )
    assert read(days.astype([("sky", days.dtype)])) == read({"sky": days}) == expected
    assert read(days, ["sky"]) == read(days[:, None], ["sky"]) == expected


def test_python_values():
    assert read(COLUMNS) == EXPECTED
    assert read(zip(*COLUMNS.values(), strict=True), list(COLUMNS)) == EXPECTED
    assert read(np.array([[1, np.nan], [0, 2]]), ["Wet", "sky"]) == [{"Wet"}, {"\\+Wet", "sky(2)"}]
    listed = [[("a", True), ("\\+e(1, 2)", 1), (plp.Term("sky", "sun"), np.True_)], {"a": None}]
    assert read(iter(listed)) == EXPECTED[:2]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("x.csv", "a,b\n1,0\n0,maybe\n", "x.csv:3:1: column b: 'maybe' is not true"),
        ("x.csv", "a,b\n1,0\n1\n", "x.csv:3:1: the header has 2 cells, and this row has 1"),
        ("x.csv", "a,Dry\n1,0\n", "x.csv:1:1: column Dry: this is not an atom"),
        ("x.csv", "1,0\n0,1\n", "column 1: .* not"),
        ("x.csv", "\n", "is empty"),
        ("x.csv", 'a,sky\n1,"sun\n0,rain\n', "x.csv:2:1: a quote in this row is not closed"),
        ("x.csv", "a,,b\n1,0,1\n", "x.csv:1:1: column 2 has no name"),
        ("x.ev", "evidence(a).\n---\nevidence(a).\nevidence(b c).\n", "x.ev:4:12: syntax error"),
        ("x.ev", "---\nevidence(a).\nb.\n", "x.ev:3:1: b is not evidence"),
        ("x.ev", "evidence(a, 3).", "true, false or none"),
        ("x.ev", "evidence(a(X)).", r"a\(X\) is not a ground atom"),
        ("x.ev", "0.5::b. evidence(a) :- b.", "cannot be uncertain"),
    ],
)
def test_a_bad_file_is_refused_at_its_place(saved, name, text, message):
    with pytest.raises(plp.PlpError, match=message):
        read(saved(name, text))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([{"a": True}, {"a": "false"}], "example 2: 'false' is not True, False or None"),
        ([("a", True)], "example 1: 'a' is not an atom with a truth value"),
        ({"a": True}, "put a single example in a list"),
        ({"a": [1, 0.5]}, "row 2, column a: 0.5 is not"),
        ({"a": [1], "b": []}, "differ in length"),
        (np.ones((2, 2)), "pass its columns"),
        (7, "is not a file"),
    ],
)
def test_bad_values_are_refused(data, message):
    with pytest.raises(plp.EvidenceError, match=message):
        read(data)


@pytest.mark.parametrize(("name", "text"), [("x.csv", CSV), ("x.ev", EVIDENCE)])
def test_a_damaged_file_is_read_or_refused(saved, name, text):
    rng, readable = Random(1), 0
    scraps = [*"(),.;:-\"'\n\r\t\\_%1X[] \0é", "---", ":-", "evidence", "\\+", "1e999", "/*"]
    for _ in range(400):
        damaged = text
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(damaged))
            damaged = damaged[:at] + rng.choice(scraps) + damaged[at + rng.randrange(4) :]
        with contextlib.suppress(plp.PlpError):
            readable += bool(read(saved(name, damaged)))
    assert 0 < readable < 400


def test_evidence_with_lone_carriage_returns(tmp_path):
    path = tmp_path / "old.ev"
    path.write_text(EVIDENCE, newline="\r")
    assert read(path) == EXPECTED
