import json
import random
import shlex
import shutil
import sys
import time

import pexpect
import pyte
import pytest
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document

import plp
from plp.cli.commands.repl import ReplCommand
from plp.cli.commands.table import command_named
from plp.cli.console import Console
from plp.cli.repl.actions import ACTIONS, NAMES
from plp.cli.repl.completion import EntryCompleter
from plp.cli.repl.entries import entries_in
from plp.cli.repl.questions import QUESTIONS, SHORTHANDS
from plp.cli.repl.shell import Shell
from plp.cli.repl.tables import answer_table
from tests.processes import ACADEMIC, COMMAND, ENDLESS, ENVIRONMENT, ROOT, output, run


class Talk:
    """A REPL in this process. Calling it gives what some entries print as their results."""

    def __init__(self, capsys, files):
        settings = ReplCommand()
        settings.files = files
        self.shell, self._capsys = Shell(settings, Console()), capsys
        self.shell.start()

    def __call__(self, text):
        for entry in entries_in(text.splitlines(keepends=True)):
            self.shell.enter(entry)
        results, self.said = self._capsys.readouterr()
        assert "fault in plp" not in self.said, text
        return results


@pytest.fixture
def start(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ACADEMIC, tmp_path)
    return lambda *files: Talk(capsys, files)


def test_the_reference_figures_from_a_pipe():
    entries = """
        grandAdvisor(alice, carol).
        :any grandAdvisor(alice, Z)
        :mpe grandAdvisor(alice, Z).
        citesTransitively(p3,
            p1).  colleague(carol, erin).
        hasGrandStudent(alice) | \\+advises(bob, dave)"""
    assert output("repl", ACADEMIC, stdin=entries).splitlines() == [
        "grandAdvisor(alice,carol):\t0.81",
        "grandAdvisor(alice,Z):\t0.8865",
        *["advises(alice,bob)", "advises(bob,carol)", "advises(bob,dave)", "% Probability: 0.6885"],
        "citesTransitively(p3,p1):\t0.72",
        "colleague(carol,erin):\t0.55",
        "hasGrandStudent(alice):\t0.81",
    ]


def test_clauses_are_added_and_taken_back():
    entries = (
        "0.5::a; 0.2::b. c :- a, d.\n:add d\nc.\nevidence(\\+b). query(c).\n:undo\nc. halt. c."
    )
    assert output(stdin=entries) == "c:\t0.5\nc:\t0.625\nc:\t0.5\n"


def test_an_entry_that_fails_changes_nothing():
    entries = ":add 0.5::a. b(.\n:load absent.pl\n:oops\nnew(fact).\n:observe a, \\+a\n:set 2::a\n"
    finished = run(stdin=f"0.5::a.\n{entries}a.\n")
    assert (finished.returncode, finished.stdout) == (0, "a:\t0.5\n")
    for words in ["syntax error", "absent.pl", "unknown command :oops", ":add new(fact)."]:
        assert words in finished.stderr


def test_a_file_that_is_loaded_twice_counts_once(start, tmp_path):
    (tmp_path / "my coin.pl").write_text("0.5::coin.")
    entries = ":load my coin.pl\nconsult('my coin.pl').\n['my coin'].\n0.2::rain.\nlisting.\n"
    assert start()(entries) == "0.5::coin.\n0.2::rain.\n"


@pytest.mark.parametrize(
    "change", ["0.5::advises(bob, dave)", "advises(bob, dave) .5", "1/2::advises(_, dave)."]
)
def test_a_new_probability_reuses_the_circuit(start, change):
    talk = start("academic.pl")
    talk(":time grandAdvisor(alice, dave)")
    assert "compiling" in talk.said
    assert talk(f":set {change}\n:time grandAdvisor(alice, dave)").endswith("\t0.45\n")
    assert "circuits reused 1" in talk.said and "compiling" not in talk.said


def test_an_mpe_reuses_its_circuit_under_new_weights(start):
    talk = start()
    talk("0.6::a. 0.7::b. q :- a, \\+b ; b, \\+a.")
    assert talk(":mpe q -v") == "\\+a\nb\n% Probability: 0.28\n"
    assert talk(":set a 0.9\n:mpe q -v") == "a\n\\+b\n% Probability: 0.27\n"
    assert "circuits reused 1" in talk.said


@pytest.mark.parametrize("question", ["q(X).", "q(3).", ":mpe q(1)", ":explain q(1)", ":dnf q(_)"])
def test_a_repeated_question_is_recalled_with_what_the_program_wrote(start, monkeypatch, question):
    talk = start()
    talk("0.5::c(1). 0.5::c(2). q(X) :- writeln(hello), c(X).")
    first = talk(question), talk.said
    assert "hello" in talk.said
    with monkeypatch.context() as patch:
        patch.setattr(plp.Model, "__getattribute__", _only_operators)
        assert (talk(question), talk.said) == first
    assert talk(f":set c(_) 0\n{question}") != first[0] or question == "q(3)."


def _only_operators(model, name):
    assert name in ("operators", "_program", "files", "predicates"), name
    return object.__getattribute__(model, name)


def test_questions_that_differ_are_not_confused(start):
    talk = start()
    talk("0.5::c(1). 0.2::c(2).")
    questions = ["c(X).", ":any c(X)", ":any c(X) | c(1)", ":any c(X) | c(2), \\+c(1) --json"]
    questions += [":any c(X) --given \\+c(1)", ":query -g c(2)", ":query -g c(1)", ":mpe c(X)"]
    printed = [talk(question) for question in questions]
    assert len(set(printed)) == len(questions)
    assert [talk(question) for question in questions] == printed
    assert len({talk(":sample c(X) -N 60") for _ in range(2)}) == 2


def test_python_predicates_are_asked_afresh(tmp_path):
    counter = tmp_path / "counter.py"
    counter.write_text(
        "import itertools, plp\nticks = itertools.count()\n"
        "@plp.predicate\ndef tick():\n    return next(ticks)\n"
    )
    printed = output("repl", "--python", str(counter), stdin="tick(X). tick(X).")
    assert printed == "tick(0):\t1\ntick(1):\t1\n"


def test_observing_and_forgetting(start):
    talk = start()
    talk("0.5::c(1). 0.5::c(2). 0.5::d. evidence(d, true).")
    assert talk(":observe c(_)\nc(1).") == "c(1):\t0.66666667\n"
    assert talk(":observe \\+c(2)\nc(1).") == "c(1):\t1\n"
    assert talk(":observe c(2), \\+d\nc(1). d.") == "c(1):\t0.5\nd:\t0\n"
    assert talk(":forget c(_)\n:observe") == "evidence(\\+d).\n"
    assert talk(":forget\n:observe\nd.") == "d:\t0.5\n"


def test_flags_stand_before_or_after_a_goal(start, tmp_path):
    talk = start("academic.pl")
    assert talk(":query --any grandAdvisor(_, _) | \\+advises(_, dave) -t 60.").endswith("\t0.81\n")
    assert talk(":query --do advises(alice, bob) grandAdvisor(alice, carol)").endswith("\t0.9\n")
    assert talk(":query X = 'a --json b'") == "'a --json b'='a --json b':\t1\n"
    assert talk(":mpe | \\+cites(p2, p1) --json -o 'the mpe.json'") == ""
    assert not json.loads((tmp_path / "the mpe.json").read_text())["choices"]["cites(p2,p1)"]


def test_saved_work_gives_the_same_answers(start, tmp_path):
    (tmp_path / "e.csv").write_text("a,b,p\np4,p3,0.5\n")
    talk = start("academic.pl")
    talk(""":facts cites=e.csv p
        :- op(700, xfx, knows).
        0.3::X knows Y; 0.2::'doesn''t'(X) :- advises(X, Y).
        :retract worksWith(_, _)
        :set 0.25::advises(bob, _)
        :observe grandAdvisor(alice, _)
        :add query(_ knows _). query(citesTransitively(p4, _))
        :save work.pl""")
    answers = talk(":query")
    assert "citesTransitively(p4,p1):\t0.36\n" in answers and answers == start("work.pl")(":query")


def test_saving_overwrites_nothing_unasked(start, tmp_path):
    talk, original = start("academic.pl"), (tmp_path / "academic.pl").read_text()
    talk("0.5::extra.\n:save academic.pl")
    assert "--force" in talk.said and (tmp_path / "academic.pl").read_text() == original
    assert talk(":save academic.pl --force\n:reload\nextra.") == "extra:\t0.5\n"
    talk(":set 0.1::extra\n:save academic.pl")
    assert plp.load("academic.pl").probability("extra") == 0.1


def test_reloading_repeats_the_changes_that_still_apply(start, tmp_path):
    (tmp_path / "main.pl").write_text(":- consult(part).")
    part = tmp_path / "part.pl"
    part.write_text("0.5::a. 0.5::b.")
    talk = start("main.pl")
    talk(":set 0.1::a\n:set 0.2::b")
    part.write_text("0.5::a. c(.")
    assert talk("b.") == "b:\t0.2\n" and "part.pl changed" in talk.said
    assert talk(":reload\nb.") == "b:\t0.2\n" and "syntax error" in talk.said
    talk(":watch")
    part.write_text("0.5::a. 0.3::c.")
    assert talk("a, c.") == "a, c:\t0.03\n" and "`:set 0.2::b` is dropped" in talk.said


def test_edit_loads_what_the_editor_wrote(start, monkeypatch):
    editor = [sys.executable, "-Sc", "import sys; open(sys.argv[1], 'w').write('0.7::new.')"]
    monkeypatch.setenv("VISUAL", shlex.join(editor))
    assert start()(":edit new.pl\nnew.") == "new:\t0.7\n"


def test_options_hold_for_later_questions(start):
    talk = start()
    talk(ENDLESS + ":options --timeout 0.05\nslow.")
    assert "time limit of 0.05 s" in talk.said


@pytest.mark.parametrize("name", NAMES)
def test_help_has_an_example_that_works(start, name, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "programs", tmp_path, dirs_exist_ok=True)
    (tmp_path / "cites.csv").write_text("a,b,p\np4,p3,0.5\n")
    monkeypatch.setenv("VISUAL", "true")
    talk = start("academic.pl")
    assert "example:" in talk(f":help {name}") and f":{name}" in talk(":help")
    if name in QUESTIONS:
        example = command_named(name).prompt_example
    else:
        example = (
            SHORTHANDS[name].example if name in SHORTHANDS else f":{name} {ACTIONS[name].example}"
        )
    if name not in ("dt", "lfi", "filter"):  # These need other files than the academic program.
        talk(f":observe advises(bob, carol)\n{example}")
        assert "error" not in talk.said


def test_any_entry_is_obeyed_or_refused(start):
    talk, draw = start("academic.pl"), random.Random(1)
    names = [name for name in NAMES if name not in ("edit", "save", "draw", "help", "options")]
    pieces = ["advises(bob,X)", "cites", "0.5", "::", ":-", "\\+", "[a]", "-g", "--any", "-t"]
    pieces += "_X2|,;/()'\".=é"
    for _ in range(600):
        words = draw.choice(["", " "]).join(draw.choices(pieces, k=draw.randrange(5)))
        talk(draw.choice([f":{draw.choice(names)} {words}", f":set {words}", f"{words}."]))


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        (":rel", ["reload"]),
        (":help ob", ["observe"]),
        (":load acad", ["emic.pl"]),
        ("consult('acad", ["emic.pl"]),
        (":mpe a --fu", ["--full"]),
        (":query --format c", ["csv"]),
        (":query -o acad", ["emic.pl"]),
        (":set 0.5::cit", ["cites", "citesTransitively"]),
        ("a, betw", ["between"]),
        ("advises(ali", ["alice"]),
        ("advises(alice, 'Car", ["carol"]),
    ],
)
def test_completion(start, typed, offered):
    completer = EntryCompleter(start("academic.pl").shell)
    assert [
        it.text for it in completer.get_completions(Document(typed), CompleteEvent())
    ] == offered


def test_a_table_keeps_text_as_text_and_shows_the_likeliest_of_many():
    model = plp.parse("0.5::p('[red]\\e[2J'). P::n(N) :- between(1, 50, N), P is N / 50.")
    assert answer_table(model.query("p(X)"), False).split()[2:4] == ["[red]\ufffd[2J", "0.5"]
    rows = answer_table(model.query("n(_)"), False).splitlines()
    assert rows[0].split() == ["n(50)", "1", "▕" + "█" * 20 + "▏"] and "of 50 answers" in rows[-1]
    few = answer_table(model.query("n(1)", "n(2)"), False).splitlines()
    assert [row.split()[0] for row in few] == ["n(2)", "n(1)"]


class Terminal:
    """The REPL in a pseudo-terminal, and the screen that its output makes."""

    def __init__(self, folder, **variables):
        variables |= {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1", "PLP_HISTORY": "history"}
        self.screen = pyte.Screen(80, 60)
        self._stream = pyte.Stream(self.screen)
        self.child = pexpect.spawn(
            COMMAND[0],
            [*COMMAND[1:], "repl", "model.pl"],
            cwd=folder,
            env=ENVIRONMENT | variables,
            encoding="utf-8",
            dimensions=(60, 80),
        )
        self.wait_for("?-")

    def wait_for(self, *ending):
        """Until the last lines start with these words."""
        deadline = time.monotonic() + 60
        while True:
            lines = [" ".join(line.split()) for line in self.screen.display if line.strip()]
            last = lines[-len(ending) :]
            if len(last) == len(ending) and all(map(_fits, last, ending)):
                return
            assert time.monotonic() < deadline, "\n".join(lines)
            if self.child.expect(["(?s).+", pexpect.TIMEOUT], timeout=1) == 0:
                self._stream.feed(self.child.after)

    def type(self, keys, *ending):
        self.child.send(keys)
        self.wait_for(*ending)

    def colours(self):
        return {cell.fg for line in self.screen.buffer.values() for cell in line.values()}


def _fits(line, words):
    return words[1:] in line if words.startswith("*") else line == words


@pytest.fixture
def open_terminal(tmp_path):
    (tmp_path / "model.pl").write_text("0.25::rainfall(may).\n" + ENDLESS)
    opened = []
    yield lambda **variables: opened.append(Terminal(tmp_path, **variables)) or opened[-1]
    for terminal in opened:
        terminal.child.close(force=True)


def test_a_long_listing_goes_to_the_pager(open_terminal, tmp_path):
    terminal = open_terminal(PAGER="wc -l", MANPAGER="")
    terminal.type(":- forall(between(1, 100, N), assertz(n(N))).\r", "*assertz", "?-")
    terminal.type(":list n\r", "100", "?-")


def test_a_terminal_continues_lines_completes_and_watches(open_terminal, tmp_path):
    terminal = open_terminal()
    terminal.type("wet(M) :-\r", "?- wet(M) :-", "|")
    terminal.type("rainf\t", "| rainfall")
    terminal.type("(M).\r", "| rainfall(M).", "?-")
    terminal.type("wet(When).\r", "When probability", "may 0.25 ▕█████ ▏", "?-")
    assert {"cyan", "brown", "magenta"} <= terminal.colours()
    terminal.type(":watch\r", "*watching model.pl", "?-")
    terminal.type("half", "?- half")
    (tmp_path / "model.pl").write_text("0.75::rainfall(june).")
    terminal.wait_for("*june 0.75", "?- half")


def test_an_interrupt_keeps_the_model_and_leaving_keeps_the_history(open_terminal):
    terminal = open_terminal(NO_COLOR="1")
    terminal.type("0.5::new.\r", "?- 0.5::new.", "?-")
    terminal.type("half typed\x03", "?- half typed", "?-")
    terminal.type("slow.\r", "* s grounding")
    terminal.type("\x03", "*interrupted", "?-")
    terminal.type("new, rainfall(may).\r", "*0.125", "?-")
    assert terminal.colours() == {"default"}
    terminal.child.send("\x04")
    terminal.child.expect(pexpect.EOF, timeout=60)
    assert terminal.child.wait() == 0
    open_terminal().type("\x1b[A", "?- new, rainfall(may).")
