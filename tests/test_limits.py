"""Limits and Ctrl-C hold in the stretches that count no steps, and the default memory limit."""

import os
import signal
import subprocess
import threading
from collections import Counter
from decimal import Decimal
from itertools import chain

import pytest

import plp
from plp.syntax.writer import write, write_integer
from plp.watch import MEGABYTE, memory
from tests.processes import COMMAND, ENVIRONMENT, run

# The text of big(N, T) doubles with N, but the term takes no time to make.
BIG = """
    big(0, a).
    big(N, Big) :- N > 0, M is N - 1, big(M, T), findall(f(T, T), true, [Big]).
"""
CHAIN = "0.5::x(_). bad :- between(1, 60, I), J is I + 1, x(I), x(J). evidence(\\+bad)."
HUB = """
    0.1::a(I, J) :- rows(N), between(1, N, I), between(1, 3, J).
    0.4::b(I, J) :- rows(N), between(1, N, I), between(1, 3, J).
    0.001::c(_).
    q :- a(X, _), b(X, _), c(X).
"""


@pytest.fixture
def goatd():
    return pytest.importorskip("goatd")


@pytest.fixture
def stall_decomposition(goatd, monkeypatch):
    """Make the library call a function, and then hang until the test is over."""
    over = threading.Event()

    def stall(first):
        monkeypatch.setattr(goatd, "decompose", lambda *_, **__: (first(), over.wait(60)))

    yield stall
    over.set()


@pytest.mark.parametrize(
    ("program", "goal", "engine"),
    [(HUB + "rows(30).", "q", "elimination"), (CHAIN, "x(1)", "search")],
    ids=["elimination", "search"],
)
def test_the_time_limit_holds_in_a_decomposition(stall_decomposition, program, goal, engine):
    watch = plp.Watch()
    stall_decomposition(lambda: setattr(watch, "timeout", 1e-9))
    with pytest.raises(plp.LimitError, match="time limit"):
        plp.parse(program).query(goal, engine=engine, watch=watch)


def test_ctrl_c_holds_in_a_decomposition(stall_decomposition):
    stall_decomposition(lambda: os.kill(os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        plp.parse(HUB, "rows(30).").query("q", engine="elimination")


def test_hubs_are_kept_from_the_decomposition_and_eliminated_last(goatd, monkeypatch):
    model, degrees, decompose = plp.parse(HUB, "rows(2500).", plan=False), [], goatd.decompose

    def recorded(graph, **keywords):
        degrees.extend(Counter(chain(*graph.edges)).values())
        return decompose(graph, **keywords)

    monkeypatch.setattr(goatd, "decompose", recorded)
    watch = plp.Watch()
    found = model.probability("q", engine="elimination", watch=watch)
    assert found == pytest.approx(1 - (1 - 0.001 * (1 - 0.9**3) * (1 - 0.6**3)) ** 2500)
    assert max(degrees) <= 20 and watch.stages["compiling"].figures["width"] < 10


@pytest.mark.parametrize(
    "words",
    ["query", "query --json", "query --format csv", "query --format prolog", "ground", "map"],
)
def test_the_time_limit_holds_while_a_huge_term_is_printed(words):
    finished = run(*words.split(), "-", "-t", "0.5", stdin=BIG + "query(big(22, _)).")
    assert finished.returncode == 3 and "time limit of 0.5 s" in finished.stderr


def test_the_repl_goes_on_after_a_limit_in_printing(tmp_path):
    (tmp_path / "big.pl").write_text(BIG)
    finished = run("repl", tmp_path / "big.pl", "-t", "0.5", stdin="big(22, T).\nbig(1, T).\n")
    assert "time limit" in finished.stderr and finished.stdout == "big(1,f(a,a)):\t1\n"


def test_the_time_limit_holds_while_the_library_writes():
    model = plp.parse(BIG + "say :- big(22, T), write(T).", output=len)
    with pytest.raises(plp.LimitError, match="time limit"):
        model.ground("big(22, _)", timeout=0.3)
    with pytest.raises(plp.LimitError, match="time limit"):
        model.query("say", timeout=0.3)


def test_the_time_limit_holds_while_a_huge_term_is_copied():
    model = plp.parse("tree(0, _). tree(N, f(T, T)) :- N > 0, M is N - 1, tree(M, T).")
    with pytest.raises(plp.LimitError, match="time limit"):
        model.query("tree(23, T), between(1, inf, _), copy_term(T, _), fail", timeout=0.3)


def test_a_result_can_be_written_after_its_limit_has_passed():
    watch = plp.Watch()
    answers = plp.parse(BIG).query("big(13, _)", watch=watch)
    watch.timeout = 1e-9
    assert answers.text_at(0).count("a") == 2**13


def test_the_memory_limit_holds_before_a_huge_text_is_joined():
    with plp.Watch(memory=50).enforced(), pytest.raises(plp.LimitError, match="memory limit"):
        write(["a" * MEGABYTE] * 200)


def test_the_time_limit_holds_while_nobody_reads_the_pipe(tmp_path):
    (tmp_path / "p.pl").write_text(f"p({'a' * 20_000}). query((p(_), between(1, 100, _))).")
    words, pipe = [*COMMAND, tmp_path / "p.pl", "-t", "1"], subprocess.PIPE
    with subprocess.Popen(words, env=ENVIRONMENT, stdout=pipe, stderr=pipe) as child:
        assert child.wait(120) == 3 and b"time limit" in child.stderr.read()


def test_the_time_limit_holds_in_a_python_predicate(tmp_path):
    script = tmp_path / "nap.py"
    script.write_text("import plp, time\n@plp.predicate\ndef nap(): time.sleep(1000)\n")
    finished = run("-", "--python", script, "-g", "nap(_)", "-t", "0.5")
    assert finished.returncode == 3 and "time limit" in finished.stderr


@pytest.mark.parametrize("number", [7**30_000, -(7**30_000), 10**20_000], ids=range(3))
def test_a_long_integer_is_written_by_halves(number):
    assert write_integer(number) == str(Decimal(number))


V1 = "36 25 0:31 {root} {folder} rw,nosuid shared:9 - cgroup cgroup rw,cpu,memory\n"
V2 = "30 23 0:26 {root} {folder} rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
NO_LIMIT_IN_V1 = 9223372036854771712


@pytest.mark.parametrize(
    ("mount", "root", "groups", "limits", "expected"),
    [
        (V2, "/", "0::/", {".": 500}, 500),
        (V2, "/", "0::/a/b/c", {"a": 900, "a/b": 300, "a/b/c": "max", "a/other": 5}, 300),
        (V2, "/", "0::/a", {"a": "max"}, None),
        (V2, "/a", "0::/a/b:c", {".": 700, "b:c": 400}, 400),
        (V1, "/", "5:pids:/x\n4:cpu,memory:/a/b\n0::/x", {"a": 200, "a/b": NO_LIMIT_IN_V1}, 200),
        (V1, "/docker/1f", "4:memory:/docker/1f", {".": 600}, 600),
        (V1, "/elsewhere", "4:memory:/a", {".": 600}, None),
    ],
)
def test_the_smallest_limit_on_the_path_of_groups(tmp_path, mount, root, groups, limits, expected):
    folder = tmp_path / "control groups"
    for group, limit in limits.items():
        (folder / group).mkdir(parents=True, exist_ok=True)
        name = "memory.max" if mount is V2 else "memory.limit_in_bytes"
        (folder / group / name).write_text(f"{limit}\n")
    mounted = mount.format(root=root, folder=str(folder).replace(" ", "\\040"))
    (tmp_path / "mountinfo").write_text("22 1 8:1 / / rw - ext4 /dev/sda1 rw\n" + mounted)
    (tmp_path / "cgroup").write_text(groups + "\n")
    assert memory.cgroup_limit(tmp_path) == expected


def test_a_system_without_control_groups_has_no_limit(tmp_path):
    assert memory.cgroup_limit(tmp_path) is None


def test_the_default_memory_limit_is_half_of_what_the_group_has_left(monkeypatch):
    monkeypatch.setattr(memory, "resident_bytes", lambda: 20 * MEGABYTE)
    monkeypatch.setattr(memory, "cgroup_limit", lambda: 100 * MEGABYTE)
    with pytest.raises(plp.LimitError, match="memory limit of 40 MB"):
        plp.Watch().reserve(50 * MEGABYTE)
