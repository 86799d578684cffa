"""The metric that both scoring and the migration of stored trials work out."""

import numpy as np

from optarena.core.designs import distinct_rows
from optarena.core.space import Array


def top_score(x: Array, scores: Array, reference: tuple[float, float]) -> float:
    """The mean score of the best eighth of a batch, in which each distinct design counts once.

    Too few distinct designs are made up with the worst of the reference range.
    """
    worst, best = reference
    sign, count = np.sign(best - worst), max(len(x) // 8, 1)
    ranked = sign * np.sort(sign * scores[distinct_rows(x)])[::-1][:count]
    return float(np.append(ranked, np.full(count - len(ranked), worst)).mean())


def normalised(value: float, reference: tuple[float, float]) -> float:
    """0 at the worst of the reference range, and 1 at its best."""
    worst, best = reference
    return float((value - worst) / (best - worst))
