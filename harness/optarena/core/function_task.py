"""A task from a Python function, its bounds and a noise model."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, get_args

import numpy as np

from optarena.core.constraints import Constraint
from optarena.core.noise import Environment, as_noise, run_once, runs
from optarena.core.problem import Data
from optarena.core.risk import checked_share, tail_mean
from optarena.core.space import Array, Space
from optarena.core.task import Direction, Optimum, Task
from optarena.errors import UsageError

#: Starting rows, with a budget and without one.
INITIAL, LOGGED = 10, 4096
_SEARCH_DESIGNS, _SEARCH_ROUNDS = 48, 40
#: Offline, a point of the curve is 128 designs, each of which takes `draws` calls to score.
_AVERAGED_CURVE_POINTS = 8


class FunctionTask(Task):
    """Optimize the expectation or CVaR of f(x + δ), or of f(x + δ, ξ + ρ) given an environment.

    Args:
        function: maps (n, d) designs to (n,) values. With an environment it also takes the (n, k)
            environment values. It must accept designs that noise has pushed out of bounds.
        bounds: a (lower, upper) pair for each variable, or a `Space`.
        noise: the input noise δ, as anything that `as_noise` takes. It leaves categorical
            variables alone, and integer ones are rounded after it.
        perturbed: False if evaluations run exactly at x, as a simulator's do, and δ comes only in
            use. The environment is drawn either way.
        cvar: the objective is the mean of this worst share of outcomes; 1 is the expectation.
            Measurement noise is no part of an outcome.
        budget: evaluations after the starting data; 0 makes the task offline.
        batch: how many designs a method must choose before it sees their results.
        initial: uniformly drawn starting rows; by default 10, or 4096 when offline.
        measurement_noise: the standard deviation of the Gaussian noise ζ on each observation.
        optimum: the best true score. By default it is searched for, and marked as best known.
        reference: the (worst, best) scores that normalise to 0 and 1. By default they are the
            median random design's and the optimum.
        name: shown on leaderboards; by default the function's.
        vectorized: False if `function` takes one (d,) design and returns one number.
        draws: how many fixed draws of the noise a true score averages.
    """

    #: True in a subclass whose `score` is a closed form, and so can be afforded for a whole curve.
    quick_scores = False

    def __init__(
        self,
        function: Callable[..., Any],
        bounds: Space | Iterable[Sequence[float]],
        *,
        noise: Any = None,
        direction: Direction = "maximize",
        perturbed: bool = True,
        cvar: float = 1.0,
        budget: int = 50,
        batch: int = 1,
        initial: int | None = None,
        measurement_noise: float = 0.0,
        environment: Environment | None = None,
        constraints: Iterable[Constraint] = (),
        optimum: Optimum | float | None = None,
        reference: tuple[float, float] | None = None,
        name: str | None = None,
        vectorized: bool = True,
        draws: int = 8192,
    ) -> None:
        super().__init__()
        self.function, self.vectorized, self.draws = function, vectorized, draws
        self.name = name or getattr(function, "__name__", "function").strip("<>")
        self.space = Space.of(bounds)
        self.noise = None if noise is None else as_noise(noise)
        self.direction, self.budget, self.perturbed = direction, budget, perturbed
        self.cvar, self.batch = checked_share(cvar), batch
        self.initial = (INITIAL if budget else LOGGED) if initial is None else initial
        self.measurement_noise = measurement_noise
        self.environment, self.constraints = environment, tuple(constraints)
        if not budget and (self.noise or environment) and not self.quick_scores:
            self.curve_points = min(self.curve_points, _AVERAGED_CURVE_POINTS)
        self._check()
        if optimum is None and (budget or reference is None):
            optimum = self._best_known()
        self.optimum = optimum if isinstance(optimum, Optimum | None) else Optimum(float(optimum))
        self.reference = self._reference(reference)

    def starting_data(self, rng: np.random.Generator) -> Data:
        x = self.space.sample(self.initial, rng)
        return Data(x, self.observe(x, rng))

    def evaluate(self, x: Array) -> Array:
        x = np.asarray(x, dtype=float)
        if x.ndim != 2 or x.shape[1] != self.space.dim:
            raise UsageError(
                f"{self.name} takes designs of shape (n, {self.space.dim}); got {x.shape}."
            )
        if self.environment is None:
            return self._call(x)
        return self._call(x, np.tile(np.array(self.environment.nominal, dtype=float), (len(x), 1)))

    def observe(self, x: Array, rng: np.random.Generator) -> Array:
        ran = run_once(x, self.space, self.noise if self.perturbed else None, rng)
        around = () if self.environment is None else (self.environment.sample(len(x), rng),)
        return self._call(ran, *around) + self.measurement_noise * rng.standard_normal(len(x))

    def score(self, x: Array) -> Array:
        return self._objective(np.asarray(x, dtype=float), self.draws)

    def _objective(self, x: Array, draws: int) -> Array:
        """Every design meets the same draws, so its score does not depend on its company."""
        if self.noise is None and self.environment is None:
            return self.evaluate(x)
        around = []
        if self.environment is not None:
            around.append(self.environment.sample(draws, np.random.default_rng(1)))
        each = (ran for block in runs(x, self.space, self.noise, draws) for ran in block)
        shape = (draws, self.space.dim)  # under an environment alone, one run stands for them all
        outcomes = (self.outcomes(np.broadcast_to(ran, shape), *around) for ran in each)
        return np.array([self.sign * tail_mean(self.sign * y, self.cvar) for y in outcomes])

    def outcomes(self, *columns: Array) -> Array:
        """The function at many runs of one design. A subclass may have a quicker way."""
        return self._call(*columns)

    def _call(self, *columns: Array) -> Array:
        columns = tuple(column.copy() for column in columns)  # the function may write to them
        rows = len(columns[0])
        if self.vectorized:
            values = np.asarray(self.function(*columns), dtype=float)
        else:
            values = np.array([self.function(*row) for row in zip(*columns, strict=True)], float)
        if values.shape not in ((rows,), (rows, 1)):
            raise UsageError(
                f"{self.name} must give one value a design, but gave shape {values.shape} for "
                f"{rows} designs. If it takes one design at a time, pass vectorized=False."
            )
        if (bad := ~np.isfinite(values.ravel())).any():
            raise UsageError(
                f"{self.name} is not finite at {columns[0][bad][0].tolist()}. "
                "It must be defined wherever the noise can move a design."
            )
        return values.ravel()

    def _check(self) -> None:
        if self.direction not in get_args(Direction):
            raise UsageError(f"direction must be 'maximize' or 'minimize'; got {self.direction!r}.")
        lowest = {"budget": 0, "batch": 1, "initial": 1, "draws": 1, "measurement_noise": 0}
        for name, least in lowest.items():
            if not least <= getattr(self, name) < math.inf:
                raise UsageError(f"{name} must be at least {least}; got {getattr(self, name)}.")
        if not np.isfinite([self.space.lower, self.space.upper]).all():
            raise UsageError(f"{self.name} needs finite bounds to draw its starting designs from.")
        for constraint in self.constraints:
            if not 0 < constraint.probability <= 1:
                raise UsageError(
                    f"A constraint's probability must be in (0, 1]; got {constraint.probability}."
                )
        rng = np.random.default_rng(0)
        try:
            # More rows than any argument has columns, so that mixed-up axes show.
            width = self.space.dim + (len(self.environment.names) if self.environment else 0)
            self.observe(self.space.sample(width + 1, rng), rng)
        except UsageError:
            raise
        except (TypeError, ValueError, IndexError) as error:
            hint = " If it takes one design at a time, pass vectorized=False."
            raise UsageError(
                f"{self.name} failed on random designs: {error}.{hint * self.vectorized}"
            ) from error

    @property
    def _search_draws(self) -> int:
        return min(self.draws, 1024 if self.vectorized else 64)

    def _best_known(self) -> Optimum:
        """Search on few draws, then give the last generation its true scores."""
        from scipy.optimize import differential_evolution

        def loss(columns: Array) -> Array:
            x = self.space.from_unit(columns.T)
            losses = -self.sign * self._objective(x, self._search_draws)
            return np.where(self.feasible(x), losses, np.inf)

        rng, dim = np.random.default_rng(0), self.space.dim
        population = differential_evolution(
            loss,
            [(0, 1)] * dim,
            init=rng.random((_SEARCH_DESIGNS, dim)),
            maxiter=_SEARCH_ROUNDS,
            tol=0,
            polish=False,
            vectorized=True,
            updating="deferred",
            rng=rng,
        ).population
        x = self.space.from_unit(population)
        if not len(x := x[self.feasible(x)]):
            raise UsageError(
                f"No design was found that meets the constraints of {self.name}. "
                "If there is one, state the optimum."
            )
        return Optimum(float(self.sign * np.max(self.sign * self.score(x))), exact=False)

    def _reference(self, given: tuple[float, float] | None) -> tuple[float, float]:
        if given is not None:
            worst, best = map(float, given)
            if not self.sign * (best - worst) > 0:
                raise UsageError(
                    f"reference must be (worst, best) for a task to {self.direction}; got {given}."
                )
            return worst, best
        assert self.optimum is not None
        x, best = self.space.sample(128, np.random.default_rng(0)), self.optimum.value
        gaps = self.sign * (best - self._objective(x, self._search_draws))
        gap = np.median(gaps[gaps > 0]) if (gaps > 0).any() else 1.0
        return float(best - self.sign * gap), best
