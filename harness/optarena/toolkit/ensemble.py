"""The bootstrap ensemble that surrogate-based methods share."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from optarena.core.problem import Data
from optarena.core.space import Array
from optarena.toolkit.encoding import Encoding, Rows, Scaler
from optarena.toolkit.motifs import Motifs, motifs_help
from optarena.toolkit.neighbourhood import Neighbourhood
from optarena.toolkit.networks import MLP, torch_generator
from optarena.toolkit.training import count_steps, train

#: The out-of-bag error is measured on at most this many rows.
_ERROR_ROWS = 4096


class Ensemble:
    """MLPs that each regress y on their own bootstrap resample, trained as one batched model.

    The constructor fits it, on the encoding's device, for `epochs` passes but for no fewer than
    `min_steps` and no more than `max_steps` minibatches. Where `motifs_help`, they are the first
    layer.
    """

    def __init__(
        self,
        encoding: Encoding,
        data: Data,
        rng: np.random.Generator,
        *,
        members: int = 5,
        width: int = 64,
        depth: int = 2,
        epochs: float = 50,
        batch: int = 128,
        lr: float = 1e-2,
        min_steps: int = 300,
        max_steps: int = 2000,
    ) -> None:
        self.encoding, self.scaler = encoding, Scaler(data.y, encoding.device)
        generator = torch_generator(rng, encoding.device)
        motifs = Motifs(encoding, generator, members) if motifs_help(encoding, data) else None
        first = motifs or MLP([encoding.size, width], generator, members=members)
        sizes = [motifs.units if motifs else width, *[width] * (depth - 1), 1]
        self.network = nn.Sequential(
            first, nn.ReLU(inplace=True), MLP(sizes, generator, members=members)
        )
        self._rows, self._y = encoding.rows(data.x), self.scaler.encode(data.y)
        n, self._data = len(data), data
        self._bags = torch.randint(n, (members, n), generator=generator, device=encoding.device)

        def loss(index: Tensor) -> Tensor:
            rows = self._bags[:, index]
            return nn.functional.mse_loss(self(self._rows[rows]), self._y[rows])

        steps = count_steps(n, batch, epochs, at_least=min_steps, at_most=max_steps)
        train(self.network.parameters(), loss, n, generator, steps=steps, batch=batch, lr=lr)
        self.network.requires_grad_(False)

    def __call__(self, z: Tensor) -> Tensor:
        """Each member's standardised prediction, differentiable in z: (n, size) -> (members, n)."""
        prediction: Tensor = self.network(z)
        return prediction.squeeze(-1)

    def mean(self, x: Array) -> Array:
        """The mean of y at designs x, (n,), in y's units."""
        return np.asarray(self.scaler.decode(self._each(self.encoding.rows(x))).mean(axis=0))

    def predict(self, x: Array) -> tuple[Array, Array]:
        """The mean and standard deviation of y at designs x, each (n,), in y's units.

        The deviation joins the members' disagreement with the out-of-bag error, which grows where
        the numbers leave the data's neighbourhood.
        """
        rows = self.encoding.rows(x)
        each = self.scaler.decode(self._each(rows))
        growth = torch.cat([self.region.growth(part) for part in torch.split(rows.numeric, 4096)])
        error = self.error * self.scaler.std * (1 + growth.cpu().double().numpy())
        return each.mean(axis=0), np.hypot(each.std(axis=0), error)

    @cached_property
    def region(self) -> Neighbourhood:
        """The neighbourhood of the data, in z's numeric part."""
        return self.encoding.neighbourhood(self._data)

    @cached_property
    def error(self) -> float:
        """The standardised RMS error on rows, each predicted by the members that never saw it."""
        n = len(self._rows)
        index = torch.arange(0, n, -(-n // _ERROR_ROWS), device=self._y.device)
        unseen = torch.ones_like(self._bags, dtype=torch.bool).scatter_(1, self._bags, False)
        unseen = unseen[:, index]
        each = self._each(self._rows.subset(index))
        residuals = ((each * unseen).sum(0) / unseen.sum(0) - self._y[index])[unseen.any(0)]
        # With no row to test on, nothing shows that it beats guessing the mean.
        return float(residuals.square().mean().sqrt()) if len(residuals) else 1.0

    def _each(self, rows: Rows) -> Tensor:
        return torch.cat([self(z) for z in rows.chunks()], dim=1)
