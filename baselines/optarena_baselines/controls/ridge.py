"""Kernel ridge regression on single variables and their pairs."""

import numpy as np
from scipy.linalg import solve

from optarena import Array, Data, Method
from optarena.core.designs import distinct_rows, key_set
from optarena_baselines.controls.plugin import RidgeOptions

#: A space of up to this many designs is ranked whole, and a larger one is climbed.
_WHOLE_SPACE = 2**18
_ROUNDS, _CHILDREN = 30, 1024
#: A number stands for bumps at these quantiles of the data.
_KNOTS = np.linspace(0.02, 0.98, 6)


class Ridge(Method):
    """The usual baseline of protein engineering: the best predicted designs that the data lacks.

    With s the number of the d variables in which two designs agree, the kernel is
    s/d + s(s − 1)/(d(d − 1)). Two numbers agree in part: by 1 if equal, and less with distance.
    """

    options: RidgeOptions

    def recommend(self) -> Array:
        space, n = self.space, self.problem.n_designs
        if not len(self.data):
            return self.problem.pick(space.sample(4 * n, self.rng))
        self._fit()
        if space.size <= _WHOLE_SPACE:
            x = space.everything()
            ranked = x[np.argsort(-self._predict(x), kind="stable")]
        else:
            ranked = self._climb(max(2 * n, 256))
        return self.problem.pick(ranked, skip=key_set(self.data.x))

    def _fit(self) -> None:
        """Solve on the best rows and as many others as `max_rows` allows."""
        order, most = np.argsort(-self.data.y, kind="stable"), self.options.max_rows
        best, others = np.split(order, [most // 4])
        rows = np.concatenate([best, self.rng.permutation(others)[: most - len(best)]])
        x, y = self.data.x[rows], self.data.y[rows]
        numbers = self.space.to_scale(x)[:, ~self.space.categorical]
        self._knots = np.quantile(numbers, _KNOTS, axis=0).T
        self._widths = np.where(np.ptp(numbers, axis=0) > 0, numbers.std(axis=0), 1.0)
        self._rows = self._features(x)
        gram = self._kernel(self._rows).astype(float) + self.options.ridge * np.eye(len(y))
        self._weights = solve(gram, (y - y.mean()) / (y.std() or 1), assume_a="sym").astype("f4")

    def _features(self, x: Array) -> Array:
        """A unit vector for each variable, so that a product of two designs' is their s."""
        space = self.space
        numbers = space.to_scale(x)[:, ~space.categorical, None]
        squares = np.square((numbers - self._knots) / self._widths[:, None])
        bumps = np.exp(squares.min(axis=2, keepdims=True) - squares)
        bumps /= np.linalg.norm(bumps, axis=2, keepdims=True)
        classes = space.upper[space.categorical].astype(int) + 1
        hot = np.zeros((len(x), classes.sum()), "f4")
        np.put_along_axis(
            hot, x[:, space.categorical].astype(int) + classes.cumsum() - classes, 1, 1
        )
        return np.hstack([bumps.reshape(len(x), -1), hot], dtype="f4")

    def _kernel(self, features: Array) -> Array:
        s, d = features @ self._rows.T, self.space.dim
        return np.asarray(s * (s + (d - 2)) / (d * (d - 1)) if d > 1 else s)

    def _predict(self, x: Array) -> Array:
        parts = np.array_split(x, -(-len(x) // 256))
        return np.concatenate(
            [self._kernel(self._features(part)) @ self._weights for part in parts]
        )

    def _climb(self, kept: int) -> Array:
        """Designs, best first, from rounds in which the best borrow values and draw new ones."""
        space, rng, rows = self.space, self.rng, self.data.x
        pool = Data(rows[:0], np.empty(0))
        x = np.concatenate([space.clip(self.data.top(kept).x), space.sample(kept, rng, rows)])
        limits = np.array(space.limits(rows))
        for _ in range(_ROUNDS):
            x = np.concatenate([pool.x, x])
            x = x[distinct_rows(x)][len(pool) :]
            if len(x):
                pool += Data(x, self._predict(x) - 1e6 * self.problem.broken(x))
            pool = pool.top(min(len(pool), 2 * kept))
            parents, mates = pool.x[rng.integers(min(kept, len(pool)), size=(2, _CHILDREN))]
            shares = rng.random((_CHILDREN, 1)) ** 2
            x = np.where(rng.random(parents.shape) < shares / 2, mates, parents)
            redrawn = rng.random(x.shape) < 1 / space.dim
            x = space.clip(np.where(redrawn, space.sample(_CHILDREN, rng, limits), x))
        return pool.x
