"""Build the sdist, and from it a wheel for each Python. Each must answer in a new environment."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PIP = ["-m", "pip", "--quiet"]

# The reader, the grounder, an engine, the batch kernel and the command.
CHECK = """
import subprocess, sys
from importlib.util import find_spec
import plp
from plp.circuit.batch import kernel

model = plp.parse("0.5::a. 0.5::b. 0.5::c. q :- a, b. q :- b, c. q :- a, c.")
assert model.probability("q", engine="elimination") == 0.5
assert list(model.compile("q").batch({"a": [1.0]}).probabilities) == [0.75]
assert bool(find_spec("cython")) == kernel.__file__.endswith(".py")
assert b"0.81" in subprocess.check_output([*sys.argv[1:], "-g", "grandAdvisor(alice, carol)"])
"""


def run(*words: str | Path, folder: Path) -> None:
    """Run a command outside the checkout, and show what it printed only if it fails."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(words, cwd=folder, env=environment, capture_output=True)
    if done.returncode:
        sys.stderr.buffer.write(done.stdout + done.stderr)
        sys.exit(f"failed: {' '.join(map(str, words))}")


def new_environment(python: str, folder: Path) -> Path:
    """Make a virtual environment, and return the folder of its programs."""
    run(python, "-m", "venv", "venv", folder=folder)
    return folder / "venv" / ("Scripts" if sys.platform == "win32" else "bin")


def build_sdist(folder: Path) -> Path:
    python = new_environment(sys.executable, folder) / "python"
    run(python, *PIP, "install", "build", folder=folder)
    run(python, "-m", "build", "--sdist", "--outdir", folder, ROOT, folder=folder)
    return next(folder.glob("*.tar.gz"))


def build_wheel(sdist: Path, interpreter: str, folder: Path) -> Path:
    programs = new_environment(interpreter, folder)
    python = programs / "python"
    run(python, *PIP, "wheel", "--no-deps", sdist, folder=folder)
    wheel = next(folder.glob("*.whl"))
    run(python, *PIP, "install", "--no-compile", wheel, folder=folder)
    run(python, "-c", CHECK, programs / "plp", ROOT / "programs" / "academic.pl", folder=folder)
    return wheel


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pythons", nargs="*", metavar="PYTHON", default=[sys.executable])
    parser.add_argument("-o", "--output", type=Path, default=ROOT / "dist", metavar="FOLDER")
    options = parser.parse_args()
    pythons = [shutil.which(name) or parser.error(f"no {name} found") for name in options.pythons]
    options.output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        sdist = build_sdist(Path(scratch))
        print(shutil.copy(sdist, options.output), flush=True)
        for python in pythons:
            wheel = build_wheel(sdist, os.path.abspath(python), Path(tempfile.mkdtemp(dir=scratch)))
            print(shutil.copy(wheel, options.output), flush=True)


if __name__ == "__main__":
    main()
