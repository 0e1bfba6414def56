"""Try each stated limit just below and far above, and deep or wide programs through every command.

    python -m tests.benchmarks.extremes [NAME...]

Each run has a cap on time and memory. It must answer, or stop with a message: never crash.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

CAPS = ["--timeout", "20", "--memory", "3000"]
ANSWERS, LIMITED = 0, 3
COMMANDS = [
    *["query --json", "query --bounds", "query --semiring provenance", "mpe --full", "map"],
    *["explain", "explain --json", "sample --with-facts", "ground", "ground --dnf", "check"],
    *["compile -g q --check", "compile -g q --to nnf", "draw -o OUT"],
]


def nested(depth):
    return f"0.5::p({'f(' * depth}a{')' * depth}). q :- p(_). query(p(_))."


def bracketed(depth):
    return f"0.5::p. q :- {'not(' * depth}p{')' * depth}. query(q)."


def chain(length):
    return (
        f"0.99999::e(_). r(0). r(N) :- N > 0, e(N), M is N - 1, r(M). q :- r({length}). query(q)."
    )


def conjunction(length):
    return f"0.99999::e(_). q :- {', '.join(f'e({n})' for n in range(length))}. query(q)."


def alternatives(count):
    return "; ".join(f"1/{count}::e({n})" for n in range(count)) + ". q :- e(N), N > 9. query(q)."


def integer(bits):
    return f"0.5::p(X) :- X is 2 ** {bits}. q :- p(_). query(p(_))."


def subqueries(depth):
    return f"0.5::s(0). s(N) :- N > 0, M is N - 1, subquery(s(M), P), P > 0. query(s({depth}))."


def calls(depth):
    return f"d(0). d(N) :- N > 0, M is N - 1, d(M), true. query(d({depth}))."


def atoms(count):
    return f"0.5::e(_). q :- between(1, {count}, N), e(N). query(q)."


# The program, the commands, and the exit status that is due.
TRIALS = {
    "nesting": (nested(20_000), COMMANDS, ANSWERS),
    "nesting just below": (nested(99_990), ["query"], ANSWERS),
    "nesting far above": (nested(3_000_000), ["query"], LIMITED),
    "negations": (bracketed(20_000), COMMANDS, ANSWERS),
    "chain": (chain(20_000), COMMANDS, ANSWERS),
    "conjunction": (conjunction(20_000), COMMANDS, ANSWERS),
    "alternatives": (alternatives(20_000), COMMANDS, ANSWERS),
    "long integer": (integer(100_000), COMMANDS, ANSWERS),
    "integer just below": (integer(4_194_300), ["query -g q"], ANSWERS),
    "integer far above": (integer(10**12), ["query"], LIMITED),
    "subqueries just below": (subqueries(32), ["query"], ANSWERS),
    "subqueries far above": (subqueries(10**6), ["query"], LIMITED),
    "calls just below": (calls(6_000_000), ["query"], ANSWERS),
    "calls far above": (calls(10**12), ["query"], LIMITED),
    "atoms": (atoms(3_000_000), ["query"], ANSWERS),
    "atoms far above": (atoms(10**12), ["query"], LIMITED),
}


def passes(name, command, path, status):
    words = [f"{path}.svg" if word == "OUT" else word for word in command.split()]
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-m", "plp", *words, path, *CAPS], capture_output=True, text=True
    )
    seconds, is_fine = time.perf_counter() - start, done.returncode == status
    if not is_fine or status != ANSWERS or seconds > 5:
        verdict = f"{'ok' if is_fine else 'FAILS'}, status {done.returncode}"
        message = done.stderr.partition("\n")[0].removeprefix(path)[:110]
        print(f"{name}, {command}: {verdict} in {seconds:.1f} s  {message}", flush=True)
    return is_fine


def main():
    results = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "extreme.pl")
        for name in sys.argv[1:] or TRIALS:
            text, commands, status = TRIALS[name]
            path.write_text(text)
            results += [passes(name, command, str(path), status) for command in commands]
    print(f"{sum(results)} of {len(results)} runs ended as they should")
    return not all(results)


if __name__ == "__main__":
    sys.exit(main())
