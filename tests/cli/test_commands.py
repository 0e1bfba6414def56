import csv
import io
import json
import math
import shlex
import signal
import subprocess

import pexpect
import pytest

import plp
from plp.cli.commands.table import SUMMARIES, command_named
from plp.cli.grammar import flags_of, read_command
from plp.cli.render import csv_lines
from tests.processes import ACADEMIC, COMMAND, ENDLESS, ENVIRONMENT, output, run

SOME = "grandAdvisor(alice,Z)"


@pytest.fixture
def write(tmp_path):
    def written(name, text):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return written


def test_a_file_alone_is_queried():
    assert output(ACADEMIC) == (
        "hasGrandStudent(alice):\t0.8865\ncitesTransitively(p3,p1):\t0.72\n"
        "colleague(carol,erin):\t0.55\n"
        "grandAdvisor(alice,carol):\t0.81\ngrandAdvisor(alice,dave):\t0.765\n"
    )


def test_goals_any_and_given():
    assert output("query", ACADEMIC, "-g", SOME, "--any") == f"{SOME}:\t0.8865\n"
    given = output("query", "-g", SOME, ACADEMIC, "--given", "\\+advises(_,dave)")
    assert given == "grandAdvisor(alice,carol):\t0.81\ngrandAdvisor(alice,dave):\t0\n"


def test_json():
    printed = json.loads(output(ACADEMIC, "-g", SOME, "--given", "\\+advises(bob,dave)", "--json"))
    carol, dave = printed["answers"]
    assert carol == {
        "atom": "grandAdvisor(alice,carol)",
        "bindings": {"Z": "carol"},
        "probability": pytest.approx(0.81),
        "log_probability": pytest.approx(math.log(0.81)),
    }
    assert (dave["probability"], dave["log_probability"]) == (0, None)
    assert printed["evidence"]["probability"] == pytest.approx(0.15)


def test_csv_keeps_text_from_becoming_a_formula():
    printed = output("-", "-g", "p(A,B)", "--format", "csv", stdin="0.5::p('=1+1', -2).")
    assert printed == "atom,A,B,probability\n\"p('=1+1',-2)\",'=1+1,-2,0.5\n"


@pytest.mark.parametrize(
    ("atom", "cell"),
    [
        (r"a\r=3+3", "a\r=3+3"),
        (r"a\n=3+3", "a\n=3+3"),
        (r"a\r\n", "a\r\n"),
        (r"\r=3+3", "'\r=3+3"),
        (r"\n=3+3", "'\n=3+3"),
        (r"\t=3+3", "'\t=3+3"),
        ("  @x", "'  @x"),
        ("\uff1d3+3", "'\uff1d3+3"),
        ('say "x", twice', 'say "x", twice'),
    ],
)
def test_csv_keeps_text_in_one_cell(atom, cell):
    printed = "".join(csv_lines(plp.parse(f"p('{atom}').").query("p(X)").columns()))
    assert [row[1] for row in csv.reader(io.StringIO(printed, newline=""))] == ["X", cell]


def test_tiny_probabilities_print_with_their_exponent():
    program = "1e-100::c(_). all(0). all(N) :- N > 0, c(N), M is N-1, all(M). query(all(50))."
    assert output("-", stdin=program) == "all(50):\t1e-5000\n"


def test_mpe():
    facts = "advises(alice,bob)\nadvises(bob,carol)\nadvises(bob,dave)\n"
    assert output("mpe", ACADEMIC, "-g", SOME) == facts + "% Probability: 0.6885\n"
    program = "0.3::a. 0.2::b.\n0.9::c :- a ; b. evidence(c). query(b)."
    assert output("mpe", "-", stdin=program) == "\\+b\n% Probability: 0.216\n"
    full = output("mpe", "-", "--full", stdin=program)
    assert full == "a\n\\+b\nchoice(2,c)\n% Probability: 0.216\n"
    assert json.loads(output("mpe", "-", "--json", stdin=program))["atoms"] == {"b": False}


def test_the_ground_program_runs():
    assert output("-", stdin=output("ground", ACADEMIC)) == output(ACADEMIC)


def test_a_cut_dnf_says_so():
    assert output("ground", ACADEMIC, "--dnf", "-g", SOME, "--any", "--limit", "1") == (
        f"{SOME} :- advises(alice,bob), advises(bob,carol).  % 0.81\n% {SOME}: cut after 1 proof\n"
    )


def test_compile():
    printed = json.loads(output("compile", ACADEMIC, "-g", SOME, "--check", "--json"))
    assert printed["nodes"] <= 10 and printed["edges"] <= 10
    assert printed["probability"] == pytest.approx(0.8865)
    assert printed["decomposable"] and printed["deterministic"] and printed["smooth"]


def test_files_run_one_by_one_unless_combined(write):
    first, second = write("1.pl", "0.5::a. query(a)."), write("2.pl", "0.5::a. query(a).")
    assert (
        output(first, second) == f"Results for {first}:\na:\t0.5\nResults for {second}:\na:\t0.5\n"
    )
    assert output(first, second, "--combine") == "a:\t0.75\n"
    mixed = run(write("bad.pl", "a("), second)
    assert mixed.returncode == 1 and mixed.stdout.endswith("a:\t0.5\n")


def test_only_answers_go_to_standard_output():
    finished = run("-", "-a", "x", "--stats", stdin="a :- cmd_args([X]), write(got(X)). query(a).")
    assert finished.stdout == "a:\t1\n"
    assert "got(x)" in finished.stderr and "grounding" in finished.stderr


def test_a_program_without_queries_gets_a_hint():
    finished = run("-", stdin="0.5::a.")
    assert (finished.returncode, finished.stdout) == (0, "") and "-g GOAL" in finished.stderr


def test_normalize():
    assert output("-", "--normalize", stdin="0.504::a; 0.504::b. query(a).") == "a:\t0.5\n"


def test_python_predicates(write):
    good = write("good.py", "import plp\n@plp.predicate\ndef twice(n: int) -> int: return 2 * n\n")
    assert output("-", "--python", good, "-g", "twice(2,X)") == "twice(2,4):\t1\n"
    failed = run("-", "--python", write("bad.py", "x = 1\nx / 0\n"))
    assert failed.returncode == 1 and "bad.py:2:1: error: ZeroDivisionError" in failed.stderr


def test_facts_from_tables(write):
    edges, rules = write("e.csv", "a;b;p\nx;y;50%\ny;z;0,2\n"), "far(A,C) :- edge(A,B), edge(B,C)."
    words = ["-", "--facts", f"edge={edges}", "-g", "far(_,_)", "--probability"]
    assert output(*words, "p", stdin=rules) == "far(x,z):\t0.1\n"
    assert "no table has the column q" in run(*words, "q", stdin=rules).stderr


def test_an_error_shows_its_line_with_a_caret():
    finished = run("-", stdin="0.5::a.\n\tb('東') c.\n")
    assert (finished.returncode, finished.stdout) == (1, "")
    assert finished.stderr == (
        "<stdin>:2:9: syntax error: unexpected c after a complete term\n"
        "   2 |  b('東') c.\n"
        "     |          ^\n"
        "  hint: add a comma, an operator or a full stop\n"
    )


@pytest.mark.parametrize(
    ("program", "words"),
    [
        ("smokes(a).\nquery(smoke(a)).", ["<stdin>:2:", "smoke/1", "smokes/1"]),
        ("1.5::a. query(a).", ["<stdin>:1:1", "1.5"]),
        (
            "0.5::a. 0.5::z. b :- a.\nevidence(b).\nevidence(z).\nevidence(\\+a).",
            ["b, \\+a cannot"],
        ),
        ("\x7fELF\0", ["binary"]),
    ],
)
def test_refusals(program, words):
    finished = run("-", stdin=program)
    assert (finished.returncode, finished.stdout) == (1, "")
    assert all(word in finished.stderr for word in words), finished.stderr


def test_a_missing_file():
    finished = run("query", "absent.pl")
    assert finished.returncode == 1 and "absent.pl: no such file" in finished.stderr


@pytest.mark.parametrize(
    "words",
    [
        "query",
        "qeury a.pl",
        "compile a.pl -g a -g b",
        "mpe a.pl --any",
        "a.pl --semiring log --do a",
        "a.pl -t 0",
        "ground a.pl --any",
    ],
)
def test_wrong_usage(words):
    finished = run(*words.split())
    assert finished.returncode == 2 and "usage:" in finished.stderr


def test_help_and_version():
    assert "plp query academic.pl" in output("--help")
    assert "--full" in output("mpe", "--help")
    assert output("--version").startswith("plp 0.")


def test_a_timeout():
    finished = run("-", "-g", "slow", "--timeout", "0.2", stdin=ENDLESS)
    assert finished.returncode == 3 and "time limit of 0.2 s" in finished.stderr


def test_a_terminal_shows_progress_and_takes_an_interrupt(write):
    words = [*COMMAND[1:], str(write("slow.pl", ENDLESS)), "-g", "slow"]
    child = pexpect.spawn(COMMAND[0], words, env=ENVIRONMENT, encoding="utf-8", timeout=60)
    child.expect(r"\d s +grounding")
    child.kill(signal.SIGINT)
    child.expect("interrupted")
    assert child.wait() == 130


def test_a_closed_pipe_is_no_error(write):
    words = [*COMMAND, write("many.pl", "query(between(1,20000,_)).")]
    pipe = subprocess.PIPE
    with subprocess.Popen(words, env=ENVIRONMENT, stdout=pipe, stderr=pipe) as child:
        assert child.stdout.readline() == b"between(1,20000,1):\t1\n"
        child.stdout.close()
        assert (child.stderr.read(), child.wait()) == (b"", 0)


def test_what_python_code_prints_stays_out_of_the_results(tmp_path):
    script = tmp_path / "noisy.py"
    script.write_text("import plp\n@plp.predicate\ndef one():\n    print('hi')\n    return 1\n")
    finished = run("-", "--python", script, "-g", "one(_)")
    assert (finished.stdout, finished.stderr) == ("one(1):\t1\n", "hi\n")


@pytest.mark.parametrize("name", SUMMARIES)
def test_each_command_has_examples_that_are_right_usage(name):
    command = command_named(name)
    assert command.examples and command.examples[0] in flags_of(name, command).format_help()
    for example in command.examples:
        own = next(part for part in example.split(" | ") if part.startswith(f"plp {name} "))
        assert read_command(shlex.split(own.partition(" > ")[0])[1:])[0] == name


def test_the_habits_of_problog(write, tmp_path):
    program, result = write("p.pl", "0.3::a(X) :- cmd_args([X]). query(a(_))."), tmp_path / "out"
    flags = ["-k", "sdd", "-v", "-t", "60", "-a", "x", "--format", "prolog", "--logspace"]
    finished = run("prob", program, *flags, "-o", result)
    assert (finished.returncode, finished.stdout) == (0, "")
    assert result.read_text() == "problog_result(a(x), 0.3).\n"
    assert "--logspace has no meaning here" in finished.stderr and "grounding" in finished.stderr
    assert output("shell", stdin="0.5::a. a.") == "a:\t0.5\n"


@pytest.mark.parametrize(
    ("words", "named"),
    [("bn a.pl", "task bn"), ("a.pl -L lib", "-L"), ("mpe a.pl --minpe", "--minpe")],
)
def test_what_has_no_meaning_here_is_named(words, named, capsys):
    with pytest.raises(SystemExit, match="2"):
        read_command(words.split())
    assert f"ProbLog's {named} has no meaning here" in capsys.readouterr().err


def test_a_failure_leaves_the_old_output_whole(write):
    good, result = write("good.pl", "0.5::a. query(a)."), write("result", "old")
    assert run(good, write("bad.pl", "query(b)."), "-o", result).returncode == 1
    assert result.read_text() == "old"
    assert "would overwrite" in run(good, "-o", good).stderr and "query" in good.read_text()


def test_check_reports_without_inference(write):
    endless = write("endless.pl", ENDLESS + "query(slow).\nspare :- gone.")
    finished = run("check", endless)
    assert (finished.returncode, finished.stdout) == (0, "no errors, 1 warning\n")
    assert "endless.pl:3:" in finished.stderr
    finished = run("check", "-", "--json", stdin="a(.\nb(.\n")
    assert finished.returncode == 1
    assert [error["line"] for error in json.loads(finished.stdout)["errors"]] == [1, 2]


@pytest.mark.parametrize(
    ("variables", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)]
)
def test_colour_on_a_terminal(variables, coloured):
    environment = {**ENVIRONMENT, "TERM": "xterm", **variables}
    shown = pexpect.run(shlex.join([*COMMAND, "absent.pl"]), env=environment, timeout=60)
    assert b"no such file" in shown and (b"\x1b" in shown) == coloured


def test_bash_completes_commands_flags_and_files(write, tmp_path):
    script = write("plp.bash", output("--completion", "bash"))
    write("model.pl", "")
    lines = ["plp gro", "plp ground --dn", "plp query --format pro", "plp query mod"]
    tabs = "".join(
        f"COMP_WORDS=({line}); COMP_CWORD={line.count(' ')}; _shtab_plp; echo ${{COMPREPLY[@]}};"
        for line in lines
    )
    offered = subprocess.check_output(
        ["bash", "-c", f". {script}; {tabs}"], cwd=tmp_path, text=True
    )
    assert offered.splitlines() == ["ground", "--dnf", "prolog", "model.pl"]
    assert "complete -o default" in script.read_text()


def test_a_fault_in_the_users_semiring_is_shown_at_its_line(tmp_path):
    (tmp_path / "rings.py").write_text(
        "import plp\nclass R(plp.Semiring):\n    zero, one = 0, 1\n"
        "    def add(self, a, b): return a + b\n    def mul(self, a, b): return a / 0\n"
    )
    done = run("query", ACADEMIC, "--semiring", "rings.py:R", cwd=tmp_path)
    assert done.returncode == 1 and done.stderr.startswith("rings.py:5:1: error: ZeroDivisionError")


def test_a_compressed_formula_gets_a_hint():
    assert "xzcat" in run("count", "hard.cnf.xz").stderr


@pytest.mark.parametrize("name", ["rules.pl", "rows.csv"])
def test_the_output_never_replaces_a_file_that_the_program_loads(tmp_path, name):
    contents = {"rules.pl": "0.5::seen(X) :- row(X).\n", "rows.csv": "name\na\n"}
    program = ":- [rules]. :- csv_load('rows.csv', row). query(seen(a))."
    for file, text in {**contents, "top.pl": program}.items():
        (tmp_path / file).write_text(text)
    finished = run("top.pl", "-o", name, cwd=tmp_path)
    assert finished.returncode == 1
    assert "would overwrite" in finished.stderr
    assert (tmp_path / name).read_text() == contents[name]
