"""Bidirectional learning for offline infinite-width model-based optimization."""

import math

import torch
from torch import Tensor
from torch.nn.functional import pad

from optarena_baselines.published.options import BdiOptions
from optarena_baselines.published.search import CandidateSearch


def tangent_kernel(cosine: Tensor, depth: int) -> Tensor:
    """The tangent kernel of a ReLU network for inputs of length 1, scaled to be 1 at equal ones.

    The network has `depth` hidden layers and no biases (Jacot et al., 2018; Cho and Saul, 2009).
    """
    tangent = cosine
    for _ in range(depth):
        angle = cosine.clamp(-1, 1).acos()
        agreement = 1 - angle / math.pi
        cosine = angle.sin() / math.pi + agreement * cosine
        tangent = cosine + agreement * tangent
    return tangent / (depth + 1)


class Bdi(CandidateSearch):
    """BDI (Chen, Zhang, Fu, Liu and Coates, NeurIPS 2022, arXiv:2209.07507).

    Under kernel regression with a network's tangent kernel, each of the best rows is moved so
    that the data predicts a high target for it (the forward loss), and so that it alone, labelled
    with that target, predicts the data (the backward loss).

    Departures: the regression uses a sample of the rows, with a larger ridge for measurement
    noise. The search takes fewer and longer steps, within the bounds. Inputs are centred and get
    one constant coordinate, in place of the network's biases. The kernel then depends on an angle
    alone, so the search reads it from a table. Categories are one-hot, not logits.
    """

    options: BdiOptions

    def search(self) -> Tensor:
        options, index = self.options, self.some_rows(self.options.max_rows)
        rows, y = self.rows[index], self.y[index]
        self.centre = rows.mean(0)
        self.scale = (rows - self.centre).norm(dim=1).mean().clamp_min(1e-6)
        self.table = _Table(options.depth, self.device)
        self.lengths, self.directions = self._polar(rows)
        gram = self._kernel(rows)[0].double()
        gram.diagonal().add_(options.ridge * gram.diagonal().mean())
        self.weights = torch.linalg.solve(gram, y.double()).float()
        importance = (options.gamma * y).softmax(0)

        z = self.best_rows()
        ascend = self.adam_ascent(options.numeric_step, options.categorical_step)
        for _ in range(options.steps):
            cross, own = self._kernel(z.requires_grad_())
            prediction = cross @ self.weights
            backward = (options.target * cross / own[:, None] - y).square() @ importance / 2
            loss = (prediction - options.target).square() / 2 + backward
            self.report(z, prediction=prediction.mean(), backward_loss=backward.mean())
            z = ascend(z, *torch.autograd.grad(-loss.sum(), z))
        return z

    def worth(self, z: Tensor) -> Tensor:
        return torch.mv(self._kernel(z)[0], self.weights)

    def _polar(self, z: Tensor) -> tuple[Tensor, Tensor]:
        inputs = pad((z - self.centre) / self.scale, (0, 1), value=0.3)
        lengths = inputs.norm(dim=1)
        return lengths, inputs / lengths[:, None]

    def _kernel(self, z: Tensor) -> tuple[Tensor, Tensor]:
        """k(z, rows), (n, rows), and k(z, z), (n,)."""
        lengths, directions = self._polar(z)
        shape = self.table(directions @ self.directions.T)
        return lengths[:, None] * shape * self.lengths, lengths.square()


class _Table:
    """`tangent_kernel`, interpolated in √(1 − cosine), in which it is smooth."""

    def __init__(self, depth: int, device: str, knots: int = 2048) -> None:
        self.spacing = math.sqrt(2) / (knots - 2)
        roots = self.spacing * torch.arange(knots, dtype=torch.float64)
        values = tangent_kernel(1 - roots.square(), depth)
        self.slopes = (values.diff() / self.spacing).float().to(device)
        self.offsets = (values[:-1] - roots[:-1] * values.diff() / self.spacing).float().to(device)

    def __call__(self, cosine: Tensor) -> Tensor:
        root = (1 - cosine).clamp(1e-12, 2).sqrt()
        knot = (root.detach() / self.spacing).long()
        return torch.addcmul(self.offsets.take(knot), self.slopes.take(knot), root)
