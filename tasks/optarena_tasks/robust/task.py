"""What the noisy tasks share: their options, and the search for their optimum."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from optarena import Array, FunctionTask, Optimum
from optarena_tasks.robust.options import RobustOptions

#: Plain random draws are far less exact than a `QuantileNoise`'s, so a CVaR takes this many.
SAMPLED_DRAWS = 2**16
_SCREENED, _SCREENING_DRAWS, _CLIMBS, _CLIMBING_DRAWS = 512, 256, 4, 1024


class NoisyTask(FunctionTask):
    """A `FunctionTask` that takes `RobustOptions`.

    Args:
        rows: the starting rows, if there is a budget.
        promising: designs from which to search for the optimum, beside evenly spread ones.
        of_mean: (optimum, reference), if they are known for the expectation. For a CVaR they are
            always searched for.
    """

    quick_scores = True

    def __init__(
        self,
        name: str,
        function: Callable[..., Array],
        bounds: Sequence[tuple[float, float]],
        options: RobustOptions,
        rows: int = 10,
        promising: ArrayLike = (),
        of_mean: tuple[Optimum | float, tuple[float, float] | None] | None = None,
        **settings: Any,
    ) -> None:
        given = asdict(options)
        given.pop("instance", None)
        given["initial"] = options.initial or (rows if options.budget else None)
        if of_mean and options.cvar == 1:
            given["optimum"], given["reference"] = of_mean
        self.promising = np.reshape(promising, (-1, len(bounds)))
        super().__init__(function, bounds, name=name, **given, **settings)
        self.options = options

    def _best_known(self) -> Optimum:
        """Screen many designs on few draws, climb from the best, and finish on the true score."""
        from scipy.optimize import minimize  # late, as no worker searches for an optimum
        from scipy.stats import qmc

        space = self.space
        span = space.upper - space.lower

        def climb(start: Array, score: Callable[[Array], Array]) -> tuple[float, Array]:
            def loss(u: Array) -> tuple[float, Array]:
                steps = np.vstack([np.zeros(space.dim), 1e-5 * np.eye(space.dim)])
                values = -self.sign * score(space.lower + span * (u + steps))
                return values[0], (values[1:] - values[0]) / 1e-5

            bounds, limits = [(0, 1)] * space.dim, {"maxfun": 40}
            found = minimize(loss, start, jac=True, bounds=bounds, options=limits)
            return float(found.fun), found.x

        even = qmc.Sobol(space.dim, rng=0).random(_SCREENED)
        u = np.vstack([((self.promising - space.lower) / span).clip(0, 1), even])
        u = u[np.argsort(-self.sign * self._objective(space.lower + span * u, _SCREENING_DRAWS))]
        ends: list[tuple[float, Array]] = []
        while len(u) and len(ends) < _CLIMBS:
            ends.append(climb(u[0], lambda x: self._objective(x, _CLIMBING_DRAWS)))
            u = u[np.linalg.norm(u - u[0], axis=1) > 0.05 * space.dim**0.5]
        tops = np.array([end for _, end in ends])
        best = tops[np.argmax(self.sign * self.score(space.lower + span * tops))]
        return Optimum(-self.sign * climb(best, self.score)[0], exact=False)
