"""Statistics across tasks, after Agarwal et al., "Deep Reinforcement Learning at the Edge of the
Statistical Precipice" (NeurIPS 2021).

`Scores` are one method's, with an array of seeds for each task, in which higher is better. A trial
that did not finish scores −∞: any finite stand-in could be better than the score that it replaces.
"""

import math
from collections.abc import Sequence

import numpy as np

from optarena.analysis.statistics import Estimate, student_quantile
from optarena.core.space import Array

Scores = Sequence[Array]


def across_tasks(scores: Scores, studies: Array, trim: bool = True) -> Estimate | None:
    """The interquartile mean, or the plain mean, with a 95% interval for other tasks like these.

    Every task weighs the same. The interval is the jackknife's: it leaves out one study at a time,
    which resamples tasks and their seeds together, and stays calibrated with few or unequal studies
    (MacKinnon, Nielsen and Webb, 2023). None if unfinished trials leave the figure open.

    Args:
        studies: for each task, the number of its study, from 0.
    """
    values, weights = _pooled(scores)
    count = int(studies.max()) + 1
    study_of = np.repeat(studies, [len(task) for task in scores])
    kept = study_of != np.arange(-1, count if count > 1 else 0)[:, None]
    shares = kept * weights / (kept @ weights)[:, None]
    cut = len(values) // 4 / len(values) if trim else 0.0
    whole, *others = _trimmed_means(values, shares, cut).tolist()
    if not math.isfinite(whole):
        return None
    if not others or not math.isfinite(sum(others)):
        return Estimate(whole)
    error = float(np.std(others)) * math.sqrt(count - 1)
    # A few large studies carry less evidence than their number says (Kish, 1965).
    effective = len(studies) ** 2 / np.square(np.bincount(studies)).sum()
    return Estimate(whole, student_quantile(max(effective - 1, 1)) * error)


def probability_of_improvement(methods: Sequence[Scores]) -> Array:
    """How likely a seed of row i beats a seed of column j on a random task, ties half: (M, M)."""
    total = np.zeros((len(methods),) * 2)
    for task in zip(*methods, strict=True):
        sizes = np.array([len(seeds) for seeds in task])
        values, starts = np.concatenate(task), np.cumsum(sizes) - sizes
        for column, rival in enumerate(map(np.sort, task)):
            beaten = rival.searchsorted(values, "left") + rival.searchsorted(values, "right")
            total[:, column] += np.add.reduceat(beaten, starts) / (2 * len(rival) * sizes)
    return total / len(methods[0])


def profile(scores: Scores, levels: Array) -> Array:
    """The performance profile: the share of trials that score above each level."""
    values, weights = _pooled(scores)
    return np.asarray((values > levels[:, None]) @ weights)


def _pooled(scores: Scores) -> tuple[Array, Array]:
    weights = [np.full(len(task), 1 / len(task) / len(scores)) for task in scores]
    return np.concatenate(scores), np.concatenate(weights)


def _trimmed_means(values: Array, weights: Array, cut: float) -> Array:
    """Means without `cut` of the weight at each end: (N,), and (B, N) that sum to 1, -> (B,)."""
    order = np.argsort(values)
    ordered, missing = values[order], int(np.isneginf(values).sum())
    below = np.clip(np.cumsum(weights[:, order], axis=1), cut, 1 - cut)
    kept = np.diff(below, axis=1, prepend=cut)
    kept[kept < 1e-12] = 0  # rounding must not let a trimmed outlier in
    middle = ordered[(len(values) + missing) // 2] if missing < len(values) else 0.0
    means = middle + kept[:, missing:] @ (ordered[missing:] - middle) / (1 - 2 * cut)
    return np.where(kept[:, :missing].any(axis=1), -np.inf, means)
