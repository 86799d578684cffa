"""Intervals and tests over seeds."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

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
    mean, sd = _moments(differences)
    paired = _upper_tail(mean - by, sd / math.sqrt(len(differences)), len(differences) - 1)
    return min(paired / _PAIRED_SHARE, unpaired / (1 - _PAIRED_SHARE), 1.0)


def holm(p_values: Sequence[float], family: int = 0) -> Array:
    """Holm's adjusted p-values, in the order given.

    Args:
        family: how many tests these were picked from, if more than were given.
    """
    order = np.argsort(p_values, kind="stable")
    factors = max(family, len(order)) - np.arange(len(order))
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * factors)
    return np.minimum(adjusted, 1.0)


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
