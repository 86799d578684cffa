"""An oracle that looks designs up in a table of measurements."""

import math

import numpy as np

from optarena import Array, Space, UsageError


class Lookup:
    """A value for every design of a discrete space: (n, d) -> (n,).

    Of a design's several rows the last counts, and a design with none gets `unmeasured`.
    """

    def __init__(self, space: Space, x: Array, y: Array, unmeasured: float = math.nan) -> None:
        self.space = space
        self.lower, upper = space.scaled_bounds
        self.sizes = [int(size) for size in upper - self.lower + 1]
        last = np.full(math.prod(self.sizes), -1)
        np.maximum.at(last, self.positions(x), np.arange(len(x)))
        self.values = np.where(last >= 0, y[last], y.dtype.type(unmeasured))

    def __call__(self, x: Array) -> Array:
        if (self.space.clip(x) != x).any():
            raise UsageError("The table has no value for a design outside the task's space.")
        return np.asarray(self.values[self.positions(x)])

    def positions(self, x: Array) -> Array:
        """Each design as a mixed-radix number, a column at a time to spare memory."""
        positions = np.zeros(len(x), dtype=np.int64)
        for column, lower, size in zip(
            self.space.to_scale(x).T, self.lower, self.sizes, strict=True
        ):
            positions *= size
            positions += column.astype(np.int64) - int(lower)
        return positions

    def designs(self, positions: Array) -> Array:
        """The inverse of `positions`."""
        places = np.column_stack(np.unravel_index(positions, self.sizes))
        return self.space.from_scale(self.lower + places)
