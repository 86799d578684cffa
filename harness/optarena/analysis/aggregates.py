"""Statistics across tasks, after Agarwal et al., "Deep Reinforcement Learning at the Edge of the
Statistical Precipice" (NeurIPS 2021).

`scores` is a list with one (methods, seeds) array a task, in which higher is better. A trial that
did not finish scores −∞: any finite stand-in could be better than the score that it replaces.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr

from optarena.analysis.statistics import student_quantile
from optarena.core.space import Array

RESAMPLES = 2000
#: Resamples are drawn in blocks of about this many numbers, which stay in the processor's cache.
_BLOCK = 100_000


def interquartile_mean(scores: Sequence[Array]) -> Array:
    """The mean of the middle half of each method's scores, every task weighing the same: (M,)."""
    weights = np.concatenate([np.full(task.shape[1], 1 / task.shape[1]) for task in scores])
    return _trimmed_means(np.hstack(scores), weights[None] / len(scores))[:, 0]


def bootstrap_interval(scores: Sequence[Array]) -> Array | None:
    """A 95% interval for `interquartile_mean`, resampling seeds within each task: (M, 2).

    With few seeds, the plain percentile bootstrap is too narrow twice over. Drawing n − 1 of n
    seeds mends its variance (Rao and Wu, 1988), and Student's quantile its tails (Hesterberg,
    2015). There is no interval if a task has one seed.
    """
    sizes = [task.shape[1] for task in scores]
    if min(sizes) < 2:
        return None
    rng, pooled = np.random.default_rng(0), np.hstack(scores)
    block = min(RESAMPLES, max(1, _BLOCK // sum(sizes)))
    means = []
    for _ in range(-(-RESAMPLES // block)):
        shares = [rng.multinomial(n - 1, np.full(n, 1 / n), block) / (n - 1) for n in sizes]
        means.append(_trimmed_means(pooled, np.hstack(shares) / len(sizes)))
    tail = ndtr(-student_quantile(sum(sizes)))
    return np.quantile(np.hstack(means), [tail, 1 - tail], axis=1, method="nearest").T


def probability_of_improvement(scores: Sequence[Array]) -> Array:
    """How likely a seed of row i beats a seed of column j on a random task, ties half: (M, M)."""
    total = np.zeros((len(scores[0]),) * 2)
    for task in scores:
        for column, rival in enumerate(np.sort(task, axis=1)):
            beaten = np.searchsorted(rival, task, "left") + np.searchsorted(rival, task, "right")
            total[:, column] += beaten.mean(axis=1) / (2 * len(rival))
    return total / len(scores)


def _trimmed_means(values: Array, weights: Array) -> Array:
    """Weighted means of the middle half: (M, N) values and (B, N) weights summing to 1 -> (M, B).

    ⌊N/4⌋/N of the weight is cut from each end, as `scipy.stats.trim_mean` does with equal weights.
    """
    cut = values.shape[1] // 4 / values.shape[1]
    means = np.empty((len(values), len(weights)))
    for method, row in enumerate(values):
        order = np.argsort(row)
        missing = int(np.isneginf(row).sum())
        below = np.clip(np.cumsum(weights[:, order], axis=1), cut, 1 - cut)
        kept = np.diff(below, axis=1, prepend=cut)
        kept[kept < 1e-12] = 0  # rounding must not let a trimmed outlier in
        middle = row[order[(len(row) + missing) // 2]] if missing < len(row) else 0.0
        means[method] = middle + kept[:, missing:] @ (row[order[missing:]] - middle) / (1 - 2 * cut)
        means[method, kept[:, :missing].any(axis=1)] = -np.inf
    return means
