"""The five kernels between uncertain inputs that AIRBO's loop can run on."""

import math
from abc import abstractmethod

import torch
from torch import Tensor

from optarena import Array
from optarena.toolkit import Kernel, Prior
from optarena.toolkit.kernels import matern, rbf, squared_distances
from optarena_airbo.base_kernel import PEAK
from optarena_airbo.embedding import (
    COLUMN_PRIOR,
    LENGTH_PRIOR,
    SHAPE_PRIOR,
    SIGNAL_PRIOR,
    Embeddings,
    mmd_kernel,
    products,
)
from optarena_airbo.inputs import Inputs
from optarena_airbo.nystrom import quadrature
from optarena_airbo.options import LoopOptions

_TOLERANCE = 1e-2
#: The least lengthscale, as a share of the noise. Below it a few landmarks no longer stand for the
#: noise, and with many rows the fit would take scatter for structure.
_FINEST = 0.25
# Places in `theta`. Each column's lengthscale follows.
SIGNAL, NOISE, SCATTER, SHAPE, LENGTH, SLOPE, COLUMNS = range(7)


class InputKernel(Kernel):
    """A covariance of the expected value at two designs, which `embed` turns into points.

    Input noise makes some designs' results scatter far more than others', so observation i has
    variance (noise + scatter·signal·sᵢ)·exp(slope·mᵢ), where sᵢ is what the kernel expects of that
    input. mᵢ is the mean that the other observations give it: were its own value to count, bad luck
    would be discounted and the expectation overrated. The slope is at most 0, since a positive one
    explains peaks away as noise.

    Args:
        probes: typical designs.
        length: a typical lengthscale.
    """

    #: The root mean square of the input noise, if the kernel averages over it.
    spread = 0.0

    def __init__(self, inputs: Inputs, options: LoopOptions, probes: Array, length: float) -> None:
        self.inputs, self.options, self.length = inputs, options, length
        noise, scatter, slope = Prior(-4.0, 2.0), Prior(0.0, 1.0), Prior(0.0, 1.0, upper=0.0)
        columns = [COLUMN_PRIOR] * (inputs.width if options.ard else 1)
        self.priors = [SIGNAL_PRIOR, noise, scatter, SHAPE_PRIOR, LENGTH_PRIOR, slope, *columns]

    def embed(self, x: Array) -> Tensor:
        """All the work on designs (n, d) that no hyperparameter changes."""
        return self.inputs.encode(x)

    @abstractmethod
    def correlation(self, a: Tensor, b: Tensor, theta: Tensor, rough: bool) -> Tensor:
        """The (M, N) covariances at unit signal variance."""

    def own_correlation(self, a: Tensor, theta: Tensor) -> Tensor:
        """Each input's `correlation` with itself; it broadcasts to (n,)."""
        return theta.new_ones(())

    def scatter(self, a: Tensor, theta: Tensor) -> Tensor:
        """sᵢ, the variance that input noise adds to one observation; it broadcasts to (n,)."""
        return 1 - self.own_correlation(a, theta)

    def lengths(self, theta: Tensor) -> Tensor:
        """(width,)."""
        return self.length * (theta[LENGTH] + theta[COLUMNS:]).exp().expand(self.inputs.width)

    def between(self, a: Tensor, b: Tensor, theta: Tensor) -> Tensor:
        return theta[SIGNAL].exp() * self.correlation(a, b, theta, rough=False)

    def roughly(self, a: Tensor, b: Tensor, theta: Tensor) -> Tensor:
        return theta[SIGNAL].exp() * self.correlation(a, b, theta, rough=True)

    def variance(self, a: Tensor, theta: Tensor) -> Tensor:
        return theta[SIGNAL].exp() * self.own_correlation(a, theta)

    def noise(self, a: Tensor, levels: Tensor, theta: Tensor) -> Tensor:
        noise = theta[NOISE].exp().expand(len(a))
        if not self.options.heteroscedastic:
            return noise
        scatter = (theta[SCATTER] + theta[SIGNAL]).exp() * self.scatter(a, theta)
        return (noise + scatter) * torch.exp(theta[SLOPE] * levels.clamp(-2, 2))


class Matern(InputKernel):
    """Matérn 5/2 on the chosen design, which ignores the noise."""

    def correlation(self, a: Tensor, b: Tensor, theta: Tensor, rough: bool) -> Tensor:
        lengths = self.lengths(theta)
        return matern(squared_distances(a / lengths, b / lengths))


class MeanEmbedding(InputKernel):
    """uGP: ⟨μ_P, μ_Q⟩, the base kernel's mean over both inputs' distributions.

    Where the noise varies, a point holds its centre, then its own landmarks and their weights.
    """

    def __init__(self, inputs: Inputs, options: LoopOptions, probes: Array, length: float) -> None:
        super().__init__(inputs, options, probes, length)
        draws = inputs.deviations(probes, options.draws)
        spread = float(draws.var(dim=1, correction=0).sum(-1).mean().sqrt())
        self._scale, self.spread = max(spread, length / 2), spread
        self._finest = 0.0 if options.lengthscale else _FINEST * spread / inputs.width**0.5
        self._offsets, self._weights = (each[0] for each in self._compress(draws[:1]))

    def lengths(self, theta: Tensor) -> Tensor:
        return (super().lengths(theta).square() + self._finest**2).sqrt()

    def _compress(self, draws: Tensor) -> tuple[Tensor, Tensor]:
        options = self.options
        if options.estimator == "empirical":
            # As the paper does, to match the cost of Nyström's m·h kernel values.
            points = draws[:, : math.isqrt(options.draws * options.landmarks)]
            return points, torch.full_like(points[..., 0], 1 / points.shape[1])
        tolerance = -1 if self.inputs.varies else _TOLERANCE
        return quadrature(draws, options.landmarks, self._scale, tolerance)

    def embed(self, x: Array) -> Tensor:
        if not self.inputs.varies:
            return self.inputs.encode(x)
        offsets, weights = self._compress(self.inputs.deviations(x, self.options.draws))
        return torch.hstack([self.inputs.encode(x), offsets.flatten(1), weights])

    def _embeddings(self, a: Tensor, lengths: Tensor) -> Embeddings:
        centres, offsets, weights = a, self._offsets, self._weights
        if self.inputs.varies:
            centres, offsets, weights = torch.split(
                a, [len(lengths), offsets.numel(), len(weights)], 1
            )
            offsets = offsets.reshape(len(a), *self._offsets.shape)
        return Embeddings(centres / lengths, offsets / lengths, weights)

    def _pair(self, a: Tensor, b: Tensor, theta: Tensor) -> tuple[Embeddings, Embeddings]:
        left = self._embeddings(a, lengths := self.lengths(theta))
        return left, left if a is b else self._embeddings(b, lengths)

    def correlation(self, a: Tensor, b: Tensor, theta: Tensor, rough: bool) -> Tensor:
        return products(*self._pair(a, b, theta), rough) / PEAK

    def own_correlation(self, a: Tensor, theta: Tensor) -> Tensor:
        return self._embeddings(a, self.lengths(theta)).norms() / PEAK

    def scatter(self, a: Tensor, theta: Tensor) -> Tensor:
        # If f has the base kernel, the variance of f(x + δ) over δ averages k(u, u) − ‖μ_P‖².
        return (1 - MeanEmbedding.own_correlation(self, a, theta)).clamp_min(0)


class Mmd(MeanEmbedding):
    """The MMD-GP's kernel."""

    def correlation(self, a: Tensor, b: Tensor, theta: Tensor, rough: bool) -> Tensor:
        shape = theta[SHAPE].exp()
        return (1 + shape) * mmd_kernel(*self._pair(a, b, theta), shape, rough)

    def own_correlation(self, a: Tensor, theta: Tensor) -> Tensor:
        return 1 + theta[SHAPE].exp()


class _Gaussian(InputKernel):
    """Matches each input with a Gaussian. A point holds its means, then the noisy variances."""

    def __init__(self, inputs: Inputs, options: LoopOptions, probes: Array, length: float) -> None:
        super().__init__(inputs, options, probes, length)
        typical = inputs.deviations(probes, options.draws).var(dim=1, correction=0).mean(0)
        self._noisy = typical > 1e-20
        self._typical = typical[self._noisy]

    def embed(self, x: Array) -> Tensor:
        draws = self.inputs.deviations(x, self.options.draws)
        variances = draws.var(dim=1, correction=0)[:, self._noisy] + 1e-6 * self._typical
        means = self.inputs.encode(x) + draws.mean(dim=1)
        return torch.hstack([means, variances.expand(len(x), -1)])

    def _variances(self, a: Tensor) -> Tensor:
        """(n, noisy columns), or one row if it serves for all."""
        return a[: None if self.inputs.varies else 1, self.inputs.width :]

    def _gaps(self, a: Tensor, b: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """Squared gaps in lengthscales: summed over exact columns, and for each noisy column."""
        u, v, noisy = a[:, : len(lengths)] / lengths, b[:, : len(lengths)] / lengths, self._noisy
        exact = squared_distances(u[:, ~noisy], v[:, ~noisy])
        return exact, (u[:, None, noisy] - v[:, noisy]).square()


class SymmetrisedKl(_Gaussian):
    """exp(−Σ w·(KL(P‖Q) + KL(Q‖P)) / 2) over columns, which need not be positive semidefinite.

    Each w is the column's typical noise variance over its squared lengthscale.
    """

    def correlation(self, a: Tensor, b: Tensor, theta: Tensor, rough: bool) -> Tensor:
        exact, gaps = self._gaps(a, b, lengths := self.lengths(theta))
        p, q = self._variances(a)[:, None], self._variances(b)
        mismatch = (p / q + q / p - 2) / lengths[self._noisy].square()
        divergence = self._typical * (mismatch + gaps * (1 / p + 1 / q)) / 2
        return rbf(exact + divergence.sum(-1))


class ExpectedRbf(_Gaussian):
    """The expectation of an RBF kernel under both Gaussians, in closed form."""

    def correlation(self, a: Tensor, b: Tensor, theta: Tensor, rough: bool) -> Tensor:
        exact, gaps = self._gaps(a, b, lengths := self.lengths(theta))
        variances = self._variances(a)[:, None] + self._variances(b)
        widening = 1 + variances / lengths[self._noisy].square()
        return rbf(exact + (gaps / widening + widening.log()).sum(-1))

    def own_correlation(self, a: Tensor, theta: Tensor) -> Tensor:
        widening = 1 + 2 * self._variances(a) / self.lengths(theta)[self._noisy].square()
        return widening.prod(-1).rsqrt()
