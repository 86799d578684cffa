"""g(Δ) = Σᵢⱼ αᵢ αⱼ k(Δ + zᵢ, zⱼ): the inner product of one distribution with its shifted self.

Summed directly it takes h² kernel values for each of M·N pairs. Two shortcuts avoid that, and a
third makes each value cheaper.
"""

import math

import numpy as np
import torch
from scipy.optimize import nnls
from torch import Tensor

from optarena_airbo.base_kernel import half_squares, inner, profile

_KNOTS_PER_LENGTH, _STENCIL = 24, range(-3, 5)
_FACTORED_FROM = 32  # landmarks; below that the direct sum is as quick
_TABULATED_FROM = 2**17  # kernel values of the direct sum
_MIXTURE_ERROR = 1e-7
_LARGEST_EXPONENT = 600
_BLOCK, _ROUGH_BLOCK = 2**19, 2**16


def shifted_inner(x: Tensor, y: Tensor, z: Tensor, alpha: Tensor, rough: bool = False) -> Tensor:
    """g(x − y), for x (M, d), y (N, d), landmarks z (h, d) and weights (h,), as (M, N).

    Args:
        rough: the direct sum may be in float32: to about 1e-6, if z and α are of modest size.
    """
    differentiated = x.requires_grad or y.requires_grad or z.requires_grad
    if x.shape[1] == 1 and len(x) * len(y) * len(z) ** 2 > _TABULATED_FROM:
        gaps = (x - y.T).abs() * _KNOTS_PER_LENGTH
        if 4 * (float(gaps.detach().max()) + len(_STENCIL)) < gaps.numel():
            return _interpolated(gaps, z, alpha)
    elif len(z) >= _FACTORED_FROM and not differentiated:
        products = _factored(x, y, z, alpha)
        if products is not None:
            return products
    if rough and len(z) > 1:
        return _in_single_precision(x, y, z, alpha)
    return inner(x[:, None] + z, alpha, y[:, None] + z, alpha)


def _in_single_precision(x: Tensor, y: Tensor, z: Tensor, alpha: Tensor) -> Tensor:
    """The direct sum, with no gradient.

    With e = zᵢ − zⱼ, ‖Δ + e‖² / 2 is the product of (Δ, ‖Δ‖² / 2, 1) and (e, 1, ‖e‖² / 2). Those
    hold differences alone, so float32 serves however far from the origin the designs lie.
    """
    unlike = ~torch.eye(len(z), dtype=torch.bool, device=z.device)
    e = torch.cat([z[:1] * 0, (z[:, None] - z)[unlike]]).float()
    weights = torch.cat([(alpha @ alpha)[None], alpha.outer(alpha)[unlike]]).float()
    right = torch.cat([e, torch.ones_like(e[:, :1]), e.square().sum(1, keepdim=True) / 2], 1).T
    room = _ROUGH_BLOCK if x.is_cpu else 256 * _ROUGH_BLOCK
    sums = []
    for rows in torch.split(x, max(1, room // (len(y) * max(right.shape)))):
        gaps = (rows[:, None] - y).flatten(0, 1).float()
        halves = gaps.square().sum(1, keepdim=True) / 2
        left = torch.cat([gaps, halves, torch.ones_like(halves)], 1)
        for part in torch.split(left, max(1, room // len(weights))):
            sums.append(profile((part @ right).clamp_min_(0)) @ weights)
    return torch.cat(sums).view(len(x), -1).double()


def _interpolated(gaps: Tensor, z: Tensor, alpha: Tensor) -> Tensor:
    """On a line g has one argument, so Lagrange's formula on a fine table gives it to 1e-8."""
    cell = gaps.detach().long()
    knots = torch.arange(_STENCIL[0], int(cell.max()) + _STENCIL[-1] + 1).to(z) / _KNOTS_PER_LENGTH
    table = inner(z[None], alpha, knots[:, None, None] + z, alpha)[0]
    powers = torch.linalg.inv(torch.vander(z.new_tensor(_STENCIL)))
    polynomials = powers @ table.unfold(0, len(_STENCIL), 1).T
    offset = gaps - cell
    products: Tensor = polynomials[0][cell]
    for coefficients in polynomials[1:]:
        products = torch.addcmul(coefficients[cell], products, offset)
    return products


def _factored(x: Tensor, y: Tensor, z: Tensor, alpha: Tensor) -> Tensor | None:
    """The sum as matrix products, or None where the exponentials would lose accuracy.

    The base kernel is a positive mixture of Gaussians exp(−λt), and each of those splits into
    factors in Δ, (Δ, zᵢ), (Δ, zⱼ) and (zᵢ, zⱼ). A positive mixture is positive semidefinite.
    """
    both = torch.cat([x, y])
    centre, z = (both.amin(0) + both.amax(0)) / 2, z - z.mean(0)
    xz, yz = (x - centre) @ z.T, (y - centre) @ z.T
    apart, within = (
        half_squares((x - centre)[None], (y - centre)[None])[0],
        half_squares(z[None], z[None])[0],
    )
    mixture = _gaussian_mixture(float(apart.max().sqrt() + within.max().sqrt()) ** 2)
    reach = 2 * float(xz.abs().max() + yz.abs().max())
    if not mixture or max(mixture) * reach > _LARGEST_EXPONENT:
        return None
    h, products = len(z), torch.zeros_like(apart)
    rows, columns = max(1, _BLOCK // (16 * h * h)), max(1, _BLOCK // (4 * h))
    for rate, share in mixture.items():
        core = share * alpha.outer(alpha) * torch.exp(-rate * within)
        x_out, y_in = torch.exp(rate * xz), torch.exp(rate * yz)
        y_out, sums = y_in.reciprocal(), torch.empty_like(apart)
        for m in (slice(start, start + rows) for start in range(0, len(x), rows)):
            middle = core * x_out[m, None] / x_out[m, :, None]
            for n in (slice(start, start + columns) for start in range(0, len(y), columns)):
                sums[m, n] = (y_in[n] @ middle).mul_(y_out[n]).sum(-1)
        products.addcmul_(sums, torch.exp(-rate * apart))
    return products


def _gaussian_mixture(largest: float) -> dict[float, float]:
    """Rates λ and shares c with Σ c·exp(−λt) = k(t) on [0, largest]; empty if none is close."""
    largest = max(largest, 1.0)
    t = np.concatenate([[0], np.geomspace(1e-4, largest, 255)])
    rates = np.concatenate([[0], np.exp(np.arange(math.log(64), math.log(0.03 / largest), -0.35))])
    basis, values = np.exp(-np.outer(t, rates)), profile(torch.as_tensor(t)).numpy()
    shares = nnls(basis, values, maxiter=100 * len(rates))[0]
    if np.abs(basis @ shares - values).max() > _MIXTURE_ERROR:
        return {}
    return dict(zip(rates[shares > 0].tolist(), shares[shares > 0].tolist(), strict=True))
