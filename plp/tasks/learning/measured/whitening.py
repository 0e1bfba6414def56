"""Axes along which a search is well scaled, whatever the units and the offsets of the data.

In `w*x + b` with x near 1,000, a step of 1 in w overflows, and w and b are nearly one direction.
Along these axes the log-weights' derivatives are of one size, and uncorrelated.
"""

import math
from collections.abc import Callable

import numpy as np

from plp.circuit.batch.tape import Floats

_PROBE = 1e-4  # By this share of their size, a probing step changes the log-weights.
_MOST_PROBES, _MOST_RESCALING = 12, 1e6
_ROUNDS = 2  # The second sees the directions that rounding hid from the first.


def whitened(logs: Callable[[Floats], Floats], weights: Floats, count: int) -> Floats:
    """A column for each axis. `logs` gives the log-weights after a move, and `weights` sum to 1."""
    here, roots = logs(np.zeros(count)), np.sqrt(weights)
    wanted = _PROBE * max(1.0, float(np.linalg.norm(roots * here)))
    if not math.isfinite(wanted):
        return np.eye(count)

    def probed(axis: Floats) -> tuple[Floats, Floats]:
        """The step along it that has the wanted effect, and that effect's linear part."""
        step = _PROBE * axis
        for _ in range(_MOST_PROBES):
            up, down = (roots * (logs(move) - here) for move in (step, -step))
            effect = float(np.linalg.norm(abs(up) + abs(down))) / 2 / wanted
            if 0.1 < effect < 10:
                return step / effect, (up - down) / (2 * effect)
            effect = effect if effect < _MOST_RESCALING else _MOST_RESCALING
            step = step / max(effect, 1 / _MOST_RESCALING) ** 0.75
        return _PROBE * axis, np.zeros(len(here))  # It has no effect, or no smooth one.

    def calibrated(axes: Floats) -> tuple[Floats, Floats]:
        steps, effects = zip(*map(probed, axes.T), strict=True)
        return np.array(steps).T / _PROBE, np.array(effects)

    axes, effects = calibrated(np.eye(count))
    for _ in range(_ROUNDS if count > 1 else 0):
        _, spreads, turns = np.linalg.svd(np.linalg.qr(effects.T, "r"))
        if len(spreads) == count and spreads[-1] > 0.1 * spreads[0]:
            break
        axes, effects = calibrated(axes @ turns.T)
    return axes
