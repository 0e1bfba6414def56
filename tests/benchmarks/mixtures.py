"""Time `fit` beside scikit-learn's GaussianMixture and hmmlearn's GaussianHMM, in CPU seconds.

    python -m tests.benchmarks.mixtures [WORD...]

Each peer runs twice: with its default tolerance, and until it has converged. plp gets the fewest
steps with which it reaches that likelihood, and its time includes parsing, grounding and compiling.
The last column is plp's time with its own defaults. Imports are not timed.
"""

import argparse
import sys
import time
import warnings
from functools import partial

import numpy as np

import plp

STATES = 3
CLOSE = 1e-8  # Of the likelihood, as a share of it.


def heads(label, atom):
    return "; ".join(f"{label}::{atom.format(state)}" for state in range(STATES))


def mixture(rows, width):
    from sklearn.mixture import GaussianMixture

    random, names = np.random.default_rng(1), [f"x{at}" for at in range(width)]
    means = np.stack([random.permutation(STATES) for _ in names], 1) * 4 / width**0.5
    deviations = random.uniform(0.7, 1.3, (STATES, width))
    states = random.choice(STATES, rows, p=[0.5, 0.3, 0.2])
    table = random.normal(means[states], deviations[states])
    rules = [f"{name} ~ normal(t(_,K), t(_,K)) :- c(K)." for name in names]
    source = f"{heads('t(_)', 'c({})')}. {' '.join(rules)}"

    def peer(converges):
        limits = {"tol": 1e-8, "max_iter": 10_000} if converges else {}
        found = GaussianMixture(STATES, covariance_type="diag", random_state=0, **limits).fit(table)
        return lambda: found.score(table) * rows

    return lambda **limits: plp.parse(source).fit(table, columns=names, **limits), peer


def chain(count, shortest, longest):
    from hmmlearn.hmm import GaussianHMM

    random = np.random.default_rng(1)
    lengths = random.integers(shortest, longest, count, endpoint=True)
    moves = (random.random((count, longest)) < 0.15) * random.integers(1, STATES, (count, longest))
    states = (random.integers(STATES, size=(count, 1)) + moves.cumsum(axis=1)) % STATES
    table = random.normal(2.5 * states, 0.8 + 0.2 * states)
    table[np.arange(longest) >= lengths[:, None]] = np.nan
    readings, names = table[table == table][:, None], [f"x({at})" for at in range(longest)]
    source = f"""{heads("t(_)", "s(0,{})")}.
    {heads("t(_,K)", "s(T,{})")} :- T > 0, S is T-1, s(S,K).
    x(T) ~ normal(t(_,K), t(_,K)) :- s(T,K)."""

    def peer(converges):
        limits = {"tol": 1e-8 * len(readings), "n_iter": 10_000} if converges else {}
        found = GaussianHMM(STATES, random_state=0, **limits).fit(readings, lengths)
        return lambda: found.score(readings, lengths)

    return lambda **limits: plp.parse(source).fit(table, columns=names, **limits), peer


CASES = {
    **{
        f"mixture of {rows:,} x {width}": partial(mixture, rows, width)
        for width in (1, 5)
        for rows in (1000, 30_000, 1_000_000)
    },
    "chains, 1,000 of 20 steps": partial(chain, 1000, 20, 20),
    "chains, 5,000 of 5 to 30 steps": partial(chain, 5000, 5, 30),
    "chain of 1,000 steps": partial(chain, 1, 1000, 1000),
    "chain of 10,000 steps": partial(chain, 1, 10_000, 10_000),
}


def timed(work):
    """The least time of up to five runs within about a second, and the result."""
    times = []
    while len(times) < 5 and sum(times) < 1:
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return min(times), result


def measure(name):
    """A row of the table, and whether plp reached both likelihoods."""
    fit, peer = CASES[name]()
    whole, found = timed(fit)
    cells, has_reached = [name], True
    for converges in (False, True):
        theirs, score = timed(partial(peer, converges))
        goal = score()
        steps = np.searchsorted(found.history, goal - CLOSE * abs(goal))
        has_reached &= steps < len(found.history)
        ours = timed(partial(fit, max_iterations=int(steps)))[0]
        cells += [f"{goal:.2f}", f"{theirs:.3f}", f"{ours:.3f}"]
    return [*cells, f"{found.log_likelihood:.2f}", f"{whole:.3f}"], has_reached


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("words", nargs="*", metavar="WORD", help="part of a case's name")
    words = parser.parse_args().words
    warnings.simplefilter("ignore")
    pair = "peer (s) | plp (s)"
    print(f"| case | at defaults | {pair} | converged | {pair} | plp converged | plp (s) |")
    all_right = True
    for name in CASES:
        if not words or any(word in name for word in words):
            cells, right = measure(name)
            print("|", " | ".join(cells), "|", flush=True)
            all_right = all_right and right
    return not all_right


if __name__ == "__main__":
    sys.exit(main())
