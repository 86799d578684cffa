"""Intervals and tests over seeds."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from optarena.core.space import Array

#: The error rate of every interval, and of every family of tests.
ALPHA = 0.05
#: The share of a test's error rate that goes to its paired half (see `p_greater`).
_PAIRED_SHARE = 0.2

#: A value for each seed.
Sample = Mapping[int, float]


@dataclass(frozen=True, slots=True)
class Estimate:
    """A mean, half the width of its 95% Student interval, and the sample standard deviation.

    One value gives neither an interval nor a deviation.
    """

    mean: float
    margin: float | None = None
    sd: float | None = None


def estimate(values: Sequence[float]) -> Estimate | None:
    """Summarise one value a seed; None if there are none."""
    n = len(values)
    if n < 2:
        return Estimate(values[0]) if n else None
    mean, sd = _moments(values)
    return Estimate(mean, student_quantile(n - 1) * sd / math.sqrt(n), sd)


def student_quantile(df: float) -> float:
    """How many standard errors a 95% interval reaches to each side."""
    return float(stdtrit(df, 1 - ALPHA / 2))


def p_greater(a: Sample, b: Sample, *, by: float = 0.0, pooled: bool = False) -> float:
    """The one-sided p-value for "the mean of `a` exceeds that of `b` by more than `by`".

    A paired t-test cancels what a seed does to both samples. Where seeds share little, it only
    halves the degrees of freedom, which at 8 seeds costs much of the power. So the two-sample test
    runs too, and a weighted Bonferroni bound joins the two. Positive correlation between the
    samples only makes the two-sample test cautious.

    Args:
        pooled: assume one variance, as is true of two runs of one method. Otherwise use Welch's.
    """
    if min(len(a), len(b)) < 2:
        return 1.0
    (mean_a, sd_a), (mean_b, sd_b) = _moments(list(a.values())), _moments(list(b.values()))
    error = math.hypot(sd_a / math.sqrt(len(a)), sd_b / math.sqrt(len(b)))
    df: float = len(a) + len(b) - 2
    if error and not pooled:
        share = (sd_a / error) ** 2 / len(a)
        df = 1 / (share**2 / (len(a) - 1) + (1 - share) ** 2 / (len(b) - 1))
    unpaired = _upper_tail(mean_a - mean_b - by, error, df)

    differences = [value - b[seed] for seed, value in a.items() if seed in b]
    if len(differences) < 2:
        return unpaired
    return min(p_positive(differences, by) / _PAIRED_SHARE, unpaired / (1 - _PAIRED_SHARE), 1.0)


def p_positive(differences: Sequence[float], by: float = 0.0) -> float:
    """The one-sided p-value of Student's test for "their mean exceeds `by`"."""
    if len(differences) < 2:
        return 1.0
    mean, sd = _moments(differences)
    return _upper_tail(mean - by, sd / math.sqrt(len(differences)), len(differences) - 1)


def on_either_scale(p_raw: float, p_ranked: float, least: float) -> float:
    """Join a test on the scores with one on their `normal_scores`, by Bonferroni's bound.

    One wild seed swamps the first, and the second sees little in few seeds. Ranks can show no more
    than a clean sweep does, whose chance among equal methods is `least`.
    """
    return min(2 * min(p_raw, max(p_ranked, least)), 1.0)


def normal_scores(values: Array, tolerance: float) -> Array:
    """Van der Waerden's scores: ranks as quantiles of a Gaussian. Gaps within `tolerance` tie."""
    order = np.argsort(values, kind="stable")
    levels = np.empty(len(values))
    ordered = np.maximum(values[order], -1e300)
    levels[order] = np.cumsum(np.diff(ordered, prepend=ordered[:1]) > tolerance)
    return np.asarray(ndtri(mid_ranks(levels) / (len(values) + 1)))


def best_set(count: int, p_behind: Callable[[int], float]) -> list[bool]:
    """Which of `count` methods may be the best, given the p-value that each is behind the first.

    This is a multiple comparison with the best, stepped down as in the model confidence set
    (Hansen, Lunde and Nason, 2011). The first method is chosen after seeing the scores, so each
    step counts every ordered pair of those that remain. All the best are kept with probability
    1 − α.
    """
    kept = [True] * count
    weakest = sorted((p_behind(index), index) for index in range(1, count))
    for remaining, (p, index) in zip(range(count, 1, -1), weakest, strict=True):
        if p * remaining * (remaining - 1) > ALPHA:
            break
        kept[index] = False
    return kept


def holm(p_values: Sequence[float]) -> Array:
    """Holm's adjusted p-values, in the order given."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    factors = len(order) - np.arange(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * factors)
    return np.minimum(adjusted, 1.0)


def simes(p_values: Sequence[float]) -> float:
    """The p-value for "at least one holds", of tests that tend to agree (Simes, 1986)."""
    return min(p * len(p_values) / place for place, p in enumerate(sorted(p_values), 1))


def mid_ranks(values: Array) -> Array:
    """Ranks from 1, ties sharing their mean: `scipy.stats.rankdata` without its slow import."""
    ordered = np.sort(values)
    return (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right") + 1) / 2


def _moments(values: Sequence[float]) -> tuple[float, float]:
    # Measured from the first value, so that equal values give their own mean and exactly no spread.
    # Plain Python is several times quicker than NumPy on a few dozen numbers.
    first, n = values[0], len(values)
    mean = first + math.fsum(value - first for value in values) / n
    return mean, math.hypot(*(value - mean for value in values)) / math.sqrt(n - 1)


def _upper_tail(excess: float, error: float, df: float) -> float:
    if error == 0:
        return 0.0 if excess > 0 else 1.0
    return float(stdtr(df, -excess / error))
