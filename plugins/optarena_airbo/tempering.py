"""Keeps a few dreadful results from hiding the differences among the good ones."""

import numpy as np

from optarena import Array


class Tempering:
    """A scale on which results below a usual one fall only as their logarithm.

    A design that is far from good need not be modelled well, yet its results may be thousands of
    times the others'. A bad result at a design that was believed to be good is another matter: it
    is that design's risk, so it counts in full.

    Args:
        y: the first results, whose median is the usual one.
    """

    def __init__(self, y: Array) -> None:
        self.usual, self._reach = float(np.median(y)), 0.0
        self._in_full = np.empty(0, dtype=bool)

    def tempered(self, y: Array, expected: Array) -> Array:
        """All results so far on this scale, given what was expected of the latest, at least."""
        self._in_full = np.append(self._in_full, expected > self.usual)
        self._reach = float(y.max() - self.usual) or float(np.ptp(y)) or 1.0
        below = np.maximum(self.usual - y, 0) / self._reach
        return np.where(self._in_full, y, y + self._reach * (below - np.log1p(below)))

    def restored(self, mean: Array, std: Array) -> tuple[Array, Array]:
        """A prediction on this scale, in the results' own units."""
        below = ((self.usual - mean) / self._reach).clip(0, 50)
        return mean - self._reach * (np.expm1(below) - below), std * np.exp(below)
