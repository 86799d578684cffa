"""Generated problems: hills of mixed widths, under four kinds of input noise."""

import dataclasses
import zlib
from functools import partial

import numpy as np

from optarena import Array
from optarena_tasks.robust.options import HillsOptions
from optarena_tasks.robust.quantiles import QuantileNoise, normal
from optarena_tasks.robust.task import NoisyTask

#: A hill's width lies between these, times √d. The noise has this scale, times ∜d.
_WIDTHS, _NOISE = (0.025, 0.15), 0.05


def _height(centres: Array, rates: Array, heights: Array, x: Array) -> Array:
    exponents = np.square(x) @ rates.T - 2 * x @ (rates * centres).T
    return np.asarray(np.exp(-exponents - (rates * centres**2).sum(axis=1)) @ heights)


def _skewed(scales: Array, x: Array, u: Array) -> Array:
    """Log-normal, with its median at 0 and its tail on the side of the scale's sign."""
    return np.asarray(scales * np.expm1(normal(0.7, x, u)))


def _modes(offsets: Array, scale: float, x: Array, u: Array) -> Array:
    """One of several offsets, as from several machines, and a little scatter about it."""
    return np.asarray(offsets[(u[..., 0] * len(offsets)).astype(int)] + normal(0.3 * scale, x, u))


def _heavy(scale: float, x: Array, u: Array) -> Array:
    """Student's t with 2 degrees of freedom."""
    u = u[..., 1:]
    return np.asarray(0.6 * scale * (2 * u - 1) / np.sqrt(2 * u * (1 - u)))


def _varying(slope: Array, scale: float, x: Array, u: Array) -> Array:
    """Gaussian, and several times wider at one side of the space than at the other."""
    return np.asarray(normal(scale, x, u) * np.exp((x.clip(0, 1) - 0.5) @ slope)[..., None])


def hills(kind: str, dim: int, options: HillsOptions) -> NoisyTask:
    """A sum of Gaussian hills on the unit cube. The narrower one is, the taller it tends to be."""
    rng = np.random.default_rng([zlib.crc32(kind.encode()), dim, options.instance])
    count, scale = 6 + dim, _NOISE * dim**0.25
    centres = rng.uniform(0.08, 0.92, (count, dim))
    sizes = np.geomspace(_WIDTHS[0], _WIDTHS[1], count)
    heights = rng.uniform(0.5, 1, count) * (sizes / _WIDTHS[1]) ** -0.4
    widths = sizes[:, None] * dim**0.5 * rng.lognormal(0, 0.25, dim)
    function = partial(_height, centres, 0.5 / widths**2, heights)

    signs, direction = rng.choice([-1.0, 1.0], dim), rng.standard_normal(dim)
    offsets = rng.standard_normal((rng.integers(2, 4), dim))
    offsets = 1.3 * scale * (offsets - offsets.mean(0)) / (offsets - offsets.mean(0)).std()
    noise = {
        "skewed": QuantileNoise(partial(_skewed, 1.2 * scale * signs)),
        "modes": QuantileNoise(partial(_modes, offsets, scale)),
        "heavy": QuantileNoise(partial(_heavy, scale)),
        "varying": QuantileNoise(
            partial(_varying, 2 * direction / np.linalg.norm(direction), scale), depends_on_x=True
        ),
    }[kind]
    # A robust optimum lies where a typical deviation lands on a hill.
    landings = centres[:, None] - noise.sample(centres, 12, rng)
    if options.budget is None:
        options = dataclasses.replace(options, budget=10 * round(3 * dim**0.37))
    return NoisyTask(
        f"hills-{kind}-{dim}",
        function,
        [(0, 1)] * dim,
        options,
        5 if dim <= 2 else 10,
        np.vstack([centres, *landings]),
        noise=noise,
    )
