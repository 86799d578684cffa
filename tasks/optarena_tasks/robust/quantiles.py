"""Input noise that is a function of uniform numbers, so that its draws can be spread evenly."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import ndtri
from scipy.stats import qmc

from optarena import Array, Noise

#: From this many draws they are a scrambled Sobol sequence, which makes a score far more exact.
_EVEN = 256


@dataclass(frozen=True)
class QuantileNoise(Noise):
    """δ = `deviations(x, u)`, for designs (n, 1, d) and uniform u (n, m, d + 1)."""

    deviations: Callable[[Array, Array], Array]
    depends_on_x: bool = False

    def sample(self, x: Array, m: int, rng: np.random.Generator) -> Array:
        n, width = len(x), x.shape[1] + 1
        if m >= _EVEN:
            u = np.array([_sobol(m, width, int(seed)) for seed in rng.integers(2**63, size=n)])
        else:
            u = rng.random((n, m, width))
        return self.deviations(x[:, None], u.reshape(n, m, width).clip(1e-12, 1 - 1e-12))


def normal(std: float, x: Array, u: Array) -> Array:
    """Independent Gaussian deviations."""
    return np.asarray(std * ndtri(u[..., 1:]))


@lru_cache(8)
def _sobol(m: int, width: int, seed: int) -> Array:
    return np.asarray(qmc.Sobol(width, rng=seed).random_base2((m - 1).bit_length())[:m])
