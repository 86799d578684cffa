"""The risk in a design's outcomes, read from how nearby results scatter about their means."""

from collections.abc import Callable

import numpy as np

from optarena import Array

#: Every design borrows the scatter of all the rows, with the weight of this many rows of its own.
_POOLED_ROWS = 3.0
_CALMEST = 8


def nearness(a: Array, b: Array) -> Array:
    """exp(−distance² / 2) between all pairs of rows: (M, k), (N, k) -> (M, N)."""
    norms = np.square(a).sum(axis=1)[:, None] + np.square(b).sum(axis=1)
    return np.asarray(np.exp(a @ b.T - norms / 2))


class Scatter:
    """The distribution of residuals near a design: the rows' own, weighted by their nearness.

    Args:
        points: the rows' places (n, k), in lengthscales.
        residuals: (n,) each result less its design's mean.
        share: the CVaR's share of outcomes.
        explained: for row numbers, the variance that input noise must cause there, given the
            slopes of the mean. What the calmest rows show beyond that is measurement noise, which
            is no risk. None counts all scatter as risk.
    """

    def __init__(
        self,
        points: Array,
        residuals: Array,
        share: float,
        explained: Callable[[Array], Array] | None,
    ) -> None:
        order = np.argsort(residuals)
        self.points, self.residuals, self.share = points[order], residuals[order], share
        self.measurement = 0.0
        if explained is not None:
            variances = self._weights(points) @ np.square(self.residuals)
            calm = np.argsort(variances)[:_CALMEST]
            self.measurement = max(float(np.min(variances[calm] - explained(calm))), 0)

    def shortfall(self, points: Array) -> Array:
        """How far each design's CVaR lies below its mean: (n,), at least 0."""
        weights = self._weights(points)
        tail = np.diff(np.minimum(weights.cumsum(axis=1), self.share), axis=1, prepend=0)
        gap = (weights - tail / self.share) @ self.residuals
        variance = weights @ np.square(self.residuals) + 1e-300
        return np.asarray(gap * np.sqrt(np.maximum(1 - self.measurement / variance, 0)))

    def _weights(self, points: Array) -> Array:
        weights = nearness(points, self.points) + _POOLED_ROWS / len(self.points)
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))
