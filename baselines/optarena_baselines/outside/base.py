"""What the outside optimizers share."""

from typing import Any

import numpy as np

from optarena import Array, Context, Method, Problem


class Outside(Method):
    """A library sees each variable that is free to vary, on the space's `to_scale`.

    So a log scale comes as its logarithm, and a level as its place. The harness keeps sums and
    bounds. Like these libraries, it recommends the best design that it has seen.

    Attributes:
        ranges: by column, (lower, upper, kind).
    """

    def __init__(self, problem: Problem, options: Any, context: Context) -> None:
        super().__init__(problem, options, context)
        self._limits = self.space.to_scale(np.array(self.space.limits(problem.data.x)))
        self.ranges = {
            k: (lower, upper, self.space.variables[k].kind)
            for k, (lower, upper) in enumerate(self._limits.T.tolist())
            if lower < upper
        }

    def values(self, x: Array) -> list[list[Any]]:
        """Designs as the library takes them, with whole numbers as `int`."""
        rows = self.space.to_scale(x).clip(*self._limits).tolist()
        kinds = {
            k: float if kind == "continuous" else round for k, (*_, kind) in self.ranges.items()
        }
        return [[kind(row[k]) for k, kind in kinds.items()] for row in rows]

    def designs(self, values: Any) -> Array:
        """The inverse of `values`."""
        scaled = np.tile(self._limits[0], (len(values), 1))
        scaled[:, list(self.ranges)] = values
        return self.space.from_scale(scaled)

    def recommend(self) -> Array:
        if not len(self.data):
            return self.space.sample(self.problem.n_designs, self.rng)
        return self.problem.pick(self.data.top(len(self.data)).x, distinct=True)
