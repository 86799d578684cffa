"""Input noise: all that is known of it is how to draw samples."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from optarena.core.space import Array, Space
from optarena.errors import UsageError

#: `runs` yields about this many numbers at a time, which a processor's cache holds.
_BLOCK = 2**16


class Noise(ABC):
    """The distribution of the deviation δ between a chosen design x and the x + δ that runs."""

    #: False promises one distribution for every x, so that all designs can share their draws.
    depends_on_x: bool = False

    @abstractmethod
    def sample(self, x: Array, m: int, rng: np.random.Generator) -> Array:
        """Draw `m` deviations for each design: (n, d) -> (n, m, d), in the task's units."""


class GaussianNoise(Noise):
    """Independent Gaussian deviations. `std` and `mean` are one number, or one a variable."""

    def __init__(self, std: ArrayLike, mean: ArrayLike = 0.0) -> None:
        self.std, self.mean = _finite(std, "standard deviations"), _finite(mean, "means")
        if (self.std < 0).any():
            raise UsageError(f"A standard deviation cannot be negative; got {std!r}.")

    def sample(self, x: Array, m: int, rng: np.random.Generator) -> Array:
        for values in (self.std, self.mean):
            if values.size != 1:
                _check_width(values.size, x, "The Gaussian noise")
        return np.asarray(self.mean + self.std * rng.standard_normal((len(x), m, x.shape[1])))


class DistributionNoise(Noise):
    """Deviations from SciPy distributions, frozen (`stats.beta(2, 5)`) or new (`stats.Normal()`).

    One univariate distribution is drawn afresh for every variable. Otherwise the distributions
    fill the columns in order, a multivariate one taking several, and None leaves a column exact.
    """

    def __init__(self, *distributions: Any) -> None:
        for each in distributions:
            if each is not None and not _is_distribution(each):
                raise UsageError(f"Expected a SciPy distribution or None; got {each!r}.")
        self.distributions = distributions

    def sample(self, x: Array, m: int, rng: np.random.Generator) -> Array:
        (n, d), count = x.shape, len(x) * m
        columns = [self._draw(each, count, rng) for each in self.distributions]
        if [column.shape[1] for column in columns] == [1]:
            columns += [self._draw(self.distributions[0], count, rng) for _ in range(d - 1)]
        _check_width(sum(column.shape[1] for column in columns), x, "The noise distribution")
        return _finite(np.hstack(columns), "sampled deviations").reshape(n, m, d)

    @staticmethod
    def _draw(distribution: Any, count: int, rng: np.random.Generator) -> Array:
        if distribution is None:
            return np.zeros((count, 1))
        if hasattr(distribution, "rvs"):
            return np.reshape(distribution.rvs(size=count, random_state=rng), (count, -1))
        return np.reshape(distribution.sample(count, rng=rng), (count, -1))


class MixtureNoise(Noise):
    """Each deviation comes from one of `components`, which are anything that `as_noise` takes."""

    def __init__(self, components: Sequence[Any], weights: ArrayLike | None = None) -> None:
        self.components = tuple(as_noise(component) for component in components)
        shares = _finite([1.0] * len(components) if weights is None else weights, "weights")
        if shares.shape != (len(components),) or (shares < 0).any() or not shares.any():
            raise UsageError(
                f"A mixture needs one non-negative weight a component, not all 0; got {weights!r}."
            )
        self.weights = shares / shares.sum()
        self.depends_on_x = any(component.depends_on_x for component in self.components)

    def sample(self, x: Array, m: int, rng: np.random.Generator) -> Array:
        chosen = rng.choice(len(self.components), size=(len(x), m, 1), p=self.weights)
        deviations = np.zeros((len(x), m, x.shape[1]))
        for index, component in enumerate(self.components):
            np.copyto(deviations, component.sample(x, m, rng), where=chosen == index)
        return deviations


class MeasuredNoise(Noise):
    """Resamples a table of measured deviations: a row a measurement, a column a variable."""

    def __init__(self, deviations: ArrayLike) -> None:
        table = _finite(deviations, "measured deviations")
        if table.ndim not in (1, 2) or not table.size:
            raise UsageError(f"Measured deviations need rows and columns; got shape {table.shape}.")
        self.deviations = table.reshape(len(table), -1)

    def sample(self, x: Array, m: int, rng: np.random.Generator) -> Array:
        _check_width(self.deviations.shape[1], x, "The table of measured deviations")
        return np.asarray(self.deviations[rng.integers(len(self.deviations), size=(len(x), m))])


class SamplerNoise(Noise):
    """Deviations from any function `sampler(x, m, rng)` that maps (n, d) designs to (n, m, d).

    It is taken to depend on x unless told otherwise, which is always right but slower.
    """

    def __init__(
        self,
        sampler: Callable[[Array, int, np.random.Generator], ArrayLike],
        depends_on_x: bool = True,
    ) -> None:
        self.sampler = sampler
        self.depends_on_x = depends_on_x

    def __deepcopy__(self, memo: Any) -> "SamplerNoise":
        return copy.copy(self)  # the sampler may be a method of a task with much data

    def sample(self, x: Array, m: int, rng: np.random.Generator) -> Array:
        deviations = _finite(self.sampler(x.copy(), m, rng), "sampled deviations")
        if deviations.shape != (shape := (len(x), m, x.shape[1])):
            raise UsageError(
                f"The noise sampler must return shape (n, m, d) = {shape}; got {deviations.shape}."
            )
        return deviations


def as_noise(thing: Any) -> Noise:
    """Read `thing` as input noise.

    It may be a `Noise`; a number (a Gaussian's standard deviation); a SciPy distribution, or a list
    with one or None for each variable; a function `(x, m, rng)`; or a table of measured deviations.
    """
    if isinstance(thing, Noise):
        return thing
    if isinstance(thing, Real):
        return GaussianNoise(float(thing))
    if _is_distribution(thing):
        return DistributionNoise(thing)
    if isinstance(thing, list | tuple) and any(map(_is_distribution, thing)):
        return DistributionNoise(*thing)
    return SamplerNoise(thing) if callable(thing) else MeasuredNoise(thing)


def common_draws(noise: Noise, x: Array, m: int, seed: int = 0) -> Array:
    """Deviations (n, m, d) from the same random numbers for every design, or (1, m, d) if shared.

    A design's draws then depend on that design alone, and not on its company.
    """
    rng = np.random.default_rng(seed)
    start, draws = rng.bit_generator.state, []
    for row in x[:, None] if noise.depends_on_x else x[:1, None]:
        rng.bit_generator.state = start
        draws.append(noise.sample(row, m, rng))
    return np.concatenate(draws)


def runs(x: Array, space: Space, noise: Noise | None, m: int) -> Iterator[Array]:
    """Each design as it runs under `m` common draws, in blocks (k, m, d); without noise m is 1."""
    size = max(1, _BLOCK // (space.dim * (1 if noise is None else m)))
    draws = np.zeros((1, 1, space.dim))
    for start in range(0, len(x), size):
        block = x[start : start + size]
        if noise is not None and (noise.depends_on_x or not start):
            draws = common_draws(noise, block, m)
        yield space.perturb(block, draws)


def run_once(x: Array, space: Space, noise: Noise | None, rng: np.random.Generator) -> Array:
    """Each design as it runs under a fresh draw of its own: (n, d) -> (n, d)."""
    return x if noise is None else space.perturb(x, noise.sample(x, 1, rng))[:, 0]


def _is_distribution(thing: Any) -> bool:
    # A DataFrame has `sample` too, so the new kind is known by its quantile function.
    return hasattr(thing, "rvs") or hasattr(thing, "icdf")


def _finite(values: Any, what: str) -> Array:
    try:
        array = np.array(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise UsageError(f"The noise's {what} must be numbers: {error}.") from error
    if not np.isfinite(array).all():
        raise UsageError(f"The noise's {what} must be finite, but some are missing or infinite.")
    return array


def _check_width(width: int, x: Array, what: str) -> None:
    if width != x.shape[1]:
        raise UsageError(f"{what} covers {width} variable(s), but there are {x.shape[1]}.")


@dataclass(frozen=True)
class Environment:
    """Variables ξ that affect the result but are not optimized; they run at `nominal` + noise."""

    names: tuple[str, ...]
    nominal: tuple[float, ...]
    noise: Noise

    def __post_init__(self) -> None:
        object.__setattr__(self, "noise", as_noise(self.noise))
        if len(self.names) != len(self.nominal):
            raise UsageError(
                f"An environment needs one nominal value a name; got {self.names}, {self.nominal}."
            )

    def sample(self, m: int, rng: np.random.Generator) -> Array:
        """Draw `m` values of ξ + ρ, as (m, len(names))."""
        nominal = np.array([self.nominal], dtype=float)
        return np.asarray(nominal + self.noise.sample(nominal, m, rng)[0])
