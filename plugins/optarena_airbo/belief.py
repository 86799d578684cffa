"""What a Gaussian process believes of the robust objective, kept up to date as results arrive."""

import copy
from typing import Self

import numpy as np
import torch
from torch import Tensor

from optarena import Array, Data, Problem
from optarena.core.designs import design_keys
from optarena.core.noise import runs
from optarena.toolkit import FitError, GaussianProcess
from optarena_airbo.inputs import FULL_EFFORT_ROWS, training_rows
from optarena_airbo.kernels import InputKernel
from optarena_airbo.scatter import Scatter, nearness

_SURPRISE = 4.0  # standard deviations by which a result must miss to force a refit
_WARM_STEPS, _FRESH_STEPS = 12, 40
#: Rows count towards a design's scatter, and its chance of failing, within about this share of a
#: lengthscale.
_REACH = 0.5
#: Far from every row, a design is expected to run: it counts as having this much of a good one.
_BENEFIT_OF_DOUBT = 0.1


class Belief:
    """A GP whose results are draws about the mean that is to be optimized.

    Attributes:
        x: the designs that the GP holds.
        failure: why the last fit failed, if it did.
    """

    def __init__(self, problem: Problem, kernel: InputKernel, device: str) -> None:
        self.problem, self.kernel, self.options = problem, kernel, kernel.options
        self.gp = GaussianProcess(
            kernel, device, block=FULL_EFFORT_ROWS, priors=self.options.priors
        )
        self.rows = np.empty(0, dtype=int)
        self.failure = ""
        self.scatter: Scatter | None = None
        self._levels, self._fitted_rows = np.empty(0), 0
        self._failed = np.empty(0)

    def update(self, data: Data) -> None:
        """Condition on `data`, whose first rows are those of the last call."""
        seen, gp = len(self._levels), self.gp
        levels = data.y[seen:]
        refit = len(data) >= self._fitted_rows * (1 + self.options.refit_growth)
        if self._fitted_rows:
            levels, std = gp.predict(self.kernel.embed(data.x[seen:]))
            misses = np.abs(data.y[seen:] - levels) / np.hypot(std, gp.typical_noise())
            refit |= bool(misses.max() > _SURPRISE)
        self._levels = np.concatenate([self._levels, levels])
        rows = training_rows(data.y)
        self.x, kept = data.x[rows], np.flatnonzero(np.isin(self.rows, rows))
        self.rows, self.failure = rows, ""
        gp.observe(self.kernel.embed(self.x[len(kept) :]), data.y[rows], kept, self._levels[rows])
        if refit:
            afresh, self._fitted_rows = len(data) > 2 * self._fitted_rows, len(data)
            try:
                if self.options.optimizer == "adam":
                    gp.fit_by_adam()
                else:
                    gp.fit(_FRESH_STEPS if afresh else _WARM_STEPS)
            except FitError as error:
                self.failure = (
                    f"The GP fit on {len(rows)} rows failed ({error}); kept the last good one."
                )
        gp.condition()
        self._levels[rows] = gp.left_out()
        if self.problem.cvar < 1 and self._scatters():
            self._read_scatter(data.y[rows])

    def predict(self, x: Array | None = None) -> tuple[Array, Array]:
        """The mean and standard deviation of the objective, each (n,); by default at `self.x`."""
        mean, std = self._posterior(x)
        x = self.x if x is None else x
        if self.scatter is not None:
            mean = mean - self.scatter.shortfall(self._places(x))
        if len(self._failed):
            # A run that fails is worth no more than a usual one, and teaches nothing.
            here, *rows = (self._places(r, finely=True) for r in (x, self._failed, self.x))
            bad, good = (nearness(here, each).sum(axis=1) for each in rows)
            risk = bad / (bad + good + _BENEFIT_OF_DOUBT)
            mean, std = mean - risk * np.maximum(mean - self.gp.centre, 0), std * (1 - risk)
        return mean, std

    def awaiting(self, pending: Array, failed: Array) -> Self:
        """The belief by which to choose a run, given the designs that have no result.

        It has only the doubt that `pending` designs will leave, and shuns those that `failed`.
        """
        other = copy.copy(self)
        other._failed = failed
        if len(pending):
            other.gp = self.gp.believing(self.kernel.embed(pending))
        return other

    def left_out(self) -> Array:
        """The result at each of `x`, as predicted from the other designs."""
        return self.gp.left_out(np.unique(design_keys(self.x), return_inverse=True)[1])

    @torch.no_grad()
    def lessons(self, targets: Array, probes: Array) -> Array:
        """How far a result at each probe moves each target's mean, for each deviation of surprise.

        The shape is (targets, probes), in y's units.
        """
        gp, points = self.gp, self.kernel.embed(probes)
        mean, explained = gp.through(self.kernel.roughly(gp.points, points, gp.theta))
        variance = (self.kernel.variance(points, gp.theta) - explained.square().sum(0)).relu()
        both = self._covariance(targets, torch.cat([gp.points, points]))
        covariance = both[len(gp.points) :].T - gp.through(both[: len(gp.points)])[1].T @ explained
        moves = covariance / (variance + gp.noise_at(points, mean)).sqrt()
        return np.asarray((gp.scale * moves).cpu())

    def _posterior(self, x: Array | None) -> tuple[Array, Array]:
        """The mean result, and its standard deviation."""
        if x is not None:
            return self.gp.predict(self.kernel.embed(x))
        mean, std = self.gp.predict()
        return mean[: len(self.x)], std[: len(self.x)]

    def _covariance(self, targets: Array, points: Tensor) -> Tensor:
        """The prior covariance (points, targets) of results with the targets' objective."""
        return self.kernel.roughly(points, self.kernel.embed(targets), self.gp.theta)

    def _scatters(self) -> bool:
        return self.problem.uncertain

    def _read_scatter(self, y: Array) -> None:
        fitted, left_out = y - self.gp.predict()[0], y - self._levels[self.rows]
        # The first understates the scatter, by as much as the second overstates it.
        residuals = np.sign(fitted) * np.sqrt(np.abs(fitted * left_out))
        problem = self.problem

        def explained(rows: Array) -> Array:
            ran = np.concatenate(list(runs(self.x[rows], problem.space, problem.noise, 16)))
            means = self.gp.predict(self.kernel.embed(np.concatenate(ran)))[0]
            return np.asarray(means.reshape(len(rows), -1).var(axis=1))

        known = None if problem.environment else explained
        self.scatter = Scatter(self._places(self.x), residuals, problem.cvar, known)

    def _places(self, x: Array, finely: bool = False) -> Array:
        """`finely` is for what may change abruptly, however smooth the results are."""
        lengths = self.kernel.lengths(self.gp.theta).clamp_max(
            self.kernel.length if finely else 1e9
        )
        reach = (_REACH * lengths).clamp_min(self.kernel.spread)
        return np.asarray((self.kernel.inputs.encode(x) / reach).cpu())
