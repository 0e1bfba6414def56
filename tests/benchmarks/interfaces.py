"""Time every question through the command, the REPL and the library, on the same programs.

    python -m tests.benchmarks.interfaces [FAMILY...]

The command and the REPL are whole processes. The library's time is that of the call alone, on a
loaded model. `>` is a limit reached, and `-` a refusal.
"""

import argparse
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import plp
from tests.benchmarks.programs import program

SIZES = {
    "tennis": 4,
    "pedigree": 3000,
    "symptoms": 3000,
    "grammar": 100,
    "robot": 300,
    "orders": 5000,
}
# The words after `plp`, and the same question to a model. GOAL is the first uncertain answer.
QUESTIONS = {
    "query": lambda model, goal, **limit: dict(model.query(**limit)),
    "query --do ATOM": lambda model, goal, **limit: dict(model.query(do=goal, **limit)),
    "query --bounds": lambda model, goal, **limit: model.bounds(**limit),
    "query --semiring max-product": lambda model, goal, **limit: model.evaluate(
        "max-product", **limit
    ),
    "mpe": lambda model, goal, **limit: dict(model.mpe(**limit).atoms),
    "map": lambda model, goal, **limit: model.map(**limit),
    "explain -g GOAL": lambda model, goal, **limit: model.explain(goal, **limit),
    "sample -N 100": lambda model, goal, **limit: list(model.sample(count=100, **limit)),
    "sample --estimate -N 10000": lambda model, goal, **limit: model.estimate(
        count=10_000, **limit
    ),
    "ground": lambda model, goal, **limit: model.ground(**limit),
    "ground --dnf -g GOAL": lambda model, goal, **limit: list(model.dnf(goal, **limit)),
    "compile -g GOAL": lambda model, goal, **limit: model.compile(goal, **limit).probability(),
    "draw -g GOAL -o OUT": lambda model, goal, **limit: model.draw(goal, **limit).svg(),
    "check": lambda model, goal, **limit: model.check(**limit),
}


def by_process(words, stdin, limit):
    start = time.perf_counter()
    command = [sys.executable, "-m", "plp", *words, "--timeout", str(limit)]
    done = subprocess.run(command, input=stdin, capture_output=True, text=True)
    if "error:" in done.stderr:
        return ">" if "limit" in done.stderr else "-"
    return f"{time.perf_counter() - start:.2f}"


def by_command(question, path, goal, limit):
    fillers = {"GOAL": goal, "ATOM": goal, "OUT": f"{path}.svg"}
    return by_process([*(fillers.get(word, word) for word in question.split()), path], "", limit)


def by_repl(question, path, goal, limit):
    name, *flags = question.replace(" -g GOAL", "").split()
    fillers = {"ATOM": shlex.quote(goal), "OUT": f"{path}.svg"}
    words = [f":{name}", goal * ("GOAL" in question), *(fillers.get(flag, flag) for flag in flags)]
    return by_process(["repl", path], " ".join(words) + "\n", limit)


def by_library(question, path, goal, limit):
    model = plp.load(path)
    start = time.perf_counter()
    try:
        QUESTIONS[question](model, goal, timeout=limit)
    except plp.PlpError as error:
        return ">" if isinstance(error, plp.LimitError) else "-"
    return f"{time.perf_counter() - start:.3f}"


INTERFACES = {"command": by_command, "repl": by_repl, "library": by_library}


def prepared(family, size, folder):
    path = Path(folder, f"{family}.pl")
    path.write_text(program(family, size, seed=5)[0])
    answers = plp.load(path).query()
    return str(path), next(str(atom) for atom, p in answers.items() if 0 < p < 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("families", nargs="*", metavar="FAMILY[=SIZE]", help=", ".join(SIZES))
    parser.add_argument("--through", nargs="+", choices=INTERFACES, default=list(INTERFACES))
    parser.add_argument("--only", default="", help="the questions that start with this")
    parser.add_argument("--limit", type=float, default=10, help="seconds for one question")
    options = parser.parse_args()
    chosen = [each.partition("=") for each in options.families or SIZES]
    sizes = {family: int(size or SIZES[family]) for family, _, size in chosen}
    print(
        f"| {' / '.join(options.through)} |",
        " | ".join(f"{f} {n:,}" for f, n in sizes.items()),
        "|",
    )
    with tempfile.TemporaryDirectory() as folder:
        programs = [prepared(family, size, folder) for family, size in sizes.items()]
        for question in (each for each in QUESTIONS if each.startswith(options.only)):
            cells = [
                " / ".join(
                    INTERFACES[way](question, *each, options.limit) for way in options.through
                )
                for each in programs
            ]
            print(f"| `{question}` |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
