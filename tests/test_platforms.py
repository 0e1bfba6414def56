"""What other machines lack is taken away here: Windows's signals and console, wheels, compilers."""

import errno
import io
import os
import runpy
import subprocess
import sys
from types import SimpleNamespace

import pytest

from plp.cli import console
from tests.processes import ACADEMIC, COMMAND, ENDLESS, ENVIRONMENT, ROOT

# Every process runs this as it starts, and so the workers do too.
NO_POSIX = """
import os, signal, sys

for name in ["pthread_sigmask", "SIG_BLOCK", "setitimer", "alarm", "SIGALRM", "SIGPIPE"]:
    delattr(signal, name)
for name in ["fork", "killpg", "sched_getaffinity", "getuid"]:
    vars(os).pop(name, None)
sys.modules.update(goatd=None, pysat=None)
os.getppid = lambda first=os.getppid(): first  # An orphan keeps its parent's number.
"""
ORPHANS = """
import os
from plp.inference.parallel.pool import Pool

pool = Pool(2)
print(pool.submit(abs, -7).result(), flush=True)
os._exit(0)
"""


@pytest.fixture
def no_posix(tmp_path):
    """The environment of such a process, in which a file's encoding must also be given."""
    (tmp_path / "sitecustomize.py").write_text(NO_POSIX)
    return ENVIRONMENT | {
        "PYTHONPATH": f"{tmp_path}{os.pathsep}{ROOT}",
        "PYTHONWARNDEFAULTENCODING": "1",
        "PYTHONWARNINGS": "error::EncodingWarning",
    }


def run(environment, *words, stdin=""):
    command = [*COMMAND, *words]
    return subprocess.run(
        command, input=stdin, env=environment, capture_output=True, text=True, timeout=120
    )


def test_workers_draw_the_same_samples_without_signal_masks(no_posix):
    words = ["sample", ACADEMIC, "-n", "200000", "--estimate", "--seed", "1", "--stats"]
    alone, shared = run(no_posix, *words), run(no_posix, *words, "--jobs", "2")
    assert "tasks for workers" in shared.stderr
    assert (shared.returncode, shared.stdout) == (0, alone.stdout)


def test_the_time_limit_holds_without_a_timer(no_posix):
    finished = run(no_posix, "-", "-t", "0.3", stdin=ENDLESS + "query(slow).")
    assert finished.returncode == 3 and "time limit of 0.3 s" in finished.stderr


def test_orphans_end_though_they_get_no_new_parent(no_posix):
    command = [sys.executable, "-c", ORPHANS]
    with subprocess.Popen(command, env=no_posix, stdout=subprocess.PIPE, text=True) as process:
        process.wait(timeout=60)
        # The workers share the pipe, so it ends only when they have.
        assert process.communicate(timeout=60)[0] == "7\n"


@pytest.mark.parametrize(
    ("platform", "raised"), [("win32", BrokenPipeError), ("linux", console.OutputError)]
)
def test_a_closed_pipe_is_an_invalid_argument_on_windows(monkeypatch, platform, raised):
    class Closed(io.FileIO):
        def write(self, data):
            raise OSError(errno.EINVAL, "Invalid argument")

    class Checked(console._CheckedStream, Closed):
        pass

    monkeypatch.setattr(console, "sys", SimpleNamespace(platform=platform))
    with Checked(os.devnull, "w") as stream, pytest.raises(raised):
        stream.write(b"a")


def test_the_old_console_of_windows_gets_no_escape_codes(monkeypatch):
    monkeypatch.setattr(console, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(console, "os", SimpleNamespace(environ={}))
    terminal = SimpleNamespace(isatty=lambda: True)
    assert not console._takes_colour(terminal)
    console.os.environ["WT_SESSION"] = "1"
    assert console._takes_colour(terminal)


@pytest.mark.parametrize(
    ("tag", "has_compiler", "added"),
    [
        ("cp310-abi3-manylinux_2_28_x86_64", True, {"goatd"}),
        ("cp310-abi3-musllinux_1_2_x86_64", True, set()),
        ("cp310-abi3-manylinux_2_28_aarch64", False, {"cython"}),
        ("cp310-abi3-macosx_11_0_x86_64", True, set()),
        ("cp310-abi3-macosx_11_0_arm64", False, {"goatd", "cython"}),
    ],
)
def test_goatd_is_required_where_it_has_a_wheel_and_cython_where_nothing_is_compiled(
    monkeypatch, tag, has_compiler, added
):
    setuptools, given = pytest.importorskip("setuptools", "80"), {}
    from packaging.requirements import Requirement
    from setuptools.command.build_ext import build_ext

    def compile_probe(_):
        if not has_compiler:
            raise setuptools.errors.CompileError

    monkeypatch.chdir(ROOT)
    monkeypatch.setattr(sys, "argv", ["setup.py", "dist_info"])
    monkeypatch.setattr(setuptools, "setup", given.update)
    monkeypatch.setattr(build_ext, "run", compile_probe)
    monkeypatch.setattr("packaging.tags.sys_tags", lambda: [tag, "py3-none-any"])
    runpy.run_path("setup.py")
    required = map(Requirement, given["install_requires"])
    names = {each.name for each in required if not each.marker or each.marker.evaluate()}
    assert names & {"goatd", "cython", "librt"} == {"librt", *added}
