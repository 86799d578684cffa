"""The five covariances between uncertain inputs that AIRBO's loop can run on."""

import math
from abc import ABC, abstractmethod

import torch
from torch import Tensor

from optarena import Array
from optarena_airbo.base_kernel import PEAK, inner, squared_norms
from optarena_airbo.inputs import Inputs
from optarena_airbo.nystrom import quadrature
from optarena_airbo.options import LoopOptions
from optarena_airbo.shifts import rough_shifted_inner

#: What a covariance keeps of n inputs: two tensors whose first dimension is n, or 1 if shared.
Embedded = tuple[Tensor, Tensor]
_TOLERANCE = 1e-2


class Covariance(ABC):
    """A covariance of the expected value at two designs, at unit signal variance.

    `lengths` (width,) are the lengthscales. `shape` is one further positive parameter, near 1.
    """

    def __init__(self, inputs: Inputs, options: LoopOptions, probes: Array, length: float) -> None:
        """`probes` are typical designs, and `length` is a typical lengthscale."""
        self.inputs, self.options = inputs, options
        self._varies = inputs.noise is not None and inputs.noise.depends_on_x

    @abstractmethod
    def embed(self, x: Array) -> Embedded:
        """All the work on designs (n, d) that no hyperparameter changes."""

    @abstractmethod
    def between(self, a: Embedded, b: Embedded, lengths: Tensor, shape: Tensor) -> Tensor:
        """The (M, N) covariances."""

    def roughly(self, a: Embedded, b: Embedded, lengths: Tensor, shape: Tensor) -> Tensor:
        """`between`, perhaps in single precision, which serves to predict but not to factorise."""
        return self.between(a, b, lengths, shape)

    def variance(self, a: Embedded, lengths: Tensor, shape: Tensor) -> Tensor:
        """Each input's covariance with itself; it broadcasts to (n,)."""
        return lengths.new_ones(())

    def scatter(self, a: Embedded, lengths: Tensor) -> Tensor:
        """The variance that input noise adds to one observation; it broadcasts to (n,)."""
        return lengths.new_zeros(())

    def take(self, a: Embedded, rows: Array | slice) -> Embedded:
        """Some of the inputs."""
        return a[0][rows], a[1][rows] if self._varies else a[1]

    def join(self, a: Embedded, b: Embedded) -> Embedded:
        """The inputs of `a`, then those of `b`."""
        return torch.cat([a[0], b[0]]), torch.cat([a[1], b[1]]) if self._varies else a[1]


def _squares(u: Tensor, v: Tensor) -> Tensor:
    return (u.square().sum(1)[:, None] + v.square().sum(1) - 2 * u @ v.T).clamp_min(1e-30)


class Matern(Covariance):
    """Matérn 5/2 on the chosen design, which ignores the noise."""

    def embed(self, x: Array) -> Embedded:
        u = self.inputs.encode(x)
        return u, u[:, :0]

    def between(self, a: Embedded, b: Embedded, lengths: Tensor, shape: Tensor) -> Tensor:
        r = (5 * _squares(a[0] / lengths, b[0] / lengths)).sqrt()
        return (1 + r + r.square() / 3) * torch.exp(-r)


class MeanEmbedding(Covariance):
    """uGP: ⟨μ_P, μ_Q⟩, the base kernel's mean over both inputs' distributions."""

    def __init__(self, inputs: Inputs, options: LoopOptions, probes: Array, length: float) -> None:
        super().__init__(inputs, options, probes, length)
        draws = inputs.deviations(probes, options.draws)
        spread = float(draws.var(dim=1, correction=0).sum(-1).mean().sqrt())
        self._scale = max(spread, length / 2)
        self._shared = None if self._varies else self._compress(draws)

    def _compress(self, draws: Tensor) -> Embedded:
        options = self.options
        if options.estimator == "empirical":
            # As the paper does, to match the cost of Nyström's m·h kernel values.
            points = draws[:, : math.isqrt(options.draws * options.landmarks)]
            return points, torch.full_like(points[..., 0], 1 / points.shape[1])
        return quadrature(draws, options.landmarks, self._scale, -1 if self._varies else _TOLERANCE)

    def embed(self, x: Array) -> Embedded:
        points, alpha = self._shared or self._compress(
            self.inputs.deviations(x, self.options.draws)
        )
        return self.inputs.encode(x)[:, None] + points, alpha

    def between(self, a: Embedded, b: Embedded, lengths: Tensor, shape: Tensor) -> Tensor:
        products = inner(a[0] / lengths, a[1], b[0] / lengths, b[1])
        return self._from_products(products / PEAK, a, b, lengths, shape)

    def roughly(self, a: Embedded, b: Embedded, lengths: Tensor, shape: Tensor) -> Tensor:
        if self._shared is None or self.inputs.noise is None:
            return self.between(a, b, lengths, shape)
        x, y, z = (points / lengths for points in (a[0][:, 0], b[0][:, 0], self._shared[0][0]))
        products = rough_shifted_inner(x, y, z, self._shared[1][0])
        return self._from_products(products / PEAK, a, b, lengths, shape)

    def _from_products(
        self, products: Tensor, a: Embedded, b: Embedded, lengths: Tensor, shape: Tensor
    ) -> Tensor:
        return products

    def variance(self, a: Embedded, lengths: Tensor, shape: Tensor) -> Tensor:
        return self._norms(a, lengths)

    def scatter(self, a: Embedded, lengths: Tensor) -> Tensor:
        # If f has the base kernel, the variance of f(x + δ) over δ averages k(u, u) − ‖μ_P‖².
        return (1 - self._norms(a, lengths)).clamp_min(0)

    def _norms(self, a: Embedded, lengths: Tensor) -> Tensor:
        return squared_norms(a[0][: len(a[1])] / lengths, a[1]) / PEAK


class Mmd(MeanEmbedding):
    """MMD-GP: exp(−MMD² / 2ℓ²), with ℓ² = `shape`·k(u, u).

    The factor 1 + `shape` keeps the signal variance meaningful as ℓ grows, where the kernel tends
    to a constant plus ⟨μ_P, μ_Q⟩.
    """

    def _from_products(
        self, products: Tensor, a: Embedded, b: Embedded, lengths: Tensor, shape: Tensor
    ) -> Tensor:
        if a is b:
            left = right = products.diagonal()
        else:
            left = self._norms(a, lengths)
            right = self._norms(b, lengths) if self._varies else left
        return (1 + shape) * torch.exp((products - (left[:, None] + right) / 2) / shape)

    def variance(self, a: Embedded, lengths: Tensor, shape: Tensor) -> Tensor:
        return 1 + shape


class _Gaussian(Covariance):
    """Matches each input with a Gaussian of the same means and variances."""

    def __init__(self, inputs: Inputs, options: LoopOptions, probes: Array, length: float) -> None:
        super().__init__(inputs, options, probes, length)
        typical = inputs.deviations(probes, options.draws).var(dim=1, correction=0).mean(0)
        self._noisy = typical > 1e-20
        self._typical = typical[self._noisy]

    def embed(self, x: Array) -> Embedded:
        draws = self.inputs.deviations(x, self.options.draws)
        variances = draws.var(dim=1, correction=0)[:, self._noisy]
        return self.inputs.encode(x) + draws.mean(dim=1), variances + 1e-6 * self._typical

    def _gaps(self, a: Embedded, b: Embedded, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """Squared gaps in lengthscales: summed over exact columns, and for each noisy column."""
        u, v, noisy = a[0] / lengths, b[0] / lengths, self._noisy
        return _squares(u[:, ~noisy], v[:, ~noisy]), (u[:, None, noisy] - v[:, noisy]).square()


class SymmetrisedKl(_Gaussian):
    """exp(−Σ w·(KL(P‖Q) + KL(Q‖P)) / 2) over columns, which need not be positive semidefinite.

    Each w is the column's typical noise variance over its squared lengthscale.
    """

    def between(self, a: Embedded, b: Embedded, lengths: Tensor, shape: Tensor) -> Tensor:
        exact, gaps = self._gaps(a, b, lengths)
        p, q = a[1][:, None], b[1]
        mismatch = (p / q + q / p - 2) / lengths[self._noisy].square()
        divergence = self._typical * (mismatch + gaps * (1 / p + 1 / q)) / 2
        return torch.exp(-(exact + divergence.sum(-1)) / 2)


class ExpectedRbf(_Gaussian):
    """The expectation of an RBF kernel under both Gaussians, in closed form."""

    def between(self, a: Embedded, b: Embedded, lengths: Tensor, shape: Tensor) -> Tensor:
        exact, gaps = self._gaps(a, b, lengths)
        widening = 1 + (a[1][:, None] + b[1]) / lengths[self._noisy].square()
        return torch.exp(-(exact + (gaps / widening + widening.log()).sum(-1)) / 2)

    def variance(self, a: Embedded, lengths: Tensor, shape: Tensor) -> Tensor:
        return (1 + 2 * a[1] / lengths[self._noisy].square()).prod(-1).rsqrt()

    def scatter(self, a: Embedded, lengths: Tensor) -> Tensor:
        return 1 - self.variance(a, lengths, lengths.new_ones(()))
