"""Problems from papers on robust optimization, each of which is one formula.

The numbers of starting rows, and the budgets, are those of Fröhlich et al. (AISTATS 2020).
"""

import itertools
from functools import partial

import numpy as np
from numpy.polynomial.polynomial import polyval
from scipy.special import expit

from optarena import Array, Environment, MeasuredNoise
from optarena.core.risk import tail_mean
from optarena_tasks.robust.options import RobustOptions
from optarena_tasks.robust.quantiles import QuantileNoise, normal
from optarena_tasks.robust.task import NoisyTask


def _gaussian(std: float) -> QuantileNoise:
    return QuantileNoise(partial(normal, std))


def _sin_linear(x: Array) -> Array:
    return np.asarray(np.sin(5 * np.pi * x[:, 0] ** 2) + x[:, 0] / 2)


def sin_linear(options: RobustOptions) -> NoisyTask:
    """From Fröhlich et al."""
    return NoisyTask("sin-linear", _sin_linear, [(0, 1)], options, 3, noise=_gaussian(0.05))


def _gmm(x: Array) -> Array:
    squares = np.square(x[:, None] - [[0.2, 0.2], [0.8, 0.2], [0.5, 0.7]]).sum(axis=2)
    return np.asarray(np.exp(-squares / (2 * np.square([0.2, 0.1, 0.1]))) @ [0.5, 0.7, 0.7])


def gmm(options: RobustOptions) -> NoisyTask:
    """From Fröhlich et al."""
    return NoisyTask("gmm", _gmm, [(0, 1)] * 2, options, 5, noise=_gaussian(0.1))


_POLYNOMIAL_BOUNDS = [(-0.95, 3.2), (-0.45, 4.4)]


def _polynomial(designs: Array) -> Array:
    x, y = designs.T
    own = polyval(x, [0, -6.2, 4.7, 6.4, -21.2, 12.2, -2])
    own += polyval(y, [0, 10, -56.9, 74.8, -43.3, 11, -1])
    return np.asarray(own + x * y * (4.1 + 0.1 * x * y - 0.4 * (x + y)))


def _clipped(x: Array, u: Array) -> Array:
    return np.asarray(np.clip(x + normal(0.6, x, u), *np.transpose(_POLYNOMIAL_BOUNDS)) - x)


def polynomial(options: RobustOptions) -> NoisyTask:
    """The polynomial of Bertsimas, Nohadani and Teo (2010), as Fröhlich et al. pose it."""
    noise = QuantileNoise(_clipped, depends_on_x=True)
    return NoisyTask("polynomial", _polynomial, _POLYNOMIAL_BOUNDS, options, 5, noise=noise)


def _hartmann3(x: Array) -> Array:
    rates = [[3, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]]
    centres = [[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]]
    exponents = (np.square(x[:, None] - np.divide(centres, 1e4)) * rates).sum(axis=2)
    return np.asarray(np.exp(-exponents) @ [1, 1.2, 3, 3.2])


def hartmann3(options: RobustOptions) -> NoisyTask:
    """From Fröhlich et al."""
    return NoisyTask("hartmann3", _hartmann3, [(0, 1)] * 3, options, noise=_gaussian(0.1))


def _cliff(x: Array) -> Array:
    return np.asarray((10 * expit(-6 * x - np.log(0.3)) + 0.2 * x**2).sum(axis=1))


def cliff(options: RobustOptions) -> NoisyTask:
    """From Aldeghi et al. (Chemical Science, 2021)."""
    noise = _gaussian(1.0)
    return NoisyTask("cliff", _cliff, [(0, 5)] * 2, options, 5, noise=noise, direction="minimize")


def _two_plateaus(x: Array) -> Array:
    edges = expit((x - [0.1, 0.2, 0.5, 0.9]) * [100, 100, 80, 80])
    return np.asarray(edges @ [1, -1, 0.7, -0.7])


def two_plateaus(options: RobustOptions) -> NoisyTask:
    """From Aldeghi et al."""
    return NoisyTask("two-plateaus", _two_plateaus, [(0, 1)], options, 3, noise=_gaussian(0.1))


def _ledge(designs: Array) -> Array:
    x = designs[:, 0]
    left = expit((0.2 - x) / 0.005)
    slopes = left * (2.4 - 10 * x) + (1 - left) * 2 * x - 0.1 * x**2
    return np.asarray(30 - 30 * (slopes + (x - 0.5) ** 2 + 0.1 * np.sin(30 * x)))


def ledge(options: RobustOptions) -> NoisyTask:
    """The first objective of the toy problem of Daulton et al. (ICML 2022)."""
    return NoisyTask("ledge", _ledge, [(0, 0.7)], options, 3, noise=_gaussian(0.1))


def _branin(u: Array, v: Array) -> Array:
    valley = v - 5.1 * u**2 / (4 * np.pi**2) + 5 * u / np.pi - 6
    return np.asarray(valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(u) + 10)


def _branin_williams(x: Array, w: Array) -> Array:
    first = _branin(15 * x[..., 0] - 5, 15 * w[..., 0])
    return np.asarray(first * _branin(15 * w[..., 1] - 5, 15 * x[..., 1]))


#: Equally likely values of the two environment variables.
_STATES = np.array(
    list(itertools.product(np.repeat([0.2, 0.4, 0.6, 0.8], [3, 7, 7, 3]), [0.25, 0.5, 0.5, 0.75]))
)


class BraninWilliams(NoisyTask):
    """From Cakmak et al. (NeurIPS 2020)."""

    def __init__(self, options: RobustOptions) -> None:
        super().__init__(
            "branin-williams",
            _branin_williams,
            [(0, 1)] * 2,
            options,
            5,
            environment=Environment(("w1", "w2"), (0.5, 0.5), MeasuredNoise(_STATES - 0.5)),
            direction="minimize",
        )

    def _objective(self, x: Array, draws: int) -> Array:
        return -tail_mean(-_branin_williams(x[:, None], _STATES), self.cvar)
