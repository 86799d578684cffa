"""The bumped-bowl task of Yang et al. (2023)."""

import math

import numpy as np

from optarena import Array
from optarena.core.noise import SamplerNoise
from optarena_tasks.robust.options import RobustOptions
from optarena_tasks.robust.task import SAMPLED_DRAWS, NoisyTask

_DIM, _RADIUS, _STD = 10, 0.5, 0.1
_WALL_NOISE = 5 * (_DIM - 2) * _STD**2
_ANGLES = np.linspace(0, 2 * math.pi, 128, endpoint=False)
# The median random design scores about 190, and the median of the best logged rows about 75.
_WORST = 100.0


def _bump(r2: Array) -> Array:
    return np.asarray(2 * np.log(0.8 * r2 + np.exp(-10 * r2)) + 2.54)


def _wall(x: Array) -> Array:
    return np.asarray(1 + 5 * np.square(x[:, 2:]).sum(axis=1))


def bumped_bowl(x: Array) -> Array:
    """(n, 10) -> (n,)."""
    return np.asarray(_bump(np.square(x[:, :2]).sum(axis=1)) * _wall(x))


def _on_circle(angles: Array) -> Array:
    return np.stack([_RADIUS * np.cos(angles), _RADIUS * np.sin(angles)], axis=-1)


def _deviations(x: Array, m: int, rng: np.random.Generator) -> Array:
    circle = _on_circle(rng.uniform(0, 2 * math.pi, (len(x), m)))
    return np.concatenate([circle, rng.normal(0, _STD, (len(x), m, _DIM - 2))], axis=-1)


class BumpedBowl(NoisyTask):
    """Minimise when x₁ and x₂ land on a circle around the design, and the rest nearby."""

    def __init__(self, options: RobustOptions) -> None:
        optimum = round(float(self.score(np.zeros((1, _DIM)))[0]), 12)
        super().__init__(
            "bumped-bowl",
            bumped_bowl,
            [(-2, 2)] * _DIM,
            options,
            promising=np.zeros(_DIM),
            of_mean=(optimum, (_WORST, optimum)),
            noise=SamplerNoise(_deviations, depends_on_x=False),
            direction="minimize",
            draws=SAMPLED_DRAWS // 2,
        )

    def score(self, x: Array) -> Array:
        if self.cvar < 1:
            return super().score(x)
        # The two factors are independent. The wall's mean is closed-form, and the trapezoid rule
        # converges exponentially on the circle.
        x = np.asarray(x, dtype=float)
        r2 = np.square(x[:, None, :2] + _on_circle(_ANGLES)).sum(axis=-1)
        return np.asarray(_bump(r2).mean(axis=1) * (_wall(x) + _WALL_NOISE))
