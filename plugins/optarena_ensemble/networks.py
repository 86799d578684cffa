"""The ensemble's networks. Each is several members in one batch, one for each fold left out."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad, softplus

from optarena import Array
from optarena.toolkit import MLP, Adam, cosine_rate, count_steps, minibatches
from optarena_ensemble.features import Features

#: Up to this many rows, a small network takes all of them at every step.
_FULL_BATCH = 1024
_CHUNK = 1024


class Network(nn.Module):
    """Maps prepared designs to each member's standardised prediction, (members, n).

    Attributes:
        held_out: once fitted, each tested row's prediction by the member that never saw it.
    """

    members: int
    quick = True
    lr, weight_decay = 0.1, 0.0

    def __init__(self, generator: torch.Generator) -> None:
        super().__init__()
        self.generator = generator

    def prepare(self, z: Tensor) -> Tensor:
        """The work on features that no weight changes."""
        return z.T

    def penalty(self) -> Tensor | float:
        """The negative log prior, on the scale of a sum of squared errors."""
        return 0.0

    def schedule(self, rows: int) -> tuple[int, int]:
        """Rows in a minibatch, and how many minibatches."""
        return (rows, 150) if rows <= _FULL_BATCH else (512, min(150 + rows // 64, 600))

    def fit(
        self, features: Features, x: Array, y: Array, folds: Array, tested: Array, steps: int | None
    ) -> None:
        """Member k learns from the rows whose fold is not k."""
        batch, usual_steps = self.schedule(len(y))
        steps, lr = steps or usual_steps, self.lr * min(1, (8 / features.space.dim) ** 0.5)
        target = torch.tensor(y, dtype=torch.float32, device=features.device)
        seen = (folds != np.arange(self.members)[:, None]) | (folds.min() == folds.max())
        weights = target.new_tensor(seen / seen.mean(axis=1, keepdims=True))
        whole = self.prepare(features(x)) if batch >= len(y) else None
        optimizer = Adam(self.parameters(), weight_decay=self.weight_decay)
        for step, index in enumerate(minibatches(len(y), batch, steps, self.generator)):
            if whole is None:
                errors = self(self.prepare(features(x[index.cpu().numpy()]))) - target[index]
                loss = (errors.square() * weights[:, index]).sum() / batch
            else:
                loss = ((self(whole) - target).square() * weights).sum() / len(y)
            optimizer.lr = cosine_rate(lr, step, steps)
            optimizer.minimize(loss + self.penalty() / len(y))
        self.requires_grad_(False)
        each = self.each(features(x[tested])).cpu().double().numpy()
        self.held_out = each[folds[tested], np.arange(len(tested))]

    def each(self, z: Tensor) -> Tensor:
        return torch.hstack([self(self.prepare(chunk)) for chunk in torch.split(z, _CHUNK)])

    def mean(self, z: Tensor) -> Tensor:
        return self.each(z).mean(0)

    def moments(self, z: Tensor) -> tuple[Tensor, Tensor]:
        """The members share most of their rows, so their variance is scaled as a jackknife's."""
        each = self.each(z)
        return each.mean(0), each.var(0, correction=0) * (len(each) - 1)

    def _parameter(self, *shape: int, mean: float = 0.0, sd: float = 0.0) -> nn.Parameter:
        draws = torch.randn(shape, generator=self.generator, device=self.generator.device)
        return nn.Parameter(mean + sd * draws)


def _grow(h: Tensor) -> Tensor:
    return torch.exp(h.clamp(max=4))


class Traits(Network):
    """A sum of rising functions of additive traits: global epistasis (Otwinowski et al., 2018).

    One trait under an exponential is a product of the variables' effects, as where any one bad
    choice kills a protein or a reaction.
    """

    def __init__(
        self,
        features: Features,
        members: int,
        traits: int,
        floor: float,
        generator: torch.Generator,
    ) -> None:
        super().__init__(generator)
        self.members, self.floor, self.single = members, floor, traits == 1
        spread = (0.1 if self.single else 0.3) * min(1, (8 / features.space.dim) ** 0.5)
        self.weights = self._parameter(members * traits, features.width, sd=spread)
        self.offsets = self._parameter(members * traits, 1, mean=-1.0 * self.single)
        self.heights = self._parameter(members, 1, traits, mean=1 / traits)
        self.base = self._parameter(members, 1, mean=floor)

    def forward(self, z: Tensor) -> Tensor:
        traits = torch.addmm(self.offsets, self.weights, z).view(self.members, -1, z.shape[1])
        return (self.heights @ (_grow if self.single else softplus)(traits))[:, 0] + self.base

    def penalty(self) -> Tensor:
        return (3 if self.single else 1) * (
            self.weights.square().sum() + self.heights.square().sum()
        )


class Motifs(Network):
    """A sum over a sequence's windows of exp(a motif's match), as binding follows its energy.

    A motif is learned once for all positions, and more copies of it count for more. With
    `both_strands`, a window of DNA also matches as its reverse complement.
    """

    def __init__(
        self,
        features: Features,
        members: int,
        motifs: int,
        floor: float,
        both_strands: bool,
        generator: torch.Generator,
    ) -> None:
        super().__init__(generator)
        self.members, self.strands = members, 1 + both_strands
        self.length, self.channels = features.space.dim, features.width // features.space.dim
        self.window = min(8 if self.channels <= 4 else 6, self.length)
        self.overhang = (self.window - 1) // 2
        places = self.length + 2 * self.overhang - self.window + 1
        self.weights = self._parameter(members * motifs, self.window * self.channels, sd=0.4)
        self.by_place = self._parameter(members * motifs, 1, places, 1)
        self.offsets = self._parameter(
            members * motifs, 1, 1, 1, mean=-0.6 - np.log(motifs * places)
        )
        self.heights = self._parameter(members, 1, motifs, mean=1.0)
        self.base = self._parameter(members, 1, mean=floor)

    def prepare(self, z: Tensor) -> Tensor:
        """(window × channels, strands × places, n). In ACGT order, a flip is the other strand."""
        strands = torch.stack([z, z.flip(1)][: self.strands]).mT
        padded = pad(strands, (0, 0, *[self.overhang * self.channels] * 2))
        windows = padded.unfold(1, self.window * self.channels, self.channels)
        return windows.permute(3, 0, 1, 2).flatten(1, 2).contiguous()

    def forward(self, z: Tensor) -> Tensor:
        matches = (self.weights @ z.flatten(1)).view(
            len(self.weights), self.strands, -1, z.shape[2]
        )
        amounts = _grow(matches + (self.by_place + self.offsets)).sum((1, 2))
        return 3 * (self.heights @ amounts.view(self.members, -1, z.shape[2]))[:, 0] + self.base

    def penalty(self) -> Tensor:
        squares = (each.square().sum() for each in (self.weights, self.heights, self.by_place))
        return 0.15 * next(squares) + 0.1 * next(squares) + 1.5 * next(squares)

    def schedule(self, rows: int) -> tuple[int, int]:
        batch, steps = super().schedule(rows)
        return min(batch, max(32, 2**18 // (self.length * self.channels * self.window))), steps


class Perceptron(Network):
    """Two hidden layers, smooth or rectified."""

    weight_decay = 0.3

    def __init__(
        self, features: Features, members: int, width: int, smooth: bool, generator: torch.Generator
    ) -> None:
        super().__init__(generator)
        activation: Callable[[Tensor], Tensor] = nn.functional.silu if smooth else torch.relu
        sizes = [features.width, width, width, 1]
        self.network = MLP(sizes, generator, members=members, activation=activation)
        self.members, self.lr = members, 1.5e-2

    def prepare(self, z: Tensor) -> Tensor:
        return z

    def forward(self, z: Tensor) -> Tensor:
        return self.network.forward(z).squeeze(-1)

    def schedule(self, rows: int) -> tuple[int, int]:
        return min(rows, 128), count_steps(rows, 128, 40, at_least=200, at_most=1200)
