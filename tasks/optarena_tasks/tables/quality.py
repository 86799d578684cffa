"""Whether a model of a table predicts rows that it has not seen."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.stats import spearmanr

from optarena import Array, UsageError

#: Standard errors of a rank correlation that luck passes once in a hundred times.
_CHANCE = 2.33


@dataclass(frozen=True)
class Quality:
    """Held-out agreement. `r2` is 0 for guessing the mean; `error` is in the target's units."""

    rows: int
    spearman: float
    r2: float
    error: float

    @classmethod
    def measure(cls, measured: Array, predicted: Array) -> Self:
        error = float(np.sqrt(np.mean((measured - predicted) ** 2)))
        if not (np.ptp(measured) and np.ptp(predicted)):
            return cls(len(measured), 0.0, 0.0, error)
        r2 = 1 - error**2 / float(measured.var())
        return cls(len(measured), float(spearmanr(measured, predicted).statistic), r2, error)

    def require_skill(self, model: str, target: str, designs: int) -> None:
        """Refuse a model that chance could match. Replicates of `designs` add no evidence."""
        if self.r2 <= 0 or self.spearman * math.sqrt(min(self.rows, designs) - 1) < _CHANCE:
            raise UsageError(
                f"The {model} predicts {target!r} no better than guessing ({self}). "
                "Add rows, or the columns that the result depends on. "
                "If it spans orders of magnitude, try its logarithm."
            )

    def __str__(self) -> str:
        return (
            f"on {self.rows:,} held-out rows: Spearman {self.spearman:.2f}, R^2 {self.r2:.2f}, "
            f"typical error {self.error:.3g}"
        )
