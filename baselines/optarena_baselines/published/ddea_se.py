"""Offline data-driven evolutionary optimization with selective ensembles."""

import numpy as np
import torch
from scipy.stats import qmc
from torch import Tensor

from optarena import Array, UsageError
from optarena_baselines.published.options import DdeaSeOptions
from optarena_baselines.published.search import CandidateSearch

#: The distribution index of crossover and mutation: the higher, the nearer to the parents.
_INDEX = 15
_LLOYD_STEPS = 4
#: The most float32 coordinates that the pool's centres may have.
_MAX_POOL = 10**9


def fit_rbf(z: Tensor, y: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
    """An RBF network on shuffled rows: k-means centres, squared widths, weights and a bias last."""
    centres, norms = z[torch.arange(count, device=z.device) % len(z)], _norms(z)
    for _ in range(_LLOYD_STEPS):
        nearest = _squared_distances(z, norms, centres, _norms(centres)).min(1).indices
        members = z.new_zeros(count, len(z)).scatter_(0, nearest[None], 1.0)
        sizes = members.sum(1, keepdim=True)
        centres = torch.where(sizes > 0, members @ z / sizes, centres)
    distances = _squared_distances(z, norms, centres, _norms(centres))
    widths = distances.mean(0).clamp_min(1e-6)
    basis = _basis(distances, widths).double()
    gram = basis.T @ basis
    gram.diagonal()[:-1] += 1e-3
    return centres, widths, torch.linalg.solve(gram, basis.T @ y.double()).float()


def select_models(at_best: Array, groups: int, rng: np.random.Generator) -> Array:
    """Sort the models by their prediction at the best design, and draw one from each group."""
    groups = min(groups, len(at_best))
    edges = np.arange(groups + 1) * len(at_best) // groups
    return np.argsort(at_best)[rng.integers(edges[:-1], edges[1:])]


class DdeaSe(CandidateSearch):
    """DDEA-SE (Wang, Jin, Sun and Doherty, IEEE Trans. Evolutionary Computation 23(2), 2019).

    A large pool of RBF networks is fitted, each to a random half of the data. A genetic algorithm
    judges each generation by a few of them, chosen to span the pool's opinions of the best design
    so far, which keeps the pool's diversity at a fraction of its cost.

    Departures: a centre's width is its RMS distance to the rows, since in many dimensions the
    distance to the nearest centre is too short to reach any row. Categorical variables, which the
    paper lacks, have uniform crossover and are redrawn to mutate. Survivors are distinct. By
    default evolution starts from the best rows: the networks know nothing far from the data.
    """

    options: DdeaSeOptions

    def search(self) -> Tensor:
        options = self.options
        self._fit_pool()
        self.lower, self.upper = self.space.limits(self.data.x)
        x = self.data.top(self.count).x
        if options.start == "latin":
            cube = qmc.LatinHypercube(self.space.dim, rng=self.rng).random(self.count)
            x = self.space.from_unit(cube, self.data.x)
        self.chosen = self.rng.permutation(options.models)[: options.selected]
        for _ in range(options.generations):
            offspring = [self.cross(x), self.mutate(x)]
            x = np.unique(self.space.clip(np.concatenate([x, *offspring])), axis=0)
            z = self.encoding.encode(x)
            fitness = self.worth(z)
            order = np.resize(fitness.argsort(descending=True, stable=True).cpu(), self.count)
            x, z = x[order], z[order]
            at_best = self.opinions(z[:1], slice(None))[:, 0]
            self.report(z, prediction=fitness.max(), disagreement=at_best.std(correction=0))
            self.chosen = select_models(at_best.cpu().numpy(), options.selected, self.rng)
        return z

    def worth(self, z: Tensor) -> Tensor:
        return self.opinions(z, self.chosen).mean(0)

    def opinions(self, z: Tensor, models: Array | slice) -> Tensor:
        """The standardised predictions of some of the pool: (models, n)."""
        distances = _squared_distances(z, _norms(z), self.centres[models], self.norms[models])
        basis = _basis(distances, self.widths[models, None])
        return (basis @ self.weights[models, :, None]).squeeze(-1)

    def cross(self, x: Array) -> Array:
        """Simulated binary crossover of each design with a random mate (Deb and Agrawal, 1995)."""
        mates, u = self.rng.permutation(x), self.rng.random(x.shape)
        spread = np.where(u <= 0.5, 2 * u, 0.5 / (1 - u)) ** (1 / (_INDEX + 1))
        side = self.rng.choice([-1, 1], x.shape)
        blend = (x + mates + side * np.where(self.space.categorical, 1, spread) * (x - mates)) / 2
        return np.asarray(np.clip(blend, self.lower, self.upper))

    def mutate(self, x: Array) -> Array:
        """Polynomial mutation of one variable in d, on average."""
        u = self.rng.random(x.shape)
        shift = np.sign(u - 0.5) * (1 - (2 * np.minimum(u, 1 - u)) ** (1 / (_INDEX + 1)))
        shift *= self.upper - self.lower
        # An integer moves by at least one, or rounding would undo most mutations.
        moved = x + np.where(self.space.discrete, np.sign(shift) * np.ceil(abs(shift)), shift)
        redrawn = self.space.sample(len(x), self.rng, np.stack([self.lower, self.upper]))
        mutant = np.where(self.space.categorical, redrawn, np.clip(moved, self.lower, self.upper))
        return np.where(self.rng.random(x.shape) < 1 / self.space.dim, mutant, x)

    def _fit_pool(self) -> None:
        options, n = self.options, len(self.y)
        count = min(options.centres or max(self.encoding.size, 1), -(-n // 4))
        if options.models * count * self.encoding.size > _MAX_POOL:
            raise UsageError(
                f"{options.models} networks of {count} centres in {self.encoding.size} dimensions "
                "would take over 4 GB. Lower ddea-se's `models` or `centres`."
            )
        # Filled in place: parts that are kept between large temporaries fragment the heap.
        self.centres = self.y.new_empty(options.models, count, self.encoding.size)
        self.widths, self.weights = (self.y.new_empty(options.models, count + k) for k in (0, 1))
        for k in range(options.models):
            kept = min(max(self.rng.binomial(n, 0.5), 1), options.max_rows or n)
            index = torch.as_tensor(self.rng.choice(n, kept, replace=False), device=self.device)
            network = fit_rbf(self.rows[index], self.y[index], count)
            self.centres[k], self.widths[k], self.weights[k] = network
        self.norms = torch.stack([_norms(centres) for centres in self.centres])


def _norms(z: Tensor) -> Tensor:
    """Squared lengths along the last axis. On wide rows they are too dear to repeat."""
    return z.square().sum(-1)


def _squared_distances(z: Tensor, norms: Tensor, centres: Tensor, centre_norms: Tensor) -> Tensor:
    """(n, size) and (..., c, size), each with its `_norms`, -> (..., n, c)."""
    products = (z @ centres.mT).mul_(-2)
    return products.add_(norms[:, None]).add_(centre_norms[..., None, :])


def _basis(distances: Tensor, widths: Tensor) -> Tensor:
    """Gaussians of squared distances, and a last column of ones."""
    return torch.nn.functional.pad((distances / -widths).exp_(), (0, 1), value=1.0)
