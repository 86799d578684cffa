"""How well a model predicts rows that it has not seen."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from optarena.core.space import Array

#: Standard errors of a rank correlation that luck passes once in a hundred times.
_CHANCE = 2.33


@dataclass(frozen=True)
class Quality:
    """Held-out agreement. `r2` is 0 for guessing the mean; `error` is in the results' units."""

    rows: int
    spearman: float
    r2: float
    error: float

    @classmethod
    def measure(cls, measured: Array, predicted: Array) -> Self:
        import pandas as pd  # far quicker to import than scipy.stats

        error = float(np.sqrt(np.mean((measured - predicted) ** 2)))
        if not (np.ptp(measured) and np.ptp(predicted)):
            return cls(len(measured), 0.0, 0.0, error)
        spearman = pd.Series(measured).rank().corr(pd.Series(predicted).rank())
        return cls(len(measured), float(spearman), 1 - error**2 / float(measured.var()), error)

    def is_weak(self, designs: int) -> bool:
        """Whether chance could match it. Replicates of the `designs` add no evidence."""
        return self.r2 <= 0 or self.spearman * math.sqrt(min(self.rows, designs) - 1) < _CHANCE

    def __str__(self) -> str:
        return (
            f"on {self.rows:,} held-out rows: Spearman {self.spearman:.2f}, R^2 {self.r2:.2f}, "
            f"typical error {self.error:.3g}"
        )


def error_by_level(measured: Array, predicted: Array) -> Callable[[Array], Array]:
    """The held-out error as a function of the prediction.

    Where most designs are dead, errors are far larger among those that promise more.
    """
    squares, middle = np.square(predicted - measured), float(np.median(predicted))
    best = np.argsort(-predicted)[: max(len(measured) // 10, 8)]
    usual, level = float(squares.mean()), float(np.square(predicted[best] - middle).mean())
    growth = max(float(squares[best].mean()) - usual, 0) / (max(level, measured.var() / 4) or 1)
    return lambda mean: np.sqrt(usual + growth * np.square(np.maximum(mean - middle, 0)))


def deviation_of_a_result(mean: Array, std: Array, measured: Array, predicted: Array) -> Array:
    """How far a new result may lie from a model's `mean`, given its own `std` and its record.

    Designs are chosen for promising most, where a model errs more than on the rows. So half of the
    promised gain is doubted, in proportion to the model's error. That was set on `measured-dev`.
    """
    error = error_by_level(measured, predicted)(mean)
    doubted = np.minimum(error / (measured.std() or 1), 1.5) * (mean - np.median(measured)) / 2
    return np.asarray(np.sqrt(std**2 + error**2 + doubted**2))


def within_limits(mean: Array, std: Array, limits: tuple[float, float]) -> Array:
    """The mean of a Gaussian whose values stop at the limits."""
    from scipy.special import ndtr

    for limit, side in zip(limits, (1, -1), strict=True):
        if math.isfinite(limit):
            z = np.clip(side * (limit - mean) / np.maximum(std, 1e-300), -1e6, 1e6)
            mean = mean + side * std * (z * ndtr(z) + np.exp(-z * z / 2) / math.sqrt(2 * math.pi))
    return np.asarray(mean.clip(*limits))
