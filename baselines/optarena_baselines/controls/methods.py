"""Two methods that learn nothing."""

import math

import numpy as np

from optarena import Array, Method

#: A larger budget is spent in batches, which gives the same designs sooner.
_ROUNDS = 256


class Random(Method):
    """Uniform draws. With a budget it evaluates them and recommends the best that it saw."""

    def ask(self, limit: int) -> Array:
        size = min(limit, math.ceil(self.problem.budget / _ROUNDS))
        return self.space.sample(size, self.rng, self.problem.data.x)

    def recommend(self) -> Array:
        if self.problem.budget:
            return self.problem.pick(self.data.top(len(self.data)).x)
        return self.space.sample(self.problem.n_designs, self.rng, self.data.x)


class BestKnown(Method):
    """The best starting designs. It leaves any budget unspent."""

    def ask(self, limit: int) -> Array:
        return np.empty((0, self.space.dim))

    def recommend(self) -> Array:
        return self.problem.pick(self.data.top(len(self.data)).x)
