"""The batch of designs with the highest expected improvement under a Gaussian process."""

import math

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor

from optarena import Array, Data, Space
from optarena.core.designs import distinct_rows
from optarena.toolkit import (
    FitError,
    GaussianProcess,
    Prior,
    Stationary,
    UnitCube,
    mutate,
    torch_generator,
)
from optarena.toolkit.gaussian_process import cholesky
from optarena.toolkit.kernels import rbf

_SAMPLES = 128
#: A batch is first picked among this many designs, most of them near this many of the best rows.
_POOL, _PARENTS = 384, 16
#: The hinge and the maximum of qEI are smoothed over this share of a deviation of y.
_SMOOTHING = 1e-2


class BatchImprovement:
    """A GP with BoTorch's default kernel and priors, and batches of high qEI under it.

    An open side of the space is closed at the range of `x`.
    """

    def __init__(self, space: Space, x: Array, iterations: int, device: str) -> None:
        self.space, self.iterations, self.limits = space, iterations, space.limits(x)
        self.cube = cube = UnitCube(space, x, device)
        # The modes of BoTorch's log-normal priors (Hvarfner et al., 2024), at unit signal variance.
        mode = math.sqrt(2) + math.log(cube.width) / 2 - 3
        length = Prior(mode, math.sqrt(3), lower=math.log(0.025))
        kernel = Stationary(np.arange(cube.width), length, Prior(0, 1e-3), Prior(-5, 1), rbf)
        self.gp = GaussianProcess(kernel, device, block=256)

    def fit(self, data: Data) -> bool:
        """Condition on `data`. False if the hyperparameters had to stay as they were."""
        self.data, fitted = data, True
        self.gp.observe(self.cube.encode(data.x), data.y)
        try:
            self.gp.fit(self.iterations, tolerance=1e-5)
        except FitError:
            fitted = False
        self.gp.condition()
        return fitted

    def predict(self, x: Array) -> tuple[Array, Array]:
        """The mean and standard deviation of y at designs x, each (n,), in y's units."""
        mean, deviation = self.gp.predict(self.cube.encode(x))
        return mean, np.hypot(deviation, self.gp.typical_noise())

    def propose(self, q: int, rng: np.random.Generator) -> Array:
        """A batch of `q` designs of high qEI, or fewer if the space holds fewer.

        The batch is grown greedily from a pool of valid designs, on one set of joint posterior
        samples. L-BFGS then refines its numbers together.
        """
        pool = self._pool(rng)
        points = self.cube.encode(pool)
        generator = torch_generator(rng, self.cube.device)
        half = torch.randn(_SAMPLES // 2, len(pool), generator=generator, device=points.device)
        normals = torch.cat([half, -half]).double()
        # Under noise the best observation is a lucky one, so the GP's best mean stands in.
        best = float(self.gp.predict()[0].max())
        chosen = greedy_batch(self._gains(points, normals, best), points.new_zeros(()), q)
        if not self.cube.ordered.any():
            return pool[chosen]
        return self.cube.decode(self._refine(points[chosen], normals[:, : len(chosen)], best))

    def _gains(self, points: Tensor, normals: Tensor, best: float) -> Tensor:
        """Posterior samples of f − best in deviations of y: (draws, points)."""
        mean, covariance = self.gp.joint(points)
        jitter = torch.full_like(mean, 1e-8).diag()
        factor = cholesky(covariance / self.gp.scale**2 + jitter)
        return (mean - best) / self.gp.scale + normals @ factor.T

    def _refine(self, points: Tensor, normals: Tensor, best: float) -> Tensor:
        numbers, categories = points.tensor_split([len(self.cube.span)], dim=1)

        def joined(flat: Tensor) -> Tensor:
            return torch.hstack([flat.view(numbers.shape), categories])

        def loss(flat: Array) -> tuple[float, Array]:
            leaf = points.new_tensor(flat).requires_grad_()
            top = (self._gains(joined(leaf), normals, best) / _SMOOTHING).logsumexp(1)
            # log E[softplus], with a floor that keeps a gradient where no sample improves.
            value = -(torch.nn.functional.softplus(top) + 0.1 / (1 + top.square())).mean().log()
            return value.item(), torch.autograd.grad(value, leaf)[0].cpu().numpy()

        start = numbers.clamp(0, 1).flatten().cpu().numpy()
        limits = {"maxiter": self.iterations}
        found = minimize(loss, start, jac=True, bounds=[(0, 1)] * len(start), options=limits)
        return joined(points.new_tensor(found.x))

    def _pool(self, rng: np.random.Generator) -> Array:
        """Distinct designs: a quarter uniform, the rest neighbours of the best rows."""
        space, lower, upper = self.space, *self.limits
        parents = self.data.top(min(len(self.data), _PARENTS)).x
        parents = parents[rng.integers(len(parents), size=_POOL - _POOL // 4)]
        steps = 0.3 * rng.random((len(parents), 1)) * (self.cube.upper - self.cube.lower)
        near = mutate(space, parents, steps, rng, most=2 if space.categorical.all() else 40)
        uniform = space.sample(_POOL // 4, rng, np.array([lower, upper]))
        pool = space.clip(np.concatenate([uniform, near]).clip(lower, upper))
        return pool[distinct_rows(pool)]


def greedy_batch(samples: Tensor, best: Tensor, q: int) -> list[int]:
    """Columns of `samples` (draws, designs), each adding the most to E[max(f - best, 0)]."""
    reached, chosen = best.expand(len(samples), 1), []
    # When no draw can be improved on any more, the posterior mean decides.
    tie_break = 1e-9 * samples.mean(0)
    for _ in range(min(q, samples.shape[1])):
        chosen.append(int(((samples - reached).relu().mean(0) + tie_break).argmax()))
        tie_break[chosen[-1]] = -torch.inf
        reached = torch.maximum(reached, samples[:, chosen[-1:]])
    return chosen
