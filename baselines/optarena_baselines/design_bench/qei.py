"""A Gaussian process, and the batch of designs with the highest expected improvement under it."""

import warnings
from copy import deepcopy

import numpy as np
import torch
from botorch.acquisition.logei import qLogExpectedImprovement
from botorch.generation.gen import gen_candidates_scipy
from botorch.models import SingleTaskGP
from botorch.optim.fit import fit_gpytorch_mll_scipy
from botorch.sampling import SobolQMCNormalSampler
from gpytorch.mlls import ExactMarginalLogLikelihood
from linear_operator.utils.errors import NanError, NotPSDError
from torch import Tensor

from optarena import Array, Data, Space
from optarena.duplicates import distinct_rows
from optarena.toolkit import Scaler, class_codes

_SAMPLES = 128
#: A batch is first picked among this many designs, most of them near this many of the best rows.
_POOL, _PARENTS = 384, 16
#: A neighbour differs from its row in about this many categories, and this many numbers.
_CATEGORIES_CHANGED, _NUMBERS_CHANGED = 2, 20


class GaussianProcess:
    """BoTorch's default GP on one-hot categories and on numbers scaled to the unit cube.

    Each fit starts from the last one's hyperparameters. An open side of the space is closed at the
    range of `x`.
    """

    def __init__(self, space: Space, x: Array, iterations: int, device: str) -> None:
        self.space, self.iterations, self.device = space, iterations, device
        self.limits = np.array(space.limits(x))
        self._numeric = np.flatnonzero(~space.categorical)
        columns = np.flatnonzero(space.categorical)
        self._codes = {column: class_codes(int(space.upper[column]) + 1) for column in columns}
        self._origin, top = self.limits[:, self._numeric]
        self._extent = top - self._origin
        self._hyperparameters: dict[str, Tensor] = {}

    def fit(self, data: Data) -> bool:
        """Condition on `data`. False if the hyperparameters had to stay as they were."""
        self.data, self.scaler = data, Scaler(data.y, self.device)
        y = self.scaler.encode(data.y).double()[:, None]
        with _quietly():
            self.model = SingleTaskGP(self._unit(data.x), y, outcome_transform=None).to(y.device)
            self._hyperparameters = self._hyperparameters or deepcopy(self.model.state_dict())
            self.model.load_state_dict(self._hyperparameters)
            try:
                likelihood = ExactMarginalLogLikelihood(self.model.likelihood, self.model)
                fit_gpytorch_mll_scipy(likelihood, options={"maxiter": self.iterations})
                fitted = all(p.isfinite().all() for p in self.model.parameters())
            except (NanError, NotPSDError):
                fitted = False
        if fitted:
            self._hyperparameters = deepcopy(self.model.state_dict())
        self.model.load_state_dict(self._hyperparameters)
        self.model.eval().requires_grad_(False)
        return fitted

    def predict(self, x: Array) -> tuple[Array, Array]:
        """The mean and standard deviation of y at designs x, each (n,), in y's units."""
        with _quietly():
            chunks = np.split(x, range(_POOL, len(x), _POOL))
            posteriors = (self.model.posterior(self._unit(c), None, True) for c in chunks)
            mean, variance = torch.cat([torch.hstack([p.mean, p.variance]) for p in posteriors]).T
        return self.scaler.decode(mean), variance.sqrt().cpu().numpy() * self.scaler.std

    def propose(self, q: int, rng: np.random.Generator) -> Array:
        """A batch of `q` designs of high qEI, or fewer if the space holds fewer.

        The batch is grown greedily from a pool of valid designs, on one set of joint posterior
        samples. L-BFGS then refines its numbers together.
        """
        pool = self._pool(rng)
        unit = self._unit(pool)
        sampler = SobolQMCNormalSampler(torch.Size([_SAMPLES]), seed=int(rng.integers(2**31)))
        with _quietly():
            # Under noise the best observation is a lucky one, so the GP's best mean stands in.
            best = self.model.posterior(self.model.train_inputs[0]).mean.max()
            chosen = greedy_batch(sampler(self.model.posterior(unit)).squeeze(-1), best, q)
            if not len(self._numeric):
                return pool[chosen]
            improvement = qLogExpectedImprovement(self.model, best, sampler)
            numbers, categories = unit[None, chosen].tensor_split([len(self._numeric)], -1)
            numbers, _ = gen_candidates_scipy(
                numbers.clamp(0, 1),
                lambda numbers: improvement(torch.cat([numbers, categories], -1)),
                lower_bounds=0.0,
                upper_bounds=1.0,
                options={"maxiter": self.iterations},
            )
        x = pool[chosen]
        x[:, self._numeric] = self._origin + self._extent * numbers[0].cpu().numpy()
        return self.space.clip(x)

    def _pool(self, rng: np.random.Generator) -> Array:
        """Distinct designs: a quarter uniform, the rest neighbours of the best rows."""
        space, (lower, upper) = self.space, self.limits
        parents = self.data.top(min(len(self.data), _PARENTS)).x
        parents = parents[rng.integers(len(parents), size=_POOL)]
        uniform = space.sample(_POOL, rng, self.limits)
        reach = 0.3 * rng.random((_POOL, 1)) * (upper - lower) + space.discrete / 2
        moved = np.where(
            space.categorical, uniform, parents + reach * rng.normal(size=parents.shape)
        )
        changes = np.where(space.categorical, _CATEGORIES_CHANGED, _NUMBERS_CHANGED)
        pool = np.where(rng.random(parents.shape) < changes / space.dim, moved, parents)
        pool[: _POOL // 4] = uniform[: _POOL // 4]
        pool = space.clip(pool.clip(lower, upper))
        return pool[distinct_rows(pool)]

    def _unit(self, x: Array) -> Tensor:
        numbers = (x[:, self._numeric] - self._origin) / np.where(self._extent, self._extent, 1)
        classes = [codes[x[:, column].astype(int)] for column, codes in self._codes.items()]
        return torch.tensor(np.hstack([numbers, *classes]), device=self.device)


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


def _quietly() -> "warnings.catch_warnings[None]":
    """BoTorch warns of jitter, iteration limits and data off its scales, all expected here."""
    return warnings.catch_warnings(action="ignore")
