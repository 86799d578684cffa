"""Lets a method that needs a budget run on an offline problem, by querying a surrogate."""

from typing import Any

import numpy as np

from optarena.core.constraints import under_noise
from optarena.core.method import Context, Method
from optarena.core.noise import run_once, runs
from optarena.core.problem import Data, Problem
from optarena.core.space import Array
from optarena.protocol.session import Session
from optarena.toolkit.encoding import Encoding
from optarena.toolkit.ensemble import Ensemble
from optarena.toolkit.surrogate_method import Surrogate

#: The searcher starts from this many of the best rows, and may evaluate this many more designs.
STARTS, BUDGET = 64, 128
_NOISE_DRAWS = 64


class SurrogateSearch(Method):
    """Lets `searcher` spend a budget on a surrogate's mean: by default, an ensemble's.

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
        surrogate: Surrogate | None = None,
    ) -> None:
        super().__init__(problem, options, context)
        self._searcher, self._given = searcher, surrogate
        self._noise = None if problem.perturbed else problem.noise

    def recommend(self) -> Array:
        self._surrogate = self._given or Ensemble(
            Encoding(self.space, self.data.x, device=self.device), self.data, self.rng
        )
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
        )
        searcher = self._searcher(problem, self.options, self.context)
        searcher.tell(problem.data)
        Session(problem, self.device, self._observe, curve_points=0).spend(searcher, BUDGET)
        return searcher.recommend()

    def predict(self, x: Array) -> tuple[Array, Array]:
        """The surrogate's prediction, averaged over the noise that it does not hold already."""
        each = [
            np.reshape(self._surrogate.predict(np.concatenate(ran)), (2, len(ran), -1)).mean(axis=2)
            for ran in runs(x, self.space, self._noise, _NOISE_DRAWS)
        ]
        mean, std = np.hstack(each)
        return mean, std

    def _observe(self, x: Array) -> Array:
        return self._surrogate.predict(run_once(x, self.space, self._noise, self.rng))[0]
