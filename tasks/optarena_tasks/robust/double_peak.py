"""The double-peak task of Yang et al. (2023)."""

import numpy as np

from optarena import Array
from optarena.core.noise import SamplerNoise
from optarena_tasks.robust.options import RobustOptions
from optarena_tasks.robust.task import SAMPLED_DRAWS, NoisyTask

_SCALE, _A, _B = 0.1, 0.4, 0.2
_OPTIMUM = 6.4143424  # at x = 0.252276


def double_peak(x: Array) -> Array:
    """(..., 1) -> (...)."""
    t = x[..., 0]
    peaks = 7.2 * np.exp(-((37 * (t - 0.25)) ** 2)) + 8.9 * np.exp(-((39 * (t - 0.35)) ** 2))
    return np.asarray(np.sinc(2 * np.pi * t) + peaks)


def _deviations(x: Array, m: int, rng: np.random.Generator) -> Array:
    return _SCALE * rng.beta(_A, _B, (len(x), m, 1))


class DoublePeak(NoisyTask):
    """Maximise under δ ~ 0.1·Beta(0.4, 0.2), which from x = 0.25 lands on one peak or the other."""

    def __init__(self, options: RobustOptions) -> None:
        noise, known = SamplerNoise(_deviations, depends_on_x=False), (_OPTIMUM, (0.0, _OPTIMUM))
        super().__init__(
            "double-peak",
            double_peak,
            [(0, 1)],
            options,
            of_mean=known,
            noise=noise,
            draws=SAMPLED_DRAWS,
        )

    def score(self, x: Array) -> Array:
        if self.cvar < 1:
            return super().score(x)
        from scipy.special import roots_sh_jacobi

        # Gauss–Jacobi quadrature has the Beta density, poles included, as its weight function.
        nodes, weights = roots_sh_jacobi(48, _A + _B - 1, _A)
        values = double_peak(np.asarray(x)[:, None] + _SCALE * nodes[:, None])
        return np.asarray(np.average(values, axis=1, weights=weights))
