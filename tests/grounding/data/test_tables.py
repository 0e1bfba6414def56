from random import Random

import pytest

from plp import load, parse
from plp.errors import PlpError
from plp.grounding.data.cells import JOINT, cell_reader, read_cell
from plp.grounding.data.facts import TableFacts
from plp.grounding.data.sheets import read_sheet
from plp.terms import flatten

ROWS = [["ann", 3, 0.85], ["bob", 12, 0.125], ["Zoë Li", -1, 1.0]]


def rows_of(tmp_path, text):
    path = tmp_path / "table.csv"
    path.write_bytes(text.encode())
    return [list(row) for _, row in TableFacts(read_sheet(str(path), "table")).rows]


@pytest.mark.parametrize(
    "text",
    [
        "who,n,p\nann,3,0.85\nbob,12,0.125\nZoë Li,-1,1.0",
        "\ufeffwho;n;p\r\nann;3;0,85\r\nbob;12;0,125\r\nZoë Li;-1;1,0\r\n",
        "who\tn\tp\nann\t3\t85%\nbob\t12\t12,5 %\nZoë Li\t-1\t100%\n",
        'Survey,,\n,,\nwho,n,p,\n"ann" , 3, 0.85,\n\nbob,12,"0,125",\nZoë Li,-1,1.0,\n,,\n',
        "Exported:,today\nwho,n,p\nann,+3,.85\nbob,12,1.25e-1\nZoe\u0308\xa0Li\xa0,-1,1.",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    assert flatten(rows_of(tmp_path, text)) == flatten(ROWS)


@pytest.mark.parametrize(
    ("text", "column"),
    [
        ("a,n\nx,1.250\n", [1.25]),
        ("a\tn\nx\t2\ny\t1.250\n", [2, 1.25]),
        ("a;n\nx;1.250\ny;0.125\n", [1.25, 0.125]),
        ("a,n\nadd,4\nneg,1\nsum,2\n", [4, 1, 2]),
        ("a,n\nx,1\na,n\ny,2\n", [1, 2]),
        ("a,n\n" + "x,1\n" * 5000 + "y,2.5\n", [1] * 5000 + [2.5]),
    ],
    ids=range(6),
)
def test_clean_numbers_raise_no_doubt(tmp_path, text, column):
    assert flatten([row[1] for row in rows_of(tmp_path, text)]) == flatten(column)


NAMES = ["007", "0x1F", "src", "n/a", "1234e567", "1e-999", "2020-01-01"]
CELLS = {"17": 17, "-3": -3, "30.0": 30.0, "2.5": 2.5, "1e3": 1000.0, "85%": 0.85, "'17'": "17"}
CELLS |= {name: name for name in NAMES}


def test_a_cell_means_the_same_whatever_its_column_holds(tmp_path):
    for one, first in CELLS.items():
        for other, second in CELLS.items():
            rows = rows_of(tmp_path, f"a,b\nx,{one}\ny,{other}\n")
            assert flatten(rows) == flatten([["x", first], ["y", second]])


def test_the_short_cuts_for_a_batch_agree_with_reading_each_cell():
    rng = Random(1)
    for _ in range(5000):
        cells = ["".join(rng.choices("0119.-eE'a\0", k=rng.randrange(5))) for _ in range(2)]
        reader = cell_reader(JOINT.join(cells), len(cells))
        assert flatten(list(map(reader, cells))) == flatten(list(map(read_cell, cells)))


def test_numbers_join_across_columns_of_any_content(tmp_path):
    (tmp_path / "d.csv").write_text("from,to\nsrc,1\n1,2\n2,end\n")
    text = ":- csv_load('d.csv', d). p(X,Y) :- d(X,Y). p(X,Y) :- d(X,Z), p(Z,Y)."
    assert parse(text, folder=tmp_path).probability("p(src,end)") == 1


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("a;n\nx;0,5\ny;about 3\n", [["x", 0.5], ["y", "about 3"]]),
        ('a,n\nx,"1,2"\ny,all\n', [["x", "1,2"], ["y", "all"]]),
        ("a,n\nx,10.100.200.250\ny,home\n", [["x", "10.100.200.250"], ["y", "home"]]),
        ("a,n\nx,$5\n", [["x", "$5"]]),
        ('a,b\nx,5" disk\ny,"5"" disk"\n', [["x", '5" disk'], ["y", '5" disk']]),
        ('a,b\nx,"1 Main St\nOslo, N" \ny,z', [["x", "1 Main St\nOslo, N"], ["y", "z"]]),
        ("Road map\na,b\nx,y\n", [["x", "y"]]),
        ("Roads\n\na,b\nx,y\n", [["x", "y"]]),
        ("0,1\nx,5\n", [["x", 5]]),
        ("name,tags,note\nann,a;b,\nbob,c;d,\n", [["ann", "a;b", ""], ["bob", "c;d", ""]]),
        ("name,note\nann,\nbob,\n", [["ann", ""], ["bob", ""]]),
        ("name;note\nann;\nbob;\n", [["ann", ""], ["bob", ""]]),
        ('"name","note"\n"ann",""\n"bob",""\n', [["ann", ""], ["bob", ""]]),
        ("name,\nann,\nbob,\n", [["ann"], ["bob"]]),
        ("code\nx;\ny;\n", [["x;"], ["y;"]]),
        ("#from,to\na,b\n", [["a", "b"]]),
        ("# source,target\na,b\n", [["a", "b"]]),
        ("# x, y\n1,2\n# x, y\n3,4\n", [[1, 2], [3, 4]]),
        ("# A graph\n# Nodes: 2\n# From\tTo\n0\t1\n1\t0\n", [[0, 1], [1, 0]]),
        ("# roads by hand\nfrom,to\na,b\n", [["a", "b"]]),
        ('code,name\n#fff,white\n"# 5",five\n', [["#fff", "white"], ["# 5", "five"]]),
    ],
)
def test_what_only_looks_doubtful(tmp_path, text, rows):
    assert flatten(rows_of(tmp_path, text)) == flatten(rows)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a,n\nx,5\ny,(4)\n", r"3:1: '\(4\)' in the column n is not a number"),
        ("a,n\nx,5\ny,\u22124\n", "3:1: '.4' in the column n is not a number"),
        ("a,n\nx,5\ny,#DIV/0!\n", "3:1: '#DIV/0!' in the column n is not a number"),
        ("a,n\n,kg\nx,5\n", "2:1: this row looks like units"),
        ("from,to,\na,b,x\nb,c,y\n", "1:1: this row names 2 of the 3 columns"),
        ("from,to\na,b,x\nb,c,1\nc,d,2\n", "1:1: this row names 2 of the 3 columns"),
        ("from,to\na,b,0.5\nb,c,1\n", "1:1: this row names 2 of the 3 columns"),
        ("from\na,b\nb,c\n", "1:1: this row names 1 of the 2 columns"),
        ("0,1\n1,2\n", "1:1: the first row looks like data"),
        ("src,1\ns2,2\n1,end\n", "1:1: the first row looks like data"),
        ('a,b\nx,"5 inch\ny,z\nu,w\n', "2:1: a quote in this row is not closed"),
        ('a,b\nx,y\nu,"w', "3:1: a quote in this row is not closed"),
        ('a,"b\nx,y\n', "1:1: a quote in this row is not closed"),
        ('a\tb\nx\t"5\ny\tz\nu\t"6\n', "2:1: a quote in this row is not closed"),
        ('a,b\nx,"5 inch\ny,z\nu,"6 inch\n', "2:1: a quote in this row is not closed"),
        ('a,b\nx,"5\ny,z\nu,6"\n', "2:1: a quote in this row closes on line 4"),
        ("a,p\nx,\ny,0.5\n", "2:1: '' in the column p is not a number"),
        ("a;n\nx;1,250\n", "2:1: '1,250' .*separator of thousands"),
        ("n;p\n7;0,5\n1.250;1\n", "3:1: '1.250' .*separator of thousands"),
        ("n;p\n1 250;1\n", "2:1: '1 250' .*separator of thousands"),
        ("a,b\nx,y\nx,y,z\n", "3:1: the header has 2 cells, and this row has 3"),
        ("x,0.5\ny,0.25\n", "1:1: the first row looks like data"),
        ("a;n\nx;1.200\n", "2:1: '1.200' .*separator of thousands"),
        ("a,n\nx,850\ny,1.200\n", "3:1: '1.200' .*separator of thousands"),
        ("a,n\nx,0.25\ny,0.5\nTotal,0.75\n\n", "4:1: the last row looks like the totals"),
        ("a,b,n\nx,y,1\nSumme,,7\n", "3:1: the last row looks like the totals"),
        ("a,n\nx,1\ny,5\nz,2\n,8\n", "5:1: the last row looks like the totals"),
        ("a,b\nb,c\na,b\n", "3:1: this row repeats the names"),
        ("\n", "empty"),
        ("# roads, by hand\nfrom,to\na,b\n", "1:1: this line looks like a comment"),
        ("#roads, 2nd\nfrom,to\na,b\n", "1:1: this line looks like a comment"),
        ("# roads,new\nfrom,km\na,3\n", "1:1: this line looks like a comment"),
        ("# our staff\nname\nann\n", "1:1: this line looks like a comment"),
        ("from,to\na,b\n# end, x\n", "3:1: this line looks like a comment"),
        ("from,to\na,b\n## more\nb,c\n", "3:1: this line looks like a comment"),
    ],
)
def test_a_doubtful_table_is_refused_at_its_row(tmp_path, text, words):
    with pytest.raises(PlpError, match=words):
        rows_of(tmp_path, text)


def test_a_stray_quote_in_a_long_file(tmp_path):
    for after in (10, 50_000):
        with pytest.raises(PlpError, match=r"3002:1: .*quote"):
            rows_of(tmp_path, "a,b\n" + "x,y\n" * 3000 + 'x,"y\n' + "x,y\n" * after)


def test_a_bad_probability_is_refused_at_its_line_of_the_file(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("Title\n\na,p\nx,0.5\n\ny,50\n")
    with pytest.raises(PlpError, match=r"csv:6:1: the probability 50.* is not"):
        parse().with_facts("f", path, "p")
    with pytest.raises(PlpError, match="is a table, not a program"):
        load(path)


def test_the_hint_for_a_first_row_of_numbers_covers_a_fact_and_a_header(tmp_path):
    with pytest.raises(PlpError) as refusal:
        rows_of(tmp_path, "0,1\n5,6\n7,8\n")
    assert "add a row of names" in refusal.value.hint and "words as names" in refusal.value.hint
