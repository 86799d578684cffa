"""Lets a method that needs a budget run on an offline problem, by querying a surrogate."""

import contextlib
import math
from typing import Any

import numpy as np

from optarena.core.constraints import under_noise
from optarena.core.method import Context, Method
from optarena.core.noise import run_once, runs
from optarena.core.problem import Data, Problem
from optarena.core.risk import tail_mean
from optarena.core.space import Array
from optarena.protocol.session import Session
from optarena.toolkit import (
    Encoding,
    Ensemble,
    FitError,
    GaussianProcess,
    Prior,
    Stationary,
    Surrogate,
    UnitCube,
)

#: The searcher starts from this many of the best rows, and may evaluate this many more designs.
STARTS, BUDGET = 64, 128
_NOISE_DRAWS = 64
#: Networks run off to a corner when they have no more rows than this, so a GP serves.
_FEW_ROWS = 200


class SurrogateSearch(Method):
    """Lets `searcher` spend a budget on a surrogate's mean: a GP's or an ensemble's.

    Rows that were logged at x + δ teach the surrogate the expectation itself, so it is queried as
    it is. Exact rows teach it f, and the input noise then acts on its queries as on real ones. The
    starting rows are relabelled by it too, so that the searcher sees one function.
    """

    def __init__(
        self,
        problem: Problem,
        options: Any,
        context: Context,
        searcher: type[Method],
    ) -> None:
        super().__init__(problem, options, context)
        self._searcher = searcher
        self._noise = None if problem.perturbed else problem.noise

    def recommend(self) -> Array:
        self._surrogate = self._fit()
        starts = self.space.clip(self.data.top(min(STARTS, len(self.data))).x)
        constraints = self.problem.constraints
        if self._noise is None:
            constraints = tuple(under_noise(c, self.space, self.problem.noise) for c in constraints)
        problem = Problem(
            self.space,
            Data(starts, self._observe(starts)),
            BUDGET,
            self.problem.n_designs,
            self._noise,
            constraints=constraints,
            cvar=self.problem.cvar,
        )
        searcher = self._searcher(problem, self.options, self.context)
        searcher.tell(problem.data)
        Session(problem, self.device, self._observe, curve_points=0).spend(searcher, BUDGET)
        return searcher.recommend()

    def predict(self, x: Array) -> tuple[Array, Array]:
        """The surrogate's prediction, averaged over the noise that it does not hold already."""
        each = [
            np.reshape(self._surrogate.predict(np.concatenate(ran)), (2, len(ran), -1))
            for ran in runs(x, self.space, self._noise, _NOISE_DRAWS)
        ]
        means, stds = np.concatenate(each, axis=1)
        return tail_mean(means, self.problem.cvar), stds.mean(axis=1)

    def _fit(self) -> Surrogate:
        if len(self.data) <= _FEW_ROWS:
            return _Smooth(UnitCube(self.space, self.data.x, self.device), self.data)
        return Ensemble(Encoding(self.space, self.data.x, device=self.device), self.data, self.rng)

    def _observe(self, x: Array) -> Array:
        return self._surrogate.predict(run_once(x, self.space, self._noise, self.rng))[0]


class _Smooth:
    """A Matérn GP with a lengthscale for each variable."""

    def __init__(self, cube: UnitCube, data: Data) -> None:
        length = Prior(math.log(0.3 * math.sqrt(cube.space.dim)), 1)
        kernel = Stationary(cube.variables, length, signal=Prior(0, 1), noise=Prior(-4, 2))
        self._cube, self._gp = cube, GaussianProcess(kernel, cube.device)
        self._gp.observe(cube.encode(data.x), data.y)
        with contextlib.suppress(FitError):  # the priors' means are then as good as it gets
            self._gp.fit(40)
        self._gp.condition()

    def predict(self, x: Array) -> tuple[Array, Array]:
        return self._gp.predict(self._cube.encode(x))
