"""Estimators of the squared maximum mean discrepancy under AIRBO's base kernel.

Each is a squared distance between embeddings, so it is never negative, and exp(−MMD²) is a
positive semidefinite kernel. They use no random numbers, work in float64 on the device of their
first argument, and are differentiable. Arrays in give an array out, and tensors a tensor.
"""

from numbers import Integral
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor

from optarena import UsageError
from optarena.errors import unknown_name
from optarena_airbo import nystrom
from optarena_airbo.base_kernel import inner
from optarena_airbo.embedding import Embeddings, discrepancy

# The largest unexplained kernel variance at which landmarks stop. Projecting every input on one
# basis errs by its first power, and giving each its own landmarks by about its square root.
_COMMON_TOLERANCE, _OWN_TOLERANCE = 1e-5, 1e-8
_GRID_POINTS = 2048
_CHUNK_VALUES = 2**21
_FEW_DIMENSIONS = 2


def mmd2(
    p: Any,
    q: Any,
    estimator: Literal["nystrom", "empirical"] = "nystrom",
    landmarks: int = 100,
    lengthscale: Any = 1.0,
) -> Any:
    """MMD² between every distribution of `p` and every one of `q`.

    Args:
        p, q: samples (M, m, d) and (N, n, d), in any order within a distribution.
        estimator: "empirical" is the exact mean over all pairs of samples, O(M·N·m·n). "nystrom"
            stands at most `landmarks` weighted points in for each distribution's samples.
        lengthscale: the base kernel's l: a number, or one for each of the d coordinates.

    Returns:
        (M, N).
    """
    if estimator not in ("nystrom", "empirical"):
        raise unknown_name("estimator", estimator, ("nystrom", "empirical"))
    a, b = _scaled({"p": (p, 3), "q": (q, 3)}, lengthscale, landmarks)
    if estimator == "nystrom" and (basis := _common_basis(a, b, landmarks)) is not None:
        u, v = _features(a, basis), _features(b, basis)
        gaps = torch.cdist(u, v, compute_mode="donot_use_mm_for_euclid_dist")
        return _like(gaps.square(), p)
    limit = landmarks if estimator == "nystrom" else max(a.shape[1], b.shape[1])
    left, right = _own_landmarks(a, limit), _own_landmarks(b, limit)
    return _like(discrepancy(left, right), p)


def shifted_mmd2(x: Any, y: Any, draws: Any, landmarks: int = 100, lengthscale: Any = 1.0) -> Any:
    """MMD² between x + δ and y + δ, for one noise δ that does not depend on the design.

    It is far quicker than `mmd2`, because one set of landmarks serves all inputs.

    Args:
        x, y: designs (M, d) and (N, d).
        draws: samples (m, d) of δ.
        landmarks: a cap; fewer are used where they already explain the draws.
        lengthscale: the base kernel's l: a number, or one for each of the d coordinates.

    Returns:
        (M, N).
    """
    given = {"x": (x, 2), "y": (y, 2), "draws": (draws, 2)}
    u, v, deviations = _scaled(given, lengthscale, landmarks)
    z = deviations[nystrom.best_landmarks(deviations, landmarks, _OWN_TOLERANCE)]
    alpha = nystrom.weights(deviations[None], z[None])[0]
    return _like(discrepancy(Embeddings(u, z, alpha), Embeddings(v, z, alpha)), x)


def _common_basis(a: Tensor, b: Tensor, limit: int) -> Tensor | None:
    """Landmarks (1, h, d) that explain the whole box around the samples, if so few can."""
    dim = a.shape[2]
    if dim > _FEW_DIMENSIONS:
        return None
    bounds = [torch.stack(each[..., k].detach().aminmax()) for k in range(dim) for each in (a, b)]
    sides = torch.cat(bounds).view(dim, -1)
    steps = torch.linspace(0, 1, round(_GRID_POINTS ** (1 / dim))).to(a)
    axes = [side.min() + (side.max() - side.min()) * steps for side in sides]
    grid = torch.cartesian_prod(*axes).view(1, -1, dim)
    # Fewer pivots than grid points can only explain the grid if it is fine for the kernel.
    chosen, converged = nystrom.pivots(grid, min(limit, _GRID_POINTS // 8), _COMMON_TOLERANCE)
    return grid[:, chosen[0]] if converged else None


def _features(samples: Tensor, basis: Tensor) -> Tensor:
    """Each distribution's embedding in orthonormal coordinates: (M, m, d) -> (M, h)."""
    one = samples.new_ones(())
    embedding = inner(basis[0, :, None], one, samples, one / samples.shape[1])
    factor = nystrom.gram_factor(basis)[0]
    features: Tensor = torch.linalg.solve_triangular(factor, embedding, upper=False).T
    return features


def _own_landmarks(samples: Tensor, limit: int) -> Embeddings:
    """Landmarks among each input's samples, and their weights; all samples, if they are few."""
    _, count, dim = samples.shape
    origins = torch.zeros_like(samples[:, 0])
    if count <= limit:
        return Embeddings(origins, samples, samples.new_full((), 1 / count))
    points, alpha = [], []
    for chunk in torch.split(samples, max(1, _CHUNK_VALUES // (limit * count))):
        # Pivots cover the tails, but in more dimensions the tails would take them all.
        if dim <= _FEW_DIMENSIONS:
            points.append(chunk.take_along_dim(nystrom.pivots(chunk, limit)[0][..., None], dim=1))
        else:
            points.append(chunk[:, (2 * torch.arange(limit) + 1) * count // (2 * limit)])
        alpha.append(nystrom.weights(chunk, points[-1]))
    return Embeddings(origins, torch.cat(points), torch.cat(alpha))


def _scaled(given: dict[str, tuple[Any, int]], lengthscale: Any, landmarks: int) -> list[Tensor]:
    """Check the arguments, and give them in float64 and in lengthscales."""
    if not isinstance(landmarks, Integral) or landmarks < 1:
        raise UsageError(f"landmarks must be a whole number, at least 1; got {landmarks!r}.")
    tensors: list[Tensor] = []
    for name, (values, rank) in given.items():
        tensor = as_double(values, tensors[0].device if tensors else None)
        if tensor.ndim != rank or not tensor.numel():
            shape = "(distributions, samples, d)" if rank == 3 else "(rows, d)"
            raise UsageError(f"{name} needs a non-empty shape {shape}; got {tuple(tensor.shape)}.")
        if tensors and tensor.shape[-1] != tensors[0].shape[-1]:
            raise UsageError(f"{name} has d = {tensor.shape[-1]}, not {tensors[0].shape[-1]}.")
        if not torch.stack(tensor.detach().aminmax()).isfinite().all():
            raise UsageError(f"{name} holds NaN or infinite values.")
        tensors.append(tensor)
    lengths = as_lengths(lengthscale, tensors[0])
    return [tensor / lengths for tensor in tensors]


def as_double(values: Any, device: torch.device | None) -> Tensor:
    """A float64 tensor; an array is copied, so that any strides and a read-only one will do."""
    if not isinstance(values, Tensor):
        values = torch.from_numpy(np.array(values, dtype=float, order="C"))
    doubles: Tensor = values.to(device=device, dtype=torch.float64)
    return doubles


def as_lengths(lengthscale: Any, points: Tensor) -> Tensor:
    """Check a lengthscale for `points` (..., d), and give it as (d,)."""
    lengths, dim = as_double(lengthscale, points.device).flatten(), points.shape[-1]
    if len(lengths) not in (1, dim) or not (lengths.isfinite() & (lengths > 0)).all():
        raise UsageError(f"lengthscale must be one positive number, or {dim}; got {lengthscale}.")
    return lengths.expand(dim)


def _like(result: Tensor, given: Any) -> Any:
    if not isinstance(given, Tensor):
        return result.detach().numpy()
    return result.to(given.dtype) if given.is_floating_point() else result
