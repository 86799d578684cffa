"""A first layer that looks for the same short patterns at every position of a sequence."""

import numpy as np
import torch
from torch import Tensor, nn

from optarena.core.problem import Data
from optarena.toolkit.encoding import Encoding, Scaler
from optarena.toolkit.networks import MLP, uniform_parameter
from optarena.toolkit.training import train

_FILTERS, _SPAN = 4, 5
#: The convolution is held as a matrix, of at most this many entries.
_MAX_ENTRIES = 2**19
#: The size of the trial that chooses the first layer.
_TRIAL_WIDTH, _TRIAL_STEPS, _TRIAL_ROWS = 32, 300, 20_000


class Motifs(nn.Module):
    """A convolution along a sequence, as an affine map from z to `units` outputs.

    A dense layer has to learn a motif, such as a start codon, once for each position, and on a
    long sequence it runs out of data first. With `members`, it is batched as an `MLP` is.
    """

    def __init__(
        self, encoding: Encoding, generator: torch.Generator, members: int | None = None
    ) -> None:
        super().__init__()
        self._size, self._stride = encoding.size, encoding.size // encoding.space.dim
        self._positions = encoding.space.dim - _SPAN + 1
        self.units = _FILTERS * self._positions
        shape = (_FILTERS,) if members is None else (members, _FILTERS)
        fan_in = _SPAN * self._stride
        self.filters = uniform_parameter((*shape, fan_in), fan_in, generator)
        self.offsets = uniform_parameter(shape, fan_in, generator)

    @property
    def weight(self) -> Tensor:
        """The convolution as a banded matrix, (..., units, size)."""
        # Copies that are one stride too long for a row each start one stride further along.
        padded = nn.functional.pad(self.filters, (0, self._size - (_SPAN - 1) * self._stride))
        band = padded.tile((self._positions,))[..., : self._positions * self._size]
        return band.reshape(*band.shape[:-2], self.units, self._size)

    @property
    def bias(self) -> Tensor:
        """(..., units)."""
        return self.offsets.repeat_interleave(self._positions, dim=-1)

    def forward(self, z: Tensor) -> Tensor:
        return z @ self.weight.mT + self.bias.unsqueeze(-2)


def motifs_help(encoding: Encoding, data: Data) -> bool:
    """Whether a network ranks held-out rows better with `Motifs` than with a dense first layer.

    Two small networks are trained to find out, if the designs are sequences on which the
    convolution has room to slide and has fewer outputs to learn than there are rows.
    """
    units = _FILTERS * (encoding.space.dim - _SPAN + 1)
    if not encoding.space.is_sequence or not _FILTERS * _SPAN < units < len(data):
        return False
    if not 0 < units * encoding.size <= _MAX_ENTRIES:
        return False
    from scipy.stats import rankdata  # slow to import, and most data never gets here

    order = np.random.default_rng(0).permutation(len(data))[:_TRIAL_ROWS]
    held, kept = np.split(order, [len(order) // 5])
    rows, y = encoding.rows(data.x[kept]), Scaler(data.y, encoding.device).encode(data.y[kept])
    generator = torch.Generator(encoding.device).manual_seed(0)

    def rank_error(first: nn.Module, width: int) -> float:
        network = nn.Sequential(first, nn.ReLU(), MLP([width, 1], generator))

        def loss(index: Tensor) -> Tensor:
            return nn.functional.mse_loss(network(rows[index])[:, 0], y[index])

        train(network.parameters(), loss, len(y), generator, steps=_TRIAL_STEPS, lr=2e-2)
        predicted = network(encoding.encode(data.x[held]))[:, 0].detach().cpu()
        return float(np.square(rankdata(predicted) - rankdata(data.y[held])).sum())

    dense = MLP([encoding.size, _TRIAL_WIDTH], generator)
    return rank_error(Motifs(encoding, generator), units) < rank_error(dense, _TRIAL_WIDTH)
