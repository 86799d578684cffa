"""Whether a design differs from those already tried by an amount that matters."""

import numpy as np

from optarena.core.designs import design_keys
from optarena.core.space import Array, Space
from optarena.core.variables import Continuous, Integer

#: A new design keeps this share of a grid's cell from a measured row, up to a share of the range.
_GAP, _WIDEST = 0.25, 0.1
#: From a run that failed it keeps this many times as far.
_BERTH = 1.8
_SAME = 1e-9
_PAIRS_AT_ONCE = 2**22


def differences(space: Space, x: Array, rows: Array) -> Array:
    """The largest difference in any variable between designs and rows: (n, d), (m, d) -> (n, m).

    A number's counts as a share of its range. Another category or level counts 1 or more.
    """
    from scipy.spatial.distance import cdist

    span = np.ptp(space.scaled_bounds, axis=0)
    span = np.where(_ranged(space) & (span > 0), span, 1)
    return np.asarray(cdist(space.to_scale(x) / span, space.to_scale(rows) / span, "chebyshev"))


class Spacing:
    """The designs to keep away from. The more there are, the closer a new one may come.

    Args:
        apart: False keeps only from exact copies of `tried` designs.
    """

    def __init__(self, space: Space, tried: Array, failed: Array, apart: bool) -> None:
        self.space, self.tried, self.failed = space, tried, failed
        # Only the rows that share their categories and levels compete for room.
        rows, ranged = np.concatenate([tried, failed]), _ranged(space)
        keys = design_keys(np.column_stack([rows[:, ~ranged], np.zeros(len(rows))]))
        crowd = np.unique(keys, return_counts=True)[1].max(initial=0)
        cell = (crowd + 1) ** (-1 / max(ranged.sum(), 1))
        self.step = min(_GAP * cell, _WIDEST)
        self._gap = self.step if apart else _SAME

    def add(self, x: Array) -> None:
        self.tried = np.concatenate([self.tried, x])

    def room(self, x: Array) -> Array:
        """(n,): at least 1 for a design that is far enough from all, and 0 for a copy of one."""
        room = np.full(len(x), np.inf)
        size = max(_PAIRS_AT_ONCE // max(len(x), self.space.dim), 1)
        for rows, gap in ((self.tried, self._gap), (self.failed, _BERTH * self.step)):
            for start in range(0, len(rows), size):
                nearest = differences(self.space, x, rows[start : start + size]).min(axis=1)
                room = np.minimum(room, np.where(nearest < _SAME, 0, nearest / gap))
        return room


def _ranged(space: Space) -> Array:
    return np.array([isinstance(each, Continuous | Integer) for each in space.variables])
