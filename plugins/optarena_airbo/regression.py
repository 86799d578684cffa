"""Exact Gaussian-process regression for the loop, with none of GPyTorch's per-call overhead."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from scipy.optimize import Bounds, minimize
from torch import Tensor

from optarena import Array
from optarena.toolkit import Adam
from optarena_airbo.inputs import FULL_EFFORT_ROWS
from optarena_airbo.options import LoopOptions
from optarena_airbo.surrogates import Covariance, Embedded

# Gaussian priors on the hyperparameters, as (mean, standard deviation).
_PRIORS = [
    # Log signal variance. It is held above the data's, which a peak not yet found is missing from.
    (1.5, 0.3),
    (-4.0, 2.0),  # log noise
    (0.0, 1.0),  # log scatter
    (0.0, 1.0),  # log shape
    (0.0, 1.0),  # log of the common lengthscale over `length`
    (0.0, 1.0),  # slope
]
_SLOPE = 5
_COLUMN_PRIOR = (0.0, 0.5)  # log of each column's lengthscale over the common one
_BOUND = 6  # standard deviations
_FLOOR = 1e-6
_EVALUATIONS = 12
_ADAM_STEPS, _ADAM_RATE = 100, 0.05


class FitError(ArithmeticError):
    """No hyperparameters with a finite likelihood were found."""


@dataclass(frozen=True)
class _Hyperparameters:
    signal: Tensor
    noise: Tensor
    scatter: Tensor
    shape: Tensor
    slope: Tensor
    lengths: Tensor


class Regression:
    """A GP with a constant mean on standardised values.

    Input noise makes some designs' results scatter far more than others', so observation i has
    variance (noise + scatter·signal·sᵢ)·exp(slope·mᵢ), where sᵢ is what the covariance expects of
    that input. mᵢ is the mean that the other observations give it: were its own value to count, bad
    luck would be discounted and the expectation overrated. The slope is at most 0, since a positive
    one explains peaks away as noise.

    Between fits only the covariances of new rows are computed. A fit to many rows maximises the
    product of the likelihoods of interleaved blocks, at a cost that is linear in the rows.
    """

    def __init__(self, covariance: Covariance, options: LoopOptions, length: float) -> None:
        self.covariance, self.options, self._length = covariance, options, length
        inputs = covariance.inputs
        priors = _PRIORS + [_COLUMN_PRIOR] * (inputs.width if options.ard else 1)
        self._prior = torch.tensor(priors, dtype=torch.float64, device=inputs.device).T
        self._whitened = np.zeros(len(priors))
        self._fitted = self._decode(self._tensor(self._whitened))
        self._signal = self._tensor(np.empty((0, 0)))  # between the leading rows, as fitted

    def observe(self, kept: Array, added: Array, y: Array, levels: Array) -> None:
        """Set the data: the `kept` rows of the last data, and then the `added` designs.

        `y` and `levels`, which are the mᵢ in the units of y, cover them all.
        """
        self._centre, self._scale = float(y.mean()), float(y.std()) or 1.0
        covariance, x = self.covariance, self.covariance.embed(added)
        self._x: Embedded = covariance.join(covariance.take(self._x, kept), x) if len(kept) else x
        self._signal = self._signal[kept][:, kept]
        self._y = self._tensor((y - self._centre) / self._scale)
        self._levels = self._tensor((levels - self._centre) / self._scale).clamp(-2, 2)

    def fit(self) -> None:
        """Improve the hyperparameters. On a `FitError` they stay as they were."""
        whitened = self._adam() if self.options.optimizer == "adam" else self._lbfgs()
        if not np.isfinite(whitened).all():
            raise FitError("the hyperparameters diverged")
        self._whitened, self._fitted = whitened, self._decode(self._tensor(whitened))
        self._signal = self._signal[:0, :0]

    @torch.no_grad()
    def condition(self) -> tuple[Array, Array]:
        """Compute the posterior, and return what `predict` would at the data."""
        known = len(self._signal)
        added = self.covariance.take(self._x, slice(known, None)) if known else self._x
        columns = self._between(self._x, added, self._fitted)
        known_columns = torch.cat([self._signal, columns[:known].T])
        self._signal = signal = torch.hstack([known_columns, columns])
        self._noise = self._variances(self._x, self._levels, self._fitted)
        self._factor = _cholesky(signal + self._noise.diag())
        self._constant, self._alpha = _solve(self._factor, self._y)
        return self._posterior(signal, signal.diagonal())

    def left_out(self) -> Array:
        """Each row's posterior mean given the others alone (Rasmussen and Williams, eq. 5.12)."""
        residuals = self._alpha / torch.cholesky_inverse(self._factor).diagonal()
        return self._centre + self._scale * _array(self._y - residuals)

    def typical_noise(self) -> float:
        """The root mean square of the observations' noise."""
        return self._scale * float(self._noise.mean().sqrt())

    @torch.no_grad()
    def predict(self, x: Array) -> tuple[Array, Array]:
        """The mean and standard deviation of the expected value, each (n,)."""
        fitted, embedded = self._fitted, self.covariance.embed(x)
        kernel = (fitted.lengths, fitted.shape)
        cross = fitted.signal * self.covariance.roughly(self._x, embedded, *kernel)
        return self._posterior(cross, fitted.signal * self.covariance.variance(embedded, *kernel))

    def _posterior(self, cross: Tensor, prior_variance: Tensor) -> tuple[Array, Array]:
        explained = torch.linalg.solve_triangular(self._factor, cross, upper=False).square().sum(0)
        variance = prior_variance - explained
        return (
            self._centre + self._scale * _array(self._constant + self._alpha @ cross),
            self._scale * _array(variance.clamp_min(1e-12).sqrt()),
        )

    def _lbfgs(self) -> Array:
        # The best point is kept by hand, since a line search may end on a worse one.
        tried: list[tuple[float, Array]] = []

        def objective(whitened: Array) -> tuple[float, Array]:
            try:
                loss, gradient = self._loss(whitened)
            except FitError:
                return 1e10, np.zeros_like(whitened)
            tried.append((loss, whitened.copy()))
            return loss, gradient

        bounds = Bounds(-_BOUND, np.where(np.arange(len(self._whitened)) == _SLOPE, 0, _BOUND))
        limits = {"maxfun": _EVALUATIONS, "maxls": 5, "ftol": 1e-3}
        minimize(objective, self._whitened, jac=True, bounds=bounds, options=limits)
        if not tried:
            raise FitError("no hyperparameters had a finite likelihood")
        return min(tried, key=lambda trial: trial[0])[1]

    def _adam(self) -> Array:
        deviations = _array(self._prior[1])
        raw = torch.zeros(len(deviations), dtype=torch.float64)
        adam = Adam([raw], lr=_ADAM_RATE)
        for _ in range(_ADAM_STEPS):
            adam.step([torch.as_tensor(self._loss(_array(raw) / deviations)[1] / deviations)])
        return np.asarray(_array(raw) / deviations)

    def _loss(self, whitened: Array) -> tuple[float, Array]:
        """The negative log posterior and its gradient."""
        leaf = self._tensor(whitened).requires_grad_()
        given, blocks = self._decode(leaf), math.ceil(len(self._y) / FULL_EFFORT_ROWS)
        loss, linearised = 0.0, []
        for rows in (slice(first, None, blocks) for first in range(blocks)):
            x, y = self.covariance.take(self._x, rows), self._y[rows]
            noise = self._variances(x, self._levels[rows], given)
            matrix = self._between(x, x, given) + noise.diag()
            with torch.no_grad():
                factor = _cholesky(matrix)
                constant, alpha = _solve(factor, y)
                loss += float((y - constant) @ alpha / 2 + factor.diagonal().log().sum())
                # Rasmussen and Williams (2006), eq. 5.9, which spares differentiating the factor.
                upstream = (torch.cholesky_inverse(factor) - alpha.outer(alpha)) / 2
            linearised.append((matrix * upstream).sum())
        gradient = _array(torch.autograd.grad(linearised, leaf)[0])
        if not math.isfinite(loss + gradient.sum()):
            raise FitError("the likelihood was not finite")
        if self.options.priors:
            return loss + float(whitened @ whitened) / 2, gradient + whitened
        return loss, gradient

    def _decode(self, whitened: Tensor) -> _Hyperparameters:
        theta = self._prior[0] + self._prior[1] * whitened
        signal, noise, scatter, shape, common = theta[:_SLOPE].exp()
        lengths = (
            self._length * common * theta[_SLOPE + 1 :].exp().expand(self.covariance.inputs.width)
        )
        return _Hyperparameters(signal, noise, scatter, shape, theta[_SLOPE], lengths)

    def _between(self, a: Embedded, b: Embedded, given: _Hyperparameters) -> Tensor:
        return given.signal * self.covariance.between(a, b, given.lengths, given.shape)

    def _variances(self, x: Embedded, levels: Tensor, given: _Hyperparameters) -> Tensor:
        """Of the observations' noise: (n,)."""
        noise = given.noise.expand(len(levels))
        if self.options.heteroscedastic:
            scatter = given.scatter * given.signal * self.covariance.scatter(x, given.lengths)
            noise = (noise + scatter) * torch.exp(given.slope * levels)
        return noise + _FLOOR

    def _tensor(self, values: Array) -> Tensor:
        return torch.tensor(values, dtype=torch.float64, device=self._prior.device)


def _solve(factor: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    """The most likely constant mean c, and K⁻¹(y − c)."""
    of_y, of_ones = torch.cholesky_solve(torch.stack([y, torch.ones_like(y)], dim=1), factor).T
    constant = of_y.sum() / of_ones.sum()
    return constant, of_y - constant * of_ones


def _cholesky(matrix: Tensor) -> Tensor:
    """An indefinite matrix, which the symmetrised KL kernel can give, has its diagonal lifted."""
    factor: Tensor
    factor, failed = torch.linalg.cholesky_ex(matrix)
    if failed:
        if not matrix.isfinite().all():
            raise FitError("the covariance was not finite")
        lift = _FLOOR + 2 * torch.linalg.eigvalsh(matrix)[0].abs()
        factor = torch.linalg.cholesky(matrix + lift.expand(len(matrix)).diag())
    return factor


def _array(values: Tensor) -> Array:
    return values.cpu().numpy()
