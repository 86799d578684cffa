"""The MMD-GP as a GPyTorch kernel and a BoTorch model."""

import math
from typing import Any

import torch
from botorch.models import SingleTaskGP
from gpytorch.constraints import GreaterThan
from gpytorch.kernels import Kernel, ScaleKernel
from gpytorch.priors import LogNormalPrior, MultivariateNormalPrior
from torch import Tensor

from optarena import UsageError
from optarena.core.noise import as_noise, common_draws
from optarena_airbo import nystrom
from optarena_airbo.base_kernel import PEAK
from optarena_airbo.embedding import (
    COLUMN_PRIOR,
    LENGTH_PRIOR,
    SHAPE_PRIOR,
    SIGNAL_PRIOR,
    Embeddings,
    mmd_kernel,
    spacing,
)
from optarena_airbo.mmd import as_double, as_lengths

_TOLERANCE = 1e-8
_DRAWS_AT_ONCE = 2**18


class MMDKernel(Kernel):
    """exp(−MMD²(x + δ, x′ + δ′) / 2ℓ²), on designs in their own units.

    Each design keeps its landmarks and weights for good, so the kernel is symmetric, positive
    semidefinite and smooth in l and ℓ. The gradient in x holds the noise's shape fixed.

    Args:
        noise: anything that `as_noise` takes, such as an (m, d) array of deviations.
        designs: (n, d) typical designs, whose range sets the prior on l.
        lengthscale: fixes the base kernel's l, as one number or d. By default one l is fitted for
            each variable, under a prior set from the noise's spread and the designs' spacing.
        draws: how many samples of the noise to take (m).
        landmarks: the most Nyström landmarks (h).
        seed: of the draws.

    Attributes:
        lengthscale: l, of shape (1, d).
        bandwidth: ℓ.
    """

    has_lengthscale = True

    def __init__(
        self,
        noise: Any,
        designs: Tensor,
        lengthscale: Any = None,
        draws: int = 256,
        landmarks: int = 16,
        seed: int = 0,
    ) -> None:
        if min(draws, landmarks) < 1:
            raise UsageError(f"draws and landmarks must be at least 1; got {draws}, {landmarks}.")
        x = as_double(designs, None).detach().flatten(end_dim=-2)
        super().__init__(ard_num_dims=x.shape[1], lengthscale_constraint=_Logarithmic())
        self.noise = as_noise(noise.tolist() if isinstance(noise, Tensor) else noise)
        self.draws, self.landmarks, self.seed = draws, landmarks, seed
        self.register_parameter("log_bandwidth", torch.nn.Parameter(torch.zeros(())))
        prior = LogNormalPrior((math.log(PEAK) + SHAPE_PRIOR.mean) / 2, SHAPE_PRIOR.sd / 2)
        self.register_prior("bandwidth_prior", prior, _bandwidth, _set_bandwidth)
        self.to(x)
        _set_bandwidth(self, x.new_tensor(PEAK).sqrt())

        deviations = self._draw(x[:: math.ceil(len(x) / 64)])
        if lengthscale is None:
            scale = _typical_lengths(x, deviations)
            spread = LENGTH_PRIOR.sd**2 + COLUMN_PRIOR.sd**2 * torch.eye(len(scale)).to(scale)
            prior = MultivariateNormalPrior(scale.log(), spread)
            self.register_prior("lengthscale_prior", prior, _log_lengths, _set_log_lengths)
        else:
            scale = as_lengths(lengthscale, x)
            self.raw_lengthscale.requires_grad_(False)
        self.lengthscale = scale
        self.register_buffer("scale", scale.clone())
        if not self.noise.depends_on_x:
            points, alpha = nystrom.quadrature(deviations, landmarks, scale, _TOLERANCE)
            self.register_buffer("points", points[0])
            self.register_buffer("alpha", alpha[0])

    @property
    def bandwidth(self) -> Tensor:
        return torch.exp(self.log_bandwidth)

    def forward(self, x1: Tensor, x2: Tensor, diag: bool = False, **params: Any) -> Tensor:
        if diag:
            return self.forward(x1.unsqueeze(-2), x2.unsqueeze(-2))[..., 0, 0]
        batch = torch.broadcast_shapes(x1.shape[:-2], x2.shape[:-2])  # type: ignore[no-untyped-call]
        left, right = (self._embed(x.expand(*batch, -1, -1)) for x in (x1, x2))
        return mmd_kernel(left, right, self.bandwidth.square() / PEAK).to(x1.dtype)

    def _embed(self, x: Tensor) -> Embeddings:
        x = x.double()
        if self.noise.depends_on_x:
            # BoTorch repeats the training designs for every entry of a batch.
            distinct, copies = torch.unique(
                x.detach().flatten(end_dim=-2), dim=0, return_inverse=True
            )
            rules = [
                nystrom.quadrature(self._draw(chunk), self.landmarks, self.scale.double())
                for chunk in distinct.split(max(1, _DRAWS_AT_ONCE // self.draws))
            ]
            copies = copies.view(x.shape[:-1])
            points, alpha = (torch.cat(parts)[copies] for parts in zip(*rules, strict=True))
        else:
            points, alpha = self.points.double(), self.alpha.double()
        lengths = self.lengthscale[0]
        return Embeddings(x / lengths, points / lengths, alpha / alpha.sum(-1, keepdim=True))

    def _draw(self, x: Tensor) -> Tensor:
        designs = x.cpu().numpy()
        return torch.as_tensor(common_draws(self.noise, designs, self.draws, self.seed)).to(x)


class MMDGP(SingleTaskGP):
    """A GP for E[f(x + δ)], from results that were each measured at some unknown x + δ.

    It is a `SingleTaskGP` with a scaled `MMDKernel`, under the priors of the `airbo` method.
    Designs and noise are in the same units, and need no normalising.

    Args:
        train_X, train_Y, train_Yvar: (n, d), (n, 1) and optionally (n, 1), as in BoTorch.
        noise, lengthscale, draws, landmarks, seed: see `MMDKernel`.
    """

    def __init__(
        self,
        train_X: Tensor,
        train_Y: Tensor,
        noise: Any,
        train_Yvar: Tensor | None = None,
        *,
        lengthscale: Any = None,
        draws: int = 256,
        landmarks: int = 16,
        seed: int = 0,
    ) -> None:
        kernel = MMDKernel(noise, train_X, lengthscale, draws, landmarks, seed)
        scaled = ScaleKernel(kernel)
        prior = LogNormalPrior(SIGNAL_PRIOR.mean, SIGNAL_PRIOR.sd)
        scaled.register_prior("signal_prior", prior, _signal, _set_signal)
        _set_signal(scaled, torch.tensor(math.exp(SIGNAL_PRIOR.mean)))
        super().__init__(train_X, train_Y, train_Yvar, covar_module=scaled)


class _Logarithmic(GreaterThan):
    """Optimises log l, which suits designs in any units."""

    def __init__(self) -> None:
        super().__init__(0.0, transform=torch.exp, inv_transform=torch.log)


def _bandwidth(kernel: MMDKernel) -> Tensor:
    return kernel.bandwidth


def _set_bandwidth(kernel: MMDKernel, value: Tensor) -> None:
    kernel.initialize(log_bandwidth=value.log())


def _log_lengths(kernel: MMDKernel) -> Tensor:
    return torch.log(kernel.lengthscale)


def _set_log_lengths(kernel: MMDKernel, value: Tensor) -> None:
    kernel.lengthscale = value.exp()


def _signal(scaled: ScaleKernel) -> Tensor:
    return torch.div(scaled.outputscale, 1 + scaled.base_kernel.bandwidth.square() / PEAK)


def _set_signal(scaled: ScaleKernel, value: Tensor) -> None:
    scaled.outputscale = value * (1 + scaled.base_kernel.bandwidth.detach().square() / PEAK)


def _typical_lengths(x: Tensor, deviations: Tensor) -> Tensor:
    """For each variable, the noise's spread or the designs' spacing, whichever is larger."""
    count, dim = x.shape
    spread = deviations.var(dim=1, correction=0).mean(0).sqrt()
    apart = (x.amax(0) - x.amin(0)) * spacing(count, dim)
    return torch.maximum(spread, apart).where(spread + apart > 0, 1.0)
