"""Batches beside KLay: the log-value and its gradient, for the same circuits and weights.

    python -m tests.benchmarks.batches [--device cuda] [--compiled] [--rows N]... [FAMILY:SIZE]...

It needs torch and klaycircuits. KLay runs in single precision, in the faster of its real and log
semirings, and with --compiled also through torch.compile, which takes minutes. On the CPU plp runs
in double precision.
"""

import argparse
from functools import partial

import numpy as np
import torch

import plp
from plp.arrays import Ints, ints_of
from plp.batch.smooth import Batch
from plp.batch.tape import Tape, slots_of
from plp.goals import grounded
from plp.inference.smooth import compile_smooth
from plp.limits import Budget
from plp.torch.function import TapeFunction
from tests.benchmarks.beside_klay import best_of_klay, seconds
from tests.benchmarks.programs import program

CIRCUITS = ["counting:20", "hmm:10", "smokers:6", "grid:4", "lattice:6"]


def compiled_family(name):
    """The circuit of the evidence and the last query."""
    family, size = name.split(":")
    grounding = grounded(
        plp.parse(program(family, int(size))[0]).program, [], None, False, Budget()
    )
    required = ints_of([*grounding.evidence.to_list(), grounding.answers.last()])
    return compile_smooth(grounding.lineage, required, Ints(), Budget()).smooth


def random_weights(smooth, rows, device):
    weights = np.random.default_rng(1).uniform(0.1, 1, (rows, smooth.input_count()))
    bounds = slots_of(smooth.bounds)
    weights /= np.repeat(np.add.reduceat(weights, bounds[:-1], axis=1), np.diff(bounds), axis=1)
    return torch.tensor(weights, dtype=torch.float32, device=device)


def our_pass(smooth, weights):
    if weights.is_cpu:
        return partial(Batch(smooth).gradients, weights.double().numpy(), Budget(), log=True)
    tape, given = Tape(), weights.clone().requires_grad_()
    leaves = tape.inputs(smooth.input_count())[slots_of(smooth.circuit.leaf_outcome)]
    root = tape.include(smooth.circuit, leaves)[smooth.root]
    function = TapeFunction(
        tape, [len(tape.input_slots)], [slots_of([root])], True, Budget(), most=0.0
    )

    def run():
        [logs] = function(len(given), [given.shape[:1]], given)
        return logs, torch.autograd.grad(logs.sum(), given)[0]

    return run


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("circuits", nargs="*", default=CIRCUITS)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--compiled", action="store_true")
    parser.add_argument("--rows", type=int, action="append")
    options = parser.parse_args()
    print(f"{'circuit':12}{'products':>9}{'rows':>6}{'plp ms':>10}{'KLay ms':>10}{'ratio':>8}")
    for name in options.circuits:
        smooth = compiled_family(name)
        for rows in options.rows or [1, 128, 4096]:
            weights = random_weights(smooth, rows, options.device)
            run = our_pass(smooth, weights)
            logs, slopes = (torch.as_tensor(each).detach() for each in run())
            ours, inputs = seconds(run, options.device), [weights.requires_grad_()]
            theirs, way = best_of_klay(
                smooth.circuit, smooth.root, inputs, lambda w: w, logs, [slopes], options.compiled
            )
            times = f"{ours * 1e3:10.3f}{theirs * 1e3:10.3f}{theirs / ours:8.1f}"
            print(f"{name:12}{smooth.circuit.term_count():9}{rows:6}{times}  {way}", flush=True)


if __name__ == "__main__":
    main()
