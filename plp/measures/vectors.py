"""The distributions whose values are lists of numbers. They can only be drawn from."""

from typing import Any

import numpy as np

_NEEDS = {
    "dirichlet": "a list of numbers above 0",
    "multinomial": "a whole number of trials, and a list of probabilities that add up to 1",
    "gaussian": "a list of means, and a symmetric, positive semidefinite matrix of their size",
}


def draw_vector(random: "np.random.Generator", name: str, parameters: list[Any]) -> Any:
    """A list of numbers or, if the parameters do not fit, the text of what they should be."""
    try:
        first, last = np.array(parameters[0], float), np.array(parameters[-1], float)
        if name == "gaussian":
            return random.multivariate_normal(first, last, check_valid="raise").tolist()
        if name == "dirichlet" and first.ndim == 1 and first.min() > 0:
            return random.dirichlet(first).tolist()
        if name == "multinomial" and last.ndim == 1 and abs(last.sum() - 1) < 1e-5:
            return random.multinomial(parameters[0], last / last.sum()).tolist()
    except (ValueError, TypeError, OverflowError):
        pass
    return _NEEDS[name]
