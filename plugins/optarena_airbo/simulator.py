"""A belief for evaluations that run exactly at x: a model of f itself, under the known noise."""

import numpy as np
import torch
from torch import Tensor

from optarena import Array, Problem
from optarena.core.risk import tail_weights
from optarena.toolkit import Prior
from optarena.toolkit.kernels import matern
from optarena_airbo.belief import Belief
from optarena_airbo.embedding import COLUMN_PRIOR
from optarena_airbo.inputs import Inputs
from optarena_airbo.kernels import COLUMNS, LENGTH, NOISE, SIGNAL, Matern
from optarena_airbo.options import LoopOptions

_CELLS_AT_ONCE = 2**20
#: Draws that all designs share are the most even of this many times as many.
_HERD = 16


class Plain(Matern):
    """Matérn 5/2 with a lengthscale for each variable, for results with little scatter.

    Args:
        exact: the results come from a simulator, so they are expected to have none.
    """

    def __init__(self, inputs: Inputs, options: LoopOptions, length: float, exact: bool) -> None:
        super().__init__(inputs, options, np.empty(0), length)
        self._variables = torch.as_tensor(COLUMNS + inputs.variables * options.ard)
        priors = [*self.priors[:COLUMNS], *[COLUMN_PRIOR] * inputs.space.dim]
        priors[SIGNAL] = Prior(0.5, 0.7)
        priors[NOISE] = Prior(-8.0 if exact else -5.0, 3.0)
        self.priors = priors

    def lengths(self, theta: Tensor) -> Tensor:
        return self.length * (theta[LENGTH] + theta[self._variables]).exp()


class Simulator(Belief):
    """The objective is a weighted mean of f over fixed draws of the noise, so it is a GP too.

    For a CVaR, the weights pick the draws at which the posterior mean of f is lowest.

    Attributes:
        draws: how many draws of the noise a prediction takes.
    """

    def __init__(self, problem: Problem, kernel: Plain, device: str) -> None:
        super().__init__(problem, kernel, device)
        self.draws = kernel.options.draws
        self._shared: dict[int, Tensor] = {}

    def _posterior(self, x: Array | None) -> tuple[Array, Array]:
        x, draws = self.x if x is None else x, self.draws if self.problem.noise else 1
        widest = max(len(self.gp.points), self.kernel.inputs.width, draws)
        step = max(_CELLS_AT_ONCE // (draws * widest), 1)
        parts = [self._moments(x[k : k + step]) for k in range(0, len(x), step)]
        mean, std = torch.cat(parts, dim=1).cpu().numpy()
        return mean, std

    @torch.no_grad()
    def _moments(self, x: Array) -> Tensor:
        gp, deviations = self.gp, self._deviations(x)
        cross, weights = self._averaged(x, deviations, gp.points, doubt=False)
        mean, explained = gp.through(cross)
        among = matern(torch.cdist(deviations, deviations).square())
        pulled = (weights[:, None] @ among)[:, 0] if len(among) > 1 else weights @ among[0]
        prior = gp.theta[SIGNAL].exp() * (pulled * weights).sum(1)
        variance = (prior - explained.square().sum(0)).clamp_min(1e-12)
        return torch.stack([mean, gp.scale * variance.sqrt()])

    def _covariance(self, targets: Array, points: Tensor) -> Tensor:
        # A draw that may be in the tail is worth learning about, though it is not there yet.
        return self._averaged(targets, self._deviations(targets), points, doubt=True)[0]

    def _averaged(
        self, x: Array, deviations: Tensor, points: Tensor, doubt: bool
    ) -> tuple[Tensor, Tensor]:
        """The prior covariance (points, n) of f with the objective, and the draws' weights (n, m).

        Args:
            points: the GP's own, and perhaps more.
            doubt: take a standard deviation off f before finding the tail.
        """
        gp, lengths = self.gp, self.kernel.lengths(self.gp.theta)
        ran = self.kernel.inputs.encode(x)[:, None] / lengths + deviations
        shape, signal = ran.shape[:2], gp.theta[SIGNAL].exp()
        each = _matern_between(points / lengths, ran.flatten(0, 1)).mul_(signal)
        weights = each.new_tensor(tail_weights(shape[1], self.problem.cvar)).expand(shape)
        if self.problem.cvar < 1:
            levels = gp.mean_through(each[: len(gp.points)])
            if doubt:
                explained = gp.through(each[: len(gp.points)])[1]
                levels -= gp.scale * (signal - explained.square().sum(0)).relu().sqrt()
            weights = torch.empty_like(ran[..., 0]).scatter_(
                1, levels.view(shape).argsort(1), weights
            )
        return (each.view(-1, *shape) * weights).sum(2), weights

    def _deviations(self, x: Array) -> Tensor:
        """Draws of the noise in lengthscales: (n or 1, m, width)."""
        inputs, m = self.kernel.inputs, self.draws
        lengths = self.kernel.lengths(self.gp.theta)
        if inputs.varies:
            return inputs.deviations(x, m) / lengths
        if m not in self._shared:
            many = inputs.deviations(x[:1], max(min(_HERD * m, 2048), m))[0]
            self._shared[m] = (many[_herd(many, m)] if len(many) > m else many)[None]
        return self._shared[m] / lengths

    def _scatters(self) -> bool:
        return self.problem.environment is not None


def _matern_between(u: Tensor, v: Tensor) -> Tensor:
    """`matern` for all pairs of rows, worked in place, as most of a step's time goes on it."""
    norms = u.square().sum(1)[:, None] + v.square().sum(1)
    r = norms.addmm_(u, v.T, beta=5, alpha=-10).clamp_min_(0).sqrt_()
    return torch.addcmul(r, r, r, value=1 / 3).add_(1).mul_(r.neg_().exp_())


def _herd(points: Tensor, m: int) -> list[int]:
    """`m` of the points, chosen greedily to be nearest to all of them in energy distance."""
    between = torch.cdist(points, points).cpu().numpy()
    typical, crowd, chosen = between.mean(axis=1), np.zeros(len(points)), []
    for count in range(1, m + 1):
        chosen.append(int(np.argmin(typical - crowd / count)))
        crowd += between[chosen[-1]]
    return chosen
