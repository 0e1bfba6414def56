"""The distributions of measured atoms, from the answers of goals that split their values.

Such an answer has a *piece*: a number, a quantity, or a portion of a distribution within which the
evidence leaves it as it was.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from plp.measures.quantities import Numbers
from plp.results.distribution import Distribution, Portion
from plp.results.keys import TermMap, term_map
from plp.syntax.goals import Asked
from plp.syntax.operators import Operators
from plp.syntax.shapes import shaped
from plp.syntax.writer import write
from plp.terms import Term, Value, Var

_MOST_POINTS, _KEPT_POINTS = 1 << 17, 1 << 13


def spread_goals(atoms: Iterable[Value]) -> list[Asked]:
    return [Asked(Term("$library", Term("$spread", atom, Var()))) for atom in atoms]


def atom_and_piece(answer: Value) -> tuple[Value, ...]:
    """Of an answer of those goals. Any other has neither."""
    call = shaped(answer, "$library", 1)
    spread = call and shaped(call.args[0], "$spread", 2)
    return spread.args if spread else ()


def portion_of(piece: Value) -> Portion | None:
    if (found := shaped(piece, "$piece", 6)) is None:
        return None
    parts: Any = found.args
    return Portion(parts[1].name, tuple(map(float, parts[1].args)), *parts[2:])


class Mixture:
    """Collects the weighted pieces of one value."""

    def __init__(self) -> None:
        self._portions: defaultdict[Portion, float] = defaultdict(float)
        self._points = [np.empty((2, 0))]
        self._size = 0
        self.is_numeric = True

    def add(self, piece: Value, weight: float) -> None:
        if portion := portion_of(piece):
            self._portions[portion] += weight
        elif isinstance(piece, (int, float)) and abs(piece) < 1e308:
            self.add_points(np.array([float(piece)]), np.array([weight]))
        elif weight:
            self.is_numeric = False

    def add_points(self, values: Numbers, weights: Numbers) -> None:
        self._points.append(np.array([values, weights])[:, weights > 0])
        self._size += self._points[-1].shape[1]
        if self._size > _MOST_POINTS:
            self._points, self._size = [_merged(*np.concatenate(self._points, axis=1))], 0

    def scale(self, factor: float) -> None:
        self._portions.update({it: weight * factor for it, weight in self._portions.items()})
        for points in self._points:
            points[1] *= factor

    def distribution(self, name: str, is_estimate: bool) -> Distribution | None:
        values, weights = np.concatenate(self._points, axis=1)
        portions = [(weight, portion) for portion, weight in self._portions.items()]
        if not (self.is_numeric and (weights.any() or any(self._portions.values()))):
            return None
        return Distribution(name, portions, values, weights, is_estimate)


def _merged(values: Numbers, weights: Numbers) -> Numbers:
    """Neighbours merge into their mean, and fewer of them towards the ends (Dunning, 2021)."""
    values, places = np.unique(values[weights > 0], return_inverse=True)
    weights = np.bincount(places, weights[weights > 0], len(values)).astype(float)
    if len(values) <= _KEPT_POINTS:
        return np.array([values, weights])
    shares = (weights.cumsum() - weights / 2) / weights.sum()
    angles = np.arcsin(np.sqrt(np.minimum(shares, 1.0)))
    _, bins = np.unique((angles * _KEPT_POINTS).astype(int), return_inverse=True)
    masses = np.bincount(bins, weights)
    return np.array([np.bincount(bins, values * weights) / masses, masses])


class Mixtures:
    """One for each atom, in the order in which they are first asked for."""

    def __init__(self, operators: Operators) -> None:
        self._operators = operators
        self._all: dict[str, tuple[Value, Mixture]] = {}

    def of(self, atom: Value) -> Mixture:
        if (name := write(atom, self._operators)) not in self._all:
            self._all[name] = atom, Mixture()
        return self._all[name][1]

    def scale(self, factor: float) -> None:
        for _, mixture in self._all.values():
            mixture.scale(factor)

    def distributions(self, is_estimate: bool) -> TermMap[Distribution]:
        """Those of the atoms that have a value in some world, and a number wherever they do."""
        found = [(it[0], it[1].distribution(name, is_estimate)) for name, it in self._all.items()]
        kept = [(atom, distribution) for atom, distribution in found if distribution]
        return term_map([it[0] for it in kept], [it[1] for it in kept], self._operators)


def distributions_of(
    answers: Iterable[tuple[Value, float]], operators: Operators
) -> TermMap[Distribution]:
    """From the answers of `spread_goals`, each with the logarithm of its probability."""
    mixtures = Mixtures(operators)
    pieces: defaultdict[Mixture, list[tuple[Value, float]]] = defaultdict(list)
    for answer, log in answers:
        atom, piece = atom_and_piece(answer)
        pieces[mixtures.of(atom)] += [(piece, log)] if log > -math.inf else []
    for mixture, weighted in pieces.items():
        top = max((log for _, log in weighted), default=0.0)
        for piece, log in weighted:
            mixture.add(piece, math.exp(log - top))
    return mixtures.distributions(is_estimate=False)
