"""Offline optimization as a translation between distributions."""

from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import silu

from optarena.toolkit import MLP, train
from optarena_baselines.published.options import RootOptions
from optarena_baselines.published.search import CandidateSearch, training_steps

#: Each GP's lengthscale lies between these shares of the distance between two rows.
_LENGTHSCALES = (0.6, 1.0)
_NOISE = 0.1
#: In training, this share of pairs hides its scores, for guidance without a classifier.
_UNCONDITIONAL = 0.15
#: The bridge's variance at its middle, in each coordinate, over that of the pairs' differences.
_VARIANCE = 0.25


def posterior_mean(
    z: Tensor, rows: Tensor, weights: Tensor, length: float
) -> tuple[Tensor, Tensor]:
    """The mean of a GP with an RBF kernel, (n,), and its gradient, (n, size)."""
    terms = _rbf(z, rows, length).mul_(weights)
    mean = terms.sum(1)
    return mean, (terms @ rows - mean[:, None] * z) / length**2


class Root(CandidateSearch):
    """ROOT (Dao et al., NeurIPS 2025, arXiv:2509.16300).

    The data holds no high designs to learn from, so Gaussian processes supply them: from each of
    the best rows, descending and climbing a GP's mean gives a pair of a low and a high design. A
    network learns the Brownian bridge between them, given both scores. The best rows then cross it.

    Departures: the authors' code aims at a share of the task's hidden maximum. Here a row aims as
    high as the pairs' high designs score. Their lengthscales and step sizes are set for each
    task; here both follow the distance between rows, and steps have one length. There are far
    fewer GPs, on a sample of the rows, and their mean ranks the results. Categories are one-hot,
    and by default numbers end within the data's neighbourhood.
    """

    options: RootOptions

    def search(self) -> Tensor:
        options = self.options
        self.functions: list[partial[tuple[Tensor, Tensor]]] = []
        pairs = [self._pairs() for _ in range(options.functions)]
        low, high, scores = map(torch.cat, zip(*pairs, strict=True))
        self.unit = (high - low).square().mean().sqrt().nan_to_num().clamp_min(1e-6)
        self._fit(low, high, scores)

        start = z = self.best_rows()
        own = self.worth(start)
        wanted = _condition(torch.stack([own, own.clamp_min(scores[:, 1].quantile(0.9))], dim=1))
        # Time runs from 1, at the low design, to 0, as in Li et al. (CVPR 2023).
        times = torch.linspace(1, 0, options.steps + 1, device=self.device)
        for now, then in times.unfold(0, 2, 1):
            aimed, unaimed = (self._end(z, now.expand(len(z)), c) for c in (wanted, 0 * wanted))
            end = aimed + options.guidance * (aimed - unaimed)
            self.report(end, time=now)
            offset = (z - end.lerp(start, now)) / self._deviation(now).clamp_min(1e-6)
            fresh = options.eta if now < 1 else 1.0
            offset = (1 - fresh**2) ** 0.5 * offset + fresh * self.noise(*z.shape)
            z = end.lerp(start, then) + self._deviation(then) * offset
        z = self.encoding.project_numbers(start.where(self.step_sizes(1, 1) == 0, z))
        if options.confine and (numbers := self.encoding.n_numeric):
            z[:, :numbers] = self.encoding.neighbourhood(self.data).confine(z[:, :numbers])
        return z

    def worth(self, z: Tensor) -> Tensor:
        return torch.stack([function(z)[0] for function in self.functions]).mean(0)

    def _pairs(self) -> tuple[Tensor, Tensor, Tensor]:
        """Low designs, high designs and their scores (pairs, 2), under a new GP."""
        options, index = self.options, self.some_rows(self.options.max_rows)
        rows, y = self.rows[index], self.y[index]
        distance = float((2 * rows.var(0, correction=0).sum()).sqrt()) or 1.0
        length = distance * self.rng.uniform(*_LENGTHSCALES)
        gram = _rbf(rows, rows, length)
        gram.diagonal().add_(_NOISE)
        weights = torch.cholesky_solve(y[:, None], torch.linalg.cholesky(gram))[:, 0]
        function = partial(posterior_mean, rows=rows, weights=weights, length=length)
        self.functions = [*self.functions[-7:], function]

        best = self.rows[self.y.topk(min(options.pairs, len(self.y))).indices]
        z = best.repeat(2, 1)
        stride = options.reach * distance / options.climb
        signs = z.new_tensor([-stride, stride]).repeat_interleave(len(best))[:, None]
        free = self.step_sizes(1, 1)
        for _ in range(options.climb):
            direction = torch.nn.functional.normalize(function(z)[1] * free, dim=1)
            z = self.encoding.project_numbers(z + signs * direction)
        return z[: len(best)], z[len(best) :], function(z)[0].view(2, -1).T

    def _fit(self, low: Tensor, high: Tensor, scores: Tensor) -> None:
        options, size = self.options, self.encoding.size
        sizes = [size + 4, options.width, options.width, size]
        self.network = MLP(sizes, self.generator, activation=silu)

        def loss(index: Tensor) -> Tensor:
            time, chance = torch.rand(2, len(index), generator=self.generator, device=self.device)
            z = high[index].lerp(low[index], time[:, None])
            z = z + self._deviation(time)[:, None] * self.noise(*z.shape)
            end = self._end(z, time, _condition(scores[index]) * (chance > _UNCONDITIONAL)[:, None])
            return (end - high[index]).abs().mean() / self.unit

        train(
            self.network.parameters(),
            loss,
            len(low),
            self.generator,
            steps=training_steps(options, len(low)),
            batch=options.batch,
            lr=options.lr,
        )
        self.network.requires_grad_(False)

    def _end(self, z: Tensor, time: Tensor, condition: Tensor) -> Tensor:
        """The network's guess of the high design, from a point of the bridge."""
        inputs = torch.cat([z, time[:, None], condition], dim=1)
        return z + time[:, None] * self.unit * self.network.forward(inputs)

    def _deviation(self, time: Tensor) -> Tensor:
        return self.unit * (4 * _VARIANCE * time * (1 - time)).sqrt()


def _condition(scores: Tensor) -> Tensor:
    """Low and high scores with a flag, so that a row of zeros can stand for no scores."""
    return torch.nn.functional.pad(scores, (0, 1), value=1.0)


def _rbf(a: Tensor, b: Tensor, length: float) -> Tensor:
    return torch.cdist(a, b).square_().div_(-2 * length**2).exp_()
