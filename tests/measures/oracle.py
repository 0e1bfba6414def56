"""Random programs with two hidden numbers and two readings, and their answers by quadrature.

Every world of the facts is listed. Each number ranges over Gauss-Legendre nodes, the whole numbers,
and "no value". Thresholds and the ends of supports are multiples of a half, and so never lie inside
a panel. The densities are SciPy's.
"""

import itertools
import random

import numpy as np
from scipy import stats

FACTS = {"a": 0.3, "b": 0.6}
ATOMS = [*FACTS, "p", "q", "r"]
LAWS = {
    "normal": stats.norm,
    "uniform": lambda low, high: stats.uniform(low, high - low),
    "exponential": lambda rate: stats.expon(scale=1 / rate),
    "gamma": lambda shape, scale: stats.gamma(shape, scale=scale),
    "beta": stats.beta,
    "weibull": lambda scale, shape: stats.weibull_min(shape, scale=scale),
    "triangular": lambda a, b, mode: stats.triang((mode - a) / (b - a), a, b - a),
    "poisson": stats.poisson,
    "in_range": lambda low, high: stats.randint(low, high + 1),
    "fixed": lambda value: stats.randint(value, value + 1),
}
WHOLE = ("poisson", "in_range", "fixed")
LABELS = [
    *[("normal", 0, 1), ("normal", 2, 1.5), ("uniform", -1, 2.5), ("exponential", 1.5)],
    *[("gamma", 2, 0.5), ("beta", 2, 3), ("weibull", 2, 2), ("triangular", -1, 3, 0.5)],
    *[("poisson", 2), ("in_range", -1, 2), ("fixed", 1), ("fixed", 2)],
]
TESTS = {
    "<": np.less,
    ">": np.greater,
    "=<": np.less_equal,
    ">=": np.greater_equal,
    "=:=": np.equal,
    "=\\=": np.not_equal,
}

_EDGES = np.concatenate([np.arange(-14, -4, 2), np.arange(-4, 5, 0.5), np.arange(5, 26, 2)])
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(8)
_HALVES = np.diff(_EDGES)[:, None] / 2
_REALS, _WHOLES = (_EDGES[:-1, None] + _HALVES * (1 + _NODES)).ravel(), np.arange(-1.0, 22)
POINTS = np.concatenate([_REALS, _WHOLES, [np.nan]])
_WIDTHS = np.concatenate([(_HALVES * _WEIGHTS).ravel(), 0 * _WHOLES, [0]])
_IS_WHOLE = np.isin(POINTS, _WHOLES)


class MeasuredProgram:
    """Unless it `is_exact`, numbers depend on hidden ones, and are compared with each other."""

    def __init__(self, seed, is_exact=True):
        self._random, self._is_exact = random.Random(seed), is_exact
        draw, atoms, numbers = self._random, [*FACTS], []
        self.definitions = {}
        for name in ["x", "p", "y", "q", "u", "v", "r"]:
            bodies = [self._body(atoms, numbers) for _ in range(draw.randint(1, 2))]
            if name in ATOMS:
                self.definitions[name] = [(None, body) for body in bodies]
                atoms.append(name)
            else:
                bodies += [[]] * (draw.random() < 0.85)
                self.definitions[name] = [(self._label(name), body) for body in bodies]
                numbers.append(name)
        self.readings = {name: draw.choice([1, 2, 0.5, 0.25]) for name in "uv"}
        self.soft = draw.choice(ATOMS), draw.choice([0, 0.2, 3]), draw.choice([0.5, 7])
        self.evidence = self._body(atoms, [])[: draw.randint(0, 1)]

    def _label(self, name):
        parent = {"v": "u"} if self._is_exact else {"y": "x", "u": "y", "v": "x"}
        if name in parent and self._random.random() < 0.6:
            return "normal", (parent[name], self._random.choice([1, -0.5]), 1), 1.5
        return self._random.choice(LABELS)

    def _body(self, atoms, numbers):
        draw, body = self._random, []
        for _ in range(draw.randint(1, 2)):
            goal = draw.choice(atoms)
            if numbers and draw.random() < 0.6:
                slope, cut = draw.choice([1, 1, 2, -1]), draw.randint(-2, 6) / 2
                right = slope * cut + 1
                if not self._is_exact and len(numbers) > 1 and draw.random() < 0.4:
                    right = draw.choice(numbers[:2]), 0.7, 0.3
                comparison = draw.choice([*TESTS][: 6 if isinstance(right, float) else 4])
                goal = (draw.choice(numbers), slope, 1), comparison, right
            body.append((goal, draw.random() < 0.7))
        return body

    def rules(self):
        lines = [f"{weight}::{name}." for name, weight in FACTS.items()]
        for name, clauses in self.definitions.items():
            for label, body in clauses:
                head = f"{name} ~ {label[0]}({', '.join(map(_text, label[1:]))})" if label else name
                lines.append(f"{head} :- {', '.join(map(_literal, body)) or 'true'}.")
        return "\n".join(lines) + "\n"

    def observations(self):
        goals = [f"observation({name}, {value})" for name, value in self.readings.items()]
        return [*goals, "evidence({}, likelihood({}, {}))".format(*self.soft)]

    def given(self):
        return [*self.observations(), *map(_literal, self.evidence)]

    def text(self):
        stated = self.observations() + [f"evidence({_literal(it)})" for it in self.evidence]
        return self.rules() + "".join(f"{each}.\n" for each in stated)

    def worlds(self):
        """The weight of each cell of each world, and what holds there. A mass beats a density."""
        found = [self._world(truths) for truths in itertools.product([True, False], repeat=2)]
        orders = [order[weight > 0].min() for weight, order, _ in found if weight.any()]
        return [(weight * (order == min(orders, default=0)), it) for weight, order, it in found]

    def _world(self, truths):
        state = dict(zip(FACTS, map(np.bool_, truths), strict=True))
        weight = np.full((len(POINTS),) * 2, 1.0)
        weight *= np.prod([FACTS[name] if state[name] else 1 - FACTS[name] for name in FACTS])
        order = np.zeros(weight.shape, int)
        state |= {"x": POINTS[:, None], "y": POINTS[None, :], **self.readings}
        for name, clauses in self.definitions.items():
            is_open, factor = np.True_, 0.0
            for label, body in clauses:
                applies = is_open & _holds(body, state)
                if label:
                    parameters = [_number(each, state) for each in label[1:]]
                    applies = applies & ~np.isnan(parameters[0])
                    law, is_whole = LAWS[label[0]](*parameters), label[0] in WHOLE
                    size = (law.pmf if is_whole else law.pdf)(state[name])
                    if name in self.readings:
                        order += applies & (not is_whole)
                    else:
                        size = size * (_IS_WHOLE if is_whole else _WIDTHS).reshape(
                            state[name].shape
                        )
                    factor = factor + np.where(applies, np.nan_to_num(size), 0)
                is_open = is_open & ~applies
            if name in ATOMS:
                state[name] = ~is_open
            else:
                weight *= factor + (is_open & np.isnan(state[name]))
        weight *= np.where(state[self.soft[0]], *self.soft[1:]) * _holds(self.evidence, state)
        return weight, order, state


def total(worlds, function=lambda state: 1.0):
    return sum(float((weight * np.nan_to_num(function(state))).sum()) for weight, state in worlds)


def _number(term, state):
    return state[term[0]] * term[1] + term[2] if isinstance(term, tuple) else term


def _holds(body, state):
    result = np.True_
    for goal, is_positive in body:
        if isinstance(goal, str):
            truth = state[goal]
        else:
            left, right = _number(goal[0], state), _number(goal[2], state)
            truth = TESTS[goal[1]](left, right) & ~np.isnan(left + right)
        result = result & (truth == is_positive)
    return result


def _text(term):
    return f"{term[1]} * {term[0]} + {term[2]}" if isinstance(term, tuple) else str(term)


def _literal(literal):
    goal, is_positive = literal
    text = goal if isinstance(goal, str) else f"{_text(goal[0])} {goal[1]} {_text(goal[2])}"
    return text if is_positive else f"\\+({text})"
