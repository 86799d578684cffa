"""The edits that turn a population of designs into new, valid designs."""

import math
from collections.abc import Callable

import numpy as np

from optarena import Array, Space
from optarena.toolkit import mutate

#: A step's length in standard deviations, drawn log-uniformly so that no scale has to be tuned.
_STEP_RANGE = (0.003, 1.0)


class Moves:
    """Proposes offspring in the space's own variables; nothing is relaxed and rounded later.

    Args:
        rows: a sample of the data, which lends values to offspring and gives variables a scale.
        slope: the surrogate's gradient in the standardised numeric variables.
    """

    def __init__(
        self, space: Space, rows: Array, slope: Callable[[Array], Array], rng: np.random.Generator
    ) -> None:
        self.space, self.rows, self.slope, self.rng = space, rows, slope, rng
        lower, upper = space.to_scale(np.array(space.limits(rows)))
        varies = np.ptp(rows, axis=0) > 0
        self.scale = np.where(varies, space.to_scale(rows).std(axis=0), (upper - lower) / 4)
        self.numeric = ~space.categorical
        # An ingredient that most rows lack comes in by a move of its own, never as a trace.
        self.sparse = self.numeric & ((rows == 0).mean(axis=0) > 0.5)

    def __call__(self, population: Array, n: int) -> Array:
        """About `n` offspring, in equal shares by move."""
        moves = [self.borrow, self.splice, self.mutate]
        moves.append(self.climb if self.numeric.any() else self.mutate)
        if self.space.is_sequence:
            moves.append(self.shift)
        share = -(-n // len(moves))
        offspring = [move(self._draw(population, share), population) for move in moves]
        return self.space.clip(np.concatenate(offspring))

    def borrow(self, parents: Array, population: Array) -> Array:
        """Take one to three of the values in which a row of the data differs."""
        donors = self._draw(self.rows, len(parents))
        return np.where(self._few(parents != donors), donors, parents)

    def splice(self, parents: Array, population: Array) -> Array:
        """Take a run of variables from another member of the population."""
        start, end = np.sort(self.rng.integers(self.space.dim + 1, size=(2, len(parents), 1)), 0)
        columns = np.arange(self.space.dim)
        run = (start <= columns) & (columns < end)
        return np.where(run, self._draw(population, len(parents)), parents)

    def mutate(self, parents: Array, population: Array) -> Array:
        """Redraw a few categories, or nudge as many numbers."""
        steps = self._lengths(len(parents)) * self.scale
        children = mutate(self.space, parents, steps, self.rng, most=3)
        return np.where(self._present(parents), children, parents)

    def climb(self, parents: Array, population: Array) -> Array:
        """Step all the numbers up the surrogate's gradient."""
        slope = np.zeros_like(parents)
        slope[:, self.numeric] = self.slope(parents)
        blocked = np.where(slope > 0, parents >= self.space.upper, parents <= self.space.lower)
        slope *= self._present(parents) & ~blocked
        size = np.sqrt(np.mean(slope**2, axis=1, keepdims=True))
        steps = self._lengths(len(parents)) * self.scale * slope / (size + 1e-30)
        return self.space.from_scale(self.space.to_scale(parents) + steps)

    def shift(self, parents: Array, population: Array) -> Array:
        """Rotate a sequence by a place or two, which moves its motifs and keeps them whole."""
        places = self.rng.choice([-2, -1, 1, 2], size=(len(parents), 1))
        return np.take_along_axis(parents, (np.arange(self.space.dim) + places) % self.space.dim, 1)

    def _present(self, x: Array) -> Array:
        return np.asarray(~self.sparse | (x != 0))

    def _draw(self, x: Array, n: int) -> Array:
        return x[self.rng.integers(len(x), size=n)]

    def _lengths(self, n: int) -> Array:
        shortest, longest = map(math.log, _STEP_RANGE)
        return np.exp(self.rng.uniform(shortest, longest, size=(n, 1)))

    def _few(self, allowed: Array) -> Array:
        """A mask of one to three of each row's `allowed` entries."""
        keys = self.rng.random(allowed.shape) * allowed
        count = self.rng.integers(1, min(3, self.space.dim) + 1, size=(len(keys), 1))
        return np.asarray(allowed & (keys >= np.take_along_axis(np.sort(keys), -count, axis=1)))
