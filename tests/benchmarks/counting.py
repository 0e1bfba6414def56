"""Time `plp count` beside Ganak and PySDD, each as a whole process, and compare their counts.

    python -m tests.benchmarks.counting [--limit SECONDS]     (pip install pyganak pysdd)

Both peers run with their defaults; PySDD minimises its vtree as it goes.
"""

import argparse
import math
import subprocess
import sys
import tempfile
import time
from decimal import Decimal
from pathlib import Path

from tests.benchmarks import cnfs

FAMILIES = {
    "random 3-CNF, 55 variables, 110 clauses": lambda: cnfs.random_3cnf(55, 2),
    "random 3-CNF, 120 variables, 456 clauses": lambda: cnfs.random_3cnf(120, 3.8),
    "3-colourings of a 9 x 9 grid": lambda: cnfs.colouring(9),
    "10 queens": lambda: cnfs.queens(10),
    "8 pigeons in 10 holes": lambda: cnfs.pigeons(8, 10),
    "a bit of an 8 x 8 multiplier": lambda: cnfs.multiplier(8),
    "a circuit of 1,000 gates": lambda: cnfs.logic(1000),
    "a 20 x 20 grid network, weighted": lambda: cnfs.bayes_grid(20, 0.75),
    "a network of 60 tables, weighted": lambda: cnfs.bayes_tables(60),
    "a chain of 20,000 variables": lambda: cnfs.chain(20_000),
}


def read(path):
    rows = [line.split() for line in Path(path).read_text().splitlines()]
    weights = {int(row[3]): float(row[4]) for row in rows if row[0] == "c"}
    return [list(map(int, row[:-1])) for row in rows[1:] if row[0] != "c"], weights


def ganak(path):
    import pyganak

    clauses, weights = read(path)
    counter = pyganak.WeightedCounter() if weights else pyganak.Counter()
    counter.add_clauses(clauses)
    for literal, weight in weights.items():
        counter.set_lit_weight(literal, weight)
    return Decimal(counter.count())


def pysdd(path):
    from pysdd.sdd import Fnf, SddManager, Vtree

    cnf = Fnf.from_cnf_file(path.encode())
    manager = SddManager.from_vtree(Vtree(cnf.var_count))
    manager.auto_gc_and_minimize_on()
    counter = manager.fnf_to_sdd(cnf).wmc(log_mode=True)
    for literal, weight in read(path)[1].items():
        counter.set_literal_weight(literal, math.log(weight))
    return Decimal(counter.propagate()).exp()


PEERS = {"Ganak": ganak, "PySDD": pysdd}


def timed(words, limit):
    """A cell of the table, and the count if there is one."""
    start = time.perf_counter()
    try:
        done = subprocess.run([sys.executable, "-m", *words], capture_output=True, timeout=limit)
    except subprocess.TimeoutExpired:
        return f"> {limit:g}", None
    if done.returncode:
        return "failed", None
    return f"{time.perf_counter() - start:.2f}", Decimal(done.stdout.split()[-1].decode())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--limit", type=float, default=5.0, help="seconds for each run")
    parser.add_argument("--peer", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.peer:
        print(PEERS[arguments.peer[0]](arguments.peer[1]))
        return
    print(f"{'seconds':42}{'plp':>8}{'Ganak':>8}{'PySDD':>8}  count")
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "formula.cnf"))
        for name, family in FAMILIES.items():
            Path(path).write_text(cnfs.dimacs(*family()))
            commands = [["plp", "count", path]]
            commands += [[__spec__.name, "--peer", peer, path] for peer in PEERS]
            runs = [timed(command, arguments.limit) for command in commands]
            counts = [count for _, count in runs if count is not None]
            if any(abs(count / counts[0] - 1) > 1e-8 for count in counts):
                sys.exit(f"{name}: the counts differ: {counts}")
            shown = "".join(f"{count:.6g}" for count in counts[:1])
            cells = "".join(f"{cell:>8}" for cell, _ in runs)
            print(f"{name:42}{cells}  {shown}{' (unconfirmed)' * (len(counts) == 1)}", flush=True)


if __name__ == "__main__":
    main()
