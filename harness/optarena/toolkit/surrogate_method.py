"""A base for methods that fit a model of y."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from optarena.core.designs import distinct_rows
from optarena.core.method import Method
from optarena.core.space import Array
from optarena.toolkit.search import mutate

#: A search starts from at least this many rows, however few designs it has to return.
_MIN_STARTS = 16
#: A design's neighbour differs in a number by about this share of its deviation in the data.
_NEIGHBOUR_STEP = 0.1
_FILLING_ROUNDS = 16


class Surrogate(Protocol):
    """A fitted model of y, such as an `Ensemble`."""

    def predict(self, x: Array) -> tuple[Array, Array]:
        """The mean and standard deviation of y at designs x, each (n,), in y's units."""
        ...


class SurrogateMethod(Method):
    """A method that offers the predictions of whatever it last put in `self.surrogate`."""

    surrogate: Surrogate | None = None

    def predict(self, x: Array) -> tuple[Array, Array] | None:
        return None if self.surrogate is None else self.surrogate.predict(x)

    def starts(self) -> Array:
        """The best rows told so far, at least `n_designs` of them, for a search to start from."""
        return self.data.top(max(self.problem.n_designs, min(_MIN_STARTS, len(self.data)))).x

    def best_first(self, x: Array, scores: Array) -> Array:
        """The `n_designs` best-scored designs among those that meet the constraints."""
        return self.problem.pick(x[np.argsort(-scores, kind="stable")])

    def hand_over(self, x: Array, worth: Callable[[Array], Array], distinct: bool = True) -> Array:
        """The `n_designs` best of the designs at which searches ended, by the method's `worth`.

        With `distinct`, each design comes once, and the best of their neighbours fill the places
        that are left. This draws nothing from `rng`, so a checkpoint does not change the search.
        """
        if not distinct:
            return self.best_first(x, worth(x))
        space, n, rng = self.space, self.problem.n_designs, np.random.default_rng(0)
        x = x[distinct_rows(x)]
        ranked = x[np.argsort(-worth(x), kind="stable")]
        batch = self.problem.first_feasible(ranked, n)
        steps = _NEIGHBOUR_STEP * space.to_scale(self.data.top(1024).x).std(axis=0)
        steps = np.where(steps > 0, steps, space.stepped)
        for _ in range(_FILLING_ROUNDS):
            if (missing := n - len(batch)) == 0 or len(batch) >= space.size:
                break
            parents = np.resize(batch if len(batch) else ranked, (max(4 * missing, 64), space.dim))
            near = mutate(space, parents, np.broadcast_to(steps, parents.shape), rng, most=2)
            near = np.concatenate([batch, space.clip(near)])
            near = near[distinct_rows(near)][len(batch) :]
            if len(near):
                near = near[np.argsort(-worth(near), kind="stable")]
                # Only the better half, so that the rest can be neighbours of those.
                wanted = min(missing, -(-len(near) // 2))
                batch = np.concatenate([batch, self.problem.first_feasible(near, wanted)])
        return self.problem.pick(batch if len(batch) else ranked)
