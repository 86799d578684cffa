"""CMA-ES, on the `cma` package."""

import math
from collections import defaultdict
from functools import partial

import cma
import numpy as np
import torch

from optarena import Array, Data
from optarena.core.designs import design_keys, distinct_rows
from optarena.toolkit import Encoding
from optarena_baselines.design_bench.base import Baseline
from optarena_baselines.design_bench.options import CmaEsOptions

#: Past this many coordinates only variances adapt: a full covariance needs about d² evaluations
#: to learn, and d³ time to decompose.
_FULL_COVARIANCE = 100
#: Those of cma's reasons to stop past which its arithmetic breaks down. The others, such as a flat
#: or stagnant generation, are usual under noise and on categories.
_EXHAUSTED = {"tolx", "noeffectaxis", "noeffectcoord", "tolconditioncov", "tolfacupx"}


class Strategy:
    """One evolution strategy in an encoding's coordinates. It maximises.

    Its numbers stay within `limits`, a lower and an upper design, or else within the space.
    """

    def __init__(
        self,
        encoding: Encoding,
        start: Array,
        sigma: float,
        rng: np.random.Generator,
        limits: Array | None = None,
    ) -> None:
        self.encoding, self.exhausted = encoding, False
        numbers = torch.stack([encoding.lower, encoding.upper])[:, : encoding.n_numeric]
        self._box = (numbers if limits is None else encoding.rows(limits).numeric).cpu().numpy()
        # cma needs two coordinates or more, so a spare one is added and ignored.
        mean = np.pad(encoding.encode(start[None])[0].cpu().numpy(), (0, max(0, 2 - encoding.size)))
        settings = {
            "CMA_diagonal": encoding.size > _FULL_COVARIANCE,
            "randn": lambda *shape: rng.standard_normal(shape),
            "seed": np.nan,  # leaves NumPy's global generator alone
            "verbose": -10,  # prints nothing, and neither reads nor writes a file
        }
        self.strategy = cma.CMAEvolutionStrategy(mean.astype(float), sigma, settings)

    def ask(self, n: int | None = None) -> Array:
        """`n` points of the distribution, by default a generation."""
        return np.array(self.strategy.ask(n))

    def tell(self, points: Array, values: Array) -> None:
        """Update from a generation's points and their values, unless the search is `exhausted`."""
        if self.exhausted:
            return
        numbers = points[:, : self.encoding.n_numeric]
        # Designs are clipped, so nothing else would stop the mean drifting out of bounds.
        outside = np.square(numbers - numbers.clip(*self._box)).sum(axis=1)
        self.strategy.tell(list(points), (outside * (values.std() or 1) - values).tolist())
        self.exhausted = bool(_EXHAUSTED.intersection(self.strategy.stop()))

    def centre(self) -> Array:
        """The design at the distribution's centre, as (1, d)."""
        # On a long run cma changes its own coordinates, and its `mean` is then no point of ours.
        return self.designs(self.strategy.result.xfavorite[None])

    def designs(self, z: Array) -> Array:
        """The valid designs that points stand for."""
        numbers, scores = np.split(z[:, : self.encoding.size], [self.encoding.n_numeric], axis=1)
        z = np.hstack([numbers.clip(*self._box), scores])
        return self.encoding.decode(torch.tensor(z, device=self.encoding.device))


class CmaEs(Baseline):
    """Evolution strategies on the ensemble's mean or, with a budget, on real evaluations.

    Hansen, "The CMA Evolution Strategy: A Tutorial" (2016). Design-Bench runs 128 searches on
    relaxed logits and takes one design from each. Here there are fewer, each gives its share of
    distinct designs, and only valid designs are scored. With a budget it recommends a centre of the
    distribution, which averages out noise, and stops early once its steps have no effect.
    """

    options: CmaEsOptions
    _online: Strategy | None = None

    def propose(self, limit: int) -> Array:
        if self._online is None:
            start = self.data.top(1).x[0]
            self._online = Strategy(self.make_encoding(), start, self.options.sigma, self.rng)
            self._asked: dict[bytes, list[Array]] = defaultdict(list)
            self._results: list[tuple[Array, float]] = []
        if self._online.exhausted:
            return np.empty((0, self.space.dim))
        size = self._online.strategy.popsize
        points = self._online.ask(min(limit, size - len(self._results) % size))
        x = self._online.designs(points)
        for key, point in zip(design_keys(x).tolist(), points, strict=True):
            self._asked[key].append(point)
        return x

    def tell(self, data: Data) -> None:
        """Results may come in any order and number; each full generation makes a step."""
        super().tell(data)
        if self._online is None:
            return
        for key, y in zip(design_keys(data.x).tolist(), data.y, strict=True):
            if self._asked.get(key):
                self._results.append((self._asked[key].pop(0), y))
        if len(self._results) >= self._online.strategy.popsize:
            points, values = map(np.array, zip(*self._results, strict=True))
            self._online.tell(points, values)
            self._results = []

    def conclude(self) -> Array:
        x = self.starts()
        if self._online is not None:
            x = np.concatenate([self._online.centre(), x])
        return self.best_first(x, -np.arange(len(x)))

    def search(self) -> Array:
        options, ensemble = self.options, self.ensemble
        starts = self.data.top(options.searches).x
        # A ReLU network rises for ever along an open side, and the step size would follow it
        # exponentially. So that side is closed one range of the data beyond the data.
        margins = np.outer([-1, 1], np.ptp(self.data.x, axis=0))
        limits = self.space.clip(np.array(self.space.limits(self.data.x)) + margins)
        searches = [Strategy(ensemble.encoding, x, options.sigma, self.rng, limits) for x in starts]
        share = (
            self.problem.n_designs
            if options.distinct
            else math.ceil(self.problem.n_designs / len(searches))
        )
        elites = [Data(starts[:0], np.empty(0))] * len(searches)
        for _ in range(options.generations):
            points = [search.ask() for search in searches]
            generations = np.split(searches[0].designs(np.concatenate(points)), len(searches))
            values = ensemble.mean(np.concatenate(generations)).reshape(len(searches), -1)
            for i, search in enumerate(searches):
                search.tell(points[i], values[i])
                elites[i] = _best_distinct(elites[i] + Data(generations[i], values[i]), share)
            self.trace(
                partial(np.concatenate, [elite.x for elite in elites]),
                predicted=float(values.mean()),
                sigma=float(np.mean([search.strategy.sigma for search in searches])),
            )
        return self.ranked(np.concatenate([elite.x for elite in elites]))


def _best_distinct(data: Data, n: int) -> Data:
    rows = distinct_rows(data.x)
    return Data(data.x[rows], data.y[rows]).top(min(n, len(rows)))
