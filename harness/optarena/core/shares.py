"""Variables whose values add up to a fixed total, as the ingredients of a mixture do."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

#: A sum that is within this share of its total counts as kept.
_TOLERANCE = 1e-9


@dataclass(frozen=True, eq=False)
class Shares:
    """The `columns` of a space that add up to `total`, with their finite bounds."""

    columns: NDArray[Any]
    total: float
    lower: NDArray[Any]
    upper: NDArray[Any]
    decimals: int | None

    def project(self, x: NDArray[Any]) -> NDArray[Any]:
        """The nearest rows (n, k) that keep the sum and the bounds. Valid rows stay as they are."""
        x = np.array(x, dtype=float)
        slack = _TOLERANCE * max(abs(self.total), np.abs(self.upper).max())
        outside = (x < self.lower) | (x > self.upper)
        if self.decimals is not None:
            outside |= x != x.round(self.decimals)
        wrong = outside.any(axis=1) | (np.abs(x.sum(axis=1) - self.total) > slack)
        rows = x[wrong]
        # All move by one amount, and stop at their bounds. The sum rises with that amount.
        low = (self.lower - rows).min(axis=1, keepdims=True)
        high = (self.upper - rows).max(axis=1, keepdims=True)
        for _ in range(60 if len(rows) else 0):
            middle = (low + high) / 2
            sums = (rows + middle).clip(self.lower, self.upper).sum(axis=1, keepdims=True)
            low, high = np.where(sums < self.total, (middle, high), (low, middle))
        rows = (rows + high).clip(self.lower, self.upper)
        if self.decimals is not None:
            unit = 10.0**self.decimals
            rows = (round_shares(rows * unit, self.total * unit) / unit).round(self.decimals)
        x[wrong] = rows
        return x

    def from_unit(self, u: NDArray[Any]) -> NDArray[Any]:
        """Spread the unit cube over the shares; evenly, unless an upper bound cuts in."""
        parts = -np.log1p(-u.clip(1e-12, 1 - 1e-12)) * (self.upper - self.lower + 1e-300)
        spare = self.total - self.lower.sum()
        return self.project(self.lower + spare * parts / parts.sum(axis=1, keepdims=True))


def round_shares(rows: NDArray[Any], total: float) -> NDArray[Any]:
    """Whole numbers with the same sum: the largest remainders are rounded up."""
    floors = np.floor(rows + 1e-9)
    places = np.argsort(np.argsort(floors - rows, axis=1, kind="stable"), axis=1)
    return np.asarray(floors + (places < np.rint(total - floors.sum(axis=1, keepdims=True))))
