"""Time the ten likeliest proofs, and a whole explanation, beside a plain query on undirected grids.

    python -m tests.benchmarks.explaining

A proof is a path, so the likeliest is checked against a shortest-path search.
"""

import math
import random
import re
import time
from heapq import heappop, heappush

import plp
from tests.benchmarks.classics import grid

LARGEST_EXACT = 9


def likeliest_path(lines, start, end):
    neighbours = {}
    for weight, *ends in re.findall(r"([\d.]+)::edge\((\w+),(\w+)\)", "\n".join(lines)):
        for here, there in (ends, ends[::-1]):
            neighbours.setdefault(here, []).append((float(weight), there))
    best, frontier = {}, [(-1.0, start)]
    while end not in best:
        negated, here = heappop(frontier)
        if here not in best:
            best[here] = -negated
            for weight, there in neighbours[here]:
                heappush(frontier, (negated * weight, there))
    return best[end]


def timed(ask, *arguments, **keywords):
    start = time.process_time()
    return ask(*arguments, **keywords), f"{time.process_time() - start:.2f}"


def main():
    print(f"{'grid':>8}{'10 proofs':>12}{'explain':>10}{'query':>10}   seconds of CPU")
    for side in (5, 7, 9, 30):
        lines, corner = grid(side, random.Random(side)), f"n{side - 1}_{side - 1}"
        model, goal = plp.parse("\n".join(lines)), f"path(n0_0,{corner})"
        best = likeliest_path(lines, "n0_0", corner)
        dnf, proving = timed(lambda model: next(model.dnf(limit=10)), model)
        assert dnf.ranked and math.isclose(dnf.proofs[0].probability, best)
        explaining = querying = "-"
        if side <= LARGEST_EXACT:
            probability, querying = timed(model.probability, goal)
            why, explaining = timed(model.explain, goal, proofs=10)
            assert why.ranked and math.isclose(why.proofs[0].probability, best)
            assert math.isclose(why.probability, probability)
        print(f"{f'{side} x {side}':>8}{proving:>12}{explaining:>10}{querying:>10}", flush=True)


if __name__ == "__main__":
    main()
