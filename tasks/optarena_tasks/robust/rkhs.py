"""The RKHS function of Wang, Assael and de Freitas, with the noise of Yang et al. (2023)."""

import numpy as np

from optarena import Array
from optarena.core.noise import SamplerNoise
from optarena_tasks.robust.options import RobustOptions
from optarena_tasks.robust.task import SAMPLED_DRAWS, NoisyTask

# Five broad bumps and fourteen narrow ones.
_PERCENTS = np.array([10, 15, 8, 30, 40, 80, 85, 90, 95, 92, 74, 91, 89, 79, 88, 86, 96, 99, 82])
_CENTRES = _PERCENTS / 100
_HEIGHTS = 10.0 * np.array([4, -1, 2, -2, 1, 3, 4, 2, 1, -1, 2, 2, 3, 3, 2, -1, -2, 4, -3])
_WIDTHS = np.repeat([0.1, 0.01], [5, 14])
_SCALE = 0.01
_OPTIMUM = 49.386167  # at x = 0.0728


def rkhs(x: Array) -> Array:
    """(..., 1) -> (...)."""
    return np.asarray(np.exp(-0.5 * np.square((x - _CENTRES) / _WIDTHS)) @ _HEIGHTS)


def _freedom(x: Array) -> Array:
    return np.where(x < 0.6, 0.5, 7.0)


def _deviations(x: Array, m: int, rng: np.random.Generator) -> Array:
    return _SCALE * rng.chisquare(_freedom(x)[:, None], (len(x), m, 1))


class Rkhs(NoisyTask):
    """Maximise under δ ~ 0.01·χ²(k), where k steps from 0.5 to 7 at x = 0.6."""

    def __init__(self, options: RobustOptions) -> None:
        noise, known = SamplerNoise(_deviations), (_OPTIMUM, (0.0, _OPTIMUM))
        super().__init__(
            "rkhs", rkhs, [(0, 1)], options, of_mean=known, noise=noise, draws=SAMPLED_DRAWS
        )

    def score(self, x: Array) -> Array:
        if self.cvar < 1:
            return super().score(x)
        # With χ² = t⁴ the density is t^(2k − 1)·exp(−t⁴/2), which is smooth at 0 for both k, so
        # the midpoint rule converges fast.
        x = np.asarray(x, dtype=float)
        t = (np.arange(512) + 0.5) * 3 / 512
        weights = t ** (2 * _freedom(x) - 1) * np.exp(-(t**4) / 2)
        values = np.array([rkhs(row + _SCALE * t[:, None] ** 4) for row in x])
        return np.asarray(np.average(values.reshape(weights.shape), axis=1, weights=weights))
