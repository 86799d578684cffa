"""Mean embeddings of uncertain inputs, and the MMD kernel between them.

This is the one implementation behind `mmd2`, `shifted_mmd2`, `MMDGP` and the `airbo` method.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from optarena.toolkit import Prior
from optarena_airbo.base_kernel import PEAK, inner, squared_norms
from optarena_airbo.shifts import shifted_inner

#: On the log of the signal variance. It is held above the data's, which lacks any unfound peak.
SIGNAL_PRIOR = Prior(1.5, 0.3)
#: On the log of `shape`, which is ℓ² / k(u, u).
SHAPE_PRIOR = Prior(0.0, 1.0)
#: On the log of the common lengthscale over `spacing`, and of each column's over the common one.
LENGTH_PRIOR, COLUMN_PRIOR = Prior(0.0, 1.0), Prior(0.0, 0.5)


def spacing(count: int, dim: int) -> float:
    """The diagonal of a cell, were `count` designs laid out on a grid in the unit cube."""
    return float(math.sqrt(dim) * count ** (-1 / dim))


@dataclass(frozen=True)
class Embeddings:
    """n distributions, each a few weighted landmarks about its centre, in lengthscales.

    Attributes:
        centres: (..., n, d).
        offsets, weights: (h, d) and (h,) if all share them, else (..., n, h, d) and (..., n, h).
    """

    centres: Tensor
    offsets: Tensor
    weights: Tensor

    @property
    def shared(self) -> bool:
        return self.offsets.ndim == 2

    @property
    def points(self) -> Tensor:
        return self.centres.unsqueeze(-2) + self.offsets

    def norms(self) -> Tensor:
        """‖μ‖², which broadcasts to (..., n)."""
        return squared_norms(self.offsets[None] if self.shared else self.offsets, self.weights)


def products(a: Embeddings, b: Embeddings, rough: bool = False) -> Tensor:
    """⟨μ_a, μ_b⟩, as (..., M, N). If one shares its landmarks, the other has the same ones.

    Args:
        rough: single precision will do.
    """
    if a.shared and a.centres.ndim == 2:
        return shifted_inner(a.centres, b.centres, a.offsets, a.weights, rough)
    return inner(a.points, a.weights, b.points, b.weights)


def discrepancy(a: Embeddings, b: Embeddings, rough: bool = False) -> Tensor:
    """MMD² = ‖μ_a − μ_b‖², as (..., M, N)."""
    if a is b:
        between = products(a, a, rough)
        left = right = between.diagonal(dim1=-2, dim2=-1)
    elif a.shared and a.centres.ndim == 2:
        # An extra column gives ‖μ‖² by the same route as the rest, so equal designs are at 0.
        both = Embeddings(torch.cat([a.centres[:1], b.centres]), b.offsets, b.weights)
        between = products(a, both, rough)
        return 2 * (between[0, 0] - between[:, 1:]).clamp_min(0)
    else:
        between, left, right = products(a, b), a.norms(), b.norms()
    return (left[..., :, None] + right[..., None, :] - 2 * between).clamp_min(0)


def mmd_kernel(a: Embeddings, b: Embeddings, shape: Tensor, rough: bool = False) -> Tensor:
    """exp(−MMD² / 2ℓ²), with ℓ² = `shape`·k(u, u).

    A GP scales it by signal·(1 + `shape`). That keeps the signal variance meaningful as ℓ grows,
    where the kernel tends to a constant plus ⟨μ_a, μ_b⟩.
    """
    return torch.exp(discrepancy(a, b, rough) / (-2 * PEAK * shape))
