"""Exact Gaussian-process regression with any kernel, and none of GPyTorch's cost for each call."""

import copy
import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from optarena.core.space import Array
from optarena.toolkit.kernels import Kernel
from optarena.toolkit.training import Adam

_NOISE_FLOOR = 1e-6
_BOUND = 6  # on each hyperparameter, in standard deviations of its prior
_ADAM_STEPS, _ADAM_RATE = 100, 0.05


class FitError(ArithmeticError):
    """No hyperparameters with a finite likelihood were found."""


class GaussianProcess:
    """A GP with a constant mean on standardised values, in float64. Results are in y's units.

    Call `observe`, then `fit` if the hyperparameters are to follow, then `condition`. Each fit
    starts from the last one, and between fits only the covariances of new rows are computed.

    Args:
        block: a fit to more rows than this maximises the product of the likelihoods of interleaved
            blocks, at a cost that is linear in the rows.
        priors: False fits by the likelihood alone.

    Attributes:
        theta: the kernel's hyperparameters, which start at the means of their priors.
    """

    def __init__(
        self, kernel: Kernel, device: str = "cpu", *, block: int = 128, priors: bool = True
    ) -> None:
        self.kernel, self.device, self.block, self.priors = kernel, device, block, priors
        self._prior = self._tensor([(prior.mean, prior.sd) for prior in kernel.priors]).T
        self._whitened = np.zeros(len(kernel.priors))
        self.theta = self._prior[0]
        self._signal = self._tensor(np.empty((0, 0)))  # between the leading rows, at `theta`

    def observe(
        self, points: Tensor, y: Array, kept: Array | None = None, levels: Array | None = None
    ) -> None:
        """Set the data: the `kept` rows of the last data, if any, and then `points`.

        Args:
            y: a value for each of all those rows.
            levels: for a kernel whose noise depends on it, a guess at each row's true value.
        """
        kept = np.empty(0, dtype=int) if kept is None else kept
        self.points: Tensor = torch.cat([self.points[kept], points]) if len(kept) else points
        self._signal = self._signal[kept][:, kept]
        self.centre, self.scale = float(y.mean()), float(y.std()) if np.ptp(y) else 1.0
        self._y = self._tensor((y - self.centre) / self.scale)
        guess = np.zeros(len(y)) if levels is None else (levels - self.centre) / self.scale
        self._levels = self._tensor(guess)

    def fit(self, evaluations: int = 12, tolerance: float = 1e-3) -> None:
        """Improve the hyperparameters by L-BFGS. On a `FitError` they stay as they were."""
        from scipy.optimize import Bounds, minimize

        # The best point is kept by hand, since a line search may end on a worse one.
        tried: list[tuple[float, Array]] = []

        def objective(whitened: Array) -> tuple[float, Array]:
            try:
                loss, gradient = self.loss(whitened)
            except FitError:
                return 1e10, np.zeros_like(whitened)
            tried.append((loss, whitened.copy()))
            return loss, gradient

        mean, sd, *ends = np.array(self.kernel.priors).T
        bounds = Bounds(*np.clip((ends - mean) / sd, -_BOUND, _BOUND))
        limits = {"maxfun": evaluations, "maxls": 5, "ftol": tolerance}
        minimize(objective, self._whitened, jac=True, bounds=bounds, options=limits)
        if not tried:
            raise FitError("no hyperparameters had a finite likelihood")
        self._adopt(min(tried, key=lambda trial: trial[0])[1])

    def fit_by_adam(self) -> None:
        """Fit afresh by 100 steps of Adam, as much published code does."""
        deviations = _array(self._prior[1])
        raw = torch.zeros(len(deviations), dtype=torch.float64)
        adam = Adam([raw], lr=_ADAM_RATE)
        for _ in range(_ADAM_STEPS):
            adam.step([torch.as_tensor(self.loss(_array(raw) / deviations)[1] / deviations)])
        self._adopt(_array(raw) / deviations)

    def loss(self, whitened: Array) -> tuple[float, Array]:
        """The negative log posterior and its gradient, in deviations from the priors' means."""
        leaf = self._tensor(whitened).requires_grad_()
        theta = torch.addcmul(self._prior[0], self._prior[1], leaf)
        blocks, loss, linearised = math.ceil(len(self._y) / self.block), 0.0, []
        for rows in (slice(first, None, blocks) for first in range(blocks)):
            points, y = self.points[rows], self._y[rows]
            noise = self.kernel.noise(points, self._levels[rows], theta) + _NOISE_FLOOR
            matrix = self.kernel.between(points, points, theta) + noise.diag()
            with torch.no_grad():
                factor = cholesky(matrix)
                constant, alpha = _solve(factor, y)
                loss += float((y - constant) @ alpha / 2 + factor.diagonal().log().sum())
                # Rasmussen and Williams (2006), eq. 5.9, which spares differentiating the factor.
                upstream = (torch.cholesky_inverse(factor) - alpha.outer(alpha)) / 2
            linearised.append((matrix * upstream).sum())
        gradient = _array(torch.autograd.grad(linearised, leaf)[0])
        if not math.isfinite(loss + gradient.sum()):
            raise FitError("the likelihood was not finite")
        if self.priors:
            return loss + float(whitened @ whitened) / 2, gradient + whitened
        return loss, gradient

    @torch.no_grad()
    def condition(self) -> None:
        """Compute the posterior."""
        known = len(self._signal)
        added = self.points[known:] if known else self.points
        columns = self.kernel.between(self.points, added, self.theta)
        self._signal = torch.hstack([torch.cat([self._signal, columns[:known].T]), columns])
        self._noise = self.kernel.noise(self.points, self._levels, self.theta) + _NOISE_FLOOR
        self._factor = cholesky(self._signal + self._noise.diag())
        self._constant, self._alpha = _solve(self._factor, self._y)

    @torch.no_grad()
    def predict(self, points: Tensor | None = None) -> tuple[Array, Array]:
        """The mean and standard deviation of the function, each (n,); by default at the data."""
        if points is None:
            cross, prior_variance = self._signal, self._signal.diagonal()
        else:
            cross = self.kernel.roughly(self.points, points, self.theta)
            prior_variance = self.kernel.variance(points, self.theta)
        variance = prior_variance - self._explained(cross).square().sum(0)
        return _array(self.mean_through(cross)), self.scale * _array(
            variance.clamp_min(1e-12).sqrt()
        )

    def mean(self, points: Tensor) -> Tensor:
        """The posterior mean, in the points' precision and differentiable in them: (n,)."""
        known, theta = self.points.to(points.dtype), self.theta.to(points.dtype)
        return self.mean_through(self.kernel.between(known, points, theta))

    def joint(self, points: Tensor) -> tuple[Tensor, Tensor]:
        """The posterior mean (n,) and covariance (n, n), differentiable in the points."""
        cross = self.kernel.between(self.points, points, self.theta)
        explained = self._explained(cross)
        covariance = self.kernel.between(points, points, self.theta) - explained.T @ explained
        return self.mean_through(cross), self.scale**2 * covariance

    def through(self, cross: Tensor) -> tuple[Tensor, Tensor]:
        """The posterior of linear functions of f, from their prior covariances with the data.

        Given `cross` (rows, n), it returns their means (n,) and a matrix E (rows, n). Their
        posterior covariance is `scale`² × (their prior covariance − EᵀE).
        """
        return self.mean_through(cross), self._explained(cross)

    def mean_through(self, cross: Tensor) -> Tensor:
        """The means alone, which cost far less."""
        return self.centre + self.scale * (self._constant + self._alpha.to(cross.dtype) @ cross)

    def believing(self, points: Tensor) -> "GaussianProcess":
        """A copy that has seen its own mean at `points`: as sure as it will be after them."""
        mean = (self.mean(points) - self.centre) / self.scale
        other = copy.copy(self)
        other.points, other._y = torch.cat([self.points, points]), torch.cat([self._y, mean])
        other._levels = torch.cat([self._levels, mean])
        other.condition()
        return other

    def noise_at(self, points: Tensor, mean: Tensor) -> Tensor:
        """The variance of new observations about `mean`, over `scale`²: (n,)."""
        return (
            self.kernel.noise(points, (mean - self.centre) / self.scale, self.theta) + _NOISE_FLOOR
        )

    def left_out(self, folds: Array | None = None) -> Array:
        """Each row's posterior mean given the others (Rasmussen and Williams, eq. 5.12).

        Args:
            folds: a number for each row. The rows that share one are left out together.
        """
        inverse = torch.cholesky_inverse(self._factor)
        residuals = self._alpha / inverse.diagonal()
        for fold in () if folds is None else np.unique(folds):
            rows = torch.as_tensor(np.flatnonzero(folds == fold), device=self.device)
            residuals[rows] = torch.linalg.solve(inverse[rows][:, rows], self._alpha[rows])
        return self.centre + self.scale * _array(self._y - residuals)

    def typical_noise(self) -> float:
        """The root mean square of the observations' noise."""
        return self.scale * float(self._noise.mean().sqrt())

    def _explained(self, cross: Tensor) -> Tensor:
        solved: Tensor = torch.linalg.solve_triangular(self._factor, cross, upper=False)
        return solved

    def _adopt(self, whitened: Array) -> None:
        if not np.isfinite(whitened).all():
            raise FitError("the hyperparameters diverged")
        self._whitened = whitened
        self.theta = self._prior[0] + self._prior[1] * self._tensor(whitened)
        self._signal = self._signal[:0, :0]

    def _tensor(self, values: Array | Sequence[Sequence[float]]) -> Tensor:
        return torch.tensor(values, dtype=torch.float64, device=self.device)


def cholesky(matrix: Tensor) -> Tensor:
    """The lower factor. A matrix that is not positive definite has its diagonal lifted first."""
    factor: Tensor
    factor, failed = torch.linalg.cholesky_ex(matrix)
    if failed:
        if not matrix.isfinite().all():
            raise FitError("the covariance was not finite")
        lift = _NOISE_FLOOR + 2 * torch.linalg.eigvalsh(matrix.detach())[0].abs()
        factor = torch.linalg.cholesky(matrix + lift.expand(len(matrix)).diag())
    return factor


def _solve(factor: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    """The most likely constant mean c, and K⁻¹(y − c)."""
    of_y, of_ones = torch.cholesky_solve(torch.stack([y, torch.ones_like(y)], dim=1), factor).T
    constant = of_y.sum() / of_ones.sum()
    return constant, of_y - constant * of_ones


def _array(values: Tensor) -> Array:
    return values.cpu().numpy()
