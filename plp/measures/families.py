"""The families of distributions. Their parameters are those of Python's `random`.

Each function takes arrays, which broadcast. They work in logarithms, so far tails keep digits.
"""

import math
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

_LOG_ROOT_TAU = 0.5 * math.log(math.tau)
# Below the first a tail has underflowed, and below the second a difference has lost its digits.
_LEAST_LOG_TAIL, _LEAST_SHARE = -650.0, 1e-5


@cache
def _special() -> Any:
    return import_module("scipy.special")


class Family(NamedTuple):
    """Each function takes the parameters last. `draw` takes a NumPy generator first.

    `log_density` and `log_tails` are for a point of the `support`. The tails are the masses up to
    that point and above it. `moments` are the mean and the standard deviation.
    """

    needs: str
    accepts: Callable[..., Any]
    support: Callable[..., tuple[Any, Any]]
    draw: Callable[..., Any]
    log_density: Callable[..., Any]
    log_tails: Callable[..., tuple[Any, Any]] | None
    moments: Callable[..., tuple[Any, Any]] | None
    is_whole: bool = False

    def log_likelihood(self, value: Any, *parameters: Any) -> Any:
        """The density of any number or, if the values are whole, its mass."""
        if self is _NORMAL:  # Every number is inside, and to check that is most of the work.
            return self.log_density(value, *parameters)
        low, high = self.support(*parameters)
        is_inside = (low <= value) & (value <= high)
        if self.is_whole:
            is_inside &= value == np.floor(value)
        return np.where(is_inside, self.log_density(value, *parameters), -np.inf)

    def log_mass(self, low: Any, high: Any, *parameters: Any, refines: bool = True) -> Any:
        """Of the values above `low` and up to `high`, from the nearer tail.

        If it `refines`, it integrates where that has underflowed or lost its digits.
        """
        least, most = self.support(*parameters)
        if self.is_whole:
            low, high, least = np.floor(low), np.floor(high), least - 1
        low, high, *parameters = np.broadcast_arrays(  # type: ignore[assignment]
            np.atleast_1d(np.maximum(low, least)), np.minimum(high, most), *parameters
        )
        mass, is_rough = np.zeros(low.shape), low < high
        if self.log_tails is not None:
            before, from_low = self._tails(low, least, most, parameters)
            to_high, after = self._tails(high, least, most, parameters)
            whole = np.minimum(to_high, from_low)
            share = -np.expm1(np.where(to_high <= from_low, before, after) - whole)
            mass = whole + np.log(share)
            is_rough &= refines & ~((whole > _LEAST_LOG_TAIL) & (share > _LEAST_SHARE))
            is_rough &= ~((share == 1) & (whole < -750) & (whole > -np.inf))  # A true logarithm.
        if is_rough.any():
            ends = low[is_rough], high[is_rough]
            rough = [each[is_rough] for each in parameters]
            mass[is_rough] = self.log_total(self.log_density, *ends, *rough)
        return np.where((low < high) & ~np.isnan(mass), mass, -np.inf)

    def log_total(self, function: Callable[..., Any], low: Any, high: Any, *args: Any) -> Any:
        """The integral or sum of a function between two ends, all in logarithms."""
        from scipy.integrate import nsum, tanhsinh

        if self.is_whole:
            return nsum(function, low + 1, high, args=args, log=True, maxterms=1 << 16).sum

        def shifted(distance: Any, start: Any, direction: Any, *args: Any) -> Any:
            return function(start + direction * distance, *args)

        # Distances from one end keep their digits where the interval is narrow.
        start, direction = np.where(low > -np.inf, low, high), np.where(low > -np.inf, 1.0, -1.0)
        args = (start, direction, *args)
        return tanhsinh(shifted, 0.0, high - low, args=args, log=True, minlevel=5).integral

    def _tails(self, point: Any, least: Any, most: Any, parameters: Any) -> tuple[Any, Any]:
        assert self.log_tails is not None
        below, above = self.log_tails(point, *parameters)
        return (
            np.where(point <= least, -np.inf, np.where(point >= most, 0.0, below)),
            np.where(point <= least, 0.0, np.where(point >= most, -np.inf, above)),
        )


def _logs(below: Any, above: Any) -> tuple[Any, Any]:
    return np.log(below), np.log(above)


def _normal_tails(x: Any, mean: Any, deviation: Any) -> tuple[Any, Any]:
    score = (x - mean) / deviation
    return _special().log_ndtr(score), _special().log_ndtr(-score)


def _gamma_density(x: Any, shape: Any, scale: Any) -> Any:
    power = _special().xlogy(shape - 1, x / scale)
    return power - x / scale - _special().gammaln(shape) - np.log(scale)


def _gamma_tails(x: Any, shape: Any, scale: Any) -> tuple[Any, Any]:
    return _logs(_special().gammainc(shape, x / scale), _special().gammaincc(shape, x / scale))


def _beta_density(x: Any, one: Any, other: Any) -> Any:
    powers = _special().xlogy(one - 1, x) + _special().xlog1py(other - 1, -x)
    return powers - _special().betaln(one, other)


def _weibull_density(x: Any, scale: Any, shape: Any) -> Any:
    return np.log(shape / scale) + _special().xlogy(shape - 1, x / scale) - (x / scale) ** shape


def _weibull_moments(scale: Any, shape: Any) -> tuple[Any, Any]:
    first, second = (_special().gamma(1 + order / shape) for order in (1, 2))
    return scale * first, scale * np.sqrt(second - first**2)


def _hazard_tails(hazard: Any) -> tuple[Any, Any]:
    return np.log(-np.expm1(-hazard)), -hazard


def _triangle_density(x: Any, low: Any, high: Any, mode: Any) -> Any:
    height = np.fmin((x - low) / (mode - low), (high - x) / (high - mode))
    return np.log(2 * np.fmin(height, 1.0) / (high - low))


def _triangle_tails(x: Any, low: Any, high: Any, mode: Any) -> tuple[Any, Any]:
    def corner(near: Any, far: Any) -> Any:
        """The mass between one end and x."""
        within = (x - near) ** 2 / ((mode - near) * (far - near))
        beyond = (mode - near + (x - mode) * (1 + (far - x) / (far - mode))) / (far - near)
        return np.where(abs(x - near) < abs(mode - near), within, beyond)

    return _logs(corner(low, high), corner(high, low))


def _triangle_moments(low: Any, high: Any, mode: Any) -> tuple[Any, Any]:
    squares = (high - low) ** 2 + (mode - low) ** 2 + (high - mode) ** 2
    return (low + high + mode) / 3, np.sqrt(squares) / 6


def _are_shapes(*numbers: Any) -> Any:
    return np.all([(each >= 1e-300) & (each <= 1e15) for each in np.broadcast_arrays(*numbers)], 0)


def _from_zero(*_: Any) -> tuple[float, float]:
    return 0.0, np.inf


_NORMAL = Family(
    "a standard deviation of at least 0",
    lambda _, deviation: deviation >= 0,
    lambda *_: (-np.inf, np.inf),
    lambda random, mean, deviation: random.normal(mean, deviation),
    lambda x, mean, scale: ((x - mean) / scale) ** 2 * -0.5 - (np.log(scale) + _LOG_ROOT_TAU),
    _normal_tails,
    lambda mean, deviation: (mean, deviation),
)
FAMILIES = {
    "normal": _NORMAL,
    "gaussian": _NORMAL,
    "poisson": Family(
        "a mean from 0 to 1e15",
        lambda mean: (mean >= 0) & (mean <= 1e15),
        _from_zero,
        lambda random, mean: random.poisson(mean),
        lambda count, mean: _gamma_density(mean, count + 1, 1.0),
        lambda count, mean: _gamma_tails(mean, count + 1, 1.0)[::-1],
        lambda mean: (mean, np.sqrt(mean)),
        is_whole=True,
    ),
    "$pascal": Family(  # The number of successes before so many failures.
        "a number of failures above 0, and a probability of success below 1",
        lambda failures, p: _are_shapes(failures) & (p >= 0) & (p < 1),
        _from_zero,
        lambda random, failures, p: random.negative_binomial(failures, 1 - p),
        lambda count, r, p: (
            _beta_density(p, count + 1, r + 1) + np.log(r / (count + r) / (count + r + 1))
        ),
        lambda count, r, p: _logs(
            _special().betaincc(count + 1, r, p), _special().betainc(count + 1, r, p)
        ),
        lambda r, p: (r * p / (1 - p), np.sqrt(r * p) / (1 - p)),
        is_whole=True,
    ),
    "exponential": Family(
        "a rate above 0",
        lambda rate: rate > 0,
        _from_zero,
        lambda random, rate: random.exponential(1 / rate),
        lambda x, rate: np.log(rate) - rate * x,
        lambda x, rate: _hazard_tails(rate * x),
        lambda rate: (1 / rate, 1 / rate),
    ),
    "beta": Family(
        "two shapes from 1e-300 to 1e15",
        _are_shapes,
        lambda *_: (0.0, 1.0),
        lambda random, a, b: random.beta(a, b),
        _beta_density,
        lambda x, a, b: _logs(_special().betainc(a, b, x), _special().betaincc(a, b, x)),
        lambda a, b: (a / (a + b), np.sqrt(a * b / (a + b + 1)) / (a + b)),
    ),
    "gamma": Family(
        "a shape from 1e-300 to 1e15, and a scale above 0",
        lambda shape, scale: _are_shapes(shape) & (scale > 0),
        _from_zero,
        lambda random, shape, scale: random.gamma(shape, scale),
        _gamma_density,
        _gamma_tails,
        lambda shape, scale: (shape * scale, np.sqrt(shape) * scale),
    ),
    "weibull": Family(
        "a scale and a shape above 0",
        lambda scale, shape: (scale > 0) & (shape > 0),
        _from_zero,
        lambda random, scale, shape: scale * random.weibull(shape),
        _weibull_density,
        lambda x, scale, shape: _hazard_tails((x / scale) ** shape),
        _weibull_moments,
    ),
    "vonmises": Family(
        "a concentration of at least 0",
        lambda _, focus: focus >= 0,
        lambda *_: (0.0, math.tau),
        lambda random, mean, focus: random.vonmises(mean, focus) % math.tau,
        lambda x, mean, k: k * (np.cos(x - mean) - 1) - np.log(math.tau * _special().i0e(k)),
        None,
        None,
    ),
    "uniform": Family(
        "its low end first",
        lambda low, high: low <= high,
        lambda low, high: (low, high),
        lambda random, low, high: low + (high - low) * random.random(np.shape(low)),
        lambda x, low, high: 0 * x - np.log(high - low),
        lambda x, low, high: _logs((x - low) / (high - low), (high - x) / (high - low)),
        lambda low, high: ((low + high) / 2, (high - low) / math.sqrt(12)),
    ),
    "triangular": Family(
        "its low end, its high end, and a mode between them",
        lambda low, high, mode: (low <= mode) & (mode <= high),
        lambda low, high, _: (low, high),
        lambda random, low, high, mode: random.triangular(low, mode, high),
        _triangle_density,
        _triangle_tails,
        _triangle_moments,
    ),
    "in_range": Family(
        "two whole numbers below 1e15, the lower first",
        lambda a, b: (a % 1 == 0) & (b % 1 == 0) & (a > -1e15) & (a <= b) & (b < 1e15),
        lambda low, high: (low, high),
        lambda random, a, b: random.integers(np.int64(a), np.int64(b), endpoint=True),
        lambda x, low, high: 0 * x - np.log(high - low + 1),
        lambda x, a, b: _logs((x - a + 1) / (b - a + 1), (b - x) / (b - a + 1)),
        lambda low, high: ((low + high) / 2, np.sqrt(((high - low + 1) ** 2 - 1) / 12)),
        is_whole=True,
    ),
}


def only_value(name: str, parameters: list[float]) -> float | None:
    """The value of a distribution that has no spread."""
    if FAMILIES[name] is _NORMAL:
        return parameters[0] if parameters[1] == 0 else None
    low, high = FAMILIES[name].support(*parameters)
    return None if low < high or FAMILIES[name].is_whole else float(low)
