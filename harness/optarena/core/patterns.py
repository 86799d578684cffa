"""What a table's numbers say about the space that they came from.

Each rule takes columns of finite numbers. A category comes as its index.
"""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from optarena.core.space import Array

_MOST_LEVELS, _ROWS_A_LEVEL = 8, 2.5
_ORDERS = 100  # a range of this ratio, or more, may be a log scale
_SAMPLE = 500


def written_decimals(values: Array, log: bool = False) -> int:
    """The decimals that the values need; on a log scale, after their first digit. At most 12."""
    values = values[:: len(values) // 100_000 + 1]
    if log:
        values = values / 10 ** np.floor(np.log10(values) + 1e-12)
    fits = (np.allclose(values.round(places), values, 1e-12, 0) for places in range(12))
    return next((places for places, fit in enumerate(fits) if fit), 12)


def repeated_levels(values: Array) -> Array | None:
    """The few values that a column keeps to, if it does. Whole numbers in a row are a range."""
    levels, counts = np.unique(values, return_counts=True)
    count, lone = len(levels), int((counts == 1).sum())
    if not 1 < count <= min(_MOST_LEVELS, len(values) / _ROWS_A_LEVEL) or lone > max(count / 2, 2):
        return None
    return None if not (levels % 1).any() and count > 0.7 * (np.ptp(levels) + 1) else levels


def spans_orders(values: Array) -> bool:
    """Whether the values cover orders of magnitude, more evenly than they cover their range."""
    low, middle, high = np.percentile(np.unique(values), [0, 50, 100])
    return bool(low > 0 and high >= _ORDERS * low and middle < 0.15 * high)


def slips(values: Array) -> Array:
    """A mask of the rare values that a lost decimal mark would explain.

    They are several times all the others, which are of one size, and a tenth, hundredth or
    thousandth of each would fit among those.
    """
    sizes = np.sort(np.abs(values))
    for kept in range(max(len(sizes) - max(len(sizes) // 20, 2), 8), len(sizes)):
        top, rest = sizes[kept], sizes[kept - 1]
        if top > 3 * rest and sizes[kept // 2] > rest / 5:
            shifted = sizes[kept:, None] / [10, 100, 1000]
            if ((shifted > sizes[0] / 2) & (shifted < 1.5 * rest)).any(axis=1).all():
                return np.asarray(np.abs(values) >= top)
    return np.zeros(len(values), dtype=bool)


def fixed_sums(x: Array) -> Iterator[tuple[Array, float]]:
    """Each group of columns that add up to one total in nine rows of ten, with that total."""
    x = x[:: len(x) // _SAMPLE + 1]
    free = np.flatnonzero((x >= 0).all(axis=0) & (np.ptp(x, axis=0) > 0))
    while len(free) > 1 and len(np.unique(x, axis=0)) > 4:
        groups = (free[_steadiest(x[:, free], start)] for start in _likely_shares(x[:, free]))
        totals = ((group, _total(x[:, group])) for group in groups)
        if not (found := next(((group, total) for group, total in totals if total), None)):
            return
        yield found
        free = np.setdiff1d(free, found[0])


def _likely_shares(x: Array) -> Iterator[Array]:
    """Masks of columns that may be the shares of one total."""
    from scipy.optimize import nnls

    scales, rows = x.max(axis=0), np.ones(len(x))
    for _ in range(3):  # ever less weight goes to rows that miss the total
        weights = nnls(x / scales * rows[:, None], rows, maxiter=50 * x.shape[1])[0] / scales
        misses = np.abs(x @ weights - 1)
        rows = 1 / np.maximum(misses / (np.median(misses) + 1e-9), 1)
    # The shares of one total have one weight. That of a trace is too uncertain to tell.
    for leader in np.argsort(-weights * scales)[:3]:
        yield np.abs(weights - weights[leader]) < weights[leader] / 4
    # With fewer rows than columns any weights fit, but shares tend to stand side by side.
    running = np.column_stack([0 * rows, x.cumsum(axis=1)])[:30]
    first, last = np.triu_indices(x.shape[1] + 1, 2)
    sums = running[:, last] - running[:, first]
    best = np.argmin((sums.std(axis=0) + 1e-300) / (sums.mean(axis=0) + 1e-300))
    yield np.isin(np.arange(x.shape[1]), range(first[best], last[best]))


def _steadiest(x: Array, group: Array) -> Array:
    """Move columns in or out of the group, one at a time, while that steadies its sum."""
    for _ in range(x.shape[1]):
        sums = (x @ group)[:, None] + np.column_stack([0 * x[:, 0], x * np.where(group, -1, 1)])
        misses = np.abs(sums - np.median(sums, axis=0))
        best = int(np.argmin(np.minimum(misses, np.quantile(misses, 0.95, axis=0)).sum(axis=0)))
        if not best or (group.sum() <= 2 and group[best - 1]):
            break
        group[best - 1] ^= True
    return group


def _total(shares: Array) -> float | None:
    if shares.shape[1] < 2:
        return None
    sums = shares.sum(axis=1)
    total = float(np.median(sums))
    miss = float(np.quantile(np.abs(sums - total), 0.9))
    # Any group can be made to fit about as many rows as it has columns, but not to a round total.
    rounded = float(f"{total:.2g}")
    is_round = abs(rounded - total) <= miss + 1e-9 * total
    # Columns that seldom leave one value, like rare ingredients, have a steady sum by luck.
    traded = np.sort(shares[np.abs(sums - total) <= miss].std(axis=0))[-2]
    if miss + 1e-9 * total >= min(0.011 * total, 0.15 * traded):
        return None
    return rounded if is_round else total if miss < 1e-3 * total else None


def chance_of_following(leader: Array, follower: Array) -> float:
    """The chance that a shuffled `follower` has one value for each of `leader`; 1 if it has not."""
    _, first, group, sizes = np.unique(
        leader, return_index=True, return_inverse=True, return_counts=True
    )
    if (follower[first][group] != follower).any():
        return 1.0
    counts, n = np.unique(follower, return_counts=True)[1], len(follower)
    return math.prod(
        sum(
            math.exp(_log_ways(count, size) - _log_ways(n, size))
            for count in counts[counts >= size]
        )
        for size in sizes[sizes > 1]
    )


def _log_ways(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(n - k + 1)


def line_through(a: Array, b: Array) -> tuple[float, float] | None:
    """(slope, intercept), if b is a in other units: they are on a line, but for rounding."""
    if len(np.unique(a)) < 5 or not np.ptp(b) or abs(np.corrcoef(a, b)[0, 1]) < 0.999:
        return None
    slope, intercept = np.polyfit(a, b, 1)
    slack = _last_digit(b) + abs(slope) * _last_digit(a) + 1e-9 * np.abs(b).max()
    return (slope, intercept) if np.abs(slope * a + intercept - b).max() <= slack else None


def bears_on(values: Array, y: Array) -> bool:
    """Whether y differs between the column's values, or its quarters, by an F-test at 2%."""
    from scipy.special import fdtrc

    edges = np.unique(values)
    if len(edges) > len(y) / 3:
        edges = np.quantile(values, [0.25, 0.5, 0.75])
    group = np.unique(np.searchsorted(edges, values), return_inverse=True)[1]
    means, count = (np.bincount(group, y) / np.bincount(group))[group], group.max() + 1
    if not 1 < count < len(y):
        return False
    ratio = means.var() / (count - 1) * (len(y) - count) / ((y - means).var() + 1e-300)
    return bool(fdtrc(count - 1, len(y) - count, ratio) < 0.02)


def worked_out(x: Array, y: Array) -> tuple[int, int] | None:
    """Two columns whose product, ratio, sum or difference is y in every row, but for rounding."""
    x, y = x[:: len(x) // _SAMPLE + 1], y[:: len(y) // _SAMPLE + 1]
    both = np.column_stack([x, y])
    digits = np.broadcast_to([_last_digit(column) for column in both.T], both.shape)
    alive = (both > 0).all(axis=0) | ((both >= 0).all(axis=0) & ((both > 0).mean(axis=0) > 0.5))
    positive = np.where(alive & (both > 0), both, np.nan)
    for values, slack in ((np.log(positive), digits / positive), (both, digits)):
        for (i, j), (p, q) in itertools.product(
            itertools.combinations(range(x.shape[1]), 2), ((1, 1), (1, -1), (-1, 1))
        ):
            rest = values[:, -1] - p * values[:, i] - q * values[:, j]
            if (known := np.isfinite(rest)).sum() < 8:
                continue
            allowed = slack[known][:, [i, j, -1]].sum(axis=1) + 1e-9
            spread = values[known][:, [i, j, -1]].std(axis=0).min()
            misses = np.abs(rest[known] - np.median(rest[known]))
            if (misses <= allowed).all() and np.median(allowed) < spread / 4:
                return i, j
    return None


def _last_digit(values: Array) -> float:
    return 10.0 ** -written_decimals(values)
