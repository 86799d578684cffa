"""A base for methods that fit a model of y."""

from typing import Protocol

import numpy as np

from optarena.core.method import Method
from optarena.core.space import Array

#: A search starts from at least this many rows, however few designs it has to return.
_MIN_STARTS = 16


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
