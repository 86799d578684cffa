"""A method's curves over its seeds, as a centre line within a band."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import sem

from optarena.analysis.statistics import student_quantile
from optarena.core.space import Array
from optarena.results.record import Record

_POINTS = 101


@dataclass(frozen=True)
class Band:
    """Arrays of one length. With one seed, `low` and `high` equal `centre`."""

    x: Array
    centre: Array
    low: Array
    high: Array


def search_band(records: list[Record], metric: str) -> Band | None:
    """The mean and its 95% interval against the share of the search that is done, in per cent.

    Methods take different numbers of steps, so the steps themselves would not line up.
    """
    grid = np.linspace(0, 100, _POINTS)
    curves = [_scored(record, "step", metric) for record in records]
    rows = [np.interp(grid, 100 * x / x[-1], y) for x, y in curves if len(x) > 1]
    if not rows:
        return None
    mean = np.mean(rows, axis=0)
    margin = student_quantile(len(rows) - 1) * sem(rows) if len(rows) > 1 else 0
    return Band(grid, mean, mean - margin, mean + margin)


def budget_band(records: list[Record], metric: str, budget: int) -> Band | None:
    """The median and quartiles against evaluations. A recommendation stands until the next one."""
    curves = [_scored(record, "evaluations", metric) for record in records]
    if not (curves := [(x, y) for x, y in curves if len(x)]):
        return None
    grid = np.unique(np.linspace(max(x[0] for x, _ in curves), budget, 2 * _POINTS).round())
    rows = [y[np.searchsorted(x, grid, "right") - 1] for x, y in curves]
    return Band(grid, *np.quantile(rows, [0.5, 0.25, 0.75], axis=0))


def _scored(record: Record, axis: str, metric: str) -> tuple[Array, Array]:
    if axis not in record.curve or metric not in record.curve:
        return np.empty(0), np.empty(0)
    x, y = (np.array(record.curve[name], dtype=float) for name in (axis, metric))
    return x[np.isfinite(y)], y[np.isfinite(y)]
