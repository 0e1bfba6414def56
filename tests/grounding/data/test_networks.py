"""Every format of Bayesian network gives the distribution that its description says."""

import gzip
import math
import random
import re
from itertools import product

import pytest

import plp
from tests.processes import run

# One network in each dialect. P(crop = good) is 0.6365, and 0.5545 with the parents mixed up.
BIF = """network farm {
}
variable soil {
  type discrete [ 2 ] { dry, wet };
}
variable light {
  type discrete [ 3 ] { low, mid, high };
}
variable crop {
  type discrete [ 2 ] { poor, good };
}
probability ( soil ) {
  table 0.3, 0.7;
}
probability ( light ) {
  table 0.2, 0.5, 0.3;
}
probability ( crop | soil, light ) {
  (dry, low) 0.9, 0.1;
  (wet, low) 0.5, 0.5;
  (dry, mid) 0.7, 0.3;
  (wet, mid) 0.2, 0.8;
  (dry, high) 0.6, 0.4;
  (wet, high) 0.05, 0.95;
}
"""
JAVABAYES = """// Bayesian network
network "The farm" { //3 variables
  property "credal-set constant-density-bounded 1.1; see // this" ;
}
probability ( "crop" "soil" "light" ) { /* 3 variable(s)
  and 12 values */
  table 0.9 0.7 0.6 0.5 0.2 0.05 // poor
        0.1 0.3 0.4 0.5 0.8 0.95 ;
}
variable "soil" { type discrete[2] { "dry" "wet" }; property "position = (1, 2)" ; }
variable "light" { property url = http://a.example/b; type discrete[3] { "low" "mid" "high" }; }
variable "crop" { type discrete[2] { "poor" "good" }; }
probability ( "soil" ) { table .3 7E-1 ; property position = (7, 3) ; }
probability ( "light" ) { default 0.2 0.5 0.3 ; }
"""
WITH_DEFAULT = BIF.replace("(wet, low)", "default").replace("(dry, mid)", '( "dry" mid )')
HUGIN = """% A comment with a " in it.
net { node_size = (80 40); HR_Desc = "100% \\"made up\\"; {so}"; }
discrete node soil { label = "Soil"; states = ("dry" "wet"); position = (0 1); }
node light{ states = ( "low" "mid" "high" ); }
node crop { states = ( "poor" "good" ); }
potential (soil |) { data = ( 0.3 0.7 ); }
potential ( light ) { data = ( 0.2 0.5 0.3 ); experience = (10); }
potential ( crop | soil light )
{
  data = (((0.9 0.1)(0.7 0.3)(0.6 0.4))  % soil=dry (1; 2)
          ((0.5 0.5)(0.2 0.8)(5E-2 0.95)));
}
"""
HUGIN_CLASS = "class farm { inputs = (); " + HUGIN.split("\n", 2)[2] + "} % class farm"
CROP = "0.9 0.1 0.7 0.3 0.6 0.4 0.5 0.5 0.2 0.8 0.05 0.95"
XMLBIF = f"""<?xml version="1.0"?>
<!DOCTYPE BIF [ <!ELEMENT BIF ( NETWORK )*> <!ATTLIST VARIABLE TYPE (nature|decision) "nature"> ]>
<BIF VERSION="0.3"><NETWORK><NAME>farm</NAME>
<VARIABLE TYPE="nature"><NAME>soil</NAME><OUTCOME>dry</OUTCOME><OUTCOME>wet</OUTCOME></VARIABLE>
<VARIABLE><NAME> light </NAME><PROPERTY>position = (1, 2)</PROPERTY>
  <OUTCOME>low</OUTCOME><OUTCOME>mid</OUTCOME><OUTCOME>high</OUTCOME></VARIABLE>
<variable><name>crop</name><outcome>poor</outcome><outcome>good</outcome></variable>
<DEFINITION><FOR>soil</FOR><TABLE>0.3 <!-- dry --> 0.7</TABLE></DEFINITION>
<DEFINITION><FOR>light</FOR><TABLE>0.2 0.5 0.3</TABLE></DEFINITION>
<DEFINITION><FOR>crop</FOR><GIVEN>soil</GIVEN><GIVEN>light</GIVEN>
  <TABLE>{CROP}</TABLE></DEFINITION>
</NETWORK></BIF>
"""
XDSL = f"""<?xml version="1.0" encoding="UTF-8"?>
<smile version="1.0" id="farm"><nodes>
<cpt id="soil"><state id="dry"/><state id="wet"/><probabilities>0.3 0.7</probabilities></cpt>
<cpt id="light"><state id="low"/><state id="mid"/><state id="high"/>
  <probabilities>0.2 0.5 0.3</probabilities></cpt>
<cpt id="crop"><state id="poor"/><state id="good"/><parents>soil light</parents>
  <probabilities>{CROP}</probabilities></cpt>
</nodes><extensions><genie version="1.0" app="GeNIe 4" name="farm"/></extensions></smile>
"""
UAI = f"""BAYES
3
2 2 3
3
3 1 2 0  # the crop
1 2
1 1

12
{CROP}
3 0.2 0.5 0.3
2 0.3 0.7
"""
FILES = {
    "n.bif": BIF,
    "javabayes.BIF": JAVABAYES,
    "default.bif": WITH_DEFAULT,
    "n.net": HUGIN,
    "class.hugin": HUGIN_CLASS,
    **dict.fromkeys(["n.xmlbif", "n.bifxml", "n.xml", "xml.bif"], XMLBIF),
    **dict.fromkeys(["n.xdsl", "xdsl.xml"], XDSL),
    "n.uai": UAI,
}
SAVED = {
    "plain": str.encode,
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "carriage returns": lambda text: text.replace("\n", "\r").encode(),
    "gzipped": lambda text: gzip.compress(text.encode()),
}


@pytest.fixture
def load(tmp_path):
    def load(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return plp.load(tmp_path / name)

    return load


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", FILES)
def test_each_dialect(load, name, saved):
    answers = load(name + ".gz" * (saved == "gzipped"), SAVED[saved](FILES[name])).query()
    assert len(answers) == 7
    assert answers["'0'(1)" if name == "n.uai" else "crop(good)"] == pytest.approx(0.6365, 1e-14)


@pytest.mark.parametrize("suffix", ["bif", "bifxml", "net", "xdsl", "uai"])
def test_the_files_that_pyagrum_writes(tmp_path, suffix):
    pyagrum = pytest.importorskip("pyagrum")
    pyagrum.initRandom(1)
    network = pyagrum.fastBN("Age{young|old|ancient}->c[4]<-b->d<-c;Age->d")
    pyagrum.saveBN(network, path := str(tmp_path / f"n.{suffix}"))

    def atom(name, state):
        if suffix == "uai":
            return f"'{network.idFromName(name)}'({state})"
        return f"'{name}'({network.variable(name).label(state)})"

    answers = plp.load(path).query(given=atom("d", 1))
    for name in ("Age", "b", "c"):
        expected = pyagrum.getPosterior(network, evs={"d": 1}, target=name).tolist()
        found = [answers[atom(name, state)] for state in range(len(expected))]
        assert found == pytest.approx(expected, abs=1e-5)


def test_the_markov_networks_that_pyagrum_writes(tmp_path):
    pyagrum = pytest.importorskip("pyagrum")
    pyagrum.initRandom(1)
    network = pyagrum.fastMRF("a;b[3];c[4];d[3];e;c--a--b;e--b;d--e--a;b--d")
    pyagrum.saveMRF(network, path := str(tmp_path / "n.uai"))
    answers, inference = plp.load(path).query(), pyagrum.ShaferShenoyMRFInference(network)
    for node in network.nodes():
        expected = inference.posterior(node).tolist()
        found = [answers[f"'{node}'({state})"] for state in range(len(expected))]
        assert found == pytest.approx(expected, abs=1e-5)


def test_a_repeated_table_is_read_by_each_variables_own_states(load):
    rows = "{\n  (dry) 0.9, 0.1;\n  (wet) 0.2, 0.8;\n}\n"
    more = "".join(
        f"variable {name} {{ type discrete [ 2 ] {{ wet, dry }}; }}\n"
        f"probability ( {name} | {parent} ) {rows}"
        for name, parent in [("a", "soil"), ("b", "a"), ("c", "b")]
    )
    answers = load("n.bif", BIF + more).query()
    assert [answers[f"{name}(wet)"] for name in "abc"] == pytest.approx([0.41, 0.613, 0.4709])


@pytest.mark.parametrize(
    "state", ["<5", "0-5", ">=7.5", "12+", "a/b", "very dry", "(0-5]", "sèche"]
)
@pytest.mark.parametrize("name", ["n.bif", "n.net", "n.xmlbif", "n.xdsl"])
def test_ordinary_names(load, name, state):
    written = state.replace("<", "&lt;") if "x" in name else state
    model = load(name, FILES[name].replace("dry", written).replace("soil", "humidite\u0301"))
    dry = plp.Term("humidit\u00e9", state)
    assert model.probability("crop(good)", given=dry) == pytest.approx(0.29)


def test_bare_names_in_bif(load):
    text = BIF.replace("soil", "M. Work").replace("light", "table").replace("dry", "(0-5)")
    model = load("n.bif", text.replace("low", "007").replace("mid", "-1"))
    given = ["'M. Work'('(0-5)')", "'table'(-1)"]
    assert model.probability("crop(good)", given) == pytest.approx(0.3)
    assert model.probability("'table'('007')") == pytest.approx(0.2)


@pytest.mark.parametrize("name", ["length", "true", "print", "member", "dynamic"])
def test_a_name_that_a_program_may_define_is_kept(load, name):
    model = load("n.bif", BIF.replace("soil", name))
    assert model.query()[plp.Term(name, "dry")] == pytest.approx(0.3)
    assert not model.warnings


@pytest.mark.parametrize("name", ["error", "number", "call", "not", "query", "evidence"])
def test_a_reserved_name_gets_underscores(load, name):
    model = load("n.bif", BIF.replace("soil", name).replace("light", f"{name}_"))
    answers = model.query()
    assert [answers[f"{name}__(dry)"], answers["crop(good)"]] == pytest.approx([0.3, 0.6365])
    assert [(note.span.line, note.message.split()[-1]) for note in model.warnings] == [
        (3, f"{name}__")
    ]


def test_xml_is_decoded_as_it_declares(load):
    text = XDSL.replace("UTF-8", "ISO-8859-1").replace("dry", "sèche")
    assert load("n.xdsl", text.encode("latin-1")).probability("soil('sèche')") == 0.3


def test_numbers_keep_their_digits_and_rounded_rows_are_rescaled(load):
    text = BIF.replace("0.3, 0.7", "1e-300, 1.0").replace("0.2, 0.5, 0.3", "0.33, 0.33, 0.33")
    answers = load("n.bif", text).query()
    assert answers["soil(dry)"] == pytest.approx(1e-300, rel=1e-13, abs=0)
    assert answers["light(low)"] == pytest.approx(1 / 3, rel=1e-14)


@pytest.mark.parametrize(
    ("values", "last"), [("(1 2 5)", "light(5)"), ("(0 1 2 inf)", "light('2-inf')")]
)
def test_hugin_states_without_labels(load, values, last):
    text = HUGIN.replace('( "low" "mid" "high" )', f'("" "" ""); state_values = {values}')
    assert load("n.net", text).query()[last] == pytest.approx(0.3)


SELL = """<deterministic id="sell"><state id="no"/><state id="yes"/><parents>crop soil</parents>
<resultingstates>no no no yes</resultingstates></deterministic></nodes>"""


def test_a_deterministic_node(load):
    answers = load("n.xdsl", XDSL.replace("</nodes>", SELL)).query()
    assert answers["sell(yes)"] == pytest.approx(0.7 * 0.785)


def noisy_max(priors, orders, columns, leak):
    """Parents of three states, and a gate of three."""
    states = '<state id="a"/><state id="b"/><state id="c"/>'

    def spaced(rows):
        return " ".join(str(item) for row in rows for item in row)

    nodes = [
        f'<cpt id="p{at}">{states}<probabilities>{spaced([prior])}</probabilities></cpt>'
        for at, prior in enumerate(priors)
    ]
    return f"""<smile><nodes>{"".join(nodes)}
    <noisymax id="y">{states}<parents>{" ".join(f"p{at}" for at in range(len(priors)))}</parents>
    <strengths>{spaced(orders)}</strengths>
    <parameters>{spaced([*(column for some in columns for column in some), leak])}</parameters>
    </noisymax></nodes></smile>"""


@pytest.mark.parametrize("count", [0, 2, 6, 16])
def test_a_noisy_max_node(load, count):
    draw = random.Random(count)

    def distribution():
        weights = [draw.random(), draw.random(), 1 + count * draw.random()]
        return [weight / sum(weights) for weight in weights]

    priors, leak = [distribution() for _ in range(count)], distribution()
    orders = [draw.sample(range(3), 3) for _ in range(count)]
    columns = [[distribution(), distribution(), [0, 0, 1]] for _ in range(count)]
    model = load("n.xdsl", noisy_max(priors, orders, columns, leak))

    def at_most(state, priors):
        """The probability that no cause is stronger than the state."""
        return sum(leak[state:]) * math.prod(
            sum(prior[at] * sum(column[state:]) for at, column in zip(order, some, strict=True))
            for prior, order, some in zip(priors, orders, columns, strict=True)
        )

    answers = model.query()
    assert len(answers) == 3 * count + 3
    assert answers["y(c)"] == pytest.approx(at_most(2, priors), rel=1e-9)
    assert answers["y(b)"] == pytest.approx(at_most(1, priors) - at_most(2, priors), rel=1e-9)
    if count <= 6:
        best = 0
        for states in product(range(3), repeat=count):
            fixed = [[state == at for at in range(3)] for state in states]
            prior = math.prod(each[state] for each, state in zip(priors, states, strict=True))
            best = max(best, prior * (1 - at_most(1, fixed)))
        assert model.mpe(given="y(a)").probability == pytest.approx(best, rel=1e-9)


def test_evidence_cannot_name_a_link_of_a_noisy_max_chain(load, tmp_path):
    count, columns = 9, [[1, 0, 0], [0, 1, 0], [0, 0, 1]]
    gate = noisy_max([[1, 0, 0]] * count, [[0, 1, 2]] * count, [columns] * count, [0, 0, 1])
    (tmp_path / "e").write_text(f"1 {count + 1} 0")
    with pytest.raises(plp.ParseError, match=f"no variable {count + 1}"):
        load("n.xdsl", gate).with_evidence(tmp_path / "e")


GATE = noisy_max([[1, 0, 0]], [[0, 1, 2]], [[[1, 0, 0], [0, 1, 0], [0, 0, 1]]], [0, 0, 1])
BROKEN = {**FILES, "sell.xdsl": XDSL.replace("</nodes>", SELL), "gate.xdsl": GATE}


@pytest.mark.parametrize(
    ("name", "old", "new", "line", "words"),
    [
        ("n.bif", "0.7, 0.3;", "0.7, 0.3, 0;", 21, "row (dry, mid) of crop needs 2 numbers"),
        ("n.bif", "0.7, 0.3;", "1;\n(wet, low) 1, 0;", 21, "needs 2 numbers, but has 1"),
        ("n.bif", "0.7, 0.3;", "0.7, 0.4;", 21, "row (dry, mid) of crop adds up to 1.1"),
        ("n.bif", "0.7, 0.3;", "1.1, -0.1;", 21, "negative number -0.1"),
        ("n.bif", "0.7, 0.3;", "nan, 0.3;", 21, "nan, which is not a number"),
        ("n.bif", "0.7, 0.3;", "1, 1e-400;", 21, "1e-400, which is beyond the range"),
        ("n.bif", "0.7, 0.3;", "1e308, 1e308;", 21, "adds up to inf"),
        ("n.bif", "0.7, 0.3;", "0.7, 0.3", 21, "syntax error"),
        ("n.bif", "(dry, mid)", "(dry, low)", 21, "row (dry, low) of crop is given twice"),
        ("n.bif", "(dry, mid)", "(dry, dim)", 21, "dim is not a state of light"),
        ("n.bif", "(dry, mid)", "(dry)", 21, "a state for each parent of crop"),
        ("n.bif", "(dry, mid) 0.7, 0.3;", "", 18, "row (dry, mid) of crop is missing"),
        ("n.bif", "table 0.3, 0.7;", "", 12, "table of soil is missing"),
        ("n.bif", "soil, light )", "soil, sun )", 18, "sun is not declared"),
        ("n.bif", "soil, light )", "soil, soil )", 18, "names the variable soil twice"),
        ("n.bif", "[ 3 ]", "[ 4 ]", 7, "declares 4 states, but lists 3"),
        ("n.bif", "mid, high }", "mid, low }", 6, "state 'low' twice"),
        ("n.bif", "variable crop", "variable soil", 9, "soil is declared twice"),
        ("n.bif", "discrete [ 2 ] { dry, wet }", "continuous", 3, "of the kind continuous"),
        ("n.bif", "probability ( soil )", "probability ( crop )", 18, "crop has two tables"),
        ("n.bif", "probability ( soil ) {\n  table 0.3, 0.7;\n}", "", 3, "soil has no table"),
        ("n.bif", "soil ) {\n  table", "soil | crop ) {\n default", 12, "soil -> crop -> soil"),
        ("n.bif", "0.95;\n}", "0.95;", 24, "found the end of the file"),
        ("n.bif", "variable crop", "/* variable crop", 9, "comment has no end"),
        ("n.bif", BIF, "", 1, "no variables"),
        ("javabayes.BIF", " 0.95 ;", ";", 7, "needs 12 numbers, but has 11"),
        ("default.bif", "(wet, mid)", "default", 22, "default of crop is given twice"),
        ("n.net", "node crop", "decision crop", 5, "crop is of the kind decision"),
        ("n.net", "node crop", "continuous node crop", 5, "of the kind continuous,"),
        ("n.net", "node crop", "instance a : b (c = d; e = f) {} node crop", 5, "kind instance"),
        ("n.net", "0.5)(0.2 0.8", "0.5 0.2)(0.8", 11, "needs 2 numbers, but has 3"),
        ("n.net", "0.95)))", "0.95))", 10, "brackets"),
        ("n.net", "data = ( 0.3 0.7 )", "model_data = (Distribution (3, 7))", 6, "has no data"),
        ("n.net", "experience = (10)", "data = (1 0 0)", 7, "data is given twice"),
        ("n.net", "(soil |)", "(soil crop)", 6, "exactly one variable"),
        ("n.xmlbif", 'TYPE="nature">', 'TYPE="utility">', 4, "soil is of the kind utility"),
        ("n.xmlbif", "<GIVEN>soil</GIVEN>", "", 11, "needs 6 numbers, but has 12"),
        ("n.xmlbif", "<GIVEN>soil</GIVEN>", "<GIVN>soil</GIVN>", 10, "does not read <givn>"),
        ("n.xmlbif", "<FOR>light</FOR>", "", 9, "needs one <for>"),
        ("n.xmlbif", "</NETWORK>", "", 12, "syntax error: mismatched tag"),
        ("n.xmlbif", "<!ELEMENT", '<!ENTITY a "b"> <!ELEMENT', 2, "XML entity a"),
        ("n.xml", XMLBIF, "<html/>", 1, "does not start a Bayesian network"),
        ("n.xdsl", "UTF-8", "UTF-9", 1, "cannot decode"),
        ("n.xdsl", "</nodes>", '<decision id="d"/></nodes>', 8, "d is of the kind decision"),
        ("n.xdsl", "</nodes>", '<noisyadder id="d"/></nodes>', 8, "kind noisyadder"),
        ("n.xdsl", "</nodes>", "</nodes><dynamic/>", 8, "dynamic networks"),
        ("sell.xdsl", "no no no yes", "no no yes", 9, "needs 4 resulting states"),
        ("sell.xdsl", "no no no yes", "no no no si", 9, "si is not a state of sell"),
        ("gate.xdsl", "0 1 2", "0 1 1", 3, "strengths of y"),
        ("gate.xdsl", "<parameters>1 0 0", "<parameters>1 1 0", 4, "adds up to 2"),
        ("n.uai", "BAYES", "GIBBS", 1, "starts with BAYES or MARKOV"),
        ("n.uai", "\n1 2\n", "\n1 3\n", 6, "variable 3 is not declared"),
        ("n.uai", "\n12\n", "\n11\n", 9, "needs 12 numbers, but declares 11"),
        ("n.uai", "2 0.3 0.7", "2 0.3", 12, "needs 2 numbers, but has 1"),
        ("n.uai", "2 0.3 0.7", "2 0.3 0.7 0", 12, "goes on after its last table"),
        ("n.uai", "2 2 3", "2 2 999999999", 3, "too many for this file"),
    ],
    ids=lambda part: str(part)[:20],
)
def test_a_malformed_file_is_refused_at_its_line(load, name, old, new, line, words):
    assert old in BROKEN[name]
    with pytest.raises(plp.ParseError, match=re.escape(words)) as caught:
        load(name, BROKEN[name].replace(old, new, 1))
    assert caught.value.span.source.name.endswith(name)
    assert caught.value.span.line == line


def test_a_file_that_is_not_gzipped_as_it_says(load):
    with pytest.raises(plp.PlpError, match="cannot unpack"):
        load("n.bif.gz", BIF)


def test_the_command(tmp_path):
    (tmp_path / "n.bif").write_text(BIF)
    done = run("n.bif", "-g", "crop(_)", "--do", "soil(wet)", cwd=tmp_path)
    assert done.stdout == "crop(good):\t0.785\ncrop(poor):\t0.215\n"


def test_comments_alone_do_not_make_a_uai_file_pyagrums(load):
    text = UAI.replace("  # the crop\n1 2\n1 1\n", "   # C\n1 2   # L\n1 1   # S\n")
    for each in text, text.replace("2 2 3\n", "2 2 3 \n"):
        assert load("n.uai", each).probability("'0'(1)") == pytest.approx(0.6365)


def test_pyagrums_uai_is_known_without_its_trailing_spaces(load):
    scopes = "BAYES\n3\n2 2 2\n3\n1 0   # a\n1 1   # b\n3 0 1 2   # c\n\n\n"
    tables = "2\n  0 1\n\n2\n  1 0\n\n8\n  1 0\n  0.25 0.75\n  0.5 0.5\n  1 0\n"
    assert load("n.uai", scopes + tables).probability("'2'(1)") == 0.75


@pytest.mark.parametrize(
    ("name", "text"), [("n.bif", "// Modèle\n" + BIF), ("n.net", HUGIN.replace("Soil", "Humidité"))]
)
def test_only_skipped_text_may_be_in_another_encoding(load, name, text):
    assert load(name, text.encode("latin-1")).probability("crop(good)") == pytest.approx(0.6365)
    for word in "dry", "soil":
        with pytest.raises(plp.PlpError, match=r"s.che is not UTF-8"):
            load(name, text.replace(word, "sèche").encode("latin-1"))


def test_an_unescaped_name_in_xml_gets_a_hint(load):
    with pytest.raises(plp.ParseError) as refusal:
        load("n.xdsl", XDSL.replace("dry", "<5"))
    assert refusal.value.span.line == 3 and "write < as &lt;" in refusal.value.hint
