"""Time `plp dt` on viral marketing: beside ProbLog's exhaustive search, and at 40 decisions.

    python -m tests.benchmarks.decisions        needs: pip install problog pysdd

Where ProbLog does not finish, no single change of a decision may improve on plp's strategy.
"""

import argparse
import json
import math
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random

import plp

RULES = """
?::marketed(P) :- person(P).
utility(buys(P), 5) :- person(P).
utility(marketed(P), -2) :- person(P).
0.2::from_marketing(_).
0.3::from_trust(_, _).
buys(X) :- marketed(X), from_marketing(X).
buys(X) :- trusts(X, Y), from_trust(X, Y), buys(Y).
"""


def marketing(people, links, seed):
    """A tree grown by preferential attachment, with further random links up to so many."""
    rng, pairs, ends = Random(seed), {(0, 1)}, [0, 1]
    for person in range(2, people):
        friend = rng.choice(ends)
        pairs.add((friend, person))
        ends += [friend, person]
    while len(pairs) < links:
        pairs.add(tuple(sorted(rng.sample(range(people), 2))))
    facts = [f"person({person})." for person in range(people)]
    facts += [f"trusts({a},{b}). trusts({b},{a})." for a, b in sorted(pairs)]
    return "\n".join([*facts, RULES])


def timed(command, limit):
    """Seconds and output, or None if the time runs out."""
    start = time.perf_counter()
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=limit, check=True)
    except subprocess.TimeoutExpired:
        return None
    return time.perf_counter() - start, done.stdout


def is_locally_best(source, people, result):
    """By `query` alone: the score is the strategy's, and no neighbouring strategy has more."""
    rules = source.replace("?::marketed(P) :- person(P).", ":- dynamic marketed/1.")
    model = plp.parse(rules)

    def score(chosen):
        answers = model.extend("".join(f"{each}. " for each in chosen)).query("buys(_)")
        return 5 * sum(answers.values()) - 2 * len(chosen)

    chosen = {head for head, is_chosen in result["decisions"].items() if is_chosen}
    others = (score(chosen ^ {f"marketed({person})"}) for person in range(people))
    return math.isclose(score(chosen), result["score"]) and max(others) < result["score"] + 1e-9


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problog", default="problog")
    parser.add_argument("--limit", type=float, default=60, help="seconds for one process")
    parser.add_argument("--race", type=int, nargs="*", default=[14], metavar="PEOPLE")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    sizes = [(people, people * 5 // 4, True) for people in options.race]
    sizes += [(40, 50, False), (40, 55, False), (100, 104, False)]
    print("| people | links | plp (s) | ProbLog (s) | ratio | score | check |")
    all_right = True
    with tempfile.TemporaryDirectory() as folder:
        for people, links, races in sizes:
            source, path = marketing(people, links, options.seed), Path(folder, "marketing.pl")
            path.write_text(source)
            seconds, output = timed([sys.executable, "-m", "plp", "dt", path, "--json"], None)
            result, theirs, ratio = json.loads(output), "", ""
            peer = races and timed([*shlex.split(options.problog), "dt", path], options.limit)
            if peer:
                right = math.isclose(result["score"], float(peer[1].split()[-1]), abs_tol=1e-9)
                theirs, ratio = f"{peer[0]:.1f}", f"{peer[0] / seconds:.0f}"
            else:
                right = is_locally_best(source, people, result)
                theirs = f"> {options.limit:g}" * races
            check = "FAILS" if not right else "as ProbLog" if peer else "locally best"
            cells = [
                people,
                links,
                f"{seconds:.2f}",
                theirs,
                ratio,
                f"{result['score']:.6f}",
                check,
            ]
            print("|", " | ".join(map(str, cells)), "|", flush=True)
            all_right = all_right and right
    return not all_right


if __name__ == "__main__":
    sys.exit(main())
