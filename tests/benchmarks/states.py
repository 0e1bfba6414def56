"""Time `plp map` beside `plp query`, on a hidden Markov model and on any further programs.

    python -m tests.benchmarks.states [FILE...]

A file may be gzipped. The probability of each state is checked by giving it to `query` as evidence.
"""

import argparse
import gzip
import json
import math
import sys
import tempfile
from pathlib import Path

import plp
from tests.benchmarks.decisions import timed
from tests.benchmarks.programs import program


def fastest(task, path, runs):
    return min(
        timed([sys.executable, "-m", "plp", task, path, "--json"], None) for _ in range(runs)
    )


def measure(name, source, folder, runs):
    path = Path(folder, "program.pl")
    path.write_text(source)
    query_seconds, _ = fastest("query", path, runs)
    map_seconds, output = fastest("map", path, runs)
    state = json.loads(output)
    given = plp.parse(source).query("true", given=state["atoms"]).evidence_log_probability
    right = math.isclose(given, state["log_probability"], rel_tol=1e-9)
    cells = [name, f"{len(state['atoms']):,}", f"{query_seconds:.2f}", f"{map_seconds:.2f}"]
    cells += [f"{map_seconds / query_seconds:.1f}", f"{given:.6f}", "right" if right else "FAILS"]
    print("|", " | ".join(cells), "|", flush=True)
    return right


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--runs", type=int, default=2, help="report the fastest of so many")
    options = parser.parse_args()
    sources = {"hmm": program("hmm", 2000)[0]}
    for path in options.files:
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        sources[path.name.partition(".")[0]] = data.decode()
    print("| program | atoms | query (s) | map (s) | ratio | log probability | check |")
    with tempfile.TemporaryDirectory() as folder:
        checks = [measure(name, source, folder, options.runs) for name, source in sources.items()]
    return not all(checks)


if __name__ == "__main__":
    sys.exit(main())
